//! Compares the kernels of vectors/directed/kernels.s with reference computations in `f64`.
//!
//! Error bounds are in units of 2^-24, the maximum relative error of one FP32 rounding.

use crate::directed::run_directed_test;
use pto_cosim::isa::PES;
use pto_cosim::model::Model;

const ROW_COUNT: usize = 4;
const COLUMN_COUNT: usize = 16;
const INPUT_BASE: usize = 0x1000;
const RESULT_BASES: [usize; 3] = [0x2000, 0x3000, 0x4000];

/// One row of one PE, after a kernel has run.
struct KernelRow<'a> {
    model: &'a Model,
    pe: usize,
    row: usize,
    inputs: Vec<f64>,
}

impl KernelRow<'_> {
    fn read_bytes(&self, address: usize, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.model.memory().read(address as u64, &mut bytes);
        bytes
    }

    fn read_words(&self, address: usize, count: usize) -> Vec<u32> {
        self.read_bytes(address, 4 * count)
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect()
    }

    fn read_floats(&self, address: usize, count: usize) -> Vec<f64> {
        self.read_words(address, count).into_iter().map(|bits| f32::from_bits(bits).into()).collect()
    }

    /// Returns the address of this row in an array at `base` with 256 bytes for each PE.
    fn get_row_address(&self, base: usize, row_bytes: usize) -> usize {
        base + 256 * self.pe + row_bytes * self.row
    }

    fn get_max_input(&self) -> f64 {
        self.inputs.iter().copied().fold(f64::MIN, f64::max)
    }

    fn assert_close(&self, base: usize, expected: impl IntoIterator<Item = f64>, error_bound: f64) {
        let expected: Vec<_> = expected.into_iter().collect();
        let stored = self.read_floats(self.get_row_address(base, 4 * expected.len()), expected.len());
        for (stored, expected) in stored.into_iter().zip(expected) {
            let bound = error_bound * expected.abs() / f64::from(1 << 24);
            assert!(
                (stored - expected).abs() <= bound,
                "PE{} row {}: {stored}, not {expected}",
                self.pe,
                self.row
            );
        }
    }
}

fn for_each_row(kernel: &str, check: impl Fn(&KernelRow)) {
    let model = run_directed_test(kernel);
    for (pe, row) in (0..PES).flat_map(|pe| (0..ROW_COUNT).map(move |row| (pe, row))) {
        let mut row = KernelRow { model: &model, pe, row, inputs: Vec::new() };
        row.inputs = row.read_floats(row.get_row_address(INPUT_BASE, 4 * COLUMN_COUNT), COLUMN_COUNT);
        assert!(row.get_max_input() > 0.0, "the inputs are missing");
        check(&row);
    }
}

/// The argument of exp is above -18, so its rounding contributes 18 units to both the numerator and the
/// denominator. The sum's 15 roundings and three more give a bound of 54.
#[test]
fn softmax_matches_reference() {
    for_each_row("kernel-softmax", |row| {
        let sum: f64 = row.inputs.iter().map(|x| x.exp()).sum();
        row.assert_close(RESULT_BASES[0], row.inputs.iter().map(|x| x.exp() / sum), 54.0);
    });
}

/// The square root halves the error of the 18 roundings in its argument, and three roundings follow.
#[test]
fn rmsnorm_matches_reference() {
    for_each_row("kernel-rmsnorm", |row| {
        let root = (row.inputs.iter().map(|x| x * x).sum::<f64>() / COLUMN_COUNT as f64 + 1e-5).sqrt();
        let weights = row.read_floats(0x1400, COLUMN_COUNT);
        row.assert_close(
            RESULT_BASES[0],
            row.inputs.iter().zip(weights).map(|(x, weight)| x / root * weight),
            12.0,
        );
    });
}

/// The argument of exp is below 67 and accumulates five roundings; three more roundings follow.
#[test]
fn gelu_matches_reference() {
    for_each_row("kernel-gelu", |row| {
        let gelu = |&x: &f64| {
            let u = (2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3));
            // (1 + tanh u) / 2, without its cancellation below zero.
            x * u.exp() / (2.0 * u.cosh())
        };
        row.assert_close(RESULT_BASES[0], row.inputs.iter().map(gelu), 338.0);
    });
}

/// An argument of exp is above -27, and the sum adds 16 roundings. The maximum is exact.
#[test]
fn online_softmax_matches_reference() {
    for_each_row("kernel-online-softmax", |row| {
        let [old_max, old_sum] =
            [0x1400, 0x1500].map(|base| row.read_floats(base + 4 * (ROW_COUNT * row.pe + row.row), 1)[0]);
        let max = row.get_max_input().max(old_max);
        let weights = row.inputs.iter().map(|x| (x - max).exp());
        row.assert_close(RESULT_BASES[0], weights.clone(), 28.0);
        row.assert_close(RESULT_BASES[1], [max], 0.0);
        row.assert_close(RESULT_BASES[2], [old_sum * (old_max - max).exp() + weights.sum::<f64>()], 44.0);
    });
}

/// The codes are exact. Dequantising rounds the scale and the product.
#[test]
fn int8_quantisation_matches_reference() {
    for_each_row("kernel-int8-quantise", |row| {
        let (scale, zero) = [(100.0, 0.0), (32.0, -5.0), (16.0, 10.0), (20.0, 3.0)][row.pe];
        let codes: Vec<f64> =
            row.inputs.iter().map(|x| (x * scale + zero).round_ties_even().clamp(-128.0, 127.0)).collect();
        let stored = row.read_bytes(row.get_row_address(RESULT_BASES[0], COLUMN_COUNT), COLUMN_COUNT);
        assert_eq!(stored.into_iter().map(|byte| f64::from(byte as i8)).collect::<Vec<_>>(), codes);
        row.assert_close(RESULT_BASES[1], codes.iter().map(|code| (code - zero) / scale), 2.0);
    });
}

#[test]
fn top_k_matches_reference() {
    const K: usize = 4;
    for_each_row("kernel-top-k", |row| {
        let mut order: Vec<u32> = (0..COLUMN_COUNT as u32).collect();
        order.sort_by(|&a, &b| row.inputs[b as usize].total_cmp(&row.inputs[a as usize]));
        row.assert_close(RESULT_BASES[0], order[..K].iter().map(|&column| row.inputs[column as usize]), 0.0);
        assert_eq!(row.read_words(row.get_row_address(RESULT_BASES[1], 4 * K), K), order[..K]);
    });
}
