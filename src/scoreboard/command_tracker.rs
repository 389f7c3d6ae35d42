//! Tracks the commands in flight, and checks each port event against its command's expected result.

use super::memory_checker::{MemoryChecker, check_order_bits, report_unexpected_access};
use super::outcome::{check_outcome, select_fault};
use super::relaxed::RelaxedChecker;
use super::swap;
use super::tile_writes::TileWriteChecker;
use super::tolerance::Tolerance;
use super::unknown::{check_store, report_unknown_bit};
use super::{CheckResult, Mismatch, MismatchField, UlpBounds};
use crate::isa::{Fault, Flags};
use crate::model::{Commit, Memory, Retire, Step};
use crate::protocol::encoding::{self, describe_block, describe_descriptor};
use crate::protocol::{
    DecodedPorts, DutInterface, FaultAddressPorts, MemoryAccess, NO_FORM, PortCommand, RetirePayload,
    SwapRequest, TileWrite, UnknownRetireFields,
};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::ops::AddAssign;
use std::sync::Arc;

/// The numbers of commands, blocks, elements and cycles that were compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ComparisonCounts {
    /// Commands of every kind.
    pub commands: u64,
    /// Committed blocks.
    pub blocks: u64,
    /// Defined elements written or stored, over all PEs.
    pub elements: u64,
    /// Clock cycles.
    pub cycles: u64,
}

impl ComparisonCounts {
    /// Counts one command and its commit.
    pub fn add_command(&mut self, retire: &Retire) {
        self.commands += 1;
        if let Some(commit) = &retire.commit {
            self.blocks += 1;
            self.elements += commit.element_count;
        }
    }
}

impl AddAssign for ComparisonCounts {
    fn add_assign(&mut self, other: Self) {
        self.commands += other.commands;
        self.blocks += other.blocks;
        self.elements += other.elements;
        self.cycles += other.cycles;
    }
}

/// A command that the DUT has not retired.
#[derive(Debug)]
struct PendingCommand {
    step: usize,
    command: PortCommand,
    expected: Retire,
    /// `None` until the command's first tile write.
    writes: Option<Box<TileWriteChecker>>,
}

/// The queue of expected commands, and the checkers of their outputs.
#[derive(Debug)]
pub(super) struct CommandTracker {
    interface: DutInterface,
    beat_bytes: usize,
    /// The commands in flight, followed by those that the DUT has not accepted.
    pending_commands: VecDeque<PendingCommand>,
    in_flight_count: usize,
    /// The tag of the oldest pending command.
    oldest_tag: u8,
    /// The number of oldest pending commands whose memory phase is complete.
    memory_complete_count: usize,
    /// Whether `memory_checker` is initialized for the command at index `memory_complete_count`.
    is_memory_phase_active: bool,
    memory_checker: MemoryChecker,
    /// Replaces `memory_checker` for a DUT with posted writes or an AXI port.
    pub relaxed_checker: Option<Box<RelaxedChecker>>,
    /// Whether the active block reads its own stores, so that each write reaches `memory` at once.
    is_write_through: bool,
    /// The beat that the latest compare-and-swap found.
    pub swap_response: Vec<u8>,
    #[expect(clippy::vec_box, reason = "each box moves to a pending command and back")]
    write_checker_pool: Vec<Box<TileWriteChecker>>,
    /// The memory contents visible to the DUT, which lag behind the model's.
    pub memory: Memory,
    /// `memory` at the start of the open preemption window.
    saved_memory: Option<Memory>,
    pub tolerance: Tolerance,
    pub counts: ComparisonCounts,
}

impl CommandTracker {
    pub fn new(interface: DutInterface, bounds: UlpBounds) -> Self {
        Self {
            interface,
            beat_bytes: interface.beat_bytes,
            pending_commands: VecDeque::new(),
            in_flight_count: 0,
            oldest_tag: 0,
            memory_complete_count: 0,
            is_memory_phase_active: false,
            memory_checker: MemoryChecker::default(),
            relaxed_checker: RelaxedChecker::new(&interface, false, 1),
            is_write_through: false,
            swap_response: Vec::new(),
            write_checker_pool: Vec::new(),
            memory: Memory::default(),
            saved_memory: None,
            tolerance: Tolerance::new(bounds),
            counts: ComparisonCounts::default(),
        }
    }

    #[inline]
    pub fn count_in_flight(&self) -> usize {
        self.in_flight_count
    }

    #[inline]
    pub fn count_queued(&self) -> usize {
        self.pending_commands.len() - self.in_flight_count
    }

    pub fn get_oldest_in_flight(&self) -> Option<(usize, &Retire)> {
        let oldest = self.pending_commands.front().filter(|_| self.in_flight_count > 0);
        oldest.map(|pending| (pending.step, &pending.expected))
    }

    /// Returns the step index, the tag and the encoding of the first queued command. Tags count the commands of a
    /// test from zero.
    #[inline]
    pub fn get_next_command(&self) -> Option<(usize, u8, PortCommand)> {
        let pending = self.pending_commands.get(self.in_flight_count)?;
        Some((pending.step, self.oldest_tag.wrapping_add(self.in_flight_count as u8), pending.command))
    }

    /// Returns whether the command in flight that has `tag` stores to memory.
    pub fn has_stores(&self, tag: u8) -> bool {
        let commit = self
            .find_pending_index(tag)
            .and_then(|index| self.pending_commands[index].expected.commit.as_ref());
        commit.is_some_and(|commit| !commit.stores.is_empty())
    }

    #[inline]
    pub fn is_preemptible(&self) -> bool {
        self.saved_memory.is_some()
    }

    /// Applies a step that is not a command. Panics if a command is pending, unless `step` preempts it.
    pub fn apply_testbench_step(&mut self, step: &Step) {
        let is_preemption = *step == Step::Reset && self.is_preemptible();
        assert!(
            self.pending_commands.is_empty() || is_preemption,
            "a testbench step requires that no command is pending"
        );
        self.relaxed_checker.iter_mut().for_each(|checker| checker.discard_complete_blocks());
        match step {
            Step::Map { base, size, permission } => self.memory.map_range(*base, *size, *permission),
            Step::Mem { address, bytes } => self.memory.write(*address, bytes),
            Step::Preempt(_) => self.saved_memory = Some(self.memory.clone()),
            _ => {}
        }
    }

    /// Returns whether a pending command faults, or accesses any of the `length` bytes at `address`.
    pub fn is_range_pending(&self, address: u64, length: u64) -> bool {
        self.pending_commands.iter().any(|PendingCommand { expected, .. }| {
            let mut runs =
                expected.commit.iter().flat_map(|commit| commit.loads.iter().chain(&commit.stores));
            expected.fault.is_some()
                || runs.any(|run| {
                    run.address.wrapping_sub(address) < length
                        || address.wrapping_sub(run.address) < run.length.into()
                })
        })
    }

    /// Discards the pending commands, and closes the preemption window if one is open.
    pub fn apply_reset(&mut self) {
        self.oldest_tag = self.oldest_tag.wrapping_add(self.in_flight_count as u8);
        self.pending_commands.clear();
        self.relaxed_checker.iter_mut().for_each(|checker| checker.discard_blocks());
        (self.in_flight_count, self.memory_complete_count, self.is_memory_phase_active) = (0, 0, false);
        if let Some(memory) = self.saved_memory.take() {
            self.memory = memory;
        }
        self.tolerance.reset_flags();
    }

    /// Queues `command`, which has the step index `step` and the model result `expected`.
    #[inline]
    pub fn queue_command(&mut self, step: usize, command: PortCommand, expected: Retire) {
        self.pending_commands.push_back(PendingCommand { step, command, expected, writes: None });
    }

    /// Records that the DUT accepted the first queued command.
    #[inline]
    pub fn accept_command(&mut self) {
        if let Some(checker) = &mut self.relaxed_checker {
            let PendingCommand { step, expected, .. } = &self.pending_commands[self.in_flight_count];
            checker.accept_command(*step, self.oldest_tag.wrapping_add(self.in_flight_count as u8), expected);
        }
        self.in_flight_count += 1;
    }

    #[inline]
    fn find_pending_index(&self, tag: u8) -> Option<usize> {
        Some(usize::from(tag.wrapping_sub(self.oldest_tag))).filter(|&index| index < self.in_flight_count)
    }

    /// Checks one beat that a PE wrote to tile storage.
    #[inline]
    pub fn check_tile_write(&mut self, write: &TileWrite<'_>) -> CheckResult {
        let report_unexpected = |expected| {
            let actual = format!("a write with tag {}", write.tag);
            Mismatch::new(MismatchField::StrayWrite, expected, actual).with_location(Some(write.pe), "")
        };
        let Some(index) = self.find_pending_index(write.tag) else {
            return Err(report_unexpected("writes only for a command in flight, before its commit"));
        };
        let pending = &mut self.pending_commands[index];
        let result = match (&pending.expected.commit, pending.expected.fault, write.unknown_port) {
            (None, Some(_), _) => Ok(()),
            (_, _, Some(port)) => Err(report_unknown_bit(Some(write.pe), port)),
            (Some(commit), ..) => {
                let pool = &mut self.write_checker_pool;
                pending
                    .writes
                    .get_or_insert_with(|| acquire_write_checker(pool, commit, self.beat_bytes))
                    .record_write(commit, write)
            }
            (None, None, _) => Err(report_unexpected("no write for a command that commits nothing")),
        };
        result.map_err(|mismatch| mismatch.with_default_step(Some(pending.step)))
    }

    /// Checks an accepted memory read request.
    #[inline]
    pub fn check_memory_read(&mut self, access: MemoryAccess) -> CheckResult {
        if let Some(checker) = &mut self.relaxed_checker {
            return checker.check_read(access, self.beat_bytes);
        }
        let step = self.enter_memory_phase(access, MismatchField::StrayRead)?;
        self.memory_checker.check_read(access).map_err(|mismatch| mismatch.with_default_step(Some(step)))
    }

    /// Checks an accepted memory write request. `strobes` is `mem_req_strb_o` and `data` is `mem_req_data_o`.
    #[inline]
    pub fn check_memory_write(
        &mut self,
        access: MemoryAccess,
        strobes: &[u8],
        data: &[u8],
        unknown: Option<&[u8]>,
    ) -> CheckResult {
        if let Some(checker) = &mut self.relaxed_checker {
            unknown.map_or(Ok(()), |unknown| check_store(access.pe, access.address, strobes, unknown))?;
            return checker.check_write(&mut self.memory, access, strobes, data);
        }
        let step = self.enter_memory_phase(access, MismatchField::StrayStore)?;
        self.memory_checker
            .check_write(access, strobes, data)
            .and_then(|()| {
                unknown.map_or(Ok(()), |unknown| check_store(access.pe, access.address, strobes, unknown))
            })
            .map_err(|mismatch| mismatch.with_default_step(Some(step)))?;
        if self.is_write_through {
            swap::write_bytes(&mut self.memory, access.address, strobes, data);
        }
        Ok(())
    }

    /// Checks an accepted compare-and-swap, as a read and, if its comparison holds, a write.
    pub fn check_memory_swap(&mut self, request: &SwapRequest<'_>) -> CheckResult {
        let SwapRequest { access, strobes, data, compare, unknown } = *request;
        let step = match &self.relaxed_checker {
            Some(checker) => checker.find_tagged_step(access.tag),
            None => Some(self.enter_memory_phase(access, MismatchField::StrayStore)?),
        };
        let element = self
            .check_memory_read(access)
            .and_then(|()| {
                unknown.map_or(Ok(()), |unknown| check_store(access.pe, access.address, strobes, unknown))
            })
            .and_then(|()| swap::find_element(access, strobes))
            .map_err(|mismatch| mismatch.with_default_step(step))?;
        self.swap_response.resize(self.beat_bytes, 0);
        self.memory.read(access.address, &mut self.swap_response);
        if self.swap_response[element.clone()] != compare[element] {
            return Ok(());
        }
        self.check_memory_write(access, strobes, data, None)
    }

    /// Advances `memory_checker` to the command that issued `access`, and returns that command's step index.
    #[inline]
    fn enter_memory_phase(&mut self, access: MemoryAccess, field: MismatchField) -> CheckResult<usize> {
        let Some(index) = self.find_pending_index(access.tag) else {
            return Err(report_unexpected_access(
                field,
                access,
                "accesses only for a command in flight, before its commit",
            ));
        };
        let step = self.pending_commands[index].step;
        let reject =
            |expected| Err(report_unexpected_access(field, access, expected).with_default_step(Some(step)));
        if index < self.memory_complete_count {
            return reject("no access after one of a later block");
        }
        while self.memory_complete_count < index {
            self.complete_memory_phase()?;
        }
        let Some(commit) = &self.pending_commands[index].expected.commit else {
            return reject("no access for a command that faults or commits nothing");
        };
        check_order_bits(access, commit.memory_order)
            .map_err(|mismatch| mismatch.with_default_step(Some(step)))?;
        if !std::mem::replace(&mut self.is_memory_phase_active, true) {
            self.memory_checker.begin_block(commit, self.beat_bytes);
            self.is_write_through = swap::reads_own_stores(commit);
        }
        Ok(step)
    }

    /// Ends the current command's memory phase: checks that its stores are complete, and applies them to
    /// `memory`.
    #[inline]
    fn complete_memory_phase(&mut self) -> CheckResult {
        let pending = &self.pending_commands[self.memory_complete_count];
        let was_active = std::mem::take(&mut self.is_memory_phase_active);
        self.memory_complete_count += 1;
        let Some(commit) = pending.expected.commit.as_ref().filter(|commit| !commit.stores.is_empty()) else {
            return Ok(());
        };
        if !was_active {
            self.memory_checker.begin_block(commit, self.beat_bytes);
        }
        self.memory_checker
            .check_stores()
            .map_err(|mismatch| mismatch.with_default_step(Some(pending.step)))?;
        if swap::reads_own_stores(commit) {
            return swap::check_final_memory(&mut self.memory, commit)
                .map_err(|mismatch| mismatch.with_default_step(Some(pending.step)));
        }
        self.memory.apply_stores(&commit.stores, &commit.store_data);
        Ok(())
    }

    /// Checks the retirement `actual` against the oldest pending command. Returns that command's commit, if
    /// it has one and is outside a preemption window.
    #[inline]
    pub fn check_retirement(
        &mut self,
        actual: &RetirePayload,
        unknown: UnknownRetireFields,
    ) -> CheckResult<Option<Arc<Commit>>> {
        let step = self.get_oldest_in_flight().map(|(step, _)| step);
        self.retire_oldest(actual, unknown).map_err(|mismatch| mismatch.with_default_step(step))
    }

    fn retire_oldest(
        &mut self,
        actual: &RetirePayload,
        unknown: UnknownRetireFields,
    ) -> CheckResult<Option<Arc<Commit>>> {
        let Some(pending) = self
            .pending_commands
            .front()
            .filter(|_| self.in_flight_count > 0 && actual.tag == self.oldest_tag)
        else {
            let expected =
                if self.in_flight_count == 0 { "none".into() } else { format!("tag {}", self.oldest_tag) };
            return Err(Mismatch::new(MismatchField::Retirement, expected, format!("tag {}", actual.tag)));
        };
        check_known_bits(pending, actual, unknown)?;
        compare_control(pending, actual, &self.interface)?;
        if let Some(checker) = &mut self.relaxed_checker {
            checker.retire_command(pending.step)?;
            self.memory_complete_count += 1;
        } else if self.memory_complete_count == 0 {
            self.complete_memory_phase()?;
        }
        let PendingCommand { expected, writes, .. } =
            self.pending_commands.pop_front().expect("the queue was checked to be non-empty");
        self.in_flight_count -= 1;
        self.memory_complete_count -= 1;
        self.oldest_tag = self.oldest_tag.wrapping_add(1);

        let bound = expected.commit.as_ref().and_then(|commit| self.tolerance.record_commit(commit));
        if let Some(commit) = expected.commit.as_ref().filter(|commit| !commit.destinations.is_empty())
            && self.interface.has_tile_writes
        {
            let writes = writes.unwrap_or_else(|| {
                acquire_write_checker(&mut self.write_checker_pool, commit, self.beat_bytes)
            });
            writes.check_destinations(commit, self.beat_bytes, bound.as_deref())?;
            self.write_checker_pool.push(writes);
        }
        if let Err(required) = self.tolerance.check_flags(&expected, actual.flags, bound.as_deref()) {
            return Err(Mismatch::new(MismatchField::Flags, required, Flags(actual.flags)));
        }
        if self.is_preemptible() {
            return Ok(None);
        }
        self.counts.add_command(&expected);
        if !self.interface.has_tile_writes {
            // These elements are counted when they are read back or stored.
            let commit = expected.commit.as_ref().filter(|commit| !commit.destinations.is_empty());
            self.counts.elements -= commit.map_or(0, |commit| commit.element_count);
        }
        Ok(expected.commit)
    }
}

#[expect(clippy::vec_box, reason = "each box moves to a pending command and back")]
fn acquire_write_checker(
    pool: &mut Vec<Box<TileWriteChecker>>,
    commit: &Commit,
    beat_bytes: usize,
) -> Box<TileWriteChecker> {
    let mut writes = pool.pop().unwrap_or_default();
    writes.begin_block(commit, beat_bytes);
    writes
}

#[inline]
fn check_equal<T: PartialEq>(
    field: MismatchField,
    expected: T,
    actual: T,
    format_value: impl Fn(T) -> String,
) -> CheckResult {
    if expected == actual {
        Ok(())
    } else {
        Err(Mismatch::new(field, format_value(expected), format_value(actual)))
    }
}

/// Fails if a compared retirement field, or a defined element of a destination, has an X or Z bit.
#[inline]
fn check_known_bits(
    pending: &PendingCommand,
    actual: &RetirePayload,
    unknown: UnknownRetireFields,
) -> CheckResult {
    if unknown.address && select_fault(&pending.expected, actual.outcome).is_some_and(Fault::has_address) {
        return Err(report_unknown_bit(None, FaultAddressPorts::SPECS.ret_address_o.name));
    }
    if (unknown.form || unknown.fields) && pending.command.is_instruction() {
        let DecodedPorts { ret_form_o, ret_fields_o } = DecodedPorts::SPECS;
        return Err(report_unknown_bit(None, if unknown.form { ret_form_o.name } else { ret_fields_o.name }));
    }
    match (&pending.writes, &pending.expected.commit) {
        (Some(writes), Some(commit)) => writes.unknown_writes.check_destinations(commit),
        _ => Ok(()),
    }
}

/// Compares every retirement field except the flags, in causal order, so that the root cause is reported.
#[inline]
fn compare_control(
    pending: &PendingCommand,
    actual: &RetirePayload,
    interface: &DutInterface,
) -> CheckResult {
    let expected = &pending.expected;
    if let Some((form, fields)) = actual.decoded.filter(|_| pending.command.is_instruction()) {
        check_equal(MismatchField::Form, expected.form.unwrap_or(NO_FORM), form, |form| {
            format!("form {form}")
        })?;
        check_equal(MismatchField::Fields, expected.fields, fields, |fields| format!("{fields:#010x}"))?;
    }
    check_outcome(expected, actual, interface.fault_address_bits.is_some())?;
    let describe_commit = |commits| if commits { "a commit" } else { "no commit" }.into();
    check_equal(MismatchField::Commit, expected.commit.is_some(), actual.commit, describe_commit)?;
    check_equal(
        MismatchField::OpenBlock,
        encoding::encode_block(expected.block),
        actual.block,
        describe_block,
    )?;
    if !interface.has_descriptors {
        return Ok(());
    }
    actual.destinations.iter().enumerate().try_for_each(|(slot, &actual)| {
        let published = encoding::encode_destination(expected, slot);
        check_equal(
            MismatchField::Descriptor,
            published,
            encoding::mask_ignored_bits(actual),
            describe_descriptor,
        )
    })
}
