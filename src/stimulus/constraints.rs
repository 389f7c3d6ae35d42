//! The allowed operations, types, layouts and sizes, and their weights.

use super::address_space::AddressSpace;
use super::error::OptionsError;
use super::rng::StimulusRng;
use super::{indexed, matrix};
use crate::isa::{Action, BlockKind, DataType, Engine, INDEX_TYPES, IndexedForm, Layout, TypeSet};
use crate::numeric::Reduction;
use crate::profile::Units;
use std::ops::RangeInclusive;

/// Returns whether the first result of `action` is a tile of U32 indices.
pub(super) fn produces_indices(action: Action) -> bool {
    matches!(action, Action::Reduce(_, Reduction::ArgMax | Reduction::ArgMin))
}

/// The largest SizeCode of a Local tile.
pub(crate) const MAX_LOCAL_SIZE_CODE: u8 = 10;
/// The largest SizeCode of a Shared tile.
pub(crate) const MAX_SHARED_SIZE_CODE: u8 = 12;

const NEEDS_TLOAD: &str = "TLOAD in `operations` to load its sources";

/// The assembly name and default weight of each tile size, starting at SizeCode 1.
#[rustfmt::skip]
const SIZE_WEIGHTS: [(&str, f64); MAX_SHARED_SIZE_CODE as usize] = [
    ("128B", 24.0), ("256B", 22.0), ("512B", 19.0), ("1KB", 14.0), ("2KB", 8.0), ("4KB", 5.0),
    ("8KB", 3.0), ("16KB", 2.0), ("32KB", 1.5), ("64KB", 1.5), ("128KB", 1.0), ("256KB", 1.0),
];

/// The constraints and weights that the generator applies to its random choices.
#[derive(Clone)]
pub(crate) struct Constraints {
    /// Whether each operation is allowed, indexed by [`BlockKind::get_index`].
    allowed_ops: [bool; BlockKind::COUNT],
    inexact_ops: [bool; BlockKind::COUNT],
    /// For each operation, the types in which a legal block can be built under these constraints.
    usable_types: [TypeSet; BlockKind::COUNT],
    op_weights: [f64; BlockKind::COUNT],
    /// The weight of each type, indexed by DataType code.
    type_weights: [f64; 32],
    size_weights: [f64; SIZE_WEIGHTS.len()],
    layouts: Vec<Layout>,
    /// The optional units whose commands may be generated.
    units: Units,
    pub types: TypeSet,
    pub size_codes: RangeInclusive<u8>,
    pub allows_shared: bool,
    pub fault_rate: f64,
    pub address_space: AddressSpace,
}

/// Returns the default weight of `op`. Operations with more dedicated logic have higher weights.
fn get_base_weight(op: BlockKind) -> f64 {
    match op {
        BlockKind::Std => 0.0,
        BlockKind::Indexed(IndexedForm::Prefetch | IndexedForm::PeerMove) => 25.0,
        BlockKind::Indexed(_) => 35.0,
        BlockKind::Matrix(form) if form.is_vector => 22.0,
        BlockKind::Matrix(_) => 34.0,
        BlockKind::Tload => 16.0,
        BlockKind::Tstore => 16.0,
        BlockKind::Tmov => 8.0,
        BlockKind::Tepl(operation) => match operation.action {
            Action::Convert => 8.0,
            Action::Fma | Action::Quantize | Action::Shuffle => 3.0,
            Action::Unary(_) | Action::Binary(_) if operation.engine == Engine::Sfu => 2.5,
            Action::Expand(..) | Action::BinaryScalar(_) => 0.6,
            _ if operation.selector >= 96 => 2.0,
            _ => 1.0,
        },
    }
}

impl Constraints {
    /// Creates constraints with default weights, under which no operation is usable until
    /// [`Constraints::resolve_usable_types`] is called. An empty list allows everything.
    pub fn new(
        ops: &[BlockKind],
        types: &[DataType],
        layouts: Vec<Layout>,
        size_codes: RangeInclusive<u8>,
    ) -> Self {
        let mut allowed_ops = [false; BlockKind::COUNT];
        for op in BlockKind::iter_all().filter(|op| ops.is_empty() || ops.contains(op)) {
            allowed_ops[op.get_index()] = true;
        }
        Self {
            allowed_ops,
            inexact_ops: [false; BlockKind::COUNT],
            usable_types: [TypeSet::NONE; BlockKind::COUNT],
            op_weights: [1.0; BlockKind::COUNT],
            type_weights: [1.0; 32],
            size_weights: SIZE_WEIGHTS.map(|(_, weight)| weight),
            layouts: if layouts.is_empty() { Layout::ALL.to_vec() } else { layouts },
            types: if types.is_empty() { TypeSet::ALL } else { TypeSet::from_types(types) },
            size_codes,
            units: Units::all(),
            allows_shared: true,
            fault_rate: 0.0,
            address_space: AddressSpace::default(),
        }
    }

    /// Prevents every block from reading the results of `op`.
    pub fn mark_inexact(&mut self, op: BlockKind) -> Result<(), OptionsError> {
        if op.get_action().is_none() {
            return Err(OptionsError::InexactTransfer(op.get_name()));
        }
        self.inexact_ops[op.get_index()] = true;
        Ok(())
    }

    /// Computes the usable types of each allowed operation. If `rejects_unusable` is `true`, an allowed
    /// operation with an unmet requirement is an error.
    pub fn resolve_usable_types(&mut self, rejects_unusable: bool) -> Result<(), OptionsError> {
        let allowed_ops = self.allowed_ops;
        for op in BlockKind::iter_all().filter(|op| allowed_ops[op.get_index()]) {
            match self.compute_usable_types(op) {
                Ok(types) => self.usable_types[op.get_index()] = types,
                Err(requirement) if rejects_unusable => {
                    return Err(OptionsError::UnusableOperation { operation: op.get_name(), requirement });
                }
                Err(_) => {}
            }
        }
        if !BlockKind::iter_all()
            .any(|op| self.get_usable_types(op).iter().any(|ty| self.get_weight(op, ty) > 0.0))
        {
            return Err(OptionsError::NoUsableOperation);
        }
        Ok(())
    }

    /// Sets the weight of the operation, type or size `name`.
    pub fn set_weight(&mut self, name: &str, weight: f64) -> Result<(), OptionsError> {
        if !(0.0..=1e9).contains(&weight) {
            return Err(OptionsError::InvalidWeight { name: name.to_owned(), weight });
        }
        if let Some(op) = BlockKind::from_name(name) {
            self.op_weights[op.get_index()] = weight;
        } else if let Some(ty) = DataType::from_name(name) {
            self.type_weights[usize::from(ty.to_code())] = weight;
        } else if let Some(size_index) =
            SIZE_WEIGHTS.iter().position(|(size_name, _)| size_name.eq_ignore_ascii_case(name))
        {
            self.size_weights[size_index] *= weight;
        } else {
            return Err(OptionsError::UnknownWeightKey(name.to_owned()));
        }
        Ok(())
    }

    /// Returns the types in which `op` can be used, or a description of the requirement that is not met.
    fn compute_usable_types(&self, op: BlockKind) -> Result<TypeSet, &'static str> {
        let has_any_type = |set: TypeSet| self.filter_allowed_types(set) != TypeSet::NONE;
        let has_type = |ty| self.types.contains(ty);
        let has_cube = self.allows_layout(Layout::M16) || self.allows_layout(Layout::M32);
        if let BlockKind::Matrix(form) = op {
            let has_load = self.allows_op(BlockKind::Tload);
            return if has_load { matrix::compute_usable_types(self, form) } else { Err(NEEDS_TLOAD) };
        }
        if op.get_schema().count_sources() > 0 && !self.allows_op(BlockKind::Tload) {
            return Err(NEEDS_TLOAD);
        }
        if let BlockKind::Indexed(form) = op {
            return indexed::compute_usable_types(self, form);
        }
        match op.get_action() {
            Some(Action::ImageToColumn) => Ok(TypeSet::NONE),
            Some(Action::Select | Action::SelectScalar) if self.iter_comparison_ops().next().is_none() => {
                Err("an exact TCMP or TCMPS in `operations` to compute its predicate")
            }
            Some(action) if action.is_cube() && !has_cube => Err("M16 or M32 in `layouts`"),
            Some(Action::Gather | Action::Scatter) if !has_any_type(INDEX_TYPES) => {
                Err("an index type such as U32 in `types`")
            }
            Some(Action::Histogram | Action::Permute) if !has_type(DataType::U8) => {
                Err("the type U8 in `types`")
            }
            Some(Action::Histogram) if *self.size_codes.end() < 4 => Err("`max_bytes` of at least 1024"),
            Some(action) if requires_u32(action) && !has_type(DataType::U32) => {
                Err("the type U32 in `types`")
            }
            _ => {
                let unusable_types =
                    op.get_legal_types().iter().filter(|&ty| !has_any_type(op.get_second_types(ty)));
                let types = unusable_types
                    .fold(self.filter_allowed_types(op.get_legal_types()), |set, ty| {
                        set.difference(TypeSet::from_types(&[ty]))
                    });
                if types == TypeSet::NONE { Err("a type that `types` excludes") } else { Ok(types) }
            }
        }
    }

    /// Excludes the operations of the optional units that are not in `units`.
    pub fn restrict_to_units(&mut self, units: Units) {
        self.units = units;
        for op in BlockKind::iter_all().filter(|op| !units.contains(op.get_required_units())) {
            (self.allowed_ops[op.get_index()], self.usable_types[op.get_index()]) = (false, TypeSet::NONE);
        }
    }

    /// Returns whether a Local source may have a `B.SUBVIEW`. `shared` covers every modifier.
    pub fn allows_local_views(&self) -> bool {
        self.uses_indexed_unit() && self.allows_shared
    }

    /// Returns whether the header commands of the indexed unit may be generated.
    pub fn uses_indexed_unit(&self) -> bool {
        self.units.contains(Units::INDEXED)
    }

    /// Returns a copy of these constraints that allows no Shared tile.
    pub fn exclude_shared(&self) -> Self {
        Self { allows_shared: false, ..self.clone() }
    }

    /// Returns the allowed types in `set`.
    pub fn filter_allowed_types(&self, set: TypeSet) -> TypeSet {
        set.difference(TypeSet::ALL.difference(self.types))
    }

    pub fn allows_op(&self, op: BlockKind) -> bool {
        self.allowed_ops[op.get_index()]
    }

    pub fn is_inexact(&self, op: BlockKind) -> bool {
        self.inexact_ops[op.get_index()]
    }

    /// Returns the types in which legal blocks of `op` are generated.
    pub fn get_usable_types(&self, op: BlockKind) -> TypeSet {
        self.usable_types[op.get_index()]
    }

    /// Iterates over the allowed, exact comparison operations, which can produce a predicate source.
    pub fn iter_comparison_ops(&self) -> impl Iterator<Item = BlockKind> + Clone {
        let is_comparison =
            |op: &BlockKind| matches!(op.get_action(), Some(Action::Compare | Action::CompareScalar));
        BlockKind::iter_all().filter(is_comparison).filter(|&op| self.allows_op(op) && !self.is_inexact(op))
    }

    pub fn allows_layout(&self, layout: Layout) -> bool {
        self.layouts.contains(&layout)
    }

    /// Returns the allowed SizeCodes of Local tiles.
    pub fn get_local_size_codes(&self) -> RangeInclusive<u8> {
        *self.size_codes.start()..=MAX_LOCAL_SIZE_CODE.min(*self.size_codes.end())
    }

    /// Returns the user's weight for `op` multiplied by the user's weight for `ty`.
    pub fn get_weight(&self, op: BlockKind, ty: DataType) -> f64 {
        self.op_weights[op.get_index()] * self.type_weights[usize::from(ty.to_code())]
    }

    pub fn get_size_weight(&self, size_code: u8) -> f64 {
        self.size_weights[usize::from(size_code) - 1]
    }

    /// Returns the maximum of [`Constraints::get_weight`] over all operations and types.
    pub fn compute_max_weight(&self) -> f64 {
        [&self.op_weights[..], &self.type_weights]
            .map(|weights| weights.iter().copied().fold(0.0, f64::max))
            .iter()
            .product()
    }

    /// Chooses, by weight, a usable operation that satisfies `condition`.
    pub(super) fn choose_op(
        &self,
        rng: &mut StimulusRng,
        condition: impl Fn(BlockKind) -> bool,
    ) -> Option<BlockKind> {
        let is_candidate = |&op: &BlockKind| self.get_usable_types(op) != TypeSet::NONE && condition(op);
        rng.choose_weighted(
            BlockKind::iter_all()
                .filter(is_candidate)
                .map(|op| (op, get_base_weight(op) * self.op_weights[op.get_index()])),
        )
    }

    /// Chooses, by weight, an allowed type from `set`.
    pub(super) fn choose_type(&self, rng: &mut StimulusRng, set: TypeSet) -> Option<DataType> {
        rng.choose_weighted(
            self.filter_allowed_types(set)
                .iter()
                .map(|ty| (ty, self.type_weights[usize::from(ty.to_code())])),
        )
    }

    /// Chooses, by weight, an allowed SizeCode from `range`. The choice is uniform if every weight is 0.
    pub(super) fn choose_size_code(&self, rng: &mut StimulusRng, range: RangeInclusive<u8>) -> Option<u8> {
        let codes = range.filter(|code| self.size_codes.contains(code));
        let weighted_choice =
            rng.choose_weighted(codes.clone().map(|code| (code, self.size_weights[usize::from(code) - 1])));
        weighted_choice.or_else(|| rng.choose_from_iter(codes))
    }
}

/// Returns whether `action` has a U32 operand or result regardless of the block's type.
fn requires_u32(action: Action) -> bool {
    matches!(action, Action::Sort | Action::Shuffle) || produces_indices(action)
}
