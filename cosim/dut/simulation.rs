//! Loads a DUT's shared library and simulates the DUT.

use super::bridge::ffi;
use super::{BuiltDut, InputRecording, Pin, Port, PortDirection};
use anyhow::{Context, Result};
use cxx::{UniquePtr, let_cxx_string};
use pto_cosim::scoreboard::{CheckResult, Mismatch, MismatchField};
use pto_cosim::timing_config::PowerUp;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A DUT's library, loaded into this process.
#[derive(Debug)]
pub struct DutLibrary {
    entry_point: usize,
    ports: Vec<Port>,
}

impl DutLibrary {
    pub fn load(built: &BuiltDut) -> Result<Self> {
        // SAFETY: the library was built from the shim, and the type is only used as an address.
        let entry_point = unsafe {
            libloading::Library::new(&built.library).and_then(|library| {
                let entry_point = *library.get::<unsafe extern "C" fn()>("pto_create")? as usize;
                // Verilator's runtime has thread-local destructors, so the library is never unloaded.
                std::mem::forget(library);
                Ok(entry_point)
            })
        };
        let entry_point = entry_point.with_context(|| format!("cannot load {}", built.library.display()))?;
        Ok(Self { entry_point, ports: built.ports.clone() })
    }

    /// Creates a DUT instance whose power-up state is randomized from `seed` and whose inputs are zero
    /// or their tied values.
    /// Verilator's runtime has global state, so only one instance may exist at a time.
    pub fn create_simulation(
        &mut self,
        power_up: PowerUp,
        plusargs: &[String],
        waveform_path: Option<&Path>,
    ) -> Simulation<'_> {
        // See `Settings::power_up_seed` in design.h.
        let seed = match power_up {
            PowerUp::Random(seed) => (seed % i32::MAX as u32 + 1) as i32,
            PowerUp::Zeros => 0,
            PowerUp::Ones => -1,
        };
        let_cxx_string!(waveform_path = waveform_path.map_or(&[][..], |path| path.as_os_str().as_bytes()));
        // SAFETY: `entry_point` is `pto_create`, and its library stays loaded.
        let mut owner =
            unsafe { ffi::create_design(self.entry_point, seed, plusargs.to_vec(), &waveform_path) };
        let pins = std::ptr::from_mut(ffi::get_pins(owner.pin_mut()));
        let mut simulation = Simulation { design: owner.as_mut_ptr(), pins, owner, ports: &self.ports };
        for (index, port) in self.ports.iter().enumerate() {
            if let Some(bytes) = &port.tie {
                let pin = Pin(ffi::get_port_offset(&simulation.owner, index));
                pin.get_lane_mut(simulation.pins(), 0, bytes.len()).copy_from_slice(bytes);
            }
        }
        simulation
    }
}

/// One instance of a DUT.
pub struct Simulation<'a> {
    owner: UniquePtr<ffi::Design>,
    /// `design` and `pins` point into `owner`. Fetching them from C++ in every cycle would cost 4% of run
    /// time.
    design: *mut ffi::Design,
    pins: *mut [u8],
    ports: &'a [Port],
}

impl<'a> Simulation<'a> {
    pub fn ports(&self) -> &'a [Port] {
        self.ports
    }

    pub fn find_pin(&self, name: &str) -> Option<Pin> {
        let index = self.ports.iter().position(|port| port.name == name)?;
        Some(Pin(ffi::get_port_offset(&self.owner, index)))
    }

    /// Returns the pin and the size in bytes of each packed port with this `direction`, except `clk_i`.
    pub(super) fn list_pins(&self, direction: PortDirection) -> Vec<(Pin, usize)> {
        let is_selected = |port: &Port| port.direction == direction && port.width > 0 && port.name != "clk_i";
        let ports = self.ports.iter().enumerate().filter(|(_, port)| is_selected(port));
        ports
            .map(|(index, port)| (Pin(ffi::get_port_offset(&self.owner, index)), port.get_storage_bytes()))
            .collect()
    }

    /// Returns the bytes that [`Pin`]s index.
    #[inline]
    pub fn pins(&mut self) -> &mut [u8] {
        // SAFETY: `pins` lives as long as the DUT, which is evaluated only while `self` is mutably borrowed.
        unsafe { &mut *self.pins }
    }

    #[inline]
    fn design(&mut self) -> std::pin::Pin<&mut ffi::Design> {
        // SAFETY: `owner` keeps the DUT alive at a fixed address.
        unsafe { std::pin::Pin::new_unchecked(&mut *self.design) }
    }

    /// Drives `clk_i` low, if the DUT has a clock, and evaluates the outputs for the current inputs.
    #[inline]
    pub fn eval_clock_low(&mut self) -> CheckResult {
        let is_running = self.design().eval_clock_low();
        self.check_running(is_running)
    }

    /// Drives `clk_i` high and evaluates the DUT.
    #[inline]
    pub fn eval_clock_high(&mut self) -> CheckResult {
        let is_running = self.design().eval_clock_high();
        self.check_running(is_running)
    }

    /// Runs the DUT's `final` blocks.
    pub fn run_final_blocks(&mut self) -> CheckResult {
        let is_running = self.design().run_final_blocks();
        self.check_running(is_running)
    }

    /// Applies `recording` to the DUT in a C++ loop, with no checking.
    pub fn play_recording(&mut self, recording: &InputRecording) -> CheckResult {
        let (power_up, after_power_up) = recording.split_at_power_up_end();
        self.begin_power_up()?;
        let is_running = ffi::play_recording(self.design(), power_up) && {
            self.end_power_up();
            ffi::play_recording(self.design(), after_power_up)
        };
        self.check_running(is_running)
    }

    /// Asserts or deasserts the reset, at the DUT's polarity. Returns its pin.
    pub fn drive_reset(&mut self, is_asserted: bool) -> Pin {
        let index = self.ports.iter().position(|port| port.name == "rst_ni").expect("the ports were checked");
        let (pin, is_inverted) =
            (Pin(ffi::get_port_offset(&self.owner, index)), self.ports[index].is_inverted);
        pin.write_value(self.pins(), u8::from(is_asserted == is_inverted));
        pin
    }

    /// Runs the `initial` blocks and gives the reset an asserting edge, before the first clock edge.
    pub fn begin_power_up(&mut self) -> CheckResult {
        let reset = self.drive_reset(true);
        let is_running = self.design().begin_power_up(reset.0);
        self.check_running(is_running)
    }

    /// Enables assertions, and discards the code coverage that the random power-up state reached.
    pub fn end_power_up(&mut self) {
        self.design().end_power_up();
    }

    /// Writes Verilator's coverage counters, if the DUT was built with them.
    pub fn write_coverage(&mut self, path: &Path) {
        let_cxx_string!(path = path.as_os_str().as_bytes());
        self.design().write_coverage(&path);
    }

    /// Returns the tail of the text that the DUT has printed.
    pub fn get_printed_output(&self) -> String {
        ffi::get_printed_output(&self.owner).to_string_lossy().into_owned()
    }

    #[inline]
    fn check_running(&self, is_running: bool) -> CheckResult {
        if is_running { Ok(()) } else { Err(self.create_stop_mismatch()) }
    }

    #[cold]
    fn create_stop_mismatch(&self) -> Box<Mismatch> {
        let output = self.get_printed_output();
        // The shim's last line is "file:line: reason".
        let last_line = output.lines().last().unwrap_or_default();
        let (location, reason) = last_line.split_once(": ").unwrap_or(("", last_line));
        Mismatch::new(MismatchField::Stop, "the design to keep running", reason).with_location(None, location)
    }
}
