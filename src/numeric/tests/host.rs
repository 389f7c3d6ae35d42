//! Compares flushing and NaN propagation with the host's SSE unit, under MXCSR's FTZ and DAZ bits.

use super::bulk::gen_elements;
use crate::isa::DataType::{self, Fp32, Fp64};
use crate::isa::Flags;
use crate::numeric::*;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

const CASE_COUNT: usize = 20_000;

/// Executes an instruction with the given MXCSR on three operands, and returns the result and the new MXCSR.
type HostInstruction = fn(u32, [u64; 3]) -> (u64, u32);

/// Defines a `HostInstruction` whose operands are in xmm0 to xmm2, and whose result is in xmm0.
macro_rules! define_instruction {
    ($($text:literal),+) => {
        (|control, [a, b, c]: [u64; 3]| {
            let (mut registers, mut bits): ([u32; 2], u64) = ([control, 0], a);
            // SAFETY: the block accesses only `registers`, and restores MXCSR.
            unsafe {
                std::arch::asm!(
                    "stmxcsr [{0} + 4]", "ldmxcsr [{0}]", $($text,)+ "stmxcsr [{0}]", "ldmxcsr [{0} + 4]",
                    in(reg) registers.as_mut_ptr(), inout("xmm0") bits, in("xmm1") b, inout("xmm2") c => _,
                );
            }
            (bits, registers[0])
        }) as HostInstruction
    };
}

/// Returns operands whose products, quotients and narrowings are often near the smallest normal number.
fn gen_operands(ty: DataType) -> impl Iterator<Item = [u64; 3]> {
    let mut rng = Rng::seed_from_u64(1);
    let [a, b, c] = [(); 3].map(|()| gen_elements(ty, CASE_COUNT, &mut rng));
    let min_normals = [Fp32, ty].map(|ty| 2f64.powi(FloatFormat::from_type(ty).min_exponent));
    (0..CASE_COUNT).map(move |index| {
        let scale = from_f64(ty, min_normals[index % 2]);
        let scaled = compute_binary(BinaryOp::Mul, ty, a[index], scale, &mut Flags::default());
        [if index % 4 < 2 { scaled } else { a[index] }, b[index], c[index]]
    })
}

fn assert_matches_host(
    name: &str,
    (from, to): (DataType, DataType),
    instruction: HostInstruction,
    compute: impl Fn(NumericOptions, [u64; 3], &mut Flags) -> u64,
) {
    use Subnormals::{Flush, FlushInputs, FlushResults, Keep};
    const FLAG_BITS: [(u32, Flags); 5] =
        [(0, Flags::NV), (2, Flags::DZ), (3, Flags::OF), (4, Flags::UF), (5, Flags::NX)];
    let format = FloatFormat::from_type(to);
    for (subnormals, control) in
        [(Keep, 0x1f80), (FlushInputs, 0x1fc0), (FlushResults, 0x9f80), (Flush, 0x9fc0)]
    {
        let options = NumericOptions { subnormals, nan: NanResult::Propagate, ..Default::default() };
        for operands in gen_operands(from) {
            let (bits, status) = instruction(control, operands);
            let raised = FLAG_BITS.iter().filter(|(bit, _)| status >> bit & 1 != 0).map(|&(_, flag)| flag);
            let mut expected = (bits & format.get_used_bits_mask(), raised.collect::<Flags>());
            let mut flags = Flags::NONE;
            let result = compute(options, operands, &mut flags);
            // The NaN that x86 generates is negative, and the canonical one is positive.
            let is_generated = expected == (format.get_sign_mask() | format.canonical_nan, Flags::NV);
            if is_generated && result == format.canonical_nan {
                expected.0 = result;
            }
            assert_eq!((result, flags), expected, "{name} {from} {subnormals:?} {operands:x?}");
        }
    }
}

#[test]
fn arithmetic_matches_sse() {
    for (op, single, double) in [
        (BinaryOp::Add, define_instruction!("addss xmm0, xmm1"), define_instruction!("addsd xmm0, xmm1")),
        (BinaryOp::Sub, define_instruction!("subss xmm0, xmm1"), define_instruction!("subsd xmm0, xmm1")),
        (BinaryOp::Mul, define_instruction!("mulss xmm0, xmm1"), define_instruction!("mulsd xmm0, xmm1")),
        (BinaryOp::Div, define_instruction!("divss xmm0, xmm1"), define_instruction!("divsd xmm0, xmm1")),
    ] {
        for (ty, instruction) in [(Fp32, single), (Fp64, double)] {
            assert_matches_host(op.name(), (ty, ty), instruction, |options, [a, b, _], flags| {
                options.compute_binary(op, ty, a, b, flags)
            });
        }
    }
    for (ty, instruction) in
        [(Fp32, define_instruction!("sqrtss xmm0, xmm0")), (Fp64, define_instruction!("sqrtsd xmm0, xmm0"))]
    {
        assert_matches_host("SQRT", (ty, ty), instruction, |options, [a, ..], flags| {
            options.compute_unary(UnaryOp::Sqrt, ty, a, flags)
        });
    }
}

#[test]
fn conversions_and_comparisons_match_sse() {
    for (from, to, instruction) in [
        (Fp64, Fp32, define_instruction!("cvtsd2ss xmm0, xmm0")),
        (Fp32, Fp64, define_instruction!("cvtss2sd xmm0, xmm0")),
    ] {
        assert_matches_host("CVT", (from, to), instruction, |options, [a, ..], flags| {
            options.convert_element(from, to, RoundingControl::ARITHMETIC, a, flags)
        });
    }
    let instruction = define_instruction!("cmpeqss xmm0, xmm1", "psrld xmm0, 31");
    assert_matches_host("EQ", (Fp32, Fp32), instruction, |options, [a, b, _], flags| {
        options.compare_elements(Comparison::Eq, Fp32, a, b, flags).into()
    });
}

#[test]
fn fma_matches_the_host() {
    if !std::arch::is_x86_feature_detected!("fma") {
        return;
    }
    for (ty, instruction) in [
        (Fp32, define_instruction!("vfmadd231ss xmm2, xmm0, xmm1", "movaps xmm0, xmm2")),
        (Fp64, define_instruction!("vfmadd231sd xmm2, xmm0, xmm1", "movaps xmm0, xmm2")),
    ] {
        assert_matches_host("FMA", (ty, ty), instruction, |options, [a, b, c], flags| {
            let result = options.compute_fma(ty, a, b, c, flags);
            // For 0 * inf + a quiet NaN, the ISA raises NV and x86 does not.
            let get_kind = |bits| classify_element(ty, bits).kind;
            if get_kind(c) == ValueKind::QuietNan && ![a, b].map(get_kind).contains(&ValueKind::SignallingNan)
            {
                *flags = Flags::NONE;
            }
            result
        });
    }
}
