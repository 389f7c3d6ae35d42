//! The tests of a unit: generated ones, and those of CSV files.

use super::UnitSetup;
use crate::files;
use crate::options::SelectionArgs;
use crate::runner::{TestJob, TestSource};
use crate::suite::{MAX_FILE_BYTES, RandomBudget, Suite, find_vector_files};
use anyhow::{Result, anyhow, ensure};
use pto_cosim::profile::ModelProfile;
use pto_cosim::unit::formats::CsvReader;
use pto_cosim::unit::{ElementFunction, Evaluator, MAX_EXHAUSTIVE_BITS, UnitTest};
use std::path::{Path, PathBuf};

/// The number of cases in one exhaustive test.
const EXHAUSTIVE_BATCH_SIZE: u64 = 1 << 20;

fn create_job(kind: &str, function: ElementFunction, suffix: &str, test: UnitTest) -> TestJob {
    TestJob::new(format!("{kind}-{}{suffix}", function.to_string().replace(' ', "-")), TestSource::Unit(test))
}

/// Returns the exhaustive tests of the functions of `unit`, and lists the others among its limitations.
fn list_exhaustive_jobs(unit: &mut UnitSetup) -> Result<Vec<TestJob>> {
    let (mut jobs, mut wide_functions) = (Vec::new(), Vec::new());
    for (index, &(function, _)) in unit.capabilities.functions.iter().enumerate() {
        let bit_count = Evaluator::new(function, &ModelProfile::default()).count_input_bits();
        if bit_count > MAX_EXHAUSTIVE_BITS {
            wide_functions.push(format!("{} {}", function.operation, function.source_type));
            continue;
        }
        jobs.extend((0..1 << bit_count).step_by(EXHAUSTIVE_BATCH_SIZE as usize).map(|start: u64| {
            let range = start..(start + EXHAUSTIVE_BATCH_SIZE).min(1 << bit_count);
            create_job("exhaustive", function, &format!("-{start:08x}"), UnitTest::Exhaustive(index, range))
        }));
    }
    ensure!(
        !jobs.is_empty(),
        "--exhaustive needs a function whose operands have at most {MAX_EXHAUSTIVE_BITS} bits in total"
    );
    wide_functions.dedup();
    if !wide_functions.is_empty() {
        let names = wide_functions.join(", ");
        unit.limitations
            .push(format!("Not exhaustive, with operands of more than {MAX_EXHAUSTIVE_BITS} bits: {names}"));
    }
    Ok(jobs)
}

/// Creates a suite of each function's boundary test, then any exhaustive tests, and then random tests.
pub fn create_regression_suite(
    unit: &mut UnitSetup,
    is_exhaustive: bool,
    random_budget: RandomBudget,
    selection: &SelectionArgs,
) -> Result<Suite> {
    let functions = unit.capabilities.functions.iter().enumerate();
    let mut jobs: Vec<_> = functions
        .map(|(index, &(function, _))| create_job("boundary", function, "", UnitTest::Boundary(index)))
        .collect();
    if is_exhaustive {
        jobs.extend(list_exhaustive_jobs(unit)?);
    }
    Ok(Suite::from_jobs(jobs, selection).with_random_budget(random_budget))
}

fn read_job(path: &Path) -> Result<TestJob> {
    let text = files::read_file(path, MAX_FILE_BYTES)?;
    let mut reader = CsvReader::new(&text[..]);
    let cases = reader.by_ref().map(|row| row.map(|(_, case)| case)).collect::<Result<Vec<_>, _>>();
    let cases = cases.map_err(|error| anyhow!("{}:{error}", path.display()))?;
    ensure!(!cases.is_empty(), "{} has no cases", path.display());
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(TestJob {
        timing_config: reader.timing_config,
        ..TestJob::new(name, TestSource::Unit(UnitTest::Cases(cases)))
    })
}

/// Creates a suite with one test for each CSV file in `paths`.
pub fn read_suite(paths: &[PathBuf], selection: &SelectionArgs) -> Result<Suite> {
    let (mut jobs, mut unreadable_files) = (Vec::new(), Vec::new());
    for path in paths {
        for file in find_vector_files(path)? {
            match read_job(&file) {
                Ok(job) => jobs.push(job),
                Err(error) => unreadable_files.push((file.display().to_string(), format!("{error:#}"))),
            }
        }
    }
    let mut suite = Suite::from_jobs(jobs, selection);
    suite.unreadable_files = unreadable_files;
    Ok(suite)
}
