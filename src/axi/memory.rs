//! The memory behind the slave.

use super::{Burst, Response};
use crate::model::Memory;
use crate::scoreboard::CheckResult;

/// The contents and permissions that the slave serves, and an observer of its accesses.
///
/// A write burst is identified by a `key`, which is unique within a test.
pub trait AxiMemory {
    /// Returns the contents and permissions.
    fn memory(&self) -> &Memory;

    /// Called when the address of the read `burst` is accepted. Returns a token for [`Self::observe_read`].
    fn accept_read(&mut self, _burst: &Burst) -> CheckResult<u64> {
        Ok(0)
    }

    /// Called when the slave reads the data of `burst` from [`Self::memory`].
    fn observe_read(&mut self, _burst: &Burst, _token: u64) -> CheckResult {
        Ok(())
    }

    /// Called when the address of the write `burst` is accepted.
    fn accept_write(&mut self, _burst: &Burst, _key: u64) {}

    /// Makes one beat of `burst` visible. Bit `i` of `strobes` selects `data[i]`, which belongs at `address + i`.
    /// A byte without write permission must keep its value.
    fn write_beat(
        &mut self,
        burst: &Burst,
        key: u64,
        address: u64,
        strobes: u128,
        data: &[u8],
    ) -> CheckResult;

    /// Called in the first cycle in which `BVALID` is high for the burst `key`.
    fn complete_write(&mut self, _key: u64) {}
}

impl AxiMemory for Memory {
    fn memory(&self) -> &Memory {
        self
    }

    fn write_beat(&mut self, _: &Burst, _: u64, address: u64, strobes: u128, data: &[u8]) -> CheckResult {
        for (lane, byte) in (0..).zip(data).filter(|(lane, _)| strobes >> lane & 1 != 0) {
            if self.count_permitted_bytes(address + lane, 1, true) == 1 {
                self.write(address + lane, &[*byte]);
            }
        }
        Ok(())
    }
}

/// Returns the error response for a read (or, if `is_write`, a write) of `address`, or `None` if it is permitted.
pub(super) fn find_error(memory: &Memory, address: u64, is_write: bool) -> Option<Response> {
    let is_permitted = |is_write| memory.count_permitted_bytes(address, 1, is_write) == 1;
    (!is_permitted(is_write))
        .then(|| if is_permitted(!is_write) { Response::SlaveError } else { Response::DecodeError })
}
