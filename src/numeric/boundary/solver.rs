//! Chooses an exact result for each boundary class, and searches the candidates for operands that hit it.

use super::grid::{Grid, make_power_of_two};
use super::operand::list_special_operands;
use super::{Boundary, Function, Kernel, Operands, Position, Region};
use crate::isa::DataType;
use crate::numeric::encode_one;
use crate::numeric::real::Real;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The maximum number of attempts for a reachable class. Most classes need fewer than ten.
const MAX_ATTEMPT_COUNT: u32 = 100_000;
/// The number of attempts after the first solution that look for one nearer to the boundary.
const REFINEMENT_COUNT: u32 = 12;

/// Constructs the boundary cases of one kernel. The seed selects the bits that a class leaves free.
#[derive(Debug)]
pub struct Solver {
    pub(super) kernel: Kernel,
    pub(super) source_grid: Grid,
    pub(super) rng: Xoshiro256PlusPlus,
}

impl Solver {
    /// Creates a solver for `kernel`, which must be in [`Kernel::list_all`].
    pub fn new(kernel: Kernel, seed: u64) -> Self {
        let source_grid = Grid::new(kernel.source_type, false);
        Self { kernel, source_grid, rng: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    /// Returns distinct cases that hit every reachable class in each sign, as near to its boundary as the
    /// search finds, and every combination of special operands.
    pub fn solve_nearest_cases(&mut self) -> Vec<Operands> {
        let mut cases = self.list_special_cases();
        for (boundary, negative) in self.kernel.iter_reachable_results() {
            cases.extend(self.solve_class(boundary, negative, true, MAX_ATTEMPT_COUNT));
        }
        cases.extend(self.list_threshold_neighbours());
        cases.sort_unstable();
        cases.dedup();
        cases
    }

    /// Returns one case for each reachable class and sign, at a random distance from its boundary. The
    /// position of the sticky bit therefore varies.
    pub fn solve_varied_cases(&mut self) -> Vec<Operands> {
        let classes = self.kernel.iter_reachable_results();
        classes
            .filter_map(|(boundary, negative)| self.solve_class(boundary, negative, false, MAX_ATTEMPT_COUNT))
            .collect()
    }

    /// Returns every combination of special operands. Scales are 1 and zero points are 0.
    pub(super) fn list_special_cases(&mut self) -> Vec<Operands> {
        let Kernel { function, source_type, .. } = self.kernel;
        let values = list_special_operands(source_type, function != Function::Fma, &mut self.rng);
        let is_scaled = matches!(function, Function::Quantize | Function::Dequantize);
        let mut cases = vec![[0, if is_scaled { encode_one(DataType::Fp32) } else { 0 }, 0]];
        for index in 0..function.count_sources() {
            let with_operand = |mut case: Operands, bits| {
                case[index] = bits;
                case
            };
            cases = cases
                .iter()
                .flat_map(|&case| values.iter().map(move |&bits| with_operand(case, bits)))
                .collect();
        }
        cases
    }

    /// Returns the operands on each side of the underflow and overflow thresholds of a one-operand function.
    /// They are the nearest cases even where they are many ulps of the result away.
    fn list_threshold_neighbours(&mut self) -> Vec<Operands> {
        let mut cases = Vec::new();
        if self.kernel.function.count_sources() == 1 {
            for negative in [false, true] {
                for region in [Region::Zero, Region::LargestSubnormal, Region::Limit] {
                    let target = self.choose_target(Boundary::Result(region, Position::Tie), negative, true);
                    cases.extend(self.propose_candidates(target));
                }
            }
        }
        cases
    }

    /// Returns operands that hit `boundary` with the sign `negative`, or `None` if `attempt_count` attempts find
    /// none. `boundary` must have a finite result.
    pub(super) fn solve_class(
        &mut self,
        boundary: Boundary,
        negative: bool,
        is_nearest: bool,
        attempt_count: u32,
    ) -> Option<Operands> {
        let mut solutions = Vec::new();
        let refines = is_nearest && self.kernel.function != Function::Convert;
        let (mut attempt, mut end) = (0, attempt_count);
        while attempt < end {
            // Some classes have no solution at a random distance, and others have none at the least distance.
            let is_nearest = is_nearest == (attempt % 4 != 3);
            for operands in self.propose_for_class(boundary, negative, is_nearest) {
                let class = self.kernel.classify_case(operands);
                if class.negative == negative && class.boundaries.contains(boundary) {
                    solutions.push((class.distance, operands));
                    end =
                        end.min(attempt + if refines && class.distance != 0 { REFINEMENT_COUNT } else { 0 });
                }
            }
            attempt += 1;
        }
        solutions.into_iter().min_by_key(|solution| solution.0).map(|solution| solution.1)
    }

    fn propose_for_class(&mut self, boundary: Boundary, negative: bool, is_nearest: bool) -> [Operands; 3] {
        if boundary == Boundary::Cancellation {
            return self.propose_cancellation();
        }
        let is_interior = matches!(boundary, Boundary::Result(Region::Even | Region::Odd, _));
        if is_interior
            && is_nearest
            && self.rng.random_ratio(3, 4)
            && let [Some(a), Some(b), Some(c)] = [(); 3].map(|()| self.propose_hard_case())
        {
            return [a, b, c];
        }
        let target = self.choose_target(boundary, negative, is_nearest);
        let mut candidates = self.propose_candidates(target);
        // The inverse of an arbitrary result is rarely representable in a narrow type, or in the domain of EXP.
        let function = self.kernel.function;
        if function.count_sources() == 1 && !function.is_conversion() && self.rng.random() {
            let precision = self.source_grid.get_precision() as i32;
            candidates[0][0] = self.choose_operand(-precision - 3, 9).0;
        }
        candidates
    }

    /// Returns an exact result on the boundary of the class `boundary`. Unless `is_nearest` is set, the result
    /// is moved into the class by a random power of two.
    fn choose_target(&mut self, boundary: Boundary, negative: bool, is_nearest: bool) -> Real {
        let grid = Grid::new(self.kernel.result_type, negative);
        let Boundary::Result(region, position) = boundary else {
            let max_excess = if is_nearest { 2 } else { 1 << self.rng.random_range(1..8) };
            let binade = grid.get_max_binade() + self.rng.random_range(0..=max_excess);
            return Real { negative, ..self.choose_magnitude(binade, self.source_grid.get_precision()) };
        };
        let lower = self.choose_region_magnitude(&grid, region);
        let mut target = grid.add_quarter_ulps(lower, position.get_quarter_count());
        if !is_nearest {
            let shift = self.rng.random_range(2..=self.source_grid.get_precision() as i32 + 3);
            let offset = make_power_of_two(grid.get_ulp_exponent(lower) - shift);
            match position {
                Position::AboveExact | Position::AboveTie => target = target + offset,
                Position::BelowTie | Position::BelowNext => target = target + -offset,
                Position::Exact | Position::Tie | Position::ThreeQuarters => {}
            }
        }
        Real { negative, ..target.truncate_significand(100) }
    }

    /// Returns the magnitude of `region`, or a random one if `region` has several.
    fn choose_region_magnitude(&mut self, grid: &Grid, region: Region) -> Real {
        let (mut min, mut max) = match region {
            Region::Zero => return Real::new_zero(false),
            Region::LeastSubnormal => return make_power_of_two(grid.min_binade),
            Region::LargestSubnormal => return grid.get_predecessor(make_power_of_two(grid.normal_binade)),
            Region::LeastNormal => return make_power_of_two(grid.normal_binade),
            Region::BelowLimit if !grid.limit.is_zero() => return grid.get_predecessor(grid.limit),
            Region::BelowLimit | Region::Limit => return grid.limit,
            Region::AboveLimit => return grid.add_quarter_ulps(grid.limit, 4),
            Region::Subnormal => (grid.min_binade, grid.normal_binade - 1),
            Region::Even | Region::Odd | Region::Carry => (grid.normal_binade, grid.get_max_binade()),
        };
        if self.kernel.function == Function::Convert {
            (min, max) = (min.max(self.source_grid.min_binade), max.min(self.source_grid.get_max_binade()));
        } else if region != Region::Subnormal && self.rng.random() {
            (min, max) = (min.max(-8), max.min(9));
        }
        let binade = self.rng.random_range(min..=max.max(min));
        if region == Region::Carry {
            return grid.get_predecessor(make_power_of_two(binade + 1));
        }
        grid.split_magnitude(self.choose_magnitude(binade, grid.get_precision())).0
    }
}
