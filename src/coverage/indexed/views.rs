//! Samples the bins of Local views that an operation reads as ND tiles.

use super::bins::{ParentKind, ViewCase, ViewReader};
use crate::coverage::Coverage;
use crate::coverage::covergroups::Covergroup;
use crate::isa::{BlockKind, CELL_BYTES, Layout, MAX_PE_ROWS, PeMask, TileName, decode_size_code};
use crate::model::{Commit, Descriptor, Model, Rule};

/// Returns the kind of the CUBE tile `parent`, and the number of offsets that a view of it may have.
fn classify_parent(parent: &Descriptor) -> (ParentKind, u64) {
    let (cell_rows, cell_columns) = parent.get_cell_shape();
    let (down, across) = (u64::from(parent.rows / cell_rows), u64::from(parent.columns / cell_columns));
    match parent.layout {
        Layout::N8 => (ParentKind::N8, down * across),
        Layout::M16 => (ParentKind::M16, across),
        _ if parent.rows > MAX_PE_ROWS => (ParentKind::TallM32, across),
        _ => (ParentKind::M32, across),
    }
}

impl Coverage {
    pub(super) fn sample_views(&mut self, commit: &Commit, model: &Model) {
        let header = model.get_committed_header();
        for view in header.local_views.iter().filter(|_| commit.mask != PeMask(0) && commit.matrix.is_none())
        {
            let (TileName::Local(hand, age), tile) = &commit.sources[view.source_index] else { continue };
            let is_in_hand = |name| matches!(name, TileName::Local(other, _) if other == *hand);
            let pushed_count =
                commit.destinations.iter().filter(|result| is_in_hand(result.name)).count() as u8;
            let Some(parent) = model.tile(TileName::Local(*hand, age + pushed_count)) else { continue };
            let ((kind, offset_count), tile) = (classify_parent(&parent.descriptor), &tile.descriptor);
            if let Some(reader) = ViewReader::from_source(commit.block.kind, view.source_index) {
                self.increment_bin(Covergroup::ViewReader, reader as usize, kind as usize);
            }
            let bytes = tile.rows * tile.columns * tile.ty.get_bit_width() / 8;
            let mut slots =
                header.local_bindings.iter().flat_map(|binding| 0..binding.sources.iter().flatten().count());
            let cases = [
                (ViewCase::FirstCell, view.offset == 0),
                (ViewCase::LastCell, view.offset > 0 && view.offset + 1 == offset_count),
                (ViewCase::Cut, bytes < decode_size_code(view.size_code)),
                (ViewCase::EndsEarly, view.offset + u64::from(bytes / CELL_BYTES) < offset_count),
                (ViewCase::OddSize, !bytes.is_power_of_two()),
                (ViewCase::Widened, tile.columns > tile.valid_columns.next_power_of_two()),
                (ViewCase::SecondSource, slots.nth(view.source_index) == Some(1)),
                (ViewCase::SeveralViews, header.local_views.len() > 1),
                (ViewCase::FewerPes, tile.mask != commit.mask),
            ];
            for (case, _) in cases.into_iter().filter(|&(_, is_hit)| is_hit) {
                self.increment_bin(Covergroup::ViewCase, case as usize, kind as usize);
            }
        }
    }

    /// Samples a commit of the open block, of kind `op`, that faulted.
    pub(super) fn sample_view_fault(&mut self, op: BlockKind, model: &Model) {
        let header = model.get_header();
        if model.last_rules().broken == Some(Rule::LocalViewInsideParent)
            && !matches!(op, BlockKind::Matrix(_))
            && let [view] = header.local_views[..]
            && let Some(parent) =
                header.iter_source_names().nth(view.source_index).and_then(|name| model.tile(name))
        {
            let (kind, offset_count) = classify_parent(&parent.descriptor);
            let case = match view.offset {
                offset if offset == offset_count => ViewCase::PastEnd,
                0x1_0000.. => ViewCase::FarOffset,
                _ => return,
            };
            self.increment_bin(Covergroup::ViewCase, case as usize, kind as usize);
        }
    }
}
