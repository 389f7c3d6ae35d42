//! The boundary classes, and the classifier that finds them from an element's operands.

use super::grid::{Grid, HALF_ULP};
use super::kernel::decode_finite;
use super::{Function, Kernel, Operands};
use crate::isa::Flags;
use crate::numeric::RoundingControl;
use crate::numeric::format::decode_element;
use crate::numeric::real::{ElementValue, Real};
use std::fmt;

/// The representable magnitude at or below an exact result. The limit is the largest finite magnitude of the
/// result's sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[allow(missing_docs, reason = "the display name describes each variant")]
pub enum Region {
    #[strum(to_string = "zero")]
    Zero,
    #[strum(to_string = "the least subnormal")]
    LeastSubnormal,
    #[strum(to_string = "a subnormal")]
    Subnormal,
    #[strum(to_string = "the largest subnormal")]
    LargestSubnormal,
    #[strum(to_string = "the least normal")]
    LeastNormal,
    #[strum(to_string = "an even value")]
    Even,
    #[strum(to_string = "an odd value")]
    Odd,
    #[strum(to_string = "a power of two's predecessor")]
    Carry,
    #[strum(to_string = "the limit's predecessor")]
    BelowLimit,
    #[strum(to_string = "the limit")]
    Limit,
    #[strum(to_string = "the limit's successor")]
    AboveLimit,
}

/// The distance from a [`Region`]'s magnitude up to the magnitude of an exact result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Position {
    /// Zero.
    #[strum(to_string = "exactly")]
    Exact,
    /// Less than 1/4 ulp.
    #[strum(to_string = "just above")]
    AboveExact,
    /// At least 1/4 and less than 1/2 ulp.
    #[strum(to_string = "just under 1/2 ulp above")]
    BelowTie,
    /// 1/2 ulp.
    #[strum(to_string = "1/2 ulp above")]
    Tie,
    /// More than 1/2 and less than 3/4 ulp.
    #[strum(to_string = "just over 1/2 ulp above")]
    AboveTie,
    /// 3/4 ulp. Above the largest subnormal, this is the threshold of tininess when rounding to nearest.
    #[strum(to_string = "3/4 ulp above")]
    ThreeQuarters,
    /// More than 3/4 ulp.
    #[strum(to_string = "just under 1 ulp above")]
    BelowNext,
}

impl Position {
    fn from_fraction(fraction: u128) -> Self {
        match (fraction >> 126, fraction << 2 == 0) {
            (0, true) => Self::Exact,
            (0, false) => Self::AboveExact,
            (1, _) => Self::BelowTie,
            (2, true) => Self::Tie,
            (2, false) => Self::AboveTie,
            (_, true) => Self::ThreeQuarters,
            (_, false) => Self::BelowNext,
        }
    }

    /// Returns the boundary that the position is on or next to, in quarters of an ulp.
    pub(super) fn get_quarter_count(self) -> u32 {
        match self {
            Self::Exact | Self::AboveExact => 0,
            Self::BelowTie | Self::Tie | Self::AboveTie => 2,
            Self::ThreeQuarters => 3,
            Self::BelowNext => 4,
        }
    }
}

/// A class of element computations in which a design is likely to round or to raise flags incorrectly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// The magnitude of the exact result is at a position above a region's magnitude.
    Result(Region, Position),
    /// The magnitude of the exact result is at least two representable steps above the limit.
    FarOverflow,
    /// A nonzero sum has lost at least half of its addend's leading bits.
    Cancellation,
    /// The operand with this index is the only signalling NaN.
    SignallingNan(u8),
    /// An operand is a quiet NaN, and none is a signalling NaN.
    QuietNan,
    /// An operand is infinite, none is a NaN, and the operation is valid.
    InfiniteOperand,
    /// The operation raises NV, and no operand is a NaN.
    Invalid,
    /// The operation raises DZ.
    DivideByZero,
}

impl Boundary {
    /// Every class.
    #[rustfmt::skip]
    pub const ALL: [Self; 57] = {
        use {Boundary::Result as R, Position::*, Region::*};
        [
            R(Zero, Exact), R(Zero, AboveExact), R(Zero, BelowTie), R(Zero, Tie), R(Zero, AboveTie),
            R(Zero, BelowNext),
            R(LeastSubnormal, Exact), R(LeastSubnormal, AboveExact), R(LeastSubnormal, Tie),
            R(Subnormal, Exact), R(Subnormal, AboveExact), R(Subnormal, BelowTie), R(Subnormal, Tie),
            R(Subnormal, AboveTie),
            R(LargestSubnormal, Exact), R(LargestSubnormal, AboveExact), R(LargestSubnormal, BelowTie),
            R(LargestSubnormal, Tie), R(LargestSubnormal, AboveTie), R(LargestSubnormal, ThreeQuarters),
            R(LargestSubnormal, BelowNext),
            R(LeastNormal, Exact), R(LeastNormal, AboveExact),
            R(Even, Exact), R(Even, AboveExact), R(Even, BelowTie), R(Even, Tie), R(Even, AboveTie),
            R(Even, BelowNext),
            R(Odd, AboveExact), R(Odd, BelowTie), R(Odd, Tie), R(Odd, AboveTie),
            R(Carry, BelowTie), R(Carry, Tie), R(Carry, AboveTie), R(Carry, BelowNext),
            R(BelowLimit, Exact), R(BelowLimit, Tie), R(BelowLimit, BelowNext),
            R(Limit, Exact), R(Limit, AboveExact), R(Limit, BelowTie), R(Limit, Tie), R(Limit, AboveTie),
            R(Limit, BelowNext),
            R(AboveLimit, Exact), R(AboveLimit, AboveExact),
            Self::FarOverflow, Self::Cancellation,
            Self::SignallingNan(0), Self::SignallingNan(1), Self::SignallingNan(2),
            Self::QuietNan, Self::InfiniteOperand, Self::Invalid, Self::DivideByZero,
        ]
    };

    /// The classes at which the rounding mode decides a flag or the direction of a tie, and a signalling NaN.
    /// The largest crosses of stimulus and coverage use only these.
    pub const PRINCIPAL: [Self; 8] = [
        Self::Result(Region::Zero, Position::Tie),
        Self::Result(Region::LargestSubnormal, Position::Tie),
        Self::Result(Region::LargestSubnormal, Position::BelowNext),
        Self::Result(Region::Even, Position::Tie),
        Self::Result(Region::Limit, Position::Exact),
        Self::Result(Region::Limit, Position::Tie),
        Self::Result(Region::AboveLimit, Position::Exact),
        Self::SignallingNan(0),
    ];

    /// Returns whether the class describes a finite exact result, which has a sign.
    pub fn has_finite_result(self) -> bool {
        matches!(self, Self::Result(..) | Self::FarOverflow | Self::Cancellation)
    }

    fn to_mask(self) -> u128 {
        1 << match self {
            Self::FarOverflow => 0,
            Self::Cancellation => 1,
            Self::QuietNan => 2,
            Self::InfiniteOperand => 3,
            Self::Invalid => 4,
            Self::DivideByZero => 5,
            Self::SignallingNan(index) => 6 + index,
            Self::Result(region, position) => 16 + 8 * region as u8 + position as u8,
        }
    }
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result(region, position) => write!(f, "a result {position} {region}"),
            Self::FarOverflow => f.write_str("a result far above the limit"),
            Self::Cancellation => f.write_str("a sum that cancels"),
            Self::SignallingNan(index) => write!(f, "a signalling NaN as operand {index}"),
            Self::QuietNan => f.write_str("a quiet NaN operand"),
            Self::InfiniteOperand => f.write_str("an infinite operand"),
            Self::Invalid => f.write_str("an invalid operation"),
            Self::DivideByZero => f.write_str("a division by zero"),
        }
    }
}

/// A set of [`Boundary`] classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BoundarySet(u128);

impl BoundarySet {
    /// Returns whether `boundary` is in the set.
    pub fn contains(self, boundary: Boundary) -> bool {
        self.0 & boundary.to_mask() != 0
    }

    /// Returns the classes that are in `self` or in `other`.
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn insert_if(&mut self, condition: bool, boundary: Boundary) {
        if condition {
            self.0 |= boundary.to_mask();
        }
    }
}

/// The classes of one element computation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Classification {
    /// The classes. In a narrow type, one result can be in several regions.
    pub boundaries: BoundarySet,
    /// Whether the exact result is finite and has a negative sign.
    pub negative: bool,
    /// The distance from the exact result to the nearest multiple of 1/2 ulp, as a 128-bit fraction of an ulp.
    pub(super) distance: u128,
}

impl Kernel {
    /// Returns the classes that the computation on `operands` hits.
    pub fn classify_case(self, operands: Operands) -> Classification {
        let Some(exact) = self.compute_exact_result(operands) else {
            return Classification { boundaries: self.classify_special(operands), ..Default::default() };
        };
        let mut classification = classify_result(&Grid::new(self.result_type, exact.negative), exact);
        if matches!(self.function, Function::Add | Function::Sub | Function::Fma) && !exact.is_zero() {
            let lost_bits = Grid::new(self.result_type, false).get_precision().div_ceil(2) as i32;
            let addend = decode_finite(self.source_type, operands[self.function.count_sources() - 1]);
            let cancels =
                addend.is_some_and(|x| !x.is_zero() && x.get_binade() - exact.get_binade() >= lost_bits);
            classification.boundaries.insert_if(cancels, Boundary::Cancellation);
        }
        classification
    }

    /// Classifies a computation whose operands or result are not all finite.
    fn classify_special(self, operands: Operands) -> BoundarySet {
        let values = operands.map(|bits| decode_element(self.source_type, bits));
        let values = &values[..self.function.count_sources()];
        let mut signalling = (0..).zip(values).filter(|(_, x)| **x == ElementValue::Nan { signalling: true });
        let flags = self.evaluate_case(operands, RoundingControl::ARITHMETIC).1;
        let mut boundaries = BoundarySet::default();
        if let Some((index, _)) = signalling.next() {
            boundaries.insert_if(signalling.next().is_none(), Boundary::SignallingNan(index));
        } else if values.contains(&ElementValue::Nan { signalling: false }) {
            boundaries.insert_if(true, Boundary::QuietNan);
        } else {
            let has_infinity = values.iter().any(|x| matches!(x, ElementValue::Infinite { .. }));
            boundaries.insert_if(flags == Flags::NV, Boundary::Invalid);
            boundaries.insert_if(flags == Flags::DZ, Boundary::DivideByZero);
            boundaries.insert_if(has_infinity && flags != Flags::NV, Boundary::InfiniteOperand);
        }
        boundaries
    }
}

fn classify_result(grid: &Grid, exact: Real) -> Classification {
    let mut classification = Classification { negative: exact.negative, ..Default::default() };
    let successor = grid.add_quarter_ulps(grid.limit, 4);
    if exact.get_magnitude_key() >= grid.add_quarter_ulps(successor, 4).get_magnitude_key() {
        classification.boundaries.insert_if(true, Boundary::FarOverflow);
        return classification;
    }
    let (lower, fraction) = grid.split_magnitude(exact);
    let upper = Real { significand: lower.significand + 1, ..lower };
    let (lower_key, upper_key) = (lower.get_magnitude_key(), upper.get_magnitude_key());
    let (limit_key, normal_key) = (grid.limit.get_magnitude_key(), Some((grid.normal_binade, 1 << 127)));
    let is_subnormal = !lower.is_zero() && lower_key < normal_key;
    let is_normal = lower_key >= normal_key && lower_key < limit_key;
    let is_odd = if grid.is_logarithmic() { lower.exponent % 2 != 0 } else { lower.significand % 2 != 0 };
    let regions = [
        (Region::Zero, lower.is_zero()),
        (Region::LeastSubnormal, is_subnormal && lower_key == Some((grid.min_binade, 1 << 127))),
        (Region::Subnormal, is_subnormal),
        (Region::LargestSubnormal, is_subnormal && upper_key == normal_key),
        (Region::LeastNormal, grid.is_float() && lower_key == normal_key),
        (Region::Even, is_normal && !is_odd),
        (Region::Odd, is_normal && is_odd),
        (Region::Carry, is_normal && upper.significand.is_power_of_two()),
        (Region::BelowLimit, upper_key == limit_key),
        (Region::Limit, lower_key == limit_key),
        (Region::AboveLimit, lower_key > limit_key),
    ];
    let position = Position::from_fraction(fraction);
    for (region, is_hit) in regions {
        classification.boundaries.insert_if(is_hit, Boundary::Result(region, position));
    }
    classification.distance = (fraction % HALF_ULP).min(HALF_ULP - fraction % HALF_ULP);
    classification
}
