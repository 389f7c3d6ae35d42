//! Compares a standalone decoder top module with the model's decoder.

use crate::dut::{Port, Simulation};
use anyhow::Result;
use pto_cosim::isa::{self, FORMS, Word};
use pto_cosim::protocol::NO_FORM;
use pto_cosim::scoreboard::{CheckResult, Mismatch, MismatchField};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

pub const DECODER_PORTS: [(&str, usize); 6] = [
    ("word_i", 64),
    ("length_i", 2),
    ("form_o", 7),
    ("fields_o", 32),
    ("illegal_o", 1),
    ("unsupported_o", 1),
];

pub fn check_decoder_ports(ports: &[Port]) -> Result<()> {
    Port::check_required(ports, DECODER_PORTS)
}

/// A batch of instruction words of one length.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WordBatch {
    pub length: u8,
    pub count: u32,
    /// The first of `count` consecutive words or, if `is_sampled`, the random seed.
    pub start: u64,
    pub is_sampled: bool,
}

impl WordBatch {
    pub fn iter(self) -> impl Iterator<Item = Word> {
        let Self { length, count, start, is_sampled } = self;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(start);
        let forms: Vec<_> = FORMS.iter().filter(|form| form.length == length).collect();
        (0..u64::from(count)).map(move |index| {
            if !is_sampled {
                return Word { bits: start + index, length };
            }
            // Few uniformly random words match a form, so most samples are a form's pattern with up to two
            // bits flipped.
            let (bits, choices): (u64, [u8; 4]) = rng.random();
            let [kind, form, first, second] = choices;
            let same_length_form = forms[usize::from(form) % forms.len()];
            let form = if kind >= 240 { &FORMS[usize::from(form) % FORMS.len()] } else { same_length_form };
            let flips = [first, second].into_iter().take(usize::from(kind % 3));
            let mutated_bits =
                flips.fold(bits & !form.mask | form.pattern, |bits, flip| bits ^ 1 << (flip % length));
            Word { bits: if kind < 16 { bits } else { mutated_bits } & u64::MAX >> (64 - length), length }
        })
    }
}

/// Compares the decoder's four outputs for each of `words`. A mismatch's `step` is the word's index.
pub fn sweep_words(simulation: &mut Simulation<'_>, words: WordBatch, heartbeat: &dyn Fn()) -> CheckResult {
    let [word_i, length_i, form_o, fields_o, illegal_o, unsupported_o] =
        DECODER_PORTS.map(|(name, _)| simulation.find_pin(name).expect("the ports were checked"));
    simulation.end_power_up();
    length_i.write_value(simulation.pins(), words.length / 16 - 1);
    for (index, word) in words.iter().enumerate() {
        word_i.write_value(simulation.pins(), word.bits);
        simulation.eval_clock_low().map_err(|mismatch| mismatch.with_default_step(Some(index)))?;
        let (pins, model) = (&*simulation.pins(), isa::decode_word(word));
        let expected = (
            model.form.unwrap_or(NO_FORM),
            model.fields,
            u8::from(model.illegal),
            u8::from(model.unsupported),
        );
        let actual = (
            form_o.read_value(pins),
            fields_o.read_value(pins),
            illegal_o.read_value(pins),
            unsupported_o.read_value(pins),
        );
        if expected != actual {
            return Err(report_decode_mismatch(expected, actual)
                .with_location(None, format!("word {word}"))
                .with_default_step(Some(index)));
        }
        if index.is_multiple_of(1 << 16) {
            heartbeat();
        }
    }
    simulation.run_final_blocks()
}

#[cold]
fn report_decode_mismatch(expected: (u8, u32, u8, u8), actual: (u8, u32, u8, u8)) -> Box<Mismatch> {
    let field = match (expected.0 == actual.0, expected.1 == actual.1) {
        (false, _) => MismatchField::Form,
        (_, false) => MismatchField::Fields,
        _ => MismatchField::Outcome,
    };
    let format_outputs = |(form, fields, illegal, unsupported)| {
        format!("form {form}, fields {fields:#010x}, illegal {illegal}, unsupported {unsupported}")
    };
    Mismatch::new(field, format_outputs(expected), format_outputs(actual))
}
