//! The names and widths of a DUT's ports.

use crate::axi::AxiInterface;
use crate::isa::PES;
use serde::{Deserialize, Serialize};

/// The maximum beat width in bytes.
pub const MAX_BEAT_BYTES: usize = 128;

/// The minimum width of an address.
pub const MIN_ADDRESS_BITS: usize = 24;

/// Returns whether a DUT may have a beat width of `beat_bytes`.
pub fn is_valid_beat_width(beat_bytes: usize) -> bool {
    beat_bytes.is_power_of_two() && (8..=MAX_BEAT_BYTES).contains(&beat_bytes)
}

/// A group of ports that a DUT has either completely or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum OptionalPorts {
    /// [`VersionPorts`].
    Version,
    /// [`FaultAddressPorts`].
    FaultAddress,
    /// [`DescriptorPorts`].
    Descriptors,
    /// [`TileWritePorts`].
    TileWrites,
    /// [`DecodedPorts`].
    Decoded,
    /// [`ReadBackPorts`].
    ReadBack,
    /// [`ProbePorts`].
    Probes,
}

impl OptionalPorts {
    /// Every group.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Returns the ports of the group.
    pub fn get_specs(self) -> &'static [PortSpec] {
        match self {
            Self::Version => VersionPorts::ALL,
            Self::FaultAddress => FaultAddressPorts::ALL,
            Self::Descriptors => DescriptorPorts::ALL,
            Self::TileWrites => TileWritePorts::ALL,
            Self::Decoded => DecodedPorts::ALL,
            Self::ReadBack => ReadBackPorts::ALL,
            Self::Probes => ProbePorts::ALL,
        }
    }

    /// Returns the names of the ports in short form, for messages.
    pub fn get_pattern(self) -> &'static str {
        match self {
            Self::TileWrites => "tw_*",
            Self::Decoded => "ret_form_o, ret_fields_o",
            Self::ReadBack => "peek_*",
            single => single.get_specs()[0].name,
        }
    }
}

/// The number of slots of `ret_dest_o` in the latest version of the contract.
pub const MAX_DESTINATIONS: usize = 3;

/// A version of the port contract.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ContractVersion {
    /// Two destinations, and no optional unit.
    #[default]
    V1,
    /// Three destinations, and the block kinds of the optional units.
    V2,
}

impl ContractVersion {
    /// Returns the value of `contract_o`, which is also the version of a log.
    pub const fn to_code(self) -> u8 {
        match self {
            Self::V1 => 1,
            Self::V2 => 2,
        }
    }

    /// Returns the version with `code`, if there is one.
    pub fn from_code(code: u64) -> Option<Self> {
        [Self::V1, Self::V2].into_iter().find(|version| u64::from(version.to_code()) == code)
    }

    /// Returns `spec`, which is an entry of the port table, with its width in this version.
    #[inline]
    pub fn resize_port(self, spec: PortSpec) -> PortSpec {
        match (self, spec.name) {
            (Self::V2, "ret_dest_o") => PortSpec { lane_count: MAX_DESTINATIONS, ..spec },
            (Self::V2, "tw_dest_o") => PortSpec { fixed_bits: 2, ..spec },
            _ => spec,
        }
    }
}

/// The parameters of the port contract that a DUT chooses. The default has the ports that a log has unless its
/// header says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DutInterface {
    /// The version of the contract.
    pub version: ContractVersion,
    /// The beat width in bytes.
    pub beat_bytes: usize,
    /// Whether the DUT has the [`DecodedPorts`].
    pub has_decoded_ports: bool,
    /// Whether the DUT has the [`ReadBackPorts`].
    pub has_read_back: bool,
    /// Whether the DUT has the [`SwapPorts`].
    pub has_swap_ports: bool,
    /// Whether the DUT has the [`UnitPorts`].
    pub has_unit_disable: bool,
    /// Whether the DUT has the [`VersionPorts`].
    pub has_version_port: bool,
    /// Whether the DUT has the [`DescriptorPorts`].
    pub has_descriptors: bool,
    /// Whether the DUT has the [`TileWritePorts`].
    pub has_tile_writes: bool,
    /// The width of `ret_address_o`, if the DUT has that port.
    pub fault_address_bits: Option<usize>,
    /// The width of one PE's memory address.
    pub memory_address_bits: usize,
    /// Whether the DUT has the [`ProbePorts`].
    pub has_probes: bool,
    /// The AXI ports, which replace the [`MemoryPorts`].
    pub axi: Option<AxiInterface>,
}

impl Default for DutInterface {
    fn default() -> Self {
        Self {
            version: ContractVersion::V1,
            beat_bytes: 0,
            has_decoded_ports: false,
            has_read_back: false,
            has_swap_ports: false,
            has_unit_disable: false,
            has_version_port: true,
            has_descriptors: true,
            has_tile_writes: true,
            fault_address_bits: Some(64),
            memory_address_bits: 64,
            has_probes: true,
            axi: None,
        }
    }
}

impl DutInterface {
    /// Returns whether the DUT has the ports of `group`.
    pub fn has_ports(&self, group: OptionalPorts) -> bool {
        match group {
            OptionalPorts::Version => self.has_version_port,
            OptionalPorts::FaultAddress => self.fault_address_bits.is_some(),
            OptionalPorts::Descriptors => self.has_descriptors,
            OptionalPorts::TileWrites => self.has_tile_writes,
            OptionalPorts::Decoded => self.has_decoded_ports,
            OptionalPorts::ReadBack => self.has_read_back,
            OptionalPorts::Probes => self.has_probes,
        }
    }

    /// Returns whether the widths of the DUT's ports are those of version 1, which has no optional unit.
    pub fn rules_out_units(&self) -> bool {
        self.version == ContractVersion::V1 && (self.has_descriptors || self.has_tile_writes)
    }

    /// Returns the groups of ports that the DUT does not have.
    pub fn list_absent_ports(&self) -> Vec<OptionalPorts> {
        OptionalPorts::ALL.iter().copied().filter(|&group| !self.has_ports(group)).collect()
    }

    /// Returns the width of the DUT's narrowest address port.
    pub fn get_address_bits(&self) -> usize {
        self.memory_address_bits.min(self.fault_address_bits.unwrap_or(64))
    }

    /// Returns the width that the DUT's port `spec` must have.
    pub fn get_port_width(&self, spec: &PortSpec) -> usize {
        match spec.name {
            "mem_req_addr_o" => spec.lane_count * self.memory_address_bits,
            "ret_address_o" => self.fault_address_bits.unwrap_or(spec.fixed_bits),
            _ => self.version.resize_port(*spec).get_width(self.beat_bytes),
        }
    }

    /// Returns the names of the checks whose optional ports the DUT does not have.
    pub fn list_skipped_checks(&self) -> Vec<&'static str> {
        let checks = [("decoded fields", self.has_decoded_ports), ("read-back", self.has_read_back)];
        checks.into_iter().filter(|(_, has_ports)| !has_ports).map(|(check, _)| check).collect()
    }
}

/// One port: a packed vector of `lane_count` lanes of equal width.
#[derive(Clone, Copy, Debug)]
pub struct PortSpec {
    /// The port's name, which ends in `_o` for an output.
    pub name: &'static str,
    /// The number of lanes: one for each PE or destination, or else 1.
    pub lane_count: usize,
    /// The width of a lane in bits, or 0 if it depends on the beat width.
    pub fixed_bits: usize,
    /// The bits of a lane for each byte of a beat.
    bits_per_beat_byte: usize,
}

impl PortSpec {
    /// Returns the width of one lane in bits.
    #[inline]
    pub const fn get_lane_bits(&self, beat_bytes: usize) -> usize {
        self.fixed_bits + self.bits_per_beat_byte * beat_bytes
    }

    /// Returns the width of the port in bits.
    pub const fn get_width(&self, beat_bytes: usize) -> usize {
        self.lane_count * self.get_lane_bits(beat_bytes)
    }
}

/// Defines a struct with one field for each port. A row is `name: (lane count, fixed bits, bits per beat byte)`.
macro_rules! define_port_groups {
    ($($(#[$doc:meta])* $group:ident { $($port:ident: ($lanes:expr, $fixed:expr, $per_byte:expr),)* })*) => {
        /// Returns every port of the contract, mandatory or optional.
        pub fn iter_contract_ports() -> impl Iterator<Item = &'static PortSpec> {
            [$($group::ALL),*].into_iter().flatten()
        }
    $(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $group<T = PortSpec> {
            $(#[doc = concat!("The entry for `", stringify!($port), "`.")] pub $port: T,)*
        }

        impl $group {
            /// The ports of the group, by name.
            pub const SPECS: Self = Self {$(
                $port: PortSpec {
                    name: stringify!($port),
                    lane_count: $lanes,
                    fixed_bits: $fixed,
                    bits_per_beat_byte: $per_byte,
                },
            )*};
            /// The ports of the group, as a list.
            pub const ALL: &[PortSpec] = &[$(Self::SPECS.$port),*];

            /// Returns the handle that `find_port` gives for each port name, or `None` if one is missing.
            pub fn bind_ports<T>(find_port: impl Fn(&str) -> Option<T>) -> Option<$group<T>> {
                Some($group { $($port: find_port(stringify!($port))?,)* })
            }
        }
    )*};
}

define_port_groups! {
    /// The mandatory ports, with their widths in version 1.
    CorePorts {
        clk_i: (1, 1, 0),
        rst_ni: (1, 1, 0),
        cmd_valid_i: (1, 1, 0),
        cmd_ready_o: (1, 1, 0),
        cmd_tag_i: (1, 8, 0),
        cmd_kind_i: (1, 2, 0),
        cmd_arg_i: (1, 16, 0),
        cmd_data_i: (1, 64, 0),
        ret_valid_o: (1, 1, 0),
        ret_ready_i: (1, 1, 0),
        ret_tag_o: (1, 8, 0),
        ret_outcome_o: (1, 4, 0),
        ret_commit_o: (1, 1, 0),
        ret_flags_o: (1, 5, 0),
        ret_block_o: (1, 16, 0),
    }
    /// The native memory port, which a DUT with an AXI port does not have.
    MemoryPorts {
        mem_req_valid_o: (PES, 1, 0),
        mem_req_ready_i: (PES, 1, 0),
        mem_req_tag_o: (PES, 8, 0),
        mem_req_op_o: (PES, 2, 0),
        mem_req_order_o: (PES, 2, 0),
        mem_req_addr_o: (PES, 64, 0),
        mem_req_strb_o: (PES, 0, 2),
        mem_req_data_o: (PES, 0, 8),
        mem_rsp_valid_i: (PES, 1, 0),
        mem_rsp_data_i: (PES, 0, 8),
    }
    /// The optional length of a probe.
    ProbePorts {
        mem_req_len_o: (PES, 20, 0),
    }
    /// The optional version of the port contract.
    VersionPorts {
        contract_o: (1, 8, 0),
    }
    /// The optional fault address.
    FaultAddressPorts {
        ret_address_o: (1, 64, 0),
    }
    /// The optional descriptors of published tiles.
    DescriptorPorts {
        ret_dest_o: (2, 128, 0),
    }
    /// The optional tap on writes to tile storage.
    TileWritePorts {
        tw_valid_o: (PES, 1, 0),
        tw_tag_o: (PES, 8, 0),
        tw_dest_o: (PES, 1, 0),
        tw_offset_o: (PES, 18, 0),
        tw_mask_o: (PES, 0, 1),
        tw_data_o: (PES, 0, 8),
    }
    /// The optional decoded fields.
    DecodedPorts {
        ret_form_o: (1, 7, 0),
        ret_fields_o: (1, 32, 0),
    }
    /// The optional read-back port.
    ReadBackPorts {
        peek_valid_i: (1, 1, 0),
        peek_ready_o: (1, 1, 0),
        peek_tile_i: (1, 7, 0),
        peek_offset_i: (1, 18, 0),
        peek_rsp_valid_o: (1, 1, 0),
        peek_rsp_desc_o: (1, 128, 0),
        peek_rsp_data_o: (PES, 0, 8),
    }
    /// The optional ports that make a write a compare-and-swap.
    SwapPorts {
        mem_req_cas_o: (PES, 1, 0),
        mem_req_cmp_o: (PES, 0, 8),
    }
    /// The optional input that disables units.
    UnitPorts {
        unit_disable_i: (1, 2, 0),
    }
}
