//! Size-limited file reads and atomic file writes.

use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The maximum size of a file list or a TOML file, in bytes.
pub const MAX_SETTINGS_BYTES: usize = 64 << 20;

/// Reads `input` to its end, and fails if it exceeds `limit` bytes. `expected_length` is 0 if unknown.
pub fn read_to_limit(input: impl Read, expected_length: u64, limit: usize) -> Result<Vec<u8>> {
    let format_limit_error = || format!("the input exceeds the size limit of {} MiB", limit >> 20);
    ensure!(expected_length <= limit as u64, format_limit_error());
    let mut bytes = Vec::with_capacity(expected_length as usize);
    input.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= limit, format_limit_error());
    Ok(bytes)
}

/// Reads the file at `path`, and fails if it exceeds `limit` bytes.
pub fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        read_to_limit(&file, file.metadata()?.len(), limit)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Returns the BLAKE3 hash of the file at `path`, in hexadecimal.
pub fn hash_file(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().to_string())
}

/// Reads a TOML file.
pub fn read_settings(path: &Path) -> Result<String> {
    String::from_utf8(read_file(path, MAX_SETTINGS_BYTES)?)
        .with_context(|| format!("{} is not UTF-8 text", path.display()))
}

/// Atomically replaces the file at `path` with `contents`, creating its parent directories.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    replace_file(path, |file| file.write_all(contents))
}

/// Calls `write` with buffered output to `path`. A regular file is replaced atomically, so that an interrupted
/// command leaves no truncated one. A pipe, a device or a symbolic link is written in place.
pub fn write_stream(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let write_buffered = |file: &mut dyn Write| {
        let mut output = BufWriter::new(file);
        write(&mut output).and_then(|()| output.flush())
    };
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        let result = File::create(path).and_then(|mut file| write_buffered(&mut file));
        return result.with_context(|| format!("cannot write {}", path.display()));
    }
    replace_file(path, write_buffered)
}

fn replace_file(path: &Path, write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let directory = path.parent().context("the path has no parent directory")?;
        std::fs::create_dir_all(directory)?;
        // The umask applies, as for any new file.
        let mut file =
            tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(directory)?;
        write_contents(&mut file)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
