//! `asm`: assembly text to words, machine code or vectors.

use crate::Status;
use crate::streams::StreamArgs;
use anyhow::{Result, anyhow};
use pto_cosim::isa;
use pto_cosim::scalar::{self, Dialect};
use pto_cosim::vector::{self, Writer};
use std::ops::ControlFlow;
use std::path::Path;

const EXAMPLES: &str = "\
Examples:
  echo 'BSTART.VEC TADD, FP16' | pto-cosim asm
  pto-cosim asm kernel.s --format binary --out kernel.bin
  pto-cosim asm tests.s --format csv --out tests.csv";

/// Assemble instructions into words or a program, or tests into a vector file
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    streams: StreamArgs,
    /// The output format
    #[arg(long, value_enum, default_value_t = AsmOutputFormat::Hex)]
    format: AsmOutputFormat,
    /// The scalar encodings, pto or linx64v5 [default: those of `.dialect`, or else pto]
    #[arg(long)]
    dialect: Option<Dialect>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum AsmOutputFormat {
    /// One hexadecimal word per line
    Hex,
    /// Little-endian machine code
    Binary,
    /// A program for `exec`, with its data and symbols
    Elf,
    /// Tests, checked on the model, with expectations for every commit
    Csv,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let (name, text) = (self.streams.get_input_name(), self.streams.read_input()?);
        let assemble_program = || {
            scalar::assemble_program(&String::from_utf8_lossy(&text), self.dialect).map_err(|error| {
                let is_test = vector::parse_assembly(name, &text).is_ok();
                let hint = if is_test { "; for data and expectations, pass --format csv" } else { "" };
                anyhow!("{}:{error}{hint}", name.display())
            })
        };
        let assemble_words = || {
            assemble_program()?
                .words
                .ok_or_else(|| anyhow!("{}: the source has data; pass --format elf", name.display()))
        };
        let output = match self.format {
            AsmOutputFormat::Hex => {
                assemble_words()?.iter().flat_map(|word| format!("{word}\n").into_bytes()).collect()
            }
            AsmOutputFormat::Binary => isa::join_words(&assemble_words()?),
            AsmOutputFormat::Elf => scalar::write_elf(&assemble_program()?.image),
            AsmOutputFormat::Csv => assemble_vectors(name, &text)?,
        };
        self.streams.write_output(&output)
    }
}

fn assemble_vectors(name: &Path, text: &[u8]) -> Result<Vec<u8>> {
    let mut writer = Writer::new(Vec::new())?;
    for test in vector::parse_assembly(name, text)? {
        writer.begin_test(&test.name, test.timing_config)?;
        let mut write_result = Ok(());
        test.run(&mut test.create_model(), &mut |step, retire, model| {
            write_result = writer.write_step(step, retire, model);
            if write_result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        write_result?;
    }
    Ok(writer.finish()?)
}
