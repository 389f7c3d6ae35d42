//! `unit gen`: writes the cases of one function with their expected outcomes.

use super::{FileFormat, FunctionArgs};
use crate::{Status, files, output};
use anyhow::{Context, Result, ensure};
use pto_cosim::unit::formats::{CsvWriter, HexWriter};
use pto_cosim::unit::{Case, CaseGenerator, Evaluator, MAX_EXHAUSTIVE_BITS};
use std::io::{self, Write};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  pto-cosim unit gen --op TMUL --type FP32 --cases 100000 --format testfloat
  pto-cosim unit gen --op TCVT --type FP16 --to E4M3 --rounding RTZ --exhaustive --format readmemh --out cvt.hex";

/// Write the cases of one operation, with their expected results and flags
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The number of cases. The boundary cases come first, and then random ones
    #[arg(long, default_value_t = 10_000, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: u64,
    /// Write every legal case, if the operands have at most 32 bits in total
    #[arg(long, conflicts_with = "cases")]
    exhaustive: bool,
    /// The seed of the cases
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// The file format
    #[arg(long, value_enum, default_value_t = FileFormat::Testfloat)]
    format: FileFormat,
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    function: FunctionArgs,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let function = self.function.create_function()?.context("--op and --type are required")?;
        let profile = self.function.load_profile()?;
        let evaluator = Evaluator::new(function, &profile);
        let bit_count = evaluator.count_input_bits();
        ensure!(
            !self.exhaustive || bit_count <= MAX_EXHAUSTIVE_BITS,
            "--exhaustive needs operands of at most {MAX_EXHAUSTIVE_BITS} bits in total, and {function} has {bit_count}"
        );
        let comment = (!profile.is_default()).then(|| format!("model {profile}"));
        let write = |output: &mut dyn Write| self.write_cases(&evaluator, comment.as_deref(), output);
        match &self.out {
            Some(path) => files::write_stream(path, write)?,
            None => output::write_stdout(write)?,
        }
        Ok(Status::Passed)
    }

    fn write_cases(
        &self,
        evaluator: &Evaluator,
        comment: Option<&str>,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let mut cases: Box<dyn Iterator<Item = _>> = match self.exhaustive {
            true => Box::new(
                CaseGenerator::iter_exhaustive_cases(evaluator, 0..1 << evaluator.count_input_bits())
                    .map(Vec::from),
            ),
            false => Box::new(CaseGenerator::iter_cases(evaluator, self.seed).take(self.cases as usize)),
        };
        let (function, operand_count) = (evaluator.get_function(), evaluator.count_operands());
        if let Some(format) = self.format.to_hex_format() {
            let mut writer = HexWriter::new(output, format, function)?;
            return cases.try_for_each(|case| {
                writer.write_case(&case[..operand_count], evaluator.compute_outcome(&case))
            });
        }
        let mut writer = CsvWriter::new(output, operand_count)?;
        comment.into_iter().try_for_each(|comment| writer.write_comment(comment))?;
        for case in cases {
            let outcome = Some(evaluator.compute_outcome(&case));
            writer.write_case(&Case { function, operands: case[..operand_count].to_vec(), outcome }, "")?;
        }
        writer.finish()
    }
}
