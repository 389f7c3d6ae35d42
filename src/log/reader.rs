//! Parses the structure of a log: its header, its `test` lines and its `end` line.

use super::fields::{FieldReader, quote_field};
use super::{FormatError, LogError, LogLocation};
use crate::protocol::{ContractVersion, DutInterface, is_valid_beat_width};
use crate::text::BYTE_ORDER_MARK;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

type Result<T, E = FormatError> = std::result::Result<T, E>;

/// Far above the longest record. Bounds the memory used to read a file that is not a log.
const MAX_LINE_BYTES: u64 = 1 << 16;

/// The properties of the DUT that a log's header states.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogHeader {
    /// Free text that identifies the DUT.
    pub dut_name: String,
    /// The beat width and the optional ports.
    pub interface: DutInterface,
}

/// A log that is being read. Its errors name the file and the line.
#[derive(Debug)]
pub struct Log {
    path: PathBuf,
    input: BufReader<File>,
    line: Vec<u8>,
    line_number: u64,
    /// If `true`, the next `advance_line` returns the current `line` again.
    is_line_pending: bool,
    /// The rest of the current test has not been read.
    pub(super) is_in_test: bool,
    test_count: u64,
    header: LogHeader,
}

impl Log {
    /// Opens a file or a pipe, and reads the header.
    pub fn open(path: &Path) -> Result<Self, LogError> {
        let file = File::open(path).map_err(|error| LogError::Open(path.into(), error))?;
        let mut log = Self {
            path: path.into(),
            input: BufReader::with_capacity(1 << 16, file),
            line: Vec::new(),
            line_number: 0,
            is_line_pending: false,
            is_in_test: false,
            test_count: 0,
            header: LogHeader { dut_name: String::new(), interface: DutInterface::default() },
        };
        log.header = log.read_header().map_err(|cause| LogError::Format(log.get_location(), cause))?;
        Ok(log)
    }

    /// Returns the log's header.
    pub fn header(&self) -> &LogHeader {
        &self.header
    }

    /// Returns the log's path and the current line number.
    pub fn get_location(&self) -> LogLocation {
        LogLocation { path: self.path.clone(), line: self.line_number.max(1) }
    }

    /// Skips the rest of the current test, and returns the next test's name, or `None` after a valid `end`
    /// line.
    pub fn read_next_test(&mut self) -> Result<Option<String>, LogError> {
        self.find_test().map_err(|cause| LogError::Format(self.get_location(), cause))
    }

    /// Reads the next line that is neither empty nor a comment. Returns `false` at the end of the file.
    #[inline]
    fn advance_line(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.is_line_pending) {
            return Ok(true);
        }
        loop {
            self.line.clear();
            let read = (&mut self.input).take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line);
            match read? as u64 {
                0 => return Ok(false),
                length => {
                    self.line_number += 1;
                    if length == MAX_LINE_BYTES {
                        return Err(FormatError::LineTooLong(MAX_LINE_BYTES));
                    }
                }
            }
            if self.line_number == 1 && self.line.starts_with(BYTE_ORDER_MARK.as_bytes()) {
                self.line.drain(..BYTE_ORDER_MARK.len());
            }
            if !matches!(self.line.trim_ascii_start(), [] | [b'#', ..]) {
                return Ok(true);
            }
        }
    }

    /// Returns the next line. A truncated line could parse as an incorrect value, so only `end` may lack its
    /// line feed.
    #[inline]
    fn read_line(&mut self) -> Result<FieldReader<'_>> {
        let is_complete =
            self.advance_line()? && (self.line.ends_with(b"\n") || self.line.starts_with(b"end "));
        if is_complete { Ok(FieldReader(&self.line)) } else { Err(FormatError::Truncated) }
    }

    /// Returns the next record of the current test.
    #[inline]
    pub(super) fn read_record(&mut self) -> Result<FieldReader<'_>> {
        let rest = self.read_line()?.0.trim_ascii_start();
        self.is_line_pending = rest.starts_with(b"test") || rest.starts_with(b"end");
        if self.is_line_pending { Err(FormatError::MissingDone) } else { Ok(FieldReader(&self.line)) }
    }

    fn expect_keyword(&mut self, keyword: &'static str) -> Result<FieldReader<'_>> {
        let mut fields = self.read_line()?;
        match fields.read_token() {
            word if word == keyword.as_bytes() => Ok(fields),
            word => Err(FormatError::MissingHeaderLine(keyword, quote_field(word))),
        }
    }

    fn read_header(&mut self) -> Result<LogHeader> {
        self.is_line_pending = self.advance_line()?;
        if !self.is_line_pending {
            return Err(FormatError::Empty);
        }
        let version = self.expect_keyword("pto-log")?.parse_decimal("the version")?;
        let version = ContractVersion::from_code(version).ok_or(FormatError::UnsupportedVersion(version))?;
        let dut_name = self.expect_keyword("design")?.read_remaining_text();
        let mut ports = self.expect_keyword("ports")?;
        let beat_bytes = ports.parse_decimal("the beat width")?;
        if !usize::try_from(beat_bytes).is_ok_and(is_valid_beat_width) {
            return Err(FormatError::InvalidBeatWidth(beat_bytes));
        }
        let mut interface =
            DutInterface { version, beat_bytes: beat_bytes as usize, ..DutInterface::default() };
        loop {
            match ports.read_token() {
                b"" => return Ok(LogHeader { dut_name, interface }),
                b"decoded" => interface.has_decoded_ports = true,
                b"peek" => interface.has_read_back = true,
                b"no-tap" => interface.has_tile_writes = false,
                b"no-address" => interface.fault_address_bits = None,
                b"no-dest" => interface.has_descriptors = false,
                b"disable" => interface.has_unit_disable = true,
                word => return Err(FormatError::UnknownPortGroup(quote_field(word))),
            }
        }
    }

    fn find_test(&mut self) -> Result<Option<String>> {
        let (is_skipping, test_count) = (self.is_in_test, self.test_count);
        loop {
            let mut fields = self.read_line()?;
            match fields.read_token() {
                b"test" => {
                    let name = fields.read_remaining_text();
                    (self.is_in_test, self.test_count) = (true, test_count + 1);
                    return Ok(Some(name));
                }
                b"end" => {
                    let stated_count = fields.parse_decimal("the number of tests")?;
                    if stated_count != test_count {
                        return Err(FormatError::WrongTestCount(stated_count, test_count));
                    }
                    return if self.advance_line()? { Err(FormatError::LineAfterEnd) } else { Ok(None) };
                }
                _ if is_skipping => {}
                word => return Err(FormatError::RecordOutsideTest(quote_field(word))),
            }
        }
    }
}
