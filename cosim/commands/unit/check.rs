//! `unit check`: compares a file of results with the model.

use super::{FileFormat, FunctionArgs};
use crate::Status;
use crate::report::console::print_line;
use anyhow::{Context, Result, bail, ensure};
use pto_cosim::isa::Flags;
use pto_cosim::numeric::{ValueKind, classify_element};
use pto_cosim::profile::ModelProfile;
use pto_cosim::unit::formats::{CsvReader, HexReader, ReadError, ReadErrorCause};
use pto_cosim::unit::{Case, CaseMismatch, ElementFunction, Evaluator, MismatchLog, Outcome, parse_flag};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  pto-cosim unit check --op TMUL --type FP32 --cases 100000 results.txt
  testfloat_gen -rminMag f16_mulAdd | pto-cosim unit check --op TFMA --type FP16 --rounding RTZ
  pto-cosim unit check --format csv results.csv";

/// Compare a file of operands, results and flags with the model
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file to read [default: standard input]
    file: Option<PathBuf>,
    /// The file format [default: csv for a .csv file, and testfloat otherwise]
    #[arg(long, value_enum)]
    format: Option<FileFormat>,
    /// The number of cases that the file must have, so that a simulation that ended early does not pass
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Do not compare these flags, for a unit that does not have them
    #[arg(long, value_name = "FLAGS", value_delimiter = ',', value_parser = parse_flag)]
    ignore_flags: Vec<Flags>,
    /// Accept any quiet NaN where the model has a quiet NaN
    #[arg(long)]
    any_nan: bool,
    #[command(flatten)]
    function: FunctionArgs,
}

/// The state of one file's comparison.
struct FileComparison {
    profile: ModelProfile,
    checked_flags: Flags,
    accepts_any_nan: bool,
    evaluator: Option<Evaluator>,
    log: MismatchLog,
    case_count: u64,
    /// The number of cases that differ from the model only in which quiet NaN they return.
    other_nan_count: u64,
}

fn is_quiet_nan(function: ElementFunction, result: u64) -> bool {
    function.get_result_value_type().is_float()
        && classify_element(function.result_type, result).kind == ValueKind::QuietNan
}

impl FileComparison {
    fn compare_case(&mut self, line: u64, function: ElementFunction, operands: &[u64], actual: Outcome) {
        self.evaluator.take_if(|evaluator| evaluator.get_function() != function);
        let evaluator = self.evaluator.get_or_insert_with(|| Evaluator::new(function, &self.profile));
        let [expected, actual] = [evaluator.compute_outcome(operands), actual]
            .map(|outcome| Outcome { flags: outcome.flags & self.checked_flags, ..outcome });
        self.case_count += 1;
        if expected != actual {
            let is_other_nan = expected.flags == actual.flags
                && [expected, actual].iter().all(|outcome| is_quiet_nan(function, outcome.result));
            self.other_nan_count += u64::from(is_other_nan);
            if !(is_other_nan && self.accepts_any_nan) {
                self.log.add_mismatch(
                    &CaseMismatch { function, operands, lane: None, expected, actual },
                    line as usize,
                );
            }
        }
    }

    fn print_summary(&self, name: &Path, unknown_count: u64) {
        for (count, example) in self.log.iter_kinds() {
            print_line(format!("FAIL {}:{}: {}", name.display(), example.step.unwrap_or(0), example.field));
            print_line(format!("  at        {}\n  expected  {}", example.location, example.expected));
            print_line(format!("  actual    {}\n  count     {count} of this kind\n", example.actual));
        }
        if !self.profile.is_default() {
            print_line(format!("Model: {}", self.profile));
        }
        if !self.checked_flags.is_all() {
            print_line(format!("Not checked: the flags {}", self.checked_flags.complement()));
        }
        match (self.accepts_any_nan, self.other_nan_count) {
            (true, count) => print_line(format!(
                "Not checked: the sign and payload of a NaN, which differ in {count} cases"
            )),
            (false, 0) => {}
            (false, count) => print_line(format!(
                "{count} cases differ only in the sign or payload of a NaN; see --any-nan"
            )),
        }
        let failed_count = self.log.count_mismatches();
        print_line(format!(
            "{} passed, {} failed",
            self.case_count - failed_count,
            failed_count + unknown_count
        ));
    }
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let path = self.file.as_deref().filter(|&path| path != Path::new("-"));
        let name = path.unwrap_or(Path::new("stdin"));
        let has_csv_extension =
            name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
        let format =
            self.format.unwrap_or(if has_csv_extension { FileFormat::Csv } else { FileFormat::Testfloat });
        let (function, profile) = (self.function.create_function()?, self.function.load_profile()?);
        let evaluator = function.map(|function| Evaluator::new(function, &profile));
        let input: Box<dyn BufRead> = match path {
            Some(path) => Box::new(BufReader::new(
                File::open(path).with_context(|| format!("cannot read {}", path.display()))?,
            )),
            None => Box::new(io::stdin().lock()),
        };
        let cases: Box<dyn Iterator<Item = _>> = match (format.to_hex_format(), &evaluator) {
            (Some(format), Some(evaluator)) => Box::new(HexReader::new(input, format, evaluator)),
            (Some(_), None) => bail!("--op and --type are required, except with --format csv"),
            (None, _) => Box::new(CsvReader::new(input)),
        };
        let mut comparison = FileComparison {
            profile,
            checked_flags: self.ignore_flags.iter().copied().collect::<Flags>().complement(),
            accepts_any_nan: self.any_nan,
            evaluator: None,
            log: MismatchLog::default(),
            case_count: 0,
            other_nan_count: 0,
        };
        let mut unknown_count = 0;
        for case in cases {
            match case {
                Ok((line, Case { function: actual_function, operands, outcome })) => {
                    if let Some(function) = function.filter(|&function| function != actual_function) {
                        bail!(
                            "{}:{line}: the row is of {actual_function}, and the options select {function}",
                            name.display()
                        );
                    }
                    let outcome = outcome
                        .with_context(|| format!("{}:{line}: the row has no result", name.display()))?;
                    comparison.compare_case(line, actual_function, &operands, outcome);
                }
                Err(error @ ReadError { cause: ReadErrorCause::UnknownBits(_), .. }) => {
                    if unknown_count == 0 {
                        print_line(format!("FAIL {}:{error}\n", name.display()));
                    }
                    unknown_count += 1;
                }
                Err(error) => bail!("{}:{error}", name.display()),
            }
        }
        let case_count = comparison.case_count + unknown_count;
        ensure!(case_count > 0, "{} has no cases, so nothing was compared", name.display());
        let has_failed = comparison.log.count_mismatches() + unknown_count > 0;
        let wrong_count = self.cases.filter(|&expected| expected != case_count);
        if has_failed || wrong_count.is_none() {
            comparison.print_summary(name, unknown_count);
        }
        if let Some(expected) = wrong_count {
            bail!("{} has {case_count} cases, and --cases is {expected}", name.display());
        }
        Ok(if has_failed { Status::Failed } else { Status::Passed })
    }
}
