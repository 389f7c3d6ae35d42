//! The cxx bridge to `design.h`, which documents each function.

#[cxx::bridge(namespace = "pto")]
pub mod ffi {
    unsafe extern "C++" {
        include!("pto-cosim/cosim/dut/bridge.h");

        type Design;

        /// # Safety
        /// `entry_point` is the address of `pto_create` in a library that outlives the DUT.
        unsafe fn create_design(
            entry_point: usize,
            power_up_seed: i32,
            plusargs: Vec<String>,
            waveform_path: &CxxString,
        ) -> UniquePtr<Design>;
        fn get_pins(design: Pin<&mut Design>) -> &mut [u8];
        fn get_port_offset(design: &Design, port_index: usize) -> usize;
        fn get_printed_output(design: &Design) -> &CxxString;
        fn play_recording(design: Pin<&mut Design>, words: &[u32]) -> bool;

        fn begin_power_up(self: Pin<&mut Design>, reset_offset: usize) -> bool;
        fn end_power_up(self: Pin<&mut Design>);
        fn eval_clock_low(self: Pin<&mut Design>) -> bool;
        fn eval_clock_high(self: Pin<&mut Design>) -> bool;
        fn run_final_blocks(self: Pin<&mut Design>) -> bool;
        fn write_coverage(self: Pin<&mut Design>, path: &CxxString);
    }
}
