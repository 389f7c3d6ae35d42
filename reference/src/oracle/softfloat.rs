//! Berkeley SoftFloat, with RISC-V's canonical NaNs and tininess after rounding.

use crate::operation::{ElementFunction, ElementResult, OperandCase, TypedOperation};
use pto_cosim::isa::{DataType, Flags};
use pto_cosim::numeric::{BinaryOp, Comparison, FloatToInt, NumericOptions, Rounding, Tininess, UnaryOp};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;
use softfloat_sys::*;
use std::cell::Cell;

thread_local! {
    /// The choices that [`compute_with_options`] has selected.
    static OPTIONS: Cell<NumericOptions> = Cell::default();
}

// SAFETY, for all of this file: SoftFloat's functions take and return plain values, and their only state
// is thread-local.

/// Runs the SoftFloat calls in `operation` with the rounding `mode`. Returns their result and the raised
/// flags.
pub fn run_with_flags<T>(mode: u8, operation: impl FnOnce() -> T) -> (T, Flags) {
    unsafe {
        softfloat_detectTininess_write_helper(match OPTIONS.get().tininess {
            Tininess::After => softfloat_tininess_afterRounding,
            Tininess::Before => softfloat_tininess_beforeRounding,
        });
        softfloat_roundingMode_write_helper(mode);
        softfloat_exceptionFlags_write_helper(0);
        let result = operation();
        // SoftFloat has the same five flags as `Flags`, in reverse bit order.
        (result, Flags(softfloat_exceptionFlags_read_helper().reverse_bits() >> 3))
    }
}

/// Evaluates `$function` with the given SoftFloat routines of one width, or gives `None` if SoftFloat does
/// not implement `$function`.
macro_rules! call_softfloat {
    ($function:expr, $operands:expr, $one:expr, $add:ident $sub:ident $mul:ident $div:ident $fma:ident $sqrt:ident) => {{
        let [a, b, c] = $operands;
        unsafe {
            match $function {
                ElementFunction::Binary(BinaryOp::Add) => Some($add(a, b)),
                ElementFunction::Binary(BinaryOp::Sub) => Some($sub(a, b)),
                ElementFunction::Binary(BinaryOp::Mul) => Some($mul(a, b)),
                ElementFunction::Binary(BinaryOp::Div) => Some($div(a, b)),
                ElementFunction::Fma => Some($fma(a, b, c)),
                ElementFunction::Unary(UnaryOp::Recip) => Some($div($one, a)),
                ElementFunction::Unary(UnaryOp::Sqrt) => Some($sqrt(a)),
                _ => None,
            }
        }
    }};
}

/// Computes `function` directly in `ty`, or returns `None` if SoftFloat lacks the function or the type.
pub fn compute_native(function: ElementFunction, ty: DataType, case: OperandCase) -> Option<ElementResult> {
    let (bits, flags) = run_with_flags(softfloat_round_near_even, || match ty {
        DataType::Fp64 => {
            let operands = case.map(|v| float64_t { v });
            call_softfloat!(function, operands, i32_to_f64(1), f64_add f64_sub f64_mul f64_div f64_mulAdd f64_sqrt)
                .map(|x| x.v)
        }
        DataType::Fp32 => {
            let operands = case.map(|v| float32_t { v: v as u32 });
            call_softfloat!(function, operands, i32_to_f32(1), f32_add f32_sub f32_mul f32_div f32_mulAdd f32_sqrt)
                .map(|x| x.v.into())
        }
        DataType::Fp16 => {
            let operands = case.map(|v| float16_t { v: v as u16 });
            call_softfloat!(function, operands, i32_to_f16(1), f16_add f16_sub f16_mul f16_div f16_mulAdd f16_sqrt)
                .map(|x| x.v.into())
        }
        _ => None,
    });
    Some((bits?, flags))
}

fn to_float128(x: Quad) -> float128_t {
    float128_t { v: [x.to_bits() as u64, (x.to_bits() >> 64) as u64] }
}

/// Computes `function` with a 113-bit significand, rounded to odd so that the result can be rounded again.
/// Returns the result and its NV and DZ flags.
pub fn compute_in_quad(function: ElementFunction, operands: [Quad; 3]) -> Option<(Quad, Flags)> {
    let (result, flags) = run_with_flags(
        softfloat_round_odd,
        || call_softfloat!(function, operands.map(to_float128), i32_to_f128(1), f128_add f128_sub f128_mul f128_div f128_mulAdd f128_sqrt),
    );
    let [low, high] = result?.v.map(u128::from);
    Some((Quad::from_bits(high << 64 | low), Flags(flags.0 & (Flags::NV | Flags::DZ).0)))
}

/// Compares `a` with `b` quietly: only a signalling NaN raises NV.
pub fn compare_values(comparison: Comparison, a: Quad, b: Quad) -> ElementResult {
    let (a, b) = (to_float128(a), to_float128(b));
    run_with_flags(softfloat_round_near_even, || unsafe {
        u64::from(match comparison {
            Comparison::Eq => f128_eq(a, b),
            Comparison::Ne => !f128_eq(a, b),
            Comparison::Lt => f128_lt_quiet(a, b),
            Comparison::Gt => f128_lt_quiet(b, a),
            Comparison::Le => f128_le_quiet(a, b),
            Comparison::Ge => f128_le_quiet(b, a),
        })
    })
}

/// Converts `x` to type `to` without saturation. Returns `None` if SoftFloat lacks the type or the rounding
/// mode, or if `x` is outside an integer type's range, where the specification differs from IEEE 754.
pub fn convert_value(x: Quad, to: DataType, rounding: Rounding) -> Option<ElementResult> {
    let mode = match rounding {
        Rounding::NearestEven => softfloat_round_near_even,
        Rounding::TowardZero => softfloat_round_minMag,
        Rounding::Down => softfloat_round_min,
        Rounding::Up => softfloat_round_max,
        Rounding::NearestAway => softfloat_round_near_maxMag,
        Rounding::Odd => softfloat_round_odd,
        Rounding::NearestUp => return None,
    };
    let x = to_float128(x);
    let (bits, flags) = run_with_flags(mode, || unsafe {
        Some(match to {
            DataType::Fp64 => f128_to_f64(x).v,
            DataType::Fp32 => f128_to_f32(x).v.into(),
            DataType::Fp16 => f128_to_f16(x).v.into(),
            DataType::S64 => f128_to_i64(x, mode, true) as u64,
            DataType::U64 => f128_to_ui64(x, mode, true),
            DataType::S32 => (f128_to_i32(x, mode, true) as u32).into(),
            DataType::U32 => (f128_to_ui32(x, mode, true) as u32).into(),
            _ => return None,
        })
    });
    let has_risc_v_results = OPTIONS.get().float_to_int == FloatToInt::Saturate;
    Some((bits?, flags)).filter(|_| to.is_float() || flags != Flags::NV || has_risc_v_results)
}

/// Computes `operation` with the `tininess` and `float_to_int` of `options`, or returns `None` if SoftFloat lacks it.
pub fn compute_with_options(
    options: NumericOptions,
    TypedOperation { function, ty }: TypedOperation,
    case: OperandCase,
) -> Option<ElementResult> {
    let previous = OPTIONS.replace(options);
    let result = match function {
        ElementFunction::Convert(to, control) => {
            convert_value(super::decode_element(ty, case[0]), to, control.rounding)
        }
        _ => compute_native(function, ty, case),
    };
    OPTIONS.set(previous);
    result
}
