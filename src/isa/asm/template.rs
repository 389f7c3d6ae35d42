//! One assembly syntax of one form, used both to format words and to match text.
//!
//! A template is literal text with three extensions:
//!
//! - `{Field:syntax}` is an operand. `{A+B:syntax}` concatenates fields, and `{Field}` is an unsigned number.
//! - `{Field=31}` presets a field and consumes no text. A later operand overrides the value.
//! - `(...)` is an optional group, which is printed if any of its fields is nonzero.

use super::lexer::{Token, tokenize_command};
use super::operand::{Operand, OperandSyntax};
use crate::isa::{Engine, Form, Word};

#[derive(Debug)]
enum TemplatePart {
    Literal(&'static str, Vec<Token<'static>>),
    Operand(Operand),
    Preset(u64),
    Optional(Vec<TemplatePart>),
}

/// A parsed template.
#[derive(Debug)]
pub struct Template {
    form: &'static Form,
    parts: Vec<TemplatePart>,
}

/// The token that a template expected at the position where matching failed.
#[derive(Clone, Copy)]
pub enum ExpectedToken<'t> {
    Literal(&'t str),
    Operand(&'t Operand),
    End,
}

/// The highest token index at which any template failed to match, and all the tokens expected at that index.
#[derive(Default)]
pub struct MatchFailure<'t> {
    pub token_index: usize,
    pub expected: Vec<ExpectedToken<'t>>,
}

impl<'t> MatchFailure<'t> {
    fn record_expected(&mut self, token_index: usize, expected: ExpectedToken<'t>) {
        if token_index > self.token_index {
            self.token_index = token_index;
            self.expected.clear();
        }
        if token_index == self.token_index {
            self.expected.push(expected);
        }
    }
}

/// The state of a match: the index of the next token, and the word bits assembled so far.
#[derive(Clone, Copy)]
struct MatchState {
    token_index: usize,
    bits: u64,
}

impl Template {
    /// Parses `text`, a template from the syntax table. The table is constant, so a malformed template
    /// panics.
    pub fn new(form: &'static Form, mut text: &'static str) -> Self {
        Self { form, parts: parse_parts(form, &mut text) }
    }

    /// Formats `word`, or returns `None` if the template cannot represent one of its field values.
    pub fn format_word(&self, word: Word) -> Option<String> {
        let mut text = String::new();
        let formatted_bits = self.form.pattern | format_parts(&self.parts, word.bits, &mut text)?;
        self.form
            .fields
            .iter()
            .all(|field| field.extract_value(formatted_bits) == field.extract_value(word.bits))
            .then_some(text)
    }

    /// Returns the word that `tokens` encode in this template, or records the mismatch in `failure`.
    pub fn assemble_tokens<'t>(&'t self, tokens: &[Token], failure: &mut MatchFailure<'t>) -> Option<Word> {
        let end = match_parts(
            &self.parts,
            tokens,
            MatchState { token_index: 0, bits: self.form.pattern },
            failure,
        )?;
        if end.token_index < tokens.len() {
            failure.record_expected(end.token_index, ExpectedToken::End);
            return None;
        }
        Some(Word { bits: end.bits, length: self.form.length })
    }
}

/// Parses and consumes `text` up to its end or an unmatched `)`.
fn parse_parts(form: &'static Form, text: &mut &'static str) -> Vec<TemplatePart> {
    let mut parts = Vec::new();
    loop {
        let (literal, rest) = text.split_at(text.find(['{', '(', ')']).unwrap_or(text.len()));
        if !literal.is_empty() {
            parts.push(TemplatePart::Literal(literal, tokenize_command(literal)));
        }
        *text = rest.get(1..).unwrap_or_default();
        match rest.chars().next() {
            Some('(') => parts.push(TemplatePart::Optional(parse_parts(form, text))),
            Some('{') => {
                let (contents, remainder) =
                    text.split_once('}').expect("unclosed brace in a syntax template");
                *text = remainder;
                parts.push(parse_braces(form, contents));
            }
            _ => return parts,
        }
    }
}

fn parse_braces(form: &'static Form, contents: &'static str) -> TemplatePart {
    let field = |name| {
        form.fields.iter().find(|field| field.name == name).expect("unknown field name in a syntax template")
    };
    if let Some((name, value)) = contents.split_once('=') {
        return TemplatePart::Preset(
            field(name).encode_value(value.parse().expect("non-numeric preset in a syntax template")),
        );
    }
    let (names, syntax) = contents.split_once(':').unwrap_or((contents, "unsigned"));
    let syntax = match syntax {
        "unsigned" => OperandSyntax::Unsigned,
        "signed" => OperandSyntax::Signed,
        "frame" => OperandSyntax::Frame,
        "gpr" => OperandSyntax::Register,
        "tile" => OperandSyntax::Tile,
        "shared" => OperandSyntax::Shared,
        "mask" => OperandSyntax::Mask,
        "size" => OperandSyntax::Size,
        "type" => OperandSyntax::Type,
        "layout" => OperandSyntax::Layout,
        "operation" => OperandSyntax::Operation(None),
        "vec" => OperandSyntax::Operation(Some(Engine::Vec)),
        "sfu" => OperandSyntax::Operation(Some(Engine::Sfu)),
        names if names.contains('|') => OperandSyntax::Names(names),
        letters => OperandSyntax::Letters(letters),
    };
    TemplatePart::Operand(Operand { fields: names.split('+').map(field).collect(), syntax })
}

fn has_nonzero_operand(parts: &[TemplatePart], bits: u64) -> bool {
    parts.iter().any(|part| match part {
        TemplatePart::Operand(operand) => operand.extract_value(bits) != 0,
        TemplatePart::Optional(inner) => has_nonzero_operand(inner, bits),
        TemplatePart::Literal(..) | TemplatePart::Preset(_) => false,
    })
}

/// Appends the text of `parts` to `text`, and returns the word bits that this text represents.
fn format_parts(parts: &[TemplatePart], bits: u64, text: &mut String) -> Option<u64> {
    let mut formatted_bits = 0;
    for part in parts {
        match part {
            // Omit the comma directly after the mnemonic, whichever optional operand is printed first.
            TemplatePart::Literal(literal, _) if !text.contains(' ') => {
                text.push_str(literal.trim_start_matches(','))
            }
            TemplatePart::Literal(literal, _) => text.push_str(literal),
            TemplatePart::Operand(operand) => {
                text.push_str(&operand.format_token(bits)?);
                formatted_bits |= operand.encode_value(operand.extract_value(bits));
            }
            TemplatePart::Preset(preset) => formatted_bits |= preset,
            TemplatePart::Optional(inner) if has_nonzero_operand(inner, bits) => {
                formatted_bits |= format_parts(inner, bits, text)?
            }
            TemplatePart::Optional(_) => {}
        }
    }
    Some(formatted_bits)
}

fn match_parts<'t>(
    parts: &'t [TemplatePart],
    tokens: &[Token],
    mut state: MatchState,
    failure: &mut MatchFailure<'t>,
) -> Option<MatchState> {
    for part in parts {
        match part {
            TemplatePart::Literal(_, literal) => {
                for expected in literal {
                    if !tokens
                        .get(state.token_index)
                        .is_some_and(|token| token.text.eq_ignore_ascii_case(expected.text))
                    {
                        failure.record_expected(state.token_index, ExpectedToken::Literal(expected.text));
                        return None;
                    }
                    state.token_index += 1;
                }
            }
            TemplatePart::Operand(operand) => {
                let Some(bits) =
                    tokens.get(state.token_index).and_then(|token| operand.parse_token(token.text))
                else {
                    failure.record_expected(state.token_index, ExpectedToken::Operand(operand));
                    return None;
                };
                state = MatchState {
                    token_index: state.token_index + 1,
                    bits: state.bits & !operand.encode_value(u32::MAX) | bits,
                };
            }
            TemplatePart::Preset(bits) => state.bits |= bits,
            TemplatePart::Optional(inner) => {
                state = match_parts(inner, tokens, state, failure).unwrap_or(state)
            }
        }
    }
    Some(state)
}
