//! The rules of AXI4 for a master.

use super::{AddressPayload, AxiInterface, Burst, BurstType, MasterSignals, PAGE_BYTES, WriteBeat};
use crate::scoreboard::{CheckResult, Mismatch, MismatchField};
use std::fmt::Display;

/// The maximum number of beats of a FIXED, WRAP or exclusive burst.
const MAX_SHORT_BEATS: u64 = 16;
const MAX_EXCLUSIVE_BYTES: u64 = 128;

/// Returns the mismatch for a violation on `signal`. The slave adds the PE.
#[cold]
fn report_violation(signal: impl Display, expected: impl Display, actual: impl Display) -> Box<Mismatch> {
    Mismatch::new(MismatchField::AxiProtocol, expected, actual).with_location(None, signal)
}

/// Checks the signals of a master whose reset has taken effect.
pub fn check_reset(master: &MasterSignals) -> CheckResult {
    let channels = [("AW", master.aw.is_some()), ("W", master.w.is_some()), ("AR", master.ar.is_some())];
    match channels.into_iter().find(|&(_, is_valid)| is_valid) {
        Some((channel, _)) => Err(report_violation(format!("{channel}VALID"), "low during reset", "high")),
        None => Ok(()),
    }
}

/// Checks `payload` on the address `channel` (AW or AR) of `port`, and returns its burst.
pub(super) fn check_address(
    interface: &AxiInterface,
    port: usize,
    channel: &str,
    payload: &AddressPayload,
) -> CheckResult<Burst> {
    let kind = match payload.burst {
        0 => BurstType::Fixed,
        1 => BurstType::Incr,
        2 => BurstType::Wrap,
        _ => {
            return Err(report_violation(
                format!("{channel}BURST"),
                "FIXED, INCR or WRAP",
                "the reserved value 3",
            ));
        }
    };
    let AddressPayload { id, address, cache, lock: is_exclusive, .. } = *payload;
    let (beat_count, beat_bytes) = (u64::from(payload.length) + 1, 1 << payload.size);
    let burst = Burst { port, id, address, beat_count, beat_bytes, kind, is_exclusive };
    let (total_bytes, is_wrap) = (burst.get_total_bytes(), kind == BurstType::Wrap);
    let (signal, expected) = if beat_bytes > interface.data_bytes as u64 {
        ("SIZE", "beats no wider than the data bus")
    } else if is_wrap && !matches!(beat_count, 2 | 4 | 8 | 16) {
        ("LEN", "a WRAP burst of 2, 4, 8 or 16 beats")
    } else if is_wrap && !address.is_multiple_of(beat_bytes) {
        ("ADDR", "a WRAP burst to start at a multiple of its beat size")
    } else if kind == BurstType::Fixed && beat_count > MAX_SHORT_BEATS {
        ("LEN", "a FIXED burst of at most 16 beats")
    } else if burst.get_bounds().1 / PAGE_BYTES != address / PAGE_BYTES {
        ("ADDR", "no burst to cross a 4 KiB boundary")
    } else if is_exclusive
        && (beat_count > MAX_SHORT_BEATS
            || total_bytes > MAX_EXCLUSIVE_BYTES
            || !total_bytes.is_power_of_two())
    {
        ("LEN", "an exclusive access of at most 16 beats, whose total is a power of two up to 128 bytes")
    } else if is_exclusive && !address.is_multiple_of(total_bytes) {
        ("ADDR", "an exclusive access to start at a multiple of its total size")
    } else if cache & 0b0010 == 0 && cache & 0b1100 != 0 {
        ("CACHE", "bits 3:2 to be low unless bit 1 (modifiable) is high")
    } else {
        return Ok(burst);
    };
    Err(report_violation(format!("{channel}{signal}"), expected, burst))
}

/// Checks `beat`, which is beat `index` of `burst`, and returns the mask of the byte lanes that it writes.
pub(super) fn check_write_beat(
    burst: &Burst,
    index: u64,
    beat: &WriteBeat,
    data_bytes: usize,
) -> CheckResult<u128> {
    let is_last = index + 1 == burst.beat_count;
    if beat.last == Some(!is_last) {
        let actual = format!("{} on beat {index} of {burst}", if is_last { "low" } else { "high" });
        return Err(report_violation("WLAST", "high on exactly the last beat of a burst", actual));
    }
    let lanes = burst.get_lanes(index, data_bytes);
    let lane_mask = u128::MAX >> (128 - lanes.len()) << lanes.start;
    match beat.strobes.unwrap_or(lane_mask) {
        strobes if strobes & !lane_mask == 0 => Ok(strobes),
        strobes => Err(report_violation(
            "WSTRB",
            format!("strobes only on the active byte lanes {lane_mask:#x}"),
            format!("{strobes:#x} on beat {index} of {burst}"),
        )),
    }
}

/// A payload that must hold while its channel is stalled.
pub(super) trait StablePayload: Copy {
    /// Returns the name, without the channel, of a signal that differs in `other`.
    fn find_changed_signal(&self, other: &Self) -> Option<&'static str>;
}

fn find_first_changed<const N: usize>(signals: [(&'static str, bool); N]) -> Option<&'static str> {
    signals.into_iter().find(|&(_, has_changed)| has_changed).map(|(name, _)| name)
}

impl StablePayload for AddressPayload {
    fn find_changed_signal(&self, other: &Self) -> Option<&'static str> {
        find_first_changed([
            ("ID", self.id != other.id),
            ("ADDR", self.address != other.address),
            ("LEN", self.length != other.length),
            ("SIZE", self.size != other.size),
            ("BURST", self.burst != other.burst),
            ("LOCK", self.lock != other.lock),
            ("CACHE", self.cache != other.cache),
            ("PROT", self.attributes[0] != other.attributes[0]),
            ("QOS", self.attributes[1] != other.attributes[1]),
            ("REGION", self.attributes[2] != other.attributes[2]),
        ])
    }
}

impl StablePayload for WriteBeat {
    /// A byte lane whose strobe is low carries no data, and may change.
    fn find_changed_signal(&self, other: &Self) -> Option<&'static str> {
        let strobes = self.strobes.unwrap_or(u128::MAX);
        let has_lane_changed = |lane: usize| strobes >> lane & 1 != 0 && self.data[lane] != other.data[lane];
        find_first_changed([
            ("STRB", self.strobes != other.strobes),
            ("LAST", self.last != other.last),
            ("DATA", self.data != other.data && (0..self.data.len()).any(has_lane_changed)),
        ])
    }
}

/// The handshake state of a channel that the master drives.
#[derive(Debug)]
pub(super) struct Handshake<T> {
    stalled_payload: Option<T>,
    /// Whether `VALID` was high in the previous cycle.
    pub was_valid: bool,
}

impl<T> Default for Handshake<T> {
    fn default() -> Self {
        Self { stalled_payload: None, was_valid: false }
    }
}

impl<T: StablePayload> Handshake<T> {
    pub fn is_stalled(&self) -> bool {
        self.stalled_payload.is_some()
    }

    /// Samples one cycle of `channel`, and returns `payload` if it was transferred.
    #[inline]
    pub fn sample_cycle<'a>(
        &mut self,
        channel: &str,
        payload: Option<&'a T>,
        is_ready: bool,
    ) -> CheckResult<Option<&'a T>> {
        if let Some(stalled) = &self.stalled_payload
            && let Some(signal) =
                payload.map_or(Some("VALID"), |payload| stalled.find_changed_signal(payload))
        {
            let expected = format!("{channel}VALID and its payload to hold until {channel}READY");
            return Err(report_violation(format!("{channel}{signal}"), expected, "a change while stalled"));
        }
        self.was_valid = payload.is_some();
        self.stalled_payload = payload.filter(|_| !is_ready).copied();
        Ok(payload.filter(|_| is_ready))
    }
}
