//! Assembly text: known encodings, round trips and error positions.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pto_cosim::isa::{
    FORMS, Word, assemble_text, decode_word, disassemble_word, is_scalar_instruction, join_words, split_words,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Returns a proptest configuration with a fixed seed and `cases` cases.
pub fn create_seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn assemble_to_hex(text: &str) -> String {
    let words = assemble_text(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    words.iter().map(Word::to_string).collect::<Vec<_>>().join(" ")
}

#[test]
fn linx64_text_is_read_and_printed() {
    for (text, word) in [
        ("BSTART.VEC TADD, FP16", "0x20019181"),
        ("BSTART.SFU TEXP, FP16", "0x21219181"),
        ("B.IOT t#1, mask=1100, last, ->u<128B>", "0x0008da93"),
        ("B.IOT t#1, u#2, mask=1111", "0x44004e13"),
        ("B.IOT mask=1100, last, ->n<8KB>", "0x000beb93"),
        ("B.IOR [zero, sp, a0], ->x3", "0x10100b93"),
        ("B.IOS S1, mask=1000", "0x00101213"),
        ("B.DATR NORM, DTYPE_NONE, Zero", "0x01f01023"),
        ("B.CATR aqrl, far", "0x00058023"),
        ("C.BSTART.STD", "0x0800"),
        ("C.BSTART DIRECT, -1", "0xfff2"),
        ("FENTRY [ra ~ s0], sp!, 16", "0x04b50041"),
        ("L.BSTOP", "0x000000010000000f"),
    ] {
        assert_eq!(assemble_to_hex(text), word);
        assert_eq!(disassemble_word(word.parse().unwrap()), text);
    }
}

#[test]
fn linx64v5_text_is_read() {
    for (text, word) in [
        ("BSTART.TLSU TLOAD, FP32", "0x08011181"),
        ("BSTART.TEPL TROWMAX, FP32", "0x0c119181"),
        ("B.DIM a7, 0, ->lb0", "0x00048043"),
        ("C.B.DIMI 128, ->lb2", "0xa03c"),
        ("B.IOR [a1,x0],[]", "0x01418013"),
        ("B.IOR [a1],[a0]", "0x00018113"),
        ("B.IOS mask=0001, ->S0<64KB>", "0x00051813"),
        ("B.DATR FP32, byte0, Null", "0x18101023"),
        ("B.DATR M322ND.normal, Null", "0x19f01c23"),
    ] {
        assert_eq!(assemble_to_hex(text), word, "{text}");
    }
}

#[test]
fn the_specifications_examples_are_read() {
    for (text, words) in [
        ("BSTART.TEPL 0, 0, FP32", "0x08019181"),
        ("B.DATR {NORM, FP32, Zero, None, RNE, 0, 0}", "0x00109023"),
        ("B.HINT {BR.likely, TEMP.hot, 64}; B.HINT TRACE.begin", "0x04078033 0x00001033"),
        (
            "BSTART.TLOAD U8; B.DIM LB0, 64; B.DIM LB1, 8; B.DIM LB2, 64; B.IOR zero, a0; \
             B.IOT mask=1111, ->T<1>; BSTOP",
            "0xd8011181 0x04000043 0x00801043 0x04002043 0x00200013 0x0000ee13 0x00000001",
        ),
        (
            "BSTART.TLOAD FP16; B.DIM LB0, 32; B.DIM LB1, 4; B.IOS mask=0001, ->S7<1>; BSTOP",
            "0x20011181 0x02000043 0x00401043 0x00709813 0x00000001",
        ),
        (
            ".equ K, 4; .equ M, 16\nBSTART.TLOAD FP16; B.DATR {ND2M16, DTYPE_NONE, Null, EQ, Default, 0, 0}; \
             B.DIM LB0=K; B.DIM LB1=M; B.IOT mask=1111, <last>, ->M<1>; BSTOP",
            "0x20011181 0x19f01b23 0x00400043 0x01001043 0x0008ef13 0x00000001",
        ),
    ] {
        assert_eq!(assemble_to_hex(text), words, "{text}");
    }
}

/// Asserts that the disassembly of `word` reassembles to the same form and fields. Returns whether `word` is
/// legal.
fn check_round_trip(word: Word) -> bool {
    let (text, decoded) = (disassemble_word(word), decode_word(word));
    let reassembled = assemble_text(&text).unwrap_or_else(|error| panic!("{word}: {text}: {error}"));
    assert_eq!(reassembled.iter().copied().map(decode_word).collect::<Vec<_>>(), [decoded], "{word}: {text}");
    assert_eq!(text.starts_with(".insn"), decoded.illegal, "{word}: {text}");
    !decoded.illegal
}

#[test]
fn every_form_round_trips() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for form in &FORMS {
        let mut legal_count = 0;
        for _ in 0..form.fields.len() * 200 + 1 {
            let mut value = |field: &pto_cosim::isa::FormField| match field.allowed {
                // Zeros make operands optional, so they must be common.
                [] => {
                    rng.random::<u32>() >> rng.random_range(0..32)
                        & 0u32.wrapping_sub(rng.random_range(0..4).min(1))
                }
                ranges => {
                    let (low, high) = ranges[rng.random_range(0..ranges.len())];
                    rng.random_range(low..=high)
                }
            };
            legal_count += u32::from(check_round_trip(
                form.encode(&form.fields.iter().map(&mut value).collect::<Vec<_>>()),
            ));
        }
        assert!(legal_count > 0, "{}", form.mnemonic);
    }
}

/// Covers every legal word, except that the two 25-bit displacements are sampled with a stride of 61.
#[test]
#[ignore = "takes about a minute"]
fn legal_words_round_trip_exhaustively() {
    for form in &FORMS {
        let free_bits =
            form.fields.iter().fold(0, |bits, field| bits | field.encode_value(u32::MAX)) & !form.mask;
        let subsets =
            std::iter::successors(Some(free_bits), |&bits| (bits != 0).then(|| (bits - 1) & free_bits));
        let stride = if free_bits.count_ones() == 25 { 61 } else { 1 };
        let words =
            subsets.step_by(stride).map(|bits| Word { bits: form.pattern | bits, length: form.length });
        assert!(words.filter(|&word| !decode_word(word).illegal && check_round_trip(word)).count() > 0);
    }
}

#[test]
fn distinguishes_scalar_instructions_from_illegal_words() {
    let text = |word: &str| disassemble_word(word.parse().unwrap());
    assert_eq!(text("0x00000005"), ".insn 0x00000005  # scalar instruction");
    assert_eq!(text("0x0016"), ".insn 0x0016  # scalar instruction");
    assert_eq!(text("0x00519181"), ".insn 0x00519181  # illegal instruction");
    assert_eq!(text("0xc03c"), ".insn 0xc03c  # illegal instruction");
    assert!(!is_scalar_instruction("0x0000007d000e".parse().unwrap()));
}

#[test]
fn machine_code_splits_into_words() {
    let words = assemble_text(
        "C.BSTOP; BSTART.CALL 4, 2, ->ra; C.BSTART DIRECT, 4; HL.QPOP a0, ->a1, a2; L.BSTOP; BSTOP",
    );
    let words = words.unwrap();
    let code = join_words(&words);
    assert_eq!(split_words(&code).collect::<Result<Vec<_>, _>>(), Ok(words));
    assert_eq!(split_words(&code[..25]).last(), Some(Err(22)));
}

#[test]
fn macros_and_repeats_expand() {
    let source = ".macro dims c, r=1\nC.B.DIMI \\c, ->lb0; C.B.DIMI \\r, ->lb1\n.endm\n\
                  dims 2 // two\n.rept 2; dims r=3, c=0; .endr # twice";
    assert_eq!(assemble_to_hex(source), "0x00bc 0x407c 0x003c 0x40fc 0x003c 0x40fc");
}

#[test]
fn errors_report_line_column_and_cause() {
    for (text, start, cause) in [
        ("BSTOP\n  FOO 1", "2:3:", "expected a command"),
        ("BSTOP; B.IOT t#17, mask=1111", "1:14:", "a tile from t#1 to n#16"),
        ("BSTOP\r\nB.IOT mask=1010, ->t<1>", "2:12:", "a mask that has a PEMode"),
        ("B.IOT mask=1111, ->t<128KB>", "1:22:", "from 128B to 64KB"),
        ("BSTART.VEC TEXP, FP16", "1:12:", "VEC engine"),
        ("BSTART.TLOAD", "1:13:", "the end of the command"),
        ("BSTART.TLOAD DTYPE_NONE", "1:14:", "a data type"),
        ("BSTART.TEPL 0, 5, FP32", "1:1:", ".insn 0x08519181"),
        ("C.B.DIMI 256, ->lb0", "1:10:", "from 0 to 255"),
        ("B.DIM LB0, 1.5", "1:13:", "the end of the command"),
        ("B.IOR [r24]", "1:8:", "from zero to x3"),
        (".macro m\nBSTOP", "1:1:", "no `.endm`"),
        (".macro m a\nC.B.DIMI \\a, ->lb0\n.endm\nm 300", "4:1:", "from a macro"),
        (".macro m a\n.endm\nm", "3:1:", "`a` is missing"),
        (".macro m\nm\n.endm\nm", "4:1:", "nest deeper"),
        (".rept 99999999999\n.endr", "1:1:", "limit"),
        (".word 1", "1:1:", "unknown directive"),
    ] {
        let message = assemble_text(text).expect_err(text).to_string();
        assert!(message.starts_with(start) && message.contains(cause), "{text}: {message}");
    }
}

proptest! {
    #![proptest_config(create_seeded_config(1000))]

    #[test]
    fn any_word_round_trips(bits: u64, halfword_count in 1..=4_u8) {
        check_round_trip(Word { bits: bits >> (64 - 16 * halfword_count), length: 16 * halfword_count });
    }

    #[test]
    fn edited_command_is_legal_or_rejected_with_a_valid_column(
        form in 0..FORMS.len(),
        offset in 0..60_usize,
        insert in r"[-0-9a-zé#.,<>\[\] ]{0,4}",
    ) {
        let mut text = disassemble_word(FORMS[form].encode(&[2; 6]));
        text.insert_str(offset.min(text.len()), &insert);
        match assemble_text(&text) {
            Ok(words) => prop_assert!(text.contains(".insn") || words.iter().all(|&word| !decode_word(word).illegal)),
            Err(error) => prop_assert!(error.line == 1 && error.column <= text.chars().count() + 1),
        }
    }
}
