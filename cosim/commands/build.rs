//! `build`: builds a DUT that other machines can run without Verilator or a compiler.

use crate::Status;
use crate::dut::{BuildVariant, prebuilt};
use crate::options::{BuildRequest, DesignArgs};
use crate::report::OutputDirectory;
use crate::report::console::print_line;
use anyhow::Result;
use std::path::PathBuf;

/// Build a DUT into a directory that shards share through --prebuilt
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  pto-cosim build --rtl my/core.f --out design\n  pto-cosim run --prebuilt design --shard 0/8"
)]
pub struct Args {
    /// The output directory for the built DUT
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Build with Verilator's line and branch counters, for `run --code-coverage`
    #[arg(long)]
    code_coverage: bool,
    #[command(flatten)]
    design: DesignArgs,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let output_directory = OutputDirectory::open(Some(&self.out))?;
        let variant = BuildVariant { code_coverage: self.code_coverage, waves: false };
        let config = self.design.load_config()?;
        let built = self.design.build_core(&config, variant)?;
        let request = match &self.design.prebuilt {
            Some(directory) => prebuilt::read_record(directory)?.request,
            None => BuildRequest::new(&self.design, &config, &built)?,
        };
        for (name, contents) in prebuilt::create_files(&built, variant, request)? {
            output_directory.write_file(name, &contents)?;
        }
        print_line(format!(
            "Built {} ({}) in {}",
            built.top,
            built.rtl_hash,
            output_directory.path().display()
        ));
        Ok(Status::Passed)
    }
}
