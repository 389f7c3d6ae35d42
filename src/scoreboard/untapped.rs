//! Checks the results of a DUT that has no tile-write tap.
//!
//! A [`CheckScheduler`] places [`Checkpoint`]s between a test's steps. At each one the testbench lets the DUT
//! drain, and then reads the new results back, or sends the commands of [`plan_stores`].

mod scheduler;
mod stores;
#[cfg(test)]
mod tests;

pub use scheduler::{CheckScheduler, ScheduledItem};
pub use stores::{InsertedCommands, plan_stores};

use super::diff::{PayloadComparison, matches_defined_bits};
use super::tolerance::Tolerance;
use super::{CheckResult, TileDiff};
use crate::isa::{PES, TileName};
use crate::model::{Commit, Destination, Model, Tile};
use std::sync::Arc;

/// The results to check after a step, and the state of the core after that step.
#[derive(Debug)]
pub struct Checkpoint {
    /// In order of publication, so that a wrong result is found before those that were computed from it.
    pub(super) results: Vec<UncheckedResult>,
    /// A model with no memory.
    model: Model,
}

impl Checkpoint {
    /// Returns the expected contents of one of `self.results`.
    pub(super) fn get_tile(&self, result: &UncheckedResult) -> &Tile {
        self.model.tile(result.name).expect("an unchecked result is live")
    }
}

/// One destination of a committed block.
#[derive(Clone, Debug)]
struct TileWriter {
    /// The index of the step that committed the block.
    step: usize,
    commit: Arc<Commit>,
    destination_index: usize,
}

impl TileWriter {
    fn get_destination(&self) -> &Destination {
        &self.commit.destinations[self.destination_index]
    }
}

/// A published tile whose contents have not been compared.
#[derive(Clone, Debug)]
pub(super) struct UncheckedResult {
    /// The tile's current name.
    pub name: TileName,
    /// The index of the step that published the tile.
    pub step: usize,
    /// The block that wrote the tile, or each `B.ASSEMBLE` writer of a parent.
    writers: Arc<[TileWriter]>,
}

impl UncheckedResult {
    /// Returns the number of defined elements, over all PEs.
    pub fn count_elements(&self) -> u64 {
        let count_written = |destination: &Destination| {
            let bit_count: usize =
                destination.iter_payloads().map(|(_, payload)| payload.count_defined_bits()).sum();
            (bit_count / destination.written.descriptor.get_element_bits()) as u64
        };
        self.writers.iter().map(TileWriter::get_destination).map(count_written).sum()
    }

    /// Compares each PE's `actual` storage of the tile. A mismatch has the step and the operands of its writer.
    pub fn compare_storage(&self, actual: &[Vec<u8>; PES], tolerance: &Tolerance) -> CheckResult {
        for writer in self.writers.iter() {
            let destination = writer.get_destination();
            let get_actual = |pe: usize| actual[pe].get(destination.offset as usize..).unwrap_or_default();
            if destination
                .iter_payloads()
                .all(|(pe, expected)| matches_defined_bits(expected, get_actual(pe)))
            {
                continue;
            }
            let mut diff = TileDiff::new(destination.name, &destination.written);
            // A copy shares its source's payload, but not its bound.
            let bound =
                tolerance.get_bound(&destination.written).filter(|_| tolerance.has_bound(&writer.commit));
            for (pe, expected) in destination.iter_payloads() {
                let comparison =
                    PayloadComparison { pe, expected, actual: get_actual(pe), is_written: &|_| true };
                diff.scan_payload(&comparison, bound.as_deref());
            }
            diff.into_result(Some(&writer.commit))
                .map_err(|mismatch| mismatch.with_default_step(Some(writer.step)))?;
        }
        Ok(())
    }
}

/// Returns the name of the tile `name` after `commit` has pushed its destinations.
fn rename_after_commit(name: TileName, commit: &Commit) -> TileName {
    let TileName::Local(hand, age) = name else { return name };
    let is_in_hand =
        |destination: &&Destination| matches!(destination.name, TileName::Local(other, _) if other == hand);
    TileName::Local(hand, age + commit.destinations.iter().filter(is_in_hand).count() as u8)
}
