//! Runs single-instruction cases from a CSV file with the columns `mnemonic,dialect,word,pc,inputs,expected`.
//!
//! `inputs` sets GPRs and queue entries (`a0=0x1`, `t#2=0x5`) and doublewords (`[0x658]=0x7`). `expected` lists every
//! change: a GPR, a push to `t` or `u`, a doubleword, `taken`, `target`, `pc` unless it is the next address, or `fault`.

use super::error::{ProgramError, ensure_input};
use super::instruction::{Instruction, PUSH_T, PUSH_U, T_QUEUE};
use super::pe::{Interruption, Pe};
use super::syntax::{format_instruction, parse_source};
use super::{Dialect, ProgramMemory};
use crate::isa::{GPR_NAMES, Word};
use crate::model::Permission;
use crate::text::parse_integer;
use std::collections::BTreeMap;

/// The size of the memory that the cases assume, at address 0.
const MEMORY_BYTES: u64 = 4096;

/// Runs every case of `text`. Returns the number of cases, and a message for each failure.
pub fn run_cases(text: &str) -> Result<(usize, Vec<String>), ProgramError> {
    let (mut case_count, mut failures) = (0, Vec::new());
    for record in csv::Reader::from_reader(text.as_bytes()).records() {
        let record = record.map_err(ProgramError::from_input)?;
        case_count += 1;
        let line = case_count + 1;
        ensure_input!(record.len() == 6, "line {line}: expected 6 columns");
        let dialects = if record[1].is_empty() {
            vec![Dialect::Pto, Dialect::Linx64v5]
        } else {
            vec![record[1].parse()?]
        };
        for dialect in dialects {
            let result = run_case(dialect, &record[2], &record[3], &record[4]).zip(parse_values(&record[5]));
            let (actual, expected) = result.ok_or_else(|| {
                ProgramError::from_input(format_args!("line {line}: the case is malformed"))
            })?;
            if actual != expected {
                let text =
                    record[2].parse().ok().and_then(|word| format_instruction(word, 0, dialect, &|_| None));
                failures.push(format!(
                    "line {line} ({dialect}, {text:?}): expected {expected:?}, found {actual:?}"
                ));
            }
        }
    }
    Ok((case_count, failures))
}

fn parse_number(text: &str) -> Option<u64> {
    parse_integer(text).map(|number| number as u64)
}

/// Parses `name=value` pairs, and removes the leading zeros of each number.
fn parse_values(text: &str) -> Option<BTreeMap<String, String>> {
    let normalize = |value: &str| parse_number(value).map_or(value.into(), |number| format!("{number:#x}"));
    text.split_whitespace()
        .map(|pair| pair.split_once('=').map(|(name, value)| (name.into(), normalize(value))))
        .collect()
}

/// Executes `word` at `address`, and returns its changes. Returns `None` if an argument is malformed.
fn run_case(dialect: Dialect, word: &str, address: &str, inputs: &str) -> Option<BTreeMap<String, String>> {
    let (word, address): (Word, _) = (word.parse().ok()?, parse_number(address)?);
    let (mut pe, mut memory) = (Pe::default(), ProgramMemory::default());
    memory.map_range(0, MEMORY_BYTES, Permission { read: true, write: true });
    for (name, value) in parse_values(inputs)? {
        if let Some(address) = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
            memory.store_value(parse_number(address)?, 8, parse_number(&value)?).ok()?;
        } else {
            let selector = parse_source(&name)?;
            pe.registers[usize::from(selector)] = parse_number(&value)?;
            pe.queue_entries |= selector.checked_sub(T_QUEUE).map_or(0, |index| 1 << index);
        }
    }
    let create_fault = |name: &str| Some(BTreeMap::from([("fault".into(), name.into())]));
    let Some(instruction) = Instruction::decode(word, address, dialect) else {
        return create_fault("IllegalInstruction");
    };
    let (previous_registers, previous_bytes) = (pe.registers, memory.read_bytes(0, MEMORY_BYTES));
    let jump_target = match pe.execute_instruction(&instruction, &mut memory) {
        Err(Interruption::Fault(cause)) => return create_fault(cause.to_string().split([':', ' ']).next()?),
        Err(Interruption::Jump(target)) => {
            Some(target).filter(|&target| target != address.wrapping_add(u64::from(word.length / 8)))
        }
        _ => None,
    };
    let get_push = |selector, name| {
        (instruction.destination == selector).then(|| pe.read_register(parse_source(name).unwrap_or(0)))
    };
    let effects = [
        ("t", get_push(PUSH_T, "t#1")),
        ("u", get_push(PUSH_U, "u#1")),
        ("taken", pe.condition.map(u64::from)),
        ("target", pe.target),
        ("pc", jump_target),
    ];
    let gprs = GPR_NAMES
        .into_iter()
        .zip(pe.registers)
        .zip(previous_registers)
        .map(|((name, value), previous)| (name, (value != previous).then_some(value)));
    let mut changes: BTreeMap<_, _> = effects
        .into_iter()
        .chain(gprs)
        .filter_map(|(name, value)| Some((name.into(), format!("{:#x}", value?))))
        .collect();
    for (address, (bytes, previous)) in
        (0..).step_by(8).zip(memory.read_bytes(0, MEMORY_BYTES).chunks(8).zip(previous_bytes.chunks(8)))
    {
        if bytes != previous {
            changes.insert(format!("[{address:#x}]"), format!("{:#x}", memory.load_value(address, 8).ok()?));
        }
    }
    Some(changes)
}
