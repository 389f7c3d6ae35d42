//! The reasons that a program does not pass.

use crate::isa::{Fault, TileName};
use crate::model::{Rule, StepError, WaitingBlock};
use crate::vector::ErrorKind;

/// The reason that execution stopped at an instruction or a block.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("IllegalInstruction: the word has no form in this revision, or has a reserved operand")]
    IllegalWord,
    #[error("IllegalInstruction: the instruction reads a queue entry that was never pushed")]
    EmptyQueue,
    #[error("IllegalInstruction: the frame is smaller than the registers that it holds")]
    SmallFrame,
    #[error("IllegalInstruction: the memory ranges wrap or overlap")]
    InvalidRange,
    #[error("BundleControl: a SETC must be the only one of a COND block")]
    MisplacedCondition,
    #[error("BundleControl: the indirect block has no C.SETC.TGT")]
    MissingTarget,
    #[error("InstructionPC: the target {0:#x} is odd")]
    OddTarget(u64),
    #[error("InstructionPage: the file has no complete instruction at this address")]
    MissingCode,
    #[error("DataAlignment at address {0:#x}")]
    DataAlignment(u64),
    #[error("DataPage at address {0:#x}")]
    DataPage(u64),
    #[error("{}{}: the block violates the rule `{}`: {}", .0.fault(), format_data_address(.0.fault(), *.1), .0.name(), .0.sentence())]
    TileFault(Rule, u64),
    #[error("{0}")]
    Waiting(WaitingBlock),
    #[error(
        "{name}, which the block at {producer:#x} wrote, was released to make room for the block at {releaser:#x}"
    )]
    ReleasedTile { name: TileName, producer: u64, releaser: u64 },
    #[error("the binder has mask 0000; the file may predate PTO ISA 0.58.3")]
    ZeroMask,
    #[error("Unsupported: the scalar core does not execute this instruction")]
    UnsupportedWord,
    #[error("Unsupported: a scalar instruction is inside a tile block")]
    ScalarInTileBlock,
    #[error("Unsupported: this access to system register {0:#x}")]
    SystemRegister(u64),
    #[error(
        "Unsupported: ACRC {request} with system call {number}; only ACRC 1 with call 93 or 94 is executed"
    )]
    SystemCall { request: u64, number: u64 },
    #[error("Unsupported: the value of a B.DIM differs between the PEs that issue the block")]
    DivergentDimension,
    #[error("Unsupported: {0} is not the tile that this PE would find by counting only its own blocks")]
    DivergentSource(TileName),
    #[error("the program has not ended after the limit of {0} instructions")]
    InstructionLimit(u64),
    #[error("{0}")]
    Model(StepError),
}

fn format_data_address(fault: Fault, address: u64) -> String {
    if fault.has_address() { format!(" at address {address:#x}") } else { String::new() }
}

impl Cause {
    pub fn get_kind(&self) -> ErrorKind {
        match self {
            Self::TileFault(rule, _) if rule.fault() == Fault::Unsupported => ErrorKind::Unsupported,
            Self::UnsupportedWord
            | Self::ScalarInTileBlock
            | Self::SystemRegister(_)
            | Self::SystemCall { .. }
            | Self::DivergentDimension
            | Self::DivergentSource(_) => ErrorKind::Unsupported,
            Self::IllegalWord
            | Self::MissingCode
            | Self::ZeroMask
            | Self::InstructionLimit(_)
            | Self::Model(_) => ErrorKind::Input,
            _ => ErrorKind::Expectation,
        }
    }
}

/// A [`Cause`], with the PE and the instruction address at which it arose.
#[derive(Debug)]
pub(super) struct Trap {
    pub pe: usize,
    pub address: u64,
    pub cause: Box<Cause>,
}

/// The reason that a program cannot be loaded, or does not pass.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ProgramError {
    /// [`ErrorKind::Expectation`] for a fault, a nonzero status or a wrong output.
    pub kind: ErrorKind,
    message: String,
}

impl ProgramError {
    pub(super) fn new(kind: ErrorKind, message: impl std::fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// Creates the error for an invalid file or setting.
    pub(super) fn from_input(message: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    /// Prefixes the message with `context`, such as a file name.
    pub(super) fn add_context(self, context: impl std::fmt::Display) -> Self {
        Self::new(self.kind, format_args!("{context}: {}", self.message))
    }
}

/// Returns an input error with the formatted message unless the condition holds.
macro_rules! ensure_input {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::scalar::ProgramError::from_input(format_args!($($message)+)));
        }
    };
}
pub(super) use ensure_input;
