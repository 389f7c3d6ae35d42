//! Runs the cycles of one test of a unit: reset, the two handshakes under backpressure, and the timeout.

use super::pins::{Word, get_words};
use super::scoreboard::{ResultChecker, TagTracker};
use super::setup::{RESET, UnitSetup};
use crate::dut::Simulation;
use crate::testbench::BackpressureGenerator;
use pto_cosim::protocol::RESET_CYCLES;
use pto_cosim::scoreboard::{CheckResult, ComparisonCounts, Mismatch, MismatchField};
use pto_cosim::timing_config::{ObservedStalls, TimingConfig};
use pto_cosim::unit::MismatchLog;
use std::collections::VecDeque;

/// The number of cycles without a transfer after which a unit hangs, before `--patience` multiplies it.
const TIMEOUT_CYCLES: u64 = 10_000;
/// The number of cycles for which the outputs are watched after the last result, and for which a unit without a
/// reset is flushed before the first transaction, in addition to its latency.
const DRAIN_CYCLES: u64 = 128;
const HEARTBEAT_CYCLES: u64 = 256;

/// How far a test had run.
#[derive(Clone, Copy, Debug, Default)]
pub struct TestProgress {
    pub counts: ComparisonCounts,
    /// The number of transactions that had been offered, which suffice to reproduce the test up to here.
    pub offered_count: usize,
}

pub struct UnitTestbench<'a> {
    setup: &'a UnitSetup,
    checker: ResultChecker<'a>,
    tags: TagTracker,
    backpressure: BackpressureGenerator,
    timeout_multiplier: u64,
    cycle: u64,
    /// Whether a cycle needs the evaluation with the clock high.
    has_rising_edge: bool,
    pub stalls: ObservedStalls,
    /// The wrong results. The test continues after them, so that one bug does not hide another.
    pub log: MismatchLog,
    /// The progress at the first wrong result.
    pub first_mismatch_progress: Option<TestProgress>,
}

impl<'a> UnitTestbench<'a> {
    /// `has_waves` gives a combinational unit both halves of each cycle, so that its times match the reports.
    pub fn new(
        setup: &'a UnitSetup,
        checker: ResultChecker<'a>,
        timing_config: &TimingConfig,
        timeout_multiplier: u32,
        has_waves: bool,
    ) -> Self {
        let (mut timing_config, is_clocked) = (*timing_config, setup.capabilities.is_clocked);
        let stalls = &mut timing_config.stalls;
        if !is_clocked && setup.input.valid.is_none() {
            stalls.command = 0;
        }
        if !setup.capabilities.has_backpressure {
            (stalls.retire, stalls.ready_after_valid) = (0, false);
        }
        stalls.ready_after_valid &= !setup.valid_waits_for_ready;
        Self {
            setup,
            tags: TagTracker::new(checker.pins.input.tag.value_mask, setup.is_in_order),
            checker,
            backpressure: BackpressureGenerator::new(&timing_config),
            timeout_multiplier: timeout_multiplier.into(),
            cycle: 0,
            has_rising_edge: is_clocked || has_waves,
            stalls: ObservedStalls::default(),
            log: MismatchLog::default(),
            first_mismatch_progress: None,
        }
    }

    /// A transaction counts as one command and one block.
    pub fn get_progress(&self) -> TestProgress {
        let completed_count = self.tags.completed_count;
        let (commands, elements) =
            (completed_count as u64, self.checker.list.count_cases(completed_count) as u64);
        let counts = ComparisonCounts { commands, blocks: commands, elements, cycles: self.cycle };
        TestProgress { counts, offered_count: self.tags.offered_count }
    }

    /// Drives the inputs of the transaction `index`. The inputs that it ignores get an earlier operand, which is
    /// often a NaN or another special value.
    #[inline]
    fn drive_transaction(&self, words: &mut [Word], index: usize) {
        let ResultChecker { pins, list, .. } = self.checker;
        let transactions = list.get_transactions();
        let (transaction, noise) =
            (transactions[index], list.get_operands(transactions[index.saturating_sub(1)])[0]);
        pins.functions[transaction.function_index as usize].drive_inputs(
            words,
            list.get_operands(transaction),
            noise,
        );
    }

    /// Resets the unit from its random power-up state, or flushes a pipeline that has no reset.
    fn power_up(&mut self, simulation: &mut Simulation<'_>) -> CheckResult {
        let (words, pins) = (get_words(simulation), self.checker.pins);
        pins.drive_defaults(words);
        self.drive_transaction(words, 0);
        pins.input.valid.drive_level(words, false);
        pins.output.ready.drive_level(words, true);
        let has_reset = simulation.find_pin(RESET).is_some();
        if has_reset {
            simulation.begin_power_up()?;
        } else if self.setup.capabilities.is_clocked {
            self.cycle = self.count_drain_cycles();
        }
        self.cycle += u64::from(RESET_CYCLES);
        for _ in 0..self.cycle {
            simulation.eval_clock_low()?;
            simulation.eval_clock_high()?;
        }
        if has_reset {
            simulation.drive_reset(false);
        }
        simulation.end_power_up();
        Ok(())
    }

    fn count_drain_cycles(&self) -> u64 {
        DRAIN_CYCLES * self.timeout_multiplier + u64::from(self.setup.latency.unwrap_or(0))
    }

    /// Runs every transaction. An error is a violation of the protocol; wrong results go to `log`.
    pub fn run_transactions(&mut self, simulation: &mut Simulation<'_>, heartbeat: &dyn Fn()) -> CheckResult {
        self.power_up(simulation)?;
        let (setup, pins) = (self.setup, self.checker.pins);
        let (input, output, transaction_count) =
            (pins.input, pins.output, self.checker.list.get_transactions().len());
        let timeout_cycles = TIMEOUT_CYCLES * self.timeout_multiplier + u64::from(setup.latency.unwrap_or(0));
        let (mut accepted_count, mut is_result_stalled, mut last_wrong_index) = (0, false, None);
        let (mut deadline, mut due_cycles) = (self.cycle + timeout_cycles, VecDeque::new());
        while self.cycle < deadline {
            let ready = self
                .backpressure
                .gen_ready_signals(usize::saturating_sub(accepted_count, self.tags.completed_count));
            let words = get_words(simulation);
            if accepted_count == self.tags.offered_count {
                let has_next = accepted_count < transaction_count;
                let tag = if has_next && ready.command { self.tags.allocate_tag() } else { None };
                // An idle cycle has the inputs of an earlier transaction, so that a unit that samples late fails.
                self.drive_transaction(
                    words,
                    if tag.is_some() { accepted_count } else { accepted_count / 2 },
                );
                input.tag.write_value(words, tag.unwrap_or(self.cycle));
                input.valid.drive_level(words, tag.is_some());
                self.stalls.command_gap |= has_next && tag.is_none();
            }
            output.ready.drive_level(words, ready.retire);
            simulation.eval_clock_low()?;

            let words = get_words(simulation);
            let is_accepted = accepted_count < self.tags.offered_count && input.ready.is_asserted(words);
            accepted_count += usize::from(is_accepted);
            let mut is_valid = output.valid.is_asserted(words);
            if let Some(latency) = setup.latency {
                due_cycles.extend(is_accepted.then_some(self.cycle + u64::from(latency)));
                let is_due = due_cycles.front() == Some(&self.cycle);
                if is_due {
                    due_cycles.pop_front();
                }
                if setup.output.valid.is_some() && is_valid != is_due {
                    return Err(report_wrong_latency(latency, is_due));
                }
                is_valid = is_due;
            }
            if is_valid {
                let index = self.tags.match_result(output.tag.read_value(words), ready.retire)?;
                if !self.checker.is_result_correct(words, index)
                    && last_wrong_index.replace(index) != Some(index)
                {
                    self.checker.log_mismatches(words, index, &mut self.log);
                    self.first_mismatch_progress = self.first_mismatch_progress.or(Some(self.get_progress()));
                }
            } else if is_result_stalled {
                return Err(Mismatch::new(
                    MismatchField::Handshake,
                    "a stalled result to stay valid",
                    "its valid fell",
                ));
            }
            is_result_stalled = is_valid && !ready.retire;
            self.stalls.retire_backpressure |= is_result_stalled;
            self.backpressure.previous_valid.0 = is_valid;
            if is_accepted || (is_valid && ready.retire) {
                let is_complete = accepted_count.min(self.tags.completed_count) == transaction_count;
                deadline = self.cycle + if is_complete { self.count_drain_cycles() } else { timeout_cycles };
            }
            if self.has_rising_edge {
                simulation.eval_clock_high()?;
            }
            self.cycle += 1;
            if self.cycle.is_multiple_of(HEARTBEAT_CYCLES) {
                heartbeat();
            }
        }
        if accepted_count.min(self.tags.completed_count) < transaction_count {
            return Err(self.report_hang(accepted_count, timeout_cycles));
        }
        simulation.run_final_blocks()
    }

    #[cold]
    fn report_hang(&self, accepted_count: usize, timeout_cycles: u64) -> Box<Mismatch> {
        let expected = match self.tags.find_oldest_transaction().filter(|&(index, _)| index < accepted_count)
        {
            Some((index, tag)) if self.setup.output.tag.is_some() => {
                format!("the missing result of transaction {index}, with the tag {tag:#x}")
            }
            Some((index, _)) => format!("the missing result of transaction {index}"),
            None => format!("the unit to accept transaction {accepted_count}"),
        };
        let waiting_note = match self
            .backpressure
            .is_ready_after_valid(accepted_count.saturating_sub(self.tags.completed_count))
        {
            true => "; in this test, the output's ready waits for its valid",
            false => "",
        };
        let actual =
            format!("no transfer for {timeout_cycles} cycles (--patience raises the limit){waiting_note}");
        Mismatch::new(MismatchField::Hang, expected, actual)
    }
}

#[cold]
fn report_wrong_latency(latency: u16, is_due: bool) -> Box<Mismatch> {
    let actual = if is_due { "no result" } else { "a result in another cycle" };
    Mismatch::new(
        MismatchField::Handshake,
        format!("a result {latency} cycles after each transaction"),
        actual,
    )
}
