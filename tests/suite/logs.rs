//! `check` on logs that are corrupted, or edited to simulate DUT and testbench errors.

use crate::common::{CommandOutput, ScratchDirectory};
use crate::other_simulators::{create_icarus_project, export_vectors, run_check, run_icarus};

struct LoggedRun {
    scratch: ScratchDirectory,
    log: String,
}

impl LoggedRun {
    fn new() -> Self {
        let scratch = create_icarus_project();
        run_icarus(&scratch, "vectors.csv").assert_status(0);
        Self { log: scratch.read_file("run.log"), scratch }
    }

    fn check_log(&self, log: impl AsRef<[u8]>) -> CommandOutput {
        self.scratch.write_file("run.log", log);
        run_check(&self.scratch)
    }

    /// Checks the log after applying `replace` to the first line that contains `pattern`.
    #[track_caller]
    fn check_with_line(&self, pattern: &str, replace: impl Fn(&str) -> String) -> CommandOutput {
        let line = self.log.lines().find(|line| line.contains(pattern)).unwrap();
        self.check_log(self.log.replacen(line, &replace(line), 1))
    }

    /// Checks the log with field `index` (0 is the cycle) set to `value` in the first line with `pattern`.
    #[track_caller]
    fn check_with_field(&self, pattern: &str, index: usize, value: &str) -> CommandOutput {
        self.check_with_line(pattern, |line| replace_field(line, index, value))
    }
}

fn replace_field(line: &str, index: usize, value: &str) -> String {
    let mut fields: Vec<_> = line.split(' ').collect();
    fields[index] = value;
    fields.join(" ")
}

#[test]
fn rejects_incomplete_or_malformed_log() {
    let run = LoggedRun::new();
    run.check_log("")
        .assert_status(2)
        .assert_contains("run.log:1: the log is empty")
        .assert_last_line("0 passed, 3 failed");
    assert_eq!(run.scratch.read_json("out/results.json")["verdict"], "error");
    let (second_test_offset, end) = (run.log.find("test top").unwrap(), run.log.find("end 2").unwrap());
    for length in [15, second_test_offset / 2, second_test_offset, end - 3, end] {
        run.check_log(&run.log[..length]).assert_status(2).assert_contains("the log is truncated");
    }
    run.check_log(format!("{}end 1\n", &run.log[..second_test_offset]))
        .assert_status(2)
        .assert_contains("no log has this test (in top)");
    run.check_log(format!("{}{}", run.log, run.log)).assert_status(2).assert_contains("a line below `end`");
    run.check_with_line("pto-log", |_| "pto-log 3".into())
        .assert_status(2)
        .assert_contains("the log's format is 3");
    run.check_with_line(" done", |_| String::new())
        .assert_status(2)
        .assert_contains("no `done` line")
        .assert_last_line("1 passed, 1 failed");
    run.check_with_line("test top", |_| "test sum".into())
        .assert_status(2)
        .assert_contains("duplicates an earlier log entry");
    run.check_with_field(" tile ", 6, "1ff")
        .assert_status(2)
        .assert_contains("`1ff` is not a value of tw_mask_o");
    run.check_log(format!("\u{feff}# a comment\n{}", run.log.replace('\n', "\r\n"))).assert_status(0);
}

#[test]
fn rejects_log_that_deviates_from_the_vectors() {
    let run = LoggedRun::new();
    run.check_with_field(" cmd ", 5, "0")
        .assert_status(2)
        .assert_contains("run.log:6: the vectors specify `cmd 00 1 002f 0000000000001038`");
    run.check_with_line(" reset ", |_| String::new())
        .assert_status(2)
        .assert_contains("the vectors specify `reset`");
    run.check_with_field(" reply ", 3, "1")
        .assert_status(2)
        .assert_contains("the testbench's probe response is incorrect");
    run.check_with_field(" 0000006500000064", 3, "0")
        .assert_status(2)
        .assert_contains("differs from the memory contents");
    run.check_with_field(" retire ", 0, "0")
        .assert_status(2)
        .assert_contains("is less than the previous record's cycle");
    let remove_lines = |patterns: [&str; 2]| {
        let kept = run.log.lines().filter(|line| !patterns.iter().any(|pattern| line.contains(pattern)));
        kept.flat_map(|line| [line, "\n"]).collect::<String>()
    };
    let log_without_read_back = remove_lines([" peek ", " answer "]);
    run.check_log(&log_without_read_back)
        .assert_status(2)
        .assert_contains("the testbench did not read back T#1 at offset 0x0");
    run.check_log(log_without_read_back.replace("ports 8 peek", "ports 8"))
        .assert_status(0)
        .assert_contains("the DUT is missing its ports: read-back");
}

#[test]
fn unknown_bits_fail_only_where_they_are_compared() {
    let run = LoggedRun::new();
    let (faulted, published) = (" 6 0000000000001040 ", "0000010000040000088031");
    for (pattern, index, location) in [
        (" retire ", 2, "ret_tag_o"),
        (" retire ", 6, "ret_flags_o"),
        (" retire ", 9, "ret_dest_o"),
        (faulted, 4, "ret_address_o"),
        (" tile ", 6, "tw_mask_o"),
        (" tile ", 7, "T#1 row 0 column 0"),
        (" read ", 5, "mem_req_addr_o"),
        (" write ", 6, "mem_req_strb_o"),
        (" write ", 7, "address 0x1080"),
        (" answer ", 2, "peek_rsp_desc_o"),
        (" answer ", 4, "PE1 T#1 row 0 column 0"),
    ] {
        run.check_with_field(pattern, index, "x")
            .assert_status(1)
            .assert_contains("FAIL sum: unknown bit")
            .assert_contains(location);
    }
    run.check_with_line(published, |line| line.replace(published, "0000010000040000z88031"))
        .assert_status(1)
        .assert_contains("ret_dest_o");

    let empty_slot = format!("'bx0{}", "z".repeat(31));
    for (pattern, index, value) in [(" retire ", 4, "x"), (" retire ", 8, &empty_slot), (" answer ", 5, "z")]
    {
        run.check_with_field(pattern, index, value).assert_status(0);
    }
    // The upper half of these beats is an undefined column, and is not stored.
    let make_upper_half_unknown =
        |line: &str| replace_field(line, 7, &format!("x{}", &line[line.len() - 8..]));
    run.check_with_line(" 0000000000001088 00ff ", make_upper_half_unknown).assert_status(0);
    run.check_with_line(" 0 00008 ", |line| replace_field(&make_upper_half_unknown(line), 6, "ff"))
        .assert_status(0);
    // The last write whose mask enables a byte determines that byte's value.
    run.check_with_line(" tile ", |line| format!("{}\n{line}", replace_field(line, 7, "x"))).assert_status(0);
    run.check_with_line(" tile ", |line| {
        format!("{line}\n{}", replace_field(&replace_field(line, 7, "x"), 6, "00"))
    })
    .assert_status(0);
    run.check_with_line(" tile ", |line| {
        format!("{line}\n{}", replace_field(&replace_field(line, 7, "x"), 6, "10"))
    })
    .assert_status(1)
    .assert_contains("column 1");
}

/// Returns a log of 1.0 + 1.0 on PE0 with the result `sum`, derived by hand from the port contract.
fn format_addition_log(sum: &str) -> String {
    let format_descriptor = |hand: u8| format!("10000010000010000208{hand}110001");
    format!(
        "pto-log 1\ndesign other\nports 8\ntest add\n4 reset 1\n\
         5 cmd 0 0 1 08011181\n5 retire 0 0 x 0 0 a 0 0\n\
         6 cmd 1 0 1 0008e213\n6 retire 1 0 x 0 0 a 0 0\n\
         7 cmd 2 0 1 08019181\n8 read 0 2 0 0\n9 reply 0 3f800000\n9 tile 0 2 0 0 f 3f800000\n\
         10 retire 2 0 x 1 0 d {} 0\n\
         11 cmd 3 0 0 7c\n11 retire 3 0 x 0 0 d 0 0\n\
         12 cmd 4 0 1 0008c293\n12 retire 4 0 x 0 0 d 0 0\n\
         13 cmd 5 0 1 1\n14 tile 0 5 0 0 f {sum}\n14 retire 5 0 x 1 0 0 {} 0\n80 done\nend 1\n",
        format_descriptor(0),
        format_descriptor(1)
    )
}

#[test]
fn ulp_bounds_tolerate_rounding_but_not_unknown_bits() {
    let scratch = ScratchDirectory::new();
    export_vectors(
        &scratch,
        ".test add\n.map 0 8 r\n.mem 0 FP32 1.0\nBSTART.TLOAD FP32\nB.IOT mask=1000, last, ->t<128B>\n\
         BSTART.VEC TADD, FP32\nC.B.DIMI 1, ->lb0\nB.IOT t#1, t#1, mask=1000, last, ->u<128B>\nBSTOP\n",
    );
    scratch.write_file("core.toml", "[ulps]\nTADD = 1\n");
    let check_with_bound = |sum: &str| {
        scratch.write_file("run.log", format_addition_log(sum));
        scratch.run_cli(&["check", "vectors.csv", "run.log", "--config", "core.toml"])
    };
    check_with_bound("40000002").assert_status(1).assert_contains("by up to 2 ulp");
    check_with_bound(&format!("'b1{}x", "0".repeat(29))).assert_status(1).assert_contains("unknown bit");
    check_with_bound("40000001").assert_status(0).assert_contains("Not exact: TADD is checked to 1 ulp");
    run_check(&scratch).assert_status(1).assert_contains("FAIL add: element");
}

#[test]
fn log_without_a_tap_reports_its_unchecked_results() {
    let run = LoggedRun::new();
    let count_elements = || run.scratch.read_json("out/results.json")["elements"].as_u64().unwrap();
    run.check_log(&run.log).assert_status(0);
    let tapped_count = count_elements();
    let declared = run.log.replacen("ports 8", "ports 8 no-tap", 1);
    let remove_tile_records =
        |log: &str| -> String { log.split_inclusive('\n').filter(|line| !line.contains(" tile ")).collect() };
    run.check_log(remove_tile_records(&run.log)).assert_status(1).assert_contains("missing tile write");
    run.check_log(&declared).assert_status(2).assert_contains("tile");
    run.check_log(remove_tile_records(&declared))
        .assert_status(0)
        .assert_contains("Results are not compared");
    assert!((1..tapped_count).contains(&count_elements()));
}
