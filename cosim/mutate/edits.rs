//! The replacements for operators and literals. Each has the width and signedness rules of the original, so a
//! `?:` between the two computes exactly the value of the selected one.

/// Returns the operators that may replace a binary operator.
pub fn get_binary_replacements(operator: &str) -> &'static [&'static str] {
    match operator {
        "+" => &["-"],
        "-" | "*" => &["+"],
        "/" => &["%"],
        "%" => &["/"],
        "&" => &["|"],
        "|" => &["&", "^"],
        "^" => &["|", "&"],
        "~^" | "^~" => &["^"],
        "<<" | "<<<" => &[">>"],
        ">>" => &["<<"],
        ">>>" => &[">>"],
        "<" => &["<=", ">"],
        "<=" => &["<", ">="],
        ">" => &[">=", "<"],
        ">=" => &[">", "<="],
        "==" => &["!="],
        "!=" => &["=="],
        "===" => &["!=="],
        "!==" => &["==="],
        "==?" => &["!=?"],
        "!=?" => &["==?"],
        "&&" => &["||"],
        "||" => &["&&"],
        _ => &[],
    }
}

/// Returns the operators that may replace a unary `operator`. An empty string removes the operator.
pub fn get_unary_replacements(operator: &str) -> &'static [&'static str] {
    match operator {
        "~" | "-" => &[""],
        "!" | "&" | "^" | "~|" => &["|"],
        "|" | "~&" => &["&"],
        "~^" | "^~" => &["^"],
        _ => &[],
    }
}

/// Returns whether the binary operators `a` and `b` have equal precedence, so that a swap needs no
/// parentheses.
pub fn have_same_precedence(a: &str, b: &str) -> bool {
    const LEVELS: [&str; 5] = ["+ -", "* / %", "<< >> <<< >>>", "< <= > >=", "== != === !== ==? !=?"];
    LEVELS
        .iter()
        .any(|level| [a, b].iter().all(|operator| level.split(' ').any(|candidate| candidate == *operator)))
}

/// Returns the literals that differ from an integer literal in the lowest bit of one digit.
pub fn list_literal_replacements(text: &str) -> Vec<String> {
    let (size, based) = text.split_once('\'').unwrap_or(("", text));
    let based = based.trim_start_matches(['s', 'S']);
    let digit_bits = match based.chars().next().map(|base| base.to_ascii_lowercase()) {
        Some('b') => Some(1),
        Some('o') => Some(3),
        Some('h') => Some(4),
        _ => None,
    };
    // In decimal, only the last digit has a lowest bit that is a single bit of the value.
    let width = size.trim().replace('_', "").parse().unwrap_or(32_usize);
    let digit_count = digit_bits.map_or(1, |bits| width.div_ceil(bits));
    let first_digit = text.len() - based.trim_start_matches(['b', 'B', 'o', 'O', 'h', 'H', 'd', 'D']).len();
    let first_digit = first_digit.min(text.len() - based.len() + 1);
    let digits = text
        .char_indices()
        .rev()
        .filter(|&(index, c)| index >= first_digit && c != '_' && !c.is_whitespace());
    let flip = |(index, digit): (usize, char)| {
        let flipped = char::from_digit(digit.to_digit(16)? ^ 1, 16)?;
        Some(format!("{}{flipped}{}", &text[..index], &text[index + 1..]))
    };
    digits.take(digit_count).filter_map(flip).collect()
}

#[cfg(test)]
mod tests {
    use super::list_literal_replacements;

    #[test]
    fn literal_replacements_flip_one_bit_within_the_width() {
        assert_eq!(list_literal_replacements("19"), ["18"]);
        assert_eq!(list_literal_replacements("'0"), ["'1"]);
        assert_eq!(list_literal_replacements("8'sd10"), ["8'sd11"]);
        assert_eq!(list_literal_replacements("4'b1?_?0"), ["4'b1?_?1", "4'b0?_?0"]);
        assert_eq!(list_literal_replacements("8'h0bd"), ["8'h0bc", "8'h0ad"]);
        assert_eq!(list_literal_replacements("16'hb"), ["16'ha"]);
        assert!(list_literal_replacements("'x").is_empty());
    }
}
