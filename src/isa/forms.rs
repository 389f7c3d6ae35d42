//! The table of all 76 command forms.

use super::Scope::{AfterShared, Decode, Execute, FallThrough};
use super::{Form, FormField, Scope};
use crate::profile::Units;

const MATRIX: Scope = Scope::Optional(Units::MATRIX);
const INDEXED: Scope = Scope::Optional(Units::INDEXED);

const fn new_form(
    mnemonic: &'static str,
    length: u8,
    mask: u64,
    pattern: u64,
    scope: Scope,
    fields: &'static [FormField],
) -> Form {
    Form { mnemonic, length, mask, pattern, scope, fields }
}

const fn new_field(name: &'static str, high: u8, low: u8) -> FormField {
    FormField::new(name, high, low)
}

/// Returns a one-bit field at bit `position`.
const fn new_bit(name: &'static str, position: u8) -> FormField {
    FormField::new(name, position, position)
}

const GPR_CODES: &[(u32, u32)] = &[(0, 23)];
const TYPE_CODES: &[(u32, u32)] = &[(0, 14), (16, 20), (24, 28)];
const TYPE_CODES_OR_NONE: &[(u32, u32)] = &[(0, 14), (16, 20), (24, 28), (31, 31)];

const DATA_TYPE: FormField = new_field("DataType", 31, 27).with_allowed(TYPE_CODES);
const DST_TILE: FormField = new_field("DstTile", 8, 7);
const FRAME_SIZE: FormField = new_field("uimm", 11, 7).with_low_piece(31, 25);
const LAST: FormField = new_bit("L", 19);
const LOCAL_SIZE: FormField = new_field("SizeCode", 18, 15).with_allowed(&[(1, 10)]);
const PE_MODE: FormField = new_field("PEMode", 11, 9);
const REG_SRC: FormField = new_field("RegSrc", 19, 15).with_allowed(GPR_CODES);
const REG_SRC0: FormField = new_field("RegSrc0", 19, 15);
const REG_SRC1: FormField = new_field("RegSrc1", 24, 20);
const REG_SRC2: FormField = new_field("RegSrc2", 31, 27);
const SIMM17: FormField = new_field("simm17", 31, 15);
const SRC_TILE0: FormField = new_field("SrcTile0", 25, 20);
const SRC_TILE1: FormField = new_field("SrcTile1", 31, 26);
const UIMM17: FormField = new_field("uimm17", 11, 7).with_low_piece(31, 20);

/// Every command form, at its index in the specification's catalogue.
#[rustfmt::skip]
pub static FORMS: [Form; 76] = [
    /*  0 */ new_form("B.CATR", 32, 0xfbf07fff, 0x00000023, Execute, &[
        new_bit("DR", 26), new_bit("trap", 19), new_bit("far", 18), new_bit("atom", 17), new_bit("aq", 16),
        new_bit("rl", 15),
    ]),
    /*  1 */ new_form("B.DATR", 32, 0x000c707f, 0x00001023, Execute, &[
        new_field("CMode", 31, 29).with_allowed(&[(0, 5)]), new_field("PadValueOrByteId", 28, 27),
        new_bit("Sat", 26), new_bit("Canonicalize", 25),
        new_field("DataType", 24, 20).with_allowed(TYPE_CODES_OR_NONE), new_field("RMode", 17, 15),
        new_field("Layout", 11, 7)
            .with_allowed(&[(0, 1), (3, 4), (6, 6), (8, 9), (17, 18), (20, 28), (30, 30)]),
    ]),
    /*  2 */ new_form("B.DIM", 32, 0x0000707f, 0x00002043, Execute, &[REG_SRC, UIMM17]),
    /*  3 */ new_form("B.DIM", 32, 0x0000707f, 0x00000043, Execute, &[REG_SRC, UIMM17]),
    /*  4 */ new_form("B.DIM", 32, 0x0000707f, 0x00001043, Execute, &[REG_SRC, UIMM17]),
    /*  5 */ new_form("B.HINT", 32, 0x00087fff, 0x00000033, INDEXED, &[
        new_bit("L/UL", 16), new_bit("V", 15), new_field("prefetch_size", 31, 20), new_field("temp", 18, 17),
    ]),
    /*  6 */ new_form("B.HINT", 32, 0xffff7fff, 0x00001033, INDEXED, &[new_bit("B/E", 15)]),
    /*  7 */ new_form("B.IOR", 32, 0x0600707f, 0x00000013, Execute, &[
        new_field("RegDst", 11, 7).with_allowed(GPR_CODES), REG_SRC0.with_allowed(GPR_CODES),
        REG_SRC1.with_allowed(GPR_CODES), REG_SRC2.with_allowed(GPR_CODES),
    ]),
    /*  8 */ new_form("B.IOT", 32, 0xfc00707f, 0x00005013, Execute, &[
        SRC_TILE0, LAST, LOCAL_SIZE, PE_MODE, DST_TILE,
    ]),
    /*  9 */ new_form("B.IOT", 32, 0x0007f07f, 0x00004013, Execute, &[SRC_TILE1, SRC_TILE0, LAST, PE_MODE]),
    /* 10 */ new_form("B.IOT", 32, 0x0000707f, 0x00004013, Execute, &[
        SRC_TILE1, SRC_TILE0, LAST, LOCAL_SIZE, PE_MODE, DST_TILE,
    ]),
    /* 11 */ new_form("B.IOT", 32, 0xfc07f07f, 0x00005013, Execute, &[SRC_TILE0, LAST, PE_MODE]),
    /* 12 */ new_form("B.IOT", 32, 0xfff0707f, 0x00006013, Execute, &[LAST, LOCAL_SIZE, PE_MODE, DST_TILE]),
    /* 13 */ new_form("BSTART", 32, 0x0000007f, 0x00000011, Decode, &[new_field("simm25", 31, 7)]),
    /* 14 */ new_form("BSTART", 32, 0x0000007f, 0x00000021, Decode, &[new_field("simm25", 31, 7)]),
    /* 15 */ new_form("BSTART.CALL", 32, 0xf83f000f, 0x50160002, Decode, &[
        new_field("simm12", 15, 4), new_field("uimm5", 26, 22),
    ]),
    /* 16 */ new_form("BSTART.ICALL", 32, 0xf83fffff, 0x50166001, Decode, &[new_field("uimm5", 26, 22)]),
    /* 17 */ new_form("BSTART.FP", 32, 0xffffffff, 0x00007101, Decode, &[]),
    /* 18 */ new_form("BSTART.FP", 32, 0x00007fff, 0x00003101, Decode, &[SIMM17]),
    /* 19 */ new_form("BSTART.FP", 32, 0xffffffff, 0x00005101, Decode, &[]),
    /* 20 */ new_form("BSTART.FP", 32, 0x00007fff, 0x00002101, Decode, &[SIMM17]),
    /* 21 */ new_form("BSTART.FP", 32, 0x00007fff, 0x00001101, Decode, &[SIMM17.with_allowed(&[(0, 0)])]),
    /* 22 */ new_form("BSTART.MGATHER", 32, 0x07ffffff, 0x00411181, INDEXED, &[DATA_TYPE]),
    /* 23 */ new_form("BSTART.MGATHER.CAS", 32, 0x07ffffff, 0x00811181, INDEXED, &[DATA_TYPE]),
    /* 24 */ new_form("BSTART.MGATHER.MASK", 32, 0x07ffffff, 0x00611181, INDEXED, &[DATA_TYPE]),
    /* 25 */ new_form("BSTART.MSCATTER.MASK", 32, 0x07ffffff, 0x00711181, INDEXED, &[DATA_TYPE]),
    /* 26 */ new_form("BSTART.MSCATTER", 32, 0x07ffffff, 0x00511181, INDEXED, &[DATA_TYPE]),
    /* 27 */ new_form("BSTART.STD", 32, 0x00007fff, 0x00003001, Decode, &[SIMM17]),
    /* 28 */ new_form("BSTART.STD", 32, 0x00007fff, 0x00001001, Execute, &[SIMM17.with_allowed(&[(0, 0)])]),
    /* 29 */ new_form("BSTART.STD", 32, 0xffffffff, 0x00007001, Decode, &[]),
    /* 30 */ new_form("BSTART.STD", 32, 0xffffffff, 0x00005001, Decode, &[]),
    /* 31 */ new_form("BSTART.STD", 32, 0x00007fff, 0x00002001, Decode, &[SIMM17]),
    /* 32 */ new_form("BSTART.SYS", 32, 0x00007fff, 0x00001081, Decode, &[SIMM17.with_allowed(&[(0, 0)])]),
    /* 33 */ new_form("BSTART.TEPL", 32, 0x000fffff, 0x00019181, Execute, &[
        DATA_TYPE, new_field("Mode", 26, 25), new_field("Function", 24, 20),
    ]),
    /* 34 */ new_form("BSTART.TGEMV", 32, 0x07ffffff, 0x01031181, MATRIX, &[DATA_TYPE]),
    /* 35 */ new_form("BSTART.TGEMV.ACC", 32, 0x07ffffff, 0x01231181, MATRIX, &[DATA_TYPE]),
    /* 36 */ new_form("BSTART.TGEMV.BIAS", 32, 0x07ffffff, 0x01131181, MATRIX, &[DATA_TYPE]),
    /* 37 */ new_form("BSTART.TGEMVMX", 32, 0x07ffffff, 0x01431181, MATRIX, &[DATA_TYPE]),
    /* 38 */ new_form("BSTART.TGEMVMX.ACC", 32, 0x07ffffff, 0x01631181, MATRIX, &[DATA_TYPE]),
    /* 39 */ new_form("BSTART.TGEMVMX.BIAS", 32, 0x07ffffff, 0x01531181, MATRIX, &[DATA_TYPE]),
    /* 40 */ new_form("BSTART.TLOAD", 32, 0x07ffffff, 0x00011181, Execute, &[DATA_TYPE]),
    /* 41 */ new_form("BSTART.TMATMUL", 32, 0x07ffffff, 0x00031181, MATRIX, &[DATA_TYPE]),
    /* 42 */ new_form("BSTART.TMATMUL.ACC", 32, 0x07ffffff, 0x00231181, MATRIX, &[DATA_TYPE]),
    /* 43 */ new_form("BSTART.TMATMUL.BIAS", 32, 0x07ffffff, 0x00131181, MATRIX, &[DATA_TYPE]),
    /* 44 */ new_form("BSTART.TMATMULMX", 32, 0x07ffffff, 0x00431181, MATRIX, &[DATA_TYPE]),
    /* 45 */ new_form("BSTART.TMATMULMX.ACC", 32, 0x07ffffff, 0x00631181, MATRIX, &[DATA_TYPE]),
    /* 46 */ new_form("BSTART.TMATMULMX.BIAS", 32, 0x07ffffff, 0x00531181, MATRIX, &[DATA_TYPE]),
    /* 47 */ new_form("BSTART.TMOV", 32, 0x07ffffff, 0x00211181, Execute, &[
        new_field("DataType", 31, 27).with_allowed(TYPE_CODES_OR_NONE),
    ]),
    /* 48 */ new_form("BSTART.GMOV", 32, 0x07ffffff, 0x00d11181, INDEXED, &[DATA_TYPE]),
    /* 49 */ new_form("BSTART.TPREFETCH", 32, 0x07ffffff, 0x00311181, INDEXED, &[DATA_TYPE]),
    /* 50 */ new_form("BSTART.TSTORE", 32, 0x07ffffff, 0x00111181, Execute, &[DATA_TYPE]),
    /* 51 */ new_form("BSTOP", 32, 0xffffffff, 0x00000001, Execute, &[]),
    /* 52 */ new_form("B.IOS", 32, 0xfc0871ff, 0x00001013, Execute, &[
        new_field("SharedTID", 25, 20), new_field("SizeCode", 18, 15).with_allowed(&[(0, 12)]), PE_MODE,
    ]),
    /* 53 */ new_form("C.B.DIMI", 16, 0x003f, 0x003c, Execute, &[
        new_field("LoopNest", 15, 14).with_allowed(&[(0, 2)]), new_field("imm8", 13, 6),
    ]),
    /* 54 */ new_form("C.BSTART", 16, 0x000f, 0x0004, Decode, &[new_field("simm12", 15, 4)]),
    /* 55 */ new_form("C.BSTART", 16, 0x000f, 0x0002, Decode, &[new_field("simm12", 15, 4)]),
    /* 56 */ new_form("C.BSTART.FP", 16, 0xc7ff, 0x0080, Decode, &[
        new_field("BrType", 13, 11).with_allowed(&[(1, 1), (5, 5), (7, 7)]),
    ]),
    /* 57 */ new_form("C.BSTART.STD", 16, 0xc7ff, 0x0000, FallThrough, &[
        new_field("BrType", 13, 11).with_allowed(&[(1, 1), (5, 5), (7, 7)]),
    ]),
    /* 58 */ new_form("C.BSTART.SYS", 16, 0xffff, 0x0840, Decode, &[]),
    /* 59 */ new_form("C.BSTOP", 16, 0xffff, 0x0000, Execute, &[]),
    /* 60 */ new_form("ERCOV", 32, 0x06007fff, 0x00003031, Decode, &[REG_SRC0, REG_SRC1, REG_SRC2]),
    /* 61 */ new_form("ESAVE", 32, 0x06007fff, 0x00002031, Decode, &[REG_SRC0, REG_SRC1, REG_SRC2]),
    /* 62 */ new_form("FENTRY", 32, 0x0000707f, 0x00000041, Decode, &[
        new_field("SrcBegin", 19, 15).with_allowed(&[(2, 23)]),
        new_field("SrcEnd", 24, 20).with_allowed(&[(2, 23)]), FRAME_SIZE,
    ]),
    /* 63 */ new_form("FEXIT", 32, 0x0000707f, 0x00001041, Decode, &[
        new_field("DstBegin", 19, 15).with_allowed(&[(2, 23)]),
        new_field("DstEnd", 24, 20).with_allowed(&[(2, 23)]), FRAME_SIZE,
    ]),
    /* 64 */ new_form("FRET.RA", 32, 0x0000707f, 0x00002041, Decode, &[
        new_field("DstBegin", 19, 15).with_allowed(&[(2, 23)]),
        new_field("DstEnd", 24, 20).with_allowed(&[(2, 23)]), FRAME_SIZE,
    ]),
    /* 65 */ new_form("FRET.STK", 32, 0x0000707f, 0x00003041, Decode, &[
        new_field("DstBegin", 19, 15).with_allowed(&[(10, 10)]),
        new_field("DstEnd", 24, 20).with_allowed(&[(2, 23)]), FRAME_SIZE,
    ]),
    /* 66 */ new_form("HL.QMT", 48, 0xe000707fffff, 0x0000007d000e, Decode, &[
        new_field("RegDst", 27, 23), new_field("SrcL", 35, 31), new_field("SrcR", 40, 36), new_bit("e", 41),
        new_bit("i", 44), new_bit("r", 42), new_bit("s", 43),
    ]),
    /* 67 */ new_form("HL.QPOP", 48, 0xf9f0707f07ff, 0x0000207d000e, Decode, &[
        new_field("RegDst0", 27, 23), new_field("RegDst1", 15, 11), new_field("SrcL", 35, 31),
        new_bit("e", 41), new_bit("r", 42),
    ]),
    /* 68 */ new_form("HL.QPUSH", 48, 0xf000707fffff, 0x0000107d000e, Decode, &[
        new_field("RegDst", 27, 23), new_field("SrcL", 35, 31), new_field("SrcR", 40, 36), new_bit("e", 41),
        new_bit("h", 43), new_bit("r", 42),
    ]),
    /* 69 */ new_form("MCOPY", 32, 0x06007fff, 0x00000031, Decode, &[
        REG_SRC0.with_allowed(GPR_CODES), REG_SRC1.with_allowed(GPR_CODES), REG_SRC2.with_allowed(GPR_CODES),
    ]),
    /* 70 */ new_form("MSET", 32, 0x06007fff, 0x00001031, Decode, &[
        REG_SRC0.with_allowed(GPR_CODES), REG_SRC1.with_allowed(GPR_CODES), REG_SRC2.with_allowed(GPR_CODES),
    ]),
    /* 71 */ new_form("XB", 32, 0x00007fff, 0x00006f81, Decode, &[
        new_field("ACR-ID", 24, 15), new_field("CROSS-BID", 31, 25),
    ]),
    /* 72 */ new_form("L.BSTOP", 64, 0xffffffffffffffff, 0x000000010000000f, Execute, &[]),
    /* 73 */ new_form("B.FPATR", 32, 0x00007c7f, 0x00002023, MATRIX, &[
        new_field("PreQuantMode", 31, 26).with_allowed(&[(0, 5), (12, 13), (16, 20), (23, 28), (32, 39)]),
        new_field("ReluMode", 25, 23).with_allowed(&[(0, 3)]),
        new_field("GroupNCode", 22, 19).with_allowed(&[(0, 9)]), new_bit("RowMaxEn", 18),
        new_bit("GroupMaxEn", 17), new_bit("RowMaxInit", 16), new_bit("MaxAbsEn", 15),
        new_field("Func", 14, 12).with_allowed(&[(2, 2)]),
        new_bit("ElementWiseEn", 11).with_allowed(&[(0, 0)]), new_bit("TransA", 7), new_bit("TransB", 8),
        new_bit("Reserved", 10).with_allowed(&[(0, 0)]), new_field("Opc1", 6, 4).with_allowed(&[(2, 2)]),
        new_field("Opcode", 3, 1).with_allowed(&[(1, 1)]), new_bit("W", 0).with_allowed(&[(1, 1)]),
        new_bit("CScaleEn", 9),
    ]),
    /* 74 */ new_form("B.SUBVIEW", 32, 0x0000787f, 0x00000053, AfterShared, &[
        new_bit("SrcSelect", 31), new_field("uimm11", 30, 20), REG_SRC,
        new_field("SizeCode", 10, 7).with_allowed(&[(1, 12)]),
    ]),
    /* 75 */ new_form("B.ASSEMBLE", 32, 0x0000707f, 0x00001053, AfterShared, &[
        new_bit("INIT", 31), new_field("uimm11", 30, 20), REG_SRC, new_bit("LAST", 11),
        new_field("ParentSizeCode", 10, 7).with_allowed(&[(0, 12)]),
    ]),
];
