//! The artifacts of each failure bucket: a dump, a shrunk dump and a waveform.

use super::shrink::shrink_case;
use super::{FailureBucket, FailureCase, FailureSignature};
use crate::dut::BuiltDut;
use crate::report::OutputDirectory;
use crate::runner::{RunSetup, TestJob, Verdict, Worker};
use anyhow::Result;
use pto_cosim::scoreboard::{MismatchField, TileDiff};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The artifacts of a bucket's example test. Paths are relative to the output directory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailureArtifacts {
    /// The dump of the original failing test.
    pub dump: String,
    /// The mismatching tile before shrinking, which can show an error pattern that shrinking removes.
    pub whole_tile: Option<TileDiff>,
    /// The dump of the shrunk case, which the following fields describe. Equals `dump` if no step was
    /// removed.
    #[serde(rename = "smallest")]
    pub shrunk_dump: String,
    pub blocks: usize,
    /// The mismatch as the terminal shows it.
    pub explanation: String,
    /// The disassembly of the case's last commands.
    pub listing: Vec<String>,
    pub tile: Option<TileDiff>,
    /// The FST file, and the cycle of the mismatch.
    pub waves: Option<(String, u64)>,
}

impl FailureArtifacts {
    /// Returns the path of every artifact file.
    pub fn iter_paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.dump, &mut self.shrunk_dump].into_iter().chain(self.waves.as_mut().map(|(file, _)| file))
    }
}

/// The options of failure triage. By default, failures are only dumped.
#[derive(Default)]
pub struct TriageOptions<'a> {
    /// The time limit for shrinking each bucket's example. Zero disables shrinking.
    pub shrink_time: Duration,
    /// Builds the DUT with waveform tracing. `None` disables waveforms.
    pub build_with_waves: Option<Box<dyn Fn() -> Result<BuiltDut> + 'a>>,
    /// The options that make `replay` use the same DUT.
    pub replay_options: Vec<String>,
}

impl TriageOptions<'_> {
    /// Shrinks `case`, the example of `bucket`, whose dump is `dump`. Returns the artifacts and the shrunk
    /// case.
    pub fn create_artifacts(
        shrink_time: Duration,
        case: FailureCase,
        dump: String,
        bucket: &FailureBucket,
        setup: &RunSetup,
        output_directory: &OutputDirectory,
    ) -> Result<(FailureArtifacts, FailureCase)> {
        let (original_steps, whole_tile) = (case.steps.clone(), case.failure.mismatch.tile.clone());
        let comments = case.comments.clone();
        let transaction_count = case.transactions.len();
        // A decoder's case is one word already.
        let case = if setup.has_core() || setup.unit.is_some() {
            shrink_case(case, setup, shrink_time)?
        } else {
            case
        };
        let case = FailureCase { comments, ..case };
        let shrunk_dump = if case.steps == original_steps && case.transactions.len() == transaction_count {
            dump.clone()
        } else {
            let name = format!("failures/{}.shrunk.csv", bucket.name);
            output_directory.write_file(&name, &case.to_vector_file()?)?;
            name
        };
        let (blocks, tile) = (case.count_blocks(), case.failure.mismatch.tile.clone());
        Ok((
            FailureArtifacts {
                dump,
                whole_tile,
                shrunk_dump,
                blocks,
                explanation: case.to_string(),
                listing: case.format_listing(),
                tile,
                waves: None,
            },
            case,
        ))
    }

    /// Runs `case` on a DUT with waveform tracing. Returns the FST file and the failing cycle, if the failure
    /// signature is unchanged.
    pub fn record_waves(
        case: &FailureCase,
        bucket: &FailureBucket,
        setup: &RunSetup,
        output_directory: &OutputDirectory,
    ) -> Result<Option<(String, u64)>> {
        // A worker that crashes or is killed on a timeout does not finish its FST file.
        if matches!(case.failure.mismatch.field, MismatchField::Spin | MismatchField::Crash) {
            return Ok(None);
        }
        let name = format!("waves/{}.fst", bucket.name);
        let (path, mut worker) = (output_directory.reserve_path(&name)?, Worker::new(setup));
        let steps = TestJob::new(case.name.clone(), case.to_source());
        let job = TestJob { timing_config: Some(case.timing_config), waves: Some(path.clone()), ..steps };
        if let Verdict::Failed(failure) = worker.run_job(&job)?.result.verdict {
            let failure = FailureCase::rebuild(&job, setup, *failure)?.failure;
            if FailureSignature::from_failure(&failure) == FailureSignature::from_failure(&case.failure) {
                return Ok(failure.cycle.map(|cycle| (name, cycle)));
            }
        }
        std::fs::remove_file(path)?;
        Ok(None)
    }
}
