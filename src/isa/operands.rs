//! The operands and attributes that header commands set for a block.

use super::{DataType, Hand, Layout, PeMask};

/// The names of the GPRs, indexed by register number.
pub const GPR_NAMES: [&str; 24] = [
    "zero", "sp", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "ra", "s0", "s1", "s2", "s3", "s4", "s5",
    "s6", "s7", "s8", "x0", "x1", "x2", "x3",
];

/// Returns the number of the GPR called `name`, matched case-insensitively.
pub fn gpr_from_name(name: &str) -> Option<u8> {
    GPR_NAMES.iter().position(|gpr_name| gpr_name.eq_ignore_ascii_case(name)).map(|number| number as u8)
}

/// The DataType code that names no type: `DTYPE_NONE`.
pub const NO_TYPE: u8 = 31;
/// The size in bytes of a cell, the unit of tile storage.
pub const CELL_BYTES: u32 = 128;
/// The size in bytes of each PE's Local storage, and of the Shared pool.
pub const POOL_BYTES: u32 = 256 * 1024;

/// Returns the capacity in bytes that the nonzero `size_code` encodes.
pub const fn decode_size_code(size_code: u8) -> u32 {
    (CELL_BYTES / 2) << size_code
}

/// The three-bit PEMode code, which selects the PEs that execute a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PeMode(pub u8);

impl PeMode {
    /// All four PEs.
    pub const ALL: Self = Self(7);
    const MASKS: [u8; 8] = [0, 0b0001, 0b0010, 0b0100, 0b1000, 0b0011, 0b0111, 0b1111];

    /// Returns the mask of the selected PEs.
    pub const fn to_mask(self) -> PeMask {
        PeMask(Self::MASKS[(self.0 & 7) as usize])
    }

    /// Returns the code that selects `mask`, or `None` for the eight masks that have no code.
    pub fn from_mask(mask: PeMask) -> Option<Self> {
        Self::MASKS.iter().position(|&candidate| candidate == mask.0).map(|code| Self(code as u8))
    }
}

/// `B.DATR`'s Layout field: a conversion from one layout to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LayoutCode(pub u8);

impl LayoutCode {
    /// The identity conversion, ND to ND.
    pub const NORM: Self = Self(0);

    /// Every assigned code, with its source and destination layouts.
    #[rustfmt::skip]
    pub const ALL: [(Self, Layout, Layout); 19] = {
        use Layout::{Dn, M16, M32, N8, Nd, Nz, Zn};
        [
            (Self(0), Nd, Nd), (Self(1), Nd, Dn), (Self(3), Nd, Zn), (Self(4), Nd, Nz),
            (Self(6), Dn, Nd), (Self(8), Dn, Zn), (Self(9), Dn, Nz),
            (Self(17), Zn, Nd), (Self(18), Zn, Dn), (Self(20), Zn, Nz),
            (Self(21), Nd, M32), (Self(22), Nd, M16), (Self(23), Nd, N8),
            (Self(24), M32, Nd), (Self(25), M16, Nd), (Self(26), N8, Nd),
            (Self(27), Nz, Nd), (Self(28), Nz, Dn), (Self(30), Nz, Zn),
        ]
    };

    /// Returns the code that converts layout `from` to layout `to`, or `None` if no code is assigned.
    pub fn from_layouts(from: Layout, to: Layout) -> Option<Self> {
        Self::ALL.iter().find(|entry| (entry.1, entry.2) == (from, to)).map(|entry| entry.0)
    }

    /// Returns the source and destination layouts, or `None` if the code is unassigned.
    pub fn to_layouts(self) -> Option<(Layout, Layout)> {
        Self::ALL.iter().find(|entry| entry.0 == self).map(|entry| (entry.1, entry.2))
    }
}

impl Layout {
    /// Returns whether this is one of the three layouts of 128-byte cells that the matrix unit reads.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::M16 | Self::M32 | Self::N8)
    }
}

/// The fields of `B.CATR`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ControlAttributes {
    /// The DR bit, which affects no result and is illegal in a standard block.
    pub dimension_reduction: bool,
    /// Whether the block raises `BundlePostCommit` after the commit.
    pub trap: bool,
    /// The `far` bit, which affects no result.
    pub far: bool,
    /// The `atom` bit, which affects no result.
    pub atomic: bool,
    /// Whether the block's memory accesses have acquire ordering.
    pub acquire: bool,
    /// Whether the block's memory accesses have release ordering.
    pub release: bool,
}

/// The fields of `B.DATR`. By default every field is zero, except that `ty` is `None`: the type is inherited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DataAttributes {
    /// The comparison mode, CMode: 0..=5.
    pub comparison: u8,
    /// The pad value code (zero, largest, most negative, undefined), or THISTOGRAM's byte index.
    pub pad: u8,
    /// The Sat bit, which enables saturation.
    pub saturate: bool,
    /// The Canonicalize bit.
    pub canonicalize: bool,
    /// The block's second data type. `None` is code 31, `DTYPE_NONE`.
    pub ty: Option<DataType>,
    /// The rounding mode, RMode: 0..=7.
    pub rounding: u8,
    /// The layout conversion.
    pub layout: LayoutCode,
}

/// The fields of `B.IOR`, which are GPR numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScalarBinding {
    /// The destination GPR. No tile operation writes a GPR, so this field is 0 in a legal block.
    pub destination: u8,
    /// The source GPRs. A source that the operation does not use must be 0.
    pub sources: [u8; 3],
}

/// The fields of `B.IOT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LocalBinding {
    /// The source selectors: see [`TileName::selector`](super::TileName::selector). `sources[1]` may be set
    /// only if `sources[0]` is set.
    pub sources: [Option<u8>; 2],
    /// The destination's hand and SizeCode. A binding with no source must have a destination.
    pub destination: Option<(Hand, u8)>,
    /// The PEs that execute the block.
    pub mode: PeMode,
    /// Whether this binding ends the block's sequence of bindings.
    pub last: bool,
}

/// The fields of `B.IOS`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SharedBinding {
    /// The number of the Shared register.
    pub register: u8,
    /// A destination's SizeCode, or 0 for a source.
    pub size_code: u8,
    /// The PEs that execute the block.
    pub mode: PeMode,
}

/// The fields of `B.SUBVIEW`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Subview {
    /// The index of the binding's source that the view modifies: 0 or 1.
    pub source: u8,
    /// The offset in cells, to which the value of `register` is added.
    pub offset: u16,
    /// The number of the GPR that is added to `offset`.
    pub register: u8,
    /// The view's SizeCode.
    pub size_code: u8,
}

/// The fields of `B.ASSEMBLE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Assemble {
    /// Whether this writer opens the generation.
    pub init: bool,
    /// The offset in cells, to which the value of `register` is added.
    pub offset: u16,
    /// The number of the GPR that is added to `offset`.
    pub register: u8,
    /// Whether this writer publishes the generation.
    pub last: bool,
    /// The parent's SizeCode if `init` is set, else 0.
    pub parent_size_code: u8,
}
