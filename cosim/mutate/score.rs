//! The outcome of a campaign: `mutation.json`, and its text for the terminal.

use super::campaign::{DetectionKind, MutantResult, UnmutatedBaseline};
use super::inject::InstrumentedDut;
use super::mutant::Mutant;
use super::sites::MutationKind;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// A mutant's location and diff, as reported to the user.
#[derive(Clone, Debug, Serialize)]
pub struct MutantDescription {
    pub id: usize,
    pub kind: MutationKind,
    pub module: String,
    pub file: String,
    pub line: usize,
    pub diff: String,
}

impl MutantDescription {
    fn new(mutant: &Mutant, instrumented_dut: &InstrumentedDut) -> Self {
        let (site, source) = (&mutant.site, &instrumented_dut.files[mutant.site.file_index]);
        let file = source.name.display().to_string();
        let module = if site.module.is_empty() { &file } else { &site.module }.clone();
        let (line, diff) = (mutant.find_line_number(&source.text), mutant.format_diff(&file, &source.text));
        Self { id: mutant.id, kind: site.kind, module, file, line, diff }
    }
}

/// A simulated mutant and its result.
#[derive(Clone, Debug, Serialize)]
pub struct ScoredMutant {
    #[serde(flatten)]
    pub mutant: MutantDescription,
    #[serde(flatten)]
    pub result: MutantResult,
}

/// The number of mutants with each kind of result.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct MutantCounts {
    pub mutants: usize,
    pub comparator: usize,
    pub assertion: usize,
    pub hang: usize,
    pub crash: usize,
    pub survived: usize,
    /// The fraction of mutants that were killed, from 0 to 1.
    pub score: f64,
}

impl MutantCounts {
    fn add_result(&mut self, result: &MutantResult) {
        self.mutants += 1;
        *match result.kill.as_ref().map(|kill| kill.by) {
            Some(DetectionKind::Comparator) => &mut self.comparator,
            Some(DetectionKind::Assertion) => &mut self.assertion,
            Some(DetectionKind::Hang) => &mut self.hang,
            Some(DetectionKind::Crash) => &mut self.crash,
            None => &mut self.survived,
        } += 1;
        self.score = (self.mutants - self.survived) as f64 / self.mutants as f64;
    }

    /// Returns the percentage of killed mutants, rounded down to 0.1 so that it is never overstated.
    fn compute_kill_percentage(&self) -> f64 {
        ((self.mutants - self.survived) * 1000 / self.mutants.max(1)) as f64 / 10.0
    }
}

/// The results of a mutation campaign.
#[derive(Clone, Debug, Serialize)]
pub struct MutationReport {
    /// `false` if a signal interrupted the campaign.
    pub complete: bool,
    pub seed: u64,
    /// The number of sites from which the mutants were sampled.
    pub sites: usize,
    /// The number of tests in the suite.
    pub tests: usize,
    pub blocks: u64,
    /// The wall-clock time, including the builds.
    pub seconds: f64,
    pub total: MutantCounts,
    pub median_blocks_to_kill: Option<u64>,
    pub modules: BTreeMap<String, MutantCounts>,
    /// The simulated mutants, sorted by file and line.
    pub mutants: Vec<ScoredMutant>,
    /// Sampled mutants that do not compile. Neither these nor `not_elaborated` count toward the score.
    pub not_compiled: Vec<MutantDescription>,
    pub not_elaborated: Vec<MutantDescription>,
    /// The `file:line` of each region with a parse error. These regions have no sites.
    pub unparsed: Vec<String>,
}

impl MutationReport {
    pub(super) fn new(
        instrumented_dut: &InstrumentedDut,
        baseline: &UnmutatedBaseline,
        results: Vec<MutantResult>,
        seed: u64,
        seconds: f64,
    ) -> Self {
        let describe = |mutants: &[Mutant]| {
            mutants.iter().map(|entry| MutantDescription::new(entry, instrumented_dut)).collect::<Vec<_>>()
        };
        let scored = describe(&instrumented_dut.mutants).into_iter().zip(results);
        let mut mutants: Vec<_> = scored.map(|(mutant, result)| ScoredMutant { mutant, result }).collect();
        mutants.sort_by_cached_key(|scored| (scored.mutant.file.clone(), scored.mutant.line));
        let (mut total, mut modules) = (MutantCounts::default(), BTreeMap::<_, MutantCounts>::new());
        for ScoredMutant { mutant, result } in &mutants {
            total.add_result(result);
            modules.entry(mutant.module.clone()).or_default().add_result(result);
        }
        let mut blocks: Vec<_> =
            mutants.iter().filter_map(|entry| Some(entry.result.kill.as_ref()?.blocks)).collect();
        blocks.sort_unstable();
        Self {
            complete: mutants.len() == instrumented_dut.mutants.len(),
            seed,
            sites: instrumented_dut.site_count,
            tests: baseline.count_tests(),
            blocks: baseline.count_blocks(),
            seconds,
            total,
            median_blocks_to_kill: blocks.get(blocks.len() / 2).copied(),
            modules,
            mutants,
            not_compiled: describe(&instrumented_dut.rejected),
            not_elaborated: describe(&instrumented_dut.elided),
            unparsed: instrumented_dut.unparsed.clone(),
        }
    }

    /// Returns a one-line summary of the score.
    pub fn format_summary(&self) -> String {
        let MutantCounts { mutants, survived, .. } = self.total;
        let suffix = if self.complete { "" } else { ", interrupted" };
        format!(
            "{} of {mutants} mutants killed ({:.1}%){suffix}",
            mutants - survived,
            self.total.compute_kill_percentage()
        )
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.modules.keys().map(String::len).fold("module".len(), usize::max);
        writeln!(f, "{:width$}  mutants  comparator  assertion  hang  crash  survived   score", "module")?;
        let modules = self.modules.iter().map(|(name, module_counts)| (name.as_str(), module_counts));
        for (name, module_counts) in modules.chain([("all", &self.total)]) {
            let MutantCounts { mutants, comparator, assertion, hang, crash, survived, .. } = module_counts;
            let counts =
                format!("{mutants:7}  {comparator:10}  {assertion:9}  {hang:4}  {crash:5}  {survived:8}");
            writeln!(f, "{name:width$}  {counts}  {:5.1}%", module_counts.compute_kill_percentage())?;
        }
        Ok(())
    }
}

impl Display for MutationReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ScoredMutant { mutant, result } in
            self.mutants.iter().filter(|scored| scored.result.kill.is_none())
        {
            let MutantDescription { file, line, module, diff, .. } = mutant;
            writeln!(
                f,
                "SURVIVED {file}:{line} in {module}, reached by {} tests\n{diff}",
                result.reached_by
            )?;
        }
        self.write_table(f)?;
        writeln!(
            f,
            "\nSampled from {} sites with seed {}, and run on {} tests of {} blocks in {:.0} s",
            self.sites, self.seed, self.tests, self.blocks, self.seconds
        )?;
        let (rejected, elided) = (self.not_compiled.len(), self.not_elaborated.len());
        writeln!(f, "Not counted: {rejected} that do not compile, {elided} that elaboration removes")?;
        if !self.unparsed.is_empty() {
            writeln!(f, "Not mutated because of parse errors: code at {}", self.unparsed.join(", "))?;
        }
        if let Some(median) = self.median_blocks_to_kill {
            writeln!(f, "Median blocks to a kill: {median}")?;
        }
        let mut shrunk: Vec<_> =
            self.mutants.iter().filter_map(|entry| entry.result.kill.as_ref()?.shrunk_blocks).collect();
        shrunk.sort_unstable();
        if let Some(maximum) = shrunk.last() {
            let (median, percentile_90) =
                (shrunk[shrunk.len() / 2], shrunk[(shrunk.len() * 9).div_ceil(10) - 1]);
            writeln!(
                f,
                "Blocks after shrinking: median {median}, 90% at most {percentile_90}, all at most {maximum}"
            )?;
        }
        f.write_str(&self.format_summary())
    }
}
