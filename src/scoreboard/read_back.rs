//! The read-back of live tiles at the end of a test, which detects storage that was corrupted after its
//! commit and tiles that must not exist. A DUT with no tile-write tap also has its results read back during a test.

use super::diff::{PayloadComparison, matches_defined_bits};
use super::protocol::report_unexpected_read_back_response;
use super::tolerance::{ErrorBound, Tolerance};
use super::unknown::{check_elements, find_first_defined_bit};
use super::untapped::UncheckedResult;
use super::{CheckError, CheckResult, Checkpoint, Mismatch, MismatchField, TestbenchError, TileDiff};
use crate::isa::{HAND_DEPTH, Hand, PES, SHARED_REGISTERS, TileName};
use crate::model::{Model, Tile};
use crate::protocol::encoding::{describe_descriptor, encode_descriptor, mask_ignored_bits};
use crate::protocol::{MAX_BEAT_BYTES, ReadBackRequest, ReadBackResponse};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

#[derive(Debug)]
struct ReadBackTarget {
    name: TileName,
    /// The expected tile. `None` if the tile must not exist.
    tile: Option<Tile>,
    beat_count: usize,
    /// The result that the tile holds, if it has not been compared before.
    result: Option<UncheckedResult>,
}

impl ReadBackTarget {
    fn new(name: TileName, tile: Option<&Tile>, beat_bytes: usize) -> Self {
        let bytes = tile.and_then(|tile| tile.payloads.iter().flatten().map(|p| p.bytes.len()).max());
        Self {
            name,
            tile: tile.cloned(),
            beat_count: bytes.unwrap_or(0).div_ceil(beat_bytes).max(1),
            result: None,
        }
    }

    fn encode_descriptor(&self) -> u128 {
        self.tile.as_ref().map_or(0, |tile| encode_descriptor(self.name, &tile.descriptor))
    }
}

/// A response that arrived out of the checker's order.
#[derive(Debug)]
struct DeferredResponse {
    descriptor: u128,
    data: Vec<u8>,
    unknown: Option<Vec<u8>>,
}

/// A target index, and a beat index within that target.
type BeatPosition = (usize, usize);

/// Generates the requests for the read-back port, and checks its responses.
///
/// A testbench with no model issues requests in its own order, and may request more beats than are needed. Such
/// responses are deferred to the end of the test.
#[derive(Debug)]
pub(super) struct ReadBackChecker {
    beat_bytes: usize,
    targets: Vec<ReadBackTarget>,
    request_position: BeatPosition,
    /// The next beat to compare. `received` has the earlier beats of its target, for each PE.
    response_position: BeatPosition,
    received: [Vec<u8>; PES],
    /// Each outstanding request, and the cycle in which it was accepted.
    outstanding_requests: VecDeque<(ReadBackRequest, u64)>,
    deferred_responses: FxHashMap<ReadBackRequest, DeferredResponse>,
}

impl ReadBackChecker {
    /// Creates requests for every live tile up to its last defined byte, for the first empty entry of each
    /// hand, and for every empty Shared register.
    pub fn new(model: &Model, beat_bytes: usize) -> Self {
        let local = Hand::ALL.iter().flat_map(|&hand| {
            let exists = move |age: u8| model.tile(TileName::Local(hand, age)).is_some();
            let ages = (0..HAND_DEPTH).take_while(move |&age| age == 0 || exists(age - 1));
            ages.map(move |age| TileName::Local(hand, age))
        });
        let names = local.chain((0..SHARED_REGISTERS).map(TileName::Shared));
        Self::from_targets(
            names.map(|name| ReadBackTarget::new(name, model.tile(name), beat_bytes)).collect(),
            beat_bytes,
        )
    }

    /// Creates requests for the results of `checkpoint`.
    pub fn from_checkpoint(checkpoint: &Checkpoint, beat_bytes: usize) -> Self {
        let targets = checkpoint.results.iter().map(|result| ReadBackTarget {
            result: Some(result.clone()),
            ..ReadBackTarget::new(result.name, Some(checkpoint.get_tile(result)), beat_bytes)
        });
        Self::from_targets(targets.collect(), beat_bytes)
    }

    fn from_targets(targets: Vec<ReadBackTarget>, beat_bytes: usize) -> Self {
        Self {
            beat_bytes,
            targets,
            request_position: (0, 0),
            response_position: (0, 0),
            outstanding_requests: VecDeque::new(),
            deferred_responses: FxHashMap::default(),
            received: Default::default(),
        }
    }

    #[inline]
    fn get_request_at(&self, (target, beat): BeatPosition) -> Option<ReadBackRequest> {
        Some(ReadBackRequest {
            tile: self.targets.get(target)?.name.selector(),
            offset: (beat * self.beat_bytes) as u32,
        })
    }

    #[inline]
    fn get_position_after(&self, (target, beat): BeatPosition) -> BeatPosition {
        if beat + 1 < self.targets[target].beat_count { (target, beat + 1) } else { (target + 1, 0) }
    }

    /// Returns the next request in the checker's order, or `None` after the last.
    #[inline]
    pub fn get_next_request(&self) -> Option<ReadBackRequest> {
        self.get_request_at(self.request_position)
    }

    /// Records that the DUT accepted `request` in `cycle`.
    #[inline]
    pub fn record_request(&mut self, request: ReadBackRequest, cycle: u64) {
        if self.get_next_request() == Some(request) {
            self.request_position = self.get_position_after(self.request_position);
        }
        self.outstanding_requests.push_back((request, cycle));
    }

    /// Returns whether every beat has been compared.
    pub fn is_complete(&self) -> bool {
        self.response_position.0 == self.targets.len()
    }

    /// Checks or defers `response`, which arrived in `cycle`.
    pub fn check_response(
        &mut self,
        response: ReadBackResponse<'_>,
        cycle: u64,
        tolerance: &Tolerance,
    ) -> Result<(), CheckError> {
        let oldest =
            self.outstanding_requests.pop_front().filter(|&(_, accepted_cycle)| accepted_cycle < cycle);
        let (request, _) = oldest.ok_or_else(report_unexpected_read_back_response)?;
        if self.deferred_responses.contains_key(&request) {
            return Err(TestbenchError::DuplicateReadBack(request).into());
        }
        if self.get_request_at(self.response_position) == Some(request) {
            return Ok(self.compare_beat(response, tolerance)?);
        }
        let beat = request.offset as usize / self.beat_bytes;
        let target = self
            .targets
            .iter()
            .position(|target| target.name.selector() == request.tile && beat < target.beat_count);
        if target.is_some_and(|target| (target, beat) < self.response_position) {
            return Err(TestbenchError::DuplicateReadBack(request).into());
        }
        let ReadBackResponse { descriptor, data, unknown } = response;
        let response = DeferredResponse { descriptor, data: data.into(), unknown: unknown.map(Into::into) };
        self.deferred_responses.insert(request, response);
        Ok(())
    }

    /// Compares the remaining beats at the end of the test. The testbench may omit a beat that has no defined
    /// bit, except for a tile's first beat.
    pub fn check_deferred_responses(&mut self, tolerance: &Tolerance) -> Result<(), CheckError> {
        if let Some(&(request, _)) = self.outstanding_requests.front() {
            return Err(TestbenchError::OutstandingReadBack(request).into());
        }
        while let Some(request) = self.get_request_at(self.response_position) {
            if let Some(DeferredResponse { descriptor, data, unknown }) =
                self.deferred_responses.remove(&request)
            {
                self.compare_beat(
                    ReadBackResponse { descriptor, data: &data, unknown: unknown.as_deref() },
                    tolerance,
                )?;
                continue;
            }
            let (target, all_bits) =
                (&self.targets[self.response_position.0], &[u8::MAX; MAX_BEAT_BYTES][..self.beat_bytes]);
            let has_defined_bit =
                target.tile.iter().flat_map(|tile| tile.iter_payloads(target.name)).any(|(_, payload)| {
                    find_first_defined_bit(payload, request.offset as usize, all_bits).is_some()
                });
            if request.offset == 0 || has_defined_bit {
                return Err(TestbenchError::MissingReadBack(request).into());
            }
            let descriptor = target.encode_descriptor();
            self.compare_beat(
                ReadBackResponse { descriptor, data: &[0; PES * MAX_BEAT_BYTES], unknown: None },
                tolerance,
            )?;
        }
        Ok(())
    }

    /// Compares `response` with the beat at `response_position`, and advances to the next beat.
    fn compare_beat(&mut self, response: ReadBackResponse<'_>, tolerance: &Tolerance) -> CheckResult {
        let ReadBackResponse { descriptor, data, unknown } = response;
        let (target, offset) =
            (&self.targets[self.response_position.0], self.response_position.1 * self.beat_bytes);
        if let (Some(tile), Some(unknown)) = (&target.tile, unknown) {
            for copy @ (pe, _) in tile.iter_payloads(target.name) {
                let lane = &unknown[pe * self.beat_bytes..][..self.beat_bytes];
                check_elements((target.name, &tile.descriptor), copy, offset, lane)?;
            }
        }
        let expected = target.encode_descriptor();
        if mask_ignored_bits(descriptor) != expected {
            let (expected, actual) = (describe_descriptor(expected), describe_descriptor(descriptor));
            let step = target.result.as_ref().map(|result| result.step);
            let field = if step.is_some() { MismatchField::Descriptor } else { MismatchField::ReadBack };
            return Err(Mismatch::new(field, expected, actual)
                .with_location(None, target.name)
                .with_default_step(step));
        }
        for (received, beat) in self.received.iter_mut().zip(data.chunks_exact(self.beat_bytes)) {
            received.extend_from_slice(beat);
        }
        if self.received[0].len() == target.beat_count * self.beat_bytes {
            if let Some(result) = &target.result {
                result.compare_storage(&self.received, tolerance)?;
            } else if let Some(tile) = &target.tile {
                self.compare_tile(target.name, tile, tolerance.get_bound(tile).as_deref())?;
            }
            self.received.iter_mut().for_each(Vec::clear);
        }
        self.response_position = self.get_position_after(self.response_position);
        Ok(())
    }

    fn compare_tile(&self, name: TileName, tile: &Tile, bound: Option<&ErrorBound>) -> CheckResult {
        if tile.iter_payloads(name).all(|(pe, expected)| matches_defined_bits(expected, &self.received[pe])) {
            return Ok(());
        }
        let mut diff = TileDiff::new(name, tile);
        for (pe, expected) in tile.iter_payloads(name) {
            diff.scan_payload(
                &PayloadComparison { pe, expected, actual: &self.received[pe], is_written: &|_| true },
                bound,
            );
        }
        diff.into_result(None)
    }
}
