//! A block under construction.

use super::indexed::LaneRegions;
use crate::isa::{BlockKind, DataType, Layout, PeMode};
use crate::model::Descriptor;
use crate::stimulus::block::BlockSpec;
use crate::stimulus::corner_cases::ResultTarget;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::extent::TileProperties;
use crate::stimulus::image::TileImage;
use crate::stimulus::tiles::LiveTile;
use crate::stimulus::values::{OperandSpec, ValueConstraint, ValueDistribution};

/// An operation, its `BSTART` type, and the result type that `B.DATR` selects (`ty` if there is no second
/// type).
#[derive(Clone, Copy, Debug)]
pub(in crate::stimulus) struct OperationCase {
    pub op: BlockKind,
    pub ty: DataType,
    pub second_type: DataType,
}

/// A block under construction, and the settings that control the choice of its operands.
pub(in crate::stimulus) struct BlockBuilder {
    pub block: BlockSpec,
    pub second_type: DataType,
    pub distribution: ValueDistribution,
    /// The tile to use as the first source, if the operation accepts that tile.
    pub chain_source: Option<LiveTile>,
    /// The Shared register that the block reads or writes.
    pub shared_register: Option<u8>,
    /// If `true`, search the live tiles for sources before loading new ones.
    pub reuses_tiles: bool,
    /// If `true`, never load a source when a matching live tile is found.
    pub avoids_loads: bool,
    /// The contents of the sources that were loaded for this block.
    pub previous_operands: Vec<TileImage>,
    /// The type of the Local result, which the next block may read.
    pub result_type: Option<DataType>,
    /// If `true`, sources may be views of CUBE tiles, and no live tile is reused.
    pub uses_views: bool,
    /// The ND tiles that the block's views stand for, unless the operation fixes their columns.
    pub view_tiles: Vec<Descriptor>,
    /// If `true`, a view may have a size or a shape that the operation rejects.
    pub may_be_illegal: bool,
    /// The memory of a gather or a scatter, if other blocks may access it, and the descriptor of its data.
    pub lane_regions: Option<(LaneRegions, Descriptor)>,
}

impl BlockBuilder {
    /// Returns the properties of a tile in `layout` with the block's type and mask.
    pub fn get_tile_properties(&self, layout: Layout) -> TileProperties {
        TileProperties { ty: self.block.ty, layout, mask: self.block.get_mask() }
    }

    /// Returns the value parameters of an operand of this block.
    pub fn make_operand_spec(&self, constraint: ValueConstraint, target: ResultTarget) -> OperandSpec {
        OperandSpec { distribution: self.distribution, constraint, target }
    }
}

/// Creates a builder for `case`. If there is a `chain_source`, the block's PEs are a subset of that
/// tile's PEs.
pub(in crate::stimulus) fn create_builder(
    emitter: &mut Emitter,
    case: OperationCase,
    chain_source: Option<LiveTile>,
) -> BlockBuilder {
    let mut mode = emitter.gen_block_mode();
    if let Some(mask) = chain_source.map(|live_tile| live_tile.descriptor.mask)
        && (!mask.is_superset_of(mode.to_mask()) || emitter.rng.gen_bool(60))
    {
        mode = PeMode::from_mask(mask).unwrap_or(mode);
    }
    BlockBuilder {
        block: BlockSpec::new(case.op, case.ty, mode),
        second_type: case.second_type,
        distribution: ValueDistribution::choose_weighted(&mut emitter.rng),
        chain_source,
        shared_register: None,
        reuses_tiles: chain_source.is_some(),
        avoids_loads: false,
        previous_operands: Vec::new(),
        result_type: None,
        uses_views: false,
        view_tiles: Vec::new(),
        may_be_illegal: false,
        lane_regions: None,
    }
}
