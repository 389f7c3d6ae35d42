//! Describes how a built DUT is connected, for its profile.

use super::contract::{check_core_ports, is_contract_name};
use crate::dut::port_names::compute_similarity;
use crate::dut::{BuiltDut, Port, PortDirection, TieValue};
use anyhow::{Context, Result, bail, ensure};
use pto_cosim::isa::BlockKind;
use pto_cosim::profile::{ConnectionProfile, ResetPolarity, format_similar_outputs};
use pto_cosim::protocol::{DutInterface, OptionalPorts, PortSpec, iter_contract_ports};
use pto_cosim::stimulus::Options;

/// The name similarity from which an unmatched output resembles a contract port: of any width, and of that
/// port's width.
const MIN_SIMILARITY: [f64; 2] = [0.7, 0.4];

/// Sets the fields of `connection` that a core's `ports` determine. A decoder's ports change nothing.
pub fn describe_connection(ports: &[Port], connection: &mut ConnectionProfile) {
    let Ok(interface) = check_core_ports(ports) else { return };
    let names = ports.iter().map(|port| (port.name.clone(), port.get_design_name()));
    // The AXI signals keep their standard names, so they are not listed.
    let is_listed = |name: &str| iter_contract_ports().any(|spec| spec.name == name);
    connection.port_names = names.filter(|(name, own)| name != own && is_listed(name)).collect();
    connection.axi = interface.axi;
    let is_active_high = ports.iter().any(|port| port.is_inverted);
    connection.reset_polarity = if is_active_high { ResetPolarity::High } else { ResetPolarity::Low };
    let format_tie =
        |port: &Port| Some((port.get_design_name(), TieValue::Number(port.tie.clone()?).to_string()));
    connection.ties = ports.iter().filter_map(format_tie).collect();
    connection.has_checkpoints = !interface.has_tile_writes;
    let groups = interface.list_absent_ports().into_iter();
    connection.absent_ports =
        groups.map(|group| (group, list_similar_outputs(ports, group, interface.beat_bytes))).collect();
}

/// Returns the outputs among `ports` that are not in the contract and resemble an output of `group`.
fn list_similar_outputs(ports: &[Port], group: OptionalPorts, beat_bytes: usize) -> Vec<String> {
    let is_similar = |port: &Port, spec: &PortSpec| {
        let min_similarity = MIN_SIMILARITY[usize::from(port.width == spec.get_width(beat_bytes))];
        PortDirection::from_contract_name(spec.name) == port.direction
            && compute_similarity(&port.get_design_name(), spec.name) >= min_similarity
    };
    let unmatched =
        ports.iter().filter(|port| port.direction == PortDirection::Output && !is_contract_name(&port.name));
    let similar = unmatched.filter(|port| group.get_specs().iter().any(|spec| is_similar(port, spec)));
    similar.map(Port::get_design_name).collect()
}

/// Returns `options` with the `address_bits` of `interface`, unless they have their own.
pub fn limit_address_bits(options: &Options, interface: &DutInterface) -> Options {
    let port_bits = Some(interface.get_address_bits() as u32).filter(|&bit_count| bit_count < 64);
    Options { address_bits: options.address_bits.or(port_bits), ..options.clone() }
}

/// Checks a core's `ports` against the port contract, and checks that they suit the stimulus `options`.
pub fn check_connection(ports: &[Port], options: &Options) -> Result<()> {
    let interface = check_core_ports(ports)?;
    ensure!(
        interface.has_tile_writes || interface.has_read_back || options.allows_operation(BlockKind::Tstore),
        "no result can be observed: the DUT has no tw_* ports and no peek_* ports, and the stimulus options exclude TSTORE"
    );
    let (options, port_bits) = (limit_address_bits(options, &interface), interface.get_address_bits());
    if let Some(bit_count) = options.address_bits.filter(|&bit_count| bit_count as usize > port_bits) {
        bail!("[stimulus] address_bits is {bit_count}, but the DUT has an address port of {port_bits} bits");
    }
    options.validate().context("[stimulus] does not suit the DUT's address ports")
}

/// Prints a warning for each optional group of ports that `built` may have under other names.
pub fn warn_of_similar_outputs(built: &BuiltDut) {
    let mut connection = ConnectionProfile::default();
    describe_connection(&built.ports, &mut connection);
    for (group, outputs) in connection.absent_ports.iter().filter(|(_, outputs)| !outputs.is_empty()) {
        let (top, pattern) = (&built.top, group.get_pattern());
        print_diagnostic!("warning: {top} has no {pattern}. {}", format_similar_outputs(outputs));
    }
}
