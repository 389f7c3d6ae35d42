//! Compares a tile's payloads, and describes the difference element by element.

use super::tolerance::ErrorBound;
use super::{CheckResult, Mismatch, MismatchExtent, MismatchField, matrix_diff};
use crate::isa::{PES, PeMask, TileName, TileType};
use crate::model::{Commit, Descriptor, Payload, Tile};
use crate::numeric;
use serde::{Deserialize, Serialize};

/// The maximum number of cells along each side of [`TileDiff::mismatch_map`].
const MAX_MAP_CELLS_PER_SIDE: u32 = 64;
/// The maximum length of [`TileDiff::first_mismatches`].
const MAX_LISTED_MISMATCHES: usize = 16;

/// One element that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ElementMismatch {
    /// The PE. `None` in a Shared tile.
    pub pe: Option<usize>,
    /// The logical row.
    pub row: u32,
    /// The logical column.
    pub column: u32,
    /// The model's bits.
    pub expected: u64,
    /// The DUT's bits. `None` if the DUT did not write the element.
    pub actual: Option<u64>,
}

/// The positions and values of a tile's mismatching elements.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TileDiff {
    /// The name of the tile.
    pub name: TileName,
    /// The expected descriptor of the tile.
    pub descriptor: Descriptor,
    /// The summary of all mismatching elements.
    pub extent: MismatchExtent,
    /// The first mismatching elements, in scan order.
    #[serde(rename = "first")]
    pub first_mismatches: Vec<ElementMismatch>,
    /// The name and value of each of the block's operands at the first mismatching element.
    pub operands: Vec<(String, String)>,
    /// The numbers of element rows and columns in each cell of `mismatch_map`.
    #[serde(rename = "cell")]
    pub cell_shape: (u32, u32),
    /// For each PE and each row of cells, a mask of the cells that contain a mismatching element.
    #[serde(rename = "picture")]
    pub mismatch_map: [Vec<u64>; PES],
}

/// One PE's expected payload and the DUT's actual bytes.
pub(super) struct PayloadComparison<'a> {
    pub pe: usize,
    pub expected: &'a Payload,
    /// At least as long as the expected bytes.
    pub actual: &'a [u8],
    /// Returns whether the DUT wrote the byte at the given offset.
    pub is_written: &'a dyn Fn(usize) -> bool,
}

/// Returns whether `actual` equals `expected` in every defined bit.
pub(super) fn matches_defined_bits(expected: &Payload, actual: &[u8]) -> bool {
    let actual = &actual[..expected.bytes.len()];
    let Some(defined) = &expected.defined else { return expected.bytes == actual };
    let triples = expected.bytes.iter().zip(actual).zip(&defined[..actual.len()]);
    triples.fold(0, |difference, ((expected, actual), defined)| difference | (expected ^ actual) & defined)
        == 0
}

fn read_element(bytes: &[u8], index: usize, bits: usize) -> u64 {
    let span = &bytes[index * bits / 8..((index + 1) * bits).div_ceil(8)];
    let word = span.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    word >> (index * bits % 8) & u64::MAX >> (64 - bits)
}

/// Formats the element `bits` in hexadecimal and, for a data type, as a value.
pub(super) fn format_element(ty: TileType, bits: u64) -> String {
    match ty {
        TileType::Data(ty) => {
            format!(
                "0x{bits:0digits$x} ({})",
                numeric::describe(ty, bits),
                digits = ty.get_bit_width() as usize / 4
            )
        }
        TileType::Predicate => format!("{bits:#x}"),
    }
}

impl TileDiff {
    pub(super) fn new(name: TileName, tile: &Tile) -> Self {
        let descriptor = tile.descriptor;
        let cell_shape = |extent: u32| extent.div_ceil(MAX_MAP_CELLS_PER_SIDE).max(1);
        let cell_shape = (cell_shape(descriptor.rows), cell_shape(descriptor.columns));
        Self {
            name,
            descriptor,
            extent: MismatchExtent::EMPTY,
            first_mismatches: Vec::new(),
            operands: Vec::new(),
            cell_shape,
            mismatch_map: std::array::from_fn(|_| vec![0; descriptor.rows.div_ceil(cell_shape.0) as usize]),
        }
    }

    /// Adds the elements of one payload whose error exceeds `bound`.
    pub(super) fn scan_payload(&mut self, observed: &PayloadComparison<'_>, bound: Option<&ErrorBound>) {
        let PayloadComparison { pe, expected, actual, is_written } = *observed;
        let bits = self.descriptor.ty.get_bit_width() as usize;
        for index in 0..expected.bytes.len() * 8 / bits {
            let defined = expected.defined.as_ref().map_or(u64::MAX, |mask| read_element(mask, index, bits));
            let (expected_bits, actual_bits) =
                (read_element(&expected.bytes, index, bits), read_element(actual, index, bits));
            if (expected_bits ^ actual_bits) & defined == 0 {
                continue;
            }
            let (row, column) = self.descriptor.compute_position(index);
            let actual_bits =
                (index * bits / 8..((index + 1) * bits).div_ceil(8)).all(is_written).then_some(actual_bits);
            let ulps =
                self.descriptor.get_data_type().zip(actual_bits).and_then(|(ty, actual_bits)| {
                    numeric::compute_ulp_distance(ty, expected_bits, actual_bits)
                });
            let is_in_valid_region =
                row < self.descriptor.valid_rows && column < self.descriptor.valid_columns;
            if is_in_valid_region
                && bound.zip(actual_bits).is_some_and(|(bound, actual_bits)| {
                    bound.allows_value(pe, (row, column), expected_bits, actual_bits)
                })
            {
                continue;
            }
            let owner_pe = matches!(self.name, TileName::Local(..)).then_some(pe);
            self.add_mismatch(
                ElementMismatch { pe: owner_pe, row, column, expected: expected_bits, actual: actual_bits },
                ulps,
            );
        }
    }

    fn add_mismatch(&mut self, element: ElementMismatch, ulps: Option<u64>) {
        let pe = element.pe.unwrap_or(0);
        let pes = PeMask(element.pe.map_or(0, |pe| 1 << pe));
        let (rows, columns) = ((element.row, element.row), (element.column, element.column));
        self.extent = self.extent.union(MismatchExtent { count: 1, pes, rows, columns, ulps });
        if let Some(cells) = self.mismatch_map[pe].get_mut((element.row / self.cell_shape.0) as usize) {
            *cells |= 1 << (element.column / self.cell_shape.1).min(MAX_MAP_CELLS_PER_SIDE - 1);
        }
        if self.first_mismatches.len() < MAX_LISTED_MISMATCHES {
            self.first_mismatches.push(element);
        }
    }

    /// Formats the position, the expected value and the actual value of `element`.
    pub fn describe_element(&self, element: &ElementMismatch) -> [String; 3] {
        let ty = self.descriptor.ty;
        let actual =
            element.actual.map_or("not written before the commit".into(), |bits| format_element(ty, bits));
        [
            format!("{} row {} column {}", self.name, element.row, element.column),
            format_element(ty, element.expected),
            actual,
        ]
    }

    /// Fails if any element mismatched. `commit` is the block that wrote the tile, or `None` for a read-back.
    pub(super) fn into_result(mut self, commit: Option<&Commit>) -> CheckResult {
        let Some(element) = self.first_mismatches.first().cloned() else { return Ok(()) };
        let field = match (commit, element.actual) {
            (None, _) => MismatchField::ReadBack,
            (_, None) => MismatchField::MissingWrite,
            _ => MismatchField::Element,
        };
        self.operands =
            commit.map(|commit| describe_operands(commit, self.name, &element)).unwrap_or_default();
        let [location, expected, actual] = self.describe_element(&element);
        let mut mismatch = Mismatch::new(field, expected, actual).with_location(element.pe, location);
        mismatch.tile = Some(self);
        Err(mismatch)
    }
}

/// Formats each source's value at the position of `element`. A source with one row or column is broadcast.
/// `name` is the destination that has the element.
fn describe_operands(commit: &Commit, name: TileName, element: &ElementMismatch) -> Vec<(String, String)> {
    let pe = element.pe.or(commit.mask.iter().next()).unwrap_or(0);
    if let Some(operands) = super::indexed_diff::describe_operands(commit, pe, (element.row, element.column))
    {
        return operands;
    }
    if let Some(operands) = &commit.matrix {
        let destination_index =
            commit.destinations.iter().take_while(|destination| destination.name != name).count();
        return matrix_diff::describe_operands(
            operands,
            destination_index,
            pe,
            (element.row, element.column),
        );
    }
    let tiles = commit.sources.iter().filter_map(|(name, tile)| {
        let shape = &tile.descriptor;
        let row = if shape.valid_rows == 1 { 0 } else { element.row };
        let column = if shape.valid_columns == 1 { 0 } else { element.column };
        let bits = (row < shape.rows && column < shape.columns).then(|| tile.element(pe, row, column))??;
        Some((format!("{name} row {row} column {column}"), format_element(shape.ty, bits)))
    });
    let ty = commit.sources.last().map(|(_, tile)| tile).or(commit.destinations.first().map(|d| &d.written));
    let scalar = commit.scalar.zip(ty).map(|(scalar, tile)| {
        let ty = tile.descriptor.ty;
        ("scalar".into(), format_element(ty, scalar[pe] & u64::MAX >> (64 - ty.get_bit_width())))
    });
    tiles.chain(scalar).collect()
}
