//! Reads tests that are written as assembly. `.test NAME` starts one; a file without it is one test.

use super::builder::TestBuilder;
use super::directive::{DirectiveError, DirectiveExpander};
use super::entry::{FileSyntax, TestEntry};
use super::error::Error;
use super::limits::MAX_TEST_BYTES;
use super::line_counter::LineCounter;
use super::test::Test;
use crate::isa::asm::source::{AsmItem, Assembler, strip_comment};
use crate::model::Step;
use crate::text::{BYTE_ORDER_MARK, strip_prefix_ignoring_case};
use std::path::Path;

const TEST_DIRECTIVE: &str = ".test";

/// Returns the operand of `.test`, if `line` starts a test.
fn parse_test_name(line: &str) -> Option<&str> {
    let rest =
        strip_prefix_ignoring_case(line.trim_start_matches(BYTE_ORDER_MARK).trim_start(), TEST_DIRECTIVE)?;
    rest.chars().next().is_none_or(char::is_whitespace).then(|| strip_comment(rest).trim())
}

/// Returns the location of each test in the assembly file `text`.
pub fn index_tests(path: &Path, text: &[u8]) -> Result<Vec<TestEntry>, Error> {
    let mut lines = LineCounter::new(text, 1);
    let mut starts = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        let mut create_error = |cause| Error::at_line(path, lines.advance_to(offset), cause);
        if line.contains(&0) {
            return Err(create_error("the file is not UTF-8 text; if it is UTF-16, save it as UTF-8"));
        }
        if let Some(name) = parse_test_name(&String::from_utf8_lossy(line)) {
            if name.is_empty() || name.contains(|c: char| c.is_whitespace() || c == ';') {
                return Err(create_error("`.test` takes one name, and must be on its own line"));
            }
            starts.push((name.to_owned(), lines.advance_to(offset), offset));
        }
        offset += line.len();
    }
    if starts.is_empty() {
        starts.push((path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), 1, 0));
    }
    let prelude = String::from_utf8_lossy(&text[..starts[0].2]);
    if prelude.len().saturating_mul(starts.len()) > MAX_TEST_BYTES {
        let limit = MAX_TEST_BYTES >> 20;
        return Err(Error::for_file(
            path,
            format!("the text before the first test, times the test count, exceeds the limit of {limit} MiB"),
        ));
    }
    let ends: Vec<_> = starts.iter().skip(1).map(|start| start.2).chain([text.len()]).collect();
    let create_entry = |((name, line, start), end)| {
        let syntax = FileSyntax::Assembly { prelude: prelude.to_string() };
        TestEntry { name, path: path.to_owned(), line, span: start..end, syntax, file_revision: None }
    };
    Ok(starts.into_iter().zip(ends).map(create_entry).collect())
}

/// Assembles one test, after the prelude.
pub fn parse_test(entry: &TestEntry, prelude: &str, text: &[u8]) -> Result<Test, Error> {
    let text = String::from_utf8_lossy(text);
    let first_line = text.split(['\n', '\r']).next().unwrap_or_default();
    let body = if parse_test_name(first_line).is_some() { &text[first_line.len()..] } else { &text };
    let mut builder = TestBuilder::default();
    let mut directives = DirectiveExpander::default();
    let mut sink = |line, item: AsmItem| match item {
        AsmItem::Command(word) => Ok(builder.add_step(line, Step::Insn(word))?),
        AsmItem::Label(_) | AsmItem::Deferred { .. } => unreachable!("only programs have these items"),
        AsmItem::Directive { name: "test", .. } => Err(DirectiveError::MisplacedTest),
        AsmItem::Directive { name, operands } => directives.add_directive(&mut builder, line, name, operands),
    };
    let mut source = Assembler::default();
    let result = source
        .read_source(prelude, 1, &mut sink)
        .and_then(|()| source.read_source(body, entry.line, &mut sink));
    result.map_err(|error| Error::from_asm_error(&entry.path, error))?;
    entry.finish_test(builder)
}
