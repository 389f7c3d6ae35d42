//! `manifest.json`, in which `gen` lists the vector files of a directory with their hashes.

use crate::files::hash_file;
use anyhow::{Context, Result, ensure};
use pto_cosim::coverage::{Coverage, CoverageSummary, Exclusion, OmittedBins};
use pto_cosim::profile::Profile;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const FILE_NAME: &str = "manifest.json";
const MAX_MANIFEST_BYTES: usize = 1 << 30;

/// One element of the manifest's `files`.
#[derive(Serialize, Deserialize)]
pub struct FileRecord {
    pub name: String,
    pub tests: usize,
    pub blake3: String,
}

/// The manifest's `coverage`: the functional coverage of all its files.
#[derive(Serialize)]
pub struct CoverageRecord {
    pub hit: usize,
    pub bins: usize,
    holes: Vec<String>,
    #[serde(flatten)]
    pub omitted: OmittedBins,
}

impl CoverageRecord {
    pub fn new(summary: CoverageSummary) -> Self {
        Self { hit: summary.hit, bins: summary.total, holes: summary.list_holes(), omitted: summary.omitted }
    }
}

/// Returns the records of the manifest in `directory`. There are none if it has no manifest, or only
/// another tool's file of that name.
fn read_records(directory: &Path) -> Result<Vec<FileRecord>> {
    let path = directory.join(FILE_NAME);
    if path.symlink_metadata().is_err() {
        return Ok(Vec::new());
    }
    let bytes = crate::files::read_file(&path, MAX_MANIFEST_BYTES)?;
    let parse = || {
        let mut json: serde_json::Value = serde_json::from_slice(&bytes)?;
        if json.get("isa").is_none() && json.pointer("/files/0/blake3").is_none() {
            return Ok(Vec::new());
        }
        let records: Vec<FileRecord> = serde_json::from_value(json["files"].take())?;
        let test_count = records.iter().fold(0, |sum, record| record.tests.saturating_add(sum));
        ensure!(
            json["tests"] == test_count,
            "`tests` is {}, but `files` lists {test_count} tests",
            json["tests"]
        );
        Ok(records)
    };
    parse().with_context(|| format!("{} is damaged", path.display()))
}

fn verify_record(directory: &Path, record: &FileRecord) -> Result<()> {
    let (path, manifest_path) = (directory.join(&record.name), directory.join(FILE_NAME));
    ensure!(path.is_file(), "{} lists {}, which is missing", manifest_path.display(), record.name);
    let hash = hash_file(&path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        hash == record.blake3,
        "{} does not have the hash that {} records: it was edited, truncated, replaced or saved with other line ends",
        path.display(),
        manifest_path.display()
    );
    Ok(())
}

/// Checks that `directory` has every file that its manifest lists, unchanged.
pub fn verify_directory(directory: &Path) -> Result<()> {
    read_records(directory)?.iter().try_for_each(|record| {
        verify_record(directory, record).map_err(|error| {
            anyhow::anyhow!(
                "{error:#}. Restore the file, or delete the manifest to use the directory as it is"
            )
        })
    })
}

/// Checks the file at `path` against the manifest in its directory, if the manifest lists the file.
pub fn verify_file(path: &Path) -> Result<()> {
    let directory = path.parent().unwrap_or(Path::new(""));
    let is_this_file = |record: &&FileRecord| path.file_name() == Some(record.name.as_ref());
    read_records(directory)?
        .iter()
        .filter(is_this_file)
        .try_for_each(|record| verify_record(directory, record))
}

/// Returns the manifest at `path` with the hashes and coverage of the migrated files in `output_directory`, or
/// `None` if it is another tool's file. `get_coverage` returns `None` for a file that was not migrated. That
/// file's record is kept, so that `replay` reports it as missing.
pub fn update_manifest<'a>(
    path: &Path,
    output_directory: &Path,
    get_coverage: impl Fn(&str) -> Option<&'a Coverage>,
) -> Result<Option<Vec<u8>>> {
    let mut records = read_records(path.parent().unwrap_or(Path::new("")))?;
    if records.is_empty() {
        return Ok(None);
    }
    let mut coverage = Coverage::default();
    for record in &mut records {
        if let Some(file_coverage) = get_coverage(&record.name) {
            coverage.merge(file_coverage);
            record.blake3 = hash_file(&output_directory.join(&record.name))?;
        }
    }
    let mut json: serde_json::Value =
        serde_json::from_slice(&crate::files::read_file(path, MAX_MANIFEST_BYTES)?)?;
    json["isa"] = pto_cosim::ISA_REVISION.into();
    json["migrated_by"] = env!("CARGO_PKG_VERSION").into();
    json["files"] = serde_json::to_value(records)?;
    let options = Option::<pto_cosim::stimulus::Options>::deserialize(&json["options"])?.unwrap_or_default();
    let exclusions =
        Option::<Vec<Exclusion>>::deserialize(&json["coverage"]["exclusions"])?.unwrap_or_default();
    let profile = Option::<Profile>::deserialize(&json["profile"])?;
    let plan = crate::options::create_coverage_plan(profile.as_ref(), &options, true, &exclusions)?;
    json["coverage"] = serde_json::to_value(CoverageRecord::new(plan.summarize_coverage(&coverage)))?;
    Ok(Some(serde_json::to_vec_pretty(&json)?))
}
