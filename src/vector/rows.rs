//! Formats the model's state as expectation rows.

use super::builder::RowKind;
use super::expectation::{find_padding_mismatch, iter_padding};
use crate::isa::TileName;
use crate::model::{Commit, Model, Retire, Tile};
use std::io;

/// The maximum number of values in a row, which keeps a cell within a spreadsheet's 32,767 characters.
pub const VALUES_PER_ROW: usize = 1024;
/// The bytes in each word of a `mem` or `stored` row.
pub const WORD_BYTES: usize = 8;

/// Receives a row's `kind`, `pe`, `at` and `value` cells.
pub type RowSink<'a> = dyn FnMut(RowKind, &str, &str, &str) -> io::Result<()> + 'a;

/// Passes expectation rows to a [`RowSink`].
pub struct ExpectationRowWriter<'a>(pub &'a mut RowSink<'a>);

impl ExpectationRowWriter<'_> {
    /// Writes a step's fault and all effects of its commit. `model` is the state after the step.
    pub fn write_step(&mut self, retire: &Retire, model: &Model) -> io::Result<()> {
        self.write_fault(retire)?;
        let Some(commit) = &retire.commit else { return Ok(()) };
        for destination in commit.destinations.iter().filter(|destination| destination.published.is_some()) {
            self.write_tile(destination.name, model)?;
        }
        self.write_stores(commit, model)?;
        self.write_flags(model)
    }

    /// Writes the `fault` row of `retire`, if it has a fault.
    pub fn write_fault(&mut self, retire: &Retire) -> io::Result<()> {
        let Some(fault) = retire.fault else { return Ok(()) };
        let at = if fault.has_address() { format!("{:#x}", retire.address) } else { String::new() };
        self.0(RowKind::Fault, "", &at, fault.name())
    }

    /// Writes the sticky flags.
    pub fn write_flags(&mut self, model: &Model) -> io::Result<()> {
        self.0(RowKind::Flags, "", "", &model.flags().to_string())
    }

    /// Writes the descriptor and all elements of the tile `name`, if it exists.
    pub fn write_tile(&mut self, name: TileName, model: &Model) -> io::Result<()> {
        let Some(tile) = model.tile(name) else { return Ok(()) };
        self.0(RowKind::Tile, "", &name.to_string(), &tile.descriptor.to_string())?;
        let mut pes = tile.descriptor.mask.iter();
        match pes.clone().next() {
            Some(first_pe) if pes.clone().all(|pe| tile.get_payload(pe) == tile.get_payload(first_pe)) => {
                self.write_payload(name, tile, first_pe, "")
            }
            _ => pes.try_for_each(|pe| self.write_payload(name, tile, pe, &pe.to_string())),
        }
    }

    /// Writes the valid region and one `pad` row, or every element if the padding is not uniform.
    fn write_payload(&mut self, name: TileName, tile: &Tile, pe: usize, pe_cell: &str) -> io::Result<()> {
        let descriptor = tile.descriptor;
        let first_pad = iter_padding(descriptor).next().map(|(row, column)| tile.element(pe, row, column));
        let pad = first_pad.filter(|&element| find_padding_mismatch(tile, pe, element).is_none());
        let (rows, columns) = match pad {
            Some(_) => (descriptor.valid_rows, descriptor.valid_columns),
            None => (descriptor.rows, descriptor.columns),
        };
        let digits = descriptor.ty.get_bit_width().div_ceil(4) as usize;
        for row in 0..rows {
            for first_column in (0..columns).step_by(VALUES_PER_ROW) {
                let at = if first_column == 0 {
                    format!("{name}[{row}]")
                } else {
                    format!("{name}[{row}][{first_column}]")
                };
                let elements =
                    (first_column..columns).take(VALUES_PER_ROW).map(|column| tile.element(pe, row, column));
                self.0(
                    RowKind::Data,
                    pe_cell,
                    &at,
                    &format_values(elements.map(|element| (element, digits))),
                )?;
            }
        }
        match pad {
            Some(element) => {
                self.0(RowKind::Pad, pe_cell, &name.to_string(), &format_values([(element, digits)]))
            }
            None => Ok(()),
        }
    }

    /// Writes the contents of memory at every address that `commit` stored to, each byte once.
    fn write_stores(&mut self, commit: &Commit, model: &Model) -> io::Result<()> {
        let mut runs: Vec<_> = commit.stores.iter().map(|run| (run.address, u64::from(run.length))).collect();
        runs.sort_unstable();
        runs.dedup_by(|(address, length), (base, merged_length)| {
            let is_contiguous = *address - *base <= *merged_length;
            if is_contiguous {
                *merged_length = (*merged_length).max(*address - *base + *length);
            }
            is_contiguous
        });
        runs.into_iter().try_for_each(|(base, length)| self.write_memory(base, length, model))
    }

    /// Writes `stored` rows for `length` bytes of memory from `base`.
    pub fn write_memory(&mut self, base: u64, length: u64, model: &Model) -> io::Result<()> {
        let mut buffer = Vec::new();
        for offset in (0..length).step_by(VALUES_PER_ROW * WORD_BYTES) {
            let address = base.wrapping_add(offset);
            buffer.resize((VALUES_PER_ROW * WORD_BYTES).min((length - offset) as usize), 0);
            model.memory().read(address, &mut buffer);
            self.0(RowKind::Stored, "", &format!("{address:#x}"), &format_words(&buffer))?;
        }
        Ok(())
    }
}

/// Formats `bytes` as the little-endian words of a `mem` or `stored` row.
pub fn format_words(bytes: &[u8]) -> String {
    let value = |word: &[u8]| word.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
    format_values(bytes.chunks(WORD_BYTES).map(|word| (Some(value(word)), 2 * word.len())))
}

/// Formats each value with its digit count. Values are most of a file, and `format!` is too slow for them.
fn format_values(values: impl IntoIterator<Item = (Option<u64>, usize)>) -> String {
    let mut text = String::with_capacity(256);
    for (value, digits) in values {
        if let Some(value) = value {
            text.push_str("0x");
            let digit = |index: usize| char::from(b"0123456789abcdef"[(value >> (4 * index)) as usize & 15]);
            text.extend((0..digits).rev().map(digit));
            text.push(' ');
        } else {
            text.push_str("x ");
        }
    }
    text.pop();
    text
}
