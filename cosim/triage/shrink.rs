//! Reduces a failing test to the fewest blocks, PEs, rows and columns that keep its failure signature.

use super::dataflow::{
    CropWindow, Dataflow, decode_command, decode_dimension, encode_dimension, encode_step, is_block_start,
};
use super::matrix::MatrixBlock;
use super::reload::get_scratch_window;
use super::simplify_timing::{isolate_burst, simplify_stalls};
use super::{FailureCase, FailureSignature};
use crate::runner::{RunSetup, TestJob, TestSource, Verdict, Worker};
use anyhow::Result;
use pto_cosim::isa::{
    BlockKind, Command, IndexedForm, LocalBinding, PES, PeMask, PeMode, SharedBinding, Subview,
};
use pto_cosim::model::{Model, Preemption, Retire, Step};
use pto_cosim::protocol::RESET_CYCLES;
use pto_cosim::timing_config::{StallConfig, TimingConfig};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// Returns the smallest case with the signature of `case` that is found within `time_limit`.
pub fn shrink_case(case: FailureCase, setup: &RunSetup, time_limit: Duration) -> Result<FailureCase> {
    if setup.unit.is_some() {
        return super::unit::shrink_transactions(case, setup, time_limit);
    }
    let signature = FailureSignature::from_failure(&case.failure);
    let mut shrinker = Shrinker {
        worker: Worker::new(setup),
        setup,
        signature,
        best_case: case,
        deadline: Deadline { start_time: Instant::now(), time_limit },
    };
    shrinker.run_passes()?;
    Ok(shrinker.best_case)
}

/// Returns the number of blocks that `steps` open on `model`.
pub fn count_blocks(model: Model, steps: &[Step]) -> usize {
    rewrite_steps(model, steps, |step, retire, _| is_block_start(step, retire).then(|| step.clone())).len()
}

/// Replaces each step by the output of `edit`, which receives the step, its result and the updated model.
fn rewrite_steps<I: IntoIterator<Item = Step>>(
    mut model: Model,
    steps: &[Step],
    mut edit: impl FnMut(&Step, &Retire, &Model) -> I,
) -> Vec<Step> {
    steps
        .iter()
        .map_while(|step| model.step(step).ok().map(|retire| edit(step, &retire, &model)))
        .flatten()
        .collect()
}

fn rewrite_commands(steps: &[Step], edit: impl Fn(Command) -> Option<Command>) -> Vec<Step> {
    steps
        .iter()
        .map(|step| decode_command(step).and_then(&edit).map_or_else(|| step.clone(), encode_step))
        .collect()
}

fn is_peer_move(kind: BlockKind) -> bool {
    kind == BlockKind::Indexed(IndexedForm::PeerMove)
}

/// Makes each binder that selects several PEs select only `pe`, in the blocks whose kind satisfies `condition`.
fn narrow_blocks(model: Model, steps: &[Step], pe: usize, condition: fn(BlockKind) -> bool) -> Vec<Step> {
    let single_pe_mode = PeMode::from_mask(PeMask(1 << pe)).expect("each PE has a mode");
    let narrow_mode = |mode: PeMode| if mode.to_mask().0.count_ones() > 1 { single_pe_mode } else { mode };
    rewrite_steps(model, steps, |step, retire, _| {
        let command = decode_command(step)
            .filter(|_| condition(retire.block.map_or(BlockKind::Std, |block| block.kind)));
        Some(match command {
            Some(Command::Iot(binding)) => {
                encode_step(Command::Iot(LocalBinding { mode: narrow_mode(binding.mode), ..binding }))
            }
            Some(Command::Ios(binding)) => {
                encode_step(Command::Ios(SharedBinding { mode: narrow_mode(binding.mode), ..binding }))
            }
            _ => step.clone(),
        })
    })
}

/// Halves each Local destination of `size_code`, and each such view if `includes_views` is set.
fn halve_sizes(steps: &[Step], size_code: u8, includes_views: bool) -> Vec<Step> {
    rewrite_commands(steps, |command| match command {
        Command::Iot(binding) => {
            let (hand, _) = binding.destination.filter(|&(_, code)| code == size_code)?;
            Some(Command::Iot(LocalBinding { destination: Some((hand, size_code - 1)), ..binding }))
        }
        Command::Subview(view) if includes_views && view.size_code == size_code => {
            Some(Command::Subview(Subview { size_code: size_code - 1, ..view }))
        }
        _ => None,
    })
}

/// Delta debugging: removes chunks of `items`, halving the chunk size, while `still_fails` accepts the rest.
/// Stops at `deadline`.
fn minimize_items<T: Clone>(
    mut items: Vec<T>,
    deadline: Deadline,
    mut still_fails: impl FnMut(&[T]) -> Result<bool>,
) -> Result<Vec<T>> {
    let mut chunk_size = items.len();
    while chunk_size > 1 {
        chunk_size = chunk_size.div_ceil(2);
        let mut start = 0;
        while start < items.len() && deadline.has_time_left() {
            let remaining = [&items[..start], &items[items.len().min(start + chunk_size)..]].concat();
            if still_fails(&remaining)? {
                items = remaining;
            } else {
                start += chunk_size;
            }
        }
    }
    Ok(items)
}

/// The time at which shrinking stops.
#[derive(Clone, Copy)]
struct Deadline {
    start_time: Instant,
    time_limit: Duration,
}

impl Deadline {
    fn has_time_left(self) -> bool {
        self.start_time.elapsed() < self.time_limit
    }
}

struct Shrinker<'a> {
    worker: Worker<'a>,
    setup: &'a RunSetup,
    signature: FailureSignature,
    best_case: FailureCase,
    deadline: Deadline,
}

impl Shrinker<'_> {
    fn run_passes(&mut self) -> Result<()> {
        simplify_stalls(self.best_case.timing_config.stalls, |stalls| self.try_stalls(stalls))?;
        if self.has_time_left() {
            self.separate_blocks()?;
            self.reduce_matrix_block()?;
        }
        // Repeat while the step count decreases, because one pass can enable reductions in another.
        loop {
            let previous_steps = self.best_case.steps.clone();
            for pass in [
                Self::drop_blocks,
                Self::drop_steps,
                Self::narrow_to_one_pe,
                Self::reduce_dimensions,
                Self::reduce_sizes,
                Self::shorten_preemptions,
            ] {
                // Even a pass that runs no candidate takes seconds on a test of a million steps.
                if !self.has_time_left() {
                    return Ok(());
                }
                pass(self)?;
            }
            if self.best_case.steps.len() >= previous_steps.len() {
                isolate_burst(self.best_case.timing_config.stalls, |stalls| self.try_stalls(stalls))?;
                return self.trim_memory();
            }
        }
    }

    fn has_time_left(&self) -> bool {
        self.deadline.has_time_left()
    }

    /// Runs `steps`, and makes them `best_case` if they fail with the same signature.
    fn try_steps(&mut self, steps: Vec<Step>) -> Result<bool> {
        Ok(steps != self.best_case.steps
            && self.try_steps_with_timing(steps, self.best_case.timing_config)?)
    }

    fn try_stalls(&mut self, stalls: StallConfig) -> Result<bool> {
        let timing_config = TimingConfig { stalls, ..self.best_case.timing_config };
        Ok(self.has_time_left() && self.try_steps_with_timing(self.best_case.steps.clone(), timing_config)?)
    }

    fn try_steps_with_timing(&mut self, steps: Vec<Step>, timing_config: TimingConfig) -> Result<bool> {
        if !self.has_time_left() || !steps.iter().any(|step| matches!(step, Step::Insn(_))) {
            return Ok(false);
        }
        let job = TestJob {
            timing_config: Some(timing_config),
            is_optional: true,
            ..TestJob::new(self.best_case.name.clone(), TestSource::Steps(steps))
        };
        let Verdict::Failed(failure) = self.worker.run_job(&job)?.result.verdict else { return Ok(false) };
        let case = FailureCase::rebuild(&job, self.setup, *failure)?;
        let has_same_signature = FailureSignature::from_failure(&case.failure) == self.signature;
        if has_same_signature {
            self.best_case = case;
        }
        Ok(has_same_signature)
    }

    /// Terminates each block with its own `BSTOP`, and removes faulting commands other than the failing step.
    fn separate_blocks(&mut self) -> Result<()> {
        let stop = encode_step(Command::Stop { length: 32 });
        self.try_steps(rewrite_steps(
            self.setup.create_model(),
            &self.best_case.steps,
            |step, retire, _| {
                (retire.commit.is_some() && is_block_start(step, retire))
                    .then(|| stop.clone())
                    .into_iter()
                    .chain([step.clone()])
            },
        ))?;
        let (mut index, failing_index) = (0, self.best_case.failure.mismatch.step);
        self.try_steps(rewrite_steps(
            self.setup.create_model(),
            &self.best_case.steps,
            |step, retire, _| {
                index += 1;
                (retire.fault.is_none() || retire.commit.is_some() || failing_index == Some(index - 1))
                    .then(|| step.clone())
            },
        ))?;
        Ok(())
    }

    /// If a matrix block fails, replaces the test by that block alone, with the least M, N and K.
    fn reduce_matrix_block(&mut self) -> Result<()> {
        let (model, case) = (self.setup.create_model(), &self.best_case);
        match case
            .failure
            .mismatch
            .step
            .and_then(|step_index| MatrixBlock::find(model, &case.steps, step_index))
        {
            Some(block) => block.minimize(get_scratch_window(&self.setup.stimulus), |steps| {
                Ok(steps == self.best_case.steps || self.try_steps(steps)?)
            }),
            None => Ok(()),
        }
    }

    fn drop_blocks(&mut self) -> Result<()> {
        let Some(dataflow) = Dataflow::from_steps(self.setup, &self.best_case.steps) else {
            return Ok(());
        };
        let mut block_count = count_blocks(self.setup.create_model(), &self.best_case.steps);
        let kept_indices = minimize_items((0..dataflow.len()).collect(), self.deadline, |kept_indices| {
            let Some(steps) = dataflow.build_steps(kept_indices, None) else { return Ok(false) };
            // One TLOAD may replace a deleted producer, but the block count must not increase.
            let fails =
                count_blocks(self.setup.create_model(), &steps) <= block_count && self.try_steps(steps)?;
            block_count = if fails {
                count_blocks(self.setup.create_model(), &self.best_case.steps)
            } else {
                block_count
            };
            Ok(fails)
        })?;

        // Crop the reloaded sources to the first mismatching element, or to its row or column.
        let Some(diff) = self.best_case.failure.mismatch.tile.as_ref().filter(|_| self.has_time_left())
        else {
            return Ok(());
        };
        let (valid_shape, row, column) = (
            (diff.descriptor.valid_rows, diff.descriptor.valid_columns),
            diff.first_mismatches[0].row,
            diff.first_mismatches[0].column,
        );
        let (rows, columns) = (row..row + 1, column..column + 1);
        let windows =
            [(rows.clone(), columns.clone()), (rows, 0..valid_shape.1), (0..valid_shape.0, columns)]
                .map(|(rows, columns)| CropWindow { valid_shape, rows, columns });
        let last_block = &kept_indices[kept_indices.len().saturating_sub(1)..];
        for window in windows.iter().filter(|window| window.is_proper_subregion()) {
            for kept_indices in [last_block, &kept_indices] {
                if let Some(steps) = dataflow
                    .build_steps(kept_indices, Some(window))
                    .filter(|steps| count_blocks(self.setup.create_model(), steps) <= block_count)
                    && self.try_steps(steps)?
                {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn drop_steps(&mut self) -> Result<()> {
        let steps = self.best_case.steps.clone();
        let select_steps = |kept_indices: &[usize]| {
            kept_indices.iter().map(|&index| steps[index].clone()).collect::<Vec<_>>()
        };
        minimize_items((0..steps.len()).collect(), self.deadline, |kept_indices| {
            // `best_case` may already have been reduced to exactly these steps.
            let steps = select_steps(kept_indices);
            Ok(steps == self.best_case.steps || self.try_steps(steps)?)
        })
        .map(drop)
    }

    fn narrow_to_one_pe(&mut self) -> Result<()> {
        // GMOV's source must stay on all four PEs, so a test that needs a GMOV can narrow only that block.
        let conditions: [fn(BlockKind) -> bool; 2] = [|_| true, is_peer_move];
        for condition in conditions {
            for pe in self.best_case.failure.mismatch.pe.into_iter().chain(0..PES) {
                if self.try_steps(narrow_blocks(
                    self.setup.create_model(),
                    &self.best_case.steps,
                    pe,
                    condition,
                ))? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Lowers each value of each dimension, in all the blocks that share it.
    fn reduce_dimensions(&mut self) -> Result<()> {
        let mut dimensions = BTreeSet::new();
        rewrite_steps(self.setup.create_model(), &self.best_case.steps, |step, _, model| {
            dimensions.extend(decode_dimension(step, model));
            None
        });
        for (index, mut value) in dimensions {
            let mut decrement = value.saturating_sub(1);
            while decrement > 0 && self.has_time_left() {
                let steps =
                    rewrite_steps(self.setup.create_model(), &self.best_case.steps, |step, _, model| {
                        Some(if decode_dimension(step, model) == Some((index, value)) {
                            encode_dimension(index, value - decrement)
                        } else {
                            step.clone()
                        })
                    });
                if self.try_steps(steps)? {
                    value -= decrement;
                    decrement = value / 2;
                } else {
                    decrement = if decrement > value / 2 { value / 2 } else { decrement / 2 };
                }
            }
        }
        Ok(())
    }

    fn reduce_sizes(&mut self) -> Result<()> {
        for size_code in (2..=10).rev() {
            for includes_views in [true, false] {
                let steps = halve_sizes(&self.best_case.steps, size_code, includes_views);
                let has_views = steps != halve_sizes(&self.best_case.steps, size_code, false);
                if self.try_steps(steps)? || !has_views {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Gives each preempting reset the minimum length, and halves its delay while the test still fails.
    fn shorten_preemptions(&mut self) -> Result<()> {
        let edits: [fn(Preemption) -> Preemption; 2] = [
            |preemption| Preemption { reset_cycles: RESET_CYCLES, ..preemption },
            |preemption| Preemption { delay_cycles: preemption.delay_cycles / 2, ..preemption },
        ];
        for index in 0..self.best_case.steps.len() {
            for edit in edits {
                while let Some(&Step::Preempt(preemption)) = self.best_case.steps.get(index) {
                    let mut steps = self.best_case.steps.clone();
                    steps[index] = Step::Preempt(edit(preemption));
                    if !self.try_steps(steps)? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Shortens each `mem` row from both ends.
    fn trim_memory(&mut self) -> Result<()> {
        for index in 0..self.best_case.steps.len() {
            while let Some(Step::Mem { address, bytes }) =
                self.best_case.steps.get(index).filter(|_| self.has_time_left())
            {
                let (address, (low, high)) = (*address, bytes.split_at(bytes.len() / 16 * 8));
                let halves =
                    [(address, low.to_vec()), (address.wrapping_add(low.len() as u64), high.to_vec())];
                let replace_step = |(address, bytes)| {
                    [
                        &self.best_case.steps[..index],
                        &[Step::Mem { address, bytes }],
                        &self.best_case.steps[index + 1..],
                    ]
                    .concat()
                };
                let (can_split, [first, second]) = (!low.is_empty(), halves.map(replace_step));
                if !(can_split && (self.try_steps(first)? || self.try_steps(second)?)) {
                    break;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
