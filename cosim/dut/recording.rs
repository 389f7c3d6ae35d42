//! A simulation's inputs, cycle by cycle, in the format that the shim's `play_recording` reads.

use super::{Pin, PortDirection, Simulation};

#[derive(Debug)]
pub struct InputRecording {
    /// Each input and its last recorded value.
    inputs: Vec<(Pin, Vec<u8>)>,
    words: Vec<u32>,
    /// The index in `words` at which the power-up reset ends.
    power_up_end: usize,
}

impl InputRecording {
    pub fn new(simulation: &Simulation<'_>) -> Self {
        let inputs = simulation
            .list_pins(PortDirection::Input)
            .into_iter()
            .map(|(pin, byte_count)| (pin, vec![0; byte_count]));
        Self { inputs: inputs.collect(), words: Vec::new(), power_up_end: 0 }
    }

    /// Appends a cycle with the current input values in `pins`.
    pub fn add_cycle(&mut self, pins: &[u8]) {
        let count_index = self.words.len();
        self.words.push(0);
        for (pin, previous_value) in &mut self.inputs {
            let value = pin.get_lane(pins, 0, previous_value.len());
            if value != previous_value.as_slice() {
                previous_value.copy_from_slice(value);
                self.words[count_index] += 1;
                self.words.extend([pin.0 as u32, value.len() as u32]);
                let start = self.words.len();
                self.words.resize(start + value.len().div_ceil(4), 0);
                bytemuck::cast_slice_mut(&mut self.words[start..])[..value.len()].copy_from_slice(value);
            }
        }
    }

    /// Marks the end of the power-up reset, after which assertions are enabled.
    pub fn end_power_up(&mut self) {
        self.power_up_end = self.words.len();
    }

    pub(super) fn split_at_power_up_end(&self) -> (&[u32], &[u32]) {
        self.words.split_at(self.power_up_end)
    }

    /// Returns the value of every output port. Playback must end with the same values as the recorded run.
    pub fn read_outputs(simulation: &mut Simulation<'_>) -> Vec<u8> {
        let outputs = simulation.list_pins(PortDirection::Output);
        let pins = simulation.pins();
        outputs.into_iter().flat_map(|(pin, byte_count)| pin.get_lane(pins, 0, byte_count).to_vec()).collect()
    }
}
