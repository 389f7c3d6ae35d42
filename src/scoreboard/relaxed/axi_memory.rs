//! Connects the AXI slave to the checker.

use super::{RelaxedChecker, Requester, UnansweredWrite};
use crate::axi::{AxiInterface, AxiMemory, Burst};
use crate::model::Memory;
use crate::scoreboard::dispatch::Insertion;
use crate::scoreboard::{CheckResult, MismatchField};

/// The DUT's memory, with every access checked.
pub struct CheckedMemory<'a> {
    pub(in crate::scoreboard) interface: &'a AxiInterface,
    pub(in crate::scoreboard) checker: &'a mut RelaxedChecker,
    pub(in crate::scoreboard) memory: &'a mut Memory,
    pub(in crate::scoreboard) insertion: Option<&'a mut Insertion>,
}

impl CheckedMemory<'_> {
    fn get_requester(&self, burst: &Burst) -> Requester {
        Requester { pes: self.interface.get_pes(burst.port), tag: None }
    }
}

impl AxiMemory for CheckedMemory<'_> {
    fn memory(&self) -> &Memory {
        self.memory
    }

    /// The token is the step of the newest block that may have made the read.
    fn accept_read(&mut self, burst: &Burst) -> CheckResult<u64> {
        let (requester, granule_bytes) = (self.get_requester(burst), self.interface.read_granule_bytes);
        (0..burst.beat_count).try_fold(0, |newest_step, index| {
            match self.checker.find_reader(requester, burst.get_read_block(index, granule_bytes)) {
                Some(step) => Ok(newest_step.max(step as u64)),
                None => Err(requester.report_stray(
                    MismatchField::StrayRead,
                    burst.get_beat_address(index),
                    &format!(
                        "only aligned {granule_bytes}-byte blocks of the footprint of a block in flight"
                    ),
                    &format!("beat {index} of {burst}"),
                )),
            }
        })
    }

    fn observe_read(&mut self, burst: &Burst, token: u64) -> CheckResult {
        self.checker.record_read(self.get_requester(burst), burst.get_bounds(), token as usize)
    }

    fn accept_write(&mut self, burst: &Burst, key: u64) {
        self.checker.unanswered_writes.push(UnansweredWrite { key, burst: *burst, step: None });
    }

    /// Only a faulting block stores a byte without permission, and its stores have no effect.
    fn write_beat(
        &mut self,
        burst: &Burst,
        key: u64,
        address: u64,
        strobes: u128,
        data: &[u8],
    ) -> CheckResult {
        let get_strobes = |lane: usize| (strobes >> lane & 1) as u8 * 3;
        let requester = self.get_requester(burst);
        let data = self
            .insertion
            .as_mut()
            .map_or(data, |insertion| insertion.capture_write(address, data, get_strobes));
        let origin = self.checker.write_beat(self.memory, requester, (address, data), get_strobes)?;
        if let Some(write) = self.checker.unanswered_writes.iter_mut().find(|write| write.key == key) {
            write.step = write.step.into_iter().chain(origin.waiting_step).min();
        }
        Ok(())
    }

    fn complete_write(&mut self, key: u64) {
        self.checker.unanswered_writes.retain(|write| write.key != key);
    }
}
