//! A DUT's own C and C++: its flags, the headers and libraries that it depends on, and its compilation.

use super::sources::{DutSources, FileKind};
use super::toolchain::{self, Toolchain};
use super::verilate::list_search_candidates;
use crate::parallel;
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The options that take a path, and the option that is used for each. System directories become ordinary
/// ones, since the compiler leaves their headers out of a dependency file.
const PATH_OPTIONS: [(&str, &str); 9] = [
    ("-I", "-I"),
    ("-isystem", "-I"),
    ("-idirafter", "-I"),
    ("-iquote", "-iquote"),
    ("-include", "-include"),
    ("-imacros", "-imacros"),
    ("-L", "-L"),
    ("-Wl,-L", "-L"),
    ("@", "@"),
];
/// The subdirectory of the build directory for headers that map a DUT's own prefix to `Vdut`.
const ALIAS_DIRECTORY: &str = "aliases";

/// One argument from `-CFLAGS` or `-LDFLAGS`: `text`, followed by `path` if it has one.
#[derive(Clone, Debug, Serialize)]
pub struct BuildFlag {
    text: String,
    pub path: Option<PathBuf>,
}

impl BuildFlag {
    /// Joins options with their values, and maps each path through `resolve_path`.
    pub fn parse_all(words: &[String], resolve_path: impl Fn(&Path) -> PathBuf) -> Vec<Self> {
        let mut words = words.iter();
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            let mut take_value = |option: &str| match &word[option.len()..] {
                "" => words.next().map_or("", String::as_str),
                value => value,
            };
            let (text, path) = if let Some((option, used)) =
                PATH_OPTIONS.iter().find(|(option, _)| word.starts_with(option))
            {
                (used.to_string(), Some(take_value(option)))
            } else if ["-D", "-U", "-l"].contains(&word.as_str()) {
                (format!("{word}{}", take_value(word)), None)
            } else if !word.starts_with('-') && is_linker_input(word) {
                (String::new(), Some(word.as_str()))
            } else {
                (word.clone(), None)
            };
            flags.push(Self { text, path: path.map(|path| resolve_path(Path::new(path))) });
        }
        flags
    }

    fn to_argument(&self, root: &Path) -> String {
        let path = self.path.as_ref().map(|path| root.join(path).display().to_string());
        format!("{}{}", self.text, path.unwrap_or_default())
    }

    fn is_for_preprocessor(&self) -> bool {
        self.path.is_some() || self.text.starts_with("-D") || self.text.starts_with("-U")
    }

    /// Returns whether this flag selects a C++ standard that is too old for Verilator's headers.
    fn is_old_standard(&self) -> bool {
        self.text.starts_with("-std=") && !self.text.contains("++2")
    }
}

fn is_linker_input(word: &str) -> bool {
    FileKind::from_path(Path::new(word)) == FileKind::LinkerInput || is_shared_library(Path::new(word))
}

fn is_shared_library(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().split('.').skip(1).any(|part| part == "so"))
}

fn list_flag_paths<'a>(flags: &'a [BuildFlag], options: &'a [&str]) -> impl Iterator<Item = &'a PathBuf> {
    flags.iter().filter(|flag| options.contains(&flag.text.as_str())).flat_map(|flag| &flag.path)
}

/// Returns every file that the linker may read for the DUT, whether or not it exists, except the system's
/// libraries.
fn list_linker_inputs(sources: &DutSources) -> Vec<PathBuf> {
    let flags = &sources.linker_flags;
    let mut inputs: Vec<_> = sources
        .list_files(FileKind::LinkerInput)
        .chain(list_flag_paths(flags, &["", "@"]))
        .cloned()
        .collect();
    for name in flags.iter().filter_map(|flag| flag.text.strip_prefix("-l")) {
        let file_names = match name.strip_prefix(':') {
            Some(file_name) => vec![file_name.into()],
            None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        };
        for directory in list_flag_paths(flags, &["-L"]) {
            inputs.extend(file_names.iter().map(|file_name| directory.join(file_name)));
        }
    }
    inputs
}

/// Returns the absolute paths of the DUT's own shared libraries, which its library loads at run time.
pub fn list_shared_libraries(sources: &DutSources) -> Vec<PathBuf> {
    let paths = list_linker_inputs(sources).into_iter().map(|name| sources.root.join(name));
    paths.filter(|path| is_shared_library(path) && path.exists()).collect()
}

/// The C and C++ of one build.
pub struct DpiCode<'a> {
    tools: &'a Toolchain,
    sources: &'a DutSources,
    build_directory: &'a Path,
    /// The flags of the generated code.
    common_flags: &'a [String],
    /// Whether the DUT can call C code. If `false`, none of the DUT's C or C++ is compiled or linked.
    is_used: bool,
    pub dpi_files: Vec<PathBuf>,
    /// Files that define `main` or instantiate the model. They are linked only if a symbol is otherwise undefined.
    pub testbench_files: Vec<PathBuf>,
    /// The flags for generated code that contains the DUT's own C++, as from `$c`.
    pub embedded_flags: Vec<String>,
    /// The headers and the linker's inputs, and the paths at which a new file would replace one.
    pub dependencies: BTreeSet<PathBuf>,
}

impl<'a> DpiCode<'a> {
    /// Preprocesses the DUT's C and C++ against the generated code in `build_directory`.
    pub fn scan_sources(
        tools: &'a Toolchain,
        sources: &'a DutSources,
        build_directory: &'a Path,
        common_flags: &'a [String],
        has_embedded_cpp: bool,
    ) -> Result<Self> {
        let mut code = Self {
            tools,
            sources,
            build_directory,
            common_flags,
            is_used: has_embedded_cpp || build_directory.join("Vdut__Dpi.h").exists(),
            dpi_files: Vec::new(),
            testbench_files: Vec::new(),
            embedded_flags: Vec::new(),
            dependencies: list_linker_inputs(sources).into_iter().collect(),
        };
        code.dependencies.extend(list_flag_paths(&sources.compiler_flags, &["@"]).cloned());
        let files: BTreeSet<_> =
            sources.list_files(FileKind::Cpp).map(|name| sources.root.join(name)).collect();
        for file in files {
            let has_main = defines_main(&String::from_utf8_lossy(&fs::read(&file)?));
            let is_testbench = !code.is_used
                || match code.scan_includes(&file) {
                    Ok(includes_model) => includes_model || has_main,
                    // If the link needs this file, its compilation reports the error.
                    Err(_) if has_main => true,
                    Err(error) => return Err(error),
                };
            if is_testbench { &mut code.testbench_files } else { &mut code.dpi_files }.push(file);
        }
        if has_embedded_cpp && !sources.compiler_flags.is_empty() {
            let flags = sources.compiler_flags.iter().filter(|flag| flag.is_for_preprocessor());
            code.embedded_flags = flags.map(|flag| flag.to_argument(&sources.root)).collect();
            let mut text = String::new();
            for entry in fs::read_dir(build_directory)? {
                let name = entry?.file_name().display().to_string();
                if name.starts_with("Vdut") && name.ends_with(".cpp") {
                    text += &format!("#include \"{name}\"\n");
                }
            }
            let all_generated = build_directory.join("generated.all");
            fs::write(&all_generated, text)?;
            code.scan_includes(&all_generated)?;
        }
        Ok(code)
    }

    fn create_compile_command(&self, file: &Path) -> Command {
        let flags = self.sources.compiler_flags.iter().filter(|flag| !flag.is_old_standard());
        let (directories, others): (Vec<_>, Vec<_>) = flags.partition(|flag| flag.text == "-I");
        let to_argument = |flag: &BuildFlag| flag.to_argument(&self.sources.root);
        let mut command = self.tools.compiler.create_command();
        // The DUT's directories go first, so that a header of the shim cannot hide one of the same name.
        command.current_dir(self.build_directory).args(directories.into_iter().map(to_argument));
        command.args(self.common_flags).arg(format!("-I{ALIAS_DIRECTORY}")).args(["-DVERILATOR=1", "-O2"]);
        // Verilator's makefile compiles C files as C++ too.
        command.args(others.into_iter().map(to_argument)).args(["-x", "c++"]).arg(file);
        command
    }

    /// Adds the headers of `file` to the dependencies. Returns whether one declares the Verilated model.
    fn scan_includes(&mut self, file: &Path) -> Result<bool> {
        let rule_path = self.build_directory.join("includes.d");
        toolchain::run_command(
            self.create_compile_command(file).args(["-MM", "-MG", "-MT", "x", "-MF"]).arg(&rule_path),
        )?;
        let (sources, runtime) = (self.sources, self.tools.find_runtime_directory()?);
        let mut headers = Vec::new();
        let mut includes_model = false;
        for path in parse_prerequisites(&fs::read_to_string(rule_path)?) {
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_missing = !self.build_directory.join(&path).exists();
            let is_generated =
                path.is_relative() && (file_name.starts_with('V') || file_name.ends_with("__Dpi.h"));
            if is_generated && is_missing {
                self.write_alias_header(&path)?;
            }
            includes_model |= is_generated && !file_name.ends_with("__Dpi.h");
            if path.is_absolute() && !path.starts_with(&runtime) && !path.starts_with(self.build_directory) {
                headers.push(sources.to_verilator_path(&path));
            }
        }
        // A quoted include is looked for beside the including file first.
        let mut directories: BTreeSet<_> =
            headers.iter().filter_map(|name| name.parent()).map(Path::to_owned).collect();
        directories.extend(list_flag_paths(&sources.compiler_flags, &["-I", "-iquote"]).cloned());
        let directories = Vec::from_iter(directories);
        self.dependencies.extend(headers.iter().flat_map(|name| list_search_candidates(name, &directories)));
        Ok(includes_model)
    }

    /// Makes a header such as `Vtop__Dpi.h` include the one that was generated with the prefix `Vdut`.
    fn write_alias_header(&self, name: &Path) -> Result<()> {
        let stem = name.file_stem().unwrap_or_default().to_string_lossy();
        let (prefix, suffix) = stem.split_at(stem.find("__").unwrap_or(stem.len()));
        let text = format!("#include \"Vdut{suffix}.h\"\n#define {prefix}{suffix} Vdut{suffix}\n");
        // A path with a directory could lead out of the build directory.
        if name.components().count() > 1 {
            return Ok(());
        }
        crate::files::write_atomically(
            &self.build_directory.join(ALIAS_DIRECTORY).join(name),
            text.as_bytes(),
        )
    }

    /// Compiles `files`, and returns their objects.
    pub fn compile_files(&self, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
        parallel::map_items(parallel::get_core_count(), files, |_, file: &PathBuf| {
            let object = self
                .build_directory
                .join(format!("dpi-{}.o", super::cache::compute_key(&file.to_string_lossy())));
            toolchain::run_command(self.create_compile_command(file).args(["-c", "-o"]).arg(&object))?;
            Ok(object)
        })
    }

    /// Returns the linker's arguments that follow the objects.
    pub fn list_linker_arguments(&self) -> Vec<String> {
        if !self.is_used {
            return Vec::new();
        }
        let root = &self.sources.root;
        let mut arguments = Vec::new();
        for path in
            self.sources.list_files(FileKind::LinkerInput).map(|name| root.join(name).display().to_string())
        {
            if !(path.ends_with(".o") && arguments.contains(&path)) {
                arguments.push(path);
            }
        }
        arguments.extend(self.sources.linker_flags.iter().map(|flag| flag.to_argument(root)));
        for directory in list_shared_libraries(self.sources).iter().filter_map(|path| path.parent()) {
            // Unlike DT_RUNPATH, DT_RPATH has priority over $LD_LIBRARY_PATH, so the hashed file is the loaded one.
            arguments.extend(["-Wl,-Bsymbolic,--disable-new-dtags,-rpath", "-Xlinker"].map(String::from));
            arguments.push(directory.display().to_string());
        }
        arguments
    }
}

fn defines_main(text: &str) -> bool {
    text.match_indices("main").any(|(index, name)| {
        let return_type = text[..index].trim_end_matches("sc_").trim_end();
        return_type.ends_with("int") && text[index + name.len()..].trim_start().starts_with('(')
    })
}

/// Returns the prerequisites of the one rule in a compiler's dependency file.
fn parse_prerequisites(rule: &str) -> Vec<PathBuf> {
    let text = rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    text.split_ascii_whitespace().skip(1).map(|name| name.replace('\0', " ").into()).collect()
}
