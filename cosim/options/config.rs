//! The TOML configuration file of a DUT.

use super::plan::{ConfigFile, CoverageTable, TestsTable};
use super::port_tables::{PortMaps, PortsTable, TieTable};
use anyhow::{Context, Result};
use pto_cosim::profile::{ConnectionProfile, ModelProfile, Profile, Units};
use pto_cosim::scoreboard::{UlpBounds, validate_ulp_bounds};
use pto_cosim::stimulus;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub design: DesignTable,
    pub model: ModelProfile,
    pub ulps: UlpBounds,
    pub stimulus: stimulus::Options,
    pub signoff: crate::signoff::SignoffPolicy,
    pub tests: TestsTable,
    pub coverage: CoverageTable,
    /// Present if the DUT is one arithmetic unit, and not a core.
    pub unit: Option<crate::unit::UnitTable>,
    #[serde(skip)]
    pub file: ConfigFile,
    /// `[stimulus]` without the flags. `StimulusArgs::override_config` sets this field.
    #[serde(skip)]
    pub file_stimulus: Option<stimulus::Options>,
    /// The DUT that this file and the flags select together. `DesignArgs::load_config` sets this field.
    #[serde(skip)]
    pub design_source: crate::inputs::DesignSource,
    /// The validated form of `[design.ports]` and `[design.tie]`.
    #[serde(skip)]
    pub port_maps: PortMaps,
}

/// The keys of `[design]`, which correspond to the command-line flags. Paths are relative to the TOML file.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DesignTable {
    pub rtl: Option<PathBuf>,
    pub top: Option<String>,
    pub decoder_top: Option<String>,
    pub parameters: BTreeMap<String, toml::Value>,
    pub defines: Vec<String>,
    pub verilator_args: Vec<String>,
    pub waivers: Vec<PathBuf>,
    pub plusargs: Vec<String>,
    pub patience: Option<std::num::NonZeroU32>,
    pub posted_writes: bool,
    ports: PortsTable,
    tie: TieTable,
    /// The optional units of a DUT on version 2 of the port contract. `None` selects all.
    pub units: Option<Units>,
}

impl Config {
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let text = crate::files::read_settings(path)?;
        let file = ConfigFile { path: path.into(), text };
        let mut config = Self::parse(&file.text, path).with_context(|| path.display().to_string())?;
        config.coverage.validate(&file)?;
        config.unit.iter_mut().for_each(|unit| unit.file = file.clone());
        Ok(Self { file, ..config })
    }

    /// Returns the profile that this file declares. `RunSetup::new` adds what the DUT's ports determine.
    pub fn to_profile(&self) -> Profile {
        Profile {
            units: self.design.units.unwrap_or_default(),
            model: self.model.clone(),
            connection: ConnectionProfile { posted_writes: self.design.posted_writes, ..Default::default() },
            ..Profile::default()
        }
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let mut config: Self = toml::from_str(text)?;
        config.port_maps = PortMaps::from_tables(&config.design.ports, &config.design.tie, text, path)?;
        let directory = path.parent().unwrap_or(Path::new(""));
        for path in config.design.rtl.iter_mut().chain(&mut config.design.waivers) {
            *path = directory.join(&path);
        }
        config.ulps = validate_ulp_bounds(&config.ulps, text)?;
        config.stimulus.inexact.extend(config.ulps.keys().cloned());
        config.stimulus.validate().context("[stimulus]")?;
        Ok(config)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const LINES: [&str; 8] = [
        "[design]",
        "top = 'core'",
        "[ulps]",
        "texp = 2",
        "[stimulus]",
        "blocks = 7",
        "[signoff]",
        "line_coverage = 98",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn ignores_whitespace_and_line_endings(byte_order_mark in "\u{feff}?", separator in "[ \t]{0,3}(# é)?(\r?\n){1,3}[ \t]{0,3}") {
            let config = Config::parse(&(byte_order_mark + &LINES.join(&separator)), Path::new("")).unwrap();
            prop_assert_eq!(config.design.top.as_deref(), Some("core"));
            prop_assert_eq!((config.ulps["TEXP"], config.stimulus.blocks), (2, 7));
        }

        #[test]
        fn rejects_misspelled_key_with_line_number(index in 0..LINES.len(), letter in "[a-z]") {
            let mut lines = LINES.map(String::from);
            lines[index].insert_str(2, &letter);
            let error = Config::parse(&lines.join("\n"), Path::new("")).unwrap_err();
            let (error, line) = (format!("{error:#}"), format!("line {}", index + 1));
            prop_assert!(error.contains(&line), "{}", error);
        }
    }
}
