//! Expected model state, and its comparison with the model.

use crate::isa::{Flags, PeMask, TileName};
use crate::model::{Descriptor, Model, Tile};

/// A row that is checked against the model. An element of `None` is undefined, and `pes` of `None`
/// means every PE in the tile's mask.
#[derive(Clone, Debug)]
pub enum Expectation {
    Tile(TileName, Descriptor),
    Data { name: TileName, pes: Option<PeMask>, row: u32, column: u32, elements: Vec<Option<u64>> },
    Pad { name: TileName, pes: Option<PeMask>, element: Option<u64> },
    Stored { address: u64, bytes: Vec<u8> },
    Flags(Flags),
}

/// A mismatch between an [`Expectation`] and the model's state.
#[derive(Debug, thiserror::Error)]
pub enum ExpectationError {
    #[error("{subject}: expected {expected}, but the model gives {actual}")]
    Difference { subject: String, expected: String, actual: String },
    #[error("tile {0} does not exist")]
    MissingTile(TileName),
    #[error("tile {name} does not exist on PE{pe}: its mask is {mask}")]
    MissingPayload { name: TileName, pe: usize, mask: PeMask },
    #[error("{name} is {rows}x{columns}, so it has no element [{row}][{column}]")]
    MissingElement { name: TileName, rows: u32, columns: u32, row: u32, column: usize },
}

impl Expectation {
    /// Compares the expectation with `model`, and returns the first mismatch.
    pub fn check(&self, model: &Model) -> Result<(), ExpectationError> {
        match *self {
            Self::Tile(name, expected) => match find_tile(model, name)?.descriptor {
                actual if actual == expected => Ok(()),
                actual => Err(create_difference(name, expected, actual)),
            },
            Self::Data { name, pes, row, column, ref elements } => {
                let tile = find_tile(model, name)?;
                let Descriptor { rows, columns, .. } = tile.descriptor;
                let end = column as usize + elements.len();
                if row >= rows || end > columns as usize {
                    return Err(ExpectationError::MissingElement {
                        name,
                        rows,
                        columns,
                        row,
                        column: end - 1,
                    });
                }
                resolve_pes(name, tile, pes)?.iter().try_for_each(|pe| {
                    let mut expected = elements.iter().zip(column..);
                    expected.try_for_each(|(&element, column)| {
                        check_element(name, tile, pe, (row, column), element)
                    })
                })
            }
            Self::Pad { name, pes, element } => {
                let tile = find_tile(model, name)?;
                resolve_pes(name, tile, pes)?.iter().try_for_each(|pe| {
                    match find_padding_mismatch(tile, pe, element) {
                        Some(position) => check_element(name, tile, pe, position, element),
                        None => Ok(()),
                    }
                })
            }
            Self::Stored { address, ref bytes } => check_memory(model, address, bytes),
            Self::Flags(expected) if expected == model.flags() => Ok(()),
            Self::Flags(expected) => Err(create_difference("flags", expected, model.flags())),
        }
    }
}

fn create_difference<T: std::fmt::Display>(
    subject: impl std::fmt::Display,
    expected: T,
    actual: T,
) -> ExpectationError {
    ExpectationError::Difference {
        subject: subject.to_string(),
        expected: expected.to_string(),
        actual: actual.to_string(),
    }
}

fn find_tile(model: &Model, name: TileName) -> Result<&Tile, ExpectationError> {
    model.tile(name).ok_or(ExpectationError::MissingTile(name))
}

/// Returns `pes`, or the tile's mask if `pes` is `None`. Fails if a selected PE has no payload.
fn resolve_pes(name: TileName, tile: &Tile, pes: Option<PeMask>) -> Result<PeMask, ExpectationError> {
    let pes = pes.unwrap_or(tile.descriptor.mask);
    match pes.iter().find(|&pe| tile.get_payload(pe).is_none()) {
        Some(pe) => Err(ExpectationError::MissingPayload { name, pe, mask: tile.descriptor.mask }),
        None => Ok(pes),
    }
}

fn check_element(
    name: TileName,
    tile: &Tile,
    pe: usize,
    (row, column): (u32, u32),
    expected: Option<u64>,
) -> Result<(), ExpectationError> {
    let actual = tile.element(pe, row, column);
    if actual == expected {
        return Ok(());
    }
    let width = tile.descriptor.ty.get_bit_width().div_ceil(4) as usize;
    let format_element =
        |element: Option<u64>| element.map_or("x".into(), |bits| format!("0x{bits:0width$x}"));
    Err(create_difference(
        format_args!("{name}[{row}][{column}] on PE{pe}"),
        format_element(expected),
        format_element(actual),
    ))
}

fn check_memory(model: &Model, address: u64, expected: &[u8]) -> Result<(), ExpectationError> {
    let mut actual = vec![0; expected.len()];
    model.memory().read(address, &mut actual);
    let Some(offset) = expected.iter().zip(&actual).position(|(a, b)| a != b) else { return Ok(()) };
    let subject = format!("the byte at {:#x}", address.wrapping_add(offset as u64));
    Err(create_difference(subject, format!("{:#04x}", expected[offset]), format!("{:#04x}", actual[offset])))
}

/// Returns the row and column of each element outside the valid region.
pub fn iter_padding(descriptor: Descriptor) -> impl Iterator<Item = (u32, u32)> {
    (0..descriptor.rows).flat_map(move |row| {
        let first_column = if row < descriptor.valid_rows { descriptor.valid_columns } else { 0 };
        (first_column..descriptor.columns).map(move |column| (row, column))
    })
}

/// Returns the position of the first padding element on `pe` that differs from `element`.
pub fn find_padding_mismatch(tile: &Tile, pe: usize, element: Option<u64>) -> Option<(u32, u32)> {
    if element.is_none() && defines_only_valid_elements(tile, pe) {
        return None;
    }
    iter_padding(tile.descriptor).find(|&(row, column)| tile.element(pe, row, column) != element)
}

/// Returns whether all padding on `pe` is undefined. Counts defined bits, so that only the valid region of a
/// large tile is iterated.
fn defines_only_valid_elements(tile: &Tile, pe: usize) -> bool {
    let Some(payload) = tile.get_payload(pe) else { return true };
    let defined_bits = match &payload.defined {
        Some(mask) => mask.iter().map(|byte| byte.count_ones() as usize).sum(),
        None => 8 * payload.bytes.len(),
    };
    let Descriptor { ty, valid_rows, valid_columns, .. } = tile.descriptor;
    let count_defined_in_row =
        |row| (0..valid_columns).filter(|&column| tile.element(pe, row, column).is_some()).count();
    defined_bits == (0..valid_rows).map(count_defined_in_row).sum::<usize>() * ty.get_bit_width() as usize
}
