//! Aggregates the results of tests or of whole runs, and writes the result files.

use super::code_coverage::CodeCoverage;
use super::{OutputDirectory, Results, html, junit};
use crate::runner::{TestReport, TestResult};
use crate::signoff::{FailedTests, WaiverTarget, apply_waivers, get_current_date};
use anyhow::{Context, Result};
use pto_cosim::coverage::{Coverage, OmittedBins, UnitCoverage};
use pto_cosim::unit::UnitModel;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

const TEST_LOG_FILE: &str = "tests.jsonl";
const COVERAGE_FILE: &str = "coverage.json";
const CODE_COVERAGE_FILE: &str = "coverage.dat";

/// Returns the result of each test in the `tests.jsonl` of `directory`.
pub fn read_test_log(directory: &Path) -> Result<impl Iterator<Item = Result<TestResult>> + use<>> {
    let path = directory.join(TEST_LOG_FILE);
    let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(BufReader::new(file).lines().zip(1..).map(move |(line, number): (_, u64)| {
        let parse = || anyhow::Ok(serde_json::from_str(&line?)?);
        parse().with_context(|| format!("{}:{number}", path.display()))
    }))
}

/// Reads the functional coverage from the `coverage.json` of `directory`.
pub fn read_coverage(directory: &Path) -> Result<Coverage> {
    read_coverage_file(directory)
}

fn read_coverage_file<T: DeserializeOwned>(directory: &Path) -> Result<T> {
    let path = directory.join(COVERAGE_FILE);
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// `coverage.json`. No bin has the name of another key.
#[derive(Serialize)]
struct CoverageFile<'a> {
    #[serde(flatten)]
    counts: Option<&'a Coverage>,
    #[serde(flatten)]
    unit_counts: Option<BTreeMap<String, u64>>,
    holes: Vec<String>,
    #[serde(flatten)]
    omitted: &'a OmittedBins,
}

pub struct ResultAggregator<'a> {
    pub results: Results,
    output_directory: &'a OutputDirectory,
    coverage: Coverage,
    /// Replaces `coverage` if the DUT is one arithmetic unit.
    unit_coverage: Option<UnitCoverage>,
    code_coverage: CodeCoverage,
    /// `tests.jsonl`, which is appended to after each test so that its contents survive a crash.
    test_log: (PathBuf, File),
}

impl<'a> ResultAggregator<'a> {
    /// Creates an aggregator, and writes a `results.json` that marks the run as incomplete.
    pub fn new(results: Results, output_directory: &'a OutputDirectory) -> Result<Self> {
        results.save(output_directory)?;
        let (coverage, code_coverage) = Default::default();
        let unit_model =
            results.run.unit.as_ref().map(|unit| UnitModel::new(&unit.capabilities, &Default::default()));
        Ok(Self {
            unit_coverage: unit_model.as_ref().map(UnitCoverage::new),
            results,
            output_directory,
            coverage,
            code_coverage,
            test_log: output_directory.create_file(TEST_LOG_FILE)?,
        })
    }

    pub fn add_report(&mut self, report: TestReport) -> Result<()> {
        self.results.run.runtime_files.merge(&report.observations.files)?;
        report.coverage.iter().for_each(|coverage| self.coverage.merge(coverage));
        self.unit_coverage.iter_mut().for_each(|coverage| coverage.add_hits(&report.unit_coverage));
        self.code_coverage.add_file(&report.code_coverage)?;
        self.results.add_costs(report.operation_costs);
        self.add_result(&report.result)
    }

    pub fn add_result(&mut self, result: &TestResult) -> Result<()> {
        self.results.add_result(result);
        let (path, test_log) = &mut self.test_log;
        let line = serde_json::to_string(result)? + "\n";
        test_log.write_all(line.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Adds the coverage, operation costs and run time of the run in `directory`, but not its test results.
    pub fn add_totals(&mut self, directory: &Path, results: &Results) -> Result<()> {
        if let Some(coverage) = &mut self.unit_coverage {
            let counts: serde_json::Value = read_coverage_file(directory)?;
            coverage.add_named_counts(|name| counts[name].as_u64().unwrap_or(0));
        } else {
            self.coverage.merge(&read_coverage(directory)?);
        }
        if results.code_coverage.is_some() {
            let path = directory.join(CODE_COVERAGE_FILE);
            let mut add = || self.code_coverage.add_file(&fs::read(&path)?);
            add().with_context(|| format!("cannot read {}", path.display()))?;
        }
        self.results.add_costs(results.operations.clone());
        self.results.seconds += results.seconds;
        Ok(())
    }

    /// Moves the failures that the run's waivers cover from `failed` to `known_failures`. Call this once, when
    /// `groups` is complete.
    pub fn apply_waivers(&mut self) -> Result<()> {
        let results = &mut self.results;
        if results.run.waivers.is_empty() {
            return Ok(());
        }
        let failures = FailedTests::read(self.output_directory.path())?;
        let target = WaiverTarget { results, failures: &failures, baseline_failures: None };
        let outcome = apply_waivers(&results.run.waivers, &[target], &get_current_date());
        (results.known_failures, results.waivers) = (outcome.known_failures.concat(), outcome.messages);
        results.failed -= results.known_failures.len() as u64;
        Ok(())
    }

    /// Writes every result file, `results.json` last.
    pub fn write_reports(&mut self) -> Result<()> {
        let Self { results, output_directory, coverage, unit_coverage, code_coverage, .. } = self;
        let (summary, matrix) = match unit_coverage {
            Some(coverage) => (coverage.summarize_coverage(), Vec::new()),
            None => {
                let plan = results.run.create_coverage_plan()?;
                (plan.summarize_coverage(coverage), coverage.build_type_matrix(&plan))
            }
        };
        (results.coverage, results.omitted_bins) = ((summary.hit, summary.total), summary.omitted.clone());
        results.code_coverage = code_coverage.compute_summary();
        let limitation =
            code_coverage.describe_limitation().filter(|text| !results.limitations.contains(text));
        results.limitations.extend(limitation);
        let file = CoverageFile {
            counts: unit_coverage.is_none().then_some(coverage),
            unit_counts: unit_coverage.as_ref().map(UnitCoverage::to_named_counts),
            holes: summary.list_holes(),
            omitted: &summary.omitted,
        };
        output_directory.write_file(COVERAGE_FILE, &serde_json::to_vec(&file)?)?;
        if results.code_coverage.is_some() {
            output_directory.write_file(CODE_COVERAGE_FILE, code_coverage.to_verilator_data().as_bytes())?;
            output_directory.write_file("coverage.info", code_coverage.to_lcov().as_bytes())?;
        }
        output_directory
            .write_file("junit.xml", &junit::render_xml(results, read_test_log(output_directory.path())?)?)?;
        output_directory.write_file(
            "report.html",
            html::render_run_report(results, &summary, &matrix, output_directory.path())?.as_bytes(),
        )?;
        results.save(output_directory)
    }
}
