//! Places boundary cases in small tiles on one PE, and sends the blocks that load and compute them.

use super::OperationVariant;
use crate::isa::{
    Action, AttributeSet, Axis, BlockKind, Command, DataAttributes, DataType, Flags, HAND_DEPTH, Hand,
    LocalBinding, PES, PeMask, PeMode, ScalarBinding, TileName, decode_size_code,
};
use crate::model::{Permission, Step};
use crate::numeric::boundary::{Function, Operands};
use crate::numeric::{RoundingControl, encode_one, from_f64};
use crate::stimulus::constraints::Constraints;
use crate::stimulus::emitter::Emitter;

/// The maximum number of cases in a block.
const MAX_CASE_COUNT: usize = 32;
/// The maximum number of elements that a reduction folds into one result.
const MAX_FOLD_LENGTH: usize = 4;
/// The distance in memory between a block's sources. The first is at the main base of the address space.
const SOURCE_STRIDE_BYTES: u64 = 1024;
/// The largest minimum tile size that the scenario supports. Larger tiles of one column have too many rows.
pub(crate) const MAX_MINIMUM_BYTES: u32 = 1024;
/// The GPRs that hold a source's address or a block's scalars.
const OPERAND_REGISTERS: [u8; 2] = [2, 3];
/// The pad value code that leaves the padding undefined, so that the design need not write it.
const UNDEFINED_PAD_CODE: u8 = 3;

pub(super) fn map_operand_memory(emitter: &mut Emitter) {
    let permission = Permission { read: true, write: false };
    let base = emitter.constraints.address_space.get_main_base();
    emitter.send_step(Step::Map { base, size: 3 * SOURCE_STRIDE_BYTES, permission });
}

impl OperationVariant {
    pub(super) fn has_scalar_operands(&self) -> bool {
        self.operation.schema.scalar_count > 0
    }

    /// Returns the SizeCodes of a source and of the result, which hold the same number of elements, at least
    /// `element_count`.
    fn compute_size_codes(&self, constraints: &Constraints, element_count: usize) -> [u8; 2] {
        let widths = [self.kernel.source_type, self.kernel.result_type].map(DataType::get_bit_width);
        let min_bits = 8 * decode_size_code(*constraints.size_codes.start());
        let capacity = (element_count as u32).next_power_of_two().max(min_bits / widths[0].min(widths[1]));
        widths.map(|width| (capacity * width / 8 / decode_size_code(1)).ilog2() as u8 + 1)
    }

    /// Returns the number of cases that a block holds in the sizes that `constraints` allow, which may be 0.
    pub(super) fn compute_max_case_count(&self, constraints: &Constraints) -> usize {
        let fold_length =
            if matches!(self.operation.action, Action::Reduce(..)) { MAX_FOLD_LENGTH } else { 1 };
        let fits_sizes = |&case_count: &usize| {
            let size_codes = self.compute_size_codes(constraints, case_count * fold_length);
            decode_size_code(*constraints.size_codes.start()) <= MAX_MINIMUM_BYTES
                && size_codes.iter().all(|code| constraints.get_local_size_codes().contains(code))
        };
        (0..=MAX_CASE_COUNT.ilog2()).map(|shift| MAX_CASE_COUNT >> shift).find(fits_sizes).unwrap_or(0)
    }
}

/// The sources of a block, which all have the same shape.
struct SourceTiles {
    columns: usize,
    /// Each source's elements in row-major order.
    elements: Vec<Vec<u64>>,
}

/// Sends the blocks of one variant with one rounding control.
pub(super) struct BlockSender<'a, 'b> {
    pub emitter: &'a mut Emitter<'b>,
    pub variant: OperationVariant,
    pub control: RoundingControl,
    pub max_case_count: usize,
}

impl BlockSender<'_, '_> {
    /// Sends `case` at a random index among elements that raise no flag.
    pub fn send_isolated_case(&mut self, case: Operands) {
        let Some(neutral_case) = self.find_neutral_case(case) else { return self.send_cases(&[case]) };
        let rng = &mut self.emitter.rng;
        let max_count =
            if rng.gen_bool(10) { self.max_case_count } else { self.max_case_count.min(4) } as u32;
        let mut cases = vec![neutral_case; rng.gen_log_uniform(max_count) as usize];
        let index = rng.gen_u32_below(cases.len() as u32) as usize;
        cases[index] = case;
        self.send_cases(&cases);
    }

    /// Returns the flags that `case` raises under the DUT's numeric choices.
    pub fn compute_flags(&self, case: Operands) -> Flags {
        let OperationVariant { operation, kernel } = self.variant;
        let options = self.emitter.model.profile().model.get_numeric_options(BlockKind::Tepl(operation));
        let evaluate_case = |case| kernel.evaluate_with_options(options, case, self.control).1;
        let mut flags = evaluate_case(case);
        if matches!(operation.action, Action::Reduce(..)) && options.subnormals.flushes_results() {
            // A reduction also combines each operand with the identity, which flushes a subnormal one.
            flags.extend(case[..2].iter().map(|&bits| evaluate_case([self.get_identity(), bits, 0])));
        }
        flags
    }

    /// Returns the element that leaves a sum or a product unchanged.
    fn get_identity(&self) -> u64 {
        let kernel = self.variant.kernel;
        if kernel.function == Function::Mul { encode_one(kernel.source_type) } else { 0 }
    }

    /// Returns operands that raise no flag and that can be in a block with `case`, whose scalars they share.
    fn find_neutral_case(&self, case: Operands) -> Option<Operands> {
        let kernel = self.variant.kernel;
        let make_case =
            |bits| if self.variant.has_scalar_operands() { [bits, case[1], case[2]] } else { [bits; 3] };
        [1.0, 0.0, f64::NAN]
            .into_iter()
            .map(|value| make_case(from_f64(kernel.source_type, value)))
            .find(|&operands| self.compute_flags(operands) == Flags::NONE)
    }

    /// Sends one block that computes `cases`, starting from clear flags. The cases must have the same scalars.
    pub fn send_cases(&mut self, cases: &[Operands]) {
        let model = &self.emitter.model;
        // Limiting the live tiles keeps the hand and the pool from filling.
        if model.flags() != Flags::NONE || model.get_hand_length(Hand::T) >= HAND_DEPTH / 2 {
            self.emitter.reset_core();
        }
        let pe = self.emitter.rng.gen_u32_below(PES as u32);
        let mode = PeMode::from_mask(PeMask(1 << pe)).expect("each single PE has a mode");
        let tiles = self.arrange_cases(cases);
        let (operation, kernel) = (self.variant.operation, self.variant.kernel);
        let element_count = tiles.elements[0].len();
        let [source_size, result_size] =
            self.variant.compute_size_codes(self.emitter.constraints, element_count);
        let shape = [tiles.columns, element_count / tiles.columns];

        let base = self.emitter.constraints.address_space.get_main_base();
        for (address, elements) in (base..).step_by(SOURCE_STRIDE_BYTES as usize).zip(&tiles.elements) {
            self.emitter.send_step(Step::Mem { address, bytes: pack_elements(kernel.source_type, elements) });
        }
        for index in 0..tiles.elements.len() as u64 {
            self.start_block(Command::StartTload(kernel.source_type), shape);
            if index > 0 || base > 0 {
                self.bind_scalars(
                    &[base + index * SOURCE_STRIDE_BYTES, self.compute_row_bytes(tiles.columns)],
                    mode,
                );
            }
            let destination = Some((Hand::T, source_size));
            self.emitter.send_command(Command::Iot(LocalBinding {
                sources: [None; 2],
                destination,
                mode,
                last: true,
            }));
        }

        self.start_block(Command::StartTepl(operation, kernel.source_type), shape);
        self.send_data_attributes();
        if self.variant.has_scalar_operands() {
            self.bind_scalars(&cases[0][1..=operation.schema.scalar_count.into()], mode);
        }
        let selectors: Vec<_> = (0..tiles.elements.len() as u8)
            .rev()
            .map(|age| TileName::Local(Hand::T, age).selector())
            .collect();
        for (index, pair) in selectors.chunks(2).enumerate() {
            let (sources, last) = ([Some(pair[0]), pair.get(1).copied()], 2 * index + 2 >= selectors.len());
            let destination = last.then_some((Hand::T, result_size));
            self.emitter.send_command(Command::Iot(LocalBinding { sources, destination, mode, last }));
        }
        self.emitter.send_command(Command::Stop { length: 16 });
    }

    fn compute_row_bytes(&self, columns: usize) -> u64 {
        (columns as u64 * u64::from(self.variant.kernel.source_type.get_bit_width())).div_ceil(8)
    }

    /// Returns the sources in which each of `cases` is one result element.
    fn arrange_cases(&mut self, cases: &[Operands]) -> SourceTiles {
        let (action, kernel) = (self.variant.operation.action, self.variant.kernel);
        let max_columns = cases.len().next_power_of_two();
        let has_nibbles = kernel.source_type.get_bit_width().min(kernel.result_type.get_bit_width()) < 8;
        let columns = match action {
            Action::Reduce(Axis::Row, _) | Action::Expand(Axis::Row, _) | Action::ExpDif(Axis::Row) => 1,
            Action::Reduce(..) | Action::Expand(..) | Action::ExpDif(_) => max_columns,
            _ => (max_columns >> u32::from(self.emitter.rng.gen_bool(25))).max(1 + usize::from(has_nibbles)),
        };
        let mut cases = cases.to_vec();
        if !cases.len().is_multiple_of(columns) {
            let neutral_case = self.find_neutral_case(cases[0]).unwrap_or(cases[0]);
            cases.resize(cases.len().next_multiple_of(columns), neutral_case);
        }
        if let Action::Reduce(axis, _) = action {
            return self.arrange_reduction(axis, &cases);
        }
        let source_indices = 0..self.variant.operation.schema.count_sources();
        let elements = source_indices.map(|index| cases.iter().map(|case| case[index]).collect()).collect();
        SourceTiles { columns, elements }
    }

    /// Returns a source in which each row or column holds a case's two operands among identity elements.
    fn arrange_reduction(&mut self, axis: Axis, cases: &[Operands]) -> SourceTiles {
        let (identity, rng) = (self.get_identity(), &mut self.emitter.rng);
        let fold_length = rng.choose_item(&[2, MAX_FOLD_LENGTH]);
        let mut elements = vec![identity; fold_length * cases.len()];
        for (line, case) in cases.iter().enumerate() {
            let second = rng.gen_u32_in_range(1, fold_length as u32 - 1);
            for (step, &bits) in [rng.gen_u32_below(second), second].into_iter().zip(case) {
                let step = step as usize;
                elements
                    [if axis == Axis::Row { line * fold_length + step } else { step * cases.len() + line }] =
                    bits;
            }
        }
        SourceTiles {
            columns: if axis == Axis::Row { fold_length } else { cases.len() },
            elements: vec![elements],
        }
    }

    /// Sends `start`, which commits the open block, and the dimensions `columns` and `rows`.
    fn start_block(&mut self, start: Command, [columns, rows]: [usize; 2]) {
        self.emitter.send_command(start);
        self.emitter.send_command(Command::ShortDim { index: 0, value: columns as u8 });
        if rows > 1 {
            self.emitter.send_command(Command::ShortDim { index: 1, value: rows as u8 });
        }
    }

    fn bind_scalars(&mut self, values: &[u64], mode: PeMode) {
        let mut sources = [0; 3];
        for ((source, register), &value) in sources.iter_mut().zip(OPERAND_REGISTERS).zip(values) {
            self.emitter.write_gpr(register, &[value; PES], mode.to_mask());
            *source = register;
        }
        self.emitter.send_command(Command::Ior(ScalarBinding { destination: 0, sources }));
    }

    fn send_data_attributes(&mut self) {
        let (kernel, RoundingControl { rounding, saturate }) = (self.variant.kernel, self.control);
        let mut attributes = DataAttributes { ty: Some(kernel.result_type), saturate, ..Default::default() };
        if kernel.function.is_conversion() {
            let is_default = rounding == kernel.get_default_rounding() && self.emitter.rng.gen_bool(50);
            attributes.rounding = if is_default { 0 } else { rounding as u8 + 1 };
        } else if kernel.source_type == kernel.result_type {
            return;
        }
        if self.variant.operation.schema.attributes.contains(AttributeSet::PAD) {
            attributes.pad = UNDEFINED_PAD_CODE;
        }
        self.emitter.send_command(Command::Datr(attributes));
    }
}

/// Returns `elements` of `ty` as they lie in memory.
fn pack_elements(ty: DataType, elements: &[u64]) -> Vec<u8> {
    match ty.get_bit_width() as usize / 8 {
        0 => elements.chunks_exact(2).map(|pair| (pair[0] | pair[1] << 4) as u8).collect(),
        byte_count => {
            elements.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(byte_count)).collect()
        }
    }
}
