//! Locates the tests of a CSV or assembly file.

use super::entry::{FileSyntax, TestEntry};
use super::error::Error;
use super::limits::{MAX_LINE_BYTES, MAX_NAME_BYTES, MAX_TEST_BYTES};
use super::line_counter::LineCounter;
use super::test::Test;
use super::{assembly, table};
use crate::text::quote_input;
use rustc_hash::FxHashMap;
use std::path::Path;

impl TestEntry {
    /// Parses the test from the bytes of its span.
    pub fn parse(&self, span_bytes: &[u8]) -> Result<Test, Error> {
        if span_bytes.len() != self.span.len() {
            return Err(Error::at_line(&self.path, self.line, "the file changed while it was being read"));
        }
        match &self.syntax {
            FileSyntax::Table(dialect) => table::parse_test(self, dialect, span_bytes),
            FileSyntax::Assembly { prelude } => assembly::parse_test(self, prelude, span_bytes),
        }
    }
}

/// Returns the locations of the tests in `text`, or an error if there are none. `path` names the file in
/// errors, and its extension selects assembly (`.s`) or CSV.
pub fn index_tests(path: &Path, text: &[u8]) -> Result<Vec<TestEntry>, Error> {
    let is_assembly = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("s"));
    run_indexer(if is_assembly { assembly::index_tests } else { table::index_tests }, path, text)
}

type Indexer = fn(&Path, &[u8]) -> Result<Vec<TestEntry>, Error>;

fn run_indexer(indexer: Indexer, path: &Path, text: &[u8]) -> Result<Vec<TestEntry>, Error> {
    check_line_lengths(path, text)?;
    let entries = indexer(path, text)?;
    if entries.is_empty() {
        return Err(Error::for_file(path, "the file has no test"));
    }
    let mut first_lines = FxHashMap::default();
    for entry in &entries {
        // Names are compared case-insensitively, since a spreadsheet that capitalises one cell would split a
        // test.
        let earlier_line = first_lines.insert(entry.name.to_lowercase(), entry.line);
        check_entry(entry, earlier_line).map_err(|cause| Error::at_line(path, entry.line, cause))?;
    }
    Ok(entries)
}

/// Parses every test in `text`. `path` names the file in errors, and its extension selects the syntax.
///
/// ```
/// use pto_cosim::{model::Model, vector};
/// use std::ops::ControlFlow;
///
/// let text = "test,kind,pe,at,value\nload,insn,,,0xc8011181\nload,flags,,,NX\n";
/// let tests = vector::parse_tests("load.csv".as_ref(), text.as_bytes())?;
/// assert_eq!(tests[0].name, "load");
///
/// // BSTART.TLOAD raises no flag, so the expectation on line 3 fails.
/// let error = tests[0].run(&mut Model::new(), &mut |_, _, _| ControlFlow::Continue(())).unwrap_err();
/// assert_eq!((error.kind(), error.line()), (vector::ErrorKind::Expectation, Some(3)));
/// # Ok::<(), vector::Error>(())
/// ```
pub fn parse_tests(path: &Path, text: &[u8]) -> Result<Vec<Test>, Error> {
    parse_entries(&index_tests(path, text)?, text)
}

/// Parses every test in `text` as assembly, regardless of the extension of `path`.
pub fn parse_assembly(path: &Path, text: &[u8]) -> Result<Vec<Test>, Error> {
    parse_entries(&run_indexer(assembly::index_tests, path, text)?, text)
}

fn parse_entries(entries: &[TestEntry], text: &[u8]) -> Result<Vec<Test>, Error> {
    entries.iter().map(|entry| entry.parse(&text[entry.span.clone()])).collect()
}

/// Reads every test of a file.
pub fn read_tests(path: &Path) -> Result<Vec<Test>, Error> {
    parse_tests(path, &std::fs::read(path).map_err(|error| Error::for_file(path, error))?)
}

/// The reason that a [`TestEntry`] is invalid. The first field is the test's name.
#[derive(Debug, thiserror::Error)]
enum EntryError {
    #[error("the name {} is longer than the limit of {MAX_NAME_BYTES} bytes", quote_input(.0))]
    NameLength(String),
    #[error("the name {} has a control character", quote_input(.0))]
    ControlCharacter(String),
    #[error("test {} is longer than the limit of {} MiB", quote_input(.0), MAX_TEST_BYTES >> 20)]
    TestLength(String),
    #[error("duplicate test {}, first seen at line {}; keep its rows contiguous, in one letter case", quote_input(.0), .1)]
    Duplicate(String, u64),
}

fn check_entry(entry: &TestEntry, earlier_line: Option<u64>) -> Result<(), EntryError> {
    let name = || entry.name.clone();
    if entry.name.len() > MAX_NAME_BYTES {
        Err(EntryError::NameLength(name()))
    } else if entry.name.contains(char::is_control) {
        Err(EntryError::ControlCharacter(name()))
    } else if entry.span.len() > MAX_TEST_BYTES {
        Err(EntryError::TestLength(name()))
    } else if let Some(line) = earlier_line {
        Err(EntryError::Duplicate(name(), line))
    } else {
        Ok(())
    }
}

/// Checks that no line exceeds `MAX_LINE_BYTES`. Each iteration skips to the last line ending within the
/// limit, so few bytes of a valid file are read.
fn check_line_lengths(path: &Path, text: &[u8]) -> Result<(), Error> {
    let mut start = 0;
    while let Some(window) = text.get(start..=start + MAX_LINE_BYTES) {
        let Some(end) = window.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')) else {
            let cause = format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
            return Err(Error::at_line(path, LineCounter::new(text, 1).advance_to(start), cause));
        };
        start += end + 1;
    }
    Ok(())
}
