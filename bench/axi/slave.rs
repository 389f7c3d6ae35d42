//! Serves the library's AXI slave on standard input and output, one line each way for each cycle, so that a master
//! in another simulator can use it. The first 64 KiB are readable and writable.
//!
//! The arguments are the bus width in bytes, the seed, the stall percentage, the latency, and 1 if each `READY`
//! waits for its `VALID`. The fields of a line are decimal, and are those that `cocotb_tests.py` lists.

use pto_cosim::axi::{AddressPayload, AxiInterface, AxiSlave, ForcedStalls, MasterSignals, WriteBeat};
use pto_cosim::model::{Memory, Permission};
use pto_cosim::timing_config::{StallConfig, TimingConfig};
use std::error::Error;

fn parse_master(line: &str) -> Result<MasterSignals, Box<dyn Error>> {
    let fields: Vec<u128> = line.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let parse_address = |fields: &[u128]| {
        let [id, address, length, size, burst, lock, cache] =
            [1, 2, 3, 4, 5, 6, 7].map(|index| fields[index] as u64);
        let [length, size, burst, cache] = [length, size, burst, cache].map(|value| value as u8);
        let payload =
            AddressPayload { id, address, length, size, burst, lock: lock == 1, cache, attributes: [0; 3] };
        (fields[0] == 1).then_some(payload)
    };
    let &[b_ready, r_ready, w_valid, strobes, last, ref data @ ..] = &fields[16..] else {
        return Err("a line has too few fields".into());
    };
    let data = std::array::from_fn(|lane| data.get(lane).map_or(0, |&byte| byte as u8));
    Ok(MasterSignals {
        aw: parse_address(&fields[..8]),
        ar: parse_address(&fields[8..16]),
        w: (w_valid == 1).then_some(WriteBeat { data, strobes: Some(strobes), last: Some(last == 1) }),
        b_ready: b_ready == 1,
        r_ready: r_ready == 1,
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<u8> = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<_, _>>()?;
    let [data_bytes, seed, stall_percent, latency, ready_after_valid] = arguments[..] else {
        return Err("expected five arguments".into());
    };
    let data_bytes = usize::from(data_bytes);
    let interface = AxiInterface {
        port_count: 1,
        address_bits: 32,
        data_bytes,
        read_granule_bytes: data_bytes,
        has_read_status: true,
        has_write_status: true,
    };
    let ready_after_valid = ready_after_valid == 1;
    let stalls = StallConfig { memory: stall_percent, latency, ready_after_valid, ..StallConfig::default() };
    let mut slave =
        AxiSlave::new(interface, &TimingConfig { seed: seed.into(), stalls, ..TimingConfig::default() });
    let mut memory = Memory::new();
    memory.map_range(0, 1 << 16, Permission { read: true, write: true });
    let forced_stalls = ForcedStalls { may_await_valid: true, ..ForcedStalls::default() };
    for (cycle, line) in (0..).zip(std::io::stdin().lines()) {
        slave
            .sample_port(0, cycle, &parse_master(&line?)?, forced_stalls, &mut memory)
            .map_err(|mismatch| mismatch.to_string())?;
        let outputs = slave.get_outputs(0, forced_stalls);
        let mut fields = [outputs.aw_ready, outputs.w_ready, outputs.ar_ready].map(u64::from).to_vec();
        fields.extend(outputs.b.map_or([0; 3], |b| [1, b.id, b.response as u64]));
        fields.extend(outputs.r.map_or([0; 4], |r| [1, r.id, r.response as u64, r.last.into()]));
        fields.extend(outputs.r.iter().flat_map(|r| &r.data[..data_bytes]).map(|&byte| u64::from(byte)));
        println!("{}", fields.iter().map(u64::to_string).collect::<Vec<_>>().join(" "));
    }
    Ok(())
}
