//! The model's input and output types, on which all other modules depend.

use super::{AlternativeFaults, Descriptor, MatrixOperands, Payload, Tile};
use crate::isa::{DataType, Fault, Flags, Hand, OpenBlock, PES, PeMask, TileName, Word};
use crate::profile::Units;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The access permissions of a memory range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permission {
    /// Loads are allowed.
    pub read: bool,
    /// Stores are allowed.
    pub write: bool,
}

/// One input to the model: a command, or a testbench action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Sets the permission of `size` bytes from `base`.
    Map {
        /// The first address.
        base: u64,
        /// The length of the range in bytes.
        size: u64,
        /// The new permission.
        permission: Permission,
    },
    /// Writes `bytes` at `address`, ignoring permissions.
    Mem {
        /// The address of the first byte.
        address: u64,
        /// The data.
        bytes: Vec<u8>,
    },
    /// Writes `value` to GPR `register` on the PEs in `pes`.
    Gpr {
        /// The PEs whose register is written.
        pes: PeMask,
        /// The number of the GPR. A write to GPR 0 is ignored.
        register: u8,
        /// The new value.
        value: u64,
    },
    /// Sends a command.
    Insn(Word),
    /// Frees the Local tile at `age` in `hand`.
    Release {
        /// The hand that holds the tile.
        hand: Hand,
        /// The index of the tile in `hand`, where 0 is the newest.
        age: u8,
    },
    /// Discards the open block, if there is one.
    Abort,
    /// Opens a preemption window: the next [`Reset`](Self::Reset) does not wait for the commands in between.
    /// The model executes those commands, and the reset undoes their stores, so that the model's state after the
    /// reset does not depend on the DUT's progress.
    Preempt(Preemption),
    /// Resets the core. Memory is preserved, except for the stores of a preemption window.
    Reset,
    /// Disables optional units for the whole test, so that their commands are `Unsupported`. It is the test's first
    /// step, and precedes the power-up reset.
    DisableUnits(Units),
}

/// The timing of a reset that preempts commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preemption {
    /// The maximum number of cycles from the start of the window to the falling edge of `rst_ni`.
    pub delay_cycles: u16,
    /// The number of cycles for which `rst_ni` is low, at least [`RESET_CYCLES`](crate::protocol::RESET_CYCLES).
    pub reset_cycles: u16,
}

/// The model's result for one step.
#[derive(Clone, Debug, Default)]
pub struct Retire {
    /// The fault that the step raised.
    pub fault: Option<Fault>,
    /// The address of a data fault, or 0.
    pub address: u64,
    /// Every fault that a DUT may report in place of `fault`, under `fault_priority = "any"`.
    pub alternative_faults: Option<Arc<AlternativeFaults>>,
    /// An instruction's index in the table of forms.
    pub form: Option<u8>,
    /// The form's fields, packed as the port contract specifies.
    pub fields: u32,
    /// The sticky flags after the step.
    pub flags: Flags,
    /// The block that is open after the step.
    pub block: Option<OpenBlock>,
    /// The effects of the block that the step committed.
    pub commit: Option<Arc<Commit>>,
    /// For a DUT with an AXI port, the effects that a block with a data fault would have had without that fault.
    pub attempt: Option<Arc<Commit>>,
    /// The unpublished Shared register that blocked the step's commit. The step then has no fault and no commit.
    pub waiting_register: Option<u8>,
}

/// An open block that cannot commit, because it reads a Shared register that was never published.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitingBlock {
    /// The block: a TSTORE, a TMOV or a TMATMUL form.
    pub block: OpenBlock,
    /// The number of the Shared register.
    pub register: u8,
}

impl std::fmt::Display for WaitingBlock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let operation = self.block.kind.get_name();
        let type_name = DataType::from_code(self.block.type_code).map_or("DTYPE_NONE", DataType::name);
        write!(f, "{operation} {type_name} is waiting for S{}, which was never published", self.register)
    }
}

/// The operands and effects of a committed block.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The kind and type code of the block.
    pub block: OpenBlock,
    /// The PEs that executed the block. Empty if the block was a no-op.
    pub mask: PeMask,
    /// `B.CATR`'s acquire (bit 1) and release (bit 0).
    pub memory_order: u8,
    /// The flags that this block raised, whether or not they were already set.
    pub raised_flags: Flags,
    /// The tiles read, in binding order, named as they were before the commit. A Local view replaces its parent.
    /// The Shared sources come last.
    pub sources: Vec<(TileName, Tile)>,
    /// The scalar operand on each PE, for an operation that has one.
    pub scalar: Option<[u64; PES]>,
    /// The tiles written, in binding order.
    pub destinations: Vec<Destination>,
    /// The memory ranges that the block loaded.
    pub loads: Vec<MemoryRun>,
    /// The memory ranges that the block stored, in the order in which the model stored them.
    pub stores: Vec<MemoryRun>,
    /// The concatenated data of `stores`.
    pub store_data: Vec<u8>,
    /// The number of defined elements that the block wrote or stored, summed over all PEs.
    pub element_count: u64,
    /// The number of products of a matrix block, or of lanes of an indexed block, on each PE. Otherwise 0.
    pub operation_count: u64,
    /// The operands of a matrix block, by role.
    pub matrix: Option<Arc<MatrixOperands>>,
}

impl Commit {
    /// Returns whether the block stores 4-bit elements.
    pub fn stores_half_bytes(&self) -> bool {
        let has_nibbles = self.sources.iter().any(|(_, tile)| tile.descriptor.get_element_bits() == 4);
        self.stores.iter().any(|run| has_nibbles || run.ends_in_nibble)
    }

    /// Iterates over `stores`, pairing each run with its data.
    pub fn iter_stores(&self) -> impl Iterator<Item = (&MemoryRun, &[u8])> {
        let mut rest = self.store_data.as_slice();
        self.stores.iter().map_while(move |run| Some((run, rest.split_off(..run.length as usize)?)))
    }
}

/// A tile that a block wrote.
#[derive(Clone, Debug)]
pub struct Destination {
    /// The tile's name after the commit.
    pub name: TileName,
    /// The tile contents that the block wrote. For a `B.ASSEMBLE` writer, this is the writer's tile, not the
    /// parent.
    pub written: Tile,
    /// The byte offset of `written` within a `B.ASSEMBLE` parent, or 0.
    pub offset: u32,
    /// The descriptor that became visible. `None` for a `B.ASSEMBLE` writer that is not LAST.
    pub published: Option<Descriptor>,
}

impl Destination {
    /// Iterates over the written payloads and their PE indices. A Shared tile yields only PE0's entry.
    pub fn iter_payloads(&self) -> impl Iterator<Item = (usize, &Payload)> {
        self.written.iter_payloads(self.name)
    }
}

/// A contiguous byte range of memory that one PE accesses. A run is never empty, and may wrap at 2^64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryRun {
    /// The address of the first byte.
    pub address: u64,
    /// The number of bytes.
    pub length: u32,
    /// The index of the PE that makes the access.
    pub pe: u8,
    /// Only the low nibble of the last byte is accessed.
    pub ends_in_nibble: bool,
}
