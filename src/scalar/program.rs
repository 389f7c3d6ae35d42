//! A program with the settings of its run: the initial state, the end, and the checks of its results.

use super::disassembler::describe_location;
use super::error::{ProgramError, ensure_input};
use super::instruction::{Instruction, Operation};
use super::machine::{Machine, Thread, ThreadState};
use super::pe::{PE_INDEX_REGISTERS, Pe, SP};
use super::tile_port::{Halt, ProgramObserver, TilePort};
use super::{Array, Image, ProgramMemory, RandomArray};
use crate::isa::PES;
use crate::model::{Model, Permission, Step};
use crate::vector::ErrorKind;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// The default of [`Program::instruction_limit`].
pub const DEFAULT_INSTRUCTION_LIMIT: u64 = 2_000_000_000;
const STACK_BYTES: u64 = 32 << 20;
/// The alignment of the stacks, and the unmapped gap below each.
const STACK_GAP_BYTES: u64 = 64 << 10;
/// The number of zero bytes above the initial `sp`.
const STACK_HEADROOM_BYTES: u64 = 4096;
/// The lowest stack address for a listing, which does not say where its data ends.
const LISTING_STACK_ADDRESS: u64 = 1 << 31;

/// The initial contents of a memory range.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    /// The contents of a file.
    Fixed(Array),
    /// Elements that the seed determines.
    Random(RandomArray),
}

/// A program and the settings of its run. Each location has the syntax of [`Image::resolve_location`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// The name of the file, for messages.
    pub name: String,
    /// The code and the data.
    pub image: Image,
    /// The number of PEs: 1 or 4.
    pub pe_count: usize,
    /// Whether all PEs start with the same `sp`.
    pub has_common_stack: bool,
    /// The location that `sp` starts at, in place of the top of a stack.
    pub stack_pointer: Option<String>,
    /// A location at which a PE exits with status 0.
    pub stop_location: Option<String>,
    /// The maximum number of instructions, summed over the PEs.
    pub instruction_limit: u64,
    /// The locations that are written before the run, in order.
    pub inputs: Vec<(String, Input)>,
    /// The locations that are compared after the run.
    pub expected_outputs: Vec<(String, Array)>,
    /// A float output matches within `tolerance * (1 + |expected|)`. With 0, its bits must match.
    pub tolerance: f64,
}

/// The counts of a run. `instructions` and `blocks` are summed over the PEs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramSummary {
    /// The executed instructions and commands.
    pub instructions: u64,
    /// The complete blocks of any kind.
    pub blocks: u64,
    /// The blocks that the tile unit committed.
    pub tile_blocks: u64,
    /// The elements that those blocks wrote or stored.
    pub elements: u64,
    /// The tiles that were released to make room.
    pub releases: u64,
    /// The commands in which a field of the `linx64v5` compiler was cleared.
    pub repairs: u64,
    /// The status of each PE, or `None` if it has not exited.
    pub statuses: Vec<Option<u64>>,
}

impl std::fmt::Display for ProgramSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { instructions, blocks, tile_blocks, releases, repairs, .. } = self;
        write!(
            f,
            "{instructions} instructions, {blocks} blocks, {tile_blocks} tile blocks, {releases} releases, {repairs} repairs"
        )
    }
}

/// The state at the end of a run.
pub struct ProgramRun {
    /// The counts up to the end.
    pub summary: ProgramSummary,
    /// The final memory.
    pub memory: ProgramMemory,
    /// `Ok` if the program passed, or the observer stopped it.
    pub outcome: Result<(), ProgramError>,
}

impl Program {
    /// Creates a program with the default settings. It runs on four PEs if its code reads the PE index.
    pub fn new(name: String, image: Image) -> Self {
        let reads_pe_index =
            image.iter_code().flat_map(|segment| image.iter_words(segment.address)).any(|(address, word)| {
                Instruction::decode(word, address, image.dialect).is_some_and(|instruction| {
                    instruction.operation == Operation::ReadSystemRegister
                        && PE_INDEX_REGISTERS.contains(&instruction.immediate)
                })
            });
        Self {
            name,
            image,
            pe_count: if reads_pe_index { PES } else { 1 },
            has_common_stack: false,
            stack_pointer: None,
            stop_location: None,
            instruction_limit: DEFAULT_INSTRUCTION_LIMIT,
            inputs: Vec::new(),
            expected_outputs: Vec::new(),
            tolerance: 0.0,
        }
    }

    /// Fails if a setting is invalid, or a location does not resolve to mapped memory.
    pub fn check_settings(&self) -> Result<(), ProgramError> {
        self.create_machine(0).map(drop).map_err(|error| error.add_context(&self.name))
    }

    /// Runs the program on `model`, which must be in its initial state. `seed` determines the random inputs.
    /// `on_progress` is called after each tile block, and every few milliseconds of scalar execution.
    pub fn run(
        &self,
        seed: u64,
        model: &mut Model,
        observer: &mut ProgramObserver<'_>,
        on_progress: &dyn Fn(&ProgramSummary),
    ) -> ProgramRun {
        let (mut machine, map_steps) = match self.create_machine(seed) {
            Ok(created) => created,
            Err(error) => {
                return ProgramRun {
                    summary: ProgramSummary::default(),
                    memory: ProgramMemory::default(),
                    outcome: Err(error.add_context(&self.name)),
                };
            }
        };
        let mut observer = |step: &_, retire: &_, model: &_, address| observer(step, retire, model, address);
        let mut port = TilePort::new(model, &mut observer, self.image.entry);
        let result = (|| {
            map_steps.iter().try_for_each(|step| port.send_step(step).map(drop))?;
            port.send_register(SP, &machine.threads.iter().map(|thread| &thread.pe).collect::<Vec<_>>())?;
            machine.run_threads(&mut port, on_progress)
        })();
        let Machine { memory, mut summary, threads, .. } = machine;
        summary.statuses.extend(threads.iter().map(|thread| match thread.state {
            ThreadState::Exited(status) => Some(status),
            _ => None,
        }));
        let outcome = match result {
            Ok(()) => self.check_results(&summary, &memory),
            Err(Halt::Stopped) => Ok(()),
            Err(Halt::Trap(trap)) => {
                let location = describe_location(&self.image, trap.address);
                Err(ProgramError::new(
                    trap.cause.get_kind(),
                    format_args!("{}\n  on PE {} at {location}", trap.cause, trap.pe),
                ))
            }
        };
        ProgramRun { summary, memory, outcome: outcome.map_err(|error| error.add_context(&self.name)) }
    }

    /// Returns the address and symbol of the block at `address`, followed by a line for each of its commands.
    pub fn describe_block(&self, address: u64) -> String {
        describe_location(&self.image, address)
    }

    /// Returns the machine in its initial state, and the steps that map its memory.
    fn create_machine(&self, seed: u64) -> Result<(Machine<'_>, Vec<Step>), ProgramError> {
        let image = &self.image;
        ensure_input!(
            matches!(self.pe_count, 1 | PES),
            "the number of PEs is {}, and must be 1 or {PES}",
            self.pe_count
        );
        ensure_input!(
            self.tolerance >= 0.0 && self.tolerance.is_finite(),
            "the tolerance {} must be finite and not negative",
            self.tolerance
        );
        let image_end =
            image.segments.iter().map(|segment| segment.address + segment.size).max().unwrap_or(0);
        ensure_input!(
            image_end < 1 << 63,
            "the image ends at {image_end:#x}, which leaves no room for a stack above it"
        );
        let first_stack = image_end
            .max(if image.maps_all_memory { LISTING_STACK_ADDRESS } else { 0 })
            .next_multiple_of(STACK_GAP_BYTES);
        let stack_count = if self.has_common_stack { 1 } else { self.pe_count };
        let get_stack = |pe: usize| {
            first_stack + STACK_GAP_BYTES + (pe % stack_count) as u64 * (STACK_BYTES + STACK_GAP_BYTES)
        };

        let (mut memory, mut steps) = (ProgramMemory::default(), Vec::new());
        let all_memory =
            [(0, 1 << 63, true), (1 << 63, 1 << 63, true)].into_iter().filter(|_| image.maps_all_memory);
        let segments =
            image.segments.iter().map(|segment| (segment.address, segment.size, segment.is_writable));
        for (base, size, write) in
            all_memory.chain(segments).chain((0..stack_count).map(|pe| (get_stack(pe), STACK_BYTES, true)))
        {
            let permission = Permission { read: true, write };
            memory.map_range(base, size, permission);
            steps.push(Step::Map { base, size, permission });
        }
        for segment in &image.segments {
            memory.write_bytes(segment.address, &segment.bytes, true).map_err(ProgramError::from_input)?;
        }
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        for (location, input) in &self.inputs {
            let bytes = match input {
                Input::Fixed(array) => &array.bytes,
                Input::Random(array) => &array.generate_bytes(&mut rng),
            };
            let address = self.resolve_range(&memory, location, bytes.len() as u64)?;
            memory.write_bytes(address, bytes, true).map_err(ProgramError::from_input)?;
        }
        for (location, array) in &self.expected_outputs {
            self.resolve_range(&memory, location, array.bytes.len() as u64)?;
        }

        let resolve = |location: &Option<String>| {
            location.as_ref().map(|location| image.resolve_location(location, 0)).transpose()
        };
        let (stack_pointer, stop_address) = (resolve(&self.stack_pointer)?, resolve(&self.stop_location)?);
        let create_thread = |index: usize| {
            let mut pe = Pe { index: index as u64, ..Pe::default() };
            pe.write_register(
                SP,
                stack_pointer.unwrap_or(get_stack(index) + STACK_BYTES - STACK_HEADROOM_BYTES),
            );
            Thread { pe, address: image.entry, state: ThreadState::Running, pending_transfer: None }
        };
        let (threads, summary) = ((0..self.pe_count).map(create_thread).collect(), ProgramSummary::default());
        Ok((
            Machine {
                image,
                memory,
                threads,
                stop_address,
                instruction_limit: self.instruction_limit,
                summary,
            },
            steps,
        ))
    }

    /// Returns the address of `location`, after checking that `length` bytes from there are mapped in `memory`.
    pub fn resolve_range(
        &self,
        memory: &ProgramMemory,
        location: &str,
        length: u64,
    ) -> Result<u64, ProgramError> {
        let address = self.image.resolve_location(location, length)?;
        ensure_input!(
            memory.check_range(address, length, false).is_ok(),
            "the {length} bytes at `{location}` ({address:#x}) are not all mapped"
        );
        Ok(address)
    }

    fn check_results(&self, summary: &ProgramSummary, memory: &ProgramMemory) -> Result<(), ProgramError> {
        let mut failures = Vec::new();
        for (pe, &status) in summary.statuses.iter().flatten().enumerate().filter(|(_, status)| **status != 0)
        {
            failures.push(format!("PE {pe} exited with status {}", status as i64));
        }
        for (location, array) in &self.expected_outputs {
            let length = array.bytes.len() as u64;
            let actual = memory.read_bytes(self.resolve_range(memory, location, length)?, length);
            failures.extend(
                array.find_difference(&actual, self.tolerance).map(|text| format!("at `{location}`, {text}")),
            );
        }
        if failures.is_empty() {
            Ok(())
        } else {
            Err(ProgramError::new(ErrorKind::Expectation, failures.join("; ")))
        }
    }
}
