//! Chooses the operands of one function: boundary cases, weighted random cases, or all cases.

use super::dot_product::gen_dot_case;
use super::values::ValueGenerator;
use super::{Evaluator, ValueType};
use crate::isa::Action;
use crate::numeric::boundary::{Operands, Solver};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::rc::Rc;

/// The maximum number of operand bits for which all cases can be enumerated.
pub const MAX_EXHAUSTIVE_BITS: u32 = 32;
/// The maximum number of operand bits for which the boundary cases are all cases.
const MAX_SMALL_INPUT_BITS: u32 = 8;
/// The number of cases of each boundary class at a random distance from its boundary.
const VARIED_ROUND_COUNT: usize = 2;

/// The generators of values that several [`CaseGenerator`]s share.
#[derive(Debug, Default)]
pub(super) struct ValueGenerators(Vec<(ValueType, Rc<ValueGenerator>)>);

impl ValueGenerators {
    fn get_or_create(&mut self, ty: ValueType, rng: &mut Xoshiro256PlusPlus) -> Rc<ValueGenerator> {
        let index = self.0.iter().position(|(other, _)| *other == ty).unwrap_or_else(|| {
            self.0.push((ty, Rc::new(ValueGenerator::new(ty, rng))));
            self.0.len() - 1
        });
        self.0[index].1.clone()
    }
}

/// A seeded source of legal operands for one function.
#[derive(Debug)]
pub struct CaseGenerator<'a> {
    evaluator: &'a Evaluator,
    values: Vec<Rc<ValueGenerator>>,
    /// The bits in which the last operand may differ from a value that it cancels or equals. Zero if the
    /// function's operands are not correlated.
    correlation_mask: u64,
    rng: Xoshiro256PlusPlus,
}

impl<'a> CaseGenerator<'a> {
    /// Creates a generator for the function of `evaluator`.
    pub fn new(evaluator: &'a Evaluator, seed: u64) -> Self {
        Self::with_shared_values(evaluator, seed, &mut ValueGenerators::default())
    }

    pub(super) fn with_shared_values(
        evaluator: &'a Evaluator,
        seed: u64,
        shared: &mut ValueGenerators,
    ) -> Self {
        let (types, mut rng) = (evaluator.get_operand_types(), Xoshiro256PlusPlus::seed_from_u64(seed));
        let values = types.iter().map(|&ty| shared.get_or_create(ty, &mut rng)).collect();
        let used_mask = types[0].get_used_mask();
        let is_correlated = types.len() == 2 || evaluator.get_function().get_action() == Action::Fma;
        let correlation_mask = (1 << used_mask.ilog2() | 3 << used_mask.trailing_zeros()) & used_mask;
        Self { evaluator, values, correlation_mask: if is_correlated { correlation_mask } else { 0 }, rng }
    }

    /// Calls `consume` with the operands of a weighted random case.
    #[inline]
    pub fn with_random_case<T>(&mut self, consume: impl FnOnce(&[u64]) -> T) -> T {
        if self.is_dot_product() {
            return consume(&gen_dot_case(self.evaluator, &self.values, &mut self.rng));
        }
        consume(&self.gen_scalar_case()[..self.values.len()])
    }

    fn is_dot_product(&self) -> bool {
        self.evaluator.get_function().operation.get_dot_product().is_some()
    }

    /// Returns a weighted random case. In one of 16, the last operand nearly equals or cancels the others.
    #[inline]
    fn gen_scalar_case(&mut self) -> Operands {
        loop {
            let (selectors, mut operands) = (self.rng.next_u64(), [0; 3]);
            for (index, (operand, values)) in operands.iter_mut().zip(&self.values).enumerate() {
                *operand = values.gen_value(selectors >> (16 * index), &mut self.rng);
            }
            if selectors >> 60 == 0 && self.correlation_mask != 0 {
                let last_index = self.values.len() - 1;
                let partner = match last_index {
                    1 => operands[0],
                    _ => self.evaluator.compute_outcome(&[operands[0], operands[1], 0]).result,
                };
                operands[last_index] = partner ^ (self.rng.next_u64() & self.correlation_mask);
            }
            if self.evaluator.satisfies_constraints(&operands) {
                return operands;
            }
        }
    }

    /// Returns, in random order, cases on and next to every reachable rounding boundary, and cases with each
    /// special value as each operand. A function that does not round gets every combination of those values.
    pub fn list_boundary_cases(&mut self) -> Vec<Vec<u64>> {
        let special_values: Vec<_> =
            self.evaluator.get_operand_types().iter().map(|ty| ty.list_special_values()).collect();
        if !self.is_dot_product() {
            let cases = self.list_scalar_boundary_cases(&special_values);
            return cases.iter().map(|case| case[..special_values.len()].into()).collect();
        }
        let positions = special_values.iter().enumerate();
        let replacements =
            positions.flat_map(|(index, values)| values.iter().map(move |&value| (index, value)));
        replacements
            .map(|(index, value)| replace_operand(self.with_random_case(<[u64]>::to_vec), index, value))
            .collect()
    }

    fn list_scalar_boundary_cases(&mut self, special_values: &[Vec<u64>]) -> Vec<Operands> {
        let (evaluator, mut cases) = (self.evaluator, Vec::new());
        if let Some(kernel) = evaluator.get_function().get_kernel() {
            let mut solver = Solver::new(kernel, self.rng.random());
            cases = solver.solve_nearest_cases();
            (0..VARIED_ROUND_COUNT).for_each(|_| cases.extend(solver.solve_varied_cases()));
            // The solver sign-extends a zero point.
            for case in &mut cases {
                case.iter_mut()
                    .zip(evaluator.get_operand_types())
                    .for_each(|(bits, ty)| *bits &= ty.get_width_mask());
            }
            for (index, values) in special_values.iter().enumerate() {
                cases.extend(
                    values.iter().map(|&value| replace_operand(self.gen_scalar_case(), index, value)),
                );
            }
        } else {
            cases.push([0; 3]);
            for (index, values) in special_values.iter().enumerate() {
                let extend_case = |case| values.iter().map(move |&value| replace_operand(case, index, value));
                cases = cases.into_iter().flat_map(extend_case).collect();
            }
        }
        if evaluator.count_input_bits() <= MAX_SMALL_INPUT_BITS {
            cases.extend(Self::iter_exhaustive_cases(evaluator, 0..1 << evaluator.count_input_bits()));
        }
        cases.retain(|case| evaluator.satisfies_constraints(case));
        cases.sort_unstable();
        cases.dedup();
        cases.shuffle(&mut self.rng);
        cases
    }

    /// Iterates over the legal cases whose indices are in `range`. An index holds the used bits of every
    /// operand, those of operand 0 lowest.
    pub fn iter_exhaustive_cases(
        evaluator: &Evaluator,
        range: std::ops::Range<u64>,
    ) -> impl Iterator<Item = Operands> {
        let (mut fields, mut offset) = ([(0, 0, 0); 3], 0);
        for (field, ty) in fields.iter_mut().zip(evaluator.get_operand_types()) {
            let mask = ty.get_used_mask();
            *field = (offset, mask.trailing_zeros(), mask);
            offset += mask.count_ones();
        }
        range
            .map(move |index| {
                fields.map(|(offset, padding_bits, mask)| index >> offset << padding_bits & mask)
            })
            .filter(|case| evaluator.satisfies_constraints(case))
    }

    /// Returns an endless sequence: rounds of boundary cases, each followed by eight times as many random cases.
    pub fn iter_cases(evaluator: &Evaluator, seed: u64) -> impl Iterator<Item = Vec<u64>> {
        let mut seeds = Xoshiro256PlusPlus::seed_from_u64(seed);
        std::iter::repeat_with(move || seeds.next_u64()).flat_map(|seed| {
            let mut generator = CaseGenerator::new(evaluator, seed);
            let boundary_cases = generator.list_boundary_cases();
            let random_count = 8 * boundary_cases.len();
            boundary_cases
                .into_iter()
                .chain((0..random_count).map(move |_| generator.with_random_case(<[u64]>::to_vec)))
        })
    }
}

fn replace_operand<T: AsMut<[u64]>>(mut case: T, index: usize, value: u64) -> T {
    case.as_mut()[index] = value;
    case
}
