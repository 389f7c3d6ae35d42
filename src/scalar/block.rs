//! Predecodes the block that starts at an address.

use super::error::Cause;
use super::instruction::{Instruction, Operation};
use super::operand::{extract_bits, sign_extend};
use super::pe::RA;
use super::{Dialect, Image};
use crate::isa::{BlockKind, Command, FORMS, IndexedForm, PeMode, Word, decode_word, is_scalar_instruction};

/// The word that starts an indirect call in `linx64v5`.
const INDIRECT_CALL: Word = Word { bits: 0x3000, length: 16 };

/// What happens at the end of a scalar block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transfer {
    Fall,
    Direct(u64),
    Conditional(u64),
    Return,
    Indirect,
}

/// A command that is a whole block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Template {
    Frame {
        kind: FrameKind,
        first: u8,
        last: u8,
        size: u64,
    },
    /// `MSET` and `MCOPY`, with the GPRs of the destination, the value or source, and the length.
    Set([u8; 3]),
    Copy([u8; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FrameKind {
    Entry,
    Exit,
    ReturnToRegister,
    ReturnToStack,
}

/// A command that ends the preceding block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Boundary {
    /// The start of a scalar block, and the address that it writes to `ra`.
    Scalar(Transfer, Option<u64>),
    Tile,
    Template(Template),
    Stop,
}

/// Returns the boundary that `word` at `address` is, if it is one.
pub(super) fn decode_boundary(word: Word, address: u64, dialect: Dialect) -> Option<Boundary> {
    if word == INDIRECT_CALL && dialect == Dialect::Linx64v5 {
        return Some(Boundary::Scalar(Transfer::Indirect, None));
    }
    let form = &FORMS[usize::from(decode_word(word).form?)];
    let get_field = |index: usize| u64::from(form.fields[index].extract_value(word.bits));
    let get_target =
        || address.wrapping_add(sign_extend(get_field(0), form.fields[0].get_width() as u8) << 1);
    let get_registers = || [0, 1, 2].map(|index| get_field(index) as u8);
    let create_frame = |kind| {
        let [first, last, _] = get_registers();
        Some(Boundary::Template(Template::Frame { kind, first, last, size: get_field(2) << 3 }))
    };
    let transfer = match form.mnemonic {
        "BSTOP" | "C.BSTOP" | "L.BSTOP" => return Some(Boundary::Stop),
        "FENTRY" => return create_frame(FrameKind::Entry),
        "FEXIT" => return create_frame(FrameKind::Exit),
        "FRET.RA" => return create_frame(FrameKind::ReturnToRegister),
        "FRET.STK" => return create_frame(FrameKind::ReturnToStack),
        "MSET" => return Some(Boundary::Template(Template::Set(get_registers()))),
        "MCOPY" => return Some(Boundary::Template(Template::Copy(get_registers()))),
        "BSTART.ICALL" => {
            return Some(Boundary::Scalar(
                Transfer::Indirect,
                Some(address.wrapping_add(2 + 2 * get_field(0))),
            ));
        }
        "BSTART" | "C.BSTART" if matches!(form.pattern, 0x11 | 0x02) => Transfer::Direct(get_target()),
        "BSTART" | "C.BSTART" => Transfer::Conditional(get_target()),
        "BSTART.STD" | "BSTART.FP" | "BSTART.SYS" | "C.BSTART.STD" | "C.BSTART.FP" | "C.BSTART.SYS" => {
            match extract_bits(word.bits, if word.length == 16 { 11 } else { 12 }, 3) {
                2 => Transfer::Direct(get_target()),
                3 => Transfer::Conditional(get_target()),
                5 => Transfer::Indirect,
                7 => Transfer::Return,
                _ => Transfer::Fall,
            }
        }
        _ if matches!(Command::decode(word), Some(Command::Trace { .. })) => Transfer::Fall,
        mnemonic => return mnemonic.starts_with("BSTART.").then_some(Boundary::Tile),
    };
    Some(Boundary::Scalar(transfer, None))
}

/// A predecoded block.
#[derive(Debug)]
pub(super) struct Block {
    /// `None` if execution enters after the block's start, or outside any block.
    pub start: Option<Boundary>,
    pub body: Vec<Instruction>,
    /// The commands of a tile block, without its `BSTOP`.
    pub words: Vec<Word>,
    /// The number of `words` in which a field was cleared.
    pub repair_count: u64,
    /// The address at which execution continues without a branch.
    pub next_address: u64,
    /// The fault of the word at `next_address`, which is raised after the body.
    pub fault: Option<Cause>,
}

impl Block {
    /// Decodes from `address` up to the next boundary, or up to `stop_address`.
    pub fn decode(image: &Image, address: u64, stop_address: Option<u64>) -> Self {
        let mut block = Self {
            start: None,
            body: Vec::new(),
            words: Vec::new(),
            repair_count: 0,
            next_address: address,
            fault: None,
        };
        while Some(block.next_address) != stop_address {
            let word_address = block.next_address;
            let Some(word) = image.fetch_word(word_address) else {
                block.fault = Some(Cause::MissingCode);
                break;
            };
            let boundary = decode_boundary(word, word_address, image.dialect);
            match boundary {
                Some(Boundary::Stop) if word_address != address => {}
                Some(_) if word_address != address => break,
                Some(start) => block.begin_block(start, word),
                None => block.fault = block.add_word(word, image.dialect).err(),
            }
            if block.fault.is_some() {
                break;
            }
            block.next_address = word_address.wrapping_add(u64::from(word.length / 8));
            if matches!(boundary, Some(Boundary::Stop | Boundary::Template(_))) {
                break;
            }
        }
        block
    }

    fn begin_block(&mut self, start: Boundary, word: Word) {
        self.start = Some(start);
        match start {
            Boundary::Tile => self.words.push(word),
            Boundary::Scalar(_, Some(immediate)) => {
                self.body.push(Instruction {
                    destination: RA,
                    immediate,
                    ..Instruction::new(Operation::Add, self.next_address)
                });
            }
            _ => {}
        }
    }

    fn add_word(&mut self, word: Word, dialect: Dialect) -> Result<(), Cause> {
        let is_tile_block = self.start == Some(Boundary::Tile);
        if let Some(instruction) = Instruction::decode(word, self.next_address, dialect) {
            let is_condition =
                |instruction: &Instruction| matches!(instruction.operation, Operation::SetCondition(_));
            let accepts_condition =
                matches!(self.start, None | Some(Boundary::Scalar(Transfer::Conditional(_), _)));
            if is_tile_block {
                return Err(Cause::ScalarInTileBlock);
            } else if is_condition(&instruction) && (!accepts_condition || self.body.iter().any(is_condition))
            {
                return Err(Cause::MisplacedCondition);
            }
            self.body.push(instruction);
            return Ok(());
        }
        match Command::decode(word) {
            Some(Command::Iot(binding)) if binding.mode == PeMode(0) => return Err(Cause::ZeroMask),
            Some(Command::Ios(binding)) if binding.mode == PeMode(0) => return Err(Cause::ZeroMask),
            Some(command) if is_tile_block => {
                let repaired = if dialect == Dialect::Linx64v5 {
                    repair_command(self.words[0], command)
                } else {
                    command
                };
                self.repair_count += u64::from(repaired != command);
                self.words.push(if repaired == command { word } else { repaired.encode() });
            }
            Some(Command::Hint(_)) => {}
            _ if decode_word(word).illegal && !is_scalar_instruction(word) => return Err(Cause::IllegalWord),
            _ => return Err(Cause::UnsupportedWord),
        }
        Ok(())
    }
}

/// Returns `command`, of the block that `start` opens, without the fields that the `linx64v5` compiler fills and
/// the unit rejects.
fn repair_command(start: Word, mut command: Command) -> Command {
    match (Command::decode(start).and_then(Command::to_open_block).map(|block| block.kind), &mut command) {
        (Some(BlockKind::Matrix(_)), Command::Datr(attributes)) => attributes.pad = 0,
        (Some(BlockKind::Indexed(form)), Command::Ior(binding))
            if !matches!(form, IndexedForm::Prefetch | IndexedForm::PeerMove) =>
        {
            binding.sources[1] = 0;
        }
        _ => {}
    }
    command
}
