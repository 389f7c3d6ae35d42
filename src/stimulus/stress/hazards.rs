//! Crosses each writer of a DUT's state with each reader, one to three commands apart.
//!
//! A case first sends the steps that prepare its operands. The writer and the reader then follow with no
//! `map` or `mem` step between them, since those steps drain the DUT.

use super::hazard_blocks::{HazardBlock, HazardBlockBuilder, PARENT_ROWS, TransferOperand};
use super::small_blocks::{INPUT_BYTES, Workload, get_single_pe_mode, release_matching_tiles, release_tile};
use crate::isa::{
    BlockKind, Command, GPR_NAMES, Hand, PES, PeMask, PeMode, SHARED_REGISTERS, TileName, Word,
};
use crate::model::Step;
use crate::stimulus::emitter::{BlockPhase, Emitter};
use crate::stimulus::memory::READ_WRITE;
use crate::stimulus::rng::StimulusRng;
use strum::VariantArray;

/// The maximum number of commands from a writer to a reader.
const MAX_DISTANCE: u64 = 3;
/// The number of standard tiles in the hand of a case.
const HAND_TILE_COUNT: u8 = 5;
/// The GPRs of the blocks that prepare and finish a case: a load's base, a store's base and a stride.
const SETUP_GPRS: [u8; 3] = [1, 2, 3];
const STOP: Command = Command::Stop { length: 32 };
/// A word that matches no form. Unlike other faulting commands, it may separate a binder from its modifier.
const ILLEGAL_WORD: Word = Word { bits: 0, length: 32 };

/// The command that changes the state. A `Later` writer follows the reader, which must see the old state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum Writer {
    Gpr,
    LaterGpr,
    /// A write to `zero`, to another PE or to another register, which the reader must not see.
    UnrelatedGpr,
    /// A GPR write that fixes the operand of a block whose commit has faulted.
    GprAfterFault,
    Commit,
    Store,
    /// A block that overwrites the memory or the Shared register that the reader read.
    LaterBlock,
    Release,
    LaterRelease,
    Abort,
    Fault,
}

/// The operand that depends on the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum Reader {
    Dimension,
    StoreBase,
    StoreStride,
    LoadBase,
    LoadStride,
    Scalar,
    View,
    Assemble,
    StoreSource,
    ComputeSource,
    SharedSource,
    LoadData,
}

impl Reader {
    fn reads_gpr(self) -> bool {
        !matches!(self, Self::StoreSource | Self::ComputeSource | Self::SharedSource | Self::LoadData)
    }

    /// Returns whether the command itself reads PE0's GPR. Every other operand is read at the commit.
    fn reads_in_header(self) -> bool {
        matches!(self, Self::Dimension | Self::Assemble)
    }
}

/// One writer and one reader.
#[derive(Clone, Copy)]
struct HazardCase {
    writer: Writer,
    reader: Reader,
    /// The number of commands from the first of the two to the second. Adjacent commands have distance 1.
    distance: usize,
    /// A PE that executes the reader, and whose GPR the writer changes.
    pe: usize,
    hand: Hand,
    /// The age of the reader's Local source.
    source_age: u8,
}

/// The Shared registers of a test: the parent that is read, and two that `B.ASSEMBLE` writes.
type SharedRegisters = [u8; 3];

/// The steps of a case, and the GPR values that those steps require.
#[derive(Default)]
struct CaseSteps {
    gprs: Vec<(u8, [u64; PES])>,
    steps: Vec<Step>,
}

/// Runs every writer with every reader at one distance. Twelve consecutive values of `ordinal` cover every
/// distance on every PE.
pub(in crate::stimulus) fn run_hazard_test(emitter: &mut Emitter, ordinal: u64) -> Option<()> {
    let workload = Workload::set_up(emitter)?;
    // A transfer whose base is the GPR `zero` accesses these bytes.
    if emitter.constraints.address_space.contains_range((0, INPUT_BYTES)) {
        emitter.send_step(Step::Map { base: 0, size: INPUT_BYTES, permission: READ_WRITE });
        emitter.write_random_bytes((0, 512));
    }
    let first_register = emitter.rng.gen_u32_below(u32::from(SHARED_REGISTERS) - 2) as u8;
    let shared_registers = [0, 1, 2].map(|offset| first_register + offset);
    let hand = emitter.rng.choose_item(Hand::ALL);
    let pairs = Writer::VARIANTS
        .iter()
        .flat_map(|&writer| Reader::VARIANTS.iter().map(move |&reader| (writer, reader)));
    for (pair_index, (writer, reader)) in (0..).zip(pairs) {
        if emitter.stopped {
            break;
        }
        let case = HazardCase {
            writer,
            reader,
            distance: (1 + ordinal % MAX_DISTANCE) as usize,
            pe: if reader.reads_in_header() {
                0
            } else {
                ((ordinal / MAX_DISTANCE + pair_index) % PES as u64) as usize
            },
            hand,
            source_age: u8::from(writer == Writer::Release) + emitter.rng.choose_item(&[0, 0, 1]),
        };
        run_case(emitter, &workload, case, shared_registers);
    }
    Some(())
}

/// Returns whether `case` has a dependence, and whether the constraints allow its blocks.
fn is_applicable(
    emitter: &Emitter,
    workload: &Workload,
    HazardCase { writer, reader, .. }: HazardCase,
) -> bool {
    let constraints = emitter.constraints;
    let allows_parent = constraints.allows_shared
        && constraints.size_codes.contains(&(workload.size_code + PARENT_ROWS.ilog2() as u8));
    let is_reader_allowed =
        allows_parent || !matches!(reader, Reader::View | Reader::Assemble | Reader::SharedSource);
    is_reader_allowed
        && match writer {
            Writer::Gpr | Writer::LaterGpr | Writer::UnrelatedGpr => reader.reads_gpr(),
            Writer::GprAfterFault => {
                constraints.fault_rate > 0.0
                    && reader.reads_gpr()
                    && !reader.reads_in_header()
                    && reader != Reader::Scalar
            }
            Writer::LaterBlock => matches!(reader, Reader::LoadData | Reader::SharedSource | Reader::View),
            Writer::Fault => constraints.fault_rate > 0.0,
            _ => true,
        }
}

fn run_case(
    emitter: &mut Emitter,
    workload: &Workload,
    case: HazardCase,
    shared_registers: SharedRegisters,
) -> Option<()> {
    is_applicable(emitter, workload, case).then_some(())?;
    prepare_hand(emitter, workload, case.hand);
    let (allows_faults, allows_tmov) =
        (emitter.constraints.fault_rate > 0.0, emitter.constraints.allows_op(BlockKind::Tmov));
    let needs_parent = matches!(case.reader, Reader::View | Reader::SharedSource)
        && !emitter.model.is_readable(shared_registers[0]);
    let allows_zero_gpr = !matches!(case.reader, Reader::LoadBase | Reader::StoreBase)
        || emitter.constraints.address_space.contains_range((0, INPUT_BYTES));
    let rng = &mut emitter.rng;
    let mut free_gprs: Vec<_> = (1..GPR_NAMES.len() as u8).collect();
    rng.shuffle_slice(&mut free_gprs);
    let mut builder = HazardBlockBuilder {
        workload,
        mode: if rng.gen_bool(75) { PeMode::ALL } else { get_single_pe_mode(case.pe) },
        hand: case.hand,
        parent_register: shared_registers[0],
        dimension_index: rng.gen_u32_below(3) as u8,
        reads_zero_gpr: case.writer == Writer::UnrelatedGpr && rng.gen_bool(50) && allows_zero_gpr,
        free_gprs,
        rng,
    };
    let parent_steps = needs_parent.then(|| {
        let block = builder.build_parent_load();
        CaseSteps { steps: list_block_steps(builder.rng, &block).0, gprs: block.gprs }
    });
    let reader = build_reader(&mut builder, case, shared_registers[1])?;
    let case_steps = match case.writer {
        Writer::Commit | Writer::Store | Writer::Abort => {
            let writer = build_earlier_block(&mut builder, case, &reader, shared_registers[2], allows_tmov)?;
            chain_blocks(&mut builder, case, writer, reader, allows_faults)
        }
        Writer::LaterBlock => {
            let writer = match case.reader {
                Reader::LoadData => builder.build_store(
                    TransferOperand::Base,
                    TileName::Local(case.hand, 2),
                    Some(reader.gprs[0].1),
                ),
                _ => builder.build_parent_load(),
            };
            chain_blocks(&mut builder, case, reader, writer, allows_faults)
        }
        _ => insert_writer(&mut builder, case, reader),
    };
    for case_steps in parent_steps.into_iter().chain([case_steps]) {
        send_case_steps(emitter, case_steps);
    }
    for register in &shared_registers[1..] {
        finish_generation(emitter, workload, *register);
    }
    Some(())
}

/// Writes new addresses to `SETUP_GPRS`, and returns the GPRs of a load and of a store.
fn write_setup_gprs(emitter: &mut Emitter, workload: &Workload) -> [[u8; 2]; 2] {
    let rng = &mut emitter.rng;
    let values =
        [workload.gen_input_addresses(rng), workload.gen_output_addresses(rng), workload.gen_strides(rng)];
    for (register, values) in SETUP_GPRS.into_iter().zip(values) {
        emitter.write_gpr(register, &values, PeMask::ALL);
    }
    [0, 1].map(|index| [SETUP_GPRS[index], SETUP_GPRS[2]])
}

/// Leaves exactly `HAND_TILE_COUNT` standard tiles in `hand`, each allocated on every PE.
fn prepare_hand(emitter: &mut Emitter, workload: &Workload, hand: Hand) {
    release_matching_tiles(emitter, |tile| {
        !workload.is_standard_tile(tile) || tile.descriptor.mask != PeMask::ALL
    });
    for age in (HAND_TILE_COUNT..emitter.tiles.get_hand_depth(hand)).rev() {
        release_tile(emitter, hand, age);
    }
    for _ in emitter.tiles.get_hand_depth(hand)..HAND_TILE_COUNT {
        let [load_gprs, _] = write_setup_gprs(emitter, workload);
        workload.send_load(emitter, hand, PeMode::ALL, load_gprs);
        emitter.close_block();
    }
}

/// Completes the open generation of `register`, if there is one, with consecutive writers. Then stores the
/// register immediately.
fn finish_generation(emitter: &mut Emitter, workload: &Workload, register: u8) -> Option<()> {
    let generation = emitter.model.get_generation(register)?;
    let mode = PeMode::from_mask(generation.descriptor().mask)?;
    let first_row = generation.covered_cells()[0].start / workload.get_cell_count();
    let [load_gprs, store_gprs] = write_setup_gprs(emitter, workload);
    for writer_index in 1..PARENT_ROWS {
        let writer =
            workload.make_row_writer((first_row + writer_index) % PARENT_ROWS, PARENT_ROWS, writer_index);
        workload.send_row_writer(emitter, register, writer, mode, load_gprs);
    }
    workload.send_store(emitter, TileName::Shared(register), PeMode::ALL, store_gprs);
    emitter.close_block();
    Some(())
}

/// Builds the block of `case.reader`. A `B.ASSEMBLE` writes `assembled_register`.
fn build_reader(
    builder: &mut HazardBlockBuilder,
    case: HazardCase,
    assembled_register: u8,
) -> Option<HazardBlock> {
    let source = TileName::Local(case.hand, case.source_age);
    let is_standard = builder.rng.gen_bool(50);
    Some(match case.reader {
        Reader::Dimension => builder.build_dimension_load(),
        Reader::StoreBase => builder.build_store(TransferOperand::Base, source, None),
        Reader::StoreStride => builder.build_store(TransferOperand::Stride, source, None),
        Reader::LoadBase => builder.build_load(TransferOperand::Base, None, is_standard),
        Reader::LoadStride => builder.build_load(TransferOperand::Stride, None, true),
        Reader::Scalar => builder.build_scalar_operation(source)?,
        Reader::View => builder.build_view_read(true),
        Reader::Assemble => builder.build_init_writer(assembled_register),
        Reader::StoreSource => builder.build_store(TransferOperand::Tile, source, None),
        Reader::ComputeSource => builder.build_binary_operation(source)?,
        Reader::SharedSource => {
            builder.build_store(TransferOperand::Tile, TileName::Shared(builder.parent_register), None)
        }
        Reader::LoadData => {
            let bases = builder.workload.gen_output_addresses(builder.rng);
            builder.build_load(TransferOperand::Base, Some(bases), is_standard)
        }
    })
}

/// Builds the block that commits or is aborted before `reader`. That block writes what `reader` reads, or
/// has the same kind of operand with another value.
fn build_earlier_block(
    builder: &mut HazardBlockBuilder,
    case: HazardCase,
    reader: &HazardBlock,
    assembled_register: u8,
    allows_tmov: bool,
) -> Option<HazardBlock> {
    let source = TileName::Local(case.hand, 2);
    let is_store = case.writer == Writer::Store || case.writer == Writer::Abort && builder.rng.gen_bool(50);
    Some(match case.reader {
        Reader::LoadData if case.writer != Writer::Commit => {
            // The load reads the first or the last row that the same PE or another PE stores.
            let mut bases = reader.gprs[0].1;
            if builder.mode == PeMode::ALL {
                bases.rotate_left(builder.rng.gen_u32_below(PES as u32) as usize);
            }
            let mut block = builder.build_store(TransferOperand::Base, source, Some(bases));
            if builder.rng.gen_bool(40) {
                block.gprs[0].1 = std::array::from_fn(|pe| bases[pe] - block.gprs[1].1[pe]);
            }
            block
        }
        Reader::Dimension if is_store => builder.build_store_with_dimension(source),
        Reader::Dimension => builder.build_dimension_load(),
        Reader::View if is_store || allows_tmov => builder.build_view_read(is_store),
        Reader::View | Reader::SharedSource if !is_store => builder.build_parent_load(),
        Reader::Assemble if case.writer != Writer::Store => builder.build_init_writer(assembled_register),
        _ if is_store => builder.build_store(TransferOperand::Base, source, None),
        Reader::StoreSource | Reader::ComputeSource if builder.rng.gen_bool(50) => {
            builder.build_binary_operation(source)?
        }
        _ => builder.build_load(TransferOperand::Base, None, true),
    })
}

fn encode_step(command: Command) -> Step {
    Step::Insn(command.encode())
}

/// Returns the steps of `block` from its `BSTART` to its `BSTOP` in a random order, and the index of the
/// last command of its subject.
fn list_block_steps(rng: &mut StimulusRng, block: &HazardBlock) -> (Vec<Step>, usize) {
    let mut commands = block.other_commands.clone();
    rng.shuffle_slice(&mut commands);
    let position = rng.gen_boundary_biased(0, commands.len() as u32) as usize;
    commands.splice(position..position, block.subject.iter().copied());
    let steps = [block.start].into_iter().chain(commands).chain([STOP]).map(encode_step).collect();
    (steps, position + block.subject.len())
}

/// Returns a write of a random value to a GPR that the case does not read.
fn gen_padding_step(builder: &mut HazardBlockBuilder) -> Step {
    Step::Gpr {
        pes: PeMask::ALL,
        register: builder.rng.choose_item(&builder.free_gprs),
        value: builder.rng.gen_u64(),
    }
}

/// Returns the steps of `first` and then `second`, whose subject is `case.distance` commands after the end of
/// `first`, or as near as its header allows.
fn chain_blocks(
    builder: &mut HazardBlockBuilder,
    case: HazardCase,
    mut first: HazardBlock,
    mut second: HazardBlock,
    allows_faults: bool,
) -> CaseSteps {
    let (mut steps, _) = list_block_steps(builder.rng, &first);
    let ends_with_own_command =
        case.writer == Writer::Abort || case.distance > second.subject.len() && builder.rng.gen_bool(30);
    if case.writer == Writer::Abort {
        // A transfer sometimes faults before its abort. Of its GPRs, only the base holds a mapped address.
        let Workload { input_address, unmapped_bit, .. } = *builder.workload;
        let base = first.gprs.iter_mut().find(|(_, values)| {
            values[case.pe] >= input_address && values[case.pe] ^ input_address < unmapped_bit
        });
        match base.filter(|_| {
            allows_faults
                && matches!(first.start, Command::StartTload(_) | Command::StartTstore(_))
                && builder.rng.gen_bool(40)
        }) {
            Some((_, bases)) if builder.mode == PeMode::ALL => *bases = bases.map(|base| base | unmapped_bit),
            _ => _ = steps.pop(),
        }
        steps.push(Step::Abort);
    } else if !ends_with_own_command {
        steps.pop();
    }
    steps.push(encode_step(second.start));
    builder.rng.shuffle_slice(&mut second.other_commands);
    for _ in second.subject.len() + usize::from(ends_with_own_command)..case.distance {
        steps.push(second.other_commands.pop().map_or_else(|| gen_padding_step(builder), encode_step));
    }
    steps.extend(second.subject.into_iter().chain(second.other_commands).chain([STOP]).map(encode_step));
    first.gprs.append(&mut second.gprs);
    CaseSteps { gprs: first.gprs, steps }
}

/// Returns the steps of `reader`, with the one-step `case.writer` inserted `case.distance` commands from the
/// step that reads the operand.
fn insert_writer(builder: &mut HazardBlockBuilder, case: HazardCase, mut reader: HazardBlock) -> CaseSteps {
    let (mut steps, subject_index) = list_block_steps(builder.rng, &reader);
    let is_at_subject = case.reader.reads_in_header() || case.writer == Writer::Fault;
    let mut read_index = if is_at_subject { subject_index } else { steps.len() - 1 };
    if case.writer == Writer::GprAfterFault {
        steps.push(encode_step(STOP));
        read_index += 1;
    }
    let writer_steps = gen_writer_steps(builder, case, &mut reader);
    let padding = (1..case.distance).map(|_| gen_padding_step(builder)).collect::<Vec<_>>();
    match case.writer {
        Writer::LaterGpr | Writer::LaterRelease => {
            steps.splice(read_index + 1..read_index + 1, padding.into_iter().chain(writer_steps));
        }
        // The commands between the writer and the reader are the block's own, or unrelated GPR writes.
        _ if case.writer != Writer::GprAfterFault
            && read_index >= case.distance
            && builder.rng.gen_bool(60) =>
        {
            let index = read_index + 1 - case.distance;
            let writer_steps = vary_fault(builder.rng, &steps[..index], &reader, writer_steps);
            steps.splice(index..index, writer_steps);
        }
        _ => {
            let writer_steps = vary_fault(builder.rng, &steps[..read_index], &reader, writer_steps);
            steps.splice(read_index..read_index, writer_steps.into_iter().chain(padding));
        }
    }
    CaseSteps { gprs: reader.gprs, steps }
}

/// Replaces an `ILLEGAL_WORD` in `writer_steps` with a random command that faults after `earlier_steps`: a
/// commit before any binder, or a duplicate of the preceding `B.DIM` or `B.IOR`.
fn vary_fault(
    rng: &mut StimulusRng,
    earlier_steps: &[Step],
    reader: &HazardBlock,
    writer_steps: Vec<Step>,
) -> Vec<Step> {
    let decode_step = |step: &Step| if let Step::Insn(word) = *step { Command::decode(word) } else { None };
    let has_binder = earlier_steps
        .iter()
        .filter_map(decode_step)
        .any(|command| matches!(command, Command::Iot(_) | Command::Ios(_)));
    let previous_command = earlier_steps.last().and_then(decode_step).unwrap_or(reader.start);
    match (rng.gen_u32_below(3), previous_command) {
        _ if writer_steps != [Step::Insn(ILLEGAL_WORD)] => writer_steps,
        (0, _) if !has_binder => vec![encode_step(STOP)],
        (1, Command::Dim { .. } | Command::ShortDim { .. } | Command::Ior(_)) => {
            vec![encode_step(previous_command)]
        }
        _ => writer_steps,
    }
}

/// Returns the steps of `case.writer`, the last of which is the writer itself. For a GPR write that the
/// reader must see, changes the initial value in `reader.gprs` to a stale one.
fn gen_writer_steps(
    builder: &mut HazardBlockBuilder,
    case: HazardCase,
    reader: &mut HazardBlock,
) -> Vec<Step> {
    if matches!(case.writer, Writer::Release | Writer::LaterRelease) {
        let age = builder.rng.gen_u32_in_range(0, case.source_age.into()) as u8;
        return vec![Step::Release { hand: case.hand, age }];
    }
    if case.writer == Writer::Fault {
        return vec![Step::Insn(ILLEGAL_WORD)];
    }
    let (register, values) = &mut reader.gprs[0];
    let (register, value) = (*register, values[case.pe]);
    let stale_value = if case.writer == Writer::GprAfterFault {
        value ^ builder.workload.unmapped_bit
    } else {
        reader.stale_values[case.pe]
    };
    let pes = PeMask((0..PES).filter(|&pe| values[pe] == value).fold(0, |pes, pe| pes | 1 << pe));
    let stale_write = Step::Gpr { pes, register, value: stale_value };
    match case.writer {
        Writer::LaterGpr => vec![stale_write],
        Writer::UnrelatedGpr if register == 0 => {
            vec![Step::Gpr { pes: PeMask::ALL, register, value: stale_value }]
        }
        Writer::UnrelatedGpr => {
            let reading_pes = if case.reader.reads_in_header() { PeMask(1) } else { builder.mode.to_mask() };
            let other_pes = PeMask(PeMask::ALL.0 & !reading_pes.0);
            // A register that differs in one bit shows a bypass that compares too few bits.
            let similar_gprs =
                builder.free_gprs.iter().copied().filter(|other| (other ^ register).is_power_of_two());
            match builder
                .rng
                .choose_from_iter(similar_gprs)
                .filter(|_| other_pes.0 == 0 || builder.rng.gen_bool(40))
            {
                Some(register) => vec![Step::Gpr { pes: PeMask::ALL, register, value: stale_value }],
                None if other_pes.0 != 0 => vec![Step::Gpr { pes: other_pes, register, value: stale_value }],
                None => vec![gen_padding_step(builder)],
            }
        }
        _ => {
            pes.iter().for_each(|pe| values[pe] = stale_value);
            // Two consecutive writes show a bypass that selects the older one.
            let earlier_write = builder.rng.gen_bool(40).then_some(stale_write);
            earlier_write.into_iter().chain([Step::Gpr { pes, register, value }]).collect()
        }
    }
}

fn send_case_steps(emitter: &mut Emitter, CaseSteps { gprs, steps }: CaseSteps) {
    for (register, values) in gprs.iter().filter(|(register, _)| *register != 0) {
        emitter.write_gpr(*register, values, PeMask::ALL);
    }
    for step in steps {
        match step {
            Step::Release { hand, age } => release_tile(emitter, hand, age),
            step => _ = emitter.send_step(step),
        }
    }
    emitter.phase = BlockPhase::Idle;
}
