//! The context of one commit attempt: the operands and checks that are common to all block kinds.
//!
//! Faults have a fixed priority: selectors, then operand counts (`BundleControl`), the schema
//! (`TileLegality`), allocation, the destination against its sources (`TileLegality` again), and memory.

use super::block::BlockHeader;
use super::rule::{RuleChecker, RuleResult};
use super::{Commit, Descriptor, Destination, Model, Rule, Shape, Tile};
use crate::isa::{
    AttributeSet, BindingRoles, DataAttributes, DataType, DimensionMode, HAND_DEPTH, Hand, Layout,
    LayoutCode, PeMask, Schema, TileName, TypeSet, decode_size_code,
};

/// The state changes to apply after a block has passed every check.
pub(super) struct CommitEffects {
    pub commit: Commit,
    /// The parent's descriptor after a `B.ASSEMBLE` writer.
    pub parent: Option<Descriptor>,
    /// The unpublished Shared register that the block reads. If `Some`, no effect is applied.
    pub waiting_register: Option<u8>,
}

/// The storage that a Local view occupies during a commit.
pub(super) struct ViewAllocation {
    /// The index of the source that the view replaces.
    pub source_index: usize,
    pub hand: Hand,
    pub mask: PeMask,
    /// The exact size, which the view's descriptor rounds up to a power of two.
    pub bytes: u32,
}

/// The inputs for checking and computing one block. The model is not modified.
pub(super) struct CommitContext<'a> {
    pub model: &'a Model,
    pub header: &'a BlockHeader,
    pub checker: &'a RuleChecker,
    pub mask: PeMask,
    /// The Local sources, in binding order.
    pub sources: &'a [(TileName, Tile)],
    /// The storage of those `sources` that are views.
    pub views: &'a [ViewAllocation],
    /// The `B.DATR` fields, or their defaults if the block has no `B.DATR`.
    pub data_attributes: DataAttributes,
    /// The source and destination layouts of `B.DATR`'s layout code.
    pub layouts: (Layout, Layout),
}

impl<'a> CommitContext<'a> {
    /// Creates the context of the open block of `model`, with no sources.
    pub fn new(model: &'a Model, checker: &'a RuleChecker) -> Self {
        let header = &model.header;
        let data_attributes = header.data_attributes.unwrap_or_default();
        let layouts =
            data_attributes.layout.to_layouts().expect("the decoder admits only assigned layout codes");
        Self {
            model,
            header,
            checker,
            mask: header.get_pe_mask(),
            sources: &[],
            views: &[],
            data_attributes,
            layouts,
        }
    }

    #[inline]
    pub fn check_rule(&self, rule: Rule, is_satisfied: bool) -> RuleResult {
        self.checker.check_rule(rule, is_satisfied)
    }

    /// Returns the source tile called `name`, after checking that it exists.
    pub fn find_source(&self, name: TileName) -> RuleResult<&'a Tile> {
        self.checker.check_some(Rule::SourceExists, self.model.tile(name))
    }

    /// Returns the tiles that the block's selectors name, after checking that they exist on the selected PEs.
    pub fn resolve_sources(&self) -> RuleResult<Vec<(TileName, Tile)>> {
        let mut sources = Vec::new();
        for name in self.header.iter_source_names() {
            let tile = self.find_source(name)?;
            self.check_rule(Rule::SourceOnSelectedPes, tile.descriptor.mask.is_superset_of(self.mask))?;
            sources.push((name, tile.clone()));
        }
        Ok(sources)
    }

    pub fn has_cube_layout_code(&self) -> bool {
        self.layouts.0.is_cube() || self.layouts.1.is_cube()
    }

    pub fn is_view(&self, source_index: usize) -> bool {
        self.views.iter().any(|view| view.source_index == source_index)
    }

    /// Returns the size of source `index` in bytes. That of a view need not be a power of two.
    pub fn get_source_bytes(&self, index: usize) -> u32 {
        let view = self.views.iter().find(|view| view.source_index == index);
        view.map_or(self.get_source(index).descriptor.get_capacity_bytes(), |view| view.bytes)
    }

    pub fn get_source(&self, index: usize) -> &Tile {
        &self.sources[index].1
    }

    /// Iterates over the hand and SizeCode of each Local destination, in binding order.
    pub fn iter_destinations(&self) -> impl Iterator<Item = (Hand, u8)> + Clone {
        self.header.local_bindings.iter().filter_map(|binding| binding.destination)
    }

    /// Returns the value of `B.IOR` source `slot` on PE `pe`, or `None` if the block has no `B.IOR`.
    pub fn read_scalar(&self, pe: usize, slot: usize) -> Option<u64> {
        self.header.scalar_binding.map(|binding| self.model.read_gpr(pe, binding.sources[slot]))
    }

    /// Returns whether the block's `B.IOT`s have exactly the roles in `bindings`, with the final one marked
    /// `last`.
    pub fn has_bindings(&self, bindings: &[BindingRoles]) -> bool {
        let roles = self.header.local_bindings.iter().map(|binding| BindingRoles {
            source_count: binding.sources.iter().flatten().count() as u8,
            has_destination: binding.destination.is_some(),
        });
        roles.eq(bindings.iter().copied()) && (bindings.is_empty() || self.header.is_terminated())
    }

    pub fn are_unused_scalars_zero(&self, schema: &Schema) -> bool {
        self.header.scalar_binding.is_none_or(|binding| {
            binding.destination == 0
                && binding.sources[schema.scalar_count.into()..].iter().all(|&gpr| gpr == 0)
        })
    }

    pub fn check_last_binding(&self) -> RuleResult {
        self.check_rule(Rule::LastBinding, self.header.is_terminated())
    }

    pub fn check_unused_scalars(&self, schema: &Schema) -> RuleResult {
        self.check_rule(Rule::UnusedScalarFields, self.are_unused_scalars_zero(schema))
    }

    /// Checks that `ty` is one of `legal_types`.
    pub fn check_legal_type(&self, legal_types: TypeSet, ty: DataType) -> RuleResult {
        self.check_rule(Rule::LegalType, legal_types.contains(ty))
    }

    /// Runs the checks of a Local block that raise `BundleControl`.
    pub fn check_operand_counts(&self, schema: &Schema) -> RuleResult {
        let counts = (self.sources.len(), self.iter_destinations().count());
        self.check_rule(Rule::OperandCount, counts == (schema.count_sources(), schema.count_destinations()))?;
        self.check_last_binding()?;
        self.check_unused_scalars(schema)
    }

    /// Returns whether every `B.DATR` field outside `allowed` is zero. Type code 31 counts as zero.
    pub fn has_only_attributes(&self, allowed: AttributeSet) -> bool {
        let data = &self.data_attributes;
        let permits = |field, is_set: bool| !is_set || allowed.contains(field);
        permits(AttributeSet::COMPARISON, data.comparison != 0)
            && permits(AttributeSet::PAD, data.pad != 0)
            && permits(AttributeSet::SATURATE, data.saturate)
            && permits(AttributeSet::CANONICALIZE, data.canonicalize)
            && permits(AttributeSet::TYPE, data.ty.is_some_and(|ty| ty.to_code() != 0))
            && permits(AttributeSet::ROUNDING, data.rounding != 0)
            && permits(AttributeSet::LAYOUT, data.layout != LayoutCode::NORM)
    }

    pub fn check_attributes(&self, schema: &Schema) -> RuleResult {
        self.check_rule(Rule::AttributesApply, self.has_only_attributes(schema.attributes))
    }

    /// Returns the type of a Local destination: `B.DATR`'s type, or `start_type` if that is code 31 or
    /// omitted. Code 0, FP64, passes `check_attributes` on every operation.
    pub fn get_result_type(&self, start_type: DataType) -> DataType {
        self.data_attributes.ty.unwrap_or(start_type)
    }

    /// Returns `B.DATR`'s padding code, or `None` if the block has no `B.DATR`.
    pub fn get_pad_code(&self) -> Option<u8> {
        self.header.data_attributes.map(|data| data.pad)
    }

    /// Returns the padding value of type `ty` that `B.DATR` selects, or `None` if the padding is undefined.
    pub fn get_pad_value(&self, ty: DataType) -> Option<u64> {
        crate::numeric::get_pad_value(ty, self.get_pad_code()?)
    }

    pub fn check_nonzero_dimensions(&self) -> RuleResult {
        self.check_rule(Rule::DimensionsNonzero, !self.header.dimensions.contains(&Some(0)))
    }

    /// Returns the block's dimensions, taking omitted or zero ones from `fallback`. If `fallback` is `None`,
    /// the valid region defaults to 1 by 1, and `columns` to `valid_columns`.
    pub fn resolve_shape_or(&self, fallback: Option<Shape>) -> Shape {
        let get_dimension = |index: usize| self.header.dimensions[index].filter(|&value| value != 0);
        let valid_columns = get_dimension(0).or(fallback.map(|shape| shape.valid_columns)).unwrap_or(1);
        Shape {
            valid_columns,
            valid_rows: get_dimension(1).or(fallback.map(|shape| shape.valid_rows)).unwrap_or(1),
            columns: get_dimension(2).or(fallback.map(|shape| shape.columns)).unwrap_or(valid_columns),
        }
    }

    /// Returns the descriptor of the first source, if the block can inherit its dimensions. A CUBE tile
    /// qualifies only if its physical rows and columns exactly fill its capacity.
    pub fn find_shape_source(&self) -> Option<&Descriptor> {
        self.sources.first().map(|(_, tile)| &tile.descriptor).filter(|source| {
            !source.layout.is_cube()
                || source.rows * source.columns * source.ty.get_bit_width() == source.get_capacity_bytes() * 8
        })
    }

    /// Checks the block's dimensions against `schema`, and returns the resulting shape.
    pub fn resolve_shape(&self, schema: &Schema) -> RuleResult<Shape> {
        let [first, rest @ ..] = self.header.dimensions;
        match schema.dimensions {
            DimensionMode::Inherited => {
                return Ok(self.resolve_shape_or(self.find_shape_source().map(Descriptor::get_shape)));
            }
            DimensionMode::Explicit => {
                self.check_rule(Rule::DimensionsGiven, first.is_some())?;
                self.check_nonzero_dimensions()?;
            }
            DimensionMode::Defaulted => self.check_nonzero_dimensions()?,
            DimensionMode::GroupWidth => self.check_rule(Rule::DimensionsAbsent, rest == [None; 2])?,
            DimensionMode::Absent => {
                self.check_rule(Rule::DimensionsAbsent, first.is_none() && rest == [None; 2])?
            }
            DimensionMode::Ignored => {}
        }
        Ok(self.resolve_shape_or(None))
    }

    /// Checks that the hands and the selected PEs' pools have capacity for all destinations.
    pub fn check_capacity(&self) -> RuleResult {
        self.check_hand_capacity()?;
        self.check_pool_capacity()
    }

    /// Returns the number of entries of `hand` that its tiles and the block's views occupy.
    pub fn count_hand_entries(&self, hand: Hand) -> u8 {
        self.model.hands.get_length(hand) + self.views.iter().filter(|view| view.hand == hand).count() as u8
    }

    /// Returns whether `pe` has room for the block's views and `bytes` more.
    pub fn has_free_bytes(&self, pe: usize, bytes: u32) -> bool {
        let view_bytes: u32 =
            self.views.iter().filter(|view| view.mask.contains(pe)).map(|view| view.bytes).sum();
        view_bytes + bytes <= self.model.hands.get_free_bytes(pe)
    }

    pub fn check_hand_capacity(&self) -> RuleResult {
        let mut added_counts = [0; 4];
        self.iter_destinations().try_for_each(|(hand, _)| {
            added_counts[hand as usize] += 1;
            let length = self.count_hand_entries(hand) + added_counts[hand as usize];
            self.check_rule(Rule::HandHasRoom, length <= HAND_DEPTH)
        })
    }

    pub fn check_pool_capacity(&self) -> RuleResult {
        let required_bytes: u32 =
            self.iter_destinations().map(|(_, size_code)| decode_size_code(size_code)).sum();
        self.check_rule(Rule::PoolHasRoom, self.mask.iter().all(|pe| self.has_free_bytes(pe, required_bytes)))
    }

    /// Returns the SizeCode of the Local destination at `destination_index`, which must exist.
    pub fn get_size_code(&self, destination_index: usize) -> u8 {
        self.iter_destinations().nth(destination_index).expect("the operand counts have been checked").1
    }

    /// Returns the descriptor of the destination at `destination_index`, after checking that `shape` fits its
    /// size.
    pub fn make_descriptor(
        &self,
        destination_index: usize,
        ty: DataType,
        layout: Layout,
        shape: Shape,
    ) -> RuleResult<Descriptor> {
        self.checker.check_some(
            Rule::ShapeFits,
            Descriptor::new(ty, layout, self.get_size_code(destination_index), self.mask, shape),
        )
    }

    /// Allocates the block's only destination, in the destination layout of `B.DATR`'s layout code.
    pub fn allocate_destination(&self, ty: DataType, shape: Shape) -> RuleResult<Descriptor> {
        self.check_capacity()?;
        let descriptor = self.make_descriptor(0, ty, self.layouts.1, shape)?;
        self.check_rule(Rule::WholeFractals, descriptor.has_whole_fractals())?;
        Ok(descriptor)
    }

    /// Adds `tiles` to `commit` as the Local destinations, in binding order.
    pub fn push_results(&self, commit: &mut Commit, tiles: impl IntoIterator<Item = Tile>) {
        let mut hands = self.iter_destinations().map(|(hand, _)| hand);
        for written in tiles {
            let hand = hands.next().expect("the operand counts have been checked");
            let name = TileName::Local(hand, hands.clone().filter(|&later| later == hand).count() as u8);
            commit.add_destination(Destination {
                name,
                published: Some(written.descriptor),
                written,
                offset: 0,
            });
        }
    }
}

impl Commit {
    pub(super) fn add_destination(&mut self, destination: Destination) {
        // PEs usually share one definedness mask, which is then counted once.
        let (mut previous_mask, mut payload_bits, mut total_bits) = (None, 0, 0);
        for (_, payload) in destination.iter_payloads() {
            let mask = payload.defined.as_deref().map(std::ptr::from_ref);
            if mask.is_none() || mask != previous_mask {
                (previous_mask, payload_bits) = (mask, payload.count_defined_bits());
            }
            total_bits += payload_bits;
        }
        self.element_count += (total_bits / destination.written.descriptor.get_element_bits()) as u64;
        self.destinations.push(destination);
    }
}
