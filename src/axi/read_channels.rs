//! The AR and R channels of one port.

use super::checker::{Handshake, check_address};
use super::memory::find_error;
use super::slave::{CycleContext, MAX_OUTSTANDING_BURSTS, choose_response};
use super::{AddressPayload, AxiMemory, Burst, MAX_DATA_BYTES, MasterSignals, ReadBeat, Response};
use crate::scoreboard::CheckResult;

#[derive(Debug)]
struct PendingRead {
    burst: Burst,
    /// The result of [`AxiMemory::accept_read`].
    token: u64,
    /// The cycle in which the data is read from memory or, once it has been, may be driven.
    due_cycle: u64,
    /// The status of each beat. Empty until the data has been read.
    responses: Vec<Response>,
    /// One bus word for each beat.
    data: Vec<u8>,
    sent_count: usize,
}

#[derive(Debug, Default)]
pub(super) struct ReadChannels {
    pub address: Handshake<AddressPayload>,
    pub is_address_ready: bool,
    pub response: Option<ReadBeat>,
    /// In order of acceptance.
    pending_reads: Vec<PendingRead>,
}

impl PendingRead {
    fn is_performed(&self) -> bool {
        !self.responses.is_empty()
    }

    /// Reads every beat from memory. The inactive lanes, and the beats with an error, have inverted data.
    fn read_memory(&mut self, context: &mut CycleContext<'_, impl AxiMemory>) -> CheckResult {
        let (burst, interface) = (&self.burst, context.interface);
        context.memory.observe_read(burst, self.token)?;
        let (memory, data_bytes) = (context.memory.memory(), interface.data_bytes);
        let success = if burst.is_exclusive { Response::ExclusiveOkay } else { Response::Okay };
        self.data.resize(burst.beat_count as usize * data_bytes, 0);
        for (index, word) in (0..).zip(self.data.chunks_mut(data_bytes)) {
            let address = burst.get_beat_address(index);
            memory.read(address & !(data_bytes as u64 - 1), word);
            // A master reads whole blocks, so a block that is partly readable has no error.
            let (first, last) = burst.get_read_block(index, interface.read_granule_bytes);
            let error = find_error(memory, address, false)
                .filter(|_| (first..=last).all(|address| find_error(memory, address, false).is_some()));
            let lanes = if error.is_some() { 0..0 } else { burst.get_lanes(index, data_bytes) };
            (0..lanes.start).chain(lanes.end..data_bytes).for_each(|lane| word[lane] = !word[lane]);
            self.responses.push(error.unwrap_or(success));
        }
        if burst.is_exclusive {
            context.exclusive_monitor.add_reservation(burst);
        }
        Ok(())
    }
}

impl ReadChannels {
    /// Returns whether a read has been accepted and not completely answered.
    pub fn is_response_due(&self) -> bool {
        !self.pending_reads.is_empty() || self.response.is_some()
    }

    /// Samples the end of a cycle, in which `ARREADY` was `is_ready`, and chooses the next cycle's outputs.
    pub fn sample_cycle(
        &mut self,
        master: &MasterSignals,
        is_ready: bool,
        context: &mut CycleContext<'_, impl AxiMemory>,
    ) -> CheckResult {
        if let Some(payload) = self.address.sample_cycle("AR", master.ar.as_ref(), is_ready)? {
            let burst = check_address(context.interface, context.port, "AR", payload)?;
            self.pending_reads.push(PendingRead {
                burst,
                token: context.memory.accept_read(&burst)?,
                due_cycle: context.cycle + context.timing.gen_latency(),
                responses: Vec::new(),
                data: Vec::new(),
                sent_count: 0,
            });
            context.has_transfer = true;
        }
        if master.r_ready && self.response.is_some() {
            (self.response, context.has_transfer) = (None, true);
        }
        if !self.pending_reads.is_empty() && !context.stalls.responses {
            self.perform_due_reads(context)?;
            if self.response.is_none() && !context.timing.gen_stall() {
                self.send_beat(context);
            }
        }
        self.is_address_ready =
            context.timing.gen_ready(self.address.was_valid, context.stalls.may_await_valid)
                && self.pending_reads.len() < MAX_OUTSTANDING_BURSTS;
        Ok(())
    }

    fn perform_due_reads(&mut self, context: &mut CycleContext<'_, impl AxiMemory>) -> CheckResult {
        for index in 0..self.pending_reads.len() {
            let (earlier, rest) = self.pending_reads.split_at_mut(index);
            let read = &mut rest[0];
            if !read.is_performed()
                && read.due_cycle <= context.cycle
                && earlier.iter().all(|other| other.burst.id != read.burst.id || other.is_performed())
            {
                read.read_memory(context)?;
                read.due_cycle = context.cycle + context.timing.gen_latency() / 2;
            }
        }
        Ok(())
    }

    /// Drives the next beat of any ID's oldest burst, which interleaves the bursts of different IDs.
    fn send_beat(&mut self, context: &mut CycleContext<'_, impl AxiMemory>) {
        let cycle = context.cycle;
        let describe = |read: &PendingRead| (read.burst.id, read.is_performed() && read.due_cycle <= cycle);
        let Some(index) = choose_response(&self.pending_reads, describe, context.timing) else { return };
        let (read, data_bytes) = (&mut self.pending_reads[index], context.interface.data_bytes);
        let mut data = [0; MAX_DATA_BYTES];
        data[..data_bytes].copy_from_slice(&read.data[read.sent_count * data_bytes..][..data_bytes]);
        let response = read.responses[read.sent_count];
        read.sent_count += 1;
        let last = read.sent_count == read.responses.len();
        self.response = Some(ReadBeat { id: read.burst.id, data, response, last });
        if last {
            self.pending_reads.remove(index);
        }
    }
}
