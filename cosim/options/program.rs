//! The settings of a program: the options of `exec`, and the keys of `[[tests.programs]]`.

use crate::runner::{TestJob, TestSource};
use crate::suite::MAX_FILE_BYTES;
use anyhow::{Context, Result};
use pto_cosim::scalar::{Array, DEFAULT_INSTRUCTION_LIMIT, Dialect, Image, Input, Program};
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Debug, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProgramArgs {
    /// An ELF file, an llvm-objdump listing, or assembly (.s)
    #[arg(value_name = "PROGRAM")]
    path: PathBuf,
    /// The name of the test [default: the file's name without its extension]
    #[arg(long)]
    name: Option<String>,
    /// The number of PEs, 1 or 4 [default: 4 if the code has a read of the PE index, or else 1]
    #[arg(long, value_name = "N")]
    pes: Option<usize>,
    /// The scalar encodings, pto or linx64v5 [default: those that the file names]
    #[arg(long)]
    dialect: Option<Dialect>,
    /// Fill a location from the seed, such as src0p@4096=FP32:65536:-3..3
    #[arg(long, value_name = "LOCATION=TYPE:COUNT[:MIN..MAX]")]
    #[serde(default)]
    random: Vec<String>,
    /// Write a raw or .npy file to a location, after --random. A location is SYMBOL or ADDRESS, then [@ALIGNMENT][+OFFSET]
    #[arg(long, value_name = "LOCATION=FILE")]
    #[serde(default)]
    set: Vec<String>,
    /// Compare a location with a raw or .npy file at the end
    #[arg(long, value_name = "LOCATION=FILE")]
    #[serde(default)]
    expect: Vec<String>,
    /// Accept a float of a .npy file within X * (1 + |expected|) [default: equal bits]
    #[arg(long, value_name = "X")]
    tolerance: Option<f64>,
    /// End with an error after N instructions, summed over the PEs
    #[arg(long, value_name = "N", default_value_t = DEFAULT_INSTRUCTION_LIMIT)]
    #[serde(default = "get_default_instruction_limit")]
    max_instructions: u64,
    /// Start every PE with the same stack
    #[arg(long)]
    #[serde(default)]
    common_stack: bool,
    /// Start every PE with sp at a location
    #[arg(long, value_name = "LOCATION")]
    sp: Option<String>,
    /// End a PE with status 0 when it reaches a location
    #[arg(long, value_name = "LOCATION")]
    stop_at: Option<String>,
}

fn get_default_instruction_limit() -> u64 {
    DEFAULT_INSTRUCTION_LIMIT
}

/// Splits `text`, a value of the setting `key`, at its `=`.
pub fn split_assignment<'a>(key: &str, text: &'a str) -> Result<(String, &'a str)> {
    let (location, value) =
        text.split_once('=').with_context(|| format!("{key} `{text}` has no `=` after its location"))?;
    Ok((location.into(), value))
}

impl ProgramArgs {
    /// Loads the program and its data files, whose paths are relative to `directory`. Calls `on_file` with the
    /// relative path and the contents of each.
    pub fn create_job(&self, directory: &Path, mut on_file: impl FnMut(&Path, &[u8])) -> Result<TestJob> {
        let mut read_file = |path: &Path| {
            crate::files::read_file(&directory.join(path), MAX_FILE_BYTES)
                .inspect(|bytes| on_file(path, bytes))
        };
        let image = Image::load(&self.path, &read_file(&self.path)?, self.dialect)?;
        let mut load_array = |key, text| {
            let (location, path) = split_assignment(key, text)?;
            anyhow::Ok((location, Array::load(path.as_ref(), read_file(path.as_ref())?)?))
        };
        let mut inputs = Vec::new();
        for text in &self.random {
            let (location, array) = split_assignment("random", text)?;
            inputs.push((location, Input::Random(array.parse()?)));
        }
        for text in &self.set {
            inputs.push(load_array("set", text).map(|(location, array)| (location, Input::Fixed(array)))?);
        }
        let defaults = Program::new(self.path.display().to_string(), image);
        let program = Program {
            pe_count: self.pes.unwrap_or(defaults.pe_count),
            has_common_stack: self.common_stack,
            stack_pointer: self.sp.clone(),
            stop_location: self.stop_at.clone(),
            instruction_limit: self.max_instructions,
            inputs,
            expected_outputs: self
                .expect
                .iter()
                .map(|text| load_array("expect", text))
                .collect::<Result<_>>()?,
            tolerance: self.tolerance.unwrap_or(0.0),
            ..defaults
        };
        program.check_settings()?;
        let name = self
            .name
            .clone()
            .unwrap_or_else(|| self.path.file_stem().unwrap_or_default().to_string_lossy().into());
        Ok(TestJob::new(name, TestSource::Program(Box::new(program))))
    }
}
