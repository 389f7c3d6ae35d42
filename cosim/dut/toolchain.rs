//! Finds Verilator and the C++ compiler, and runs them.

use crate::interrupt::ChildGroup;
use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const MIN_VERILATOR_VERSION: (u32, u32) = (5, 6);

/// A command, and the first line of its `--version`. The serialized fields are part of cache keys.
#[derive(Debug, Serialize)]
pub struct Tool {
    #[serde(skip)]
    program: OsString,
    arguments: Vec<OsString>,
    pub version: String,
}

impl Tool {
    /// Finds the command in `$variable`, which may have arguments, as in `ccache g++`.
    fn find_in_environment(variable: &str, default: &str, description: &str, package: &str) -> Result<Self> {
        let value = std::env::var_os(variable).filter(|value| !value.is_empty()).unwrap_or(default.into());
        let words = value.to_str().filter(|text| !Path::new(text).is_file()).and_then(shlex::split);
        let words =
            words.map_or(vec![value.clone()], |words| words.into_iter().map(OsString::from).collect());
        // Tools run in other directories.
        let mut words = words.into_iter().map(|word| match std::path::absolute(&word) {
            Ok(path) if word.as_encoded_bytes().contains(&b'/') && path.exists() => path.into(),
            _ => word,
        });
        let program = words.next().unwrap_or(default.into());
        let mut tool = Self { program, arguments: words.collect(), version: String::new() };
        let output = capture_stdout(tool.create_command().arg("--version")).with_context(|| {
            format!(
                "{description} is required, but `{}` failed to run. Install it (on Debian or Ubuntu: \
                 `apt-get install {package}`), or set ${variable} to its command",
                value.display()
            )
        })?;
        tool.version = output.lines().next().unwrap_or_default().trim().into();
        Ok(tool)
    }

    pub fn create_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // `verilator` is a Perl script, and Perl warns of a locale that is not installed.
        command.args(&self.arguments).env("PERL_BADLANG", "0");
        command
    }
}

/// The tools that build a DUT.
#[derive(Debug, Serialize)]
pub struct Toolchain {
    pub verilator: Tool,
    pub compiler: Tool,
}

impl Toolchain {
    pub fn find_tools() -> Result<Self> {
        let verilator = Tool::find_in_environment("VERILATOR", "verilator", "Verilator 5", "verilator")?;
        ensure!(
            parse_verilator_version(&verilator.version)
                .is_none_or(|version| version >= MIN_VERILATOR_VERSION),
            "Verilator 5.006 or later is needed, and this is {}. Ubuntu 22.04's package is too old. Install a newer \
             one with `micromamba create -p ~/verilator -c conda-forge verilator` and set \
             VERILATOR=~/verilator/bin/verilator, or build it from source (https://verilator.org/install)",
            verilator.version
        );
        Ok(Self { verilator, compiler: Tool::find_in_environment("CXX", "c++", "A C++ compiler", "g++")? })
    }

    /// Returns the directory of Verilator's C++ runtime.
    pub fn find_runtime_directory(&self) -> Result<PathBuf> {
        let root = capture_stdout(self.verilator.create_command().args(["--getenv", "VERILATOR_ROOT"]))?;
        Ok(Path::new(root.trim_end()).join("include"))
    }
}

/// Returns the major and minor version from a line like `Verilator 5.006 2023-01-22`.
fn parse_verilator_version(line: &str) -> Option<(u32, u32)> {
    let mut numbers = line.split_whitespace().nth(1)?.split(|character: char| !character.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// Runs `command`, and returns its standard output and standard error. On failure, the error contains both.
pub fn run_command(command: &mut Command) -> Result<String> {
    let log = create_log()?;
    run_with_stdout(command, &log, &log)?;
    read_log(&log)
}

/// Runs `command`, and returns only its standard output, for parsing.
pub fn capture_stdout(command: &mut Command) -> Result<String> {
    let stdout = create_log()?;
    run_with_stdout(command, &stdout, &create_log()?)?;
    read_log(&stdout)
}

fn run_with_stdout(command: &mut Command, stdout: &File, stderr: &File) -> Result<()> {
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let status = ChildGroup::spawn(command)?.wait()?;
    if !status.success() {
        bail!("`{}` failed ({status}):\n{}", command.get_program().display(), read_log(stderr)?.trim_end());
    }
    Ok(())
}

fn create_log() -> Result<File> {
    tempfile::tempfile().context("cannot create a temporary file")
}

fn read_log(mut log: &File) -> Result<String> {
    let mut bytes = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
