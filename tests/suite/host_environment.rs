//! The process's environment: floating-point modes, signals, standard streams and the DUT's library.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path};
use std::fs::File;
use std::process::{Command, Stdio};

/// C source that selects rounding mode `mode`, flush-to-zero, denormals-are-zero and every trap.
const SET_ENVIRONMENT: &str = r#"
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static void set_environment(int mode) {
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(mode);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24);
#endif
    feenableexcept(FE_ALL_EXCEPT);
}
static unsigned long get_environment(void) {
#ifdef __x86_64__
    return __builtin_ia32_stmxcsr();
#else
    return (unsigned long)__builtin_aarch64_get_fpsr() << 32 | __builtin_aarch64_get_fpcr();
#endif
}
"#;

#[test]
fn the_c_library_ignores_and_preserves_the_floating_point_environment() {
    let program = "BSTART.TLOAD FP32; C.B.DIMI 2, ->lb0; B.IOT mask=1000, last, ->t<128B>;\
                   BSTART.VEC TMUL, FP32; C.B.DIMI 2, ->lb0; B.IOT t#1, t#1, mask=1000, last, ->t<128B>; BSTOP";
    let words = pto_cosim::isa::assemble_text(program).unwrap();
    let steps =
        words.iter().map(|word| format!("pto_step(model, 0, {}, {word}, &retire);", word.length / 32));
    // The square of 1 + 2^-23 rounds down, and that of 2^-70 is the subnormal 2^-140.
    let main = r#"
        #include "pto_model.h"
        int main(void) {
            set_environment(FE_UPWARD);
            unsigned long before = get_environment();
            pto_model *model = pto_new();
            pto_retire retire;
            uint32_t descriptor[4];
            uint64_t data = 0x1c8000003f800001, defined;
            pto_map(model, 0, 8, PTO_READ);
            pto_memory(model, 0, 255, &data);
            STEPS
            pto_peek(model, 0, 0, 0, descriptor, &data, &defined);
            printf("%016llx flags %u preserved %d", (unsigned long long)data, retire.flags, before == get_environment());
        }"#;
    let scratch = ScratchDirectory::new();
    scratch.write_file(
        "main.c",
        SET_ENVIRONMENT.to_owned() + &main.replace("STEPS", &steps.collect::<String>()),
    );
    let library = std::env::current_exe().unwrap().with_file_name("libpto_cosim.so");
    let mut compile = Command::new("cc");
    compile
        .current_dir(scratch.get_path(""))
        .args(["-I", &get_repo_path("include"), "main.c"])
        .arg(library)
        .arg("-lm");
    CommandOutput::capture(&mut compile).assert_status(0);
    let output = CommandOutput::capture(&mut Command::new(scratch.get_path("a.out"))).assert_status(0);
    assert_eq!(output.stdout, "000002003f800002 flags 16 preserved 1");
}

/// Both checks share one build: the DPI file aborts at load time only if `ABORT_ON_LOAD` is set.
#[test]
fn dpi_code_keeps_its_own_environment_and_a_load_failure_is_one_error() {
    let dpi = r#"
        static unsigned long expected, call_count;
        __attribute__((constructor)) static void on_load() {
            if (getenv("ABORT_ON_LOAD")) abort();
            set_environment(FE_UPWARD);
            expected = get_environment();
        }
        extern "C" int change_environment() {
            bool is_preserved = get_environment() == expected;
            set_environment(call_count++ % 2 ? FE_DOWNWARD : FE_TOWARDZERO);
            expected = get_environment();
            return is_preserved;
        }"#;
    let probe = r#"
        module environment_probe (input logic clk_i);
          import "DPI-C" function int change_environment();
          always @(posedge clk_i) if (change_environment() == 0) $fatal(1, "the environment was not restored");
        endmodule
        bind mini_core environment_probe u_probe (.clk_i);"#;
    let scratch = ScratchDirectory::new();
    scratch.write_file("dpi.cpp", SET_ENVIRONMENT.to_owned() + dpi);
    scratch.write_file("probe.sv", probe.to_owned() + "\n");
    scratch.copy_directory("examples/mini", "mini");
    scratch.write_file("design.f", "-F mini/mini.f\nprobe.sv\ndpi.cpp\n");
    let design = ["--config", "mini/mini.toml", "--rtl", "design.f"];
    let run = [&["run", "--tests", "20", "--jobs", "2", "--no-waves", "--out", "out"], &design[..]].concat();
    scratch.run_cli(&run).assert_status(0);

    let assert_one_error = |output: CommandOutput, cause: &str| {
        let output = output.assert_status(2).assert_contains(cause);
        assert_eq!(output.stderr.matches("error").count(), 1, "{}", output.stderr);
        assert_eq!(scratch.read_json("out/results.json")["complete"], false);
    };
    assert_one_error(
        CommandOutput::capture(scratch.create_command(&run).env("ABORT_ON_LOAD", "1")),
        "while loading",
    );

    // Simulates a library with a valid hash but for another platform, as can occur on a farm node.
    scratch.run_cli(&[&["build", "--out", "built"], &design[..]].concat()).assert_status(0);
    let hash_library =
        || blake3::hash(&std::fs::read(scratch.get_path("built/design.so")).unwrap()).to_string();
    let original_hash = hash_library();
    scratch.write_file("built/design.so", [0; 4096]);
    scratch.replace_text("built/design.json", &original_hash, &hash_library());
    assert_one_error(scratch.run_cli(&["run", "--prebuilt", "built", "--out", "out"]), "cannot load");
}

#[test]
fn unwritable_standard_streams_do_not_change_the_verdict() {
    let scratch = ScratchDirectory::new();
    let open_full_device = || Stdio::from(File::options().write(true).open("/dev/full").unwrap());
    let open_closed_pipe = || Stdio::from(std::io::pipe().unwrap().1);
    let program = get_repo_path("tests/designs/program.s");
    for open_stream in [open_full_device, open_closed_pipe] {
        let get_status = |args: &[&str]| {
            scratch.create_command(args).stdout(open_stream()).stderr(open_stream()).status().unwrap().code()
        };
        // The second run reports that it moved the first one's files.
        for _ in 0..2 {
            assert_eq!(get_status(&["replay", &program, "--model-only", "--trace", "--out", "out"]), Some(0));
        }
        assert_eq!(get_status(&["replay", "missing.csv"]), Some(2));
    }
    // These commands exist to print, so a write failure is an error, unless the reader closed the pipe.
    for args in [&["run", "--list"][..], &["completions", "bash"]] {
        CommandOutput::capture(scratch.create_command(args).stdout(open_full_device()))
            .assert_status(2)
            .assert_contains("standard output");
        CommandOutput::capture(scratch.create_command(args).stdout(open_closed_pipe())).assert_status(0);
    }
}

#[test]
fn nohup_protects_a_soak_from_sighup() {
    let (scratch, config) = (ScratchDirectory::new(), get_repo_path("examples/mini/mini.toml"));
    let mut command = Command::new("nohup");
    command.current_dir(scratch.get_path("")).arg(env!("CARGO_BIN_EXE_pto-cosim"));
    command.args([
        "run", "--config", &config, "--time", "1h", "--jobs", "1", "--test", "random-*", "--out", "out",
    ]);
    let mut soak = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let count_tests =
        || std::fs::read_to_string(scratch.get_path("out/tests.jsonl")).map_or(0, |log| log.lines().count());
    let send_signal = |signal: &str, pid: u32| {
        CommandOutput::capture(Command::new("kill").args([signal, &pid.to_string()])).assert_status(0)
    };
    crate::interruption::wait_until("the first test", || count_tests() > 0);
    send_signal("-HUP", soak.id());
    let count_at_signal = count_tests();
    crate::interruption::wait_until("more tests", || {
        assert_eq!(soak.try_wait().unwrap(), None);
        count_tests() > count_at_signal + 20
    });
    send_signal("-TERM", soak.id());
    assert_eq!(soak.wait().unwrap().code(), Some(2));
}
