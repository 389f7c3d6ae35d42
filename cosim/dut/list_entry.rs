//! Classifies the words of a file list or of `--verilator-arg`. An option that is in no table here goes to
//! Verilator unchanged, which accepts or rejects it.

use super::words::expand_variables;
use anyhow::{Context, Result, bail};
use std::iter::Peekable;
use std::path::PathBuf;

// Each table holds option names without their leading dashes. A final `*` matches any suffix.

/// Verilator's options that take a value and are passed through.
const VALUE_OPTIONS: &str = "assert-unroll-limit clk no-clk comp-limit-* compiler constraint-array-limit \
    converge-limit coverage-expr-max coverage-max-width debugi debugi-* decorations default-language dumpi-* \
    error-limit expand-limit fslice-element-limit func-recursion-depth future0 future1 gate-stmts if-depth \
    inline-cfuncs inline-cfuncs-product inline-mult instr-count-dpi language libmap localize-max-size \
    max-num-width output-split output-split-cfuncs output-split-ctrace preproc-token-limit public-depth \
    reloop-limit replication-limit timescale timescale-override trace-depth trace-max-array trace-max-width \
    unroll-count unroll-limit unroll-stmts unused-regexp work";
/// Verilator's options that would replace the testbench's build, or disable one of its checks. Their `no-`
/// forms are skipped too.
const TESTBENCH_FLAGS: &str = "no-assert noassert assert-case binary build cc cdc coverage coverage-expr coverage-fsm \
    coverage-line coverage-per-instance coverage-toggle coverage-user debug diagnostics-sarif dpi-hdr-only E exe \
    gdb gdbbt hierarchical json-only l2name lint-only main MMD MP P pins64 pins-inout-enables pins-sc-* \
    pins-uint8 prof-* profile-cfuncs protect-ids quiet quiet-* rr runtime-debug savable sc skip-identical \
    stop-fail no-threads threads-coarsen trace trace-coverage trace-fst trace-fst-thread trace-saif trace-vcd \
    valgrind verilate xml-only";
const TESTBENCH_VALUE_OPTIONS: &str = "build-dep-bin build-jobs diagnostics-sarif-output hierarchical-threads \
    json-only-meta-output json-only-output l2-name lib-create main-top-name make MAKEFLAGS mod-prefix o \
    output-groups pins-bv prefix protect-key protect-lib threads threads-dpi threads-max-mtasks trace-threads \
    verilate-jobs waiver-output x-assign x-initial xml-output";
/// Options that build nothing, or whose inputs cannot be hashed.
const REJECTED_OPTIONS: &str = "generate-key get-supported getenv help hierarchical-block hierarchical-child \
    hierarchical-params-file pipe-filter V version";
/// Options of VCS, Xcelium and Questa that do not select or change the RTL.
const OTHER_SIMULATOR_FLAGS: &str = "32bit 64 64bit clean compile covoverwrite debug_* disable_sem2009 \
    elaborate error=* fgp* fsdb full64 gui incr kdb kdb=* lca licqueue line linedebug lint Mdir=* messages mfcu \
    Mupdate nc nocopyright nolog nologo nospecify notice notimingchecks partcomp permissive q R smartorder \
    status suppress=* sv2009 sverilog svinputport=* unit_timescale=* uvm uvmnocdnsextra v93 vc vpi_* xprop* \
    +acc* +cli* +cover* +delay_mode_zero +error+* +libverbose +lint=* +memcbk +nc64bit +ncaccess+* +no_notifier \
    +nospecify +notimingcheck +nowarn* +ntb_* +plusarg_save +rad +sv +UVM_* +v2k +vc +vcs+fsdbon* \
    +vcs+dumpvars* +vcs+flush+* +vcs+lic+* +vcs+vcdpluson +vpi +warn=*";
const OTHER_SIMULATOR_VALUE_OPTIONS: &str = "access cm cm_dir cm_hier cm_log cm_name covdut covfile covtest \
    covworkdir diag errormax input l licwait log logfile nclibdirname nowarn ntb_opts seed snapshot suppress \
    svseed uvmhome xlrm xmlibdirname";
/// The values of VCS's `-assert` and Xcelium's `-coverage`. Verilator's options of those names take none.
const ASSERT_AND_COVERAGE_VALUES: &str = "svaext enable_diag enable_hier disable disable_* dve nopostproc quiet all block expr fsm toggle functional A B U";

/// A file name, or an option with its value. Paths have their variables expanded.
#[derive(Debug)]
pub enum ListEntry {
    Source(PathBuf),
    /// `-v`
    Library(PathBuf),
    /// `-f`, or `-F` if `is_self_relative`.
    List {
        name: PathBuf,
        is_self_relative: bool,
    },
    /// `+incdir+`, `-I` and `-y`, which share one search path.
    SearchDirectories(Vec<PathBuf>),
    Top(String),
    /// `--Mdir`, against which Verilator's makefile resolves relative paths.
    OutputDirectory(PathBuf),
    CompilerFlags(Vec<String>),
    LinkerFlags(Vec<String>),
    /// Arguments for Verilator.
    PassThrough(Vec<String>),
    /// The text of an option that is not applied.
    Skipped(String),
}

fn is_in_table(table: &str, name: &str) -> bool {
    table
        .split(' ')
        .any(|entry| entry.strip_suffix('*').map_or(entry == name, |prefix| name.starts_with(prefix)))
}

fn expand_path(word: &str) -> Result<PathBuf> {
    expand_variables(word).map(PathBuf::from)
}

/// Splits the value of `-CFLAGS` or `-LDFLAGS` as make and the shell would.
fn split_flags(value: &str) -> Result<Vec<String>> {
    if value.contains('`') || value.contains("$(shell") {
        bail!("commands in `{value}` are not run: put their output in an environment variable");
    }
    shlex::split(&expand_variables(value)?).with_context(|| format!("unterminated quote in `{value}`"))
}

impl ListEntry {
    /// Parses `word`, and takes its value from `rest` if it has one.
    pub fn parse<'a>(word: &str, rest: &mut Peekable<impl Iterator<Item = &'a str>>) -> Result<Self> {
        if !word.starts_with(['-', '+']) {
            return Ok(Self::Source(expand_path(word)?));
        }
        // Verilator treats `--name` as `-name`.
        let name = word.strip_prefix("--").or(word.strip_prefix('-')).unwrap_or(word);
        let optional_value = rest.next_if(|value| match name {
            "j" => value.parse::<u32>().is_ok(),
            "assert" | "coverage" => is_in_table(ASSERT_AND_COVERAGE_VALUES, value),
            "P" => value.ends_with(".tab"),
            "work" => ["work", "worklib"].contains(value),
            _ => false,
        });
        if let Some(value) = optional_value {
            return Ok(Self::Skipped(format!("{word} {value}")));
        }
        let mut take_value = || rest.next().with_context(|| format!("{word} needs a value"));
        let pass_through = |option: &str, value: &str| Self::PassThrough(vec![option.into(), value.into()]);
        Ok(match name {
            "f" | "file" | "F" => {
                Self::List { name: expand_path(take_value()?)?, is_self_relative: name == "F" }
            }
            "v" => Self::Library(expand_path(take_value()?)?),
            "y" | "incdir" => Self::SearchDirectories(vec![expand_path(take_value()?)?]),
            "top" | "top-module" => Self::Top(expand_variables(take_value()?)?),
            "Mdir" => Self::OutputDirectory(expand_path(take_value()?)?),
            "CFLAGS" => Self::CompilerFlags(split_flags(take_value()?)?),
            "LDFLAGS" => Self::LinkerFlags(split_flags(take_value()?)?),
            "FI" | "compiler-include" => {
                Self::CompilerFlags(vec!["-include".into(), expand_variables(take_value()?)?])
            }
            "define" => Self::PassThrough(vec![format!("-D{}", take_value()?)]),
            "libext" => Self::PassThrough(vec![format!("+libext+{}", take_value()?.replace(',', "+"))]),
            "override_timescale" => pass_through("--timescale-override", take_value()?),
            _ if is_in_table(REJECTED_OPTIONS, name) => bail!("the option {word} is not supported"),
            _ if is_in_table(VALUE_OPTIONS, name) => pass_through(word, take_value()?),
            _ if is_in_table(TESTBENCH_VALUE_OPTIONS, name)
                || is_in_table(OTHER_SIMULATOR_VALUE_OPTIONS, name) =>
            {
                Self::Skipped(format!("{word} {}", take_value()?))
            }
            _ if is_skipped_flag(name) => Self::Skipped(word.into()),
            _ => {
                if let Some(names) = name.strip_prefix("+incdir+") {
                    let names = names.split('+').filter(|name| !name.is_empty());
                    Self::SearchDirectories(names.map(expand_path).collect::<Result<_>>()?)
                } else if let Some(directory) = name.strip_prefix('I') {
                    Self::SearchDirectories(vec![expand_path(directory)?])
                } else if let Some(value) = name.strip_prefix("timescale=") {
                    pass_through("--timescale", value)
                } else if let Some(value) = name.strip_prefix("override_timescale=") {
                    pass_through("--timescale-override", value)
                } else {
                    Self::PassThrough(vec![word.into()])
                }
            }
        })
    }

    /// Returns the path that this entry names, if it must be a file.
    pub fn get_file_name(&self) -> Option<&PathBuf> {
        match self {
            Self::Source(name) | Self::Library(name) | Self::List { name, .. } => Some(name),
            _ => None,
        }
    }
}

fn is_skipped_flag(name: &str) -> bool {
    let positive_name = name.strip_prefix("no-").or(name.strip_prefix("no")).unwrap_or(name);
    let is_job_count =
        name.strip_prefix('j').is_some_and(|count| count.bytes().all(|byte| byte.is_ascii_digit()));
    is_job_count
        || is_in_table(TESTBENCH_FLAGS, name)
        || is_in_table(TESTBENCH_FLAGS, positive_name)
        || is_in_table(OTHER_SIMULATOR_FLAGS, name)
}
