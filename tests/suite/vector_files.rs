//! Vector files: spreadsheet and editor variants, writer round trips, and detection of skipped expectations.

use crate::assembler::create_seeded_config;
use proptest::prelude::*;
use pto_cosim::model::{Model, Step};
use pto_cosim::timing_config::TimingConfig;
use pto_cosim::vector::{self, Error, ErrorKind, MAX_LINE_BYTES, Test, Writer};
use std::ops::ControlFlow;
use std::path::Path;

const ADD_CSV: &str = "\
test,kind,pe,at,value,note
add,map,,0x0,0x1000 rw,
add,mem,,0x0,0x00000019 0xffffffff,
add,insn,,,0xc8011181,BSTART.TLOAD U32
add,insn,,,0x00bc,C.B.DIMI 2 ->lb0
add,insn,,,0x0008ee13,B.IOT mask=1111 last ->T<128B>
add,insn,,,0xc8019181,BSTART.VEC TADD U32
add,insn,,,0x00bc,C.B.DIMI 2 ->lb0
add,insn,,,0x0008ce93,B.IOT T#1 T#1 mask=1111 last ->U<128B>
add,insn,,,0x00000001,BSTOP
add,tile,,U#1,type=U32 layout=ND shape=16x2 valid=1x2 bytes=128 mask=1111,
add,data,,U#1[0],0x00000032 0xfffffffe,
add,flags,,,none,
";

/// Covers every row kind, with values that differ between PEs and rows too long for one cell.
const ALL_KINDS_ASSEMBLY: &str = "\
.map 0 0x8000 rw; .mem 0 U16 0..8191; .gpr a0 0 2 4 6; .gpr pe0 pe2 a1 8; .gpr a2 0x7ffe
BSTART.TLOAD U16; B.DIM LB0, 1500; B.DIM LB2, 2048; B.IOR a0; B.IOT mask=1111, last, ->t<4KB>
BSTART.VEC TNOT, U16; B.DATR Max; B.DIM LB0, 1500; B.DIM LB2, 2048; B.IOT t#1, mask=1100, last, ->u<4KB>
BSTART.TSTORE U16; B.IOR a1; B.IOT u#1, mask=1000, last
BSTART.TSTORE U16; B.IOR a2; B.IOT u#1, mask=1000, last; BSTOP; .fault DataPage 0x8000
.abort; .release T#1; .reset; .stored 8 U16 -1 -2
";

fn parse_file(name: &str, text: impl AsRef<[u8]>) -> Result<Vec<Test>, Error> {
    vector::parse_tests(Path::new(name), text.as_ref())
}

/// Runs the tests in `text` on the model, and returns their stimulus steps.
fn run_file(name: &str, text: impl AsRef<[u8]>) -> Result<Vec<Step>, Error> {
    let mut steps = Vec::new();
    for test in parse_file(name, text)? {
        test.run(&mut Model::new(), &mut |_, _, _| ControlFlow::Continue(()))?;
        steps.extend(test.iter_steps().cloned());
    }
    Ok(steps)
}

fn record_test(name: &str, timing_config: Option<TimingConfig>, test: &Test) -> String {
    let mut writer = Writer::new(Vec::new()).unwrap();
    writer.begin_test(name, timing_config).unwrap();
    let mut observer = |step: &_, retire: &_, model: &_| {
        writer.write_step(step, retire, model).unwrap();
        ControlFlow::Continue(())
    };
    test.run(&mut Model::new(), &mut observer).unwrap();
    writer.write_mismatch("element", Some(1), "T#1[0][0]", "-1", "=2+2", "two\nlines").unwrap();
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

fn map_rows(text: &str, transform: impl Fn(Vec<&str>) -> String) -> String {
    text.lines().map(|line| transform(line.split(',').collect()) + "\n").collect()
}

fn gen_format_variants(text: &str) -> Vec<Vec<u8>> {
    let mut variants = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace(',', ";"),
        text.replace(',', "\t"),
        text.replace(',', " \u{a0}, "),
        text.replace('\n', "\n\n,,,,,\n# a comment\n"),
        text.replace("BSTOP", "\"ends\nthe \"\"block\"\", at last\""),
        text.replace("TADD U32", "TADD, U32"),
        text.to_uppercase(),
        text.to_lowercase(),
        text.trim_end().to_owned(),
        format!("sep=,\n\"Vectors, by kind\n,,,\n{text}"),
        map_rows(text, |cells| format!("\"{}\"", cells.join("\",\""))),
        map_rows(text, |cells| cells.into_iter().rev().collect::<Vec<_>>().join(",")),
        map_rows(text, |cells| format!("extra,{},,", cells.join(","))),
    ]
    .map(String::into_bytes)
    .to_vec();
    variants.push(text.bytes().map(|byte| if byte == b'>' { 0xbb } else { byte }).collect());
    variants
}

#[test]
fn format_variants_parse_like_the_canonical_file() {
    let expected = run_file("a.csv", ADD_CSV).unwrap();
    assert_eq!(expected.len(), 9);
    for variant in gen_format_variants(ADD_CSV) {
        assert_eq!(
            run_file("a.csv", &variant).as_ref(),
            Ok(&expected),
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }
    for variant in gen_format_variants(&ADD_CSV.replace("none", "NX")) {
        assert_eq!(run_file("a.csv", variant).unwrap_err().kind(), ErrorKind::Expectation);
    }
}

#[test]
fn line_numbers_are_correct_for_every_line_ending() {
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("title\n\n{}", ADD_CSV.replace("add,flags,,,none", "\n\nadd,flags,,,NX"));
        assert_eq!(run_file("a.csv", text.replace('\n', end)).unwrap_err().line(), Some(17));
    }
}

fn assert_rejected(kind: ErrorKind, cases: &[(&str, &str, u64, &str)]) {
    for &(from, to, line, cause) in cases {
        let error = run_file("a.csv", ADD_CSV.replacen(from, to, 1)).expect_err(to);
        assert!(
            error.kind() == kind && error.line() == Some(line) && error.cause().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn rejects_invalid_input_with_its_line_and_cause() {
    let long_cell = "x".repeat(MAX_LINE_BYTES);
    assert_rejected(
        ErrorKind::Input,
        &[
            ("0x00000032", "9E+42", 12, "spreadsheet"),
            ("add,data", "add,date", 12, "unknown kind `date`"),
            ("add,data", "add,", 12, "unknown kind"),
            ("add,data", ",data", 12, "`test` is empty"),
            ("add,data", "ad,data", 13, "first seen at line 2"),
            ("add,map", "Add,map", 3, "letter case"),
            ("add,flags", "other,flags", 13, "has no `insn`"),
            ("0x00000032 0xfffffffe", "", 12, "requires a `value` cell"),
            ("0x00000032 0xfffffffe,", "0x32,0xfffffffe,0x1", 12, "more cells"),
            ("data,,", "data,4,", 12, "not a PE"),
            ("flags,,", "flags,0,", 13, "takes no `pe`"),
            ("BSTOP", "\nadd,fault,,,TileLegalty", 11, "unknown fault `TileLegalty`"),
            ("flags,,,none", "fault,,,DataPage", 13, "immediately follow"),
            ("BSTOP", "\"BSTOP", 10, "quote"),
            ("0x00bc", "0xbc", 5, "4, 8, 12 or 16"),
            ("0x00000019", "0x019", 3, "odd number"),
            (" mask=1111,", ",", 11, "`mask=` is missing"),
            ("flags,,,none", "release,,M#1,", 13, "M#1"),
            (",at,", ",where,", 1, "no column `at`"),
            ("note", "value", 1, "more than one"),
            ("test,", "add,flags,,,NX\ntest,", 1, "above the header"),
            ("add,map", ",format,,,version=2 isa=0.58.5\nadd,map", 2, "version `2`"),
            ("add,map", ",format,,,version=1 isa=0.59\nadd,map", 2, "revision `0.59`"),
            ("add,flags", ",end,,,1\nadd,flags", 14, "below the `end`"),
            ("BSTOP", &long_cell, 10, "limit"),
        ],
    );
    let utf16: Vec<u8> = ADD_CSV.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for name in ["a.csv", "a.s"] {
        assert!(run_file(name, &utf16).unwrap_err().cause().contains("UTF-16"));
        assert_eq!(run_file(name, "").unwrap_err().kind(), ErrorKind::Input);
    }
}

#[test]
fn every_kind_of_expectation_can_fail() {
    assert_rejected(
        ErrorKind::Expectation,
        &[
            (
                "0xfffffffe",
                "0xffffffff",
                12,
                "U#1[0][1] on PE0: expected 0xffffffff, but the model gives 0xfffffffe",
            ),
            ("0xfffffffe", "x", 12, "expected x"),
            ("0xfffffffe", "0xfffffffe x", 12, "no element [0][2]"),
            ("U#1[0]", "U#1[16]", 12, "no element"),
            ("U#1[0]", "U#2[0]", 12, "U#2 does not exist"),
            ("valid=1x2", "valid=2x2", 11, "valid=1x2"),
            ("flags,,,none", "pad,,U#1,0x0", 13, "U#1[1][0]"),
            ("flags,,,none", "pad,,S0,x", 13, "S0 does not exist"),
            ("flags,,,none", "stored,,0x0,0x0119", 13, "the byte at 0x1"),
            ("none", "NV", 13, "expected NV"),
            ("BSTOP", "\nadd,fault,,,TileLegality", 11, "gives no fault"),
            ("0x1000 rw", "0x4 rw", 7, "gives DataPage at 0x4"),
        ],
    );
    assert_rejected(ErrorKind::Unsupported, &[("0x00000001", "0x00007001", 10, "BSTART.STD RET")]);
    for (from, to, cause) in [
        ("DataPage 0x8000", "DataPage 0x7ffe", "at 0x8000"),
        (".abort", ".pad U#1 x", "gives 0xffff"),
        (".abort", ".pad pe2 U#1 0xffff", "does not exist on PE2"),
        (".abort", ".data T#1[0] 0", "on PE1"),
    ] {
        let error = run_file("a.s", ALL_KINDS_ASSEMBLY.replace(from, to)).unwrap_err();
        assert!(error.kind() == ErrorKind::Expectation && error.cause().contains(cause), "{error}");
    }
}

#[test]
fn a_written_file_replays_the_same_steps_and_conditions() {
    let timing_config = Some(TimingConfig::from_seed_and_name(3, "any"));
    let text = record_test("t", timing_config, &parse_file("a.s", ALL_KINDS_ASSEMBLY).unwrap()[0]);
    assert_eq!(run_file("a.csv", &text).unwrap(), run_file("a.s", ALL_KINDS_ASSEMBLY).unwrap());
    assert_eq!(parse_file("a.csv", &text).unwrap()[0].timing_config, timing_config);
    for row in ["t,data,3,T#1[0][1024],0x0403 ", "t,pad,1,U#1,0xffff,", "t,stored,,0x8,0xfffcfffdfffeffff "] {
        assert!(text.contains(row), "{row}");
    }
    assert!(text.contains("t,actual,1,T#1[0][0],'-1,'=2+2,element: two lines\n"));
    assert!(text.lines().all(|line| line.len() < 32_767));
}

#[test]
fn rejects_truncated_file() {
    let text = record_test("t", None, &parse_file("a.csv", ADD_CSV).unwrap()[0]);
    let complete_length = text.trim_end_matches([',', '\n']).len();
    for length in 0..complete_length {
        assert_eq!(run_file("a.csv", &text[..length]).unwrap_err().kind(), ErrorKind::Input, "{length}");
    }
    assert!(
        run_file("a.csv", text.replace(",end,,,1", ",end,,,2")).unwrap_err().cause().contains("counts 2")
    );
}

#[test]
fn assembly_tests_share_the_prelude() {
    let text = "\u{feff}.gpr a0 FP32 1.5\r\n.TEST one # first\r\nBSTART.STD\r\n\r\n.test two\r\nBSTART.STD; .mem 0 S8 -1*2 1..2";
    let tests = parse_file("a.s", text).unwrap();
    assert_eq!([&tests[0].name, &tests[1].name], ["one", "two"]);
    assert!(
        tests
            .iter()
            .all(|test| matches!(test.iter_steps().next(), Some(Step::Gpr { value: 0x3fc0_0000, .. })))
    );
    assert_eq!(tests[1].iter_steps().last(), Some(&Step::Mem { address: 0, bytes: vec![255, 255, 1, 2] }));
    for (to, message) in [
        ("S8 256", "a.s:6:13: `256` is not a value of type S8"),
        ("S8 0..99999999999", "a.s:6:13: the expanded values exceed the limit"),
        ("7", "a.s:6:13: `7` lacks `0x`"),
        ("0x00; .flag NX", "a.s:6:26: unknown directive `.flag`"),
    ] {
        let error = parse_file("a.s", text.replace("S8 -1*2 1..2", to)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

proptest! {
    #![proptest_config(create_seeded_config(500))]

    #[test]
    fn test_name_is_escaped_and_round_trips(name in "[-=+@'\"#,; a1é]{0,6}[a1=]") {
        let text = record_test(&name, None, &parse_file("a.csv", ADD_CSV).unwrap()[0]);
        prop_assert_eq!(&parse_file("a.csv", &text).unwrap()[0].name, &name);
        let starts_like_formula = |line: &str| line.trim_start_matches('"').starts_with(['=', '+', '-', '@', '1']);
        prop_assert!(!text.lines().any(starts_like_formula));
    }

    #[test]
    fn corrupting_an_earlier_byte_never_masks_a_failing_expectation(offset in 0..ADD_CSV.len() - 20, byte in "[\"',;#\r\n\t\0 x]") {
        let mut text = ADD_CSV.replace("none", "NX");
        text.replace_range(offset..=offset, &byte);
        prop_assert!(run_file("a.csv", text).is_err());
    }

    #[test]
    fn corrupted_assembly_is_parsed_or_rejected_with_a_line_number(offset in 0..ALL_KINDS_ASSEMBLY.len(), byte: u8) {
        let mut text = ALL_KINDS_ASSEMBLY.replace("8191", "0001").into_bytes();
        text[offset] = byte;
        prop_assert!(parse_file("a.s", text).err().is_none_or(|error| error.line().is_some()));
    }
}
