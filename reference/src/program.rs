//! The steps that run an operation on tiles of the four PEs.

use crate::operation::{ElementFunction, OperandCase, TypedOperation};
use anyhow::Result;
use pto_cosim::isa::{GPR_NAMES, Hand, PES, PeMask, assemble_text};
use pto_cosim::model::{Permission, Step};
use pto_cosim::numeric::Rounding;

/// The size in bytes of the larger of an operation's source and destination tiles.
const TILE_BYTES: usize = 64 << 10;
/// The number of columns of every tile.
pub const COLUMNS: usize = 256;
/// The hand of each operand tile. The result tile is written to hand N.
const HANDS: [Hand; 3] = [Hand::T, Hand::U, Hand::M];

/// A program that runs `operation` on tiles with `rows` valid rows.
#[derive(Clone, Copy, Debug)]
pub struct BlockProgram {
    /// The operation to run.
    pub operation: TypedOperation,
    /// The number of valid rows on each PE.
    pub rows: usize,
}

impl BlockProgram {
    /// Returns the program that runs `operation` on tiles in which every row is valid.
    pub fn with_full_tiles(operation: TypedOperation) -> Self {
        let max_width = operation.ty.get_bit_width().max(operation.get_result_width()) as usize;
        Self { operation, rows: TILE_BYTES * 8 / max_width / COLUMNS }
    }

    /// Returns the number of cases that one block computes, over all PEs.
    pub fn count_cases(self) -> usize {
        PES * self.rows * COLUMNS
    }

    /// Returns the steps that load the operands of `cases`, whose length is `self.count_cases()`. PE0 loads
    /// the first quarter.
    pub fn build_load_steps(self, cases: &[OperandCase]) -> Result<Vec<Step>> {
        let ty = self.operation.ty;
        let register =
            (0..).zip(GPR_NAMES).find_map(|(n, name)| (name == "a0").then_some(n)).expect("a0 is a GPR");
        let permission = Permission { read: true, write: false };
        let mut steps = vec![Step::Map { base: 0, size: (PES * TILE_BYTES) as u64, permission }];
        for (bytes, hand) in
            self.operation.pack_operands(cases).into_iter().zip(HANDS).take(self.operation.get_arity())
        {
            let bytes_per_pe = (bytes.len() / PES) as u64;
            steps.push(Step::Mem { address: 0, bytes });
            steps.extend((0..PES).map(|pe| Step::Gpr {
                pes: PeMask(1 << pe),
                register,
                value: pe as u64 * bytes_per_pe,
            }));
            let (row_stride, size) =
                (COLUMNS * ty.get_bit_width() as usize / 8, self.get_tile_bytes(ty.get_bit_width()));
            steps.push(Step::Gpr { pes: PeMask::ALL, register: register + 1, value: row_stride as u64 });
            steps.extend(self.assemble_block(&format!(
                "BSTART.TLOAD {ty}; B.IOR [a0, a1]; B.IOT mask=1111, last, ->{hand}<{size}B>"
            ))?);
        }
        Ok(steps)
    }

    /// Returns the steps that compute the result tile `N#1` from the loaded operands.
    pub fn build_compute_steps(self) -> Result<Vec<Step>> {
        let (name, attributes) = match self.operation.function {
            ElementFunction::Unary(op) => (op.name(), String::new()),
            ElementFunction::Binary(op) => (op.name(), String::new()),
            ElementFunction::Fma => ("FMA", String::new()),
            ElementFunction::Compare(comparison) => ("CMP", format!("B.DATR Null, {comparison};")),
            ElementFunction::Convert(to, control) => {
                let mode = match control.rounding {
                    Rounding::Down => "RTM",
                    Rounding::Up => "RTP",
                    other => other.name(),
                };
                ("CVT", format!("B.DATR {to}, Null, {mode}{};", if control.saturate { ", sat" } else { "" }))
            }
        };
        let sources = ["T#1", "T#1, U#1", "T#1, U#1, mask=1111; B.IOT M#1"][self.operation.get_arity() - 1];
        let (ty, size) = (self.operation.ty, self.get_tile_bytes(self.operation.get_result_width()));
        self.assemble_block(&format!(
            "BSTART.TEPL T{name}, {ty}; {attributes} B.IOT {sources}, mask=1111, last, ->N<{size}B>"
        ))
    }

    fn get_tile_bytes(self, bits: u32) -> usize {
        Self::with_full_tiles(self.operation).rows * COLUMNS * bits as usize / 8
    }

    fn assemble_block(self, header: &str) -> Result<Vec<Step>> {
        let text =
            format!("{header}; B.DIM LB0, {COLUMNS}; B.DIM LB1, {}; B.DIM LB2, {COLUMNS}; BSTOP", self.rows);
        Ok(assemble_text(&text)?.into_iter().map(Step::Insn).collect())
    }
}
