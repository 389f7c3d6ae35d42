//! The options from which a prebuilt DUT was built, and their comparison with a later `--config`.

use super::{Config, DesignArgs};
use crate::dut::BuiltDut;
use crate::dut::prebuilt::{self, PrebuiltRecord};
use crate::inputs::VerdictInputs;
use anyhow::{Result, ensure};
use pto_cosim::profile::ResetPolarity;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Debug, Serialize, Deserialize)]
pub struct BuildRequest {
    /// The flags of `build`, with absolute paths. `--prebuilt` takes none of them, so they still apply.
    flags: DesignArgs,
    /// Whether `build` had a TOML file with the key `rtl`.
    config_has_rtl: bool,
    /// The inputs of the build that can be compared without the sources.
    options: VerdictInputs,
}

/// Returns the options that `flags` and `config` give together. `default_top` applies if neither has `top`.
fn collect_options(flags: &DesignArgs, config: &Config, default_top: &str) -> VerdictInputs {
    let table = &config.design;
    let from_table = table
        .parameters
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str().map_or_else(|| value.to_string(), String::from)));
    let from_flags = flags.parameters.iter().map(|setting| {
        let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
        (name, value.to_owned())
    });
    let port_map = &config.port_maps.core;
    VerdictInputs::new(&serde_json::json!({
        "ports": port_map.names,
        "reset_polarity": (port_map.reset_polarity == ResetPolarity::High).then_some(ResetPolarity::High),
        "tie": port_map.ties,
        "top": flags.top.as_deref().or(table.top.as_deref()).unwrap_or(default_top),
        "parameters": from_table.chain(from_flags).collect::<BTreeMap<_, _>>(),
        "defines": ([&table.defines[..], &flags.defines].concat()),
        "verilator_args": ([&table.verilator_args[..], &flags.verilator_args].concat()),
    }))
}

impl BuildRequest {
    pub fn new(flags: &DesignArgs, config: &Config, built: &BuiltDut) -> Result<Self> {
        let mut flags = flags.clone();
        for path in flags.rtl.iter_mut().chain(&mut flags.config).chain(&mut flags.waivers) {
            *path = std::path::absolute(&*path)?;
        }
        let options = collect_options(&flags, config, &built.top);
        Ok(Self { flags, config_has_rtl: config.design.rtl.is_some(), options })
    }
}

/// Fails if `config` describes another DUT than the prebuilt one in `directory`. Returns the reason why the
/// sources could not be compared, if they could not.
pub(super) fn compare_with_prebuilt(directory: &Path, config: &Config) -> Result<Option<String>> {
    let PrebuiltRecord { request, built, .. } = prebuilt::read_record(directory)?;
    let had_config = request.flags.config.is_some();
    // A file without `rtl` is partial, unless `build` also had such a file. Only its own keys are compared.
    let is_partial = config.design.rtl.is_none() && (!had_config || request.config_has_rtl);
    let flags = if had_config && !is_partial { request.flags } else { DesignArgs::default() };

    // A top module that the file list sets is compared with the sources.
    let options = collect_options(&flags, config, &built.top);
    let mut differences = request.options.find_differences(&options);
    differences.retain(|difference| !is_partial || difference.actual.is_some());
    let mut changes: Vec<_> = differences.iter().map(ToString::to_string).collect();
    let mut comparison_error = None;
    // The bundled sources are part of the binary, and unpacking them would need a writable cache.
    if changes.is_empty() && flags.get_rtl_path(config).is_some() {
        match flags.locate_core_sources(config) {
            Ok(sources) => changes = built.list_changes(&sources),
            Err(error) => comparison_error = Some(format!("{error:#}")),
        }
    }
    ensure!(
        changes.is_empty(),
        "the library is not the design that --config describes; run `pto-cosim build` again. Changed:\n  {}",
        changes.join("\n  ")
    );
    Ok(comparison_error)
}
