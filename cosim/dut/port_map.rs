//! Gives a top module's ports the names of the port contract, and constants to its other inputs.

use super::axi_names::{AXI_PREFIX_KEY, rename_axi_ports};
use super::{Port, PortDirection, TieValue};
use anyhow::{Result, ensure};
use pto_cosim::profile::ResetPolarity;
use pto_cosim::protocol::CorePorts;
use serde::Serialize;
use std::collections::BTreeMap;

const CLOCK: &str = CorePorts::SPECS.clk_i.name;
const RESET: &str = CorePorts::SPECS.rst_ni.name;

/// A value from a TOML file.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Located<T> {
    pub value: T,
    /// The file and line, for errors.
    #[serde(skip)]
    pub location: String,
}

/// The `[design.ports]` and `[design.tie]` tables, for one top module.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PortMap {
    /// The design's name for each contract name, and the prefix of its AXI signals. An empty name leaves the
    /// contract's port unconnected.
    pub names: BTreeMap<String, Located<String>>,
    pub reset_polarity: ResetPolarity,
    /// The constant for each of the design's inputs that has one.
    pub ties: BTreeMap<String, Located<TieValue>>,
    /// If `true`, the top module is a decoder, which need not have the inputs in `ties`.
    #[serde(skip)]
    pub is_decoder: bool,
}

impl PortMap {
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.ties.is_empty() && self.reset_polarity == ResetPolarity::Low
    }

    /// Returns the part of the map that is compiled into a DUT's library.
    pub(super) fn select_clock(&self) -> Self {
        let clock = self.names.get_key_value(CLOCK).map(|(name, port)| (name.clone(), port.clone()));
        Self { names: clock.into_iter().collect(), ..Self::default() }
    }

    /// Returns the clock among `ports`, which have not been renamed.
    pub(super) fn find_clock<'a>(&self, ports: &'a [Port]) -> Option<&'a Port> {
        let name = self.names.get(CLOCK).map_or(CLOCK, |port| &port.value);
        ports.iter().find(|port| port.get_design_name() == name)
    }

    /// Returns `ports` in the same order, with their contract names and constants. The error lists every entry
    /// that does not match them.
    pub fn rename_ports(&self, ports: &[Port]) -> Result<Vec<Port>> {
        let find_index = |name: &str| ports.iter().position(|port| port.get_design_name() == name);
        let (mut renamed, mut errors) = (ports.to_vec(), Vec::new());
        // A port is not part of the contract if the map gives its name to another port.
        for port in renamed.iter_mut().filter(|port| self.names.contains_key(&port.name)) {
            port.rename(format!("design.{}", port.name));
        }
        for (name, Located { value: design_name, location }) in
            self.names.iter().filter(|(name, _)| *name != AXI_PREFIX_KEY)
        {
            let direction = PortDirection::from_contract_name(name);
            match find_index(design_name) {
                None if design_name.is_empty() => {}
                None => errors.push(format!(
                    "{location}: {name} is mapped to `{design_name}`, which is not a port of the design{}",
                    format_suggestion(design_name, ports)
                )),
                Some(index) if ports[index].direction != direction => errors.push(format!(
                    "{location}: {name} must be an {direction}, but `{design_name}` is an {}",
                    ports[index].direction
                )),
                Some(index) => renamed[index].rename(name.clone()),
            }
        }
        if !self.is_decoder {
            let result = rename_axi_ports(&mut renamed, &self.names);
            errors.extend(result.err().map(|error| error.to_string()));
        }
        for port in renamed.iter_mut().filter(|port| port.name == RESET) {
            port.is_inverted = self.reset_polarity == ResetPolarity::High;
        }
        for (name, Located { value, location }) in &self.ties {
            let result = match find_index(name) {
                Some(index) => tie_input(&mut renamed[index], value, self.is_decoder),
                None if self.is_decoder => Ok(()),
                None => {
                    Err(anyhow::anyhow!("it is not a port of the design{}", format_suggestion(name, ports)))
                }
            };
            errors.extend(result.err().map(|cause| format!("{location}: cannot tie `{name}`: {cause}")));
        }
        ensure!(
            errors.is_empty(),
            "[design.ports] or [design.tie] does not match the design's ports:\n  {}",
            errors.join("\n  ")
        );
        Ok(renamed)
    }
}

fn tie_input(port: &mut Port, value: &TieValue, is_decoder: bool) -> Result<()> {
    ensure!(port.direction == PortDirection::Input, "it is an output");
    ensure!(
        !crate::testbench::is_driven_input(&port.name, !is_decoder),
        "the testbench drives it as {}",
        port.name
    );
    ensure!(port.width > 0, "it is not a packed vector");
    port.tie = Some(value.to_bytes(port.width)?);
    Ok(())
}

fn format_suggestion(name: &str, ports: &[Port]) -> String {
    super::port_names::format_suggestion(name, ports.iter().map(Port::get_design_name))
}
