//! Checks EXP, LOG and RSQRT on consecutive FP32 inputs, fast enough to cover all 2^32 inputs.

use crate::check::{CheckCounts, ensure_results_equal};
use crate::operation::{ElementFunction, TypedOperation};
use crate::oracle::{compute_elementary_flags, get_fp32_function};
use anyhow::Result;
use pto_cosim::isa::{DataType, Flags};
use pto_cosim::numeric::{UnaryOp, bulk};
use std::ops::Range;

/// The functions that `sweep_inputs` checks.
pub const SWEPT_FUNCTIONS: [UnaryOp; 3] = [UnaryOp::Exp, UnaryOp::Log, UnaryOp::Rsqrt];
/// The number of inputs in one slice. Values are compared for each element, and flags as the slice's union.
const SLICE_LENGTH: usize = 256;
/// The inputs in [1, 4). Every other RSQRT result is a scaled result of this range, so these inputs' flags
/// are compared for each element.
const TWO_BINADES: Range<u64> = 0x3f80_0000..0x4080_0000;

/// Checks `op` on `inputs` against CORE-MATH. The length of `inputs` must be a multiple of `SLICE_LENGTH`.
pub fn sweep_inputs(op: UnaryOp, inputs: Range<u64>, counts: &mut CheckCounts) -> Result<()> {
    let operation = TypedOperation { function: ElementFunction::Unary(op), ty: DataType::Fp32 };
    let reference = get_fp32_function(op);
    for first_input in inputs.step_by(SLICE_LENGTH) {
        let sources: [_; SLICE_LENGTH] =
            std::array::from_fn(|i| (first_input as u32 + i as u32).to_le_bytes());
        let length =
            if op == UnaryOp::Rsqrt && TWO_BINADES.contains(&first_input) { 1 } else { SLICE_LENGTH };
        let mut results = [[0; 4]; SLICE_LENGTH];
        for (sources, results) in sources.chunks(length).zip(results.chunks_mut(length)) {
            let (mut flags, mut expected_flags) = (Flags::NONE, Flags::NONE);
            bulk::compute_unary(
                op,
                DataType::Fp32,
                sources.as_flattened(),
                results.as_flattened_mut(),
                &mut flags,
            );
            for (&source, &result) in sources.iter().zip(&*results) {
                let x = f32::from_le_bytes(source);
                let y = reference(x);
                let raised = match x.is_nan() {
                    true if x.to_bits() & 1 << 22 == 0 => Flags::NV,
                    true => Flags::NONE,
                    false => compute_elementary_flags(op, x.into(), y.into(), f32::MIN_POSITIVE.into()),
                };
                let (actual, expected) =
                    (u32::from_le_bytes(result), if y.is_nan() { 0x7fc0_0000 } else { y.to_bits() });
                ensure_results_equal(
                    operation,
                    "in the sweep",
                    [x.to_bits().into(), 0, 0],
                    (actual.into(), raised),
                    (expected.into(), raised),
                )?;
                expected_flags |= raised;
                counts.record_case(raised);
            }
            ensure_results_equal(
                operation,
                "flags of the slice that starts at this input",
                [u32::from_le_bytes(sources[0]).into(), 0, 0],
                (0, flags),
                (0, expected_flags),
            )?;
        }
    }
    Ok(())
}
