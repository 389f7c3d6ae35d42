//! Tests of the generator's use of the optional units.

use crate::isa::BlockKind;
use crate::model::{Model, Retire, Step};
use crate::profile::{Profile, Units};
use crate::stimulus::{Options, Scenario, generate_test};
use std::ops::ControlFlow;

fn collect_steps(toml: &str, profile: Profile, index: u64) -> Vec<(Step, Retire)> {
    let (options, mut steps) = (Options::from_toml(toml).unwrap(), Vec::new());
    options.validate().unwrap();
    generate_test(&options, 7, index, &mut Model::with_profile(profile), &mut |step, retire, _| {
        assert!(options.permits_step(step, retire), "{toml}\ntest {index}: {step:?}");
        steps.push((step.clone(), retire.clone()));
        ControlFlow::Continue(())
    });
    steps
}

fn count_matrix_commits(steps: &[(Step, Retire)]) -> usize {
    steps
        .iter()
        .filter(|(_, retire)| retire.commit.as_ref().is_some_and(|commit| commit.matrix.is_some()))
        .count()
}

#[test]
fn two_tests_in_three_are_those_of_a_design_without_units() {
    let mut matrix_test_count = 0;
    for index in (0..90).filter(|&index| Scenario::from_index(index) == Scenario::Ordinary) {
        let list_steps =
            |steps: &[(Step, Retire)]| steps.iter().map(|(step, _)| step.clone()).collect::<Vec<_>>();
        let steps = collect_steps("", Profile::default(), index);
        matrix_test_count += usize::from(count_matrix_commits(&steps) > 0);
        if !index.is_multiple_of(3) {
            let without_units =
                collect_steps("", Profile { units: Units::empty(), ..Profile::default() }, index);
            assert_eq!(steps[0].0, Step::DisableUnits(Units::all()));
            assert!(list_steps(&steps[1..]) == list_steps(&without_units), "test {index}");
        }
    }
    assert!((12..=22).contains(&matrix_test_count), "{matrix_test_count} tests have a matrix block");
}

#[test]
fn never_disables_a_unit_of_a_design_that_cannot() {
    for index in 0..40 {
        for (step, retire) in
            collect_steps("", Profile { has_fixed_units: true, ..Profile::default() }, index)
        {
            assert!(!matches!(step, Step::DisableUnits(_)));
            let is_matrix_block =
                retire.block.is_some_and(|block| matches!(block.kind, BlockKind::Matrix(_)));
            assert!(index.is_multiple_of(3) || !is_matrix_block, "test {index}");
        }
    }
}

#[test]
fn named_operations_and_types_fill_every_test() {
    let cases = [
        "operations = ['TLOAD', 'TMATMUL']\ntypes = ['FP16', 'FP32']\nfault_rate = 0",
        "operations = ['TLOAD', 'tgemv.acc']\ntypes = ['S8', 'S32', 'U64']\nfault_rate = 1",
        "operations = ['TLOAD', 'TMATMULMX.BIAS']\ntypes = ['HiF4X2', 'U32', 'FP32']\nfault_rate = 0.5",
        "operations = ['TLOAD', 'TMATMUL.ACC', 'TGEMVMX']\nlayouts = ['ND', 'M16', 'N8']\nshared = false\nfault_rate = 0.8",
        "operations = ['TLOAD', 'TMATMUL.ACC', 'TMATMULMX.BIAS']\nmin_bytes = 512\nmax_bytes = 2048\nfault_rate = 0.8",
        "operations = ['TLOAD', 'TMATMUL.ACC', 'TMATMULMX.ACC', 'TMATMUL.BIAS', 'TGEMVMX.BIAS']\nfault_rate = 0",
    ];
    for toml in cases {
        let indices = (0..40).filter(|&index| Scenario::from_index(index) == Scenario::Ordinary);
        let counts: Vec<_> = indices
            .map(|index| count_matrix_commits(&collect_steps(toml, Profile::default(), index)))
            .collect();
        assert!(counts.iter().sum::<usize>() > 3 * counts.len(), "{toml}\n{counts:?}");
    }
}

#[test]
fn rejects_a_named_operation_that_cannot_run() {
    let validate = |toml| Options::from_toml(toml).unwrap().validate().unwrap_err().to_string();
    assert!(validate("operations = ['TMATMUL']").contains("TMATMUL needs TLOAD"));
    assert!(validate("operations = ['TLOAD', 'TMATMUL']\ntypes = ['FP16']").contains("accumulator type"));
    assert!(validate("operations = ['TLOAD', 'TGEMV']\nlayouts = ['ND']").contains("N8"));
    let options = Options::from_toml("operations = ['TLOAD', 'TGEMV']").unwrap();
    assert!(
        options.check_units(Units::INDEXED).unwrap_err().to_string().contains("TGEMV needs the matrix unit")
    );
    assert!(options.check_units(BlockKind::from_name("TGEMV").unwrap().get_required_units()).is_ok());
}
