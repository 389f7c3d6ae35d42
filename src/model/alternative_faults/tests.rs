//! Tests of which faults and addresses a block with several causes may report.

use super::*;
use crate::isa::Fault::{BundleControl, DataAlignment, DataPage, TileAllocation, TileLegality};
use crate::vector::parse_tests;

/// Loads a U32 tile of zeros, with 4 valid columns and 128 bytes.
const PRELUDE: &str = ".model fault_priority=any TMUL.fault_priority=exact
.map 0x1000 0x100 rw\n.gpr a0 0x1000
BSTART.TLOAD U32\nC.B.DIMI 4, ->lb0\nB.IOR [a0]\nB.IOT mask=1111, last, ->t<128B>\nBSTOP\n";

/// Returns the alternatives of the last of `lines`, which are separated by `; `.
fn find_alternatives(lines: &str) -> Option<Arc<AlternativeFaults>> {
    let text = format!(".test case\n{PRELUDE}{}\n", lines.replace("; ", "\n"));
    let test = &parse_tests("case.s".as_ref(), text.as_bytes()).unwrap()[0];
    let mut model = test.create_model();
    let retire = test.iter_steps().fold(None, |_, step| Some(model.step(step).unwrap())).unwrap();
    assert!(retire.fault.is_some(), "{lines}");
    retire.alternative_faults
}

#[test]
fn accepts_exactly_the_faults_whose_causes_are_present() {
    const DIVIDE: &str = "BSTART.SFU TDIV, U32; C.B.DIMI 4, ->lb0";
    const ADD: &str = "BSTART.VEC TADD, U32; C.B.DIMI 4, ->lb0";
    const LOAD: &str = "BSTART.TLOAD U32; C.B.DIMI 64, ->lb0";
    let fill_hand = "BSTART.TMOV U32; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP; ".repeat(16);
    let cases: [(String, &[Fault]); 11] = [
        (format!("{ADD}; B.IOT t#1, t#1, mask=1111, ->u<128B>; BSTOP"), &[BundleControl]),
        (format!("{DIVIDE}; B.IOT t#1, t#1, mask=1111, ->u<128B>; BSTOP"), &[BundleControl, TileLegality]),
        (format!("{ADD}; B.IOT t#1, t#2, mask=1111, last, ->u<128B>; BSTOP"), &[TileLegality]),
        (format!("{ADD}; B.IOT t#2, mask=1111, last, ->u<128B>; BSTOP"), &[BundleControl, TileLegality]),
        (format!("{fill_hand}{ADD}; B.IOT t#1, t#1, mask=1111, last, ->u<128B>; BSTOP"), &[TileAllocation]),
        (
            format!("{fill_hand}{DIVIDE}; B.IOT t#1, t#1, mask=1111, last, ->u<128B>; BSTOP"),
            &[TileLegality, TileAllocation],
        ),
        (format!("{LOAD}; B.IOR [a0]; B.IOT mask=1111, last, ->u<128B>; BSTOP"), &[TileAllocation]),
        (
            format!(".gpr a0 0x1004; {LOAD}; B.IOR [a0]; B.IOT mask=1111, last, ->u<128B>; BSTOP"),
            &[TileAllocation, DataPage],
        ),
        (
            format!(".gpr a0 0x1002; {LOAD}; B.IOR [a0]; B.IOT mask=1111, ->u<256B>; BSTOP"),
            &[BundleControl, DataAlignment, DataPage],
        ),
        (format!("{ADD}; B.IOT t#1, mask=1111, last; B.IOT t#1, mask=1111"), &[BundleControl]),
        (format!("{ADD}; B.IOT t#1, mask=1111, last; B.IOT t#1, mask=1000"), &[BundleControl, TileLegality]),
    ];
    for (lines, expected) in cases {
        assert_eq!(find_alternatives(&lines).unwrap().iter_faults().collect::<Vec<_>>(), expected, "{lines}");
    }
}

#[test]
fn accepts_only_the_addresses_of_faulting_elements() {
    let store = ".gpr a0 0x10f8 0x1001 0x1000 0x1000; BSTART.TSTORE U32; B.IOR [a0]; B.IOT t#1, mask=1111, last; BSTOP";
    let faults = find_alternatives(store).unwrap();
    let list_addresses =
        |fault| (0xf00..0x1200).filter(|&address| faults.has_address(fault, address)).collect::<Vec<_>>();
    assert_eq!(list_addresses(DataPage), [0x1100, 0x1104]);
    assert_eq!(list_addresses(DataAlignment), [0x1001, 0x1005, 0x1009, 0x100d]);
}

#[test]
fn exact_priority_and_a_trap_have_no_alternatives() {
    assert!(find_alternatives("BSTART.VEC TMUL, U32; B.IOT t#2, mask=1111, ->u<128B>; BSTOP").is_none());
    let trap = "BSTART.TMOV U32; B.CATR trap; B.IOT t#1, mask=1111, last, ->u<128B>; BSTOP";
    assert!(find_alternatives(trap).is_none());
    let faults = find_alternatives(&trap.replace("t#1", "t#2")).unwrap();
    assert!(faults.iter_faults().eq([TileLegality]));
}
