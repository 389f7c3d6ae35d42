//! Reporting of a test that ends while a block is waiting.

use crate::common::ScratchDirectory;

#[test]
fn replay_reports_only_the_test_that_ends_waiting() {
    let scratch = ScratchDirectory::new();
    let read = "BSTART.TSTORE U32; B.IOS S3, mask=1000; BSTOP";
    scratch.write_file("wait.s", format!(".test stuck\n{read}\n.test aborted\n{read}; .abort\n"));
    let message = "TSTORE U32 is waiting for S3, which was never published";
    let output =
        scratch.run_cli(&["replay", "wait.s", "--model-only", "--trace", "--out", "out"]).assert_status(0);
    assert!(output.stdout.contains(&format!("WAITING stuck: at the end of the test, {message}")));
    assert!(output.stdout.contains(&format!("aborted: {message}")), "the trace has no line for the wait");
    assert!(!output.stdout.contains("WAITING aborted"));
    assert_eq!(scratch.read_json("out/results.json")["waiting"], 1);
    for name in ["out/tests.jsonl", "out/junit.xml"] {
        assert_eq!(scratch.read_file(name).matches(message).count(), 1, "{name}");
    }
    assert!(scratch.read_file("out/report.html").contains("1 ended with a block still waiting"));
}
