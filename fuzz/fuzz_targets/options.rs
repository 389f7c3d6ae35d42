//! Arbitrary text is parsed as generator options or rejected, without a panic.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = pto_cosim::stimulus::Options::from_toml(text).and_then(|options| options.validate());
});
