//! The lexer of file lists: comments, quotes, escapes and environment variables.

use anyhow::{Context, Result, anyhow};

/// After a file name with one of these extensions, `//` starts a comment. Elsewhere it can be part of a path.
const FILE_EXTENSIONS: [&str; 13] =
    ["sv", "v", "svh", "vh", "vlt", "f", "F", "vc", "c", "cc", "cpp", "cxx", "flist"];
/// SystemVerilog's `$` names that are valid without parentheses.
const SYSTEM_NAMES: &str =
    "time stime realtime random urandom finish stop fatal error warning info display write root unit";

/// A word without its quotes and escapes, and the line on which it starts.
#[derive(Debug, PartialEq)]
pub struct ListWord {
    pub line: usize,
    pub text: String,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub line: usize,
    pub cause: &'static str,
}

/// Splits `text` into the words that `verilator -f` sees. Also accepts what Verilator does not: a byte order
/// mark, `#` after a word, `//` directly after a file name, and a backslash at the end of a line.
pub fn split_words(text: &str) -> Result<Vec<ListWord>, SyntaxError> {
    let mut words = Vec::new();
    let mut word = ListWord { line: 1, text: String::new() };
    let mut closing_quote = None;
    let (mut rest, mut line, mut previous) = (text.trim_start_matches('\u{feff}'), 1, ' ');
    while let Some(character) = rest.chars().next() {
        if word.text.is_empty() && closing_quote.is_none() {
            word.line = line;
        }
        let mut length = character.len_utf8();
        let next = rest[length..].chars().next();
        let starts_line_comment = closing_quote.is_none()
            && match (character, next) {
                ('#', _) => word.text.is_empty(),
                ('/', Some('/')) => previous.is_whitespace() || is_file_name(&word.text),
                _ => false,
            };
        let mut ends_word = false;
        match (closing_quote, character, next) {
            _ if starts_line_comment => length = rest.find('\n').unwrap_or(rest.len()),
            (_, '/', Some('*')) => {
                let end =
                    rest[2..].find("*/").ok_or(SyntaxError { line, cause: "unterminated /* comment" })?;
                length = end + 4;
                ends_word = closing_quote.is_none() && rest[..length].contains('\n');
            }
            (None, '\\', Some('\r' | '\n') | None) => {}
            (None | Some('"'), '\\', Some(escaped)) => {
                word.text.push(escaped);
                length += escaped.len_utf8();
            }
            (Some(quote), ..) if character == quote => closing_quote = None,
            (Some(_), '\n', _) => word.text.push(' '),
            (None, '"', _) => closing_quote = Some('"'),
            // `'"text"'` keeps its double quotes. Any other apostrophe belongs to a literal, as in `8'hff`.
            (None, '\'', Some('"')) => closing_quote = Some('\''),
            (None, ..) if character.is_whitespace() => ends_word = true,
            _ => word.text.push(character),
        }
        if ends_word && !word.text.is_empty() {
            words.push(ListWord { line: word.line, text: std::mem::take(&mut word.text) });
        }
        line += rest[..length].matches('\n').count();
        (rest, previous) = (&rest[length..], character);
    }
    if closing_quote.is_some() {
        return Err(SyntaxError { line: word.line, cause: "unterminated quote" });
    }
    words.extend((!word.text.is_empty()).then_some(word));
    match words.iter().find(|word| word.text.contains(['\0', char::REPLACEMENT_CHARACTER])) {
        Some(word) => Err(SyntaxError { line: word.line, cause: "text outside comments must be UTF-8" }),
        None => Ok(words),
    }
}

fn is_file_name(word: &str) -> bool {
    let has_extension = |extension| word.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
    !word.starts_with(['-', '+']) && FILE_EXTENSIONS.into_iter().any(has_extension)
}

/// Splits the text after a `$` into the variable's name and the remainder.
fn split_variable(text: &str) -> Option<(&str, &str)> {
    match text.strip_prefix(['{', '(']) {
        Some(inner) => inner.split_once(['}', ')']),
        None => {
            let end = text.find(|character: char| !character.is_ascii_alphanumeric() && character != '_');
            Some(text.split_at(end.unwrap_or(text.len())))
        }
    }
}

/// Replaces `$NAME`, `${NAME}` and `$(NAME)` in a path or in compiler flags. Each variable must be set.
pub fn expand_variables(word: &str) -> Result<String> {
    let mut pieces = word.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = split_variable(piece).with_context(|| format!("unclosed bracket in `{word}`"))?;
        expanded += &std::env::var(name).map_err(|_| anyhow!("the variable ${name} is not set"))?;
        expanded += rest;
    }
    Ok(expanded)
}

/// Replaces the variables that are set in a define or another option. Verilator expands none there, so text
/// that is valid SystemVerilog, such as `$clog2(2)` or a string literal, is left unchanged.
pub fn expand_option_variables(word: &str) -> String {
    let mut pieces = word.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_in_string = expanded.matches('"').count() % 2 == 1;
        let is_system_name = |name: &str, rest: &str| {
            piece.starts_with(name)
                && (rest.trim_start().starts_with('(') || SYSTEM_NAMES.split(' ').any(|known| known == name))
        };
        let variable =
            split_variable(piece).filter(|(name, rest)| !is_in_string && !is_system_name(name, rest));
        let replacement = variable.and_then(|(name, rest)| Some(std::env::var(name).ok()? + rest));
        expanded += &replacement.unwrap_or_else(|| format!("${piece}"));
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn splits_quotes_escapes_and_comments() {
        for (text, expected) in [
            (
                r#"-DA="0" -DB=\"x\" -DC='"y z"' -DD=8'hff"#,
                &["-DA=0", "-DB=\"x\"", "-DC=\"y z\"", "-DD=8'hff"][..],
            ),
            ("a.sv// one two\nb//c.sv # it's\nd\\ e.sv \\\r\nf/*x*/g", &["a.sv", "b//c.sv", "d e.sv", "fg"]),
        ] {
            let actual: Vec<_> = split_words(text).unwrap().into_iter().map(|word| word.text).collect();
            assert_eq!(actual, expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_word_starts_on_its_reported_line(text in "[a-c/*#\"'\\\\$(){}+é \r\n-]{0,40}") {
            for word in split_words(&text).unwrap_or_default() {
                let source_line = text.split('\n').nth(word.line - 1).unwrap();
                prop_assert!(source_line.contains('"') || source_line.contains(word.text.chars().next().unwrap()));
                let _ = (expand_variables(&word.text), expand_option_variables(&word.text));
            }
        }
    }
}
