//! The parts of triage that differ for an arithmetic unit, whose tests are cases and not steps.

use super::{FailureCase, FailureSignature};
use crate::inputs::DumpOrigin;
use crate::runner::{Failure, RunSetup, TestJob, TestSource, Verdict, Worker};
use crate::unit::{UnitSetup, create_timing_config, get_unit_test};
use anyhow::Result;
use pto_cosim::timing_config::{StallConfig, TimingConfig};
use pto_cosim::unit::formats::CsvWriter;
use pto_cosim::unit::{Case, CaseList, UnitModel, UnitTest};
use std::time::{Duration, Instant};

impl FailureCase {
    /// Reconstructs the transactions that `unit` had been offered when `job` failed.
    pub(super) fn rebuild_for_unit(
        job: &TestJob,
        setup: &RunSetup,
        unit: &UnitSetup,
        failure: Failure,
    ) -> Self {
        let (model, mut list) =
            (UnitModel::new(&unit.capabilities, &setup.profile.model), CaseList::default());
        // The result is ignored: if the model rejects a file, the failure is not the DUT's and gets no dump.
        let _ = model.build_test(&get_unit_test(job), setup.seed, &mut list);
        let transactions = list.get_transactions().iter().take(failure.steps.unwrap_or(usize::MAX).max(1));
        Self {
            program_location: String::new(),
            name: job.name.clone(),
            timing_config: create_timing_config(job, setup),
            steps: Vec::new(),
            transactions: transactions.map(|&transaction| model.list_cases(&list, transaction)).collect(),
            failure,
            words: Vec::new(),
            origin: DumpOrigin::from_setup(setup),
            profile: setup.profile.clone(),
            comments: Vec::new(),
        }
    }

    /// Returns the transactions as CSV, with the model's outcomes, and the mismatch as a note.
    pub(super) fn to_unit_csv(&self) -> Result<Vec<u8>> {
        let (mut text, mismatch) = (Vec::new(), &self.failure.mismatch);
        let operand_count = self.transactions.iter().map(|cases| cases[0].operands.len()).max().unwrap_or(0);
        let mut writer = CsvWriter::new(&mut text, operand_count)?;
        self.origin.iter().try_for_each(|origin| writer.write_comment(&origin.to_note()))?;
        self.comments.iter().try_for_each(|comment| writer.write_comment(comment))?;
        writer.write_timing(&self.timing_config)?;
        let failing_index = mismatch.step.unwrap_or(self.transactions.len().saturating_sub(1));
        for (index, cases) in self.transactions.iter().enumerate() {
            for (lane, case) in cases.iter().enumerate() {
                writer.write_case(
                    case,
                    &if (index, lane) == (failing_index, 0) { mismatch.to_string() } else { String::new() },
                )?;
            }
        }
        writer.finish()?;
        Ok(text)
    }
}

pub(super) fn create_source(transactions: &[Vec<Case>]) -> TestSource {
    TestSource::Unit(UnitTest::Cases(transactions.concat()))
}

/// Returns the fewest transactions around the failing one that keep the signature of `case`, if possible with
/// no stalls. Most failures need only that transaction.
pub(super) fn shrink_transactions(
    case: FailureCase,
    setup: &RunSetup,
    time_limit: Duration,
) -> Result<FailureCase> {
    let (mut worker, start_time) = (Worker::new(setup), Instant::now());
    let (signature, transactions) = (FailureSignature::from_failure(&case.failure), &case.transactions);
    let failing_index = case.failure.mismatch.step.unwrap_or(transactions.len().saturating_sub(1));
    let unstalled_config = TimingConfig { stalls: StallConfig::default(), ..case.timing_config };
    let radii = std::iter::successors(Some(0), |radius| Some((2 * radius).max(1)));
    for radius in radii.take_while(|&radius| radius < transactions.len()) {
        let window = &transactions
            [failing_index.saturating_sub(radius)..transactions.len().min(failing_index + radius + 1)];
        for timing_config in [unstalled_config, case.timing_config] {
            if start_time.elapsed() >= time_limit {
                return Ok(case);
            }
            let job = TestJob {
                timing_config: Some(timing_config),
                ..TestJob::new(case.name.clone(), create_source(window))
            };
            if let Verdict::Failed(failure) = worker.run_job(&job)?.result.verdict
                && FailureSignature::from_failure(&failure) == signature
            {
                return FailureCase::rebuild(&job, setup, *failure);
            }
        }
    }
    Ok(case)
}
