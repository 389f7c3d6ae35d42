//! What a DUT is: its optional units, its ports and its numeric choices.
//!
//! The model, the generator, coverage, the scoreboard and the reports all read one [`Profile`].

mod connection;
mod memory;
mod model;
mod units;

pub use connection::{ConnectionProfile, ResetPolarity, format_similar_outputs};
pub use memory::UnobservablePermission;
pub(crate) use memory::round_to_pages;
pub use model::{FaultPriority, ModelChoiceError, ModelProfile};
pub use units::{Units, UnknownUnit};

use crate::protocol::{ContractVersion, DutInterface};
use serde::{Deserialize, Serialize};

/// The implementation choices of a DUT. The default describes the bundled design.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The optional units that the DUT implements.
    pub units: Units,
    /// Whether the DUT has no `unit_disable_i`, so that a test cannot disable its units.
    pub has_fixed_units: bool,
    /// Whether the commands come from a trace, and the testbench controls neither them nor the memory.
    pub is_passive: bool,
    /// The `[model]` table.
    pub model: ModelProfile,
    /// How the DUT is connected to the testbench.
    pub connection: ConnectionProfile,
}

/// One setting that differs from its default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// The TOML key with its table, such as `model.subnormals`, or the name of a port.
    pub key: String,
    /// The value, as the user would write it.
    pub value: String,
    /// A sentence that names the check that the choice weakens, if it weakens one.
    pub weakened_check: Option<String>,
}

impl Profile {
    /// Applies what the DUT's ports determine. `declared_units` is `[design] units`.
    pub fn apply_interface(&mut self, interface: &DutInterface, declared_units: Option<Units>) {
        self.units = match interface.version {
            ContractVersion::V1 => {
                declared_units.filter(|_| !interface.rules_out_units()).unwrap_or(Units::empty())
            }
            ContractVersion::V2 => declared_units.unwrap_or_default(),
        };
        self.has_fixed_units = !interface.has_unit_disable;
        for group in interface.list_absent_ports() {
            self.connection.absent_ports.entry(group).or_default();
        }
    }

    /// Returns whether a test can run with `units` disabled.
    pub fn can_disable_units(&self, units: Units) -> bool {
        !(self.has_fixed_units && self.units.intersects(units))
    }

    /// Returns every setting that differs from its default, for dumps and reports.
    pub fn list_choices(&self) -> Vec<Choice> {
        [
            self.units.list_choices(),
            self.model.list_choices(),
            self.connection.list_choices(),
            self.list_passive_choices(),
        ]
        .concat()
    }

    fn list_passive_choices(&self) -> Vec<Choice> {
        let sentence = "Memory contents and permissions are taken from the trace's responses, so an access that the DUT \
                        makes without a probe is assumed to be permitted.";
        let choice =
            Choice { key: "stimulus".into(), value: "trace".into(), weakened_check: Some(sentence.into()) };
        if self.is_passive { vec![choice] } else { Vec::new() }
    }
}
