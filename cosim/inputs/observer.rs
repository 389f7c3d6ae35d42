//! Records the files that the DUT opens in a worker process. `open_hooks.c` reports each open.

use super::RuntimeFiles;
use super::runtime_files::hash_file;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard};

/// File systems round time stamps, so two writes within this many seconds may leave the same one.
const TIME_STAMP_RESOLUTION_SECONDS: i64 = 2;

static OBSERVER: LazyLock<Mutex<FileOpenObserver>> = LazyLock::new(Mutex::default);

unsafe extern "C" {
    fn pto_set_open_observer(
        observer: unsafe extern "C" fn(c_int, *const c_char, bool) -> *const c_char,
    ) -> bool;
}

/// Makes a baseline read its own revision of a file: an input under `from` is opened under `to`, if it
/// exists there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PathRedirect {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl PathRedirect {
    fn map_path(&self, path: &Path) -> Option<PathBuf> {
        let absolute = std::path::absolute(path).ok()?;
        // The file may exist in the baseline only, so its nearest existing ancestor is resolved.
        let resolved = absolute.ancestors().skip(1).find_map(|ancestor| {
            Some(ancestor.canonicalize().ok()?.join(absolute.strip_prefix(ancestor).ok()?))
        })?;
        Some(self.to.join(resolved.strip_prefix(&self.from).ok()?)).filter(|path| path.is_file())
    }
}

/// The files that the DUT opened during one test.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ObservedFiles {
    pub files: RuntimeFiles,
    /// A missing memory image or a changed file, either of which ends the run.
    pub error: Option<String>,
}

/// A file's device, inode, size and change time.
type FileVersion = (u64, u64, u64, i64, i64);

#[derive(Default)]
struct FileOpenObserver {
    observations: ObservedFiles,
    /// Files that the current test wrote. Reading one back does not make it an input.
    written_paths: HashSet<PathBuf>,
    hash_cache: HashMap<FileVersion, String>,
    redirect: Option<PathRedirect>,
    /// Owns the strings that [`observe_open`] returns. Entries are never removed.
    redirected_paths: HashMap<PathBuf, CString>,
}

impl FileOpenObserver {
    /// Returns the hash of the file at `path`. Every test reopens the DUT's memory images, so hashes are
    /// cached.
    fn get_hash(&mut self, path: &Path) -> String {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        match path.metadata() {
            Ok(file) if file.ctime() + TIME_STAMP_RESOLUTION_SECONDS < now => {
                let version = (file.dev(), file.ino(), file.size(), file.ctime(), file.ctime_nsec());
                self.hash_cache.entry(version).or_insert_with(|| hash_file(path)).clone()
            }
            _ => hash_file(path),
        }
    }

    /// Records an open of `path`, and returns the path to open instead, if it is redirected.
    fn record_open(&mut self, path: PathBuf, is_input: bool) -> Option<&CStr> {
        if !is_input {
            self.written_paths.insert(path);
            return None;
        }
        // Verilator's runtime reads the host's processor and memory statistics.
        if self.written_paths.contains(&path) || path.starts_with("/proc") || path.starts_with("/sys") {
            return None;
        }
        let redirected = self.redirect.as_ref().and_then(|redirect| redirect.map_path(&path));
        let opened = redirected.as_ref().unwrap_or(&path);
        let hash = self.get_hash(opened);
        if let Err(error) = self.observations.files.insert(&opened.to_string_lossy(), &hash) {
            self.observations.error.get_or_insert(error.to_string());
        }
        let redirected = redirected?;
        let text = CString::new(redirected.as_os_str().as_bytes()).ok()?;
        Some(self.redirected_paths.entry(redirected).or_insert(text))
    }
}

fn lock_observer() -> MutexGuard<'static, FileOpenObserver> {
    OBSERVER.lock().expect("the observer does not panic")
}

/// Starts recording file opens. Must be called before loading the DUT's library, whose constructors may open
/// files.
pub fn start_observing(redirect: Option<PathRedirect>) -> Result<()> {
    lock_observer().redirect = redirect;
    // SAFETY: `observe_open` has the signature and the contract of `FileOpenObserver` in open_hooks.c.
    let is_exported = unsafe { pto_set_open_observer(observe_open) };
    ensure!(is_exported, "cannot record the files that the DUT opens: this binary does not export `fopen`");
    Ok(())
}

/// Returns the observations recorded since the previous call.
pub fn take_observations() -> ObservedFiles {
    let mut observer = lock_observer();
    observer.written_paths.clear();
    std::mem::take(&mut observer.observations)
}

/// # Safety
/// `path` is a C string.
unsafe extern "C" fn observe_open(directory: c_int, path: *const c_char, is_input: bool) -> *const c_char {
    // SAFETY: guaranteed by the caller.
    let name = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()));
    let base =
        (directory != libc::AT_FDCWD).then(|| std::fs::read_link(format!("/proc/self/fd/{directory}")));
    let full_name = base.and_then(Result::ok).unwrap_or_default().join(name);
    lock_observer().record_open(full_name, is_input).map_or(path, CStr::as_ptr)
}

/// Called by the DUT's library when `$readmemh` or `$readmemb` cannot open `path`.
///
/// # Safety
/// `path` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn pto_report_missing_image(path: *const c_char) {
    // SAFETY: guaranteed by the caller.
    let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
    let directory = std::env::current_dir().unwrap_or_default();
    lock_observer().observations.error.get_or_insert(format!(
        "$readmemh or $readmemb cannot open the memory image `{path}`. A relative path starts at the \
         working directory, {}",
        directory.display()
    ));
}
