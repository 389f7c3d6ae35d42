//! A decoded scalar instruction, and the decoder.

use super::Dialect;
use super::forms::{SCALAR_FORMS, ScalarForm};
use crate::isa::asm::decode_length;
use crate::isa::{DataType, Word};

/// The source selectors of `t#1` and `u#1`.
pub(super) const T_QUEUE: u8 = 24;
pub(super) const U_QUEUE: u8 = 28;
/// The destination selectors that push to `t` and `u`.
pub(super) const PUSH_T: u8 = 31;
pub(super) const PUSH_U: u8 = 30;

/// The operation of an instruction. A `Word` operation sign-extends a 32-bit result. An access has its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Operation {
    Add,
    AddWord,
    Subtract,
    SubtractWord,
    And,
    AndWord,
    Or,
    OrWord,
    Xor,
    XorWord,
    ShiftLeft,
    ShiftLeftWord,
    ShiftRight,
    ShiftRightWord,
    ShiftRightSigned,
    ShiftRightSignedWord,
    Multiply,
    MultiplyWord,
    MultiplyAdd,
    MultiplyAddWord,
    Divide,
    DivideWord,
    DivideUnsigned,
    DivideUnsignedWord,
    Remainder,
    RemainderWord,
    RemainderUnsigned,
    RemainderUnsignedWord,
    Max,
    MaxUnsigned,
    Min,
    MinUnsigned,
    Select,
    BitField(BitFieldOperation),
    InsertBits,
    Compare(Condition),
    SetCondition(Condition),
    SetTarget,
    Jump,
    LoadSigned(u8),
    LoadUnsigned(u8),
    Store(u8),
    FloatMultiply(DataType),
    FloatMultiplyAdd(DataType),
    FloatEqual(DataType),
    IntegerToFloat(DataType),
    ReadSystemRegister,
    WriteSystemRegister,
    SystemCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Condition {
    Equal,
    NotEqual,
    Less,
    GreaterEqual,
    LessUnsigned,
    GreaterEqualUnsigned,
    AnyCommonBit,
    AnyBit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BitFieldOperation {
    Extract,
    ExtractSigned,
    Clear,
    Set,
    CountLeading,
    CountTrailing,
    CountOnes,
    ReverseBytes,
}

/// The conversion of the right source, before its shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RightModifier {
    Unchanged,
    SignExtend,
    ZeroExtend,
    Negate,
    Invert,
}

/// A predecoded instruction. Its right operand is `(modifier(sources[1]) << shift) + immediate`, and an absent
/// source is GPR 0, so that the register and immediate forms of an operation execute alike.
#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    pub operation: Operation,
    pub destination: u8,
    pub sources: [u8; 3],
    pub modifier: RightModifier,
    pub shift: u8,
    pub field_offset: u8,
    pub field_width: u8,
    /// Bit *i* is set if the instruction reads selector 24 + *i*.
    pub queue_reads: u8,
    /// Includes the instruction's address, if the form is PC-relative.
    pub immediate: u64,
    pub address: u64,
}

impl Instruction {
    /// Returns an instruction at `address` with no operands.
    pub fn new(operation: Operation, address: u64) -> Self {
        Self {
            operation,
            destination: 0,
            sources: [0; 3],
            modifier: RightModifier::Unchanged,
            shift: 0,
            field_offset: 0,
            field_width: 64,
            queue_reads: 0,
            immediate: 0,
            address,
        }
    }

    /// Decodes `word` at `address`. Returns `None` if it has no form in the table, or has a reserved field value.
    pub fn decode(word: Word, address: u64, dialect: Dialect) -> Option<Self> {
        let form = find_form(word)?;
        let mut instruction = Self::new(form.operation, address);
        for operand in form.operands {
            operand.decode(word.bits, dialect, &mut instruction)?;
        }
        for index in instruction.sources.into_iter().filter_map(|source| source.checked_sub(T_QUEUE)) {
            instruction.queue_reads |= 1 << index;
        }
        Some(instruction)
    }
}

/// Returns the form of `word`.
pub(super) fn find_form(word: Word) -> Option<&'static ScalarForm> {
    SCALAR_FORMS
        .iter()
        .find(|form| word.bits & form.mask == form.pattern && decode_length(form.pattern) == word.length)
}
