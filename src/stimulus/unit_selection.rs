//! Chooses the optional units that a random test uses.

use super::{Options, Scenario};
use crate::profile::{Profile, Units};

/// One ordinary or reset test in this many uses the optional units. The others also suit a DUT without them.
const UNIT_TEST_PERIOD: u64 = 3;
/// Of this many tests that use the units, one disables the matrix unit alone, and one the indexed unit alone.
const SINGLE_UNIT_PERIOD: u64 = 11;

/// The optional units of one test. A unit that is in neither set stays enabled, and receives no block.
pub(super) struct UnitSelection {
    /// The units whose operations the test generates.
    pub used: Units,
    /// The units that the test disables, and whose commands it sends as unsupported words.
    pub disabled: Units,
}

impl UnitSelection {
    /// Selects the units of test `index`. Every test uses a unit if `options` names one of its operations.
    pub fn new(options: &Options, profile: &Profile, index: u64) -> Self {
        let has_random_blocks = matches!(Scenario::from_index(index), Scenario::Ordinary | Scenario::Resets);
        let scheduled = match index / UNIT_TEST_PERIOD % SINGLE_UNIT_PERIOD {
            _ if !has_random_blocks || !index.is_multiple_of(UNIT_TEST_PERIOD) => Units::empty(),
            4 => Units::MATRIX,
            9 => Units::INDEXED,
            _ => Units::all(),
        };
        let used = profile.units & (scheduled | options.get_named_units());
        let unused = profile.units - used;
        Self { used, disabled: if profile.can_disable_units(unused) { unused } else { Units::empty() } }
    }
}
