//! Any text is split into the words of a file list, or rejected with a line number.
#![no_main]

#[path = "../../cosim/dut/words.rs"]
mod words;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let line_count = text.split('\n').count();
    match words::split_words(text) {
        Ok(words) => {
            for word in words {
                assert!(word.line <= line_count);
                let _ = (words::expand_variables(&word.text), words::expand_option_variables(&word.text));
            }
        }
        Err(error) => assert!(error.line <= line_count, "{}", error.cause),
    }
});
