//! Checks a DUT's ports against the port table, and finds their offsets in the pin buffer.

use super::axi_contract::AxiLayout;
use crate::dut::{Pin, Port, PortDirection, Simulation};
use crate::runner::decoder::DECODER_PORTS;
use anyhow::{Result, bail, ensure};
use pto_cosim::axi::AxiSignal;
use pto_cosim::protocol::{
    ContractVersion, CorePorts, DecodedPorts, DescriptorPorts, DutInterface, FaultAddressPorts,
    MIN_ADDRESS_BITS, MemoryPorts, OptionalPorts, PortSpec, ProbePorts, ReadBackPorts, SwapPorts,
    TileWritePorts, UnitPorts, VersionPorts, is_valid_beat_width, iter_contract_ports,
};

/// Derives the interface from `ports`, without checking them. The beat width is an arbitrary 32 bytes if
/// no port shows it.
fn infer_interface(ports: &[Port]) -> DutInterface {
    let find_port = |spec: &PortSpec| ports.iter().find(|port| port.name == spec.name);
    let data_ports = [
        MemoryPorts::SPECS.mem_rsp_data_i,
        TileWritePorts::SPECS.tw_data_o,
        ReadBackPorts::SPECS.peek_rsp_data_o,
    ];
    let beat_bytes = data_ports.iter().find_map(|spec| Some(find_port(spec)?.width / spec.get_width(1)));
    let axi = AxiLayout::from_ports(ports).map(|layout| layout.infer_interface(ports, beat_bytes));
    let has_any = |group: &[PortSpec]| group.iter().any(|spec| find_port(spec).is_some());
    // A port of an invalid width is reported against the full width.
    let get_address_bits = |spec: PortSpec| {
        let bit_count = find_port(&spec)?.width / spec.lane_count;
        Some(if (MIN_ADDRESS_BITS..64).contains(&bit_count) { bit_count } else { 64 })
    };
    let is_version_2 = [DescriptorPorts::SPECS.ret_dest_o, TileWritePorts::SPECS.tw_dest_o]
        .iter()
        .find_map(|&spec| Some(find_port(&spec)?.width == ContractVersion::V2.resize_port(spec).get_width(0)))
        .unwrap_or_else(|| has_any(SwapPorts::ALL) || has_any(UnitPorts::ALL));
    DutInterface {
        version: if is_version_2 { ContractVersion::V2 } else { ContractVersion::V1 },
        has_swap_ports: is_version_2 && has_any(SwapPorts::ALL),
        has_unit_disable: is_version_2 && has_any(UnitPorts::ALL),
        beat_bytes: beat_bytes.unwrap_or(32),
        has_decoded_ports: has_any(DecodedPorts::ALL),
        has_read_back: has_any(ReadBackPorts::ALL),
        has_version_port: has_any(VersionPorts::ALL),
        has_descriptors: has_any(DescriptorPorts::ALL),
        has_tile_writes: has_any(TileWritePorts::ALL),
        fault_address_bits: get_address_bits(FaultAddressPorts::SPECS.ret_address_o),
        memory_address_bits: axi
            .map(|axi| axi.address_bits)
            .or(get_address_bits(MemoryPorts::SPECS.mem_req_addr_o))
            .unwrap_or(64),
        has_probes: has_any(ProbePorts::ALL),
        axi,
    }
}

/// Checks `ports` against the port contract. The error lists every missing or incorrect port.
pub fn check_core_ports(ports: &[Port]) -> Result<DutInterface> {
    let interface @ DutInterface { beat_bytes, .. } = infer_interface(ports);
    ensure!(
        is_valid_beat_width(beat_bytes),
        "{} has beats of {beat_bytes} bytes, and must have four of 8, 16, 32, 64 or 128 bytes",
        Port::add_design_names(
            ports,
            if interface.axi.is_some() { "tw_data_o or peek_rsp_data_o" } else { "mem_rsp_data_i" }
        )
    );
    let groups = OptionalPorts::ALL.iter().filter(|&&group| interface.has_ports(group));
    let other_groups = [
        (MemoryPorts::ALL, interface.axi.is_none()),
        (SwapPorts::ALL, interface.has_swap_ports),
        (UnitPorts::ALL, interface.has_unit_disable),
    ];
    let other_specs =
        other_groups.into_iter().filter(|&(_, is_present)| is_present).flat_map(|(specs, _)| specs);
    let specs = CorePorts::ALL.iter().chain(groups.flat_map(|group| group.get_specs())).chain(other_specs);
    let mut required: Vec<_> =
        specs.map(|spec| (spec.name.to_owned(), interface.get_port_width(spec))).collect();
    if let Some((layout, axi)) = AxiLayout::from_ports(ports).zip(interface.axi) {
        let mut native_specs = [MemoryPorts::ALL, ProbePorts::ALL, SwapPorts::ALL].into_iter().flatten();
        if let Some(spec) = native_specs.find(|spec| ports.iter().any(|port| port.name == spec.name)) {
            bail!("the DUT has both an AXI port and {}, and must have one kind of memory port", spec.name);
        }
        required.extend(layout.list_required_ports(ports, &axi)?);
    }
    Port::check_required(ports, required)?;
    Ok(interface)
}

/// Returns whether `name` is a port of a core in the port contract.
pub fn is_contract_name(name: &str) -> bool {
    iter_contract_ports().any(|spec| spec.name == name)
        || name.starts_with("axi") && AxiSignal::iter_port_names().any(|axi_name| axi_name == name)
}

/// Returns whether the input `name` is in the port contract of a core or, if `is_core` is false, of a decoder.
pub fn is_driven_input(name: &str, is_core: bool) -> bool {
    match is_core {
        true => is_contract_name(name),
        false => {
            name == CorePorts::SPECS.clk_i.name || DECODER_PORTS.iter().any(|(driven, _)| *driven == name)
        }
    }
}

/// Returns the names of the inputs that are tied to zero because neither the testbench nor `[design.tie]` gives
/// them a value.
pub fn list_tied_off_inputs(ports: &[Port], is_core: bool) -> Vec<String> {
    let inputs = ports.iter().filter(|port| port.direction == PortDirection::Input && port.tie.is_none());
    inputs.filter(|port| !is_driven_input(&port.name, is_core)).map(Port::get_design_name).collect()
}

/// The offsets of a DUT's ports in the pin buffer.
#[derive(Clone, Copy, Debug)]
pub struct BoundPorts {
    pub interface: DutInterface,
    pub core: CorePorts<Pin>,
    /// `None` if the DUT has an AXI port.
    pub memory: Option<MemoryPorts<Pin>>,
    pub probes: Option<ProbePorts<Pin>>,
    pub version: Option<VersionPorts<Pin>>,
    pub fault_address: Option<FaultAddressPorts<Pin>>,
    pub descriptors: Option<DescriptorPorts<Pin>>,
    pub tile_writes: Option<TileWritePorts<Pin>>,
    pub decoded: Option<DecodedPorts<Pin>>,
    pub read_back: Option<ReadBackPorts<Pin>>,
    pub swap: Option<SwapPorts<Pin>>,
    pub units: Option<UnitPorts<Pin>>,
}

impl BoundPorts {
    /// Finds the ports of `simulation`, which must have passed [`check_core_ports`].
    pub fn new(simulation: &Simulation<'_>) -> Self {
        let find_pin = |name: &str| simulation.find_pin(name);
        let interface = infer_interface(simulation.ports());
        Self {
            interface,
            swap: SwapPorts::bind_ports(find_pin).filter(|_| interface.has_swap_ports),
            units: UnitPorts::bind_ports(find_pin).filter(|_| interface.has_unit_disable),
            core: CorePorts::bind_ports(find_pin).expect("the ports were checked"),
            memory: MemoryPorts::bind_ports(find_pin),
            probes: ProbePorts::bind_ports(find_pin),
            version: VersionPorts::bind_ports(find_pin),
            fault_address: FaultAddressPorts::bind_ports(find_pin),
            descriptors: DescriptorPorts::bind_ports(find_pin),
            tile_writes: TileWritePorts::bind_ports(find_pin),
            decoded: DecodedPorts::bind_ports(find_pin),
            read_back: ReadBackPorts::bind_ports(find_pin),
        }
    }

    /// Returns `contract_o`, or its expected value if the DUT does not have that port.
    pub fn read_contract(&self, pins: &[u8]) -> u8 {
        self.version.map_or(self.interface.version.to_code(), |ports| ports.contract_o.read_value(pins))
    }
}
