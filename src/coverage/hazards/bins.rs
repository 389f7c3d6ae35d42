//! The writers and readers, and the distances at which each pair has a bin.

use crate::coverage::bin_table::{BinTable, to_labels};
use crate::coverage::scope::{Requirement, Scope, require_if};
use crate::isa::{BlockKind, PES};
use strum::{Display, VariantArray};

/// The maximum number of commands between a writer and a reader. Adjacent commands have distance 1.
pub(super) const MAX_DISTANCE: u64 = 3;

/// The command that changes the state, and whether the reader follows or precedes that command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum Writer {
    #[strum(serialize = "after a GPR write")]
    Gpr,
    #[strum(serialize = "before a GPR write")]
    LaterGpr,
    #[strum(serialize = "after a commit")]
    Commit,
    #[strum(serialize = "after a store")]
    Store,
    #[strum(serialize = "before a store")]
    LaterStore,
    #[strum(serialize = "after a release")]
    Release,
    #[strum(serialize = "before a release")]
    LaterRelease,
    #[strum(serialize = "after an abort")]
    Abort,
    #[strum(serialize = "after a fault")]
    Fault,
}

/// The operand that depends on the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(super) enum Reader {
    #[strum(serialize = "B.DIM")]
    Dimension,
    #[strum(serialize = "a store's base")]
    StoreBase,
    #[strum(serialize = "a store's stride")]
    StoreStride,
    #[strum(serialize = "a load's base")]
    LoadBase,
    #[strum(serialize = "B.SUBVIEW")]
    View,
    #[strum(serialize = "B.ASSEMBLE")]
    Assemble,
    #[strum(serialize = "a Local source")]
    LocalSource,
    #[strum(serialize = "a Shared source")]
    SharedSource,
    #[strum(serialize = "a load's data")]
    LoadData,
}

/// Returns the least possible distance between `writer` and `reader`, or `None` if they are independent.
pub(super) fn get_min_distance(writer: Writer, reader: Reader) -> Option<u64> {
    let is_modifier = matches!(reader, Reader::View | Reader::Assemble);
    match (writer, reader) {
        (Writer::Store | Writer::LaterStore, Reader::LoadData)
        | (Writer::Release | Writer::LaterRelease, Reader::LocalSource)
        | (Writer::Commit | Writer::Fault, Reader::SharedSource) => Some(1),
        (_, Reader::LoadData | Reader::SharedSource)
        | (Writer::LaterStore | Writer::Release | Writer::LaterRelease, _)
        | (Writer::Gpr | Writer::LaterGpr, Reader::LocalSource)
        | (Writer::Store, Reader::Assemble) => None,
        (Writer::Gpr | Writer::LaterGpr | Writer::Fault, _) => Some(1),
        (Writer::Commit | Writer::Store, _) => Some(1 + u64::from(is_modifier)),
        (Writer::Abort, _) => Some(2 + u64::from(is_modifier)),
    }
}

/// Builds the table, with a row for each reader and PE, and a column for each writer and distance.
pub fn build_table() -> BinTable {
    let rows =
        Reader::VARIANTS.iter().flat_map(|reader| (0..PES).map(move |pe| format!("{reader} on PE{pe}")));
    let columns = Writer::VARIANTS
        .iter()
        .flat_map(|writer| (1..=MAX_DISTANCE).map(move |distance| format!("{distance} {writer}")));
    let get_bin_min_distance = |row: usize, column: usize| {
        get_min_distance(Writer::VARIANTS[column / MAX_DISTANCE as usize], Reader::VARIANTS[row / PES])
    };
    BinTable::new("hazards", "{r}, at distance {c}", to_labels(rows), to_labels(columns))
        .ignore_bins("the reader does not depend on the writer", |row, column| {
            get_bin_min_distance(row, column).is_none()
        })
        .ignore_bins("a BSTART or a binder must come between the two", |row, column| {
            get_bin_min_distance(row, column) > Some(column as u64 % MAX_DISTANCE + 1)
        })
        .ignore_bins("the command reads only PE0's GPR", |row, _| {
            matches!(Reader::VARIANTS[row / PES], Reader::Dimension | Reader::Assemble) && row % PES != 0
        })
}

/// Evaluates the requirement of the bin at `row` and `column`.
pub(in crate::coverage) fn evaluate_requirement(scope: &Scope, row: usize, column: usize) -> Requirement {
    let (reader, writer) = (Reader::VARIANTS[row / PES], Writer::VARIANTS[column / MAX_DISTANCE as usize]);
    let reads_shared = matches!(reader, Reader::View | Reader::Assemble | Reader::SharedSource);
    scope.require_stress_tests()
        & require_if(reads_shared, scope.require_shared() & scope.require_size_count(3))
        // The stale operand is the previous block's view, and only TMOV reads a view without storing.
        & require_if((reader, writer) == (Reader::View, Writer::Commit), scope.require_op(BlockKind::Tmov))
        & require_if(writer == Writer::Fault, scope.require_faults())
}
