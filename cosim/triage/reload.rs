//! Builds the steps that load a tile with given contents, in place of the blocks that produced it.

use super::dataflow::{encode_dimension, encode_step};
use pto_cosim::isa::{
    Command, DataAttributes, Layout, LayoutCode, LocalBinding, PES, PeMask, PeMode, ScalarBinding,
    SharedBinding, TileName,
};
use pto_cosim::model::{Descriptor, Permission, Step};
use pto_cosim::stimulus::{MemoryWindow, Options};

/// The memory of reloaded tiles if every address is allowed, far from those that tests normally use.
const SCRATCH_WINDOW: MemoryWindow = MemoryWindow { base: 0x7a00_0000_0000, size: 1 << 44 };
/// The memory of one reloaded tile on each PE.
const SCRATCH_PE_BYTES: u64 = 128 << 10;
/// The GPRs that hold the base address and the stride of a reloaded tile.
pub const SCRATCH_GPRS: [u8; 2] = [22, 23];

/// Returns the memory from which a test with `options` reloads tiles.
pub fn get_scratch_window(options: &Options) -> MemoryWindow {
    options.to_address_space().get_main_window().unwrap_or(SCRATCH_WINDOW)
}

/// Returns the steps of a TLOAD of a tile with `descriptor` to the hand or register of `name`. `read_element`
/// receives a PE, a row and a column. `region_index` selects the part of `scratch` that holds the data.
pub fn build_load_steps(
    name: TileName,
    descriptor: &Descriptor,
    (scratch, region_index): (MemoryWindow, usize),
    read_element: impl Fn(usize, u32, u32) -> Option<u64>,
) -> Option<Vec<Step>> {
    let (ty, Descriptor { valid_rows, valid_columns, size_code, .. }) =
        (descriptor.get_data_type()?, *descriptor);
    let (bits, size) = (ty.get_bit_width() as usize, PES as u64 * SCRATCH_PE_BYTES);
    let base = scratch.base + region_index as u64 % (scratch.size / size) * size;
    let stride = (valid_columns as usize * bits).div_ceil(8);
    let permission = Permission { read: true, write: true };
    let mut steps = vec![Step::Map { base, size, permission }, encode_step(Command::StartTload(ty))];
    for pe in descriptor.mask.iter() {
        let mut bytes = vec![0; valid_rows as usize * stride];
        for (row, row_bytes) in (0..).zip(bytes.chunks_mut(stride)) {
            for column in 0..valid_columns {
                let first_bit = column as usize * bits;
                let element = read_element(pe, row, column)? << (first_bit % 8);
                row_bytes[first_bit / 8..]
                    .iter_mut()
                    .zip(&element.to_le_bytes()[..bits.div_ceil(8)])
                    .for_each(|(to, from)| *to |= from);
            }
        }
        let (address, pes) = (base + pe as u64 * SCRATCH_PE_BYTES, PeMask(1 << pe));
        steps.push(Step::Mem { address, bytes });
        steps.extend(
            SCRATCH_GPRS.into_iter().zip([address, stride as u64]).map(|(register, value)| Step::Gpr {
                pes,
                register,
                value,
            }),
        );
    }
    let layout = LayoutCode::from_layouts(Layout::Nd, descriptor.layout)?;
    // Only a CUBE transfer takes a pad code.
    let pad = if descriptor.layout.is_cube() { 3 } else { 0 };
    steps.push(encode_step(Command::Datr(DataAttributes { layout, pad, ..DataAttributes::default() })));
    steps.extend([encode_dimension(0, valid_columns), encode_dimension(1, valid_rows)]);
    steps.extend((!descriptor.layout.is_cube()).then(|| encode_dimension(2, descriptor.columns)));
    let mode = PeMode::from_mask(descriptor.mask)?;
    let binder = match name {
        TileName::Local(hand, _) => Command::Iot(LocalBinding {
            sources: [None; 2],
            destination: Some((hand, size_code)),
            mode,
            last: true,
        }),
        TileName::Shared(register) => Command::Ios(SharedBinding { register, size_code, mode }),
    };
    let scalars = ScalarBinding { destination: 0, sources: [SCRATCH_GPRS[0], SCRATCH_GPRS[1], 0] };
    steps.extend([Command::Ior(scalars), binder, Command::Stop { length: 32 }].map(encode_step));
    Some(steps)
}
