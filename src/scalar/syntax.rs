//! The assembly text of one scalar instruction, in both directions.

use super::Dialect;
use super::error::{ProgramError, ensure_input};
use super::forms::{SCALAR_FORMS, ScalarForm};
use super::instruction::{Instruction, PUSH_T, PUSH_U, RightModifier, T_QUEUE, find_form};
use super::operand::{Anchor, ImmediateField, MODIFIER_BIT, Operand, SHIFT_BIT, extract_bits};
use crate::isa::asm::decode_length;
use crate::isa::{GPR_NAMES, Word, gpr_from_name};
use crate::text::quote_input;

const QUEUE_NAMES: [&str; 8] = ["t#1", "t#2", "t#3", "t#4", "u#1", "u#2", "u#3", "u#4"];

/// Returns the value of an expression.
pub(super) type Evaluator<'a> = dyn Fn(&str) -> Result<u64, ProgramError> + 'a;
/// Returns the label at an address, if there is one.
pub(super) type LabelFinder<'a> = dyn Fn(u64) -> Option<String> + 'a;

fn get_suffix(modifier: RightModifier) -> &'static str {
    match modifier {
        RightModifier::Unchanged => "",
        RightModifier::SignExtend => ".sw",
        RightModifier::ZeroExtend => ".uw",
        RightModifier::Negate => ".neg",
        RightModifier::Invert => ".not",
    }
}

/// Returns the selector of the GPR or queue entry `name`.
pub(super) fn parse_source(name: &str) -> Option<u8> {
    gpr_from_name(name).or_else(|| {
        Some(T_QUEUE + QUEUE_NAMES.iter().position(|entry| entry.eq_ignore_ascii_case(name))? as u8)
    })
}

fn parse_destination(text: &str) -> Option<u8> {
    match text.strip_prefix("->")?.trim() {
        "t" | "T" => Some(PUSH_T),
        "u" | "U" => Some(PUSH_U),
        name => gpr_from_name(name),
    }
}

pub(super) fn find_mnemonic(mnemonic: &str) -> Option<&'static ScalarForm> {
    SCALAR_FORMS.iter().find(|form| form.mnemonic.eq_ignore_ascii_case(mnemonic))
}

/// Formats the `target` of an instruction at `address`: as a label, or else relative to `.`.
pub(super) fn format_target(target: u64, address: u64, find_label: &LabelFinder<'_>) -> String {
    find_label(target).unwrap_or_else(|| format!(".{:+}", target.wrapping_sub(address) as i64))
}

/// Formats `word` at `address`. Returns `None` if it is not a scalar instruction, or has a destination that has
/// no name.
pub(super) fn format_instruction(
    word: Word,
    address: u64,
    dialect: Dialect,
    find_label: &LabelFinder<'_>,
) -> Option<String> {
    let (form, instruction) = (find_form(word)?, Instruction::decode(word, address, dialect)?);
    let (mut text, mut separator) = (form.mnemonic.to_owned(), " ");
    for &operand in form.operands {
        let item = match operand {
            Operand::Source(slot, _) | Operand::Newest(slot) => GPR_NAMES
                .iter()
                .chain(&QUEUE_NAMES)
                .nth(instruction.sources[usize::from(slot)].into())?
                .to_string(),
            Operand::Destination(_) | Operand::FixedDestination(_) => match instruction.destination {
                PUSH_T => "->t".into(),
                PUSH_U => "->u".into(),
                register => format!("->{}", GPR_NAMES.get(usize::from(register))?),
            },
            Operand::Immediate(field) => match field.anchor {
                Anchor::Zero => (instruction.immediate as i64).to_string(),
                Anchor::Page | Anchor::RelativePage => {
                    (field.decode_offset(word.bits) as i64 >> field.scale).to_string()
                }
                Anchor::Instruction | Anchor::AlignedInstruction => {
                    format_target(instruction.immediate, address, find_label)
                }
            },
            Operand::ShiftedImmediate(_) => (instruction.immediate as i64).to_string(),
            Operand::FieldOffset => instruction.field_offset.to_string(),
            Operand::FieldWidth => instruction.field_width.to_string(),
            Operand::InsertedField => {
                format!("{}, {}", extract_bits(word.bits, 4, 6), extract_bits(word.bits, 10, 6))
            }
            Operand::Open => "[".into(),
            Operand::Close
            | Operand::Modifier(_)
            | Operand::Shift
            | Operand::Scale(_)
            | Operand::LowBits(_) => {
                match operand {
                    Operand::Close => text += "]",
                    Operand::Modifier(_) => text += get_suffix(instruction.modifier),
                    Operand::Shift | Operand::Scale(_) if instruction.shift != 0 => {
                        text += &format!("<<{}", instruction.shift)
                    }
                    _ => {}
                }
                continue;
            }
        };
        text.extend([separator, &item]);
        separator = if matches!(operand, Operand::Open) { "" } else { ", " };
    }
    Some(text)
}

/// Assembles an instruction of `form` at `address`, whose operands are `text`.
pub(super) fn assemble_instruction(
    form: &ScalarForm,
    text: &str,
    address: u64,
    dialect: Dialect,
    evaluate: &Evaluator<'_>,
) -> Result<Word, ProgramError> {
    let text = text.replace(['[', ']'], " ");
    let mut items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
    let create_error = |expected: &str, found: &str| {
        ProgramError::from_input(format_args!(
            "{}: expected {expected}, but found {}",
            form.mnemonic,
            quote_input(found)
        ))
    };
    let mut take_item = || {
        items
            .next()
            .ok_or_else(|| ProgramError::from_input(format_args!("{}: an operand is missing", form.mnemonic)))
    };
    let parse_in_range = |item: &str, low: u64, high: u64| {
        let value = Some(evaluate(item)?).filter(|value| (low..=high).contains(value));
        value.ok_or_else(|| create_error(&format!("a value from {low} to {high}"), item))
    };
    // The modifier and the shift of the latest source, until an operand consumes them.
    let (mut bits, mut suffix, mut shift) = (form.pattern, "", "");
    for &operand in form.operands {
        bits |= match operand {
            Operand::Source(..) | Operand::Newest(_) => {
                let (item, mut name) = (take_item()?, "");
                if suffix.is_empty() && shift.is_empty() {
                    (name, shift) = item.split_once("<<").unwrap_or((item, ""));
                    (name, suffix) = name.trim().split_at(name.find('.').unwrap_or(name.trim().len()));
                }
                let is_right = matches!(operand, Operand::Source(1, _));
                match (operand, parse_source(name).filter(|_| is_right || name == item)) {
                    (Operand::Source(_, low), Some(selector)) => u64::from(selector) << low,
                    (Operand::Source(..), None) => return Err(create_error("a GPR or a queue entry", item)),
                    (_, Some(T_QUEUE)) => 0,
                    _ => return Err(create_error("t#1", item)),
                }
            }
            Operand::Destination(low) => {
                let item = take_item()?;
                u64::from(
                    parse_destination(item).ok_or_else(|| create_error("`->` and a GPR, t or u", item))?,
                ) << low
            }
            Operand::FixedDestination(selector) => match take_item()? {
                item if parse_destination(item) == Some(selector) => 0,
                item => return Err(create_error(if selector == PUSH_T { "->t" } else { "->ra" }, item)),
            },
            Operand::Immediate(field) => {
                let item = take_item()?;
                let offset = match field.anchor {
                    Anchor::Page | Anchor::RelativePage => {
                        (evaluate(item)? as i64).saturating_mul(1 << field.scale) as u64
                    }
                    _ => evaluate(item)?.wrapping_sub(field.get_base(address)),
                };
                field
                    .encode_offset(offset)
                    .ok_or_else(|| create_error("an aligned value within the range of the field", item))?
            }
            Operand::ShiftedImmediate(is_signed) => {
                let item = take_item()?;
                let value = evaluate(item)?;
                let encode = |scale| {
                    Some(
                        ImmediateField::from_shift(is_signed, scale).encode_offset(value)?
                            | u64::from(scale) << 7,
                    )
                };
                (0..32)
                    .find_map(encode)
                    .ok_or_else(|| create_error("a 12-bit value, shifted left by at most 31", item))?
            }
            Operand::Modifier(set) => {
                let suffix = std::mem::take(&mut suffix);
                let code = set
                    .list_modifiers(dialect)
                    .iter()
                    .position(|&modifier| get_suffix(modifier).eq_ignore_ascii_case(suffix));
                (code.ok_or_else(|| create_error("a modifier of this instruction", suffix))? as u64)
                    << MODIFIER_BIT
            }
            Operand::Shift if !shift.is_empty() => {
                parse_in_range(std::mem::take(&mut shift), 0, 31)? << SHIFT_BIT
            }
            Operand::Scale(scale) if !shift.is_empty() => {
                parse_in_range(std::mem::take(&mut shift), scale.into(), scale.into()).map(|_| 0)?
            }
            Operand::FieldOffset => parse_in_range(take_item()?, 0, 63)? << 26,
            Operand::FieldWidth => (parse_in_range(take_item()?, 1, 64)? - 1) << 20,
            Operand::InsertedField => {
                parse_in_range(take_item()?, 0, 63)? << 4 | parse_in_range(take_item()?, 0, 63)? << 10
            }
            Operand::Shift | Operand::Scale(_) | Operand::LowBits(_) | Operand::Open | Operand::Close => 0,
        };
    }
    if let Some(extra) = [suffix, shift].into_iter().chain(items).find(|item| !item.is_empty()) {
        return Err(create_error("the end of the operands", extra));
    }
    let word = Word { bits, length: decode_length(bits) };
    ensure_input!(
        find_form(word).is_some_and(|found| std::ptr::eq(found, form)),
        "{} cannot write `ra`",
        form.mnemonic
    );
    Ok(word)
}
