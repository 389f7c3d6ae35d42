//! Tests of the rulings and corner cases that no external reference library covers.

use crate::isa::DataType::{self, *};
use crate::isa::Flags;
use crate::numeric::Rounding::*;
use crate::numeric::*;

fn run_with_flags(operation: impl FnOnce(&mut Flags) -> u64) -> (u64, String) {
    let mut flags = Flags::NONE;
    (operation(&mut flags), flags.to_string())
}

fn encode_fp32(number: f32) -> u64 {
    number.to_bits().into()
}

const INF: u64 = 0x7f80_0000;
const NEG_INF: u64 = 0xff80_0000;
const NAN: u64 = 0x7fc0_0000;
const SNAN: u64 = 0xff80_0001;

#[test]
fn binary_operations_give_expected_results_and_flags() {
    use BinaryOp::*;
    for (op, ty, a, b, bits, flags) in [
        (Rem, Fp32, encode_fp32(-7.0), encode_fp32(3.0), encode_fp32(2.0), "none"),
        (Rem, Fp32, encode_fp32(6.0), encode_fp32(-3.0), encode_fp32(-0.0), "none"),
        (Rem, Fp32, encode_fp32(-1e-30), encode_fp32(1.0), encode_fp32(1.0), "NX"),
        (Rem, Fp32, encode_fp32(-1.0), INF, INF, "none"),
        (Rem, Fp32, encode_fp32(1.0), INF, encode_fp32(1.0), "none"),
        (Rem, Fp32, 0, NEG_INF, encode_fp32(-0.0), "none"),
        (Rem, Fp32, encode_fp32(1.0), 0, NAN, "NV"),
        (Rem, Fp32, INF, encode_fp32(1.0), NAN, "NV"),
        (Div, E4m3, 0xb8, 0, 0x7f, "DZ"),
        (Add, E4m3, 0xfe, 0xfe, 0x7f, "OF NX"),
        (Add, E4m3, 0x7e, 0x58, 0x7e, "NX"),
        (Add, E5m2, 0x7d, 0, 0x7e, "NV"),
        (Max, Fp32, encode_fp32(-0.0), 0, 0, "none"),
        (Min, Fp32, 0, encode_fp32(-0.0), encode_fp32(-0.0), "none"),
        (Min, Fp32, SNAN, encode_fp32(1.0), encode_fp32(1.0), "NV"),
        (Max, Fp32, NAN + 1, NAN + 2, NAN, "none"),
        (Div, S8, 0x80, 0xff, 0x80, "none"),
        (Rem, S8, 0x80, 0xff, 0, "none"),
        (Div, S8, 0xf9, 2, 0xfd, "none"),
        (Rem, S8, 0xf9, 3, 2, "none"),
        (Shr, S16, 0x8000, 17, 0xc000, "none"),
        (Shr, U16, 0x8000, 17, 0x4000, "none"),
    ] {
        let actual = run_with_flags(|flags| compute_binary(op, ty, a, b, flags));
        assert_eq!(actual, (bits, flags.to_owned()), "{op} {ty} {a:#x} {b:#x}");
    }
}

#[test]
fn unary_operations_give_expected_results_and_flags() {
    use UnaryOp::*;
    for (op, ty, a, bits, flags) in [
        (Exp, Fp64, 1f64.to_bits(), std::f64::consts::E.to_bits(), "NX"),
        (Log, Fp64, 10f64.to_bits(), std::f64::consts::LN_10.to_bits(), "NX"),
        (Rsqrt, Fp64, 2f64.to_bits(), std::f64::consts::FRAC_1_SQRT_2.to_bits(), "NX"),
        (Rsqrt, Fp32, encode_fp32(4.0), encode_fp32(0.5), "none"),
        (Rsqrt, Fp32, encode_fp32(-0.0), NEG_INF, "DZ"),
        (Exp, Fp32, encode_fp32(-1000.0), 0, "UF NX"),
        (Exp, Fp32, encode_fp32(89.0), INF, "OF NX"),
        (Log, Fp32, encode_fp32(1.0), 0, "none"),
        (Log, E4m3, 0x80, 0x7f, "DZ"),
        (Sqrt, Fp32, NEG_INF, NAN, "NV"),
        (Abs, Fp32, SNAN, INF + 1, "none"),
        (Relu, Fp32, SNAN, NAN, "NV"),
        (Relu, Fp32, encode_fp32(-0.0), 0, "none"),
        (Abs, S8, 0x80, 0x80, "none"),
    ] {
        assert_eq!(
            run_with_flags(|flags| compute_unary(op, ty, a, flags)),
            (bits, flags.to_owned()),
            "{op} {ty} {a:#x}"
        );
    }
}

#[test]
fn fma_with_quiet_nan_raises_nv_only_for_zero_times_infinity() {
    assert_eq!(run_with_flags(|flags| compute_fma(Fp32, NAN, INF, NEG_INF, flags)), (NAN, "none".to_owned()));
    assert_eq!(run_with_flags(|flags| compute_fma(Fp32, 0, INF, NAN, flags)), (NAN, "NV".to_owned()));
}

#[test]
fn conversions_from_fp32_give_expected_results_and_flags() {
    for (source, to, rounding, saturate, bits, flags) in [
        (0x387f_e000, Fp16, NearestEven, false, 0x0400, "UF NX"),
        (0x387f_f000, Fp16, NearestEven, false, 0x0400, "NX"),
        (encode_fp32(-2.5), S8, NearestUp, false, 0xfe, "NX"),
        (encode_fp32(2.5), S8, NearestUp, false, 3, "NX"),
        (encode_fp32(257.0), U8, TowardZero, false, 1, "OF NX"),
        (encode_fp32(-0.5), U8, TowardZero, false, 0, "NX"),
        (encode_fp32(1e30), S64, TowardZero, false, 0, "OF NX"),
        (NAN, S4X2, TowardZero, false, 8, "NV"),
        (NAN, U8, TowardZero, true, 0, "NV"),
        (NEG_INF, U8, TowardZero, false, 0xff, "NV"),
        (INF, S8, TowardZero, true, 0x7f, "NV"),
        (SNAN, E2m1X2, NearestEven, false, 0, "NV"),
        (NAN, Fp16, NearestEven, true, 0x7e00, "none"),
        (INF, Fp16, NearestEven, true, 0x7bff, "OF NX"),
        (NEG_INF, E4m3, TowardZero, false, 0x7f, "OF NX"),
        (NEG_INF, E3m2, NearestEven, false, 0x3f, "OF NX"),
        (encode_fp32(450.0), E4m3, Odd, false, 0x7e, "OF NX"),
        (encode_fp32(-1e9), Fp16, Up, false, 0xfbff, "OF NX"),
        (encode_fp32(0.7), E2m1X2, NearestEven, false, 1, "UF NX"),
        (encode_fp32(40960.0), HiF8, NearestEven, false, 0x6e, "NX"),
        (encode_fp32(40961.0), HiF8, NearestEven, false, 0x6f, "OF NX"),
        (encode_fp32(-1e-20), HiF8, NearestEven, false, 0, "UF NX"),
        (encode_fp32(1.5 / 65536.0), HiF8, NearestEven, false, 0x7e, "NX"),
        (encode_fp32(1.5 / 131072.0), HiF8, NearestEven, false, 6, "UF NX"),
        (encode_fp32(1.41), E8m0, NearestEven, false, 127, "NX"),
        (encode_fp32(1.42), E8m0, NearestEven, false, 128, "NX"),
        (encode_fp32(0.3), E8m0, TowardZero, false, 126, "NX"),
        (0x7f00_0001, E8m0, Down, true, 0xfe, "OF NX"),
        (0x003f_ffff, E8m0, Up, false, 0xff, "UF NX"),
        (0, E8m0, NearestEven, true, 0xff, "NV"),
    ] {
        let actual = run_with_flags(|flags| {
            convert_element(Fp32, to, RoundingControl { rounding, saturate }, source, flags)
        });
        assert_eq!(actual, (bits, flags.to_owned()), "{source:#x} to {to} {rounding} {saturate}");
    }
}

#[test]
fn quantization_gives_expected_results_and_flags() {
    let params = QuantizationParams::new(S8, encode_fp32(4.0), -3i64 as u64).unwrap();
    for (source, rounding, saturate, bits, flags) in [
        (encode_fp32(1.375), NearestEven, false, 2, "NX"),
        (encode_fp32(100.0), NearestEven, true, 0x7f, "none"),
        (encode_fp32(3e38), NearestEven, false, 0xfd, "none"),
        (1, Up, false, 0xfe, "NX"),
        (NEG_INF, NearestEven, false, 0x80, "OF NX"),
        (NAN, NearestEven, false, 0, "NV"),
    ] {
        let actual = run_with_flags(|flags| {
            quantize_element(S8, params, RoundingControl { rounding, saturate }, source, flags)
        });
        assert_eq!(actual, (bits, flags.to_owned()), "{source:#x}");
    }
    assert_eq!(
        run_with_flags(|flags| dequantize_element(S8, params, Down, 0xfd, flags)),
        (0, "none".to_owned())
    );
    let max_scale_params = QuantizationParams::new(U8, get_max_finite(Fp32), 2).unwrap();
    assert_eq!(
        run_with_flags(|flags| dequantize_element(U8, max_scale_params, TowardZero, 0, flags)),
        (NEG_INF, "OF NX".to_owned())
    );
    for (scale, zero_point) in [(0, 0), (INF, 0), (encode_fp32(-1.0), 0), (1, 0x80)] {
        assert_eq!(QuantizationParams::new(S8, scale, zero_point), None);
    }
}

#[test]
fn pad_values_are_the_finite_limits_of_each_narrow_type() {
    for ty in DataType::ALL.into_iter().filter(|ty| ty.get_bit_width() <= 16) {
        let patterns = (0..1 << ty.get_bit_width()).filter(|&bits| is_well_formed(ty, bits));
        let values: Vec<_> = patterns.map(|bits| to_f64(ty, bits)).filter(|x| x.is_finite()).collect();
        let get_padding = |code| get_pad_value(ty, code).map(|bits| to_f64(ty, bits));
        assert_eq!(get_padding(1), values.iter().copied().reduce(f64::max), "{ty}");
        assert_eq!(get_padding(2), values.iter().copied().reduce(f64::min), "{ty}");
        assert_eq!(get_padding(3), None);
    }
}

#[test]
fn formats_classifies_and_orders_elements() {
    let elements =
        [(S8, 0xfd), (Fp16, 0x3e00), (Fp32, SNAN), (Tf32, 1), (HiF8, 0xef), (HiF8, 0x80), (E8m0, 128)];
    assert_eq!(
        elements.map(|(ty, bits)| describe(ty, bits)),
        ["-3", "1.5", "sNaN", "ill-formed", "-inf", "NaN", "2.0"]
    );
    assert_eq!(classify_element(HiF8, 0x87), ValueClass { negative: true, kind: ValueKind::Subnormal });
    assert_eq!(compute_ulp_distance(Tf32, 0x8000_2000, 0x2000), Some(2));
    assert_eq!(compute_ulp_distance(HiF8, 0x07, 0x7e), Some(1));
    assert_eq!(compute_ulp_distance(S64, 1 << 63, !0 >> 1), Some(u64::MAX));
    assert_eq!(compute_ulp_distance(Fp32, NAN, 0), None);
    let sort_values = |descending| {
        let mut values = [NAN, 0, INF, encode_fp32(-0.0), SNAN, encode_fp32(-1.0)];
        values.sort_by_key(|&bits| compute_sort_key(Fp32, bits, descending));
        values
    };
    assert_eq!(sort_values(false), [encode_fp32(-1.0), 0, encode_fp32(-0.0), INF, NAN, SNAN]);
    assert_eq!(sort_values(true), [INF, 0, encode_fp32(-0.0), encode_fp32(-1.0), NAN, SNAN]);
}
