//! The inputs of a build: a DUT's files and options.

use super::PortMap;
use super::cache::{self, BuildCache};
use super::dpi::BuildFlag;
use super::file_list::ListReader;
use anyhow::{Context, Result, bail};
use include_dir::{Dir, include_dir};
use serde::Serialize;
use std::path::{Path, PathBuf};

static BUNDLED_RTL: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rtl");
const DEFAULT_TOP: &str = "pto_core";
/// The extensions of a file list in a directory, in order of preference.
const LIST_EXTENSIONS: [&str; 4] = ["f", "vc", "F", "flist"];

/// The tool that reads a listed file. As in Verilator, the file extension selects the tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    /// A source or a `.vlt` file.
    Verilog,
    /// C or C++.
    Cpp,
    /// An object file or a library.
    LinkerInput,
}

impl FileKind {
    pub fn from_path(path: &Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("c" | "cc" | "cpp" | "cxx") => Self::Cpp,
            Some("a" | "o" | "so") => Self::LinkerInput,
            _ => Self::Verilog,
        }
    }
}

/// The DUT that a user named.
#[derive(Debug, Default)]
pub struct SourceRequest<'a> {
    /// A file list, or a directory that has one. `None` selects the bundled design.
    pub path: Option<&'a Path>,
    /// Overrides the list's `--top-module`.
    pub top: Option<&'a str>,
    /// Groups of Verilator arguments, each with its origin. Later groups override earlier ones.
    pub argument_groups: Vec<(&'a str, Vec<String>)>,
    /// Whether `path` is another version of a DUT that may be in the working directory.
    pub is_copy: bool,
}

/// A DUT. Paths inside `root` are relative to it, so that a copy elsewhere shares its builds.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DutSources {
    /// The directory in which Verilator runs.
    #[serde(skip)]
    pub root: PathBuf,
    /// The listed files of every [`FileKind`], in order.
    pub files: Vec<PathBuf>,
    /// `-v` files, whose modules are used only where no source defines them.
    pub libraries: Vec<PathBuf>,
    /// Directories searched for includes and modules, in order.
    pub search_directories: Vec<PathBuf>,
    /// Defines, parameters and further arguments for Verilator.
    pub arguments: Vec<String>,
    /// `-CFLAGS`
    pub compiler_flags: Vec<BuildFlag>,
    /// `-LDFLAGS`
    pub linker_flags: Vec<BuildFlag>,
    pub top: String,
    /// Drop the parameters that `top` does not declare, since they are meant for another module.
    pub ignore_unknown_parameters: bool,
    #[serde(skip_serializing_if = "PortMap::is_empty")]
    pub port_map: PortMap,
    /// Hide Verilator's warnings.
    #[serde(skip)]
    pub quiet: bool,
    /// Messages for the user, such as the options that were skipped.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// Each option in `arguments`, and the list and line that it came from.
    #[serde(skip)]
    pub option_locations: Vec<(String, String)>,
}

impl DutSources {
    /// Reads the file list of `request`, and applies its arguments.
    pub fn locate(request: &SourceRequest) -> Result<Self> {
        let path = request.path.map_or_else(unpack_bundled, |path| Ok(path.into()))?;
        let is_anchored = request.is_copy || path.is_dir();
        let list = std::path::absolute(if path.is_dir() { find_only_list(&path)? } else { path })?;
        let root = list.parent().and_then(|directory| directory.canonicalize().ok());
        let root = root.with_context(|| format!("cannot read {}: no such directory", list.display()))?;
        let mut reader = ListReader::open(&list, root, is_anchored)?;
        for (origin, arguments) in &request.argument_groups {
            reader.add_arguments(origin, arguments)?;
        }
        let mut sources = reader.into_sources()?;
        if request.top.is_some() || sources.top.is_empty() {
            sources.top = request.top.unwrap_or(DEFAULT_TOP).into();
        }
        Ok(sources)
    }

    /// Returns the name by which Verilator is given the absolute `path`. A symbolic link to a file keeps its own
    /// name and directory, which determine its language and its relative includes.
    pub fn to_verilator_path(&self, path: &Path) -> PathBuf {
        let canonical = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) if !path.is_dir() => {
                parent.canonicalize().map(|parent| parent.join(name))
            }
            _ => path.canonicalize(),
        };
        let path = canonical.unwrap_or_else(|_| path.into());
        match path.strip_prefix(&self.root) {
            Ok(relative) if relative.as_os_str().is_empty() => ".".into(),
            // Verilator would parse these as options.
            Ok(relative) if relative.to_string_lossy().starts_with(['-', '+']) => {
                Path::new(".").join(relative)
            }
            Ok(relative) => relative.into(),
            Err(_) => path,
        }
    }

    /// Returns the listed files of one kind.
    pub fn list_files(&self, kind: FileKind) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(move |file| FileKind::from_path(file) == kind)
    }

    /// Returns the absolute path, with symbolic links resolved, of every file and directory that the DUT
    /// names.
    pub fn list_canonical_paths(&self) -> Vec<PathBuf> {
        let flag_paths =
            self.compiler_flags.iter().chain(&self.linker_flags).filter_map(|flag| flag.path.as_ref());
        let names =
            self.files.iter().chain(&self.libraries).chain(&self.search_directories).chain(flag_paths);
        names.filter_map(|name| self.root.join(name).canonicalize().ok()).collect()
    }

    /// Returns the suffixes that Verilator appends to a name when it searches for a file, in order.
    pub fn list_library_extensions(&self) -> Vec<String> {
        let added = self.arguments.iter().filter_map(|argument| argument.strip_prefix("+libext+"));
        ["", ".v", ".sv"]
            .into_iter()
            .chain(added.flat_map(|list| list.split('+')))
            .map(String::from)
            .collect()
    }

    /// Returns the sources of a copy whose Verilog files and directories are at `map_path` of their names.
    /// The inputs of the compiler and the linker stay in the original.
    pub fn relocate_verilog(&self, map_path: impl Fn(&Path) -> PathBuf) -> Self {
        let mut copy = Self { root: map_path(&self.root), ..self.clone() };
        for name in copy.files.iter_mut().chain(&mut copy.libraries) {
            let is_verilog = FileKind::from_path(name) == FileKind::Verilog;
            *name = if is_verilog { map_path(name) } else { self.root.join(&name) };
        }
        for name in &mut copy.search_directories {
            *name = map_path(name);
        }
        for name in
            copy.compiler_flags.iter_mut().chain(&mut copy.linker_flags).flat_map(|flag| &mut flag.path)
        {
            *name = self.root.join(&name);
        }
        copy
    }
}

fn find_only_list(directory: &Path) -> Result<PathBuf> {
    let entries =
        std::fs::read_dir(directory).with_context(|| format!("cannot read {}", directory.display()))?;
    let paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    for extension in LIST_EXTENSIONS {
        let lists: Vec<_> =
            paths.iter().filter(|path| path.extension() == Some(extension.as_ref())).collect();
        match lists[..] {
            [] => {}
            [list] => return Ok(list.clone()),
            _ => bail!(
                "{} has {} file lists (*.{extension}): give --rtl the one to use",
                directory.display(),
                lists.len()
            ),
        }
    }
    bail!("{} has 0 file lists (*.f or *.vc): give --rtl the one to use", directory.display())
}

/// Extracts the bundled design into the cache, and rewrites any file that differs.
fn unpack_bundled() -> Result<PathBuf> {
    let (mut files, mut directories) = (Vec::new(), vec![&BUNDLED_RTL]);
    while let Some(directory) = directories.pop() {
        files.extend(directory.files().map(|file| (file.path(), file.contents())));
        directories.extend(directory.dirs());
    }
    let root = BuildCache::open()?.get_entry_path("rtl", cache::compute_key(&files));
    for (name, contents) in files {
        let path = root.join(name);
        if std::fs::read(&path).ok().as_deref() != Some(contents) {
            crate::files::write_atomically(&path, contents)?;
        }
    }
    cache::touch_entry(&root);
    Ok(root)
}
