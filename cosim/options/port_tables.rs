//! Validates the `[design.ports]` and `[design.tie]` tables of a TOML file.

use crate::dut::port_names::format_suggestion;
use crate::dut::{AXI_PREFIX_KEY, Located, PortMap, TieValue};
use crate::runner::decoder::DECODER_PORTS;
use crate::testbench::is_contract_name;
use anyhow::{Context, Result, bail, ensure};
use pto_cosim::profile::ResetPolarity;
use pto_cosim::protocol::{CorePorts, iter_contract_ports};
use std::collections::BTreeMap;
use std::path::Path;
use toml::Spanned;

pub type PortsTable = BTreeMap<String, Spanned<String>>;
pub type TieTable = BTreeMap<String, Spanned<toml::Value>>;

/// The keys that are other names of a contract port.
pub const PORT_ALIASES: [(&str, &str); 2] =
    [("clock", CorePorts::SPECS.clk_i.name), ("reset", CorePorts::SPECS.rst_ni.name)];
const POLARITY_KEY: &str = "reset_polarity";

/// The port maps of a design's two top modules.
#[derive(Debug, Default)]
pub struct PortMaps {
    pub core: PortMap,
    pub decoder: PortMap,
}

impl PortMaps {
    /// Converts the tables of the file at `path`, whose contents are `text`.
    pub fn from_tables(ports: &PortsTable, ties: &TieTable, text: &str, path: &Path) -> Result<Self> {
        let get_line = |offset: usize| text[..offset].matches('\n').count() + 1;
        let get_location = |line: usize| format!("{}:{line}", path.display());
        let mut maps = Self::default();
        let mut entries: Vec<_> = ports.iter().collect();
        entries.sort_by_key(|(_, value)| value.span().start);
        for (key, value) in entries {
            let line = get_line(value.span().start);
            maps.add_port(key, Located { value: value.get_ref().clone(), location: get_location(line) })
                .with_context(|| format!("line {line}: [design.ports]"))?;
        }
        for (name, value) in ties {
            let line = get_line(value.span().start);
            let value = TieValue::from_toml(value.get_ref())
                .with_context(|| format!("line {line}: [design.tie] {name}"))?;
            maps.core.ties.insert(name.clone(), Located { value, location: get_location(line) });
        }
        (maps.decoder.ties, maps.decoder.is_decoder) = (maps.core.ties.clone(), true);
        Ok(maps)
    }

    fn add_port(&mut self, key: &str, port: Located<String>) -> Result<()> {
        if key == POLARITY_KEY {
            self.core.reset_polarity = match port.value.as_str() {
                "low" => ResetPolarity::Low,
                "high" => ResetPolarity::High,
                other => bail!("{POLARITY_KEY} is `{other}`, and must be \"high\" or \"low\""),
            };
            return Ok(());
        }
        let name = PORT_ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, name)| *name);
        let map = if name == AXI_PREFIX_KEY || is_contract_name(name) {
            &mut self.core
        } else if DECODER_PORTS.iter().any(|(port_name, _)| *port_name == name) {
            &mut self.decoder
        } else {
            let other_keys = DECODER_PORTS.map(|(name, _)| name).into_iter();
            let other_keys =
                other_keys.chain(PORT_ALIASES.map(|(alias, _)| alias)).chain([POLARITY_KEY, AXI_PREFIX_KEY]);
            bail!(
                "`{key}` is not a port of the contract{}. Each line has the form contract_name = \"design_name\"",
                format_suggestion(key, iter_contract_ports().map(|spec| spec.name).chain(other_keys))
            );
        };
        if let Some((other, _)) =
            map.names.iter().find(|(_, other)| other.value == port.value && !port.value.is_empty())
        {
            bail!("the design's port `{}` is mapped twice, to {other} and to {name}", port.value);
        }
        ensure!(map.names.insert(name.into(), port).is_none(), "{name} is mapped twice, once by its alias");
        Ok(())
    }
}
