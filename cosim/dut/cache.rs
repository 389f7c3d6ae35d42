//! The build cache. An entry is indexed by the hash of its inputs and named by the hash of its contents, so a
//! corrupt entry is detected and rebuilt. Files are written by atomic rename, so concurrent runs can share
//! the cache.

use crate::files::write_atomically;
use crate::interrupt;
use anyhow::{Context, Result, ensure};
use blake3::Hash;
use serde::Serialize;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tempfile::TempDir;

/// An entry that has not been used for this long is removed after the next build.
const MAX_ENTRY_AGE: Duration = Duration::from_secs(14 * 24 * 3600);

/// Returns the cache key for `inputs`, which must include everything that determines the entry.
pub fn compute_key(inputs: &impl Serialize) -> Hash {
    blake3::hash(&postcard::to_stdvec(inputs).expect("keys are made of strings and bytes"))
}

#[derive(Debug)]
pub struct BuildCache {
    root: PathBuf,
}

impl BuildCache {
    /// Opens `$PTO_COSIM_CACHE`, or the user's cache directory.
    pub fn open() -> Result<Self> {
        let configured_path =
            std::env::var_os("PTO_COSIM_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
        let base = configured_path.or_else(|| Some(dirs::cache_dir()?.join("pto-cosim")));
        let root =
            std::path::absolute(base.context("cannot determine the cache directory: set $PTO_COSIM_CACHE")?)?
                .join("v1");
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&root);
        created
            .with_context(|| format!("cannot create the cache {}; set $PTO_COSIM_CACHE", root.display()))?;
        let metadata = fs::metadata(&root)?;
        // SAFETY: `geteuid` has no preconditions.
        let is_private = metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o077 == 0;
        ensure!(
            is_private,
            "the cache {} contains executable code, so it must be owned by you with mode 700. Remove it, or set \
             $PTO_COSIM_CACHE",
            root.display()
        );
        Ok(Self { root })
    }

    /// Returns the path of the entry with this `kind` and `hash`.
    pub fn get_entry_path(&self, kind: &str, hash: Hash) -> PathBuf {
        self.root.join(format!("{kind}-{}", &hash.to_hex()[..32]))
    }

    /// Returns the path of the file stored under `key`, if its contents match their hash.
    pub fn find_entry(&self, key: Hash) -> Option<PathBuf> {
        let index = self.get_entry_path("key", key);
        let hash = Hash::from_hex(fs::read(&index).ok()?).ok()?;
        let blob = self.get_entry_path("blob", hash);
        (blake3::hash(&fs::read(&blob).ok()?) == hash).then(|| {
            touch_entry(&index);
            touch_entry(&blob);
            blob
        })
    }

    /// Stores `contents` under `key`, and returns the path of the stored file.
    pub fn store_entry(&self, key: Hash, contents: &[u8]) -> Result<PathBuf> {
        let hash = blake3::hash(contents);
        let blob = self.get_entry_path("blob", hash);
        write_atomically(&blob, contents)?;
        write_atomically(&self.get_entry_path("key", key), hash.to_hex().as_bytes())?;
        Ok(blob)
    }

    /// Waits until no other process is building `key`. The lock only avoids duplicate work: a race is
    /// harmless.
    pub fn lock_entry(&self, key: Hash) -> Result<File> {
        let path = self.get_entry_path("lock", key);
        let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            interrupt::check_interrupted()?;
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(file)
    }

    pub fn create_temp_directory(&self) -> Result<TempDir> {
        let directory = tempfile::Builder::new().prefix("build-").tempdir_in(&self.root);
        directory.with_context(|| format!("cannot write in the cache {}", self.root.display()))
    }

    /// Removes the entries that are older than `MAX_ENTRY_AGE`, ignoring errors.
    pub fn remove_expired_entries(&self) {
        for entry in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
            if matches!(age, Ok(Ok(age)) if age > MAX_ENTRY_AGE) {
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
    }
}

/// Updates the modification time of the entry at `path`. A failure only makes the entry expire earlier.
pub fn touch_entry(path: &Path) {
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}
