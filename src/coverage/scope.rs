//! What a profile and its stimulus options allow, as the terms from which a bin's requirement is built.

use super::reachability::has_layout;
use crate::isa::{
    Action, BlockKind, CUBE_TYPES, DataType, HAND_DEPTH, Hand, Layout, POOL_BYTES, decode_size_code,
};
use crate::numeric::Reduction;
use crate::profile::{ConnectionProfile, Profile, Units};
use crate::stimulus::{Constraints, Options, OptionsError};
use std::ops::{BitAnd, BitOr};

/// The setting that makes a bin unreachable. If several do, the first in this order is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(super) enum Restriction {
    #[strum(serialize = "an optional unit that the design does not have")]
    Units,
    #[strum(serialize = "an operation that `operations` leaves out")]
    Operations,
    #[strum(serialize = "a type that `types` leaves out")]
    Types,
    #[strum(serialize = "a layout that `layouts` leaves out")]
    Layouts,
    #[strum(serialize = "Shared tiles, and `shared` is false")]
    Shared,
    #[strum(serialize = "a tile size outside `min_bytes` and `max_bytes`")]
    Sizes,
    #[strum(serialize = "an operation, type or size whose weight is 0")]
    Weights,
    #[strum(serialize = "a fault, and `fault_rate` is 0")]
    Faults,
    #[strum(serialize = "exact results of an operation that is `inexact` or has an ulp bound")]
    Inexact,
    #[strum(serialize = "a reset in flight, and `resets_in_flight` is false")]
    Resets,
    #[strum(serialize = "an address outside `address_bits` or `memory_windows`")]
    Addresses,
    #[strum(serialize = "a stall, and --no-stalls was given")]
    Stalls,
    #[strum(serialize = "a flag that the `[model]` choices never raise there")]
    ModelChoices,
    #[strum(serialize = "probes, an error response or a channel for each PE, which the memory port lacks")]
    MemoryPort,
    #[strum(serialize = "the tile-write tap, which the design does not have")]
    TileWrites,
}

/// A condition on the scope, evaluated: the restriction that violates it, or `None` if it is met. `a & b`
/// needs both conditions, and `a | b` needs either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Requirement(pub Option<Restriction>);

pub(super) const MET: Requirement = Requirement(None);

/// Returns a requirement that `restriction` violates unless `is_met`.
pub(super) fn require(is_met: bool, restriction: Restriction) -> Requirement {
    Requirement((!is_met).then_some(restriction))
}

/// Returns `requirement` if it `applies`, and otherwise a requirement that is met.
pub(super) fn require_if(applies: bool, requirement: Requirement) -> Requirement {
    if applies { requirement } else { MET }
}

/// Requires one of `alternatives`, and evaluates them only up to the first that is met.
pub(super) fn require_any(alternatives: impl IntoIterator<Item = Requirement>) -> Requirement {
    let last = alternatives.into_iter().try_fold(None, |last, next| Some(last.max(Some(next.0?))));
    Requirement(last.map(|restriction| restriction.unwrap_or(Restriction::Operations)))
}

impl BitAnd for Requirement {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0.into_iter().chain(other.0).min())
    }
}

impl BitOr for Requirement {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        require_any([self, other])
    }
}

/// A legal combination of an operation, its `BSTART`'s type and its `B.DATR` type.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockCase {
    pub op: BlockKind,
    pub ty: DataType,
    pub second_type: DataType,
}

impl BlockCase {
    /// Returns the type of the first destination, or `None` if there is none or it is a predicate.
    pub fn get_result_type(self) -> Option<DataType> {
        match self.op.get_action() {
            Some(Action::Compare | Action::CompareScalar) => None,
            Some(Action::Reduce(_, Reduction::ArgMax | Reduction::ArgMin)) => Some(DataType::U32),
            _ => (self.op != BlockKind::Tstore).then_some(self.second_type),
        }
    }
}

/// The declared inputs of reachability. No result of a run is among them.
pub(super) struct Scope<'a> {
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub constraints: Constraints,
    pub has_stalls: bool,
    /// The legal cases of each operation, by [`BlockKind::get_index`], with the requirement of each.
    cases: Vec<Vec<(BlockCase, Requirement)>>,
}

impl<'a> Scope<'a> {
    pub fn new(profile: &'a Profile, options: &'a Options, has_stalls: bool) -> Result<Self, OptionsError> {
        let constraints = options.resolve_constraints()?;
        let mut scope = Self { profile, options, constraints, has_stalls, cases: Vec::new() };
        let list_cases = |op: BlockKind| {
            let cases = op.get_legal_types().iter().flat_map(|ty| {
                op.get_second_types(ty).iter().map(move |second_type| BlockCase { op, ty, second_type })
            });
            cases.map(|case| (case, scope.require_case(case))).collect()
        };
        scope.cases = BlockKind::iter_all().map(list_cases).collect();
        Ok(scope)
    }

    pub fn require_case(&self, BlockCase { op, ty, second_type }: BlockCase) -> Requirement {
        let constraints = &self.constraints;
        let is_cube = op.get_action().is_some_and(Action::is_cube);
        // The source and the result of an elementwise operation have the same number of elements.
        let size_spread = ty.get_bit_width().ilog2().abs_diff(second_type.get_bit_width().ilog2()) as usize;
        let is_elementwise = matches!(op.get_action(), Some(Action::Convert | Action::ExpDif(_)));
        let is_usable =
            require_if(is_cube, self.require_layout(Layout::M16) | self.require_layout(Layout::M32))
                & require_if(op.get_action() == Some(Action::Histogram), self.require_local_bytes(1024));
        self.require_units(op.get_required_units())
            & require(constraints.allows_op(op), Restriction::Operations)
            & self.require_type(ty)
            & self.require_type(second_type)
            & is_usable
            & require_if(
                is_usable == MET,
                require(constraints.get_usable_types(op).contains(ty), Restriction::Types),
            )
            & require(
                !is_elementwise || size_spread < constraints.get_local_size_codes().len(),
                Restriction::Sizes,
            )
            & require(constraints.get_weight(op, ty) > 0.0, Restriction::Weights)
    }

    /// Requires a legal block of `op`.
    pub fn require_op(&self, op: BlockKind) -> Requirement {
        self.require_op_case(op, |_| Some(MET))
    }

    /// Requires a legal block of a mandatory operation that satisfies `condition`.
    pub fn require_any_op(&self, condition: impl Fn(BlockKind) -> bool) -> Requirement {
        require_any(BlockKind::iter_mandatory().filter(|&op| condition(op)).map(|op| self.require_op(op)))
    }

    /// Requires a legal block of an operation whose action satisfies `condition`.
    pub fn require_action(&self, condition: impl Fn(Action) -> bool) -> Requirement {
        self.require_any_op(|op| op.get_action().is_some_and(&condition))
    }

    /// Requires a case of `op` for which `select` returns `Some`, together with the requirement in it.
    pub fn require_op_case(
        &self,
        op: BlockKind,
        select: impl Fn(BlockCase) -> Option<Requirement>,
    ) -> Requirement {
        let cases = self.cases[op.get_index()].iter();
        let selected = require_any(cases.filter_map(|&(case, allowed)| Some(allowed & select(case)?)));
        self.require_units(op.get_required_units())
            & require(self.constraints.allows_op(op), Restriction::Operations)
            & selected
    }

    /// Like [`Self::require_op_case`], over all mandatory operations.
    pub fn require_any_case(&self, select: impl Fn(BlockCase) -> Option<Requirement>) -> Requirement {
        require_any(BlockKind::iter_mandatory().map(|op| self.require_op_case(op, &select)))
    }

    /// Requires a legal block whose case satisfies `condition`.
    pub fn require_block(&self, condition: impl Fn(BlockCase) -> bool) -> Requirement {
        self.require_any_case(|case| condition(case).then_some(MET))
    }

    /// Requires a TLOAD or a TSTORE whose type satisfies `condition`.
    pub fn require_transfer(&self, condition: impl Fn(DataType) -> bool) -> Requirement {
        let require_op = |op| self.require_op_case(op, |case| condition(case.ty).then_some(MET));
        require_op(BlockKind::Tload) | require_op(BlockKind::Tstore)
    }

    pub fn require_units(&self, units: Units) -> Requirement {
        require(self.profile.units.contains(units), Restriction::Units)
    }

    pub fn require_type(&self, ty: DataType) -> Requirement {
        require(self.constraints.types.contains(ty), Restriction::Types)
    }

    pub fn require_layout(&self, layout: Layout) -> Requirement {
        require(self.constraints.allows_layout(layout), Restriction::Layouts)
    }

    /// Returns the requirement of a tile of `case` in `layout`, or `None` if such a tile is illegal.
    pub fn require_tile(&self, case: BlockCase, layout: Layout) -> Option<Requirement> {
        let is_legal = has_layout(case.op, layout) && (!layout.is_cube() || CUBE_TYPES.contains(case.ty));
        let is_fractal = matches!(layout, Layout::Zn | Layout::Nz);
        is_legal.then(|| self.require_layout(layout) & require_if(is_fractal, self.require_local_bytes(512)))
    }

    /// Requires a Local tile of at least `bytes`.
    pub fn require_local_bytes(&self, bytes: u32) -> Requirement {
        let max_bytes = decode_size_code(*self.constraints.get_local_size_codes().end());
        require(max_bytes >= bytes, Restriction::Sizes)
    }

    /// Requires `count` different tile sizes.
    pub fn require_size_count(&self, count: usize) -> Requirement {
        require(self.constraints.size_codes.len() >= count, Restriction::Sizes)
    }

    /// Requires tiles of which 64, the capacity of all hands or of all Shared registers, fill a pool.
    pub fn require_full_pool(&self) -> Requirement {
        self.require_local_bytes(POOL_BYTES / (Hand::ALL.len() as u32 * u32::from(HAND_DEPTH)))
    }

    /// Requires tiles that exceed a pool while a hand or a Shared register is still free.
    pub fn require_pool_overflow(&self) -> Requirement {
        self.require_local_bytes(2 * POOL_BYTES / (Hand::ALL.len() as u32 * u32::from(HAND_DEPTH)))
    }

    pub fn require_shared(&self) -> Requirement {
        require(self.constraints.allows_shared, Restriction::Shared)
    }

    /// Requires a block that writes a Shared register. TMOV's source needs TLOAD too.
    pub fn require_shared_write(&self) -> Requirement {
        self.require_shared() & self.require_op(BlockKind::Tload)
    }

    /// Requires a block that reads a Shared register.
    pub fn require_shared_read(&self) -> Requirement {
        self.require_shared() & (self.require_op(BlockKind::Tstore) | self.require_op(BlockKind::Tmov))
    }

    pub fn require_faults(&self) -> Requirement {
        require(self.constraints.fault_rate > 0.0, Restriction::Faults)
    }

    /// Requires a transfer whose elements can be misaligned.
    pub fn require_misalignment(&self) -> Requirement {
        self.require_transfer(|ty| ty.get_bit_width() > 8)
    }

    /// Requires a memory port that satisfies `condition`.
    pub fn require_memory_port(&self, condition: impl Fn(&ConnectionProfile) -> bool) -> Requirement {
        require(condition(&self.profile.connection), Restriction::MemoryPort)
    }

    /// Requires a store (if `is_write`) or a load that can raise `DataPage`.
    pub fn require_page_fault(&self, is_write: bool) -> Requirement {
        self.require_op(if is_write { BlockKind::Tstore } else { BlockKind::Tload })
            & self.require_memory_port(|port| port.can_detect_page_fault(is_write))
    }

    pub fn require_stalls(&self) -> Requirement {
        require(self.has_stalls, Restriction::Stalls)
    }

    /// Requires the small loads and stores of the hazard, leak and uptime tests.
    pub fn require_stress_tests(&self) -> Requirement {
        let require_op = |op| self.require_op_case(op, |case| (case.ty.get_bit_width() >= 8).then_some(MET));
        require_op(BlockKind::Tload)
            & require_op(BlockKind::Tstore)
            & require(self.options.min_bytes <= 4096, Restriction::Sizes)
    }
}
