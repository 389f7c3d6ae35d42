//! The 25 element types.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, FromRepr, IntoStaticStr, VariantArray};

/// An element type. The discriminant is the DataType code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(Display, EnumString, FromRepr, IntoStaticStr, VariantArray)]
#[strum(ascii_case_insensitive, serialize_all = "UPPERCASE")]
#[repr(u8)]
pub enum DataType {
    /// The floating-point type FP64.
    Fp64 = 0,
    /// The floating-point type FP32.
    Fp32 = 1,
    /// The floating-point type TF32.
    Tf32 = 2,
    /// The floating-point type HF32.
    Hf32 = 3,
    /// The floating-point type FP16.
    Fp16 = 4,
    /// The floating-point type BF16.
    Bf16 = 5,
    /// The floating-point type HiF8.
    #[strum(serialize = "HiF8")]
    HiF8 = 6,
    /// The floating-point type E4M3.
    E4m3 = 7,
    /// The floating-point type E5M2.
    E5m2 = 8,
    /// The floating-point type E3M2.
    E3m2 = 9,
    /// The floating-point type E2M3.
    E2m3 = 10,
    /// The floating-point type E2M1X2.
    E2m1X2 = 11,
    /// The floating-point type E1M2X2.
    E1m2X2 = 12,
    /// The floating-point type E8M0.
    E8m0 = 13,
    /// The floating-point type HiF4X2.
    #[strum(serialize = "HiF4X2")]
    HiF4X2 = 14,
    /// The signed integer type S64.
    S64 = 16,
    /// The signed integer type S32.
    S32 = 17,
    /// The signed integer type S16.
    S16 = 18,
    /// The signed integer type S8.
    S8 = 19,
    /// The signed integer type S4X2.
    S4X2 = 20,
    /// The unsigned integer type U64.
    U64 = 24,
    /// The unsigned integer type U32.
    U32 = 25,
    /// The unsigned integer type U16.
    U16 = 26,
    /// The unsigned integer type U8.
    U8 = 27,
    /// The unsigned integer type U4X2.
    U4X2 = 28,
}

impl DataType {
    /// Every type, in order of code.
    pub const ALL: [Self; Self::VARIANTS.len()] =
        *Self::VARIANTS.first_chunk().expect("the lengths are equal");

    /// Returns the type with the DataType `code`, or `None` if `code` is reserved.
    pub const fn from_code(code: u8) -> Option<Self> {
        Self::from_repr(code)
    }

    /// Returns the type's name in assembly and vector files.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the width in bits of one element in a tile.
    pub const fn get_bit_width(self) -> u32 {
        match self {
            Self::Fp64 | Self::S64 | Self::U64 => 64,
            Self::Fp32 | Self::Tf32 | Self::Hf32 | Self::S32 | Self::U32 => 32,
            Self::Fp16 | Self::Bf16 | Self::S16 | Self::U16 => 16,
            Self::HiF8
            | Self::E4m3
            | Self::E5m2
            | Self::E3m2
            | Self::E2m3
            | Self::E8m0
            | Self::S8
            | Self::U8 => 8,
            Self::E2m1X2 | Self::E1m2X2 | Self::HiF4X2 | Self::S4X2 | Self::U4X2 => 4,
        }
    }

    /// Returns the DataType code.
    pub const fn to_code(self) -> u8 {
        self as u8
    }

    /// Returns the type called `name`, matched case-insensitively.
    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// Returns whether this is one of the 15 floating-point types.
    pub const fn is_float(self) -> bool {
        self.to_code() < Self::S64.to_code()
    }

    /// Returns whether this is a signed integer type.
    pub const fn is_signed_integer(self) -> bool {
        !self.is_float() && self.to_code() < Self::U64.to_code()
    }
}
