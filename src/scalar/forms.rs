//! The table of scalar forms, from which the decoder, the assembler and the disassembler work.

use super::instruction::BitFieldOperation::*;
use super::instruction::Condition::*;
use super::instruction::Operation::{self, *};
use super::operand::ModifierSet::*;
use super::operand::Operand::{self, *};
use super::operand::{Anchor, ImmediateField};
use crate::isa::DataType::{Fp32, Fp64};

/// One encoding of a scalar instruction.
#[derive(Debug)]
pub(super) struct ScalarForm {
    pub mnemonic: &'static str,
    pub mask: u64,
    /// The fixed bits, which also give the length.
    pub pattern: u64,
    pub operation: Operation,
    /// The operands, in the order of the assembly syntax.
    pub operands: &'static [Operand],
}

const fn new_form(
    mnemonic: &'static str,
    mask: u64,
    pattern: u64,
    operation: Operation,
    operands: &'static [Operand],
) -> ScalarForm {
    ScalarForm { mnemonic, mask, pattern, operation, operands }
}

const fn immediate(pieces: [(u8, u8); 2], is_signed: bool, scale: u8, anchor: Anchor) -> Operand {
    Immediate(ImmediateField { pieces, is_signed, scale, anchor })
}

const fn unsigned(low: u8, width: u8) -> Operand {
    immediate([(low, width), (0, 0)], false, 0, Anchor::Zero)
}

const fn signed(low: u8, width: u8, scale: u8) -> Operand {
    immediate([(low, width), (0, 0)], true, scale, Anchor::Zero)
}

const fn load_offset(scale: u8) -> Operand {
    signed(20, 12, scale)
}

const fn store_offset(scale: u8) -> Operand {
    immediate([(25, 7), (7, 5)], true, scale, Anchor::Zero)
}

const fn return_label(low: u8, width: u8) -> Operand {
    immediate([(low, width), (0, 0)], false, 1, Anchor::Instruction)
}

const LEFT: Operand = Source(0, 15);
const RIGHT: Operand = Source(1, 20);
const THIRD: Operand = Source(2, 27);
const DATA: Operand = Source(2, 15);
const BASE: Operand = Source(0, 20);
const C_LEFT: Operand = Source(0, 6);
const C_RIGHT: Operand = Source(1, 11);
const RESULT: Operand = Destination(7);
const PUSH: Operand = FixedDestination(31);
const LINK: Operand = FixedDestination(10);
const UIMM12: Operand = unsigned(20, 12);
const SIMM12: Operand = signed(20, 12, 0);
const UPPER: Operand = immediate([(12, 20), (0, 0)], true, 12, Anchor::Page);
const PAGE_OFFSET: Operand = immediate([(12, 20), (0, 0)], true, 12, Anchor::RelativePage);
const JUMP_LABEL: Operand = immediate([(15, 17), (7, 5)], true, 1, Anchor::Instruction);
const LOAD_LABEL: Operand = immediate([(15, 17), (0, 0)], true, 2, Anchor::AlignedInstruction);
const STORE_LABEL: Operand = immediate([(20, 12), (7, 5)], true, 2, Anchor::AlignedInstruction);

/// The first form that matches a word decodes it: `setret` is `addtpc` or `c.movi` with the destination `ra`.
#[rustfmt::skip]
pub(super) static SCALAR_FORMS: &[ScalarForm] = &[
    new_form("c.setret", 0xf83f, 0x5016, Add, &[return_label(6, 5), LINK]),
    new_form("setret", 0x00000fff, 0x00000507, Add, &[return_label(12, 20), LINK]),
    new_form("acrc", 0xff0fffff, 0x0000302b, SystemCall, &[unsigned(20, 4)]),
    new_form("add", 0x0000707f, 0x00000005, Add, &[LEFT, RIGHT, Modifier(Arithmetic), Shift, RESULT]),
    new_form("addi", 0x0000707f, 0x00000015, Add, &[LEFT, UIMM12, RESULT]),
    new_form("addiw", 0x0000707f, 0x00000035, AddWord, &[LEFT, UIMM12, RESULT]),
    new_form("addtpc", 0x0000007f, 0x00000007, Add, &[PAGE_OFFSET, RESULT]),
    new_form("addw", 0x0000707f, 0x00000025, AddWord, &[LEFT, RIGHT, Modifier(Arithmetic), Shift, RESULT]),
    new_form("and", 0x0000707f, 0x00002005, And, &[LEFT, RIGHT, Modifier(Bitwise), Shift, RESULT]),
    new_form("andi", 0x0000707f, 0x00002015, And, &[LEFT, SIMM12, RESULT]),
    new_form("andiw", 0x0000707f, 0x00002035, AndWord, &[LEFT, SIMM12, RESULT]),
    new_form("andw", 0x0000707f, 0x00002025, AndWord, &[LEFT, RIGHT, Modifier(Bitwise), Shift, RESULT]),
    new_form("bcnt", 0x0000707f, 0x00006067, BitField(CountOnes), &[LEFT, FieldOffset, FieldWidth, RESULT]),
    new_form("bic", 0x0000707f, 0x00002067, BitField(Clear), &[LEFT, FieldOffset, FieldWidth, RESULT]),
    new_form("bis", 0x0000707f, 0x00003067, BitField(Set), &[LEFT, FieldOffset, FieldWidth, RESULT]),
    new_form("bxs", 0x0000707f, 0x00000067, BitField(ExtractSigned), &[LEFT, FieldOffset, FieldWidth, RESULT]),
    new_form("bxu", 0x0000707f, 0x00001067, BitField(Extract), &[LEFT, FieldOffset, FieldWidth, RESULT]),
    new_form("c.add", 0x003f, 0x0008, Add, &[C_LEFT, C_RIGHT, PUSH]),
    new_form("c.addi", 0x003f, 0x000c, Add, &[C_LEFT, signed(11, 5, 0), PUSH]),
    new_form("c.and", 0x003f, 0x0028, And, &[C_LEFT, C_RIGHT, PUSH]),
    new_form("c.cmp.eqi", 0xf83f, 0x002c, Compare(Equal), &[Newest(0), signed(6, 5, 0), PUSH]),
    new_form("c.cmp.nei", 0xf83f, 0x082c, Compare(NotEqual), &[Newest(0), signed(6, 5, 0), PUSH]),
    new_form("c.ldi", 0x003f, 0x001a, LoadUnsigned(8), &[Open, C_LEFT, signed(11, 5, 3), Close, PUSH]),
    new_form("c.lwi", 0x003f, 0x000a, LoadSigned(4), &[Open, C_LEFT, signed(11, 5, 2), Close, PUSH]),
    new_form("c.movi", 0x003f, 0x0016, Add, &[signed(6, 5, 0), Destination(11)]),
    new_form("c.movr", 0x003f, 0x0006, Add, &[C_LEFT, Destination(11)]),
    new_form("c.or", 0x003f, 0x0038, Or, &[C_LEFT, C_RIGHT, PUSH]),
    new_form("c.sdi", 0x003f, 0x003a, Store(8), &[Newest(2), Open, C_LEFT, signed(11, 5, 3), Close]),
    new_form("c.setc.eq", 0x003f, 0x0026, SetCondition(Equal), &[C_LEFT, C_RIGHT]),
    new_form("c.setc.ne", 0x003f, 0x0036, SetCondition(NotEqual), &[C_LEFT, C_RIGHT]),
    new_form("c.setc.tgt", 0xf83f, 0x001c, SetTarget, &[C_LEFT]),
    new_form("c.sext.b", 0xf83f, 0x401c, BitField(ExtractSigned), &[C_LEFT, LowBits(8), PUSH]),
    new_form("c.sext.h", 0xf83f, 0x481c, BitField(ExtractSigned), &[C_LEFT, LowBits(16), PUSH]),
    new_form("c.sext.w", 0xf83f, 0x501c, BitField(ExtractSigned), &[C_LEFT, LowBits(32), PUSH]),
    new_form("c.slli", 0xf83f, 0x102c, ShiftLeft, &[Newest(0), unsigned(6, 5), PUSH]),
    new_form("c.srli", 0xf83f, 0x182c, ShiftRight, &[Newest(0), unsigned(6, 5), PUSH]),
    new_form("c.sub", 0x003f, 0x0018, Subtract, &[C_LEFT, C_RIGHT, PUSH]),
    new_form("c.swi", 0x003f, 0x002a, Store(4), &[Newest(2), Open, C_LEFT, signed(11, 5, 2), Close]),
    new_form("c.zext.b", 0xf83f, 0x581c, BitField(Extract), &[C_LEFT, LowBits(8), PUSH]),
    new_form("c.zext.h", 0xf83f, 0x601c, BitField(Extract), &[C_LEFT, LowBits(16), PUSH]),
    new_form("c.zext.w", 0xf83f, 0x681c, BitField(Extract), &[C_LEFT, LowBits(32), PUSH]),
    new_form("clz", 0x0000707f, 0x00005067, BitField(CountLeading), &[LEFT, FieldOffset, FieldWidth, RESULT]),
    new_form("cmp.and", 0xf800707f, 0x00002045, Compare(AnyCommonBit), &[LEFT, RIGHT, Modifier(Logical), RESULT]),
    new_form("cmp.andi", 0x0000707f, 0x00002055, Compare(AnyCommonBit), &[LEFT, SIMM12, RESULT]),
    new_form("cmp.eq", 0xf800707f, 0x00000045, Compare(Equal), &[LEFT, RIGHT, Modifier(Ordered), RESULT]),
    new_form("cmp.eqi", 0x0000707f, 0x00000055, Compare(Equal), &[LEFT, SIMM12, RESULT]),
    new_form("cmp.ge", 0xf800707f, 0x00005045, Compare(GreaterEqual), &[LEFT, RIGHT, Modifier(Ordered), RESULT]),
    new_form("cmp.gei", 0x0000707f, 0x00005055, Compare(GreaterEqual), &[LEFT, SIMM12, RESULT]),
    new_form("cmp.geu", 0xf800707f, 0x00007045, Compare(GreaterEqualUnsigned), &[LEFT, RIGHT, Modifier(Ordered), RESULT]),
    new_form("cmp.geui", 0x0000707f, 0x00007055, Compare(GreaterEqualUnsigned), &[LEFT, UIMM12, RESULT]),
    new_form("cmp.lt", 0xf800707f, 0x00004045, Compare(Less), &[LEFT, RIGHT, Modifier(Ordered), RESULT]),
    new_form("cmp.lti", 0x0000707f, 0x00004055, Compare(Less), &[LEFT, SIMM12, RESULT]),
    new_form("cmp.ltu", 0xf800707f, 0x00006045, Compare(LessUnsigned), &[LEFT, RIGHT, Modifier(Ordered), RESULT]),
    new_form("cmp.ltui", 0x0000707f, 0x00006055, Compare(LessUnsigned), &[LEFT, UIMM12, RESULT]),
    new_form("cmp.ne", 0xf800707f, 0x00001045, Compare(NotEqual), &[LEFT, RIGHT, Modifier(Ordered), RESULT]),
    new_form("cmp.nei", 0x0000707f, 0x00001055, Compare(NotEqual), &[LEFT, SIMM12, RESULT]),
    new_form("cmp.or", 0xf800707f, 0x00003045, Compare(AnyBit), &[LEFT, RIGHT, Modifier(Logical), RESULT]),
    new_form("cmp.ori", 0x0000707f, 0x00003055, Compare(AnyBit), &[LEFT, SIMM12, RESULT]),
    new_form("csel", 0x0000707f, 0x00000077, Select, &[THIRD, LEFT, RIGHT, Modifier(Selection), RESULT]),
    new_form("ctz", 0x0000707f, 0x00004067, BitField(CountTrailing), &[LEFT, FieldOffset, FieldWidth, RESULT]),
    new_form("div", 0xfe00707f, 0x00000057, Divide, &[LEFT, RIGHT, RESULT]),
    new_form("divu", 0xfe00707f, 0x00001057, DivideUnsigned, &[LEFT, RIGHT, RESULT]),
    new_form("divuw", 0xfe00707f, 0x00003057, DivideUnsignedWord, &[LEFT, RIGHT, RESULT]),
    new_form("divw", 0xfe00707f, 0x00002057, DivideWord, &[LEFT, RIGHT, RESULT]),
    new_form("feq.fd", 0xfe00707f, 0x0000005b, FloatEqual(Fp64), &[LEFT, RIGHT, RESULT]),
    new_form("feq.fs", 0xfe00707f, 0x0200005b, FloatEqual(Fp32), &[LEFT, RIGHT, RESULT]),
    new_form("fmadd.fd", 0x0600707f, 0x0000404b, FloatMultiplyAdd(Fp64), &[LEFT, RIGHT, THIRD, RESULT]),
    new_form("fmadd.fs", 0x0600707f, 0x0200404b, FloatMultiplyAdd(Fp32), &[LEFT, RIGHT, THIRD, RESULT]),
    new_form("fmul.fd", 0xfe00707f, 0x0000204b, FloatMultiply(Fp64), &[LEFT, RIGHT, RESULT]),
    new_form("fmul.fs", 0xfe00707f, 0x0200204b, FloatMultiply(Fp32), &[LEFT, RIGHT, RESULT]),
    new_form("hl.bfi", 0xfe00707f000f, 0x0000204d000e, InsertBits, &[Source(0, 31), Source(1, 36), InsertedField, Destination(23)]),
    new_form("j", 0x0000707f, 0x00000037, Jump, &[JUMP_LABEL]),
    new_form("jr", 0x0000707f, 0x00006027, Jump, &[LEFT, store_offset(1)]),
    new_form("lb", 0x0000707f, 0x00000009, LoadSigned(1), &[Open, LEFT, RIGHT, Modifier(Address), Shift, Close, RESULT]),
    new_form("lb.pcr", 0x0000707f, 0x00000039, LoadSigned(1), &[Open, LOAD_LABEL, Close, RESULT]),
    new_form("lbi", 0x0000707f, 0x00000019, LoadSigned(1), &[Open, LEFT, load_offset(0), Close, RESULT]),
    new_form("lbu", 0x0000707f, 0x00004009, LoadUnsigned(1), &[Open, LEFT, RIGHT, Modifier(Address), Shift, Close, RESULT]),
    new_form("lbu.pcr", 0x0000707f, 0x00004039, LoadUnsigned(1), &[Open, LOAD_LABEL, Close, RESULT]),
    new_form("lbui", 0x0000707f, 0x00004019, LoadUnsigned(1), &[Open, LEFT, load_offset(0), Close, RESULT]),
    new_form("ld", 0x0000707f, 0x00003009, LoadUnsigned(8), &[Open, LEFT, RIGHT, Modifier(Address), Shift, Close, RESULT]),
    new_form("ld.pcr", 0x0000707f, 0x00003039, LoadUnsigned(8), &[Open, LOAD_LABEL, Close, RESULT]),
    new_form("ldi", 0x0000707f, 0x00003019, LoadUnsigned(8), &[Open, LEFT, load_offset(3), Close, RESULT]),
    new_form("ldi.u", 0x0000707f, 0x00003029, LoadUnsigned(8), &[Open, LEFT, load_offset(0), Close, RESULT]),
    new_form("lh", 0x0000707f, 0x00001009, LoadSigned(2), &[Open, LEFT, RIGHT, Modifier(Address), Shift, Close, RESULT]),
    new_form("lh.pcr", 0x0000707f, 0x00001039, LoadSigned(2), &[Open, LOAD_LABEL, Close, RESULT]),
    new_form("lhi", 0x0000707f, 0x00001019, LoadSigned(2), &[Open, LEFT, load_offset(1), Close, RESULT]),
    new_form("lhi.u", 0x0000707f, 0x00001029, LoadSigned(2), &[Open, LEFT, load_offset(0), Close, RESULT]),
    new_form("lhu", 0x0000707f, 0x00005009, LoadUnsigned(2), &[Open, LEFT, RIGHT, Modifier(Address), Shift, Close, RESULT]),
    new_form("lhu.pcr", 0x0000707f, 0x00005039, LoadUnsigned(2), &[Open, LOAD_LABEL, Close, RESULT]),
    new_form("lhui", 0x0000707f, 0x00005019, LoadUnsigned(2), &[Open, LEFT, load_offset(1), Close, RESULT]),
    new_form("lhui.u", 0x0000707f, 0x00005029, LoadUnsigned(2), &[Open, LEFT, load_offset(0), Close, RESULT]),
    new_form("lui", 0x0000007f, 0x00000017, Add, &[UPPER, RESULT]),
    new_form("lw", 0x0000707f, 0x00002009, LoadSigned(4), &[Open, LEFT, RIGHT, Modifier(Address), Shift, Close, RESULT]),
    new_form("lw.pcr", 0x0000707f, 0x00002039, LoadSigned(4), &[Open, LOAD_LABEL, Close, RESULT]),
    new_form("lwi", 0x0000707f, 0x00002019, LoadSigned(4), &[Open, LEFT, load_offset(2), Close, RESULT]),
    new_form("lwi.u", 0x0000707f, 0x00002029, LoadSigned(4), &[Open, LEFT, load_offset(0), Close, RESULT]),
    new_form("lwu", 0x0000707f, 0x00006009, LoadUnsigned(4), &[Open, LEFT, RIGHT, Modifier(Address), Shift, Close, RESULT]),
    new_form("lwu.pcr", 0x0000707f, 0x00006039, LoadUnsigned(4), &[Open, LOAD_LABEL, Close, RESULT]),
    new_form("lwui", 0x0000707f, 0x00006019, LoadUnsigned(4), &[Open, LEFT, load_offset(2), Close, RESULT]),
    new_form("lwui.u", 0x0000707f, 0x00006029, LoadUnsigned(4), &[Open, LEFT, load_offset(0), Close, RESULT]),
    new_form("madd", 0x0600707f, 0x00006047, MultiplyAdd, &[LEFT, RIGHT, THIRD, RESULT]),
    new_form("maddw", 0x0600707f, 0x00007047, MultiplyAddWord, &[LEFT, RIGHT, THIRD, RESULT]),
    new_form("max", 0xfe00707f, 0x0000405b, Max, &[LEFT, RIGHT, RESULT]),
    new_form("maxu", 0xfe00707f, 0x0800405b, MaxUnsigned, &[LEFT, RIGHT, RESULT]),
    new_form("min", 0xfe00707f, 0x0000505b, Min, &[LEFT, RIGHT, RESULT]),
    new_form("minu", 0xfe00707f, 0x0800505b, MinUnsigned, &[LEFT, RIGHT, RESULT]),
    new_form("mul", 0xfe00707f, 0x00000047, Multiply, &[LEFT, RIGHT, RESULT]),
    new_form("mulu", 0xfe00707f, 0x00001047, Multiply, &[LEFT, RIGHT, RESULT]),
    new_form("muluw", 0xfe00707f, 0x00003047, MultiplyWord, &[LEFT, RIGHT, RESULT]),
    new_form("mulw", 0xfe00707f, 0x00002047, MultiplyWord, &[LEFT, RIGHT, RESULT]),
    new_form("or", 0x0000707f, 0x00003005, Or, &[LEFT, RIGHT, Modifier(Bitwise), Shift, RESULT]),
    new_form("ori", 0x0000707f, 0x00003015, Or, &[LEFT, SIMM12, RESULT]),
    new_form("oriw", 0x0000707f, 0x00003035, OrWord, &[LEFT, SIMM12, RESULT]),
    new_form("orw", 0x0000707f, 0x00003025, OrWord, &[LEFT, RIGHT, Modifier(Bitwise), Shift, RESULT]),
    new_form("rem", 0xfe00707f, 0x00004057, Remainder, &[LEFT, RIGHT, RESULT]),
    new_form("remu", 0xfe00707f, 0x00005057, RemainderUnsigned, &[LEFT, RIGHT, RESULT]),
    new_form("remuw", 0xfe00707f, 0x00007057, RemainderUnsignedWord, &[LEFT, RIGHT, RESULT]),
    new_form("remw", 0xfe00707f, 0x00006057, RemainderWord, &[LEFT, RIGHT, RESULT]),
    new_form("rev", 0x0000707f, 0x00007067, BitField(ReverseBytes), &[LEFT, FieldOffset, FieldWidth, RESULT]),
    new_form("sb", 0x00007fff, 0x00000049, Store(1), &[THIRD, Open, LEFT, RIGHT, Modifier(Address), Scale(0), Close]),
    new_form("sb.pcr", 0x0000707f, 0x00000069, Store(1), &[DATA, Open, STORE_LABEL, Close]),
    new_form("sbi", 0x0000707f, 0x00000059, Store(1), &[DATA, Open, BASE, store_offset(0), Close]),
    new_form("scvtf.sd2fd", 0xfff0707f, 0x0000606b, IntegerToFloat(Fp64), &[LEFT, LowBits(64), RESULT]),
    new_form("scvtf.sw2fd", 0xfff0707f, 0x0200606b, IntegerToFloat(Fp64), &[LEFT, LowBits(32), RESULT]),
    new_form("scvtf.sh2fd", 0xfff0707f, 0x0400606b, IntegerToFloat(Fp64), &[LEFT, LowBits(16), RESULT]),
    new_form("scvtf.sb2fd", 0xfff0707f, 0x0600606b, IntegerToFloat(Fp64), &[LEFT, LowBits(8), RESULT]),
    new_form("scvtf.sd2fs", 0xfff0707f, 0x0800606b, IntegerToFloat(Fp32), &[LEFT, LowBits(64), RESULT]),
    new_form("scvtf.sw2fs", 0xfff0707f, 0x0a00606b, IntegerToFloat(Fp32), &[LEFT, LowBits(32), RESULT]),
    new_form("scvtf.sh2fs", 0xfff0707f, 0x0c00606b, IntegerToFloat(Fp32), &[LEFT, LowBits(16), RESULT]),
    new_form("scvtf.sb2fs", 0xfff0707f, 0x0e00606b, IntegerToFloat(Fp32), &[LEFT, LowBits(8), RESULT]),
    new_form("sd", 0x00007fff, 0x00003049, Store(8), &[THIRD, Open, LEFT, RIGHT, Modifier(Address), Scale(3), Close]),
    new_form("sd.pcr", 0x0000707f, 0x00003069, Store(8), &[DATA, Open, STORE_LABEL, Close]),
    new_form("sd.u", 0x00007fff, 0x00007049, Store(8), &[THIRD, Open, LEFT, RIGHT, Modifier(Address), Scale(0), Close]),
    new_form("sdi", 0x0000707f, 0x00003059, Store(8), &[DATA, Open, BASE, store_offset(3), Close]),
    new_form("sdi.u", 0x0000707f, 0x00007059, Store(8), &[DATA, Open, BASE, store_offset(0), Close]),
    new_form("setc.and", 0xf8007fff, 0x00002065, SetCondition(AnyCommonBit), &[LEFT, RIGHT, Modifier(Logical)]),
    new_form("setc.andi", 0x0000707f, 0x00002075, SetCondition(AnyCommonBit), &[LEFT, ShiftedImmediate(true)]),
    new_form("setc.eq", 0xf8007fff, 0x00000065, SetCondition(Equal), &[LEFT, RIGHT, Modifier(Ordered)]),
    new_form("setc.eqi", 0x0000707f, 0x00000075, SetCondition(Equal), &[LEFT, ShiftedImmediate(true)]),
    new_form("setc.ge", 0xf8007fff, 0x00005065, SetCondition(GreaterEqual), &[LEFT, RIGHT, Modifier(Ordered)]),
    new_form("setc.gei", 0x0000707f, 0x00005075, SetCondition(GreaterEqual), &[LEFT, ShiftedImmediate(true)]),
    new_form("setc.geu", 0xf8007fff, 0x00007065, SetCondition(GreaterEqualUnsigned), &[LEFT, RIGHT, Modifier(Ordered)]),
    new_form("setc.geui", 0x0000707f, 0x00007075, SetCondition(GreaterEqualUnsigned), &[LEFT, ShiftedImmediate(false)]),
    new_form("setc.lt", 0xf8007fff, 0x00004065, SetCondition(Less), &[LEFT, RIGHT, Modifier(Ordered)]),
    new_form("setc.lti", 0x0000707f, 0x00004075, SetCondition(Less), &[LEFT, ShiftedImmediate(true)]),
    new_form("setc.ltu", 0xf8007fff, 0x00006065, SetCondition(LessUnsigned), &[LEFT, RIGHT, Modifier(Ordered)]),
    new_form("setc.ltui", 0x0000707f, 0x00006075, SetCondition(LessUnsigned), &[LEFT, ShiftedImmediate(false)]),
    new_form("setc.ne", 0xf8007fff, 0x00001065, SetCondition(NotEqual), &[LEFT, RIGHT, Modifier(Ordered)]),
    new_form("setc.nei", 0x0000707f, 0x00001075, SetCondition(NotEqual), &[LEFT, ShiftedImmediate(true)]),
    new_form("setc.or", 0xf8007fff, 0x00003065, SetCondition(AnyBit), &[LEFT, RIGHT, Modifier(Logical)]),
    new_form("setc.ori", 0x0000707f, 0x00003075, SetCondition(AnyBit), &[LEFT, ShiftedImmediate(true)]),
    new_form("sh", 0x00007fff, 0x00001049, Store(2), &[THIRD, Open, LEFT, RIGHT, Modifier(Address), Scale(1), Close]),
    new_form("sh.pcr", 0x0000707f, 0x00001069, Store(2), &[DATA, Open, STORE_LABEL, Close]),
    new_form("sh.u", 0x00007fff, 0x00005049, Store(2), &[THIRD, Open, LEFT, RIGHT, Modifier(Address), Scale(0), Close]),
    new_form("shi", 0x0000707f, 0x00001059, Store(2), &[DATA, Open, BASE, store_offset(1), Close]),
    new_form("shi.u", 0x0000707f, 0x00005059, Store(2), &[DATA, Open, BASE, store_offset(0), Close]),
    new_form("sll", 0xfe00707f, 0x00007005, ShiftLeft, &[LEFT, RIGHT, RESULT]),
    new_form("slli", 0xfc00707f, 0x00007015, ShiftLeft, &[LEFT, unsigned(20, 6), RESULT]),
    new_form("slliw", 0xfe00707f, 0x00007035, ShiftLeftWord, &[LEFT, unsigned(20, 5), RESULT]),
    new_form("sllw", 0xfe00707f, 0x00007025, ShiftLeftWord, &[LEFT, RIGHT, RESULT]),
    new_form("sra", 0xfe00707f, 0x00006005, ShiftRightSigned, &[LEFT, RIGHT, RESULT]),
    new_form("srai", 0xfc00707f, 0x00006015, ShiftRightSigned, &[LEFT, unsigned(20, 6), RESULT]),
    new_form("sraiw", 0xfe00707f, 0x00006035, ShiftRightSignedWord, &[LEFT, unsigned(20, 5), RESULT]),
    new_form("sraw", 0xfe00707f, 0x00006025, ShiftRightSignedWord, &[LEFT, RIGHT, RESULT]),
    new_form("srl", 0xfe00707f, 0x00005005, ShiftRight, &[LEFT, RIGHT, RESULT]),
    new_form("srli", 0xfc00707f, 0x00005015, ShiftRight, &[LEFT, unsigned(20, 6), RESULT]),
    new_form("srliw", 0xfe00707f, 0x00005035, ShiftRightWord, &[LEFT, unsigned(20, 5), RESULT]),
    new_form("srlw", 0xfe00707f, 0x00005025, ShiftRightWord, &[LEFT, RIGHT, RESULT]),
    new_form("ssrget", 0x000ff07f, 0x0000003b, ReadSystemRegister, &[UIMM12, RESULT]),
    new_form("ssrset", 0x00007fff, 0x0000103b, WriteSystemRegister, &[LEFT, UIMM12]),
    new_form("sub", 0x0000707f, 0x00001005, Subtract, &[LEFT, RIGHT, Modifier(Arithmetic), Shift, RESULT]),
    new_form("subi", 0x0000707f, 0x00001015, Subtract, &[LEFT, UIMM12, RESULT]),
    new_form("subiw", 0x0000707f, 0x00001035, SubtractWord, &[LEFT, UIMM12, RESULT]),
    new_form("subw", 0x0000707f, 0x00001025, SubtractWord, &[LEFT, RIGHT, Modifier(Arithmetic), Shift, RESULT]),
    new_form("sw", 0x00007fff, 0x00002049, Store(4), &[THIRD, Open, LEFT, RIGHT, Modifier(Address), Scale(2), Close]),
    new_form("sw.pcr", 0x0000707f, 0x00002069, Store(4), &[DATA, Open, STORE_LABEL, Close]),
    new_form("sw.u", 0x00007fff, 0x00006049, Store(4), &[THIRD, Open, LEFT, RIGHT, Modifier(Address), Scale(0), Close]),
    new_form("swi", 0x0000707f, 0x00002059, Store(4), &[DATA, Open, BASE, store_offset(2), Close]),
    new_form("swi.u", 0x0000707f, 0x00006059, Store(4), &[DATA, Open, BASE, store_offset(0), Close]),
    new_form("xor", 0x0000707f, 0x00004005, Xor, &[LEFT, RIGHT, Modifier(Bitwise), Shift, RESULT]),
    new_form("xori", 0x0000707f, 0x00004015, Xor, &[LEFT, SIMM12, RESULT]),
    new_form("xoriw", 0x0000707f, 0x00004035, XorWord, &[LEFT, SIMM12, RESULT]),
    new_form("xorw", 0x0000707f, 0x00004025, XorWord, &[LEFT, RIGHT, Modifier(Bitwise), Shift, RESULT]),
];
