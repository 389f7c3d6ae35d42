//! The header and column layout of a CSV file, as the tool writes it and as spreadsheets and editors save it.

use super::builder::{RowCells, RowError, RowKind, TestBuilder};
use super::cell::CellError;
use super::error::Error;
use super::limits::MAX_LINE_BYTES;
use super::line_counter::LineCounter;
use super::misplaced_data;
use super::records::{is_line_end, split_cells, trim_cell};
use crate::text::{BYTE_ORDER_MARK, quote_input};
use csv::ByteRecord;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::path::Path;

/// The interpreted columns. All others are ignored.
pub const COLUMNS: [&str; 5] = ["test", "kind", "pe", "at", "value"];
pub const TEST: usize = 0;
pub const KIND: usize = 1;
const PE: usize = 2;
const AT: usize = 3;
pub const VALUE: usize = 4;

/// The columns that the tool writes after `value`, and does not interpret.
pub const ANNOTATION_COLUMNS: [&str; 2] = ["actual", "note"];

/// The prefix of a cell that a spreadsheet would otherwise interpret as a formula or a number.
pub const TEXT_PREFIX: char = '\'';

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The maximum number of non-empty lines that are searched for the header.
const MAX_HEADER_SEARCH_LINES: usize = 50;

/// The reason that a header is invalid, or that a record is not a row in the header's layout.
#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    #[error(transparent)]
    Cell(#[from] CellError),
    #[error(transparent)]
    Row(#[from] RowError),
    #[error("the header has no column `{0}`")]
    MissingColumn(&'static str),
    #[error("the header has more than one column `{0}`")]
    DuplicateColumn(&'static str),
    #[error("data row above the header")]
    RowAboveHeader,
    #[error("unterminated quote: the cell includes the following rows; close or remove it")]
    UnterminatedQuote,
    #[error("a `{0}` row is in this row's note, where it would be ignored; put it on its own line")]
    MisplacedRow(RowKind),
    #[error("{} is a value outside the `value` column, where it would be ignored like a note; \
         separate values with spaces, or add words to the note", quote_input(.0))]
    MisplacedValue(String),
    #[error("the row has more cells than the header; separate values with spaces, and quote notes")]
    ExtraCells,
}

/// The delimiter and column layout of a file, derived from its header.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CsvDialect {
    pub delimiter: u8,
    /// The position of each of [`COLUMNS`].
    positions: [usize; 5],
    /// The positions of those of [`ANNOTATION_COLUMNS`] that the header has.
    annotations: Vec<usize>,
    /// The number of cells in the header.
    column_count: usize,
}

impl CsvDialect {
    /// Parses `line` as a header. Returns `None` if it has no `kind` cell.
    fn from_header(line: &[u8]) -> Option<Result<Self, LayoutError>> {
        DELIMITERS.into_iter().find_map(|delimiter| {
            let record = split_cells(line, delimiter);
            let find_columns = |name: &str| -> Vec<usize> {
                (0..record.len())
                    .filter(|&index| trim_cell(&record[index]).eq_ignore_ascii_case(name))
                    .collect()
            };
            if find_columns(COLUMNS[KIND]).is_empty() {
                return None;
            }
            let mut positions = [0; 5];
            for (position, name) in positions.iter_mut().zip(COLUMNS) {
                match find_columns(name)[..] {
                    [index] => *position = index,
                    [] => return Some(Err(LayoutError::MissingColumn(name))),
                    _ => return Some(Err(LayoutError::DuplicateColumn(name))),
                }
            }
            let annotations = ANNOTATION_COLUMNS.into_iter().flat_map(find_columns).collect();
            let dialect = Self { delimiter, positions, annotations, column_count: record.len() };
            Some(dialect.check_misplaced_row(&record).map(|()| dialect))
        })
    }

    /// Returns the untrimmed cell of `record` for `column`, which is an index into [`COLUMNS`].
    pub fn get_raw_cell<'r>(&self, record: &'r ByteRecord, column: usize) -> &'r [u8] {
        record.get(self.positions[column]).unwrap_or_default()
    }

    /// Returns the trimmed cell of `record` for `column`.
    pub fn get_cell<'r>(&self, record: &'r ByteRecord, column: usize) -> Cow<'r, str> {
        trim_cell(self.get_raw_cell(record, column))
    }

    /// Returns whether `record` is blank, or has only a note or a `#` comment.
    pub fn is_blank_or_comment(&self, record: &ByteRecord) -> bool {
        let is_empty = |column| self.get_cell(record, column).chars().next().is_none_or(|c| c == '#');
        [KIND, PE, AT, VALUE, TEST].into_iter().all(is_empty)
    }

    /// Returns whether `line`, which would otherwise be skipped, has a valid `kind` cell.
    fn is_data_row(&self, line: &[u8]) -> bool {
        // Constructing a CSV reader is slow, so only a line that contains a kind name is parsed.
        let is_kind = |fragment| RowKind::from_name(&trim_cell(fragment)).is_some();
        line.split(|&byte| byte == self.delimiter || byte == b'"').any(is_kind)
            && line.contains(&self.delimiter)
            && RowKind::from_name(&self.get_cell(&split_cells(line, self.delimiter), KIND)).is_some()
    }

    /// Checks that no quoted cell in `raw`, the text of one record, contains data rows.
    pub fn check_quotes(&self, raw: &[u8]) -> Result<(), LayoutError> {
        let raw = raw.trim_ascii_end();
        let spans_lines = raw.contains(&b'\n') || raw.contains(&b'\r');
        if spans_lines
            && (raw.len() > MAX_LINE_BYTES
                || raw.split(is_line_end).skip(1).any(|line| self.is_data_row(line)))
        {
            return Err(LayoutError::UnterminatedQuote);
        }
        Ok(())
    }

    /// Checks that no row is in the annotations of `record`, or in the cells that follow the last of
    /// [`COLUMNS`].
    pub fn check_misplaced_row(&self, record: &ByteRecord) -> Result<(), LayoutError> {
        let last_position = self.positions.into_iter().max().unwrap_or(0);
        // In a row with the header's column count, the other columns are user-defined.
        let is_searched = |index: &usize| {
            self.annotations.contains(index)
                || *index > last_position && (record.len() > self.column_count || self.is_header(record))
        };
        let cells = (0..record.len()).filter(is_searched).map(|index| &record[index]);
        let fragments = cells.flat_map(|cell| cell.split(|&byte| byte == self.delimiter));
        if fragments.clone().nth(2).is_none() {
            return Ok(());
        }
        let fragments: Vec<_> =
            fragments.map(|fragment| str::from_utf8(fragment).unwrap_or_default().trim()).collect();
        misplaced_data::find_row(&fragments, self.positions, &self.get_cell(record, TEST))
            .map_or(Ok(()), |kind| Err(LayoutError::MisplacedRow(kind)))
    }

    fn is_header(&self, record: &ByteRecord) -> bool {
        self.get_cell(record, KIND).eq_ignore_ascii_case(COLUMNS[KIND])
    }

    /// Checks that no annotation of `record`, and no cell past the header, continues its `value`.
    fn check_misplaced_values(&self, kind: RowKind, record: &ByteRecord) -> Result<(), LayoutError> {
        let indices = self
            .annotations
            .iter()
            .copied()
            .chain((self.positions[VALUE] + 1 == self.column_count).then_some(self.column_count));
        let mut cells = indices.filter_map(|index| record.get(index)).map(trim_cell);
        // A note may repeat its command's word.
        let is_misplaced = |text: &Cow<str>| {
            misplaced_data::is_value_list(kind, text)
                && !(kind == RowKind::Insn && *text == self.get_cell(record, VALUE))
        };
        cells.find(is_misplaced).map_or(Ok(()), |text| Err(LayoutError::MisplacedValue(text.into())))
    }

    /// Formats a row of the test `test`, without a line ending. `cells` are `kind`, `pe`, `at` and `value`.
    pub fn format_row(&self, test: &[u8], cells: &[String; 4]) -> Vec<u8> {
        let mut record: Vec<&[u8]> = vec![b""; self.column_count];
        for (position, cell) in
            self.positions.into_iter().zip([test].into_iter().chain(cells.iter().map(String::as_bytes)))
        {
            record[position] = cell;
        }
        let mut writer = csv::WriterBuilder::new().delimiter(self.delimiter).from_writer(Vec::new());
        writer.write_record(record).expect("writing to memory does not fail");
        let mut row = writer.into_inner().expect("writing to memory does not fail");
        row.pop();
        row
    }

    /// Checks the layout of `record`, and adds its row to `builder`.
    pub fn add_row(
        &self,
        builder: &mut TestBuilder,
        line: u64,
        record: &ByteRecord,
    ) -> Result<(), LayoutError> {
        let kind = RowKind::parse(&self.get_cell(record, KIND))?;
        // Assembly in the note of an `insn` row has commas. In other rows, commas may have split a value
        // list.
        if kind != RowKind::Insn
            && record.iter().skip(self.column_count).any(|cell| !trim_cell(cell).is_empty())
        {
            return Err(LayoutError::ExtraCells);
        }
        self.check_misplaced_values(kind, record)?;
        if kind != RowKind::Actual {
            self.check_misplaced_row(record)?;
        }
        let [pe, at, value] = [PE, AT, VALUE].map(|column| self.get_cell(record, column));
        Ok(builder.add_row(line, RowCells { kind, pe: &pe, at: &at, value: &value })?)
    }
}

/// Returns the dialect and the end offset of the header line.
pub fn find_header(path: &Path, text: &[u8]) -> Result<(CsvDialect, usize), Error> {
    let create_error =
        |offset, cause| Error::at_line(path, LineCounter::new(text, 1).advance_to(offset), cause);
    let mut offset = if text.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut preamble_lines: Vec<(usize, &[u8])> = Vec::new();
    let mut header_error = None;
    for line in text[offset..].split(is_line_end) {
        match (!line.is_empty()).then(|| CsvDialect::from_header(line)) {
            Some(Some(Ok(dialect))) => {
                return match preamble_lines
                    .iter()
                    .find(|(_, preamble_line)| dialect.is_data_row(preamble_line))
                {
                    Some(&(line_offset, _)) => Err(create_error(line_offset, LayoutError::RowAboveHeader)),
                    None => Ok((dialect, offset + line.len())),
                };
            }
            Some(_) if preamble_lines.len() == MAX_HEADER_SEARCH_LINES => break,
            Some(header) => {
                header_error =
                    header_error.or(header.and_then(Result::err).map(|cause| create_error(offset, cause)));
                preamble_lines.push((offset, line));
            }
            None => {}
        }
        offset += line.len() + 1;
    }
    Err(header_error.unwrap_or_else(|| {
        let columns = COLUMNS.join(", ");
        Error::for_file(
            path,
            format!("found no header ({columns}); the file must be CSV in UTF-8, not UTF-16 or a workbook"),
        )
    }))
}
