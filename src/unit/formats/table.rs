//! The CSV format, whose rows name their functions. A failure's dump has this format.

use super::{ReadError, ReadErrorCause, parse_digits, push_digits};
use crate::isa::Flags;
use crate::profile::ModelProfile;
use crate::text::{BYTE_ORDER_MARK, parse_integer, strip_prefix_ignoring_case};
use crate::timing_config::{PowerUp, TimingConfig};
use crate::unit::{
    Case, ElementFunction, Evaluator, Outcome, ValueType, parse_flag, parse_rounding, parse_type,
};
use std::io::{self, Read, Write};

const FUNCTION_COLUMNS: [&str; 5] = ["operation", "type", "result_type", "rounding", "saturate"];
const OUTCOME_COLUMNS: [&str; 3] = ["result", "flags", "note"];
/// The `operation` cell of the row whose `note` holds a [`TimingConfig`].
const TIMING_ROW: &str = "timing";
/// The start of the `operation` cell of a row that readers skip.
const COMMENT_ROW: &str = "#";

fn format_operand_column(index: usize) -> String {
    format!("operand{index}")
}

/// Returns whether `text` starts with the header of this format.
pub fn is_unit_csv(text: &[u8]) -> bool {
    let text = text.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(text);
    text.starts_with(FUNCTION_COLUMNS.join(",").as_bytes())
}

/// Writes cases as rows.
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    writer: csv::Writer<W>,
    operand_column_count: usize,
}

impl<W: Write> CsvWriter<W> {
    /// Writes the header, with columns for `operand_column_count` operands.
    pub fn new(output: W, operand_column_count: usize) -> io::Result<Self> {
        let mut writer = Self { writer: csv::Writer::from_writer(output), operand_column_count };
        let operands = (0..operand_column_count).map(format_operand_column);
        let [function, outcome] =
            [&FUNCTION_COLUMNS[..], &OUTCOME_COLUMNS].map(|names| names.iter().map(|&name| name.into()));
        writer.write_row(function.chain(operands).chain(outcome))?;
        Ok(writer)
    }

    fn write_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> io::Result<()> {
        // The conversion of `csv::Error` would hide the kind of an I/O error, such as a closed pipe.
        self.writer.write_record(cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    }

    fn write_note_row(&mut self, kind: &str, note: &str) -> io::Result<()> {
        let blank_count = FUNCTION_COLUMNS.len() + self.operand_column_count + OUTCOME_COLUMNS.len() - 2;
        self.write_row([kind].into_iter().chain(std::iter::repeat_n("", blank_count)).chain([note]))
    }

    /// Writes a row that readers skip.
    pub fn write_comment(&mut self, note: &str) -> io::Result<()> {
        self.write_note_row(COMMENT_ROW, note)
    }

    /// Writes the row of the backpressure and the power-up state.
    pub fn write_timing(&mut self, timing_config: &TimingConfig) -> io::Result<()> {
        let TimingConfig { seed, stalls, power_up } = timing_config;
        let note = format!(
            "seed={seed:#x} input_stalls={} output_stalls={} ready_after_valid={} powerup={power_up}",
            stalls.command,
            stalls.retire,
            u8::from(stalls.ready_after_valid)
        );
        self.write_note_row(TIMING_ROW, &note)
    }

    /// Writes the row of `case`.
    pub fn write_case(&mut self, case: &Case, note: &str) -> io::Result<()> {
        let function = case.function;
        let format_value = |ty, bits| {
            let mut text = b"0x".to_vec();
            push_digits(&mut text, ty, bits);
            text
        };
        let mut cells: Vec<Vec<u8>> = vec![
            function.operation.to_string().into(),
            function.source_type.name().into(),
            function.result_type.name().into(),
            function.rounding.map_or("", |rounding| rounding.name()).into(),
            if function.saturate { "1" } else { "0" }.into(),
        ];
        let operands = function.list_operand_types().into_iter().zip(&case.operands);
        cells.extend(operands.map(|(ty, &bits)| format_value(ty, bits)));
        cells.resize(FUNCTION_COLUMNS.len() + self.operand_column_count, Vec::new());
        cells.extend(case.outcome.map_or_else(Default::default, |Outcome { result, flags }| {
            [format_value(function.get_result_value_type(), result), flags.to_string().into()]
        }));
        cells.push(note.into());
        self.write_row(cells)
    }

    /// Flushes the rows.
    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Iterates over the cases of a file, each with its line number.
#[derive(Debug)]
pub struct CsvReader<R> {
    reader: csv::Reader<R>,
    /// The names of the columns, in lower case. Empty before the first row has been read.
    header: Vec<String>,
    record: csv::StringRecord,
    /// The evaluator of the latest row, which decides whether operands are legal.
    evaluator: Option<Evaluator>,
    /// The contents of the last `timing` row that has been read.
    pub timing_config: Option<TimingConfig>,
}

impl<R: Read> CsvReader<R> {
    /// Creates a reader.
    pub fn new(input: R) -> Self {
        // Trimming removes the CR of CRLF. As a terminator, CRLF would make the line numbers one too small.
        let mut builder = csv::ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All)
            .terminator(csv::Terminator::Any(b'\n'));
        let reader = builder.from_reader(input);
        Self { reader, header: Vec::new(), record: Default::default(), evaluator: None, timing_config: None }
    }

    fn get_cell(&self, column: &str) -> Result<&str, ReadErrorCause> {
        let index = self.header.iter().position(|name| name == column);
        let index = index.ok_or_else(|| ReadErrorCause::MissingColumn(column.into()))?;
        Ok(self.record.get(index).unwrap_or_default())
    }

    /// Returns the cell of `column`, or `None` if the cell is empty or the column is absent.
    fn get_optional_cell(&self, column: &str) -> Option<&str> {
        self.get_cell(column).ok().filter(|text| !text.is_empty())
    }

    fn create_cell_error(&self, column: &str, expected: &'static str) -> ReadErrorCause {
        let text = self.get_optional_cell(column).unwrap_or_default().into();
        ReadErrorCause::InvalidCell { column: column.into(), text, expected }
    }

    fn parse_value(&self, column: &str, ty: ValueType) -> Result<u64, ReadErrorCause> {
        let digits = strip_prefix_ignoring_case(self.get_cell(column)?, "0x");
        parse_digits(
            digits.ok_or_else(|| self.create_cell_error(column, "0x and hexadecimal digits"))?,
            ty.get_bit_width(),
        )
    }

    fn read_case(&mut self) -> Result<Option<Case>, ReadErrorCause> {
        while self.reader.read_record(&mut self.record)? {
            if self.record.iter().all(str::is_empty) || self.record[0].starts_with(COMMENT_ROW) {
                continue;
            }
            if self.header.is_empty() {
                self.header = self.record.iter().map(str::to_ascii_lowercase).collect();
                if self.header.iter().any(|name| name.contains('\r')) {
                    return Err(ReadErrorCause::CarriageReturn);
                }
                self.get_cell("operation")?;
            } else if self.get_cell("operation")? == TIMING_ROW {
                let expected = "settings such as `seed=0x1 input_stalls=10 output_stalls=25 powerup=zeros`";
                let timing_config = parse_timing(self.get_cell("note")?);
                self.timing_config =
                    Some(timing_config.ok_or_else(|| self.create_cell_error("note", expected))?);
            } else {
                return self.parse_case().map(Some);
            }
        }
        Ok(None)
    }

    fn parse_function(&self) -> Result<ElementFunction, ReadErrorCause> {
        let saturate = match self.get_optional_cell("saturate") {
            None | Some("0") => false,
            Some("1") => true,
            Some(_) => return Err(self.create_cell_error("saturate", "0 or 1")),
        };
        Ok(ElementFunction::new(
            self.get_cell("operation")?.parse()?,
            parse_type(self.get_cell("type")?)?,
            self.get_optional_cell("result_type").map(parse_type).transpose()?,
            self.get_optional_cell("rounding").map(parse_rounding).transpose()?,
            saturate,
        )?)
    }

    fn parse_outcome(&self, function: ElementFunction) -> Result<Option<Outcome>, ReadErrorCause> {
        if self.get_optional_cell("result").or(self.get_optional_cell("flags")).is_none() {
            return Ok(None);
        }
        let flags = match self.get_cell("flags")? {
            "" => return Err(self.create_cell_error("flags", "names such as `UF NX`, or `none`")),
            names if names.eq_ignore_ascii_case("none") => Flags::NONE,
            names => names.split_whitespace().map(parse_flag).collect::<Result<_, _>>()?,
        };
        Ok(Some(Outcome { result: self.parse_value("result", function.get_result_value_type())?, flags }))
    }

    fn parse_case(&mut self) -> Result<Case, ReadErrorCause> {
        let function = self.parse_function()?;
        let evaluator = self.evaluator.take().filter(|evaluator| evaluator.get_function() == function);
        let evaluator = evaluator.unwrap_or_else(|| Evaluator::new(function, &ModelProfile::default()));
        let types = evaluator.get_operand_types().iter().enumerate();
        let operands = types.map(|(index, &ty)| self.parse_value(&format_operand_column(index), ty));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        if !evaluator.are_operands_legal(&operands) {
            return Err(ReadErrorCause::IllegalOperands);
        }
        self.evaluator = Some(evaluator);
        Ok(Case { function, operands, outcome: self.parse_outcome(function)? })
    }
}

fn parse_timing(note: &str) -> Option<TimingConfig> {
    let mut config = TimingConfig::default();
    for setting in note.split_whitespace() {
        let (key, value) = setting.split_once('=')?;
        let parse_percent = || u8::try_from(parse_integer(value)?).ok().filter(|&percent| percent < 100);
        match (key, value) {
            ("seed", _) => config.seed = parse_integer(value)?.try_into().ok()?,
            ("input_stalls", _) => config.stalls.command = parse_percent()?,
            ("output_stalls", _) => config.stalls.retire = parse_percent()?,
            ("ready_after_valid", "0" | "1") => config.stalls.ready_after_valid = value == "1",
            ("powerup", "zeros") => config.power_up = PowerUp::Zeros,
            ("powerup", "ones") => config.power_up = PowerUp::Ones,
            ("powerup", _) => config.power_up = PowerUp::Random(parse_integer(value)?.try_into().ok()?),
            _ => return None,
        }
    }
    Some(config)
}

impl<R: Read> Iterator for CsvReader<R> {
    type Item = Result<(u64, Case), ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let case = self.read_case().transpose()?;
        // A record's own position is that of the blank lines before it.
        let line =
            self.record.position().map_or(1, csv::Position::line).max(self.reader.position().line() - 1);
        Some(case.map(|case| (line, case)).map_err(|cause| ReadError { line, cause }))
    }
}
