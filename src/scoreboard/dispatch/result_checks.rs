//! The scoreboard's part in a [`Checkpoint`]. No command of the test may be pending during one.

use super::Scoreboard;
use crate::model::Memory;
use crate::protocol::{MAX_BEAT_BYTES, PortCommand};
use crate::scoreboard::read_back::ReadBackChecker;
use crate::scoreboard::{CheckResult, Checkpoint, ComparisonCounts, InsertedCommands};

/// The state while inserted commands run.
#[derive(Debug)]
pub(in crate::scoreboard) struct Insertion {
    /// The test's memory, which scratch memory replaces meanwhile.
    test_memory: Memory,
    counts: ComparisonCounts,
    /// The data that the DUT stored.
    stored_data: Memory,
}

impl Insertion {
    /// Records a write, and returns the zeros that the memory checker expects instead, so that it compares only
    /// the address and the strobes. `get_strobes` returns the two nibble strobes of a byte of `data`.
    #[cold]
    pub fn capture_write(
        &mut self,
        address: u64,
        data: &[u8],
        get_strobes: impl Fn(usize) -> u8,
    ) -> &'static [u8] {
        let beat = &mut [0; MAX_BEAT_BYTES][..data.len()];
        self.stored_data.read(address, beat);
        for (index, (byte, new_byte)) in beat.iter_mut().zip(data).enumerate() {
            let mask = [0x00, 0x0f, 0xf0, 0xff][usize::from(get_strobes(index))];
            *byte = *byte & !mask | new_byte & mask;
        }
        self.stored_data.write(address, beat);
        &[0; MAX_BEAT_BYTES][..data.len()]
    }
}

impl Scoreboard {
    /// Expects the read-back of the results of `checkpoint`, until
    /// [`is_read_back_pending`](Self::is_read_back_pending) is `false`.
    pub fn begin_result_read_back(&mut self, checkpoint: &Checkpoint) {
        self.read_back = Some(ReadBackChecker::from_checkpoint(checkpoint, self.interface.beat_bytes));
    }

    /// Ends the read-back of `checkpoint`, and counts its elements.
    pub fn end_result_read_back(&mut self, checkpoint: &Checkpoint) {
        self.read_back = None;
        self.add_compared_elements(checkpoint.results.iter().map(|result| result.count_elements()).sum());
    }

    /// Queues `inserted`, whose commands access scratch memory and are not counted. The step of a mismatch
    /// in one of them is its index in `inserted`.
    pub fn begin_inserted_commands(&mut self, inserted: &InsertedCommands) {
        // The inserted commands have their own step indices.
        self.commands.relaxed_checker.iter_mut().for_each(|checker| checker.discard_blocks());
        let test_memory = std::mem::replace(&mut self.commands.memory, inserted.memory.clone());
        self.insertion =
            Some(Insertion { test_memory, counts: self.commands.counts, stored_data: Memory::new() });
        for (index, (step, expected)) in inserted.commands.iter().enumerate() {
            let command = PortCommand::from_step(step).expect("only commands are inserted");
            self.commands.queue_command(index, command, expected.clone());
        }
    }

    /// Compares the data that `inserted` stored, once the DUT has drained.
    ///
    /// # Panics
    /// If [`begin_inserted_commands`](Self::begin_inserted_commands) was not called.
    pub fn end_inserted_commands(&mut self, inserted: &InsertedCommands) -> CheckResult {
        let Insertion { test_memory, counts, stored_data } =
            self.insertion.take().expect("commands were inserted");
        (self.commands.memory, self.commands.counts) = (test_memory, counts);
        self.commands.relaxed_checker.iter_mut().for_each(|checker| checker.discard_blocks());
        let element_count = inserted.compare_stored_data(&stored_data, &self.commands.tolerance)?;
        self.add_compared_elements(element_count);
        Ok(())
    }

    fn add_compared_elements(&mut self, element_count: u64) {
        if !self.is_preemptible() {
            self.commands.counts.elements += element_count;
        }
    }
}
