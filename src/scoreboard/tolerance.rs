//! Error bounds for operations that a DUT does not round correctly.

use super::{UlpBounds, accepts_ulp_bound};
use crate::isa::{Action, DataType, Flags, Operation, PES};
use crate::model::{Commit, Payload, Retire, Tile};
use crate::numeric::{self, BinaryOp, FloatFormat, UnaryOp, ValueKind};
use std::sync::{Arc, Weak};

/// The flags that depend on rounding.
const ROUNDING_FLAGS: u8 = Flags::OF.0 | Flags::UF.0 | Flags::NX.0;

/// The error bound of one float tile, and the operands that decide which of its elements must be exact.
#[derive(Debug)]
pub(super) struct ErrorBound {
    ulps: u64,
    action: Action,
    result_type: DataType,
    sources: Vec<Tile>,
    scalar: Option<[u64; PES]>,
}

fn is_finite_nonzero(ty: DataType, bits: u64) -> bool {
    matches!(numeric::classify_element(ty, bits).kind, ValueKind::Normal | ValueKind::Subnormal)
}

impl ErrorBound {
    /// Returns whether `actual` may replace `expected` at `position`, a row and column of the valid region.
    pub fn allows_value(&self, pe: usize, position: (u32, u32), expected: u64, actual: u64) -> bool {
        let ty = self.result_type;
        let (expected_class, actual_class) =
            (numeric::classify_element(ty, expected), numeric::classify_element(ty, actual));
        // Infinity is one ulp from the largest finite value, but a saturating conversion must not return it.
        let is_unsaturated = self.action == Action::Convert && actual_class.kind == ValueKind::Infinite;
        expected_class.negative == actual_class.negative
            && !is_unsaturated
            && numeric::compute_ulp_distance(ty, expected, actual)
                .is_some_and(|distance| distance <= self.ulps)
            && !self.requires_exact_result(pe, position, expected)
    }

    /// Returns the type and bits of source `index` at `position`. A single row or column is broadcast.
    fn get_operand(&self, index: usize, pe: usize, (row, column): (u32, u32)) -> Option<(DataType, u64)> {
        let tile = self.sources.get(index)?;
        let row = if tile.descriptor.valid_rows == 1 { 0 } else { row };
        let column = if tile.descriptor.valid_columns == 1 { 0 } else { column };
        tile.descriptor.get_data_type().zip(tile.element(pe, row, column))
    }

    /// Returns whether the result `expected` is a special case of the operation, and not an approximation.
    fn requires_exact_result(&self, pe: usize, position: (u32, u32), expected: u64) -> bool {
        use BinaryOp::{Add, Rem, Sub};
        let is_zero = match numeric::classify_element(self.result_type, expected).kind {
            ValueKind::Normal | ValueKind::Subnormal => false,
            ValueKind::Zero => true,
            _ => return true,
        };
        let get_operand = |index| self.get_operand(index, pe, position);
        let is_special = |index| get_operand(index).is_some_and(|(ty, bits)| !is_finite_nonzero(ty, bits));
        let is_infinite = |index| {
            get_operand(index)
                .is_some_and(|(ty, bits)| numeric::classify_element(ty, bits).kind == ValueKind::Infinite)
        };
        match self.action {
            // These operations cannot underflow to zero.
            Action::Binary(Add | Sub | Rem)
            | Action::BinaryScalar(Add | Sub | Rem)
            | Action::Expand(_, Add | Sub)
            | Action::Unary(UnaryOp::Log)
                if is_zero =>
            {
                true
            }
            Action::Unary(_) | Action::Convert => is_special(0),
            Action::Binary(_) | Action::Expand(..) | Action::Fma => is_special(0) || is_special(1),
            Action::BinaryScalar(_) => {
                let scalar = self.scalar.map_or(0, |scalar| scalar[pe])
                    & u64::MAX >> (64 - self.result_type.get_bit_width());
                is_special(0) || !is_finite_nonzero(self.result_type, scalar)
            }
            Action::ExpDif(_) => {
                is_infinite(0)
                    || is_infinite(1)
                    || is_special(0) && is_special(1)
                    || get_operand(0) == get_operand(1)
            }
            _ => false,
        }
    }

    /// Returns whether any element of `result` is an approximation, or overflowed.
    fn may_change_flags(&self, commit: &Commit, result: &Tile) -> bool {
        let (row_count, column_count) = (result.descriptor.valid_rows, result.descriptor.valid_columns);
        let is_approximate = |pe, row, column| {
            result
                .element(pe, row, column)
                .is_some_and(|bits| !self.requires_exact_result(pe, (row, column), bits))
        };
        commit.raised_flags.0 & ROUNDING_FLAGS != 0
            || commit.mask.iter().any(|pe| {
                (0..row_count).any(|row| (0..column_count).any(|column| is_approximate(pe, row, column)))
            })
    }
}

/// Tracks the results of bounded operations, and the DUT's sticky flags, through one test.
#[derive(Debug, Default)]
pub(super) struct Tolerance {
    bounds: UlpBounds,
    /// Each live result, identified by the address of its first payload.
    results: Vec<(Weak<Payload>, Arc<ErrorBound>)>,
    /// The DUT's sticky flags at the previous retirement.
    dut_flags: u8,
    /// The flags that differ between the DUT and the model because of an approximate result.
    diverged_flags: u8,
}

fn get_first_payload(tile: &Tile) -> Option<&Arc<Payload>> {
    tile.payloads.iter().flatten().next()
}

impl Tolerance {
    pub fn new(bounds: UlpBounds) -> Self {
        Self { bounds, ..Self::default() }
    }

    /// Records the result of `commit` and returns its bound, if it is a float tile of a bounded operation.
    pub fn record_commit(&mut self, commit: &Commit) -> Option<Arc<ErrorBound>> {
        if self.bounds.is_empty() {
            return None;
        }
        let name = commit.block.get_operation_name();
        let ulps = *self.bounds.get(name)?;
        let operation = Operation::from_name(name).filter(|operation| accepts_ulp_bound(operation))?;
        let result = &commit.destinations.first()?.written;
        let result_type = result.descriptor.get_data_type().filter(|ty| ty.is_float())?;
        let bound = Arc::new(ErrorBound {
            // A bound that suits FP32 would accept any value of a narrow type, so the limit is one binade.
            ulps: ulps.min(1 << FloatFormat::from_type(result_type).fraction_bits),
            action: operation.action,
            result_type,
            sources: commit.sources.iter().map(|(_, tile)| tile.clone()).collect(),
            scalar: commit.scalar,
        });
        self.results.retain(|(payload, _)| payload.strong_count() > 0);
        self.results.push((Arc::downgrade(get_first_payload(result)?), Arc::clone(&bound)));
        Some(bound)
    }

    /// Returns whether the operation of `commit` has a bound.
    pub fn has_bound(&self, commit: &Commit) -> bool {
        self.bounds.contains_key(commit.block.get_operation_name())
    }

    /// Returns the bound of the operation that computed `tile`.
    pub fn get_bound(&self, tile: &Tile) -> Option<Arc<ErrorBound>> {
        let address = Arc::as_ptr(get_first_payload(tile)?);
        let (_, bound) = self.results.iter().find(|(payload, _)| payload.as_ptr() == address)?;
        Some(Arc::clone(bound))
    }

    /// Checks the DUT's sticky flags `actual` at the retirement `expected`, whose result has `bound`. The
    /// error is the flags that were required.
    ///
    /// The DUT must keep every flag that it had, and add those that the command raises. Only a block with
    /// approximate results may raise other rounding flags than the model does.
    #[inline]
    pub fn check_flags(
        &mut self,
        expected: &Retire,
        actual: u8,
        bound: Option<&ErrorBound>,
    ) -> Result<(), Flags> {
        let commit = expected.commit.as_deref();
        let raised = commit.map_or(0, |commit| commit.raised_flags.0);
        let required =
            expected.flags.0 & !self.diverged_flags | (self.dut_flags | raised) & self.diverged_flags;
        if actual != required {
            let is_tolerated = (actual ^ required) & (!ROUNDING_FLAGS | self.dut_flags) == 0
                && bound.zip(commit).is_some_and(|(bound, commit)| {
                    bound.may_change_flags(commit, &commit.destinations[0].written)
                });
            if !is_tolerated {
                return Err(Flags(required));
            }
        }
        (self.dut_flags, self.diverged_flags) = (actual, expected.flags.0 ^ actual);
        Ok(())
    }

    pub fn reset_flags(&mut self) {
        (self.dut_flags, self.diverged_flags) = (0, 0);
    }
}
