//! Selects the steps that reproduce a mismatch, so that the dump of a long program stays small.

use super::Program;
use crate::isa::{Command, GPR_NAMES, PES, PeMask, TileName};
use crate::model::{Commit, Memory, Model, Step};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops::ControlFlow;

/// The weight of a step, relative to that of an element.
const STEP_WEIGHT: u64 = 64;
/// A run up to this weight is dumped whole.
const MAX_WHOLE_WEIGHT: u64 = 8 << 20;
/// The weight of the blocks before the failing one that an excerpt keeps.
const WINDOW_WEIGHT: u64 = 1 << 18;

/// A self-contained list of steps that ends with a mismatch of a program.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    /// The steps.
    pub steps: Vec<Step>,
    /// The index in `steps` of the failing step.
    pub failing_index: Option<usize>,
    /// The address of the failing step's block.
    pub address: Option<u64>,
    /// The number of the run's blocks that `steps` omits.
    pub omitted_block_count: usize,
}

/// The index of the block that wrote each live tile.
#[derive(Default)]
struct Producers {
    hands: [VecDeque<usize>; 4],
    shared_registers: FxHashMap<u8, usize>,
}

impl Producers {
    fn record_commit(&mut self, commit: &Commit, block: usize) {
        for destination in &commit.destinations {
            match destination.name {
                TileName::Local(hand, _) => self.hands[hand as usize].push_front(block),
                TileName::Shared(register) => _ = self.shared_registers.insert(register, block),
            }
        }
    }

    fn find_block(&self, name: TileName) -> Option<usize> {
        match name {
            TileName::Local(hand, age) => self.hands[hand as usize].get(age.into()).copied(),
            TileName::Shared(register) => self.shared_registers.get(&register).copied(),
        }
    }
}

impl Program {
    /// Returns the first `step_count` steps of the run from `model`, of which `failing_step` mismatched. If they are
    /// too large, returns only the blocks near the mismatch, and those from which their source tiles derive.
    pub fn create_excerpt(
        &self,
        seed: u64,
        model: &Model,
        step_count: usize,
        failing_step: Option<usize>,
    ) -> Excerpt {
        self.create_bounded_excerpt(seed, model, step_count, failing_step, [MAX_WHOLE_WEIGHT, WINDOW_WEIGHT])
    }

    pub(super) fn create_bounded_excerpt(
        &self,
        seed: u64,
        model: &Model,
        step_count: usize,
        failing_step: Option<usize>,
        [max_weight, window_weight]: [u64; 2],
    ) -> Excerpt {
        let (mut producers, mut dependencies, mut weights) = (Producers::default(), Vec::new(), vec![0]);
        let (mut step_index, mut failing_block) = (0, None);
        self.run(
            seed,
            &mut model.clone(),
            &mut |step, retire, model, _| {
                let block = weights.len() - 1;
                weights[block] += STEP_WEIGHT;
                failing_block = failing_block.or((failing_step == Some(step_index)).then_some(block));
                if let Step::Release { hand, .. } = *step {
                    producers.hands[hand as usize].pop_back();
                } else if let Some(commit) = &retire.commit {
                    // A `B.ASSEMBLE` writer after the first depends on the previous writer of its register.
                    let is_partial =
                        model.committed_words().iter().find_map(|&word| match Command::decode(word)? {
                            Command::Assemble(writer) => Some(!writer.init),
                            _ => None,
                        }) == Some(true);
                    let updated = commit
                        .destinations
                        .iter()
                        .map(|destination| destination.name)
                        .filter(|name| is_partial && matches!(name, TileName::Shared(_)));
                    let names = commit.sources.iter().map(|source| source.0).chain(updated);
                    dependencies.extend(names.filter_map(|name| Some((block, producers.find_block(name)?))));
                    producers.record_commit(commit, block);
                    weights[block] += commit.element_count;
                    weights.push(0);
                }
                step_index += 1;
                if step_index < step_count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
            &|_| {},
        );
        if weights.iter().sum::<u64>() > max_weight {
            let (mut first_block, mut weight) = (failing_block.unwrap_or(weights.len() - 1), 0);
            while first_block > 0 && weight < window_weight {
                first_block -= 1;
                weight += weights[first_block];
            }
            let mut is_kept: Vec<_> = (0..weights.len()).map(|block| block >= first_block).collect();
            dependencies.iter().rev().for_each(|&(block, producer)| is_kept[producer] |= is_kept[block]);
            if let Some(excerpt) = self.select_blocks(seed, model, step_count, failing_step, &is_kept) {
                return excerpt;
            }
        }
        let mut excerpt = Excerpt { failing_index: failing_step, ..Excerpt::default() };
        let mut has_command = false;
        self.run(
            seed,
            &mut model.clone(),
            &mut |step, _, _, address| {
                excerpt.address =
                    excerpt.address.or((failing_step == Some(excerpt.steps.len())).then_some(address));
                excerpt.steps.push(step.clone());
                has_command |= matches!(step, Step::Insn(_));
                if excerpt.steps.len() < step_count || !has_command {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            },
            &|_| {},
        );
        excerpt
    }

    /// Returns the steps of the blocks for which `is_kept` is set, with their GPRs and memory, and with their
    /// sources renumbered. Returns `None` if one of them would then have another outcome.
    fn select_blocks(
        &self,
        seed: u64,
        model: &Model,
        step_count: usize,
        failing_step: Option<usize>,
        is_kept: &[bool],
    ) -> Option<Excerpt> {
        let mut excerpt = Excerpt {
            omitted_block_count: is_kept.iter().filter(|is_kept| !**is_kept).count(),
            ..Excerpt::default()
        };
        let (mut producers, mut replay_model) = (Producers::default(), model.clone());
        // The memory of the whole run, before the current step.
        let mut memory = Memory::new();
        let (mut step_index, mut block, mut is_equivalent) = (0, 0, true);
        self.run(
            seed,
            &mut model.clone(),
            &mut |step, retire, model, address| {
                let count_kept = |tiles: &VecDeque<usize>, age: u8| {
                    tiles.iter().take(age.into()).filter(|&&block| is_kept[block]).count() as u8
                };
                let mut steps = Vec::new();
                match *step {
                    Step::Mem { address, ref bytes } => memory.write(address, bytes),
                    Step::Map { .. } => steps.push(step.clone()),
                    Step::Release { hand, age } => {
                        let tiles = &mut producers.hands[hand as usize];
                        let age = count_kept(tiles, age);
                        steps.extend(
                            tiles
                                .pop_back()
                                .filter(|&block| is_kept[block])
                                .map(|_| Step::Release { hand, age }),
                        );
                    }
                    Step::Insn(word) if is_kept[block] => match Command::decode(word) {
                        Some(Command::Iot(mut binding)) => {
                            for selector in binding.sources.iter_mut().flatten() {
                                if let TileName::Local(hand, age) = TileName::from_selector(*selector) {
                                    *selector = TileName::Local(
                                        hand,
                                        count_kept(&producers.hands[hand as usize], age),
                                    )
                                    .selector();
                                }
                            }
                            steps.push(Step::Insn(Command::Iot(binding).encode()));
                        }
                        command => {
                            if command.and_then(Command::to_open_block).is_some() {
                                steps.extend(list_gpr_updates(model, &replay_model));
                            }
                            steps.extend(
                                retire
                                    .commit
                                    .iter()
                                    .flat_map(|commit| list_memory_updates(commit, &memory, &replay_model)),
                            );
                            steps.push(step.clone());
                        }
                    },
                    _ => {}
                }
                for step in steps {
                    let fault =
                        replay_model.step(&step).map(|replayed| (replayed.fault, replayed.waiting_register));
                    is_equivalent &= !matches!(step, Step::Insn(_))
                        || fault == Ok((retire.fault, retire.waiting_register));
                    excerpt.steps.push(step);
                }
                if failing_step == Some(step_index) {
                    (excerpt.failing_index, excerpt.address) =
                        (excerpt.steps.len().checked_sub(1), Some(address));
                }
                if let Some(commit) = &retire.commit {
                    producers.record_commit(commit, block);
                    memory.apply_stores(&commit.stores, &commit.store_data);
                    block += 1;
                }
                step_index += 1;
                if step_index < step_count && is_equivalent {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            },
            &|_| {},
        );
        is_equivalent.then_some(excerpt)
    }
}

/// Returns the steps that give `replay_model` the GPRs of `model`.
fn list_gpr_updates(model: &Model, replay_model: &Model) -> Vec<Step> {
    let registers = (1..GPR_NAMES.len() as u8).flat_map(|register| (0..PES).map(move |pe| (pe, register)));
    let changed = registers
        .filter(|&(pe, register)| model.read_gpr(pe, register) != replay_model.read_gpr(pe, register));
    changed
        .map(|(pe, register)| Step::Gpr {
            pes: PeMask(1 << pe),
            register,
            value: model.read_gpr(pe, register),
        })
        .collect()
}

/// Returns the steps that give `replay_model` the bytes of `memory` that `commit` loads.
fn list_memory_updates(commit: &Commit, memory: &Memory, replay_model: &Model) -> Vec<Step> {
    let create_update = |run: &crate::model::MemoryRun| {
        let [bytes, replayed_bytes] = [memory, replay_model.memory()].map(|memory| {
            let mut bytes = vec![0; run.length as usize];
            memory.read(run.address, &mut bytes);
            bytes
        });
        (bytes != replayed_bytes).then_some(Step::Mem { address: run.address, bytes })
    };
    let mut steps: Vec<_> = commit.loads.iter().filter_map(create_update).collect();
    steps.dedup();
    steps
}
