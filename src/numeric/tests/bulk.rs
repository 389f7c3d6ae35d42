//! Tests that the slice path matches the single-element path, in values and flags, at every vector level.

use crate::isa::DataType::{self, *};
use crate::isa::Flags;
use crate::numeric::bulk::{self, StridedRegion, VectorLevel};
use crate::numeric::format::get_low_mask;
use crate::numeric::inspect::get_reserved_bits_mask;
use crate::numeric::*;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

pub(super) const FLOAT_TYPES: [DataType; 8] = [Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4m3, E5m2];
const ARITHMETIC_TYPES: [DataType; 10] = [Fp64, Fp32, Tf32, Fp16, Bf16, E4m3, S64, S8, U32, U16];

/// Returns `count` patterns near zero, one and the largest finite number, with sparse or random low bits.
pub(super) fn gen_elements(ty: DataType, count: usize, rng: &mut Rng) -> Vec<u64> {
    let mut gen_element = || {
        let base = [0, encode_one(ty), encode_one(ty), get_max_finite(ty)][rng.random_range(0..4)];
        let offset = rng.random::<u64>() & get_low_mask(rng.random_range(0..=ty.get_bit_width()));
        let offset =
            offset & !get_low_mask(rng.random_range(0..ty.get_bit_width())) & !get_reserved_bits_mask(ty);
        let magnitude = if rng.random() { base.wrapping_add(offset) } else { base.wrapping_sub(offset) };
        (magnitude ^ rng.random_range(0..2) << (ty.get_bit_width() - 1))
            & get_low_mask(ty.get_bit_width())
            & !get_reserved_bits_mask(ty)
    };
    (0..count).map(|_| gen_element()).collect()
}

pub(super) fn pack_elements(width: u32, elements: &[u64]) -> Vec<u8> {
    let width = width as usize;
    let mut bytes = vec![0; (elements.len() * width).div_ceil(8)];
    for (i, element) in elements.iter().enumerate() {
        for (byte, part) in bytes[i * width / 8..].iter_mut().zip((element << (i * width % 8)).to_le_bytes())
        {
            *byte |= part;
        }
    }
    bytes
}

/// Asserts that `compute_slice` matches `compute_element` on each element alone, because the union of a
/// slice's flags can mask an error, and then on one slice of `count` elements.
pub(super) fn assert_paths_match<const N: usize>(
    operation_name: &str,
    (ty, result_bits): (DataType, u32),
    count: usize,
    compute_element: impl Fn([u64; N], &mut Flags) -> u64,
    compute_slice: impl Fn([&[u8]; N], usize, &mut [u8], &mut Flags),
) {
    let mut rng = Rng::seed_from_u64(ty.to_code().into());
    let operands = [(); N].map(|()| gen_elements(ty, count, &mut rng));
    for range in (0..count).map(|i| i..i + 1).chain(std::iter::once(0..count)) {
        let mut flags = Flags::NONE;
        let results: Vec<_> = range
            .clone()
            .map(|i| compute_element(operands.each_ref().map(|operand| operand[i]), &mut flags))
            .collect();
        let expected = (pack_elements(result_bits, &results), flags);
        let sources =
            operands.each_ref().map(|operand| pack_elements(ty.get_bit_width(), &operand[range.clone()]));
        for level in VectorLevel::list_supported() {
            level.select_for_thread();
            let mut actual = (vec![0xa5; expected.0.len()], Flags::NONE);
            compute_slice(sources.each_ref().map(Vec::as_slice), range.len(), &mut actual.0, &mut actual.1);
            assert!(
                actual == expected,
                "{operation_name} {ty} {level}: sources {sources:x?}: expected {expected:x?}, actual {actual:x?}"
            );
        }
    }
}

#[test]
fn rounded_operations_match_the_general_path() {
    for ty in FLOAT_TYPES {
        let types = (ty, ty.get_bit_width());
        for op in [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem] {
            let compute_element = |[a, b]: [u64; 2], flags: &mut Flags| compute_binary(op, ty, a, b, flags);
            assert_paths_match(op.name(), types, 3001, compute_element, |[a, b], _, out, flags| {
                bulk::compute_binary(op, ty, a, b, out, flags)
            });
        }
        for op in [UnaryOp::Exp, UnaryOp::Log, UnaryOp::Recip, UnaryOp::Sqrt, UnaryOp::Rsqrt] {
            let compute_element = |[a]: [u64; 1], flags: &mut Flags| compute_unary(op, ty, a, flags);
            assert_paths_match(op.name(), types, 2001, compute_element, |[a], _, out, flags| {
                bulk::compute_unary(op, ty, a, out, flags)
            });
        }
        let compute_element = |[a, b, c]: [u64; 3], flags: &mut Flags| compute_fma(ty, a, b, c, flags);
        assert_paths_match("FMA", types, 5001, compute_element, |[a, b, c], _, out, flags| {
            bulk::compute_fma(ty, a, b, c, out, flags)
        });
    }
}

#[test]
fn scalar_operations_and_comparisons_match_across_buffer_boundaries() {
    for ty in ARITHMETIC_TYPES {
        let scalar = encode_one(ty) | !get_low_mask(ty.get_bit_width());
        let compute_element =
            |[a]: [u64; 1], flags: &mut Flags| compute_binary(BinaryOp::Sub, ty, a, scalar, flags);
        assert_paths_match("SUBS", (ty, ty.get_bit_width()), 1101, compute_element, |[a], _, out, flags| {
            bulk::compute_binary_scalar(BinaryOp::Sub, ty, a, scalar, out, flags);
        });
        let compute_element =
            |[a, b]: [u64; 2], flags: &mut Flags| compare_elements(Comparison::Le, ty, a, b, flags).into();
        assert_paths_match("CMP", (ty, 1), 1101, compute_element, |[a, b], _, out, flags| {
            bulk::compare_elements(Comparison::Le, ty, a, b, out, flags);
        });
        let compute_element =
            |[a]: [u64; 1], flags: &mut Flags| compare_elements(Comparison::Ne, ty, a, scalar, flags).into();
        assert_paths_match("CMPS", (ty, 1), 1101, compute_element, |[a], _, out, flags| {
            bulk::compare_with_scalar(Comparison::Ne, ty, a, scalar, out, flags);
        });
    }
}

#[test]
fn expdif_widens_then_subtracts_then_exponentiates() {
    for (from, to) in [(Fp16, Fp16), (Bf16, Bf16), (Fp32, Fp32), (Fp16, Fp32), (Bf16, Fp32)] {
        let compute_element = |operands: [u64; 2], flags: &mut Flags| {
            let [a, b] =
                operands.map(|bits| convert_element(from, to, RoundingControl::ARITHMETIC, bits, flags));
            let difference = compute_binary(BinaryOp::Sub, to, a, b, flags);
            compute_unary(UnaryOp::Exp, to, difference, flags)
        };
        let types = (from, to.get_bit_width());
        assert_paths_match("EXPDIF", types, 601, compute_element, |[a, b], _, out, flags| {
            bulk::compute_expdif(from, to, a, b, out, flags)
        });
    }
}

#[test]
fn conversions_match_between_all_types() {
    for (from, to) in DataType::ALL.into_iter().flat_map(|from| DataType::ALL.map(|to| (from, to))) {
        for control in
            [RoundingControl::ARITHMETIC, RoundingControl { rounding: Rounding::Up, saturate: true }]
        {
            let compute_element =
                |[a]: [u64; 1], flags: &mut Flags| convert_element(from, to, control, a, flags);
            assert_paths_match(
                to.name(),
                (from, to.get_bit_width()),
                261,
                compute_element,
                |[a], count, out, flags| {
                    bulk::convert_elements(from, to, control, count, a, out, flags);
                },
            );
        }
    }
}

#[test]
fn quantization_matches_the_single_element_path() {
    let (params, control) =
        (QuantizationParams { scale: 0x40a0_0001, zero_point: 7 }, RoundingControl::ARITHMETIC);
    let compute_element = |[a]: [u64; 1], flags: &mut Flags| quantize_element(S8, params, control, a, flags);
    assert_paths_match("QUANT", (Fp32, 8), 301, compute_element, |[a], _, out, flags| {
        bulk::quantize_elements(S8, params, control, a, out, flags)
    });
    let compute_element =
        |[a]: [u64; 1], flags: &mut Flags| dequantize_element(U8, params, Rounding::Up, a, flags);
    assert_paths_match("DEQUANT", (U8, 32), 301, compute_element, |[a], _, out, flags| {
        bulk::dequantize_elements(U8, params, Rounding::Up, a, out, flags);
    });
}

/// Returns the reduction of `line`, computed as the specification defines it.
fn compute_expected_reduction(op: Reduction, ty: DataType, line: &[u64], flags: &mut Flags) -> u64 {
    let (fold_op, mut total, first_index) = match op {
        Reduction::Sum => (BinaryOp::Add, 0, 0),
        Reduction::Prod => (BinaryOp::Mul, encode_one(ty), 0),
        Reduction::Max | Reduction::ArgMax => (BinaryOp::Max, line[0], 1),
        Reduction::Min | Reduction::ArgMin => (BinaryOp::Min, line[0], 1),
    };
    let mut index = 0;
    for (i, &element) in line.iter().enumerate().skip(first_index) {
        let next = compute_binary(fold_op, ty, total, element, flags);
        if next == element && next != total {
            index = i as u64;
        }
        total = next;
    }
    if matches!(op, Reduction::ArgMax | Reduction::ArgMin) { index } else { total }
}

#[test]
fn reductions_fold_each_line_in_order() {
    let mut rng = Rng::seed_from_u64(1);
    for (ty, &op) in ARITHMETIC_TYPES.into_iter().flat_map(|ty| Reduction::ALL.iter().map(move |op| (ty, op)))
    {
        let width = if matches!(op, Reduction::ArgMax | Reduction::ArgMin) { 32 } else { ty.get_bit_width() };
        for _ in 0..60 {
            let (rows, columns) = (rng.random_range(1..24), rng.random_range(1..24));
            let region = StridedRegion { rows, columns, stride: columns + rng.random_range(0..3) };
            let data = gen_elements(ty, (rows - 1) * region.stride + columns, &mut rng);
            let by_rows = rng.random();
            let get_element =
                |n, i| if by_rows { data[n * region.stride + i] } else { data[i * region.stride + n] };
            let (count, length) = if by_rows { (rows, columns) } else { (columns, rows) };
            let mut flags = Flags::NONE;
            let get_line = |n| (0..length).map(|i| get_element(n, i)).collect::<Vec<_>>();
            let results: Vec<_> =
                (0..count).map(|n| compute_expected_reduction(op, ty, &get_line(n), &mut flags)).collect();
            let expected = (pack_elements(width, &results), flags);
            let mut actual = (vec![0; expected.0.len()], Flags::NONE);
            let reduce = if by_rows { bulk::reduce_rows } else { bulk::reduce_columns };
            reduce(op, ty, &pack_elements(ty.get_bit_width(), &data), region, &mut actual.0, &mut actual.1);
            assert_eq!(actual, expected, "{op} {ty} {region:?} {data:x?}");
        }
    }
}

#[test]
fn value_checks_detect_one_invalid_element() {
    assert!(bulk::are_all_well_formed(Tf32, &pack_elements(32, &[0xffff_e000, 0])));
    assert!(!bulk::are_all_well_formed(Tf32, &pack_elements(32, &[0, 0x1000])));
    assert!(bulk::are_all_well_formed(Hf32, &pack_elements(32, &[0, 0x1000])));
    assert!(!bulk::are_all_well_formed(E2m3, &[0x3f, 0x40]));
    assert!(!bulk::has_zero_element(S16, &[0, 1, 1, 0]));
    assert!(bulk::has_zero_element(S16, &[1, 1, 0, 0]));
}
