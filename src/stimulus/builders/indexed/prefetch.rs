//! The builder for TPREFETCH.

use super::addresses::allocate_region;
use crate::isa::{MAX_LANES, PES, PeMode};
use crate::model::compute_element_offset;
use crate::stimulus::access_pattern::MAX_SCATTERED_ROWS;
use crate::stimulus::block::BlockSpec;
use crate::stimulus::builders::block_builder::BlockBuilder;
use crate::stimulus::builders::header::set_ignored_layout_code;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::memory::map_range;
use crate::stimulus::rng::StimulusRng;

/// Returns the address that the TPREFETCH `block` checks for `lane` on `pe`.
pub(in crate::stimulus) fn compute_prefetch_address(block: &BlockSpec, pe: usize, lane: u32) -> u64 {
    let column_count = block.dimensions[0].unwrap_or(1).max(1);
    let (base, stride) = match block.scalars.as_deref() {
        Some([bases, strides]) => (bases[pe], strides[pe]),
        _ => (0, block.dimensions[2].unwrap_or(column_count).into()),
    };
    let element =
        u64::from(lane / column_count).wrapping_mul(stride).wrapping_add((lane % column_count).into());
    base.wrapping_add(compute_element_offset(block.ty, element))
}

/// Returns the `(address, size)` ranges that the lanes of `pe` occupy, with adjacent lanes merged.
fn list_ranges(block: &BlockSpec, pe: usize, lane_count: u32) -> Vec<(u64, u64)> {
    let (size, mut ranges) = (u64::from(block.ty.get_bit_width().div_ceil(8)), Vec::<(u64, u64)>::new());
    for address in (0..lane_count).map(|lane| compute_prefetch_address(block, pe, lane)) {
        match ranges.last_mut() {
            Some((start, length)) if address.wrapping_sub(*start) <= *length => {
                *length = (*length).max(address.wrapping_sub(*start) + size)
            }
            _ => ranges.push((address, size)),
        }
    }
    ranges
}

/// Returns a stride in elements: dense, padded, zero, overlapping, negative or very large.
fn gen_stride(rng: &mut StimulusRng, row_count: u32, column_count: u32) -> u64 {
    let padded = u64::from(column_count + rng.gen_log_uniform(40));
    match rng.gen_u32_below(if row_count > MAX_SCATTERED_ROWS { 3 } else { 10 }) {
        0 => column_count.into(),
        1 => 0,
        2 => rng.gen_u32_in_range(1, column_count).into(),
        3..5 => padded,
        5 => padded.wrapping_neg(),
        6 => u64::from(rng.gen_u32_in_range(1, column_count)).wrapping_neg(),
        7 | 8 => (1 << rng.gen_u32_in_range(12, 63)) + padded,
        _ => rng.gen_u64(),
    }
}

/// Returns the valid rows and columns: mostly a few lanes, and rarely the maximum.
fn gen_valid_region(rng: &mut StimulusRng) -> (u32, u32) {
    let max_lane_count = match rng.gen_u32_below(200) {
        0 => {
            let column_count = 1 << rng.gen_u32_in_range(0, MAX_LANES.ilog2());
            return (MAX_LANES / column_count, column_count);
        }
        1..14 => 1024,
        _ => return (rng.gen_log_uniform(6), rng.gen_log_uniform(24)),
    };
    let column_count = rng.gen_log_uniform(max_lane_count);
    (rng.gen_u32_in_range(1, max_lane_count / column_count), column_count)
}

pub(super) fn build_prefetch(emitter: &mut Emitter, builder: &mut BlockBuilder) -> Option<()> {
    let (block, rng, space) = (&mut builder.block, &mut emitter.rng, &emitter.constraints.address_space);
    let (row_count, column_count) = gen_valid_region(rng);
    let columns = (column_count.next_power_of_two() << rng.choose_item(&[0, 0, 1, 3])).min(MAX_LANES);
    let dimensions = [(column_count, 1), (row_count, 1), (columns, column_count)];
    block.dimensions =
        dimensions.map(|(value, default)| (value != default || rng.gen_bool(40)).then_some(value));
    block.mode = PeMode::ALL;
    let (lane_count, element_bytes) = (row_count * column_count, block.ty.get_bit_width().div_ceil(8));
    let fits_address_space = |block: &BlockSpec, pe| {
        list_ranges(block, pe, lane_count).into_iter().all(|range| space.contains_range(range))
    };

    let omits_ior = row_count <= MAX_SCATTERED_ROWS && rng.gen_bool(20) && fits_address_space(block, 0);
    if !omits_ior {
        let (in_arena, common_stride) =
            (rng.gen_bool(30), rng.gen_bool(60).then(|| gen_stride(rng, row_count, column_count)));
        block.scalars = Some(vec![[0; PES]; 2]);
        for pe in 0..PES {
            let base = allocate_region(emitter, (lane_count * element_bytes).into(), element_bytes, in_arena);
            let stride =
                common_stride.unwrap_or_else(|| gen_stride(&mut emitter.rng, row_count, column_count));
            let scalars = block.scalars.as_mut()?;
            (scalars[0][pe], scalars[1][pe]) = (base, stride);
            if !fits_address_space(block, pe) {
                block.scalars.as_mut()?[1][pe] = column_count.into();
            }
        }
    }
    for pe in 0..if omits_ior { 1 } else { PES } {
        list_ranges(block, pe, lane_count).into_iter().for_each(|range| map_range(emitter, range, false));
    }
    if emitter.rng.gen_bool(30) {
        set_ignored_layout_code(emitter, block);
    }
    Some(())
}
