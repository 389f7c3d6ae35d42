//! The scalar state of one PE, and the execution of one instruction.

use super::error::Cause;
use super::instruction::{
    BitFieldOperation, Condition, Instruction, Operation, PUSH_T, PUSH_U, RightModifier, T_QUEUE, U_QUEUE,
};
use super::memory::ProgramMemory;
use super::operand::sign_extend;
use crate::isa::{BinaryOp, DataType, Flags, RoundingControl};
use crate::numeric;

/// GPR numbers.
pub(super) const SP: u8 = 1;
pub(super) const A0: u8 = 2;
pub(super) const RA: u8 = 10;

/// The system registers.
pub(super) const PE_INDEX_REGISTERS: [u64; 2] = [0x802, 0x26];
const THREAD_POINTER_REGISTER: u64 = 0;

/// The reason that execution does not continue with the next instruction.
#[derive(Debug)]
pub(super) enum Interruption {
    Jump(u64),
    /// `ACRC`, with its request type.
    SystemCall(u64),
    Fault(Box<Cause>),
}

impl From<Box<Cause>> for Interruption {
    fn from(cause: Box<Cause>) -> Self {
        Self::Fault(cause)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pe {
    pub index: u64,
    /// The values by source selector: the GPRs, then `t#1..t#4` and `u#1..u#4`.
    pub registers: [u64; 32],
    /// Bit *i* is set if selector 24 + *i* holds a value.
    pub queue_entries: u8,
    pub thread_pointer: u64,
    /// The result of the current block's `SETC`.
    pub condition: Option<bool>,
    /// The operand of the current block's `C.SETC.TGT`.
    pub target: Option<u64>,
}

impl Pe {
    #[inline(always)]
    pub fn read_register(&self, selector: u8) -> u64 {
        self.registers[usize::from(selector % 32)]
    }

    #[inline(always)]
    pub fn write_register(&mut self, selector: u8, value: u64) {
        match selector {
            1..T_QUEUE => self.registers[usize::from(selector)] = value,
            PUSH_T => self.push_value::<T_QUEUE>(value),
            PUSH_U => self.push_value::<U_QUEUE>(value),
            _ => {}
        }
    }

    #[inline(always)]
    fn push_value<const QUEUE: u8>(&mut self, value: u64) {
        let mut carried = value;
        for entry in &mut self.registers[usize::from(QUEUE)..][..4] {
            carried = std::mem::replace(entry, carried);
        }
        self.queue_entries |= (self.queue_entries << 1 | 1 << (QUEUE - T_QUEUE)) & 15 << (QUEUE - T_QUEUE);
    }

    #[inline(always)]
    pub fn execute_instruction(
        &mut self,
        instruction: &Instruction,
        memory: &mut ProgramMemory,
    ) -> Result<(), Interruption> {
        use Operation::*;
        if instruction.queue_reads & !self.queue_entries != 0 {
            return Err(Box::new(Cause::EmptyQueue).into());
        }
        let extend_word = |value: u64| value as i32 as u64;
        let (left, mut right) =
            (self.read_register(instruction.sources[0]), self.read_register(instruction.sources[1]));
        if instruction.modifier != RightModifier::Unchanged {
            right = modify_operand(instruction.modifier, right);
        }
        let right = (right << instruction.shift).wrapping_add(instruction.immediate);
        let read_third = || self.read_register(instruction.sources[2]);
        let result = match instruction.operation {
            Add => left.wrapping_add(right),
            AddWord => extend_word(left.wrapping_add(right)),
            Subtract => left.wrapping_sub(right),
            SubtractWord => extend_word(left.wrapping_sub(right)),
            And => left & right,
            AndWord => extend_word(left & right),
            Or => left | right,
            OrWord => extend_word(left | right),
            Xor => left ^ right,
            XorWord => extend_word(left ^ right),
            ShiftLeft => left << (right % 64),
            ShiftLeftWord => extend_word(left << (right % 32)),
            ShiftRight => left >> (right % 64),
            ShiftRightWord => extend_word(u64::from(left as u32) >> (right % 32)),
            ShiftRightSigned => (left as i64 >> (right % 64)) as u64,
            ShiftRightSignedWord => (left as i32 >> (right % 32)) as u64,
            Multiply => left.wrapping_mul(right),
            MultiplyWord => extend_word(left.wrapping_mul(right)),
            MultiplyAdd => left.wrapping_mul(right).wrapping_add(read_third()),
            MultiplyAddWord => extend_word(left.wrapping_mul(right).wrapping_add(read_third())),
            Divide => divide_signed(left, right).0,
            DivideWord => extend_word(divide_signed(extend_word(left), extend_word(right)).0),
            DivideUnsigned => left.checked_div(right).unwrap_or(0),
            DivideUnsignedWord => extend_word((left as u32).checked_div(right as u32).unwrap_or(0).into()),
            Remainder => divide_signed(left, right).1,
            RemainderWord => divide_signed(extend_word(left), extend_word(right)).1,
            RemainderUnsigned => left.checked_rem(right).unwrap_or(left),
            RemainderUnsignedWord => {
                extend_word((left as u32).checked_rem(right as u32).map_or(left, u64::from))
            }
            Max => (left as i64).max(right as i64) as u64,
            MaxUnsigned => left.max(right),
            Min => (left as i64).min(right as i64) as u64,
            MinUnsigned => left.min(right),
            Select => {
                if read_third() != 0 {
                    left
                } else {
                    right
                }
            }
            BitField(operation) => compute_bit_field(operation, left, instruction),
            InsertBits => {
                let (mask, offset) =
                    (u64::MAX >> (64 - instruction.field_width), instruction.field_offset.into());
                left & !mask.rotate_left(offset) | (right & mask).rotate_left(offset)
            }
            Compare(condition) => evaluate_condition(condition, left, right).into(),
            SetCondition(condition) => {
                self.condition = Some(evaluate_condition(condition, left, right));
                return Ok(());
            }
            SetTarget => {
                self.target = Some(left);
                return Ok(());
            }
            Jump => {
                return Err(
                    check_target(left.wrapping_add(right)).map_or_else(Into::into, Interruption::Jump)
                );
            }
            LoadSigned(size) => sign_extend(memory.load_value(left.wrapping_add(right), size)?, 8 * size),
            LoadUnsigned(size) => memory.load_value(left.wrapping_add(right), size)?,
            Store(size) => return Ok(memory.store_value(left.wrapping_add(right), size, read_third())?),
            FloatMultiply(ty) | FloatMultiplyAdd(ty) | FloatEqual(ty) | IntegerToFloat(ty) => {
                compute_float(instruction, ty, [left, right, read_third()])
            }
            ReadSystemRegister if PE_INDEX_REGISTERS.contains(&right) => self.index,
            ReadSystemRegister if right == THREAD_POINTER_REGISTER => self.thread_pointer,
            WriteSystemRegister if right == THREAD_POINTER_REGISTER => {
                self.thread_pointer = left;
                return Ok(());
            }
            ReadSystemRegister | WriteSystemRegister => {
                return Err(Box::new(Cause::SystemRegister(right)).into());
            }
            SystemCall => return Err(Interruption::SystemCall(right)),
        };
        self.write_register(instruction.destination, result);
        Ok(())
    }
}

/// Returns `target`, or the fault of a branch to it.
#[inline]
pub(super) fn check_target(target: u64) -> Result<u64, Box<Cause>> {
    if target.is_multiple_of(2) { Ok(target) } else { Err(Box::new(Cause::OddTarget(target))) }
}

#[inline]
fn modify_operand(modifier: RightModifier, value: u64) -> u64 {
    match modifier {
        RightModifier::Unchanged => value,
        RightModifier::SignExtend => value as i32 as u64,
        RightModifier::ZeroExtend => u64::from(value as u32),
        RightModifier::Negate => value.wrapping_neg(),
        RightModifier::Invert => !value,
    }
}

/// Returns the quotient and the remainder. A `divisor` of zero gives 0 and `dividend`.
fn divide_signed(dividend: u64, divisor: u64) -> (u64, u64) {
    let quotient = if divisor == 0 { 0 } else { (dividend as i64).wrapping_div(divisor as i64) as u64 };
    (quotient, dividend.wrapping_sub(quotient.wrapping_mul(divisor)))
}

#[inline]
fn evaluate_condition(condition: Condition, left: u64, right: u64) -> bool {
    match condition {
        Condition::Equal => left == right,
        Condition::NotEqual => left != right,
        Condition::Less => (left as i64) < right as i64,
        Condition::GreaterEqual => left as i64 >= right as i64,
        Condition::LessUnsigned => left < right,
        Condition::GreaterEqualUnsigned => left >= right,
        Condition::AnyCommonBit => left & right != 0,
        Condition::AnyBit => left | right != 0,
    }
}

/// Applies `operation` to the field of `instruction` in `value`. The field wraps from bit 63 to bit 0.
fn compute_bit_field(operation: BitFieldOperation, value: u64, instruction: &Instruction) -> u64 {
    let (offset, width) = (u32::from(instruction.field_offset), u32::from(instruction.field_width));
    let mask = u64::MAX >> (64 - width);
    let field = value.rotate_right(offset) & mask;
    match operation {
        BitFieldOperation::Extract => field,
        BitFieldOperation::ExtractSigned => sign_extend(field, instruction.field_width),
        BitFieldOperation::Clear => value & !mask.rotate_left(offset),
        BitFieldOperation::Set => value | mask.rotate_left(offset),
        BitFieldOperation::CountLeading => (field.leading_zeros() - (64 - width)).into(),
        BitFieldOperation::CountTrailing => field.trailing_zeros().min(width).into(),
        BitFieldOperation::CountOnes => field.count_ones().into(),
        BitFieldOperation::ReverseBytes if width.is_multiple_of(8) => field.swap_bytes() >> (64 - width),
        BitFieldOperation::ReverseBytes => 0,
    }
}

/// Computes a floating-point `instruction` whose result or sources have type `ty`. No form can read its flags.
#[inline(never)]
fn compute_float(instruction: &Instruction, ty: DataType, sources: [u64; 3]) -> u64 {
    let [left, right, addend] = sources.map(|bits| bits & u64::MAX >> (64 - ty.get_bit_width()));
    let flags = &mut Flags::default();
    match instruction.operation {
        Operation::FloatMultiply(_) => numeric::compute_binary(BinaryOp::Mul, ty, left, right, flags),
        Operation::FloatMultiplyAdd(_) => numeric::compute_fma(ty, left, right, addend, flags),
        Operation::FloatEqual(_) => {
            numeric::compare_elements(numeric::Comparison::Eq, ty, left, right, flags).into()
        }
        _ => {
            let integer = sign_extend(sources[0], instruction.field_width);
            numeric::convert_element(DataType::S64, ty, RoundingControl::ARITHMETIC, integer, flags)
        }
    }
}
