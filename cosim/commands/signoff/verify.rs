//! The inputs of a sign-off, and `signoff --verify`, which compares them with the current ones.

use super::{Args, REPORT_FILE, create_regression_suite, create_sweep_suite};
use crate::Status;
use crate::commands::sweep;
use crate::dut::BuiltDut;
use crate::inputs::{RuntimeFiles, VerdictInputs};
use crate::options::{Config, SelectionArgs};
use crate::report::RunIdentity;
use crate::report::console::print_line;
use crate::runner::RunSetup;
use crate::signoff::{BaselineIdentity, UsedWaiver, get_current_date};
use crate::suite::Suite;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::Path;

/// The inputs that a sign-off resolves while it builds and runs. The other inputs come from the options.
pub struct ResolvedInputs<'a> {
    /// The core, then the decoder if it was swept. Not empty.
    pub designs: &'a [BuiltDut],
    pub suite: &'a Suite,
    /// The regression seeds. Not empty.
    pub seeds: &'a [u64],
    pub runtime_files: RuntimeFiles,
    pub baseline: Option<&'a BaselineIdentity>,
}

/// The keys of `signoff.json` that every release writes.
#[derive(Deserialize)]
struct StoredVerdict {
    verdict: Status,
    date: String,
}

#[derive(Deserialize)]
struct StoredInputs {
    design: String,
    inputs: VerdictInputs,
    designs: Vec<BuiltDut>,
    run: RunIdentity,
    policy: StoredPolicy,
    baseline: Option<BaselineIdentity>,
    used_waivers: Vec<UsedWaiver>,
}

#[derive(Deserialize)]
struct StoredPolicy {
    seeds: Vec<u64>,
}

/// Reads the report at `path`. A report of release 0.1.0 has no inputs.
fn read_report(path: &Path) -> Result<(StoredVerdict, Option<StoredInputs>)> {
    let json: Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let stored = json.get("inputs").map(|_| StoredInputs::deserialize(&json)).transpose()?;
    if let Some(stored) = &stored {
        ensure!(
            !stored.designs.is_empty() && !stored.policy.seeds.is_empty(),
            "`designs` or `policy.seeds` is empty"
        );
    }
    Ok((StoredVerdict::deserialize(&json)?, stored))
}

impl Args {
    /// Returns all the inputs of a sign-off with these options.
    pub(super) fn compute_inputs(&self, config: &Config, resolved: ResolvedInputs<'_>) -> VerdictInputs {
        let ResolvedInputs { designs, suite, seeds, runtime_files, baseline } = resolved;
        let policy = &config.signoff;
        let setup =
            RunSetup { seed: seeds[0], ..self.simulation.create_setup(config, Some(designs[0].clone())) };
        let run = RunIdentity::new(&setup, suite);
        let mut inputs = RunIdentity { runtime_files, ..run }.collect_inputs();
        inputs["seed"] = json!(seeds);
        inputs["policy"] = json!(policy);
        inputs["baseline"] = json!(baseline);
        inputs["decoder"] = json!(designs.get(1).map(|decoder| json!({
            "top": sweep::get_decoder_top(config),
            "rtl_hash": decoder.rtl_hash,
            "suite": create_sweep_suite(config, seeds, &SelectionArgs::default()).compute_fingerprint(),
        })));
        VerdictInputs::new(&inputs)
    }

    /// Returns the names of the sources and build options that differ from those of `designs`.
    pub(super) fn find_design_changes(&self, config: &Config, designs: &[BuiltDut]) -> Result<Vec<String>> {
        let mut changes = designs[0].list_changes(&self.design.locate_core_sources(config)?);
        if let Some(decoder) = designs.get(1) {
            changes.extend(decoder.list_changes(&self.design.locate_module_sources(config, &decoder.top)?));
        }
        changes.sort();
        changes.dedup();
        Ok(changes)
    }

    /// Returns every input of `stored` that has changed.
    fn find_changes(&self, stored: &StoredInputs) -> Result<Vec<String>> {
        let config = self.design.load_config()?;
        // If neither the policy nor the command line specifies a seed, use the seeds of the stored report.
        let has_seed = !config.signoff.seeds.is_empty() || self.seed_option.is_given;
        let seeds = if has_seed { self.get_seeds(&config) } else { stored.policy.seeds.clone() };
        let current = self.compute_inputs(
            &config,
            ResolvedInputs {
                designs: &stored.designs,
                suite: &create_regression_suite(&config)?,
                seeds: &seeds,
                runtime_files: stored.run.runtime_files.recompute_hashes(),
                baseline: stored.baseline.as_ref(),
            },
        );
        let mut changes = self.find_design_changes(&config, &stored.designs)?;
        changes.extend(stored.inputs.find_differences(&current).iter().map(ToString::to_string));
        if changes.is_empty() && stored.inputs.hash != current.hash {
            changes.push("the hash of the inputs".into());
        }
        Ok(changes)
    }

    /// Checks the report at `path`, which is `signoff.json` or its directory.
    pub(super) fn verify_report(&self, path: &Path) -> Result<Status> {
        let path = if path.is_file() { path.into() } else { path.join(REPORT_FILE) };
        let (StoredVerdict { verdict, date }, stored) =
            read_report(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let has_passed = verdict == Status::Passed;
        let Some(stored) = stored else {
            print_line(format!(
                "The report of {date} {}, but it cannot be verified: release 0.1.0 wrote it, and did not \
                 record all of its inputs, such as memory images. Run `pto-cosim signoff` again",
                if has_passed { "passed" } else { "did not pass" }
            ));
            return Ok(Status::Failed);
        };
        let seeds: Vec<_> = stored.policy.seeds.iter().map(u64::to_string).collect();
        print_line(format!(
            "Design: {}, with {}; seeds {}",
            stored.design,
            stored.designs[0].verilator,
            seeds.join(", ")
        ));

        let changes = self.find_changes(&stored)?;
        if !changes.is_empty() {
            print_line(format!(
                "The report of {date} does not match the inputs. Changed:\n  {}",
                changes.join("\n  ")
            ));
            return Ok(Status::Failed);
        }
        let today = get_current_date();
        let expired = stored.used_waivers.iter().find(|waiver| waiver.expires < today);
        let (status, conclusion) = match expired {
            _ if !has_passed => (Status::Failed, "but it did not pass".into()),
            Some(UsedWaiver { group, expires }) => (
                Status::Failed,
                format!("but it depends on the waiver for {group}, which expired on {expires}"),
            ),
            None => (Status::Passed, "and it passed".into()),
        };
        print_line(format!("The report of {date} matches the RTL and all other inputs, {conclusion}"));
        Ok(status)
    }
}

/// Whether `--seed` is on the command line. The option's value cannot show that, because it has a default.
#[derive(Debug)]
pub struct SeedOption {
    is_given: bool,
}

impl clap::FromArgMatches for SeedOption {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { is_given: matches.value_source("seed") == Some(clap::parser::ValueSource::CommandLine) })
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|option| *self = option)
    }
}

impl clap::Args for SeedOption {
    fn augment_args(command: clap::Command) -> clap::Command {
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        command
    }
}
