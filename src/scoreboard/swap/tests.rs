//! Tests of the checks of compare-and-swap and scatter blocks, at the level of events.

use crate::model::{Model, Retire};
use crate::protocol::encoding::{encode_block, encode_descriptor};
use crate::protocol::{Event, MemoryAccess, MemoryRequest, NO_FORM, RetirePayload, SwapRequest, TileWrite};
use crate::scoreboard::tests::{BEAT_BYTES, check_event, create_scoreboard};
use crate::scoreboard::{CheckResult, MismatchField, Scoreboard};
use crate::vector::parse_tests;

/// One request to the beat at address 0x100, whose elements are U16.
#[derive(Clone, Copy)]
enum Request {
    /// `(pe, the value that element 0 must have)`
    Read(usize, u16),
    /// `(pe, element, value)`
    Write(usize, usize, u16),
    /// `(pe, strobes of the first eight bytes, compared value, replacement)`. Every element has both values.
    Swap(usize, u16, u16, u16),
}
use Request::{Read, Swap, Write};

/// The strobes of the elements 0 and 1.
const FIRST: u16 = 0x000f;
const SECOND: u16 = 0x00f0;

/// Memory holds 1 and 5. PE0 replaces 1 by 2 and fails on the 5. PE1 replaces that 2 by 3, and fails on the 5 too.
const SWAP_PROGRAM: &str = ".map 0 0x200 rw; .mem 0x100 U16 1 5; .gpr a0 0x100
    .mem 0 U16 0 2 0 2 1 6 2 6 2 7 3 7; .gpr a1 0 4 0 0; .gpr a2 8 12 0 0; .gpr a3 16 20 0 0
    BSTART.TLOAD U16; B.DIM LB0, 2; B.IOR [a1]; B.IOT mask=1100, last, ->t<128B>
    BSTART.TLOAD U16; B.DIM LB0, 2; B.IOR [a2]; B.IOT mask=1100, last, ->t<128B>
    BSTART.TLOAD U16; B.DIM LB0, 2; B.IOR [a3]; B.IOT mask=1100, last, ->t<128B>
    BSTART.MGATHER.CAS U16; B.DIM LB0, 2; B.IOR [a0]; B.IOT t#3, t#2, mask=1100; B.IOT t#1, mask=1100, last, ->u<128B>
    BSTOP";

/// PE0 stores 8 and then 9 to element 1.
const SCATTER_PROGRAM: &str = ".map 0 0x200 rw; .gpr a0 0x100; .mem 0 U16 8 9 2 2; .gpr a1 4
    BSTART.TLOAD U16; B.DIM LB0, 2; B.IOT mask=1000, last, ->t<128B>
    BSTART.TLOAD U16; B.DIM LB0, 2; B.IOR [a1]; B.IOT mask=1000, last, ->t<128B>
    BSTART.MSCATTER U16; B.DIM LB0, 2; B.IOR [a0]; B.IOT t#2, t#1, mask=1000, last; BSTOP";

fn send_request(scoreboard: &mut Scoreboard, tag: u8, request: Request) -> CheckResult {
    let (Read(pe, ..) | Write(pe, ..) | Swap(pe, ..)) = request;
    let access = MemoryAccess { pe, tag, order: 0, address: 0x100 };
    let make_beat = |value: u16| value.to_le_bytes().repeat(BEAT_BYTES / 2);
    let make_strobes = |bits: u16| u64::from(bits).to_le_bytes();
    match request {
        Read(_, expected) => {
            check_event(scoreboard, Event::MemoryRequest(MemoryRequest::Read(access)))?;
            let mut bytes = [0; 2];
            scoreboard.memory().read(0x100, &mut bytes);
            assert_eq!(u16::from_le_bytes(bytes), expected, "a read must see every earlier write");
            Ok(())
        }
        Write(_, element, value) => {
            let (strobes, data) = (&make_strobes(FIRST << (4 * element)), &make_beat(value));
            check_event(
                scoreboard,
                Event::MemoryRequest(MemoryRequest::Write { access, strobes, data, unknown: None }),
            )
        }
        Swap(_, strobes, compared, replacement) => {
            let (strobes, data, compare) =
                (&make_strobes(strobes), &make_beat(replacement), &make_beat(compared));
            let mut previous_beat = [0; BEAT_BYTES];
            scoreboard.memory().read(0x100, &mut previous_beat);
            let request = MemoryRequest::Swap(SwapRequest { access, strobes, data, compare, unknown: None });
            check_event(scoreboard, Event::MemoryRequest(request))?;
            assert_eq!(scoreboard.get_swap_response(), previous_beat);
            Ok(())
        }
    }
}

/// Sends the expected tile writes and the expected retirement of the command `tag`.
fn retire_command(scoreboard: &mut Scoreboard, tag: u8, expected: &Retire) -> CheckResult {
    let mut payload = RetirePayload {
        tag,
        commit: expected.commit.is_some(),
        block: encode_block(expected.block),
        decoded: Some((expected.form.unwrap_or(NO_FORM), expected.fields)),
        ..RetirePayload::default()
    };
    for destination in expected.commit.iter().flat_map(|commit| &commit.destinations) {
        payload.destinations[0] = encode_descriptor(destination.name, &destination.written.descriptor);
        for (pe, tile) in destination.iter_payloads() {
            let mut bytes = tile.bytes.clone();
            bytes.resize(bytes.len().next_multiple_of(BEAT_BYTES), 0);
            for (offset, data) in (0..).step_by(BEAT_BYTES).zip(bytes.chunks(BEAT_BYTES)) {
                let write =
                    TileWrite { pe, tag, offset, mask: u32::MAX.into(), data, ..TileWrite::default() };
                check_event(scoreboard, Event::TileWrite(write))?;
            }
        }
    }
    check_event(scoreboard, Event::Retirement(&payload, Default::default()))
}

/// Runs `program` on a DUT that makes `requests` for its last block and is otherwise correct. Returns the field that
/// mismatches.
fn find_mismatch_field(program: &str, requests: &[Request]) -> Option<MismatchField> {
    let test = parse_tests("test.s".as_ref(), program.as_bytes()).unwrap().remove(0);
    let (mut scoreboard, mut model) = (create_scoreboard(&[]), Model::new());
    let last_index = test.iter_steps().count() - 1;
    let result = test.iter_steps().enumerate().try_for_each(|(index, step)| {
        let expected = model.step(step).unwrap();
        scoreboard.expect_step(step, &expected);
        let Some((_, tag, command)) = scoreboard.get_next_command() else { return Ok(()) };
        check_event(&mut scoreboard, Event::Command { tag, command })?;
        if index == last_index {
            requests.iter().try_for_each(|&request| send_request(&mut scoreboard, tag, request))?;
        }
        retire_command(&mut scoreboard, tag, &expected)
    });
    result.err().map(|mismatch| mismatch.field)
}

#[test]
fn correct_block_passes_with_swap_requests_and_with_reads_and_writes() {
    let swaps = [Swap(0, FIRST, 1, 2), Swap(0, SECOND, 6, 7), Swap(1, FIRST, 2, 3), Swap(1, SECOND, 6, 7)];
    assert_eq!(find_mismatch_field(SWAP_PROGRAM, &swaps), None);
    let reads_and_writes = [Read(0, 1), Write(0, 0, 2), Read(1, 2), Write(1, 0, 3), Read(1, 3)];
    assert_eq!(find_mismatch_field(SWAP_PROGRAM, &reads_and_writes), None);
}

#[test]
fn write_after_a_failed_comparison_fails() {
    // Writing back the old value is not allowed either.
    for request in [Write(0, 1, 7), Write(0, 1, 5), Swap(0, SECOND, 5, 7)] {
        let requests = [Swap(0, FIRST, 1, 2), request, Swap(1, FIRST, 2, 3)];
        assert_eq!(find_mismatch_field(SWAP_PROGRAM, &requests), Some(MismatchField::StrayStore));
    }
}

#[test]
fn strobes_that_are_not_one_element_fail() {
    // No byte, a nibble, three bytes, a misaligned pair, and two separate bytes. Each comparison would fail.
    for strobes in [0, 0x0001, 0x003f, 0x003c, 0x0033] {
        let requests = [Swap(0, strobes, 0x4444, 2), Swap(0, FIRST, 1, 2), Swap(1, FIRST, 2, 3)];
        assert_eq!(
            find_mismatch_field(SWAP_PROGRAM, &requests),
            Some(MismatchField::StrayStore),
            "{strobes:#x}"
        );
    }
}

#[test]
fn stores_of_pes_in_the_wrong_order_fail() {
    let writes = [Write(1, 0, 3), Write(0, 0, 2)];
    assert_eq!(find_mismatch_field(SWAP_PROGRAM, &writes), Some(MismatchField::Store));
    let swaps = [Swap(1, FIRST, 2, 3), Swap(0, FIRST, 1, 2)];
    assert_eq!(find_mismatch_field(SWAP_PROGRAM, &swaps), Some(MismatchField::MissingStore));
}

#[test]
fn scatter_must_keep_the_last_duplicate() {
    assert_eq!(find_mismatch_field(SCATTER_PROGRAM, &[Write(0, 1, 8), Write(0, 1, 9)]), None);
    assert_eq!(find_mismatch_field(SCATTER_PROGRAM, &[Write(0, 1, 9)]), None);
    for requests in [&[Write(0, 1, 8)][..], &[Write(0, 1, 9), Write(0, 1, 8)]] {
        assert_eq!(find_mismatch_field(SCATTER_PROGRAM, requests), Some(MismatchField::Store));
    }
}
