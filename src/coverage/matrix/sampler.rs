//! Samples the matrix unit's covergroups. Values are sampled from the first elements of the first PE.

use super::bins::{
    ACCUMULATOR_TYPES, COOPERATIVE_ROWS, ConversionCase, FormCase, LENGTH_RANGE_COUNT, MatrixEvent,
    ReductionCase, Storage,
};
use crate::coverage::Coverage;
use crate::coverage::commit::get_type_index;
use crate::coverage::covergroups::Covergroup;
use crate::isa::MatrixOperand::{self, A, B, C, Quant, ScaleA, ScaleB, Slope};
use crate::isa::{
    CONVERSIONS, DataType, Fault, Flags, Layout, MatrixForm, PeMode, Rounding, SharedInputs, TileName,
};
use crate::model::{Commit, MatrixOperands, Model};
use crate::numeric::{ValueKind, classify_element, to_f64};

/// The number of accumulators whose values are sampled.
const SAMPLED_ELEMENT_COUNT: usize = 32;
/// The largest K of a block in which cancellation is sampled. Such a block has one scale group.
const MAX_SAMPLED_DEPTH: u32 = 16;

impl Coverage {
    fn sample_form_case(&mut self, form: MatrixForm, case: FormCase, is_hit: bool) {
        if is_hit {
            self.increment_bin(Covergroup::MatrixCase, form.get_index(), case as usize);
        }
    }

    fn sample_matrix_event(&mut self, event: MatrixEvent, is_hit: bool) {
        if is_hit {
            self.increment_bin(Covergroup::MatrixEvent, event as usize, 0);
        }
    }

    /// Samples a commit attempt of `form` that raised `fault`, or that waits if `fault` is `None`.
    pub(in crate::coverage) fn sample_matrix_failure(&mut self, form: MatrixForm, fault: Option<Fault>) {
        self.sample_form_case(form, FormCase::BundleControl, fault == Some(Fault::BundleControl));
        self.sample_form_case(form, FormCase::TileLegality, fault == Some(Fault::TileLegality));
        self.sample_form_case(form, FormCase::TileAllocation, fault == Some(Fault::TileAllocation));
        self.sample_form_case(form, FormCase::Wait, fault.is_none());
    }

    pub(in crate::coverage) fn sample_matrix_commit(
        &mut self,
        commit: &Commit,
        operands: &MatrixOperands,
        model: &Model,
    ) {
        let (signature, header) = (&operands.signature, model.get_committed_header());
        let (form, post, a_index) = (signature.form, signature.post, get_type_index(signature.a_type));
        self.increment_bin(Covergroup::MatrixType, form.get_index(), a_index);
        let pairs = if form.is_scaled { Covergroup::MatrixScaledPair } else { Covergroup::MatrixPair };
        self.increment_bin(pairs, a_index, get_type_index(signature.b_type));
        if let Some(mode) = PeMode::from_mask(header.get_pe_mask()) {
            self.increment_bin(Covergroup::MatrixMode, form.get_index(), usize::from(mode.0) - 1);
        }
        let is_m16 = commit.destinations[0].written.descriptor.layout == Layout::M16;
        self.sample_form_case(form, if is_m16 { FormCase::M16 } else { FormCase::M32 }, true);
        let has_shared_a = signature.shared_inputs == SharedInputs::Both;
        self.sample_form_case(
            form,
            if has_shared_a { FormCase::SharedA } else { FormCase::SharedB },
            signature.is_cooperative(),
        );
        for (row, length) in
            [signature.get_pe_rows(), signature.columns, signature.depth].into_iter().enumerate()
        {
            self.increment_bin(
                Covergroup::MatrixShape,
                row,
                (length.ilog2() as usize).min(LENGTH_RANGE_COUNT - 1),
            );
        }
        if let Some(row) = COOPERATIVE_ROWS
            .iter()
            .position(|&rows| signature.is_cooperative() && rows == signature.total_rows)
        {
            self.increment_bin(Covergroup::MatrixRows, row, has_shared_a.into());
        }
        self.sample_matrix_storage(commit, operands, model);
        self.sample_matrix_reductions(operands);

        let pe = commit.mask.0.trailing_zeros() as usize;
        if signature.accumulator_type.is_float() {
            self.sample_accumulation(commit, operands, pe);
        }
        if post.quant_mode != 0 || post.relu_mode != 0 && signature.accumulator_type != DataType::U32 {
            self.sample_conversion(commit, operands, pe, header.data_attributes.unwrap_or_default().rounding);
        }
        let has_short_group = |ty| {
            form.get_scale_format(ty)
                .is_some_and(|(_, length)| signature.depth > length && signature.depth % length != 0)
        };
        let is_nan_scale =
            |operand| operands.read_element(operand, pe, 0, 0).is_some_and(|bits| bits & 0xff == 0xff);
        let get_hand = |name: TileName| name.selector() >> 4;
        let same_hand_count = commit
            .destinations
            .iter()
            .filter(|other| get_hand(other.name) == get_hand(commit.destinations[0].name))
            .count();
        let events = [
            (
                MatrixEvent::ShortScaleGroup,
                has_short_group(signature.a_type) || has_short_group(signature.b_type),
            ),
            (
                MatrixEvent::TallScaleB,
                !signature.is_cooperative() && operands.get_name(ScaleB).is_some() && signature.columns > 32,
            ),
            (MatrixEvent::NanScale, is_nan_scale(ScaleA) || is_nan_scale(ScaleB)),
            (MatrixEvent::OmittedWords, post.count_scalars() > 0 && header.scalar_binding.is_none()),
            (MatrixEvent::ManySources, header.iter_source_names().count() >= 7),
            (MatrixEvent::ThreePushes, same_hand_count == 3),
            (
                MatrixEvent::ChainedAccumulator,
                self.history.has_matrix_result
                    && operands.get_name(C).is_some()
                    && operands.get_name(C) == self.history.last_result,
            ),
        ];
        events.into_iter().for_each(|(event, is_hit)| self.sample_matrix_event(event, is_hit));
        self.history.last_result = Some(commit.destinations[0].name);
    }

    fn sample_matrix_storage(&mut self, commit: &Commit, operands: &MatrixOperands, model: &Model) {
        let (signature, header) = (&operands.signature, model.get_committed_header());
        let mut sample = |operand: MatrixOperand, storage: Storage, is_hit: bool| {
            if is_hit {
                self.increment_bin(Covergroup::MatrixOperand, operand as usize, storage as usize);
            }
        };
        for (index, operand) in signature.iter_local_operands().enumerate() {
            let is_view = header.local_views.iter().any(|view| view.source_index == index);
            sample(operand, if is_view { Storage::LocalView } else { Storage::Local }, true);
        }
        let registers = commit.sources.iter().filter(|(name, _)| matches!(name, TileName::Shared(_)));
        for ((operand, binder), (_, tile)) in
            signature.iter_shared_operands().zip(&header.shared_operands).zip(registers)
        {
            let has_more_rows = signature
                .get_stored_format(operand)
                .is_some_and(|(_, rows, _)| tile.descriptor.valid_rows > rows);
            let storage = match binder.view {
                Some(_) => Storage::SharedView,
                None if has_more_rows => Storage::SharedRows,
                None => Storage::Shared,
            };
            sample(operand, storage, true);
            sample(operand, Storage::Transposed, signature.is_transposed(operand));
            let offsets = commit.mask.iter().filter_map(|pe| Some(model.read_gpr(pe, binder.view?.register)));
            sample(operand, Storage::PerPeView, offsets.clone().min() != offsets.max());
        }
    }

    fn sample_matrix_reductions(&mut self, operands: &MatrixOperands) {
        let (signature, post) = (&operands.signature, operands.signature.post);
        let has_several_groups = post.has_group_max && signature.count_column_groups() > 1;
        let cases = [
            (ReductionCase::Row, post.has_row_max && !post.has_row_max_input),
            (ReductionCase::InitializedRow, post.has_row_max_input),
            (ReductionCase::RowMagnitude, post.has_row_max && post.uses_magnitudes),
            (ReductionCase::Groups, has_several_groups),
            (ReductionCase::GroupMagnitude, post.has_group_max && post.uses_magnitudes),
        ];
        let column = ACCUMULATOR_TYPES.iter().take_while(|&&ty| ty != signature.accumulator_type).count();
        for (case, _) in cases.into_iter().filter(|&(_, is_hit)| is_hit) {
            self.increment_bin(Covergroup::MatrixReduction, case as usize, column);
        }
        if post.has_group_max {
            self.increment_bin(
                Covergroup::MatrixGroup,
                usize::from(post.group_code) - 1,
                has_several_groups.into(),
            );
        }
        let has_least = || operands.accumulators.iter().flatten().any(|&bits| bits as i32 == i32::MIN);
        self.sample_matrix_event(
            MatrixEvent::LeastMagnitude,
            post.uses_magnitudes && signature.accumulator_type == DataType::S32 && has_least(),
        );
    }

    fn sample_accumulation(&mut self, commit: &Commit, operands: &MatrixOperands, pe: usize) {
        let (signature, form, post) = (&operands.signature, operands.signature.form, operands.signature.post);
        // Only without these do all flags come from the accumulation.
        if post.quant_mode == 0 && post.relu_mode == 0 && !post.has_row_max_input {
            let new_flags = commit.raised_flags - self.history.flags;
            for (case, flag) in [
                (FormCase::Invalid, Flags::NV),
                (FormCase::Overflow, Flags::OF),
                (FormCase::Underflow, Flags::UF),
                (FormCase::Inexact, Flags::NX),
            ] {
                self.sample_form_case(form, case, new_flags.contains(flag));
            }
        }
        self.sample_form_case(form, FormCase::NoFlag, (commit.raised_flags | self.history.flags).is_empty());
        let accumulators =
            operands.accumulators[pe].iter().take(SAMPLED_ELEMENT_COUNT).map(|&bits| f32::from_bits(bits));
        let has_value = |condition: fn(f32) -> bool| accumulators.clone().any(condition);
        self.sample_form_case(form, FormCase::Subnormal, has_value(f32::is_subnormal));
        self.sample_form_case(form, FormCase::Infinite, has_value(f32::is_infinite));
        self.sample_form_case(form, FormCase::Nan, has_value(f32::is_nan));
        self.sample_matrix_event(
            MatrixEvent::NegativeZero,
            has_value(|value| value == 0.0 && value.is_sign_negative()),
        );

        let has_hif4 = [signature.a_type, signature.b_type].contains(&DataType::HiF4X2);
        let read_scale = |scales| {
            operands.read_element(scales, pe, 0, 0).map_or(1.0, |bits| to_f64(DataType::E8m0, bits & 0xff))
        };
        let read = |operand, ty, row, column| {
            operands.read_element(operand, pe, row, column).map_or(0.0, |bits| to_f64(ty, bits))
        };
        let get_product = |k| {
            read(A, signature.a_type, 0, k)
                * read(B, signature.b_type, k, 0)
                * read_scale(ScaleA)
                * read_scale(ScaleB)
        };
        if !has_hif4 && signature.depth <= MAX_SAMPLED_DEPTH {
            let largest = (0..signature.depth).map(|k| get_product(k).abs()).fold(0.0, f64::max);
            let result = f64::from(f32::from_bits(operands.accumulators[pe][0]));
            self.sample_form_case(
                form,
                FormCase::Cancellation,
                largest > 1e-30 && result.abs() * 256.0 < largest,
            );
            let first_sum = read(C, DataType::Fp32, 0, 0) + get_product(0);
            let is_tie = (first_sum as f32).is_normal()
                && first_sum.to_bits().trailing_zeros() == f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS - 1;
            self.sample_matrix_event(MatrixEvent::AccumulationTie, is_tie && !post.has_c_scale);
        }
    }

    fn sample_conversion(&mut self, commit: &Commit, operands: &MatrixOperands, pe: usize, rmode: u8) {
        let (signature, post, converter) = (&operands.signature, operands.signature.post, operands.converter);
        let row = CONVERSIONS.iter().position(|conversion| conversion.mode == post.quant_mode);
        let row = row.unwrap_or(CONVERSIONS.len() + usize::from(!signature.accumulator_type.is_float()));
        self.increment_bin(Covergroup::MatrixRounding, row, rmode.into());
        let mut cases = vec![];
        cases.extend((commit.raised_flags | self.history.flags).is_empty().then_some(ConversionCase::NoFlag));
        for (index, &accumulator) in (0..).zip(&operands.accumulators[pe]).take(SAMPLED_ELEMENT_COUNT) {
            let [quant_word, slope_word] =
                [Quant, Slope].map(|operand| operands.read_word(operand, pe, index % signature.columns));
            let (class, mut flags) =
                (classify_element(signature.accumulator_type, accumulator.into()), Flags::NONE);
            converter.convert(accumulator, quant_word, slope_word, &mut flags);
            let new_flags = flags - self.history.flags;
            let convert_with = |rounding| {
                converter.with_rounding(rounding).convert(
                    accumulator,
                    quant_word,
                    slope_word,
                    &mut Flags::default(),
                )
            };
            let is_tie = || {
                [Rounding::NearestAway, Rounding::NearestUp].map(convert_with)
                    != [convert_with(Rounding::NearestEven); 2]
            };
            let hits = [
                (ConversionCase::Relu, class.negative && post.relu_mode == 1),
                (ConversionCase::ScalarSlope, class.negative && post.relu_mode == 2),
                (ConversionCase::VectorSlope, class.negative && post.relu_mode == 3),
                (ConversionCase::Invalid, new_flags.contains(Flags::NV)),
                (
                    if converter.is_saturating() {
                        ConversionCase::Saturation
                    } else {
                        ConversionCase::Overflow
                    },
                    new_flags.contains(Flags::OF),
                ),
                (ConversionCase::Underflow, new_flags.contains(Flags::UF)),
                (ConversionCase::Inexact, new_flags.contains(Flags::NX)),
                (ConversionCase::Tie, flags == Flags::NX && is_tie()),
                (ConversionCase::Nan, class.kind == ValueKind::QuietNan),
                (ConversionCase::Infinite, class.kind == ValueKind::Infinite),
            ];
            for (case, is_hit) in hits {
                cases.extend((is_hit && !cases.contains(&case)).then_some(case));
            }
        }
        cases
            .into_iter()
            .for_each(|case| self.increment_bin(Covergroup::MatrixConversion, row, case as usize));
    }
}
