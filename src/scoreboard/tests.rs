//! Tests of features that the example DUT does not exercise: decoded fields, floats, and overlapping
//! commands.

use super::*;
use crate::isa::Flags;
use crate::model::{Model, Retire};
use crate::protocol::encoding::{encode_block, encode_descriptor, encode_outcome};
use crate::protocol::{DutInterface, Event, MemoryAccess, MemoryRequest, NO_FORM, RetirePayload, TileWrite};
use std::ops::ControlFlow;
use std::path::Path;

pub(super) const BEAT_BYTES: usize = 32;

pub(super) fn check_event(scoreboard: &mut Scoreboard, event: Event<'_>) -> CheckResult {
    scoreboard.check_event(0, event).map(drop).map_err(|error| match error {
        CheckError::Mismatch(mismatch) => mismatch,
        CheckError::Testbench(cause) => panic!("{cause}"),
    })
}

/// Returns a scoreboard that has seen the power-up reset.
pub(super) fn create_scoreboard(bounds: &[(&str, u64)]) -> Scoreboard {
    let interface =
        DutInterface { beat_bytes: BEAT_BYTES, has_decoded_ports: true, ..DutInterface::default() };
    let bounds = bounds.iter().map(|&(name, bound)| (name.into(), bound)).collect();
    let mut scoreboard = Scoreboard::new(interface, MemorySource::Scoreboard, bounds);
    check_event(&mut scoreboard, Event::Reset { contract: 1 }).unwrap();
    scoreboard
}

/// Returns a scoreboard with all commands of `program` in flight, and their expected results.
pub(super) fn accept_program(program: &str, bounds: &[(&str, u64)]) -> (Scoreboard, Vec<Retire>) {
    let (mut scoreboard, mut expected_results) = (create_scoreboard(bounds), Vec::new());
    let test = crate::vector::parse_tests(Path::new("test.s"), program.as_bytes()).unwrap().remove(0);
    let run_result = test.run(&mut Model::new(), &mut |step, retire, _| {
        scoreboard.expect_step(step, retire);
        if let Some((_, tag, command)) = scoreboard.get_next_command() {
            check_event(&mut scoreboard, Event::Command { tag, command }).unwrap();
            expected_results.push(retire.clone());
        }
        ControlFlow::Continue(())
    });
    run_result.unwrap();
    (scoreboard, expected_results)
}

/// Retires every command with its expected result. `inject_error` modifies the last command's retirement
/// payload and tile data.
pub(super) fn retire_all(
    mut scoreboard: Scoreboard,
    expected_results: &[Retire],
    inject_error: impl Fn(&mut RetirePayload, &mut [u8]),
) -> CheckResult {
    for (tag, expected) in (0..).zip(expected_results) {
        let mut retired = RetirePayload {
            tag,
            outcome: encode_outcome(expected.fault),
            commit: expected.commit.is_some(),
            flags: expected.flags.0,
            block: encode_block(expected.block),
            decoded: Some((expected.form.unwrap_or(NO_FORM), expected.fields)),
            ..RetirePayload::default()
        };
        let destination = expected.commit.as_ref().and_then(|commit| commit.destinations.first());
        let mut bytes =
            destination.map(|tile| tile.written.get_payload(0).unwrap().bytes.clone()).unwrap_or_default();
        retired.destinations[0] =
            destination.map_or(0, |tile| encode_descriptor(tile.name, &tile.written.descriptor));
        bytes.resize(bytes.len().next_multiple_of(BEAT_BYTES), 0);
        if usize::from(tag) == expected_results.len() - 1 {
            inject_error(&mut retired, &mut bytes);
        }
        for (offset, data) in (0..).step_by(BEAT_BYTES).zip(bytes.chunks(BEAT_BYTES)) {
            check_event(
                &mut scoreboard,
                Event::TileWrite(TileWrite {
                    pe: 0,
                    tag,
                    destination: 0,
                    offset,
                    mask: u32::MAX.into(),
                    data,
                    ..TileWrite::default()
                }),
            )?;
        }
        check_event(&mut scoreboard, Event::Retirement(&retired, Default::default()))?;
    }
    Ok(())
}

/// Computes exp(1) in the first of two columns, with zero padding.
const EXP_PROGRAM: &str = ".gpr a0 FP32 1
    BSTART.VEC TEXPANDS, FP32; B.DIM LB0, 1; B.DIM LB2, 2; B.IOR [a0]; B.IOT mask=1000, last, ->t<128B>
    BSTART.SFU TEXP, FP32; B.DATR Zero; B.IOT t#1, mask=1000, last, ->u<128B>; BSTOP";

fn find_mismatch_field(
    bounds: &[(&str, u64)],
    inject_error: impl Fn(&mut RetirePayload, &mut [u8]),
) -> Option<MismatchField> {
    let (scoreboard, expected_results) = accept_program(EXP_PROGRAM, bounds);
    retire_all(scoreboard, &expected_results, inject_error).err().map(|mismatch| mismatch.field)
}

#[test]
fn compares_decoded_fields() {
    assert_eq!(find_mismatch_field(&[], |_, _| ()), None);
    assert_eq!(
        find_mismatch_field(&[], |retired, _| retired.decoded = Some((59, 0))),
        Some(MismatchField::Form)
    );
    assert_eq!(
        find_mismatch_field(&[], |retired, _| retired.decoded = Some((51, 1))),
        Some(MismatchField::Fields)
    );
}

#[test]
fn ulp_bound_tolerates_only_rounding_errors_of_its_operation() {
    let (bound, element_mismatch) = (&[("TEXP", 2)], Some(MismatchField::Element));
    assert_eq!(find_mismatch_field(&[], |_, bytes| bytes[0] += 1), element_mismatch);
    assert_eq!(find_mismatch_field(&[("TLOG", 2)], |_, bytes| bytes[0] += 1), element_mismatch);
    assert_eq!(find_mismatch_field(bound, |_, bytes| bytes[0] -= 2), None);
    assert_eq!(find_mismatch_field(bound, |_, bytes| bytes[0] += 3), element_mismatch);
    assert_eq!(find_mismatch_field(bound, |_, bytes| bytes[4] += 1), element_mismatch, "padding");
    assert_eq!(
        find_mismatch_field(&[("TEXP", u64::MAX)], |_, bytes| bytes[..4].fill(0xff)),
        element_mismatch,
        "a NaN"
    );
    assert_eq!(find_mismatch_field(bound, |retired, _| retired.flags ^= Flags::NX.0), None);
    assert_eq!(
        find_mismatch_field(bound, |retired, _| retired.flags ^= Flags::NV.0),
        Some(MismatchField::Flags)
    );
}

/// Stores the byte 7 at address 0, and then loads it. The commits have the tags 7 and 9.
const STORE_THEN_LOAD: &str = ".map 0 64 rw; .gpr a0 7
    BSTART.VEC TEXPANDS, U8; B.DIM LB0, 1; B.IOR [a0]; B.IOT mask=1000, last, ->t<128B>
    BSTART.TSTORE U8; B.IOT t#1, mask=1000, last
    BSTART.TLOAD U8; B.IOT mask=1000, last, ->t<128B>; BSTOP";

#[test]
fn overlapping_blocks_must_access_memory_in_order() {
    let access = |tag| MemoryAccess { pe: 0, tag, order: 0, address: 0 };
    let store = |scoreboard: &mut Scoreboard| {
        let (strobes, data) = (&[3, 0, 0, 0, 0, 0, 0, 0], &[7; BEAT_BYTES]);
        check_event(
            scoreboard,
            Event::MemoryRequest(MemoryRequest::Write { access: access(7), strobes, data, unknown: None }),
        )
    };
    let load = Event::MemoryRequest(MemoryRequest::Read(access(9)));

    let (mut scoreboard, _) = accept_program(STORE_THEN_LOAD, &[]);
    assert_eq!(check_event(&mut scoreboard, load).unwrap_err().field, MismatchField::MissingStore);

    let (mut scoreboard, _) = accept_program(STORE_THEN_LOAD, &[]);
    store(&mut scoreboard).unwrap();
    check_event(&mut scoreboard, load).unwrap();
    let mut memory_bytes = [0; 2];
    scoreboard.memory().read(0, &mut memory_bytes);
    assert_eq!(memory_bytes, [7, 0]);
    assert_eq!(store(&mut scoreboard).unwrap_err().field, MismatchField::StrayStore);
}
