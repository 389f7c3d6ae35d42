//! Describes the operands behind one element of a matrix block's result.

use super::diff::format_element;
use crate::isa::MatrixOperand::{self, A, B, Bias, C, CScale, Quant, RowMaxIn, ScaleA, ScaleB, Slope};
use crate::isa::{ParameterSource, TileType};
use crate::model::MatrixOperands;

/// The maximum number of elements that are listed of one row or column.
const MAX_LISTED_ELEMENTS: usize = 64;

fn format_list(elements: impl ExactSizeIterator<Item = String>) -> String {
    let omitted_count = elements.len().saturating_sub(MAX_LISTED_ELEMENTS);
    let rest = (omitted_count > 0).then(|| format!("and {omitted_count} more"));
    elements.take(MAX_LISTED_ELEMENTS).chain(rest).collect::<Vec<_>>().join(", ")
}

/// Returns the names and values of what determines the element at `row` and `column` of destination
/// `destination_index` on `pe`. Positions are logical, so they do not depend on a transpose or a view.
pub(super) fn describe_operands(
    operands: &MatrixOperands,
    destination_index: usize,
    pe: usize,
    (row, column): (u32, u32),
) -> Vec<(String, String)> {
    let (signature, post) = (&operands.signature, operands.signature.post);
    let (column, column_count) = match destination_index {
        0 => (column, 1),
        1 if post.has_row_max => (0, signature.columns),
        _ => (column * post.get_group_width(), post.get_group_width().min(signature.columns)),
    };
    let describe_operand = |operand: MatrixOperand| {
        let ((ty, rows, columns), name) =
            (signature.get_operand_format(operand)?, operands.get_name(operand)?);
        let (position, rows, columns) = match operand {
            A | ScaleA | CScale | RowMaxIn => (format!("row {row}"), row..row + 1, 0..columns),
            C => (format!("row {row} column {column}"), row..row + 1, column..column + 1),
            _ => (format!("column {column}"), 0..rows, column..column + 1),
        };
        let positions = rows.flat_map(|row| columns.clone().map(move |column| (row, column)));
        let elements: Option<Vec<_>> =
            positions.map(|(row, column)| operands.read_element(operand, pe, row, column)).collect();
        Some((
            format!("{operand} ({name}) {position}"),
            format_list(elements?.into_iter().map(|bits| format_element(TileType::Data(ty), bits))),
        ))
    };
    let describe_accumulators = |first: u32, count: u32| {
        let row_accumulators =
            operands.accumulators[pe].chunks(signature.columns as usize).nth(row as usize)?;
        let accumulators = row_accumulators.get(first as usize..)?.iter().take(count as usize);
        let columns = match accumulators.len() {
            1 => format!("column {first}"),
            length => format!("columns {first} to {}", first as usize + length.checked_sub(1)?),
        };
        let format_accumulator =
            |&bits: &u32| format_element(TileType::Data(signature.accumulator_type), bits.into());
        Some((format!("accumulator row {row} {columns}"), format_list(accumulators.map(format_accumulator))))
    };
    let inputs: &[_] = if column_count == 1 { &[A, ScaleA, B, ScaleB, C, CScale, Bias] } else { &[] };
    let mut lines: Vec<_> = inputs.iter().copied().filter_map(describe_operand).collect();
    lines.extend(describe_accumulators(column, column_count));
    if destination_index == 1 {
        lines.extend(describe_operand(RowMaxIn));
    }
    for (operand, source) in [(Quant, post.get_quant_source()), (Slope, post.get_slope_source())] {
        if destination_index == 0 && source != ParameterSource::None {
            lines.push((
                format!("{operand} word"),
                format!("{:#018x}", operands.read_word(operand, pe, column)),
            ));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use crate::isa::TileName;
    use crate::scoreboard::diff::{PayloadComparison, TileDiff};
    use crate::vector::parse_tests;

    /// A is 2 x 2, and B is stored transposed.
    const PROGRAM: &str = ".map 0 64 rw\n.mem 0 S8 1 2 3 4 5 6 7 -8
        BSTART.TLOAD S8; B.DATR ND2M16, DTYPE_NONE, Null; B.DIM LB0, 2; B.DIM LB1, 2; B.IOT mask=1000, last, ->u<128B>
        BSTART.TLOAD S8; B.DIM LB0, 2; B.DIM LB1, 4; B.IOS mask=1000, ->S7<128B>
        BSTART.TMATMUL S8; B.DIM LB0, 2; B.DIM LB1, 4; B.DIM LB2, 2; B.FPATR 0, 0, 0, 1, 0, 0, 0, 0, 1
        B.IOS S7, mask=1111; B.IOT u#1, mask=1111, ->t<256B>; B.IOT mask=1111, last, ->m<128B>; BSTOP\n";

    /// Returns the operand lines for a wrong element at row 1 and `column` of the destination `name`.
    fn describe_wrong_element(name: &str, column: u32) -> Vec<String> {
        let test = &parse_tests("case.s".as_ref(), PROGRAM.as_bytes()).unwrap()[0];
        let (mut model, name) = (test.create_model(), TileName::from_name(name).unwrap());
        let commit = test.iter_steps().fold(None, |_, step| model.step(step).unwrap().commit).unwrap();
        let tile = model.tile(name).unwrap();
        let expected = tile.get_payload(0).unwrap();
        let mut actual = expected.bytes.clone();
        actual[4 * tile.descriptor.compute_index(1, column)] ^= 1;
        let mut diff = TileDiff::new(name, tile);
        diff.scan_payload(
            &PayloadComparison { pe: 0, expected, actual: &actual, is_written: &|_| true },
            None,
        );
        let operands = diff.into_result(Some(&commit)).unwrap_err().tile.unwrap().operands;
        operands.into_iter().map(|(name, value)| format!("{name}: {value}")).collect()
    }

    #[test]
    fn shows_the_row_of_a_and_the_column_of_b() {
        let expected = [
            "A (U#1) row 1: 0x03 (3), 0x04 (4)",
            "B (S7) column 3: 0x07 (7), 0xf8 (-8)",
            "accumulator row 1 column 3: 0xfffffff5 (-11)",
        ];
        assert_eq!(describe_wrong_element("T#1", 3), expected);
    }

    #[test]
    fn shows_the_accumulators_behind_a_maximum() {
        let expected = "accumulator row 1 columns 0 to 3: 0x0000000b (11), 0x00000019 (25), 0x00000027 (39), 0xfffffff5 (-11)";
        assert_eq!(describe_wrong_element("M#1", 0), [expected]);
    }
}
