//! Interprets rows and collects them for one test, for both the CSV and the assembly parser.

use super::cell::{self, CellError};
use super::expectation::Expectation;
use super::limits::MAX_TEST_ROWS;
use super::test::{ExpectedFault, RowAction, TestRow};
use crate::isa::{self, Fault, ParseWordError, PeMask, TileName};
use crate::model::Step;
use crate::profile::{ModelChoiceError, ModelProfile};
use crate::profile::{Units, UnknownUnit};
use crate::text::quote_input;
use crate::timing_config::TimingConfig;

/// The `kind` cell of a row. The most frequent kinds come first, since names are searched linearly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum RowKind {
    Insn,
    Data,
    Gpr,
    Mem,
    Tile,
    Pad,
    Flags,
    Stored,
    Fault,
    Release,
    Map,
    Abort,
    Preempt,
    Reset,
    Disable,
    Seed,
    #[strum(serialize = "stalls")]
    StallConfig,
    PowerUp,
    Model,
    Actual,
    Format,
    End,
}

impl RowKind {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the value called `name`, matched case-insensitively.
    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}

/// The reason that a row is invalid.
#[derive(Debug, thiserror::Error)]
pub enum RowError {
    #[error(transparent)]
    Cell(#[from] CellError),
    #[error(transparent)]
    Word(#[from] ParseWordError),
    #[error(transparent)]
    ModelChoice(#[from] ModelChoiceError),
    #[error("a test has at most one `model` row")]
    SecondModelRow,
    #[error("`{kind}` takes no `{column}`, but has {}", quote_input(.text))]
    UnexpectedCell { kind: RowKind, column: &'static str, text: String },
    #[error("`{kind}` requires a `{column}` cell")]
    MissingCell { kind: RowKind, column: &'static str },
    #[error("{0} is Shared; only a Local tile can be released")]
    SharedRelease(TileName),
    #[error("`{0}` is not allowed inside a test")]
    FileRowInTest(RowKind),
    #[error("the test has more than {MAX_TEST_ROWS} rows, which is the limit")]
    RowLimit,
    #[error("`mem` has no `at` cell, and the previous row is not a `mem` row")]
    MissingAddress,
    #[error("fault {0} has no address, so `at` must be empty")]
    UnexpectedFaultAddress(Fault),
    #[error("`fault` must immediately follow the command that raises it")]
    FaultWithoutCommand,
    #[error(transparent)]
    Unit(#[from] UnknownUnit),
    #[error("`disable` must be the test's first stimulus row")]
    LateDisable,
}

/// Whether a row kind forbids, allows or requires a value in a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CellUsage {
    Never,
    Optional,
    Always,
}

impl RowKind {
    /// Parses the `kind` cell `name`.
    pub fn parse(name: &str) -> Result<Self, CellError> {
        Self::from_name(name).ok_or_else(|| CellError::for_unknown_name("kind", name, Self::ALL))
    }

    /// Returns the usage of the `pe`, `at` and `value` cells for this kind.
    pub fn get_cell_usage(self) -> [CellUsage; 3] {
        use CellUsage::{Always, Never, Optional};
        match self {
            Self::Gpr | Self::Data | Self::Pad => [Optional, Always, Always],
            Self::Map | Self::Tile | Self::Stored => [Never, Always, Always],
            Self::Mem | Self::Fault => [Never, Optional, Always],
            Self::Release => [Never, Always, Never],
            Self::Abort | Self::Reset => [Never; 3],
            Self::Actual => [Optional; 3],
            Self::Insn
            | Self::Flags
            | Self::Preempt
            | Self::Disable
            | Self::Seed
            | Self::StallConfig
            | Self::PowerUp
            | Self::Model
            | Self::Format
            | Self::End => [Never, Never, Always],
        }
    }
}

/// The cells of one row, trimmed.
#[derive(Clone, Copy)]
pub struct RowCells<'a> {
    pub kind: RowKind,
    pub pe: &'a str,
    pub at: &'a str,
    pub value: &'a str,
}

impl RowCells<'_> {
    /// Checks each cell against the kind's usage, so that a value in the wrong column is not ignored.
    fn check_columns(&self) -> Result<(), RowError> {
        let cells = [("pe", self.pe), ("at", self.at), ("value", self.value)];
        for ((column, text), usage) in cells.into_iter().zip(self.kind.get_cell_usage()) {
            if usage == CellUsage::Never && !text.is_empty() {
                return Err(RowError::UnexpectedCell { kind: self.kind, column, text: text.into() });
            }
            if usage == CellUsage::Always && text.is_empty() {
                return Err(RowError::MissingCell { kind: self.kind, column });
            }
        }
        Ok(())
    }
}

/// Accumulates the rows of one test during parsing.
#[derive(Default)]
pub struct TestBuilder {
    rows: Vec<TestRow>,
    timing_config: Option<TimingConfig>,
    pub model_profile: Option<ModelProfile>,
}

impl TestBuilder {
    /// Parses `cells` and adds the row.
    pub fn add_row(&mut self, line: u64, cells: RowCells) -> Result<(), RowError> {
        cells.check_columns()?;
        let RowCells { kind, pe, at, value } = cells;
        match kind {
            RowKind::Insn => self.add_step(line, Step::Insn(value.parse()?))?,
            RowKind::Mem if at.is_empty() => self.extend_memory_step(value)?,
            RowKind::Mem => self.add_step(
                line,
                Step::Mem { address: cell::parse_hex(at)?, bytes: cell::parse_bytes(value)? },
            )?,
            RowKind::Map => {
                let (size, permission) = cell::parse_mapping(value)?;
                self.add_step(line, Step::Map { base: cell::parse_hex(at)?, size, permission })?;
            }
            RowKind::Gpr => {
                let pes = cell::parse_pes(pe)?.unwrap_or(PeMask::ALL);
                self.add_step(
                    line,
                    Step::Gpr { pes, register: parse_register(at)?, value: cell::parse_hex(value)? },
                )?;
            }
            RowKind::Release => match cell::parse_tile_name(at)? {
                TileName::Local(hand, age) => self.add_step(line, Step::Release { hand, age })?,
                shared => return Err(RowError::SharedRelease(shared)),
            },
            RowKind::Abort => self.add_step(line, Step::Abort)?,
            RowKind::Preempt => self.add_step(line, Step::Preempt(cell::parse_preemption(value)?))?,
            RowKind::Reset => self.add_step(line, Step::Reset)?,
            RowKind::Disable if self.rows.iter().any(|row| matches!(row.action, RowAction::Step(..))) => {
                return Err(RowError::LateDisable);
            }
            RowKind::Disable => {
                self.add_step(line, Step::DisableUnits(Units::from_names(value.split_whitespace())?))?;
            }
            RowKind::Fault => self.expect_fault(line, at, value)?,
            RowKind::Tile => self.add_expectation(
                line,
                Expectation::Tile(cell::parse_tile_name(at)?, cell::parse_descriptor(value)?),
            )?,
            RowKind::Data => {
                let (name, row, column) = cell::parse_tile_position(at)?;
                let elements = value.split_whitespace().map(cell::parse_element).collect::<Result<_, _>>()?;
                self.add_expectation(
                    line,
                    Expectation::Data { name, pes: cell::parse_pes(pe)?, row, column, elements },
                )?;
            }
            RowKind::Pad => {
                let (name, pes, element) =
                    (cell::parse_tile_name(at)?, cell::parse_pes(pe)?, cell::parse_element(value)?);
                self.add_expectation(line, Expectation::Pad { name, pes, element })?;
            }
            RowKind::Stored => {
                self.add_expectation(
                    line,
                    Expectation::Stored { address: cell::parse_hex(at)?, bytes: cell::parse_bytes(value)? },
                )?;
            }
            RowKind::Flags => self.add_expectation(line, Expectation::Flags(cell::parse_flags(value)?))?,
            RowKind::Seed => self.timing_config.get_or_insert_default().seed = cell::parse_hex(value)?,
            RowKind::StallConfig => {
                self.timing_config.get_or_insert_default().stalls = cell::parse_stalls(value)?
            }
            RowKind::PowerUp => {
                self.timing_config.get_or_insert_default().power_up = cell::parse_power_up(value)?;
            }
            RowKind::Model if self.model_profile.is_some() => return Err(RowError::SecondModelRow),
            RowKind::Model => self.model_profile = Some(value.parse()?),
            RowKind::Actual => {}
            RowKind::Format | RowKind::End => return Err(RowError::FileRowInTest(kind)),
        }
        Ok(())
    }

    /// Adds the stimulus `step`.
    pub fn add_step(&mut self, line: u64, step: Step) -> Result<(), RowError> {
        self.push_row(line, RowAction::Step(step, None))
    }

    fn add_expectation(&mut self, line: u64, expectation: Expectation) -> Result<(), RowError> {
        self.push_row(line, RowAction::Expect(expectation))
    }

    fn push_row(&mut self, line: u64, action: RowAction) -> Result<(), RowError> {
        if self.rows.len() == MAX_TEST_ROWS {
            return Err(RowError::RowLimit);
        }
        self.rows.push(TestRow { line, action });
        Ok(())
    }

    fn extend_memory_step(&mut self, value: &str) -> Result<(), RowError> {
        let Some(TestRow { action: RowAction::Step(Step::Mem { bytes, .. }, _), .. }) = self.rows.last_mut()
        else {
            return Err(RowError::MissingAddress);
        };
        bytes.extend(cell::parse_bytes(value)?);
        Ok(())
    }

    fn expect_fault(&mut self, line: u64, at: &str, value: &str) -> Result<(), RowError> {
        let fault =
            Fault::from_name(value).ok_or_else(|| CellError::for_unknown_name("fault", value, Fault::ALL))?;
        let address = (!at.is_empty()).then(|| cell::parse_hex(at)).transpose()?;
        if address.is_some() && !fault.has_address() {
            return Err(RowError::UnexpectedFaultAddress(fault));
        }
        let Some(TestRow { action: RowAction::Step(Step::Insn(_), expected @ None), .. }) =
            self.rows.last_mut()
        else {
            return Err(RowError::FaultWithoutCommand);
        };
        *expected = Some(ExpectedFault { line, fault, address });
        Ok(())
    }

    /// Returns the rows and the timing configuration, or `None` if no row is an `insn`.
    pub fn finish(self) -> Option<(Vec<TestRow>, Option<TimingConfig>)> {
        let has_command = self.rows.iter().any(|row| matches!(row.action, RowAction::Step(Step::Insn(_), _)));
        has_command.then_some((self.rows, self.timing_config))
    }
}

fn parse_register(name: &str) -> Result<u8, CellError> {
    isa::gpr_from_name(name).ok_or_else(|| CellError::for_unknown_name("register", name, isa::GPR_NAMES))
}
