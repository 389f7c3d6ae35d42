//! The signals of an AXI4 port, and the parameters that a master chooses.

use crate::isa::{PES, PeMask};
use serde::{Deserialize, Serialize};

/// The parameters of a DUT's AXI ports, which are the same for each port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AxiInterface {
    /// 1 for a shared port, or one for each PE.
    pub port_count: usize,
    /// The width of `AWADDR` and `ARADDR`, whichever is narrower.
    pub address_bits: usize,
    /// The width of `WDATA` and `RDATA` in bytes: a power of two up to 128.
    pub data_bytes: usize,
    /// A read must be within an aligned block of this size that holds a byte of its footprint.
    pub read_granule_bytes: usize,
    /// Whether the DUT has `RRESP`.
    pub has_read_status: bool,
    /// Whether the DUT has `BRESP`.
    pub has_write_status: bool,
}

impl AxiInterface {
    /// Returns the PEs whose accesses use `port`.
    pub fn get_pes(&self, port: usize) -> PeMask {
        if self.port_count == PES { PeMask(1 << port) } else { PeMask::ALL }
    }

    /// Returns the PE that owns `port`, or `None` if the port is shared.
    pub fn get_owner(&self, port: usize) -> Option<usize> {
        (self.port_count == PES).then_some(port)
    }
}

/// A signal that the testbench drives or samples. It formats as its standard name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray, strum::EnumCount)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "the AXI specification defines the signals")]
#[rustfmt::skip]
pub enum AxiSignal {
    AwValid, AwReady, AwId, AwAddr, AwLen, AwSize, AwBurst, AwLock, AwCache, AwProt, AwQos, AwRegion,
    WValid, WReady, WData, WStrb, WLast,
    BValid, BReady, BId, BResp,
    ArValid, ArReady, ArId, ArAddr, ArLen, ArSize, ArBurst, ArLock, ArCache, ArProt, ArQos, ArRegion,
    RValid, RReady, RId, RData, RResp, RLast,
}

impl AxiSignal {
    /// Every signal, in order of discriminant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
    /// The number of signals.
    pub const COUNT: usize = <Self as strum::EnumCount>::COUNT;

    /// Returns whether the master drives the signal.
    pub fn is_output(self) -> bool {
        use AxiSignal::*;
        !matches!(
            self,
            AwReady | WReady | ArReady | BValid | BId | BResp | RValid | RId | RData | RResp | RLast
        )
    }

    /// Returns whether every port must have the signal. The others have the specification's default values.
    pub fn is_required(self) -> bool {
        use AxiSignal::*;
        matches!(self, AwValid | AwReady | AwAddr | WValid | WReady | WData | BValid | BReady)
            || matches!(self, ArValid | ArReady | ArAddr | RValid | RReady | RData)
    }

    /// Returns the signal's width, or `None` if the master chooses it.
    pub fn get_fixed_bits(self) -> Option<usize> {
        use AxiSignal::*;
        match self {
            AwId | AwAddr | WData | WStrb | BId | ArId | ArAddr | RId | RData => None,
            AwLen | ArLen => Some(8),
            AwCache | AwQos | AwRegion | ArCache | ArQos | ArRegion => Some(4),
            AwSize | AwProt | ArSize | ArProt => Some(3),
            AwBurst | ArBurst | BResp | RResp => Some(2),
            _ => Some(1),
        }
    }

    /// Returns the signal's name in the port contract: `axi_awvalid_o`, or `axi2_awvalid_o` on the separate port
    /// of PE 2.
    pub fn get_port_name(self, separate_port: Option<usize>) -> String {
        let index = separate_port.map(|index| index.to_string()).unwrap_or_default();
        format!("axi{index}_{self}_{}", if self.is_output() { 'o' } else { 'i' })
    }

    /// Iterates over the names of all AXI ports of the port contract.
    pub fn iter_port_names() -> impl Iterator<Item = String> {
        let ports = std::iter::once(None).chain((0..PES).map(Some));
        ports.flat_map(|port| Self::ALL.iter().map(move |signal| signal.get_port_name(port)))
    }
}
