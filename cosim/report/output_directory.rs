//! The output directory of a run. Every file written there is recorded in a file index. A later run archives
//! the indexed files, so that they neither affect its verdict nor are lost, and does not modify other files.

use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

const DEFAULT_ROOT: &str = "pto-results";
/// The index of the files that the latest run wrote. It is also the directory's lock file.
const FILE_INDEX_NAME: &str = ".pto-cosim-files";

#[derive(Debug)]
pub struct OutputDirectory {
    path: PathBuf,
    file_index: File,
    reserved_names: Mutex<HashSet<String>>,
}

/// Creates the directory `{prefix}{N}` in `parent`, where N exceeds the number of every existing one.
fn create_numbered_directory(parent: &Path, prefix: &str) -> std::io::Result<PathBuf> {
    fs::create_dir_all(parent)?;
    let parse_number =
        |entry: fs::DirEntry| entry.file_name().to_str()?.strip_prefix(prefix)?.parse::<u32>().ok();
    let mut last_number =
        u64::from(fs::read_dir(parent)?.flatten().filter_map(parse_number).max().unwrap_or(0));
    loop {
        last_number += 1;
        let path = parent.join(format!("{prefix}{last_number}"));
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            result => return result.map(|()| path),
        }
    }
}

impl OutputDirectory {
    /// Opens `path`, or else a new directory under `pto-results/`, to which `pto-results/latest` then points.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let display_path = path.unwrap_or(Path::new(DEFAULT_ROOT)).display();
        let open = || {
            let path = match path {
                Some(path) => fs::create_dir_all(path).map(|()| path.to_owned())?,
                None => {
                    let (path, latest) = (
                        create_numbered_directory(Path::new(DEFAULT_ROOT), "run-")?,
                        Path::new(DEFAULT_ROOT).join("latest"),
                    );
                    // Errors are ignored: the link is optional, and some file systems do not support symbolic
                    // links.
                    if latest.is_symlink() {
                        let _ = fs::remove_file(&latest);
                    }
                    let _ = std::os::unix::fs::symlink(path.file_name().unwrap_or_default(), latest);
                    path
                }
            };
            let file_index =
                File::options().read(true).append(true).create(true).open(path.join(FILE_INDEX_NAME))?;
            if let Err(TryLockError::WouldBlock) = file_index.try_lock() {
                bail!("the directory is locked by another run");
            }
            let mut directory = Self { path, file_index, reserved_names: Mutex::default() };
            let mut previous_names = String::new();
            directory.file_index.read_to_string(&mut previous_names)?;
            directory.archive_files(previous_names.lines())?;
            directory.file_index.set_len(0)?;
            Ok(directory)
        };
        open().with_context(|| format!("cannot write results in {display_path}"))
    }

    fn archive_files<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let is_inside_directory =
            |name: &&str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        let mut names: Vec<_> = names
            .into_iter()
            .filter(is_inside_directory)
            .filter(|name| self.path.join(name).is_file())
            .collect();
        names.sort_unstable();
        names.dedup();
        if names.is_empty() {
            return Ok(());
        }
        // The archive is a hidden directory, which `replay` skips.
        let archive_directory = create_numbered_directory(&self.path.join(".earlier"), "")?;
        for name in names {
            let (source, destination) = (self.path.join(name), archive_directory.join(name));
            fs::create_dir_all(destination.parent().unwrap_or(&archive_directory))?;
            fs::rename(&source, destination)?;
            // Remove the parent directory only if it is now empty.
            let _ = source.parent().map(fs::remove_dir);
        }
        print_diagnostic!("Moved earlier files to {}", archive_directory.display());
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reserves `name` for this run, and returns its path. An existing file of that name is archived.
    pub fn reserve_path(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        if !self.reserved_names.lock().expect("no thread panics while holding the lock").insert(name.into()) {
            return Ok(path);
        }
        let reserve = || {
            self.archive_files([name])?;
            (&self.file_index).write_all(format!("{name}\n").as_bytes())?;
            anyhow::Ok(fs::create_dir_all(path.parent().unwrap_or(&self.path))?)
        };
        reserve().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Reserves `name` and creates its file.
    pub fn create_file(&self, name: &str) -> Result<(PathBuf, File)> {
        let path = self.reserve_path(name)?;
        let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok((path, file))
    }

    /// Reserves `name` and writes `contents` to it atomically.
    pub fn write_file(&self, name: &str, contents: &[u8]) -> Result<PathBuf> {
        let path = self.reserve_path(name)?;
        crate::files::write_atomically(&path, contents)?;
        Ok(path)
    }
}

/// Converts the test name `name` to a string that is safe in a file name.
pub fn sanitize_file_name(name: &str) -> String {
    let sanitize_character = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
    name.chars().take(80).map(sanitize_character).collect::<String>().trim_start_matches('-').into()
}
