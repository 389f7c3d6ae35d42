//! Resolves the `[unit]` table against a design's ports.

use super::table::{Assignments, Extension, FunctionEntry, Text, UnitTable};
use crate::dut::{PortDirection, PortField, PortTypes, TieValue};
use anyhow::{Context, Result, bail, ensure};
use pto_cosim::isa::Flags;
use pto_cosim::unit::{ValueType, parse_flag};
use serde::{Deserialize, Serialize};

/// Stands for the index of a lane in a path.
const LANE_PLACEHOLDER: &str = "{lane}";
const WORD_BITS: usize = u64::BITS as usize;

/// The bits that hold one lane's operand or result.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub field: PortField,
    /// The number of the type's low padding bits that the port leaves out.
    pub padding_bits: u32,
    /// The number of bits of a 64-bit word that copy the value's highest bit.
    pub sign_bit_count: u32,
    /// The bits above the value that are ones.
    pub fill: u64,
}

impl Slot {
    /// Returns `bits` with its extension. Bits beyond the slot are not cleared.
    #[inline]
    pub fn extend_value(&self, bits: u64) -> u64 {
        ((bits << self.sign_bit_count) as i64 >> self.sign_bit_count) as u64 | self.fill
    }
}

/// A one-bit handshake signal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Signal {
    pub field: PortField,
    pub is_inverted: bool,
}

/// The ports that say when a transaction or a result is transferred.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Handshake {
    pub valid: Option<Signal>,
    pub ready: Option<Signal>,
    pub tag: Option<PortField>,
}

/// The value of at most 64 bits of an input.
pub type Constant = (PortField, u64);

/// The ports of one function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionPins {
    pub constants: Vec<Constant>,
    /// The operands of lane 0, then those of lane 1.
    pub operands: Vec<Slot>,
    /// Operand bits that the function must ignore, in parts of at most 64 bits.
    pub ignored_inputs: Vec<PortField>,
    pub results: Vec<Slot>,
}

impl FunctionPins {
    pub fn iter_input_fields(&self) -> impl Iterator<Item = PortField> {
        let (constants, operands) =
            (self.constants.iter().map(|constant| constant.0), self.operands.iter().map(|slot| slot.field));
        constants.chain(operands).chain(self.ignored_inputs.iter().copied())
    }
}

/// The bit of each flag, by the flag's bit position.
pub type FlagPins = Vec<(u32, PortField)>;

/// Converts paths to bits. Each error names the file and the line.
pub struct Resolver<'a> {
    pub table: &'a UnitTable,
    pub types: &'a PortTypes,
}

/// The inputs that one function drives, each with its value if that is constant, and the path that names it.
#[derive(Clone, Default)]
pub struct DrivenInputs<'a>(Vec<(PortField, Option<u64>, &'a Text)>);

impl DrivenInputs<'_> {
    pub fn list_constants(&self) -> Vec<Constant> {
        self.0.iter().filter_map(|&(field, value, _)| Some((field, value?))).collect()
    }

    pub fn iter_fields(&self) -> impl Iterator<Item = PortField> {
        self.0.iter().map(|entry| entry.0)
    }
}

fn split_into_words(field: PortField) -> impl Iterator<Item = PortField> {
    (0..field.width)
        .step_by(WORD_BITS)
        .map(move |offset| field.select_bits(offset, WORD_BITS.min(field.width - offset)))
}

/// Returns the parts of `fields` that are outside `other`.
fn subtract_field(fields: Vec<PortField>, other: PortField) -> Vec<PortField> {
    let list_remainders = |field: PortField| match field.intersect(other) {
        None => vec![field],
        Some(common) => {
            let (start, end) = (common.offset - field.offset, common.offset - field.offset + common.width);
            vec![field.select_bits(0, start), field.select_bits(end, field.width - end)]
        }
    };
    fields.into_iter().flat_map(list_remainders).filter(|field| field.width > 0).collect()
}

impl<'a> Resolver<'a> {
    fn describe_path(&self, path: &Text) -> String {
        format!("{}: `{path}`", self.table.format_location(path))
    }

    /// Adds `field` to `inputs`. Fails if its bits are already driven, except with the same constant.
    pub fn add_input(
        &self,
        inputs: &mut DrivenInputs<'a>,
        field: PortField,
        value: Option<u64>,
        path: &'a Text,
    ) -> Result<()> {
        for &(other, other_value, other_path) in &inputs.0 {
            let Some(common) = field.intersect(other) else { continue };
            let select = |field: PortField, value: u64| {
                value >> (common.offset - field.offset) << (WORD_BITS - common.width)
            };
            let is_equal = value.zip(other_value).is_some_and(|(a, b)| select(field, a) == select(other, b));
            ensure!(
                is_equal,
                "{} conflicts with {}",
                self.describe_path(path),
                self.describe_path(other_path)
            );
        }
        inputs.0.push((field, value, path));
        Ok(())
    }

    pub fn add_constants(&self, inputs: &mut DrivenInputs<'a>, assignments: &'a Assignments) -> Result<()> {
        for (path, value) in assignments {
            let constants =
                self.resolve_constant(path.get_ref(), value).with_context(|| self.describe_path(path))?;
            constants
                .into_iter()
                .try_for_each(|(field, value)| self.add_input(inputs, field, Some(value), path))?;
        }
        Ok(())
    }

    fn resolve_constant(&self, path: &str, value: &toml::Value) -> Result<Vec<Constant>> {
        // TOML reads the unquoted key `request_i.op` as a table.
        if let toml::Value::Table(members) = value {
            let constants =
                members.iter().map(|(name, value)| self.resolve_constant(&format!("{path}.{name}"), value));
            return Ok(constants.collect::<Result<Vec<_>>>()?.concat());
        }
        let field = self.types.resolve_field(path, PortDirection::Input)?;
        let value =
            match value.as_str().filter(|text| text.starts_with(|c: char| c.is_alphabetic() || c == '_')) {
                Some(name) => self.types.find_enum_value(name, field.width)?.to_le_bytes().to_vec(),
                None => TieValue::from_toml(value)?.to_bytes(field.width)?,
            };
        let read_word = |index: usize| {
            value.iter().skip(8 * index).take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
        };
        Ok(split_into_words(field).enumerate().map(|(index, field)| (field, read_word(index))).collect())
    }

    /// Resolves a handshake signal, which is active low if `path` starts with `!`.
    pub fn resolve_signal(&self, path: Option<&Text>, direction: PortDirection) -> Result<Option<Signal>> {
        let Some(path) = path else { return Ok(None) };
        let name = path.get_ref().strip_prefix('!');
        let field = self
            .types
            .resolve_field(name.unwrap_or(path.get_ref()), direction)
            .with_context(|| self.describe_path(path))?;
        ensure!(field.width == 1, "{} has {} bits, and must have 1", self.describe_path(path), field.width);
        Ok(Some(Signal { field, is_inverted: name.is_some() }))
    }

    pub fn resolve_tag(&self, path: Option<&Text>, direction: PortDirection) -> Result<Option<PortField>> {
        let Some(path) = path else { return Ok(None) };
        let field =
            self.types.resolve_field(path.get_ref(), direction).with_context(|| self.describe_path(path))?;
        ensure!(
            field.width <= WORD_BITS,
            "{} has more than {WORD_BITS} bits: select a range",
            self.describe_path(path)
        );
        Ok(Some(field))
    }

    /// Returns the bits of each lane: the path with the lane's index, or else an equal part, lane 0 lowest.
    fn resolve_lanes(
        &self,
        path: &str,
        direction: PortDirection,
        lane_count: usize,
    ) -> Result<Vec<PortField>> {
        if path.contains(LANE_PLACEHOLDER) {
            let paths = (0..lane_count).map(|lane| path.replace(LANE_PLACEHOLDER, &lane.to_string()));
            return paths.map(|path| self.types.resolve_field(&path, direction)).collect();
        }
        let field = self.types.resolve_field(path, direction)?;
        ensure!(
            field.width.is_multiple_of(lane_count),
            "its {} bits do not divide into {lane_count} lanes",
            field.width
        );
        let width = field.width / lane_count;
        Ok((0..lane_count).map(|lane| field.select_bits(lane * width, width)).collect())
    }

    /// Returns the flags of each of `lane_count` lanes, and the flags that are merged over the lanes.
    pub fn resolve_flags(&self, lane_count: usize) -> Result<(Vec<FlagPins>, FlagPins)> {
        let (mut lanes, mut merged, mut mapped) =
            (vec![FlagPins::new(); lane_count], FlagPins::new(), Flags::NONE);
        for (name, path) in &self.table.flags {
            let mut add_flag = || {
                let flag = parse_flag(name.get_ref())?;
                ensure!(!mapped.contains(flag), "the flag is mapped twice");
                mapped |= flag;
                let position = flag.0.ilog2();
                if lane_count > 1 && !path.contains(LANE_PLACEHOLDER) {
                    let field = self.types.resolve_field(path, PortDirection::Output)?;
                    if field.width == 1 {
                        merged.push((position, field));
                        return Ok(());
                    }
                }
                for (pins, field) in
                    lanes.iter_mut().zip(self.resolve_lanes(path, PortDirection::Output, lane_count)?)
                {
                    ensure!(
                        field.width == 1,
                        "`{path}` must have one bit, or one for each of {lane_count} lanes"
                    );
                    pins.push((position, field));
                }
                Ok(())
            };
            add_flag().with_context(|| self.describe_path(name))?;
        }
        Ok((lanes, merged))
    }

    /// Returns the slot of each lane of `path`, and the bits above it that may have any value.
    fn resolve_slots(
        &self,
        path: &Text,
        direction: PortDirection,
        ty: ValueType,
        lane_count: usize,
    ) -> Result<Vec<(Slot, PortField)>> {
        let extensions = &self.table.extension;
        let extension = match (direction, ty) {
            (PortDirection::Input, _) if ty.is_float() => extensions.float_operands,
            (PortDirection::Input, _) => extensions.integer_operands,
            (_, ValueType::Predicate) => extensions.comparison_results,
            _ if ty.is_float() => extensions.float_results,
            _ => extensions.integer_results,
        };
        let (type_width, used_mask) = (ty.get_bit_width() as usize, ty.get_used_mask());
        let create_slot = |field: PortField| {
            let (mut slot, mut rest) =
                (Slot { field, padding_bits: 0, sign_bit_count: 0, fill: 0 }, field.select_bits(0, 0));
            let is_signed = matches!(ty, ValueType::Element(ty) if ty.is_signed_integer());
            match extension {
                _ if field.width == used_mask.count_ones() as usize => {
                    slot.padding_bits = used_mask.trailing_zeros()
                }
                _ if field.width < type_width => {
                    bail!("a lane has {} bits, and its value needs {type_width}", field.width)
                }
                _ if field.width > WORD_BITS => {
                    bail!("a lane has {} bits: select at most {WORD_BITS}, or set `lanes`", field.width)
                }
                Extension::Ones => slot.fill = !ty.get_width_mask(),
                Extension::Sign => slot.sign_bit_count = (WORD_BITS - type_width) as u32,
                Extension::Natural if is_signed => slot.sign_bit_count = (WORD_BITS - type_width) as u32,
                Extension::Any => {
                    (slot.field, rest) = (
                        field.select_bits(0, type_width),
                        field.select_bits(type_width, field.width - type_width),
                    )
                }
                Extension::Zeros | Extension::Natural => {}
            }
            Ok((slot, rest))
        };
        let slots = self
            .resolve_lanes(path.get_ref(), direction, lane_count)
            .and_then(|fields| fields.into_iter().map(create_slot).collect());
        slots.with_context(|| self.describe_path(path))
    }

    /// Returns the pins of `entry`, and whether some bits of its results are unchecked. `inputs` has the bits that
    /// the testbench drives for every function, and `tied_fields` those that have a default constant.
    pub fn resolve_function(
        &self,
        entry: &FunctionEntry<'a>,
        mut inputs: DrivenInputs<'a>,
        tied_fields: &[PortField],
    ) -> Result<(FunctionPins, bool)> {
        let &FunctionEntry { function, lane_count, operation, .. } = entry;
        let (operand_groups, location) =
            (function.list_operand_groups(), self.table.format_location(&operation.name));
        let paths = operation.operands.as_ref().unwrap_or(&self.table.operands);
        ensure!(
            paths.len() == operand_groups.len()
                || (paths.len() > operand_groups.len() && operation.operands.is_none()),
            "{location}: {} has {} operands, and `operands` lists {}",
            function.operation,
            operand_groups.len(),
            paths.len()
        );
        let (mut slots, mut ignored_inputs) = (Vec::new(), Vec::new());
        for (path, &(ty, count)) in paths.iter().zip(&operand_groups) {
            let lanes = self.resolve_slots(path, PortDirection::Input, ty, lane_count * count)?;
            lanes.iter().try_for_each(|(slot, _)| self.add_input(&mut inputs, slot.field, None, path))?;
            ignored_inputs.extend(lanes.iter().map(|lane| lane.1));
            slots.push((lanes, count));
        }
        entry.encodings.iter().try_for_each(|assignments| self.add_constants(&mut inputs, assignments))?;
        for path in self
            .table
            .operands
            .iter()
            .filter(|path| paths[..operand_groups.len()].iter().all(|used| used != *path))
        {
            // A path that does not divide into this function's lanes is taken whole.
            let fields = self.resolve_lanes(path.get_ref(), PortDirection::Input, lane_count);
            let fields = fields.or_else(|_| self.resolve_lanes(path.get_ref(), PortDirection::Input, 1));
            ignored_inputs.extend(fields.with_context(|| self.describe_path(path))?);
        }
        let ignored_inputs =
            inputs.iter_fields().chain(tied_fields.iter().copied()).fold(ignored_inputs, subtract_field);

        let path = operation.result.as_ref().or(self.table.result.as_ref());
        let path =
            path.with_context(|| format!("{location}: neither the operation nor [unit] has `result`"))?;
        let results =
            self.resolve_slots(path, PortDirection::Output, function.get_result_value_type(), lane_count)?;
        let pins = FunctionPins {
            constants: inputs.list_constants(),
            operands: (0..lane_count)
                .flat_map(|lane| {
                    slots.iter().flat_map(move |(group, count)| &group[lane * count..][..*count])
                })
                .map(|(slot, _)| *slot)
                .collect(),
            ignored_inputs: ignored_inputs.into_iter().flat_map(split_into_words).collect(),
            results: results.iter().map(|lane| lane.0).collect(),
        };
        Ok((pins, results.iter().any(|lane| lane.1.width > 0)))
    }
}
