//! The parser of assembly source: statements, comments, symbols, macros and repeats.

use super::error::AsmError;
use super::lexer::tokenize_command;
use super::syntax;
use crate::isa::Word;
use crate::text::{BYTE_ORDER_MARK, format_expected_names, parse_integer, quote_input, split_lines};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::fmt::Display;
use std::rc::Rc;

/// The maximum nesting depth of macros and repeats.
const MAX_DEPTH: usize = 32;
/// The maximum number of statements that a source may expand to.
const MAX_STATEMENTS: usize = 4 << 20;
/// The maximum number of bytes that a source may expand to.
const MAX_BYTES: usize = 256 << 20;

const DIRECTIVES: [&str; 6] = ["insn", "equ", "macro", "endm", "rept", "endr"];

/// A statement that remains after macro and repeat expansion.
pub enum AsmItem<'a> {
    Command(Word),
    /// A directive that the assembler does not handle itself. `name` excludes the leading dot.
    Directive {
        name: &'a str,
        operands: &'a str,
    },
    /// A label, without its colon. Only [`Assembler::for_programs`] yields it.
    Label(&'a str),
    /// A statement that the caller assembles. Only [`Assembler::for_programs`] yields it.
    Deferred {
        mnemonic: &'a str,
        operands: &'a str,
        /// The values of the `.equ` symbols.
        constants: &'a FxHashMap<String, String>,
    },
}

/// A callback that receives each item with its line number. An error that it returns is reported at the
/// item's statement.
pub type ItemSink<'a, E> = dyn FnMut(u64, AsmItem) -> Result<(), E> + 'a;

/// An error in a symbol, a macro or a repeat.
#[derive(Debug, thiserror::Error)]
enum SourceError {
    #[error("the source expands past the limit of {MAX_STATEMENTS} statements or {} MiB", MAX_BYTES >> 20)]
    ExpansionLimit,
    #[error("macros and repeats nest deeper than the limit of {MAX_DEPTH}")]
    NestingLimit,
    #[error("expected a name and a value, as in `.equ K, 16`")]
    InvalidSymbol,
    #[error("`.macro` requires a name")]
    MissingMacroName,
    #[error("the macro has no parameter for {}", quote_input(.0))]
    ExtraArgument(String),
    #[error("macro argument {} is missing", quote_input(.0))]
    MissingArgument(String),
    #[error("the macro has no parameter {}", quote_input(.0))]
    UnknownParameter(String),
    #[error("{} is not a valid `.rept` count", quote_input(.0))]
    InvalidRepeatCount(String),
    #[error("{} has no matching `.macro` or `.rept`", quote_input(.0))]
    UnmatchedCloser(String),
    #[error("{} has no `{}`", quote_input(.0), .1)]
    MissingCloser(String, &'static str),
    #[error("`{0}` takes no operand")]
    CloserOperand(&'static str),
}

/// A directive that neither the assembler nor its caller defines.
#[derive(Debug, thiserror::Error)]
#[error("unknown directive {}: {}", quote_input(.name), format_expected_names(.valid_names))]
pub struct UnknownDirective {
    name: String,
    valid_names: Vec<String>,
}

impl UnknownDirective {
    /// Creates the error for `name`, which is in neither `DIRECTIVES` nor `extra_directives`.
    pub fn new(name: &str, extra_directives: impl IntoIterator<Item = &'static str>) -> Self {
        let valid_names = extra_directives.into_iter().chain(DIRECTIVES).map(|name| format!(".{name}"));
        Self { name: format!(".{name}"), valid_names: valid_names.collect() }
    }
}

/// A trimmed, non-empty statement. A statement from a macro has the line and column of the macro call.
struct Statement<'a> {
    line: u64,
    column: usize,
    text: Cow<'a, str>,
    from_macro: bool,
}

impl Statement<'_> {
    fn split_mnemonic(&self) -> (&str, &str) {
        let (head, rest) = self.text.split_once(char::is_whitespace).unwrap_or((&self.text, ""));
        (head, rest.trim_start())
    }

    /// Returns the label that starts the statement, and the statement after it, if there is one.
    fn split_label(&self) -> Option<(&str, Option<Statement<'_>>)> {
        let (label, rest) = self.text.split_once(':')?;
        let text = rest.trim_start();
        let column = self.column + if self.from_macro { 0 } else { self.text.len() - text.len() };
        let rest = (!text.is_empty()).then(|| Statement { text: text.into(), column, ..*self });
        (!label.is_empty() && label.chars().all(is_label_char)).then_some((label, rest))
    }

    fn make_error(&self, cause: impl Display) -> AsmError {
        self.make_error_at(0, cause)
    }

    fn make_error_at(&self, offset: usize, cause: impl Display) -> AsmError {
        let Self { line, column, .. } = *self;
        if self.from_macro {
            return AsmError {
                line,
                column,
                cause: format!("{cause} (in {}, from a macro)", quote_input(&self.text)),
            };
        }
        AsmError { line, column: column + self.text[..offset].chars().count(), cause: cause.to_string() }
    }
}

/// Returns `line` without its comment, which starts at `//` or at a `#` that begins a word.
pub fn strip_comment(line: &str) -> &str {
    let line = line.split_once("//").map_or(line, |(code, _)| code);
    let begins_word =
        |offset: usize| line[..offset].chars().next_back().is_none_or(|c| c.is_whitespace() || c == ';');
    line.match_indices('#')
        .find(|&(offset, _)| begins_word(offset))
        .map_or(line, |(offset, _)| &line[..offset])
}

fn split_statements(text: &str, first_line: u64) -> impl Iterator<Item = Statement<'_>> {
    split_lines(text.trim_start_matches(BYTE_ORDER_MARK)).zip(first_line..).flat_map(|(code, line)| {
        let mut next_column = 1;
        strip_comment(code).split(';').filter_map(move |segment| {
            let column = next_column + segment.chars().take_while(|c| c.is_whitespace()).count();
            next_column += segment.chars().count() + 1;
            let text = segment.trim();
            (!text.is_empty()).then_some(Statement { line, column, text: text.into(), from_macro: false })
        })
    })
}

struct Macro {
    /// The name of each parameter, and its default value if it has one.
    parameters: Vec<(String, Option<String>)>,
    body: Vec<String>,
}

impl Macro {
    /// Returns the name and value of each parameter. `arguments` are positional, or written as `name=value`.
    fn bind_arguments<'a>(&'a self, arguments: &'a str) -> Result<Vec<(&'a str, &'a str)>, SourceError> {
        let mut values: Vec<_> = self.parameters.iter().map(|(_, default)| default.as_deref()).collect();
        for (position, argument) in split_list(arguments).enumerate() {
            let (position, value) = match argument.split_once('=') {
                Some((name, value)) => {
                    (self.parameters.iter().position(|parameter| parameter.0 == name.trim()), value.trim())
                }
                None => (Some(position), argument),
            };
            let slot = position.and_then(|position| values.get_mut(position));
            *slot.ok_or_else(|| SourceError::ExtraArgument(argument.into()))? = Some(value);
        }
        let named_values = self.parameters.iter().zip(values);
        named_values
            .map(|((name, _), value)| {
                Ok((name.as_str(), value.ok_or_else(|| SourceError::MissingArgument(name.clone()))?))
            })
            .collect()
    }
}

fn split_list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Splits `text` into its leading identifier, which may be empty, and the remainder.
fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// The assembler's state: the defined symbols and macros, and the size of the expansion so far.
#[derive(Default)]
pub struct Assembler {
    symbols: FxHashMap<String, String>,
    macros: FxHashMap<String, Rc<Macro>>,
    statement_count: usize,
    byte_count: usize,
    is_deferred: Option<fn(&str, &str) -> bool>,
}

/// Returns whether `c` may be part of a label.
pub fn is_label_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$')
}

impl Assembler {
    /// Creates an assembler that accepts labels, and defers each statement for whose mnemonic and operands
    /// `is_deferred` holds.
    pub fn for_programs(is_deferred: fn(&str, &str) -> bool) -> Self {
        Self { is_deferred: Some(is_deferred), ..Self::default() }
    }

    /// Assembles `text`, whose first line has the number `first_line`, and passes each item to `sink`.
    pub fn read_source(
        &mut self,
        text: &str,
        first_line: u64,
        sink: &mut ItemSink<impl Display>,
    ) -> Result<(), AsmError> {
        // Collect at most one statement more than `MAX_STATEMENTS`, which is enough to reject the source.
        let statements: Vec<_> = split_statements(text, first_line).take(MAX_STATEMENTS + 1).collect();
        if let Some(extra) = statements.get(MAX_STATEMENTS) {
            return Err(extra.make_error(SourceError::ExpansionLimit));
        }
        self.process_statements(&statements, 0, sink)
    }

    fn process_statements(
        &mut self,
        mut remaining: &[Statement],
        depth: usize,
        sink: &mut ItemSink<impl Display>,
    ) -> Result<(), AsmError> {
        while let Some(statement) = remaining.split_off_first() {
            let make_error = |cause: SourceError| statement.make_error(cause);
            self.count_expansion(1, statement.text.len()).map_err(make_error)?;
            if depth > MAX_DEPTH {
                return Err(make_error(SourceError::NestingLimit));
            }
            let (head, operands) = statement.split_mnemonic();
            if let Some(is_deferred) = self.is_deferred {
                if let Some((label, rest)) = statement.split_label() {
                    sink(statement.line, AsmItem::Label(label))
                        .map_err(|cause| statement.make_error(cause))?;
                    self.process_statements(rest.as_slice(), depth + 1, sink)?;
                    continue;
                }
                if !self.macros.contains_key(head) && is_deferred(head, operands) {
                    sink(
                        statement.line,
                        AsmItem::Deferred { mnemonic: head, operands, constants: &self.symbols },
                    )
                    .map_err(|cause| statement.make_error(cause))?;
                    continue;
                }
            }
            let Some(name) = head.strip_prefix('.') else {
                match self.macros.get(head).cloned() {
                    Some(definition) => {
                        let expansion = self.expand_macro(&definition, statement).map_err(make_error)?;
                        self.process_statements(&expansion, depth + 1, sink)?;
                    }
                    None => sink(statement.line, AsmItem::Command(self.assemble_statement(statement)?))
                        .map_err(|cause| statement.make_error(cause))?,
                }
                continue;
            };
            match name.to_ascii_lowercase().as_str() {
                "insn" => sink(
                    statement.line,
                    AsmItem::Command(operands.parse::<Word>().map_err(|cause| statement.make_error(cause))?),
                )
                .map_err(|cause| statement.make_error(cause))?,
                "equ" => self.define_symbol(operands).map_err(make_error)?,
                "macro" => self
                    .define_macro(operands, take_body(statement, ".endm", &mut remaining)?)
                    .map_err(make_error)?,
                "rept" => {
                    let body = take_body(statement, ".endr", &mut remaining)?;
                    let count = parse_integer(operands).and_then(|count| usize::try_from(count).ok());
                    let count =
                        count.ok_or_else(|| make_error(SourceError::InvalidRepeatCount(operands.into())))?;
                    self.count_expansion(count.saturating_add(body.len()), 0).map_err(make_error)?;
                    (0..count).try_for_each(|_| self.process_statements(body, depth + 1, sink))?;
                }
                "endm" | "endr" => {
                    return Err(make_error(SourceError::UnmatchedCloser(head.into())));
                }
                name => sink(statement.line, AsmItem::Directive { name, operands })
                    .map_err(|cause| statement.make_error(cause))?,
            }
        }
        Ok(())
    }

    /// Adds `statement_count` and `byte_count` to the expansion totals, and fails if a total exceeds its
    /// limit.
    fn count_expansion(&mut self, statement_count: usize, byte_count: usize) -> Result<(), SourceError> {
        self.statement_count = self.statement_count.saturating_add(statement_count);
        self.byte_count += byte_count;
        if self.statement_count > MAX_STATEMENTS || self.byte_count > MAX_BYTES {
            Err(SourceError::ExpansionLimit)
        } else {
            Ok(())
        }
    }

    fn assemble_statement(&self, statement: &Statement) -> Result<Word, AsmError> {
        let mut tokens = tokenize_command(&statement.text);
        let operands_start = statement.split_mnemonic().0.len();
        // A token after `->` names a destination, so a symbol `M` is not substituted in `->M<1>`.
        let is_value =
            |offset| offset > operands_start && !statement.text[..offset].trim_end().ends_with("->");
        for token in tokens.iter_mut().filter(|token| is_value(token.offset)) {
            token.text = self.symbols.get(token.text).map_or(token.text, String::as_str);
        }
        syntax::assemble_tokens(&tokens).map_err(|(token, cause)| {
            statement
                .make_error_at(tokens.get(token).map_or(statement.text.len(), |token| token.offset), cause)
        })
    }

    fn define_symbol(&mut self, operands: &str) -> Result<(), SourceError> {
        let [name, value] = tokenize_command(operands)[..] else {
            return Err(SourceError::InvalidSymbol);
        };
        self.symbols.insert(name.text.into(), value.text.into());
        Ok(())
    }

    fn define_macro(&mut self, operands: &str, body: &[Statement]) -> Result<(), SourceError> {
        let (name, parameters) = split_name(operands);
        if name.is_empty() {
            return Err(SourceError::MissingMacroName);
        }
        self.count_expansion(body.len(), body.iter().map(|statement| statement.text.len()).sum())?;
        let parse_parameter = |text: &str| match text.split_once('=') {
            Some((name, default)) => (name.trim().to_owned(), Some(default.trim().to_owned())),
            None => (text.to_owned(), None),
        };
        let body = body.iter().map(|statement| statement.text.to_string()).collect();
        self.macros.insert(
            name.into(),
            Rc::new(Macro { parameters: split_list(parameters).map(parse_parameter).collect(), body }),
        );
        Ok(())
    }

    fn expand_macro(
        &mut self,
        definition: &Macro,
        call: &Statement,
    ) -> Result<Vec<Statement<'static>>, SourceError> {
        let values = definition.bind_arguments(call.split_mnemonic().1)?;
        self.count_expansion(values.len(), 0)?;
        let mut expansion = Vec::new();
        for pattern in &definition.body {
            self.count_expansion(1, pattern.len())?;
            let mut segments = pattern.split('\\');
            let mut text = segments.next().unwrap_or_default().to_owned();
            for segment in segments {
                let (name, suffix) = split_name(segment);
                let found = values.iter().find(|(parameter_name, _)| *parameter_name == name);
                let (_, value) = found.ok_or_else(|| SourceError::UnknownParameter(name.into()))?;
                self.count_expansion(0, value.len())?;
                text.extend([value, suffix]);
            }
            if !text.trim().is_empty() {
                expansion.push(Statement { text: text.trim().to_owned().into(), from_macro: true, ..*call });
            }
        }
        Ok(expansion)
    }
}

/// Removes from `remaining` the statements up to the `closer` that matches `opener`, and returns the body.
fn take_body<'s, 'a>(
    opener: &Statement,
    closer: &'static str,
    remaining: &mut &'s [Statement<'a>],
) -> Result<&'s [Statement<'a>], AsmError> {
    let mut depth = 1;
    let end = remaining.iter().position(|statement| {
        let head = statement.split_mnemonic().0;
        depth += i32::from(head.eq_ignore_ascii_case(opener.split_mnemonic().0))
            - i32::from(head.eq_ignore_ascii_case(closer));
        depth == 0
    });
    let end = end.ok_or_else(|| {
        opener.make_error(SourceError::MissingCloser(opener.split_mnemonic().0.into(), closer))
    })?;
    if !remaining[end].split_mnemonic().1.is_empty() {
        return Err(remaining[end].make_error(SourceError::CloserOperand(closer)));
    }
    let body = &remaining[..end];
    *remaining = &remaining[end + 1..];
    Ok(body)
}
