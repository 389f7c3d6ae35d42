//! The input and output streams of `asm` and `disasm`.

use crate::{Status, files};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const MAX_INPUT_BYTES: usize = pto_cosim::vector::MAX_TEST_BYTES;

#[derive(Debug, clap::Args)]
pub struct StreamArgs {
    /// The file to read [default: standard input]
    file: Option<PathBuf>,
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl StreamArgs {
    fn get_input_path(&self) -> Option<&Path> {
        self.file.as_deref().filter(|&path| path != Path::new("-"))
    }

    /// Returns the input's name for error messages: its path, or `stdin`.
    pub fn get_input_name(&self) -> &Path {
        self.get_input_path().unwrap_or(Path::new("stdin"))
    }

    pub fn read_input(&self) -> Result<Vec<u8>> {
        match self.get_input_path() {
            Some(path) => files::read_file(path, MAX_INPUT_BYTES),
            None => files::read_to_limit(io::stdin(), 0, MAX_INPUT_BYTES).context("cannot read stdin"),
        }
    }

    /// Writes `bytes` to `--out` or to standard output. A closed pipe, as after `head`, is not an error.
    pub fn write_output(&self, bytes: &[u8]) -> Result<Status> {
        match &self.out {
            Some(path) => {
                let is_input = |output_path: PathBuf| {
                    self.get_input_path().and_then(|input_path| input_path.canonicalize().ok())
                        == Some(output_path)
                };
                ensure!(!path.canonicalize().is_ok_and(is_input), "{} is also the input", path.display());
                fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
            }
            None => crate::output::write_stdout(|stdout| stdout.write_all(bytes))?,
        }
        Ok(Status::Passed)
    }
}
