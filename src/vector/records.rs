//! Splits CSV text into records and cells.

use csv::{ByteRecord, ReaderBuilder};
use std::borrow::Cow;

/// Reads CSV records one at a time, and reports the byte offset of each.
pub struct RecordReader<'a> {
    text: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    /// The record that `read_record` read last.
    pub record: ByteRecord,
}

impl<'a> RecordReader<'a> {
    /// Creates a reader at the start of `text`.
    pub fn new(text: &'a [u8], delimiter: u8) -> Self {
        let reader =
            ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text);
        Self { text, reader, record: ByteRecord::new() }
    }

    /// Reads the next record and returns its start offset.
    pub fn read_record(&mut self) -> Option<usize> {
        let previous_end = self.get_end_offset();
        let found = self.reader.read_byte_record(&mut self.record);
        let found = found.expect("a flexible reader of bytes in memory has no errors");
        found.then(|| {
            previous_end + self.text[previous_end..].iter().take_while(|byte| is_line_end(byte)).count()
        })
    }

    /// Returns the end offset of the current record.
    pub fn get_end_offset(&self) -> usize {
        self.reader.position().byte() as usize
    }
}

/// Returns whether `byte` is LF or CR.
pub fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Decodes `cell` as UTF-8, and removes its leading and trailing whitespace.
pub fn trim_cell(cell: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(cell) {
        Ok(text) => text.trim().into(),
        Err(_) => String::from_utf8_lossy(cell).trim().to_owned().into(),
    }
}

/// Parses `line` as one record.
pub fn split_cells(line: &[u8], delimiter: u8) -> ByteRecord {
    let mut records = RecordReader::new(line, delimiter);
    records.read_record();
    records.record
}
