//! Runs tests on the model, and decides which rows to remove and to insert.

use super::change::{ChangeCause, ExpectationChange};
use super::correction::{Correction, find_commit_corrections, find_fault_correction};
use super::edit::RowEdit;
use crate::model::{Model, Retire, Step, StepError};
use crate::vector::error::Error;
use crate::vector::expectation::Expectation;
use crate::vector::rows::ExpectationRowWriter;
use crate::vector::test::{ExpectedFault, RowAction, Test, TestRow, describe_wrong_outcome};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;

/// The edits to one file.
#[derive(Default)]
pub struct MigrationPlan {
    /// The edits, by line.
    pub edits: BTreeMap<u64, RowEdit>,
    pub changes: Vec<ExpectationChange>,
}

/// A step that the model has executed, with the expectations between it and the next step.
struct Checkpoint<'a> {
    step_line: u64,
    expected_fault: Option<ExpectedFault>,
    expectations: Vec<(u64, &'a Expectation)>,
    retire: &'a Retire,
    model: &'a Model,
}

impl MigrationPlan {
    /// Adds the edits that make `test` agree with the model.
    pub fn add_test(&mut self, test: &Test) -> Result<(), Error> {
        let mut model = test.create_model();
        let mut earlier_corrections = BTreeSet::<Correction>::new();
        let mut first_changed_line = None;
        for rows in test.rows.chunk_by(|_, next| matches!(next.action, RowAction::Expect(_))) {
            let (step, expected_fault) = match &rows[0].action {
                RowAction::Step(step, expected_fault) => (Some(step), *expected_fault),
                RowAction::Expect(_) => (None, None),
            };
            let step_line = rows[0].line;
            let mut corrections = step.map(|step| find_commit_corrections(step, &model)).unwrap_or_default();
            let mut difference = None;
            let retire = match step.map(|step| model.step(step)).transpose() {
                Ok(retire) => retire.unwrap_or_default(),
                Err(error @ StepError::NoSuchTile(_)) => {
                    self.remove_row(step_line);
                    difference = Some((step_line, format!("{error}, so the row is removed")));
                    Retire::default()
                }
                Err(error) => return Err(Error::at_line(&test.path, step_line, error)),
            };
            corrections.extend(find_fault_correction(&retire, &model));

            let expectations = rows.iter().filter_map(get_expectation).collect();
            let checkpoint =
                Checkpoint { step_line, expected_fault, expectations, retire: &retire, model: &model };
            // The tool writes a `flags` row for every commit and for nothing else, so in its files a step
            // that starts or stops committing is a difference too.
            let expects_every_commit = test.file_revision.is_some()
                && (first_changed_line.is_some() || corrections.contains(&Correction::UnpublishedRead));
            if let Some(found) = checkpoint.find_difference(step, expects_every_commit) {
                difference.get_or_insert(found);
                if test.file_revision.is_some() && matches!(step, Some(Step::Insn(_))) {
                    self.replace_all_rows(&checkpoint);
                } else {
                    self.replace_failing_rows(&checkpoint);
                }
            }
            earlier_corrections.extend(&corrections);

            let Some((line, difference)) = difference else { continue };
            let cause = match first_changed_line {
                Some(first_line) => ChangeCause::FollowsLine(first_line),
                None if !corrections.is_empty() => ChangeCause::Corrections(corrections),
                None if earlier_corrections.is_empty() => ChangeCause::Unexplained,
                None => ChangeCause::Corrections(earlier_corrections.iter().copied().collect()),
            };
            first_changed_line.get_or_insert(line);
            self.changes.push(ExpectationChange { test: test.name.clone(), line, difference, cause });
        }
        Ok(())
    }

    fn remove_row(&mut self, line: u64) {
        self.edits.entry(line).or_default().is_removed = true;
    }

    /// Inserts the rows that `write` produces after the row at `line`.
    fn insert_rows(&mut self, line: u64, write: impl FnOnce(&mut ExpectationRowWriter) -> io::Result<()>) {
        let inserted = &mut self.edits.entry(line).or_default().inserted;
        let written = write(&mut ExpectationRowWriter(&mut |kind, pe, at, value| {
            inserted.push([kind.name(), pe, at, value].map(String::from));
            Ok(())
        }));
        written.expect("the sink does not fail");
    }

    /// Replaces the checkpoint's expectations with those that [`Writer`](crate::vector::Writer) writes.
    fn replace_all_rows(&mut self, checkpoint: &Checkpoint) {
        let fault_line = checkpoint.expected_fault.map(|fault| fault.line);
        for line in checkpoint.expectations.iter().map(|&(line, _)| line).chain(fault_line) {
            self.remove_row(line);
        }
        self.insert_rows(checkpoint.step_line, |rows| rows.write_step(checkpoint.retire, checkpoint.model));
    }

    /// Replaces each failing row with the current value of the tile, memory range or flags that it names.
    fn replace_failing_rows(&mut self, checkpoint: &Checkpoint) {
        let &Checkpoint { step_line, expected_fault, retire, model, .. } = checkpoint;
        if !ExpectedFault::matches(expected_fault, retire) {
            expected_fault.into_iter().for_each(|fault| self.remove_row(fault.line));
            self.insert_rows(step_line, |rows| rows.write_fault(retire));
        }
        let mut rewritten_tiles = HashSet::new();
        for &(line, expectation) in &checkpoint.expectations {
            if expectation.check(model).is_ok() {
                continue;
            }
            self.remove_row(line);
            self.insert_rows(line, |rows| match *expectation {
                Expectation::Tile(name, _)
                | Expectation::Data { name, .. }
                | Expectation::Pad { name, .. } => {
                    if rewritten_tiles.insert(name) {
                        rows.write_tile(name, model)
                    } else {
                        Ok(())
                    }
                }
                Expectation::Stored { address, ref bytes } => {
                    rows.write_memory(address, bytes.len() as u64, model)
                }
                Expectation::Flags(_) => rows.write_flags(model),
            });
        }
    }
}

fn get_expectation(row: &TestRow) -> Option<(u64, &Expectation)> {
    match &row.action {
        RowAction::Expect(expectation) => Some((row.line, expectation)),
        RowAction::Step(..) => None,
    }
}

impl Checkpoint<'_> {
    /// Returns the line and the description of the first difference from the model.
    fn find_difference(&self, step: Option<&Step>, expects_every_commit: bool) -> Option<(u64, String)> {
        if let Some(&Step::Insn(word)) = step
            && !ExpectedFault::matches(self.expected_fault, self.retire)
        {
            let line = self.expected_fault.map_or(self.step_line, |fault| fault.line);
            return Some((line, describe_wrong_outcome(word, self.expected_fault, self.retire, self.model)));
        }
        let expects_commit =
            self.expectations.iter().any(|(_, expectation)| matches!(expectation, Expectation::Flags(_)));
        if expects_every_commit && expects_commit != self.retire.commit.is_some() {
            let description = if expects_commit { "no longer commits" } else { "now commits" };
            return Some((self.step_line, format!("the command {description} a block")));
        }
        self.expectations
            .iter()
            .find_map(|&(line, expectation)| Some((line, expectation.check(self.model).err()?.to_string())))
    }
}
