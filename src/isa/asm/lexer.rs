//! Splits one command into tokens.

/// A name, a number or a punctuation mark, with its byte offset in the command.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub offset: usize,
}

const ARROW: &str = "->";

/// Splits `command` into tokens. Commas, `=` and brackets are only separators, which removes most differences
/// between the three syntaxes.
pub fn tokenize_command(command: &str) -> Vec<Token<'_>> {
    let is_word_char = |c: char| c.is_alphanumeric() || matches!(c, '_' | '#');
    let mut tokens = Vec::new();
    let mut list_count = 0;
    let mut offset = 0;
    while let Some(first_char) = command[offset..].chars().next() {
        let rest = &command[offset..];
        let mut length = first_char.len_utf8();
        if first_char == '[' {
            // In `B.IOR [sources],[destination]`, a non-empty second list is equivalent to `->`.
            list_count += 1;
            if list_count == 2 && !rest[1..].trim_start().starts_with(']') {
                tokens.push(Token { text: ARROW, offset });
            }
        } else if !first_char.is_whitespace() && !",=]{}<>".contains(first_char) {
            if rest.starts_with(ARROW) {
                length = ARROW.len();
            } else if is_word_char(first_char) || first_char == '-' {
                length += rest[length..].find(|c| !is_word_char(c)).unwrap_or(rest.len() - length);
            }
            tokens.push(Token { text: &rest[..length], offset });
        }
        offset += length;
    }
    tokens
}
