//! `init`: writes a first TOML file for a design, from the ports of its top module.

mod matching;
mod template;

use crate::Status;
use crate::dut::{self, DutSources, SourceRequest};
use crate::options::Config;
use crate::report::console::print_line;
use crate::testbench::check_core_ports;
use anyhow::{Context, Result, ensure};
use matching::PortMatches;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

/// Write a commented TOML file that connects a design's ports to the port contract
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  pto-cosim init my/core.f --top my_core\n  pto-cosim run --config my_core.toml"
)]
pub struct Args {
    /// A file list (.f or .vc), or a directory that has one
    list: PathBuf,
    /// The top module [default: the list's --top-module or pto_core]
    #[arg(long, value_name = "MODULE")]
    top: Option<String>,
    /// The file to create, which must not exist [default: MODULE.toml]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let request =
            SourceRequest { path: Some(&self.list), top: self.top.as_deref(), ..SourceRequest::default() };
        let sources = DutSources { quiet: true, ..DutSources::locate(&request)? };
        let path = self.out.unwrap_or_else(|| format!("{}.toml", sources.top).into());
        ensure!(
            path.symlink_metadata().is_err(),
            "{} exists; delete it, or give --out another file",
            path.display()
        );
        let ports = dut::list_ports(&sources).with_context(|| {
            format!("cannot read the ports of module {} (--top selects another)", sources.top)
        })?;
        let matches = PortMatches::new(&ports);

        let write_file = || {
            let directory =
                std::path::absolute(&path)?.parent().context("it has no directory")?.canonicalize()?;
            let list = make_relative(&self.list, &directory)?;
            let text = template::format_config(
                list.to_str().context("the list's path is not UTF-8")?,
                &sources.top,
                &matches,
            );
            anyhow::Ok(std::fs::File::create_new(&path)?.write_all(text.as_bytes())?)
        };
        write_file().with_context(|| format!("cannot create {}", path.display()))?;

        let renamed_ports = Config::load(Some(&path))?.port_maps.core.rename_ports(&ports);
        print_line(format!("Wrote {}", path.display()));
        match renamed_ports.and_then(|ports| check_core_ports(&ports)) {
            Ok(_) => print_line(
                "Every required port is connected. Review the comments, [design.tie] and [stimulus].",
            ),
            Err(error) => print_line(format!("Complete [design.ports] before a run, because {error:#}")),
        }
        Ok(Status::Passed)
    }
}

/// Returns `path` relative to the canonical `directory`. A symbolic link to a list keeps its own directory.
fn make_relative(path: &Path, directory: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let path = match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) if !path.is_dir() => parent.canonicalize()?.join(name),
        _ => path.canonicalize()?,
    };
    let common_count = path.components().zip(directory.components()).take_while(|(a, b)| a == b).count();
    let parents = directory.components().skip(common_count).map(|_| Component::ParentDir);
    let relative: PathBuf = parents.chain(path.components().skip(common_count)).collect();
    Ok(if relative.as_os_str().is_empty() { ".".into() } else { relative })
}
