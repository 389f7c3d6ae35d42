//! The AW, W and B channels of one port.

use super::checker::{Handshake, check_address, check_write_beat};
use super::memory::find_error;
use super::slave::{CycleContext, MAX_OUTSTANDING_BURSTS, choose_response};
use super::timing::WriteOrder;
use super::{AddressPayload, AxiMemory, Burst, MasterSignals, Response, WriteBeat, WriteResponse};
use crate::scoreboard::CheckResult;
use std::collections::VecDeque;

/// The number of W beats that the slave accepts before their address.
const MAX_EARLY_BEATS: usize = 64;

#[derive(Debug)]
struct PendingWrite {
    burst: Burst,
    key: u64,
    /// The strobes of each beat so far.
    strobes: Vec<u128>,
    /// One bus word for each beat so far.
    data: Vec<u8>,
    /// The cycle in which the write becomes visible or, once it has, may be answered.
    due_cycle: u64,
    /// `None` until the write is visible.
    response: Option<Response>,
}

#[derive(Debug, Default)]
pub(super) struct WriteChannels {
    pub address: Handshake<AddressPayload>,
    pub data: Handshake<WriteBeat>,
    pub is_address_ready: bool,
    pub is_data_ready: bool,
    pub response: Option<WriteResponse>,
    /// The key of `response` in its first cycle.
    new_response_key: Option<u64>,
    /// The W beats whose address has not been accepted.
    early_beats: VecDeque<WriteBeat>,
    /// In order of acceptance.
    pending_writes: Vec<PendingWrite>,
}

impl PendingWrite {
    fn has_all_data(&self) -> bool {
        self.strobes.len() as u64 == self.burst.beat_count
    }

    /// Makes every beat visible, unless an exclusive write fails, and returns the status.
    fn write_memory(&self, context: &mut CycleContext<'_, impl AxiMemory>) -> CheckResult<Response> {
        let (burst, data_bytes) = (&self.burst, context.interface.data_bytes);
        if burst.is_exclusive
            && (!context.exclusive_monitor.take_reservation(burst) || context.timing.gen_exclusive_failure())
        {
            return Ok(Response::Okay);
        }
        let mut error = None;
        for ((index, &strobes), word) in (0..).zip(&self.strobes).zip(self.data.chunks(data_bytes)) {
            let address = burst.get_beat_address(index) & !(data_bytes as u64 - 1);
            context.memory.write_beat(burst, self.key, address, strobes, word)?;
            let memory = context.memory.memory();
            let is_writable =
                memory.count_permitted_bytes(address, data_bytes as u64, true) == data_bytes as u64;
            for lane in (0..data_bytes as u64).filter(|lane| strobes >> lane & 1 != 0) {
                context.exclusive_monitor.record_write(address + lane);
                if !is_writable {
                    error = error.or(find_error(memory, address + lane, true));
                }
            }
        }
        Ok(error.unwrap_or(if burst.is_exclusive { Response::ExclusiveOkay } else { Response::Okay }))
    }
}

impl WriteChannels {
    /// Returns whether a write has all of its data, and has not been answered.
    pub fn is_response_due(&self) -> bool {
        self.pending_writes.first().is_some_and(PendingWrite::has_all_data) || self.response.is_some()
    }

    /// Returns what the slave waits for, if it has only one half of a write.
    pub fn describe_partial_write(&self) -> Option<String> {
        let incomplete = self.pending_writes.iter().find(|write| !write.has_all_data());
        let missing_beat =
            incomplete.map(|write| format!("W beat {} of {}", write.strobes.len(), write.burst));
        missing_beat.or_else(|| self.early_beats.front().map(|_| "the address of a W beat".into()))
    }

    pub fn is_idle(&self) -> bool {
        self.pending_writes.is_empty() && self.early_beats.is_empty() && self.response.is_none()
    }

    /// Samples the end of a cycle with these values of `AWREADY` and `WREADY`, and chooses the next cycle's outputs.
    pub fn sample_cycle(
        &mut self,
        master: &MasterSignals,
        (is_address_ready, is_data_ready): (bool, bool),
        context: &mut CycleContext<'_, impl AxiMemory>,
    ) -> CheckResult {
        if let Some(key) = self.new_response_key.take() {
            context.memory.complete_write(key);
        }
        if let Some(payload) = self.address.sample_cycle("AW", master.aw.as_ref(), is_address_ready)? {
            let burst = check_address(context.interface, context.port, "AW", payload)?;
            let key = context.cycle * context.interface.port_count as u64 + context.port as u64;
            context.memory.accept_write(&burst, key);
            let (strobes, data) = Default::default();
            self.pending_writes.push(PendingWrite {
                burst,
                key,
                strobes,
                data,
                due_cycle: u64::MAX,
                response: None,
            });
            context.has_transfer = true;
        }
        if let Some(beat) = self.data.sample_cycle("W", master.w.as_ref(), is_data_ready)? {
            self.early_beats.push_back(*beat);
            context.has_transfer = true;
        }
        if master.b_ready && self.response.take().is_some() {
            context.has_transfer = true;
        }
        if !self.pending_writes.is_empty() {
            self.assign_beats(context)?;
            if !context.stalls.responses {
                self.perform_due_writes(context)?;
                if self.response.is_none() && !context.timing.gen_stall() {
                    self.send_response(context);
                }
            }
        }
        self.choose_ready_signals(context);
        Ok(())
    }

    /// Moves the accepted W beats to their bursts.
    fn assign_beats(&mut self, context: &mut CycleContext<'_, impl AxiMemory>) -> CheckResult {
        let data_bytes = context.interface.data_bytes;
        while let Some(beat) = self.early_beats.front()
            && let Some(write) = self.pending_writes.iter_mut().find(|write| !write.has_all_data())
        {
            let strobes = check_write_beat(&write.burst, write.strobes.len() as u64, beat, data_bytes)?;
            write.strobes.push(strobes);
            write.data.extend_from_slice(&beat.data[..data_bytes]);
            if write.has_all_data() {
                write.due_cycle = context.cycle + context.timing.gen_latency();
            }
            self.early_beats.pop_front();
        }
        Ok(())
    }

    fn perform_due_writes(&mut self, context: &mut CycleContext<'_, impl AxiMemory>) -> CheckResult {
        for index in 0..self.pending_writes.len() {
            let (earlier, rest) = self.pending_writes.split_at_mut(index);
            let write = &mut rest[0];
            if write.response.is_none()
                && write.due_cycle <= context.cycle
                && earlier.iter().all(|other| other.burst.id != write.burst.id || other.response.is_some())
            {
                write.response = Some(write.write_memory(context)?);
                write.due_cycle = context.cycle + context.timing.gen_latency() / 2;
            }
        }
        Ok(())
    }

    fn send_response(&mut self, context: &mut CycleContext<'_, impl AxiMemory>) {
        let cycle = context.cycle;
        let describe =
            |write: &PendingWrite| (write.burst.id, write.response.is_some() && write.due_cycle <= cycle);
        if let Some(index) = choose_response(&self.pending_writes, describe, context.timing) {
            let write = self.pending_writes.remove(index);
            self.response = write.response.map(|response| WriteResponse { id: write.burst.id, response });
            self.new_response_key = Some(write.key);
        }
    }

    fn choose_ready_signals(&mut self, context: &mut CycleContext<'_, impl AxiMemory>) {
        let (timing, may_wait) = (&mut *context.timing, context.stalls.may_await_valid);
        let order = if may_wait { timing.write_order } else { WriteOrder::Independent };
        let awaits_data = self.pending_writes.last().is_some_and(|write| !write.has_all_data());
        let has_new_data = !awaits_data && (self.data.is_stalled() || !self.early_beats.is_empty());
        self.is_address_ready = timing.gen_ready(self.address.was_valid, may_wait)
            && self.pending_writes.len() < MAX_OUTSTANDING_BURSTS
            && (order != WriteOrder::DataFirst || has_new_data);
        self.is_data_ready = timing.gen_ready(self.data.was_valid, may_wait)
            && self.early_beats.len() < MAX_EARLY_BEATS
            && (order != WriteOrder::AddressFirst || awaits_data);
    }
}
