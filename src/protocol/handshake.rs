//! Checks that a `valid` and its payload hold until `ready`, for monitors that sample the ports in each cycle.

use super::{CorePorts, MemoryAccess, MemoryPorts, MemoryRequest, ProtocolViolation, RetirePayload};
use crate::isa::PES;

type Result<T = ()> = std::result::Result<T, ProtocolViolation<'static>>;

/// The handshake state of the retirement port.
#[derive(Debug, Default)]
pub struct RetirementHandshake {
    stalled_payload: Option<RetirePayload>,
}

impl RetirementHandshake {
    /// Returns whether a retirement was backpressured in the previous cycle.
    #[inline]
    pub fn is_stalled(&self) -> bool {
        self.stalled_payload.is_some()
    }

    /// Samples a cycle in which `is_valid` or [`is_stalled`](Self::is_stalled) is true. Returns whether `payload`
    /// is a new retirement.
    #[inline]
    pub fn sample_cycle(&mut self, is_valid: bool, is_ready: bool, payload: &RetirePayload) -> Result<bool> {
        if self.stalled_payload.as_ref().is_some_and(|stalled| !is_valid || stalled != payload) {
            let port = CorePorts::SPECS.ret_valid_o.name;
            return Err(ProtocolViolation::UnstablePayload { pe: None, port });
        }
        let is_new = !self.is_stalled();
        self.stalled_payload = (!is_ready).then_some(*payload);
        Ok(is_new)
    }
}

/// The handshake state of the four memory request channels.
#[derive(Debug, Default)]
pub struct RequestHandshake {
    stalled_mask: u8,
    stalled_payloads: [Vec<u8>; PES],
    payload_buffer: Vec<u8>,
}

impl RequestHandshake {
    /// Returns the mask of the PEs whose request was backpressured in the previous cycle.
    #[inline]
    pub fn get_stalled_mask(&self) -> u8 {
        self.stalled_mask
    }

    /// Samples the channel of `pe` in a cycle in which `is_valid` is true or the channel is stalled.
    #[inline]
    pub fn sample_cycle(
        &mut self,
        pe: usize,
        is_valid: bool,
        is_ready: bool,
        request: &MemoryRequest<'_>,
    ) -> Result {
        if self.stalled_mask >> pe & 1 != 0 {
            capture_payload(request, &mut self.payload_buffer);
            if !is_valid || self.payload_buffer != self.stalled_payloads[pe] {
                let port = MemoryPorts::SPECS.mem_req_valid_o.name;
                return Err(ProtocolViolation::UnstablePayload { pe: Some(pe), port });
            }
        } else if !is_ready {
            capture_payload(request, &mut self.stalled_payloads[pe]);
        }
        self.stalled_mask = self.stalled_mask & !(1 << pe) | u8::from(!is_ready) << pe;
        Ok(())
    }
}

/// Copies the fields that are meaningful for the kind of `request` into `payload`.
fn capture_payload(request: &MemoryRequest<'_>, payload: &mut Vec<u8>) {
    payload.clear();
    let (op, access) = match *request {
        MemoryRequest::Read(access) => (0, access),
        MemoryRequest::Write { access, strobes, data, .. } => {
            payload.extend_from_slice(strobes);
            payload.extend_from_slice(data);
            (1, access)
        }
        MemoryRequest::Swap(swap) => {
            payload.extend([swap.strobes, swap.data, swap.compare].into_iter().flatten());
            (1, swap.access)
        }
        MemoryRequest::Probe { pe, address, length, write } => {
            payload.extend(length.to_le_bytes());
            (2 + u8::from(write), MemoryAccess { pe, tag: 0, order: 0, address })
        }
    };
    payload.extend([op, access.tag, access.order]);
    payload.extend(access.address.to_le_bytes());
}
