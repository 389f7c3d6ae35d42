//! Generates the bases and indices of a gather or a scatter, and maps and fills the memory that they address.

use crate::isa::{DataType, IndexedForm, PES, PeMask};
use crate::model::Step;
use crate::stimulus::access_pattern::PerPeValues;
use crate::stimulus::emitter::Emitter;
use crate::stimulus::memory::{READ_WRITE, allocate_arena_bytes, gen_far_address, map_range};
use crate::stimulus::rng::StimulusRng;

/// The maximum number of elements in the region of one PE.
const MAX_REGION_ELEMENTS: u32 = 1 << 14;

/// The first address of the arena region that most lanes of each PE access. Every enabled lane is readable and
/// writable.
pub(in crate::stimulus) type LaneRegions = PerPeValues;

/// The requirements on the addresses of one block.
pub(super) struct LaneRequest {
    pub form: IndexedForm,
    pub mask: PeMask,
    pub lane_count: u32,
    pub element_bytes: u32,
    pub index_type: DataType,
}

/// The base of each PE, and the index and the enable bit of each of its lanes.
#[derive(Default)]
pub(super) struct LanePlan {
    pub bases: PerPeValues,
    /// Extended to 64 bits. Empty on a PE that is not selected.
    pub indices: [Vec<u64>; PES],
    pub enables: [Vec<bool>; PES],
    pub regions: Option<LaneRegions>,
}

/// Returns the least and the greatest value of the integer type `ty`.
fn get_index_range(ty: DataType) -> (i128, i128) {
    let count = 1i128 << ty.get_bit_width();
    if ty.is_signed_integer() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

/// Returns a value in `low..=high`, biased toward both ends and toward `preferred`.
fn gen_index(rng: &mut StimulusRng, (low, high): (i128, i128), preferred: i128) -> i128 {
    match rng.gen_u32_below(8) {
        0 => low,
        1 | 2 => high,
        3 | 4 => preferred.clamp(low, high),
        _ => low + i128::from(rng.gen_u64()) % (high - low + 1),
    }
}

/// Returns the element of the region that each lane accesses: ascending, descending, strided or random.
fn gen_slots(rng: &mut StimulusRng, lane_count: u32, slot_count: u32) -> Vec<u32> {
    let (pattern, stride) = (rng.gen_u32_below(6), rng.gen_log_uniform(33));
    let gen_slot = |lane| match pattern {
        0 => lane % slot_count,
        1 => slot_count - 1 - lane % slot_count,
        2 => lane * stride % slot_count,
        _ => rng.gen_boundary_biased(0, slot_count - 1),
    };
    (0..lane_count).map(gen_slot).collect()
}

/// Returns the enable bits of one PE in the category that `pattern` (0 to 9) selects: all, none, one lane, all but
/// one lane, or random.
fn gen_enables(rng: &mut StimulusRng, lane_count: u32, pattern: u32) -> Vec<bool> {
    let special_lane = rng.gen_boundary_biased(0, lane_count - 1);
    let gen_enable = |lane| match pattern {
        0 => true,
        1 => false,
        2 => lane == special_lane,
        3 => lane != special_lane,
        _ => rng.gen_bool(50),
    };
    (0..lane_count).map(gen_enable).collect()
}

/// Maps `range` for `form`, or for reads and writes if `is_read_write` is set, and fills it.
fn prepare_range(emitter: &mut Emitter, range: (u64, u64), form: IndexedForm, is_read_write: bool) {
    if !is_read_write {
        map_range(emitter, range, form.is_scatter());
    } else if !(emitter.arena.mapped && emitter.arena.contains_range(range)) {
        emitter.send_environment_step(Step::Map { base: range.0, size: range.1, permission: READ_WRITE });
    }
    // Zeros let a compare-and-swap compare +0 with -0.
    if form == IndexedForm::CompareAndSwap && emitter.rng.gen_bool(15) {
        emitter.send_environment_step(Step::Mem { address: range.0, bytes: vec![0; range.1 as usize] });
    } else {
        emitter.write_random_bytes(range);
    }
}

/// Returns the first address of a region of `size` bytes, in the arena or anywhere in the address space.
pub(super) fn allocate_region(emitter: &mut Emitter, size: u64, alignment: u32, in_arena: bool) -> u64 {
    if in_arena {
        return allocate_arena_bytes(emitter, size, alignment);
    }
    let address = gen_far_address(&mut emitter.rng, size);
    emitter.constraints.address_space.fit_range(&mut emitter.rng, (address, size)) & !u64::from(alignment - 1)
}

impl LanePlan {
    /// Generates a plan in which no enabled lane faults. Most lanes of a PE access one region, which PEs may share.
    pub fn generate(emitter: &mut Emitter, request: &LaneRequest) -> Self {
        let &LaneRequest { form, mask, lane_count, element_bytes, index_type } = request;
        let (rng, is_swap) = (&mut emitter.rng, form == IndexedForm::CompareAndSwap);
        let (index_range, size) = (get_index_range(index_type), i128::from(element_bytes));
        let max_slot_count =
            ((index_range.1 - index_range.0) / size + 1).min(MAX_REGION_ELEMENTS.into()) as u32;
        let slot_counts =
            [1, 3, lane_count.div_ceil(2), lane_count, lane_count, 4 * lane_count, 16 * lane_count];
        let slot_count = rng.choose_item(&slot_counts).min(max_slot_count);
        let (in_arena, shares_region) = (rng.gen_bool(60), rng.gen_bool(if is_swap { 55 } else { 25 }));
        let (is_read_write, has_outliers) = (in_arena || is_swap, rng.gen_bool(35));
        let common_pattern = rng.gen_bool(50).then(|| rng.gen_u32_below(10));
        let is_masked = form.get_lane_roles().is_some_and(|roles| roles.predicate.is_some());

        let (region_bytes, last_offset) =
            (u64::from(slot_count * element_bytes), i128::from(slot_count - 1) * size);
        let (mut plan, mut regions, mut previous_region) = (Self::default(), [0; PES], None);
        for pe in mask.iter() {
            regions[pe] = previous_region.filter(|_| shares_region).unwrap_or_else(|| {
                let address = allocate_region(emitter, region_bytes, element_bytes, in_arena);
                prepare_range(emitter, (address, region_bytes), form, is_read_write);
                address
            });
            previous_region = Some(regions[pe]);

            // Only the sum is aligned, so the base and the indices may be misaligned.
            let rng = &mut emitter.rng;
            let preferred = rng.choose_item(&[0, -last_offset / 2, -size]);
            let first_index = gen_index(rng, (index_range.0, index_range.1 - last_offset), preferred);
            plan.bases[pe] = regions[pe].wrapping_sub(first_index as u64);
            let slots = gen_slots(rng, lane_count, slot_count).into_iter();
            plan.indices[pe] = slots.map(|slot| (first_index + i128::from(slot) * size) as u64).collect();
            let pattern = if is_masked { common_pattern.unwrap_or_else(|| rng.gen_u32_below(10)) } else { 0 };
            plan.enables[pe] = gen_enables(rng, lane_count, pattern);
            for _ in 0..if has_outliers { rng.gen_u32_below(3) } else { 0 } {
                plan.add_outlier(emitter, request, pe, is_read_write);
            }
            plan.corrupt_disabled_indices(&mut emitter.rng, pe, index_range);
        }
        plan.regions = in_arena.then_some(regions);
        plan
    }

    /// Gives one lane of `pe` an aligned index from the whole range of its type, if the address space has the sum.
    fn add_outlier(&mut self, emitter: &mut Emitter, request: &LaneRequest, pe: usize, is_read_write: bool) {
        let ((low, high), size) = (get_index_range(request.index_type), i128::from(request.element_bytes));
        let power_of_two = 1 << emitter.rng.gen_u32_below(request.index_type.get_bit_width());
        let index = gen_index(&mut emitter.rng, (low, high), power_of_two);
        let aligned = index - (i128::from(self.bases[pe]) + index).rem_euclid(size);
        let index = (if aligned < low { aligned + size } else { aligned }) as u64;
        let range = (self.bases[pe].wrapping_add(index), size as u64);
        if emitter.constraints.address_space.contains_range(range) {
            self.indices[pe][emitter.rng.gen_boundary_biased(0, request.lane_count - 1) as usize] = index;
            prepare_range(emitter, range, request.form, is_read_write);
        }
    }

    /// Gives most disabled lanes of `pe` an index whose address is misaligned or unmapped.
    fn corrupt_disabled_indices(&mut self, rng: &mut StimulusRng, pe: usize, index_range: (i128, i128)) {
        for (index, _) in self.indices[pe].iter_mut().zip(&self.enables[pe]).filter(|(_, enable)| !**enable) {
            match rng.gen_u32_below(4) {
                0 => {}
                1 => *index ^= 1,
                _ => *index = gen_index(rng, index_range, 0) as u64,
            }
        }
    }
}
