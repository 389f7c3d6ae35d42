//! The port contract of `docs/ports.md`: the port table, the wire encodings, and the [`Event`]s that a monitor
//! reports to the [scoreboard](crate::scoreboard).

pub(crate) mod encoding;
mod event;
mod handshake;
mod ports;

pub(crate) use encoding::extract_permitted_count;
pub use encoding::{NO_FORM, PortCommand, RetirePayload};
pub use event::{
    Event, MemoryAccess, MemoryRequest, ProtocolViolation, ReadBackRequest, ReadBackResponse, SwapRequest,
    TileWrite, UnknownRetireFields,
};
pub use handshake::{RequestHandshake, RetirementHandshake};
pub use ports::{
    ContractVersion, CorePorts, DecodedPorts, DescriptorPorts, DutInterface, FaultAddressPorts,
    MAX_BEAT_BYTES, MAX_DESTINATIONS, MIN_ADDRESS_BITS, MemoryPorts, OptionalPorts, PortSpec, ProbePorts,
    ReadBackPorts, SwapPorts, TileWritePorts, UnitPorts, VersionPorts, is_valid_beat_width,
    iter_contract_ports,
};

/// The maximum number of commands in flight in a DUT.
pub const MAX_IN_FLIGHT: usize = 16;
/// The minimum number of cycles for which `rst_ni` is low.
pub const RESET_CYCLES: u16 = 4;
/// The number of idle cycles at the end of a test, which expose late or repeated DUT outputs.
pub const END_OF_TEST_IDLE_CYCLES: u64 = 64;
