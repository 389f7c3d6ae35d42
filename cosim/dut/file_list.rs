//! Flattens nested file lists, in order, and resolves their paths to the files that `verilator -f` reads.

use super::dpi::BuildFlag;
use super::list_entry::ListEntry;
use super::sources::{DutSources, FileKind};
use super::words::{ListWord, expand_option_variables, split_words};
use crate::files;
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

const MAX_DEPTH: usize = 32;
const MAX_WORDS: usize = 1_000_000;
/// The extensions of the files that are compared between two include directories.
const HDL_EXTENSIONS: [&str; 6] = ["sv", "svh", "v", "vh", "h", "inc"];

/// How a list was named, which determines the base directory of its relative paths.
#[derive(Clone, Copy, PartialEq)]
enum ListKind {
    Outermost,
    /// `-f`
    Nested,
    /// `-F`
    SelfRelative,
}

/// A file entry. It is resolved last, since Verilator looks for it in all the search directories.
struct FileEntry {
    location: String,
    name: PathBuf,
    base_directory: PathBuf,
    is_library: bool,
    /// The preceding option, if it was passed through and so may have been meant to take this entry as its
    /// value.
    preceding_option: Option<String>,
}

pub struct ListReader {
    sources: DutSources,
    working_directory: PathBuf,
    /// The directory in which `verilator -f` would run: the base directory of the outermost list.
    verilator_directory: PathBuf,
    /// `--Mdir`, relative to `verilator_directory`.
    output_directory: PathBuf,
    /// The lists being read, outermost first.
    open_lists: Vec<PathBuf>,
    word_count: usize,
    files: Vec<FileEntry>,
    compiler_flags: Vec<String>,
    linker_flags: Vec<String>,
    skipped_options: Vec<String>,
    /// Whether every file so far also exists relative to the working directory.
    resolves_in_working_directory: bool,
    /// The error for the first entry that names different contents relative to the working directory.
    ambiguity: Option<String>,
}

impl ListReader {
    /// Reads the outermost list, whose canonical directory is `root`. Unless `is_anchored`, a list that names
    /// another DUT relative to the working directory is an error.
    pub fn open(list: &Path, root: PathBuf, is_anchored: bool) -> Result<Self> {
        let mut reader = Self {
            working_directory: std::env::current_dir()?,
            verilator_directory: root.clone(),
            sources: DutSources { root, ..DutSources::default() },
            output_directory: "obj_dir".into(),
            open_lists: Vec::new(),
            word_count: 0,
            files: Vec::new(),
            compiler_flags: Vec::new(),
            linker_flags: Vec::new(),
            skipped_options: Vec::new(),
            resolves_in_working_directory: !is_anchored,
            ambiguity: None,
        };
        reader.read_list(list, ListKind::Outermost)?;
        ensure!(!reader.files.is_empty(), "{} names no source file", list.display());
        match reader.ambiguity.take().filter(|_| reader.resolves_in_working_directory) {
            Some(message) => bail!(message),
            None => Ok(reader),
        }
    }

    /// Adds `arguments`, which override what was read before: their files and directories go first, and their
    /// defines and parameters last. `origin` names them in errors.
    pub fn add_arguments(&mut self, origin: &str, arguments: &[String]) -> Result<()> {
        let words: Vec<_> = arguments.iter().map(|text| ListWord { line: 0, text: text.clone() }).collect();
        let earlier_files = std::mem::take(&mut self.files);
        let earlier_directories = std::mem::take(&mut self.sources.search_directories);
        let base_directories = [self.sources.root.clone()];
        self.add_entries(parse_entries(&words, |_| origin.into())?, &base_directories)?;
        self.files.extend(earlier_files);
        self.sources.search_directories.extend(earlier_directories);
        Ok(())
    }

    /// Resolves the files and the compiler's paths. `top` is empty unless an entry named it.
    pub fn into_sources(mut self) -> Result<DutSources> {
        let make_directory = self.verilator_directory.join(&self.output_directory);
        let extensions = self.sources.list_library_extensions();
        for file in std::mem::take(&mut self.files) {
            let path = self.find_file(&file, &extensions, &make_directory).context(file.location)?;
            let name = self.sources.to_verilator_path(&path);
            if !file.is_library {
                self.sources.files.push(name);
            } else if (file.name.is_absolute() || file.base_directory == self.sources.root)
                && path == file.base_directory.join(&file.name)
            {
                // Verilator 5.006 reads libraries in the order of their names as spelled.
                self.sources.libraries.push(file.name);
            } else {
                self.sources.libraries.push(name);
            }
        }
        let resolve_path = |name: &Path| {
            let from_makefile = join_to_missing_directory(&make_directory, name);
            let path =
                if from_makefile.exists() { from_makefile } else { self.verilator_directory.join(name) };
            self.sources.to_verilator_path(&path)
        };
        let flags =
            [&self.compiler_flags, &self.linker_flags].map(|flags| BuildFlag::parse_all(flags, resolve_path));
        let mut sources = self.sources;
        [sources.compiler_flags, sources.linker_flags] = flags;
        if self.verilator_directory != sources.root {
            // Verilator searches its working directory last.
            sources.search_directories.push(sources.to_verilator_path(&self.verilator_directory));
        }
        if !self.skipped_options.is_empty() {
            let options = self.skipped_options.join(", ");
            sources.notes.push(format!("Skipped options that do not apply to this build: {options}"));
        }
        Ok(sources)
    }

    fn read_list(&mut self, list: &Path, kind: ListKind) -> Result<()> {
        let identity = list.canonicalize().with_context(|| format!("cannot read {}", list.display()))?;
        ensure!(!self.open_lists.contains(&identity), "{} includes itself", list.display());
        ensure!(self.open_lists.len() < MAX_DEPTH, "file lists are nested more than {MAX_DEPTH} deep");
        let format_location = |line| format!("{}:{line}", list.display());
        let words =
            split_words(&String::from_utf8_lossy(&files::read_file(list, files::MAX_SETTINGS_BYTES)?))
                .map_err(|error| anyhow!("{}: {}", format_location(error.line), error.cause))?;
        self.word_count += words.len();
        ensure!(self.word_count <= MAX_WORDS, "the file lists have more than {MAX_WORDS} entries");

        let mut entries = parse_entries(&words, format_location)?;
        for (_, entry) in &mut entries {
            if let ListEntry::PassThrough(arguments) = entry {
                arguments.iter_mut().for_each(|argument| *argument = expand_option_variables(argument));
            }
        }
        let own_directory = list.parent().unwrap_or(Path::new(".")).canonicalize()?;
        let base_directories = self.select_base_directories(&entries, own_directory, kind);
        if kind == ListKind::Outermost {
            self.verilator_directory = base_directories[0].clone();
        }
        self.open_lists.push(identity);
        self.add_entries(entries, &base_directories)?;
        self.open_lists.pop();
        Ok(())
    }

    /// Returns the base directory of a list, or all the candidates if the list has no relative file name.
    /// One base serves the whole list, so that a file missing from a copy is never taken from the original.
    fn select_base_directories(
        &mut self,
        entries: &[(String, ListEntry)],
        own_directory: PathBuf,
        kind: ListKind,
    ) -> Vec<PathBuf> {
        let mut candidates = vec![own_directory, self.sources.root.clone(), self.working_directory.clone()];
        let relative_files: Vec<_> = entries
            .iter()
            .filter_map(|(location, entry)| Some((location, entry.get_file_name()?)))
            .filter(|(_, name)| name.is_relative() && candidates.iter().any(|base| base.join(name).is_file()))
            .collect();
        let has_all_files = |base: &Path| relative_files.iter().all(|(_, name)| base.join(name).is_file());
        if kind == ListKind::Nested && has_all_files(&self.verilator_directory) {
            if let Some(conflict) = find_conflict(entries, &self.verilator_directory, &candidates[0]) {
                self.sources
                    .notes
                    .push(format!("{conflict}. The first is built, as with -f; -F selects the second"));
            }
            candidates.insert(0, self.verilator_directory.clone());
        }
        if let Some((_, first_name)) = relative_files.first() {
            candidates.retain(|base| base.join(first_name).is_file());
            candidates.truncate(1);
        }
        if kind != ListKind::SelfRelative {
            self.resolves_in_working_directory &= has_all_files(&self.working_directory);
            if self.resolves_in_working_directory && self.ambiguity.is_none() {
                self.ambiguity = find_conflict(entries, &candidates[0], &self.working_directory).map(|conflict| {
                    format!("{conflict}. Run in the list's directory for the first, or move the list here for the second")
                });
            }
        }
        candidates
    }

    fn add_entries(&mut self, entries: Vec<(String, ListEntry)>, base_directories: &[PathBuf]) -> Result<()> {
        let mut last_option = None;
        for (location, entry) in entries {
            let preceding_option = last_option.take();
            let is_library = matches!(entry, ListEntry::Library(_));
            match entry {
                ListEntry::Source(name) | ListEntry::Library(name) => {
                    let base_directory = base_directories[0].clone();
                    self.files.push(FileEntry {
                        location,
                        name,
                        base_directory,
                        is_library,
                        preceding_option,
                    });
                }
                ListEntry::List { name, is_self_relative } => {
                    let kind = if is_self_relative { ListKind::SelfRelative } else { ListKind::Nested };
                    self.read_list(&base_directories[0].join(name), kind).context(location)?;
                }
                ListEntry::SearchDirectories(names) => {
                    for name in names {
                        let existing =
                            base_directories.iter().map(|base| base.join(&name)).find(|path| path.is_dir());
                        let path = existing.unwrap_or_else(|| {
                            let path = base_directories[0].join(&name);
                            self.sources
                                .notes
                                .push(format!("{location}: directory {} does not exist", path.display()));
                            path
                        });
                        self.sources.search_directories.push(self.sources.to_verilator_path(&path));
                    }
                }
                ListEntry::Top(top) => self.sources.top = top,
                ListEntry::OutputDirectory(name) => {
                    self.skipped_options.push(format!("--Mdir {}", name.display()));
                    self.output_directory = name;
                }
                ListEntry::CompilerFlags(flags) => self.compiler_flags.extend(flags),
                ListEntry::LinkerFlags(flags) => self.linker_flags.extend(flags),
                ListEntry::PassThrough(arguments) => {
                    last_option = Some(arguments[0].clone()).filter(|option| {
                        arguments.len() == 1
                            && option.starts_with('-')
                            && !option.contains(char::is_uppercase)
                    });
                    self.sources.option_locations.push((arguments[0].clone(), location));
                    self.sources.arguments.extend(arguments);
                }
                ListEntry::Skipped(option) => self.skipped_options.push(option),
            }
        }
        Ok(())
    }

    fn find_file(&self, file: &FileEntry, extensions: &[String], make_directory: &Path) -> Result<PathBuf> {
        let find_in = |directory: &Path| {
            let paths = extensions
                .iter()
                .map(|extension| directory.join(format!("{}{extension}", file.name.display())));
            paths.into_iter().find(|path| path.is_file())
        };
        let direct = find_in(&file.base_directory);
        let searched = if FileKind::from_path(&file.name) == FileKind::Verilog {
            self.sources
                .search_directories
                .iter()
                .find_map(|directory| find_in(&self.sources.root.join(directory)))
        } else {
            Some(join_to_missing_directory(make_directory, &file.name))
                .filter(|path| direct.is_none() && path.is_file())
        };
        if let (Some(direct), Some(searched)) = (&direct, &searched) {
            ensure!(
                file.base_directory != self.verilator_directory || !have_different_contents(direct, searched),
                "`{}` is ambiguous: the list names {}, but Verilator searches include directories first and finds \
                 {}. Rename one of them, or give an absolute path",
                file.name.display(),
                direct.display(),
                searched.display()
            );
        }
        direct.or(searched).with_context(|| {
            let path = file.base_directory.join(&file.name);
            let cause = if path.exists() { "is not a file" } else { "does not exist" };
            let hint = file
                .preceding_option
                .as_ref()
                .map(|option| format!(", and {option} is not known to take a value"));
            format!("{} {cause}{}", path.display(), hint.unwrap_or_default())
        })
    }
}

/// Groups `words` into entries, each with its location.
fn parse_entries(
    words: &[ListWord],
    format_location: impl Fn(usize) -> String,
) -> Result<Vec<(String, ListEntry)>> {
    let line = Cell::new(0);
    let mut texts =
        words.iter().inspect(|word| line.set(word.line)).map(|word| word.text.as_str()).peekable();
    let mut entries = Vec::new();
    while let Some(text) = texts.next() {
        let location = format_location(line.get());
        let entry = ListEntry::parse(text, &mut texts).with_context(|| location.clone())?;
        entries.push((location, entry));
    }
    Ok(entries)
}

/// Joins `name` to `directory`. A leading `..` is resolved lexically if `directory` does not exist.
fn join_to_missing_directory(directory: &Path, name: &Path) -> PathBuf {
    match (directory.parent(), name.strip_prefix("..")) {
        (Some(parent), Ok(rest)) if !directory.exists() => join_to_missing_directory(parent, rest),
        _ => directory.join(name),
    }
}

fn have_different_contents(first: &Path, second: &Path) -> bool {
    first != second
        && matches!((fs::read(first), fs::read(second)), (Ok(first), Ok(second)) if first != second)
}

/// Describes the first source or include file of `entries` whose contents depend on the base directory.
fn find_conflict(entries: &[(String, ListEntry)], first_base: &Path, second_base: &Path) -> Option<String> {
    entries.iter().filter(|_| first_base != second_base).find_map(|(location, entry)| {
        let mut names: Vec<_> = entry.get_file_name().cloned().into_iter().collect();
        if let ListEntry::SearchDirectories(directories) = entry {
            for directory in directories {
                let children = fs::read_dir(first_base.join(directory)).into_iter().flatten().flatten();
                names.extend(children.map(|child| directory.join(child.file_name())).filter(|name| {
                    HDL_EXTENSIONS.iter().any(|extension| name.extension() == Some(extension.as_ref()))
                }));
            }
        }
        names.iter().find_map(|name| {
            let (first, second) = (first_base.join(name), second_base.join(name));
            have_different_contents(&first, &second).then(|| {
                format!(
                    "{location}: `{}` is ambiguous: {} and {} differ",
                    name.display(),
                    first.display(),
                    second.display()
                )
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dut::SourceRequest;

    fn locate_sources(files: &[(&str, &str)]) -> Result<DutSources> {
        let directory = tempfile::tempdir().unwrap();
        for (name, text) in files {
            files::write_atomically(&directory.path().join(name), text.as_bytes()).unwrap();
        }
        DutSources::locate(&SourceRequest {
            path: Some(&directory.path().join("top.f")),
            ..Default::default()
        })
    }

    #[test]
    fn reads_a_list_with_a_bom_crlf_and_paths_relative_to_a_nested_list() {
        let top = "\u{feff}// a design\r\n+incdir+inc+.\r\n+define+A=\"x y\" /* two\r\nlines */ -f sub/more.f\r\n\"a b.sv\" # last";
        let files =
            [("top.f", top), ("sub/more.f", "c.sv\n../d.sv"), ("sub/c.sv", ""), ("d.sv", ""), ("a b.sv", "")];
        let sources =
            locate_sources(&[&files[..], &[("inc/x.svh", ""), ("c.sv", "other")]].concat()).unwrap();
        assert_eq!(sources.files, ["sub/c.sv", "d.sv", "a b.sv"].map(PathBuf::from));
        assert_eq!(sources.search_directories, ["inc", "."].map(PathBuf::from));
        assert_eq!(sources.arguments, ["+define+A=x y"]);
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        for (top, cause) in [
            ("a.sv\ngone.sv", "gone.sv does not exist"),
            ("a.sv\nCargo.toml", "Cargo.toml does not exist"),
            ("a.sv\n-f top.f", "includes itself"),
            ("a.sv\n$PTO_UNSET/b.sv", "$PTO_UNSET is not set"),
            ("a.sv\n-f", "needs a value"),
            ("a.sv\n\"b.sv", "unterminated quote"),
            ("a.sv\n/* b.sv", "unterminated /* comment"),
            ("a.sv -sv\n--pipe-filter\ncat", "--pipe-filter is not supported"),
            ("a.sv\n-defparam top.A=1", "-defparam is not known to take a value"),
            ("a.sv\n-CFLAGS \"`pkg-config --cflags x`\"", "are not run"),
        ] {
            let error = format!("{:#}", locate_sources(&[("top.f", top), ("a.sv", "")]).unwrap_err());
            assert!(error.contains("top.f:2") && error.contains(cause), "{error}");
        }
    }

    #[test]
    fn rejects_deep_nesting() {
        let lists: Vec<_> = (0..40).map(|n| (format!("{n}.f"), format!("-f {}.f", n + 1))).collect();
        let mut files: Vec<_> = lists.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        files.push(("top.f", "-f 0.f"));
        assert!(format!("{:#}", locate_sources(&files).unwrap_err()).contains("more than 32 deep"));
    }
}
