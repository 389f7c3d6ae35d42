//! Sorts failures into buckets, each of which probably has one root cause.

use super::FailureArtifacts;
use crate::runner::{Failure, TestResult, Verdict};
use pto_cosim::isa::{Action, BlockKind, DataType};
use pto_cosim::model::OpenBlock;
use pto_cosim::scoreboard::{MismatchExtent, MismatchField};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// If this many operation families have the same field and detail, their buckets merge: the cause is probably
/// in shared logic.
const MIN_FAMILIES_TO_MERGE: usize = 4;
const MERGED_FAMILY_NAME: &str = "many operations";

/// The classification of a failure. Shrinking preserves it, so it is also the shrunk case's signature.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FailureSignature {
    /// The field that differs. `None` for an error of the tool or its input.
    field: Option<MismatchField>,
    /// The type class of a data mismatch, or the source location of an assertion.
    detail: String,
    /// The operation family. Empty if `field` does not depend on the operation.
    family: String,
}

/// Returns the operation family of `block`. Operations that differ only in their operand sources or in a
/// scale share an execution unit, and therefore a family.
fn get_operation_family(block: OpenBlock) -> String {
    let unit = block.kind.get_action().and_then(|action| match action {
        Action::BinaryScalar(op) | Action::Expand(_, op) => Some(Action::Binary(op)),
        Action::CompareScalar => Some(Action::Compare),
        Action::SelectScalar => Some(Action::Select),
        Action::Quantize | Action::Dequantize => Some(Action::Convert),
        _ => None,
    });
    let base_operation = pto_cosim::isa::OPERATIONS.iter().find(|operation| Some(operation.action) == unit);
    base_operation.map_or(block.get_operation_name(), |operation| operation.name).into()
}

/// Returns the type class of `block`: "float", "integer", or "" unless it is a TEPL block. A conversion
/// rounds, so it is "float" for any source type.
fn get_type_class(block: OpenBlock) -> &'static str {
    match DataType::from_code(block.type_code).filter(|_| matches!(block.kind, BlockKind::Tepl(_))) {
        Some(ty) if ty.is_float() || get_operation_family(block) == "TCVT" => "float",
        Some(_) => "integer",
        None => "",
    }
}

impl FailureSignature {
    pub fn from_failure(failure: &Failure) -> Self {
        let mismatch = &failure.mismatch;
        let (detail, has_family) = match mismatch.field {
            MismatchField::Element | MismatchField::Flags => {
                let symptom = failure.unit.as_ref().map(|unit| unit.symptom.as_str());
                (symptom.unwrap_or(failure.block.map_or("", get_type_class)).into(), true)
            }
            MismatchField::Stop => (mismatch.location.rsplit('/').next().unwrap_or_default().into(), false),
            MismatchField::Descriptor
            | MismatchField::MissingWrite
            | MismatchField::StrayWrite
            | MismatchField::Hang
            | MismatchField::Outcome => (String::new(), true),
            _ => (String::new(), false),
        };
        let family = failure.block.filter(|_| has_family).map(get_operation_family).unwrap_or_default();
        Self { field: Some(mismatch.field), detail, family }
    }

    fn format_title(&self) -> String {
        let parts = [self.field.map_or("tool error", MismatchField::name), &self.family, &self.detail];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    }
}

/// Failures with one signature.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FailureBucket {
    /// The name that a waiver's `group` key refers to.
    pub name: String,
    pub title: String,
    /// Whether the DUT caused the failures, rather than the tool, the model or an input file.
    #[serde(rename = "blames_design")]
    pub is_dut_failure: bool,
    pub count: u64,
    /// The failure count for each operation and type.
    pub operations: BTreeMap<String, u64>,
    /// The union of the mismatching elements of all failures.
    pub extent: Option<MismatchExtent>,
    /// The test that failed in the fewest cycles. `message` is its mismatch or error.
    pub test: String,
    pub message: String,
    /// The cycle count of `test`.
    cycles: u64,
    #[serde(rename = "evidence")]
    pub artifacts: Option<FailureArtifacts>,
}

impl FailureBucket {
    /// Returns whether `failure`, from the same run, belongs to this bucket.
    pub fn contains(&self, failure: &Failure) -> bool {
        let signature = FailureSignature::from_failure(failure);
        self.title == signature.format_title()
            || self.title
                == FailureSignature { family: MERGED_FAMILY_NAME.into(), ..signature }.format_title()
    }

    /// Returns whether `self.test` failed in fewer cycles than `other.test`. The test name breaks ties.
    fn has_better_example(&self, other: &Self) -> bool {
        other.count == 0 || (self.cycles, &self.test) < (other.cycles, &other.test)
    }

    fn merge(&mut self, other: Self) {
        if other.has_better_example(self) {
            (self.test, self.message, self.cycles) = (other.test, other.message, other.cycles);
        }
        self.count += other.count;
        self.extent = self.extent.into_iter().chain(other.extent).reduce(MismatchExtent::union);
        for (operation, count) in other.operations {
            *self.operations.entry(operation).or_default() += count;
        }
    }
}

/// The failure buckets of a run. Each stores a `T` for its example test.
pub struct BucketSet<T>(BTreeMap<FailureSignature, (FailureBucket, T)>);

impl<T> Default for BucketSet<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> BucketSet<T> {
    pub fn add_result(&mut self, result: &TestResult, example: T) {
        let mut bucket = FailureBucket {
            count: 1,
            test: result.name.clone(),
            cycles: result.counts.cycles,
            ..FailureBucket::default()
        };
        let signature = match &result.verdict {
            Verdict::Failed(failure) => {
                bucket.message = failure.mismatch.to_string();
                bucket.extent = failure.mismatch.tile.as_ref().map(|diff| diff.extent);
                let format_label = |block: OpenBlock| {
                    format!("{} {}", block.get_operation_name(), block.get_type_name()).trim_end().into()
                };
                bucket.operations.extend(failure.block.map(|block| (format_label(block), 1)));
                FailureSignature::from_failure(failure)
            }
            Verdict::Error(error) => {
                bucket.message.clone_from(error);
                FailureSignature { field: None, detail: String::new(), family: String::new() }
            }
            _ => return,
        };
        self.insert(signature, bucket, example);
    }

    fn insert(&mut self, signature: FailureSignature, bucket: FailureBucket, example: T) {
        let Some((existing, existing_example)) = self.0.get_mut(&signature) else {
            self.0.insert(signature, (bucket, example));
            return;
        };
        if bucket.has_better_example(existing) {
            *existing_example = example;
        }
        existing.merge(bucket);
    }

    /// Merges the signatures that indicate a shared cause, and returns the buckets, largest first.
    pub fn into_sorted_buckets(self) -> Vec<(FailureBucket, T)> {
        let signatures: Vec<_> = self.0.keys().cloned().collect();
        let mut merged = Self::default();
        for (mut signature, (bucket, example)) in self.0 {
            let similar = signatures
                .iter()
                .filter(|other| (other.field, &other.detail) == (signature.field, &signature.detail));
            if similar.count() >= MIN_FAMILIES_TO_MERGE {
                signature.family = MERGED_FAMILY_NAME.into();
            }
            merged.insert(signature, bucket, example);
        }
        let assign_name = |(signature, (bucket, example)): (FailureSignature, (FailureBucket, T))| {
            let title = signature.format_title();
            let words: Vec<_> =
                title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
            let is_dut_failure = signature.field.is_some_and(|field| field != MismatchField::Expectation);
            (FailureBucket { name: words.join("-").to_lowercase(), title, is_dut_failure, ..bucket }, example)
        };
        let mut buckets: Vec<_> = merged.0.into_iter().map(assign_name).collect();
        buckets.sort_by_key(|(bucket, _)| std::cmp::Reverse(bucket.count));
        buckets
    }
}
