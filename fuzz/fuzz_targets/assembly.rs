//! Arbitrary bytes are assembled or rejected, and every resulting word round-trips through disassembly.
#![no_main]

use pto_cosim::isa::{assemble_text, decode_word, disassemble_word, read_hex_words, split_words};
use pto_cosim::vector;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = vector::parse_tests("fuzz.s".as_ref(), bytes);
    let text = String::from_utf8_lossy(bytes);
    let words = assemble_text(&text).into_iter().chain(read_hex_words(&text)).flatten();
    for word in words.chain(split_words(bytes).flatten()).take(16) {
        assert_eq!(decode_word(assemble_text(&disassemble_word(word)).unwrap()[0]), decode_word(word));
    }
});
