//! The errors of the scoreboard.

use super::Mismatch;
use crate::model::StepError;
use crate::protocol::{END_OF_TEST_IDLE_CYCLES, MAX_IN_FLIGHT, PortCommand, ReadBackRequest};
use std::fmt::{self, Display};

/// The reason that the scoreboard rejected an event.
#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    /// The DUT's outputs differ from the model's, or violate the port contract.
    #[error("{0}")]
    Mismatch(Box<Mismatch>),
    /// The testbench did not drive the test's stimulus. This is not a DUT failure.
    #[error("{0}")]
    Testbench(Box<TestbenchError>),
}

impl CheckError {
    /// Sets the step index of a mismatch to `step`, unless it is already set.
    #[must_use]
    #[cold]
    pub fn with_default_step(self, step: Option<usize>) -> Self {
        match self {
            Self::Mismatch(mismatch) => Self::Mismatch(mismatch.with_default_step(step)),
            testbench_error => testbench_error,
        }
    }
}

impl From<Box<Mismatch>> for CheckError {
    fn from(mismatch: Box<Mismatch>) -> Self {
        Self::Mismatch(mismatch)
    }
}

impl From<TestbenchError> for CheckError {
    #[cold]
    fn from(error: TestbenchError) -> Self {
        Self::Testbench(Box::new(error))
    }
}

/// An event that the testbench causes only where the test specifies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stimulus {
    /// A command, with its tag.
    Command(u8, PortCommand),
    /// A reset.
    Reset,
    /// The end of the test.
    EndOfTest,
}

impl Display for Stimulus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(tag, PortCommand { kind, arg, data }) => {
                write!(f, "`cmd {tag:02x} {kind} {arg:04x} {data:016x}`")
            }
            Self::Reset => f.write_str("`reset`"),
            Self::EndOfTest => f.write_str("`done`"),
        }
    }
}

/// A deviation of the testbench from the test or from the port contract.
#[derive(Debug, thiserror::Error)]
pub enum TestbenchError {
    /// The testbench drove other stimulus than the test's next step.
    #[error("the vectors specify {expected}, and the testbench drove {actual}")]
    WrongStimulus {
        /// The test's next stimulus.
        expected: Stimulus,
        /// The observed stimulus.
        actual: Stimulus,
    },
    /// The testbench drove this stimulus while the test required the commands in flight to retire.
    #[error("the vectors require every command to retire first, but the testbench drove {0}")]
    EarlyStimulus(Stimulus),
    /// A trace has an event before its first reset.
    #[error("the trace must begin with a reset")]
    MissingReset,
    /// A trace has this command, which sets a bit that the port contract does not define.
    #[error("the port contract has no command of kind {} with argument {:#x} and data {:#x}", .0.kind, .0.arg, .0.data)]
    InvalidCommand(PortCommand),
    /// A trace has a command that the port contract forbids in the model's state.
    #[error("the trace has an invalid command: {0}")]
    InvalidStep(StepError),
    /// The testbench exceeded [`MAX_IN_FLIGHT`].
    #[error("the testbench has more than {MAX_IN_FLIGHT} commands in flight")]
    TooManyCommands,
    /// The PE with this index received a memory response without a request.
    #[error("the testbench sent a response to PE{0}, which has no outstanding request")]
    UnrequestedResponse(usize),
    /// The response to a read of this address had the wrong data.
    #[error("the testbench's read response for {0:#x} differs from the memory contents")]
    WrongReadResponse(u64),
    /// The response to a probe did not have this byte count.
    #[error("the testbench's probe response is incorrect: the vectors permit {0} bytes")]
    WrongProbeResponse(u64),
    /// The read-back port was used before the end of the test, or on a DUT that does not have it.
    #[error(
        "a read-back needs the DUT to have the `peek` ports, and every command of the test to have retired"
    )]
    EarlyReadBack,
    /// The testbench repeated this read-back request.
    #[error("the testbench read {0} back twice")]
    DuplicateReadBack(ReadBackRequest),
    /// The testbench omitted this read-back request.
    #[error("the testbench did not read back {0}")]
    MissingReadBack(ReadBackRequest),
    /// The test ended while this read-back request was outstanding.
    #[error("the `done` record precedes the read-back response for {0}")]
    OutstandingReadBack(ReadBackRequest),
    /// The test ended fewer than [`END_OF_TEST_IDLE_CYCLES`] cycles after its last retirement.
    #[error("the `done` record is less than {END_OF_TEST_IDLE_CYCLES} cycles after its last retirement")]
    EarlyEnd,
}
