//! Builds a legal block for each operation, loading any sources that do not exist yet.
//!
//! A builder function returns `None` if the constraints allow no tile for the shapes that the function chose.

mod arithmetic;
pub(super) mod block_builder;
mod cube;
pub(super) mod header;
pub(super) mod indexed;
mod irregular;
pub(super) mod load;
pub(super) mod local_view;
mod operands;
mod padding;
pub(super) mod shared;
mod shared_read;
mod transfers;

use crate::isa::{Action, BlockKind};
use crate::stimulus::emitter::Emitter;
use arithmetic::{build_convert, build_elementwise, build_quantize, build_reduce};
use block_builder::BlockBuilder;
use cube::build_cube_rearrangement;
use header::finalize_header;
use irregular::{
    build_concat, build_extract, build_gather, build_histogram, build_insert, build_merge_sort,
    build_scatter, build_sequence_or_triangle, build_sort,
};
use transfers::{build_tload, build_tmov, build_tstore};

/// Generates the operands and attributes of the block in `builder`.
pub(super) fn build_block(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    match builder.block.op {
        BlockKind::Std | BlockKind::Matrix(_) => None,
        BlockKind::Indexed(form) => indexed::build_indexed(emitter, builder, form),
        BlockKind::Tload => build_tload(emitter, builder),
        BlockKind::Tstore => build_tstore(emitter, builder),
        BlockKind::Tmov => build_tmov(emitter, builder),
        BlockKind::Tepl(operation) if operation.action.is_cube() => {
            build_cube_rearrangement(emitter, builder, operation.action)
        }
        BlockKind::Tepl(operation) => build_tepl(emitter, builder, operation.action),
    }?;
    finalize_header(&mut emitter.rng, emitter.constraints, &mut builder.block);
    local_view::check_view_columns(builder);
    Some(())
}

fn build_tepl(emitter: &mut Emitter, builder: &mut BlockBuilder, action: Action) -> Option<()> {
    match action {
        Action::Convert => build_convert(emitter, builder),
        Action::Reduce(axis, _) => build_reduce(emitter, builder, axis, action),
        Action::Quantize | Action::Dequantize => build_quantize(emitter, builder),
        Action::Concat => build_concat(emitter, builder),
        Action::Extract => build_extract(emitter, builder),
        Action::Insert => build_insert(emitter, builder),
        Action::Sequence | Action::Triangle => build_sequence_or_triangle(emitter, builder, action),
        Action::Histogram => build_histogram(emitter, builder),
        Action::Sort => build_sort(emitter, builder),
        Action::MergeSort => build_merge_sort(emitter, builder),
        Action::Gather => build_gather(emitter, builder),
        Action::Scatter => build_scatter(emitter, builder),
        _ => build_elementwise(emitter, builder, action),
    }
}
