//! The options that select the DUT.

mod request;

pub use request::BuildRequest;

use super::Config;
use crate::dut::{self, BuildVariant, BuiltDut, DutSources, SourceRequest};
use crate::inputs::{DesignSource, SourceKind};
use crate::testbench::{check_connection, check_core_ports, warn_of_similar_outputs};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, clap::Args, serde::Serialize, serde::Deserialize)]
#[command(next_help_heading = "Design")]
pub struct DesignArgs {
    /// A file list (.f or .vc), or a directory that has one [default: the bundled design]
    #[arg(long, value_name = "PATH")]
    pub rtl: Option<PathBuf>,
    /// The DUT's TOML file, which can hold these options, the stimulus options and ulp bounds
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The top module [default: the list's --top-module or pto_core; pto_decoder for `sweep`]
    #[arg(long, value_name = "MODULE")]
    pub top: Option<String>,
    /// Set a parameter of the top module
    #[arg(long = "param", short = 'G', value_name = "NAME=VALUE")]
    parameters: Vec<String>,
    /// Define a macro
    #[arg(long = "define", short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Pass an argument to Verilator, which runs in the file list's directory
    #[arg(long = "verilator-arg", value_name = "ARG", allow_hyphen_values = true)]
    verilator_args: Vec<String>,
    /// A Verilator waiver file (.vlt)
    #[arg(long = "waiver", value_name = "FILE")]
    waivers: Vec<PathBuf>,
    /// Use a DUT from `pto-cosim build`, which needs no Verilator or compiler
    #[arg(long, value_name = "DIR", conflicts_with_all = ["rtl", "top", "parameters", "defines", "verilator_args", "waivers"])]
    pub prebuilt: Option<PathBuf>,
    /// Whether `rtl` is another version of the DUT, such as a baseline.
    #[arg(skip)]
    is_copy: bool,
}

impl DesignArgs {
    /// Loads the TOML file. With `--prebuilt`, fails if the file describes another DUT.
    pub fn load_config(&self) -> Result<Config> {
        let mut config = Config::load(self.config.as_deref())?;
        config.design_source = self.get_source(&config);
        if let (Some(directory), Some(_)) = (&self.prebuilt, &self.config) {
            config.design_source.comparison_error = request::compare_with_prebuilt(directory, &config)
                .with_context(|| dut::prebuilt::format_error_context(directory))?;
        }
        Ok(config)
    }

    pub fn get_source(&self, config: &Config) -> DesignSource {
        let (kind, path) = match (self.prebuilt.as_deref(), self.get_rtl_path(config)) {
            (Some(directory), _) => (SourceKind::Prebuilt, Some(directory)),
            (None, Some(rtl)) => (SourceKind::Rtl, Some(rtl)),
            (None, None) => (SourceKind::Bundled, None),
        };
        let path = path.map(|path| path.display().to_string());
        DesignSource { kind, path, options: self.to_command_line(true), comparison_error: None }
    }

    /// Returns whether no option selects a DUT, so that the bundled design applies by default.
    pub fn is_defaulted(&self) -> bool {
        self.rtl.is_none() && self.config.is_none() && self.prebuilt.is_none() && self.top.is_none()
    }

    /// Returns the path of the DUT's sources, or `None` for the bundled design.
    pub fn get_rtl_path<'a>(&'a self, config: &'a Config) -> Option<&'a Path> {
        self.rtl.as_deref().or(config.design.rtl.as_deref())
    }

    /// Returns the same options for another copy of the DUT, located at `rtl`.
    pub fn with_rtl(&self, rtl: &Path) -> Self {
        Self { rtl: Some(rtl.into()), is_copy: true, ..self.clone() }
    }

    /// Returns the command-line options that reproduce these arguments. `--top` is included only if
    /// `with_top`.
    pub fn to_command_line(&self, with_top: bool) -> Vec<String> {
        let paths = [("rtl", &self.rtl), ("config", &self.config), ("prebuilt", &self.prebuilt)];
        let paths = paths.into_iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?)));
        let paths = paths.chain(self.waivers.iter().map(|path| ("waiver", path)));
        let mut options: Vec<_> =
            paths.flat_map(|(flag, path)| [format!("--{flag}"), path.display().to_string()]).collect();
        options.extend(self.top.iter().filter(|_| with_top).flat_map(|top| ["--top".into(), top.clone()]));
        for (flag, values) in
            [("param", &self.parameters), ("define", &self.defines), ("verilator-arg", &self.verilator_args)]
        {
            options.extend(values.iter().flat_map(|value| [format!("--{flag}"), value.clone()]));
        }
        options
    }

    /// Returns the sources of the core.
    pub fn locate_core_sources(&self, config: &Config) -> Result<DutSources> {
        ensure!(
            config.unit.is_none(),
            "{} has a [unit] table, so it describes a unit and not a core: use `pto-cosim unit run`",
            config.file.path.display()
        );
        self.locate_top_sources(config)
    }

    /// Returns the sources of the top module, a core or a unit.
    pub fn locate_top_sources(&self, config: &Config) -> Result<DutSources> {
        let toml_parameters = config.design.parameters.iter().map(|(name, value)| match value {
            toml::Value::String(text) => format!("{name}={text}"),
            toml::Value::Boolean(is_set) => format!("{name}=1'b{}", u8::from(*is_set)),
            other => format!("{name}={other}"),
        });
        let top = self.top.as_deref().or(config.design.top.as_deref());
        let sources =
            self.locate_sources(config, top, [&toml_parameters.collect::<Vec<_>>(), &self.parameters])?;
        Ok(DutSources { port_map: config.port_maps.core.clone(), ..sources })
    }

    /// Returns the sources with `top` as the top module. Parameters that `top` does not declare are dropped.
    pub fn locate_module_sources(&self, config: &Config, top: &str) -> Result<DutSources> {
        Ok(DutSources {
            ignore_unknown_parameters: true,
            port_map: config.port_maps.decoder.clone(),
            ..self.locate_sources(config, Some(top), [&[], &[]])?
        })
    }

    /// `parameters` holds the `NAME=VALUE` settings of the TOML file, and then those of the flags.
    fn locate_sources(
        &self,
        config: &Config,
        top: Option<&str>,
        parameters: [&[String]; 2],
    ) -> Result<DutSources> {
        let table = &config.design;
        ensure!(
            self.prebuilt.is_none(),
            "this command requires the DUT's sources: pass --rtl, not --prebuilt"
        );
        let join_arguments = |defines: &[String], arguments: &[String], parameters: &[String]| {
            let defines = defines.iter().map(|define| format!("-D{define}"));
            let parameters = parameters.iter().map(|setting| format_parameter_option(setting));
            defines.chain(arguments.iter().cloned()).chain(parameters).collect()
        };
        let argument_groups = vec![
            ("verilator_args", join_arguments(&table.defines, &table.verilator_args, parameters[0])),
            ("--verilator-arg", join_arguments(&self.defines, &self.verilator_args, parameters[1])),
        ];
        let mut sources = DutSources::locate(&SourceRequest {
            path: self.get_rtl_path(config),
            top,
            argument_groups,
            is_copy: self.is_copy,
        })?;
        for waiver in table.waivers.iter().chain(&self.waivers) {
            waiver.metadata().with_context(|| format!("cannot read {}", waiver.display()))?;
            sources.files.insert(0, sources.to_verilator_path(&std::path::absolute(waiver)?));
        }
        Ok(sources)
    }

    /// Builds the core, or finds it in the cache.
    pub fn build_core(&self, config: &Config, variant: BuildVariant) -> Result<BuiltDut> {
        let built = match &self.prebuilt {
            Some(directory) => {
                let built = dut::prebuilt::load_prebuilt(directory, variant)?;
                check_connection(&built.ports, &config.stimulus)?;
                built
            }
            None => dut::build_dut(&self.locate_core_sources(config)?, variant, |ports| {
                check_connection(ports, &config.stimulus)
            })?,
        };
        let interface = check_core_ports(&built.ports)?;
        anyhow::ensure!(
            !interface.rules_out_units() || config.design.units.is_none_or(|units| units.is_empty()),
            "`units` names an optional unit, but the DUT has the ports of version 1 of the contract, which has none"
        );
        // A waveform build follows a build without waveforms, which has already printed the warnings.
        if !variant.waves {
            warn_of_similar_outputs(&built);
        }
        Ok(built)
    }
}

/// Returns the `-G` option for `NAME=VALUE`. Verilator truncates an unsized integer to 32 signed bits, so a
/// larger one becomes a sized literal.
fn format_parameter_option(setting: &str) -> String {
    let widen_value = || {
        let (name, text) = setting.split_once('=')?;
        let digits = text.replace('_', "");
        let value = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hex_digits) => i128::from_str_radix(hex_digits, 16).ok()?,
            None => digits.parse().ok()?,
        };
        i32::try_from(value).is_err().then(|| match i64::try_from(value) {
            Ok(value) => format!("{name}=64'sh{value:x}"),
            Err(_) => format!("{name}=128'sh{value:x}"),
        })
    };
    format!("-G{}", widen_value().as_deref().unwrap_or(setting))
}
