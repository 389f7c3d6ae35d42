//! A unit's mapping, compiled to operations on the 64-bit words of a simulation's pins.

use super::mapping::{Constant, FlagPins, FunctionPins, Handshake, Signal, Slot};
use super::setup::UnitSetup;
use crate::dut::{PortField, Simulation};
use pto_cosim::isa::Flags;
use std::collections::BTreeMap;

/// A word of the pins, which need not be aligned in memory.
pub type Word = [u8; 8];

/// The part of a field that lies in one word. The default has no bits.
#[derive(Clone, Copy, Debug, Default)]
struct Segment {
    word_index: usize,
    /// The segment's bits in the word.
    mask: u64,
    /// The left rotation that moves a bit of the value to its position in the word.
    rotation: u32,
}

impl Segment {
    #[inline]
    fn read_bits(self, words: &[Word]) -> u64 {
        (u64::from_le_bytes(words[self.word_index]) & self.mask).rotate_right(self.rotation)
    }

    #[inline]
    fn write_bits(self, words: &mut [Word], value: u64) {
        let word = &mut words[self.word_index];
        *word = ((u64::from_le_bytes(*word) & !self.mask) | (value.rotate_left(self.rotation) & self.mask))
            .to_le_bytes();
    }
}

/// A field of at most 64 bits. The default reads as zero, and ignores writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Field {
    segments: [Segment; 2],
    /// The bits of a value that the field holds.
    pub value_mask: u64,
}

impl Field {
    #[inline]
    pub fn read_value(self, words: &[Word]) -> u64 {
        self.segments[0].read_bits(words) | self.segments[1].read_bits(words)
    }

    #[inline]
    pub fn write_value(self, words: &mut [Word], value: u64) {
        self.segments.iter().for_each(|segment| segment.write_bits(words, value));
    }

    fn iter_segments(self) -> impl Iterator<Item = Segment> {
        self.segments.into_iter().filter(|segment| segment.mask != 0)
    }
}

/// A handshake signal. If the unit does not have it, it reads as asserted.
#[derive(Clone, Copy, Debug)]
pub struct Bit {
    segment: Segment,
    is_inverted: bool,
}

impl Bit {
    #[inline]
    pub fn is_asserted(self, words: &[Word]) -> bool {
        (self.segment.read_bits(words) != 0) != self.is_inverted
    }

    #[inline]
    pub fn drive_level(self, words: &mut [Word], is_asserted: bool) {
        self.segment.write_bits(words, u64::from(is_asserted != self.is_inverted));
    }
}

#[derive(Clone, Copy, Debug)]
pub struct HandshakePins {
    pub valid: Bit,
    pub ready: Bit,
    pub tag: Field,
}

/// The bits of some flags.
#[derive(Clone, Debug)]
pub struct FlagReader {
    segments: Vec<Segment>,
    pub flags: Flags,
}

impl FlagReader {
    #[inline]
    pub fn read_flags(&self, words: &[Word]) -> Flags {
        Flags(self.segments.iter().fold(0, |bits, segment| bits | segment.read_bits(words)) as u8)
    }
}

/// The operations that drive and read one function.
#[derive(Debug)]
pub struct FunctionProgram {
    /// The constant bits of each word that some function drives differently. Each is a segment and its value.
    constants: Vec<(Segment, u64)>,
    /// Each segment of each operand, with the operand's index in a transaction.
    operands: Vec<(Segment, usize, Slot)>,
    ignored_inputs: Vec<Segment>,
    pub results: Vec<(Field, Slot)>,
}

impl FunctionProgram {
    /// Drives every input of the function. The inputs that it must ignore get bits of `noise`.
    #[inline]
    pub fn drive_inputs(&self, words: &mut [Word], operands: &[u64], noise: u64) {
        self.constants.iter().for_each(|(segment, value)| segment.write_bits(words, *value));
        for (segment, index, slot) in &self.operands {
            segment.write_bits(words, slot.extend_value(operands[*index]));
        }
        self.ignored_inputs.iter().for_each(|segment| segment.write_bits(words, noise));
    }
}

/// The compiled mapping. It is valid for every simulation of one library.
#[derive(Debug)]
pub struct UnitPins {
    pub functions: Vec<FunctionProgram>,
    pub input: HandshakePins,
    pub output: HandshakePins,
    pub lane_flags: Vec<FlagReader>,
    pub merged_flags: FlagReader,
    default_constants: Vec<(Field, u64)>,
}

/// The bit offset of each port in the pins.
struct PortOffsets(Vec<usize>);

impl PortOffsets {
    /// Compiles `field`, whose lowest bit is bit `value_offset` of a value.
    fn compile_field(&self, field: PortField, value_offset: u32) -> Field {
        let start = self.0[field.port_index] + field.offset;
        let (word_index, shift) = (start / 64, (start % 64) as u32);
        let low_mask = u64::MAX >> (64 - field.width);
        let (masks, rotation) = (u128::from(low_mask) << shift, shift.wrapping_sub(value_offset) % 64);
        let low = Segment { word_index, mask: masks as u64, rotation };
        let high_mask = (masks >> 64) as u64;
        let high =
            Segment { word_index: word_index + usize::from(high_mask != 0), mask: high_mask, rotation };
        Field { segments: [low, high], value_mask: low_mask << value_offset }
    }

    fn compile_handshake(&self, handshake: Handshake) -> HandshakePins {
        let compile_signal = |signal: Option<Signal>| Bit {
            segment: signal.map(|signal| self.compile_field(signal.field, 0).segments[0]).unwrap_or_default(),
            is_inverted: signal.is_none_or(|signal| signal.is_inverted),
        };
        let tag = handshake.tag.map(|field| self.compile_field(field, 0)).unwrap_or_default();
        HandshakePins { valid: compile_signal(handshake.valid), ready: compile_signal(handshake.ready), tag }
    }

    fn compile_flags(&self, pins: &FlagPins) -> FlagReader {
        // Flags that keep their order in one word are read together.
        let mut masks = BTreeMap::<_, u64>::new();
        for &(position, field) in pins {
            let Segment { word_index, mask, rotation } = self.compile_field(field, position).segments[0];
            *masks.entry((word_index, rotation)).or_default() |= mask;
        }
        let segments =
            masks.into_iter().map(|((word_index, rotation), mask)| Segment { word_index, mask, rotation });
        FlagReader {
            segments: segments.collect(),
            flags: pins.iter().map(|&(position, _)| Flags(1 << position)).collect(),
        }
    }

    fn compile_constants(&self, constants: &[Constant]) -> Vec<(Field, u64)> {
        constants.iter().map(|&(field, value)| (self.compile_field(field, 0), value)).collect()
    }

    /// Returns the mask of the bits of `fields` in each word.
    fn collect_masks(&self, fields: impl Iterator<Item = PortField>) -> BTreeMap<usize, u64> {
        let mut masks = BTreeMap::new();
        for segment in fields.flat_map(|field| self.compile_field(field, 0).iter_segments()) {
            *masks.entry(segment.word_index).or_default() |= segment.mask;
        }
        masks
    }

    /// `driven_masks` has the bits that any function drives, and `default_words` their values where it does not.
    fn compile_function(
        &self,
        pins: &FunctionPins,
        driven_masks: &BTreeMap<usize, u64>,
        default_words: &[Word],
    ) -> FunctionProgram {
        let mut words = default_words.to_vec();
        self.compile_constants(&pins.constants)
            .iter()
            .for_each(|&(field, value)| field.write_value(&mut words, value));
        let variable_fields =
            pins.operands.iter().map(|slot| slot.field).chain(pins.ignored_inputs.iter().copied());
        let variable_masks = self.collect_masks(variable_fields);
        let constants = driven_masks.iter().map(|(&word_index, mask)| {
            let mask = mask & !variable_masks.get(&word_index).unwrap_or(&0);
            (Segment { word_index, mask, rotation: 0 }, u64::from_le_bytes(words[word_index]))
        });
        let compile_slot = |slot: Slot| self.compile_field(slot.field, slot.padding_bits);
        let operands = pins.operands.iter().enumerate();
        FunctionProgram {
            constants: constants.filter(|(segment, _)| segment.mask != 0).collect(),
            operands: operands
                .flat_map(|(index, &slot)| {
                    compile_slot(slot).iter_segments().map(move |segment| (segment, index, slot))
                })
                .collect(),
            ignored_inputs: pins
                .ignored_inputs
                .iter()
                .flat_map(|&field| self.compile_field(field, 0).iter_segments())
                .collect(),
            results: pins.results.iter().map(|&slot| (compile_slot(slot), slot)).collect(),
        }
    }
}

/// Returns the pins of `simulation` as words. Every port lies within them.
#[inline]
pub fn get_words<'a>(simulation: &'a mut Simulation<'_>) -> &'a mut [Word] {
    simulation.pins().as_chunks_mut().0
}

impl UnitPins {
    /// Compiles `setup` for `simulation`, whose inputs must still have their tied values.
    pub fn new(setup: &UnitSetup, simulation: &mut Simulation<'_>) -> Self {
        let find_offset = |(name, _): &(String, usize)| {
            let port = simulation.ports().iter().find(|port| port.get_design_name() == *name);
            port.and_then(|port| simulation.find_pin(&port.name)).map_or(0, |pin| 8 * pin.get_offset())
        };
        let offsets = PortOffsets(setup.ports.iter().map(find_offset).collect());
        let default_constants = offsets.compile_constants(&setup.default_constants);
        let mut default_words = get_words(simulation).to_vec();
        default_constants.iter().for_each(|&(field, value)| field.write_value(&mut default_words, value));
        let driven_masks =
            offsets.collect_masks(setup.functions.iter().flat_map(FunctionPins::iter_input_fields));
        Self {
            functions: setup
                .functions
                .iter()
                .map(|pins| offsets.compile_function(pins, &driven_masks, &default_words))
                .collect(),
            input: offsets.compile_handshake(setup.input),
            output: offsets.compile_handshake(setup.output),
            lane_flags: setup.lane_flags.iter().map(|pins| offsets.compile_flags(pins)).collect(),
            merged_flags: offsets.compile_flags(&setup.merged_flags),
            default_constants,
        }
    }

    /// Drives the constants of `[unit] set`.
    pub fn drive_defaults(&self, words: &mut [Word]) {
        self.default_constants.iter().for_each(|&(field, value)| field.write_value(words, value));
    }
}
