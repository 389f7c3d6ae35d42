//! The wire encodings of commands, retirements and descriptors.

use super::{MAX_DESTINATIONS, ProbePorts};
use crate::isa::{BlockKind, Fault, Hand, Layout, PeMask, TileName, TileType};
use crate::isa::{DataType, Word};
use crate::model::{Descriptor, OpenBlock, Retire, Step};

/// A step in the encoding of the command port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PortCommand {
    /// `cmd_kind_i`.
    pub kind: u8,
    /// `cmd_arg_i`.
    pub arg: u16,
    /// `cmd_data_i`.
    pub data: u64,
}

impl PortCommand {
    /// Encodes `step`. Returns `None` if `step` acts on memory or the reset pin.
    pub fn from_step(step: &Step) -> Option<Self> {
        let (kind, arg, data) = match *step {
            Step::Insn(word) => (0, u16::from(word.length / 16 - 1), word.bits),
            Step::Gpr { pes, register, value } => (1, u16::from(register) << 4 | u16::from(pes.0), value),
            Step::Release { hand, age } => (2, TileName::Local(hand, age).selector().into(), 0),
            Step::Abort => (3, 0, 0),
            Step::Map { .. } | Step::Mem { .. } | Step::Preempt(_) | Step::Reset | Step::DisableUnits(_) => {
                return None;
            }
        };
        Some(Self { kind, arg, data })
    }

    /// Decodes the command. Returns `None` if a bit is set that the port contract does not define.
    pub fn to_step(self) -> Option<Step> {
        let Self { kind, arg, data } = self;
        let step = match kind {
            0 => {
                let length = 16 * ((arg & 3) as u8 + 1);
                Step::Insn(Word { bits: data & u64::MAX >> (64 - length), length })
            }
            1 => Step::Gpr { pes: PeMask(arg as u8 & 15), register: (arg >> 4) as u8 & 31, value: data },
            2 => Step::Release { hand: Hand::ALL[usize::from(arg >> 4 & 3)], age: arg as u8 & 15 },
            _ => Step::Abort,
        };
        // A release and an abort have no data.
        (Self::from_step(&step) == Some(Self { data: if kind < 2 { data } else { 0 }, ..self }))
            .then_some(step)
    }

    /// Returns whether the command is an instruction.
    pub const fn is_instruction(self) -> bool {
        self.kind == 0
    }
}

/// The payload of the retirement port.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RetirePayload {
    /// `ret_tag_o`.
    pub tag: u8,
    /// `ret_outcome_o`.
    pub outcome: u8,
    /// `ret_address_o`.
    pub address: u64,
    /// `ret_commit_o`.
    pub commit: bool,
    /// `ret_flags_o`.
    pub flags: u8,
    /// `ret_block_o`.
    pub block: u16,
    /// `ret_dest_o`. The slots that the DUT does not have are zero.
    pub destinations: [u128; MAX_DESTINATIONS],
    /// `ret_form_o` and `ret_fields_o`, if the DUT has these ports.
    pub decoded: Option<(u8, u32)>,
}

impl RetirePayload {
    /// Returns the payload that a correct DUT drives for `retire`, with a zero tag and zeros in all ignored
    /// bits.
    pub fn from_retire(retire: &Retire) -> Self {
        Self {
            tag: 0,
            outcome: encode_outcome(retire.fault),
            address: retire.address,
            commit: retire.commit.is_some(),
            flags: retire.flags.0,
            block: encode_block(retire.block),
            destinations: std::array::from_fn(|slot| encode_destination(retire, slot)),
            decoded: Some((retire.form.unwrap_or(NO_FORM), retire.fields)),
        }
    }
}

/// Returns the byte count in a probe response.
pub(crate) fn extract_permitted_count(beat: &[u8]) -> u64 {
    u64::from(u32::from_le_bytes(beat.as_chunks().0[0]))
        & ((1 << ProbePorts::SPECS.mem_req_len_o.fixed_bits) - 1)
}

/// `ret_form_o` for a word that has no form.
pub const NO_FORM: u8 = 127;
const PREDICATE_CODE: u8 = 31;
/// The bit of an encoded descriptor that is set if the tile exists.
pub(crate) const DESCRIPTOR_VALID_BIT: u128 = 1 << 31;

pub(crate) fn encode_outcome(fault: Option<Fault>) -> u8 {
    fault.map_or(0, Fault::to_code)
}

pub(crate) fn describe_outcome(code: u8) -> String {
    match Fault::from_code(code) {
        Some(fault) => fault.to_string(),
        None if code == 0 => "no fault".into(),
        None => format!("the reserved outcome {code}"),
    }
}

pub(crate) fn encode_block(block: Option<OpenBlock>) -> u16 {
    block.map_or(0, |b| {
        u16::from(b.kind.to_code()) | u16::from(b.type_code) << 3 | u16::from(b.kind.get_selector()) << 8
    })
}

pub(crate) fn describe_block(code: u16) -> String {
    let kind = BlockKind::from_code((code & 7) as u8, (code >> 8) as u8);
    let Some(kind) = kind else { return format!("none ({code:#06x})") };
    let block = OpenBlock { kind, type_code: (code >> 3 & 31) as u8 };
    format!("{} {} ({code:#06x})", block.get_operation_name(), block.get_type_name())
}

pub(crate) fn encode_descriptor(name: TileName, descriptor: &Descriptor) -> u128 {
    let ty = match descriptor.ty {
        TileType::Data(ty) => ty.to_code(),
        TileType::Predicate => PREDICATE_CODE,
    };
    let location = match name {
        TileName::Local(hand, _) => hand.to_code(),
        TileName::Shared(_) => name.selector(),
    };
    let low_bytes =
        [ty, descriptor.layout.to_code(), descriptor.mask.0 << 4 | descriptor.size_code, location];
    let shape = [descriptor.rows, descriptor.columns, descriptor.valid_rows, descriptor.valid_columns];
    let shape = shape.into_iter().rev().fold(0, |packed, extent| packed << 24 | u128::from(extent));
    shape << 32 | DESCRIPTOR_VALID_BIT | u128::from(u32::from_le_bytes(low_bytes))
}

/// Returns the expected value of slot `slot` of `ret_dest_o`.
#[inline]
pub(crate) fn encode_destination(retire: &Retire, slot: usize) -> u128 {
    let destination = retire.commit.as_ref().and_then(|commit| commit.destinations.get(slot));
    destination.and_then(|d| Some(encode_descriptor(d.name, d.published.as_ref()?))).unwrap_or(0)
}

/// Returns `descriptor`, or zero if its valid bit is clear, because the other bits are then ignored.
pub(crate) fn mask_ignored_bits(descriptor: u128) -> u128 {
    if descriptor & DESCRIPTOR_VALID_BIT == 0 { 0 } else { descriptor }
}

pub(crate) fn describe_descriptor(code: u128) -> String {
    if code & DESCRIPTOR_VALID_BIT == 0 {
        return "no tile".into();
    }
    let [ty, layout, allocation, location] = (code as u32).to_le_bytes();
    let ty =
        DataType::from_code(ty).map(TileType::Data).or((ty == PREDICATE_CODE).then_some(TileType::Predicate));
    let location = match location & 127 {
        shared @ 64.. => Some(TileName::Shared(shared & 63).to_string()),
        hand => Hand::from_code(hand).map(|hand| format!("hand {hand}")),
    };
    let (Some(ty), Some(layout), Some(location)) = (ty, Layout::from_code(layout), location) else {
        return format!("the ill-formed descriptor {code:#034x}");
    };
    let [rows, columns, valid_rows, valid_columns] =
        [32, 56, 80, 104].map(|shift| (code >> shift) as u32 & 0xff_ffff);
    let (size_code, mask) = (allocation & 15, PeMask(allocation >> 4));
    format!(
        "{location} {}",
        Descriptor { ty, layout, size_code, mask, rows, columns, valid_rows, valid_columns }
    )
}
