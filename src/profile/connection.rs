//! How a DUT is connected to the testbench.

use super::Choice;
use crate::axi::AxiInterface;
use crate::protocol::OptionalPorts;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The level at which a DUT's reset is asserted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ResetPolarity {
    /// Active low, as `rst_ni` is.
    #[default]
    Low,
    /// Active high.
    High,
}

/// How a DUT is connected to the testbench.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConnectionProfile {
    /// The DUT's name for each contract port that has another name.
    pub port_names: BTreeMap<String, String>,
    /// The polarity of the DUT's reset.
    pub reset_polarity: ResetPolarity,
    /// The constant on each input of `[design.tie]`.
    pub ties: BTreeMap<String, String>,
    /// Each group of ports that the DUT does not have, with the DUT's unmatched outputs that have similar names.
    pub absent_ports: BTreeMap<OptionalPorts, Vec<String>>,
    /// Whether the testbench replaces an absent tap by read-backs or stores, which only lockstep can.
    pub has_checkpoints: bool,
    /// Whether stores may reach memory after their retirement.
    pub posted_writes: bool,
    /// The AXI ports, if the DUT has no native memory port.
    pub axi: Option<AxiInterface>,
}

impl ConnectionProfile {
    /// Returns whether the DUT has the ports of `group`.
    pub fn has_ports(&self, group: OptionalPorts) -> bool {
        !self.absent_ports.contains_key(&group)
    }

    pub(super) fn list_choices(&self) -> Vec<Choice> {
        let create_choice = |key, value| Choice { key, value, weakened_check: None };
        let names = self.port_names.iter();
        let mut choices: Vec<_> = names
            .map(|(name, port)| create_choice(format!("design.ports.{name}"), format!("{port:?}")))
            .collect();
        if self.reset_polarity == ResetPolarity::High {
            choices.push(create_choice("design.ports.reset_polarity".into(), "\"high\"".into()));
        }
        let ties = self.ties.iter();
        choices.extend(ties.map(|(name, value)| create_choice(format!("design.tie.{name}"), value.clone())));
        choices.extend(self.absent_ports.iter().map(|(&group, similar_outputs)| {
            let mut sentence = self.describe_weakened_check(group);
            if !similar_outputs.is_empty() {
                sentence += &format!(" {}", format_similar_outputs(similar_outputs));
            }
            Choice { key: group.get_pattern().into(), value: "absent".into(), weakened_check: Some(sentence) }
        }));
        choices.extend(self.list_memory_choices());
        choices
    }

    fn describe_weakened_check(&self, group: OptionalPorts) -> String {
        match group {
            OptionalPorts::Version => "The DUT's version of the port contract is not compared.",
            OptionalPorts::FaultAddress => "Fault addresses are not compared.",
            OptionalPorts::Descriptors => {
                "The descriptors of published tiles are not compared at retirement."
            }
            OptionalPorts::TileWrites => self.describe_absent_tap(),
            OptionalPorts::Probes => self.describe_absent_probes(),
            OptionalPorts::Decoded => "Decoded forms and fields are not compared.",
            OptionalPorts::ReadBack => "Tiles are not read back at the end of a test.",
        }
        .into()
    }

    fn describe_absent_tap(&self) -> &'static str {
        if !self.has_checkpoints {
            "Results are not compared, except for those that a test itself stores or reads back."
        } else if self.has_ports(OptionalPorts::ReadBack) {
            "Results are compared by read-back. Not compared: stray tile writes, a parent that is never published, and \
             the result of a block that a reset interrupts."
        } else {
            "Results are compared by generated stores. Not compared: padding, a predicate without TSEL or TSELS and room \
             for its operands, Shared elements whose every view has an undefined one, a tile that TSTORE rejects, stray \
             tile writes, a parent that is never published, and the result of a block that a reset interrupts."
        }
    }
}

/// Returns the sentence that reports `outputs`, whose names are similar to those of an absent group of ports.
pub fn format_similar_outputs(outputs: &[String]) -> String {
    format!(
        "These unmatched outputs have similar names, and [design.ports] can map them: {}.",
        outputs.join(", ")
    )
}
