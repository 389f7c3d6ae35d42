//! The checks and the loop over PEs that the TEPL operations have in common.

use crate::isa::{
    Action, BlockKind, DataType, DimensionMode, Flags, Layout, Operation, PES, TileType, TypeSet,
};
use crate::model::commit_context::CommitContext;
use crate::model::dense::TileBuilder;
use crate::model::rule::RuleResult;
use crate::model::{Descriptor, Rule, Shape, Tile};
use crate::numeric::{BinaryOp, NumericOptions, bulk, has_ill_formed_patterns};
use std::cell::Cell;

/// The context of a TEPL block whose bindings, attributes and dimensions match its schema.
pub(super) struct TeplContext<'a> {
    context: &'a CommitContext<'a>,
    pub operation: &'static Operation,
    /// The type in which the operation executes: the `BSTART`'s, unless `B.DATR` type 0 overrides it.
    pub ty: DataType,
    /// The shape that the block's dimensions specify.
    pub shape: Shape,
    /// The DUT's numeric choices for this operation.
    pub numerics: NumericOptions,
    raised_flags: Cell<Flags>,
}

impl<'a> std::ops::Deref for TeplContext<'a> {
    type Target = CommitContext<'a>;
    fn deref(&self) -> &Self::Target {
        self.context
    }
}

impl<'a> TeplContext<'a> {
    pub fn new(context: &'a CommitContext, operation: &'static Operation, ty: DataType) -> RuleResult<Self> {
        let shape = context.resolve_shape(&operation.schema)?;
        let numerics = context.model.profile().model.get_numeric_options(BlockKind::Tepl(operation));
        let mut tepl = Self { context, operation, ty, shape, numerics, raised_flags: Cell::default() };
        if operation.action.executes_in_result_type() {
            // An operation that inherits its dimensions has no schema check of the `BSTART`'s type.
            if operation.schema.dimensions != DimensionMode::Inherited {
                tepl.check_type()?;
            }
            tepl.ty = context.get_result_type(ty);
        }
        Ok(tepl)
    }

    pub fn raised_flags(&self) -> Flags {
        self.raised_flags.get()
    }

    pub fn raise_flags(&self, flags: Flags) {
        self.raised_flags.set(self.raised_flags() | flags);
    }

    /// Returns scalar operand `slot` on PE `pe`. Without `B.IOR`, a scale defaults to 1.0 and other operands
    /// to zero.
    pub fn get_scalar_operand(&self, pe: usize, slot: usize) -> u64 {
        let is_scale = slot == 0 && matches!(self.operation.action, Action::Quantize | Action::Dequantize);
        self.read_scalar(pe, slot).unwrap_or(if is_scale { 1f32.to_bits().into() } else { 0 })
    }

    /// Checks `rule`, which requires `is_satisfied` to return `true` for every selected PE.
    pub fn check_each_pe(&self, rule: Rule, is_satisfied: impl FnMut(usize) -> bool) -> RuleResult {
        self.check_rule(rule, self.mask.iter().all(is_satisfied))
    }

    /// Returns the result of `compute` for each selected PE, and `T::default()` for the other PEs.
    pub fn map_each_pe<T: Default>(
        &self,
        mut compute: impl FnMut(usize) -> RuleResult<T>,
    ) -> RuleResult<[T; PES]> {
        let mut results: [T; PES] = Default::default();
        for pe in self.mask.iter() {
            results[pe] = compute(pe)?;
        }
        Ok(results)
    }

    pub fn check_flag_operand(&self, slot: usize) -> RuleResult {
        self.check_each_pe(Rule::FlagOperand, |pe| self.get_scalar_operand(pe, slot) <= 1)
    }

    pub fn check_type(&self) -> RuleResult {
        self.check_legal_type(self.operation.types, self.ty)
    }

    /// Checks the `BSTART`'s type, and returns the result type, which `B.DATR` may override.
    pub fn resolve_result_type(&self) -> RuleResult<DataType> {
        self.check_type()?;
        let ty = self.data_attributes.ty.unwrap_or(self.ty);
        self.check_rule(Rule::LegalSecondType, self.operation.get_result_types(self.ty).contains(ty))?;
        Ok(ty)
    }

    /// Returns source `index`, after checking that its type is in `types` and its layout is not a CUBE
    /// layout.
    pub fn get_typed_source(&self, index: usize, types: TypeSet) -> RuleResult<&Tile> {
        let source = self.get_source(index);
        self.check_rule(
            Rule::SourceType,
            source.descriptor.get_data_type().is_some_and(|ty| types.contains(ty)),
        )?;
        self.check_rule(Rule::SourceLayout, !source.descriptor.layout.is_cube())?;
        Ok(source)
    }

    /// Returns source `index`, after checking that it has the ND layout and the block's type.
    pub fn get_row_major_source(&self, index: usize) -> RuleResult<&Tile> {
        let source = self.get_source(index);
        self.check_rule(Rule::SourceType, source.descriptor.ty == TileType::Data(self.ty))?;
        self.check_rule(Rule::SourceLayout, source.descriptor.layout == Layout::Nd)?;
        Ok(source)
    }

    /// Like `get_row_major_source`, but also checks that the source has the block's dimensions.
    pub fn get_shaped_source(&self, index: usize) -> RuleResult<&Tile> {
        let source = self.get_row_major_source(index)?;
        self.check_rule(Rule::SourceMatchesDimensions, source.descriptor.get_shape() == self.shape)?;
        Ok(source)
    }

    /// Like `get_shaped_source`, but also checks that every valid element is well formed.
    pub fn get_numeric_source(&self, index: usize) -> RuleResult<&Tile> {
        let source = self.get_shaped_source(index)?;
        self.check_well_formed(source)?;
        Ok(source)
    }

    /// Checks that every valid element of `source`, which must have the block's type, is well formed.
    pub fn check_well_formed(&self, source: &Tile) -> RuleResult {
        if !has_ill_formed_patterns(self.ty) {
            return Ok(());
        }
        self.check_each_pe(Rule::WellFormedElements, |pe| {
            bulk::are_all_well_formed(self.ty, &source.to_dense(pe))
        })
    }

    /// Returns whether `op` is an integer division or remainder, for which a zero divisor is a fault.
    pub fn is_integer_division(&self, op: BinaryOp) -> bool {
        matches!(op, BinaryOp::Div | BinaryOp::Rem) && !self.ty.is_float()
    }

    pub fn check_divisors(&self, op: BinaryOp, right: &Tile) -> RuleResult {
        if !self.is_integer_division(op) {
            return Ok(());
        }
        self.check_each_pe(Rule::NonzeroDivisor, |pe| !bulk::has_zero_element(self.ty, &right.to_dense(pe)))
    }

    pub fn check_extent(&self, destination: &Descriptor, source: &Tile) -> RuleResult {
        self.check_rule(Rule::DestinationMatchesSource, destination.has_same_extent(&source.descriptor))
    }

    /// Allocates a destination with the block's dimensions, and with `B.DATR`'s type if one is set. Then
    /// checks that the destination's type is `ty`.
    pub fn allocate_result(&self, ty: DataType) -> RuleResult<Descriptor> {
        let destination = self.allocate_destination(self.get_result_type(ty), self.shape)?;
        self.check_rule(Rule::LegalSecondType, destination.ty == TileType::Data(ty))?;
        Ok(destination)
    }

    /// Like `allocate_result`, but also checks that the destination has the extent of `source`.
    pub fn allocate_with_extent(&self, ty: DataType, source: &Tile) -> RuleResult<Descriptor> {
        let destination = self.allocate_result(ty)?;
        self.check_extent(&destination, source)?;
        Ok(destination)
    }

    /// Builds a result tile. `compute` fills one PE's valid region, which is a zero-initialized buffer in
    /// dense form.
    #[inline]
    pub fn build_result(
        &self,
        destination: Descriptor,
        padding: Option<u64>,
        mut compute: impl FnMut(usize, &mut [u8], &mut Flags),
    ) -> Tile {
        let mut flags = Flags::NONE;
        let tile = TileBuilder::new(destination, padding).build_tile(|pe| {
            let mut dense = vec![0; destination.get_dense_bytes()];
            compute(pe, &mut dense, &mut flags);
            dense
        });
        self.raise_flags(flags);
        tile
    }

    /// Like `build_result`, with the padding that `B.DATR` selects.
    #[inline]
    pub fn build_padded_result(
        &self,
        destination: Descriptor,
        compute: impl FnMut(usize, &mut [u8], &mut Flags),
    ) -> Tile {
        let padding = match destination.ty {
            TileType::Data(ty) => self.get_pad_value(ty),
            TileType::Predicate => {
                self.get_pad_code().and_then(|code| [Some(0), Some(1), Some(0), None][usize::from(code)])
            }
        };
        self.build_result(destination, padding, compute)
    }
}
