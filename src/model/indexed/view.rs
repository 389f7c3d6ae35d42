//! `B.SUBVIEW` on a Local source: a range of the cells of a CUBE tile, which the operation reads as a tile.

use crate::isa::{
    Action, Axis, BlockKind, CELL_BYTES, HAND_DEPTH, Layout, MAX_PE_ROWS, TileName, decode_size_code,
};
use crate::model::block::LocalView;
use crate::model::commit_context::{CommitContext, ViewAllocation};
use crate::model::dense::TileBuilder;
use crate::model::rule::RuleResult;
use crate::model::{Descriptor, Rule, Tile};

/// The form in which an operation sees a view.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ViewFormat {
    /// In the parent's layout.
    Cube,
    /// In ND, with columns that LB2 may set.
    RowMajor,
    /// In ND, with one column.
    SingleColumn,
}

impl ViewFormat {
    /// Returns the format of source `source_index` of `kind`, which is not a matrix operation.
    pub fn from_source(kind: BlockKind, source_index: usize) -> Self {
        match (kind.get_action(), source_index) {
            (Some(Action::Broadcast(Axis::Row)), 0)
            | (Some(Action::Expand(Axis::Row, _) | Action::ExpDif(Axis::Row)), 1) => Self::SingleColumn,
            _ => Self::RowMajor,
        }
    }
}

/// The part of a CUBE tile that a view covers.
struct CellRange {
    /// The row and column of the first element in the parent.
    origin: (u32, u32),
    /// The rows and columns of the cells, padding included.
    extent: (u32, u32),
}

/// Returns the cells of `parent` that `view` covers, or `None` if it is out of range.
fn find_cell_range(parent: &Descriptor, view: &LocalView) -> Option<CellRange> {
    let (cell_rows, cell_columns) = parent.get_cell_shape();
    let (row_count, column_count) = (parent.rows / cell_rows, parent.columns / cell_columns);
    let (offset, capacity) =
        (u32::try_from(view.offset).ok()?, decode_size_code(view.size_code) / CELL_BYTES);
    let ((first_row, first_column), (rows, columns)) = if parent.layout == Layout::N8 {
        let first_row = offset % row_count;
        ((first_row, offset / row_count), (capacity.min(row_count - first_row), 1))
    } else if parent.rows > MAX_PE_ROWS {
        ((0, offset), (row_count, column_count.checked_sub(offset)?))
    } else {
        ((0, offset), (1, capacity.min(column_count.checked_sub(offset)?)))
    };
    (first_column < column_count && rows * columns <= capacity).then(|| CellRange {
        origin: (first_row * cell_rows, first_column * cell_columns),
        extent: (rows * cell_rows, columns * cell_columns),
    })
}

/// Returns the ND descriptor of a view of `bytes` bytes whose descriptor in the parent's layout is `cube`, or
/// `None` if its shape does not fit.
fn make_row_major_descriptor(cube: Descriptor, bytes: u32, columns: u32) -> Option<Descriptor> {
    let (capacity_bits, row_bits) = (bytes * 8, columns * cube.ty.get_bit_width());
    let rows = capacity_bits / row_bits;
    let fits = columns.is_power_of_two()
        && capacity_bits.is_multiple_of(row_bits)
        && cube.valid_columns <= columns
        && (cube.valid_rows..=u16::MAX.into()).contains(&rows);
    fits.then_some(Descriptor { layout: Layout::Nd, rows, columns, ..cube })
}

/// Replaces each of `sources` that has a `B.SUBVIEW` by its view, and returns the storage that the views occupy.
/// `get_format` receives the index of a source.
pub fn apply_views(
    context: &CommitContext,
    sources: &mut [(TileName, Tile)],
    get_format: impl Fn(usize) -> ViewFormat,
) -> RuleResult<Vec<ViewAllocation>> {
    let mut allocations: Vec<ViewAllocation> = Vec::new();
    for view in &context.header.local_views {
        let (TileName::Local(hand, _), tile) = &mut sources[view.source_index] else { continue };
        let (hand, parent) = (*hand, tile.descriptor);
        context.check_rule(Rule::LocalViewOfCubeTile, parent.layout.is_cube())?;
        let CellRange { origin, extent: (rows, columns) } =
            context.checker.check_some(Rule::LocalViewInsideParent, find_cell_range(&parent, view))?;

        let bytes = rows * columns * parent.ty.get_bit_width() / 8;
        allocations.push(ViewAllocation { source_index: view.source_index, hand, mask: parent.mask, bytes });
        let context = CommitContext { views: &allocations, ..*context };
        context.check_rule(Rule::LocalViewHandHasRoom, context.count_hand_entries(hand) <= HAND_DEPTH)?;
        context.check_rule(
            Rule::LocalViewPoolHasRoom,
            parent.mask.iter().all(|pe| context.has_free_bytes(pe, 0)),
        )?;

        let cube = Descriptor {
            size_code: (bytes / CELL_BYTES).next_power_of_two().ilog2() as u8 + 1,
            rows,
            columns,
            valid_rows: rows.min(parent.valid_rows - origin.0),
            valid_columns: columns.min(parent.valid_columns - origin.1),
            ..parent
        };
        let descriptor = match get_format(view.source_index) {
            ViewFormat::Cube => cube,
            format => {
                let columns = match context.header.dimensions[2] {
                    _ if format == ViewFormat::SingleColumn => 1,
                    Some(columns) if columns >= cube.valid_columns => columns,
                    _ => cube.valid_columns.next_power_of_two(),
                };
                context
                    .checker
                    .check_some(Rule::LocalViewShapeFits, make_row_major_descriptor(cube, bytes, columns))?
            }
        };
        let region = Descriptor { valid_rows: cube.valid_rows, valid_columns: cube.valid_columns, ..parent };
        *tile = TileBuilder::new(descriptor, None)
            .build_tile(|pe| region.gather_region(&tile.expect_payload(pe).bytes, origin));
    }
    Ok(allocations)
}
