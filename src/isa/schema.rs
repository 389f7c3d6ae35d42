//! An operation's requirements on its block: bindings, dimensions, attributes and types.

use super::DataType;

/// A set of element types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeSet(u32);

impl TypeSet {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// All 25 types.
    pub const ALL: Self = Self::from_types(&DataType::ALL);

    /// Returns the set that contains `types`.
    pub const fn from_types(types: &[DataType]) -> Self {
        match types {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << first.to_code() | Self::from_types(rest).0),
        }
    }

    /// Returns the types that are in `self` or in `other`.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Returns the types that are in `self` and not in `other`.
    pub const fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Returns whether `ty` is in the set.
    pub const fn contains(self, ty: DataType) -> bool {
        self.0 >> ty.to_code() & 1 != 0
    }

    /// Returns the types in the set, in order of DataType code.
    pub fn iter(self) -> impl Iterator<Item = DataType> + Clone {
        DataType::ALL.into_iter().filter(move |&ty| self.contains(ty))
    }
}

/// A set of `B.DATR` fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttributeSet(u8);

bitflags::bitflags! {
    impl AttributeSet: u8 {
        /// The CMode field.
        const COMPARISON = 1;
        /// The PadValueOrByteId field.
        const PAD = 2;
        /// The Sat field.
        const SATURATE = 4;
        /// The Canonicalize field.
        const CANONICALIZE = 8;
        /// The DataType field.
        const TYPE = 16;
        /// The RMode field.
        const ROUNDING = 32;
        /// The Layout field.
        const LAYOUT = 64;
    }
}

/// The operand roles that one `B.IOT` binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingRoles {
    /// The number of source tiles.
    pub source_count: u8,
    /// Whether the `B.IOT` binds a destination tile.
    pub has_destination: bool,
}

/// Whether a block may or must have a `B.IOR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IorPresence {
    /// `B.IOR` is optional. Without it, the scalar inputs have their default values.
    Optional,
    /// `B.IOR` is illegal, even if it names only the GPR `zero`.
    Forbidden,
    /// `B.IOR` is required.
    Required,
}

/// The interpretation of a block's dimensions LB0, LB1 and LB2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DimensionMode {
    /// LB0, LB1 and LB2 are the valid columns, valid rows and columns. LB0 is required, LB1 defaults
    /// to 1 and LB2 to LB0, and none may be zero.
    Explicit,
    /// As `Explicit`, but a dimension that is omitted or zero is inherited from the first source.
    Inherited,
    /// As `Explicit`, but LB0 defaults to 1.
    Defaulted,
    /// LB0 is the width of a sort group: at most 64, and 32 if omitted or zero. LB1 and LB2 must be omitted.
    GroupWidth,
    /// All three dimensions must be omitted.
    Absent,
    /// The dimensions are not read.
    Ignored,
}

/// The required structure of a legal block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schema {
    /// The roles of each `B.IOT`, in order.
    pub bindings: &'static [BindingRoles],
    /// Whether the same operands may be distributed over the `B.IOT`s in any other way.
    pub any_arrangement: bool,
    /// The number of `B.IOR` sources that the operation reads.
    pub scalar_count: u8,
    /// Whether the block may or must have a `B.IOR`.
    pub ior_presence: IorPresence,
    /// The interpretation of the dimensions.
    pub dimensions: DimensionMode,
    /// The `B.DATR` fields that may be nonzero.
    pub attributes: AttributeSet,
}

pub(super) const fn new_roles(source_count: u8, has_destination: bool) -> BindingRoles {
    BindingRoles { source_count, has_destination }
}

pub(super) const NULLARY: &[BindingRoles] = &[new_roles(0, true)];
pub(super) const UNARY: &[BindingRoles] = &[new_roles(1, true)];
pub(super) const BINARY: &[BindingRoles] = &[new_roles(2, true)];
pub(super) const TERNARY: &[BindingRoles] = &[new_roles(2, false), new_roles(1, true)];
pub(super) const TWO_RESULTS: &[BindingRoles] = &[new_roles(1, true), new_roles(0, true)];

impl Schema {
    /// The schema of a standard block, which reads no operand, dimension or attribute.
    pub const STD: Self = Self::new(&[], DimensionMode::Ignored, AttributeSet::all());
    /// The schema of an ordinary Local TLOAD. The scalars are the base address and the row stride.
    pub const TLOAD: Self = Self::new(NULLARY, DimensionMode::Defaulted, AttributeSet::LAYOUT)
        .with_scalar_count(2)
        .with_any_arrangement();
    /// The schema of an ordinary Local TSTORE. The scalars are the base address and the row stride.
    pub const TSTORE: Self =
        Self::new(&[new_roles(1, false)], DimensionMode::Inherited, AttributeSet::LAYOUT)
            .with_scalar_count(2)
            .with_any_arrangement();
    /// The schema of a Local TMOV.
    pub const TMOV: Self =
        Self::new(UNARY, DimensionMode::Inherited, AttributeSet::LAYOUT).with_any_arrangement();

    /// The schema of a matrix block, without the bindings and scalars, which its `MatrixSignature` determines.
    pub const MATRIX: Self = Self::new(
        &[],
        DimensionMode::Defaulted,
        AttributeSet::TYPE.union(AttributeSet::ROUNDING).union(AttributeSet::SATURATE),
    )
    .with_any_arrangement();

    pub(super) const fn new(
        bindings: &'static [BindingRoles],
        dimensions: DimensionMode,
        attributes: AttributeSet,
    ) -> Self {
        Self {
            bindings,
            any_arrangement: false,
            scalar_count: 0,
            ior_presence: IorPresence::Optional,
            dimensions,
            attributes,
        }
    }

    pub(super) const fn with_any_arrangement(self) -> Self {
        Self { any_arrangement: true, ..self }
    }

    pub(super) const fn with_scalar_count(self, scalar_count: u8) -> Self {
        Self { scalar_count, ..self }
    }

    pub(super) const fn with_ior_presence(self, ior_presence: IorPresence) -> Self {
        Self { ior_presence, ..self }
    }

    /// Returns the number of source tiles.
    pub fn count_sources(&self) -> usize {
        self.bindings.iter().map(|roles| usize::from(roles.source_count)).sum()
    }

    /// Returns the number of destination tiles.
    pub fn count_destinations(&self) -> usize {
        self.bindings.iter().filter(|roles| roles.has_destination).count()
    }
}
