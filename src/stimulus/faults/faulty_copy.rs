//! A copy of a legal block with injected errors.

use crate::stimulus::block::BlockSpec;
use crate::stimulus::encode::HeaderPart;

/// A copy of a block with injected errors, and the error conditions to set up in its environment.
pub(super) struct FaultyCopy {
    pub block: BlockSpec,
    /// The `(address, size)` ranges of the footprint that lack the required permission.
    pub unmapped_ranges: Vec<(u64, u64)>,
    /// If `true`, the permission that `unmapped_ranges` lack is that to write, even if the block is not a TSTORE.
    pub denies_writes: bool,
    /// A header part that is not sent until the block has faulted.
    pub omitted_part: Option<HeaderPart>,
    pub fills_hand: bool,
    pub fills_pool: bool,
    /// If `true`, misplaced and illegal commands are sent between the header parts.
    pub sends_unexpected_commands: bool,
}

impl FaultyCopy {
    /// Creates a copy of `block` with no injected error.
    pub fn new(block: &BlockSpec) -> Self {
        Self {
            block: block.clone(),
            unmapped_ranges: Vec::new(),
            denies_writes: false,
            omitted_part: None,
            fills_hand: false,
            fills_pool: false,
            sends_unexpected_commands: false,
        }
    }
}
