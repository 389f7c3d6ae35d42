//! Finds the AXI signals among a top module's ports by their standard names.

use super::{Located, Port, PortDirection};
use anyhow::{Result, bail, ensure};
use pto_cosim::axi::AxiSignal;
use pto_cosim::isa::PES;
use pto_cosim::protocol::MemoryPorts;
use std::collections::BTreeMap;

/// The key of `[design.ports]` whose value is the prefix of the AXI signals.
pub const AXI_PREFIX_KEY: &str = "axi";
/// Stands for the number of a PE in that prefix.
const PE_PLACEHOLDER: &str = "{pe}";

/// Returns the lower-case text before `signal` in the name of `port`, if `port` is that signal. Underscores and a
/// direction affix (`i_`, `o_`, `_i` or `_o`) are ignored.
fn find_prefix(port: &Port, signal: AxiSignal) -> Option<String> {
    let (affix, direction) =
        if signal.is_output() { ('o', PortDirection::Output) } else { ('i', PortDirection::Input) };
    let name = port.name.to_lowercase();
    let name =
        name.strip_prefix(&format!("{affix}_")).or(name.strip_suffix(&format!("_{affix}"))).unwrap_or(&name);
    let prefix = name.replace('_', "").strip_suffix(&signal.to_string())?.into();
    (port.direction == direction).then_some(prefix)
}

/// Returns the prefix of each AXI master among `ports`, in order, with the name of its `AWVALID`.
fn list_masters(ports: &[Port]) -> Vec<(String, String)> {
    let describe_master =
        |port: &Port| Some((find_prefix(port, AxiSignal::AwValid)?, port.get_design_name()));
    let mut masters: Vec<_> = ports.iter().filter_map(describe_master).collect();
    masters.sort();
    masters
}

/// Gives the contract's names, other than those in `mapped_names`, to the AXI signals with its prefix. Without one,
/// they are those of the only master, or of the only four, of a design that has no native memory port.
pub(super) fn rename_axi_ports(
    ports: &mut [Port],
    mapped_names: &BTreeMap<String, Located<String>>,
) -> Result<()> {
    let masters = list_masters(ports);
    let names = masters.iter().map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(", ");
    let prefixes: Vec<String> = match mapped_names.get(AXI_PREFIX_KEY) {
        Some(Located { value, location }) => {
            let port_count = if value.contains(PE_PLACEHOLDER) { PES } else { 1 };
            let expand = |pe: usize| value.replace(PE_PLACEHOLDER, &pe.to_string());
            let normalize = |prefix: String| prefix.to_lowercase().replace('_', "");
            let is_unknown =
                |prefix: &String| masters.iter().all(|(known, _)| *known != normalize(prefix.clone()));
            if let Some(prefix) = (0..port_count).map(expand).find(is_unknown) {
                let hint = if masters.is_empty() { String::new() } else { format!("; it has {names}") };
                bail!(
                    "{location}: {AXI_PREFIX_KEY} is `{value}`, but the design has no output `{prefix}awvalid`{hint}"
                );
            }
            (0..port_count).map(expand).map(normalize).collect()
        }
        None if ports.iter().any(|port| MemoryPorts::ALL.iter().any(|spec| spec.name == port.name)) => {
            Vec::new()
        }
        None if ports.iter().any(|port| port.name == AxiSignal::AwValid.get_port_name(None)) => {
            vec!["axi".into()]
        }
        None => {
            ensure!(
                [0, 1, PES].contains(&masters.len()),
                "the design has {} AXI masters ({names}); set {AXI_PREFIX_KEY} to the prefix of its memory port",
                masters.len()
            );
            masters.into_iter().map(|(prefix, _)| prefix).collect()
        }
    };
    for (index, prefix) in prefixes.iter().enumerate() {
        for &signal in AxiSignal::ALL {
            let name = signal.get_port_name((prefixes.len() == PES).then_some(index));
            if !mapped_names.contains_key(&name)
                && ports.iter().all(|port| port.name != name)
                && let Some(port) =
                    ports.iter_mut().find(|port| find_prefix(port, signal).as_ref() == Some(prefix))
            {
                port.rename(name);
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the names of the outputs `names` after renaming.
    fn rename_outputs(names: &[&str], prefix: Option<&str>) -> Result<Vec<String>> {
        let mut ports: Vec<_> = names.iter().map(|name| Port::new(name, PortDirection::Output, 1)).collect();
        let prefix = prefix.map(|prefix| Located { value: prefix.into(), location: "core.toml:3".into() });
        rename_axi_ports(
            &mut ports,
            &prefix.map(|prefix| (AXI_PREFIX_KEY.into(), prefix)).into_iter().collect(),
        )?;
        Ok(ports.into_iter().map(|port| port.name).collect())
    }

    #[test]
    fn recognizes_common_spellings() {
        for names in [
            ["m_axi_awvalid", "m_axi_wvalid"],
            ["M_AXI_AWVALID", "M_AXI_WVALID"],
            ["mem_aw_valid_o", "mem_w_valid_o"],
            ["o_awvalid", "o_wvalid"],
        ] {
            assert_eq!(rename_outputs(&names, None).unwrap(), ["axi_awvalid_o", "axi_wvalid_o"]);
        }
    }

    #[test]
    fn selects_masters_by_prefix() {
        let names = ["dbg_awvalid", "m1_awvalid", "m0_awvalid", "m2_awvalid", "m3_awvalid"];
        let renamed = rename_outputs(&names, Some("m{pe}_")).unwrap();
        assert_eq!(renamed[..3], ["dbg_awvalid", "axi1_awvalid_o", "axi0_awvalid_o"]);
        assert_eq!(rename_outputs(&names, Some("dbg_")).unwrap()[..2], ["axi_awvalid_o", "m1_awvalid"]);
        assert!(
            rename_outputs(&names, None).unwrap_err().to_string().contains("5 AXI masters (dbg_awvalid, m0_")
        );
        let error = rename_outputs(&names, Some("mem_")).unwrap_err().to_string();
        assert!(
            error.starts_with("core.toml:3: axi is `mem_`, but the design has no output `mem_awvalid`"),
            "{error}"
        );
    }

    #[test]
    fn ignores_masters_beside_native_port() {
        let names = ["dbg_awvalid", "mem_req_valid_o"];
        assert_eq!(rename_outputs(&names, None).unwrap(), names);
    }
}
