//! Writes tests in the CSV format, with the model's results as expectations.

use super::builder::RowKind;
use super::cell;
use super::dialect::{ANNOTATION_COLUMNS, COLUMNS, TEXT_PREFIX};
use super::framing::get_format_value;
use super::rows::{ExpectationRowWriter, VALUES_PER_ROW, WORD_BYTES, format_words};
use crate::isa::{GPR_NAMES, PeMask, TileName, disassemble_word};
use crate::model::{Model, Preemption, Retire, Step};
use crate::timing_config::{BurstConfig, StallConfig, TimingConfig};
use std::borrow::Cow;
use std::io::{self, Write};

/// Writes a vector file. If it is dropped before [`finish`](Self::finish), the file is rejected as truncated.
///
/// ```
/// use pto_cosim::model::{Model, Step};
/// use pto_cosim::{isa::assemble_text, vector};
///
/// let mut model = Model::new();
/// let mut writer = vector::Writer::new(Vec::new())?;
/// writer.begin_test("load", None)?;
/// let step = Step::Insn(assemble_text("BSTART.TLOAD U32")?[0]);
/// let retire = model.step(&step)?;
/// writer.write_step(&step, &retire, &model)?;
/// let text = writer.finish()?;
///
/// let tests = vector::parse_tests("load.csv".as_ref(), &text)?;
/// assert!(tests[0].iter_steps().eq([&step]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Writer<W: Write> {
    csv: csv::Writer<W>,
    /// The `test` cell of the current test.
    name: String,
    test_count: usize,
    /// Whether the current test has no step yet.
    is_test_empty: bool,
}

impl<W: Write> Writer<W> {
    /// Writes the header and the `format` row. The output is buffered here.
    pub fn new(output: W) -> io::Result<Self> {
        Self::with_note(output, "")
    }

    /// Like [`new`](Self::new), with `note` in the `note` column of the `format` row.
    pub fn with_note(output: W, note: &str) -> io::Result<Self> {
        let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(output);
        csv.write_record(COLUMNS.iter().chain(&ANNOTATION_COLUMNS))?;
        csv.write_record(["", RowKind::Format.name(), "", "", &get_format_value(), "", &escape_cell(note)])?;
        Ok(Self { csv, name: String::new(), test_count: 0, is_test_empty: true })
    }

    /// Writes a comment row with `text` in its `note` column.
    pub fn write_comment(&mut self, text: &str) -> io::Result<()> {
        Ok(self.csv.write_record(["#", "", "", "", "", "", &escape_cell(text)])?)
    }

    /// Starts a test. `name` must be unique within the file.
    pub fn begin_test(&mut self, name: &str, timing_config: Option<TimingConfig>) -> io::Result<()> {
        self.name = escape_cell(name).into_owned();
        self.test_count += 1;
        self.is_test_empty = true;
        let Some(TimingConfig { seed, stalls, power_up }) = timing_config else { return Ok(()) };
        let StallConfig { command, retire, memory, latency, ready_after_valid, burst } = stalls;
        self.write_row(RowKind::Seed, "", "", &format!("{seed:#x}"))?;
        let mut stalls = format!("command={command} retire={retire} memory={memory} latency={latency}");
        if let Some(BurstConfig { kind, pe, cycles, spread, skip, every, count }) = burst {
            let (kind, pe) = (<&str>::from(kind), pe.map_or("all".into(), |pe| pe.to_string()));
            stalls += &format!(" burst={kind} pe={pe} cycles={cycles} spread={spread}");
            stalls += &format!(" skip={skip} every={every} count={count}");
        }
        if ready_after_valid {
            stalls = format!("{stalls} {}", super::cell::READY_AFTER_VALID);
        }
        self.write_row(RowKind::StallConfig, "", "", &stalls)?;
        self.write_row(RowKind::PowerUp, "", "", &power_up.to_string())
    }

    /// Writes a step, then expectations for its fault and for everything that it committed. `model` is
    /// the state after the step. Its non-default `[model]` choices are recorded before a test's first step.
    pub fn write_step(&mut self, step: &Step, retire: &Retire, model: &Model) -> io::Result<()> {
        let choices = &model.profile().model;
        if std::mem::take(&mut self.is_test_empty) && !choices.is_default() {
            self.write_row(RowKind::Model, "", "", &choices.to_string())?;
        }
        self.write_stimulus(step)?;
        ExpectationRowWriter(&mut |kind, pe, at, value| self.write_row(kind, pe, at, value))
            .write_step(retire, model)
    }

    /// Writes an `actual` row, which records a mismatch of the DUT in `field_name`. Replay ignores the row.
    pub fn write_mismatch(
        &mut self,
        field_name: &str,
        pe: Option<usize>,
        at: &str,
        expected: &str,
        actual: &str,
        note: &str,
    ) -> io::Result<()> {
        let pe = pe.map(|pe| pe.to_string()).unwrap_or_default();
        let note = if note.is_empty() { field_name.to_owned() } else { format!("{field_name}: {note}") };
        let [at, expected, actual, note] = [at, expected, actual, &note].map(escape_cell);
        Ok(self.csv.write_record([
            &*self.name,
            RowKind::Actual.name(),
            &pe,
            &at,
            &expected,
            &actual,
            &note,
        ])?)
    }

    /// Writes the `end` row, flushes, and returns the output.
    pub fn finish(mut self) -> io::Result<W> {
        self.name.clear();
        self.write_row(RowKind::End, "", "", &self.test_count.to_string())?;
        self.csv.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    fn write_row(&mut self, kind: RowKind, pe: &str, at: &str, value: &str) -> io::Result<()> {
        Ok(self.csv.write_record([&self.name, kind.name(), pe, at, value, "", ""])?)
    }

    /// Writes a step without expectations.
    pub fn write_stimulus(&mut self, step: &Step) -> io::Result<()> {
        match *step {
            Step::Insn(word) => {
                let (value, note) = (word.to_string(), disassemble_word(word));
                Ok(self.csv.write_record([&self.name, RowKind::Insn.name(), "", "", &value, "", &note])?)
            }
            Step::Map { base, size, permission } => {
                let name =
                    cell::PERMISSIONS[usize::from(permission.read) | usize::from(permission.write) << 1];
                self.write_row(RowKind::Map, "", &format!("{base:#x}"), &format!("{size:#x} {name}"))
            }
            Step::Mem { address, ref bytes } => {
                // Rows without an address continue the first, so that the step reads back as one.
                let mut at = format!("{address:#x}");
                let mut rows = bytes.chunks(VALUES_PER_ROW * WORD_BYTES);
                rows.try_for_each(|row| {
                    self.write_row(RowKind::Mem, "", &std::mem::take(&mut at), &format_words(row))
                })
            }
            Step::Gpr { pes: PeMask(0), .. } => Ok(()),
            Step::Gpr { pes, register, value } => {
                let pe_indices: Vec<_> =
                    pes.iter().filter(|_| pes != PeMask::ALL).map(|pe| pe.to_string()).collect();
                self.write_row(
                    RowKind::Gpr,
                    &pe_indices.join(" "),
                    GPR_NAMES[usize::from(register)],
                    &format!("{value:#x}"),
                )
            }
            Step::Release { hand, age } => {
                self.write_row(RowKind::Release, "", &TileName::Local(hand, age).to_string(), "")
            }
            Step::Abort => self.write_row(RowKind::Abort, "", "", ""),
            Step::Preempt(Preemption { delay_cycles, reset_cycles }) => self.write_row(
                RowKind::Preempt,
                "",
                "",
                &format!("after={delay_cycles} length={reset_cycles}"),
            ),
            Step::Reset => self.write_row(RowKind::Reset, "", "", ""),
            Step::DisableUnits(units) if units.is_empty() => Ok(()),
            Step::DisableUnits(units) => {
                self.write_row(RowKind::Disable, "", "", &units.to_names().join(" "))
            }
        }
    }
}

/// Replaces control characters in `text` with spaces, and prepends `TEXT_PREFIX` if a spreadsheet could
/// interpret `text` as a formula or a number.
fn escape_cell(text: &str) -> Cow<'_, str> {
    let is_plain = text.starts_with("0x") || text.chars().next().is_none_or(char::is_alphabetic);
    if is_plain && !text.contains(char::is_control) {
        return text.into();
    }
    let prefix = (!is_plain).then_some(TEXT_PREFIX);
    prefix.into_iter().chain(text.chars().map(|c| if c.is_control() { ' ' } else { c })).collect()
}
