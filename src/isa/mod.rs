//! The instruction set: basic types, command forms and operations.

mod arithmetic;
pub(crate) mod asm;
mod block_kind;
mod command;
mod data_type;
mod decode;
mod form;
mod forms;
mod indexed;
mod matrix;
mod names;
mod operands;
mod operation;
mod operations;
mod post_processing;
mod schema;
mod types;

pub use arithmetic::{BinaryOp, Comparison, Reduction, Rounding, RoundingControl, UnaryOp};
pub use asm::{
    AsmError, assemble_text, disassemble_word, is_scalar_instruction, join_words, read_hex_words, split_words,
};
pub use block_kind::{BlockKind, OpenBlock};
pub use command::Command;
pub use data_type::DataType;
pub use decode::{DecodedWord, TEPL_FORM, decode_word};
pub use form::{Form, FormField, Piece, Scope};
pub use forms::FORMS;
pub use indexed::{Hint, IndexedForm, LANE_INDEX_TYPES, LaneRoles, MAX_LANES};
pub use matrix::{
    Addend, MAX_PE_ROWS, MAX_TOTAL_ROWS, MatrixForm, MatrixOperand, MatrixSignature, SharedInputs,
};
pub use names::ParseWordError;
pub use operands::{
    Assemble, CELL_BYTES, ControlAttributes, DataAttributes, GPR_NAMES, LayoutCode, LocalBinding, NO_TYPE,
    POOL_BYTES, PeMode, ScalarBinding, SharedBinding, Subview, decode_size_code, gpr_from_name,
};
pub use operation::{Action, Axis, Engine, Operation};
pub use operations::{ARITHMETIC_TYPES, CUBE_TYPES, INDEX_TYPES, OPERATIONS};
pub use post_processing::{CONVERSIONS, Conversion, ConversionMethod, ParameterSource, PostProcessing};
pub use schema::{AttributeSet, BindingRoles, DimensionMode, IorPresence, Schema, TypeSet};
pub use types::{
    Fault, Flags, HAND_DEPTH, Hand, Layout, PES, PeMask, SHARED_REGISTERS, TileName, TileType, Word,
};
