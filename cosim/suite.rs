//! The tests that a command runs: vector files, the directed suite and random tests.

mod plan;

pub use plan::TestPlan;

use crate::options::SelectionArgs;
use crate::pattern::{Pattern, find_matching_index};
use crate::runner::{RunSetup, TestJob, TestSource, child};
use crate::{Status, manifest, output};
use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};
use pto_cosim::scalar::{Image, Program};
use pto_cosim::unit::formats::is_unit_csv;
use pto_cosim::vector::{self, TestEntry};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

static DIRECTED_VECTORS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/vectors/directed");
static DIRECTED_PROGRAMS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/vectors/programs");

/// The maximum size of a vector file. Files are held in memory for the whole run.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// The maximum number of tests that are enumerated to size the progress bar of a run with `--test`.
const MAX_COUNTED_TESTS: usize = 100_000;

#[derive(Clone)]
struct VectorFile {
    text: Cow<'static, [u8]>,
    entries: Vec<TestEntry>,
    /// The name in the suite of each of `entries`.
    names: Vec<String>,
    /// Whether the file is in `[tests] directed`.
    is_required: bool,
}

impl VectorFile {
    fn new(path: &Path, text: Cow<'static, [u8]>) -> Result<Self> {
        ensure!(
            !is_unit_csv(&text),
            "{} holds the cases of an arithmetic unit: give --config the unit's TOML file",
            path.display()
        );
        let entries = vector::index_tests(path, &text)?;
        let names = entries.iter().map(|entry| entry.name.clone()).collect();
        Ok(Self { text, entries, names, is_required: false })
    }
}

/// The number of random tests that follow the vector files. Its `Debug` text is part of the suite's
/// fingerprint.
#[derive(Clone, Copy, Debug)]
pub enum RandomBudget {
    Count(u64),
    /// Random tests are started until this duration has elapsed.
    For(Duration),
}

#[derive(Clone)]
pub struct Suite {
    files: Vec<VectorFile>,
    /// Whether `files` is the directed suite, whose tests are excluded if they violate the DUT's constraints.
    is_directed: bool,
    /// Tests that are neither in a file nor random.
    extra_jobs: Vec<TestJob>,
    random_budget: RandomBudget,
    selection: SelectionArgs,
    plan: TestPlan,
    /// The path and the error of each file that could not be read. Each counts as an error of the run.
    pub unreadable_files: Vec<(String, String)>,
}

fn is_vector_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["csv", "tsv", "s"].iter().any(|vector_extension| extension.eq_ignore_ascii_case(vector_extension))
    })
}

/// Returns `path` if it is a file, or else the visible vector files under it, which must match their manifests.
pub fn find_vector_files(path: &Path) -> Result<Vec<PathBuf>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
        if entry.file_type().is_dir() {
            manifest::verify_directory(entry.path())?;
        } else if entry.depth() == 0 || is_vector_file(entry.path()) {
            // Only a warning: users edit a generated file and replay it by name to debug.
            if entry.depth() == 0
                && let Err(error) = manifest::verify_file(path)
            {
                print_diagnostic!("warning: {error:#}");
            }
            files.push(entry.into_path());
        }
    }
    ensure!(!files.is_empty(), "{} contains no vector files (*.csv, *.tsv or *.s)", path.display());
    Ok(files)
}

impl Suite {
    /// Creates a suite of random tests only.
    pub fn new_random(random_budget: RandomBudget, selection: &SelectionArgs) -> Self {
        Self {
            files: Vec::new(),
            is_directed: false,
            extra_jobs: Vec::new(),
            random_budget,
            selection: selection.clone(),
            plan: TestPlan::default(),
            unreadable_files: Vec::new(),
        }
    }

    /// Creates a suite of exactly `extra_jobs`.
    pub fn from_jobs(extra_jobs: Vec<TestJob>, selection: &SelectionArgs) -> Self {
        Self { extra_jobs, ..Self::new_random(RandomBudget::Count(0), selection) }
    }

    /// Returns this suite, followed by random tests.
    pub fn with_random_budget(self, random_budget: RandomBudget) -> Self {
        Self { random_budget, ..self }
    }

    /// Creates a suite of the directed tests, followed by random tests.
    pub fn new_regression(random_budget: RandomBudget, selection: &SelectionArgs) -> Self {
        let mut suite = Self { is_directed: true, ..Self::new_random(random_budget, selection) };
        for file in DIRECTED_VECTORS.files().filter(|file| is_vector_file(file.path())) {
            suite.add_file(&Path::new("directed").join(file.path()), Ok(file.contents().into()));
        }
        suite.extra_jobs.extend(DIRECTED_PROGRAMS.files().map(|file| {
            let path = Path::new("programs").join(file.path());
            let image = Image::load(&path, file.contents(), None).expect("the bundled programs assemble");
            let source = TestSource::Program(Box::new(Program::new(path.display().to_string(), image)));
            let name = format!("program-{}", path.file_stem().unwrap_or_default().display());
            TestJob { is_optional: true, ..TestJob::new(name, source) }
        }));
        suite
    }

    /// Creates a suite from the files that [`find_vector_files`] finds in `paths`.
    pub fn from_files(paths: &[PathBuf], selection: &SelectionArgs) -> Result<Self> {
        let mut suite = Self::new_random(RandomBudget::Count(0), selection);
        for path in paths {
            for file in find_vector_files(path)? {
                suite.add_file(&file, crate::files::read_file(&file, MAX_FILE_BYTES).map(Cow::from));
            }
        }
        Ok(suite)
    }

    fn add_file(&mut self, path: &Path, text: Result<Cow<'static, [u8]>>) {
        match text.and_then(|text| VectorFile::new(path, text)) {
            Ok(file) => self.files.push(file),
            Err(error) => self.unreadable_files.push((path.display().to_string(), format!("{error:#}"))),
        }
    }

    /// Returns a copy of this suite with `random_count` random tests.
    pub fn with_random_count(&self, random_count: u64) -> Self {
        Self { random_budget: RandomBudget::Count(random_count), ..self.clone() }
    }

    fn iter_entries(&self) -> impl Iterator<Item = (&VectorFile, &TestEntry, &String)> + Send {
        self.files.iter().flat_map(|file| {
            file.entries.iter().zip(&file.names).map(move |(entry, name)| (file, entry, name))
        })
    }

    /// Returns the names of the tests that are not random.
    fn get_fixed_names(&self) -> impl Iterator<Item = &str> {
        let vectors = self.iter_entries().map(|(.., name)| name.as_str());
        vectors.chain(self.extra_jobs.iter().map(|job| job.name.as_str()))
    }

    /// Returns the exclusive upper limit of the random tests' indices.
    fn get_random_limit(&self) -> u64 {
        match self.random_budget {
            RandomBudget::Count(count) => count,
            RandomBudget::For(_) => u64::MAX,
        }
    }

    fn compile_patterns(&self) -> Vec<Pattern> {
        self.selection.compile_patterns(|name| {
            TestJob::parse_random_index(name).is_some_and(|index| index < self.get_random_limit())
                || self.get_fixed_names().any(|fixed| fixed == name)
        })
    }

    /// Fails if any `--test` pattern matches no test, since a misspelling would otherwise skip tests.
    pub fn check_patterns(&self) -> Result<()> {
        let random_limit = self.get_random_limit();
        for (text, pattern) in self.selection.patterns.iter().zip(self.compile_patterns()) {
            if self.get_fixed_names().any(|name| pattern.matches(name))
                || find_matching_index(&[pattern], TestJob::RANDOM_PREFIX, 0..random_limit).is_some()
            {
                continue;
            }
            let hint = match (self.unreadable_files.first(), TestJob::parse_random_index(text)) {
                (Some((_, error)), _) => format!("a file could not be read: {error}"),
                (None, Some(index)) if random_limit > 0 && index >= random_limit => {
                    format!(
                        "there are {random_limit} random tests, numbered from 0, and --tests sets that count"
                    )
                }
                _ => "--list without --test prints the names".into(),
            };
            bail!("--test `{text}` matches no test; {hint}");
        }
        Ok(())
    }

    /// Returns the selected tests, in order. The duration of [`RandomBudget::For`] starts at this call.
    pub fn iter_jobs(&self) -> impl Iterator<Item = TestJob> + Send {
        let deadline = match self.random_budget {
            RandomBudget::Count(_) => None,
            RandomBudget::For(time) => Instant::now().checked_add(time),
        };
        let (patterns, random_limit) = (self.compile_patterns(), self.get_random_limit());
        let random_patterns = patterns.clone();
        let find_index = move |start| match random_patterns.is_empty() {
            true => (start < random_limit).then_some(start),
            false => find_matching_index(&random_patterns, TestJob::RANDOM_PREFIX, start..random_limit),
        };
        let random = std::iter::successors(find_index(0), move |index| find_index(index + 1))
            .take_while(move |_| deadline.is_none_or(|deadline| Instant::now() < deadline))
            .map(TestJob::from_random_index);
        let vectors = self.iter_entries().map(|(file, entry, name)| {
            let source =
                TestSource::Vector { entry: entry.clone(), text: file.text[entry.span.clone()].to_vec() };
            TestJob {
                is_optional: self.is_directed && !file.is_required,
                is_required: file.is_required,
                ..TestJob::new(name.clone(), source)
            }
        });
        let fixed = vectors.chain(self.extra_jobs.iter().cloned()).filter(move |job| {
            patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(&job.name))
        });
        let shard = self.selection.get_shard();
        let jobs = fixed.chain(random).skip(shard.index).step_by(shard.count);
        jobs.map(|job| TestJob { skip_reason: self.find_skip_reason(&job.name), ..job })
    }

    /// Returns the number of selected tests, or `None` if it depends on time or reaches `MAX_COUNTED_TESTS`.
    pub fn count_selected_tests(&self) -> Option<u64> {
        let RandomBudget::Count(random_count) = self.random_budget else { return None };
        if !self.selection.patterns.is_empty() {
            let count = self.iter_jobs().take(MAX_COUNTED_TESTS).count();
            return (count < MAX_COUNTED_TESTS).then_some(count as u64);
        }
        let total = random_count.saturating_add(self.get_fixed_names().count() as u64);
        let shard = self.selection.get_shard();
        Some(total.saturating_sub(shard.index as u64).div_ceil(shard.count as u64))
    }

    /// Returns the path and the contents of each vector file.
    pub fn iter_files(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        self.files.iter().filter_map(|file| Some((file.entries.first()?.path.as_path(), &*file.text)))
    }

    pub fn selection(&self) -> &SelectionArgs {
        &self.selection
    }

    /// Returns a hash of the inputs that determine the tests, except the seed, stimulus options and shard.
    pub fn compute_fingerprint(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for file in &self.files {
            hasher.update(blake3::hash(&file.text).as_bytes());
        }
        hasher
            .update(
                format!("{:?} {:?} {:?}", self.extra_jobs, self.random_budget, self.selection.patterns)
                    .as_bytes(),
            )
            .finalize()
            .to_string()
    }

    /// Prints the names of the tests that would run with `setup`.
    pub fn list_tests(&self, setup: &RunSetup) -> Result<Status> {
        ensure!(
            matches!(self.random_budget, RandomBudget::Count(_)),
            "a run with a time budget has no list of tests"
        );
        self.check_patterns()?;
        let mut jobs = self.iter_jobs().filter(|job| !child::is_excluded(setup, job)).peekable();
        let is_empty = jobs.peek().is_none();
        output::write_stdout(|stdout| jobs.try_for_each(|job| writeln!(stdout, "{}", job.name)))?;
        if let Some((_, error)) = self.unreadable_files.first() {
            bail!("{error}");
        }
        ensure!(
            !is_empty,
            "no test would run: the shard is empty, or the configuration excludes all of its tests"
        );
        Ok(Status::Passed)
    }
}
