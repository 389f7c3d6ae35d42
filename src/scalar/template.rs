//! Executes the frame commands, `MSET` and `MCOPY`.

use super::block::{FrameKind, Template};
use super::error::Cause;
use super::memory::ProgramMemory;
use super::pe::{A0, Pe, RA, SP, check_target};
use crate::isa::GPR_NAMES;

/// `MSET` and `MCOPY` move at most this many bytes at a time.
const CHUNK_BYTES: u64 = 64 << 10;
/// `MSET` and `MCOPY` count as one more instruction for each multiple of this length, so that the instruction
/// limit bounds the run time.
const BYTES_PER_INSTRUCTION: u64 = 64;

impl Template {
    /// Executes the command on `pe`, and adds its length to `instruction_count`. Returns its branch target, if any.
    pub fn execute(
        self,
        pe: &mut Pe,
        memory: &mut ProgramMemory,
        instruction_count: &mut u64,
    ) -> Result<Option<u64>, Box<Cause>> {
        let registers = match self {
            Self::Frame { kind, first, last, size } => {
                return execute_frame(kind, [first, last], size, pe, memory);
            }
            Self::Set(registers) | Self::Copy(registers) => registers,
        };
        let [destination, source, length] = registers.map(|register| pe.read_register(register));
        let is_copy = matches!(self, Self::Copy(_));
        let wraps = |address: u64| address.checked_add(length).is_none();
        if wraps(destination) || is_copy && (wraps(source) || destination.abs_diff(source) < length) {
            return Err(Box::new(Cause::InvalidRange));
        }
        memory.check_range(source, if is_copy { length } else { 0 }, false)?;
        memory.check_range(destination, length, true)?;
        for offset in (0..length).step_by(CHUNK_BYTES as usize) {
            let count = CHUNK_BYTES.min(length - offset);
            let bytes = if is_copy {
                memory.read_bytes(source + offset, count)
            } else {
                vec![source as u8; count as usize]
            };
            memory.write_bytes(destination + offset, &bytes, true)?;
        }
        *instruction_count += length / BYTES_PER_INSTRUCTION;
        Ok(None)
    }
}

/// Saves or restores the GPRs from `first` to `last`, a range that wraps from the last GPR to `a0`.
fn execute_frame(
    kind: FrameKind,
    [first, last]: [u8; 2],
    size: u64,
    pe: &mut Pe,
    memory: &mut ProgramMemory,
) -> Result<Option<u64>, Box<Cause>> {
    let ring_length = GPR_NAMES.len() as u8 - A0;
    let register_count = (last + ring_length - first) % ring_length + 1;
    if size < 8 * u64::from(register_count) {
        return Err(Box::new(Cause::SmallFrame));
    }
    let (sp, previous_ra, is_entry) = (pe.read_register(SP), pe.read_register(RA), kind == FrameKind::Entry);
    let caller_sp = if is_entry { sp } else { sp.wrapping_add(size) };
    pe.write_register(SP, if is_entry { sp.wrapping_sub(size) } else { caller_sp });
    for index in 0..register_count {
        let (register, address) =
            ((first - A0 + index) % ring_length + A0, caller_sp.wrapping_sub(8 * u64::from(index + 1)));
        if is_entry {
            memory.store_value(address, 8, pe.read_register(register))?;
        } else {
            pe.write_register(register, memory.load_value(address, 8)?);
        }
    }
    match kind {
        FrameKind::Entry | FrameKind::Exit => Ok(None),
        FrameKind::ReturnToRegister => check_target(previous_ra).map(Some),
        FrameKind::ReturnToStack => check_target(pe.read_register(RA)).map(Some),
    }
}
