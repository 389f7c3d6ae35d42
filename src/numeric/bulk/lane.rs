//! Compile-time element types, and the loop that all elementwise operations share.

use super::simd::run_vectorised;
use crate::isa::{DataType, Flags};
use crate::numeric::format::FloatFormat;
use bytemuck::Pod;
use num_traits::{Bounded, PrimInt, WrappingAdd, WrappingMul, WrappingNeg, WrappingSub};
use std::array;
use std::ops::BitOr;

/// A host integer that holds an element's bits.
pub(super) trait RawBits: PrimInt + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg {
    /// The integer's little-endian bytes, which need no alignment.
    type Bytes: Pod;
    fn from_bytes(bytes: Self::Bytes) -> Self;
    fn to_bytes(self) -> Self::Bytes;
    /// Returns the low bits of `word`.
    fn from_word(word: u64) -> Self;
    /// Returns `self`, zero-extended or sign-extended to 64 bits.
    fn to_word(self) -> u64;

    #[inline(always)]
    fn cast_slice(bytes: &[u8]) -> &[Self::Bytes] {
        bytemuck::cast_slice(bytes)
    }

    #[inline(always)]
    fn cast_slice_mut(bytes: &mut [u8]) -> &mut [Self::Bytes] {
        bytemuck::cast_slice_mut(bytes)
    }
}

macro_rules! impl_raw_bits {
    ($($integer:ty)*) => {$(
        impl RawBits for $integer {
            type Bytes = [u8; size_of::<Self>()];
            #[inline(always)]
            fn from_bytes(bytes: Self::Bytes) -> Self {
                Self::from_le_bytes(bytes)
            }
            #[inline(always)]
            fn to_bytes(self) -> Self::Bytes {
                self.to_le_bytes()
            }
            #[inline(always)]
            fn from_word(word: u64) -> Self {
                word as Self
            }
            #[inline(always)]
            fn to_word(self) -> u64 {
                self as u64
            }
        }
    )*};
}
impl_raw_bits!(u8 u16 u32 u64 i8 i16 i32 i64);

/// A floating-point type that supports arithmetic.
pub(super) trait FloatLane {
    type RawBits: RawBits;
    const TYPE: DataType;
    const FORMAT: FloatFormat = *FloatFormat::from_type(Self::TYPE);

    #[inline(always)]
    fn get_sign_mask() -> Self::RawBits {
        Self::RawBits::from_word(const { Self::FORMAT.get_sign_mask() })
    }

    #[inline(always)]
    fn get_canonical_nan() -> Self::RawBits {
        Self::RawBits::from_word(Self::FORMAT.canonical_nan)
    }

    #[inline(always)]
    fn is_nan(bits: Self::RawBits) -> bool {
        bits & !Self::get_sign_mask()
            >= Self::RawBits::from_word(const { Self::FORMAT.get_signalling_range().start })
                .min(Self::get_canonical_nan())
    }

    #[inline(always)]
    fn is_signalling(bits: Self::RawBits) -> bool {
        let range = const { Self::FORMAT.get_signalling_range() };
        (Self::RawBits::from_word(range.start)..Self::RawBits::from_word(range.end))
            .contains(&(bits & !Self::get_sign_mask()))
    }
}

macro_rules! define_float_lanes {
    ($($name:ident $raw:ty),*) => {$(
        pub(super) struct $name;
        impl FloatLane for $name {
            type RawBits = $raw;
            const TYPE: DataType = DataType::$name;
        }
    )*};
}
define_float_lanes!(Fp64 u64, Fp32 u32, Tf32 u32, Hf32 u32, Fp16 u16, Bf16 u16, E4m3 u8, E5m2 u8);

/// Evaluates `$body` with `$lane` as the compile-time type of `$ty`. `$ty` must be in the type group that the
/// first token names.
macro_rules! with_lane {
    (integer $($rest:tt)*) => {
        with_lane!([S64 i64, S32 i32, S16 i16, S8 i8, U64 u64, U32 u32, U16 u16, U8 u8] $($rest)*)
    };
    (narrow $($rest:tt)*) => {
        with_lane!([
            Fp32 lane::Fp32, Tf32 lane::Tf32, Hf32 lane::Hf32, Fp16 lane::Fp16, Bf16 lane::Bf16,
            E4m3 lane::E4m3, E5m2 lane::E5m2
        ] $($rest)*)
    };
    (float $ty:expr, $lane:ident => $body:expr) => {
        if $ty == $crate::isa::DataType::Fp64 {
            type $lane = lane::Fp64;
            $body
        } else {
            with_lane!(narrow $ty, $lane => $body)
        }
    };
    (arithmetic $ty:expr, $lane:ident => $body:expr) => {
        if $ty.is_float() { with_lane!(float $ty, $lane => $body) } else { with_lane!(integer $ty, $lane => $body) }
    };
    (unsigned $ty:expr, $lane:ident => $body:expr) => {
        with_lane!([U64 u64, U32 u32, U16 u16, U8 u8] lane::get_unsigned_type($ty), $lane => $body)
    };
    ([$($variant:ident $form:ty),*] $ty:expr, $lane:ident => $body:expr) => {
        match $ty {
            $($crate::isa::DataType::$variant => {
                type $lane = $form;
                $body
            })*
            other => panic!("type {other} does not support this operation"),
        }
    };
}
pub(super) use with_lane;

/// Returns the unsigned integer type with the width of `ty`.
pub(super) const fn get_unsigned_type(ty: DataType) -> DataType {
    match ty.get_bit_width() {
        64 => DataType::U64,
        32 => DataType::U32,
        16 => DataType::U16,
        8 => DataType::U8,
        _ => DataType::U4X2,
    }
}

/// The exception flags as separate booleans, which stay in SIMD mask registers until a loop ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct LaneFlags {
    pub invalid: bool,
    pub divide_by_zero: bool,
    pub overflow: bool,
    pub underflow: bool,
    pub inexact: bool,
    /// The vector loop did not compute the element, and deferred it to the general path.
    pub deferred: bool,
}

impl LaneFlags {
    #[inline(always)]
    pub fn from_invalid(invalid: bool) -> Self {
        Self { invalid, ..Self::default() }
    }

    pub fn to_flags(self) -> Flags {
        let conditions = [self.inexact, self.underflow, self.overflow, self.divide_by_zero, self.invalid];
        Flags(conditions.into_iter().fold(0, |flags, raised| flags << 1 | u8::from(raised)))
    }
}

impl BitOr for LaneFlags {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self {
            invalid: self.invalid | other.invalid,
            divide_by_zero: self.divide_by_zero | other.divide_by_zero,
            overflow: self.overflow | other.overflow,
            underflow: self.underflow | other.underflow,
            inexact: self.inexact | other.inexact,
            deferred: self.deferred | other.deferred,
        }
    }
}

/// Returns the result of a deferred element. The marker, all ones, is a NaN that no rounded operation
/// produces.
#[inline(always)]
pub(super) fn defer_element<R: RawBits>() -> (R, LaneFlags) {
    (R::max_value(), LaneFlags { deferred: true, ..LaneFlags::default() })
}

/// Applies `lane` to each element of `sources`, writes the results to `out`, and returns the union of the
/// flags.
#[inline(always)]
pub(super) fn map_elements<S: RawBits, D: RawBits, const N: usize>(
    sources: [&[u8]; N],
    out: &mut [u8],
    mut lane: impl FnMut([S; N]) -> (D, LaneFlags),
) -> LaneFlags {
    // Zipping removes the bounds checks. If `N` < 3, the unused operands repeat the last source and are not
    // read.
    let count = out.len() / size_of::<D>();
    let get_source = |n: usize| &S::cast_slice(sources[n.min(N - 1)])[..count];
    let mut all_flags = LaneFlags::default();
    for (((out, a), b), c) in
        D::cast_slice_mut(out).iter_mut().zip(get_source(0)).zip(get_source(1)).zip(get_source(2))
    {
        let (result, raised) = lane(array::from_fn(|n| S::from_bytes(*[a, b, c][n])));
        *out = result.to_bytes();
        all_flags = all_flags | raised;
    }
    all_flags
}

/// As `map_elements`, with the selected SIMD instruction set. `lane` must be `#[inline(always)]`.
#[inline(always)]
pub(super) fn map_vectorised<S: RawBits, D: RawBits, const N: usize>(
    sources: [&[u8]; N],
    out: &mut [u8],
    lane: impl Fn([S; N]) -> (D, LaneFlags) + Copy,
) -> LaneFlags {
    run_in_full_groups::<S, D, N>(sources, out, &|sources, out| {
        run_vectorised(
            #[inline(always)]
            || {
                // `length` is provably a multiple of `GROUP_SIZE`, so the compiler emits no scalar remainder
                // loop.
                let length = out.len() / size_of::<D>() / GROUP_SIZE * GROUP_SIZE;
                let sources = array::from_fn(|n| &sources[n][..length * size_of::<S>()]);
                map_elements(sources, &mut out[..length * size_of::<D>()], lane)
            },
        )
    })
}

/// The number of elements that a vector loop processes in one iteration.
const GROUP_SIZE: usize = 32;

type SliceKernel<'a, const N: usize> = &'a dyn Fn([&[u8]; N], &mut [u8]) -> LaneFlags;

/// Calls `kernel` on full groups only. A partial last group is padded with copies of its first element, which
/// raise no additional flags.
fn run_in_full_groups<S: RawBits, D: RawBits, const N: usize>(
    sources: [&[u8]; N],
    out: &mut [u8],
    kernel: SliceKernel<N>,
) -> LaneFlags {
    let count = out.len() / size_of::<D>();
    let full_count = count - count % GROUP_SIZE;
    let mut raised = if full_count == 0 { LaneFlags::default() } else { kernel(sources, out) };
    if full_count < count {
        let padded = sources.map(|source| {
            let tail = &S::cast_slice(source)[full_count..count];
            let mut group = [tail[0]; GROUP_SIZE];
            group[..tail.len()].copy_from_slice(tail);
            group
        });
        let mut results = [D::zero().to_bytes(); GROUP_SIZE];
        let sources = padded.each_ref().map(|group| bytemuck::cast_slice(group));
        raised = raised | kernel(sources, bytemuck::cast_slice_mut(&mut results));
        D::cast_slice_mut(out)[full_count..].copy_from_slice(&results[..count - full_count]);
    }
    raised
}

/// As `map_elements`, for an operation that raises no flags.
#[inline(always)]
pub(super) fn map_without_flags<R: RawBits, const N: usize>(
    sources: [&[u8]; N],
    out: &mut [u8],
    mut lane: impl FnMut([R; N]) -> R,
) {
    map_elements(sources, out, |operands| (lane(operands), LaneFlags::default()));
}

/// Recomputes with `general_path` each element of `out` that holds the marker of `defer_element`.
pub(super) fn compute_deferred_elements<R: RawBits, const N: usize>(
    sources: [&[u8]; N],
    out: &mut [u8],
    general_path: &mut dyn FnMut([u64; N]) -> u64,
) {
    for (i, result) in R::cast_slice_mut(out).iter_mut().enumerate() {
        if R::from_bytes(*result) == <R as Bounded>::max_value() {
            *result = R::from_word(general_path(
                sources.map(|source| R::from_bytes(R::cast_slice(source)[i]).to_word()),
            ))
            .to_bytes();
        }
    }
}
