//! `exec`, and programs in `[tests]`, through the binary.

use crate::common::{ScratchDirectory, get_repo_path};

const DOUBLE: &str = "
_start: la input, ->s0; la output, ->s1
    BSTART.TLOAD U32; B.DIM LB0, 4; B.IOR [s0]; B.IOT mask=1111, last, ->t<128B>
sum: BSTART.VEC TADD, U32; B.DIM LB0, 4; B.IOT t#1, t#1, mask=1111, last, ->t<128B>
    BSTART.TSTORE U32; B.IOR [s1]; B.IOT t#1, mask=1111, last
    C.BSTART.SYS; addi zero, 94, ->a7; acrc 1; C.BSTOP
.data
input: .zero 16
output: .zero 16";

fn create_npy(values: [u32; 4]) -> Vec<u8> {
    let header = "{'descr': '<u4', 'fortran_order': False, 'shape': (4,), }\n";
    [
        b"\x93NUMPY\x01\0",
        &[header.len() as u8, 0][..],
        header.as_bytes(),
        values.map(u32::to_le_bytes).as_flattened(),
    ]
    .concat()
}

fn create_project() -> ScratchDirectory {
    let scratch = ScratchDirectory::new();
    scratch.write_file("double.s", DOUBLE);
    scratch.write_file("x.npy", create_npy([1, 2, 3, 4]));
    scratch.write_file("y.npy", create_npy([2, 4, 6, 8]));
    scratch.run_cli(&["asm", "double.s", "--format", "elf", "--out", "double.elf"]).assert_status(0);
    scratch
}

#[test]
fn exec_sets_and_checks_arrays() {
    let scratch = create_project();
    let run_exec = |args: &[&str]| {
        scratch.run_cli(&[&["exec", "double.elf", "--model-only", "--set", "input=x.npy"], args].concat())
    };
    run_exec(&["--expect", "output=y.npy", "--save", "output+4=1:y.bin"])
        .assert_status(0)
        .assert_contains("3 tile blocks");
    assert_eq!(scratch.read_file("y.bin"), "\x04");
    run_exec(&["--expect", "output=x.npy"]).assert_status(1).assert_contains("4 of 4 U32 elements differ");
    run_exec(&["--expect", "result=y.npy"]).assert_status(2).assert_contains("no symbol `result`");
    run_exec(&["--expect", "output+4=y.npy"]).assert_status(2).assert_contains("not all mapped");
    run_exec(&["--stop-at", "_start"]).assert_status(0).assert_contains("compared no tile element");
    scratch
        .run_cli(&["disasm", "double.elf"])
        .assert_status(0)
        .assert_contains("sum:\n    BSTART.VEC TADD, U32");
}

#[test]
fn programs_run_in_lockstep_and_in_a_test_plan() {
    let scratch = create_project();
    scratch
        .run_cli(&["exec", &get_repo_path("vectors/programs/flash-attention.s")])
        .assert_status(0)
        .assert_contains("\nTMATMUL ");
    let plan = "[[tests.programs]]\npath = 'double.elf'\nset = ['input=x.npy']\nexpect = ['output=y.npy']\n";
    scratch.write_file("plan.toml", plan);
    let args = ["run", "--config", "plan.toml", "--test", "double", "--test", "program-*"];
    scratch.run_cli(&args).assert_status(0).assert_last_line("4 passed, 0 failed");
    scratch.write_file("plan.toml", plan.replace("=y", "=x"));
    scratch.run_cli(&args).assert_status(1).assert_last_line("3 passed, 1 failed");
}

#[test]
fn mismatch_names_its_block_and_replays_without_the_program() {
    let scratch = create_project();
    scratch.copy_directory("examples/mini", "mini");
    scratch.replace_text("mini/mini_alu.sv", "a + b", "a | b");
    let options = ["--config", "mini/mini.toml", "--no-waves"];
    scratch
        .run_cli(&[&["exec", "double.elf", "--random", "input=U32:4", "--out", "out"][..], &options].concat())
        .assert_status(1)
        .assert_contains("<sum+0x0>")
        .assert_contains("shrunk to");
    scratch
        .run_cli(&[&["replay", "out/failures"][..], &options].concat())
        .assert_status(1)
        .assert_contains("0 passed");
}
