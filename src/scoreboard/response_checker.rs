//! Checks the responses of a memory that the testbench implements itself.

use super::TestbenchError;
use crate::isa::PES;
use crate::model::Memory;
use crate::protocol::{MAX_BEAT_BYTES, MemoryRequest, SwapRequest, extract_permitted_count};
use std::collections::VecDeque;

#[derive(Debug)]
enum ExpectedResponse {
    Data(u64, [u8; MAX_BEAT_BYTES]),
    Permitted(u64),
    /// The response depends on timing, and is not checked.
    Any,
}

/// The responses that each PE's outstanding requests must get.
#[derive(Debug, Default)]
pub(super) struct ResponseChecker {
    expected_responses: [VecDeque<ExpectedResponse>; PES],
}

impl ResponseChecker {
    /// Records an accepted `request`. `memory` is `None` if the response depends on timing.
    pub fn record_request(
        &mut self,
        request: &MemoryRequest<'_>,
        memory: Option<&Memory>,
        beat_bytes: usize,
    ) {
        let (pe, response) = match *request {
            MemoryRequest::Write { .. } => return,
            MemoryRequest::Read(access) | MemoryRequest::Swap(SwapRequest { access, .. }) => {
                let read_beat = |memory: &Memory| {
                    let mut data = [0; MAX_BEAT_BYTES];
                    memory.read(access.address, &mut data[..beat_bytes]);
                    ExpectedResponse::Data(access.address, data)
                };
                (access.pe, memory.map(read_beat))
            }
            MemoryRequest::Probe { pe, address, length, write } => {
                let byte_count = memory.map(|memory| memory.count_permitted_bytes(address, length, write));
                (pe, byte_count.map(ExpectedResponse::Permitted))
            }
        };
        self.expected_responses[pe].push_back(response.unwrap_or(ExpectedResponse::Any));
    }

    pub fn check_response(
        &mut self,
        pe: usize,
        data: &[u8],
        unknown: Option<&[u8]>,
    ) -> Result<(), TestbenchError> {
        match self.expected_responses[pe].pop_front() {
            None => Err(TestbenchError::UnrequestedResponse(pe)),
            Some(ExpectedResponse::Data(address, expected))
                if unknown.is_some() || *data != expected[..data.len()] =>
            {
                Err(TestbenchError::WrongReadResponse(address))
            }
            Some(ExpectedResponse::Permitted(byte_count))
                if unknown.map_or(0, extract_permitted_count) != 0
                    || extract_permitted_count(data) != byte_count =>
            {
                Err(TestbenchError::WrongProbeResponse(byte_count))
            }
            Some(_) => Ok(()),
        }
    }
}
