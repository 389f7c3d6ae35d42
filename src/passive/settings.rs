//! The settings of a DUT's TOML file that apply to passive checking.

use crate::profile::{ModelProfile, Profile, Units};
use crate::protocol::DutInterface;
use crate::scoreboard::{UlpBounds, UlpBoundsError, validate_ulp_bounds};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The reason that a TOML file is invalid. The message has the line number.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// The text is not TOML, or has an unknown table or value.
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    /// The `[ulps]` table is invalid.
    #[error(transparent)]
    Ulps(#[from] UlpBoundsError),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct DesignTable {
    units: Option<Units>,
    posted_writes: bool,
}

/// The tables of the TOML file. Those that only configure a lockstep run are ignored.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TraceSettings {
    design: DesignTable,
    model: ModelProfile,
    /// The `[ulps]` table.
    pub ulps: UlpBounds,
    stimulus: IgnoredAny,
    signoff: IgnoredAny,
    tests: IgnoredAny,
    coverage: IgnoredAny,
}

impl TraceSettings {
    /// Parses the TOML document `text`.
    pub fn from_toml(text: &str) -> Result<Self, SettingsError> {
        let settings: Self = toml::from_str(text)?;
        Ok(Self { ulps: validate_ulp_bounds(&settings.ulps, text)?, ..settings })
    }

    /// Returns the profile of a DUT with these settings and `interface`.
    pub fn to_profile(&self, interface: &DutInterface) -> Profile {
        let mut profile = Profile { model: self.model.clone(), ..Profile::default() };
        profile.connection.posted_writes = self.design.posted_writes;
        profile.apply_interface(interface, self.design.units);
        profile
    }
}
