//! TPERMUTE, TSHUF, TPACK and TUNPACK, which treat each row of a CUBE tile as a byte string.

use super::TeplContext;
use crate::isa::{DataType, Layout, TileType};
use crate::model::dense::TileBuilder;
use crate::model::rule::RuleResult;
use crate::model::{Descriptor, Rule, Tile, bits};
use std::borrow::Cow;

const WORD_BYTES: usize = 4;

fn get_row_bits(tile: &Descriptor) -> usize {
    tile.get_valid_extent().1 * tile.get_element_bits()
}

fn get_row_bytes(tile: &Descriptor) -> usize {
    get_row_bits(tile).div_ceil(8)
}

/// Returns the valid rows of source `index` on PE `pe`, each aligned to a byte boundary.
fn read_rows<'a>(tepl: &'a TeplContext, index: usize, pe: usize) -> Cow<'a, [u8]> {
    let source = tepl.get_source(index);
    bits::align_rows_to_bytes(
        source.to_dense(pe),
        source.descriptor.get_valid_extent().0,
        get_row_bits(&source.descriptor),
    )
}

/// Allocates a destination with the first source's type, layout and shape; the block's type is not used.
/// Allocation has priority over most checks of that source.
fn allocate_from_first_source(tepl: &TeplContext) -> RuleResult<(Descriptor, DataType)> {
    let first = tepl.get_source(0).descriptor;
    let ty = tepl.checker.check_some(Rule::SourceType, first.get_data_type())?;
    tepl.check_rule(Rule::SourceLayout, first.layout.is_cube())?;
    tepl.check_capacity()?;
    let destination = tepl.make_descriptor(0, ty, first.layout, first.get_shape())?;
    tepl.check_rule(Rule::SourceType, tepl.operation.types.contains(ty))?;
    tepl.check_rule(Rule::SourceLayout, first.layout != Layout::N8)?;
    Ok((destination, ty))
}

/// Checks that source `index` has type `ty`, `columns` valid columns, and the first source's layout and valid
/// rows.
fn check_additional_source(tepl: &TeplContext, index: usize, ty: DataType, columns: usize) -> RuleResult {
    let (first, other) = (&tepl.get_source(0).descriptor, &tepl.get_source(index).descriptor);
    tepl.check_rule(Rule::SourceType, other.ty == TileType::Data(ty))?;
    tepl.check_rule(Rule::SourceLayout, other.layout == first.layout)?;
    tepl.check_rule(Rule::SourcesAgree, other.get_valid_extent() == (first.get_valid_extent().0, columns))
}

/// Returns the low four bytes of the control word on PE `pe`.
fn get_control_bytes(tepl: &TeplContext, pe: usize) -> [usize; WORD_BYTES] {
    (tepl.get_scalar_operand(pe, 0) as u32).to_le_bytes().map(usize::from)
}

fn check_control(tepl: &TeplContext, is_legal: impl Fn([usize; WORD_BYTES]) -> bool) -> RuleResult {
    tepl.check_each_pe(Rule::ControlWord, |pe| {
        tepl.get_scalar_operand(pe, 0) >> 32 == 0 && is_legal(get_control_bytes(tepl, pe))
    })
}

/// Builds the result tile from the byte-aligned rows that `compute` returns for each PE.
fn build_result_from_rows(
    tepl: &TeplContext,
    destination: Descriptor,
    compute: impl FnMut(usize) -> RuleResult<Vec<u8>>,
) -> RuleResult<Tile> {
    let mut results = tepl.map_each_pe(compute)?;
    let dense = |pe: usize| {
        bits::pack_rows(
            std::mem::take(&mut results[pe]),
            destination.get_valid_extent().0,
            get_row_bits(&destination),
        )
    };
    Ok(TileBuilder::new(destination, None).build_tile(dense))
}

pub(super) fn execute_permute(tepl: &TeplContext) -> RuleResult<Tile> {
    let (tile, ty) = allocate_from_first_source(tepl)?;
    let (row_bytes, group_bytes) = (get_row_bytes(&tile), if tile.layout == Layout::M32 { 4 } else { 8 });
    check_additional_source(tepl, 1, ty, tile.get_valid_extent().1)?;
    check_additional_source(tepl, 2, DataType::U8, row_bytes)?;
    build_result_from_rows(tepl, tile, |pe| {
        let [a, b, indices] = [0, 1, 2].map(|index| read_rows(tepl, index, pe));
        let select_byte = |(byte_index, &index): (usize, &u8)| {
            let (column, index) = (byte_index % row_bytes, usize::from(index));
            let source_column = column - column % group_bytes + index % group_bytes;
            let source = [&a, &b].get(index / group_bytes).copied()?;
            (source_column < row_bytes).then(|| source[byte_index - column + source_column])
        };
        tepl.checker.check_some(Rule::IndexInRange, indices.iter().enumerate().map(select_byte).collect())
    })
}

pub(super) fn execute_shuffle(tepl: &TeplContext) -> RuleResult<Tile> {
    let (tile, _) = allocate_from_first_source(tepl)?;
    let (row_bytes, words_per_row) = (get_row_bytes(&tile), get_row_bytes(&tile).div_ceil(WORD_BYTES));
    check_control(tepl, |[mode, segment_code, boundary, _]| {
        mode <= 3 && segment_code <= 4 && 2 << segment_code <= tile.rows && boundary <= 1
    })?;
    check_additional_source(tepl, 1, DataType::U32, words_per_row)?;
    build_result_from_rows(tepl, tile, |pe| {
        let [mode, segment_code, boundary, _] = get_control_bytes(tepl, pe);
        let (source, lanes, segment) = (read_rows(tepl, 0, pe), read_rows(tepl, 1, pe), 2 << segment_code);
        let mut result = vec![0; source.len()];
        for (word_index, lane) in lanes.iter().step_by(WORD_BYTES).enumerate() {
            let (row, lane) = (word_index / words_per_row, usize::from(lane & 31));
            let position = row % segment;
            let source_position =
                [position.wrapping_sub(lane), position + lane, position ^ lane, lane % segment][mode];
            let segment_row = (source_position < segment)
                .then(|| row - position + source_position)
                .filter(|&source_row| source_row < tile.get_valid_extent().0);
            if let Some(source_row) = segment_row.or((boundary == 0).then_some(row)) {
                let word = word_index % words_per_row * WORD_BYTES
                    ..row_bytes.min((word_index % words_per_row + 1) * WORD_BYTES);
                result[row * row_bytes..][word.clone()]
                    .copy_from_slice(&source[source_row * row_bytes..][word]);
            }
        }
        Ok(result)
    })
}

pub(super) fn execute_pack(tepl: &TeplContext) -> RuleResult<Tile> {
    let (tile, ty) = allocate_from_first_source(tepl)?;
    check_control(tepl, |[left_byte_count, byte_count, ..]| {
        left_byte_count >= 1 && byte_count >= 1 && left_byte_count + byte_count <= WORD_BYTES
    })?;
    check_additional_source(tepl, 1, ty, tile.get_valid_extent().1)?;
    build_result_from_rows(tepl, tile, |pe| {
        let ([left_byte_count, byte_count, ..], a, b) =
            (get_control_bytes(tepl, pe), read_rows(tepl, 0, pe), read_rows(tepl, 1, pe));
        Ok(build_words(&tile, |word_index| {
            extract_bytes(&a, word_index, 0, left_byte_count)
                | extract_bytes(&b, word_index, 0, byte_count) << (8 * left_byte_count)
        }))
    })
}

pub(super) fn execute_unpack(tepl: &TeplContext) -> RuleResult<Tile> {
    let (tile, _) = allocate_from_first_source(tepl)?;
    check_control(tepl, |[offset, byte_count, ..]| byte_count >= 1 && offset + byte_count <= WORD_BYTES)?;
    build_result_from_rows(tepl, tile, |pe| {
        let ([offset, byte_count, ..], a) = (get_control_bytes(tepl, pe), read_rows(tepl, 0, pe));
        Ok(build_words(&tile, |word_index| extract_bytes(&a, word_index, offset, byte_count)))
    })
}

/// Returns `count` bytes of word `word_index` of `words`, starting at byte `offset`.
fn extract_bytes(words: &[u8], word_index: usize, offset: usize, count: usize) -> u64 {
    bits::get_element(words, word_index, 32) >> (8 * offset) & bits::make_low_mask(8 * count)
}

/// Builds the valid region of a U32 tile, calling `compute_word` with each word's index.
fn build_words(tile: &Descriptor, compute_word: impl Fn(usize) -> u64) -> Vec<u8> {
    (0..tile.count_valid_elements())
        .flat_map(|word_index| (compute_word(word_index) as u32).to_le_bytes())
        .collect()
}
