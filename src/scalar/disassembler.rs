//! Formats scalar instructions and commands, with labels as their targets.

use super::block::{Boundary, Transfer, decode_boundary};
use super::syntax::{LabelFinder, assemble_instruction, find_mnemonic, format_instruction, format_target};
use super::{Dialect, Image};
use crate::isa::asm::source::is_label_char;
use crate::isa::{Word, disassemble_word};
use crate::text::parse_integer;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};

/// The maximum number of commands of a tile block that a message lists.
const MAX_LISTED_COMMANDS: usize = 24;

/// Formats `word` at `address`. The text assembles to the same word, as with [`disassemble_word`].
fn format_word(word: Word, address: u64, dialect: Dialect, find_label: &LabelFinder<'_>) -> String {
    if let Some(text) = format_instruction(word, address, dialect, &|_| None) {
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
        let evaluate = |item: &str| {
            let (base, offset) = item.strip_prefix('.').map_or((0, item), |offset| (address, offset));
            Ok(base.wrapping_add(parse_integer(offset.trim_start_matches('+')).unwrap_or(0) as u64))
        };
        let reassembled = find_mnemonic(mnemonic)
            .and_then(|form| assemble_instruction(form, operands, address, dialect, &evaluate).ok());
        if reassembled != Some(word) {
            return format!(".insn {word}  # {text}");
        }
        return format_instruction(word, address, dialect, find_label).unwrap_or(text);
    }
    let text = disassemble_word(word);
    match (decode_boundary(word, address, dialect), text.rsplit_once(' ')) {
        (
            Some(Boundary::Scalar(Transfer::Direct(target) | Transfer::Conditional(target), _)),
            Some((head, _)),
        ) if find_label(target).is_some() => {
            format!("{head} {}", format_target(target, address, find_label))
        }
        (Some(Boundary::Scalar(Transfer::Indirect, None)), _) if text.starts_with(".insn") => {
            format!(".insn {word}  # C.BSTART.STD ICALL")
        }
        _ => text,
    }
}

/// Returns the text of each of `words`, which are consecutive from address 0.
pub fn disassemble_words(words: &[Word], dialect: Dialect) -> Vec<String> {
    let mut next_address = 0;
    let format_next = |&word: &Word| {
        let address = next_address;
        next_address += u64::from(word.length / 8);
        format_word(word, address, dialect, &|_| None)
    };
    words.iter().map(format_next).collect()
}

/// Returns the code of `image` as assembly, with its symbols and branch targets as labels. Each instruction has
/// its address and its bits as a comment.
pub fn disassemble_image(image: &Image) -> String {
    let words: Vec<_> = image
        .iter_code()
        .flat_map(|segment| {
            image
                .iter_words(segment.address)
                .take_while(|(address, _)| *address < segment.address + segment.size)
        })
        .collect();
    let addresses: HashSet<_> = words.iter().map(|(address, _)| *address).collect();
    let (mut labels, mut names) = (BTreeMap::<u64, Vec<String>>::new(), HashSet::new());
    for symbol in image.symbols.iter().filter(|symbol| addresses.contains(&symbol.address)) {
        let name = symbol.name.replace(|c| !is_label_char(c), "_");
        let name = if names.insert(name.clone()) { name } else { format!("{name}.{:x}", symbol.address) };
        labels.entry(symbol.address).or_default().push(name);
    }
    let labels = RefCell::new(labels);
    let find_label = |target: u64| {
        addresses.contains(&target).then(|| {
            labels.borrow_mut().entry(target).or_insert_with(|| vec![format!(".L{target:x}")])[0].clone()
        })
    };
    let lines: Vec<_> =
        words.iter().map(|&(address, word)| format_word(word, address, image.dialect, &find_label)).collect();
    let (mut text, labels) = (format!(".dialect {}\n", image.dialect), labels.into_inner());
    for ((address, word), line) in words.into_iter().zip(lines) {
        text.extend(labels.get(&address).into_iter().flatten().map(|label| format!("{label}:\n")));
        text += &format!("    {line:<52} # {address:06x}: {word}\n");
    }
    text
}

/// Returns `address` with its symbol, then a line for the instruction there, or for each command of its tile block.
pub(super) fn describe_location(image: &Image, address: u64) -> String {
    let find_boundary = |&(address, word): &(u64, Word)| decode_boundary(word, address, image.dialect);
    let mut words = image.iter_words(address);
    let first = words.next();
    let is_tile_block = first.as_ref().and_then(find_boundary) == Some(Boundary::Tile);
    let header =
        words.take_while(|entry| is_tile_block && find_boundary(entry).is_none()).take(MAX_LISTED_COMMANDS);
    first.into_iter().chain(header).fold(image.format_address(address), |text, (address, word)| {
        let line = format_word(word, address, image.dialect, &|target| Some(format!("{target:#x}")));
        format!("{text}\n    {address:x}: {:<10}  {line}", word.to_string())
    })
}
