//! Writes a mismatch as a vector file that reproduces it.

use super::Writer;
use crate::model::{Model, Step};
use crate::scoreboard::Mismatch;
use crate::timing_config::TimingConfig;
use std::io;

/// A failing test, up to its mismatch.
#[derive(Clone, Copy, Debug)]
pub struct Dump<'a> {
    /// The name of the test.
    pub name: &'a str,
    /// The note of the `format` row.
    pub note: &'a str,
    /// The comment rows above the test.
    pub comments: &'a [String],
    /// The stalls and the power-up state.
    pub timing_config: TimingConfig,
    /// The steps that reproduce the mismatch.
    pub steps: &'a [Step],
    /// The mismatch, whose step index refers to `steps`.
    pub mismatch: &'a Mismatch,
    /// The cycle of the mismatch, if it is known.
    pub cycle: Option<u64>,
}

impl Dump<'_> {
    /// Returns the vector file, with the expected values of `model` and the DUT's actual values. `model` must be in
    /// its initial state.
    pub fn to_vector_file(&self, mut model: Model) -> io::Result<Vec<u8>> {
        let mut writer = Writer::with_note(Vec::new(), self.note)?;
        self.comments.iter().try_for_each(|comment| writer.write_comment(comment))?;
        writer.begin_test(self.name, Some(self.timing_config))?;
        let failing_index = self.mismatch.step.unwrap_or(self.steps.len().saturating_sub(1));
        for (index, step) in self.steps.iter().enumerate() {
            let retire = model.step(step).map_err(io::Error::other)?;
            writer.write_step(step, &retire, &model)?;
            if index == failing_index {
                self.write_mismatch(&mut writer)?;
            }
        }
        writer.finish()
    }

    fn write_mismatch(&self, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let Mismatch { field, pe, location, expected, actual, tile, .. } = self.mismatch;
        let cycle_note = self.cycle.map(|cycle| format!("cycle {cycle}")).unwrap_or_default();
        writer.write_mismatch(field.name(), *pe, location, expected, actual, &cycle_note)?;
        let Some(diff) = tile else { return Ok(()) };
        diff.first_mismatches.iter().skip(1).try_for_each(|element| {
            let [at, expected, actual] = diff.describe_element(element);
            writer.write_mismatch(field.name(), element.pe, &at, &expected, &actual, "")
        })
    }
}
