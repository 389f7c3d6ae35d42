//! The similarity of two port names, which ignores letter case, direction affixes and common abbreviations.

/// Words that give only a port's direction.
const DIRECTION_WORDS: [&str; 5] = ["i", "o", "io", "in", "out"];
/// The port contract's spelling of each word, followed by other spellings.
const SYNONYMS: [&[&str]; 21] = [
    &["valid", "vld", "val", "v"],
    &["ready", "rdy"],
    &["addr", "address", "adr"],
    &["data", "dat", "wdata", "rdata"],
    &["req", "request"],
    &["rsp", "resp", "response"],
    &["cmd", "command", "insn", "instr", "issue"],
    &["ret", "retire", "retirement", "cpl", "completion"],
    &["mem", "memory", "dmem"],
    &["dest", "dst", "destination"],
    &["desc", "descriptor"],
    &["strb", "strobe", "strobes", "wstrb"],
    &["len", "length"],
    &["mask", "msk"],
    &["offset", "off", "ofs"],
    &["op", "opcode"],
    &["arg", "argument"],
    &["flags", "fflags"],
    &["block", "blk"],
    &["clk", "clock", "aclk"],
    &["rst", "reset", "areset"],
];
/// Two words match if their normalized edit similarity is at least this.
const MIN_WORD_SIMILARITY: f64 = 0.75;
const MIN_SUGGESTION_SIMILARITY: f64 = 0.7;

/// Returns the lower-case words of a name in snake case or camel case.
pub fn split_words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for character in name.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character.to_ascii_lowercase() } else { ' ' });
        previous = character;
    }
    let normalize = |word| SYNONYMS.iter().find(|row| row.contains(&word)).map_or(word, |row| row[0]);
    let words = spaced.split_whitespace().filter(|word| !DIRECTION_WORDS.contains(word));
    words.map(normalize).map(String::from).collect()
}

/// Returns a score from 0 for unrelated names to 1 for names with the same words.
pub fn compute_similarity(left: &str, right: &str) -> f64 {
    let (left, right) = (split_words(left), split_words(right));
    let sum_matches = |words: &[String], others: &[String]| -> f64 {
        let find_best = |word: &String| {
            let scores = others.iter().map(|other| strsim::normalized_damerau_levenshtein(word, other));
            scores.filter(|&score| score >= MIN_WORD_SIMILARITY).fold(0.0, f64::max)
        };
        words.iter().map(find_best).sum()
    };
    let by_words =
        (sum_matches(&left, &right) + sum_matches(&right, &left)) / (left.len() + right.len()).max(1) as f64;
    // The names may differ only in where their words are divided, as `awvalid` and `aw_valid` do.
    if left.concat() == right.concat() && !left.is_empty() { 1.0 } else { by_words }
}

/// Returns the end of an error message that names the candidate closest to the unknown `name`, or an empty
/// string if none is close.
pub fn format_suggestion(name: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let compute_score = |other: &str| {
        compute_similarity(name, other).max(strsim::normalized_damerau_levenshtein(name, other))
    };
    let scored = candidates.into_iter().map(|other| (compute_score(other.as_ref()), other));
    let best =
        scored.filter(|(score, _)| *score >= MIN_SUGGESTION_SIMILARITY).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, other)| format!(" (the closest name is `{}`)", other.as_ref())).unwrap_or_default()
}
