//! Applies `[tests]` to a suite: adds the team's directed tests, and resolves the `skip` patterns.

use super::{MAX_FILE_BYTES, RandomBudget, Suite, VectorFile, find_vector_files};
use crate::options::Config;
use crate::pattern::{Pattern, find_matching_index};
use crate::runner::TestJob;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

/// A run with a time budget needs a random test that is not skipped among this many.
const SOAK_PROBE_COUNT: u64 = 1000;

/// `[tests]` as an input of a verdict. It does not depend on the location of the TOML file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestPlan {
    pub directed: Vec<String>,
    /// The hash of each test file, by its path relative to the TOML file, and of the settings of each program.
    pub files: BTreeMap<String, String>,
    pub skip: Vec<String>,
}

impl Suite {
    /// Adds the tests of `[tests] directed`, and the patterns of `[tests] skip`.
    pub fn with_test_plan(mut self, config: &Config) -> Result<Self> {
        let (mut seen_files, mut relative_paths) = (HashSet::new(), Vec::new());
        for entry in &config.tests.directed {
            let root = config.file.get_directory().join(entry.get_ref());
            let mut add_files = || {
                for path in find_vector_files(&root)? {
                    if seen_files.insert(path.canonicalize()?) {
                        let relative_path = path.strip_prefix(config.file.get_directory()).unwrap_or(&path);
                        relative_paths.push(relative_path.display().to_string());
                        self.add_team_file(&path, relative_path)?;
                    }
                }
                anyhow::Ok(())
            };
            add_files()
                .with_context(|| format!("{}: [tests] directed", config.file.format_location(entry)))?;
            self.plan.directed.push(entry.get_ref().display().to_string());
        }
        for entry in &config.tests.programs {
            let location = format!("{}: [[tests.programs]]", config.file.format_location(entry));
            let job = entry.get_ref().create_job(config.file.get_directory(), |path, bytes| {
                self.plan.files.insert(path.display().to_string(), blake3::hash(bytes).to_string());
            });
            let job = TestJob { is_required: true, ..job.with_context(|| location.clone())? };
            ensure!(
                self.extra_jobs.iter().all(|other| other.name != job.name)
                    && TestJob::parse_random_index(&job.name).is_none(),
                "{location}: another test has the name `{}`; set `name`",
                job.name
            );
            let settings_hash = blake3::hash(format!("{:?}", entry.get_ref()).as_bytes());
            self.plan.files.insert(format!("[[tests.programs]] {}", job.name), settings_hash.to_string());
            self.extra_jobs.push(job);
        }
        self.qualify_clashing_names(&relative_paths);

        for text in &config.tests.skip {
            let pattern = Pattern::new(text.get_ref());
            // Any random test may match, so that one TOML file serves runs of every length.
            ensure!(
                self.get_fixed_names().any(|name| pattern.matches(name))
                    || find_matching_index(&[pattern], TestJob::RANDOM_PREFIX, 0..u64::MAX).is_some(),
                "{}: [tests] skip pattern `{}` matches no test; a pattern matches whole names, with * and ?",
                config.file.format_location(text),
                text.get_ref()
            );
            self.plan.skip.push(text.get_ref().clone());
        }
        let mut random_jobs = (0..SOAK_PROBE_COUNT).map(TestJob::from_random_index);
        ensure!(
            matches!(self.random_budget, RandomBudget::Count(_))
                || random_jobs.any(|job| self.find_skip_reason(&job.name).is_none()),
            "--time needs random tests, and [tests] skip matches the first {SOAK_PROBE_COUNT}"
        );
        Ok(self)
    }

    fn add_team_file(&mut self, path: &Path, relative_path: &Path) -> Result<()> {
        let text = crate::files::read_file(path, MAX_FILE_BYTES)?;
        self.plan.files.insert(relative_path.display().to_string(), blake3::hash(&text).to_string());
        self.files.push(VectorFile { is_required: true, ..VectorFile::new(path, text.into())? });
        Ok(())
    }

    /// Renames each of the team's tests whose name another test has, to `PATH:NAME`. `relative_paths` holds the
    /// path of each of the team's files.
    fn qualify_clashing_names(&mut self, relative_paths: &[String]) {
        let mut name_counts = HashMap::<String, usize>::new();
        self.get_fixed_names().for_each(|name| *name_counts.entry(name.into()).or_default() += 1);
        for (file, path) in self.files.iter_mut().filter(|file| file.is_required).zip(relative_paths) {
            for name in &mut file.names {
                if name_counts[name.as_str()] > 1 || TestJob::parse_random_index(name).is_some() {
                    *name = format!("{path}:{name}");
                }
            }
        }
    }

    /// Returns why the test `name` is skipped, if it is.
    pub(super) fn find_skip_reason(&self, name: &str) -> Option<String> {
        let pattern = self.plan.skip.iter().find(|pattern| Pattern::new(pattern).matches(name))?;
        Some(format!("the test matches `{pattern}` in [tests] skip"))
    }

    pub fn get_test_plan(&self) -> &TestPlan {
        &self.plan
    }
}
