//! Generates operand values: an inexpensive random fill, with corner cases written over some elements.

use super::corner_cases::{ResultTarget, gen_corner_value, get_used_bits, make_low_mask};
use super::image::{ElementPosition, TileImage};
use super::rng::StimulusRng;
use crate::isa::{DataType, PES};
use crate::numeric::{self, FloatFormat};

/// The maximum number of corner cases written into one operand, which bounds the cost of a large tile.
const MAX_CORNER_COUNT: u32 = 192;

/// The distribution of a block's operand values. All operands of a block use the same distribution, so that a
/// block with nominal values raises few flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ValueDistribution {
    /// Small positive numbers with short significands, on which most operations are exact.
    Exact,
    /// `Exact` except for one corner case, so that a flag comes from one lane of one PE.
    OneCorner,
    /// Mid-range numbers with full-width significands.
    Nominal,
    /// Numbers near the smallest normal number.
    SmallMagnitude,
    /// Numbers near the largest finite number.
    LargeMagnitude,
    /// Any well-formed bit pattern.
    Uniform,
    /// Corner cases, in up to [`MAX_CORNER_COUNT`] elements.
    Corners,
    /// Four corner cases repeated many times, so that comparisons, sorts and reductions see equal elements.
    Duplicates,
}

impl ValueDistribution {
    /// Chooses a distribution with fixed weights.
    pub fn choose_weighted(rng: &mut StimulusRng) -> Self {
        match rng.gen_u32_below(100) {
            0..8 => Self::Exact,
            8..26 => Self::OneCorner,
            26..44 => Self::Nominal,
            44..48 => Self::SmallMagnitude,
            48..51 => Self::LargeMagnitude,
            51..59 => Self::Uniform,
            59..94 => Self::Corners,
            _ => Self::Duplicates,
        }
    }
}

/// Maps random bits to elements with one AND and one addition, which apply to all the elements packed in a
/// 64-bit word at once.
#[derive(Clone, Copy)]
struct ElementSampler {
    random_mask: u64,
    addend: u64,
}

impl ElementSampler {
    fn new(rng: &mut StimulusRng, ty: DataType, distribution: ValueDistribution) -> Self {
        let uniform = Self { random_mask: get_used_bits(ty), addend: 0 };
        if !ty.is_float() {
            let random_mask = make_low_mask(rng.gen_u32_in_range(2, ty.get_bit_width() - 1));
            return match distribution {
                ValueDistribution::Exact | ValueDistribution::OneCorner => Self { random_mask: 3, addend: 1 },
                ValueDistribution::SmallMagnitude => {
                    Self { random_mask, addend: rng.choose_item(&[0, get_used_bits(ty) & !random_mask]) }
                }
                _ => uniform,
            };
        }
        let format = FloatFormat::from_type(ty);
        if format.exponent_bits < 4 || ty == DataType::HiF8 {
            return uniform;
        }
        let exponent_shift = format.fraction_bits + format.padding_bits;
        let (max_exponent, fraction_mask) =
            (make_low_mask(format.exponent_bits), make_low_mask(exponent_shift));
        let exponent_mask =
            if format.exponent_bits > 5 { rng.choose_item(&[3, 7, 15]) } else { rng.choose_item(&[1, 3]) };
        let (min_exponent, exponent_mask, other_bits) = match distribution {
            ValueDistribution::Exact | ValueDistribution::OneCorner => (
                max_exponent / 2,
                1,
                fraction_mask & !(fraction_mask >> rng.gen_u32_below(format.fraction_bits / 4 + 1)),
            ),
            ValueDistribution::SmallMagnitude => (0, exponent_mask, fraction_mask | format.get_sign_mask()),
            ValueDistribution::LargeMagnitude => {
                (max_exponent - 1 - exponent_mask, exponent_mask, fraction_mask | format.get_sign_mask())
            }
            ValueDistribution::Uniform => return uniform,
            _ => (
                max_exponent / 2 - exponent_mask / 2,
                exponent_mask,
                fraction_mask | format.encode_sign(rng.gen_bool(75)),
            ),
        };
        Self {
            random_mask: (other_bits | exponent_mask << exponent_shift) & get_used_bits(ty),
            addend: min_exponent << exponent_shift,
        }
    }

    fn gen_element(self, rng: &mut StimulusRng) -> u64 {
        (rng.gen_u64() & self.random_mask) + self.addend
    }

    fn fill_image(self, rng: &mut StimulusRng, image: &mut TileImage) {
        let lane_multiplier = u64::MAX / make_low_mask(image.ty.get_bit_width());
        let word_sampler =
            Self { random_mask: self.random_mask * lane_multiplier, addend: self.addend * lane_multiplier };
        let (words, remainder) = image.bytes.as_chunks_mut();
        words.fill_with(|| word_sampler.gen_element(rng).to_le_bytes());
        remainder.copy_from_slice(&word_sampler.gen_element(rng).to_le_bytes()[..remainder.len()]);
    }
}

/// A constraint on the elements of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ValueConstraint {
    /// Any bit pattern, because the operation only copies the elements.
    Unconstrained,
    /// Well-formed elements.
    WellFormed,
    /// Well-formed elements, which are also nonzero in an integer type.
    ValidDivisor,
}

impl ValueConstraint {
    /// Returns whether some bit pattern of `ty` violates the constraint.
    pub fn constrains_type(self, ty: DataType) -> bool {
        match self {
            Self::Unconstrained => false,
            Self::ValidDivisor if !ty.is_float() => true,
            _ => get_used_bits(ty) != make_low_mask(ty.get_bit_width()),
        }
    }

    /// Returns whether the element `bits` of type `ty` satisfies the constraint.
    pub fn allows_value(self, ty: DataType, bits: u64) -> bool {
        let divides_by_zero = self == Self::ValidDivisor && !ty.is_float() && bits & get_used_bits(ty) == 0;
        self == Self::Unconstrained || numeric::is_well_formed(ty, bits) && !divides_by_zero
    }

    /// Returns an element that minimally violates the constraint (one unused bit set, or a zero divisor), or
    /// `None` if no element of `ty` violates the constraint.
    pub fn gen_violating_value(self, rng: &mut StimulusRng, ty: DataType) -> Option<u64> {
        if !self.constrains_type(ty) {
            return None;
        }
        let unused_bit =
            rng.choose_from_iter((0..ty.get_bit_width()).filter(|bit| get_used_bits(ty) >> bit & 1 == 0));
        Some(unused_bit.map_or(0, |bit| gen_corner_value(rng, ty) | 1 << bit))
    }
}

/// The parameters for generating the values of one operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct OperandSpec {
    pub distribution: ValueDistribution,
    pub constraint: ValueConstraint,
    pub target: ResultTarget,
}

impl OperandSpec {
    /// Fills `image` with random elements. `previous_operands` holds the preceding operands whose values are
    /// known, each at least as large as `image`.
    pub fn fill_image(self, rng: &mut StimulusRng, image: &mut TileImage, previous_operands: &[TileImage]) {
        let ty = image.ty;
        if self.constraint == ValueConstraint::Unconstrained {
            return rng.fill_bytes(&mut image.bytes);
        }
        ElementSampler::new(rng, ty, self.distribution).fill_image(rng, image);
        let element_count = image.count_elements();
        if matches!(self.distribution, ValueDistribution::Exact | ValueDistribution::OneCorner)
            && matches!(self.target, ResultTarget::Unary(_))
            && element_count <= MAX_CORNER_COUNT
        {
            for index in 0..element_count {
                let position = image.get_position(index);
                image.set_element(position, self.target.to_exact_operand(ty, image.get_element(position)));
            }
        }
        let corner_count = match self.distribution {
            ValueDistribution::OneCorner => u32::from(previous_operands.is_empty() || rng.gen_bool(70)),
            ValueDistribution::Corners => element_count.min(MAX_CORNER_COUNT),
            ValueDistribution::Duplicates => element_count.min(4 * MAX_CORNER_COUNT),
            _ => 0,
        };
        let repeated_values = (self.distribution == ValueDistribution::Duplicates)
            .then(|| [(); 4].map(|()| gen_corner_value(rng, ty)));
        for index in 0..corner_count {
            let position = image.get_position(if corner_count == element_count {
                index
            } else {
                rng.gen_u32_below(element_count)
            });
            let value = match repeated_values {
                Some(repeated_values) => rng.choose_item(&repeated_values),
                None => self.gen_corner_for_position(rng, ty, position, previous_operands),
            };
            image.set_element(position, value);
        }
        if self.constraint == ValueConstraint::ValidDivisor && !ty.is_float() {
            for index in 0..element_count {
                if image.get_element(image.get_position(index)) == 0 {
                    image.set_element(image.get_position(index), rng.choose_item(&[1, 2, 3, u64::MAX]));
                }
            }
        }
    }

    /// Returns a corner case for the element at `position`: of the operand itself, or of the operation's
    /// result given `previous_operands`.
    fn gen_corner_for_position(
        self,
        rng: &mut StimulusRng,
        ty: DataType,
        position: ElementPosition,
        previous_operands: &[TileImage],
    ) -> u64 {
        let previous_elements = match (self.target, previous_operands) {
            _ if rng.gen_bool(45) => return gen_corner_value(rng, ty),
            (ResultTarget::RightOperand(_), [left]) => [left.get_element(position), 0],
            (ResultTarget::Addend, [left, right]) => {
                [left.get_element(position), right.get_element(position)]
            }
            (ResultTarget::RightOperand(_) | ResultTarget::Addend, _) => return gen_corner_value(rng, ty),
            _ => [0; 2],
        };
        self.target.gen_operand(rng, ty, previous_elements)
    }

    /// Returns a scalar operand for each PE, usually with random values in the bits above the element.
    pub fn gen_scalars(
        self,
        rng: &mut StimulusRng,
        ty: DataType,
        previous_operands: &[TileImage],
    ) -> [u64; PES] {
        let sampler = ElementSampler::new(rng, ty, self.distribution);
        let (corner_pe, randomizes_upper_bits) = (rng.gen_u32_below(PES as u32), rng.gen_bool(70));
        [0, 1, 2, 3].map(|pe| {
            let plane = previous_operands.first().map_or(0, |image| pe % image.plane_count);
            let element = match self.distribution {
                _ if self.constraint == ValueConstraint::Unconstrained && rng.gen_bool(50) => {
                    rng.gen_u64() & make_low_mask(ty.get_bit_width())
                }
                ValueDistribution::OneCorner if pe != corner_pe || rng.gen_bool(50) => {
                    sampler.gen_element(rng)
                }
                ValueDistribution::OneCorner | ValueDistribution::Corners | ValueDistribution::Duplicates => {
                    self.gen_corner_for_position(
                        rng,
                        ty,
                        ElementPosition { plane, row: 0, column: 0 },
                        previous_operands,
                    )
                }
                _ => sampler.gen_element(rng),
            };
            let upper_bits =
                if randomizes_upper_bits { rng.gen_u64() & !make_low_mask(ty.get_bit_width()) } else { 0 };
            upper_bits | if self.constraint.allows_value(ty, element) { element } else { 1 }
        })
    }
}
