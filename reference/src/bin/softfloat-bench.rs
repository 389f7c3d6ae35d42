//! Benchmarks the model against a loop over Berkeley SoftFloat, on the same operands and with flags.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use cpu_time::ThreadTime;
use pto_cosim::isa::{DataType, Hand, PES, TileName, assemble_text};
use pto_cosim::model::{Model, Permission, Step};
use pto_cosim::numeric::bulk::VectorLevel;
use pto_cosim::numeric::{BinaryOp, from_f64, to_f64};
use pto_reference::corners::CornerCaseGenerator;
use pto_reference::operation::{ElementFunction, OperandCase, TypedOperation};
use pto_reference::oracle::softfloat::run_with_flags;
use pto_reference::program::{BlockProgram, COLUMNS};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use softfloat_sys::*;
use std::hint::black_box;

/// The number of timed runs. The model and SoftFloat alternate, and the minimum time of each is reported.
const REPETITION_COUNT: usize = 40;
/// M, N and K of the matrix benchmark.
const MATRIX_SHAPE: [usize; 3] = [32, 64, 128];

/// Prints the throughput of the model, through `Model::step` on 64 KiB tiles, and of SoftFloat.
#[derive(Parser)]
struct BenchmarkArgs {
    /// The seed of the random operands.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The model's SIMD level: portable, AVX2 or AVX-512 [default: the highest that the host supports].
    #[arg(long, value_parser = parse_supported_level)]
    level: Option<VectorLevel>,
}

fn parse_supported_level(name: &str) -> Result<VectorLevel> {
    let level = VectorLevel::from_name(name).filter(|&level| level <= VectorLevel::detect_best());
    level.with_context(|| {
        format!(
            "unknown or unsupported level `{name}`: the host supports up to {}",
            VectorLevel::detect_best()
        )
    })
}

fn main() -> Result<()> {
    let BenchmarkArgs { seed, level } = BenchmarkArgs::parse();
    let level = level.unwrap_or_else(VectorLevel::detect_best);
    level.select_for_thread();
    println!("Millions of elements per second of CPU time. Vector level: {level}.");
    println!("{:10}{:10}{:>10}{:>11}{:>8}", "operation", "data", "model", "SoftFloat", "ratio");
    for ty in [DataType::Fp32, DataType::Fp16, DataType::Bf16] {
        for function in [
            ElementFunction::Binary(BinaryOp::Add),
            ElementFunction::Binary(BinaryOp::Mul),
            ElementFunction::Fma,
        ] {
            let operation = TypedOperation { function, ty };
            let count = BlockProgram::with_full_tiles(operation).count_cases();
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let mut gen_uniform_cases = |min: f64, max: f64| -> Vec<OperandCase> {
                (0..count).map(|_| [(); 3].map(|()| from_f64(ty, rng.random_range(min..max)))).collect()
            };
            let corners = CornerCaseGenerator::new(operation, seed).take(count).collect();
            // Operands of one sign and one binade make SoftFloat's branches predictable, which is its best
            // case.
            for (distribution, cases) in [
                ("1 to 1.4", gen_uniform_cases(1.0, 1.4)),
                ("-4 to 4", gen_uniform_cases(-4.0, 4.0)),
                ("corners", corners),
            ] {
                let [model, softfloat] =
                    measure_times(operation, &cases)?.map(|seconds| count as f64 / seconds / 1e6);
                let name = operation.to_string();
                println!("{name:10}{distribution:10}{model:10.0}{softfloat:11.0}{:7.1}x", model / softfloat);
            }
        }
    }
    println!("Millions of products per second of CPU time, in a TMATMUL of {MATRIX_SHAPE:?} on each PE.");
    for ty in [DataType::Fp32, DataType::Fp16, DataType::Bf16] {
        for (distribution, range) in [("1 to 1.4", 1.0..1.4), ("-4 to 4", -4.0..4.0)] {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let gen_element = || from_f64(ty, rng.random_range(range.clone()));
            let product_count = (PES * MATRIX_SHAPE.iter().product::<usize>()) as f64;
            let [model, softfloat] =
                measure_matrix_times(ty, gen_element)?.map(|seconds| product_count / seconds / 1e6);
            println!(
                "{:10}{distribution:10}{model:10.0}{softfloat:11.0}{:7.1}x",
                ty.name(),
                model / softfloat
            );
        }
    }
    Ok(())
}

/// Returns the minimum CPU time in seconds of the model and of SoftFloat on a TMATMUL whose inputs have type `ty`.
fn measure_matrix_times(ty: DataType, mut gen_element: impl FnMut() -> u64) -> Result<[f64; 2]> {
    let ([rows, columns, depth], element_bytes) = (MATRIX_SHAPE, ty.get_bit_width() as usize / 8);
    let assemble_steps = |text: String| -> Result<Vec<Step>> {
        Ok(assemble_text(&text)?.into_iter().map(Step::Insn).collect())
    };
    let mut model = Model::new();
    model.step(&Step::Map { base: 0, size: 1 << 20, permission: Permission { read: true, write: false } })?;
    let mut inputs = Vec::new();
    for (layout, rows, columns) in [("ND2M32", rows, depth), ("ND2N8", depth, columns)] {
        let elements: Vec<_> = (0..rows * columns).map(|_| gen_element()).collect();
        let bytes =
            elements.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element_bytes)).collect();
        model.step(&Step::Mem { address: 0, bytes })?;
        let load = format!(
            "BSTART.TLOAD {ty}; B.DATR {layout}, DTYPE_NONE, Null; B.DIM LB0, {columns}; B.DIM LB1, {rows}; \
             B.IOT mask=1111, last, ->u<32KB>; BSTOP"
        );
        run_steps(&mut model, &assemble_steps(load)?)?;
        // SoftFloat's time excludes this widening, and the model's includes it.
        let widen = |&bits: &u64| float32_t { v: (to_f64(ty, bits) as f32).to_bits() };
        inputs.push(elements.iter().map(widen).collect::<Vec<_>>());
    }
    let block = assemble_steps(format!(
        "BSTART.TMATMUL {ty}; B.DIM LB0, {rows}; B.DIM LB1, {columns}; B.DIM LB2, {depth}; \
         B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0; B.IOT u#2, u#1, mask=1111, last, ->n<8KB>; BSTOP"
    ))?;
    let (mut sums, mut min_seconds) = (vec![float32_t { v: 0 }; rows * columns], [f64::MAX; 2]);
    for _ in 0..REPETITION_COUNT {
        let start = ThreadTime::now();
        run_steps(&mut model, &block)?;
        min_seconds[0] = min_seconds[0].min(start.elapsed().as_secs_f64());
        let start = ThreadTime::now();
        let ((), flags) = run_with_flags(softfloat_round_near_even, || {
            for _ in 0..PES {
                multiply_with_softfloat(&inputs[0], &inputs[1], black_box(&mut sums));
            }
        });
        min_seconds[1] = min_seconds[1].min(start.elapsed().as_secs_f64());
        let tile = model.tile(TileName::Local(Hand::N, 0)).context("the block did not write tile N#1")?;
        let get_element = |index: usize| tile.element(0, (index / columns) as u32, (index % columns) as u32);
        let results_match =
            sums.iter().enumerate().all(|(index, sum)| get_element(index) == Some(sum.v.into()));
        ensure!(results_match && flags == model.flags(), "TMATMUL {ty}: the model differs from SoftFloat");
        model.step(&Step::Release { hand: Hand::N, age: 0 })?;
    }
    Ok(min_seconds)
}

/// Sets `sums` to the product of `a` and `b`, whose dimensions are `MATRIX_SHAPE`.
fn multiply_with_softfloat(a: &[float32_t], b: &[float32_t], sums: &mut [float32_t]) {
    let [_, columns, depth] = MATRIX_SHAPE;
    for (sums, a_row) in sums.chunks_mut(columns).zip(a.chunks(depth)) {
        sums.fill(float32_t { v: 0 });
        for (&left, b_row) in a_row.iter().zip(b.chunks(columns)) {
            for (sum, &right) in sums.iter_mut().zip(b_row) {
                // SAFETY: SoftFloat takes and returns plain values.
                *sum = unsafe { f32_mulAdd(left, right, *sum) };
            }
        }
    }
}

/// Returns the minimum CPU time in seconds of the model and of SoftFloat on `cases`.
fn measure_times(operation: TypedOperation, cases: &[OperandCase]) -> Result<[f64; 2]> {
    let (program, mut model) = (BlockProgram::with_full_tiles(operation), Model::new());
    let block = program.build_compute_steps()?;
    run_steps(&mut model, &program.build_load_steps(cases)?)?;
    run_steps(&mut model, &block)?;
    // BF16 uses SoftFloat's FP32 routines, and the time excludes widening and narrowing.
    let shift = if operation.ty == DataType::Bf16 { 16 } else { 0 };
    let operands: Vec<_> = cases.iter().map(|case| case.map(|bits| (bits as u32) << shift)).collect();
    let (mut results, mut min_seconds) = (vec![0; cases.len()], [f64::MAX; 2]);
    for _ in 0..REPETITION_COUNT {
        let start = ThreadTime::now();
        model.step(&Step::Release { hand: Hand::N, age: 0 })?;
        run_steps(&mut model, &block)?;
        min_seconds[0] = min_seconds[0].min(start.elapsed().as_secs_f64());
        let start = ThreadTime::now();
        let ((), flags) = run_with_flags(softfloat_round_near_even, || {
            run_softfloat(operation, &operands, black_box(&mut results))
        });
        min_seconds[1] = min_seconds[1].min(start.elapsed().as_secs_f64());
        ensure!(
            shift != 0 || flags == model.flags(),
            "{operation}: the model's flags differ from SoftFloat's"
        );
    }
    let tile = model.tile(TileName::Local(Hand::N, 0)).context("the block did not write tile N#1")?;
    let cases_per_pe = cases.len() / PES;
    let get_element =
        |i: usize| tile.element(i / cases_per_pe, (i % cases_per_pe / COLUMNS) as u32, (i % COLUMNS) as u32);
    let results_match = results.iter().enumerate().all(|(i, &bits)| get_element(i) == Some(bits.into()));
    ensure!(shift != 0 || results_match, "{operation}: the model's results differ from SoftFloat's");
    Ok(min_seconds)
}

fn run_steps(model: &mut Model, steps: &[Step]) -> Result<()> {
    for step in steps {
        let fault = model.step(step)?.fault;
        ensure!(fault.is_none(), "{step:?} raised {fault:?}");
    }
    Ok(())
}

fn run_softfloat(
    TypedOperation { function, ty }: TypedOperation,
    operands: &[[u32; 3]],
    results: &mut [u32],
) {
    macro_rules! map_cases {
        ($float:ident, $call:ident($($n:literal),*)) => {
            for (result, case) in results.iter_mut().zip(operands) {
                // SAFETY: SoftFloat takes and returns plain values.
                *result = unsafe { $call($($float { v: case[$n] as _ }),*) }.v.into();
            }
        };
    }
    match (function, ty) {
        (ElementFunction::Fma, DataType::Fp16) => map_cases!(float16_t, f16_mulAdd(0, 1, 2)),
        (ElementFunction::Fma, _) => map_cases!(float32_t, f32_mulAdd(0, 1, 2)),
        (ElementFunction::Binary(BinaryOp::Add), DataType::Fp16) => map_cases!(float16_t, f16_add(0, 1)),
        (ElementFunction::Binary(BinaryOp::Add), _) => map_cases!(float32_t, f32_add(0, 1)),
        (_, DataType::Fp16) => map_cases!(float16_t, f16_mul(0, 1)),
        _ => map_cases!(float32_t, f32_mul(0, 1)),
    }
}
