//! `[tests]` and `[coverage]` in the DUT's TOML file: the team's own verification plan.

use crate::pattern::Pattern;
use anyhow::{Result, ensure};
use pto_cosim::coverage::{CoveragePlan, Exclusion};
use pto_cosim::profile::{Profile, Units};
use pto_cosim::stimulus;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use toml::Spanned;

/// The keys of `[tests]`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TestsTable {
    /// Vector files and directories of them, relative to the TOML file.
    pub directed: Vec<Spanned<PathBuf>>,
    pub programs: Vec<Spanned<super::program::ProgramArgs>>,
    /// Patterns of whole test names.
    pub skip: Vec<Spanned<String>>,
}

/// The keys of `[coverage]`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CoverageTable {
    exclude: Vec<ExclusionTable>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ExclusionTable {
    pattern: Spanned<String>,
    reason: Spanned<String>,
}

/// The TOML file, for errors that are found after it has been parsed.
#[derive(Clone, Debug, Default)]
pub struct ConfigFile {
    pub path: PathBuf,
    pub text: String,
}

impl ConfigFile {
    /// Returns the directory to which the file's paths are relative.
    pub fn get_directory(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Returns the path and the line of `value`.
    pub fn format_location<T>(&self, value: &Spanned<T>) -> String {
        let line = self.text.bytes().take(value.span().start).filter(|&byte| byte == b'\n').count() + 1;
        format!("{}: line {line}", self.path.display())
    }
}

/// Returns the bins against which a run is measured. Release 0.1.0 stores no `profile`, and has no optional units.
pub fn create_coverage_plan(
    profile: Option<&Profile>,
    options: &stimulus::Options,
    has_stalls: bool,
    exclusions: &[Exclusion],
) -> Result<CoveragePlan> {
    let profile = profile.cloned().unwrap_or(Profile { units: Units::empty(), ..Profile::default() });
    let mut plan = CoveragePlan::new(&profile, options, has_stalls)?;
    for exclusion in exclusions {
        apply_exclusion(&mut plan, exclusion);
    }
    Ok(plan)
}

/// Adds `exclusion` to `plan`, and returns the number of bins that it matches. Its pattern matches whole bin
/// names, in one covergroup if it starts with that covergroup's name and `: `.
fn apply_exclusion(plan: &mut CoveragePlan, exclusion: &Exclusion) -> usize {
    let pattern = Pattern::new(&exclusion.pattern);
    let group_pattern = exclusion.pattern.split_once(": ").map(|(group, rest)| (group, Pattern::new(rest)));
    plan.add_exclusion(exclusion.clone(), |group_name, bin_name| match &group_pattern {
        Some((group, pattern)) if *group == group_name => pattern.matches(bin_name),
        _ => pattern.matches(bin_name),
    })
}

impl ExclusionTable {
    fn to_exclusion(&self) -> Exclusion {
        Exclusion { pattern: self.pattern.get_ref().clone(), reason: self.reason.get_ref().clone() }
    }
}

impl CoverageTable {
    pub fn list_exclusions(&self) -> Vec<Exclusion> {
        self.exclude.iter().map(ExclusionTable::to_exclusion).collect()
    }

    /// Checks that each exclusion has a reason and matches a bin.
    pub fn validate(&self, file: &ConfigFile) -> Result<()> {
        for table @ ExclusionTable { pattern, reason } in &self.exclude {
            ensure!(
                !reason.get_ref().trim().is_empty(),
                "{}: [[coverage.exclude]] needs a reason",
                file.format_location(reason)
            );
            ensure!(
                apply_exclusion(&mut CoveragePlan::default(), &table.to_exclusion()) > 0,
                "{}: [[coverage.exclude]] pattern `{}` matches no bin; a pattern matches whole names, such as \
                 those under `holes` in coverage.json",
                file.format_location(pattern),
                pattern.get_ref()
            );
        }
        Ok(())
    }
}
