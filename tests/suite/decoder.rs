//! The tables of forms and operations, the decoder, and typed commands.

use pto_cosim::isa::{
    Command, DataType, FORMS, Form, Hand, LocalBinding, OPERATIONS, Operation, PeMode, ScalarBinding, Scope,
    TEPL_FORM, Word, decode_word,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn matches_form(form: &Form, word: Word) -> bool {
    form.length == word.length
        && word.bits & form.mask == form.pattern
        && form.fields.iter().all(|field| field.allows_value(field.extract_value(word.bits)))
}

/// Returns every 16-bit word, and random words that match all of a form's fixed bits, or all but one.
fn gen_words() -> Vec<Word> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut words: Vec<_> = (0..1 << 16).map(|bits| Word { bits, length: 16 }).collect();
    for form in &FORMS {
        let minimum_values = form.fields.iter().map(|field| field.allowed.first().map_or(0, |range| range.0));
        words.push(form.encode(&minimum_values.collect::<Vec<_>>()));
        for _ in 0..500 {
            let bits = form.pattern | rng.random::<u64>() >> (64 - form.length) & !form.mask;
            let flipped = bits ^ 1 << rng.random_range(0..form.length);
            words.extend([bits, flipped].map(|bits| Word { bits, length: form.length }));
        }
    }
    words
}

#[test]
fn decoder_matches_a_linear_search_of_the_forms() {
    let mut seen = [false; 76];
    for word in gen_words() {
        let matching_forms: Vec<u8> =
            (0..76).filter(|&index| matches_form(&FORMS[usize::from(index)], word)).collect();
        let decoded = decode_word(word);
        assert_eq!(Vec::from_iter(decoded.form), matching_forms, "{word}");
        let Some(index) = decoded.form.map(usize::from) else {
            assert!(decoded.illegal && !decoded.unsupported && decoded.fields == 0, "{word}");
            continue;
        };
        seen[index] = true;
        assert!(
            FORMS[index]
                .unpack_fields(decoded.fields)
                .all(|(field, value)| field.extract_value(word.bits) == value)
        );
        assert!(decoded.unsupported || FORMS[index].scope != Scope::Decode, "{word}");
    }
    assert_eq!(seen, [true; 76]);
}

#[test]
fn every_executed_word_is_a_command_that_encodes_to_the_same_fields() {
    for word in gen_words() {
        let (decoded, command) = (decode_word(word), Command::decode(word));
        let is_optional =
            decoded.form.is_some_and(|form| matches!(FORMS[usize::from(form)].scope, Scope::Optional(_)));
        assert_eq!(command.is_some(), is_optional || !decoded.illegal && !decoded.unsupported, "{word}");
        if let Some(command) = command {
            assert_eq!(decode_word(command.encode()), decoded, "{word}");
        }
    }
}

#[test]
fn commands_encode_to_the_words_that_the_compiler_emits() {
    let binding =
        |sources, destination, mode, last| LocalBinding { sources, destination, mode: PeMode(mode), last };
    for (bits, command) in [
        (0x21219181, Command::StartTepl(Operation::from_name("TEXP").unwrap(), DataType::Fp16)),
        (0x0c119181, Command::StartTepl(Operation::from_name("TROWMAX").unwrap(), DataType::Fp32)),
        (0x0008da93, Command::Iot(binding([Some(0), None], Some((Hand::U, 1)), 5, true))),
        (0x44004e13, Command::Iot(binding([Some(0), Some(17)], None, 7, false))),
        (0x10100b93, Command::Ior(ScalarBinding { destination: 23, sources: [0, 1, 2] })),
        (0x00048043, Command::Dim { index: 0, register: 9, immediate: 0 }),
    ] {
        assert_eq!(command.encode(), Word { bits, length: 32 }, "{command:?}");
    }
}

#[test]
fn exactly_the_assigned_selectors_are_legal() {
    let is_legal = |selector: u8| {
        let word = FORMS[usize::from(TEPL_FORM)].encode(&[1, (selector / 32).into(), (selector % 32).into()]);
        !decode_word(word).illegal
    };
    let legal: Vec<u8> = (0..128).filter(|&selector| is_legal(selector)).collect();
    assert_eq!(legal, OPERATIONS.each_ref().map(|operation| operation.selector));
}
