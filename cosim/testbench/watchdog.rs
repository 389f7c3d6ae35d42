//! Detects a DUT that makes no progress while its clock runs.
//!
//! Timeouts are in cycles, so a verdict does not depend on the host. They scale with the size of the oldest
//! command's tiles, since slow units take many cycles per element, with M x N x K in a matrix block, and
//! with the lanes of an indexed block.

use pto_cosim::isa::{BlockKind, Fault, IndexedForm, MAX_LANES};
use pto_cosim::model::{Commit, Retire};

/// The maximum cycles without a transfer on any port: a base count, and a count per element.
const TRANSFER_TIMEOUT: (u64, u64) = (20_000, 256);
/// The maximum cycles without a retirement, in the same form. Detects a DUT that repeats a transfer
/// endlessly.
const RETIREMENT_TIMEOUT: (u64, u64) = (100_000, 8192);
/// The element count that is budgeted for the probes of a block with a data fault.
const PROBE_COST_ELEMENTS: u64 = 2048;

/// The number of a matrix block's products, over all its PEs, that count as one element. A DUT may then take 8
/// cycles for each product between two transfers, even if its PEs share one multiplier.
const PRODUCTS_PER_ELEMENT: u64 = 32;

/// Returns the amount of work in `commit`, in elements.
fn count_work_elements(commit: &Commit) -> u64 {
    let operation_count = match commit.matrix {
        Some(_) => commit.operation_count * u64::from(commit.mask.0.count_ones()) / PRODUCTS_PER_ELEMENT,
        None => commit.operation_count,
    };
    count_largest_tile_elements(commit) + operation_count
}

/// Returns the element count of the largest source or destination tile of `commit`.
fn count_largest_tile_elements(commit: &Commit) -> u64 {
    let tiles =
        commit.sources.iter().map(|(_, tile)| tile).chain(commit.destinations.iter().map(|d| &d.written));
    let sizes = tiles.map(|tile| u64::from(tile.descriptor.rows) * u64::from(tile.descriptor.columns));
    sizes.max().unwrap_or(0)
}

/// The description of an expired timeout.
#[derive(Debug)]
pub struct Timeout {
    pub expected: String,
    pub actual: String,
}

#[derive(Debug, Default)]
pub struct Watchdog {
    timeout_multiplier: u64,
    /// The element count of the largest tile so far. A block may scan any tile before it faults.
    max_tile_elements: u64,
    pub last_transfer_cycle: u64,
    pub last_progress_cycle: u64,
}

impl Watchdog {
    /// Creates a watchdog whose timeouts are scaled by `timeout_multiplier`.
    pub fn new(timeout_multiplier: u32) -> Self {
        Self { timeout_multiplier: timeout_multiplier.into(), ..Self::default() }
    }

    pub fn record_commit(&mut self, commit: &Commit) {
        self.max_tile_elements = self.max_tile_elements.max(count_largest_tile_elements(commit));
    }

    /// Excludes the current cycle, in which a burst stalls the DUT, from both timeouts. Call this before the
    /// cycle's transfers are recorded.
    pub fn exclude_cycle(&mut self) {
        self.last_transfer_cycle += 1;
        self.last_progress_cycle += 1;
    }

    /// Returns the number of cycles up to `cycle` with no transfer on any output port.
    pub fn count_idle_cycles(&self, cycle: u64) -> u64 {
        cycle - self.last_transfer_cycle.max(self.last_progress_cycle)
    }

    /// Fails if a timeout has expired at `cycle`. `oldest` is the expected result of the oldest command in
    /// flight.
    pub fn check_timeouts(&self, cycle: u64, oldest: Option<&Retire>) -> Result<(), Timeout> {
        let element_count = oldest.map_or(0, |retire| match (&retire.commit, retire.fault) {
            (Some(commit), _) => count_work_elements(commit),
            (None, Some(Fault::DataAlignment | Fault::DataPage)) => {
                match retire.block.map(|block| block.kind) {
                    // No tile bounds the lanes that TPREFETCH checks before the one that faults.
                    Some(BlockKind::Indexed(IndexedForm::Prefetch)) => MAX_LANES.into(),
                    _ => self.max_tile_elements.max(PROBE_COST_ELEMENTS),
                }
            }
            (None, Some(_)) => self.max_tile_elements,
            (None, None) => 0,
        });
        let last_transfer = self.last_transfer_cycle.max(self.last_progress_cycle);
        for (event, start_cycle, (base_cycles, cycles_per_element)) in [
            ("transfer", last_transfer, TRANSFER_TIMEOUT),
            ("retirement", self.last_progress_cycle, RETIREMENT_TIMEOUT),
        ] {
            let limit =
                (base_cycles + cycles_per_element * element_count).saturating_mul(self.timeout_multiplier);
            if cycle - start_cycle > limit {
                let expected = format!("a {event} within {limit} cycles (--patience raises the limit)");
                return Err(Timeout { expected, actual: format!("none since cycle {start_cycle}") });
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pto_cosim::vector::parse_tests;

    #[test]
    fn timeout_grows_with_the_products_of_a_matrix_block() {
        // 32 x 64 x 128 products on each of four PEs. The largest tile has 8192 elements.
        let program = ".map 0 0x10000 rw
            BSTART.TLOAD S8; B.DATR ND2M32, DTYPE_NONE, Null; B.DIM LB0, 128; B.DIM LB1, 32; B.IOT mask=1111, last, ->u<4KB>
            BSTART.TLOAD S8; B.DATR ND2N8, DTYPE_NONE, Null; B.DIM LB0, 64; B.DIM LB1, 128; B.IOT mask=1111, last, ->u<8KB>
            BSTART.TMATMUL S8; B.DIM LB0, 32; B.DIM LB1, 64; B.DIM LB2, 128; B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0
            B.IOT u#2, u#1, mask=1111, last, ->t<8KB>; BSTOP\n";
        let test = &parse_tests("case.s".as_ref(), program.as_bytes()).unwrap()[0];
        let mut model = test.create_model();
        let retire = test.iter_steps().fold(None, |_, step| model.step(step).ok());
        let (watchdog, product_count) = (Watchdog::new(1), 4 * 32 * 64 * 128);
        assert!(watchdog.check_timeouts(8 * product_count, retire.as_ref()).is_ok());
        assert!(watchdog.check_timeouts(16 * product_count, retire.as_ref()).is_err());
    }

    #[test]
    fn timeout_grows_with_the_lanes_of_a_prefetch() {
        let has_expired = |mapped_bytes: u32, row_count: u32| {
            let program = format!(
                ".map 0 {mapped_bytes} r; BSTART.TPREFETCH U8; B.DIM LB0, 256; B.DIM LB1, {row_count}; BSTOP"
            );
            let test = &parse_tests("case.s".as_ref(), program.as_bytes()).unwrap()[0];
            let mut model = test.create_model();
            let retire = test.iter_steps().fold(None, |_, step| model.step(step).ok());
            Watchdog::new(1).check_timeouts(256 * u64::from(MAX_LANES), retire.as_ref()).is_err()
        };
        assert!(has_expired(32768, 1));
        assert!(!has_expired(32768, 128));
        assert!(!has_expired(32767, 128), "the last lane faults");
    }
}
