//! What an `[ulps]` bound tolerates, checked on logs of two operations on one FP32 element.

use crate::common::{CommandOutput, ScratchDirectory};
use pto_cosim::isa::{Flags, Operation, assemble_text};

const NX: u8 = Flags::NX.0;
const UF: u8 = Flags::UF.0;

/// An operation's name, then the result bits and the sticky flags that the DUT logs for it.
type LoggedBlock = (&'static str, u32, u8);

/// Checks a log in which PE0 loads `operand` and applies each of `blocks` to it, with `[ulps]` as `bounds`.
fn check_blocks(bounds: &str, operand: &str, blocks: &[LoggedBlock]) -> CommandOutput {
    let format_descriptor = |hand: usize| format!("10000010000010000208{hand}110001");
    let operand_bits = operand.parse::<f32>().unwrap().to_bits();
    // Each command, with the retirement's flags and open block.
    let mut commands = vec![
        ("BSTART.TLOAD FP32".to_owned(), 0, 0xa),
        ("B.IOT mask=1000, last, ->t<128B>".to_owned(), 0, 0xa),
    ];
    let mut flags = 0;
    for (&(name, _, next_flags), hand) in blocks.iter().zip(["u", "m"]) {
        let open_block = u32::from(Operation::from_name(name).unwrap().selector) << 8 | 0xd;
        let sources = if ["TMUL", "TSUB"].contains(&name) { "t#1, t#1" } else { "t#1" };
        let header = [
            format!("BSTART.TEPL {name}, FP32"),
            "C.B.DIMI 1, ->lb0".to_owned(),
            format!("B.IOT {sources}, mask=1000, last, ->{hand}<128B>"),
        ];
        commands.extend(header.map(|text| (text, flags, open_block)));
        flags = next_flags;
    }
    commands.push(("BSTOP".to_owned(), flags, 0));

    let mut vectors = format!("test,kind,pe,at,value\nt,map,,0x0,0x8 r\nt,mem,,0x0,{operand_bits:#010x}\n");
    let mut log = "pto-log 1\ndesign other\nports 8\ntest t\n4 reset 1\n".to_owned();
    for (tag, (text, flags, open_block)) in commands.iter().enumerate() {
        let (word, cycle) = (assemble_text(text).unwrap()[0], 5 + 3 * tag);
        vectors += &format!("t,insn,,,{word}\n");
        log += &format!("{cycle} cmd {tag} 0 {} {:x}\n", word.length / 32, word.bits);
        let (commits, hand) = (tag % 3 == 2, tag / 3);
        if tag == 2 {
            log += &format!("{cycle} read 0 2 0 0\n{} reply 0 {operand_bits:x}\n", cycle + 1);
        }
        if commits {
            let result = if hand == 0 { operand_bits } else { blocks[hand - 1].1 };
            log += &format!("{} tile 0 {tag} 0 0 f {result:x}\n", cycle + 1);
        }
        let descriptor = if commits { format_descriptor(hand) } else { "0".into() };
        log += &format!(
            "{} retire {tag} 0 x {} {flags:x} {open_block:x} {descriptor} 0\n",
            cycle + 2,
            u8::from(commits)
        );
    }
    let scratch = ScratchDirectory::new();
    scratch.write_file("vectors.csv", vectors);
    scratch.write_file("run.log", log + "200 done\nend 1\n");
    scratch.write_file("core.toml", format!("[ulps]\n{bounds}\n"));
    scratch.run_cli(&["check", "vectors.csv", "run.log", "--config", "core.toml"])
}

#[test]
fn special_results_are_exact() {
    // The operand, the correct result and flags, and a wrong result within the bound.
    for (name, operand, correct, flags, wrong) in [
        ("TEXP", "inf", 0x7f80_0000, 0, 0x7f7f_ffff),
        ("TEXP", "1000", 0x7f80_0000, Flags::OF.0 | NX, 0x7f7f_ffff),
        ("TEXP", "-inf", 0, 0, 1),
        ("TEXP", "-1000", 0, UF | NX, 0x8000_0000),
        ("TEXP", "0", 0x3f80_0000, 0, 0x3f80_0001),
        ("TLOG", "1", 0, 0, 1),
        ("TSQRT", "-0", 0x8000_0000, 0, 0),
        ("TSUB", "3", 0, 0, 1),
        ("TMUL", "0", 0, 0, 1),
    ] {
        let check = |result| check_blocks(&format!("{name} = 2"), operand, &[(name, result, flags)]);
        check(correct).assert_status(0);
        check(wrong).assert_status(1).assert_contains("FAIL t: element");
    }
    check_blocks("TEXP = 2", "0", &[("TEXP", 0x3f80_0000, NX)]).assert_status(1).assert_contains("flags");
}

#[test]
fn approximations_within_the_bound_pass() {
    let e = std::f32::consts::E.to_bits();
    check_blocks("TEXP = 2", "1", &[("TEXP", e + 2, 0)]).assert_status(0);
    check_blocks("TEXP = 2", "1", &[("TEXP", e + 3, NX)]).assert_status(1).assert_contains("by up to 3 ulp");
    check_blocks("TEXP = 2", "-1000", &[("TEXP", 1, NX)]).assert_status(0);
}

#[test]
fn flags_stay_sticky_and_are_checked_for_exact_operations() {
    // 1.1 squared is inexact, and 1 squared is exact.
    let (exp, square) = (1.1f32.exp().to_bits(), (1.1f32 * 1.1).to_bits());
    let check = |blocks: [LoggedBlock; 2]| check_blocks("TEXP = 2", "1.1", &blocks);
    check([("TEXP", exp, 0), ("TMUL", square, NX)]).assert_status(0);
    check([("TEXP", exp, 0), ("TMUL", square, 0)]).assert_status(1).assert_contains("flags");
    check([("TMUL", square, NX), ("TEXP", exp, NX | UF)]).assert_status(0);
    check([("TMUL", square, NX), ("TEXP", exp, 0)]).assert_status(1).assert_contains("flags");
    check([("TEXP", exp, NX | UF), ("TMUL", square, NX)]).assert_status(1).assert_contains("flags");
    let (e, one) = (std::f32::consts::E.to_bits(), 1f32.to_bits());
    check_blocks("TEXP = 2", "1", &[("TEXP", e, 0), ("TMUL", one, 0)]).assert_status(0);
    check_blocks("TEXP = 2", "1", &[("TEXP", e, 0), ("TMUL", one, NX)])
        .assert_status(1)
        .assert_contains("flags");
}

#[test]
fn rejects_invalid_bounds() {
    for (bounds, cause) in [
        ("TEXP = 4000000000", "line 2: a bound of 4000000000 ulp for TEXP"),
        ("TMAX = 1", "line 2: TMAX has no rounded floating-point result"),
        ("TEXP = 1\ntexp = 9", "line 3: [ulps] names TEXP twice"),
    ] {
        check_blocks(bounds, "1", &[]).assert_status(2).assert_contains(cause);
    }
}
