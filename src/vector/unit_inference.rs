//! Finds the optional units that a test without a `disable` row assumes to be absent.

use super::test::{ExpectedFault, RowAction, Test, TestRow};
use crate::isa::Fault;
use crate::model::{Model, Step};
use crate::profile::Units;

impl Test {
    /// Returns the units that the test disables.
    pub fn get_disabled_units(&self) -> Units {
        match self.iter_steps().next() {
            Some(&Step::DisableUnits(units)) => units,
            _ => Units::empty(),
        }
    }

    /// Inserts a [`Step::DisableUnits`] if the test's outcomes hold only without some units. The commands alone do
    /// not determine those units, because a unit that is enabled also has commands that are `Unsupported`.
    pub(super) fn infer_disabled_units(&mut self) {
        let expects_unsupported = |row: &TestRow| {
            matches!(row.action, RowAction::Step(_, Some(expected))
                if expected.fault == Fault::Unsupported)
        };
        if !self.get_disabled_units().is_empty() || !self.rows.iter().any(expects_unsupported) {
            return;
        }
        // If no set explains every outcome, the test fails, and the set that explains the most is used.
        let (mut best_units, mut best_row) = (Units::empty(), 0);
        for units in [Units::empty(), Units::MATRIX, Units::INDEXED, Units::all()] {
            let wrong_row = self.find_wrong_outcome(units);
            if wrong_row.is_none_or(|row| row >= best_row) {
                best_units = units;
            }
            let Some(row) = wrong_row else { break };
            best_row = best_row.max(row);
        }
        if !best_units.is_empty() {
            let action = RowAction::Step(Step::DisableUnits(best_units), None);
            self.rows.insert(0, TestRow { line: self.rows[0].line, action });
        }
    }

    /// Returns the index of the first row whose step has an unexpected outcome when `disabled_units` are disabled.
    fn find_wrong_outcome(&self, disabled_units: Units) -> Option<usize> {
        let mut model = Model::new();
        model.step(&Step::DisableUnits(disabled_units)).expect("disabling units cannot fail");
        self.rows.iter().position(|row| match &row.action {
            RowAction::Step(step, expected) => {
                !model.step(step).is_ok_and(|retire| ExpectedFault::matches(*expected, &retire))
            }
            RowAction::Expect(_) => false,
        })
    }
}
