//! What a trace has shown of a memory that the checker does not own.

use super::history::{READ_WRITE, StepHistory};
use crate::model::{Commit, Memory, Model, Permission, Step, StepError};
use crate::protocol::MAX_BEAT_BYTES;
use std::collections::BTreeMap;

/// The dump's value for a byte that the DUT needed and never read. It is not zero, so that a replay mismatches.
const UNREAD_BYTE: u8 = 0xa5;

#[derive(Debug, Default)]
pub(super) struct ObservedMemory {
    /// A set bit means that the trace has shown that bit of memory, in a response or in a store.
    known_bits: Memory,
    /// The bytes that a probe found to lack a permission. Every other byte is assumed to have both.
    restricted_bytes: BTreeMap<u64, Permission>,
    /// The permission changes that the model has not been given.
    pending_maps: Vec<Step>,
}

impl ObservedMemory {
    /// Records that `permitted_count` leading bytes of the `length` bytes at `address` are permitted.
    pub fn record_probe(&mut self, address: u64, length: u64, is_write: bool, permitted_count: u64) {
        let permitted_count = permitted_count.min(length);
        let onward = self.restricted_bytes.range(address..).chain(self.restricted_bytes.range(..address));
        let permitted: Vec<u64> = onward
            .map(|(&byte, _)| byte)
            .take_while(|byte| byte.wrapping_sub(address) < permitted_count)
            .collect();
        for byte in permitted {
            self.set_permission(byte, is_write, true);
        }
        if permitted_count < length {
            self.set_permission(address.wrapping_add(permitted_count), is_write, false);
        }
    }

    fn set_permission(&mut self, address: u64, is_write: bool, is_permitted: bool) {
        let previous = self.restricted_bytes.remove(&address).unwrap_or(READ_WRITE);
        let permission = match is_write {
            true => Permission { write: is_permitted, ..previous },
            false => Permission { read: is_permitted, ..previous },
        };
        if permission != READ_WRITE {
            self.restricted_bytes.insert(address, permission);
        }
        if permission != previous {
            self.pending_maps.push(Step::Map { base: address, size: 1, permission });
        }
    }

    /// Gives `model` and `history` the permissions so far, and the `beats` that the next command read.
    pub fn update_model(
        &mut self,
        beats: &BTreeMap<u64, Vec<u8>>,
        model: &mut Model,
        history: &mut StepHistory,
    ) -> Result<(), StepError> {
        for step in self.pending_maps.drain(..) {
            model.step(&step)?;
            history.push_unchecked(step);
        }
        for (&address, beat) in beats.iter().filter(|(_, beat)| !beat.is_empty()) {
            let (mut previous, mut known) = ([0; MAX_BEAT_BYTES], [0; MAX_BEAT_BYTES]);
            let (previous, known) = (&mut previous[..beat.len()], &mut known[..beat.len()]);
            model.memory().read(address, previous);
            self.known_bits.read(address, known);
            if known.iter().any(|&bits| bits != u8::MAX) {
                history.push_initial_memory(address, beat);
                self.known_bits.write(address, &[u8::MAX; MAX_BEAT_BYTES][..beat.len()]);
            }
            // Another master has written to the beat.
            if (0..beat.len()).any(|byte| (previous[byte] ^ beat[byte]) & known[byte] != 0) {
                history.push_changed_memory(address, beat);
            }
            if previous != beat {
                model.step(&Step::Mem { address, bytes: beat.clone() })?;
            }
        }
        Ok(())
    }

    /// Records the stores of `commit`. Returns the address of the first byte that its result depends on and that
    /// the trace has never shown.
    pub fn record_commit(&mut self, commit: &Commit, history: &mut StepHistory) -> Option<u64> {
        let (mut first_unread, mut known) = (None, Vec::new());
        // A block with no destination is a prefetch, whose reads are optional.
        for run in commit.loads.iter().filter(|_| !commit.destinations.is_empty()) {
            known.resize(run.length as usize, 0);
            self.known_bits.read(run.address, &mut known);
            if run.ends_in_nibble {
                known[run.length as usize - 1] |= 0xf0;
            }
            for (offset, _) in (0..).zip(&known).filter(|&(_, &bits)| bits != u8::MAX) {
                let address = run.address.wrapping_add(offset);
                history.push_initial_memory(address, &[UNREAD_BYTE]);
                first_unread.get_or_insert(address);
            }
        }
        self.known_bits.apply_stores(&commit.stores, &vec![u8::MAX; commit.store_data.len()]);
        first_unread
    }
}
