//! What a unit implements, and the construction of its tests.

use super::generator::ValueGenerators;
use super::{Case, CaseGenerator, CaseList, CaseMismatch, ElementFunction, Evaluator, Outcome, Transaction};
use crate::isa::Flags;
use crate::profile::ModelProfile;
use crate::scoreboard::Mismatch;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// The number of transactions in a random test.
const RANDOM_TRANSACTION_COUNT: usize = 1 << 15;

/// What a unit implements, and what its ports show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitCapabilities {
    /// Each function, and the number of its lanes.
    pub functions: Vec<(ElementFunction, usize)>,
    /// The flags that are compared.
    pub flags: Flags,
    /// The members of `flags` of which the unit shows only the union over its lanes.
    pub merged_flags: Flags,
    /// Whether the unit has a clock, so that there can be cycles without a transaction.
    pub is_clocked: bool,
    /// Whether the testbench can stall a result.
    pub has_backpressure: bool,
}

/// The stimulus of one test. A function is an index in [`UnitCapabilities::functions`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnitTest {
    /// Each boundary case of a function, in each lane.
    Boundary(usize),
    /// The cases of a function whose indices are in a range.
    Exhaustive(usize, std::ops::Range<u64>),
    /// The random test with this index, which mixes functions.
    Random(u64),
    /// The given cases. Consecutive cases of one function fill the lanes of a transaction.
    Cases(Vec<Case>),
}

/// The reason that the cases of a file cannot be run.
#[derive(Debug, thiserror::Error)]
pub enum UnitTestError {
    /// The unit does not have a case's function.
    #[error("the unit's configuration does not have {0}")]
    MissingFunction(ElementFunction),
    /// A case's outcome is not the model's.
    #[error("the file differs from the model under this [model] table: {0}")]
    Expectation(Box<Mismatch>),
}

/// The model of one unit.
#[derive(Debug)]
pub struct UnitModel<'a> {
    /// What the unit implements.
    pub capabilities: &'a UnitCapabilities,
    /// The evaluator of each of the unit's functions.
    pub evaluators: Vec<Evaluator>,
}

impl<'a> UnitModel<'a> {
    /// Creates the model of a unit with `capabilities`, whose arithmetic follows `profile`.
    pub fn new(capabilities: &'a UnitCapabilities, profile: &ModelProfile) -> Self {
        let evaluators =
            capabilities.functions.iter().map(|&(function, _)| Evaluator::new(function, profile));
        Self { capabilities, evaluators: evaluators.collect() }
    }

    /// Replaces the contents of `list` with the transactions of `test` in a run with `seed`.
    pub fn build_test(&self, test: &UnitTest, seed: u64, list: &mut CaseList) -> Result<(), UnitTestError> {
        // The seed is hashed first, so that adjacent seeds share no test.
        let run_seed = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
        let create_rng = |stream: u64| Xoshiro256PlusPlus::seed_from_u64(run_seed ^ stream);
        list.clear();
        match *test {
            UnitTest::Boundary(index) => {
                self.push_boundary_cases(index, &mut create_rng(!(index as u64)), list)
            }
            UnitTest::Exhaustive(index, ref range) => {
                let cases = CaseGenerator::iter_exhaustive_cases(&self.evaluators[index], range.clone());
                self.push_consecutive_cases(index, cases, list);
            }
            UnitTest::Random(index) => self.push_random_cases(index, &mut create_rng(index), list),
            UnitTest::Cases(ref cases) => {
                for run in cases.chunk_by(|a, b| a.function == b.function) {
                    let index = self.check_cases(run)?;
                    self.push_consecutive_cases(index, run.iter().map(|case| &case.operands), list);
                }
            }
        }
        Ok(())
    }

    /// Checks `cases`, which have one function, against the model. Returns the index of the function.
    fn check_cases(&self, cases: &[Case]) -> Result<usize, UnitTestError> {
        let function = cases[0].function;
        let index = self.capabilities.functions.iter().position(|&(other, _)| other == function);
        let index = index.ok_or(UnitTestError::MissingFunction(function))?;
        for Case { operands, outcome, .. } in cases {
            let expected = self.evaluators[index].compute_outcome(operands);
            if let Some(actual) = outcome.filter(|&outcome| outcome != expected) {
                let mismatch = CaseMismatch { function, operands, lane: None, expected, actual };
                return Err(UnitTestError::Expectation(mismatch.to_mismatch()));
            }
        }
        Ok(index)
    }

    /// Fills lanes with `cases` in order. The last case also fills the lanes that remain.
    fn push_consecutive_cases(
        &self,
        index: usize,
        cases: impl Iterator<Item = impl AsRef<[u64]>>,
        list: &mut CaseList,
    ) {
        let (evaluator, lane_count) = (&self.evaluators[index], self.capabilities.functions[index].1);
        let (mut cases, mut free_lane_count) = (cases.peekable(), 0);
        while let Some(case) = cases.next() {
            if free_lane_count == 0 {
                list.begin_transaction(index);
                free_lane_count = lane_count;
            }
            let operands = &case.as_ref()[..evaluator.count_operands()];
            let outcome = evaluator.compute_outcome(operands);
            let copy_count = if cases.peek().is_some() { 1 } else { free_lane_count };
            (0..copy_count).for_each(|_| list.push_case(operands, outcome));
            free_lane_count -= copy_count;
        }
    }

    /// Puts each boundary case in each lane. With merged flags, the other lanes get cases that raise none of
    /// them, so that they cannot hide a missing one.
    fn push_boundary_cases(&self, index: usize, rng: &mut Xoshiro256PlusPlus, list: &mut CaseList) {
        let (evaluator, lane_count) = (&self.evaluators[index], self.capabilities.functions[index].1);
        let cases = CaseGenerator::new(evaluator, rng.random()).list_boundary_cases();
        let cases: Vec<(&[u64], Outcome)> =
            cases.iter().map(|case| (&case[..], evaluator.compute_outcome(case))).collect();
        if self.capabilities.merged_flags.is_empty() {
            for first_index in 0..cases.len() {
                list.begin_transaction(index);
                for lane in 0..lane_count {
                    let (operands, outcome) = &cases[(first_index + lane) % cases.len()];
                    list.push_case(operands, *outcome);
                }
            }
            return;
        }
        let fillers: Vec<_> = cases
            .iter()
            .filter(|(_, outcome)| !outcome.flags.intersects(self.capabilities.merged_flags))
            .collect();
        for target_lane in 0..lane_count {
            for case in &cases {
                list.begin_transaction(index);
                for lane in 0..lane_count {
                    let is_target = lane == target_lane || fillers.is_empty();
                    let (operands, outcome) =
                        if is_target { case } else { fillers[rng.random_range(0..fillers.len())] };
                    list.push_case(operands, *outcome);
                }
            }
        }
    }

    /// Every other test mixes all functions. The rest mix a few, so that short sequences of them occur.
    fn push_random_cases(&self, test_index: u64, rng: &mut Xoshiro256PlusPlus, list: &mut CaseList) {
        let mut indices: Vec<_> = (0..self.evaluators.len()).collect();
        if !test_index.is_multiple_of(2) {
            indices.shuffle(rng);
            indices.truncate(rng.random_range(1..=4));
        }
        let mut values = ValueGenerators::default();
        let mut create_generator = |index: usize| {
            CaseGenerator::with_shared_values(&self.evaluators[index], rng.random(), &mut values)
        };
        let mut generators: Vec<_> =
            indices.into_iter().map(|index| (index, create_generator(index))).collect();
        while list.get_transactions().len() < RANDOM_TRANSACTION_COUNT && !generators.is_empty() {
            let position = rng.random_range(0..generators.len());
            let (index, generator) = &mut generators[position];
            let (evaluator, lane_count) = (&self.evaluators[*index], self.capabilities.functions[*index].1);
            for _ in 0..1 << (rng.next_u32() % 4) {
                list.begin_transaction(*index);
                for _ in 0..lane_count {
                    generator.with_random_case(|operands| {
                        list.push_case(operands, evaluator.compute_outcome(operands))
                    });
                }
            }
        }
    }

    /// Returns the case in each lane of `transaction`, with its expected outcome.
    pub fn list_cases(&self, list: &CaseList, transaction: Transaction) -> Vec<Case> {
        let index = transaction.function_index as usize;
        let (function, lane_count) = self.capabilities.functions[index];
        let lanes = list.get_operands(transaction).chunks(self.evaluators[index].count_operands());
        let cases = lanes.zip(&list.get_outcomes(transaction)[..lane_count]);
        cases
            .map(|(operands, &outcome)| Case {
                function,
                operands: operands.to_vec(),
                outcome: Some(outcome),
            })
            .collect()
    }
}
