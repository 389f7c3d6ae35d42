//! Derives the parameters of a DUT's AXI ports from their widths, and checks the ports.

use crate::dut::Port;
use anyhow::{Result, ensure};
use pto_cosim::axi::{AxiInterface, AxiSignal, MAX_DATA_BYTES};
use pto_cosim::isa::PES;
use pto_cosim::protocol::MIN_ADDRESS_BITS;

/// How a DUT declares its AXI ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AxiLayout {
    /// One port for all PEs.
    Shared,
    /// Each signal is a packed vector with a lane for each PE.
    Packed,
    /// Each PE has its own signals.
    Separate,
}

impl AxiLayout {
    /// Returns the layout of `ports`, or `None` if they have no AXI signal.
    pub fn from_ports(ports: &[Port]) -> Option<Self> {
        let has_signals = |layout: Self| {
            AxiSignal::ALL
                .iter()
                .any(|&signal| (0..PES).any(|port| layout.find_port(ports, signal, port).is_some()))
        };
        if has_signals(Self::Separate) {
            Some(Self::Separate)
        } else if Self::Shared.get_signal_bits(ports, AxiSignal::AwValid) == Some(PES) {
            Some(Self::Packed)
        } else {
            has_signals(Self::Shared).then_some(Self::Shared)
        }
    }

    pub fn count_ports(self) -> usize {
        if self == Self::Shared { 1 } else { PES }
    }

    /// Returns the number of AXI ports in one signal of the DUT.
    pub fn count_lanes(self) -> usize {
        if self == Self::Packed { PES } else { 1 }
    }

    /// Returns the contract's name of the DUT port that carries `signal` of AXI port `port`.
    pub fn get_port_name(self, signal: AxiSignal, port: usize) -> String {
        signal.get_port_name((self == Self::Separate).then_some(port))
    }

    pub fn find_port(self, ports: &[Port], signal: AxiSignal, port: usize) -> Option<&Port> {
        let name = self.get_port_name(signal, port);
        ports.iter().find(|port| port.name == name)
    }

    /// Returns the width of `signal` on the first AXI port that has it.
    fn get_signal_bits(self, ports: &[Port], signal: AxiSignal) -> Option<usize> {
        let port = (0..self.count_ports()).find_map(|port| self.find_port(ports, signal, port))?;
        Some(port.width / self.count_lanes())
    }

    /// Derives the interface from `ports`, without checking them. `tile_beat_bytes` is the beat width of the tap or
    /// the read-back port.
    pub fn infer_interface(self, ports: &[Port], tile_beat_bytes: Option<usize>) -> AxiInterface {
        let get_bits = |signal| self.get_signal_bits(ports, signal);
        let data_bytes = get_bits(AxiSignal::WData).or(get_bits(AxiSignal::RData)).unwrap_or(64) / 8;
        let address_bits = [AxiSignal::AwAddr, AxiSignal::ArAddr].into_iter().filter_map(get_bits).min();
        AxiInterface {
            port_count: self.count_ports(),
            address_bits: address_bits.unwrap_or(64),
            data_bytes,
            read_granule_bytes: data_bytes.max(tile_beat_bytes.unwrap_or(0)),
            has_read_status: get_bits(AxiSignal::RResp).is_some(),
            has_write_status: get_bits(AxiSignal::BResp).is_some(),
        }
    }

    /// Checks the widths that the DUT chooses, and returns the name and the width of each port that it must have.
    pub fn list_required_ports(
        self,
        ports: &[Port],
        interface: &AxiInterface,
    ) -> Result<Vec<(String, usize)>> {
        use AxiSignal::{ArAddr, ArId, AwAddr, AwId, BId, RData, RId, WData, WStrb};
        let get_bits = |signal| self.get_signal_bits(ports, signal);
        let format_name = |signal| Port::add_design_names(ports, &self.get_port_name(signal, 0));
        let data_bytes = interface.data_bytes;
        ensure!(
            data_bytes.is_power_of_two() && data_bytes <= MAX_DATA_BYTES,
            "{} has {} bits, and must have a power of two from 8 to 1024",
            format_name(WData),
            get_bits(WData).unwrap_or(0)
        );
        for (signal, min_bits) in
            [(AwAddr, MIN_ADDRESS_BITS), (ArAddr, MIN_ADDRESS_BITS), (AwId, 1), (ArId, 1)]
        {
            let bits = get_bits(signal).unwrap_or(min_bits);
            ensure!(
                (min_bits..=64).contains(&bits),
                "{} has {bits} bits, and must have {min_bits} to 64",
                format_name(signal)
            );
        }
        let get_required_bits = |signal: AxiSignal| match signal {
            // A master that issues IDs must see them in its responses.
            BId | RId => get_bits(if signal == BId { AwId } else { ArId })
                .or(get_bits(signal).map(|bits| bits.min(64))),
            _ if !signal.is_required() && get_bits(signal).is_none() => None,
            WData | RData => Some(8 * data_bytes),
            WStrb => Some(data_bytes),
            _ => signal.get_fixed_bits().or(get_bits(signal)).or(Some(interface.address_bits)),
        };
        let signals = AxiSignal::ALL.iter().filter_map(|&signal| Some((signal, get_required_bits(signal)?)));
        let name_count = self.count_ports() / self.count_lanes();
        Ok(signals
            .flat_map(|(signal, bits)| {
                (0..name_count).map(move |port| (self.get_port_name(signal, port), bits * self.count_lanes()))
            })
            .collect())
    }
}
