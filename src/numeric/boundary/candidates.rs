//! Solves each function for operands with a given exact result. The free operands are random, and the last
//! one is the inverse function's value, rounded in each direction.

use super::grid::{Grid, make_power_of_two};
use super::kernel::decode_finite;
use super::operand::{encode_neighbours, encode_operand};
use super::{Function, Operands, Solver};
use crate::isa::DataType;
use crate::numeric::format::{encode_integer, get_integer_range};
use crate::numeric::real::Real;
use crate::numeric::{Rounding, elementary};
use rand::RngExt;

/// The widest significand that may be a factor or a dividend.
const FACTOR_BITS: u32 = 62;

fn subtract(left: Real, right: Real) -> Real {
    (left.truncate_significand(106) + -right.truncate_significand(106)).truncate_significand(100)
}

fn multiply(left: Real, right: Real) -> Real {
    left.truncate_significand(FACTOR_BITS) * right.truncate_significand(FACTOR_BITS)
}

/// Returns `dividend / divisor`, or `divisor` if that is zero.
fn divide(dividend: Real, divisor: Real) -> Real {
    if divisor.is_zero() {
        return divisor;
    }
    dividend.truncate_significand(FACTOR_BITS) / divisor.truncate_significand(FACTOR_BITS)
}

/// Returns the inverse of `odd` modulo 2^128, by Newton's iteration.
fn invert_odd(odd: u128) -> u128 {
    (0..6).fold(odd, |inverse, _| inverse.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(inverse))))
}

fn get_binade_or_zero(x: Real) -> i32 {
    if x.is_zero() { 0 } else { x.get_binade() }
}

impl Solver {
    /// Returns three candidates whose exact results may be `target`, just below it or just above it.
    pub(super) fn propose_candidates(&mut self, target: Real) -> [Operands; 3] {
        let (function, ty) = (self.kernel.function, self.kernel.source_type);
        let solve_unary = |x| encode_neighbours(ty, x).map(|bits| [bits, 0, 0]);
        match function {
            Function::Convert => solve_unary(target),
            Function::Recip => solve_unary(divide(Real::ONE, target)),
            Function::Sqrt => solve_unary(Real { negative: target.negative, ..multiply(target, target) }),
            Function::Rsqrt => solve_unary(divide(Real::ONE, multiply(target, target))),
            Function::Log => {
                // The functions take 53 bits, so the first derivative accounts for the target's other bits.
                let high = target.truncate_significand(53);
                let power = elementary::compute_exp(high).truncate_significand(100);
                solve_unary(subtract(power, multiply(power, subtract(high, target))))
            }
            Function::Exp | Function::ExpDif if target.is_zero() => solve_unary(target),
            Function::Exp | Function::ExpDif => {
                let magnitude = Real { negative: false, ..target.truncate_significand(53) };
                let logarithm = elementary::compute_log(magnitude).truncate_significand(100);
                if function == Function::Exp {
                    return solve_unary(logarithm);
                }
                self.solve_sum(logarithm, true)
            }
            Function::Add | Function::Sub => self.solve_sum(target, function == Function::Sub),
            Function::Mul => {
                let (bits, factor) = self.choose_factor(target);
                let swaps: bool = self.rng.random();
                encode_neighbours(ty, divide(target, factor))
                    .map(|other| if swaps { [other, bits, 0] } else { [bits, other, 0] })
            }
            Function::Div => {
                let (min, max) = self.choose_binade_range();
                let binade = get_binade_or_zero(target);
                let (bits, divisor) = self.choose_operand((min - binade).max(min), (max - binade).min(max));
                encode_neighbours(ty, multiply(target, divisor)).map(|dividend| [dividend, bits, 0])
            }
            Function::Rem => {
                let (bits, divisor) = if self.rng.random() {
                    self.round_operand(target, if target.negative { Rounding::Down } else { Rounding::Up })
                } else {
                    let binade = get_binade_or_zero(target);
                    let x = self.choose_operand(binade, binade + 1).1;
                    self.round_operand(Real { negative: target.negative, ..x }, Rounding::NearestEven)
                };
                let quotient = if self.rng.random() { -1 } else { self.rng.random_range(-3..=3) };
                let dividend = subtract(target, -multiply(divisor, Real::from(quotient)));
                encode_neighbours(ty, dividend).map(|dividend| [dividend, bits, 0])
            }
            Function::Fma => {
                let (addend_bits, addend) = self.choose_addend(target);
                let mut product = subtract(target, addend);
                // A sum is -0 only if both of its terms are.
                product.negative |= product.is_zero() && target.negative;
                let (left_bits, left) = self.choose_factor(product);
                if self.rng.random() {
                    return encode_neighbours(ty, divide(product, left))
                        .map(|right| [left_bits, right, addend_bits]);
                }
                let (right_bits, right) = self.round_operand(divide(product, left), Rounding::NearestEven);
                encode_neighbours(ty, subtract(target, left * right))
                    .map(|addend| [left_bits, right_bits, addend])
            }
            Function::Quantize => {
                let zero_point = self.choose_integer(self.kernel.result_type);
                let scale = Real { negative: false, ..self.choose_operand(-30, 30).1 };
                let scale_bits = encode_operand(ty, scale, Rounding::NearestEven);
                encode_neighbours(ty, divide(subtract(target, zero_point.into()), scale))
                    .map(|source| [source, scale_bits, zero_point as u64])
            }
            Function::Dequantize => {
                let [source, zero_point] = [(); 2].map(|()| self.choose_integer(ty));
                let scale = Real { negative: false, ..divide(target, (source - zero_point).into()) };
                let is_positive = |bits: u64| (1..1 << 31).contains(&bits);
                encode_neighbours(DataType::Fp32, scale).map(|scale| {
                    [
                        encode_integer(ty, source),
                        if is_positive(scale) { scale } else { 1 },
                        zero_point as u64,
                    ]
                })
            }
        }
    }

    /// Returns candidates for a sum of `target`, or for a difference if `negates` is set.
    fn solve_sum(&mut self, target: Real, negates: bool) -> [Operands; 3] {
        let (ty, (bits, addend)) = (self.kernel.source_type, self.choose_addend(target));
        let negate = |x: Real| if negates { -x } else { x };
        let remainder = if target.is_zero() && addend.is_zero() { target } else { subtract(target, addend) };
        if self.rng.random() {
            encode_neighbours(ty, negate(remainder)).map(|right| [bits, right, 0])
        } else {
            let right = encode_operand(ty, negate(addend), Rounding::NearestEven);
            encode_neighbours(ty, remainder).map(|left| [left, right, 0])
        }
    }

    /// Returns candidates for a sum whose leading bits cancel.
    pub(super) fn propose_cancellation(&mut self) -> [Operands; 3] {
        let (min, max) = self.choose_binade_range();
        let [(left_bits, left), (right_bits, right)] =
            [(); 2].map(|()| self.choose_operand(min / 2, max / 2));
        let ty = self.kernel.source_type;
        match self.kernel.function {
            Function::Fma => {
                encode_neighbours(ty, -(left * right)).map(|addend| [left_bits, right_bits, addend])
            }
            Function::Sub => encode_neighbours(ty, left).map(|right| [left_bits, right, 0]),
            _ => encode_neighbours(ty, -left).map(|right| [left_bits, right, 0]),
        }
    }

    /// Returns operands of a product, quotient, reciprocal or root whose exact result differs from a multiple
    /// of 1/2 ulp only about a significand's width further down. Returns `None` for other functions.
    pub(super) fn propose_hard_case(&mut self) -> Option<Operands> {
        let precision = self.source_grid.get_precision();
        let odd = u128::from(self.rng.random::<u64>() >> (64 - precision)) | 1 | 1 << (precision - 1);
        let residue = self.rng.random_range(-3i128..=3) as u128;
        let significands = match self.kernel.function {
            // The low `precision - 2` bits of the product are `residue`.
            Function::Mul => {
                let low = residue.wrapping_mul(invert_odd(odd)) % (1 << (precision - 2));
                [odd, low | self.rng.random_range(2..4u128) << (precision - 2)]
            }
            // The dividend times 2^(`precision` + 1) is a multiple of the divisor, minus `residue`.
            Function::Div => {
                let quotient = residue.wrapping_mul(invert_odd(odd)) % (2 << precision);
                [(quotient * odd + 4) >> (precision + 1), odd]
            }
            // Hensel lifting finds a root whose square is `residue` modulo 2^(`precision` + 2).
            Function::Sqrt => {
                let residue = (8 * self.rng.random_range(-8i128..8) + 1) as u128;
                let lift = |root: u128, bit: u32| {
                    root | ((root * root).wrapping_sub(residue) >> bit & 1) << (bit - 1)
                };
                let root = (3..precision + 2).fold(1, lift);
                let root = root.max((2 << precision) - root);
                let square =
                    Real::new(false, root * root, 2 * (self.rng.random_range(-2..=2) - precision as i32));
                return Some([self.round_operand(square, Rounding::NearestEven).0, 0, 0]);
            }
            _ => return None,
        };
        let max_binade = self.source_grid.get_max_binade() / 3;
        let [left, right] = significands.map(|significand| {
            let exponent = self.rng.random_range(-max_binade..=max_binade) - precision as i32;
            let x = Real::new(self.rng.random(), significand, exponent);
            self.round_operand(x, Rounding::NearestEven).0
        });
        Some([left, right, 0])
    }

    /// Returns the element of the source type that `x` rounds to, and the element's value.
    fn round_operand(&self, x: Real, rounding: Rounding) -> (u64, Real) {
        let bits = encode_operand(self.kernel.source_type, x, rounding);
        (bits, decode_finite(self.kernel.source_type, bits).expect("`encode_operand` saturates"))
    }

    /// Returns the least and greatest binade for operands. The range sometimes includes the subnormals.
    fn choose_binade_range(&mut self) -> (i32, i32) {
        let Grid { min_binade, normal_binade, .. } = self.source_grid;
        (
            if self.rng.random_ratio(1, 4) { min_binade } else { normal_binade },
            self.source_grid.get_max_binade(),
        )
    }

    /// Returns a magnitude in `binade` with at most `precision` significant bits. Short significands are
    /// frequent, because they give exact results and ties.
    pub(super) fn choose_magnitude(&mut self, binade: i32, precision: u32) -> Real {
        let bit_count = match self.rng.random_range(0..4) {
            0 => 1,
            1 => self.rng.random_range(1..=precision),
            _ => precision,
        };
        let significand = (self.rng.random::<u64>() | 1 << 63) >> (64 - bit_count);
        Real::new(false, significand.into(), binade + 1 - bit_count as i32)
    }

    /// Returns a random element of the source type, and its value, in a binade between the two arguments.
    pub(super) fn choose_operand(&mut self, min_binade: i32, max_binade: i32) -> (u64, Real) {
        let binade = self.rng.random_range(min_binade.min(max_binade)..=max_binade.max(min_binade));
        let magnitude = self.choose_magnitude(binade, self.source_grid.get_precision());
        let negative = self.rng.random();
        self.round_operand(Real { negative, ..magnitude }, Rounding::TowardZero)
    }

    /// Returns a factor for which the other factor of `product` is in range. Some factors divide `product`.
    fn choose_factor(&mut self, product: Real) -> (u64, Real) {
        let ((min, max), binade) = (self.choose_binade_range(), get_binade_or_zero(product));
        let (bits, factor) = self.choose_operand((binade - max).max(min), (binade - min).min(max));
        if factor.is_zero() || self.rng.random_ratio(2, 3) {
            return (bits, factor);
        }
        let first = 2 * self.rng.random_range(1..16u128) + 1;
        let divisor =
            (first..128).step_by(2).find(|&odd| product.significand.is_multiple_of(odd)).unwrap_or(first);
        let exponent = factor.get_binade() - divisor.ilog2() as i32;
        self.round_operand(Real::new(factor.negative, divisor, exponent), Rounding::NearestEven)
    }

    /// Returns one term of `sum`: zero, a neighbour of `sum`, or a value whose significand overlaps that of `sum`.
    fn choose_addend(&mut self, sum: Real) -> (u64, Real) {
        let (binade, precision) = (get_binade_or_zero(sum), self.source_grid.get_precision() as i32);
        match self.rng.random_range(0..8) {
            0 => self.round_operand(Real::new_zero(sum.negative), Rounding::Down),
            1 | 2 => self.round_operand(sum, Rounding::Down),
            3 | 4 => self.round_operand(sum, Rounding::Up),
            5 => self.choose_operand(binade - 1, binade + 1),
            6 => self.choose_operand(binade - precision, binade),
            _ => {
                let offset = make_power_of_two(binade - self.rng.random_range(0..precision));
                self.round_operand(subtract(sum, offset), Rounding::NearestEven)
            }
        }
    }

    /// Returns a value of the integer type `ty`, often a small one.
    fn choose_integer(&mut self, ty: DataType) -> i128 {
        self.rng.random_range(get_integer_range(ty)) >> self.rng.random_range(0..8)
    }
}
