use super::formats::{CsvReader, CsvWriter, HexFormat, HexReader, HexWriter};
use super::*;
use crate::coverage::UnitCoverage;
use crate::isa::{Comparison, Flags, OPERATIONS};
use crate::profile::ModelProfile;
use crate::timing_config::{ObservedStalls, TimingConfig};

fn create_evaluator(function: &str) -> Evaluator {
    Evaluator::new(function.parse().unwrap(), &ModelProfile::default())
}

/// Returns every operation in every legal pair of types, in its default mode.
fn list_all_functions() -> Vec<ElementFunction> {
    let mut functions = Vec::new();
    for definition in &OPERATIONS {
        let names = Comparison::ALL.iter().map(|comparison| format!("{}.{comparison}", definition.name));
        for operation in names.chain([definition.name.into()]).filter_map(|name| name.parse().ok()) {
            for from in definition.types.iter() {
                let result_types = definition.get_result_types(from).iter();
                functions.extend(
                    result_types
                        .map(|to| ElementFunction::new(operation, from, Some(to), None, false).unwrap()),
                );
            }
        }
    }
    functions
}

#[test]
fn rounds_arithmetic_in_every_mode() {
    let (none, inexact, overflow) = (Flags::NONE, Flags::NX, Flags::OF | Flags::NX);
    let cases: [(&str, &[u64], u64, Flags); 22] = [
        // 1 + 2^-11 is a tie in FP16.
        ("TADD FP16 RNE", &[0x3c00, 0x1000], 0x3c00, inexact),
        ("TADD FP16 RNA", &[0x3c00, 0x1000], 0x3c01, inexact),
        ("TADD FP16 RHB", &[0xbc00, 0x9000], 0xbc00, inexact),
        ("TADD FP16 RTO", &[0x3c00, 0x1000], 0x3c01, inexact),
        ("TADD FP16 RDN", &[0x3c00, 0xbc00], 0x8000, none),
        ("TADD FP16 RUP", &[0x3c00, 0xbc00], 0x0000, none),
        ("TADD FP16 RDN", &[0x0000, 0x0000], 0x0000, none),
        ("TSUB FP16 RDN", &[0x0000, 0x0000], 0x8000, none),
        ("TSUB FP16 RDN", &[0x0000, 0x8000], 0x0000, none),
        ("TFMA FP16 RDN", &[0x4000, 0x4200, 0xc600], 0x8000, none),
        ("TFMA FP16 RDN", &[0x8000, 0xbc00, 0x0000], 0x0000, none),
        ("TMUL FP16 RDN", &[0x0000, 0x3c00], 0x0000, none),
        ("TMUL FP16 RTZ", &[0x7bff, 0x4000], 0x7bff, overflow),
        ("TMUL FP16 RUP", &[0x0001, 0x0001], 0x0001, Flags::UF | inexact),
        ("TDIV FP16 RUP", &[0x3c00, 0x4200], 0x3556, inexact),
        ("TSQRT FP16 RUP", &[0x4000], 0x3da9, inexact),
        ("TEXP FP16 RDN", &[0x8001], 0x3bff, inexact),
        ("TEXP FP16 RUP", &[0x0001], 0x3c01, inexact),
        ("TCMP.LT S8", &[0xff, 0x01], 1, none),
        ("TSEL U8", &[0, 7, 9], 9, none),
        ("TQUANT FP32 to S8 RNE", &[0x4040_0000, 0x4000_0000, 0xf6], 0xfc, none),
        ("TROWEXPANDEXPDIF FP16 to FP32", &[0x4000, 0x4000], 0x3f80_0000, none),
    ];
    for (function, operands, result, flags) in cases {
        assert_eq!(
            create_evaluator(function).compute_outcome(operands),
            Outcome { result, flags },
            "{function}"
        );
    }
}

#[test]
fn follows_the_model_profile() {
    let profile = "TMUL.subnormals=flush".parse().unwrap();
    let compute = |function: &str| {
        Evaluator::new(function.parse().unwrap(), &profile).compute_outcome(&[1, 0x3c00]).result
    };
    assert_eq!((compute("TMUL FP16 RUP"), compute("TADD FP16 RUP")), (0, 0x3c01));
}

#[test]
fn generates_legal_cases_that_every_format_preserves() {
    for function in list_all_functions() {
        assert_eq!(function.to_string().parse(), Ok(function));
        let evaluator = Evaluator::new(function, &ModelProfile::default());
        let mut generator = CaseGenerator::new(&evaluator, 1);
        let create_case = |_| {
            let operands = generator.with_random_case(<[u64]>::to_vec);
            assert!(evaluator.are_operands_legal(&operands), "{function} {operands:x?}");
            Case { function, outcome: Some(evaluator.compute_outcome(&operands)), operands }
        };
        let cases: Vec<_> = (0..20).map(create_case).collect();
        for format in [HexFormat::TestFloat, HexFormat::Readmemh] {
            let mut text = Vec::new();
            let mut writer = HexWriter::new(&mut text, format, function).unwrap();
            cases.iter().for_each(|case| writer.write_case(&case.operands, case.outcome.unwrap()).unwrap());
            assert!(
                HexReader::new(&text[..], format, &evaluator).map(|case| case.unwrap().1).eq(cases.clone())
            );
        }
        let (mut text, timing_config) = (Vec::new(), TimingConfig::from_seed_and_name(1, "test"));
        let mut writer = CsvWriter::new(&mut text, 3).unwrap();
        writer.write_timing(&timing_config).unwrap();
        cases.iter().for_each(|case| writer.write_case(case, "a, \"note\"").unwrap());
        writer.finish().unwrap();
        let mut reader = CsvReader::new(&text[..]);
        assert!(reader.by_ref().map(|case| case.unwrap().1).eq(cases));
        let actual = reader.timing_config.unwrap();
        assert_eq!((actual.seed, actual.power_up), (timing_config.seed, timing_config.power_up));
    }
}

#[test]
fn enumerates_each_legal_case_once() {
    for (function, expected_count) in
        [("TDIV S8", 256 * 255), ("TCVT E3M2 to FP16", 64), ("TABS TF32", 1 << 19)]
    {
        let evaluator = create_evaluator(function);
        let mut cases: Vec<_> =
            CaseGenerator::iter_exhaustive_cases(&evaluator, 0..1 << evaluator.count_input_bits()).collect();
        cases.sort_unstable();
        cases.dedup();
        assert_eq!(cases.len(), expected_count, "{function}");
        assert!(cases.iter().all(|case| evaluator.are_operands_legal(case)));
    }
}

#[test]
fn boundary_tests_reach_every_bin_with_merged_flags() {
    let functions = list_all_functions().into_iter().step_by(13).map(|function| (function, 2)).collect();
    let capabilities =
        UnitCapabilities { functions, flags: Flags::all(), merged_flags: Flags::all(), ..Default::default() };
    let model = UnitModel::new(&capabilities, &ModelProfile::default());
    let (mut coverage, mut list) = (UnitCoverage::new(&model), CaseList::default());
    assert!(coverage.summarize_coverage().covergroups.iter().all(|group| group.hit == 0 && group.total > 0));
    for index in 0..capabilities.functions.len() {
        model.build_test(&UnitTest::Boundary(index), 1, &mut list).unwrap();
        coverage.sample_cases(&model, &list);
    }
    model.build_test(&UnitTest::Random(0), 1, &mut list).unwrap();
    coverage.sample_transactions(&model, &list, &ObservedStalls::default());
    assert_eq!(coverage.summarize_coverage().list_holes(), [""; 0]);
}

#[test]
fn does_not_count_a_case_whose_flags_another_lane_hides() {
    let function = "TADD FP16 RNE".parse().unwrap();
    let count_hits = |merged_flags| {
        let capabilities =
            UnitCapabilities { functions: vec![(function, 2)], merged_flags, ..Default::default() };
        let (model, mut list) =
            (UnitModel::new(&capabilities, &ModelProfile::default()), CaseList::default());
        let inexact_case = Case { function, operands: vec![0x3c00, 0x1000], outcome: None };
        model.build_test(&UnitTest::Cases(vec![inexact_case]), 1, &mut list).unwrap();
        let mut coverage = UnitCoverage::new(&model);
        coverage.sample_cases(&model, &list);
        coverage.take_hits().len()
    };
    assert_eq!((count_hits(Flags::NX), count_hits(Flags::NONE)), (0, 3));
}
