//! The sources of a matrix block: their roles, their checks, and the elements that each PE reads.

use crate::isa::{
    DataAttributes, Layout, MAX_PE_ROWS, MatrixOperand, MatrixSignature, PES, ParameterSource, Rounding,
    RoundingControl, TileName, TileType, decode_size_code,
};
use crate::model::commit_context::CommitContext;
use crate::model::rule::RuleResult;
use crate::model::transfer::View;
use crate::model::{Descriptor, Rule, Tile, bits};
use crate::numeric::matrix::{Converter, is_legal_quant_word, is_legal_slope_word};
use crate::numeric::{bulk, has_ill_formed_patterns};
use std::borrow::Cow;

/// The operands of a matrix block.
#[derive(Clone, Debug)]
pub struct MatrixOperands {
    /// The form, types, dimensions and post-processing.
    pub signature: MatrixSignature,
    /// The scalar Quant word on each PE, or zero.
    scalar_quant_words: [u64; PES],
    /// The scalar Slope word on each PE, or zero.
    scalar_slope_words: [u64; PES],
    /// The conversion from an accumulator to an element of D.
    pub converter: Converter,
    /// The M x N accumulators of each PE, after Bias.
    pub accumulators: [Vec<u32>; PES],
    /// The sources, indexed by role. Each tile's valid region is the region that the block reads.
    tiles: [Option<(TileName, Tile)>; MatrixOperand::ALL.len()],
}

impl MatrixOperands {
    pub(super) fn new(signature: MatrixSignature, attributes: DataAttributes) -> Self {
        let control = RoundingControl {
            rounding: Rounding::from_code(attributes.rounding).unwrap_or(Rounding::NearestEven),
            saturate: attributes.saturate,
        };
        Self {
            signature,
            scalar_quant_words: [0; PES],
            scalar_slope_words: [0; PES],
            converter: Converter::new(signature.accumulator_type, &signature.post, control),
            accumulators: Default::default(),
            tiles: Default::default(),
        }
    }

    /// Returns the name of `operand`'s tile before the commit, or `None` if the block does not have it.
    pub fn get_name(&self, operand: MatrixOperand) -> Option<TileName> {
        self.tiles[operand as usize].as_ref().map(|&(name, _)| name)
    }

    fn get_tile(&self, operand: MatrixOperand) -> Option<&Tile> {
        self.tiles[operand as usize].as_ref().map(|(_, tile)| tile)
    }

    /// Returns the position in `operand`'s tile of the element that `pe` reads at the logical `row` and `column`.
    fn get_stored_position(&self, operand: MatrixOperand, pe: usize, row: u32, column: u32) -> (u32, u32) {
        let signature = &self.signature;
        let row =
            row + if signature.is_partitioned(operand) { pe as u32 * signature.get_pe_rows() } else { 0 };
        if signature.is_transposed(operand) { (column, row) } else { (row, column) }
    }

    /// Returns the element of `operand` that `pe` reads at the logical `row` and `column`, if there is one.
    pub fn read_element(&self, operand: MatrixOperand, pe: usize, row: u32, column: u32) -> Option<u64> {
        let (row, column) = self.get_stored_position(operand, pe, row, column);
        self.get_tile(operand)?.element(pe, row, column)
    }

    /// Returns the logical matrix of `operand` on `pe` in dense form, or `None` if the block does not have it.
    pub(super) fn read_matrix(&self, operand: MatrixOperand, pe: usize) -> Option<Cow<'_, [u8]>> {
        let (tile, signature) = (self.get_tile(operand)?, &self.signature);
        let stored = tile.to_dense(pe);
        if !signature.is_transposed(operand) && !signature.is_partitioned(operand) {
            return Some(stored);
        }
        let (ty, rows, columns) = signature.get_operand_format(operand)?;
        let (width, pitch) = (ty.get_bit_width() as usize, tile.descriptor.valid_columns);
        let mut logical = vec![0; (rows as usize * columns as usize * width).div_ceil(8)];
        for index in 0..rows * columns {
            let (row, column) = self.get_stored_position(operand, pe, index / columns, index % columns);
            let element = bits::get_element(&stored, (row * pitch + column) as usize, width);
            bits::set_element(&mut logical, index as usize, width, element);
        }
        Some(logical.into())
    }

    /// Returns the Quant or Slope word of `column` on `pe`, or zero if the block has none.
    pub fn read_word(&self, operand: MatrixOperand, pe: usize, column: u32) -> u64 {
        let scalars =
            if operand == MatrixOperand::Quant { &self.scalar_quant_words } else { &self.scalar_slope_words };
        self.read_element(operand, pe, 0, column).unwrap_or(scalars[pe])
    }

    /// Returns the Quant or Slope words on `pe`: one for each column, or one for all columns.
    pub(super) fn read_words(&self, operand: MatrixOperand, pe: usize) -> Vec<u64> {
        let word_count = self.get_tile(operand).map_or(1, |_| self.signature.columns);
        (0..word_count).map(|column| self.read_word(operand, pe, column)).collect()
    }

    /// Checks and binds the Shared sources, which are all published. Returns their whole registers.
    pub(super) fn bind_shared(&mut self, context: &CommitContext) -> RuleResult<Vec<(TileName, Tile)>> {
        let (signature, mut registers) = (self.signature, Vec::new());
        let is_legal_transpose = (!signature.post.transposes_a || signature.is_shared(MatrixOperand::A))
            && (!signature.post.transposes_b || signature.is_shared(MatrixOperand::B));
        context.check_rule(Rule::TransposeOfShared, is_legal_transpose)?;
        for (role, operand) in signature.iter_shared_operands().zip(&context.header.shared_operands) {
            let name = TileName::Shared(operand.binding.register);
            let parent = context.model.tile(name).filter(|_| operand.binding.size_code == 0);
            let parent = context.checker.check_some(Rule::MatrixSharedSource, parent)?;
            let (ty, rows, columns) = signature.get_stored_format(role).expect("the block has the operand");
            context.check_rule(Rule::SharedInputType, parent.descriptor.ty == TileType::Data(ty))?;
            context.check_rule(Rule::SharedInputLayout, parent.descriptor.layout == Layout::Nd)?;
            let has_columns = |tile: &Descriptor| tile.columns == columns && tile.valid_columns == columns;
            let mut tile = parent.clone();
            if let Some(view) = operand.view {
                for pe in 0..PES {
                    let View { descriptor, payload } = View::new(context, parent, view, pe)?;
                    context.check_rule(
                        Rule::SharedInputViewShape,
                        has_columns(&descriptor) && descriptor.valid_rows == rows,
                    )?;
                    (tile.descriptor, tile.payloads[pe]) = (descriptor, Some(payload));
                }
            } else {
                context.check_rule(
                    Rule::SharedInputShape,
                    has_columns(&tile.descriptor) && tile.descriptor.valid_rows >= rows,
                )?;
                tile.descriptor.valid_rows = rows;
                context
                    .check_rule(Rule::ParentDefined, tile.descriptor.is_defined_in(tile.expect_payload(0)))?;
            }
            self.tiles[role as usize] = Some((name, tile));
            registers.push((name, parent.clone()));
        }
        Ok(registers)
    }

    /// Checks the descriptors and aliases of the Local sources, and binds them. Returns the layout of D.
    pub(super) fn bind_local(&mut self, context: &CommitContext) -> RuleResult<Layout> {
        let signature = self.signature;
        for (role, source) in signature.iter_local_operands().zip(context.sources) {
            self.tiles[role as usize] = Some(source.clone());
        }
        let local_a = self.get_tile(MatrixOperand::A).filter(|_| !signature.is_shared(MatrixOperand::A));
        let layout = match local_a.or(self.get_tile(MatrixOperand::C)) {
            Some(tile) => tile.descriptor.layout,
            None if signature.get_pe_rows() <= 16 => Layout::M16,
            None => Layout::M32,
        };
        context.check_rule(Rule::SourceLayout, matches!(layout, Layout::M16 | Layout::M32))?;
        context.check_rule(Rule::MatrixRowLimit, signature.get_pe_rows() <= MAX_PE_ROWS)?;

        for (index, role) in signature.iter_local_operands().enumerate() {
            let (name, Tile { descriptor, .. }) = &context.sources[index];
            if context.is_view(index) {
                context.check_rule(Rule::MatrixViewRole, signature.allows_view(role))?;
            }
            let (ty, rows, columns) = signature.get_stored_format(role).expect("the block has the operand");
            context.check_rule(Rule::SourceType, descriptor.ty == TileType::Data(ty))?;
            context
                .check_rule(Rule::SourceLayout, descriptor.layout == signature.get_layout(role, layout))?;
            let has_shape = (descriptor.valid_rows, descriptor.valid_columns) == (rows, columns);
            context.check_rule(Rule::SourceMatchesDimensions, has_shape)?;

            let mut aliases = context.iter_destinations().map(|(hand, _)| hand.to_code() == name.selector());
            if role == MatrixOperand::C {
                context.check_rule(Rule::AccumulatorAlias, aliases.next() == Some(false))?;
                let has_size = context.get_source_bytes(index) == decode_size_code(context.get_size_code(0));
                context.check_rule(Rule::AccumulatorSize, has_size || signature.post.quant_mode != 0)?;
            } else if role == MatrixOperand::CScale {
                context.check_rule(Rule::CScaleAlias, !aliases.any(|is_alias| is_alias))?;
            }
        }
        Ok(layout)
    }

    /// Reads the scalar words, and checks the post-processing and every value that can be illegal.
    pub(super) fn check_values(&mut self, context: &CommitContext) -> RuleResult {
        let MatrixSignature { form, post, accumulator_type, .. } = self.signature;
        let (quant_source, slope_source) = (post.get_quant_source(), post.get_slope_source());
        for pe in context.mask.iter() {
            let mut scalars = (0..2).map(|slot| context.read_scalar(pe, slot).unwrap_or(0));
            let mut read_next =
                |source| (source == ParameterSource::Scalar).then(|| scalars.next()).flatten();
            self.scalar_quant_words[pe] = read_next(quant_source).unwrap_or(0);
            self.scalar_slope_words[pe] = read_next(slope_source).unwrap_or(0);
        }
        let check_words = |rule, operand, source, is_legal: &dyn Fn(u64) -> bool| {
            let is_checked = source == ParameterSource::Vector
                || source == ParameterSource::Scalar && context.header.scalar_binding.is_some();
            let mut words = context.mask.iter().flat_map(|pe| self.read_words(operand, pe));
            if is_checked { context.check_rule(rule, words.all(is_legal)) } else { Ok(()) }
        };
        if let Some(conversion) = post.get_conversion() {
            context
                .check_rule(Rule::ConversionAccumulator, conversion.accumulator_type == accumulator_type)?;
            let is_legal = |word| is_legal_quant_word(conversion.method, word);
            check_words(Rule::QuantWord, MatrixOperand::Quant, quant_source, &is_legal)?;
        }
        check_words(Rule::SlopeWord, MatrixOperand::Slope, slope_source, &is_legal_slope_word)?;
        if post.has_c_scale {
            context.check_rule(Rule::CScaleForm, form.allows_c_scale() && accumulator_type.is_float())?;
        }
        for (operand, ty) in
            [(MatrixOperand::A, self.signature.a_type), (MatrixOperand::B, self.signature.b_type)]
        {
            if has_ill_formed_patterns(ty) {
                let mut matrices = context.mask.iter().filter_map(|pe| self.read_matrix(operand, pe));
                context.check_rule(
                    Rule::WellFormedElements,
                    matrices.all(|matrix| bulk::are_all_well_formed(ty, &matrix)),
                )?;
            }
        }
        Ok(())
    }
}
