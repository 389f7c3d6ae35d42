//! The behaviours that changed after release 0.1.0, and the steps to which each applies.

use crate::isa::{BlockKind, Command, DataType, Layout, PeMask, TileName};
use crate::model::{Model, Retire, Rule, Step};
use serde::Serialize;

/// A behaviour in which the model differs from that of release 0.1.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Correction {
    /// An M32 tile may have more than 32 rows.
    #[strum(to_string = "an M32 tile may have more than 32 rows")]
    M32RowCount,
    /// A read of a Shared register needs only the elements that it reads to be defined.
    #[strum(to_string = "a Shared read needs only the elements that it reads to be defined")]
    PartlyDefinedParent,
    /// A read of an unpublished Shared register waits.
    #[strum(to_string = "a read of an unpublished Shared register waits, and its block stays open")]
    UnpublishedRead,
    /// A view in DN, ZN or NZ consists of the stored cells.
    #[strum(to_string = "a view of a DN, ZN or NZ parent consists of its cells as stored")]
    ViewLayout,
    /// `B.DATR` type code 0 is FP64.
    #[strum(to_string = "B.DATR type 0 is FP64, and does not inherit the block's type")]
    DatrTypeZero,
    /// TMOV to Shared with mask 1100 or 1110 writes the whole tile.
    #[strum(to_string = "TMOV to Shared with mask 1100 or 1110 writes the whole tile")]
    PartialMaskMove,
    /// TMOV copies each defined element of padding.
    #[strum(to_string = "TMOV copies each defined element of padding")]
    MovedPadding,
    /// A faulting command closes the modifier group.
    #[strum(to_string = "a modifier after a faulting command is BundleControl")]
    ModifierAfterFault,
}

/// The properties of an open block that decide which corrections apply to its commit.
#[derive(Default)]
struct BlockSummary {
    is_move: bool,
    has_type_zero: bool,
    has_view: bool,
    has_assemble: bool,
    loads_m32: bool,
    shared_source: Option<u8>,
    shared_destination_mask: Option<PeMask>,
}

impl BlockSummary {
    fn new(model: &Model) -> Self {
        let is_move = model.get_open_block().is_some_and(|block| block.kind == BlockKind::Tmov);
        let mut summary = Self { is_move, ..Self::default() };
        for command in model.block_words().iter().copied().filter_map(Command::decode) {
            match command {
                Command::Datr(attributes) => {
                    summary.has_type_zero = attributes.ty.map(DataType::to_code) == Some(0);
                    summary.loads_m32 = attributes.layout.to_layouts() == Some((Layout::Nd, Layout::M32));
                }
                Command::Ios(binding) if binding.mode.to_mask() == PeMask(0) => {}
                Command::Ios(binding) if binding.size_code == 0 => {
                    summary.shared_source = Some(binding.register);
                }
                Command::Ios(binding) => summary.shared_destination_mask = Some(binding.mode.to_mask()),
                Command::Subview(_) => summary.has_view = true,
                Command::Assemble(_) => summary.has_assemble = true,
                _ => {}
            }
        }
        summary
    }
}

/// Returns the corrections that apply if `step` ends the open block. `model` is the state before `step`.
pub fn find_commit_corrections(step: &Step, model: &Model) -> Vec<Correction> {
    let Step::Insn(word) = *step else { return Vec::new() };
    let ends_block = Command::decode(word).is_some_and(Command::is_terminator);
    if !ends_block || model.get_open_block().is_none() {
        return Vec::new();
    }
    let block = BlockSummary::new(model);
    let parent = block.shared_source.and_then(|register| model.tile(TileName::Shared(register)));
    if block.shared_source.is_some() && parent.is_none() {
        return vec![Correction::UnpublishedRead];
    }
    let is_partly_defined = parent.is_some_and(|tile| {
        let is_row_defined =
            |row| (0..tile.descriptor.valid_columns).all(|column| tile.element(0, row, column).is_some());
        !(0..tile.descriptor.valid_rows).all(is_row_defined)
    });
    let is_reordered = parent.is_some_and(|tile| tile.descriptor.layout != Layout::Nd);
    let has_partial_mask = matches!(block.shared_destination_mask, Some(PeMask(0b0011 | 0b0111)));
    [
        (block.loads_m32, Correction::M32RowCount),
        (is_partly_defined, Correction::PartlyDefinedParent),
        (block.has_view && is_reordered, Correction::ViewLayout),
        (block.has_type_zero, Correction::DatrTypeZero),
        (block.is_move && has_partial_mask, Correction::PartialMaskMove),
        (block.is_move && (block.has_view || block.has_assemble), Correction::MovedPadding),
    ]
    .into_iter()
    .filter_map(|(applies, correction)| applies.then_some(correction))
    .collect()
}

/// Returns the correction that explains the fault in `retire`. `model` is the state after the step.
pub fn find_fault_correction(retire: &Retire, model: &Model) -> Option<Correction> {
    let is_modifier_fault =
        retire.fault.is_some() && model.last_rules().broken == Some(Rule::ModifierFollowsBinder);
    is_modifier_fault.then_some(Correction::ModifierAfterFault)
}
