//! The description of a block, before it is encoded as command words.

use super::access_pattern::{AccessPattern, PerPeValues};
use super::tiles::LiveTileId;
use crate::isa::{
    BindingRoles, BlockKind, Command, ControlAttributes, DataAttributes, DataType, Hand, IndexedForm,
    MatrixSignature, PeMask, PeMode, decode_size_code,
};

/// The modifier command that follows a `B.IOS`. Offsets are in cells.
#[derive(Clone, Copy, Debug)]
pub(super) enum ModifierSpec {
    Subview { offsets: PerPeValues, size_code: u8 },
    Assemble { offset: u64, init: bool, last: bool, parent_size_code: u8 },
}

/// The `B.SUBVIEW` of a Local source. Offsets are in cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct LocalViewSpec {
    pub source_index: usize,
    pub offsets: PerPeValues,
    pub size_code: u8,
}

/// A `B.IOS` and its modifier.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedOperandSpec {
    pub register: u8,
    /// The SizeCode of a destination, or 0 for a source.
    pub size_code: u8,
    pub modifier: Option<ModifierSpec>,
}

/// An operation-specific change that makes a legal block fault. The operation's builder records these for
/// error injection.
#[derive(Clone, Copy, Debug)]
pub(super) enum IllegalOperand {
    /// `(source index, value)`: sets one element of the source to the value.
    Element(usize, u64),
    /// `(source index)`: copies one element of the source to another row of the same column.
    DuplicateElement(usize),
    /// `(scalar index, value)`: sets the scalar to the value on one PE.
    Scalar(usize, u64),
    /// `(dimension index, value)`: sets the dimension to the value.
    Dimension(usize, u32),
    /// `(source index, (valid rows, valid columns))`: changes the valid region of the source.
    ValidRegion(usize, (u32, u32)),
    /// `(source index)`: binds the source as the last source too.
    DuplicateSource(usize),
    /// Sets the type field of `B.DATR`.
    SecondType(DataType),
    /// Sets the pad field of `B.DATR`.
    Pad(u8),
    /// Sets the `B.SUBVIEW` offset on one PE.
    ViewOffset(u64),
    /// Replaces the `B.ASSEMBLE` modifier.
    Writer(ModifierSpec),
    /// Sets the block's PE mode.
    Mode(PeMode),
}

/// The header and operands of a block, which may be illegal.
#[derive(Clone, Debug)]
pub(super) struct BlockSpec {
    pub op: BlockKind,
    pub ty: DataType,
    pub start: Command,
    pub mode: PeMode,
    pub dimensions: [Option<u32>; 3],
    pub data_attributes: Option<DataAttributes>,
    pub control_attributes: Option<ControlAttributes>,
    /// The values of the `B.IOR` sources, or `None` if there is no `B.IOR`. The remaining fields name `zero`.
    pub scalars: Option<Vec<PerPeValues>>,
    /// The index of an unused `B.IOR` field that names a register other than `zero`: 0 to 2 for a source, or
    /// 3 for the destination.
    pub unused_ior_field: Option<usize>,
    /// The Local sources. `None` selects a hand entry that does not exist.
    pub sources: Vec<Option<LiveTileId>>,
    /// The Local destinations' hands and SizeCodes.
    pub destinations: Vec<(Hand, u8)>,
    /// The operand roles of each `B.IOT`, in order.
    pub bindings: Vec<BindingRoles>,
    /// Whether the final `B.IOT` has `last` set.
    pub last: bool,
    pub shared_operands: Vec<SharedOperandSpec>,
    /// The PE mode of the `B.IOS`s, if it differs from `mode`.
    pub shared_mode: Option<PeMode>,
    /// The views of Local sources, in the order in which their modifiers are sent.
    pub local_views: Vec<LocalViewSpec>,
    /// The signature for which a matrix block was built. The block's `B.FPATR` is its `post`.
    pub matrix: Option<MatrixSignature>,
    /// The memory that a TLOAD or TSTORE accesses.
    pub access: Option<AccessPattern>,
    /// The changes that error injection may apply to make this block fault.
    pub illegal_operands: Vec<IllegalOperand>,
}

impl BlockSpec {
    /// Creates a block with no operands.
    pub fn new(op: BlockKind, ty: DataType, mode: PeMode) -> Self {
        Self {
            op,
            ty,
            start: op.to_start_command(ty),
            mode,
            dimensions: [None; 3],
            data_attributes: None,
            control_attributes: None,
            scalars: None,
            unused_ior_field: None,
            sources: Vec::new(),
            destinations: Vec::new(),
            bindings: Vec::new(),
            last: true,
            shared_operands: Vec::new(),
            shared_mode: None,
            local_views: Vec::new(),
            matrix: None,
            access: None,
            illegal_operands: Vec::new(),
        }
    }

    pub fn get_mask(&self) -> PeMask {
        self.mode.to_mask()
    }

    /// Returns the PEs on which the block reads its `B.IOR` sources.
    pub fn get_scalar_mask(&self) -> PeMask {
        match self.op {
            BlockKind::Indexed(IndexedForm::Prefetch | IndexedForm::PeerMove) => PeMask::ALL,
            _ => self.get_mask(),
        }
    }

    /// Returns the `B.DATR` attributes, inserting the defaults if the block has no `B.DATR`.
    pub fn get_or_insert_data_attributes(&mut self) -> &mut DataAttributes {
        self.data_attributes.get_or_insert_default()
    }

    /// Sets the operation and type, and updates the `BSTART` command to match.
    pub fn set_operation(&mut self, op: BlockKind, ty: DataType) {
        (self.op, self.ty, self.start) = (op, ty, op.to_start_command(ty));
    }

    /// Distributes the Local operands over `B.IOT` commands. `choose_roles` receives the numbers of unbound
    /// sources and destinations, and returns the roles requested for the next `B.IOT`. Each `B.IOT` binds at
    /// least one operand, regardless of the request.
    pub fn arrange_bindings(&mut self, mut choose_roles: impl FnMut(usize, usize) -> BindingRoles) {
        let (mut source_count, mut destination_count) = (self.sources.len(), self.destinations.len());
        self.bindings.clear();
        while source_count + destination_count > 0 {
            let requested = choose_roles(source_count, destination_count);
            let destination = destination_count > 0 && (requested.has_destination || source_count == 0);
            let bound_count =
                usize::from(requested.source_count.max(u8::from(!destination))).min(source_count);
            self.bindings
                .push(BindingRoles { source_count: bound_count as u8, has_destination: destination });
            source_count -= bound_count;
            destination_count -= usize::from(destination);
        }
    }

    /// Binds the Local operands with the fewest `B.IOT` commands, with each destination as late as possible.
    pub fn pack_bindings(&mut self) {
        let is_matrix = self.matrix.is_some();
        self.arrange_bindings(|source_count, destination_count| BindingRoles {
            source_count: 2,
            has_destination: source_count <= 2 * if is_matrix { destination_count } else { 1 },
        });
    }
}

/// Returns the bytes that the Local destinations of `block` occupy on each of its PEs.
pub(super) fn compute_destination_bytes(block: &BlockSpec) -> u32 {
    block.destinations.iter().map(|&(_, size_code)| decode_size_code(size_code)).sum()
}

/// Returns the number of destinations of `block` that are pushed to `hand`.
pub(super) fn count_destinations_in_hand(block: &BlockSpec, hand: Hand) -> u8 {
    block.destinations.iter().filter(|destination| destination.0 == hand).count() as u8
}

/// Returns the bytes that the Local views of `block` occupy during its commit, if none is cut.
pub(super) fn compute_view_bytes(block: &BlockSpec) -> u32 {
    block.local_views.iter().map(|view| decode_size_code(view.size_code)).sum()
}
