//! `asm` and `disasm` through the binary, and the manual's examples of both file formats.

use crate::common::{CommandOutput, ScratchDirectory};
use std::fs::{self, File};

const PROGRAM: &str = "BSTART.TEPL 0, 18, FP16; C.B.DIMI 128, ->lb2\r\n.insn 0x00000005\r\nL.BSTOP\r\n";
const WORDS: &str = "0x21219181\n0xa03c\n0x00000005\n0x000000010000000f\n";
const TEXT: &str = "BSTART.SFU TEXP, FP16\nC.B.DIMI 128, ->lb2\nadd zero, zero.sw, ->zero\nL.BSTOP\n";

/// Returns the first code block of `page` that is tagged with `language`.
fn extract_code_block<'a>(page: &'a str, language: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn assembly_round_trips_through_hex_words() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("a b.s", PROGRAM);
    scratch.run_cli(&["asm", "a b.s", "--out", "words"]).assert_status(0);
    assert_eq!(scratch.read_file("words"), WORDS);
    scratch.write_file("bare", WORDS.replace("0x", "").replace('\n', ", "));
    for input in ["words", "bare"] {
        CommandOutput::capture(
            scratch.create_command(&["disasm"]).stdin(File::open(scratch.get_path(input)).unwrap()),
        )
        .assert_status(0)
        .assert_contains(TEXT);
    }
}

#[test]
fn assembly_round_trips_through_machine_code() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("a.s", PROGRAM);
    scratch.run_cli(&["asm", "a.s", "--format", "binary", "-o", "code"]).assert_status(0);
    let code = fs::read(scratch.get_path("code")).unwrap();
    assert_eq!(code, [0x81, 0x91, 0x21, 0x21, 0x3c, 0xa0, 5, 0, 0, 0, 0xf, 0, 0, 0, 1, 0, 0, 0]);
    scratch.run_cli(&["disasm", "--binary", "--words", "code", "-o", "listing.s"]).assert_status(0);
    assert!(scratch.read_file("listing.s").ends_with("# 00000a: 0x000000010000000f\n"));
    scratch.run_cli(&["asm", "listing.s"]).assert_status(0).assert_contains(WORDS);
    scratch.run_cli(&["disasm", "code"]).assert_status(2).assert_contains("--binary");
    scratch.write_file("code", &code[..17]);
    scratch.run_cli(&["disasm", "--binary", "code"]).assert_status(2).assert_contains("byte 10 is truncated");
}

#[test]
fn invalid_input_reports_its_location_and_writes_no_output() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("a.s", "BSTOP\nB.IOT t#0, mask=1111\n");
    scratch
        .run_cli(&["asm", "a.s", "-o", "words"])
        .assert_status(2)
        .assert_contains("a.s:2:7: expected a tile");
    assert!(!scratch.get_path("words").exists());
    scratch.write_file("words", "0x0800\n0x0800 0x123\n");
    scratch.run_cli(&["disasm", "words"]).assert_status(2).assert_contains("words:2:8:");
    scratch.write_file("a.s", "BSTOP");
    scratch.run_cli(&["asm", "a.s", "-o", "./a.s"]).assert_status(2).assert_contains("also the input");
    scratch.run_cli(&["asm", "missing.s"]).assert_status(2).assert_contains("cannot read missing.s");
}

#[test]
fn the_manuals_examples_replay_and_export() {
    let scratch = ScratchDirectory::new();
    scratch.write_file("add.csv", extract_code_block(include_str!("../../docs/vectors.md"), "csv"));
    scratch.write_file("tests.s", extract_code_block(include_str!("../../docs/assembly.md"), "asm"));
    scratch.run_cli(&["asm", "tests.s"]).assert_status(2).assert_contains("--format csv");
    scratch.run_cli(&["asm", "tests.s", "--format", "csv", "-o", "exported.csv"]).assert_status(0);
    assert!(scratch.read_file("exported.csv").contains("negate,data,2,U#1[0],0xc0800000 0xc1000000,"));
    let replay = ["replay", "--model-only", "add.csv", "tests.s", "exported.csv"];
    scratch.run_cli(&replay).assert_status(0).assert_last_line("5 passed, 0 failed");
    scratch.replace_text("tests.s", "-1.5 2", "-1.5 3");
    scratch
        .run_cli(&replay)
        .assert_status(1)
        .assert_contains("tests.s:9:")
        .assert_last_line("4 passed, 1 failed");
    scratch.run_cli(&["asm", "tests.s", "--format", "csv"]).assert_status(2).assert_contains("tests.s:9:");
}

#[test]
fn llvm_aliases_are_assembled() {
    let scratch = ScratchDirectory::new();
    for (text, expected) in [
        ("B.DATR BF16, Zero, RNONE, NOSAT", "0x00501023"),
        ("B.DATR FP16, byte0, Max, RNONE, NOSAT", "0x08401023"),
        ("B.DATR normal, FP32, Zero, cmode2, rmode3, nosat", "0x40119023"),
        ("BSTART.TEPL 32, FP32", "0x0a019181"),
        ("BSTART.CUBE TMATMULMX, E4M3", "0x38431181"),
        ("BSTART.CUBE TGEMV.ACC, FP32", "0x09231181"),
        ("BSTART.TLSU MGATHER.CAS, FP32", "0x08811181"),
        ("BSTART.TLSU 13, FP32", "0x08d11181"),
    ] {
        scratch.write_file("a.s", text);
        scratch.run_cli(&["asm", "a.s"]).assert_status(0).assert_last_line(expected);
    }
    for text in [
        "B.DATR FP32, cmode6",
        "B.DATR FP32, rmode8",
        "BSTART.TEPL 128, FP32",
        "BSTART.TEPL 5, FP32",
        "BSTART.CUBE TLOAD, FP32",
        "BSTART.TLSU TMATMUL, FP32",
    ] {
        scratch.write_file("a.s", text);
        scratch.run_cli(&["asm", "a.s"]).assert_status(2).assert_contains("a.s:1:");
    }
}

#[test]
fn object_files_are_not_disassembled_as_commands() {
    let scratch = ScratchDirectory::new();
    let pe_file = [&b"MZ"[..], &[0; 0x3a], b"\x40\0\0\0PE\0\0"].concat();
    for (header, format) in [
        (&b"\x7fELF\x02\x01\x01\0"[..], "an ELF file"),
        (b"!<arch>\n", "an archive"),
        (b"BC\xc0\xde", "LLVM bitcode"),
        (b"\xcf\xfa\xed\xfe", "a Mach-O file"),
        (&pe_file, "a PE file"),
    ] {
        scratch.write_file("a.o", [header, &[0; 56]].concat());
        let output = scratch
            .run_cli(&["disasm", "--binary", "a.o"])
            .assert_status(2)
            .assert_contains(format)
            .assert_contains("objcopy");
        assert_eq!(output.stdout, "");
    }
}
