//! An AXI4 slave with protocol checks, as `docs/axi.md` describes it. It knows nothing of a simulator's pins.
//!
//! In each cycle, drive [`AxiSlave::get_outputs`] to the master, and pass the master's signals to
//! [`AxiSlave::sample_port`]. The slave performs the accesses on an [`AxiMemory`], which is the scoreboard in
//! lockstep, or a plain [`Memory`](crate::model::Memory).

mod burst;
mod checker;
mod exclusive;
mod interface;
mod memory;
mod read_channels;
mod signals;
mod slave;
#[cfg(test)]
mod tests;
mod timing;
mod write_channels;

pub use burst::{Burst, BurstType, PAGE_BYTES};
pub use checker::check_reset;
pub use interface::{AxiInterface, AxiSignal};
pub use memory::AxiMemory;
pub use signals::{
    AddressPayload, MAX_DATA_BYTES, MasterSignals, ReadBeat, Response, SlaveSignals, WriteBeat, WriteResponse,
};
pub use slave::{AxiSlave, ForcedStalls};
