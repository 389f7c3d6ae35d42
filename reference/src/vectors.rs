//! Writes the exhaustive case sets as vector files, for replay on a DUT.

use crate::operation::{OperandCase, TypedOperation};
use crate::plan::enumerate_cases;
use crate::program::{BlockProgram, COLUMNS};
use anyhow::{Result, ensure};
use pto_cosim::isa::{Flags, PES};
use pto_cosim::model::Model;
use pto_cosim::vector::Writer;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

/// Writes tests that contain every case of `operation`, and returns the number of cases.
///
/// A DUT reports only the union of a block's flags. Each test therefore contains only cases that raise the
/// same flags, so that an extra flag on any one element causes a mismatch.
pub fn write_operation_tests(operation: TypedOperation, writer: &mut Writer<impl Write>) -> Result<usize> {
    let mut cases_by_flags = BTreeMap::<u8, Vec<OperandCase>>::new();
    for case in enumerate_cases(operation) {
        cases_by_flags.entry(operation.compute_element(case).1.0).or_default().push(case);
    }
    for (&flags, cases) in &cases_by_flags {
        for (part_index, cases) in
            cases.chunks(BlockProgram::with_full_tiles(operation).count_cases()).enumerate()
        {
            writer
                .begin_test(&format!("{operation}-{}-{part_index}", Flags(flags)).replace(' ', "-"), None)?;
            write_test(operation, cases, writer)?;
        }
    }
    Ok(cases_by_flags.values().map(Vec::len).sum())
}

fn write_test(
    operation: TypedOperation,
    cases: &[OperandCase],
    writer: &mut Writer<impl Write>,
) -> Result<()> {
    let program = BlockProgram { operation, rows: cases.len().div_ceil(PES * COLUMNS) };
    // Repeat `cases` to fill the last row. Each repetition is rotated by one, so that the PEs' data differ.
    let padded_cases: Vec<_> =
        (0..program.count_cases()).map(|i| cases[(i + i / cases.len()) % cases.len()]).collect();
    let mut model = Model::new();
    for step in program.build_load_steps(&padded_cases)?.into_iter().chain(program.build_compute_steps()?) {
        let mut retire = model.step(&step)?;
        ensure!(retire.fault.is_none(), "{operation}: {step:?} raised {:?}", retire.fault);
        // Omit the expected tile data: lockstep compares every element, and the data would quadruple the file
        // size.
        if let Some(commit) = &mut retire.commit {
            Arc::make_mut(commit).destinations.clear();
        }
        writer.write_step(&step, &retire, &model)?;
    }
    Ok(())
}
