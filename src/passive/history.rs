//! The steps of a vector test that reproduces a trace.

use crate::model::{Permission, Step};
use crate::profile::Units;

pub(super) const READ_WRITE: Permission = Permission { read: true, write: true };

#[derive(Debug)]
pub(super) struct StepHistory {
    /// The steps before the first command. A `mem` step drains the DUT's pipeline, so every byte that is seen for
    /// the first time goes here.
    prologue: Vec<Step>,
    body: Vec<Step>,
    /// The scoreboard's index of the first step in `body_indices`.
    first_checked_index: usize,
    /// The index in `body` of each step that the scoreboard has been given.
    body_indices: Vec<usize>,
}

/// Appends a write of `bytes` at `address` to `steps`, as part of the last step if the two are contiguous.
fn push_memory(steps: &mut Vec<Step>, address: u64, bytes: &[u8]) {
    match steps.last_mut() {
        Some(Step::Mem { address: start, bytes: run })
            if start.checked_add(run.len() as u64) == Some(address) =>
        {
            run.extend_from_slice(bytes);
        }
        _ => steps.push(Step::Mem { address, bytes: bytes.into() }),
    }
}

impl StepHistory {
    /// Starts a history in which all memory is mapped. The scoreboard has had `checked_step_count` steps before it.
    pub fn new(disabled_units: Units, checked_step_count: usize) -> Self {
        let halves = [0, 1 << 63].map(|base| Step::Map { base, size: 1 << 63, permission: READ_WRITE });
        let disable = (!disabled_units.is_empty()).then_some(Step::DisableUnits(disabled_units));
        let prologue = disable.into_iter().chain(halves).collect();
        Self { prologue, body: Vec::new(), first_checked_index: checked_step_count, body_indices: Vec::new() }
    }

    pub fn iter_steps(&self) -> impl Iterator<Item = &Step> {
        self.prologue.iter().chain(&self.body)
    }

    pub fn push_initial_memory(&mut self, address: u64, bytes: &[u8]) {
        push_memory(&mut self.prologue, address, bytes);
    }

    pub fn push_changed_memory(&mut self, address: u64, bytes: &[u8]) {
        push_memory(&mut self.body, address, bytes);
    }

    /// Appends a step that the scoreboard is not given.
    pub fn push_unchecked(&mut self, step: Step) {
        self.body.push(step);
    }

    /// Appends a step that the scoreboard is given.
    pub fn push_checked(&mut self, step: Step) {
        self.body_indices.push(self.body.len());
        self.body.push(step);
    }

    /// Converts the scoreboard's step index into an index of [`iter_steps`](Self::iter_steps).
    pub fn convert_index(&self, checked_index: usize) -> Option<usize> {
        Some(
            self.prologue.len()
                + self.body_indices.get(checked_index.checked_sub(self.first_checked_index)?)?,
        )
    }
}
