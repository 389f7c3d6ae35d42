//! A failure and the steps that reproduce it, which can be printed and dumped without the DUT.

use crate::inputs::DumpOrigin;
use crate::runner::{Failure, RunSetup, TestJob, TestSource};
use anyhow::{Result, anyhow};
use pto_cosim::isa::{Word, disassemble_word};
use pto_cosim::model::{Model, Step};
use pto_cosim::profile::Profile;
use pto_cosim::scalar::Excerpt;
use pto_cosim::scoreboard::MismatchField;
use pto_cosim::timing_config::TimingConfig;
use pto_cosim::unit::Case;
use pto_cosim::vector::Dump;
use std::fmt::{self, Display};
use std::ops::ControlFlow;

/// The maximum number of commands in a disassembly listing.
const MAX_LISTING_COMMANDS: usize = 80;

fn format_listing_line(word: Word) -> String {
    format!("{:<10}  {}", word.to_string(), disassemble_word(word))
}

#[derive(Clone, Debug)]
pub struct FailureCase {
    pub name: String,
    pub timing_config: TimingConfig,
    /// The test's steps, up to the last one that was issued to the DUT.
    pub steps: Vec<Step>,
    /// For an arithmetic unit, which has no steps: the cases of each transaction that it was offered.
    pub transactions: Vec<Vec<Case>>,
    pub failure: Failure,
    /// The commands of the failing block, followed by the failing step if it is an instruction.
    pub words: Vec<Word>,
    pub origin: Option<DumpOrigin>,
    pub profile: Profile,
    /// The comment rows of a dump, which list the run's choices and weakened checks.
    pub comments: Vec<String>,
    /// For a program, the address, the symbol and the disassembly of the failing block. Otherwise empty.
    pub program_location: String,
}

impl FailureCase {
    /// Reconstructs the case by running `job` on the model only.
    pub fn rebuild(job: &TestJob, setup: &RunSetup, mut failure: Failure) -> Result<Self> {
        if let Some(unit) = &setup.unit {
            return Ok(Self::rebuild_for_unit(job, setup, unit, failure));
        }
        if let TestSource::WordBatch(words) = job.source {
            // The case is the one word on which the decoders differ.
            let word = words.iter().skip(failure.mismatch.step.replace(0).unwrap_or(0)).take(1);
            let job = TestJob::new(job.name.clone(), TestSource::Steps(word.map(Step::Insn).collect()));
            return Self::rebuild(&job, setup, failure);
        }
        let program = job.load_program(setup).map_err(|verdict| anyhow!("{}: {verdict:?}", job.name))?;
        if let TestSource::Program(source) = &job.source {
            // A failure of the program itself has no dump.
            let excerpt = match failure.mismatch.field {
                MismatchField::Expectation => Excerpt::default(),
                _ => source.create_excerpt(
                    setup.seed,
                    &setup.create_model(),
                    failure.steps.unwrap_or(usize::MAX),
                    failure.mismatch.step,
                ),
            };
            let mut lines: Vec<_> =
                excerpt.address.map(|address| source.describe_block(address)).into_iter().collect();
            if let count @ 1.. = excerpt.omitted_block_count {
                lines.push(format!(
                    "The dump omits {count} earlier blocks, whose tiles the last ones do not read."
                ));
            }
            (failure.mismatch.step, failure.steps) = (excerpt.failing_index, None);
            let job = TestJob {
                timing_config: Some(program.timing_config),
                ..TestJob::new(job.name.clone(), TestSource::Steps(excerpt.steps))
            };
            return Ok(Self {
                program_location: lines.join("\n    "),
                ..Self::rebuild(&job, setup, failure)?
            });
        }
        let (mut steps, mut block, mut words) = (Vec::new(), None, Vec::new());
        let (issued_step_count, failing_index) = (failure.steps.unwrap_or(usize::MAX), failure.mismatch.step);
        // The result is ignored: if the model stops the test early, `steps` ends at the same step.
        let _ = program.run(&mut setup.create_model(), &mut |step, retire, model| {
            if failing_index == Some(steps.len() + 1) {
                (block, words) = (retire.block, model.block_words().to_vec());
            } else if let (true, Step::Insn(word)) = (failing_index == Some(steps.len()), step) {
                words.push(*word);
            }
            steps.push(step.clone());
            // A test needs at least one instruction, even if the DUT failed before the first one.
            let is_complete = steps.len() >= issued_step_count
                && !model.is_preemptible()
                && steps.iter().any(|step| matches!(step, Step::Insn(_)));
            if is_complete { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        failure.block = block;
        let origin = DumpOrigin::from_setup(setup);
        Ok(Self {
            name: job.name.clone(),
            timing_config: program.timing_config,
            steps,
            transactions: Vec::new(),
            failure,
            words,
            origin,
            profile: setup.profile.clone(),
            comments: Vec::new(),
            program_location: String::new(),
        })
    }

    /// Returns a model of the DUT in its initial state.
    pub fn create_model(&self) -> Model {
        Model::with_profile(self.profile.clone())
    }

    /// Returns the source of a test that runs this case.
    pub fn to_source(&self) -> TestSource {
        match self.transactions.is_empty() {
            true => TestSource::Steps(self.steps.clone()),
            false => super::unit::create_source(&self.transactions),
        }
    }

    /// Returns the number of blocks, or of a unit's transactions.
    pub fn count_blocks(&self) -> usize {
        super::shrink::count_blocks(self.create_model(), &self.steps) + self.transactions.len()
    }

    /// Returns whether the DUT caused the failure, rather than a vector file or the model.
    pub fn is_dut_failure(&self) -> bool {
        self.failure.mismatch.field != MismatchField::Expectation
    }

    /// Returns the disassembly of the last commands, with `>` before the failing one.
    pub fn format_listing(&self) -> Vec<String> {
        let format_line = |(index, step): (usize, &Step)| {
            let marker = if self.failure.mismatch.step == Some(index) { '>' } else { ' ' };
            if let Step::Insn(word) = step {
                Some(format!("{marker} {}", format_listing_line(*word)))
            } else {
                None
            }
        };
        let mut lines: Vec<_> =
            self.steps.iter().enumerate().rev().filter_map(format_line).take(MAX_LISTING_COMMANDS).collect();
        lines.reverse();
        lines
    }

    /// Returns the case as a vector file, with the model's expected values and the DUT's actual values.
    pub fn to_vector_file(&self) -> Result<Vec<u8>> {
        if !self.transactions.is_empty() {
            return self.to_unit_csv();
        }
        let note = &self.origin.as_ref().map(DumpOrigin::to_note).unwrap_or_default();
        let Self { name, comments, timing_config, steps, failure: Failure { mismatch, cycle, .. }, .. } =
            self;
        let dump =
            Dump { name, note, comments, timing_config: *timing_config, steps, mismatch, cycle: *cycle };
        Ok(dump.to_vector_file(self.create_model())?)
    }
}

impl Display for FailureCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Failure { mismatch, cycle, output, .. } = &self.failure;
        if !self.is_dut_failure() {
            return writeln!(f, "FAIL {}: {}", self.name, mismatch.actual);
        }
        let cycle = cycle.map(|cycle| format!(", cycle {cycle}")).unwrap_or_default();
        writeln!(f, "FAIL {}: {}{cycle}", self.name, mismatch.field)?;
        if !self.program_location.is_empty() {
            writeln!(f, "  in        {}", self.program_location.replace("\n     ", "\n "))?;
        }
        for word in self.words.iter().filter(|_| self.program_location.is_empty()) {
            writeln!(f, "    {}", format_listing_line(*word))?;
        }
        let mut write_row = |label: &str, text: &dyn Display| writeln!(f, "  {label:<9} {text}");
        if !mismatch.format_location().is_empty() {
            write_row("at", &mismatch.format_location())?;
        }
        for (name, value) in mismatch.tile.iter().flat_map(|diff| &diff.operands) {
            write_row("operand", &format_args!("{value}  {name}"))?;
        }
        write_row("expected", &mismatch.expected)?;
        write_row("actual", &mismatch.actual)?;
        if let Some(diff) = &mismatch.tile {
            write_row("tile", &diff.descriptor)?;
            write_row("extent", &diff.extent)?;
        }
        self.failure
            .unit
            .iter()
            .flat_map(|unit| &unit.summary)
            .try_for_each(|line| write_row("in test", line))?;
        let lines: Vec<_> = output.lines().collect();
        lines[lines.len().saturating_sub(8)..].iter().try_for_each(|line| write_row("printed", line))
    }
}
