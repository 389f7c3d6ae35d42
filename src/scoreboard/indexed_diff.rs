//! Describes the operands behind a wrong element of a gather or a GMOV.

use super::diff::format_element;
use crate::isa::{BlockKind, IndexedForm};
use crate::model::{Commit, LaneAddresses};

/// Returns the name and value of each operand that determines the element at `row` and `column` on `pe`, or `None` if
/// `commit` is not an indexed block.
pub(super) fn describe_operands(
    commit: &Commit,
    pe: usize,
    (row, column): (u32, u32),
) -> Option<Vec<(String, String)>> {
    let BlockKind::Indexed(form) = commit.block.kind else { return None };
    let describe_source = |role: &str, source_index: Option<usize>, pe| {
        let (name, tile) = &commit.sources[source_index?];
        let value = format_element(tile.descriptor.ty, tile.element(pe, row, column)?);
        Some((format!("{role} {name} row {row} column {column}"), value))
    };
    if form == IndexedForm::PeerMove {
        let peer = commit.scalar?[pe] as usize;
        let source = describe_source("source", Some(0), peer);
        return Some([("peer".into(), format!("PE{peer}"))].into_iter().chain(source).collect());
    }
    let (lanes, roles) = (LaneAddresses::from_commit(commit)?, form.get_lane_roles()?);
    let region = &lanes.indices.descriptor;
    if row >= region.valid_rows || column >= region.valid_columns {
        return Some(vec![("address".into(), "none, since the element is padding".into())]);
    }
    let lane = row * region.valid_columns + column;
    let address = match lanes.is_enabled(pe, lane) {
        true => format!("{:#x}", lanes.get_address(pe, lane)?),
        false => "none, since the lane is disabled".into(),
    };
    let sources = [
        ("index", Some(roles.indices)),
        ("predicate", roles.predicate),
        ("compared value", roles.expected),
        ("replacement", roles.stored),
    ];
    let sources =
        sources.into_iter().filter_map(|(role, source_index)| describe_source(role, source_index, pe));
    Some(
        sources
            .chain([("base".into(), format!("{:#x}", lanes.bases[pe])), ("address".into(), address)])
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use crate::scoreboard::tests::{accept_program, retire_all};

    #[test]
    fn wrong_gathered_element_has_its_index_and_address() {
        let program = ".map 0 0x100 rw; .mem 0 S8 4 -8; .gpr a0 0x80
            BSTART.TLOAD S8; B.DIM LB0, 2; B.IOT mask=1000, last, ->t<128B>
            BSTART.MGATHER U32; B.DIM LB0, 2; B.IOR [a0]; B.IOT t#1, mask=1000, last, ->u<128B>; BSTOP";
        let list_operands = |byte_index: usize| {
            let (scoreboard, expected_results) = accept_program(program, &[]);
            let mismatch =
                retire_all(scoreboard, &expected_results, |_, bytes| bytes[byte_index] ^= 1).unwrap_err();
            mismatch
                .tile
                .unwrap()
                .operands
                .into_iter()
                .map(|(name, value)| format!("{name}: {value}"))
                .collect::<Vec<_>>()
        };
        assert_eq!(list_operands(4), ["index T#1 row 0 column 1: 0xf8 (-8)", "base: 0x80", "address: 0x78"]);
        assert_eq!(list_operands(8), ["address: none, since the element is padding"]);
    }
}
