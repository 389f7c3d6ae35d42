//! Blocks with a few elements and short headers, which a DUT executes in few cycles.

use crate::isa::{
    Action, Assemble, BlockKind, CELL_BYTES, Command, DataType, Hand, Layout, LocalBinding, PES, PeMask,
    PeMode, ScalarBinding, SharedBinding, TileName, TypeSet, decode_size_code,
};
use crate::model::{Descriptor, Shape, Step};
use crate::numeric::BinaryOp;
use crate::stimulus::access_pattern::PerPeValues;
use crate::stimulus::emitter::{BlockPhase, Emitter};
use crate::stimulus::memory::READ_WRITE;
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::tiles::LiveTile;
use crate::stimulus::values::ValueConstraint;

/// The valid rows of a standard tile.
pub(super) const VALID_ROWS: u32 = 2;
/// The valid columns of a standard tile, and of each row of a Shared tile.
pub(super) const VALID_COLUMNS: u32 = 4;
/// The largest SizeCode at which four full hands fit in a pool.
const MAX_SIZE_CODE: u8 = 6;
/// The size of the input region, and of each PE's output region.
const REGION_BYTES: u64 = 32 << 10;
/// The size of the initialized part of the input region. Small blocks start in the first half of that part.
pub(super) const INPUT_BYTES: u64 = 4096;
/// `Workload::unmapped_bit` if every address is allowed, and in a restricted address space.
const UNMAPPED_BITS: [u64; 2] = [1 << 62, 8 * REGION_BYTES];

/// Returns the mode that selects only `pe`.
pub(super) fn get_single_pe_mode(pe: usize) -> PeMode {
    PeMode::from_mask(PeMask(1 << pe)).expect("each PE has a mode")
}

/// Returns the shortest command that sets dimension `index` to `value`.
pub(super) fn make_dimension(index: u8, value: u32) -> Command {
    match u8::try_from(value) {
        Ok(value) => Command::ShortDim { index, value },
        Err(_) => Command::Dim { index, register: 0, immediate: value },
    }
}

/// Returns the commands that set the dimensions of a standard tile.
pub(super) fn make_standard_dimensions() -> [Command; 2] {
    [make_dimension(0, VALID_COLUMNS), make_dimension(1, VALID_ROWS)]
}

/// Returns a `B.IOR` whose first two sources are the GPRs `first` and `second`.
pub(super) fn make_scalar_binding([first, second]: [u8; 2]) -> Command {
    Command::Ior(ScalarBinding { destination: 0, sources: [first, second, 0] })
}

/// Returns the only `B.IOT` of a block. `sources` holds at most two tiles.
pub(super) fn make_local_binding(
    sources: &[TileName],
    destination: Option<(Hand, u8)>,
    mode: PeMode,
) -> Command {
    let sources = [0, 1].map(|index| sources.get(index).map(|name| name.selector()));
    Command::Iot(LocalBinding { sources, destination, mode, last: true })
}

/// Returns a `B.IOS`. `size_code` is 0 for a source.
pub(super) fn make_shared_binding(register: u8, size_code: u8, mode: PeMode) -> Command {
    Command::Ios(SharedBinding { register, size_code, mode })
}

/// Commits the pending block and opens a block with `start`, so that the model shows what that block reads.
pub(super) fn begin_block(emitter: &mut Emitter, start: Command) {
    emitter.commit_pending_block_before(start);
    emitter.open_block(start);
}

/// Sends `commands`, which complete the header of the open block, and leaves the commit pending.
pub(super) fn finish_header(emitter: &mut Emitter, commands: impl IntoIterator<Item = Command>) {
    for command in commands {
        emitter.send_command(command);
    }
    emitter.phase = BlockPhase::Ready(None);
}

/// Releases the tile at `age` in `hand`.
pub(super) fn release_tile(emitter: &mut Emitter, hand: Hand, age: u8) {
    // A stopped emitter tracks no further commit, so the tile may not exist.
    if !emitter.stopped {
        let step = emitter.tiles.release_tile(hand, age);
        emitter.send_step(step);
    }
}

/// Releases, in random order, every tile that satisfies `condition`.
pub(super) fn release_matching_tiles(emitter: &mut Emitter, condition: impl Fn(&LiveTile) -> bool + Copy) {
    while !emitter.stopped
        && let Some((hand, age, _)) =
            emitter.rng.choose_from_iter(emitter.tiles.iter().filter(|(.., tile)| condition(tile)))
    {
        release_tile(emitter, hand, age);
    }
}

/// The element type, tile size, operations and memory of a test's small blocks.
pub(super) struct Workload {
    pub ty: DataType,
    /// The smallest allowed SizeCode, which a standard tile has.
    pub size_code: u8,
    /// The allowed exact operations on two tiles whose result depends on both.
    pub binary_ops: Vec<BlockKind>,
    /// The allowed exact operations on a tile and a scalar whose result depends on both.
    pub scalar_ops: Vec<BlockKind>,
    /// The address of the input region. The output regions follow.
    pub input_address: u64,
    /// An address bit that is clear in every mapped address. An address with that bit set is in the address space.
    pub unmapped_bit: u64,
}

impl Workload {
    /// Chooses a workload, and maps and initializes its memory. Returns `None`, with no step sent, if the
    /// constraints allow no TLOAD, no TSTORE, no type of whole bytes or no tile of at most 4 KiB.
    pub fn set_up(emitter: &mut Emitter) -> Option<Self> {
        let constraints = emitter.constraints;
        let size_code = *constraints.size_codes.start();
        let has_transfers =
            constraints.allows_op(BlockKind::Tload) && constraints.allows_op(BlockKind::Tstore);
        (has_transfers && size_code <= MAX_SIZE_CODE).then_some(())?;
        // Integers are preferred, because sums of floats converge to infinities and NaNs.
        let ty = [false, true].into_iter().find_map(|is_float| {
            let types: Vec<_> = TypeSet::ALL
                .iter()
                .filter(|ty| ty.get_bit_width() >= 8 && ty.is_float() == is_float)
                .collect();
            constraints.choose_type(&mut emitter.rng, TypeSet::from_types(&types))
        })?;
        let list_ops = |make_action: fn(BinaryOp) -> Action| {
            let actions = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Xor].map(|op| Some(make_action(op)));
            let is_usable = |&op: &BlockKind| {
                actions.contains(&op.get_action())
                    && constraints.get_usable_types(op).contains(ty)
                    && !constraints.is_inexact(op)
                    && !ValueConstraint::WellFormed.constrains_type(ty)
            };
            BlockKind::iter_all().filter(is_usable).collect()
        };
        let (random, window) = (emitter.rng.gen_u64(), constraints.address_space.get_main_window());
        let unmapped_bit = UNMAPPED_BITS[usize::from(window.is_some())];
        let input_address = window.map_or((random >> 24 | 1 << 10) << 20, |window| {
            // A hazard test maps address 0 separately.
            window.select_aligned_address(2 * unmapped_bit, random).max(2 * unmapped_bit)
        });
        let workload = Self {
            ty,
            size_code,
            binary_ops: list_ops(Action::Binary),
            scalar_ops: list_ops(Action::BinaryScalar),
            input_address,
            unmapped_bit,
        };
        workload.map_memory(emitter);
        emitter.write_random_bytes((workload.input_address, INPUT_BYTES));
        Some(workload)
    }

    /// Maps the input region and the output regions.
    pub fn map_memory(&self, emitter: &mut Emitter) {
        let size = (1 + PES as u64) * REGION_BYTES;
        emitter.send_environment_step(Step::Map { base: self.input_address, size, permission: READ_WRITE });
    }

    pub fn get_element_bytes(&self) -> u64 {
        (self.ty.get_bit_width() / 8).into()
    }

    /// Returns the number of cells in a tile of `self.size_code`.
    pub fn get_cell_count(&self) -> u32 {
        decode_size_code(self.size_code) / CELL_BYTES
    }

    /// Returns whether `tile` is readable, and has the descriptor that a standard load produces.
    pub fn is_standard_tile(&self, tile: &LiveTile) -> bool {
        let shape = Shape { valid_columns: VALID_COLUMNS, valid_rows: VALID_ROWS, columns: VALID_COLUMNS };
        tile.readable
            && Descriptor::new(self.ty, Layout::Nd, self.size_code, tile.descriptor.mask, shape)
                == Some(tile.descriptor)
    }

    fn gen_offset(&self, rng: &mut StimulusRng) -> u64 {
        u64::from(rng.gen_u32_below(INPUT_BYTES as u32 / 2)) & !(self.get_element_bytes() - 1)
    }

    /// Returns a random address in the input region for each PE.
    pub fn gen_input_addresses(&self, rng: &mut StimulusRng) -> PerPeValues {
        [(); PES].map(|()| self.input_address + self.gen_offset(rng))
    }

    /// Returns a random address in each PE's own output region, so that no stores race.
    pub fn gen_output_addresses(&self, rng: &mut StimulusRng) -> PerPeValues {
        std::array::from_fn(|pe| self.input_address + (1 + pe as u64) * REGION_BYTES + self.gen_offset(rng))
    }

    /// Returns a random stride for each PE, at which the rows of a small block do not overlap.
    pub fn gen_strides(&self, rng: &mut StimulusRng) -> PerPeValues {
        [(); PES].map(|()| u64::from(rng.gen_u32_in_range(VALID_COLUMNS, 32)) * self.get_element_bytes())
    }

    /// Returns the dimension commands of a Shared tile with `valid_rows`, each row of which has the size of a
    /// standard tile.
    pub fn make_shared_dimensions(&self, valid_rows: u32) -> [Command; 3] {
        let columns = decode_size_code(self.size_code) / self.get_element_bytes() as u32;
        [make_dimension(0, VALID_COLUMNS), make_dimension(1, valid_rows), make_dimension(2, columns)]
    }

    /// Returns the `B.ASSEMBLE` of a writer of `row` in a parent of `row_count` rows, a power of two.
    /// `writer_index` is the number of writers that have committed.
    pub fn make_row_writer(&self, row: u32, row_count: u32, writer_index: u32) -> Assemble {
        let init = writer_index == 0;
        Assemble {
            init,
            offset: (row * self.get_cell_count()) as u16,
            register: 0,
            last: writer_index + 1 == row_count,
            parent_size_code: if init { self.size_code + row_count.ilog2() as u8 } else { 0 },
        }
    }

    /// Sends a TLOAD of a standard tile into `hand`. `gprs` hold the base and the stride.
    pub fn send_load(&self, emitter: &mut Emitter, hand: Hand, mode: PeMode, gprs: [u8; 2]) {
        begin_block(emitter, Command::StartTload(self.ty));
        let bindings =
            [make_scalar_binding(gprs), make_local_binding(&[], Some((hand, self.size_code)), mode)];
        finish_header(emitter, make_standard_dimensions().into_iter().chain(bindings));
    }

    /// Sends a TLOAD of one row of the Shared `register`, with the modifier `writer`. `gprs` hold the base
    /// and the stride.
    pub fn send_row_writer(
        &self,
        emitter: &mut Emitter,
        register: u8,
        writer: Assemble,
        mode: PeMode,
        gprs: [u8; 2],
    ) {
        begin_block(emitter, Command::StartTload(self.ty));
        let bindings = [
            make_scalar_binding(gprs),
            make_shared_binding(register, self.size_code, mode),
            Command::Assemble(writer),
        ];
        finish_header(emitter, self.make_shared_dimensions(1).into_iter().chain(bindings));
    }

    /// Sends a TSTORE of the tile `name`. `gprs` hold the base and the stride.
    pub fn send_store(&self, emitter: &mut Emitter, name: TileName, mode: PeMode, gprs: [u8; 2]) {
        begin_block(emitter, Command::StartTstore(self.ty));
        let binder = match name {
            TileName::Local(..) => make_local_binding(&[name], None, mode),
            TileName::Shared(register) => make_shared_binding(register, 0, mode),
        };
        finish_header(emitter, [make_scalar_binding(gprs), binder]);
    }
}
