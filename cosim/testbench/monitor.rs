//! The monitor for lockstep: samples the pins in each cycle, and reports events to the scoreboard.

use super::contract::BoundPorts;
use crate::dut::Pin;
use pto_cosim::isa::{PES, PeMask};
use pto_cosim::model::Commit;
use pto_cosim::protocol::{
    ContractVersion, Event, MAX_BEAT_BYTES, MemoryAccess, MemoryPorts, MemoryRequest, PortCommand, PortSpec,
    ProbePorts, ProtocolViolation, ReadBackRequest, ReadBackResponse, RequestHandshake, RetirePayload,
    RetirementHandshake, SwapPorts, SwapRequest, TileWrite, TileWritePorts,
};
use pto_cosim::scoreboard::{CheckError, Scoreboard};
use pto_cosim::timing_config::ObservedStalls;
use std::sync::Arc;

type Result<T = ()> = std::result::Result<T, CheckError>;

const SPECS: MemoryPorts = MemoryPorts::SPECS;
const TAP_SPECS: TileWritePorts = TileWritePorts::SPECS;

/// The pins just before the rising edge that ends `cycle`.
#[derive(Clone, Copy)]
pub struct PinSample<'a> {
    pub ports: &'a BoundPorts,
    pub pins: &'a [u8],
    pub cycle: u64,
}

/// The transfers of one cycle, which the scheduler passes on to the driver and the watchdog.
#[derive(Debug, Default)]
pub struct CycleActivity {
    pub has_accepted_command: bool,
    /// A tile write, or an accepted memory request.
    pub has_transfer: bool,
    /// `ret_valid_o` or `peek_rsp_valid_o` is high.
    pub has_progress: bool,
    /// The block that retired.
    pub commit: Option<Arc<Commit>>,
}

/// Reads pins, and never drives one.
#[derive(Debug, Default)]
pub struct Monitor {
    pub retirement: RetirementHandshake,
    pub requests: RequestHandshake,
    pub observed_stalls: ObservedStalls,
}

impl Monitor {
    /// Reports the events of one cycle. `on_request` receives each memory request that the scoreboard accepted.
    ///
    /// `activity` must be empty, and is filled in place: returning it would copy its flags with one wide load,
    /// which stalls on the byte stores just before it.
    #[inline]
    pub fn sample_cycle(
        &mut self,
        sample: PinSample<'_>,
        scoreboard: &mut Scoreboard,
        activity: &mut CycleActivity,
        on_request: impl FnMut(&MemoryRequest<'_>, &Scoreboard),
    ) -> Result {
        let core = &sample.ports.core;
        if sample.is_high(core.cmd_valid_i) {
            activity.has_accepted_command = sample.is_high(core.cmd_ready_o);
            self.observed_stalls.command_backpressure |= !activity.has_accepted_command;
            if activity.has_accepted_command {
                scoreboard.check_event(sample.cycle, sample.read_command())?;
            }
        }
        let mut writing_pes = PeMask(0);
        if let Some(tap) = &sample.ports.tile_writes {
            writing_pes = PeMask(tap.tw_valid_o.read_value(sample.pins));
            for pe in writing_pes.iter() {
                scoreboard.check_event(sample.cycle, Event::TileWrite(sample.read_tile_write(tap, pe)))?;
            }
        }
        activity.has_transfer = self.sample_requests(sample, scoreboard, on_request)? || writing_pes.0 != 0;
        if sample.is_high(core.ret_valid_o) || self.retirement.is_stalled() {
            activity.commit = self.sample_retirement(sample, scoreboard)?;
            activity.has_progress = true;
        }
        activity.has_progress |= sample_read_back(sample, scoreboard)?;
        Ok(())
    }

    /// Returns whether any request was accepted.
    #[inline]
    fn sample_requests(
        &mut self,
        sample: PinSample<'_>,
        scoreboard: &mut Scoreboard,
        mut on_request: impl FnMut(&MemoryRequest<'_>, &Scoreboard),
    ) -> Result<bool> {
        let Some(ports) = &sample.ports.memory else { return Ok(false) };
        let valid_mask: u8 = ports.mem_req_valid_o.read_value(sample.pins);
        let active_mask = valid_mask | self.requests.get_stalled_mask();
        if active_mask == 0 {
            return Ok(false);
        }
        let ready_mask: u8 = ports.mem_req_ready_i.read_value(sample.pins);
        for pe in PeMask(active_mask).iter() {
            let (request, is_ready) = (sample.read_memory_request(ports, pe), ready_mask >> pe & 1 != 0);
            if let Err(violation) =
                self.requests.sample_cycle(pe, valid_mask >> pe & 1 != 0, is_ready, &request)
            {
                report_violation(scoreboard, sample.cycle, violation)?;
            }
            if is_ready {
                if matches!(request, MemoryRequest::Probe { .. }) && sample.ports.probes.is_none() {
                    report_violation(scoreboard, sample.cycle, ProtocolViolation::ProbeWithoutLength(pe))?;
                }
                scoreboard.check_event(sample.cycle, Event::MemoryRequest(request))?;
                on_request(&request, scoreboard);
            } else {
                self.observed_stalls.memory_backpressure = true;
            }
        }
        Ok(valid_mask & ready_mask != 0)
    }

    #[inline]
    fn sample_retirement(
        &mut self,
        sample: PinSample<'_>,
        scoreboard: &mut Scoreboard,
    ) -> Result<Option<Arc<Commit>>> {
        let (core, payload) = (&sample.ports.core, sample.read_retirement());
        let is_ready = sample.is_high(core.ret_ready_i);
        self.observed_stalls.retire_backpressure |= !is_ready;
        match self.retirement.sample_cycle(sample.is_high(core.ret_valid_o), is_ready, &payload) {
            Ok(true) => scoreboard.check_event(sample.cycle, Event::Retirement(&payload, Default::default())),
            Ok(false) => Ok(None),
            Err(violation) => report_violation(scoreboard, sample.cycle, violation).map(|()| None),
        }
    }
}

/// Reports `violation` to `scoreboard`, which fails the test.
#[cold]
pub fn report_violation(scoreboard: &mut Scoreboard, cycle: u64, violation: ProtocolViolation<'_>) -> Result {
    scoreboard.check_event(cycle, Event::Violation(violation)).map(drop)
}

/// Returns whether there was a response.
#[inline]
fn sample_read_back(sample: PinSample<'_>, scoreboard: &mut Scoreboard) -> Result<bool> {
    let (Some(ports), pins) = (&sample.ports.read_back, sample.pins) else { return Ok(false) };
    let has_response = sample.is_high(ports.peek_rsp_valid_o);
    if has_response {
        let response = ReadBackResponse {
            descriptor: ports.peek_rsp_desc_o.read_value(pins),
            data: ports.peek_rsp_data_o.get_lane(pins, 0, PES * sample.ports.interface.beat_bytes),
            unknown: None,
        };
        scoreboard.check_event(sample.cycle, Event::ReadBackResponse(response))?;
    }
    if sample.is_high(ports.peek_valid_i) && sample.is_high(ports.peek_ready_o) {
        let request = ReadBackRequest {
            tile: ports.peek_tile_i.read_value(pins),
            offset: ports.peek_offset_i.read_value(pins),
        };
        scoreboard.check_event(sample.cycle, Event::ReadBackRequest(request))?;
    }
    Ok(has_response)
}

impl<'a> PinSample<'a> {
    /// Returns whether any bit of `pin`, which has at most 8 bits, is high.
    #[inline]
    pub fn is_high(self, pin: Pin) -> bool {
        pin.read_value::<u8>(self.pins) != 0
    }

    /// Returns the lane of `pe` in `pin`, whose lanes have a fixed width.
    #[inline]
    fn read_lane(self, pin: Pin, spec: PortSpec, pe: usize) -> u64 {
        pin.read_field(self.pins, pe, spec.fixed_bits)
    }

    /// Returns the lane of `pe` in `pin`, whose lanes are whole bytes.
    #[inline]
    fn get_lane_bytes(self, pin: Pin, spec: PortSpec, pe: usize) -> &'a [u8] {
        pin.get_lane(self.pins, pe, spec.get_lane_bits(self.ports.interface.beat_bytes) / 8)
    }

    #[inline]
    fn read_command(self) -> Event<'static> {
        let (core, pins) = (&self.ports.core, self.pins);
        let command = PortCommand {
            kind: core.cmd_kind_i.read_value(pins),
            arg: core.cmd_arg_i.read_value(pins),
            data: core.cmd_data_i.read_value(pins),
        };
        Event::Command { tag: core.cmd_tag_i.read_value(pins), command }
    }

    #[inline]
    fn read_retirement(self) -> RetirePayload {
        let (core, pins) = (&self.ports.core, self.pins);
        let fault_address = self.ports.fault_address.zip(self.ports.interface.fault_address_bits);
        RetirePayload {
            tag: core.ret_tag_o.read_value(pins),
            outcome: core.ret_outcome_o.read_value(pins),
            address: fault_address
                .map_or(0, |(ports, bits)| ports.ret_address_o.read_wide_field(pins, 0, bits)),
            commit: self.is_high(core.ret_commit_o),
            flags: core.ret_flags_o.read_value(pins),
            block: core.ret_block_o.read_value(pins),
            destinations: match (self.ports.descriptors, self.ports.interface.version) {
                (None, _) => Default::default(),
                (Some(ports), ContractVersion::V1) => {
                    let [first, second] = ports.ret_dest_o.read_value::<[u128; 2]>(pins);
                    [first, second, 0]
                }
                (Some(ports), ContractVersion::V2) => ports.ret_dest_o.read_value(pins),
            },
            decoded: self
                .ports
                .decoded
                .map(|ports| (ports.ret_form_o.read_value(pins), ports.ret_fields_o.read_value(pins))),
        }
    }

    #[inline]
    fn read_tile_write(self, tap: &TileWritePorts<Pin>, pe: usize) -> TileWrite<'a> {
        let beat_bytes = self.ports.interface.beat_bytes;
        let mask = if beat_bytes < MAX_BEAT_BYTES {
            tap.tw_mask_o.read_field(self.pins, pe, TAP_SPECS.tw_mask_o.get_lane_bits(beat_bytes)).into()
        } else {
            bytemuck::pod_read_unaligned(self.get_lane_bytes(tap.tw_mask_o, TAP_SPECS.tw_mask_o, pe))
        };
        TileWrite {
            pe,
            tag: self.read_lane(tap.tw_tag_o, TAP_SPECS.tw_tag_o, pe) as u8,
            destination: self.read_lane(
                tap.tw_dest_o,
                self.ports.interface.version.resize_port(TAP_SPECS.tw_dest_o),
                pe,
            ) as usize,
            offset: self.read_lane(tap.tw_offset_o, TAP_SPECS.tw_offset_o, pe) as usize,
            mask,
            data: self.get_lane_bytes(tap.tw_data_o, TAP_SPECS.tw_data_o, pe),
            unknown_data: None,
            unknown_port: None,
        }
    }

    #[inline]
    pub fn read_memory_request(self, memory: &MemoryPorts<Pin>, pe: usize) -> MemoryRequest<'a> {
        let access = MemoryAccess {
            pe,
            tag: self.read_lane(memory.mem_req_tag_o, SPECS.mem_req_tag_o, pe) as u8,
            order: self.read_lane(memory.mem_req_order_o, SPECS.mem_req_order_o, pe) as u8,
            address: memory.mem_req_addr_o.read_wide_field(
                self.pins,
                pe,
                self.ports.interface.memory_address_bits,
            ),
        };
        match self.read_lane(memory.mem_req_op_o, SPECS.mem_req_op_o, pe) {
            0 => MemoryRequest::Read(access),
            1 => {
                let strobes = self.get_lane_bytes(memory.mem_req_strb_o, SPECS.mem_req_strb_o, pe);
                let data = self.get_lane_bytes(memory.mem_req_data_o, SPECS.mem_req_data_o, pe);
                match self
                    .ports
                    .swap
                    .filter(|ports| ports.mem_req_cas_o.read_value::<u8>(self.pins) >> pe & 1 != 0)
                {
                    None => MemoryRequest::Write { access, strobes, data, unknown: None },
                    Some(ports) => {
                        let compare =
                            self.get_lane_bytes(ports.mem_req_cmp_o, SwapPorts::SPECS.mem_req_cmp_o, pe);
                        MemoryRequest::Swap(SwapRequest { access, strobes, data, compare, unknown: None })
                    }
                }
            }
            op => {
                let read_length = |ports: ProbePorts<Pin>| {
                    self.read_lane(ports.mem_req_len_o, ProbePorts::SPECS.mem_req_len_o, pe)
                };
                let length = self.ports.probes.map_or(0, read_length);
                MemoryRequest::Probe { pe, address: access.address, length, write: op == 3 }
            }
        }
    }
}
