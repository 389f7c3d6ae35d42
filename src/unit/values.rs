//! The types of operands and results, their special values, and weighted random values.

use crate::isa::DataType;
use crate::numeric::{self, FloatFormat};
use rand::{Rng, RngExt};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The type of an operand or of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    /// An element.
    Element(DataType),
    /// One bit: the result of a comparison, or the selector of TSEL.
    Predicate,
}

const fn make_low_mask(bit_count: u32) -> u64 {
    !u64::MAX.unbounded_shl(bit_count)
}

impl ValueType {
    /// Returns the width in bits.
    pub fn get_bit_width(self) -> u32 {
        match self {
            Self::Element(ty) => ty.get_bit_width(),
            Self::Predicate => 1,
        }
    }

    /// Returns the number of hexadecimal digits of a value.
    pub fn count_digits(self) -> usize {
        self.get_bit_width().div_ceil(4) as usize
    }

    /// Returns whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Element(ty) if ty.is_float())
    }

    /// Returns the mask of the type's width.
    pub fn get_width_mask(self) -> u64 {
        make_low_mask(self.get_bit_width())
    }

    /// Returns the mask of the bits that a well-formed value may set. They are contiguous.
    pub fn get_used_mask(self) -> u64 {
        match self {
            Self::Element(ty) if ty.is_float() => {
                FloatFormat::from_type(ty).get_used_bits_mask() & self.get_width_mask()
            }
            _ => self.get_width_mask(),
        }
    }

    /// Formats `bits` in hexadecimal, followed by its value. Bits above the type's width are shown too.
    pub fn describe_value(self, bits: u64) -> String {
        let Self::Element(ty) = self else { return format!("{bits:#x}") };
        let value = numeric::describe(ty, bits & self.get_width_mask());
        format!("{bits:#0width$x} ({value})", width = 2 + self.count_digits())
    }

    /// Returns the format of a type that has a sign, an exponent field and a fraction field of fixed widths.
    fn get_uniform_format(self) -> Option<&'static FloatFormat> {
        match self {
            Self::Element(DataType::HiF8 | DataType::E8m0) => None,
            Self::Element(ty) if ty.is_float() => Some(FloatFormat::from_type(ty)),
            _ => None,
        }
    }

    /// Returns the distinct values at and next to zero, one, the limits, the infinities and the NaNs.
    pub(crate) fn list_special_values(self) -> Vec<u64> {
        let (mask, width) = (self.get_used_mask(), u64::from(self.get_bit_width()));
        let mut values = Vec::new();
        if let Some(format) = self.get_uniform_format() {
            let (max_exponent, max_fraction) =
                (make_low_mask(format.exponent_bits), make_low_mask(format.fraction_bits));
            for exponent in [0, 1, max_exponent / 2, max_exponent - 1, max_exponent] {
                for fraction in [0, 1, max_fraction / 2 + 1, max_fraction - 1, max_fraction] {
                    let magnitude = (exponent << format.fraction_bits | fraction) << format.padding_bits;
                    values.extend([magnitude, magnitude | format.get_sign_mask()]);
                }
            }
        } else if self.is_float() {
            values.extend(0..=mask);
        } else {
            let (max_signed, half_mask) = (mask >> 1, mask >> (width / 2));
            for value in [0, 1, 2, width - 1, width, half_mask, mask / 3, max_signed, max_signed >> 1] {
                values.extend([value & mask, !value & mask, value.wrapping_add(1) & mask]);
            }
        }
        values.sort_unstable();
        values.dedup();
        values
    }
}

const TABLE_SIZE: usize = 256;

/// Draws weighted random values of one type with two table lookups and no branch. Each generator has its own
/// random tables, so the distribution varies between tests.
#[derive(Clone, Debug)]
pub(super) struct ValueGenerator {
    /// Sign and exponent fields. They are zero for a type without such fields.
    high_fields: [u64; TABLE_SIZE],
    /// For the other bits: the mask of those that are random, and the value of the rest.
    low_patterns: [(u64, u64); TABLE_SIZE],
}

impl ValueGenerator {
    pub fn new(ty: ValueType, rng: &mut Xoshiro256PlusPlus) -> Self {
        let format = ty.get_uniform_format();
        let (low_bit_count, padding_bits) =
            format.map_or((ty.get_bit_width(), 0), |format| (format.fraction_bits, format.padding_bits));
        let high_fields = std::array::from_fn(|_| {
            format.map_or(0, |format| {
                gen_exponent_field(format, rng) << (low_bit_count + padding_bits)
                    | format.encode_sign(rng.random())
            })
        });
        let low_patterns = std::array::from_fn(|_| {
            let (random_mask, constant) = gen_bit_pattern(low_bit_count, rng);
            (random_mask << padding_bits, constant << padding_bits)
        });
        Self { high_fields, low_patterns }
    }

    /// Returns a value. The low 16 bits of `selector` choose the table entries.
    #[inline]
    pub fn gen_value(&self, selector: u64, rng: &mut Xoshiro256PlusPlus) -> u64 {
        let (random_mask, constant) = self.low_patterns[usize::from((selector >> 8) as u8)];
        self.high_fields[usize::from(selector as u8)] | ((rng.next_u64() & random_mask) ^ constant)
    }
}

/// Returns a biased exponent: near one, where significands overlap; near a limit of `format` or of another
/// type, or near its square root; or uniform.
fn gen_exponent_field(format: &FloatFormat, rng: &mut Xoshiro256PlusPlus) -> u64 {
    let (max_field, bias) = (make_low_mask(format.exponent_bits) as i32, 1 - format.min_exponent);
    let precision = format.fraction_bits as i32 + 1;
    let field = match rng.random_range(0..16) {
        0 => 0,
        1 => [0, 1, max_field - 1, max_field][rng.random_range(0..4)],
        2..=4 => bias + rng.random_range(-2..=2),
        5..=7 => bias + rng.random_range(-precision - 3..=precision + 3),
        8 => rng.random_range(0..=precision),
        9 => max_field - rng.random_range(1..=3),
        10 => [bias / 2, bias + bias / 2][rng.random_range(0..2)] + rng.random_range(-precision / 2..=2),
        11 | 12 => {
            let other = DataType::ALL[rng.random_range(0..DataType::ALL.len())];
            if other.is_float() && rng.random() {
                let other = FloatFormat::from_type(other);
                bias + other.min_exponent - rng.random_range(0..=other.fraction_bits as i32 + 2)
            } else {
                let limit = numeric::to_f64(other, numeric::get_max_finite(other));
                bias + (limit.to_bits() >> 52) as i32 - 1023 + rng.random_range(-1..=1)
            }
        }
        _ => rng.random_range(0..=max_field),
    };
    if (0..=max_field).contains(&field) { field as u64 } else { rng.random_range(0..=max_field) as u64 }
}

/// Returns the mask of the random bits and the value of the others, for a field of `bit_count` bits. Long runs
/// of zeros and ones give exact results, ties and long carries.
fn gen_bit_pattern(bit_count: u32, rng: &mut Xoshiro256PlusPlus) -> (u64, u64) {
    let mask = make_low_mask(bit_count);
    let [first, second] = [(); 2].map(|()| make_low_mask(rng.random_range(0..=bit_count)));
    let run = first ^ second;
    let (random_mask, constant) = match rng.random_range(0..16) {
        0 => (0, 0),
        1 | 2 => (0, run),
        3 => (0, (first ^ first >> 1) | (second ^ second >> 1)),
        4..=6 => (first, 0),
        7..=9 => (mask & !first, 0),
        10 => (mask & !run, 0),
        _ => (mask, 0),
    };
    (random_mask, if rng.random_ratio(1, 3) { mask & !constant } else { constant })
}
