//! The kinds of block, and the block that a `BSTART` opens.

use super::{Action, DataType, IndexedForm, MatrixForm, OPERATIONS, Operation, Schema, TypeSet};
use crate::profile::Units;
use serde::{Deserialize, Serialize};

/// The kind of a block, which its `BSTART` selects. Every kind except `Std` is a *tile operation*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// A standard block, which has no tile operands.
    Std,
    /// A load from memory to a tile.
    Tload,
    /// A store from a tile to memory.
    Tstore,
    /// A copy from one tile to another.
    Tmov,
    /// A TEPL operation.
    Tepl(&'static Operation),
    /// An operation of the matrix unit.
    Matrix(MatrixForm),
    /// An operation of the indexed unit.
    Indexed(IndexedForm),
}

const TRANSFERS: [BlockKind; 3] = [BlockKind::Tload, BlockKind::Tstore, BlockKind::Tmov];
const FIRST_MATRIX_INDEX: usize = TRANSFERS.len() + OPERATIONS.len();
const FIRST_INDEXED_INDEX: usize = FIRST_MATRIX_INDEX + MatrixForm::ALL.len();

impl BlockKind {
    /// The number of tile operations.
    pub const COUNT: usize = FIRST_INDEXED_INDEX + IndexedForm::ALL.len();

    /// Iterates over all tile operations, in the order of [`BlockKind::get_index`].
    pub fn iter_all() -> impl Iterator<Item = Self> + Clone {
        Self::iter_mandatory()
            .chain(MatrixForm::ALL.map(Self::Matrix))
            .chain(IndexedForm::ALL.iter().copied().map(Self::Indexed))
    }

    /// Iterates over the tile operations that need no optional unit, which come first in
    /// [`BlockKind::iter_all`].
    pub fn iter_mandatory() -> impl Iterator<Item = Self> + Clone {
        TRANSFERS.into_iter().chain(OPERATIONS.iter().map(Self::Tepl))
    }

    /// Returns the optional unit that executes the block, or the empty set if it needs none.
    pub const fn get_required_units(self) -> Units {
        match self {
            Self::Matrix(_) => Units::MATRIX,
            Self::Indexed(_) => Units::INDEXED,
            _ => Units::empty(),
        }
    }

    /// Returns the tile operation of `block`, or `None` for a standard block.
    pub fn from_block(block: OpenBlock) -> Option<Self> {
        Some(block.kind).filter(|kind| !matches!(kind, Self::Std))
    }

    /// Returns the tile operation whose mnemonic is `name`, matched case-insensitively.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::iter_all().find(|kind| kind.get_name().eq_ignore_ascii_case(name))
    }

    /// Returns the kind's code on the ports. Code 0 means that no block is open.
    pub const fn to_code(self) -> u8 {
        match self {
            Self::Std => 1,
            Self::Tload => 2,
            Self::Tstore => 3,
            Self::Tmov => 4,
            Self::Tepl(_) => 5,
            Self::Matrix(_) => 6,
            Self::Indexed(_) => 7,
        }
    }

    /// Returns the kind with `code` on the ports, if there is one. Codes 1 to 4 ignore `selector`.
    pub fn from_code(code: u8, selector: u8) -> Option<Self> {
        Self::iter_with_selector(selector).find(|kind| kind.to_code() == code)
    }

    /// Iterates over the kinds that have no selector, and those whose selector is `selector`.
    fn iter_with_selector(selector: u8) -> impl Iterator<Item = Self> {
        [Self::Std]
            .into_iter()
            .chain(TRANSFERS)
            .chain(Operation::from_selector(selector).map(Self::Tepl))
            .chain(MatrixForm::from_function(selector).map(Self::Matrix))
            .chain(IndexedForm::from_function(selector).map(Self::Indexed))
    }

    /// Returns the TEPL selector, the function of a matrix or indexed block, or 0 for any other kind.
    pub const fn get_selector(self) -> u8 {
        match self {
            Self::Tepl(operation) => operation.selector,
            Self::Matrix(form) => form.to_function(),
            Self::Indexed(form) => form as u8,
            _ => 0,
        }
    }

    /// Returns the index of a tile operation in `0..COUNT`, or `COUNT` for `Std`.
    pub fn get_index(self) -> usize {
        match self {
            Self::Tload => 0,
            Self::Tstore => 1,
            Self::Tmov => 2,
            Self::Tepl(operation) => TRANSFERS.len() + operation.get_index(),
            Self::Matrix(form) => FIRST_MATRIX_INDEX + form.get_index(),
            Self::Indexed(form) => FIRST_INDEXED_INDEX + form.get_index(),
            Self::Std => Self::COUNT,
        }
    }

    /// Returns the mnemonic: for a TEPL block, that of its operation.
    pub const fn get_name(self) -> &'static str {
        match self {
            Self::Std => "STD",
            Self::Tload => "TLOAD",
            Self::Tstore => "TSTORE",
            Self::Tmov => "TMOV",
            Self::Tepl(operation) => operation.name,
            Self::Matrix(form) => form.get_name(),
            Self::Indexed(form) => form.get_name(),
        }
    }

    /// Returns the `kind` string of an [`OpenBlock`] in stored results.
    const fn get_serialized_name(self) -> &'static str {
        match self {
            Self::Std => "Std",
            Self::Tload => "Tload",
            Self::Tstore => "Tstore",
            Self::Tmov => "Tmov",
            Self::Tepl(_) => "Tepl",
            Self::Matrix(_) => "Matrix",
            Self::Indexed(_) => "Indexed",
        }
    }

    /// Returns the action of a TEPL operation, or `None` for any other kind.
    pub fn get_action(self) -> Option<Action> {
        match self {
            Self::Tepl(operation) => Some(operation.action),
            _ => None,
        }
    }

    /// Returns the operand schema. For a transfer, this is the schema of the ordinary Local form.
    pub fn get_schema(self) -> Schema {
        match self {
            Self::Tload => Schema::TLOAD,
            Self::Tstore => Schema::TSTORE,
            Self::Tmov => Schema::TMOV,
            Self::Std => Schema::STD,
            Self::Tepl(operation) => operation.schema,
            Self::Matrix(_) => Schema::MATRIX,
            Self::Indexed(form) => form.get_schema(),
        }
    }

    /// Returns the legal `BSTART` types.
    pub fn get_legal_types(self) -> TypeSet {
        match self {
            Self::Tepl(operation) => operation.types,
            Self::Matrix(form) => form.get_legal_types(),
            Self::Indexed(form) => form.get_legal_types(),
            _ => TypeSet::ALL,
        }
    }

    /// Returns the result types, or for a matrix block the types of B, that `B.DATR` may select when the `BSTART` type is `ty`. The set holds only
    /// `ty` if the operation takes no second type.
    pub fn get_second_types(self, ty: DataType) -> TypeSet {
        match self {
            Self::Tepl(operation) => operation.get_result_types(ty),
            Self::Matrix(form) => form.find_input_class(ty).map_or(TypeSet::NONE, |(_, types)| types),
            _ => TypeSet::from_types(&[ty]),
        }
    }
}

/// The kind and the data type that a block's `BSTART` selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "SerializedBlock", try_from = "SerializedBlock")]
pub struct OpenBlock {
    /// The block kind.
    pub kind: BlockKind,
    /// The `BSTART`'s DataType code, or 0 for STD.
    pub type_code: u8,
}

impl OpenBlock {
    /// Returns the `BSTART`'s data type, or `None` if it has none.
    pub const fn get_data_type(self) -> Option<DataType> {
        match self.kind {
            BlockKind::Std => None,
            _ => DataType::from_code(self.type_code),
        }
    }

    /// Returns the name of the TEPL operation, or else of the block kind.
    pub fn get_operation_name(&self) -> &'static str {
        self.kind.get_name()
    }

    /// Returns the name of the `BSTART`'s data type, or an empty string if it has none.
    pub fn get_type_name(&self) -> &'static str {
        self.get_data_type().map_or("", DataType::name)
    }
}

/// The form of an [`OpenBlock`] in stored results.
#[derive(Serialize, Deserialize)]
struct SerializedBlock {
    kind: String,
    type_code: u8,
    selector: u8,
}

#[derive(Debug, thiserror::Error)]
#[error("no block has kind {kind:?} and selector {selector}")]
struct UnknownBlockKind {
    kind: String,
    selector: u8,
}

impl From<OpenBlock> for SerializedBlock {
    fn from(OpenBlock { kind, type_code }: OpenBlock) -> Self {
        Self { kind: kind.get_serialized_name().into(), type_code, selector: kind.get_selector() }
    }
}

impl TryFrom<SerializedBlock> for OpenBlock {
    type Error = UnknownBlockKind;

    fn try_from(SerializedBlock { kind, type_code, selector }: SerializedBlock) -> Result<Self, Self::Error> {
        match BlockKind::iter_with_selector(selector).find(|known| known.get_serialized_name() == kind) {
            Some(kind) => Ok(Self { kind, type_code }),
            None => Err(UnknownBlockKind { kind, selector }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{BlockKind, OpenBlock};
    use crate::isa::{Command, DataType, disassemble_word};

    #[test]
    fn open_block_keeps_its_stored_form() {
        let json = r#"{"kind":"Tepl","type_code":1,"selector":2}"#;
        let block = OpenBlock { kind: BlockKind::from_name("TMUL").unwrap(), type_code: 1 };
        assert_eq!(serde_json::to_string(&block).unwrap(), json);
        assert_eq!(serde_json::from_str::<OpenBlock>(json).unwrap(), block);
        assert!(serde_json::from_str::<OpenBlock>(&json.replace('2', "5")).is_err());
    }

    #[test]
    fn every_kind_has_its_index_and_its_start_command() {
        for (index, kind) in BlockKind::iter_all().enumerate() {
            assert_eq!(kind.get_index(), index);
            let word = kind.to_start_command(DataType::S8).encode();
            assert!(
                disassemble_word(word).ends_with(&format!("{} S8", kind.get_name()))
                    || kind.get_action().is_some()
            );
            assert_eq!(
                Command::decode(word).and_then(Command::to_open_block).map(|block| block.kind),
                Some(kind)
            );
        }
    }

    #[test]
    fn every_kind_decodes_from_its_code() {
        for kind in BlockKind::iter_all().chain([BlockKind::Std]) {
            assert_eq!(BlockKind::from_code(kind.to_code(), kind.get_selector()), Some(kind));
        }
        assert_eq!(BlockKind::from_code(0, 0), None);
    }
}
