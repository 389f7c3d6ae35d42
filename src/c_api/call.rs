//! The error reporting and the argument checks that all functions of the C library share.

use crate::log::FormatError;
use crate::model::StepError;
use crate::numeric::with_default_environment;
use crate::passive::{SettingsError, TraceSettings};
use crate::protocol::{ContractVersion, PortCommand};
use crate::scoreboard::TestbenchError;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The reason that a call did not return 0.
#[derive(Debug, thiserror::Error)]
pub(super) enum CallError {
    #[error("the {0} is null")]
    NullArgument(&'static str),
    #[error("the model is unusable after an internal error")]
    UnusableModel,
    #[error("internal error in the model; standard error has the details")]
    Panic,
    #[error("an output pointer is null")]
    NullOutput,
    #[error("invalid permission {0}: expected 0 to 3")]
    InvalidPermission(c_int),
    #[error("the port contract has no command of kind {kind} with argument {arg:#x} and data {data:#x}")]
    InvalidCommand { kind: c_int, arg: c_int, data: u64 },
    #[error("{parameter} is {value}: expected 0 to {maximum}")]
    OutOfRange { parameter: &'static str, value: i64, maximum: usize },
    #[error("the contract version is {0}: expected 1 or 2")]
    InvalidVersion(c_int),
    #[error("a string is not UTF-8: {0}")]
    InvalidString(#[from] std::str::Utf8Error),
    #[error("cannot access {0}: {1}")]
    File(String, std::io::Error),
    #[error("{0}: {1}")]
    Settings(String, SettingsError),
    #[error(transparent)]
    Step(#[from] StepError),
    #[error(transparent)]
    Record(#[from] FormatError),
    #[error(transparent)]
    Testbench(#[from] Box<TestbenchError>),
    #[error("the trace has no command, so nothing was compared")]
    EmptyTrace,
    #[error("the trace has ended")]
    FinishedTrace,
    /// The status and the message of a checker's first failure, which every later call repeats.
    #[error("{1}")]
    Verdict(c_int, String),
}

impl CallError {
    /// Returns the call's return value: 1 for a mismatch, and -1 for an error.
    pub fn get_status(&self) -> c_int {
        if let Self::Verdict(status, _) = self { *status } else { -1 }
    }
}

/// Runs `body` in the default floating-point environment, and converts a panic into an error.
pub(super) fn catch_panic<T>(body: impl FnOnce() -> Result<T, CallError>) -> Result<T, CallError> {
    with_default_environment(|_| catch_unwind(AssertUnwindSafe(body))).unwrap_or(Err(CallError::Panic))
}

/// Sets the message of [`pto_error`] to `cause`, and returns its status.
pub(super) fn report_error(function_name: &str, cause: &CallError) -> c_int {
    let message = CString::new(format!("{function_name}: {cause}").replace('\0', " ")).unwrap_or_default();
    // `try_with` fails only while the thread's local storage is being destroyed.
    let _ = LAST_ERROR.try_with(|error| error.replace(message));
    cause.get_status()
}

/// Returns the message of this thread's most recent error.
#[unsafe(no_mangle)]
pub extern "C" fn pto_error() -> *const c_char {
    LAST_ERROR.try_with(|error| error.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Returns `value`, which must be less than `limit`.
pub(super) fn check_index(
    parameter: &'static str,
    value: impl Into<i64>,
    limit: usize,
) -> Result<usize, CallError> {
    let value = value.into();
    let index = usize::try_from(value).ok().filter(|&index| index < limit);
    index.ok_or(CallError::OutOfRange { parameter, value, maximum: limit - 1 })
}

/// Returns the command with these port values, which the contract must define.
pub(super) fn check_command(kind: c_int, arg: c_int, data: u64) -> Result<PortCommand, CallError> {
    let command =
        kind.try_into().ok().zip(arg.try_into().ok()).map(|(kind, arg)| PortCommand { kind, arg, data });
    command.filter(|command| command.to_step().is_some()).ok_or(CallError::InvalidCommand { kind, arg, data })
}

pub(super) fn check_version(version: c_int) -> Result<ContractVersion, CallError> {
    version.try_into().ok().and_then(ContractVersion::from_code).ok_or(CallError::InvalidVersion(version))
}

/// Returns the string at `pointer`, which is empty if `pointer` is null.
///
/// # Safety
/// `pointer` must be null, or point to a NUL-terminated string that outlives the result.
pub(super) unsafe fn read_string<'a>(pointer: *const c_char) -> Result<&'a str, CallError> {
    // SAFETY: the caller guarantees that a pointer that is not null is valid.
    Ok(if pointer.is_null() { "" } else { unsafe { CStr::from_ptr(pointer) }.to_str()? })
}

/// Reads the DUT's TOML file at `path`. An empty path selects the defaults.
pub(super) fn load_settings(path: &str) -> Result<TraceSettings, CallError> {
    if path.is_empty() {
        return Ok(TraceSettings::default());
    }
    let text = std::fs::read_to_string(path).map_err(|error| CallError::File(path.into(), error))?;
    TraceSettings::from_toml(&text).map_err(|error| CallError::Settings(path.into(), error))
}
