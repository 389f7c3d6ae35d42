//! Runs the `pto-cosim` binary in a temporary directory.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Returns the absolute form of `path`, which is relative to the repository root.
pub fn get_repo_path(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A temporary working directory, with a space in its name.
pub struct ScratchDirectory(tempfile::TempDir);

#[derive(Debug)]
pub struct CommandOutput {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub fn capture(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let decode_utf8 = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: decode_utf8(output.stdout),
            stderr: decode_utf8(output.stderr),
        }
    }

    #[track_caller]
    pub fn assert_status(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output or standard error contains `text`.
    #[track_caller]
    pub fn assert_contains(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that the last line of standard output equals `line`.
    #[track_caller]
    pub fn assert_last_line(self, line: &str) -> Self {
        assert_eq!(self.stdout.lines().last(), Some(line), "{}{}", self.stdout, self.stderr);
        self
    }
}

impl ScratchDirectory {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("pto test ").tempdir().unwrap())
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn create_command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pto-cosim"));
        command.current_dir(self.0.path()).args(args);
        command
    }

    pub fn run_cli(&self, args: &[&str]) -> CommandOutput {
        CommandOutput::capture(&mut self.create_command(args))
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.get_path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub fn read_file(&self, name: &str) -> String {
        std::fs::read_to_string(self.get_path(name)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read_file(name)).unwrap()
    }

    /// Returns the names of the bins that the run in `directory` hit, one on each line.
    #[track_caller]
    pub fn read_hit_bins(&self, directory: &str) -> String {
        let coverage = self.read_json(&format!("{directory}/coverage.json"));
        let hit_bins = coverage.as_object().unwrap().iter().filter(|(_, count)| count.is_u64());
        hit_bins.map(|(name, _)| name.clone() + "\n").collect()
    }

    /// Returns the sorted entries of `directory`, each prefixed with `directory`.
    pub fn list_directory(&self, directory: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.get_path(directory)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| format!("{directory}/{}", entry.unwrap().file_name().display())).collect();
        names.sort();
        names
    }

    /// Returns the DOM of the page `name` as rendered by the headless browser `$CHROMIUM`. Ubuntu ships
    /// Chromium only as a snap, so if that variable is empty, returns the page's source.
    pub fn render_page(&self, name: &str) -> String {
        let browser = std::env::var("CHROMIUM").unwrap_or_default();
        if browser.is_empty() {
            return self.read_file(name).replace("&#x2f;", "/");
        }
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --dump-dom";
        let is_root = std::os::unix::fs::MetadataExt::uid(&self.get_path("").metadata().unwrap()) == 0;
        let mut command = Command::new(browser);
        command.args(flags.split_whitespace()).args(is_root.then_some("--no-sandbox"));
        command
            .arg(format!("--user-data-dir={}", self.get_path("profile").display()))
            .arg(self.get_path(name));
        CommandOutput::capture(&mut command).assert_status(0).stdout
    }

    /// Copies `directory` of the repository to `destination`.
    pub fn copy_directory(&self, directory: &str, destination: &str) {
        let status = Command::new("cp")
            .arg("-R")
            .arg(Path::new(&get_repo_path(directory)))
            .arg(self.get_path(destination))
            .status();
        assert!(status.unwrap().success());
    }

    /// Replaces the first `from` in the file `name` with `to`, and preserves the modification time.
    #[track_caller]
    pub fn replace_text(&self, name: &str, from: &str, to: &str) {
        let (text, modified) =
            (self.read_file(name), self.get_path(name).metadata().unwrap().modified().unwrap());
        assert!(text.contains(from), "{name} has no `{from}`");
        self.write_file(name, text.replacen(from, to, 1));
        std::fs::File::open(self.get_path(name)).unwrap().set_modified(modified).unwrap();
    }
}

/// Runs a subcommand on `faulty_core` with `fault` injected (none if empty), without shrinking or waves.
pub fn run_faulty_dut(scratch: &ScratchDirectory, fault: &str, args: &[&str]) -> CommandOutput {
    run_with_triage(scratch, fault, &[args, &["--shrink-time", "0", "--no-waves"]].concat())
}

/// Runs a subcommand on `faulty_core` with `fault` injected, with failure triage enabled.
pub fn run_with_triage(scratch: &ScratchDirectory, fault: &str, args: &[&str]) -> CommandOutput {
    let (list, plusarg) = (get_repo_path("tests/designs/faulty.f"), format!("+fault={fault}"));
    scratch.run_cli(&[args, &["--rtl", &list, "--top", "faulty_core", "--plusarg", &plusarg]].concat())
}
