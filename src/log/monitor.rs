//! The monitor for logs: converts each record into an event for the scoreboard.

use super::FormatError;
use super::fields::{FieldReader, LogicBeat, LogicScalar, quote_field};
use crate::isa::PES;
use crate::profile::Units;
use crate::protocol::encoding::DESCRIPTOR_VALID_BIT;
use crate::protocol::{
    CorePorts, DecodedPorts, DescriptorPorts, DutInterface, Event, FaultAddressPorts, MAX_BEAT_BYTES,
    MemoryAccess, MemoryPorts, MemoryRequest, PortCommand, PortSpec, ProbePorts, ProtocolViolation,
    ReadBackPorts, ReadBackRequest, ReadBackResponse, RetirePayload, SwapPorts, SwapRequest, TileWrite,
    TileWritePorts, UnitPorts, UnknownRetireFields, VersionPorts,
};

const CORE: CorePorts = CorePorts::SPECS;
const DESCRIPTOR: DescriptorPorts = DescriptorPorts::SPECS;
const TILE_WRITE: TileWritePorts = TileWritePorts::SPECS;
const MEMORY: MemoryPorts = MemoryPorts::SPECS;
const DECODED: DecodedPorts = DecodedPorts::SPECS;
const READ_BACK: ReadBackPorts = ReadBackPorts::SPECS;

type Result<T> = std::result::Result<T, FormatError>;

/// Parses the fields of one record.
struct RecordParser<'a> {
    fields: FieldReader<'a>,
    interface: DutInterface,
    /// The PE that the record names.
    pe: Option<usize>,
    /// The first port that is always compared and has an X or Z bit.
    unknown_port: Option<&'static str>,
}

/// Parses `record`, and passes its cycle and its event to `consume`. `cycle` is the previous record's cycle, and
/// becomes this record's.
#[inline]
pub(crate) fn parse_record<T>(
    record: &[u8],
    interface: DutInterface,
    cycle: &mut u64,
    consume: impl FnOnce(u64, Event<'_>) -> T,
) -> Result<T> {
    let mut fields = FieldReader(record);
    let record_cycle = fields.parse_decimal("a cycle")?;
    if record_cycle < std::mem::replace(cycle, record_cycle) {
        return Err(FormatError::DecreasingCycle(record_cycle));
    }
    let parser = RecordParser { fields, interface, pe: None, unknown_port: None };
    parser.parse_event(|event| consume(record_cycle, event))
}

impl RecordParser<'_> {
    /// Parses the rest of the record, and calls `consume` with its event.
    #[inline]
    fn parse_event<T>(mut self, consume: impl FnOnce(Event<'_>) -> T) -> Result<T> {
        let beat_bytes = self.interface.beat_bytes;
        // The storage that the event borrows.
        let (beat, strobes, compare, unknown_union, payload, text, expected, lanes);
        let event = match self.fields.read_token() {
            b"tile" if self.interface.has_tile_writes => {
                let (pe, tag) = (self.parse_pe()?, self.parse_output(TILE_WRITE.tw_tag_o)? as u8);
                let ports = [
                    self.interface.version.resize_port(TILE_WRITE.tw_dest_o),
                    TILE_WRITE.tw_offset_o,
                    TILE_WRITE.tw_mask_o,
                ];
                let values = [
                    self.parse_scalar(ports[0])?,
                    self.parse_scalar(ports[1])?,
                    self.parse_scalar(ports[2])?,
                ];
                beat = self.parse_beat(TILE_WRITE.tw_data_o)?;
                Event::TileWrite(TileWrite {
                    pe,
                    tag,
                    destination: values[0].value as usize,
                    offset: values[1].value as usize,
                    mask: values[2].value,
                    data: &beat.value[..beat_bytes],
                    unknown_data: beat.get_unknown_mask(beat_bytes),
                    unknown_port: values
                        .iter()
                        .position(|value| value.unknown != 0)
                        .map(|index| ports[index].name),
                })
            }
            b"read" => Event::MemoryRequest(MemoryRequest::Read(self.parse_access()?)),
            keyword @ (b"write" | b"cas") => {
                let (access, port) = (self.parse_access()?, MEMORY.mem_req_strb_o);
                strobes = self
                    .fields
                    .parse_logic::<{ MAX_BEAT_BYTES / 4 }>(port.name, port.get_lane_bits(beat_bytes))?;
                self.require_known(port, strobes.unknown.is_some());
                beat = self.parse_beat(MEMORY.mem_req_data_o)?;
                let (strobes, data) = (&strobes.value[..beat_bytes / 4], &beat.value[..beat_bytes]);
                Event::MemoryRequest(if keyword == b"write" {
                    MemoryRequest::Write { access, strobes, data, unknown: beat.get_unknown_mask(beat_bytes) }
                } else {
                    compare = self.parse_beat(SwapPorts::SPECS.mem_req_cmp_o)?;
                    let masks = [beat.unknown, compare.unknown].into_iter().flatten();
                    unknown_union = masks.reduce(|a, b| std::array::from_fn(|byte| a[byte] | b[byte]));
                    let (compare, unknown) = (
                        &compare.value[..beat_bytes],
                        unknown_union.as_ref().map(|mask| &mask[..beat_bytes]),
                    );
                    MemoryRequest::Swap(SwapRequest { access, strobes, data, compare, unknown })
                })
            }
            b"probe" => {
                let pe = self.parse_pe()?;
                // The record has only bit 0 of `mem_req_op_o`.
                let write = self.fields.parse_scalar(MEMORY.mem_req_op_o.name, 1)?;
                self.require_known(MEMORY.mem_req_op_o, write.unknown != 0);
                Event::MemoryRequest(MemoryRequest::Probe {
                    pe,
                    write: write.value != 0,
                    address: self.parse_output(MEMORY.mem_req_addr_o)? as u64,
                    length: self.parse_output(ProbePorts::SPECS.mem_req_len_o)? as u64,
                })
            }
            b"reply" => {
                let pe = self.parse_pe()?;
                beat = self.parse_beat(MEMORY.mem_rsp_data_i)?;
                Event::MemoryResponse {
                    pe,
                    data: &beat.value[..beat_bytes],
                    unknown: beat.get_unknown_mask(beat_bytes),
                }
            }
            b"retire" => {
                payload = self.parse_retirement()?;
                Event::Retirement(&payload.0, payload.1)
            }
            b"cmd" => Event::Command {
                tag: self.parse_input(CORE.cmd_tag_i)? as u8,
                command: PortCommand {
                    kind: self.parse_input(CORE.cmd_kind_i)? as u8,
                    arg: self.parse_input(CORE.cmd_arg_i)? as u16,
                    data: self.parse_input(CORE.cmd_data_i)?,
                },
            },
            b"reset" => Event::Reset { contract: self.parse_output(VersionPorts::SPECS.contract_o)? as u8 },
            b"disable" => Event::DisabledUnits(Units::from_bits_truncate(
                self.parse_input(UnitPorts::SPECS.unit_disable_i)? as u8,
            )),
            b"done" => Event::EndOfTest { contract: None },
            b"peek" => Event::ReadBackRequest(ReadBackRequest {
                tile: self.parse_input(READ_BACK.peek_tile_i)? as u8,
                offset: self.parse_input(READ_BACK.peek_offset_i)? as u32,
            }),
            b"answer" => {
                let descriptor = self.parse_descriptor(READ_BACK.peek_rsp_desc_o)?;
                lanes = self.parse_read_back_data()?;
                let (data, unknown) = (&lanes.0[..], lanes.1.as_deref());
                Event::ReadBackResponse(ReadBackResponse { descriptor, data, unknown })
            }
            keyword @ (b"unknown" | b"unsteady" | b"deadlock" | b"hang") => {
                text = self.fields.read_remaining_text().escape_debug().to_string();
                Event::Violation(match keyword {
                    b"unknown" => ProtocolViolation::UnknownBit { pe: None, port: &text },
                    b"unsteady" => ProtocolViolation::UnstablePayload { pe: None, port: &text },
                    b"deadlock" => ProtocolViolation::ValidWaitsForReady(&text),
                    _ => {
                        expected = format!("a {text} in time (+patience raises the limit)");
                        ProtocolViolation::Timeout { expected: &expected, actual: "none" }
                    }
                })
            }
            keyword => return Err(FormatError::UnknownRecord(quote_field(keyword))),
        };
        self.fields.expect_end()?;
        Ok(consume(match self.unknown_port {
            Some(port) => Event::Violation(ProtocolViolation::UnknownBit { pe: self.pe, port }),
            None => event,
        }))
    }

    fn parse_pe(&mut self) -> Result<usize> {
        Ok(*self.pe.insert(self.fields.parse_input("the PE", PES.ilog2() as usize)? as usize))
    }

    #[inline]
    fn parse_input(&mut self, port: PortSpec) -> Result<u64> {
        self.fields.parse_input(port.name, port.fixed_bits)
    }

    #[inline]
    fn parse_scalar(&mut self, port: PortSpec) -> Result<LogicScalar> {
        self.fields.parse_scalar(port.name, port.get_lane_bits(self.interface.beat_bytes))
    }

    #[inline]
    fn parse_beat(&mut self, port: PortSpec) -> Result<LogicBeat> {
        self.fields.parse_logic(port.name, port.get_lane_bits(self.interface.beat_bytes))
    }

    #[inline]
    fn require_known(&mut self, port: PortSpec, has_unknown_bit: bool) {
        if has_unknown_bit {
            self.unknown_port.get_or_insert(port.name);
        }
    }

    /// Parses the value of an output `port` that is always compared.
    #[inline]
    fn parse_output(&mut self, port: PortSpec) -> Result<u128> {
        let LogicScalar { value, unknown } = self.parse_scalar(port)?;
        self.require_known(port, unknown != 0);
        Ok(value)
    }

    /// Parses a descriptor, whose bits are compared unless its valid bit is known to be zero.
    fn parse_descriptor(&mut self, port: PortSpec) -> Result<u128> {
        let LogicScalar { value, unknown } = self.parse_scalar(port)?;
        self.require_known(port, unknown != 0 && (value | unknown) & DESCRIPTOR_VALID_BIT != 0);
        Ok(value)
    }

    fn parse_access(&mut self) -> Result<MemoryAccess> {
        Ok(MemoryAccess {
            pe: self.parse_pe()?,
            tag: self.parse_output(MEMORY.mem_req_tag_o)? as u8,
            order: self.parse_output(MEMORY.mem_req_order_o)? as u8,
            address: self.parse_output(MEMORY.mem_req_addr_o)? as u64,
        })
    }

    fn parse_retirement(&mut self) -> Result<(RetirePayload, UnknownRetireFields)> {
        let (tag, outcome) =
            (self.parse_output(CORE.ret_tag_o)? as u8, self.parse_output(CORE.ret_outcome_o)? as u8);
        let address = self.parse_scalar(FaultAddressPorts::SPECS.ret_address_o)?;
        let mut unknown = UnknownRetireFields { address: address.unknown != 0, ..Default::default() };
        let mut payload = RetirePayload {
            tag,
            outcome,
            address: address.value as u64,
            commit: self.parse_output(CORE.ret_commit_o)? != 0,
            flags: self.parse_output(CORE.ret_flags_o)? as u8,
            block: self.parse_output(CORE.ret_block_o)? as u16,
            ..RetirePayload::default()
        };
        for slot in 0..self.interface.version.resize_port(DESCRIPTOR.ret_dest_o).lane_count {
            payload.destinations[slot] = self.parse_descriptor(DESCRIPTOR.ret_dest_o)?;
        }
        if self.interface.has_decoded_ports {
            let (form, fields) =
                (self.parse_scalar(DECODED.ret_form_o)?, self.parse_scalar(DECODED.ret_fields_o)?);
            payload.decoded = Some((form.value as u8, fields.value as u32));
            (unknown.form, unknown.fields) = (form.unknown != 0, fields.unknown != 0);
        }
        Ok((payload, unknown))
    }

    /// Parses a beat for each PE. Returns the concatenated beats, and the mask of their X and Z bits.
    fn parse_read_back_data(&mut self) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
        let beat_bytes = self.interface.beat_bytes;
        let (mut data, mut unknown) = (Vec::with_capacity(PES * beat_bytes), None);
        for pe in 0..PES {
            let lane = self.parse_beat(READ_BACK.peek_rsp_data_o)?;
            data.extend_from_slice(&lane.value[..beat_bytes]);
            if let Some(mask) = lane.get_unknown_mask(beat_bytes) {
                unknown.get_or_insert_with(|| vec![0; PES * beat_bytes])[pe * beat_bytes..][..beat_bytes]
                    .copy_from_slice(mask);
            }
        }
        Ok((data, unknown))
    }
}
