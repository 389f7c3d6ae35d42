//! Compares the accumulation modes with big-integer arithmetic that shares no code with them.

use super::{Accumulation, MatrixInput, MatrixProduct};
use crate::isa::{DataType, Flags};
use crate::numeric::bulk::VectorLevel;
use crate::numeric::{NanResult, NumericOptions, Subnormals, Tininess, from_f64, to_f64};
use num_bigint::{BigInt, Sign};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Every number is a multiple of 2^-FRACTION_BITS.
const FRACTION_BITS: u64 = 420;

fn to_fixed_point(value: f64) -> BigInt {
    let (exponent, fraction) = (value.to_bits() >> 52 & 0x7ff, value.to_bits() & ((1 << 52) - 1));
    let magnitude = if value == 0.0 {
        BigInt::ZERO
    } else {
        BigInt::from(fraction | 1 << 52) << (exponent + FRACTION_BITS) >> 1075
    };
    if value < 0.0 { -magnitude } else { magnitude }
}

/// Returns the multiple of 2^`shift` nearest to `magnitude`, with ties to even.
fn round_to_multiple(magnitude: &BigInt, shift: u64) -> BigInt {
    let is_odd = magnitude.bit(shift);
    (magnitude + (BigInt::from(1) << (shift - 1)) - u8::from(!is_odd)) >> shift << shift
}

/// Returns the sum of `terms`, rounded once to FP32, as IEEE 754 defines it. No term is a signalling NaN.
fn round_exact_sum(terms: &[f64], flags: &mut Flags) -> f64 {
    if terms.contains(&f64::INFINITY) && terms.contains(&f64::NEG_INFINITY) {
        *flags |= Flags::NV;
    }
    if terms.iter().any(|term| !term.is_finite()) || terms.iter().all(|&term| term == 0.0) {
        return terms.iter().copied().reduce(|sum, term| sum + term).unwrap();
    }
    let sum: BigInt = terms.iter().copied().map(to_fixed_point).sum();
    let (sign, magnitude) =
        (if sum.sign() == Sign::Minus { -1.0 } else { 1.0 }, BigInt::from(sum.magnitude().clone()));
    let unbounded_shift = magnitude.bits().saturating_sub(24).max(1);
    let shift = unbounded_shift.max(FRACTION_BITS - 149);
    let rounded = round_to_multiple(&magnitude, shift);
    if rounded.bits() > FRACTION_BITS + 128 {
        *flags |= Flags::OF | Flags::NX;
        return sign * f64::INFINITY;
    }
    if rounded != magnitude {
        let is_tiny = round_to_multiple(&magnitude, unbounded_shift).bits() <= FRACTION_BITS - 126;
        *flags |= if is_tiny { Flags::UF | Flags::NX } else { Flags::NX };
    }
    sign * f64::from(u32::try_from(rounded >> shift).unwrap())
        * 2f64.powi(shift as i32 - FRACTION_BITS as i32)
}

fn compute_expected(
    accumulation: Accumulation,
    initial: f64,
    factors: &[(f64, f64)],
    flags: &mut Flags,
) -> f64 {
    factors.chunks(accumulation.get_group_length()).fold(initial, |sum, group| {
        let mut terms = vec![sum];
        for &(left, right) in group {
            // The factors have at most 24 bits each, so the product is exact.
            let product = left * right;
            if product.is_nan() && !left.is_nan() && !right.is_nan() {
                *flags |= Flags::NV;
            }
            terms.push(if accumulation == Accumulation::Unfused {
                round_exact_sum(&[product], flags)
            } else {
                product
            });
        }
        round_exact_sum(&terms, flags)
    })
}

/// Returns a value of `ty` near 2^`exponent`, often with a short significand, and rarely a special value.
fn gen_value(rng: &mut Xoshiro256PlusPlus, ty: DataType, exponent: i32, spread: u32) -> f64 {
    let significand =
        1.0 + f64::from(rng.next_u32() >> 8 & u32::MAX << (rng.next_u32() % 25)) / f64::from(1 << 24);
    let magnitude = match rng.next_u32() % 200 {
        0 => f64::INFINITY,
        1 => f64::NAN,
        2..20 => 0.0,
        _ => significand * 2f64.powi(exponent + (rng.next_u32() % spread) as i32 - spread as i32 / 2),
    };
    to_f64(ty, from_f64(ty, if rng.next_u32().is_multiple_of(2) { magnitude } else { -magnitude }))
}

fn encode_values(ty: DataType, values: &[f64]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|&value| {
            from_f64(ty, value).to_le_bytes().into_iter().take(ty.get_bit_width() as usize / 8)
        })
        .collect()
}

#[test]
fn every_mode_matches_big_integer_arithmetic() {
    let modes = ["sequential", "unfused", "grouped:1", "grouped:2", "grouped:3", "grouped:4", "grouped:1000"];
    let (mut rng, mut seen_flags) = (Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
    let levels: Vec<_> = VectorLevel::list_supported().collect();
    for case in 0..6000 {
        let (accumulation, ty) = (
            modes[case % 7].parse().unwrap(),
            [DataType::Fp32, DataType::Bf16, DataType::Fp16, DataType::E5m2][case % 4],
        );
        let (columns, depth) = (if case % 9 == 0 { 19 } else { 1 }, 1 + rng.next_u32() as usize % 9);
        let (exponent, spread) =
            ([0, 0, -63, -70, 63][case % 5], [1, 3, 26, 90][rng.next_u32() as usize % 4]);
        // E5M2 gets its range from its scales.
        let scale = (ty == DataType::E5m2).then_some((127 + exponent) as u8);
        let (input_exponent, factor) = if ty.get_bit_width() > 8 && ty != DataType::Fp16 {
            (exponent, 1.0)
        } else {
            (0, 2f64.powi(if scale.is_some() { exponent } else { 0 }))
        };
        let mut gen_values = |ty, count, exponent| {
            (0..count).map(|_| gen_value(&mut rng, ty, exponent, spread)).collect::<Vec<_>>()
        };
        let (a, b, c) = (
            gen_values(ty, depth, input_exponent),
            gen_values(ty, depth * columns, input_exponent),
            gen_values(DataType::Fp32, columns, 2 * exponent),
        );

        let mut expected_flags = Flags::NONE;
        let expected: Vec<_> = (0..columns)
            .map(|column| {
                let factors: Vec<_> =
                    (0..depth).map(|k| (a[k] * factor, b[k * columns + column] * factor)).collect();
                from_f64(
                    DataType::Fp32,
                    compute_expected(accumulation, c[column], &factors, &mut expected_flags),
                ) as u32
            })
            .collect();
        let scales = scale.map(|scale| vec![scale; columns]);
        let product = MatrixProduct {
            rows: 1,
            columns,
            depth,
            a: MatrixInput { ty, elements: &encode_values(ty, &a), scales: scales.as_deref() },
            b: MatrixInput { ty, elements: &encode_values(ty, &b), scales: scales.as_deref() },
            c: Some(&encode_values(DataType::Fp32, &c)),
            c_scales: None,
            bias: None,
        };
        levels[case / 9 % levels.len()].select_for_thread();
        let mut flags = Flags::NONE;
        let actual = product.accumulate(NumericOptions::default(), accumulation, &mut flags);
        assert_eq!((actual, flags), (expected, expected_flags), "{accumulation} in {ty}: {a:?} {b:?} {c:?}");
        seen_flags.push(flags);
    }
    for flags in [Flags::NONE, Flags::NX, Flags::UF | Flags::NX, Flags::OF | Flags::NX, Flags::NV] {
        assert!(seen_flags.iter().filter(|&&seen| seen == flags).count() >= 10, "{flags}");
    }
}

/// Returns `initial` plus the dot product of the FP32 vectors `a` and `b`, and the flags.
fn compute_dot_product(
    options: NumericOptions,
    mode: &str,
    initial: u32,
    a: &[u32],
    b: &[u32],
) -> (u32, Flags) {
    let input =
        |words| MatrixInput { ty: DataType::Fp32, elements: bytemuck::cast_slice(words), scales: None };
    let (c, mut flags) = (initial.to_le_bytes(), Flags::NONE);
    let product = MatrixProduct {
        rows: 1,
        columns: 1,
        depth: a.len(),
        a: input(a),
        b: input(b),
        c: Some(&c),
        c_scales: None,
        bias: None,
    };
    (product.accumulate(options, mode.parse().unwrap(), &mut flags)[0], flags)
}

const ONE: u32 = 0x3f80_0000;
const NEGATIVE: u32 = 1 << 31;

#[test]
fn group_has_the_special_cases_of_one_operation() {
    let compute = |initial, a: &[u32]| {
        compute_dot_product(NumericOptions::default(), "grouped:4", initial, a, &[ONE; 3])
    };
    let (infinity, nan) = (0x7f80_0000, 0x7fc0_0000);
    assert_eq!(compute(0, &[nan, infinity, NEGATIVE | infinity]), (nan, Flags::NV));
    assert_eq!(compute(0, &[nan, infinity, infinity]), (nan, Flags::NONE));
    assert_eq!(compute(infinity + 1, &[nan, ONE, ONE]), (nan, Flags::NV));
    assert_eq!(compute(NEGATIVE, &[NEGATIVE; 3]), (NEGATIVE, Flags::NONE));
    assert_eq!(compute(NEGATIVE, &[NEGATIVE, ONE, NEGATIVE | ONE]), (0, Flags::NONE));
}

#[test]
fn numeric_choices_apply_to_every_step() {
    let (default, least_normal, half, two) =
        (NumericOptions::default(), 0x0080_0000, 0x3f00_0000, 0x4000_0000);
    let with_subnormals = |subnormals| NumericOptions { subnormals, ..default };
    for mode in ["sequential", "unfused", "grouped:1"] {
        // The first step gives half of the least normal number, and the second adds as much again.
        let compute = |options| compute_dot_product(options, mode, 0, &[least_normal; 2], &[half; 2]);
        assert_eq!(compute(default), (least_normal, Flags::NONE), "{mode}");
        assert_eq!(compute(with_subnormals(Subnormals::FlushResults)), (0, Flags::UF | Flags::NX), "{mode}");

        let double_subnormal = |options| compute_dot_product(options, mode, 0, &[least_normal / 2], &[two]);
        assert_eq!(
            double_subnormal(with_subnormals(Subnormals::FlushResults)),
            (least_normal, Flags::NONE),
            "{mode}"
        );
        assert_eq!(double_subnormal(with_subnormals(Subnormals::FlushInputs)), (0, Flags::NONE), "{mode}");

        // (1 - 2^-46) * 2^-126 rounds up to the least normal number.
        let round_up = |tininess| {
            compute_dot_product(
                NumericOptions { tininess, ..default },
                mode,
                0,
                &[least_normal + 1],
                &[ONE - 2],
            )
        };
        assert_eq!(round_up(Tininess::After), (least_normal, Flags::NX), "{mode}");
        assert_eq!(round_up(Tininess::Before), (least_normal, Flags::UF | Flags::NX), "{mode}");

        let propagating = NumericOptions { nan: NanResult::Propagate, ..default };
        assert_eq!(
            compute_dot_product(propagating, mode, 0x7fc0_0001, &[ONE; 2], &[0xff80_0002, ONE]),
            (0xffc0_0002, Flags::NV),
            "{mode}"
        );
    }
}

#[test]
fn rejects_an_unknown_mode_and_an_empty_group() {
    for text in ["fused", "grouped", "grouped:", "grouped:0", "grouped:65536", "grouped:-1"] {
        assert!(text.parse::<Accumulation>().unwrap_err().to_string().contains(text));
    }
    assert_eq!("grouped:16".parse::<Accumulation>().unwrap().to_string(), "grouped:16");
}
