//! The arithmetic operations, comparisons, reductions and rounding modes.

use super::DataType;

/// An operation on two elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
pub enum BinaryOp {
    /// Addition.
    #[strum(serialize = "ADD")]
    Add,
    /// Subtraction.
    #[strum(serialize = "SUB")]
    Sub,
    /// Multiplication.
    #[strum(serialize = "MUL")]
    Mul,
    /// Division.
    #[strum(serialize = "DIV")]
    Div,
    /// Remainder.
    #[strum(serialize = "REM")]
    Rem,
    /// Bitwise AND.
    #[strum(serialize = "AND")]
    And,
    /// Bitwise OR.
    #[strum(serialize = "OR")]
    Or,
    /// Bitwise exclusive OR.
    #[strum(serialize = "XOR")]
    Xor,
    /// Left shift.
    #[strum(serialize = "SHL")]
    Shl,
    /// Right shift.
    #[strum(serialize = "SHR")]
    Shr,
    /// Maximum.
    #[strum(serialize = "MAX")]
    Max,
    /// Minimum.
    #[strum(serialize = "MIN")]
    Min,
}

impl BinaryOp {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// An operation on one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
pub enum UnaryOp {
    /// Absolute value.
    #[strum(serialize = "ABS")]
    Abs,
    /// Bitwise complement.
    #[strum(serialize = "NOT")]
    Not,
    /// Negation.
    #[strum(serialize = "NEG")]
    Neg,
    /// Natural exponential.
    #[strum(serialize = "EXP")]
    Exp,
    /// Natural logarithm.
    #[strum(serialize = "LOG")]
    Log,
    /// Reciprocal.
    #[strum(serialize = "RECIP")]
    Recip,
    /// Square root.
    #[strum(serialize = "SQRT")]
    Sqrt,
    /// Reciprocal square root.
    #[strum(serialize = "RSQRT")]
    Rsqrt,
    /// The maximum of the element and zero.
    #[strum(serialize = "RELU")]
    Relu,
}

impl UnaryOp {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A comparison. The discriminant is the CMode code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr)]
pub enum Comparison {
    /// Equal.
    #[strum(serialize = "EQ")]
    Eq,
    /// Not equal.
    #[strum(serialize = "NE")]
    Ne,
    /// Less than.
    #[strum(serialize = "LT")]
    Lt,
    /// Greater than.
    #[strum(serialize = "GT")]
    Gt,
    /// Less than or equal.
    #[strum(serialize = "LE")]
    Le,
    /// Greater than or equal.
    #[strum(serialize = "GE")]
    Ge,
}

impl Comparison {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A reduction of a row or a column to one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray)]
pub enum Reduction {
    /// Sum.
    #[strum(serialize = "SUM")]
    Sum,
    /// Maximum.
    #[strum(serialize = "MAX")]
    Max,
    /// Minimum.
    #[strum(serialize = "MIN")]
    Min,
    /// Product.
    #[strum(serialize = "PROD")]
    Prod,
    /// The index of the maximum.
    #[strum(serialize = "ARGMAX")]
    ArgMax,
    /// The index of the minimum.
    #[strum(serialize = "ARGMIN")]
    ArgMin,
}

impl Reduction {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// A rounding mode. The discriminant is the RMode code minus one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray, strum::IntoStaticStr)]
pub enum Rounding {
    /// To nearest, with ties to even.
    #[strum(serialize = "RNE")]
    NearestEven,
    /// Toward zero.
    #[strum(serialize = "RTZ")]
    TowardZero,
    /// Toward negative infinity.
    #[strum(serialize = "RDN")]
    Down,
    /// Toward positive infinity.
    #[strum(serialize = "RUP")]
    Up,
    /// To nearest, with ties away from zero.
    #[strum(serialize = "RNA")]
    NearestAway,
    /// To odd.
    #[strum(serialize = "RTO")]
    Odd,
    /// To nearest, with ties toward positive infinity.
    #[strum(serialize = "RHB")]
    NearestUp,
}

impl Rounding {
    /// Every value, in order of declaration.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the name in text.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Rounding {
    /// Returns the mode of the RMode `code`, or `None` for 0, which selects the operation's default mode.
    pub fn from_code(code: u8) -> Option<Self> {
        Self::ALL.get(usize::from(code.checked_sub(1)?)).copied()
    }

    /// Returns TCVT's default rounding mode for a conversion from type `from` to type `to`.
    pub const fn get_conversion_default(from: DataType, to: DataType) -> Self {
        if from.is_float() && !to.is_float() { Self::TowardZero } else { Self::NearestEven }
    }
}

/// The rounding mode of a conversion, and whether an out-of-range value saturates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RoundingControl {
    /// The rounding mode.
    pub rounding: Rounding,
    /// Whether an out-of-range value saturates: the Sat field of `B.DATR`.
    pub saturate: bool,
}

impl RoundingControl {
    /// The setting of all arithmetic operations: round to nearest even, without saturation.
    pub const ARITHMETIC: Self = Self { rounding: Rounding::NearestEven, saturate: false };
}
