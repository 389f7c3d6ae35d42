//! The long reference runs. Each run prints its case counts, and exits with status 1 at the first mismatch.

use anyhow::{Context, Result};
use clap::Parser;
use pto_cosim::isa::Flags;
use pto_cosim::vector::Writer;
use pto_reference::check::{CheckCounts, check_operation};
use pto_reference::plan::{CheckGroup, gen_long_run_cases};
use pto_reference::sweep::{SWEPT_FUNCTIONS, sweep_inputs};
use pto_reference::vectors;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// Checks pto-cosim's arithmetic against SoftFloat, APFloat and CORE-MATH.
#[derive(Parser)]
enum ReferenceCommand {
    /// Check every operation and type: narrow types exhaustively, the others on random corner cases.
    Check {
        /// The seed of the random corner cases.
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Check EXP, LOG and RSQRT on all 2^32 FP32 inputs.
    Sweep,
    /// Write the exhaustive sets as vector files (about 1 GB), for `pto-cosim replay`.
    Vectors {
        /// The directory in which to write the vector files.
        output_directory: PathBuf,
    },
}

fn main() -> Result<()> {
    match ReferenceCommand::parse() {
        ReferenceCommand::Check { seed } => {
            print_heading();
            for group in CheckGroup::ALL {
                let mut counts = CheckCounts::default();
                for operation in group.list_operations() {
                    check_operation(operation, gen_long_run_cases(operation, seed), &mut counts)?;
                }
                print_counts(group.get_title(), group.list_operations().count(), &counts);
            }
        }
        ReferenceCommand::Sweep => {
            print_heading();
            for op in SWEPT_FUNCTIONS {
                let mut counts = CheckCounts::default();
                sweep_inputs(op, 0..1 << 32, &mut counts)?;
                print_counts(&format!("FP32 {op}: every input"), 1, &counts);
            }
        }
        ReferenceCommand::Vectors { output_directory } => {
            write_vectors(&output_directory)
                .with_context(|| format!("cannot write vectors in {}", output_directory.display()))?;
        }
    }
    Ok(())
}

fn write_vectors(output_directory: &Path) -> Result<()> {
    fs::create_dir_all(output_directory)?;
    println!("{:52}{:>11}{:>11}", "vectors for", "operations", "cases");
    for group in CheckGroup::EXHAUSTIVE {
        let mut writer =
            Writer::new(File::create(output_directory.join(format!("{group:?}.csv").to_lowercase()))?)?;
        let case_count: usize = group
            .list_operations()
            .map(|operation| vectors::write_operation_tests(operation, &mut writer))
            .sum::<Result<_>>()?;
        writer.finish()?;
        println!("{:52}{:11}{case_count:11}", group.get_title(), group.list_operations().count());
    }
    Ok(())
}

fn print_heading() {
    let flags = Flags::NAMES.map(|name| format!("{name:>11}")).concat();
    println!("{:52}{:>11}{:>11}{flags}", "no mismatch in", "operations", "cases");
}

fn print_counts(title: &str, operation_count: usize, counts: &CheckCounts) {
    let flag_columns = counts.flag_counts.map(|count| format!("{count:11}")).concat();
    println!("{title:52}{operation_count:11}{:11}{flag_columns}", counts.case_count);
}
