//! Tests of the slave with a plain memory, driven one cycle at a time.

use super::*;
use crate::model::{Memory, Permission};
use crate::scoreboard::CheckResult;
use crate::timing_config::{StallConfig, TimingConfig};

const INTERFACE: AxiInterface = AxiInterface {
    port_count: 1,
    address_bits: 32,
    data_bytes: 8,
    read_granule_bytes: 8,
    has_read_status: true,
    has_write_status: true,
};
const IDLE: MasterSignals = MasterSignals { aw: None, w: None, ar: None, b_ready: true, r_ready: true };
const FIXED: u8 = 0;
const INCR: u8 = 1;
const WRAP: u8 = 2;

/// A slave whose first page is writable and holds the low byte of each address, and whose second is read-only.
struct Fixture {
    slave: AxiSlave,
    memory: Memory,
    cycle: u64,
    read_beats: Vec<ReadBeat>,
    write_responses: Vec<Response>,
}

fn create_request(burst: u8, address: u64, beat_count: u16, size: u8) -> AddressPayload {
    AddressPayload { address, length: (beat_count - 1) as u8, size, burst, ..AddressPayload::default() }
}

fn create_beat(value: u8, strobes: u128, last: bool) -> WriteBeat {
    WriteBeat { data: [value; MAX_DATA_BYTES], strobes: Some(strobes), last: Some(last) }
}

impl Fixture {
    fn new(stalls: StallConfig) -> Self {
        let mut memory = Memory::new();
        memory.map_range(0, 0x1000, Permission { read: true, write: true });
        memory.map_range(0x1000, 0x1000, Permission { read: true, write: false });
        memory.write(0, &(0..=255).collect::<Vec<u8>>());
        let slave = AxiSlave::new(INTERFACE, &TimingConfig { seed: 1, stalls, ..TimingConfig::default() });
        Self { slave, memory, cycle: 0, read_beats: Vec::new(), write_responses: Vec::new() }
    }

    /// Runs one cycle, and clears the channels of `master` that were accepted.
    fn run_cycle(&mut self, master: &mut MasterSignals, stalls: ForcedStalls) -> CheckResult {
        let (outputs, offered) = (self.slave.get_outputs(0, stalls), *master);
        self.read_beats.extend(outputs.r);
        self.write_responses.extend(outputs.b.map(|b| b.response));
        master.aw.take_if(|_| outputs.aw_ready);
        master.w.take_if(|_| outputs.w_ready);
        master.ar.take_if(|_| outputs.ar_ready);
        self.cycle += 1;
        self.slave.sample_port(0, self.cycle, &offered, stalls, &mut self.memory).map(drop)
    }

    /// Offers each entry of `transfers` until it is accepted, and then waits for every response.
    fn run_transfers(&mut self, transfers: impl IntoIterator<Item = MasterSignals>) -> CheckResult {
        for mut master in transfers {
            while master.aw.is_some() || master.w.is_some() || master.ar.is_some() {
                self.run_cycle(&mut master, ForcedStalls::default())?;
            }
        }
        while self.slave.is_response_due() {
            self.run_cycle(&mut { IDLE }, ForcedStalls::default())?;
        }
        Ok(())
    }

    fn read_burst(&mut self, request: AddressPayload) -> CheckResult<Vec<ReadBeat>> {
        self.run_transfers([MasterSignals { ar: Some(request), ..IDLE }])?;
        Ok(std::mem::take(&mut self.read_beats))
    }

    /// Sends `beats` before their address.
    fn write_burst(&mut self, request: AddressPayload, beats: &[WriteBeat]) -> CheckResult<Response> {
        let data = beats.iter().map(|&beat| MasterSignals { w: Some(beat), ..IDLE });
        self.run_transfers(data.chain([MasterSignals { aw: Some(request), ..IDLE }]))?;
        Ok(self.write_responses.pop().unwrap())
    }

    fn read_word(&self, address: u64) -> [u8; 8] {
        let mut bytes = [0; 8];
        self.memory.read(address, &mut bytes);
        bytes
    }
}

#[test]
fn reads_only_active_lanes_of_each_burst_type() {
    let mut fixture = Fixture::new(StallConfig::default());
    // An active lane holds its address, which is below 128, and an inactive one the inverse.
    let mut list_bytes = |request| -> Vec<Vec<u8>> {
        let beats = fixture.read_burst(request).unwrap();
        assert_eq!(beats.iter().position(|beat| beat.last), Some(beats.len() - 1));
        beats.iter().map(|beat| beat.data[..8].iter().copied().filter(|&byte| byte < 128).collect()).collect()
    };
    assert_eq!(
        list_bytes(create_request(INCR, 7, 3, 2)),
        [vec![7], vec![8, 9, 10, 11], vec![12, 13, 14, 15]]
    );
    assert_eq!(list_bytes(create_request(WRAP, 20, 4, 1)), [[20, 21], [22, 23], [16, 17], [18, 19]]);
    assert_eq!(list_bytes(create_request(FIXED, 13, 2, 3)), [[13, 14, 15], [13, 14, 15]]);
}

#[test]
fn answers_denied_accesses_with_errors() {
    let mut fixture = Fixture::new(StallConfig::default());
    for (address, read, write) in [
        (0xff8, Response::Okay, Response::Okay),
        (0x1000, Response::Okay, Response::SlaveError),
        (0x2000, Response::DecodeError, Response::DecodeError),
    ] {
        let request = create_request(INCR, address, 1, 3);
        assert_eq!(fixture.write_burst(request, &[create_beat(9, 0x02, true)]).unwrap(), write);
        assert_eq!(fixture.read_burst(request).unwrap()[0].response, read);
        assert_eq!(fixture.read_word(address)[..3], [0, if write == Response::Okay { 9 } else { 0 }, 0]);
    }
}

#[test]
fn exclusive_write_needs_undisturbed_reservation() {
    let mut fixture = Fixture::new(StallConfig::default());
    let exclusive = AddressPayload { lock: true, ..create_request(INCR, 16, 1, 2) };
    let write_value = |fixture: &mut Fixture, value| {
        fixture.write_burst(exclusive, &[create_beat(value, 1, true)]).unwrap()
    };
    assert_eq!(write_value(&mut fixture, 1), Response::Okay);
    for (other_strobes, response, byte) in [(0x08, Response::Okay, 16), (0x10, Response::ExclusiveOkay, 2)] {
        assert_eq!(fixture.read_burst(exclusive).unwrap()[0].response, Response::ExclusiveOkay);
        let other = AddressPayload { id: 1, ..create_request(INCR, 16, 1, 3) };
        fixture.write_burst(other, &[create_beat(0, other_strobes, true)]).unwrap();
        assert_eq!((write_value(&mut fixture, 2), fixture.read_word(16)[0]), (response, byte));
    }
    assert_eq!((write_value(&mut fixture, 3), fixture.read_word(16)[0]), (Response::Okay, 2));
}

#[test]
fn interleaves_ids_and_keeps_order_within_each() {
    let mut fixture = Fixture::new(StallConfig { memory: 25, latency: 8, ..StallConfig::default() });
    let mut is_interleaved = false;
    for _ in 0..8 {
        let requests =
            (0..8).map(|index| AddressPayload { id: index % 2, ..create_request(INCR, 32 * index, 4, 3) });
        fixture.run_transfers(requests.map(|request| MasterSignals { ar: Some(request), ..IDLE })).unwrap();
        let beats = std::mem::take(&mut fixture.read_beats);
        for id in 0..2 {
            let addresses: Vec<_> =
                beats.iter().filter(|beat| beat.id == id).map(|beat| beat.data[0]).collect();
            assert!(addresses.is_sorted() && addresses.len() == 16, "{addresses:?}");
        }
        is_interleaved |= beats.windows(2).any(|pair| !pair[0].last && pair[0].id != pair[1].id);
    }
    assert!(is_interleaved);
}

#[test]
fn rejects_illegal_bursts() {
    let exclusive = |request| AddressPayload { lock: true, ..request };
    for (request, text) in [
        (create_request(3, 0, 1, 3), "ARBURST"),
        (create_request(INCR, 0, 1, 4), "ARSIZE"),
        (create_request(INCR, 0xff9, 2, 3), "4 KiB"),
        (create_request(INCR, u64::MAX, 2, 0), "4 KiB"),
        (create_request(WRAP, 0, 3, 3), "2, 4, 8 or 16"),
        (create_request(WRAP, 4, 2, 3), "multiple of its beat size"),
        (create_request(FIXED, 0, 17, 0), "at most 16"),
        (exclusive(create_request(INCR, 0, 3, 3)), "power of two"),
        (exclusive(create_request(INCR, 8, 2, 3)), "multiple of its total size"),
        (AddressPayload { cache: 0b0100, ..create_request(INCR, 0, 1, 3) }, "ARCACHE"),
    ] {
        let error = Fixture::new(StallConfig::default()).read_burst(request).unwrap_err().to_string();
        assert!(error.contains(text), "{error}");
    }
    let mut fixture = Fixture::new(StallConfig::default());
    assert_eq!(fixture.read_burst(create_request(INCR, 0x801, 256, 3)).unwrap().len(), 256);
}

#[test]
fn rejects_illegal_write_beats() {
    for (beats, text) in [
        ([create_beat(0, 0x20, true), create_beat(0, 0, true)], "WLAST: expected high on exactly the last"),
        ([create_beat(0, 0x20, false), create_beat(0, 0, false)], "low on beat 1"),
        ([create_beat(0, 0x10, false), create_beat(0, 0, true)], "active byte lanes 0x20, actual 0x10"),
        ([create_beat(0, 0x20, false), create_beat(0, 0xe0, true)], "active byte lanes 0xc0, actual 0xe0"),
    ] {
        let result = Fixture::new(StallConfig::default()).write_burst(create_request(INCR, 5, 2, 1), &beats);
        let error = result.unwrap_err().to_string();
        assert!(error.contains(text), "{error}");
    }
}

#[test]
fn rejects_changes_while_stalled() {
    let (request, beat) = (create_request(INCR, 0, 1, 3), create_beat(1, 0x01, true));
    let stalled = MasterSignals { aw: Some(request), w: Some(beat), ar: Some(request), ..IDLE };
    let change_lane = |lane: usize| {
        let mut beat = beat;
        beat.data[lane] = 2;
        MasterSignals { w: Some(beat), ..stalled }
    };
    for (mut next, signal) in [
        (MasterSignals { ar: None, ..stalled }, Some("ARVALID")),
        (MasterSignals { aw: Some(AddressPayload { id: 1, ..request }), ..stalled }, Some("AWID")),
        (change_lane(0), Some("WDATA")),
        (change_lane(1), None),
    ] {
        let mut fixture = Fixture::new(StallConfig::default());
        let stalls = ForcedStalls { reads: true, writes: true, ..ForcedStalls::default() };
        fixture.run_cycle(&mut { stalled }, stalls).unwrap();
        assert_eq!(fixture.run_cycle(&mut next, stalls).err().map(|error| error.location).as_deref(), signal);
    }
}
