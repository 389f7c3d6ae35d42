//! Shrinks a failing matrix block in M, N and K.
//!
//! The operands' shapes depend on each other, so no single command can change. Each candidate is a new test that
//! loads a window of every operand, and runs the block on those.

use super::dataflow::{encode_dimension, encode_step};
use super::reload::{SCRATCH_GPRS, build_load_steps};
use anyhow::Result;
use pto_cosim::isa::{
    Command, DataType, Hand, Layout, LocalBinding, MatrixOperand, MatrixSignature, ParameterSource, PeMask,
    PeMode, ScalarBinding, SharedBinding, TileName,
};
use pto_cosim::model::{Descriptor, MatrixOperands, Model, Shape, Step};
use pto_cosim::stimulus::MemoryWindow;
use std::ops::Range;
use std::sync::Arc;

/// The ranges of LB0, LB1 and LB2 that a candidate keeps.
type Window = [Range<u32>; 3];

/// A committed matrix block.
pub struct MatrixBlock {
    operands: Arc<MatrixOperands>,
    /// The commands of its header.
    commands: Vec<Command>,
    mask: PeMask,
    layout: Layout,
    /// The test's `disable` step, if it has one.
    first_step: Option<Step>,
}

/// Returns the smallest tile with a valid region of `rows` and `columns`.
fn make_descriptor(
    (ty, rows, columns): (DataType, u32, u32),
    layout: Layout,
    mask: PeMask,
) -> Option<Descriptor> {
    let shape = Shape { valid_rows: rows, valid_columns: columns, columns: columns.next_power_of_two() };
    (1..=12).find_map(|size_code| Descriptor::new(ty, layout, size_code, mask, shape))
}

impl MatrixBlock {
    /// Returns the matrix block that step `step_index` of `steps` commits on `model`, if it commits one.
    pub fn find(mut model: Model, steps: &[Step], step_index: usize) -> Option<Self> {
        let retire =
            steps.get(..=step_index)?.iter().try_fold(None, |_, step| model.step(step).ok().map(Some))??;
        let commit = retire.commit?;
        Some(Self {
            operands: commit.matrix.clone()?,
            commands: model.committed_words().iter().copied().filter_map(Command::decode).collect(),
            mask: commit.mask,
            layout: commit.destinations[0].written.descriptor.layout,
            first_step: steps.first().filter(|step| matches!(step, Step::DisableUnits(_))).cloned(),
        })
    }

    /// Reduces M, N and K while `still_fails` accepts the candidate's steps, which load from `scratch`.
    pub fn minimize(
        &self,
        scratch: MemoryWindow,
        mut still_fails: impl FnMut(Vec<Step>) -> Result<bool>,
    ) -> Result<()> {
        let signature = &self.operands.signature;
        let mut window = [0..signature.total_rows, 0..signature.columns, 0..signature.depth];
        let mut try_window =
            |window: &Window| self.build_steps(window, scratch).map_or(Ok(false), &mut still_fails);
        // The failure may need a view, or an earlier block.
        if !try_window(&window)? {
            return Ok(());
        }
        for axis in 0..window.len() {
            let mut cut_length = window[axis].len() as u32 / 2;
            while cut_length > 0 {
                let (Range { start, end }, previous) = (window[axis].clone(), window.clone());
                for range in [start..end - cut_length, start + cut_length..end] {
                    let mut candidate = previous.clone();
                    candidate[axis] = range;
                    if window == previous && try_window(&candidate)? {
                        window = candidate;
                    }
                }
                cut_length = if window == previous { cut_length / 2 } else { window[axis].len() as u32 / 2 };
            }
        }
        Ok(())
    }

    /// Returns the original PE and row of `row` on `pe` in a candidate with `signature`.
    fn locate_row(&self, signature: &MatrixSignature, window: &Window, pe: usize, row: u32) -> (usize, u32) {
        if !signature.is_cooperative() {
            return (pe, window[0].start + row);
        }
        let (row, pe_rows) = (
            window[0].start + pe as u32 * signature.get_pe_rows() + row,
            self.operands.signature.get_pe_rows(),
        );
        ((row / pe_rows) as usize, row % pe_rows)
    }

    /// Returns the element of `operand` at the logical `row` and `column` on `pe` in a candidate with `signature`.
    fn read_element(
        &self,
        signature: &MatrixSignature,
        window: &Window,
        operand: MatrixOperand,
        pe: usize,
        (row, column): (u32, u32),
    ) -> Option<u64> {
        use MatrixOperand::{A, B, C, CScale, RowMaxIn, ScaleA, ScaleB};
        let (first_column, first_k) = (window[1].start, window[2].start);
        let count_groups = |ty| Some(first_k / signature.form.get_scale_format(ty)?.1);
        let (row_pe, original_row) = self.locate_row(signature, window, pe, row);
        let (first_pe, _) = self.locate_row(signature, window, pe, 0);
        let (pe, row, column) = match operand {
            A => (row_pe, original_row, first_k + column),
            ScaleA => (row_pe, original_row, count_groups(signature.a_type)? + column),
            C => (row_pe, original_row, first_column + column),
            CScale | RowMaxIn => (row_pe, original_row, 0),
            B => (first_pe, first_k + row, first_column + column),
            ScaleB => (first_pe, count_groups(signature.b_type)? + row, first_column + column),
            _ => (first_pe, 0, first_column + column),
        };
        self.operands.read_element(operand, pe, row, column)
    }

    /// Returns the test for `window`, or `None` if an operand has no tile. The block may be illegal.
    fn build_steps(&self, window: &Window, scratch: MemoryWindow) -> Option<Vec<Step>> {
        let [total_rows, columns, depth] = window.each_ref().map(|range| range.len() as u32);
        let signature = &MatrixSignature { total_rows, columns, depth, ..self.operands.signature };
        let mask = signature.get_active_pes(self.mask);
        let mut steps = Vec::from_iter(self.first_step.clone());
        for operand in signature.iter_operands() {
            let (name, mask) = match signature.is_shared(operand) {
                true => (TileName::Shared(operand as u8), PeMask(1)),
                false => (TileName::Local(Hand::U, 0), mask),
            };
            let tile = make_descriptor(
                signature.get_stored_format(operand)?,
                signature.get_layout(operand, self.layout),
                mask,
            )?;
            steps.extend(build_load_steps(name, &tile, (scratch, operand as usize), |pe, row, column| {
                let position = if signature.is_transposed(operand) { (column, row) } else { (row, column) };
                self.read_element(signature, window, operand, pe, position)
            })?);
        }

        let (post, rows) = (signature.post, signature.get_pe_rows());
        let is_kept = |command: &&Command| {
            matches!(command, Command::StartMatrix(..) | Command::Fpatr(_) | Command::Datr(_))
        };
        steps.extend(self.commands.iter().filter(is_kept).copied().map(encode_step));
        steps.extend(
            (0..).zip([total_rows, columns, depth]).map(|(index, length)| encode_dimension(index, length)),
        );
        if self.commands.iter().any(|command| matches!(command, Command::Ior(_))) {
            let words = [
                (MatrixOperand::Quant, post.get_quant_source()),
                (MatrixOperand::Slope, post.get_slope_source()),
            ];
            let mut binding = ScalarBinding::default();
            for (slot, (operand, _)) in
                words.into_iter().filter(|&(_, source)| source == ParameterSource::Scalar).enumerate()
            {
                binding.sources[slot] = SCRATCH_GPRS[slot];
                steps.extend(mask.iter().map(|pe| {
                    let value =
                        self.operands.read_word(operand, self.locate_row(signature, window, pe, 0).0, 0);
                    Step::Gpr { pes: PeMask(1 << pe), register: SCRATCH_GPRS[slot], value }
                }));
            }
            steps.push(encode_step(Command::Ior(binding)));
        }
        let mode = if signature.is_cooperative() { PeMode::ALL } else { PeMode::from_mask(mask)? };
        let make_shared_binder =
            |operand| Command::Ios(SharedBinding { register: operand as u8, size_code: 0, mode });
        steps.extend(signature.iter_shared_operands().map(make_shared_binder).map(encode_step));

        let mut size_codes =
            vec![make_descriptor((signature.get_result_type(), rows, columns), self.layout, mask)?.size_code];
        for columns in
            [post.has_row_max.then_some(1), post.has_group_max.then(|| signature.count_column_groups())]
                .into_iter()
                .flatten()
        {
            size_codes.push(
                make_descriptor((signature.accumulator_type, rows, columns), Layout::Nd, mask)?.size_code,
            );
        }
        let source_count = signature.iter_local_operands().count();
        let mut selectors = (0..source_count as u8).rev().map(|age| TileName::Local(Hand::U, age).selector());
        let binder_count = size_codes.len().max(source_count.div_ceil(2));
        for index in 0..binder_count {
            let destination = size_codes.get(index).map(|&size_code| (Hand::T, size_code));
            let binding = LocalBinding {
                sources: [selectors.next(), selectors.next()],
                destination,
                mode,
                last: index + 1 == binder_count,
            };
            steps.push(encode_step(Command::Iot(binding)));
        }
        steps.push(encode_step(Command::Stop { length: 32 }));
        Some(steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::triage::reload::get_scratch_window;
    use pto_cosim::model::Commit;
    use pto_cosim::stimulus::{Options, generate_test};
    use std::ops::ControlFlow;

    /// Returns the commit of the last of `steps`.
    fn run_steps(steps: &[Step]) -> Option<Arc<Commit>> {
        let mut model = Model::new();
        steps.iter().fold(None, |_, step| model.step(step).unwrap().commit)
    }

    /// Returns the matrix blocks of a few random tests.
    fn collect_blocks() -> Vec<MatrixBlock> {
        let options = Options::from_toml("operations = ['TLOAD', 'TMATMUL.ACC', 'TMATMULMX.BIAS']").unwrap();
        let mut blocks = Vec::new();
        for index in [0, 3, 4, 6, 7, 8] {
            let mut steps = Vec::new();
            generate_test(&options, 1, index, &mut Model::new(), &mut |step, retire, _| {
                steps.push(step.clone());
                if retire.commit.as_ref().is_some_and(|commit| commit.matrix.is_some()) {
                    blocks.push(MatrixBlock::find(Model::new(), &steps, steps.len() - 1).unwrap());
                }
                ControlFlow::Continue(())
            });
        }
        assert!(blocks.len() > 30);
        blocks
    }

    #[test]
    fn shrinks_to_the_element_that_fails() {
        let mut reduced_count = 0;
        for block in collect_blocks() {
            let (original, pe) = (&block.operands, block.mask.iter().last().unwrap());
            // The DUT is wrong wherever an accumulator has the value of the last one.
            let wrong_value = original.accumulators[pe].last().unwrap();
            let mut smallest = None;
            let check_steps = |steps: Vec<Step>| {
                let operands = run_steps(&steps).and_then(|commit| commit.matrix.clone());
                let failing = operands.filter(|operands| {
                    operands.accumulators.iter().flatten().any(|bits| bits == wrong_value)
                });
                smallest = failing.as_ref().map(|operands| operands.signature).or(smallest);
                Ok(failing.is_some())
            };
            block.minimize(get_scratch_window(&Options::default()), check_steps).unwrap();
            // A Shared B whose view differs between PEs is reloaded from one PE's view.
            let Some(smallest) = smallest else {
                assert!(original.signature.is_cooperative() && pe > 0, "{:?}", original.signature);
                continue;
            };
            if !smallest.is_cooperative() && !smallest.post.has_group_max {
                assert_eq!((smallest.total_rows, smallest.columns), (1, 1), "{:?}", original.signature);
            }
            reduced_count += u32::from(smallest.depth < original.signature.depth);
        }
        assert!(reduced_count > 3);
    }
}
