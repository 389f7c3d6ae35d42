//! `unit gen` and `unit check`.

use crate::common::{CommandOutput, ScratchDirectory};

const MULTIPLY: &str = "--op TMUL --type FP16";

fn run_unit(scratch: &ScratchDirectory, arguments: &str) -> CommandOutput {
    scratch.run_cli(&["unit"].into_iter().chain(arguments.split_whitespace()).collect::<Vec<_>>())
}

fn check_text(text: &str, arguments: &str) -> CommandOutput {
    let scratch = ScratchDirectory::new();
    scratch.write_file("results", text);
    run_unit(&scratch, &format!("check results {arguments}"))
}

#[test]
fn checks_what_it_generates_in_each_format() {
    let scratch = ScratchDirectory::new();
    for format in ["testfloat", "readmemh", "csv"] {
        let options = format!("--op TFMA --type BF16 --cases 3000 --format {format}");
        let printed = run_unit(&scratch, &format!("gen {options} --rounding RUP")).assert_status(0).stdout;
        run_unit(&scratch, &format!("gen {options} --rounding RUP --out cases")).assert_status(0);
        assert_eq!(scratch.read_file("cases"), printed);
        run_unit(&scratch, &format!("check {options} --rounding RUP cases"))
            .assert_status(0)
            .assert_last_line("3000 passed, 0 failed");
        assert_ne!(run_unit(&scratch, &format!("check {options} --rounding RDN cases")).status, Some(0));
    }
}

#[test]
fn writes_fields_and_flags_in_testfloat_order() {
    let scratch = ScratchDirectory::new();
    let lines = run_unit(&scratch, "gen --op TRECIP --type FP16 --exhaustive").assert_status(0).stdout;
    let lines: Vec<_> = lines.lines().collect();
    assert_eq!(lines.len(), 1 << 16);
    let expected = ["0000 7C00 08", "0001 7C00 05", "4200 3555 01", "7BFF 0100 03", "7C01 7E00 10"];
    assert_eq!([0, 1, 0x4200, 0x7bff, 0x7c01].map(|index| lines[index]), expected);
    run_unit(&scratch, "gen --op TMUL --type FP32 --exhaustive").assert_status(2).assert_contains("has 64");
}

#[test]
fn reports_each_kind_of_mismatch_with_its_line() {
    let text = "3C00 4000 4000 00\n0001 3800 0000 01\n4000 4000 4401 00\n4000 4000 44x0 00\n";
    check_text(text, MULTIPLY)
        .assert_status(1)
        .assert_contains("FAIL results:2: flags")
        .assert_contains("TMUL FP16 RNE of 0x0001 (5.9604645e-8), 0x3800 (0.5)")
        .assert_contains("expected  0x0000 (0.0), flags UF NX")
        .assert_contains("FAIL results:3: element")
        .assert_contains("FAIL results:4: `44x0` has unknown (x or z) bits")
        .assert_last_line("1 passed, 3 failed");
}

#[test]
fn weakens_a_check_only_on_request_and_lists_it() {
    let other_nan = "7C00 0000 FE00 10\n";
    check_text(other_nan, MULTIPLY).assert_status(1).assert_contains("see --any-nan");
    check_text(other_nan, &format!("{MULTIPLY} --any-nan"))
        .assert_status(0)
        .assert_contains("Not checked: the sign");
    check_text("7C00 0000 7C01 10\n", &format!("{MULTIPLY} --any-nan")).assert_status(1);
    let options = format!("{MULTIPLY} --ignore-flags UF");
    check_text("0001 3800 0000 01\n", &options).assert_status(0).assert_contains("Not checked: the flags UF");
    let (saturated, convert) = ("7BFF 7F 10\n", "--op TCVT --type FP16 --to S8");
    check_text(saturated, convert).assert_status(1);
    check_text(saturated, &format!("{convert} --model float_to_int=saturate")).assert_status(0);
}

#[test]
fn reads_files_as_simulators_and_editors_save_them() {
    check_text("\u{feff}3c00 4000 4000 00\r\n\r\n4000\t4000  4400 00", MULTIPLY)
        .assert_last_line("2 passed, 0 failed");
    let memory = "// 0x00000000\n@0\n3c004000400000\n@1 4000_4000_4400_00 // note\n";
    check_text(memory, &format!("{MULTIPLY} --format readmemh")).assert_last_line("2 passed, 0 failed");
    let table =
        "\u{feff}Operation,type,operand0,operand1,result,flags\r\n\r\ntadd,s8,0x01,0x02,0x04,\"none\"\r\n";
    check_text(table, "--format csv").assert_status(1).assert_contains("FAIL results:3: element");
}

#[test]
fn rejects_empty_truncated_or_malformed_files() {
    let header = "operation,type,operand0,operand1,result,flags\n";
    for (text, options, message) in [
        ("// nothing\n", MULTIPLY, "nothing was compared"),
        ("3C00 4000 4000 00\n", "--op TMUL --type FP16 --cases 2", "has 1 cases, and --cases is 2"),
        ("3C00 4000 4000 00\n3C00 4000 40", MULTIPLY, "results:2: expected 4 fields"),
        ("3C00 4000 4000 0", MULTIPLY, "results:1: expected 2 hexadecimal digits"),
        ("3C00 4000 4000 20", MULTIPLY, "at most 5 bits"),
        ("3C00 4000 4000 00\r3C00 4000 4000 00\r", MULTIPLY, "CR alone"),
        ("01 00 00 00\n", "--op TDIV --type U8", "results:1: the operands are illegal"),
        ("", "--op TCVT --type FP32", "give it with --to"),
        ("", "--op TMAX --type FP32 --rounding RTZ", "takes no rounding mode"),
        ("", "--op TROWSUM --type FP32", "not an elementwise operation"),
        (&format!("{header}TADD,S8,0x01,0x02,,\n"), "--format csv", "results:2: the row has no result"),
        (&format!("{header}TADD,S8,1,0x02,0x03,none\n"), "--format csv", "column `operand0`"),
        (&header.replace(',', ";"), "--format csv", "separated by commas"),
    ] {
        check_text(text, options).assert_status(2).assert_contains(message);
    }
}

#[test]
fn checks_a_dot_product_in_each_accumulation_mode() {
    // 2^24 + 1 * 1 + 1 * 1: each step alone is a tie that rounds down, and their exact sum is representable.
    let (operands, function) = ("3C00 3C00 38 38 4B800000", "--op TMATMUL.K2.E4M3 --type FP16");
    let grouped = format!("{function} --model accumulation=grouped:2");
    check_text(&format!("{operands} 4B800000 01\n"), function).assert_status(0);
    check_text(&format!("{operands} 4B800001 00\n"), function).assert_status(1);
    check_text(&format!("{operands} 4B800001 00\n"), &grouped).assert_status(0);
    // -1 * 7 + 2 * -8 + 3 * 1 + 100
    check_text("F 2 3 7 8 1 00000064 00000050 00\n", "--op TMATMUL.K3 --type S4X2").assert_status(0);
    check_text("", "--op TMATMUL.K65 --type FP16").assert_status(2).assert_contains("K from 1 to 64");
}
