//! Checks a git revision out into a temporary directory, with its submodules. The repository is only read.

use crate::dut::DutSources;
use crate::inputs::observer::PathRedirect;
use anyhow::{Context, Result, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A temporary checkout of one revision of the repository that contains the DUT.
pub struct Checkout {
    /// The DUT's path in the checkout.
    pub rtl: PathBuf,
    pub commit: String,
    /// Maps paths in the work tree to paths in the checkout.
    pub redirect: PathRedirect,
    /// One message for each submodule that is left empty.
    pub skipped_submodules: Vec<String>,
    _directory: tempfile::TempDir,
}

fn create_git_command(directory: &Path) -> Command {
    let mut command = Command::new("git");
    // A git hook sets these for its own repository, which may not be the one in `directory`.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command.arg("-C").arg(directory).stdin(Stdio::null());
    command
}

/// Runs `command`, and returns its standard output without the final newline.
fn run_git(command: &mut Command) -> Result<OsString> {
    let mut output = command.output().context("cannot run git")?;
    ensure!(output.status.success(), "git failed: {}", String::from_utf8_lossy(&output.stderr).trim_end());
    output.stdout.pop_if(|byte| *byte == b'\n');
    Ok(OsString::from_vec(output.stdout))
}

fn query_path(directory: &Path, option: &str) -> Result<PathBuf> {
    Ok(run_git(create_git_command(directory).args(["rev-parse", option]))?.into())
}

fn resolve_commit(work_tree: &Path, revision: &str) -> Result<String> {
    let resolve = |name: &str| {
        let arguments = ["rev-parse", "--verify", "--end-of-options", name];
        run_git(create_git_command(work_tree).args(arguments)).map(|id| id.to_string_lossy().into_owned())
    };
    // Two steps, because a revision such as `:/text` takes no suffix.
    let commit = resolve(revision).and_then(|object| resolve(&format!("{object}^{{commit}}")));
    commit.with_context(|| format!("`{revision}` is not a commit of {}", work_tree.display()))
}

/// Returns the work tree of the working directory, if `work_tree` is a submodule of it at any depth.
fn find_current_superproject(work_tree: &Path) -> Option<PathBuf> {
    let current = query_path(Path::new("."), "--show-toplevel").ok()?;
    let find_parent = |child: &PathBuf| {
        query_path(child, "--show-superproject-working-tree").ok().filter(|parent| parent.is_absolute())
    };
    std::iter::successors(find_parent(&work_tree.into()), find_parent).find(|parent| *parent == current)
}

/// A repository, which may have no work tree any more.
struct Repository {
    git_directory: PathBuf,
    work_tree: PathBuf,
}

impl Repository {
    fn open(work_tree: &Path) -> Result<Self> {
        Ok(Self { git_directory: query_path(work_tree, "--absolute-git-dir")?, work_tree: work_tree.into() })
    }

    /// Returns a git command whose work tree is `destination`.
    fn create_command(&self, destination: &Path) -> Command {
        let mut command = create_git_command(destination);
        command.arg("--git-dir").arg(&self.git_directory).arg("--work-tree").arg(destination);
        command
    }

    /// Writes the files of `commit` to `destination`, and adds each submodule that fails to `skipped`.
    fn export_commit(&self, commit: &OsStr, destination: &Path, skipped: &mut Vec<String>) -> Result<()> {
        std::fs::create_dir_all(destination)?;
        // Unlike `git archive`, a private index also gives the files that are marked `export-ignore`.
        let index_directory = tempfile::tempdir()?;
        let run = |arguments: &[&str], operand: Option<&OsStr>| {
            let mut command = self.create_command(destination);
            command.env("GIT_INDEX_FILE", index_directory.path().join("index"));
            command.args(["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]);
            run_git(command.args(["-c", "core.fsmonitor=false"]).args(arguments).args(operand))
        };
        run(&["read-tree", "--no-recurse-submodules"], Some(commit))?;
        run(&["checkout-index", "--all", "--force"], None)?;

        // A submodule's entry is `160000 commit ID`, a tab, and its path.
        let entries = run(&["ls-tree", "-r", "-z"], Some(commit))?;
        for entry in entries.as_bytes().split(|&byte| byte == 0) {
            let Some(entry) = entry.strip_prefix(b"160000 commit ") else { continue };
            let mut fields = entry.splitn(2, |&byte| byte == b'\t').map(OsStr::from_bytes);
            let (commit, path) = fields.next().zip(fields.next()).context("`git ls-tree` gave no path")?;
            let submodule_destination = destination.join(path);
            let exported = self
                .open_submodule(path, destination)
                .and_then(|submodule| submodule.export_commit(commit, &submodule_destination, skipped));
            if let Err(error) = exported {
                let path = self.work_tree.join(path);
                skipped.push(format!("submodule {} at {}: {error:#}", path.display(), commit.display()));
            }
        }
        Ok(())
    }

    /// Finds the submodule that has `path` in the revision that was exported to `destination`.
    fn open_submodule(&self, path: &OsStr, destination: &Path) -> Result<Self> {
        let work_tree = self.work_tree.join(path);
        if work_tree.join(".git").exists() {
            return Self::open(&work_tree);
        }
        // Git keeps the repository of a moved or removed submodule under the submodule's name.
        let arguments =
            ["config", "--file", ".gitmodules", "--null", "--get-regexp", r"^submodule\..*\.path$"];
        let settings = run_git(self.create_command(destination).args(arguments)).unwrap_or_default();
        let suffix = [b".path\n", path.as_bytes()].concat();
        let mut settings = settings.as_bytes().split(|&byte| byte == 0);
        let name =
            settings.find_map(|setting| setting.strip_prefix(b"submodule.")?.strip_suffix(&suffix[..]));
        let git_directory = name.map(|name| self.git_directory.join("modules").join(OsStr::from_bytes(name)));
        let git_directory = git_directory.filter(|directory| directory.is_dir());
        Ok(Self { git_directory: git_directory.context("the submodule is not initialized")?, work_tree })
    }
}

impl Checkout {
    /// Checks out `revision` of the repository that holds `rtl`. If that is a submodule of the working
    /// directory's repository, `revision` is looked up in the working directory's repository first.
    pub fn new(rtl: &Path, revision: &str) -> Result<Self> {
        let rtl = rtl.canonicalize().with_context(|| format!("cannot read {}", rtl.display()))?;
        let rtl_directory = if rtl.is_dir() { &rtl } else { rtl.parent().unwrap_or(&rtl) };
        let innermost = query_path(rtl_directory, "--show-toplevel")?;
        let superproject = find_current_superproject(&innermost);
        let work_tree =
            superproject.filter(|tree| resolve_commit(tree, revision).is_ok()).unwrap_or(innermost);
        let commit = resolve_commit(&work_tree, revision)?;

        let directory = tempfile::tempdir()?;
        let (root, mut skipped_submodules) = (directory.path().canonicalize()?, Vec::new());
        Repository::open(&work_tree)?.export_commit(commit.as_ref(), &root, &mut skipped_submodules)?;
        Ok(Self {
            rtl: root.join(rtl.strip_prefix(&work_tree)?),
            commit,
            redirect: PathRedirect { from: work_tree, to: root },
            skipped_submodules,
            _directory: directory,
        })
    }

    /// Fails if `sources`, the revision's design, has a path in the work tree.
    pub fn check_isolated(&self, sources: &DutSources) -> Result<()> {
        let PathRedirect { from: work_tree, to: root } = &self.redirect;
        // The lint waivers of the current TOML file and command line apply to the baseline too.
        let is_lint_waiver = |path: &Path| path.extension().is_some_and(|extension| extension == "vlt");
        for path in sources.list_canonical_paths().iter().filter(|path| !is_lint_waiver(path)) {
            ensure!(
                !path.starts_with(work_tree) || path.starts_with(root),
                "the baseline's file list refers to {}, in the work tree; check the revision out, and use --baseline",
                path.display()
            );
        }
        Ok(())
    }
}
