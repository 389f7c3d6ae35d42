//! Schedules the PEs of a program, one block at a time.

use super::block::{Block, Boundary, Transfer};
use super::error::{Cause, Trap};
use super::memory::ProgramMemory;
use super::pe::{A0, Interruption, Pe, RA, check_target};
use super::tile_port::{Halt, TilePort};
use super::{Image, ProgramSummary};
use rustc_hash::FxHashMap;

/// The number of rounds for which a PE waits at a tile block while other PEs run.
const MAX_WAIT_ROUNDS: u32 = 2000;
/// The number of instructions between two progress reports.
const PROGRESS_INTERVAL: u64 = 1 << 18;
const EXIT_CALLS: [u64; 2] = [93, 94];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ThreadState {
    Running,
    /// At the `BSTART` of a tile block.
    Waiting,
    Exited(u64),
}

/// A PE and its position in the program.
#[derive(Debug)]
pub(super) struct Thread {
    pub pe: Pe,
    pub address: u64,
    pub state: ThreadState,
    /// The transfer of a block in whose body a `J` or `JR` has jumped. It applies at the next boundary.
    pub pending_transfer: Option<Transfer>,
}

pub(super) struct Machine<'a> {
    pub image: &'a Image,
    pub memory: ProgramMemory,
    pub threads: Vec<Thread>,
    pub stop_address: Option<u64>,
    pub instruction_limit: u64,
    pub summary: ProgramSummary,
}

impl Machine<'_> {
    /// Runs until every PE has exited.
    pub fn run_threads(
        &mut self,
        port: &mut TilePort<'_>,
        on_progress: &dyn Fn(&ProgramSummary),
    ) -> Result<(), Halt> {
        let mut blocks = FxHashMap::default();
        let (mut wait_rounds, mut next_report) = (0, 0);
        loop {
            let (mut is_running, mut first_waiting) = (false, None);
            for (pe, thread) in self.threads.iter_mut().enumerate() {
                if thread.state == ThreadState::Running {
                    let address = thread.address;
                    if self.summary.instructions > self.instruction_limit {
                        return Err(Trap {
                            pe,
                            address,
                            cause: Box::new(Cause::InstructionLimit(self.instruction_limit)),
                        }
                        .into());
                    }
                    if Some(address) == self.stop_address {
                        thread.state = ThreadState::Exited(0);
                        continue;
                    }
                    let block = blocks
                        .entry(address)
                        .or_insert_with(|| Block::decode(self.image, address, self.stop_address));
                    thread.run_block(block, self.image, &mut self.memory, &mut self.summary)?;
                }
                is_running |= thread.state == ThreadState::Running;
                if thread.state == ThreadState::Waiting {
                    first_waiting.get_or_insert(thread.address);
                }
            }
            match first_waiting {
                None if !is_running => return Ok(()),
                None => {}
                Some(_) if is_running && wait_rounds + 1 < MAX_WAIT_ROUNDS => wait_rounds += 1,
                Some(address) => {
                    self.issue_block(&blocks[&address], address, port)?;
                    (wait_rounds, next_report) = (0, 0);
                }
            }
            if self.summary.instructions >= next_report {
                next_report = self.summary.instructions + PROGRESS_INTERVAL;
                on_progress(&self.summary);
            }
        }
    }

    /// Issues the tile `block` once, for all PEs that wait at `address`.
    fn issue_block(&mut self, block: &Block, address: u64, port: &mut TilePort<'_>) -> Result<(), Halt> {
        let is_issuing = |thread: &Thread| thread.state == ThreadState::Waiting && thread.address == address;
        let pes: Vec<_> =
            self.threads.iter().filter(|thread| is_issuing(thread)).map(|thread| &thread.pe).collect();
        port.issue_block(&block.words, address, &pes, &mut self.memory, &mut self.summary)?;
        self.summary.instructions += (block.words.len() * pes.len()) as u64;
        self.summary.blocks += pes.len() as u64;
        self.summary.tile_blocks += 1;
        self.summary.repairs += block.repair_count;
        for thread in self.threads.iter_mut().filter(|thread| is_issuing(thread)) {
            (thread.state, thread.address) = (ThreadState::Running, block.next_address);
        }
        Ok(())
    }
}

impl Thread {
    /// Runs `block`, which is at the thread's address, or starts to wait if it is a tile block.
    #[inline(always)]
    fn run_block(
        &mut self,
        block: &Block,
        image: &Image,
        memory: &mut ProgramMemory,
        summary: &mut ProgramSummary,
    ) -> Result<(), Trap> {
        let (pe, address) = (self.pe.index as usize, self.address);
        let create_trap = |cause| Trap { pe, address, cause };
        let check_decoded = || match &block.fault {
            None => Ok(()),
            Some(cause) => Err(Trap { pe, address: block.next_address, cause: Box::new(cause.clone()) }),
        };
        let transfer = match (block.start, self.pending_transfer.take()) {
            (None, pending_transfer) => pending_transfer.unwrap_or(Transfer::Fall),
            (Some(_), Some(transfer)) => {
                return self.end_block(transfer, address, summary).map_err(create_trap);
            }
            (Some(Boundary::Scalar(transfer, _)), None) => transfer,
            (Some(Boundary::Stop), None) => {
                (self.address, summary.instructions) = (block.next_address, summary.instructions + 1);
                return Ok(());
            }
            (Some(Boundary::Tile), None) => {
                self.state = ThreadState::Waiting;
                return check_decoded();
            }
            (Some(Boundary::Template(template)), None) => {
                let target =
                    template.execute(&mut self.pe, memory, &mut summary.instructions).map_err(create_trap)?;
                self.address = target.unwrap_or(block.next_address);
                (summary.instructions, summary.blocks) = (summary.instructions + 1, summary.blocks + 1);
                return Ok(());
            }
        };
        summary.instructions += u64::from(block.start.is_some());
        for (instruction, executed_count) in block.body.iter().zip(1..) {
            if let Err(interruption) = self.pe.execute_instruction(instruction, memory) {
                summary.instructions += executed_count;
                let result = self.handle_interruption(interruption, transfer, image);
                return result.map_err(|cause| Trap { pe, address: instruction.address, cause });
            }
        }
        summary.instructions += block.body.len() as u64;
        check_decoded()?;
        self.end_block(transfer, block.next_address, summary).map_err(create_trap)
    }

    #[inline(always)]
    fn end_block(
        &mut self,
        transfer: Transfer,
        next_address: u64,
        summary: &mut ProgramSummary,
    ) -> Result<(), Box<Cause>> {
        let (condition, target) = (self.pe.condition.take(), self.pe.target.take());
        self.address = match transfer {
            Transfer::Direct(target) => target,
            Transfer::Conditional(target) if condition == Some(true) => target,
            Transfer::Fall | Transfer::Conditional(_) => next_address,
            Transfer::Return => check_target(target.unwrap_or(self.pe.read_register(RA)))?,
            Transfer::Indirect => check_target(target.ok_or(Cause::MissingTarget)?)?,
        };
        summary.blocks += 1;
        Ok(())
    }

    #[inline(never)]
    fn handle_interruption(
        &mut self,
        interruption: Interruption,
        transfer: Transfer,
        image: &Image,
    ) -> Result<(), Box<Cause>> {
        match interruption {
            Interruption::Fault(cause) => return Err(cause),
            Interruption::Jump(target) => (self.address, self.pending_transfer) = (target, Some(transfer)),
            Interruption::SystemCall(request) => {
                let number = self.pe.read_register(image.dialect.get_system_call_register());
                if request != 1 || !EXIT_CALLS.contains(&number) {
                    return Err(Box::new(Cause::SystemCall { request, number }));
                }
                self.state = ThreadState::Exited(self.pe.read_register(A0));
            }
        }
        Ok(())
    }
}
