//! Pairs each reader with the writers that are at most three commands away.

use super::bins::{MAX_DISTANCE, Reader, Writer, get_min_distance};
use super::operands::{EndedBlock, Hazard, Operand, OperandValues, loads_address, read_byte};
use crate::isa::{BlockKind, Command, GPR_NAMES, HAND_DEPTH, Hand, PES, PeMask, TileName, Word};
use crate::model::{Commit, Model, Retire, Step};
use std::sync::Arc;

/// The readers of a GPR that read at the commit, on each PE.
const COMMIT_GPR_READERS: [Reader; 4] =
    [Reader::StoreBase, Reader::StoreStride, Reader::LoadBase, Reader::View];

/// The state of a GPR on one PE.
#[derive(Clone, Copy, Debug, Default)]
struct GprHistory {
    value: u64,
    /// The time of the latest write, and the value before that write.
    latest_write: Option<(u64, u64)>,
}

/// A `B.DIM` or `B.ASSEMBLE` of the open block.
#[derive(Clone, Copy, Debug)]
struct HeaderRead {
    time: u64,
    operand: Operand,
    register: u8,
    immediate: u64,
}

impl HeaderRead {
    /// Returns the operand's value if the GPR holds `gpr_value`.
    fn compute_value(&self, gpr_value: u64) -> u64 {
        let sum = gpr_value.wrapping_add(self.immediate);
        if self.operand.reader == Reader::Dimension { sum & 0xffff } else { sum }
    }
}

/// Finds the hazards in the steps since a reset. Times are counted in commands.
#[derive(Clone, Debug, Default)]
pub struct HazardSampler {
    time: u64,
    gprs: [[GprHistory; GPR_NAMES.len()]; PES],
    latest_release: Option<(u64, Hand, u8)>,
    latest_fault_time: Option<u64>,
    previous_block: Option<EndedBlock>,
    values: OperandValues,
    header_reads: Vec<HeaderRead>,
    /// The hazards whose reader is in the open block.
    pending_hazards: Vec<Hazard>,
}

impl HazardSampler {
    /// Samples `step`, and calls `hit_bin` with the row and the column of each bin that the step hits.
    pub fn sample(
        &mut self,
        step: &Step,
        retire: &Retire,
        model: &Model,
        mut hit_bin: impl FnMut(usize, usize),
    ) {
        self.time += 1;
        let mut hit_hazard = |hazard: &Hazard| {
            if get_min_distance(hazard.writer, hazard.operand.reader)
                .is_some_and(|min| hazard.distance >= min)
            {
                hit_bin(
                    hazard.operand.reader as usize * PES + hazard.operand.pe,
                    hazard.writer as usize * MAX_DISTANCE as usize + hazard.distance as usize - 1,
                );
            }
        };
        let previous_values = self.values;
        self.values =
            if retire.block.is_some() { OperandValues::from_model(model) } else { OperandValues::default() };
        match (step, &retire.commit) {
            (_, Some(commit)) => self.sample_commit(commit, previous_values, model, &mut hit_hazard),
            (Step::Insn(_), _) if retire.fault.is_some() => self.latest_fault_time = Some(self.time),
            (&Step::Insn(word), _) => self.sample_header_command(word, &previous_values),
            (&Step::Gpr { pes, register: register @ 1.., value }, _) => {
                self.sample_gpr_write(pes, register, value, model, &mut hit_hazard)
            }
            (&Step::Release { hand, age }, _) => self.sample_release(hand, age, model, &mut hit_hazard),
            (Step::Abort, _) => self.end_block(EndedBlock {
                time: self.time,
                values: previous_values,
                commit: None,
                changed_addresses: [None; PES],
            }),
            // These steps wait until the DUT is idle, so they separate every writer from every reader.
            (Step::Map { .. } | Step::Mem { .. }, _) => {
                self.time += MAX_DISTANCE;
                self.pending_hazards.clear();
            }
            _ => {}
        }
    }

    /// Returns the distance from `time` to the current step, if that distance has a bin.
    fn get_distance(&self, time: u64) -> Option<u64> {
        Some(self.time - time).filter(|&distance| distance <= MAX_DISTANCE)
    }

    fn add_hazard(&mut self, writer: Writer, time: u64, operand: Operand, wrong_value: Option<u64>) {
        let hazard =
            self.get_distance(time).map(|distance| Hazard { writer, distance, operand, wrong_value });
        self.pending_hazards.extend(hazard);
    }

    fn end_block(&mut self, block: EndedBlock) {
        self.previous_block = Some(block);
        self.header_reads.clear();
        self.pending_hazards.clear();
    }

    fn sample_header_command(&mut self, word: Word, previous_values: &OperandValues) {
        let (readers, dimension_index, gpr_read): (&[_], _, _) = match Command::decode(word) {
            Some(Command::Dim { index, register, immediate }) => {
                (&[Reader::Dimension], index, Some((register, immediate)))
            }
            Some(Command::ShortDim { index, .. }) => (&[Reader::Dimension], index, None),
            Some(Command::Assemble(writer)) => {
                (&[Reader::Assemble], 0, Some((writer.register, writer.offset.into())))
            }
            Some(Command::Ior(_)) => {
                (&[Reader::StoreBase, Reader::StoreStride, Reader::LoadBase, Reader::LoadData], 0, None)
            }
            Some(Command::Subview(_)) => (&[Reader::View], 0, None),
            Some(Command::Iot(_)) => (&[Reader::LocalSource], 0, None),
            Some(Command::Ios(_)) => (&[Reader::SharedSource], 0, None),
            _ => return,
        };
        for &reader in readers {
            let first_operand = Operand { reader, pe: 0, dimension_index: dimension_index.into() };
            if previous_values.get_value(first_operand).is_some()
                || self.values.get_value(first_operand).is_none()
            {
                continue;
            }
            let pe_count = if matches!(reader, Reader::Dimension | Reader::Assemble) { 1 } else { PES };
            (0..pe_count).for_each(|pe| self.add_header_hazards(Operand { pe, ..first_operand }));
            if let Some((register, immediate)) = gpr_read {
                let read = HeaderRead {
                    time: self.time,
                    operand: first_operand,
                    register,
                    immediate: immediate.into(),
                };
                if let Some((time, old_value)) = self.gprs[0][usize::from(register)].latest_write {
                    self.add_hazard(Writer::Gpr, time, first_operand, Some(read.compute_value(old_value)));
                }
                self.header_reads.push(read);
            }
        }
    }

    /// Adds the hazards of `operand`, which the current command names, with a recent fault and with the
    /// previous block.
    fn add_header_hazards(&mut self, operand: Operand) {
        if let Some(time) = self.latest_fault_time {
            // A flush would drop the command, which leaves the operand at its default.
            let default_value = match (operand.reader, operand.dimension_index) {
                (Reader::Dimension, 2) => Some(self.values.dimensions[0].unwrap_or(1).into()),
                (Reader::Dimension, _) => Some(1),
                (Reader::StoreBase | Reader::StoreStride | Reader::LoadBase | Reader::View, _) => Some(0),
                _ => None,
            };
            self.add_hazard(Writer::Fault, time, operand, default_value);
        }
        let Some(block) = self.previous_block.take_if(|block| self.time - block.time <= MAX_DISTANCE) else {
            return;
        };
        let writer = match &block.commit {
            None => Writer::Abort,
            Some(commit) if commit.stores.is_empty() && commit.block.kind != BlockKind::Tstore => {
                Writer::Commit
            }
            Some(_) => Writer::Store,
        };
        let mut destinations = block.commit.iter().flat_map(|commit| &commit.destinations);
        match (operand.reader, self.values.local_source, block.values.shared_operand) {
            (Reader::LoadData, ..) => {
                for address in block.changed_addresses.into_iter().flatten() {
                    self.add_hazard(writer, block.time, operand, Some(address));
                }
                self.add_hazard(Writer::LaterStore, block.time, operand, None);
            }
            // Without the previous block's pushes, the selector would name an older tile.
            (Reader::LocalSource, Some(TileName::Local(hand, age)), _) if writer == Writer::Commit => {
                let push_count = destinations
                    .filter(|tile| matches!(tile.name, TileName::Local(other, _) if other == hand))
                    .count() as u8;
                let wrong_name =
                    (age + push_count < HAND_DEPTH).then_some(TileName::Local(hand, age + push_count));
                self.add_hazard(writer, block.time, operand, wrong_name.map(|name| name.selector().into()));
            }
            (Reader::SharedSource, _, Some((register, old_element))) => {
                if self.values.get_value(operand) == Some(register.into())
                    && destinations
                        .any(|tile| tile.name == TileName::Shared(register) && tile.published.is_some())
                {
                    self.add_hazard(writer, block.time, operand, old_element);
                }
            }
            // The header would keep the previous block's value.
            _ => {
                if let Some(value) = block.values.get_value(operand) {
                    self.add_hazard(writer, block.time, operand, Some(value));
                }
            }
        }
        self.previous_block = Some(block);
    }

    fn sample_commit(
        &mut self,
        commit: &Arc<Commit>,
        values: OperandValues,
        model: &Model,
        hit_hazard: &mut impl FnMut(&Hazard),
    ) {
        for (reader, pe) in
            COMMIT_GPR_READERS.into_iter().flat_map(|reader| commit.mask.iter().map(move |pe| (reader, pe)))
        {
            if let Some((register, immediate)) = values.get_gpr(reader)
                && let Some((time, old_value)) = self.gprs[pe][usize::from(register)].latest_write
            {
                self.add_hazard(
                    Writer::Gpr,
                    time,
                    Operand::new(reader, pe),
                    Some(old_value.wrapping_add(immediate)),
                );
            }
        }
        // Without the release, the selector would name the next newer tile.
        if let (Some((time, hand, released_age)), Some(TileName::Local(source_hand, age))) =
            (self.latest_release, values.local_source)
            && hand == source_hand
            && released_age < age
            && self.previous_block.as_ref().is_none_or(|block| block.time < time)
        {
            let wrong_value = Some(TileName::Local(hand, age - 1).selector().into());
            commit.mask.iter().for_each(|pe| {
                self.add_hazard(Writer::Release, time, Operand::new(Reader::LocalSource, pe), wrong_value)
            });
        }
        let has_base_bytes = !commit.stores.is_empty() && values.scalar_gprs.is_some();
        let changed_addresses = std::array::from_fn(|pe| {
            Some(values.scalars[0][pe])
                .filter(|&base| has_base_bytes && read_byte(model, base) != values.base_bytes[pe])
        });
        let block = EndedBlock { time: self.time, values, commit: Some(commit.clone()), changed_addresses };
        let previous_commit = self.previous_block.as_ref().and_then(|block| block.commit.as_deref());
        let is_sensitive = |hazard: &&Hazard| match hazard.writer {
            Writer::LaterStore => previous_commit.is_some_and(|load| {
                changed_addresses
                    .iter()
                    .flatten()
                    .any(|&address| loads_address(load, hazard.operand.pe, address))
            }),
            _ => block.is_sensitive_to(hazard, model),
        };
        self.pending_hazards.iter().filter(is_sensitive).for_each(hit_hazard);
        self.end_block(block);
    }

    /// Hits the bins of `hazards`, each an operand and its wrong value, whose reader is the previous block and
    /// whose `writer` is the current step.
    fn sample_later_writer(
        &self,
        writer: Writer,
        hazards: impl Iterator<Item = (Operand, u64)>,
        model: &Model,
        hit_hazard: &mut impl FnMut(&Hazard),
    ) -> Option<()> {
        let block = self.previous_block.as_ref()?;
        let distance = self.get_distance(block.time)?;
        hazards
            .map(|(operand, value)| Hazard { writer, distance, operand, wrong_value: Some(value) })
            .filter(|hazard| block.is_sensitive_to(hazard, model))
            .for_each(|hazard| hit_hazard(&hazard));
        Some(())
    }

    fn sample_gpr_write(
        &mut self,
        pes: PeMask,
        register: u8,
        value: u64,
        model: &Model,
        hit_hazard: &mut impl FnMut(&Hazard),
    ) {
        for pe in pes.iter() {
            let gpr = &mut self.gprs[pe][usize::from(register)];
            *gpr = GprHistory { value, latest_write: Some((self.time, gpr.value)) };
        }
        for index in 0..self.header_reads.len() {
            let read = self.header_reads[index];
            if read.register == register && pes.contains(0) {
                self.add_hazard(Writer::LaterGpr, read.time, read.operand, Some(read.compute_value(value)));
            }
        }
        let reads = COMMIT_GPR_READERS.into_iter().filter_map(|reader| {
            let (read_register, immediate) = self.previous_block.as_ref()?.values.get_gpr(reader)?;
            (read_register == register).then_some((reader, value.wrapping_add(immediate)))
        });
        let hazards =
            reads.flat_map(|(reader, value)| pes.iter().map(move |pe| (Operand::new(reader, pe), value)));
        self.sample_later_writer(Writer::LaterGpr, hazards, model, hit_hazard);
    }

    fn sample_release(&mut self, hand: Hand, age: u8, model: &Model, hit_hazard: &mut impl FnMut(&Hazard)) {
        // The release changes the meaning of the pending selectors.
        self.pending_hazards.retain(|hazard| hazard.operand.reader != Reader::LocalSource);
        let previous_release = self.latest_release.replace((self.time, hand, age));
        let Some(block) = &self.previous_block else { return };
        // The previous block's selector now names another tile, if this release is the one that changed it.
        let selector =
            block.values.local_source.filter(|_| previous_release.is_none_or(|(time, ..)| time < block.time));
        let hazards = selector.into_iter().flat_map(|name| {
            (0..PES).map(move |pe| (Operand::new(Reader::LocalSource, pe), name.selector().into()))
        });
        self.sample_later_writer(Writer::LaterRelease, hazards, model, hit_hazard);
    }
}
