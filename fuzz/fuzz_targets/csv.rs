//! Arbitrary bytes are parsed as vectors or rejected, and parsed tests run on the model without a panic.
#![no_main]

use pto_cosim::{model::Model, vector};
use std::ops::ControlFlow;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for test in vector::parse_tests("fuzz.csv".as_ref(), text).unwrap_or_default() {
        let _ = test.run(&mut Model::new(), &mut |_, _, _| ControlFlow::Continue(()));
    }
});
