//! Reads tests that are written as CSV.

use super::builder::{RowKind, TestBuilder};
use super::dialect::{CsvDialect, KIND, TEST, TEXT_PREFIX, VALUE, find_header};
use super::entry::{FileSyntax, TestEntry};
use super::error::Error;
use super::framing::{FileFraming, FramingError};
use super::line_counter::LineCounter;
use super::records::{RecordReader, trim_cell};
use super::test::Test;
use std::fmt::Display;
use std::path::Path;

/// Returns every cell of the `format` row of the CSV file `text`, or `None` if it has no such row.
pub fn read_format_row(path: &Path, text: &[u8]) -> Option<Vec<String>> {
    let (dialect, body_offset) = find_header(path, text).ok()?;
    let mut records = RecordReader::new(&text[body_offset..], dialect.delimiter);
    records.read_record()?;
    while dialect.is_blank_or_comment(&records.record) {
        records.read_record()?;
    }
    let is_format = RowKind::from_name(&dialect.get_cell(&records.record, KIND)) == Some(RowKind::Format);
    is_format.then(|| records.record.iter().map(|cell| trim_cell(cell).into_owned()).collect())
}

/// Returns the location of each test in the CSV file `text`. Cell values are not parsed.
pub fn index_tests(path: &Path, text: &[u8]) -> Result<Vec<TestEntry>, Error> {
    let (dialect, body_offset) = find_header(path, text)?;
    let mut records = RecordReader::new(&text[body_offset..], dialect.delimiter);
    let mut lines = LineCounter::new(text, 1);
    let mut entries: Vec<TestEntry> = Vec::new();
    let mut framing = FileFraming::default();
    let mut last_name = Vec::new();
    while let Some(start) = records.read_record() {
        let (span, record) = (body_offset + start..body_offset + records.get_end_offset(), &records.record);
        let mut create_error =
            |cause: &dyn Display| Error::at_line(path, lines.advance_to(span.start), cause);
        dialect.check_quotes(&text[span.clone()]).map_err(|cause| create_error(&cause))?;
        if dialect.is_blank_or_comment(record) {
            dialect.check_misplaced_row(record).map_err(|cause| create_error(&cause))?;
            continue;
        }
        if framing.has_end_row {
            return Err(create_error(&FramingError::RowBelowEnd));
        }
        if let Some(entry) = entries.last_mut().filter(|_| dialect.get_raw_cell(record, TEST) == last_name) {
            entry.span.end = span.end;
            continue;
        }
        let cell = dialect.get_cell(record, TEST);
        let name = cell.strip_prefix(TEXT_PREFIX).unwrap_or(&cell);
        if name.is_empty() {
            dialect.check_misplaced_row(record).map_err(|cause| create_error(&cause))?;
            framing
                .add_row(&dialect.get_cell(record, KIND), &dialect.get_cell(record, VALUE), entries.len())
                .map_err(|cause| create_error(&cause))?;
            continue;
        }
        dialect.get_raw_cell(record, TEST).clone_into(&mut last_name);
        match entries.last_mut() {
            Some(entry) if entry.name == name => entry.span.end = span.end,
            _ => {
                let (line, syntax) = (lines.advance_to(span.start), FileSyntax::Table(dialect.clone()));
                entries.push(TestEntry {
                    name: name.to_owned(),
                    path: path.to_owned(),
                    line,
                    span,
                    syntax,
                    file_revision: framing.revision,
                });
            }
        }
    }
    if framing.revision.is_some() && !framing.has_end_row {
        return Err(Error::at_line(path, lines.advance_to(text.len()), FramingError::MissingEnd));
    }
    Ok(entries)
}

/// Parses the rows of one test.
pub fn parse_test(entry: &TestEntry, dialect: &CsvDialect, text: &[u8]) -> Result<Test, Error> {
    let mut records = RecordReader::new(text, dialect.delimiter);
    let mut lines = LineCounter::new(text, entry.line);
    let mut builder = TestBuilder::default();
    while let Some(start) = records.read_record() {
        if !dialect.is_blank_or_comment(&records.record) {
            let line = lines.advance_to(start);
            let result = dialect.add_row(&mut builder, line, &records.record);
            result.map_err(|cause| Error::at_line(&entry.path, line, cause))?;
        }
    }
    entry.finish_test(builder)
}
