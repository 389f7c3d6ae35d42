//! A DUT with 40-bit addresses.

use super::{CONFIG, create_project, run_on_core};
use crate::common::ScratchDirectory;

fn create_project_with(stimulus_options: &str) -> ScratchDirectory {
    let scratch = create_project(&[]);
    scratch.replace_text(CONFIG, "[stimulus]\n", &format!("[stimulus]\n{stimulus_options}\n"));
    scratch
}

#[test]
fn address_ports_and_windows_restrict_the_tests() {
    for (options, range) in [
        ("", "0x0..0x10000000000"),
        ("memory_windows = [{ base = 0x8000_0000, size = 0x20_0000 }]", "0x80000000..0x80200000"),
    ] {
        run_on_core(&create_project_with(options), &["run", "--tests", "24"])
            .assert_status(0)
            .assert_contains(&format!("Not generated: addresses outside {range}"));
    }
}

#[test]
fn options_beyond_the_address_ports_are_errors() {
    for (options, cause) in [
        ("address_bits = 48", "address_bits is 48, but the DUT has an address port of 40 bits"),
        ("memory_windows = [{ base = 0x100_0000_0000, size = 0x20_0000 }]", "40-bit addresses cannot reach"),
    ] {
        run_on_core(&create_project_with(options), &["run"]).assert_status(2).assert_contains(cause);
    }
}
