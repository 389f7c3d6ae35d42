//! A parsed test and its execution on the model.

use super::error::{Error, ErrorKind};
use super::expectation::Expectation;
use super::framing::FileRevision;
use crate::isa::{Fault, Word, disassemble_word};
use crate::model::{Model, Observer, Retire, Step, StepError};
use crate::profile::{ModelProfile, Profile};
use crate::timing_config::TimingConfig;
use std::path::PathBuf;

/// Stimulus and expectations, in order.
#[derive(Clone, Debug)]
pub struct Test {
    /// The test's name, which is unique within its file.
    pub name: String,
    /// The path of the test's file.
    pub path: PathBuf,
    /// The stall settings and power-up state, if the test specifies them, as a failure dump does.
    pub timing_config: Option<TimingConfig>,
    /// The `[model]` choices under which the expectations were computed, from the test's `model` row.
    pub model_profile: ModelProfile,
    pub(super) file_revision: Option<FileRevision>,
    pub(super) rows: Vec<TestRow>,
}

#[derive(Clone, Debug)]
pub(super) struct TestRow {
    pub line: u64,
    pub action: RowAction,
}

#[derive(Clone, Debug)]
pub(super) enum RowAction {
    Step(Step, Option<ExpectedFault>),
    Expect(Expectation),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ExpectedFault {
    pub line: u64,
    pub fault: Fault,
    pub address: Option<u64>,
}

impl Test {
    /// Returns a model with the `[model]` choices that the test records.
    pub fn create_model(&self) -> Model {
        Model::with_profile(Profile { model: self.model_profile.clone(), ..Profile::default() })
    }

    /// Returns the stimulus steps in order.
    pub fn iter_steps(&self) -> impl Iterator<Item = &Step> {
        self.rows.iter().filter_map(|row| match &row.action {
            RowAction::Step(step, _) => Some(step),
            RowAction::Expect(_) => None,
        })
    }

    /// Resets `model` to its initial state, executes each step, and checks each expectation against it.
    ///
    /// `observer` is called for each step before the step's expectations are checked. If it returns `Break`,
    /// the test stops with `Ok`, and the observer determines the verdict.
    pub fn run(&self, model: &mut Model, observer: &mut Observer) -> Result<(), Error> {
        *model = model.to_initial_state();
        for &TestRow { line, ref action } in &self.rows {
            match action {
                RowAction::Step(step, expected) => {
                    let retire = model
                        .step(step)
                        .map_err(|error| self.create_error(ErrorKind::Input, line, error.to_string()))?;
                    if observer(step, &retire, model).is_break() {
                        return Ok(());
                    }
                    if let Step::Insn(word) = *step
                        && !ExpectedFault::matches(*expected, &retire)
                    {
                        let kind = match retire.fault {
                            Some(Fault::Unsupported) => ErrorKind::Unsupported,
                            _ => ErrorKind::Expectation,
                        };
                        let cause = describe_wrong_outcome(word, *expected, &retire, model);
                        return Err(self.create_error(kind, expected.map_or(line, |e| e.line), cause));
                    }
                }
                RowAction::Expect(expectation) => expectation
                    .check(model)
                    .map_err(|cause| self.create_error(ErrorKind::Expectation, line, cause.to_string()))?,
            }
        }
        if model.is_preemptible() {
            let opening_row =
                self.rows.iter().rfind(|row| matches!(row.action, RowAction::Step(Step::Preempt(_), _)));
            return Err(Error::at_line(
                &self.path,
                opening_row.map_or(0, |row| row.line),
                StepError::OpenPreemptionWindow,
            ));
        }
        Ok(())
    }

    /// Creates an error at `line`. If release 0.1.0 wrote the file, the message recommends `migrate`.
    fn create_error(&self, kind: ErrorKind, line: u64, mut cause: String) -> Error {
        if self.file_revision == Some(FileRevision::Uncorrected) {
            cause += ". Release 0.1.0 wrote this file, and the model has been corrected since: \
                      `pto-cosim migrate PATH --out DIR` rewrites its expectations";
        }
        Error::new(kind, &self.path, line, cause)
    }
}

impl ExpectedFault {
    /// Whether `retire` has the `expected` fault, or no fault if none is expected.
    pub fn matches(expected: Option<Self>, retire: &Retire) -> bool {
        retire.fault == expected.map(|e| e.fault)
            && expected.and_then(|e| e.address).is_none_or(|address| address == retire.address)
    }
}

/// Describes how the outcome of `word` differs from `expected`. `model` is the state after the command.
pub(super) fn describe_wrong_outcome(
    word: Word,
    expected: Option<ExpectedFault>,
    retire: &Retire,
    model: &Model,
) -> String {
    let expected = format_outcome(expected.map(|e| e.fault), expected.and_then(|e| e.address));
    let actual = format_outcome(retire.fault, Some(retire.address));
    let rule =
        model.last_rules().broken.map(|rule| format!(" (rule: {})", rule.sentence())).unwrap_or_default();
    format!("{}: expected {expected}, but the model gives {actual}{rule}", disassemble_word(word))
}

fn format_outcome(fault: Option<Fault>, address: Option<u64>) -> String {
    match (fault, address) {
        (None, _) => "no fault".into(),
        (Some(fault), Some(address)) if fault.has_address() => format!("{fault} at {address:#x}"),
        (Some(fault), _) => fault.to_string(),
    }
}
