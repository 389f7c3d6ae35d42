//! Seeded random operands, biased toward subnormals, ties, cancellation, range limits and NaNs.
//!
//! The model's conversions are used only to generate operands, never to compute expected results.

use crate::operation::{ElementFunction, OperandCase, TypedOperation, get_low_mask};
use pto_cosim::isa::DataType;
use pto_cosim::numeric::{BinaryOp, UnaryOp, encode_one, from_f64, get_max_finite, is_well_formed, to_f64};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// An infinite iterator of random corner cases for one operation.
pub struct CornerCaseGenerator {
    operation: TypedOperation,
    rng: Xoshiro256PlusPlus,
}

/// Returns the index of the lowest bit that a well-formed element of `ty` may set.
fn get_lowest_used_bit(ty: DataType) -> u32 {
    (0..64).find(|&bit| is_well_formed(ty, 1 << bit)).unwrap_or(0)
}

impl CornerCaseGenerator {
    /// Returns the generator of the cases of `operation` for `seed`.
    pub fn new(operation: TypedOperation, seed: u64) -> Self {
        let operation_seed =
            operation.to_string().bytes().fold(seed, |hash, byte| hash.wrapping_mul(257) ^ u64::from(byte));
        Self { operation, rng: Xoshiro256PlusPlus::seed_from_u64(operation_seed) }
    }

    /// Returns `width` bits: uniformly random bits, a run of ones, a run of zeros, or up to three ones.
    fn gen_bit_pattern(&mut self, width: u32) -> u64 {
        let [a, b, c] = [(); 3].map(|()| self.rng.random_range(0..=width));
        get_low_mask(width)
            & match self.rng.random_range(0..6) {
                0 => get_low_mask(a) ^ get_low_mask(b),
                1 => !get_low_mask(a) ^ get_low_mask(b),
                2 => {
                    get_low_mask(a).wrapping_add(1)
                        | get_low_mask(b).wrapping_add(1)
                        | get_low_mask(c).wrapping_add(1)
                }
                3 => self.rng.random::<u64>() & !get_low_mask(a),
                _ => self.rng.random(),
            }
    }

    /// Returns an element of `ty` at a random, often small, distance from zero, one or the largest finite
    /// number.
    fn gen_element(&mut self, ty: DataType) -> u64 {
        // Almost all codes above the largest finite number are NaNs, so that direction has a lower weight.
        let (base, above) = match self.rng.random_range(0..32) {
            0 => (get_max_finite(ty), true),
            1 => (get_max_finite(ty).wrapping_add(1 << get_lowest_used_bit(ty)), true),
            2..8 => (get_max_finite(ty), false),
            8..16 => (0, true),
            _ => (encode_one(ty), self.rng.random()),
        };
        let width = if self.rng.random() {
            self.rng.random_range(0..=ty.get_bit_width())
        } else {
            ty.get_bit_width() - self.rng.random_range(0..ty.get_bit_width().min(13))
        };
        let distance = self.gen_bit_pattern(width);
        let near = if above { base.wrapping_add(distance) } else { base.wrapping_sub(distance) };
        (near ^ u64::from(self.rng.random::<bool>()) << (ty.get_bit_width() - 1))
            & get_low_mask(ty.get_bit_width())
            & !get_low_mask(get_lowest_used_bit(ty))
    }

    /// Returns an element within two ulps of `x`.
    fn gen_element_near(&mut self, x: f64) -> u64 {
        let ty = self.operation.ty;
        from_f64(ty, x).wrapping_add_signed(self.rng.random_range(-2..=2) << get_lowest_used_bit(ty))
            & get_low_mask(ty.get_bit_width())
    }

    /// Returns a target result: an element of `ty`, a midpoint between two elements, or a limit of the range.
    fn gen_target_result(&mut self, ty: DataType) -> f64 {
        let ulp = 1 << get_lowest_used_bit(ty);
        // The code of the minimum normal number is the lowest set bit of the code of 1.
        let limits = [ulp, 1 << encode_one(ty).trailing_zeros(), get_max_finite(ty)];
        let bits = limits.get(self.rng.random_range(0..8)).copied().unwrap_or_else(|| self.gen_element(ty));
        let (x, predecessor) = (to_f64(ty, bits), to_f64(ty, bits.wrapping_sub(ulp)));
        x + (x - predecessor) * [0.0, 0.5, -0.5, -0.25][self.rng.random_range(0..4)]
    }

    fn gen_case(&mut self) -> OperandCase {
        let TypedOperation { function, ty } = self.operation;
        let mut case = [(); 3].map(|()| self.gen_element(ty));
        let [a, b, _] = case.map(|bits| to_f64(ty, bits));
        if self.rng.random() {
            let target =
                self.gen_target_result(if let ElementFunction::Convert(to, _) = function { to } else { ty });
            // Returns an addend that cancels `x`, or whose magnitude is near the ulp of `x`.
            let mut gen_addend =
                |x: f64| -x / 2f64.powi(self.rng.random_range(-20..ty.get_bit_width() as i32).max(0));
            let (operand_index, value) = match function {
                ElementFunction::Convert(..) => (0, target),
                ElementFunction::Unary(UnaryOp::Exp) => (0, target.abs().ln()),
                ElementFunction::Unary(UnaryOp::Sqrt) => (0, target * target),
                ElementFunction::Unary(UnaryOp::Rsqrt) => (0, (target * target).recip()),
                ElementFunction::Unary(_) => (0, target.recip()),
                ElementFunction::Binary(BinaryOp::Mul) => (1, target / a),
                ElementFunction::Binary(BinaryOp::Div) => (1, a / target),
                ElementFunction::Fma if case[2] & 1 << get_lowest_used_bit(ty) == 0 => (2, gen_addend(a * b)),
                ElementFunction::Fma => (1, target / a),
                ElementFunction::Binary(BinaryOp::Add) => (1, gen_addend(a)),
                ElementFunction::Binary(_) | ElementFunction::Compare(_) => (1, gen_addend(-a)),
            };
            case[operand_index] = self.gen_element_near(value);
        }
        let needs_positive =
            matches!(function, ElementFunction::Unary(UnaryOp::Sqrt | UnaryOp::Rsqrt | UnaryOp::Log));
        if needs_positive && self.rng.random_ratio(15, 16) {
            case[0] &= get_low_mask(ty.get_bit_width() - 1);
        }
        case[self.operation.get_arity()..].fill(0);
        case
    }
}

impl Iterator for CornerCaseGenerator {
    type Item = OperandCase;

    fn next(&mut self) -> Option<OperandCase> {
        let operation = self.operation;
        std::iter::repeat_with(|| self.gen_case()).find(|&case| operation.accepts_case(case))
    }
}
