//! The pins of one AXI port.

use super::axi_contract::AxiLayout;
use crate::dut::{Pin, Simulation};
use pto_cosim::axi::AxiSignal::{self, *};
use pto_cosim::axi::{AddressPayload, BurstType, MAX_DATA_BYTES, MasterSignals, SlaveSignals, WriteBeat};

/// The payload signals of the two address channels, in the same order.
const AW_PAYLOAD: [AxiSignal; 10] =
    [AwId, AwAddr, AwLen, AwSize, AwBurst, AwLock, AwCache, AwProt, AwQos, AwRegion];
const AR_PAYLOAD: [AxiSignal; 10] =
    [ArId, ArAddr, ArLen, ArSize, ArBurst, ArLock, ArCache, ArProt, ArQos, ArRegion];

pub struct AxiPins {
    /// The pin and the lane width of each signal that the DUT has.
    signals: [Option<(Pin, usize)>; AxiSignal::COUNT],
    /// The port's lane in each pin.
    lane: usize,
    data_bytes: usize,
}

impl AxiPins {
    pub fn new(simulation: &Simulation<'_>, layout: AxiLayout, port: usize, data_bytes: usize) -> Self {
        let find_signal = |index: usize| {
            let port = layout.find_port(simulation.ports(), AxiSignal::ALL[index], port)?;
            Some((simulation.find_pin(&port.name)?, port.width / layout.count_lanes()))
        };
        Self { signals: std::array::from_fn(find_signal), lane: port % layout.count_lanes(), data_bytes }
    }

    /// Returns `signal`, which has at most 64 bits, if the DUT has it.
    #[inline]
    fn read_signal(&self, pins: &[u8], signal: AxiSignal) -> Option<u64> {
        self.signals[signal as usize].map(|(pin, bit_count)| pin.read_wide_field(pins, self.lane, bit_count))
    }

    #[inline]
    pub fn is_high(&self, pins: &[u8], signal: AxiSignal) -> bool {
        self.read_signal(pins, signal) == Some(1)
    }

    /// Drives the low bits of `value` on `signal`, if the DUT has it.
    #[inline]
    pub fn write_signal(&self, pins: &mut [u8], signal: AxiSignal, value: u64) {
        if let Some((pin, bit_count)) = self.signals[signal as usize] {
            pin.write_field(pins, self.lane, bit_count, value);
        }
    }

    fn get_data_pin(&self, signal: AxiSignal) -> Pin {
        self.signals[signal as usize].expect("the ports were checked").0
    }

    fn read_address(&self, pins: &[u8], signals: [AxiSignal; 10]) -> AddressPayload {
        let [id, address, length, size, burst, lock, cache, attributes @ ..] =
            signals.map(|signal| self.read_signal(pins, signal));
        AddressPayload {
            id: id.unwrap_or(0),
            address: address.unwrap_or(0),
            length: length.unwrap_or(0) as u8,
            size: size.unwrap_or(self.data_bytes.ilog2().into()) as u8,
            burst: burst.unwrap_or(BurstType::Incr as u64) as u8,
            lock: lock == Some(1),
            cache: cache.unwrap_or(0) as u8,
            attributes: attributes.map(|value| value.unwrap_or(0) as u8),
        }
    }

    fn read_write_beat(&self, pins: &[u8]) -> WriteBeat {
        let mut data = [0; MAX_DATA_BYTES];
        data[..self.data_bytes].copy_from_slice(self.get_data_pin(WData).get_lane(
            pins,
            self.lane,
            self.data_bytes,
        ));
        let strobes = match self.signals[WStrb as usize] {
            Some((pin, MAX_DATA_BYTES)) => {
                Some(bytemuck::pod_read_unaligned(pin.get_lane(pins, self.lane, MAX_DATA_BYTES / 8)))
            }
            _ => self.read_signal(pins, WStrb).map(u128::from),
        };
        WriteBeat { data, strobes, last: self.read_signal(pins, WLast).map(|last| last == 1) }
    }

    #[inline]
    pub fn read_master(&self, pins: &[u8]) -> MasterSignals {
        MasterSignals {
            aw: self.is_high(pins, AwValid).then(|| self.read_address(pins, AW_PAYLOAD)),
            w: self.is_high(pins, WValid).then(|| self.read_write_beat(pins)),
            ar: self.is_high(pins, ArValid).then(|| self.read_address(pins, AR_PAYLOAD)),
            b_ready: self.is_high(pins, BReady),
            r_ready: self.is_high(pins, RReady),
        }
    }

    /// Drives `slave`. A payload is inverted when its `VALID` falls, so that a DUT that samples it late mismatches.
    #[inline]
    pub fn drive_slave(&self, pins: &mut [u8], slave: SlaveSignals<'_>) {
        for (signal, is_ready) in
            [(AwReady, slave.aw_ready), (WReady, slave.w_ready), (ArReady, slave.ar_ready)]
        {
            self.write_signal(pins, signal, is_ready.into());
        }
        if let Some(b) = slave.b {
            self.write_signals(pins, [(BValid, 1), (BId, b.id), (BResp, b.response as u64)]);
        } else if self.is_high(pins, BValid) {
            self.invert_signals(pins, &[BValid, BId, BResp]);
        }
        if let Some(r) = slave.r {
            self.write_signals(
                pins,
                [(RValid, 1), (RId, r.id), (RResp, r.response as u64), (RLast, r.last.into())],
            );
            self.get_read_data(pins).copy_from_slice(&r.data[..self.data_bytes]);
        } else if self.is_high(pins, RValid) {
            self.invert_signals(pins, &[RValid, RId, RResp, RLast]);
            self.get_read_data(pins).iter_mut().for_each(|byte| *byte = !*byte);
        }
    }

    fn get_read_data<'a>(&self, pins: &'a mut [u8]) -> &'a mut [u8] {
        self.get_data_pin(RData).get_lane_mut(pins, self.lane, self.data_bytes)
    }

    fn write_signals<const N: usize>(&self, pins: &mut [u8], values: [(AxiSignal, u64); N]) {
        values.into_iter().for_each(|(signal, value)| self.write_signal(pins, signal, value));
    }

    fn invert_signals(&self, pins: &mut [u8], signals: &[AxiSignal]) {
        for &signal in signals {
            self.write_signal(pins, signal, !self.read_signal(pins, signal).unwrap_or(0));
        }
    }
}
