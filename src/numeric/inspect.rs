//! Element queries that raise no flags: classification, limits, ordering and formatting.

use super::format::{
    Coding, FloatFormat, decode_element, decode_integer, encode_integer, get_integer_range, get_low_mask,
};
use super::real::ElementValue;
use super::{RoundingControl, convert_element, with_default_environment};
use crate::isa::{DataType, Flags};

/// The category of a pattern's value. A nonzero integer is `Normal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray)]
pub enum ValueKind {
    /// Zero of either sign.
    #[strum(serialize = "zero")]
    Zero,
    /// A subnormal number.
    #[strum(serialize = "subnormal")]
    Subnormal,
    /// A normal number.
    #[strum(serialize = "normal")]
    Normal,
    /// An infinity.
    #[strum(serialize = "infinite")]
    Infinite,
    /// A quiet NaN.
    #[strum(serialize = "quiet NaN")]
    QuietNan,
    /// A signalling NaN.
    #[strum(serialize = "signalling NaN")]
    SignallingNan,
    /// A bit pattern that the type does not define.
    #[strum(serialize = "ill-formed")]
    IllFormed,
}

impl ValueKind {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// The sign and category of a bit pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueClass {
    /// Whether the value is negative. `false` for a NaN or an ill-formed pattern.
    pub negative: bool,
    /// The category of the value.
    pub kind: ValueKind,
}

/// Returns the mask of the element bits that are zero in every well-formed pattern of `ty`.
pub(super) const fn get_reserved_bits_mask(ty: DataType) -> u64 {
    if ty.is_float() {
        get_low_mask(ty.get_bit_width()) & !FloatFormat::from_type(ty).get_used_bits_mask()
    } else {
        0
    }
}

/// Returns whether some bit patterns are not valid encodings of `ty`.
pub const fn has_ill_formed_patterns(ty: DataType) -> bool {
    get_reserved_bits_mask(ty) != 0
}

/// Returns whether `bits` is a valid encoding of `ty`. Only TF32, HF32 and the FP6 types have invalid ones.
pub const fn is_well_formed(ty: DataType, bits: u64) -> bool {
    bits & get_reserved_bits_mask(ty) == 0
}

/// Returns the sign and category of the pattern `bits`.
#[inline]
pub fn classify_element(ty: DataType, bits: u64) -> ValueClass {
    let (negative, kind) = match decode_element(ty, bits) {
        _ if !is_well_formed(ty, bits) => (false, ValueKind::IllFormed),
        ElementValue::Nan { signalling: true } => (false, ValueKind::SignallingNan),
        ElementValue::Nan { signalling: false } => (false, ValueKind::QuietNan),
        ElementValue::Infinite { negative } => (negative, ValueKind::Infinite),
        ElementValue::Finite(x) if x.is_zero() => (x.negative, ValueKind::Zero),
        ElementValue::Finite(x)
            if ty.is_float() && x.get_binade() < FloatFormat::from_type(ty).min_exponent =>
        {
            (x.negative, ValueKind::Subnormal)
        }
        ElementValue::Finite(x) => (x.negative, ValueKind::Normal),
    };
    ValueClass { negative, kind }
}

/// Returns the encoding of the largest finite value of `ty`.
pub const fn get_max_finite(ty: DataType) -> u64 {
    if ty.is_float() {
        FloatFormat::from_type(ty).max_finite
    } else {
        encode_integer(ty, *get_integer_range(ty).end())
    }
}

/// Returns the encoding of the number 1 in `ty`.
pub fn encode_one(ty: DataType) -> u64 {
    convert_element(DataType::U8, ty, RoundingControl::ARITHMETIC, 1, &mut Flags::default())
}

/// Returns the padding element for the PadValue `code`, or `None` for undefined padding. Ruling: Max and Min
/// are the largest and smallest finite values of `ty`.
pub fn get_pad_value(ty: DataType, code: u8) -> Option<u64> {
    match code {
        0 => Some(0),
        1 => Some(get_max_finite(ty)),
        2 if !ty.is_float() => Some(encode_integer(ty, *get_integer_range(ty).start())),
        2 if FloatFormat::from_type(ty).coding == Coding::Scale => Some(0),
        2 => Some(FloatFormat::from_type(ty).get_sign_mask() | get_max_finite(ty)),
        _ => None,
    }
}

/// Returns the key with which a stable sort gives TSORT's order in an IEEE type: +0 equals -0, and NaNs sort
/// last.
#[inline]
pub fn compute_sort_key(ty: DataType, bits: u64, descending: bool) -> u64 {
    let format = FloatFormat::from_type(ty);
    let magnitude = bits & (format.get_sign_mask() - 1);
    if magnitude > format.get_overflow_code() {
        u64::MAX
    } else if (bits & format.get_sign_mask() != 0) == descending {
        format.get_sign_mask() + magnitude
    } else {
        format.get_sign_mask() - magnitude
    }
}

/// Returns the value of the element `bits`. The result is exact, except for 64-bit integers.
pub fn to_f64(ty: DataType, bits: u64) -> f64 {
    f64::from_bits(convert_element(
        ty,
        DataType::Fp64,
        RoundingControl::ARITHMETIC,
        bits,
        &mut Flags::default(),
    ))
}

/// Returns the element of `ty` that is nearest to `number`. Integers saturate, and floats overflow as in
/// TCVT.
pub fn from_f64(ty: DataType, number: f64) -> u64 {
    let control = RoundingControl { saturate: !ty.is_float(), ..RoundingControl::ARITHMETIC };
    convert_element(DataType::Fp64, ty, control, number.to_bits(), &mut Flags::default())
}

/// Formats the value of the element `bits`, for example as `-3`, `1.5`, `6.1035156e-5`, `inf` or `sNaN`.
pub fn describe(ty: DataType, bits: u64) -> String {
    with_default_environment(|_| match classify_element(ty, bits).kind {
        _ if !ty.is_float() => decode_integer(ty, bits).to_string(),
        ValueKind::IllFormed => ValueKind::IllFormed.to_string(),
        ValueKind::SignallingNan => "sNaN".to_owned(),
        _ if ty == DataType::Fp64 => format!("{:?}", to_f64(ty, bits)),
        // Every other format is exact in FP32, whose round-trip decimal has fewer digits than FP64's.
        _ => format!("{:?}", to_f64(ty, bits) as f32),
    })
}

/// Returns the distance between `a` and `b` in ulps, with +0 equal to -0. Returns `None` if either is a NaN
/// or ill-formed.
pub fn compute_ulp_distance(ty: DataType, a: u64, b: u64) -> Option<u64> {
    Some(compute_ordinal(ty, a)?.abs_diff(compute_ordinal(ty, b)?) as u64)
}

/// Returns the signed index of `bits` among the sorted values of `ty`, or `None` for a NaN or an ill-formed
/// pattern.
fn compute_ordinal(ty: DataType, bits: u64) -> Option<i128> {
    if !ty.is_float() {
        return Some(decode_integer(ty, bits));
    }
    let ValueClass { negative, kind } = classify_element(ty, bits);
    if matches!(kind, ValueKind::QuietNan | ValueKind::SignallingNan | ValueKind::IllFormed) {
        return None;
    }
    let format = FloatFormat::from_type(ty);
    let magnitude = bits & (format.get_sign_mask() - 1);
    let ordinal = if format.coding == Coding::Tapered {
        let is_smaller = |code: &u64| to_f64(ty, *code) < to_f64(ty, magnitude);
        with_default_environment(|_| (0..format.get_sign_mask()).filter(is_smaller).count() as i128)
    } else {
        i128::from(magnitude >> format.padding_bits)
    };
    Some(if negative { -ordinal } else { ordinal })
}
