//! The standalone testbench under Verilator and Icarus, with its logs verified by `check`.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path, run_faulty_dut};
use std::process::Command;

/// A load, an addition and a racing store on two PEs, then a load of the stored result. Each tile has an
/// undefined column. The second test has a long `mem` row at the top of memory, a reset and a release.
const PROGRAM: &str = "\
.test sum
.stalls command=20 retire=50 memory=50 latency=3
.seed 5
.map 0x1000 0x100 rw
.map 0x1040 0x10 none
.mem 0x1000 U32 100..163
.gpr a0 0x1038
.gpr a1 0x1080
BSTART.TLOAD U32
C.B.DIMI 3, ->lb0
C.B.DIMI 4, ->lb2
B.IOR [a0]
B.IOT mask=1100, last, ->t<128B>
BSTOP
.fault DataPage 0x1040
.gpr a0 0x1000 0x1010 0x1020 0x1030
BSTART.VEC TADD, U32
C.B.DIMI 3, ->lb0
C.B.DIMI 4, ->lb2
B.IOT t#1, t#1, mask=1100, last, ->u<128B>
BSTART.TSTORE U32
B.IOR [a1]
B.IOT u#1, mask=1100, last
BSTART.TLOAD U32
C.B.DIMI 3, ->lb0
C.B.DIMI 4, ->lb2
B.IOR [a1]
B.IOT mask=1100, last, ->m<128B>
BSTOP
.data M#1[0] U32 208 210 212

.test top
.map 0xffffffffffffd000 0x4000 r
.mem 0xffffffffffffd003 U16 1..6200
BSTART.STD FALL
.reset
.gpr x3 0xfffffffffffffff9
BSTART.TLOAD U8
C.B.DIMI 16, ->lb0
B.IOR [x3]
B.IOT mask=1111, last, ->n<128B>
BSTOP
.release N#1
BSTART.STD FALL
.abort
";

/// Converts the tests in `assembly` to `vectors.csv`, with the model's results as expectations.
pub fn export_vectors(scratch: &ScratchDirectory, assembly: &str) {
    let mut writer = pto_cosim::vector::Writer::new(Vec::new()).unwrap();
    for test in pto_cosim::vector::parse_tests("program.s".as_ref(), assembly.as_bytes()).unwrap() {
        writer.begin_test(&test.name, test.timing_config).unwrap();
        let mut record = |step: &_, retire: &_, model: &_| {
            writer.write_step(step, retire, model).unwrap();
            std::ops::ControlFlow::Continue(())
        };
        test.run(&mut pto_cosim::model::Model::new(), &mut record).unwrap();
    }
    scratch.write_file("vectors.csv", writer.finish().unwrap());
}

/// Creates a directory with `vectors.csv` and a copy of the example DUT.
pub fn create_icarus_project() -> ScratchDirectory {
    let scratch = ScratchDirectory::new();
    export_vectors(&scratch, PROGRAM);
    scratch.copy_directory("examples/mini", "mini");
    scratch
}

/// Runs `vectors` on the copy of the example DUT under Icarus, and logs to `run.log`.
pub fn run_icarus(scratch: &ScratchDirectory, vectors: &str) -> CommandOutput {
    let sources = ["_vectors", "_memory", "_stalls", ""]
        .map(|part| get_repo_path(&format!("vectors/bench/pto_bench{part}.sv")));
    let mut compile = Command::new("iverilog");
    compile.current_dir(scratch.get_path("mini")).args(["-g2012", "-o", "../bench.vvp", "-s", "pto_bench"]);
    compile.args(["-DPTO_TOP=mini_core", "-DPTO_BEAT=8", "-DPTO_PEEK", "-f", "mini.f"]);
    CommandOutput::capture(compile.args(["-I", &get_repo_path("vectors/bench")]).args(sources))
        .assert_status(0);
    let arguments = ["bench.vvp", &format!("+vectors={vectors}"), "+log=run.log", "+patience=500"];
    CommandOutput::capture(Command::new("vvp").current_dir(scratch.get_path("")).args(arguments))
}

pub fn run_check(scratch: &ScratchDirectory) -> CommandOutput {
    scratch.run_cli(&["check", "vectors.csv", "run.log", "--out", "out"])
}

/// Builds `Vtop` with `verilator --binary` in a new directory, since its makefiles reject a path with a
/// space.
pub fn build_with_verilator(top: &str, arguments: &[&str]) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(std::env::var_os("VERILATOR").unwrap_or("verilator".into()));
    command
        .args(["--binary", "-j", "2", "--prefix", "Vtop", "--top-module", top, "--Mdir"])
        .arg(directory.path());
    command.args(["-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"]);
    CommandOutput::capture(command.args(arguments)).assert_status(0);
    directory
}

#[test]
fn bundled_dut_passes_under_verilator() {
    let (design, testbench) = (get_repo_path("rtl/pto_core.f"), get_repo_path("vectors/bench/pto_bench.f"));
    let defines = ["-DPTO_TOP=pto_core", "-DPTO_BEAT=32", "-DPTO_DECODED", "-DPTO_PEEK"];
    let options = ["-Wall", "--unroll-count", "4", "-F", &design, "-F", &testbench];
    let build_directory = build_with_verilator("pto_bench", &[&defines[..], &options].concat());
    let scratch = create_icarus_project();
    let simulate = |vectors: &str, log: &str| {
        let mut command = Command::new(build_directory.path().join("Vtop"));
        command
            .current_dir(scratch.get_path(""))
            .args([format!("+vectors={vectors}"), format!("+log={log}")]);
        CommandOutput::capture(command.arg("+verilator+rand+reset+2")).assert_status(0);
    };
    // `random-10` is a hazard test.
    let selection = ["random-0", "random-2", "random-3", "random-10"].map(|name| ["--test", name]).concat();
    scratch.run_cli(&[&["gen", "--out", "vec"], &selection[..]].concat()).assert_status(0);
    std::fs::copy(scratch.get_path("vectors.csv"), scratch.get_path("vec/sum.csv")).unwrap();
    simulate("vec/random-0.csv", "random.log");
    simulate("vec/sum.csv", "sum.log");
    scratch
        .run_cli(&["check", "vec", "sum.log", "random.log", "--out", "out"])
        .assert_status(0)
        .assert_last_line("6 passed, 0 failed");
    let results = scratch.read_json("out/results.json");
    assert_eq!(results["limitations"], serde_json::json!([]));
    assert!(results["blocks"].as_u64().unwrap() > 10);
    scratch
        .run_cli(&["check", "--trace", "sum.log", "random.log", "--out", "out"])
        .assert_status(0)
        .assert_last_line("6 passed, 0 failed");

    scratch
        .run_cli(&["check", "vec", "random.log"])
        .assert_status(2)
        .assert_contains("no log has this test")
        .assert_last_line("4 passed, 2 failed");
    std::fs::remove_file(scratch.get_path("vec/random-0.csv")).unwrap();
    scratch
        .run_cli(&["check", "vec", "sum.log"])
        .assert_status(2)
        .assert_contains("manifest.json lists random-0.csv, which is missing");
}

#[test]
fn the_example_passes_under_icarus_with_unknown_padding() {
    let scratch = create_icarus_project();
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    assert!(
        scratch.read_file("run.log").lines().any(|line| line.contains("answer") && line.contains("xxxx"))
    );
    run_check(&scratch)
        .assert_status(0)
        .assert_contains("Check skipped, the DUT is missing its ports: decoded fields")
        .assert_last_line("2 passed, 0 failed");
}

#[test]
fn injected_faults_fail_under_icarus() {
    let port_connection = ".tw_data_o(tw_data_o[64*p+:64])";
    let run_with_write_data = |value: &str| {
        let scratch = create_icarus_project();
        scratch.replace_text("mini/mini_core.sv", port_connection, ".tw_data_o(data)");
        let injected_logic = format!(
            "logic [63:0] data;\nassign tw_data_o[64*p+:64] = p == 1 && h.kind == BlockTepl ? {value} : data;"
        );
        scratch.replace_text(
            "mini/mini_core.sv",
            "logic [11:0] free_cells;",
            &format!("logic [11:0] free_cells;\n{injected_logic}"),
        );
        run_icarus(&scratch, "vectors.csv").assert_status(0);
        (
            run_check(&scratch)
                .assert_status(1)
                .assert_last_line("1 passed, 1 failed")
                .assert_contains("PE1 U#1 row 0 column 0"),
            scratch,
        )
    };
    // The expected bit is 0, which is also the value that a two-state reader would convert X to.
    run_with_write_data("{data[63:1], 1'bx}").0.assert_contains("FAIL sum: unknown bit");
    let (output, scratch) = run_with_write_data("data ^ 64'd1");
    output
        .assert_contains("FAIL sum: element")
        .assert_contains("0x000000d0 (208)")
        .assert_contains("0x000000d1 (209)");
    assert_eq!(scratch.read_json("out/results.json")["verdict"], "failed");
    scratch.run_cli(&["replay", "out/failures", "--model-only"]).assert_status(0);
    run_icarus(&scratch, "out/failures/sum-1.csv").assert_status(0);
    scratch
        .run_cli(&["check", "out/failures/sum-1.csv", "run.log"])
        .assert_status(1)
        .assert_contains("FAIL sum: element");

    let valid = "assign ret_valid_o = state_q == Retire;";
    for (to, message) in [
        ("assign ret_valid_o = state_q == Retire && ret_commit_o ? 1'bz : state_q == Retire;", "ret_valid_o"),
        ("assign ret_valid_o = 1'b0;", "no progress"),
    ] {
        let scratch = create_icarus_project();
        scratch.replace_text("mini/mini_core.sv", valid, to);
        run_icarus(&scratch, "vectors.csv").assert_status(0);
        run_check(&scratch).assert_status(1).assert_contains(message).assert_last_line("0 passed, 2 failed");
    }
    let scratch = create_icarus_project();
    scratch.replace_text(
        "mini/mini_core.sv",
        "assign ret_flags_o = 5'd0;",
        "assign ret_flags_o = {4'd0, ret_ready_i};",
    );
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    run_check(&scratch).assert_status(1).assert_contains("FAIL sum: handshake");
}

#[test]
fn testbench_backpressure_matches_lockstep() {
    let scratch = create_icarus_project();
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    let trace = run_faulty_dut(&scratch, "", &["replay", "vectors.csv", "--test", "sum", "--trace"])
        .assert_status(0)
        .stdout;
    let cycles: Vec<_> =
        trace.lines().filter_map(|line| line.strip_prefix("sum cycle ")?.split(':').next()).collect();
    let log = scratch.read_file("run.log");
    let records =
        log.lines().take_while(|&line| line != "test top").map(|line| line.split(' ').collect::<Vec<_>>());
    let commits: Vec<_> =
        records.filter(|f| f.get(1) == Some(&"retire") && f[5] == "1").map(|f| f[0]).collect();
    assert_eq!((cycles.len(), cycles), (4, commits));
}

#[test]
fn truncated_vectors_stop_the_testbench() {
    let scratch = create_icarus_project();
    let vectors = scratch.read_file("vectors.csv");
    for length in [0, vectors.find("top,").unwrap(), vectors.len() / 2, vectors.find(",end").unwrap()] {
        scratch.write_file("cut.csv", &vectors[..length]);
        run_icarus(&scratch, "cut.csv").assert_status(1).assert_contains("cut.csv:");
        run_check(&scratch).assert_status(2);
    }
}

#[test]
fn testbench_reads_any_test_name_and_crlf() {
    let scratch = create_icarus_project();
    let vectors =
        scratch.read_file("vectors.csv").replace("\nsum,", "\n\"'=1, \"\"é\"\"\",").replace('\n', "\r\n");
    scratch.write_file("vectors.csv", format!("\u{feff}{vectors}"));
    run_icarus(&scratch, "vectors.csv").assert_status(0);
    assert!(scratch.read_file("run.log").contains("test =1, \"é\"\n"));
    run_check(&scratch).assert_status(0).assert_last_line("2 passed, 0 failed");
}
