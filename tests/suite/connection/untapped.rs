//! A DUT with no tile-write tap, whose results are read back or stored.

use super::{create_project, run_on_core};
use crate::common::ScratchDirectory;
use serde_json::Value;

/// The ports to omit so that results are read back, and so that they are stored.
const UNTAPPED_VARIANTS: [&[&str]; 2] =
    [&["tw_"], &["tw_", "peek_", "ret_dest_o", "ret_address_o", "contract_o"]];
const RANDOM_TESTS: [&str; 7] = ["run", "--tests", "16", "--test", "random-*", "--out", "out"];

/// A TSUB of a tile from itself, which `+subtract_fault` corrupts.
const SUBTRACTION: &str = "\
.map 0 0x1000 rw
.mem 0 U8 7
BSTART.TLOAD U8
B.IOT mask=0100, last, ->t<128B>
BSTART.VEC TSUB, U8
C.B.DIMI 1, ->lb0
B.IOT t#1, t#1, mask=0100, last, ->u<128B>
BSTOP
";

#[test]
fn random_tests_pass_with_the_counts_of_a_tapped_run() {
    let run_tests = |omitted_ports: &[&str]| {
        let scratch = create_project(omitted_ports);
        let output = run_on_core(&scratch, &[&RANDOM_TESTS[..], &["--no-stalls"]].concat()).assert_status(0);
        assert_eq!(
            output.stdout.contains("2 need the tile-write tap"),
            !omitted_ports.is_empty(),
            "{output:?}"
        );
        scratch.read_json("out/results.json")
    };
    let [tapped, read_back, stored] = [&[], UNTAPPED_VARIANTS[0], UNTAPPED_VARIANTS[1]].map(run_tests);
    for key in ["commands", "blocks"] {
        assert_eq!([&read_back[key], &stored[key]], [&tapped[key]; 2], "{key}");
    }
    assert_eq!(read_back["elements"], tapped["elements"]);
    // Stores omit the padding.
    assert!((1..tapped["elements"].as_u64().unwrap()).contains(&stored["elements"].as_u64().unwrap()));
}

#[test]
fn alu_fault_is_blamed_on_its_operation_and_its_dump_replays() {
    for omitted_ports in UNTAPPED_VARIANTS {
        let scratch = create_project(omitted_ports);
        run_on_core(&scratch, &[&RANDOM_TESTS[..], &["--plusarg", "+subtract_fault"]].concat())
            .assert_status(1);
        let results = scratch.read_json("out/results.json");
        let [bucket] = &results["groups"].as_array().unwrap()[..] else { panic!("{}", results["groups"]) };
        assert_eq!(bucket["name"], "element-tsub-integer");
        let artifacts: &Value = &bucket["evidence"];
        assert!(artifacts["blocks"].as_u64().unwrap() <= 3, "{artifacts}");
        for key in ["dump", "smallest"] {
            let path = format!("out/{}", artifacts[key].as_str().unwrap());
            run_on_core(&scratch, &["replay", &path, "--shrink-time", "0", "--plusarg", "+subtract_fault"])
                .assert_status(1)
                .assert_contains("element-tsub-integer");
            run_on_core(&scratch, &["replay", &path]).assert_status(0);
        }
    }
}

#[test]
fn wrong_result_is_found_however_it_ends() {
    let endings = [
        "",
        ".reset",
        ".release u#1",
        "BSTART.TLOAD U8\nC.B.DIMI 2, ->lb0\n.release u#1\nB.IOT mask=0100, last, ->t<128B>\nBSTOP",
        "BSTART.TSTORE U8\nB.IOT u#1, mask=0100, last\nBSTOP",
    ];
    let format_test = |(index, ending)| format!(".test ending{index}\n{SUBTRACTION}{ending}\n");
    let program: String = endings.iter().enumerate().map(format_test).collect();
    for omitted_ports in UNTAPPED_VARIANTS {
        let scratch = create_project(omitted_ports);
        scratch.write_file("test.s", &program);
        run_on_core(&scratch, &["replay", "test.s"]).assert_status(0);
        let args = ["replay", "test.s", "--plusarg", "+subtract_fault", "--shrink-time", "0", "--out", "out"];
        run_on_core(&scratch, &args)
            .assert_status(1)
            .assert_contains("PE1 U#1 row 0 column 0")
            .assert_contains("operand   0x07 (7)  T#1 row 0 column 0");
        let bucket = &scratch.read_json("out/results.json")["groups"][0];
        assert_eq!(
            (&bucket["name"], &bucket["count"]),
            (&"element-tsub-integer".into(), &endings.len().into())
        );
    }
}

#[test]
fn design_with_no_observable_result_is_an_error() {
    run_on_core(&create_project(UNTAPPED_VARIANTS[1]), &["run", "--ops", "TLOAD,TADD"])
        .assert_status(2)
        .assert_contains("no result can be observed");
}

/// Covers Shared tiles, CUBE layouts and predicates, which the example DUT does not have.
#[test]
fn bundled_design_passes_with_its_tap_unconnected() {
    use pto_cosim::protocol::{ReadBackPorts, TileWritePorts};
    for groups in [&[TileWritePorts::ALL][..], &[TileWritePorts::ALL, ReadBackPorts::ALL]] {
        let scratch = ScratchDirectory::new();
        let lines: String = groups.concat().iter().map(|spec| format!("{} = ''\n", spec.name)).collect();
        scratch.write_file("design.toml", format!("[design.ports]\n{lines}[stimulus]\nmax_bytes = 4096\n"));
        scratch
            .run_cli(&[&RANDOM_TESTS[..], &["--config", "design.toml", "--no-waves"]].concat())
            .assert_status(0);
    }
}
