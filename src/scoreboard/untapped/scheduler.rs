//! Chooses where a test is interrupted to check its results.
//!
//! A checkpoint directly follows a commit, where no block has a header yet. The scheduler holds steps back until one
//! of them would destroy an unchecked result, or enough results have accumulated. It then chooses the commit after
//! which a drain hides the fewest hazards.

use super::{Checkpoint, TileWriter, UncheckedResult, rename_after_commit};
use crate::isa::TileName;
use crate::model::{Commit, Memory, Model, Retire, Step, Tile};
use crate::protocol::PortCommand;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// A checkpoint is scheduled when this many results are unchecked, or this many steps are held back.
const MAX_UNCHECKED_RESULTS: usize = 12;
const MAX_HELD_STEPS: usize = 512;
/// A release this many steps or fewer after a commit may race with that block.
const RELEASE_HAZARD_DISTANCE: usize = 3;

/// What the testbench does next.
#[derive(Debug)]
pub enum ScheduledItem {
    /// Runs a step of the test, with its model result.
    Step(Step, Retire),
    /// Drains the DUT and checks results.
    Check(Box<Checkpoint>),
    /// Ends a preemption window, and checks its results if the DUT has drained by the time of the reset.
    CheckIfDrained(Box<Checkpoint>),
}

/// What a drain after a commit hides, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum DrainCost {
    /// The test itself drains the DUT before the next commit.
    None,
    /// The overlap with an independent block.
    Overlap,
    /// The next commit is not known yet.
    Unknown,
    /// A hazard with the next block or with a release.
    Hazard,
}

/// A commit after which results can be checked.
#[derive(Debug)]
struct Candidate {
    step: usize,
    commit: Arc<Commit>,
    cost: DrainCost,
    checkpoint: Box<Checkpoint>,
}

/// Converts a test's steps into [`ScheduledItem`]s. The items so far depend only on the steps so far, so a test that
/// is truncated after a failure has the same checkpoints.
#[derive(Debug, Default)]
pub struct CheckScheduler {
    step_count: usize,
    /// The latest steps, before which a checkpoint may still be placed.
    held_steps: VecDeque<(Step, Retire)>,
    items: VecDeque<ScheduledItem>,
    candidates: Vec<Candidate>,
    results: Vec<UncheckedResult>,
    /// The writers of each Shared register's latest generation.
    generations: FxHashMap<TileName, Vec<TileWriter>>,
    /// The checkpoint at the end of the open preemption window.
    window_end: Option<Box<Checkpoint>>,
}

impl CheckScheduler {
    /// Returns the number of steps that have been pushed.
    pub fn count_steps(&self) -> usize {
        self.step_count
    }

    /// Removes and returns the next item, if it has been determined.
    pub fn pop_item(&mut self) -> Option<ScheduledItem> {
        self.items.pop_front()
    }

    /// Adds the test's next `step`, for which `model` has just returned `retire`.
    pub fn push_step(&mut self, step: &Step, retire: &Retire, model: &Model) {
        self.update_drain_cost(step, retire);
        if let Some(checkpoint) = self.window_end.take() {
            self.items.extend((*step == Step::Reset).then_some(ScheduledItem::CheckIfDrained(checkpoint)));
        } else if let Some(result) =
            self.results.iter().rfind(|result| destroys_tile(step, retire, result.name))
        {
            self.schedule_checkpoint(result.step);
        }
        self.track_results(step, retire, model);
        self.held_steps.push_back((step.clone(), retire.clone()));
        self.step_count += 1;
        if model.is_preemptible() {
            self.window_end = Some(self.create_checkpoint(model));
        } else if !self.results.is_empty() {
            if let Some(commit) = retire.commit.clone() {
                let (step, checkpoint) = (self.step_count - 1, self.create_checkpoint(model));
                self.candidates.push(Candidate { step, commit, cost: DrainCost::Unknown, checkpoint });
            }
            if self.results.len() >= MAX_UNCHECKED_RESULTS || self.held_steps.len() >= MAX_HELD_STEPS {
                self.schedule_checkpoint(self.results[self.results.len() / 2].step);
            }
        }
        if self.results.is_empty() || model.is_preemptible() {
            self.release_steps(self.step_count);
        }
    }

    /// Schedules every step so far, and the check of every result.
    pub fn finish(&mut self) {
        if let Some(checkpoint) = self.window_end.take() {
            self.items.push_back(ScheduledItem::Check(checkpoint));
            self.results.clear();
        } else if let Some(result) = self.results.last() {
            self.schedule_checkpoint(result.step);
        }
        self.release_steps(self.step_count);
    }

    fn create_checkpoint(&self, model: &Model) -> Box<Checkpoint> {
        Box::new(Checkpoint { results: self.results.clone(), model: model.clone_with_memory(Memory::new()) })
    }

    /// Updates the cost of the latest candidate with the next `step`.
    fn update_drain_cost(&mut self, step: &Step, retire: &Retire) {
        let Some(candidate) = self.candidates.last_mut() else { return };
        candidate.cost = match (step, &retire.commit, candidate.cost) {
            _ if PortCommand::from_step(step).is_none() => DrainCost::None,
            (Step::Release { .. }, _, DrainCost::Unknown)
                if self.step_count - candidate.step <= RELEASE_HAZARD_DISTANCE =>
            {
                DrainCost::Hazard
            }
            (_, Some(next), DrainCost::Unknown) if may_depend_on(next, &candidate.commit) => {
                DrainCost::Hazard
            }
            (_, Some(_), DrainCost::Unknown) => DrainCost::Overlap,
            (.., cost) => cost,
        };
    }

    /// Schedules the cheapest checkpoint that follows the step with index `min_step`.
    fn schedule_checkpoint(&mut self, min_step: usize) {
        // Alternate between the earliest and the latest of equal costs, so that no kind of hazard is always hidden.
        let sign = if self.step_count.count_ones().is_multiple_of(2) { 1 } else { -1 };
        let allowed = self.candidates.iter().enumerate().filter(|(_, candidate)| candidate.step >= min_step);
        let (index, _) = allowed
            .min_by_key(|&(index, candidate)| (candidate.cost, sign * index as isize))
            .expect("the commit of each unchecked result is a candidate");
        let Candidate { step, checkpoint, .. } = self.candidates.remove(index);
        self.release_steps(step + 1);
        self.items.push_back(ScheduledItem::Check(checkpoint));
        let later_results = self.candidates.iter_mut().map(|candidate| &mut candidate.checkpoint.results);
        for results in later_results.chain([&mut self.results]) {
            results.retain(|result| result.step > step);
        }
    }

    /// Schedules the held steps whose indices are below `end_step`.
    fn release_steps(&mut self, end_step: usize) {
        let count = self.held_steps.len() - (self.step_count - end_step);
        self.items
            .extend(self.held_steps.drain(..count).map(|(step, retire)| ScheduledItem::Step(step, retire)));
        self.candidates.retain(|candidate| candidate.step >= end_step);
    }

    /// Applies the next `step` to the names of the unchecked results, and adds those that it publishes.
    fn track_results(&mut self, step: &Step, retire: &Retire, model: &Model) {
        self.results.retain(|result| !destroys_tile(step, retire, result.name));
        for result in &mut self.results {
            result.name = match (step, result.name, &retire.commit) {
                (&Step::Release { hand, age }, TileName::Local(own_hand, own_age), _)
                    if own_hand == hand && own_age > age =>
                {
                    TileName::Local(hand, own_age - 1)
                }
                (_, name, Some(commit)) => rename_after_commit(name, commit),
                (_, name, None) => name,
            };
        }
        let Some(commit) = &retire.commit else { return };
        for (destination_index, destination) in commit.destinations.iter().enumerate() {
            let (name, step) = (destination.name, self.step_count);
            let writer = TileWriter { step, commit: commit.clone(), destination_index };
            let writers = match model.get_committed_header().get_writer() {
                Some(assemble) if matches!(name, TileName::Shared(_)) => {
                    let writers = self.generations.entry(name).or_default();
                    if assemble.parent_size_code.is_some() {
                        writers.clear();
                    }
                    writers.push(writer);
                    if destination.published.is_none() {
                        continue;
                    }
                    std::mem::take(writers)
                }
                _ => vec![writer],
            };
            self.results.push(UncheckedResult { name, step, writers: writers.into() });
        }
    }
}

/// Returns whether the tile `name` must be checked before `step`, whose model result is `retire`.
fn destroys_tile(step: &Step, retire: &Retire, name: TileName) -> bool {
    let mut destinations = retire.commit.iter().flat_map(|commit| &commit.destinations);
    match (step, name) {
        (Step::Reset | Step::Preempt(_), _) => true,
        (&Step::Release { hand, age }, _) => name == TileName::Local(hand, age),
        (_, TileName::Shared(_)) => destinations.any(|tile| tile.name == name && tile.published.is_some()),
        _ => false,
    }
}

/// Returns whether the order of `later` and the preceding block `earlier` may matter.
fn may_depend_on(later: &Commit, earlier: &Commit) -> bool {
    let has_common_payload = |left: &Tile, right: &Tile| {
        left.payloads
            .iter()
            .zip(&right.payloads)
            .any(|pair| matches!(pair, (Some(a), Some(b)) if Arc::ptr_eq(a, b)))
    };
    let reads_result = |reader: &Commit, writer: &Commit| {
        reader.sources.iter().any(|(name, source)| {
            writer.destinations.iter().any(|result| match name {
                TileName::Shared(_) => *name == result.name,
                TileName::Local(..) => has_common_payload(source, &result.written),
            })
        }) || !reader.loads.is_empty() && !writer.stores.is_empty()
    };
    reads_result(later, earlier) || reads_result(earlier, later)
}
