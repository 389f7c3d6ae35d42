//! Failure triage: buckets, shrunk cases, dumps and waveforms.

mod artifacts;
mod buckets;
mod case;
mod dataflow;
mod matrix;
mod reload;
mod shrink;
mod simplify_timing;
mod unit;

pub use artifacts::{FailureArtifacts, TriageOptions};
pub use buckets::{BucketSet, FailureBucket, FailureSignature};
pub use case::FailureCase;
pub use shrink::shrink_case;
