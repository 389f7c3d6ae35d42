//! Assembles a program: commands, scalar instructions, labels and data. The first pass finds the labels' offsets.

use super::error::{ProgramError, ensure_input};
use super::syntax::{assemble_instruction, find_mnemonic};
use super::{Dialect, Image, Segment, Symbol};
use crate::isa::asm::decode_length;
use crate::isa::asm::source::{AsmItem, Assembler, UnknownDirective, is_label_char};
use crate::isa::{AsmError, Word, assemble_text, join_words};
use crate::text::{parse_integer, quote_input};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const TEXT_ADDRESS: u64 = 0x10000;
/// The alignment of the data section, and the largest that `.balign` takes.
const PAGE_BYTES: u64 = 4096;
const MAX_SECTION_BYTES: u64 = 256 << 20;
/// The indices of the sections.
const TEXT: usize = 0;
const DATA: usize = 1;

const DIRECTIVES: [&str; 14] = [
    "text", "data", "bss", "section", "globl", "set", "dialect", "balign", "zero", "byte", "short", "long",
    "quad", "float",
];

/// The result of [`assemble_program`].
#[derive(Clone, Debug)]
pub struct Assembly {
    /// The program. Its entry is `_start`, or else its first instruction.
    pub image: Image,
    /// The instructions in source order, or `None` if the source also has data.
    pub words: Option<Vec<Word>>,
}

/// Assembles `text`. `dialect` overrides a `.dialect` directive.
pub fn assemble_program(text: &str, dialect: Option<Dialect>) -> Result<Assembly, AsmError> {
    let run_pass = |layout: Option<Layout>| {
        let mut pass = Pass { layout, dialect, ..Pass::default() };
        Assembler::for_programs(is_deferred)
            .read_source(text, 1, &mut |_, item| pass.add_item(item))
            .map(|()| pass)
    };
    let first = run_pass(None)?;
    let bases =
        [TEXT_ADDRESS, TEXT_ADDRESS + (first.sections[TEXT].len() as u64 + 1).next_multiple_of(PAGE_BYTES)];
    let addresses: BTreeMap<_, _> =
        first.labels.into_iter().map(|(name, (section, offset))| (name, bases[section] + offset)).collect();
    let Pass { sections, words, has_data, dialect, .. } =
        run_pass(Some(Layout { bases, addresses: addresses.clone() }))?;
    let segments =
        sections.into_iter().enumerate().filter(|(_, bytes)| !bytes.is_empty()).map(|(index, bytes)| {
            Segment {
                address: bases[index],
                size: bytes.len() as u64,
                bytes,
                is_writable: index == DATA,
                is_executable: index == TEXT,
            }
        });
    let image = Image {
        dialect: dialect.unwrap_or_default(),
        entry: addresses.get("_start").copied().unwrap_or(TEXT_ADDRESS),
        segments: segments.collect(),
        symbols: addresses.into_iter().map(|(name, address)| Symbol { name, address, size: 0 }).collect(),
        maps_all_memory: false,
    };
    Ok(Assembly { image, words: (!has_data).then_some(words) })
}

/// Splits the `operands` of a `BSTART` that branches into its kind and its target.
fn split_branch<'a>(mnemonic: &str, operands: &'a str) -> Option<(&'a str, &'a str)> {
    let (kind, target) = operands.split_once(',').map(|(kind, target)| (kind.trim(), target.trim()))?;
    let is_branch = mnemonic.to_ascii_uppercase().contains("BSTART")
        && ["DIRECT", "COND"].iter().any(|name| name.eq_ignore_ascii_case(kind));
    // A number is the displacement field itself.
    (is_branch && parse_integer(target).is_none()).then_some((kind, target))
}

fn is_deferred(mnemonic: &str, operands: &str) -> bool {
    let name = mnemonic.to_ascii_lowercase();
    name.strip_prefix('.').is_some_and(|name| DIRECTIVES.contains(&name))
        || matches!(name.as_str(), "la" | "li")
        || find_mnemonic(mnemonic).is_some()
        || split_branch(mnemonic, operands).is_some()
}

/// The addresses of the sections and the labels.
struct Layout {
    bases: [u64; 2],
    addresses: BTreeMap<String, u64>,
}

#[derive(Default)]
struct Pass {
    /// `None` in the first pass.
    layout: Option<Layout>,
    dialect: Option<Dialect>,
    sections: [Vec<u8>; 2],
    section: usize,
    /// The section and the offset of each label.
    labels: BTreeMap<String, (usize, u64)>,
    /// The values of the `.set` symbols.
    variables: FxHashMap<String, u64>,
    words: Vec<Word>,
    has_data: bool,
}

type Constants = FxHashMap<String, String>;

impl Pass {
    fn get_offset(&self) -> u64 {
        self.sections[self.section].len() as u64
    }

    fn get_address(&self) -> u64 {
        self.layout.as_ref().map_or(0, |layout| layout.bases[self.section]) + self.get_offset()
    }

    fn add_word(&mut self, word: Word) {
        self.sections[self.section].extend(join_words(&[word]));
        self.words.push(word);
    }

    fn add_item(&mut self, item: AsmItem<'_>) -> Result<(), ProgramError> {
        match item {
            AsmItem::Command(word) => self.add_word(word),
            AsmItem::Directive { name, .. } => {
                return Err(ProgramError::from_input(UnknownDirective::new(name, DIRECTIVES)));
            }
            AsmItem::Label(name) => {
                ensure_input!(
                    name != "." && !name.starts_with(|c: char| c.is_ascii_digit()),
                    "{} is not a valid label",
                    quote_input(name)
                );
                let previous = self.labels.insert(name.into(), (self.section, self.get_offset()));
                ensure_input!(previous.is_none(), "the label {} is defined twice", quote_input(name));
            }
            AsmItem::Deferred { mnemonic, operands, constants } => {
                match mnemonic.to_ascii_lowercase().as_str() {
                    name if name.starts_with('.') => self.add_directive(&name[1..], operands, constants)?,
                    name @ ("la" | "li") => self.add_constant(name == "la", operands, constants)?,
                    _ => self.add_instruction(mnemonic, operands, constants)?,
                }
            }
        }
        Ok(())
    }

    /// Returns the value of `text`: a sum of products of numbers, symbols and `.`, the current address.
    fn evaluate_expression(&self, text: &str, constants: &Constants) -> Result<u64, ProgramError> {
        let evaluate_factor = |factor: &str| {
            let name = constants.get(factor).map_or(factor, String::as_str);
            let find_label = || self.layout.as_ref()?.addresses.get(name).copied();
            let value =
                parse_integer(name).map(|number| number as u64).or((name == ".").then(|| self.get_address()));
            value.or(self.variables.get(name).copied()).or_else(find_label).ok_or_else(|| {
                let is_name = !name.is_empty() && name.chars().all(is_label_char);
                let cause =
                    if is_name { "is not a number or a defined symbol" } else { "is not a valid term" };
                ProgramError::from_input(format_args!("{} {cause}", quote_input(name)))
            })
        };
        let terms = text.trim().replace('-', "+-");
        terms.strip_prefix('+').unwrap_or(&terms).split('+').try_fold(0u64, |sum, term| {
            let (sign, term) = term.strip_prefix('-').map_or((1, term), |term| (u64::MAX, term));
            let product = term.split('*').try_fold(sign, |product, factor| {
                evaluate_factor(factor.trim()).map(|value| value.wrapping_mul(product))
            })?;
            Ok(sum.wrapping_add(product))
        })
    }

    /// Like [`Self::evaluate_expression`], but returns 0 in the first pass, in which labels have no value.
    fn evaluate_in_second_pass(&self, text: &str, constants: &Constants) -> Result<u64, ProgramError> {
        if self.layout.is_some() { self.evaluate_expression(text, constants) } else { Ok(0) }
    }

    fn add_instruction(
        &mut self,
        mnemonic: &str,
        operands: &str,
        constants: &Constants,
    ) -> Result<(), ProgramError> {
        let address = self.get_address();
        if let Some((kind, target)) = split_branch(mnemonic, operands) {
            let offset = match constants.get(target).and_then(|value| parse_integer(value)) {
                Some(displacement) => (displacement as i64).wrapping_mul(2),
                None if self.layout.is_none() => 0,
                None => self.evaluate_expression(target, constants)?.wrapping_sub(address) as i64,
            };
            ensure_input!(offset % 2 == 0, "the target {} is odd", quote_input(target));
            let words = assemble_text(&format!("{mnemonic} {kind}, {}", offset / 2));
            self.add_word(words.map_err(|error| ProgramError::from_input(error.cause))?[0]);
        } else if let Some(form) = find_mnemonic(mnemonic) {
            let evaluate = |text: &str| self.evaluate_expression(text, constants);
            self.add_word(match self.layout {
                None => Word { bits: form.pattern, length: decode_length(form.pattern) },
                Some(_) => assemble_instruction(
                    form,
                    operands,
                    address,
                    self.dialect.unwrap_or_default(),
                    &evaluate,
                )?,
            });
        }
        Ok(())
    }

    /// Expands `la` (if `is_address`) or `li` into two instructions.
    fn add_constant(
        &mut self,
        is_address: bool,
        operands: &str,
        constants: &Constants,
    ) -> Result<(), ProgramError> {
        let (value, destination) = operands.split_once(',').unwrap_or((operands, ""));
        let register = destination.trim().strip_prefix("->").unwrap_or_default().trim();
        ensure_input!(
            crate::isa::gpr_from_name(register).is_some(),
            "expected a value and a GPR, as in `la table, ->a0`"
        );
        let value = self.evaluate_in_second_pass(value, constants)?.wrapping_sub(if is_address {
            self.get_address()
        } else {
            0
        }) as i64;
        self.add_instruction(
            if is_address { "addtpc" } else { "lui" },
            &format!("{}, {destination}", value >> 12),
            constants,
        )?;
        self.add_instruction("addi", &format!("{register}, {}, {destination}", value & 0xfff), constants)
    }

    fn add_directive(
        &mut self,
        name: &str,
        operands: &str,
        constants: &Constants,
    ) -> Result<(), ProgramError> {
        let items = || operands.split(',').map(str::trim);
        // A size must be the same in both passes, so it cannot depend on an address.
        let evaluate_size = || {
            Self { variables: self.variables.clone(), ..Self::default() }
                .evaluate_expression(operands, constants)
        };
        let mut bytes = Vec::new();
        match name {
            "text" => self.section = TEXT,
            "data" | "bss" => self.section = DATA,
            "section" => self.section = if operands.starts_with(".text") { TEXT } else { DATA },
            "globl" => {}
            "dialect" => self.dialect = self.dialect.or(Some(operands.parse()?)),
            "set" => {
                let (name, value) = operands.split_once(',').unwrap_or((operands, ""));
                let value = Self { variables: self.variables.clone(), ..Self::default() }
                    .evaluate_expression(value, constants)?;
                self.variables.insert(name.trim().into(), value);
            }
            "balign" => {
                let alignment = evaluate_size()?;
                ensure_input!(
                    alignment.is_power_of_two() && alignment <= PAGE_BYTES,
                    "the alignment {alignment} is not a power of two up to {PAGE_BYTES}"
                );
                bytes.resize((self.get_offset().next_multiple_of(alignment) - self.get_offset()) as usize, 0);
            }
            "zero" => {
                let size = evaluate_size()?;
                ensure_input!(
                    size <= MAX_SECTION_BYTES.saturating_sub(self.get_offset()),
                    "the section exceeds the limit of {} MiB",
                    MAX_SECTION_BYTES >> 20
                );
                bytes.resize(size as usize, 0);
            }
            "float" => {
                for item in items() {
                    let value: f32 = item.parse().map_err(|_| {
                        ProgramError::from_input(format_args!("{} is not a number", quote_input(item)))
                    })?;
                    bytes.extend(value.to_le_bytes());
                }
            }
            _ => {
                let size = match name {
                    "byte" => 1,
                    "short" => 2,
                    "long" => 4,
                    _ => 8,
                };
                for item in items() {
                    let value = self.evaluate_in_second_pass(item, constants)?;
                    ensure_input!(
                        (-1 << (8 * size - 1)..1 << (8 * size)).contains(&i128::from(value as i64)),
                        "{} does not fit in `.{name}`",
                        quote_input(item)
                    );
                    bytes.extend(&value.to_le_bytes()[..size]);
                }
            }
        }
        self.has_data |= !bytes.is_empty();
        self.sections[self.section].extend(bytes);
        Ok(())
    }
}
