//! Building a user's DUT, and the build cache.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path};
use std::os::unix::fs::PermissionsExt;

fn create_mini_project() -> ScratchDirectory {
    let scratch = ScratchDirectory::new();
    scratch.copy_directory("examples/mini", "my design");
    scratch
}

fn create_replay_command(scratch: &ScratchDirectory, extra_args: &[&str]) -> std::process::Command {
    scratch.create_command(
        &[
            &[
                "replay",
                &get_repo_path("tests/designs/program.s"),
                "--rtl",
                "my design",
                "--top",
                "mini_core",
                "--no-waves",
            ],
            extra_args,
        ]
        .concat(),
    )
}

fn run_replay(scratch: &ScratchDirectory, extra_args: &[&str]) -> CommandOutput {
    CommandOutput::capture(&mut create_replay_command(scratch, extra_args))
}

#[test]
fn changed_include_triggers_a_rebuild_regardless_of_timestamp() {
    let scratch = create_mini_project();
    scratch.replace_text("my design/mini_core.sv", "assign contract_o = 8'd1;", "`include \"version.svh\"");
    scratch.write_file("my design/include/version.svh", "assign contract_o = 8'd1;\n");
    scratch.replace_text("my design/mini.f", "+incdir+include", "+incdir+early+include");
    scratch.write_file("my design/early/.keep", "");
    run_replay(&scratch, &[]).assert_status(0);
    assert!(!run_replay(&scratch, &[]).assert_status(0).stderr.contains("Building"));
    scratch.replace_text("my design/include/version.svh", "8'd1", "8'd2");
    run_replay(&scratch, &[]).assert_status(1).assert_contains("contract_o");
    // A new file that shadows the include also triggers a rebuild.
    scratch.write_file("my design/early/version.svh", "assign contract_o = 8'd1;\n");
    run_replay(&scratch, &[]).assert_status(0);
}

#[test]
fn two_versions_of_a_design_stay_in_the_cache_together() {
    let versions = ["// one", "// two"].map(|comment| {
        let scratch = create_mini_project();
        scratch.replace_text("my design/mini_alu.sv", "endmodule", &format!("endmodule {comment}"));
        run_replay(&scratch, &[]).assert_status(0);
        scratch
    });
    assert!(
        versions.iter().all(|scratch| !run_replay(scratch, &[]).assert_status(0).stderr.contains("Building"))
    );
}

#[test]
fn port_mismatches_are_reported_before_compilation() {
    let scratch = create_mini_project();
    scratch.replace_text("my design/mini_core.sv", "[7:0]   cmd_tag_i", "[8:0]   cmd_tag_i");
    scratch.write_file(
        "my design/mini_core.sv",
        scratch.read_file("my design/mini_core.sv").replace("ret_flags_o", "flags_o"),
    );
    // This mock compiler succeeds for `--version` and fails for all other arguments.
    scratch.write_file("c++", "#!/bin/sh\n[ \"$1\" = --version ]\n");
    std::fs::set_permissions(scratch.get_path("c++"), PermissionsExt::from_mode(0o755)).unwrap();
    let output =
        CommandOutput::capture(create_replay_command(&scratch, &[]).env("CXX", "./c++")).assert_status(2);
    output
        .assert_contains("cmd_tag_i has width 9, and must have 8")
        .assert_contains("ret_flags_o is missing");
}

#[test]
fn verilators_errors_are_shown_and_its_warnings_do_not_stop_a_run() {
    let scratch = create_mini_project();
    let source_with_warnings = "logic [3:0] narrow = `WIDE; logic [7:0] table_q[24];\n\
                  always_ff @(posedge clk_i) for (int i = 0; i < 24; i++) table_q[i] <= cmd_tag_i;\n\
                  initial if (Magic != 7) $fatal;\nendmodule";
    scratch.replace_text("my design/mini_core.sv", "endmodule", source_with_warnings);
    scratch.replace_text(
        "my design/mini_core.sv",
        "module mini_core (",
        "module mini_core #(parameter int Magic = 0) (",
    );
    run_replay(&scratch, &[]).assert_status(2).assert_contains("%Error").assert_contains("mini_core.sv:");
    scratch.write_file("design.toml", "[design]\ndefines = [\"WIDE=8'hff\"]\nparameters = { Magic = 7 }\n");
    run_replay(&scratch, &["--config", "design.toml"]).assert_status(0);
}

#[test]
fn missing_tool_error_names_the_package() {
    let scratch = create_mini_project();
    for (variable, package) in [("VERILATOR", "apt-get install verilator"), ("CXX", "apt-get install g++")] {
        CommandOutput::capture(create_replay_command(&scratch, &[]).env(variable, "no-such-program"))
            .assert_status(2)
            .assert_contains(package);
    }
}

#[test]
fn cache_handles_concurrency_corruption_and_unsafe_permissions() {
    let scratch = create_mini_project();
    let run = || {
        CommandOutput::capture(
            create_replay_command(&scratch, &[]).env("PTO_COSIM_CACHE", scratch.get_path("my cache")),
        )
    };
    let builds = std::thread::scope(|scope| {
        [scope.spawn(run), scope.spawn(run)].map(|run| run.join().unwrap().assert_status(0))
    });
    assert_eq!(builds.iter().filter(|output| output.stderr.contains("Building")).count(), 1);

    let is_library = |name: &String| {
        std::fs::read(scratch.get_path(name)).is_ok_and(|elf| elf.starts_with(b"\x7fELF") && elf[16] == 3)
    };
    let library = scratch.list_directory("my cache/v1").into_iter().find(is_library).unwrap();
    scratch.write_file(&library, "damaged");
    run().assert_status(0).assert_contains("Building");

    std::fs::set_permissions(scratch.get_path("my cache/v1"), PermissionsExt::from_mode(0o777)).unwrap();
    run().assert_status(2).assert_contains("owned by you with mode 700");
}

#[test]
fn toml_errors_report_their_line() {
    let scratch = create_mini_project();
    for (text, cause) in [("[design]\ntpo = \"x\"\n", "tpo"), ("\u{feff}[ulps]\r\nTEXXP = 2\r\n", "TEXXP")] {
        scratch.write_file("design.toml", text);
        run_replay(&scratch, &["--config", "design.toml"])
            .assert_status(2)
            .assert_contains("design.toml")
            .assert_contains("line 2")
            .assert_contains(cause);
    }
}

#[test]
fn every_beat_width_passes_and_skipped_checks_are_reported() {
    let (list, config) = (get_repo_path("tests/designs/faulty.f"), get_repo_path("examples/mini/mini.toml"));
    for beat in ["Beat=16", "Beat=64", "Beat=128"] {
        let run = [
            "run",
            "--config",
            &config,
            "--rtl",
            &list,
            "--top",
            "wide_core",
            "-G",
            beat,
            "--tests",
            "20",
            "--no-waves",
        ];
        ScratchDirectory::new()
            .run_cli(&run)
            .assert_status(0)
            .assert_contains("ports: decoded fields")
            .assert_contains("ports: read-back");
    }
}

#[test]
fn rejects_oversized_files_without_reading_them() {
    let scratch = ScratchDirectory::new();
    std::fs::File::create(scratch.get_path("huge")).unwrap().set_len(1 << 31).unwrap();
    for command in [
        &["replay", "huge", "--model-only"][..],
        &["run", "--rtl", "huge"],
        &["run", "--config", "huge"],
        &["asm", "huge"],
    ] {
        scratch.run_cli(command).assert_status(2).assert_contains("huge: the input exceeds the size limit");
    }
}
