//! `signoff`: one verdict for an RTL change.

mod verify;

use super::{merge, run::DEFAULT_TESTS, sweep};
use crate::dut::{BuildVariant, BuiltDut};
use crate::mutate::{self, BaselineFailed, MutationArgs};
use crate::options::{Config, DesignArgs, SelectionArgs, SimulationArgs};
use crate::report::console::print_line;
use crate::report::{OutputDirectory, Results, RunIdentity, html, read_coverage};
use crate::runner::RunSetup;
use crate::signoff::{
    BaselineComparison, BaselineIdentity, Checkout, FailedTests, Gate, SignoffPolicy, SignoffReport, SuiteRun,
};
use crate::suite::{RandomBudget, Suite};
use crate::{Status, interrupt};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use verify::{ResolvedInputs, SeedOption};

const REPORT_FILE: &str = "signoff.json";

const EXAMPLES: &str = "\
Examples:
  pto-cosim signoff --config my/core.toml --baseline-rev main --out signoff
  pto-cosim signoff --config my/core.toml --verify signoff";

/// Run all suites, compare the results with the thresholds in [signoff], and give one verdict
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Also run the same seeds on this baseline design, report the differences, and fail on any new failure
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Like --baseline, with the DUT's sources at this git revision
    #[arg(long, value_name = "REV", conflicts_with = "baseline")]
    baseline_rev: Option<String>,
    /// Also compare the mutation score with its threshold
    #[arg(long)]
    mutation: bool,
    /// Run no tests: report whether the sign-off in this directory passed and all its inputs are unchanged
    #[arg(long, value_name = "DIR", conflicts_with_all = ["baseline", "baseline_rev", "mutation", "out"])]
    verify: Option<PathBuf>,
    // Before `simulation`, whose parser removes `--seed` from the matches.
    #[command(flatten)]
    seed_option: SeedOption,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    design: DesignArgs,
}

/// The design that `--baseline` or `--baseline-rev` names.
struct BaselineDesign {
    identity: BaselineIdentity,
    design: DesignArgs,
    core: BuiltDut,
    /// Holds the sources and the memory images of `--baseline-rev`.
    checkout: Option<Checkout>,
}

impl BaselineDesign {
    /// Returns `setup` with the baseline's name and memory images.
    fn adapt_setup(&self, config: &Config, setup: RunSetup) -> RunSetup {
        let mut design_source = self.design.get_source(config);
        design_source.path = Some(self.identity.name.clone());
        let path_redirect = self.checkout.as_ref().map(|checkout| checkout.redirect.clone());
        RunSetup { design_source, path_redirect, ..setup }
    }
}

fn create_regression_suite(config: &Config) -> Result<Suite> {
    let random_budget = RandomBudget::Count(config.signoff.tests.get());
    Suite::new_regression(random_budget, &SelectionArgs::default()).with_test_plan(config)
}

fn create_sweep_suite(config: &Config, seeds: &[u64], selection: &SelectionArgs) -> Suite {
    sweep::create_suite(seeds[0], config.signoff.sweep_sample.map(u32::from), selection)
}

impl Args {
    pub fn run(self) -> Result<Status> {
        if let Some(path) = &self.verify {
            return self.verify_report(path);
        }
        let output_directory = OutputDirectory::open(self.simulation.out.as_deref())?;
        ensure!(self.design.prebuilt.is_none(), "`signoff` requires RTL sources: give --rtl, not --prebuilt");
        let config = self.design.load_config()?;
        let (policy, seeds) = (&config.signoff, self.get_seeds(&config));
        // The team's files are read once, so that every run and the hash have the same tests.
        let suite = create_regression_suite(&config)?;

        // Build every design first, so that a build error is reported before the long runs.
        let variant = BuildVariant { code_coverage: policy.line_coverage.is_some(), waves: false };
        let mut designs = vec![self.design.build_core(&config, variant)?];
        if policy.sweep {
            designs.push(sweep::build_decoder(&self.design, &config, None).context(
                "cannot build the decoder: set decoder_top in [design], or sweep = false in [signoff]",
            )?);
        }
        let baseline = self.build_baseline(&config, variant).context("cannot build the baseline")?;

        let (regression, comparison) =
            self.run_regression(&config, &suite, &designs[0], baseline.as_ref(), &output_directory)?;
        let mut runs = vec![regression];
        if let Some(decoder) = designs.get(1) {
            runs.push(self.run_sweep(&config, decoder, baseline.as_ref(), &output_directory)?);
        }
        let mut mutation_gate = None;
        if self.mutation {
            mutation_gate =
                Some(self.measure_mutation_score(&config, &suite, seeds[0], &output_directory)?);
            // The mutants are built from the current sources, which must still match the hashes in `designs`.
            let changes = self.find_design_changes(&config, &designs)?;
            ensure!(changes.is_empty(), "the design changed during the sign-off: {}", changes.join(", "));
        }
        interrupt::check_interrupted()?;

        let mut results = runs[0].results.clone();
        let runtime_files = &mut results.run.runtime_files;
        runs.iter().try_for_each(|run| runtime_files.merge(&run.results.run.runtime_files))?;
        runtime_files.check_unchanged()?;
        let resolved = ResolvedInputs {
            designs: &designs,
            suite: &suite,
            seeds: &seeds,
            runtime_files: runtime_files.clone(),
            baseline: baseline.as_ref().map(|baseline| &baseline.identity),
        };
        let inputs = self.compute_inputs(&config, resolved);

        // Only the TOML file and the DUT's ports make a bin unreachable here, and no flag does.
        let coverage = RunIdentity { stalls: true, ..results.run.clone() }
            .create_coverage_plan()?
            .summarize_coverage(&read_coverage(&output_directory.path().join(runs[0].directory))?);
        let mut report = SignoffReport::new(
            &results,
            coverage,
            SignoffPolicy { seeds, ..policy.clone() },
            designs,
            inputs,
        );
        report.add_runs(&runs);
        report.add_coverage_gate();
        if let Some(minimum) = policy.line_coverage {
            let lines = results.code_coverage.as_ref().map(|code| code.lines);
            report.gates.push(Gate::from_threshold("line coverage", lines.unwrap_or_default(), minimum));
        }
        report.gates.extend(mutation_gate);
        if let Some(mut comparison) = comparison {
            for run in &runs {
                run.baseline_failures
                    .iter()
                    .for_each(|before| comparison.add_failures(before, &run.failures));
            }
            report.add_baseline(comparison);
        }
        report.limitations.extend(self.list_omitted_checks(policy));
        let checkout = baseline.as_ref().and_then(|baseline| baseline.checkout.as_ref());
        let skipped_submodules = checkout.iter().flat_map(|checkout| &checkout.skipped_submodules);
        report.limitations.extend(skipped_submodules.map(|text| format!("Not in the baseline: {text}")));
        report.finalize_verdict();
        let page = output_directory
            .write_file("signoff.html", html::render_template("signoff.html", &report)?.as_bytes())?;
        output_directory.write_file(REPORT_FILE, &serde_json::to_vec_pretty(&report)?)?;
        print_line(format!("\nReport: {}\n{report}", page.display()));
        Ok(report.verdict)
    }

    /// Returns the policy's seeds in order, or else the value of `--seed`.
    fn get_seeds(&self, config: &Config) -> Vec<u64> {
        let mut seeds = config.signoff.seeds.clone();
        seeds.extend(seeds.is_empty().then_some(self.simulation.seed));
        seeds.sort_unstable();
        seeds.dedup();
        seeds
    }

    fn list_omitted_checks(&self, policy: &SignoffPolicy) -> impl Iterator<Item = String> {
        let checks = [
            (!policy.sweep, "Not run: the decoder sweep"),
            (policy.sweep && policy.sweep_sample.is_some(), "Only a sample of the 32-bit words was swept"),
            (policy.line_coverage.is_none(), "Not measured: line coverage"),
            (!self.mutation, "Not measured: the mutation score"),
        ];
        checks.into_iter().filter(|(is_omitted, _)| *is_omitted).map(|(_, text)| text.into())
    }

    fn build_baseline(&self, config: &Config, variant: BuildVariant) -> Result<Option<BaselineDesign>> {
        let (name, design, checkout) = if let Some(revision) = &self.baseline_rev {
            let rtl = self.design.get_rtl_path(config).context("--baseline-rev needs --rtl")?;
            let checkout = Checkout::new(rtl, revision)?;
            for text in &checkout.skipped_submodules {
                print_diagnostic!(
                    "warning: the baseline lacks {text}; `git submodule update --init` may fetch it"
                );
            }
            (checkout.commit.clone(), self.design.with_rtl(&checkout.rtl), Some(checkout))
        } else if let Some(rtl) = &self.baseline {
            (rtl.display().to_string(), self.design.with_rtl(rtl), None)
        } else {
            return Ok(None);
        };
        checkout
            .iter()
            .try_for_each(|checkout| checkout.check_isolated(&design.locate_core_sources(config)?))?;
        let core = design.build_core(config, variant)?;
        let identity =
            BaselineIdentity { name, revision: self.baseline_rev.clone(), rtl_hash: core.rtl_hash.clone() };
        Ok(Some(BaselineDesign { identity, design, core, checkout }))
    }

    /// Runs the regression on `core` and on `baseline`, and compares their coverage and cycles.
    fn run_regression(
        &self,
        config: &Config,
        suite: &Suite,
        core: &BuiltDut,
        baseline: Option<&BaselineDesign>,
        output_directory: &OutputDirectory,
    ) -> Result<(SuiteRun, Option<BaselineComparison>)> {
        let (name, directory) = ("regression", "regression");
        let path = output_directory.path().join(directory);
        let setup = self.simulation.create_setup(config, Some(core.clone()));
        let results = self.run_seeds(config, suite, setup, Some(&self.design), &path)?;
        let (mut comparison, mut baseline_failures) = (None, None);
        if let Some(baseline) = baseline {
            let baseline_path = output_directory.path().join("baseline");
            let setup = baseline
                .adapt_setup(config, self.simulation.create_setup(config, Some(baseline.core.clone())));
            let before = self
                .run_seeds(config, suite, setup, None, &baseline_path)
                .context("cannot run the baseline")?;
            comparison = Some(BaselineComparison::new(
                baseline.identity.clone(),
                (&baseline_path, &before),
                (&path, &results),
            )?);
            baseline_failures = Some(FailedTests::read(&baseline_path)?);
        }
        Ok((
            SuiteRun { name, directory, results, failures: FailedTests::read(&path)?, baseline_failures },
            comparison,
        ))
    }

    /// Runs each seed, and merges the results in `directory`. Failures are triaged if `design` is given.
    fn run_seeds(
        &self,
        config: &Config,
        suite: &Suite,
        setup: RunSetup,
        design: Option<&DesignArgs>,
        directory: &Path,
    ) -> Result<Results> {
        let mut setup = RunSetup { code_coverage: config.signoff.line_coverage.is_some(), ..setup };
        let mut seed_directories = Vec::new();
        for seed in self.get_seeds(config) {
            let output_directory = OutputDirectory::open(Some(&directory.join(format!("seed-{seed}"))))?;
            setup.seed = seed;
            self.simulation
                .create_regression(&setup, &output_directory, design.map(|design| (design, Some(config))))
                .run(suite)?;
            interrupt::check_interrupted()?;
            seed_directories.push(output_directory.path().to_owned());
        }
        merge::merge_results(&seed_directories, true, &OutputDirectory::open(Some(directory))?)
    }

    /// Sweeps `decoder`. The sweep is long, so the decoder of `baseline` runs only the tests that failed.
    fn run_sweep(
        &self,
        config: &Config,
        decoder: &BuiltDut,
        baseline: Option<&BaselineDesign>,
        output_directory: &OutputDirectory,
    ) -> Result<SuiteRun> {
        let seeds = self.get_seeds(config);
        let create_setup =
            |decoder| RunSetup { seed: seeds[0], ..sweep::create_setup(&self.simulation, config, decoder) };
        let run =
            |setup: RunSetup, design: Option<&DesignArgs>, selection: &SelectionArgs, directory: &str| {
                let output_directory = OutputDirectory::open(Some(&output_directory.path().join(directory)))?;
                let regression = self.simulation.create_regression(
                    &setup,
                    &output_directory,
                    design.map(|design| (design, None)),
                );
                let results = regression.run(&create_sweep_suite(config, &seeds, selection))?;
                interrupt::check_interrupted()?;
                anyhow::Ok((results, FailedTests::read(output_directory.path())?))
            };
        let directory = "sweep";
        let (results, failures) =
            run(create_setup(decoder.clone()), Some(&self.design), &SelectionArgs::default(), directory)?;
        let selection = SelectionArgs {
            patterns: failures.iter().map(|(name, _)| name.clone()).collect(),
            ..SelectionArgs::default()
        };
        let mut baseline_failures = None;
        if let Some(baseline) = baseline.filter(|_| !selection.patterns.is_empty()) {
            let decoder = sweep::build_decoder(&baseline.design, config, None)
                .context("cannot build the baseline's decoder")?;
            let setup = baseline.adapt_setup(config, create_setup(decoder));
            baseline_failures = Some(run(setup, None, &selection, "baseline-sweep")?.1);
        }
        Ok(SuiteRun { name: "decoder sweep", directory, results, failures, baseline_failures })
    }

    fn measure_mutation_score(
        &self,
        config: &Config,
        suite: &Suite,
        seed: u64,
        output_directory: &OutputDirectory,
    ) -> Result<Gate> {
        let (policy, name) = (&config.signoff, "mutation score");
        let plan = MutationArgs { mutants: policy.mutants, modules: Vec::new(), shrink: None };
        let suite = suite.with_random_count(DEFAULT_TESTS.min(policy.tests.get()));
        let setup = RunSetup { seed, ..self.simulation.create_setup(config, None) };
        match mutate::score_suite(
            &self.design.locate_core_sources(config)?,
            &plan,
            &setup,
            self.simulation.get_worker_count(),
            &suite,
            output_directory,
        ) {
            Ok(score) => {
                let killed = (score.total.mutants - score.total.survived, score.total.mutants);
                Ok(Gate {
                    link: Some("mutation.json".into()),
                    ..Gate::from_threshold(name, killed, policy.mutation_score)
                })
            }
            Err(error) if error.is::<BaselineFailed>() => {
                Ok(Gate { name, status: Status::Failed, detail: error.to_string(), link: None })
            }
            Err(error) => Err(error),
        }
    }
}
