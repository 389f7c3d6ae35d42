//! The scalar core, which runs a compiled program on the model and is a source of [`Step`](crate::model::Step)s.
//!
//! An [`Image`] comes from an ELF file, a listing or assembly. A [`Program`] adds the settings of a run. `machine`
//! schedules the PEs over predecoded `block`s, and `tile_port` converts each tile block into steps.
//! `docs/programs.md` describes the behaviour.

mod assembler;
mod block;
pub mod conformance;
mod data;
mod disassembler;
mod elf;
mod error;
mod excerpt;
mod forms;
mod image;
mod instruction;
mod listing;
mod machine;
mod memory;
mod operand;
mod pe;
mod program;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod tile_port;

pub use assembler::{Assembly, assemble_program};
pub use data::{Array, RandomArray};
pub use disassembler::{disassemble_image, disassemble_words};
pub use elf::write_elf;
pub use error::ProgramError;
pub use excerpt::Excerpt;
pub use image::{Dialect, Image, Segment, Symbol};
pub use memory::ProgramMemory;
pub use program::{DEFAULT_INSTRUCTION_LIMIT, Input, Program, ProgramRun, ProgramSummary};
pub use tile_port::ProgramObserver;
