//! What a DUT's memory port can observe of the permissions, and the checks that the port weakens.

use super::{Choice, ConnectionProfile};
use crate::axi::{AxiInterface, PAGE_BYTES};
use crate::isa::Fault;
use crate::model::{Memory, MemoryRun, Retire};
use crate::protocol::OptionalPorts;

/// Why the expected result of a block is not one that a DUT can produce through its memory port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum UnobservablePermission {
    /// The DUT has a native port without probes.
    #[strum(serialize = "the test expects a DataPage fault, and the DUT has no probes")]
    NoProbes,
    /// No error response reaches the DUT before its retirement.
    #[strum(
        serialize = "the test expects a DataPage fault that no AXI response reports before the retirement"
    )]
    NoErrorResponse,
    /// An error response covers a whole burst.
    #[strum(serialize = "the test expects a DataPage fault, and permissions change within a 4 KiB page")]
    PartialPage,
    /// AXI has no nibble strobes.
    #[strum(serialize = "the test stores 4-bit elements in write-only memory, and AXI has only byte strobes")]
    UnreadableHalfByte,
}

/// Returns the base address and the size of the smallest range of whole pages that holds `size` bytes from `base`.
pub(crate) fn round_to_pages(base: u64, size: u64) -> (u64, u64) {
    let offset = base % PAGE_BYTES;
    (base - offset, size.saturating_add(offset).checked_next_multiple_of(PAGE_BYTES).unwrap_or(u64::MAX))
}

/// Returns whether each page of `run` is permitted either completely or not at all.
fn has_uniform_pages(memory: &Memory, run: &MemoryRun, is_write: bool) -> bool {
    let (base, size) = round_to_pages(run.address, run.length.into());
    (0..size / PAGE_BYTES)
        .all(|page| memory.is_uniform(base.wrapping_add(page * PAGE_BYTES), PAGE_BYTES, is_write))
}

impl ConnectionProfile {
    /// Returns whether the DUT can ask for permissions before it accesses memory.
    pub fn has_probes(&self) -> bool {
        self.has_ports(OptionalPorts::Probes)
    }

    /// Returns whether the DUT can raise `DataPage` for a store (if `is_write`) or a load.
    pub fn can_detect_page_fault(&self, is_write: bool) -> bool {
        match self.axi {
            Some(axi) if is_write => axi.has_write_status && !self.posted_writes,
            Some(axi) => axi.has_read_status,
            None => self.has_probes(),
        }
    }

    /// Returns why a correct DUT may not produce `retire`, given the permissions of `memory`.
    pub fn find_unobservable_permission(
        &self,
        retire: &Retire,
        memory: &Memory,
    ) -> Option<UnobservablePermission> {
        let is_page_fault = retire.fault == Some(Fault::DataPage);
        if self.axi.is_none() {
            return (is_page_fault && !self.has_probes()).then_some(UnobservablePermission::NoProbes);
        }
        let accesses = retire.commit.as_ref().or(retire.attempt.as_ref())?;
        let is_permitted = |address, is_write| memory.count_permitted_bytes(address, 1, is_write) == 1;
        let is_write_only = |run: &MemoryRun| {
            let count_bytes =
                |is_write| memory.count_permitted_bytes(run.address, run.length.into(), is_write);
            count_bytes(false) < count_bytes(true)
        };
        if accesses.stores_half_bytes() && accesses.stores.iter().any(is_write_only) {
            return Some(UnobservablePermission::UnreadableHalfByte);
        }
        if !is_page_fault {
            return None;
        }
        let directions = [(&accesses.loads, false), (&accesses.stores, true)];
        if !directions
            .iter()
            .all(|&(runs, is_write)| runs.iter().all(|run| has_uniform_pages(memory, run, is_write)))
        {
            return Some(UnobservablePermission::PartialPage);
        }
        let has_fault_address =
            |run: &MemoryRun| retire.address.wrapping_sub(run.address) < run.length.into();
        let is_reported = directions.iter().any(|&(runs, is_write)| {
            self.can_detect_page_fault(is_write)
                && !is_permitted(retire.address, is_write)
                && runs.iter().any(has_fault_address)
        });
        (!is_reported).then_some(UnobservablePermission::NoErrorResponse)
    }

    /// Returns the check that the absence of probes weakens.
    pub(super) fn describe_absent_probes(&self) -> &'static str {
        match self.axi {
            Some(_) => {
                "A block with a data fault may read and write its own footprint, and the data that it writes is not \
                 compared. DataPage is tested only where permissions change at 4 KiB boundaries."
            }
            None => "No test has a DataPage fault.",
        }
    }

    pub(super) fn list_memory_choices(&self) -> Vec<Choice> {
        let mut choices = Vec::new();
        let mut add_choice = |key: &str, value: &str, check: &str| {
            choices.push(Choice { key: key.into(), value: value.into(), weakened_check: Some(check.into()) });
        };
        if self.posted_writes {
            let port_check = match self.axi {
                Some(_) => "No store has a DataPage fault.",
                None => {
                    "Memory accepts a waiting write before the requests of later blocks on other channels."
                }
            };
            let check = "A store may reach memory after its retirement, and after a later block's access to other bytes.";
            add_choice("design.posted_writes", "true", &format!("{check} {port_check}"));
        }
        let Some(AxiInterface { port_count, address_bits, data_bytes, .. }) = self.axi else {
            return choices;
        };
        add_choice(
            "axi_*",
            &format!("{port_count} x AXI4 with {address_bits} address bits and {} data bits", 8 * data_bytes),
            "An access has no tag and no acquire or release bit, so it is attributed to the blocks in flight by its \
             address, and blocks may overlap in memory where their bytes differ. A WRAP burst may read a whole line, \
             and a half byte is stored by rewriting its other half.",
        );
        if port_count == 1 {
            add_choice(
                "axi_* for each PE",
                "absent",
                "Accesses are compared with the footprints of all PEs together.",
            );
        }
        if self.axi.is_some_and(|axi| !axi.has_read_status) {
            add_choice("axi_rresp_i", "absent", "No load has a DataPage fault.");
        }
        if self.axi.is_some_and(|axi| !axi.has_write_status) {
            add_choice("axi_bresp_i", "absent", "No store has a DataPage fault.");
        }
        choices
    }
}
