//! The forms of the indexed unit: the gathers and scatters, TPREFETCH, GMOV and `B.HINT`.

use super::DataType::{E1m2X2, E2m1X2, Fp64, HiF4X2, S4X2, S8, S64, U4X2, U8, U64};
use super::schema::{BINARY, TERNARY, UNARY, new_roles};
use super::{AttributeSet, BindingRoles, DimensionMode, INDEX_TYPES, IorPresence, Schema, TypeSet};

/// The maximum of LB0 * LB1 in a gather, a scatter or TPREFETCH.
pub const MAX_LANES: u32 = 32768;
/// The types of the index tile of a gather or a scatter.
pub const LANE_INDEX_TYPES: TypeSet = INDEX_TYPES.union(TypeSet::from_types(&[S8, U8, S4X2, U4X2]));

const FOUR_BIT_TYPES: TypeSet = TypeSet::from_types(&[E2m1X2, E1m2X2, HiF4X2, S4X2, U4X2]);
const DOUBLE_WORD_TYPES: TypeSet = TypeSet::from_types(&[Fp64, S64, U64]);
const SCATTER: &[BindingRoles] = &[new_roles(2, false)];
const MASKED_SCATTER: &[BindingRoles] = &[new_roles(2, false), new_roles(1, false)];

/// An operation of the indexed unit. The discriminant is the function: bits 24:20 of its `BSTART`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray, strum::FromRepr)]
#[repr(u8)]
pub enum IndexedForm {
    /// TPREFETCH, which only checks that its footprint is readable.
    Prefetch = 3,
    /// MGATHER. The source is the index tile.
    Gather = 4,
    /// MSCATTER. The sources are the data and the index tile.
    Scatter = 5,
    /// MGATHER.MASK. The sources are the index tile and the predicate.
    MaskedGather = 6,
    /// MSCATTER.MASK. The sources are the data, the index tile and the predicate.
    MaskedScatter = 7,
    /// MGATHER.CAS. The sources are the index tile, the expected values and the replacements.
    CompareAndSwap = 8,
    /// GMOV, which copies a peer PE's payload.
    PeerMove = 13,
}

/// The position of each operand of a gather or a scatter among its sources.
#[derive(Clone, Copy, Debug)]
pub struct LaneRoles {
    /// The index tile.
    pub indices: usize,
    /// The predicate of a masked form.
    pub predicate: Option<usize>,
    /// The values that the lanes store: a scatter's data, or the replacements of a CAS.
    pub stored: Option<usize>,
    /// The values with which a CAS compares memory.
    pub expected: Option<usize>,
}

impl IndexedForm {
    /// Every form, in order of function.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the form with `function`, if it is assigned.
    pub const fn from_function(function: u8) -> Option<Self> {
        Self::from_repr(function)
    }

    /// Returns the index of the form in [`IndexedForm::ALL`].
    pub fn get_index(self) -> usize {
        Self::ALL.iter().position(|&form| form == self).expect("`ALL` has every form")
    }

    /// Returns the mnemonic.
    pub const fn get_name(self) -> &'static str {
        match self {
            Self::Prefetch => "TPREFETCH",
            Self::Gather => "MGATHER",
            Self::Scatter => "MSCATTER",
            Self::MaskedGather => "MGATHER.MASK",
            Self::MaskedScatter => "MSCATTER.MASK",
            Self::CompareAndSwap => "MGATHER.CAS",
            Self::PeerMove => "GMOV",
        }
    }

    /// Returns whether the form is MSCATTER or MSCATTER.MASK.
    pub const fn is_scatter(self) -> bool {
        matches!(self, Self::Scatter | Self::MaskedScatter)
    }

    /// Returns the roles of the sources, or `None` if the form is not a gather or a scatter.
    pub const fn get_lane_roles(self) -> Option<LaneRoles> {
        let (indices, predicate, stored, expected) = match self {
            Self::Prefetch | Self::PeerMove => return None,
            Self::Gather => (0, None, None, None),
            Self::MaskedGather => (0, Some(1), None, None),
            Self::CompareAndSwap => (0, None, Some(2), Some(1)),
            Self::Scatter => (1, None, Some(0), None),
            Self::MaskedScatter => (1, Some(2), Some(0), None),
        };
        Some(LaneRoles { indices, predicate, stored, expected })
    }

    /// Returns the legal `BSTART` types.
    pub const fn get_legal_types(self) -> TypeSet {
        match self {
            Self::Prefetch | Self::PeerMove => TypeSet::ALL.difference(DOUBLE_WORD_TYPES),
            _ => TypeSet::ALL.difference(FOUR_BIT_TYPES),
        }
    }

    /// Returns the operand schema.
    pub const fn get_schema(self) -> Schema {
        const LAYOUT: AttributeSet = AttributeSet::LAYOUT;
        const PADDED: AttributeSet = LAYOUT.union(AttributeSet::PAD);
        let (bindings, attributes) = match self {
            Self::Prefetch => return Schema::new(&[], DimensionMode::Defaulted, LAYOUT).with_scalar_count(2),
            Self::PeerMove => return Schema::new(UNARY, DimensionMode::Absent, LAYOUT).with_scalar_count(1),
            Self::Gather => (UNARY, PADDED),
            Self::MaskedGather => (BINARY, PADDED),
            Self::CompareAndSwap => (TERNARY, PADDED),
            Self::Scatter => (SCATTER, LAYOUT),
            Self::MaskedScatter => (MASKED_SCATTER, LAYOUT),
        };
        Schema::new(bindings, DimensionMode::Explicit, attributes)
            .with_scalar_count(1)
            .with_ior_presence(IorPresence::Required)
    }
}

/// The fields of an ordinary `B.HINT`, none of which affects a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hint {
    /// Whether the block's branch is likely to be taken.
    pub is_likely: bool,
    /// Whether `is_likely` is valid.
    pub has_prediction: bool,
    /// The 12-bit prefetch size.
    pub prefetch_size: u16,
    /// The temperature, from 0 (none) to 3 (hot).
    pub temperature: u8,
}
