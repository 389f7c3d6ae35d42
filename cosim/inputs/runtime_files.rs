//! The files that the DUT opens for reading while it runs, such as `$readmemh` images.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const UNREADABLE: &str = "missing or unreadable";
const NOT_REGULAR: &str = "not a regular file";

/// Returns the BLAKE3 hash of the file at `path`, or the reason why it has none.
pub(super) fn hash_file(path: &Path) -> String {
    let compute_hash = || -> std::io::Result<String> {
        // Reading a pipe or a device would consume data that is meant for the DUT.
        if !path.metadata()?.is_file() {
            return Ok(NOT_REGULAR.into());
        }
        crate::files::hash_file(path)
    };
    compute_hash().unwrap_or_else(|_| UNREADABLE.into())
}

/// The result of [`hash_file`] for each path, as the DUT spelled it. A relative path starts at the working
/// directory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuntimeFiles(BTreeMap<String, String>);

impl RuntimeFiles {
    /// Records that the DUT opened `path`. Fails if `path` was recorded with another hash.
    pub(super) fn insert(&mut self, path: &str, hash: &str) -> Result<()> {
        let recorded = self.0.entry(path.into()).or_insert_with(|| hash.into());
        ensure!(recorded == hash, "the file `{path}`, which the DUT reads, changed during the run");
        Ok(())
    }

    /// Adds the files of `other`, a later part of the same run. Fails if one of them has changed.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        other.0.iter().try_for_each(|(path, hash)| self.insert(path, hash))
    }

    /// Adds the files of `other` that are not recorded yet, and keeps the hashes of the rest.
    pub fn add_missing_files(&mut self, other: &Self) {
        for (path, hash) in &other.0 {
            self.0.entry(path.clone()).or_insert_with(|| hash.clone());
        }
    }

    /// Returns the same paths with their current hashes.
    pub fn recompute_hashes(&self) -> Self {
        Self(self.0.keys().map(|path| (path.clone(), hash_file(Path::new(path)))).collect())
    }

    /// Fails if a file no longer has its recorded hash.
    pub fn check_unchanged(&self) -> Result<()> {
        self.recompute_hashes().merge(self)
    }

    /// Returns a sentence for each file that has no hash.
    pub fn list_limitations(&self) -> impl Iterator<Item = String> {
        let unhashed = self.0.iter().filter(|(_, hash)| [UNREADABLE, NOT_REGULAR].contains(&hash.as_str()));
        unhashed.map(|(path, reason)| format!("Not hashed: the DUT opens `{path}`, which is {reason}"))
    }
}
