//! The default run must fail the bugs of `tests/bugs/`. See `docs/mutation.md`.

mod library;

use crate::common::ScratchDirectory;
use library::Library;
use std::env;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const RUN_ARGUMENTS: [&str; 6] = ["run", "--rtl", "rtl", "--shrink-time", "0", "--no-waves"];

/// Runs the default suite with the bug `name`, and interrupts it at its first `FAIL` line. Returns the time to that
/// line and its text, or `None` if the run passes.
fn find_first_failure(scratch: &ScratchDirectory, name: &str, seed: &str) -> Option<(Duration, String)> {
    let mut command = scratch.create_command(&RUN_ARGUMENTS);
    command.args(["--seed", seed, "--plusarg", &format!("+bug={name}"), "--out", name]);
    let stderr_file = std::fs::File::create(scratch.get_path("stderr.txt")).unwrap();
    let start = Instant::now();
    let mut run = command.stdout(Stdio::piped()).stderr(stderr_file).spawn().unwrap();
    let mut failure = None;
    for line in BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap) {
        if let Some(text) = line.strip_prefix("FAIL").filter(|_| failure.is_none()) {
            failure = Some((start.elapsed(), text.trim().to_owned()));
            assert!(Command::new("kill").args(["-INT", &run.id().to_string()]).status().unwrap().success());
        }
    }
    let status = run.wait().unwrap();
    assert_eq!(status.success(), failure.is_none(), "{name}: {status}\n{}", scratch.read_file("stderr.txt"));
    if failure.is_some() {
        assert_ne!(scratch.read_json(&format!("{name}/results.json"))["failed"], 0, "{name}");
    }
    failure
}

/// Also writes the edited design into `$PTO_BUG_DIRECTORY`, if that is set.
#[test]
fn every_edit_applies() {
    let library = Library::load();
    assert!(!library.bugs.is_empty());
    if let Some(output_directory) = env::var_os("PTO_BUG_DIRECTORY") {
        library.write_design(output_directory.as_ref());
    }
}

/// Runs the bugs whose names start with `$PTO_BUG_PREFIX`. The whole library takes too long for every test run.
#[test]
fn default_run_fails_selected_bugs() {
    let (library, scratch) = (Library::load(), ScratchDirectory::new());
    let seed = env::var("PTO_BUG_SEED").unwrap_or("1".into());
    let prefix = env::var("PTO_BUG_PREFIX").unwrap_or("escape-".into());
    let bugs: Vec<_> = library.bugs.iter().filter(|bug| bug.name.starts_with(&prefix)).collect();
    assert!(!bugs.is_empty(), "PTO_BUG_PREFIX={prefix} selects no bug");

    // This run also builds the design, which the later runs find in the cache.
    library.write_design(&scratch.get_path("rtl"));
    scratch.run_cli(&[&RUN_ARGUMENTS[..], &["--seed", &seed, "--tests", "50"]].concat()).assert_status(0);

    let mut misses = Vec::new();
    println!("{:54} {:9} {:>7}  First failure", "Bug", "Kind", "Seconds");
    for bug in &bugs {
        let (seconds, text) = match find_first_failure(&scratch, &bug.name, &seed) {
            Some((elapsed, text)) => (format!("{:.1}", elapsed.as_secs_f64()), text),
            None => {
                let reference = bug.reference.as_deref().unwrap_or_default();
                misses.push(format!("{}: {} {reference}", bug.name, bug.description));
                ("-".into(), "none".into())
            }
        };
        println!("{:54} {:9} {seconds:>7}  {text}", bug.name, bug.kind);
    }
    assert!(
        misses.is_empty(),
        "seed {seed} missed {} of {} bugs:\n{}",
        misses.len(),
        bugs.len(),
        misses.join("\n")
    );
}
