//! Removes and inserts rows of a CSV file, and preserves all other bytes.

use crate::vector::builder::RowKind;
use crate::vector::dialect::{KIND, TEST, find_header};
use crate::vector::error::Error;
use crate::vector::framing::get_format_value;
use crate::vector::line_counter::LineCounter;
use crate::vector::records::{RecordReader, is_line_end};
use std::collections::BTreeMap;
use std::path::Path;

/// A change to one row of a file.
#[derive(Debug, Default)]
pub struct RowEdit {
    pub is_removed: bool,
    /// The `kind`, `pe`, `at` and `value` cells of the rows to insert after this row, in the same test.
    pub inserted: Vec<[String; 4]>,
}

/// Applies `edits`, whose keys are lines, and updates the `format` row. New rows have the file's own columns,
/// delimiter and line ending.
pub fn apply_edits(path: &Path, text: &[u8], edits: &BTreeMap<u64, RowEdit>) -> Result<Vec<u8>, Error> {
    let (dialect, body_offset) = find_header(path, text)?;
    let line_ending =
        if text[body_offset..].starts_with(b"\r\n") { b"\r\n" } else { &text[body_offset..=body_offset] };
    let mut records = RecordReader::new(&text[body_offset..], dialect.delimiter);
    let mut lines = LineCounter::new(text, 1);
    let (mut output, mut copied_length) = (Vec::with_capacity(text.len()), 0);
    while let Some(offset) = records.read_record() {
        let (start, record) = (body_offset + offset, &records.record);
        let is_format = dialect.get_cell(record, TEST).is_empty()
            && RowKind::from_name(&dialect.get_cell(record, KIND)) == Some(RowKind::Format);
        let format_edit = is_format.then(|| RowEdit {
            is_removed: true,
            inserted: vec![[RowKind::Format.name().into(), String::new(), String::new(), get_format_value()]],
        });
        let Some(edit) = format_edit.as_ref().or(edits.get(&lines.advance_to(start))) else { continue };
        let row = &text[start..body_offset + records.get_end_offset()];
        let row = &row[..row.len() - row.iter().rev().take_while(|byte| is_line_end(byte)).count()];
        let inserted =
            edit.inserted.iter().map(|cells| dialect.format_row(dialect.get_raw_cell(record, TEST), cells));
        let rows: Vec<_> = (!edit.is_removed).then(|| row.to_vec()).into_iter().chain(inserted).collect();
        output.extend(&text[copied_length..start]);
        output.extend(rows.join(line_ending));
        copied_length = start + row.len();
        if rows.is_empty() && text[copied_length..].starts_with(line_ending) {
            copied_length += line_ending.len();
        }
    }
    output.extend(&text[copied_length..]);
    Ok(output)
}
