//! A quick seeded sample of the long runs.

use pto_cosim::isa::{DataType, Flags, Hand, TileName};
use pto_cosim::model::Model;
use pto_cosim::numeric::{BinaryOp, UnaryOp};
use pto_reference::check::{CheckCounts, check_against_oracle, check_operation};
use pto_reference::corners::CornerCaseGenerator;
use pto_reference::operation::{ElementFunction, ElementResult, TypedOperation};
use pto_reference::oracle::compute_expected;
use pto_reference::plan::{CheckGroup, count_operand_bits, enumerate_cases, list_operations};
use pto_reference::program::{BlockProgram, COLUMNS};
use pto_reference::sweep::{SWEPT_FUNCTIONS, sweep_inputs};

#[test]
fn every_operation_matches_the_oracle_on_corner_cases() {
    let mismatches: Vec<_> = list_operations()
        .filter_map(|operation| {
            let count = if matches!(operation.function, ElementFunction::Convert(..)) { 100 } else { 3000 };
            let result = check_operation(
                operation,
                CornerCaseGenerator::new(operation, 7).take(count),
                &mut CheckCounts::default(),
            );
            Some(result.err()?.to_string())
        })
        .collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn every_operation_matches_the_oracle_as_a_block() {
    for operation in list_operations() {
        let (program, mut model) = (BlockProgram { operation, rows: 1 }, Model::new());
        let distinct_cases: Vec<_> = CornerCaseGenerator::new(operation, 8).take(31).collect();
        let expected_results: Vec<_> =
            distinct_cases.iter().map(|&case| compute_expected(operation, case)).collect();
        let cases: Vec<_> = distinct_cases.iter().copied().cycle().take(program.count_cases()).collect();
        for step in program
            .build_load_steps(&cases)
            .unwrap()
            .into_iter()
            .chain(program.build_compute_steps().unwrap())
        {
            assert_eq!(model.step(&step).unwrap().fault, None, "{operation}");
        }
        let tile = model.tile(TileName::Local(Hand::N, 0)).unwrap();
        for (i, &(bits, _)) in expected_results.iter().cycle().take(cases.len()).enumerate() {
            assert_eq!(tile.element(i / COLUMNS, 0, (i % COLUMNS) as u32), Some(bits), "{operation}");
        }
        assert_eq!(
            model.flags(),
            expected_results.iter().fold(Flags::NONE, |all_flags, result| all_flags | result.1),
            "{operation}"
        );
    }
}

#[test]
fn unary_operations_match_the_oracle_on_every_byte() {
    for operation in
        CheckGroup::Unary.list_operations().filter(|&operation| count_operand_bits(operation) == 8)
    {
        let mut counts = CheckCounts::default();
        check_operation(operation, enumerate_cases(operation), &mut counts).unwrap();
        assert_eq!(counts.case_count, 256);
    }
}

#[test]
fn hardest_to_round_fp32_cases_match_the_oracle() {
    for (op, hardest_input) in SWEPT_FUNCTIONS.into_iter().zip([0xc169_12cd, 0x65d8_90d3, 0x403a_18e3]) {
        let first_input = hardest_input & !0xffff;
        sweep_inputs(op, first_input..first_input + 0x1_0000, &mut CheckCounts::default()).unwrap();
    }
}

#[test]
fn fp64_results_that_need_256_bits_match_the_oracle() {
    let unary = |op| TypedOperation { function: ElementFunction::Unary(op), ty: DataType::Fp64 };
    let small_inputs = (-600..600).flat_map(|k| (45..62).map(move |shift| f64::from(k) / 2f64.powi(shift)));
    let cases = small_inputs.clone().map(|x| [x.to_bits(), 0, 0]);
    check_operation(unary(UnaryOp::Exp), cases, &mut CheckCounts::default()).unwrap();
    let cases = small_inputs.map(|x| [(1.0 + x).to_bits(), 0, 0]);
    check_operation(unary(UnaryOp::Log), cases, &mut CheckCounts::default()).unwrap();
}

#[test]
fn corner_cases_raise_every_flag() {
    let divide = TypedOperation { function: ElementFunction::Binary(BinaryOp::Div), ty: DataType::Fp64 };
    let mut counts = CheckCounts::default();
    check_operation(divide, CornerCaseGenerator::new(divide, 7).take(10_000), &mut counts).unwrap();
    assert!(counts.flag_counts.iter().all(|&count| count >= 10), "{counts:?}");
}

#[test]
fn detects_one_incorrect_bit_or_flag() {
    let add = TypedOperation { function: ElementFunction::Binary(BinaryOp::Add), ty: DataType::E5m2 };
    let faults: [fn(ElementResult) -> ElementResult; 2] =
        [|(bits, flags)| (bits ^ 1, flags), |(bits, _)| (bits, Flags::NONE)];
    for inject_fault in faults {
        let oracle = |case| {
            if case == [0x3c, 1, 0] {
                inject_fault(compute_expected(add, case))
            } else {
                compute_expected(add, case)
            }
        };
        let error =
            check_against_oracle(oracle, add, enumerate_cases(add), &mut CheckCounts::default()).unwrap_err();
        assert!(error.to_string().starts_with("E5M2-ADD of [3c, 1]"), "{error}");
    }
}
