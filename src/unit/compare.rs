//! The description of wrong results, and their classification by symptom.

use super::{ElementFunction, Outcome};
use crate::isa::Flags;
use crate::scoreboard::{Mismatch, MismatchField};
use serde::{Deserialize, Serialize};

/// The maximum number of kinds of mismatch that a [`MismatchLog`] describes.
const MAX_KIND_COUNT: usize = 12;

/// A case whose outcome differs from the model's.
#[derive(Clone, Copy, Debug)]
pub struct CaseMismatch<'a> {
    /// The function.
    pub function: ElementFunction,
    /// The operands of one lane, or those of every lane if only their merged flags differ.
    pub operands: &'a [u64],
    /// The lane, if the unit has several.
    pub lane: Option<usize>,
    /// The model's outcome. The result includes its extension to the width of the port.
    pub expected: Outcome,
    /// The unit's outcome.
    pub actual: Outcome,
}

impl CaseMismatch<'_> {
    fn get_field(&self) -> MismatchField {
        if self.expected.result == self.actual.result { MismatchField::Flags } else { MismatchField::Element }
    }

    /// Returns whether the results differ, and only above the width of their type.
    fn has_wrong_extension(&self) -> bool {
        let wrong_bits = self.expected.result ^ self.actual.result;
        wrong_bits != 0 && wrong_bits & self.function.get_result_value_type().get_width_mask() == 0
    }

    /// Returns the mismatch in the form that the reports use.
    pub fn to_mismatch(&self) -> Box<Mismatch> {
        let types = self.function.list_operand_types();
        let describe_lane = |operands: &[u64]| {
            let values: Vec<_> =
                types.iter().zip(operands).map(|(ty, &bits)| ty.describe_value(bits)).collect();
            values.join(", ")
        };
        let lanes: Vec<_> = self.operands.chunks(types.len()).map(describe_lane).collect();
        let describe_outcome = |Outcome { result, flags }| match lanes.len() {
            1 => format!("{}, flags {flags}", self.function.get_result_value_type().describe_value(result)),
            _ => format!("merged flags {flags}"),
        };
        let lane = self.lane.map(|lane| format!(" in lane {lane}")).unwrap_or_default();
        Mismatch::new(self.get_field(), describe_outcome(self.expected), describe_outcome(self.actual))
            .with_location(None, format!("{} of {}{lane}", self.function, lanes.join("; ")))
    }

    /// Returns the classes of the types, followed by the wrong flags if the result is right.
    fn describe_symptom(&self) -> String {
        let [from, to] = [self.function.source_type, self.function.result_type]
            .map(|ty| if ty.is_float() { "float" } else { "integer" });
        let mut symptom = if from == to { from.to_owned() } else { format!("{from} to {to}") };
        let (expected, actual) = (self.expected, self.actual);
        if expected.result == actual.result {
            for (label, flags) in
                [("missing", expected.flags - actual.flags), ("extra", actual.flags - expected.flags)]
            {
                symptom.extend((!flags.is_empty()).then(|| format!(", {label} {flags}")));
            }
        } else if self.has_wrong_extension() {
            symptom += ", extension bits";
        }
        symptom
    }
}

/// What a unit's failure has in addition to its first mismatch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitFailure {
    /// The class of the first mismatch, by which failures are sorted into buckets.
    pub symptom: String,
    /// The number of mismatches of each kind, with an example of every kind after the first.
    pub summary: Vec<String>,
}

/// The operation's name, the field, whether only extension bits differ, the missing flags and the extra flags.
type MismatchKind = (&'static str, MismatchField, bool, Flags, Flags);

/// Counts the mismatches of one test by kind, so that a frequent bug does not hide a rare one.
#[derive(Debug, Default)]
pub struct MismatchLog {
    /// The function and the symptom of the first mismatch.
    first: Option<(ElementFunction, String)>,
    /// The count and the first example of each kind, in order of occurrence.
    kinds: Vec<(MismatchKind, u64, Box<Mismatch>)>,
    count: u64,
}

impl MismatchLog {
    /// Records `mismatch`. `step` is the index of its transaction, or its line in a file.
    #[cold]
    pub fn add_mismatch(&mut self, mismatch: &CaseMismatch<'_>, step: usize) {
        let CaseMismatch { function, expected, actual, .. } = *mismatch;
        self.count += 1;
        self.first.get_or_insert_with(|| (function, mismatch.describe_symptom()));
        let name = function.operation.get_block_kind().get_name();
        let kind = (
            name,
            mismatch.get_field(),
            mismatch.has_wrong_extension(),
            expected.flags - actual.flags,
            actual.flags - expected.flags,
        );
        if let Some((_, count, _)) = self.kinds.iter_mut().find(|(other, ..)| *other == kind) {
            *count += 1;
        } else if self.kinds.len() < MAX_KIND_COUNT {
            self.kinds.push((kind, 1, mismatch.to_mismatch().with_default_step(Some(step))));
        }
    }

    /// Returns the number of mismatches.
    pub fn count_mismatches(&self) -> u64 {
        self.count
    }

    /// Iterates over the count and the first example of each kind.
    pub fn iter_kinds(&self) -> impl Iterator<Item = (u64, &Mismatch)> {
        self.kinds.iter().map(|(_, count, example)| (*count, &**example))
    }

    /// Returns the first mismatch, its function, and the summary of all mismatches.
    pub fn summarize_mismatches(&self) -> Option<(Mismatch, ElementFunction, UnitFailure)> {
        let ((function, symptom), (first_count, first)) = (self.first.clone()?, self.iter_kinds().next()?);
        let total =
            (self.count > 1).then(|| format!("{} mismatches, {first_count} of this kind", self.count));
        let others = self.iter_kinds().skip(1).map(|(count, example)| format!("{count} like {example}"));
        Some((
            first.clone(),
            function,
            UnitFailure { symptom, summary: total.into_iter().chain(others).collect() },
        ))
    }
}
