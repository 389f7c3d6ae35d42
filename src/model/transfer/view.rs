//! `B.SUBVIEW`: the part of a Shared tile that one PE reads.

use crate::isa::{CELL_BYTES, Subview, decode_size_code};
use crate::model::commit_context::CommitContext;
use crate::model::rule::RuleResult;
use crate::model::{Descriptor, Payload, Rule, Tile};
use std::sync::Arc;

/// A range of a parent's cells, indexed in the parent's layout with the view's own shape.
pub struct View {
    /// The descriptor of the view, treated as a separate tile.
    pub descriptor: Descriptor,
    /// The view's cells, in the parent's storage order.
    pub payload: Arc<Payload>,
}

impl View {
    pub fn new(context: &CommitContext, tile: &Tile, view: Subview, pe: usize) -> RuleResult<Self> {
        let parent = &tile.descriptor;
        let offset = context.model.read_gpr(pe, view.register).wrapping_add(view.offset.into());
        let bytes = decode_size_code(view.size_code);
        context.check_rule(
            Rule::ViewInsideParent,
            offset.saturating_add((bytes / CELL_BYTES).into()) <= parent.get_cell_count().into(),
        )?;

        let descriptor = Descriptor { mask: context.mask, ..parent.to_view(offset as u32, view.size_code) };
        let first_column = offset as u32 * CELL_BYTES * 8 / parent.ty.get_bit_width() % parent.columns;
        context.check_rule(Rule::ViewIsRectangle, first_column + descriptor.columns <= parent.columns)?;
        context.check_rule(Rule::WholeFractals, descriptor.has_whole_fractals())?;

        let first_byte = offset as usize * CELL_BYTES as usize;
        let payload = Arc::new(tile.expect_payload(pe).copy_range(first_byte..first_byte + bytes as usize));
        let view = Self { descriptor, payload };
        context
            .check_rule(Rule::ParentDefined, view.is_empty() || descriptor.is_defined_in(&view.payload))?;
        Ok(view)
    }

    /// Returns whether the view lies entirely in the parent's padding.
    pub fn is_empty(&self) -> bool {
        self.descriptor.count_valid_elements() == 0
    }

    /// Returns the view's valid region in dense form.
    pub fn to_dense(&self) -> Vec<u8> {
        self.descriptor.gather_region(&self.payload.bytes, (0, 0))
    }
}
