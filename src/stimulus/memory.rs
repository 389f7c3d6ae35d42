//! Generates the base addresses, strides, mappings and data of transfers.

use super::access_pattern::{AccessPattern, MAX_SCATTERED_ROWS};
use super::emitter::Emitter;
use super::image::TileImage;
use super::rng::StimulusRng;
use crate::isa::PES;
use crate::model::{Permission, Step};

const PAGE_BYTES: u64 = 4096;
pub(super) const READ_WRITE: Permission = Permission { read: true, write: true };

/// Allocates `size` bytes from the arena at a multiple of `alignment`, and returns the address.
pub(super) fn allocate_arena_bytes(emitter: &mut Emitter, size: u64, alignment: u32) -> u64 {
    if !emitter.arena.mapped {
        emitter.arena.mapped = true;
        emitter.send_environment_step(Step::Map {
            base: emitter.arena.base,
            size: emitter.arena.size,
            permission: READ_WRITE,
        });
    }
    let start = match emitter.rng.gen_u32_below(8) {
        0..4 => emitter.arena.next_offset.next_multiple_of(128),
        4 => emitter.arena.next_offset,
        _ => emitter.arena.next_offset + u64::from(emitter.rng.gen_u32_below(64)),
    };
    let start =
        if start + size + 8 > emitter.arena.size { 0 } else { start.next_multiple_of(alignment.into()) };
    emitter.arena.next_offset = start + size;
    emitter.arena.base + start
}

/// Returns an aligned address of `size` bytes that earlier transfers have initialized, or `None` if too
/// few bytes are initialized. A load from that address needs no `mem` step, which would drain the DUT's
/// pipeline.
fn choose_initialized_address(emitter: &mut Emitter, size: u64, alignment: u32) -> Option<u64> {
    let max_offset = emitter.arena.next_offset.checked_sub(2 * size)? + size;
    Some(
        emitter.arena.base
            + (u64::from(emitter.rng.gen_u32_below(max_offset as u32)) & !u64::from(alignment - 1)),
    )
}

/// Writes `image` to the arena, and returns `access` with the bases and strides that read the image. If
/// `image` is `None`, the data is random or reused from earlier transfers.
pub(super) fn stage_load_data(
    emitter: &mut Emitter,
    mut access: AccessPattern,
    image: Option<&TileImage>,
) -> AccessPattern {
    let plane_bytes = u64::from(access.rows * access.row_bytes);
    let size = plane_bytes * u64::from(access.mask.0.count_ones());
    let reused_address =
        if image.is_none() { choose_initialized_address(emitter, size, access.alignment) } else { None };
    let address = reused_address.unwrap_or_else(|| {
        let address = allocate_arena_bytes(emitter, size, access.alignment);
        match image {
            Some(image) => emitter.send_environment_step(Step::Mem { address, bytes: image.bytes.clone() }),
            None => emitter.write_random_bytes((address, size)),
        }
        address
    });
    access.bases = [address; PES];
    access.strides = [access.row_bytes.into(); PES];
    for (plane_index, pe) in (0..).zip(access.mask.iter()) {
        access.bases[pe] += plane_index * plane_bytes;
    }
    emitter.arena.last_access = Some(access);
    access
}

/// Returns a stride for `access` in the category that `stride_kind` (0 to 15) selects: default, packed,
/// padded, zero, negative, overlapping or very large.
fn gen_stride(rng: &mut StimulusRng, access: &AccessPattern, stride_kind: u32, default_stride: u64) -> u64 {
    let (row_bytes, alignment) = (u64::from(access.row_bytes), u64::from(access.alignment));
    let padded =
        row_bytes + alignment * u64::from(rng.gen_log_uniform(if access.rows > 512 { 1 } else { 40 }));
    match stride_kind {
        0..3 => default_stride,
        3..5 => row_bytes,
        5..8 => padded,
        8 => 0,
        9 | 10 => rng.choose_item(&[row_bytes, padded]).wrapping_neg(),
        11 | 12 => {
            let overlapping =
                u64::from(rng.gen_u32_in_range(1, access.row_bytes / access.alignment)) * alignment;
            rng.choose_item(&[overlapping, overlapping, overlapping.wrapping_neg()])
        }
        _ if access.rows > MAX_SCATTERED_ROWS => padded,
        13 => (1u64 << rng.gen_u32_in_range(12, 63)).wrapping_add(rng.choose_item(&[0, row_bytes])),
        _ => rng.gen_u64() & !(alignment - 1),
    }
}

/// Returns the start address of a range of `size` bytes outside the arena: uniformly random, or at or
/// across an alignment boundary.
pub(super) fn gen_far_address(rng: &mut StimulusRng, size: u64) -> u64 {
    let boundary = match rng.gen_u32_below(8) {
        0 => 0,
        1 => 1 << 32,
        2 => rng.gen_u64() << rng.gen_u32_in_range(12, 63),
        3 | 4 => rng.gen_u64() & !(PAGE_BYTES - 1),
        _ => return rng.gen_u64(),
    };
    boundary.wrapping_sub(rng.gen_boundary_biased(0, size as u32).into())
}

/// Returns `access` with random bases and strides. Maps the accessed ranges, and for a load fills them
/// with random bytes. `omits_ior` means that the block has no `B.IOR`, so the base is 0 and the stride is
/// `default_stride`.
pub(super) fn gen_access_addresses(
    emitter: &mut Emitter,
    mut access: AccessPattern,
    default_stride: u64,
    omits_ior: bool,
) -> AccessPattern {
    let (stride_kind, has_per_pe_strides) = (emitter.rng.gen_u32_below(16), emitter.rng.gen_bool(30));
    let common_stride = gen_stride(&mut emitter.rng, &access, stride_kind, default_stride);
    let aliased_access = emitter.arena.last_access.filter(|_| !omits_ior && emitter.rng.gen_bool(30));
    let (in_arena, shares_base, pe_rotation) =
        (emitter.rng.gen_bool(45), emitter.rng.gen_bool(10), emitter.rng.gen_u32_below(4) as usize);
    for pe in 0..PES {
        let pe_stride_kind = emitter.rng.gen_u32_below(16);
        access.strides[pe] = if has_per_pe_strides {
            gen_stride(&mut emitter.rng, &access, pe_stride_kind, default_stride)
        } else {
            common_stride
        };
        let (span_offset, size) = access.compute_span(pe).unwrap_or((0, access.row_bytes.into()));
        let base_offset = (emitter.rng.gen_signed_offset(2) * i64::from(access.alignment)) as u64;
        let base = match aliased_access {
            _ if omits_ior => 0,
            Some(other) => {
                let aliased_pe = other.mask.iter().cycle().nth(pe + pe_rotation).unwrap_or(pe);
                if other.compute_span(aliased_pe).is_some()
                    && other.rows >= access.rows
                    && !has_per_pe_strides
                {
                    access.strides[pe] = other.strides[aliased_pe] & !u64::from(access.alignment - 1);
                }
                other.bases[aliased_pe].wrapping_add(base_offset)
            }
            None if shares_base && pe > 0 => access.bases[0].wrapping_add(base_offset),
            None if in_arena && access.mask.contains(pe) => {
                allocate_arena_bytes(emitter, size, access.alignment).wrapping_sub(span_offset)
            }
            None => gen_far_address(&mut emitter.rng, size).wrapping_sub(span_offset),
        };
        access.bases[pe] = base & !u64::from(access.alignment - 1);
        if !omits_ior {
            emitter.constraints.address_space.fit_access(&mut emitter.rng, &mut access, pe);
        }
    }
    if omits_ior {
        access.strides = [default_stride; PES];
    }
    let excludes_gaps = emitter.rng.gen_bool(50);
    for pe in access.mask.iter().take(if omits_ior { 1 } else { PES }) {
        for range in access.iter_ranges(pe, excludes_gaps) {
            map_range(emitter, range, access.is_write);
            if !access.is_write && aliased_access.is_none() {
                emitter.write_random_bytes(range);
            }
        }
    }
    emitter.arena.last_access = Some(access);
    access
}

/// Maps exactly `range`, usually with only the required permission, so that a DUT that probes one byte
/// too many faults.
pub(super) fn map_range(emitter: &mut Emitter, range: (u64, u64), write: bool) {
    if !(emitter.arena.mapped && emitter.arena.contains_range(range)) {
        let is_read_write = emitter.arena.overlaps_range(range) || emitter.rng.gen_bool(30);
        let permission = if is_read_write { READ_WRITE } else { Permission { read: !write, write } };
        emitter.send_environment_step(Step::Map { base: range.0, size: range.1, permission });
    }
}
