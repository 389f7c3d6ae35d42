//! Tests of the attribution of accesses on a shared AXI port, with blocks that overlap in memory.

use super::*;
use crate::axi::{AxiInterface, AxiMemory, BurstType};
use crate::isa::Command;
use crate::model::{Commit, Memory, MemoryRun, Model, Step};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::sync::Arc;

const AXI: AxiInterface = AxiInterface {
    port_count: 1,
    address_bits: 64,
    data_bytes: 1,
    read_granule_bytes: 1,
    has_read_status: true,
    has_write_status: true,
};

/// Returns a block that stores one byte for each entry `(pe, address, value)`.
fn create_store(entries: &[(u8, u64, u8)]) -> Commit {
    let mut model = Model::new();
    let commands = [Command::StartStd { short: false }, Command::Stop { length: 32 }];
    let [_, retire] = commands.map(|command| model.step(&Step::Insn(command.encode())).unwrap());
    let stores =
        entries.iter().map(|&(pe, address, _)| MemoryRun { address, length: 1, pe, ends_in_nibble: false });
    let store_data = entries.iter().map(|entry| entry.2).collect();
    Commit { stores: stores.collect(), store_data, ..(*retire.commit.unwrap()).clone() }
}

fn create_load(address: u64) -> Commit {
    Commit { loads: create_store(&[(0, address, 0)]).stores, ..create_store(&[]) }
}

fn create_burst(address: u64) -> Burst {
    Burst {
        port: 0,
        id: 0,
        address,
        beat_count: 1,
        beat_bytes: 1,
        kind: BurstType::Incr,
        is_exclusive: false,
    }
}

struct Fixture {
    checker: Box<RelaxedChecker>,
    memory: Memory,
}

impl Fixture {
    /// Puts `blocks` in flight, with their indices as steps.
    fn new(posted_writes: bool, blocks: &[Commit]) -> Self {
        let interface = DutInterface { axi: Some(AXI), ..DutInterface::default() };
        let mut checker = RelaxedChecker::new(&interface, posted_writes, 1).unwrap();
        for (step, commit) in blocks.iter().enumerate() {
            checker.accept_command(
                step,
                0,
                &Retire { commit: Some(Arc::new(commit.clone())), ..Retire::default() },
            );
        }
        Self { checker, memory: Memory::new() }
    }

    fn as_axi_memory(&mut self) -> CheckedMemory<'_> {
        CheckedMemory {
            interface: &AXI,
            checker: &mut self.checker,
            memory: &mut self.memory,
            insertion: None,
        }
    }

    fn write_bytes(&mut self, address: u64, values: &[u8]) -> CheckResult {
        values.iter().try_for_each(|&value| {
            self.as_axi_memory().write_beat(&create_burst(address), 0, address, 1, &[value])
        })
    }

    fn read_byte(&mut self, address: u64) -> CheckResult<u8> {
        let (burst, mut byte) = (create_burst(address), [0]);
        let token = self.as_axi_memory().accept_read(&burst)?;
        self.as_axi_memory().observe_read(&burst, token)?;
        self.memory.read(address, &mut byte);
        Ok(byte[0])
    }

    fn retire_steps(&mut self, steps: std::ops::Range<usize>) -> CheckResult {
        steps.into_iter().try_for_each(|step| self.checker.retire_command(step))
    }
}

fn describe_failure<T>(result: CheckResult<T>) -> Option<(MismatchField, Option<usize>)> {
    result.err().map(|mismatch| (mismatch.field, mismatch.step))
}

#[test]
fn orders_stores_to_one_address() {
    use MismatchField::{LateStore, MissingStore, Store, StrayStore};
    let blocks = [create_store(&[(0, 8, 0x11), (0, 8, 0x22), (0, 8, 0x11)]), create_store(&[(0, 8, 0x22)])];
    let simple_blocks = [create_store(&[(0, 8, 0x11)]), create_store(&[(0, 8, 0x22)])];
    for (blocks, values, failure) in [
        (&blocks, &[0x11, 0x22, 0x11, 0x22][..], None),
        // A DUT may omit the stores that it overwrites.
        (&blocks, &[0x11, 0x22], None),
        (&blocks, &[0x11, 0x22, 0x11], Some((MissingStore, Some(1)))),
        (&blocks, &[0x22, 0x22], Some((MissingStore, Some(0)))),
        (&simple_blocks, &[0x11, 0x11, 0x22, 0x22], None),
        (&simple_blocks, &[0x22, 0x11], Some((LateStore, Some(0)))),
        (&simple_blocks, &[0x11, 0x22, 0x11], Some((StrayStore, None))),
        (&simple_blocks, &[0x11, 0x32], Some((Store, Some(1)))),
    ] {
        let mut fixture = Fixture::new(false, blocks);
        let result = fixture.write_bytes(8, values).and_then(|()| fixture.retire_steps(0..2));
        assert_eq!(describe_failure(result), failure, "{values:x?}");
    }
}

#[test]
fn race_needs_each_value_and_leaves_highest() {
    let blocks = [create_store(&[(0, 8, 0x11), (2, 8, 0x22)]), create_load(8)];
    let mut fixture = Fixture::new(false, &blocks);
    fixture.write_bytes(8, &[0x22, 0x11]).unwrap();
    assert_eq!(fixture.read_byte(8).unwrap(), 0x22);
    fixture.retire_steps(0..2).unwrap();

    let mut fixture = Fixture::new(false, &blocks);
    fixture.write_bytes(8, &[0x22]).unwrap();
    assert_eq!(fixture.retire_steps(0..1).unwrap_err().pe, Some(0));

    // The lanes of a compare-and-swap are ordered.
    let mut fixture = Fixture::new(false, &[Commit { loads: create_load(8).loads, ..blocks[0].clone() }]);
    fixture.write_bytes(8, &[0x22, 0x11]).unwrap();
    assert!(fixture.retire_steps(0..1).is_err());
}

#[test]
fn half_byte_preserves_high_nibble() {
    let mut block = create_store(&[(0, 8, 0x05)]);
    block.stores[0].ends_in_nibble = true;
    for (value, field) in
        [(0xa5, None), (0x05, Some(MismatchField::StrayStore)), (0xa6, Some(MismatchField::Store))]
    {
        let mut fixture = Fixture::new(false, std::slice::from_ref(&block));
        fixture.memory.write(8, &[0xab]);
        assert_eq!(fixture.read_byte(8).unwrap(), 0xab);
        let result = fixture.write_bytes(8, &[value]).and_then(|()| fixture.retire_steps(0..1));
        assert_eq!(describe_failure(result), field.map(|field| (field, Some(0))));
    }
}

#[test]
fn nibbles_of_one_byte_may_be_written_separately() {
    let mut block = create_store(&[(0, 8, 0x21), (0, 9, 0x03)]);
    block.stores[1].ends_in_nibble = true;
    for (values, is_legal) in
        [(&[0xa1, 0x21][..], true), (&[0x2b, 0x21], true), (&[0x2b], false), (&[0x2b, 0xa1], false)]
    {
        let mut fixture = Fixture::new(false, std::slice::from_ref(&block));
        fixture.memory.write(8, &[0xab]);
        fixture.write_bytes(9, &[0x03]).unwrap();
        let result = fixture.write_bytes(8, values).and_then(|()| fixture.retire_steps(0..1));
        assert_eq!(result.is_ok(), is_legal, "{values:x?}");
    }
}

#[test]
fn unchanged_nibble_is_credited_behind_an_unretired_load() {
    let mut store = create_store(&[(0, 8, 0x0b)]);
    store.stores[0].ends_in_nibble = true;
    let mut fixture = Fixture::new(false, &[create_load(8), store]);
    fixture.memory.write(8, &[0xab]);
    fixture.read_byte(8).unwrap();
    fixture.write_bytes(8, &[0xab]).unwrap();
    fixture.retire_steps(0..2).unwrap();
}

#[test]
fn read_must_not_overtake_store() {
    for (reads_again, failure) in [(false, Some((MismatchField::LateStore, Some(0)))), (true, None)] {
        let mut fixture = Fixture::new(true, &[create_store(&[(0, 8, 0x11)]), create_load(8)]);
        fixture.retire_steps(0..1).unwrap();
        assert_eq!(fixture.read_byte(8).unwrap(), 0);
        fixture.write_bytes(8, &[0x11]).unwrap();
        if reads_again {
            assert_eq!(fixture.read_byte(8).unwrap(), 0x11);
        }
        assert_eq!(describe_failure(fixture.retire_steps(1..2)), failure);
    }
}

#[test]
fn only_acquire_and_release_order_different_bytes() {
    for (orders, is_ordered) in [([0, 0], false), ([1, 2], false), ([2, 0], true), ([0, 1], true)] {
        let create_block =
            |index: usize| Commit { memory_order: orders[index], ..create_store(&[(0, index as u64, 1)]) };
        let mut fixture = Fixture::new(true, &[create_block(0), create_block(1)]);
        fixture.retire_steps(0..2).unwrap();
        fixture.write_bytes(1, &[1]).unwrap();
        let failure = is_ordered.then_some((MismatchField::Ordering, Some(0)));
        assert_eq!(describe_failure(fixture.write_bytes(0, &[1])), failure, "{orders:?}");
    }
}

#[test]
fn posted_write_times_out_after_latest_progress() {
    let mut fixture = Fixture::new(true, &[create_store(&[(0, 8, 1), (0, 9, 2)])]);
    fixture.retire_steps(0..1).unwrap();
    let count_cycles =
        |fixture: &mut Fixture, count| (0..count).try_for_each(|_| fixture.checker.count_idle_cycle());
    count_cycles(&mut fixture, POSTED_WRITE_TIMEOUT_CYCLES).unwrap();
    fixture.write_bytes(8, &[1]).unwrap();
    count_cycles(&mut fixture, POSTED_WRITE_TIMEOUT_CYCLES).unwrap();
    assert!(fixture.checker.has_posted_writes());
    assert_eq!(describe_failure(count_cycles(&mut fixture, 1)), Some((MismatchField::MissingStore, Some(0))));
}

#[test]
fn faulting_block_has_no_effect_and_keeps_to_its_footprint() {
    let mut fixture = Fixture::new(false, &[]);
    let attempt = Some(Arc::new(create_store(&[(0, 8, 0x11)])));
    fixture.checker.accept_command(0, 0, &Retire { attempt, ..Retire::default() });
    fixture.write_bytes(8, &[0x11]).unwrap();
    assert_eq!(fixture.read_byte(8).unwrap(), 0);
    assert_eq!(fixture.write_bytes(9, &[0x11]).unwrap_err().field, MismatchField::StrayStore);
    assert_eq!(fixture.read_byte(7).unwrap_err().field, MismatchField::StrayRead);
    fixture.retire_steps(0..1).unwrap();
    assert_eq!(fixture.write_bytes(8, &[0x11]).unwrap_err().field, MismatchField::StrayStore);
}

#[test]
fn retirement_waits_for_write_response_unless_posted() {
    for (posted_writes, is_visible, is_answered) in
        [(false, false, false), (false, true, false), (false, true, true), (true, true, false)]
    {
        let mut fixture = Fixture::new(posted_writes, &[create_store(&[(0, 8, 1)])]);
        fixture.as_axi_memory().accept_write(&create_burst(8), 0);
        if is_visible {
            fixture.write_bytes(8, &[1]).unwrap();
        }
        if is_answered {
            fixture.as_axi_memory().complete_write(0);
        }
        let field = fixture.retire_steps(0..1).err().map(|mismatch| mismatch.field);
        assert_eq!(field, (!posted_writes && !is_answered).then_some(MismatchField::LateStore));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Each row is a PE, a value, and whether the DUT omits the store if the same PE overwrites it.
    #[test]
    fn accepts_legal_writes_and_detects_a_lost_result(
        blocks in vec((vec((0..2u8, 0..4u8, any::<bool>()), 1..5), any::<bool>()), 1..4),
        lost_index in any::<prop::sample::Index>(),
    ) {
        let (mut commits, mut values) = (Vec::new(), Vec::new());
        for (rows, has_half_bytes) in &blocks {
            let entries: Vec<_> = rows.iter().map(|&(pe, value, _)| (pe, 8, value)).collect();
            let mut commit = create_store(&entries);
            commit.stores.iter_mut().for_each(|run| run.ends_in_nibble = *has_half_bytes);
            commits.push(commit);
            let is_overwritten = |index: usize| rows[index + 1..].iter().any(|row| row.0 == rows[index].0);
            values.extend((0..rows.len()).filter(|&index| !rows[index].2 || !is_overwritten(index)).map(|index| rows[index].1));
        }
        let run_writes = |values: &[u8]| {
            let mut fixture = Fixture::new(false, &commits);
            fixture.write_bytes(8, values).and_then(|()| fixture.retire_steps(0..commits.len()))
        };
        prop_assert_eq!(describe_failure(run_writes(&values)), None, "{:?}", values);

        values.remove(lost_index.index(values.len()));
        let last_rows = &blocks[blocks.len() - 1].0;
        let is_result = |pe| last_rows.iter().rfind(|row| row.0 == pe).is_some_and(|row| row.1 == *values.last().unwrap_or(&0));
        prop_assert!(is_result(0) || is_result(1) || run_writes(&values).is_err(), "{:?}", values);
    }
}
