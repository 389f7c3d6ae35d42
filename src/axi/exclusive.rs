//! The monitor of exclusive accesses.

use super::Burst;

/// The latest exclusive read of each ID on each port, until a write changes one of its bytes.
#[derive(Debug, Default)]
pub(super) struct ExclusiveMonitor {
    reservations: Vec<Burst>,
}

impl ExclusiveMonitor {
    /// Records the exclusive read `burst`.
    pub fn add_reservation(&mut self, burst: &Burst) {
        self.take_reservation(burst);
        self.reservations.push(*burst);
    }

    /// Ends the reservation of the port and ID of `burst`. Returns whether it had the address, length, size and
    /// type of `burst`.
    pub fn take_reservation(&mut self, burst: &Burst) -> bool {
        let index = self.reservations.iter().position(|read| (read.port, read.id) == (burst.port, burst.id));
        index.is_some_and(|index| self.reservations.swap_remove(index) == *burst)
    }

    /// Ends every reservation that includes the byte at `address`.
    pub fn record_write(&mut self, address: u64) {
        self.reservations.retain(|read| {
            let (first, last) = read.get_bounds();
            !(first..=last).contains(&address)
        });
    }
}
