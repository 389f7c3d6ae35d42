//! Compares the model's values and flags with the oracle's.

use crate::operation::{
    ElementFunction, ElementResult, OperandCase, TypedOperation, allocate_elements, read_element,
    write_element,
};
use crate::oracle;
use anyhow::{Result, ensure};
use pto_cosim::isa::Flags;
use pto_cosim::numeric::bulk::VectorLevel;
use pto_cosim::numeric::{BinaryOp, RoundingControl, encode_one, from_f64};

/// The number of cases in one slice. The number is odd, so that each vector loop has a partial last group.
const BATCH_SIZE: usize = 1021;

/// The counts of the checked cases and of the flags that they raised.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckCounts {
    /// The number of cases checked.
    pub case_count: u64,
    /// The number of cases that raised each flag, indexed by flag bit from NV.
    pub flag_counts: [u64; 5],
}

impl CheckCounts {
    /// Counts one case that raised `flags`.
    #[inline]
    pub fn record_case(&mut self, flags: Flags) {
        self.case_count += 1;
        for (bit, count) in self.flag_counts.iter_mut().enumerate() {
            *count += u64::from(flags.0 >> bit & 1);
        }
    }
}

/// Compares the model with the default oracle on `cases`, and returns an error at the first mismatch.
pub fn check_operation(
    operation: TypedOperation,
    cases: impl Iterator<Item = OperandCase>,
    counts: &mut CheckCounts,
) -> Result<()> {
    check_against_oracle(|case| oracle::compute_expected(operation, case), operation, cases, counts)
}

/// Compares the model with `oracle` on each case in three ways: as a single element; as the only case in a
/// slice, which isolates its flags, with the vector levels in round-robin order; and in a slice with the
/// other cases, at every vector level.
pub fn check_against_oracle(
    oracle: impl Fn(OperandCase) -> ElementResult,
    operation: TypedOperation,
    mut cases: impl Iterator<Item = OperandCase>,
    counts: &mut CheckCounts,
) -> Result<()> {
    let levels: Vec<_> = VectorLevel::list_supported().collect();
    let mut single_case_runner = SingleCaseRunner::new(operation);
    loop {
        let batch: Vec<_> = cases.by_ref().take(BATCH_SIZE).collect();
        if batch.is_empty() {
            return Ok(());
        }
        let expected: Vec<_> = batch.iter().map(|&case| oracle(case)).collect();
        for (i, (&case, &expected)) in batch.iter().zip(&expected).enumerate() {
            ensure_results_equal(
                operation,
                "as one element",
                case,
                operation.compute_element(case),
                expected,
            )?;
            let level = levels[i % levels.len()];
            level.select_for_thread();
            ensure_results_equal(
                operation,
                level.name(),
                case,
                single_case_runner.run_case(case, i),
                expected,
            )?;
            counts.record_case(expected.1);
        }
        let (sources, mut out) =
            (operation.pack_operands(&batch), allocate_elements(operation.get_result_width(), batch.len()));
        let expected_flags =
            expected.iter().fold(Flags::NONE, |expected_flags, result| expected_flags | result.1);
        for level in &levels {
            level.select_for_thread();
            out.fill(0xa5);
            let flags = operation.compute_slices(&sources, batch.len(), &mut out);
            for (i, (&case, &(bits, _))) in batch.iter().zip(&expected).enumerate() {
                ensure_results_equal(
                    operation,
                    "in a full slice",
                    case,
                    (read_element(&out, operation.get_result_width(), i), flags),
                    (bits, expected_flags),
                )?;
            }
        }
    }
}

/// Returns an error that names `case` and `context` if the model's result `actual` differs from `expected`.
#[inline]
pub fn ensure_results_equal(
    operation: TypedOperation,
    context: &str,
    case: OperandCase,
    actual: ElementResult,
    expected: ElementResult,
) -> Result<()> {
    ensure!(
        actual == expected,
        "{operation} of {:x?}, {context}: actual (model) {:#x} ({}), expected (reference) {:#x} ({})",
        &case[..operation.get_arity()],
        actual.0,
        actual.1,
        expected.0,
        expected.1,
    );
    Ok(())
}

/// Runs one case in a slice of neutral elements, which raise no flags and fill the widest SIMD vector.
struct SingleCaseRunner {
    operation: TypedOperation,
    count: usize,
    neutral: u64,
    sources: [Vec<u8>; 3],
    out: Vec<u8>,
}

impl SingleCaseRunner {
    fn new(operation: TypedOperation) -> Self {
        let ty = operation.ty;
        let count = match operation.function {
            ElementFunction::Convert(to, RoundingControl::ARITHMETIC) if ty.is_float() && to.is_float() => 64,
            // These operations have no vector loop that raises flags.
            ElementFunction::Convert(..) | ElementFunction::Binary(BinaryOp::Rem) => 1,
            _ if !ty.is_float() => 1,
            _ => 64,
        };
        // No number gives an exact result in every unary function, so the neutral element is a quiet NaN.
        let is_unary = matches!(operation.function, ElementFunction::Unary(_));
        let neutral = if is_unary { from_f64(ty, f64::NAN) } else { encode_one(ty) };
        let sources = operation.pack_operands(&vec![[neutral; 3]; count]);
        Self {
            operation,
            count,
            neutral,
            sources,
            out: allocate_elements(operation.get_result_width(), count),
        }
    }

    fn run_case(&mut self, case: OperandCase, index: usize) -> ElementResult {
        let index = index % self.count;
        self.write_case(case, index);
        let flags = self.operation.compute_slices(&self.sources, self.count, &mut self.out);
        self.write_case([self.neutral; 3], index);
        (read_element(&self.out, self.operation.get_result_width(), index), flags)
    }

    fn write_case(&mut self, case: OperandCase, index: usize) {
        for (source, bits) in self.sources.iter_mut().zip(case).take(self.operation.get_arity()) {
            write_element(source, self.operation.ty.get_bit_width(), index, bits);
        }
    }
}
