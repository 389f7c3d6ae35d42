//! Samples the bins of a committed block.

use super::Coverage;
use super::covergroups::{Covergroup, NO_FLAG_COLUMN, SATURATION_COLUMN};
use super::events::{AddressingCase, GprUse, SequenceEvent, SizeUse, TallCubeShape, TypeZeroOutcome};
use super::reachability::{accepts_pad_value, get_raisable_flags, is_computational};
use super::sample::classify_type_zero;
use crate::isa::{
    ARITHMETIC_TYPES, Action, BlockKind, DataType, Flags, HAND_DEPTH, Hand, Layout, LayoutCode, NO_TYPE,
    PeMask, PeMode, TileName, decode_size_code,
};
use crate::model::{BlockHeader, Commit, Descriptor, Destination, MemoryRun, Model, Tile};
use crate::numeric::{ValueKind, classify_element};
use crate::stimulus::TypeZeroClass;

/// The number of elements of each source that are classified. Classifying all would take longer than
/// executing the block.
const CLASSIFIED_ELEMENT_COUNT: u32 = 4;

/// Returns the index of `ty` in [`DataType::ALL`].
pub(super) fn get_type_index(ty: DataType) -> usize {
    DataType::ALL.partition_point(|&other| other < ty)
}

pub(super) fn has_overlap(a: &MemoryRun, b: &MemoryRun) -> bool {
    a.address.wrapping_sub(b.address) < b.length.into() || b.address.wrapping_sub(a.address) < a.length.into()
}

impl Coverage {
    pub(super) fn sample_commit(&mut self, commit: &Commit, model: &Model) {
        let Some(op) = BlockKind::from_block(commit.block) else {
            return self.sample_event(SequenceEvent::StandardBlock, true);
        };
        if let Some(operands) = &commit.matrix {
            self.sample_matrix_commit(commit, operands, model);
        }
        self.history.has_matrix_result = commit.matrix.is_some();
        if !op.get_required_units().is_empty() {
            return;
        }
        let header = model.get_committed_header();
        let Some(mode) = PeMode::from_mask(commit.mask).filter(|_| commit.mask != PeMask(0)) else {
            return self.sample_event(SequenceEvent::AllMasksZero, true);
        };
        self.sample_event(SequenceEvent::ZeroMaskBinder, header.has_zero_mask_binder);
        self.sample_event(SequenceEvent::InheritedType, commit.block.type_code == NO_TYPE);
        self.increment_bin(Covergroup::Mode, op.get_index(), usize::from(mode.0) - 1);
        let source = commit.sources.first().map(|(_, tile)| &tile.descriptor);
        let result = commit.destinations.first().map(|result| &result.written.descriptor);
        let Some(tile) = result.or(source) else { return };
        // Stores, moves and CUBE rearrangements execute in their source's type, regardless of the `BSTART`'s
        // type.
        let uses_source_type = op.get_action().is_none_or(Action::is_cube);
        let ty = source.and_then(Descriptor::get_data_type).filter(|_| uses_source_type);
        let type_zero = classify_type_zero(op, header);
        let ty = if type_zero.is_some_and(TypeZeroClass::overrides_type) { tile.get_data_type() } else { ty };
        if let Some(class) = type_zero.filter(|_| commit.block.type_code != NO_TYPE) {
            let outcome =
                if commit.block.type_code == 0 { TypeZeroOutcome::Fp64 } else { TypeZeroOutcome::OtherType };
            self.increment_bin(Covergroup::TypeZero, class as usize, outcome as usize);
        }
        let Some(ty) = ty.or(DataType::from_code(commit.block.type_code)) else { return };
        self.increment_bin(Covergroup::Type, op.get_index(), get_type_index(ty));
        self.increment_bin(Covergroup::Layout, op.get_index(), tile.layout as usize);
        self.sample_tall_cube(op, tile);
        if !header.shared_operands.is_empty() {
            self.sample_shared_transfer(op, mode, commit, model);
        }
        self.sample_attributes(op, ty, tile, header);
        self.sample_flags(op, ty, commit.raised_flags);
        if let BlockKind::Tepl(operation) = op {
            self.sample_boundaries(operation, ty, commit, model);
        }
        self.sample_gprs(op, header);
        let has_layout = header.data_attributes.is_some_and(|data| data.layout != LayoutCode::NORM);
        let is_idle = |pe| commit.stores.iter().all(|run| usize::from(run.pe) != pe);
        self.sample_event(
            SequenceEvent::EmptyView,
            op == BlockKind::Tstore && header.get_view().is_some() && commit.mask.iter().any(is_idle),
        );
        self.sample_event(
            SequenceEvent::IgnoredLayout,
            has_layout && op.get_action().is_some_and(Action::is_cube),
        );
        self.sample_sources(op, commit, model);
        commit.destinations.iter().for_each(|result| self.sample_destination(op, commit.mask, result, model));
        if matches!(op, BlockKind::Tload | BlockKind::Tstore) {
            self.sample_transfer(commit, tile, model);
        }
        let local_result =
            commit.destinations.iter().map(|result| result.name).find(|name| name.selector() < 64);
        self.history.last_result = local_result;
        if let [first, second] = &commit.destinations[..] {
            self.sample_event(
                SequenceEvent::TwoPushesToOneHand,
                first.name.selector() >> 4 == second.name.selector() >> 4,
            );
        }
    }

    fn sample_tall_cube(&mut self, op: BlockKind, tile: &Descriptor) {
        if tile.layout == Layout::M32 && tile.rows > 32 {
            let shape = match (tile.columns * tile.ty.get_bit_width(), tile.rows - tile.valid_rows) {
                (32, _) => TallCubeShape::OneCellWide,
                (_, 0) => TallCubeShape::WholeBlocks,
                _ => TallCubeShape::PartialBlock,
            };
            self.increment_bin(Covergroup::TallCube, op.get_index(), shape as usize);
        }
    }

    fn sample_attributes(&mut self, op: BlockKind, ty: DataType, tile: &Descriptor, header: &BlockHeader) {
        let explicit_attributes = header.data_attributes;
        let data = explicit_attributes.unwrap_or_default();
        if let Some(code) = LayoutCode::ALL.iter().position(|entry| entry.0 == data.layout) {
            self.increment_bin(Covergroup::LayoutCode, code, 0);
        }
        let has_padding = (tile.valid_rows, tile.valid_columns) != (tile.rows, tile.columns);
        if accepts_pad_value(op) && has_padding && (op != BlockKind::Tload || tile.layout.is_cube()) {
            let pad = explicit_attributes.map_or(3, |data| data.pad.into());
            self.increment_bin(Covergroup::Pad, op.get_index(), pad);
            tile.get_data_type()
                .into_iter()
                .for_each(|ty| self.increment_bin(Covergroup::PadType, get_type_index(ty), pad));
        }
        let rounding_row = match (op.get_action(), tile.get_data_type()) {
            (Some(Action::Compare | Action::CompareScalar), _) => {
                return self.increment_bin(
                    Covergroup::Comparison,
                    get_type_index(ty),
                    data.comparison.into(),
                );
            }
            (Some(Action::Convert), Some(result_type)) => {
                self.increment_bin(Covergroup::Conversion, get_type_index(ty), get_type_index(result_type));
                get_type_index(result_type)
            }
            (Some(Action::Quantize), _) => DataType::ALL.len(),
            (Some(Action::Dequantize), _) => DataType::ALL.len() + 1,
            _ => return,
        };
        self.increment_bin(Covergroup::Rounding, rounding_row, data.rounding.into());
        if data.saturate {
            self.increment_bin(Covergroup::Rounding, rounding_row, SATURATION_COLUMN);
        }
    }

    /// Samples the flags in `raised` that were clear before the block. Flags are sticky, so only those are
    /// observable on the DUT.
    fn sample_flags(&mut self, op: BlockKind, ty: DataType, raised: Flags) {
        let previous_flags = self.history.flags;
        let is_arithmetic =
            ty.is_float() && ARITHMETIC_TYPES.contains(ty) && op.get_action() != Some(Action::Convert);
        for flag in (0..Flags::NAMES.len()).filter(|flag| (raised.0 & !previous_flags.0) >> flag & 1 != 0) {
            self.increment_bin(Covergroup::Flag, op.get_index(), flag);
            if is_arithmetic {
                self.increment_bin(Covergroup::FlagType, get_type_index(ty), flag);
            }
        }
        let is_float = ty.is_float() || op.get_action() == Some(Action::Dequantize);
        if is_float && previous_flags | raised == Flags::NONE && get_raisable_flags(op) != Flags::NONE {
            self.increment_bin(Covergroup::Flag, op.get_index(), NO_FLAG_COLUMN);
        }
    }

    fn sample_gprs(&mut self, op: BlockKind, header: &BlockHeader) {
        let offset = header
            .get_view()
            .map(|view| view.register)
            .or(header.get_writer().map(|writer| writer.offset_register));
        let scalars = header.scalar_binding.into_iter().flat_map(|scalars| scalars.sources);
        let uses = scalars.zip([GprUse::First, GprUse::Second]).take(op.get_schema().scalar_count.into());
        for (register, role) in uses.chain(offset.map(|register| (register, GprUse::Offset))) {
            self.increment_bin(Covergroup::Gpr, register.into(), role as usize);
        }
    }

    fn sample_size(&mut self, role: SizeUse, size_code: u8) {
        self.increment_bin(Covergroup::Size, role as usize, usize::from(size_code) - 1);
    }

    fn sample_sources(&mut self, op: BlockKind, commit: &Commit, model: &Model) {
        for (index, (name, tile)) in commit.sources.iter().enumerate() {
            match *name {
                TileName::Local(hand, age) => {
                    self.increment_bin(Covergroup::Source, hand as usize, age.into());
                    if op == BlockKind::Tstore {
                        self.sample_size(SizeUse::Stored, tile.descriptor.size_code);
                    }
                }
                TileName::Shared(register) => {
                    self.sample_shared_source(register, &tile.descriptor, commit.mask, model)
                }
            }
            self.sample_event(
                SequenceEvent::DuplicateSource,
                commit.sources[..index].iter().any(|other| other.0 == *name),
            );
            if is_computational(op) {
                self.sample_value_classes(op, tile, commit.mask);
            }
        }
        let is_dependent = commit.sources.iter().any(|source| Some(source.0) == self.history.last_result);
        self.history.dependency_chain_length =
            if is_dependent { self.history.dependency_chain_length + 1 } else { 0 };
        self.sample_event(SequenceEvent::DependentBlock, is_dependent);
        self.sample_event(SequenceEvent::LongDependencyChain, self.history.dependency_chain_length == 8);
    }

    fn sample_shared_source(&mut self, register: u8, parent: &Descriptor, mask: PeMask, model: &Model) {
        self.increment_bin(Covergroup::Register, register.into(), 1);
        self.sample_event(SequenceEvent::ReadWhileOpen, model.get_generation(register).is_some());
        if let Some(view) = model.get_committed_header().get_view() {
            self.sample_size(SizeUse::View, view.size_code);
            let elements = decode_size_code(view.size_code) * 8 / parent.ty.get_bit_width();
            let offsets = mask.iter().map(|pe| model.read_gpr(pe, view.register));
            self.sample_event(SequenceEvent::ViewPerPe, offsets.clone().min() != offsets.max());
            self.sample_event(SequenceEvent::ViewInRow, elements < parent.columns);
            self.sample_event(SequenceEvent::ViewOfRows, elements > parent.columns);
        }
    }

    fn sample_value_classes(&mut self, op: BlockKind, tile: &Tile, mask: PeMask) {
        let (Some(ty), Some(pe)) = (tile.descriptor.get_data_type(), mask.iter().next()) else { return };
        for bits in (0..tile.descriptor.valid_columns.min(CLASSIFIED_ELEMENT_COUNT))
            .filter_map(|column| tile.element(pe, 0, column))
        {
            let class = classify_element(ty, bits);
            if class.kind != ValueKind::IllFormed {
                self.increment_bin(
                    Covergroup::Class,
                    get_type_index(ty),
                    2 * class.kind as usize + usize::from(class.negative),
                );
                if ty.is_float() {
                    self.increment_bin(Covergroup::ClassOperation, op.get_index(), class.kind as usize);
                }
            }
        }
    }

    fn sample_destination(&mut self, op: BlockKind, mask: PeMask, result: &Destination, model: &Model) {
        let tile = &result.written.descriptor;
        if let Some(ty) = tile.get_data_type() {
            self.increment_bin(
                Covergroup::LayoutWidth,
                tile.layout as usize,
                ty.get_bit_width().ilog2() as usize - 2,
            );
        }
        for (row, count) in [tile.valid_columns, tile.valid_rows, tile.columns].into_iter().enumerate() {
            self.increment_bin(Covergroup::Dimension, row, count.clamp(1, u16::MAX.into()).ilog2() as usize);
        }
        let TileName::Local(hand, _) = result.name else {
            return self.sample_shared_destination(op, mask, result, model);
        };
        if op == BlockKind::Tload {
            self.sample_size(SizeUse::Loaded, tile.size_code);
        } else if op != BlockKind::Tmov {
            self.sample_size(SizeUse::Computed, tile.size_code);
            if tile.count_valid_elements() * tile.get_element_bits() == 8 * tile.get_capacity_bytes() as usize
            {
                self.sample_size(SizeUse::FullyValid, tile.size_code);
            }
        }
        if model.get_hand_length(hand) == HAND_DEPTH {
            self.increment_bin(Covergroup::Full, hand as usize, 0);
        }
        for pe in mask.iter().filter(|&pe| model.get_free_local_bytes(pe) == 0) {
            self.increment_bin(Covergroup::Full, Hand::ALL.len() + pe, 0);
        }
    }

    fn sample_shared_destination(
        &mut self,
        op: BlockKind,
        mask: PeMask,
        result: &Destination,
        model: &Model,
    ) {
        if let (TileName::Shared(register), Some(published)) = (result.name, result.published) {
            self.increment_bin(Covergroup::Register, register.into(), 0);
            self.sample_size(SizeUse::Shared, published.size_code);
        }
        self.sample_event(SequenceEvent::SharedPoolFull, model.get_free_shared_bytes() == 0);
        let Some(writer) = model.get_committed_header().get_writer() else {
            return self.sample_event(SequenceEvent::WholeRegisterWrite, true);
        };
        let is_init = writer.parent_size_code.is_some();
        self.sample_size(SizeUse::Writer, result.written.descriptor.size_code);
        let replaces = is_init && !writer.last && model.tile(result.name).is_some();
        self.sample_event(SequenceEvent::ReplaceWhenFull, replaces && model.get_free_shared_bytes() == 0);
        self.sample_event(SequenceEvent::MultiPeWriter, mask.0.count_ones() > 1);
        self.sample_event(SequenceEvent::SingleWriter, is_init && writer.last);
        self.sample_event(SequenceEvent::MiddleWriter, !is_init && !writer.last);
        self.sample_event(SequenceEvent::TmovWriter, op == BlockKind::Tmov);
    }

    /// Samples the addressing bins of a load or store, using the access of its first PE.
    fn sample_transfer(&mut self, commit: &Commit, tile: &Descriptor, model: &Model) {
        let is_store = commit.loads.is_empty();
        let runs = if is_store { &commit.stores } else { &commit.loads };
        let (Some(first), Some(last)) = (runs.first(), runs.last()) else { return };
        let scalars = model.get_committed_header().scalar_binding;
        let stride = |pe: u8| scalars.map(|scalars| model.read_gpr(pe.into(), scalars.sources[1]) as i64);
        // With a view, or a valid region smaller than the register's, `tile` does not describe the
        // transferred region.
        let is_whole_tile = commit.sources.iter().all(|source| matches!(source.0, TileName::Local(..)));
        let row_bytes = (tile.valid_columns * tile.ty.get_bit_width()).div_ceil(8).into();
        let kind = match stride(first.pe) {
            None => Some(AddressingCase::Omitted),
            _ if tile.valid_rows == 1 || !is_whole_tile => None,
            Some(0) => Some(AddressingCase::Zero),
            Some(stride) if stride.unsigned_abs() >= 1 << 32 => Some(AddressingCase::LargeStride),
            Some(..0) => Some(AddressingCase::Negative),
            Some(stride) if stride < row_bytes => Some(AddressingCase::Overlapping),
            Some(stride) => {
                Some(if stride == row_bytes { AddressingCase::Dense } else { AddressingCase::Padded })
            }
        };
        let end = first.address.wrapping_add((u64::from(first.length).min(row_bytes as u64)).max(1) - 1);
        let properties = [
            (AddressingCase::PerPe, kind.is_some() && stride(first.pe) != stride(last.pe)),
            (AddressingCase::BeatUnaligned, !first.address.is_multiple_of(32)),
            (AddressingCase::HighAddress, first.address >> 63 != 0),
            (AddressingCase::PageCrossing, is_whole_tile && first.address >> 12 != end >> 12),
            (AddressingCase::Wrap, is_whole_tile && end < first.address),
            (AddressingCase::Nibble, first.ends_in_nibble),
            (AddressingCase::Acquire, commit.memory_order & 2 != 0),
            (AddressingCase::Release, commit.memory_order & 1 != 0),
        ];
        for kind in properties.into_iter().filter_map(|(kind, is_hit)| is_hit.then_some(kind)).chain(kind) {
            self.increment_bin(Covergroup::AddressingCase, kind as usize, is_store.into());
        }
        let aliases =
            self.history.last_runs[usize::from(!is_store)].is_some_and(|other| has_overlap(first, &other));
        self.sample_event(
            if is_store { SequenceEvent::StoreAfterLoad } else { SequenceEvent::LoadAfterStore },
            aliases,
        );
        self.sample_event(
            SequenceEvent::StoreRace,
            is_store
                && first.pe != last.pe
                && runs.iter().rev().take(4).any(|run| run.pe != first.pe && has_overlap(first, run)),
        );
        self.history.last_runs[usize::from(is_store)] = Some(*first);
    }
}
