//! File lists: the DUT is built from the same sources and options as with `verilator -f`.

use crate::common::{CommandOutput, ScratchDirectory, get_repo_path};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

const CONTRACT_ASSIGNMENT: &str = "assign contract_o = 8'd1;";

fn get_verilator() -> String {
    std::env::var("VERILATOR").ok().filter(|name| !name.is_empty()).unwrap_or("verilator".into())
}

fn write_script(scratch: &ScratchDirectory, name: &str, body: &str) {
    scratch.write_file(name, format!("#!/usr/bin/env bash\n{body}\n"));
    std::fs::set_permissions(scratch.get_path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

/// Copies `examples/mini` to `dut`, with `statements` in place of the assignment of `contract_o`. A replay
/// passes only if they drive that port to 1.
fn create_design(statements: &str) -> ScratchDirectory {
    let scratch = ScratchDirectory::new();
    scratch.copy_directory("examples/mini", "dut");
    scratch.replace_text("dut/mini_core.sv", CONTRACT_ASSIGNMENT, statements);
    scratch
}

fn create_replay_command(scratch: &ScratchDirectory, list: &str, options: &[&str]) -> Command {
    let program = get_repo_path("tests/designs/program.s");
    scratch.create_command(
        &[&["replay", &program, "--no-waves", "--shrink-time", "0", "--rtl", list], options].concat(),
    )
}

fn replay_list(scratch: &ScratchDirectory, list: &str, options: &[&str]) -> CommandOutput {
    CommandOutput::capture(&mut create_replay_command(scratch, list, options))
}

#[test]
fn the_preprocessed_design_equals_that_of_verilator_f() {
    let scratch = ScratchDirectory::new();
    scratch.write_file(
        "top.sv",
        "`include \"config.svh\"\n`ifdef A\nA is `A\n`endif\n`ifdef B\nB is `B\n`endif\n",
    );
    for directory in [".", "site", "ip", "sub", "sub/ip"] {
        scratch.write_file(&format!("{directory}/config.svh"), format!("config of {directory}\n"));
    }
    for name in ["unit.sv", "sub/unit.sv", "z_lib.sv", "a_lib.sv", "ip/searched.sv", "with space.sv"] {
        scratch.write_file(name, format!("text of {name}\n"));
    }
    scratch.write_file("one.sv", "`undef A\n`define A 1\n");
    scratch.write_file("two.sv", "`undef A\n`define A 2\n");
    scratch.write_file("sub/target", "text of the link's target\n");
    symlink("sub/target", scratch.get_path("link.sv")).unwrap();
    scratch.write_file("ip.f", "+incdir+ip +define+A=nested top.sv");
    scratch.write_file("sub/more.vc", "+incdir+ip unit.sv");
    // This Verilator preprocesses what the binary asks it to compile, and then fails the build.
    let wrapper = r#"case $1 in --version | --getenv) exec "$REAL_VERILATOR" "$@" ;; esac
        [ -e actual.txt ] || "$REAL_VERILATOR" -E -P "${@:2}" >actual.txt
        exit 1"#;
    write_script(&scratch, "wrapper", wrapper);

    let lists: [&[u8]; 14] = [
        b"+incdir+site -f ip.f",
        b"-y site +define+A=outer -f ip.f",
        b"-f ip.f -Isite -DA=last",
        b"-v z_lib.sv -v ./a_lib.sv top.sv unit.sv",
        br#"+define+A="0" +define+B=\"text\" top.sv"#,
        br#"+define+A=$clog2(2)+B=8'hff top.sv"#,
        br#"-DA='"x y"' "-DB=\"$HOME\" + 1" top.sv"#,
        b"+define+A+B=2 -UA +incdir+missing top.sv // caf\xe9\r\n  # unit.sv\r\n",
        b"-f sub/more.vc top.sv",
        b"-F sub/more.vc top.sv",
        b"one.sv two.sv one.sv top.sv",
        b"+incdir+ip searched.sv unit link.sv",
        b"with\\ space.sv /* a\nb */ sub//unit.sv ${SUB}/unit.sv",
        b"--timescale 1ns/1ps -CFLAGS \"-DA=1 -O2\" --Mdir out --x-assign 0 -j 2 --top-module top top.sv",
    ];
    for list in lists {
        scratch.write_file("case.f", list);
        let mut verilator = Command::new(get_verilator());
        verilator.current_dir(scratch.get_path("")).env("SUB", "sub").args([
            "-E",
            "-P",
            "-Wno-fatal",
            "-f",
            "case.f",
        ]);
        let expected = CommandOutput::capture(&mut verilator).assert_status(0).stdout;
        let mut command = create_replay_command(&scratch, "case.f", &[]);
        command.env("VERILATOR", "./wrapper").env("REAL_VERILATOR", get_verilator());
        let output = CommandOutput::capture(command.env("SUB", "sub").env("clog2", "9")).assert_status(2);
        let context = format!("{}\n{}", String::from_utf8_lossy(list), output.stderr);
        assert!(!expected.trim().is_empty() && scratch.get_path("actual.txt").exists(), "{context}");
        assert_eq!(scratch.read_file("actual.txt"), expected, "{context}");
        std::fs::remove_file(scratch.get_path("actual.txt")).unwrap();
    }
}

#[test]
fn a_source_has_priority_over_an_earlier_library() {
    let scratch = create_design("version u_version (contract_o);");
    scratch.write_file("dut/old.sv", "module version (output [7:0] o); assign o = 1; endmodule\n");
    scratch.write_file("dut/new.sv", "module version (output [7:0] o); assign o = 2; endmodule\n");
    scratch.write_file("dut/top.f", "-v old.sv new.sv -f mini.f --top-module mini_core");
    replay_list(&scratch, "dut/top.f", &[]).assert_status(1).assert_contains("contract_o");
}

#[test]
fn lists_from_fusesoc_and_other_simulators_build_with_any_locale_and_compiler_launcher() {
    let scratch = create_design("assign contract_o = 8'(`VERSION);");
    scratch.write_file("dut/tb.cpp", "#include \"Vmini_core.h\"\nint main() { Vmini_core dut; }\n");
    scratch.write_file("dut/types.sv", "typedef enum {First, Second} order_e;\n");
    let list = "--Mdir . --cc --exe --build -j 4 -o sim --prefix Vtop --trace --threads 2 --hierarchical --timing\n\
                --lint-only --no-assert --x-initial fast -CFLAGS -Iinclude -LDFLAGS \"-lno_such_library\" tb.cpp\n\
                -full64 -sverilog +v2k -debug_access+all -timescale=1ns/1ps -assert svaext -l vcs.log\n\
                -64bit -access +rwc -incdir include -define VERSION=1\n\
                types.sv//shared types\n-f mini.f types.sv --top-module mini_core\n";
    scratch.write_file("dut/core.vc", list);
    write_script(&scratch, "launcher", "exec \"$@\"");
    let mut command = create_replay_command(&scratch, "dut/core.vc", &[]);
    let output = CommandOutput::capture(command.env("LC_ALL", "xx_XX.UTF-8").env("CXX", "./launcher c++"))
        .assert_status(0);
    output
        .assert_contains("--threads 2, --hierarchical")
        .assert_contains("--no-assert")
        .assert_contains("-full64")
        .assert_contains("-access +rwc");
    replay_list(&scratch, "dut/core.vc", &["--top", "absent_core"])
        .assert_status(2)
        .assert_contains("absent_core");
}

#[test]
fn unsupported_and_unknown_options_are_rejected_by_name() {
    let scratch = create_design("initial #5 $display(\"late\");\nassign contract_o = 8'd1;");
    for (option, expected) in [("--timing", "--timing is not supported"), ("+bogus", "unknown option +bogus")]
    {
        scratch.write_file("dut/top.f", format!("-f mini.f --top-module mini_core\n{option}"));
        replay_list(&scratch, "dut/top.f", &[])
            .assert_status(2)
            .assert_contains(&format!("top.f:2: {expected}"));
    }
}

#[test]
fn an_ambiguous_file_name_is_an_error_that_names_both_files() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("dut/top.f", "+incdir+include\ncore.sv");
    for name in ["core.sv", "dut/core.sv", "dut/include/core.sv"] {
        scratch.write_file(name, format!("// {name}"));
    }
    let root = scratch.get_path("").canonicalize().unwrap();
    for (list, other_file) in [("dut/top.f", "core.sv"), ("dut", "dut/include/core.sv")] {
        let output = replay_list(&scratch, list, &[])
            .assert_status(2)
            .assert_contains("top.f:2: `core.sv` is ambiguous");
        output
            .assert_contains(root.join("dut/core.sv").to_str().unwrap())
            .assert_contains(root.join(other_file).to_str().unwrap());
    }
}

#[test]
fn wide_parameters_and_a_waived_array_loop_are_compiled_correctly() {
    let statements = "logic [7:0] table_q[24];
        always_ff @(posedge clk_i) for (int i = 0; i < 24; i++) table_q[i] <= 8'(i);
        always_ff @(posedge clk_i) if (rst_ni && cmd_valid_i && table_q[cmd_tag_i % 16] != cmd_tag_i % 16) $fatal;
        assign contract_o = 8'(A == 64'h80000000 && B == -64'sd5000000000 && C == 64'hffffffffffffffff);";
    let scratch = create_design(statements);
    scratch.replace_text(
        "dut/mini_core.sv",
        "mini_core (",
        "mini_core #(parameter logic [63:0] A = 0, B = 0, C = 0) (",
    );
    scratch.write_file("dut/top.f", "-Wno-BLKLOOPINIT -Wno-lint -GA=1 -f mini.f --top-module mini_core");
    scratch.write_file("design.toml", "[design]\nparameters = { A = 2147483648, B = -5000000000, C = 1 }\n");
    replay_list(&scratch, "dut/top.f", &["--config", "design.toml", "-G", "C=18446744073709551615"])
        .assert_status(0);
}

#[test]
fn dpi_code_gets_its_flags_and_is_rebuilt_when_a_header_or_a_library_changes() {
    let statements = "import \"DPI-C\" pure function byte get_version();\nassign contract_o = get_version();";
    let scratch = create_design(statements);
    let dpi_text = "#include \"Vmini_core__Dpi.h\"\n#include \"design.h\"\nextern \"C\" int get_offset();\n\
                    char get_version() { return FROM_FLAG + FROM_HEADER + get_offset(); }\n";
    scratch.write_file("dut/dpi.c", dpi_text);
    scratch.write_file(
        "dut/tb.cpp",
        "#include \"Vother_top.h\"\nint main() { return Vother_top().other_port; }\n",
    );
    scratch.write_file("dut/headers/design.h", "#define FROM_HEADER 20\n");
    let build_library = |offset: i32| {
        scratch.write_file(
            "dut/lib/offset.cpp",
            format!("extern \"C\" int get_offset() {{ return {offset}; }}\n"),
        );
        let mut compiler = Command::new("c++");
        compiler.current_dir(scratch.get_path("dut/lib")).args([
            "-shared",
            "-fPIC",
            "-o",
            "liboffset.so",
            "offset.cpp",
        ]);
        CommandOutput::capture(&mut compiler).assert_status(0);
    };
    build_library(-29);
    let list = "-f mini.f --top-module mini_core dpi.c tb.cpp -CFLAGS \"-DFROM_FLAG=10 -Iearly -isystem ../headers\"\n\
                -LDFLAGS -Llib -LDFLAGS -loffset";
    scratch.write_file("dut/top.f", list);
    let replay = || replay_list(&scratch, "dut/top.f", &[]);
    replay().assert_status(0).assert_contains("tb.cpp: the design calls no DPI function");
    assert!(!replay().assert_status(0).stderr.contains("Building"));
    scratch.replace_text("dut/headers/design.h", "20", "21");
    replay().assert_status(1).assert_contains("contract_o");
    build_library(-30);
    replay().assert_status(0).assert_contains("Building");
    scratch.write_file("dut/early/design.h", "#error this header has priority\n");
    replay().assert_status(2).assert_contains("this header has priority");
}

#[test]
fn the_decoder_sweep_ignores_the_top_and_the_parameters_of_the_core() {
    let scratch = ScratchDirectory::new();
    scratch.copy_directory("rtl", "dut");
    let list = scratch.list_directory("dut").into_iter().find(|name| name.ends_with(".f")).unwrap();
    scratch.write_file(&list, scratch.read_file(&list) + "\n--top-module pto_core -GCoreOnly=1\n");
    scratch.run_cli(&["sweep", "--rtl", "dut", "--sample", "10", "--no-waves"]).assert_status(0);
    scratch.run_cli(&["build", "--rtl", "dut", "--out", "out"]).assert_status(2).assert_contains("CoreOnly");
}

#[test]
fn an_old_verilator_is_rejected_with_installation_advice() {
    let scratch = create_design(CONTRACT_ASSIGNMENT);
    for version in ["4.038", "5.004"] {
        write_script(&scratch, "old", &format!("echo 'Verilator {version} 2022-12-14 rev v{version}'"));
        let mut setup = Command::new(get_repo_path("scripts/setup"));
        setup.arg(format!("{}:verilator", scratch.get_path("old").display()));
        for command in [&mut setup, create_replay_command(&scratch, "dut", &[]).env("VERILATOR", "./old")] {
            CommandOutput::capture(command)
                .assert_status(2)
                .assert_contains(version)
                .assert_contains("5.006 or later")
                .assert_contains("conda-forge");
        }
    }
}
