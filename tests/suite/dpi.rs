//! The C library, through its header and through the DPI package.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path};
use crate::other_simulators::build_with_verilator;
use std::process::Command;

/// Returns the directory of the shared library that Cargo built for these tests.
pub fn get_library_directory() -> String {
    std::env::current_exe().unwrap().parent().unwrap().display().to_string()
}

/// Compiles `program` with the library, and runs it in `scratch`.
pub fn run_c_program(scratch: &ScratchDirectory, program: &str) -> CommandOutput {
    scratch.write_file("main.c", program);
    let mut compile = Command::new("cc");
    compile.current_dir(scratch.get_path("")).args([
        "-std=c99",
        "-Wall",
        "-Werror",
        "-I",
        &get_repo_path("include"),
        "main.c",
    ]);
    CommandOutput::capture(compile.arg(format!("{}/libpto_cosim.so", get_library_directory())))
        .assert_status(0);
    CommandOutput::capture(Command::new(scratch.get_path("a.out")).current_dir(scratch.get_path("")))
        .assert_status(0)
}

#[test]
fn example_scoreboard_passes_a_correct_dut_and_detects_faults() {
    let (directory, design) = (get_library_directory(), get_repo_path("tests/designs/faulty.f"));
    let (library, include) =
        (format!("{directory}/libpto_cosim.so"), format!("-I{}", get_repo_path("vectors/bench")));
    let (package, example) =
        (get_repo_path("include/pto_model_pkg.sv"), get_repo_path("examples/dpi/dpi_example.sv"));
    let defines = ["-DPTO_TOP=faulty_core", "-DPTO_BEAT=8", "-DPTO_PEEK", &include];
    let build_directory = build_with_verilator(
        "dpi_example",
        &[&defines[..], &["-F", &design, &package, &example, &library]].concat(),
    );
    let run = |fault: &str| {
        CommandOutput::capture(
            Command::new(build_directory.path().join("Vtop")).arg(format!("+fault={fault}")),
        )
    };
    // Memory holds 0x150e0700 and 0x312a231c, and each is doubled.
    run("").assert_status(0).assert_contains("PASS").assert_contains("the sums are 625446382a1c0e00");
    for (fault, expected_message) in [
        ("descriptor", "descriptor: expected"),
        ("open-block", "open block: expected"),
        ("corrupt-storage", "read-back data: expected"),
    ] {
        assert!(!run(fault).assert_contains(expected_message).stdout.contains("PASS"));
    }
}

#[test]
fn the_header_matches_the_library() {
    const PROGRAM: &str = r#"
        #include "pto_model.h"
        #include <stdio.h>
        int main(void) {
            pto_model *model = pto_new();
            pto_retire r;
            uint32_t descriptor[4];
            uint64_t data = 0x1234, defined;
            pto_memory(model, 0x500000000, 3, &data);
            pto_step(model, PTO_GPR_WRITE, 2 << 4 | 15, 0x500000000, &r);
            pto_step(model, PTO_INSTRUCTION, 1, 0xc8011181, &r); /* BSTART.TLOAD U32 */
            printf("block %x\n", r.block);
            pto_step(model, PTO_INSTRUCTION, 1, 0x00010013, &r); /* B.IOR [a0] */
            pto_step(model, PTO_INSTRUCTION, 1, 0x0008ee13, &r); /* into T#1 */
            pto_step(model, PTO_INSTRUCTION, 1, 1, &r);
            printf("fault %u at %x %x\n", r.outcome, r.address[1], r.address[0]);
            pto_map(model, 0x500000000, 4, PTO_READ);
            pto_step(model, PTO_INSTRUCTION, 1, 1, &r);
            pto_peek(model, 0, 3, 0, descriptor, &data, &defined);
            printf("commit %u of %x %x\n", r.commit, r.dest[0][0], descriptor[0]);
            printf("data %llx in %llx\n", (unsigned long long)data, (unsigned long long)defined);
            pto_step(model, PTO_RESET, 0, 0, &r);
            if (pto_step(model, PTO_RELEASE, 0, 0, &r) != 0) puts(pto_error());
            pto_free(model);
            pto_free(NULL);
        }"#;
    assert_eq!(
        run_c_program(&ScratchDirectory::new(), PROGRAM).stdout,
        "block ca\nfault 6 at 5 0\ncommit 1 of 80f10019 80f10019\ndata 1234 in ffffffff\n\
         pto_step: cannot release T#1: there is no such tile\n"
    );
}
