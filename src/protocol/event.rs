//! The events that a monitor observes at a DUT's ports.
//!
//! A monitor of a four-state simulation reports an X or Z in a field that is always compared as
//! [`ProtocolViolation::UnknownBit`]. For every other field the event has a zero in place of the bit and an
//! `unknown` member, because only the scoreboard knows whether the bit is compared.

use super::{PortCommand, RetirePayload};
use crate::isa::TileName;
use crate::profile::Units;
use std::fmt::{self, Display};

/// One transfer or condition at a DUT's ports.
///
/// Within a cycle, a monitor reports the command first, then tile writes and memory requests, then the
/// retirement.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// `unit_disable_i` has this value from the next reset on. Only passive checking needs this event.
    DisabledUnits(Units),
    /// A reset ended.
    Reset {
        /// `contract_o`.
        contract: u8,
    },
    /// The DUT accepted a command.
    Command {
        /// `cmd_tag_i`.
        tag: u8,
        /// The other command ports.
        command: PortCommand,
    },
    /// A PE wrote a beat to tile storage.
    TileWrite(TileWrite<'a>),
    /// The memory accepted a request.
    MemoryRequest(MemoryRequest<'a>),
    /// The memory responded to a read, a probe or a compare-and-swap.
    MemoryResponse {
        /// The index of the PE.
        pe: usize,
        /// `mem_rsp_data_i`: one beat.
        data: &'a [u8],
        /// The mask of the X and Z bits of `data`.
        unknown: Option<&'a [u8]>,
    },
    /// `ret_valid_o` is high for a retirement for the first time, whether or not `ret_ready_i` is high.
    Retirement(&'a RetirePayload, UnknownRetireFields),
    /// The DUT accepted a read-back request.
    ReadBackRequest(ReadBackRequest),
    /// `peek_rsp_valid_o` is high.
    ReadBackResponse(ReadBackResponse<'a>),
    /// The DUT violated a rule that the monitor or the watchdog detects.
    Violation(ProtocolViolation<'a>),
    /// The test ended.
    EndOfTest {
        /// `contract_o`, if the monitor sampled it.
        contract: Option<u8>,
    },
}

/// One beat on a PE's tile-write tap.
#[derive(Clone, Copy, Debug, Default)]
pub struct TileWrite<'a> {
    /// The index of the writing PE.
    pub pe: usize,
    /// `tw_tag_o`.
    pub tag: u8,
    /// `tw_dest_o`.
    pub destination: usize,
    /// `tw_offset_o`.
    pub offset: usize,
    /// `tw_mask_o`.
    pub mask: u128,
    /// `tw_data_o`: one beat.
    pub data: &'a [u8],
    /// The mask of the X and Z bits of `data`.
    pub unknown_data: Option<&'a [u8]>,
    /// The name of the first of `tw_dest_o`, `tw_offset_o` and `tw_mask_o` that has an X or Z bit.
    pub unknown_port: Option<&'static str>,
}

/// The fields common to a memory read and a memory write.
#[derive(Clone, Copy, Debug)]
pub struct MemoryAccess {
    /// The index of the requesting PE.
    pub pe: usize,
    /// `mem_req_tag_o`.
    pub tag: u8,
    /// `mem_req_order_o`.
    pub order: u8,
    /// `mem_req_addr_o`.
    pub address: u64,
}

/// A request on a memory channel.
#[derive(Clone, Copy, Debug)]
pub enum MemoryRequest<'a> {
    /// A read of one beat.
    Read(MemoryAccess),
    /// A write to one beat.
    Write {
        /// The PE, tag, ordering and address.
        access: MemoryAccess,
        /// `mem_req_strb_o`.
        strobes: &'a [u8],
        /// `mem_req_data_o`.
        data: &'a [u8],
        /// The mask of the X and Z bits of `data`.
        unknown: Option<&'a [u8]>,
    },
    /// A conditional write to one element, which is answered with the beat's previous contents.
    Swap(SwapRequest<'a>),
    /// A query of the permissions of a range.
    Probe {
        /// The index of the requesting PE.
        pe: usize,
        /// `mem_req_addr_o`.
        address: u64,
        /// `mem_req_len_o`.
        length: u64,
        /// Whether the probe is for writing.
        write: bool,
    },
}

/// A write with `mem_req_cas_o` high.
#[derive(Clone, Copy, Debug)]
pub struct SwapRequest<'a> {
    /// The PE, tag, ordering and address.
    pub access: MemoryAccess,
    /// `mem_req_strb_o`.
    pub strobes: &'a [u8],
    /// `mem_req_data_o`.
    pub data: &'a [u8],
    /// `mem_req_cmp_o`.
    pub compare: &'a [u8],
    /// The mask of the bits that are X or Z in `data` or in `compare`.
    pub unknown: Option<&'a [u8]>,
}

/// The retirement ports that have an X or Z bit, among those that are compared only for some commands.
#[derive(Clone, Copy, Debug, Default)]
pub struct UnknownRetireFields {
    /// `ret_address_o`.
    pub address: bool,
    /// `ret_form_o`.
    pub form: bool,
    /// `ret_fields_o`.
    pub fields: bool,
}

/// A request on the read-back port.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ReadBackRequest {
    /// `peek_tile_i`.
    pub tile: u8,
    /// `peek_offset_i`.
    pub offset: u32,
}

impl Display for ReadBackRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at offset {:#x}", TileName::from_selector(self.tile), self.offset)
    }
}

/// A response on the read-back port.
#[derive(Clone, Copy, Debug)]
pub struct ReadBackResponse<'a> {
    /// `peek_rsp_desc_o`.
    pub descriptor: u128,
    /// `peek_rsp_data_o`: one beat for each PE.
    pub data: &'a [u8],
    /// The mask of the X and Z bits of `data`.
    pub unknown: Option<&'a [u8]>,
}

/// A violation of the port contract that is not visible in the transfers alone.
#[derive(Clone, Copy, Debug)]
pub enum ProtocolViolation<'a> {
    /// A port that is always compared has an X or Z bit.
    UnknownBit {
        /// The PE whose lane has the bit.
        pe: Option<usize>,
        /// The name of the port.
        port: &'a str,
    },
    /// A `valid` or its payload changed before `ready` was high.
    UnstablePayload {
        /// The PE whose channel changed.
        pe: Option<usize>,
        /// The name of the `valid` port.
        port: &'a str,
    },
    /// The DUT has no `mem_req_len_o`, and this PE requested a probe.
    ProbeWithoutLength(usize),
    /// The DUT made no progress until the testbench raised the `ready` port with this name.
    ValidWaitsForReady(&'a str),
    /// The testbench's watchdog expired.
    Timeout {
        /// The event that was due, and the limit.
        expected: &'a str,
        /// What happened instead.
        actual: &'a str,
    },
}
