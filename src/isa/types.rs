//! The basic types that all modules share. Each type's `Display` output is its syntax in vector files.

use super::DataType;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The number of processing elements in a core.
pub const PES: usize = 4;
/// The maximum number of tiles in one hand.
pub const HAND_DEPTH: u8 = 16;
/// The number of Shared registers.
pub const SHARED_REGISTERS: u8 = 64;

/// The order of a tile's elements in storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Layout {
    /// Row-major.
    #[strum(serialize = "ND")]
    Nd,
    /// Column-major.
    #[strum(serialize = "DN")]
    Dn,
    /// Fractals in the ZN order.
    #[strum(serialize = "ZN")]
    Zn,
    /// Fractals in the NZ order.
    #[strum(serialize = "NZ")]
    Nz,
    /// The CUBE layout with 16-row cells.
    M16,
    /// The CUBE layout with 32-row cells.
    M32,
    /// The CUBE layout with 8-column cells.
    N8,
}

impl Layout {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the value called `name`, matched case-insensitively.
    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// Returns the code on the ports.
    pub const fn to_code(self) -> u8 {
        match self {
            Self::Nd => 0,
            Self::Dn => 1,
            Self::Zn => 2,
            Self::Nz => 3,
            Self::M16 => 4,
            Self::M32 => 5,
            Self::N8 => 6,
        }
    }

    /// Returns the value whose code on the ports is `code`, if there is one.
    pub const fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            0 => Self::Nd,
            1 => Self::Dn,
            2 => Self::Zn,
            3 => Self::Nz,
            4 => Self::M16,
            5 => Self::M32,
            6 => Self::N8,
            _ => return None,
        })
    }
}

/// One of the four queues of Local tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Hand {
    /// The T hand.
    T,
    /// The U hand.
    U,
    /// The M hand.
    M,
    /// The N hand.
    N,
}

impl Hand {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the value called `name`, matched case-insensitively.
    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// Returns the code on the ports.
    pub const fn to_code(self) -> u8 {
        match self {
            Self::T => 0,
            Self::U => 1,
            Self::M => 2,
            Self::N => 3,
        }
    }

    /// Returns the value whose code on the ports is `code`, if there is one.
    pub const fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            0 => Self::T,
            1 => Self::U,
            2 => Self::M,
            3 => Self::N,
            _ => return None,
        })
    }
}

/// The reason that a command did not complete normally. `Unsupported` is not architectural: it marks a
/// command that another unit executes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Fault {
    /// The word is not a legal command.
    IllegalInstruction,
    /// The commands of a block are in an illegal order or number.
    BundleControl,
    /// An operand, attribute or type is illegal for the operation.
    TileLegality,
    /// A destination cannot be allocated.
    TileAllocation,
    /// An element in memory is misaligned.
    DataAlignment,
    /// A memory access is not permitted.
    DataPage,
    /// `B.CATR` requested a trap after the commit.
    BundlePostCommit,
    /// Another unit executes the command.
    Unsupported,
}

impl Fault {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the value called `name`, matched case-insensitively.
    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// Returns the code on the ports.
    pub const fn to_code(self) -> u8 {
        match self {
            Self::IllegalInstruction => 1,
            Self::BundleControl => 2,
            Self::TileLegality => 3,
            Self::TileAllocation => 4,
            Self::DataAlignment => 5,
            Self::DataPage => 6,
            Self::BundlePostCommit => 7,
            Self::Unsupported => 8,
        }
    }

    /// Returns the value whose code on the ports is `code`, if there is one.
    pub const fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            1 => Self::IllegalInstruction,
            2 => Self::BundleControl,
            3 => Self::TileLegality,
            4 => Self::TileAllocation,
            5 => Self::DataAlignment,
            6 => Self::DataPage,
            7 => Self::BundlePostCommit,
            8 => Self::Unsupported,
            _ => return None,
        })
    }

    /// Returns whether the fault reports an address.
    pub const fn has_address(self) -> bool {
        matches!(self, Self::DataAlignment | Self::DataPage)
    }
}

/// The element type of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TileType {
    /// Numeric elements of a data type.
    Data(DataType),
    /// Predicate elements of one bit each.
    Predicate,
}

impl TileType {
    /// Returns the width of one element in bits.
    pub const fn get_bit_width(self) -> u32 {
        match self {
            Self::Data(ty) => ty.get_bit_width(),
            Self::Predicate => 1,
        }
    }
}

impl fmt::Display for TileType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Data(ty) => ty.fmt(f),
            Self::Predicate => f.pad("PRED"),
        }
    }
}

/// A set of PEs. Bit *p* is PE *p*; in text PE0 is the leftmost digit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PeMask(pub u8);

impl PeMask {
    /// All four PEs.
    pub const ALL: Self = Self(0b1111);

    /// Returns whether `pe` is in the set.
    pub const fn contains(self, pe: usize) -> bool {
        self.0 >> pe & 1 != 0
    }

    /// Returns whether every PE of `other` is in the set.
    pub const fn is_superset_of(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    /// Returns the indices of the PEs in the set, in ascending order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let mut remaining = self.0 & Self::ALL.0;
        std::iter::from_fn(move || {
            let pe = (remaining != 0).then(|| remaining.trailing_zeros() as usize);
            remaining &= remaining.wrapping_sub(1);
            pe
        })
    }
}

impl fmt::Display for PeMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..PES).try_for_each(|pe| write!(f, "{}", u8::from(self.contains(pe))))
    }
}

/// The IEEE 754 exception flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags(pub u8);

bitflags::bitflags! {
    impl Flags: u8 {
        /// Invalid operation.
        const NV = 1;
        /// Division by zero.
        const DZ = 2;
        /// Overflow.
        const OF = 4;
        /// Underflow.
        const UF = 8;
        /// Inexact.
        const NX = 16;
    }
}

impl Flags {
    /// No flag.
    pub const NONE: Self = Self::empty();
    /// The names of the flags, indexed by bit position.
    pub const NAMES: [&'static str; 5] = {
        let flags = <Self as bitflags::Flags>::FLAGS;
        [flags[0].name(), flags[1].name(), flags[2].name(), flags[3].name(), flags[4].name()]
    };
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let raised: Vec<_> = self.iter_names().map(|(name, _)| name).collect();
        if raised.is_empty() { f.write_str("none") } else { f.write_str(&raised.join(" ")) }
    }
}

/// The architectural name of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TileName {
    /// A Local tile: its hand and its age. Age 0 is `#1`, the newest tile.
    Local(Hand, u8),
    /// A Shared register.
    Shared(u8),
}

impl TileName {
    /// Returns the Local tile that the six-bit source `selector` names.
    pub const fn from_selector(selector: u8) -> Self {
        Self::Local(Hand::from_code(selector >> 4 & 3).expect("every two-bit code is a hand"), selector & 15)
    }

    /// Returns the source selector of a Local tile, or 64 plus the number of a Shared register.
    pub const fn selector(self) -> u8 {
        match self {
            Self::Local(hand, age) => hand.to_code() << 4 | age,
            Self::Shared(register) => 64 | register,
        }
    }
}

impl fmt::Display for TileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(hand, age) => write!(f, "{hand}#{}", age + 1),
            Self::Shared(register) => write!(f, "S{register}"),
        }
    }
}

/// The encoding of one command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Word {
    /// The word, zero-extended.
    pub bits: u64,
    /// The length of the word in bits: 16, 32, 48 or 64.
    pub length: u8,
}

impl Word {
    /// Every valid word length, in bits.
    pub const LENGTHS: [u8; 4] = [16, 32, 48, 64];
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{:01$x}", self.bits, usize::from(self.length / 4))
    }
}
