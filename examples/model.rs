//! Runs the model without a DUT: each PE loads a different row of FP32 values and sums that row.
//!
//! Run with `cargo run --no-default-features --example model`.

use pto_cosim::isa::{
    Command, DataType, Hand, LocalBinding, Operation, PES, PeMask, PeMode, ScalarBinding, TileName,
    gpr_from_name,
};
use pto_cosim::model::{Model, Permission, Step};
use pto_cosim::numeric;
use std::error::Error;

const COLUMNS: u8 = 8;

/// Returns the only `B.IOT` of a block on all four PEs: `source`, and a 128-byte tile in hand `destination`.
fn bind(source: Option<TileName>, destination: Hand) -> Command {
    Command::Iot(LocalBinding {
        sources: [source.map(TileName::selector), None],
        destination: Some((destination, 1)),
        mode: PeMode::ALL,
        last: true,
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut model = Model::new();
    let base = gpr_from_name("a0").ok_or("no such GPR")?;
    model.step(&Step::Map { base: 0, size: 0x1000, permission: Permission { read: true, write: false } })?;
    for pe in 0..PES {
        let address = 0x100 * pe as u64;
        let row = (0..COLUMNS).flat_map(|column| (pe as f32 + f32::from(column) / 10.0).to_le_bytes());
        model.step(&Step::Mem { address, bytes: row.collect() })?;
        model.step(&Step::Gpr { pes: PeMask(1 << pe), register: base, value: address })?;
    }

    let program = [
        Command::StartTload(DataType::Fp32),
        Command::ShortDim { index: 0, value: COLUMNS },
        Command::Ior(ScalarBinding { destination: 0, sources: [base, 0, 0] }),
        bind(None, Hand::T),
        Command::StartTepl(Operation::from_name("TROWSUM").ok_or("no such operation")?, DataType::Fp32),
        Command::ShortDim { index: 0, value: COLUMNS },
        bind(Some(TileName::Local(Hand::T, 0)), Hand::U),
        Command::Stop { length: 32 },
    ];
    for command in program {
        model.step(&Step::Insn(command.encode()))?;
        if let Some(rule) = model.last_rules().broken {
            return Err(format!("{}: {rule}", rule.fault()).into());
        }
    }

    let sums = model.tile(TileName::Local(Hand::U, 0)).ok_or("no result")?;
    println!("U#1: {}", sums.descriptor);
    for pe in 0..PES {
        let sum = sums.element(pe, 0, 0).ok_or("undefined result")?;
        println!("PE{pe}: {}", numeric::describe(DataType::Fp32, sum));
    }
    println!("flags: {}", model.flags());
    Ok(())
}
