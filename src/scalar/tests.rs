use super::*;
use crate::isa::{Word, asm::decode_length};
use crate::model::{Model, Step};
use rand::{Rng, SeedableRng};
use std::ops::ControlFlow;
use std::path::Path;

const EXIT: &str = "C.BSTART.SYS; addi zero, 94, ->a7; acrc 1; C.BSTOP\n.data\nx: .zero 4096";
const LOAD: &str = "BSTART.TLOAD U32; B.IOR [s0]; B.IOT mask=1111, last, ->t<128B>";
const MATMUL: &str = include_str!("../../vectors/programs/matmul.s");

fn create_program(source: &str) -> Program {
    Program::new("test".into(), assemble_program(source, None).unwrap().image)
}

fn run_program(program: &Program) -> ProgramRun {
    program.run(1, &mut Model::new(), &mut |_, _, _, _| ControlFlow::Continue(()), &|_| {})
}

/// Runs `source`, which must pass, and returns a reader of its FP32 arrays.
fn run_kernel(source: &str) -> impl Fn(&str, u64) -> Vec<f64> + use<> {
    let program = create_program(source);
    let ProgramRun { memory, outcome, .. } = run_program(&program);
    outcome.unwrap();
    move |name, count| {
        let bytes = memory.read_bytes(program.image.resolve_location(name, 0).unwrap(), 4 * count);
        let values: Vec<f64> =
            bytes.chunks(4).map(|bytes| f32::from_le_bytes(bytes.try_into().unwrap()).into()).collect();
        assert!(values.iter().any(|&value| value != values[0]), "{name} is constant");
        values
    }
}

#[test]
fn matmul_equals_a_plain_product() {
    let read_array = run_kernel(MATMUL);
    let (a, b) = (read_array("a", 1024), read_array("b", 512));
    let expected: Vec<f64> =
        (0..512).map(|i| (0..32).map(|k| a[i / 16 * 32 + k] * b[k * 16 + i % 16]).sum()).collect();
    assert_eq!(read_array("c", 512), expected);
}

#[test]
fn flash_attention_equals_a_plain_softmax() {
    let read_array = run_kernel(include_str!("../../vectors/programs/flash-attention.s"));
    let (q, keys, v) = (read_array("q", 128), read_array("keys", 192), read_array("v", 192));
    for (index, actual) in read_array("output", 128).into_iter().enumerate() {
        let compute_weight =
            |key: usize| (0..8).map(|d| q[index / 8 * 8 + d] * keys[d * 24 + key]).sum::<f64>().exp();
        let total: f64 = (0..24).map(compute_weight).sum();
        let expected: f64 = (0..24).map(|key| compute_weight(key) / total * v[key * 8 + index % 8]).sum();
        assert!((actual - expected).abs() < 1e-5, "element {index}: {actual}, expected {expected}");
    }
}

#[test]
fn embedding_equals_a_plain_lookup() {
    let source = include_str!("../../vectors/programs/embedding.s");
    let read_array = run_kernel(source);
    let (table, tokens) =
        (read_array("table", 160), source.split_once("tokens: .byte").unwrap().1.split(','));
    let expected: Vec<_> =
        tokens.flat_map(|token| table[token.trim().parse::<usize>().unwrap() * 8..][..8].to_vec()).collect();
    assert_eq!(read_array("output", 256), expected);
}

#[test]
fn single_instructions_match_the_executed_specification() {
    let cases = include_str!("../../vectors/scalar-sample.csv");
    assert_eq!(conformance::run_cases(cases).unwrap(), (cases.lines().count() - 1, Vec::new()));
    let wrong = "m,d,w,p,i,e\nADDI,,0x00100115,0x0,,a0=0x2\n";
    assert_eq!(conformance::run_cases(wrong).unwrap().1.len(), 2);
}

#[test]
fn every_form_disassembles_and_reassembles() {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    for (form, dialect) in
        forms::SCALAR_FORMS.iter().flat_map(|form| [(form, Dialect::Pto), (form, Dialect::Linx64v5)])
    {
        let length = decode_length(form.pattern);
        let create_word =
            |bits: u64| Word { bits: bits >> (64 - length) & !form.mask | form.pattern, length };
        let words: Vec<_> =
            (0..8).map(|index| create_word(if index == 0 { 0 } else { rng.next_u64() })).collect();
        let text = disassemble_words(&words, dialect).join("\n");
        assert!(text.starts_with(form.mnemonic), "{text}");
        assert_eq!(assemble_program(&text, Some(dialect)).unwrap().words.unwrap(), words, "{text}");
    }
}

#[test]
fn scalar_programs_compute_their_status() {
    for (body, status) in [
        ("c.movi -3, ->t; scvtf.sw2fs t#1, ->t; fmadd.fs t#1, t#1, t#1, ->a0", 6f32.to_bits().into()),
        ("c.movi 3, ->t; scvtf.sd2fd t#1, ->t; fmul.fd t#1, t#1, ->a0", 9f64.to_bits()),
        ("c.movi -1, ->t; feq.fs t#1, t#1, ->t; feq.fd zero, zero, ->t; add t#2, t#1<<1, ->a0", 2),
        ("c.movi -1, ->t; hl.bfi zero, t#1, 4, 11, ->a0", 0xff0),
        (".dialect linx64v5; addi zero, 94, ->x1; c.movi -1, ->t; hl.bfi zero, t#1, 1, 2, ->a0", 0xffff_0000),
        (
            "la x, ->a1; c.movi 7, ->a2; c.movi 2, ->a3; addi a1, 3, ->a4; MSET [a1, a2, a3]; MCOPY [a4, a1, a3]; ldi [a1, 0], ->a0",
            0x07_0700_0707,
        ),
        ("BSTART COND, y; setc.eq zero, zero; j z; c.movi 1, ->a0; z: C.BSTART.STD; c.movi 2, ->a0; y:", 0),
    ] {
        assert_eq!(
            run_program(&create_program(&format!("{body}\n{EXIT}"))).summary.statuses,
            [Some(status)],
            "{body}"
        );
    }
}

#[test]
fn failures_name_their_cause_and_location() {
    let negate = "BSTART.VEC TNEG, U32; B.DIM LB0, 1; B.IOT u#1, mask=1111, last, ->m<128B>";
    let large_load = |hand| format!("BSTART.TLOAD U32; B.IOR [s0]; B.IOT mask=1111, last, ->{hand}<64KB>\n");
    for (body, expected) in [
        ("c.movi 7, ->a0".into(), "PE 0 exited with status 7"),
        (
            "ldi [zero, 8], ->a0".into(),
            "DataPage at address 0x8\n  on PE 0 at 0x10008 <_start+0x8>\n    10008: 0x00103119  ldi [zero, 8], ->a0",
        ),
        ("y: BSTART DIRECT, y".into(), "limit of 10000 instructions"),
        ("BSTART.TLOAD U32; B.IOT mask=0000, last, ->t<128B>".into(), "may predate"),
        (format!("{LOAD}; c.movi 0, ->a0"), "inside a tile block"),
        (negate.into(), "TileLegality: the block violates the rule `SourceExists`"),
        (
            large_load('u') + &large_load('t').repeat(4) + negate,
            "U#1, which the block at 0x10008 wrote, was released",
        ),
        ("ssrget 0x802, ->a1; BSTART.TLOAD U32; B.DIM LB0=a1".into(), "B.DIM differs"),
        (
            format!(
                "BSTART COND, y; ssrget 0x802, ->t; setc.ne t#1, zero; {LOAD}; y: {}",
                negate.replace("u#", "t#")
            ),
            "counting only its own",
        ),
    ] {
        let program = create_program(&format!("_start: la x, ->s0\n{body}\n{EXIT}"));
        let error =
            run_program(&Program { instruction_limit: 10_000, ..program }).outcome.unwrap_err().to_string();
        assert!(error.contains(expected), "{body}: {error}");
    }
}

#[test]
fn elf_round_trips_and_rejects_truncated_or_foreign_files() {
    let image = create_program(MATMUL).image;
    let (file, load) = (write_elf(&image), |bytes: &[u8]| Image::load(Path::new("a.elf"), bytes, None));
    assert_eq!(load(&file).unwrap(), image);
    assert!((0..file.len()).step_by(61).all(|length| load(&file[..length]).is_err()));
    let foreign = [&file[..18], &[0x3e, 0], &file[20..]].concat();
    assert!(load(&foreign).unwrap_err().to_string().contains("machine 0x3e"));
    assert_eq!(create_program(&disassemble_image(&image)).image.segments[0], image.segments[0]);
}

#[test]
fn listing_joins_folded_entries() {
    let text = "a: file format elf64-linxv5\r\n\r\n0000000000000100 <_start>:\r\n 100: 0800 c8011181\tfadd\r\n   483c023c 0004\r\n 10c: 0000\tC.BSTOP\r\n";
    let image = Image::load(Path::new("a.diss"), text.as_bytes(), None).unwrap();
    assert_eq!((image.entry, image.segments.len()), (0x100, 1));
    assert_eq!(image.segments[0].bytes, [0, 8, 0x81, 0x11, 1, 0xc8, 0x3c, 2, 0x3c, 0x48, 4, 0, 0, 0]);
}

#[test]
fn excerpt_keeps_the_sources_of_the_failing_block() {
    let program = create_program(&format!(
        "la x, ->s0; c.movi 5, ->t; swi t#1, [s0, 0]; li 100, ->a1; {}
         y: {LOAD}; BSTART COND, y; swi a1, [s0, 0]; subi a1, 1, ->a1; setc.ne a1, zero
         BSTART.VEC TADD, U32; B.DIM LB0, 1; B.IOT t#3, u#1, mask=1111, last, ->m<128B>; {EXIT}",
        LOAD.replace("->t", "->u")
    ));
    let whole = program.create_excerpt(1, &Model::new(), usize::MAX, None).steps;
    let excerpt =
        program.create_bounded_excerpt(1, &Model::new(), whole.len(), Some(whole.len() - 1), [0, 0]);
    assert_eq!((excerpt.omitted_block_count, excerpt.failing_index), (99, Some(excerpt.steps.len() - 1)));
    let compute_sum = |steps: &[Step]| {
        let mut model = Model::new();
        let retires: Vec<_> = steps.iter().map(|step| model.step(step).unwrap()).collect();
        retires[steps.len() - 1].commit.as_ref().unwrap().destinations[0].written.element(0, 0, 0)
    };
    assert_eq!([compute_sum(&whole), compute_sum(&excerpt.steps)], [Some(9); 2]);
}

#[test]
fn memory_step_overlaps_only_commands_that_do_not_access_it() {
    use crate::scoreboard::{MemorySource, Scoreboard, UlpBounds};
    let program = create_program(&format!(
        "la x, ->s0; {LOAD}; C.BSTART.STD; addi s0, 64, ->s0; swi s0, [s0, 0]; {LOAD}; C.BSTART.STD; swi zero, [s0, 0]; {LOAD}; {EXIT}"
    ));
    let (mut scoreboard, mut overlaps) =
        (Scoreboard::new(Default::default(), MemorySource::Scoreboard, UlpBounds::new()), Vec::new());
    program.run(
        1,
        &mut Model::new(),
        &mut |step, retire, _, _| {
            match step {
                Step::Mem { .. } => overlaps.push(scoreboard.try_overlap_memory_step(step, retire)),
                _ => scoreboard.expect_step(step, retire),
            }
            ControlFlow::Continue(())
        },
        &|_| {},
    );
    assert_eq!(overlaps, [true, true, false]);
}
