//! Tests of values under each numeric choice, and of the slice path against the single-element path.

use super::bulk::{FLOAT_TYPES, assert_paths_match, gen_elements, pack_elements};
use crate::isa::DataType::{self, *};
use crate::isa::{Axis, BlockKind, Flags};
use crate::numeric::bulk::StridedRegion;
use crate::numeric::*;
use crate::profile::ModelProfile;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

const NEAREST: RoundingControl = RoundingControl::ARITHMETIC;
const PROFILES: [&str; 5] = [
    "subnormals=flush",
    "subnormals=flush-inputs nan=propagate reduction=tree",
    "subnormals=flush-results tininess=before float_to_int=saturate",
    "tininess=before reduction=tree",
    "nan=propagate",
];

fn parse_options(words: &str) -> NumericOptions {
    words.parse::<ModelProfile>().unwrap().get_numeric_options(BlockKind::Std)
}

/// Returns the result and the flags of `compute` under the choices `words`.
fn evaluate(words: &str, compute: impl Fn(NumericOptions, &mut Flags) -> u64) -> (u64, Flags) {
    let mut flags = Flags::NONE;
    (compute(parse_options(words), &mut flags), flags)
}

#[test]
fn tininess_decides_what_underflows_and_what_is_flushed() {
    let underflow = Flags::UF | Flags::NX;
    // (1 - 2^-20) * 2^-14 rounds to the smallest normal number, even with an unbounded exponent.
    let multiply = |options: NumericOptions, flags: &mut Flags| {
        options.compute_binary(BinaryOp::Mul, Fp16, 0x8401, 0x3bfe, flags)
    };
    assert_eq!(evaluate("subnormals=flush", multiply), (0x8400, Flags::NX));
    assert_eq!(evaluate("tininess=before", multiply), (0x8400, underflow));
    assert_eq!(evaluate("subnormals=flush tininess=before", multiply), (0x8000, underflow));
    // (1 - 2^-11) * 2^-14 is exact with an unbounded exponent, and otherwise rounds to 2^-14.
    let multiply = |options: NumericOptions, flags: &mut Flags| {
        options.compute_binary(BinaryOp::Mul, Fp16, 0x0400, 0x3bff, flags)
    };
    assert_eq!(evaluate("", multiply), (0x0400, underflow));
    assert_eq!(evaluate("subnormals=flush-results", multiply), (0, underflow));
}

#[test]
fn flushing_applies_to_arithmetic_and_not_to_sign_operations() {
    let unary = |words, op| evaluate(words, |options, flags| options.compute_unary(op, Bf16, 0x8001, flags));
    assert_eq!(unary("subnormals=flush", UnaryOp::Neg), (1, Flags::NONE));
    assert_eq!(unary("subnormals=flush", UnaryOp::Recip), (0xff80, Flags::DZ));
    let maximum = |options: NumericOptions, flags: &mut Flags| {
        options.compute_binary(BinaryOp::Max, E4m3, 1, 0x80, flags)
    };
    assert_eq!(evaluate("subnormals=flush-inputs", maximum), (0, Flags::NONE));
    assert_eq!(evaluate("subnormals=flush-results", maximum), (1, Flags::NONE));
    // HiF8 has no negative zero: its code 0x80 is the NaN.
    let narrow = |options: NumericOptions, flags: &mut Flags| {
        options.convert_element(Fp32, HiF8, NEAREST, 0xb700_0000, flags)
    };
    assert_eq!(evaluate("subnormals=flush", narrow), (0, Flags::UF | Flags::NX));
    let params = QuantizationParams { scale: 1, zero_point: 0 };
    let dequantize = |options: NumericOptions, flags: &mut Flags| {
        options.dequantize_element(S8, params, Rounding::Up, 0xfe, flags)
    };
    assert_eq!(evaluate("subnormals=flush-inputs", dequantize), (0x8000_0000, Flags::NONE));
    assert_eq!(evaluate("subnormals=flush-results", dequantize), (0x8000_0000, Flags::UF | Flags::NX));
}

#[test]
fn converted_nan_keeps_its_sign_and_leading_payload_bits() {
    for (from, source, to, expected) in [
        (Fp32, 0xffa1_2345, Bf16, (0xffe1, Flags::NV)),
        (Fp32, 0xffa1_2345, Tf32, (0xffe1_2000, Flags::NV)),
        (Fp32, 0xffe0_0000, E5m2, (0xff, Flags::NONE)),
        (Fp32, 0xffc0_0000, E4m3, (0xff, Flags::NONE)),
        (Fp32, 0xffc0_0000, HiF8, (0x80, Flags::NONE)),
        (Fp32, 0xffc0_0000, E3m2, (0, Flags::NONE)),
        (E4m3, 0xff, Fp16, (0xfe00, Flags::NONE)),
        (HiF8, 0x80, Fp16, (0x7e00, Flags::NONE)),
    ] {
        let actual = evaluate("nan=propagate", |options, flags| {
            options.convert_element(from, to, NEAREST, source, flags)
        });
        assert_eq!(actual, expected, "{from} to {to}");
    }
}

#[test]
fn saturating_conversions_give_risc_v_results() {
    for (number, to, expected) in [
        (f32::NAN, S8, (0x7f, Flags::NV)),
        (f32::NEG_INFINITY, S8, (0x80, Flags::NV)),
        (127.5, S8, (0x7f, Flags::NV)),
        (-128.5, S8, (0x80, Flags::NX)),
        (-0.5, U8, (0, Flags::NX)),
        (-0.75, U8, (0, Flags::NV)),
        (1e30, U8, (0xff, Flags::NV)),
    ] {
        let (source, params) =
            (number.to_bits().into(), QuantizationParams { scale: 0x3f80_0000, zero_point: 0 });
        for control in [NEAREST, RoundingControl { saturate: true, ..NEAREST }] {
            let words = "float_to_int=saturate";
            assert_eq!(
                evaluate(words, |options, flags| options.convert_element(Fp32, to, control, source, flags)),
                expected
            );
            assert_eq!(
                evaluate(words, |options, flags| options
                    .quantize_element(to, params, control, source, flags)),
                expected
            );
        }
    }
}

#[test]
fn slices_match_single_elements() {
    use BinaryOp::{Add, Div, Max, Mul, Rem};
    for (options, ty) in
        PROFILES.map(parse_options).into_iter().flat_map(|options| FLOAT_TYPES.map(|ty| (options, ty)))
    {
        let types = (ty, ty.get_bit_width());
        for op in [Add, Mul, Div, Rem, Max] {
            let compute_element =
                |[a, b]: [u64; 2], flags: &mut Flags| options.compute_binary(op, ty, a, b, flags);
            assert_paths_match(op.name(), types, 301, compute_element, |sources, _, out, flags| {
                options.compute_binary_slice(op, ty, sources, out, flags)
            });
        }
        for &op in UnaryOp::ALL.iter().filter(|&&op| op != UnaryOp::Not) {
            let compute_element = |[a]: [u64; 1], flags: &mut Flags| options.compute_unary(op, ty, a, flags);
            assert_paths_match(op.name(), types, 101, compute_element, |[a], _, out, flags| {
                options.compute_unary_slice(op, ty, a, out, flags)
            });
        }
        let compute_element =
            |[a, b, c]: [u64; 3], flags: &mut Flags| options.compute_fma(ty, a, b, c, flags);
        assert_paths_match("FMA", types, 301, compute_element, |sources, _, out, flags| {
            options.compute_fma_slice(ty, sources, out, flags)
        });
        let compute_element = |[a]: [u64; 1], flags: &mut Flags| {
            options.compare_elements(Comparison::Eq, ty, a, 1 << 13, flags).into()
        };
        assert_paths_match("CMPS", (ty, 1), 101, compute_element, |[a], _, out, flags| {
            options.compare_slice_with_scalar(Comparison::Eq, ty, a, 1 << 13, out, flags)
        });
        for to in [Fp32, Fp16, Bf16, E5m2, E2m1X2, S8] {
            let compute_element =
                |[a]: [u64; 1], flags: &mut Flags| options.convert_element(ty, to, NEAREST, a, flags);
            assert_paths_match(
                to.name(),
                (ty, to.get_bit_width()),
                101,
                compute_element,
                |[a], count, out, flags| options.convert_slice((ty, to), NEAREST, count, a, out, flags),
            );
        }
    }
}

/// Reduces `line` as a tree whose left subtree has the largest power of two below the length.
fn reduce_tree(line: &[u64], combine: &mut impl FnMut(u64, u64) -> u64) -> u64 {
    if let [element] = *line {
        return element;
    }
    let (left, right) = line.split_at(line.len().next_power_of_two() / 2);
    let (left, right) = (reduce_tree(left, combine), reduce_tree(right, combine));
    combine(left, right)
}

fn reduce_line(options: NumericOptions, op: Reduction, ty: DataType, line: &[u64], flags: &mut Flags) -> u64 {
    let (fold_op, initial) = match op {
        Reduction::Sum => (BinaryOp::Add, Some(0)),
        Reduction::Prod => (BinaryOp::Mul, Some(encode_one(ty))),
        _ => (BinaryOp::Max, None),
    };
    let mut combine = |left, right| options.compute_binary(fold_op, ty, left, right, flags);
    match initial {
        Some(initial) if options.reduction == ReductionOrder::Tree => {
            let root = reduce_tree(line, &mut combine);
            combine(initial, root)
        }
        Some(initial) => line.iter().copied().fold(initial, combine),
        None => line[1..].iter().copied().fold(line[0], combine),
    }
}

#[test]
fn reductions_match_their_definition() {
    let mut rng = Rng::seed_from_u64(1);
    for options in PROFILES.map(parse_options) {
        for _ in 0..1000 {
            let ty = FLOAT_TYPES[rng.random_range(0..FLOAT_TYPES.len())];
            let op = [Reduction::Sum, Reduction::Prod, Reduction::Max][rng.random_range(0..3)];
            let (rows, columns) = (rng.random_range(1..14), rng.random_range(1..14));
            let region = StridedRegion { rows, columns, stride: columns + rng.random_range(0..3) };
            let data = gen_elements(ty, rows * region.stride, &mut rng);
            let axis = if rng.random() { Axis::Row } else { Axis::Column };
            let lines: Vec<Vec<_>> = match axis {
                Axis::Row => data.chunks(region.stride).map(|row| row[..columns].to_vec()).collect(),
                Axis::Column => (0..columns)
                    .map(|column| data.chunks(region.stride).map(|row| row[column]).collect())
                    .collect(),
            };
            let mut flags = Flags::NONE;
            let results: Vec<_> =
                lines.iter().map(|line| reduce_line(options, op, ty, line, &mut flags)).collect();
            let expected = (pack_elements(ty.get_bit_width(), &results), flags);
            let (source, mut actual) =
                (pack_elements(ty.get_bit_width(), &data), (vec![0; expected.0.len()], Flags::NONE));
            options.reduce_region((axis, op), ty, &source, region, &mut actual.0, &mut actual.1);
            assert_eq!(actual, expected, "{options:?} {op} {ty} {region:?} {data:x?}");
        }
    }
}
