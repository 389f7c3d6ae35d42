//! Compares the `[model]` choices with SoftFloat's tininess modes and its RISC-V conversions.

use pto_cosim::isa::DataType::{self, Fp16, Fp32, Fp64, S32, S64, U32, U64};
use pto_cosim::isa::Flags;
use pto_cosim::numeric::{BinaryOp, FloatToInt, NumericOptions, Rounding, RoundingControl, Tininess};
use pto_reference::corners::CornerCaseGenerator;
use pto_reference::operation::{ElementFunction, ElementResult, OperandCase, TypedOperation};
use pto_reference::oracle::softfloat::compute_with_options;

fn compute_on_model(
    options: NumericOptions,
    operation: TypedOperation,
    [a, b, c]: OperandCase,
) -> ElementResult {
    let (ty, mut flags) = (operation.ty, Flags::NONE);
    let bits = match operation.function {
        ElementFunction::Binary(op) => options.compute_binary(op, ty, a, b, &mut flags),
        ElementFunction::Convert(to, control) => options.convert_element(ty, to, control, a, &mut flags),
        _ => options.compute_fma(ty, a, b, c, &mut flags),
    };
    (bits, flags)
}

/// Compares `case_count` corner cases of `function` in each of SoftFloat's types. Returns the number of cases that
/// `options` change.
fn count_changed_cases(options: NumericOptions, function: ElementFunction, case_count: usize) -> usize {
    let mut changed_count = 0;
    for operation in [Fp64, Fp32, Fp16].map(|ty| TypedOperation { function, ty }) {
        for case in CornerCaseGenerator::new(operation, 9).take(case_count) {
            let actual = compute_on_model(options, operation, case);
            assert_eq!(Some(actual), compute_with_options(options, operation, case), "{operation} {case:x?}");
            changed_count += usize::from(actual != operation.compute_element(case));
        }
    }
    changed_count
}

/// Iterates over the conversions to `to` in each rounding mode that SoftFloat has.
fn iter_conversions(to: DataType) -> impl Iterator<Item = ElementFunction> {
    let modes = Rounding::ALL.iter().filter(|&&rounding| rounding != Rounding::NearestUp);
    modes.map(move |&rounding| ElementFunction::Convert(to, RoundingControl { rounding, saturate: false }))
}

#[test]
fn tininess_before_rounding_matches_softfloat() {
    let options = NumericOptions { tininess: Tininess::Before, ..Default::default() };
    for function in [ElementFunction::Binary(BinaryOp::Mul), ElementFunction::Fma] {
        assert!(count_changed_cases(options, function, 200_000) > 0);
    }
    // A sum or a quotient never rounds up to the smallest normal number with an unbounded exponent.
    for op in [BinaryOp::Add, BinaryOp::Div] {
        assert_eq!(count_changed_cases(options, ElementFunction::Binary(op), 200_000), 0);
    }
    for to in [Fp32, Fp16] {
        assert!(
            iter_conversions(to)
                .map(|function| count_changed_cases(options, function, 20_000))
                .sum::<usize>()
                > 0
        );
    }
}

#[test]
fn saturating_conversions_match_softfloat_for_risc_v() {
    let options = NumericOptions { float_to_int: FloatToInt::Saturate, ..Default::default() };
    for function in [S64, U64, S32, U32].into_iter().flat_map(iter_conversions) {
        assert!(count_changed_cases(options, function, 20_000) > 0);
    }
}
