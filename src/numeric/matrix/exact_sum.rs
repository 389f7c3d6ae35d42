//! An exact sum of products, in fixed point.

use crate::numeric::real::Real;

/// The weight of the lowest digit. No product has a set bit below 2^-298, the square of the least FP32 number.
const LOWEST_EXPONENT: i32 = -320;
const DIGIT_BITS: usize = 32;
/// A scaled product is below 2^286, and a sum has at most 2^16 terms.
const DIGIT_COUNT: usize = 22;

/// A sum whose terms have at most 64 significant bits. Carries are deferred until the sum is read.
#[derive(Default)]
pub(super) struct ExactSum {
    digits: [i64; DIGIT_COUNT],
    /// Whether some term is not -0.
    has_other_than_negative_zero: bool,
}

impl ExactSum {
    pub fn add(&mut self, term: Real) {
        self.has_other_than_negative_zero |= !(term.is_zero() && term.negative);
        if term.is_zero() {
            return;
        }
        let zero_count = term.significand.trailing_zeros();
        let position = (term.exponent + zero_count as i32 - LOWEST_EXPONENT) as usize;
        let mut rest = term.significand >> zero_count << (position % DIGIT_BITS);
        for digit in &mut self.digits[position / DIGIT_BITS..][..3] {
            *digit += if term.negative { -i64::from(rest as u32) } else { i64::from(rest as u32) };
            rest >>= DIGIT_BITS;
        }
    }

    /// Returns the sum, truncated to more than 64 bits with a sticky last bit.
    pub fn to_real(&self) -> Real {
        let propagate_carries = |sign: i64| {
            let mut carry = 0;
            let digits = self.digits.map(|digit| {
                let total = sign * digit + carry;
                carry = total >> DIGIT_BITS;
                total as u32
            });
            (digits, carry < 0)
        };
        let (digits, negative) = propagate_carries(1);
        let digits = if negative { propagate_carries(-1).0 } else { digits };
        let Some(top) = digits.iter().rposition(|&digit| digit != 0) else {
            return Real::new_zero(!self.has_other_than_negative_zero);
        };
        let (low_digits, high_digits) = digits[..=top].split_at(top.saturating_sub(2));
        let significand =
            high_digits.iter().rev().fold(0, |high, &digit| high << DIGIT_BITS | u128::from(digit));
        let is_inexact = low_digits.iter().any(|&digit| digit != 0);
        Real::new(
            negative,
            significand | u128::from(is_inexact),
            LOWEST_EXPONENT + (DIGIT_BITS * low_digits.len()) as i32,
        )
    }
}
