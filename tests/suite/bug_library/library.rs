//! Reads `tests/bugs/*.toml`, and writes a copy of the bundled design that contains every bug.

use crate::common::get_repo_path;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

/// An insertion next to text that occurs exactly once in the unedited `file`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    file: PathBuf,
    before: Option<String>,
    after: Option<String>,
    insert: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bug {
    pub name: String,
    pub kind: String,
    pub description: String,
    pub reference: Option<String>,
    edit: Vec<Edit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LibraryFile {
    /// Edits that are enabled with any bug of this file.
    #[serde(default)]
    edit: Vec<Edit>,
    bug: Vec<Bug>,
}

pub struct Library {
    /// The identifier of a bug in the design is its index plus one.
    pub bugs: Vec<Bug>,
    /// For each edited file of `rtl/`, the text to insert at each byte offset.
    insertions: BTreeMap<PathBuf, BTreeMap<usize, String>>,
}

fn read_design_file(file: &Path) -> String {
    let path = Path::new(&get_repo_path("rtl")).join(file);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn list_entries(directory: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn copy_tree(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for path in list_entries(source) {
        let target = destination.join(path.file_name().unwrap());
        if path.is_dir() {
            copy_tree(&path, &target);
        } else {
            fs::copy(path, target).unwrap();
        }
    }
}

impl Library {
    /// Reads the library. Panics, and names the bug, if an edit does not apply.
    pub fn load() -> Self {
        let mut library = Self { bugs: Vec::new(), insertions: BTreeMap::new() };
        for path in list_entries(Path::new(&get_repo_path("tests/bugs"))) {
            let file: LibraryFile = toml::from_str(&fs::read_to_string(&path).unwrap())
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            let (first_id, last_id) = (library.bugs.len() + 1, library.bugs.len() + file.bug.len());
            library.add_edits(
                &path.to_string_lossy(),
                &file.edit,
                &format!("inside {{[{first_id}:{last_id}]}}"),
            );
            for bug in file.bug {
                assert!(
                    library.bugs.iter().all(|other| other.name != bug.name),
                    "duplicate bug {}",
                    bug.name
                );
                assert!(
                    bug.edit.iter().any(|edit| edit.insert.contains("BUG")),
                    "{}: no edit uses BUG",
                    bug.name
                );
                library.add_edits(&bug.name, &bug.edit, &format!("== {}", library.bugs.len() + 1));
                library.bugs.push(bug);
            }
        }
        library
    }

    /// Records `edits`, with `BUG` replaced by `comparison` of the selected identifier. `owner` names them in errors.
    fn add_edits(&mut self, owner: &str, edits: &[Edit], comparison: &str) {
        for edit in edits {
            let (anchor, anchor_offset) = match (&edit.before, &edit.after) {
                (Some(anchor), None) => (anchor, 0),
                (None, Some(anchor)) => (anchor, anchor.len()),
                _ => panic!("{owner}: an edit needs exactly one of `before` and `after`"),
            };
            let source = read_design_file(&edit.file);
            let match_count = source.matches(anchor).count();
            assert!(
                match_count == 1,
                "{owner}: `{anchor}` occurs {match_count} times in rtl/{}",
                edit.file.display()
            );
            let offset = source.find(anchor).unwrap() + anchor_offset;
            let text = self.insertions.entry(edit.file.clone()).or_default().entry(offset).or_default();
            if edit.insert.ends_with('\n') {
                text.push('\n');
            }
            *text += &edit.insert.replace("BUG", &format!("(pto_bug_pkg::selected {comparison})"));
        }
    }

    /// Returns the package that converts `+bug=NAME` to an identifier, or to 0 without that plusarg.
    fn format_selector(&self) -> String {
        let mut comparisons = String::new();
        for (index, bug) in self.bugs.iter().enumerate() {
            writeln!(comparisons, "    if (name == \"{}\") return {};", bug.name, index + 1).unwrap();
        }
        format!(
            r#"package pto_bug_pkg;
  function automatic int find_selected_bug();
    string name;
    if (!$value$plusargs("bug=%s", name)) return 0;
{comparisons}    $fatal(1, "+bug=%s is not in the library", name);
    return 0;
  endfunction

  int selected = find_selected_bug();
endpackage
"#
        )
    }

    /// Writes the edited copy of `rtl/` into `output_directory`.
    pub fn write_design(&self, output_directory: &Path) {
        copy_tree(Path::new(&get_repo_path("rtl")), output_directory);
        for (file, insertions) in &self.insertions {
            let mut source = read_design_file(file);
            for (offset, text) in insertions.iter().rev() {
                source.insert_str(*offset, text);
            }
            // The waiver lets functions that are not inlined read pto_bug_pkg::selected.
            fs::write(output_directory.join(file), format!("/* verilator lint_off IMPURE */ {source}"))
                .unwrap();
        }
        fs::write(output_directory.join("pto_bug_pkg.sv"), self.format_selector()).unwrap();
        let file_list = read_design_file(Path::new("pto_core.f"));
        fs::write(output_directory.join("pto_core.f"), format!("pto_bug_pkg.sv\n{file_list}")).unwrap();
    }
}
