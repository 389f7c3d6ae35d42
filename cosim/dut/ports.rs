//! A top module's ports, and access to their bits in a running simulation.

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum PortDirection {
    /// An `input` or an `inout`. Its value is zero unless the testbench drives or ties it.
    #[default]
    Input,
    Output,
}

impl PortDirection {
    /// Returns the direction of the contract's port `name`.
    pub fn from_contract_name(name: &str) -> Self {
        if name.ends_with("_o") { Self::Output } else { Self::Input }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    /// The contract's name if a [`PortMap`](super::PortMap) gave the port one, and otherwise its C++ name.
    pub name: String,
    pub direction: PortDirection,
    /// The number of bits, or 0 if the port is not a packed vector.
    pub width: usize,
    /// The name in the design's source, if the port was renamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    original_name: Option<String>,
    /// Whether the port is an active-high reset.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_inverted: bool,
    /// The little-endian constant of an input. Further bytes are zero.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tie: Option<Vec<u8>>,
}

impl Port {
    pub fn new(name: &str, direction: PortDirection, width: usize) -> Self {
        Self { name: name.into(), direction, width, ..Self::default() }
    }

    pub(super) fn rename(&mut self, name: String) {
        self.original_name = Some(self.get_design_name()).filter(|original| *original != name);
        self.name = name;
    }

    /// Returns the port's name in the design's source.
    pub fn get_design_name(&self) -> String {
        self.original_name.clone().unwrap_or_else(|| decode_cpp_name(&self.name))
    }

    /// Returns the contract's name, followed by the design's name if that differs.
    pub fn format_name(&self) -> String {
        match &self.original_name {
            Some(original) => format!("{} ({original})", self.name),
            None => self.name.clone(),
        }
    }

    /// Returns `text` with the design's name after each contract name of a renamed port among `ports`.
    pub fn add_design_names(ports: &[Self], text: &str) -> String {
        let is_delimiter = |character: char| !character.is_ascii_alphanumeric() && character != '_';
        let annotate = |part: &str| {
            let (word, delimiter) = part.split_at(part.trim_end_matches(is_delimiter).len());
            ports.iter().find(|port| port.name == word).map_or_else(|| word.into(), Self::format_name)
                + delimiter
        };
        text.split_inclusive(is_delimiter).map(annotate).collect()
    }

    /// Reads every port from the header that Verilator wrote. `read_directions` gives the directions by name,
    /// and is called only if the header omits one.
    pub fn parse_header(
        header: &str,
        read_directions: impl FnOnce() -> Result<BTreeMap<String, PortDirection>>,
    ) -> Result<Vec<Self>> {
        let lines = header.lines().map(str::trim).skip_while(|&line| line != "// PORTS");
        let declarations = lines.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("//"));
        let (mut ports, mut undirected_names) = (Vec::new(), Vec::new());
        for declaration in declarations {
            match Self::parse_macro(declaration) {
                Some(port) => ports.push(port),
                // A declaration like `double &gain_i;`.
                None => undirected_names.extend(declaration.trim_end_matches(';').rsplit('&').next()),
            }
        }
        if !undirected_names.is_empty() {
            let directions = read_directions()?;
            for name in undirected_names {
                let direction = *directions
                    .get(name.trim_start_matches("__SYM__"))
                    .with_context(|| format!("Verilator does not report the direction of port {name}"))?;
                ports.push(Self::new(name, direction, 0));
            }
        }
        Ok(ports)
    }

    /// Parses a declaration like `VL_OUTW(&data_o,255,0,8);`, or `VL_IN8((&mode_i)[2],3,0);` for an array.
    fn parse_macro(declaration: &str) -> Option<Self> {
        let (kind, arguments) = declaration.strip_prefix("VL_")?.split_once('(')?;
        let direction = if kind.starts_with("OUT") { PortDirection::Output } else { PortDirection::Input };
        if let Some(array) = arguments.strip_prefix("(&") {
            return Some(Self::new(array.split_once(')')?.0, direction, 0));
        }
        let mut parts = arguments.strip_prefix('&')?.trim_end_matches(");").split(',');
        let name = parts.next()?;
        let (high, low): (i64, i64) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self::new(name, direction, high.abs_diff(low) as usize + 1))
    }

    /// Checks that `ports` has each name and width in `expected`. The error lists every missing or mismatched
    /// port.
    pub fn check_required(
        ports: &[Self],
        expected: impl IntoIterator<Item = (impl AsRef<str>, usize)>,
    ) -> Result<()> {
        let check_port = |(name, width): (&str, usize)| {
            let direction = PortDirection::from_contract_name(name);
            match ports.iter().find(|port| port.name == name) {
                None => Some(format!("  {name} is missing: a packed {direction} of width {width}")),
                Some(port) if port.direction != direction => Some(format!("  {name} must be an {direction}")),
                Some(port) if port.width == 0 => {
                    Some(format!("  {name} must be a packed vector of width {width}"))
                }
                Some(port) if port.width != width => {
                    Some(format!("  {name} has width {}, and must have {width}", port.width))
                }
                Some(_) => None,
            }
        };
        let errors: Vec<_> =
            expected.into_iter().filter_map(|(name, width)| check_port((name.as_ref(), width))).collect();
        ensure!(
            errors.is_empty(),
            "the DUT's ports violate the port contract (docs/ports.md):\n{}",
            Self::add_design_names(ports, &errors.join("\n"))
        );
        Ok(())
    }

    /// Returns the number of bytes in which Verilator stores the port.
    pub fn get_storage_bytes(&self) -> usize {
        if self.width > 64 { self.width.div_ceil(32) * 4 } else { self.width.div_ceil(8).next_power_of_two() }
    }
}

/// Reverses Verilator's encoding of a name, which prefixes a C++ keyword and escapes a character as `__0` and two
/// hexadecimal digits.
fn decode_cpp_name(name: &str) -> String {
    let mut parts = name.trim_start_matches("__SYM__").split("__0");
    let mut decoded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .split_at_checked(2)
            .and_then(|(code, rest)| Some((u8::from_str_radix(code, 16).ok()?, rest)))
        {
            Some((code, rest)) => decoded += &format!("{}{rest}", char::from(code)),
            None => decoded += &format!("__0{part}"),
        }
    }
    decoded
}

/// A port's byte offset in a simulation's `pins`. The port's bits are little-endian, with zeros above its
/// width.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pin(pub(super) usize);

impl Pin {
    pub fn get_offset(self) -> usize {
        self.0
    }

    /// Returns the port's value as a `T`, which must have the size of the port's storage.
    #[inline]
    pub fn read_value<T: Pod>(self, pins: &[u8]) -> T {
        pod_read_unaligned(self.get_lane(pins, 0, size_of::<T>()))
    }

    #[inline]
    pub fn write_value<T: Pod>(self, pins: &mut [u8], value: T) {
        self.get_lane_mut(pins, 0, size_of::<T>()).copy_from_slice(bytes_of(&value));
    }

    /// Returns field `index` of a vector of `bit_count`-bit fields. `bit_count` is at most 57, or exactly 64.
    #[inline]
    pub fn read_field(self, pins: &[u8], index: usize, bit_count: usize) -> u64 {
        let word: u64 = Self(self.0 + index * bit_count / 8).read_value(pins);
        word >> (index * bit_count % 8) & u64::MAX >> (64 - bit_count)
    }

    /// Returns field `index` of a vector of `bit_count`-bit fields, for any `bit_count` from 1 to 64.
    #[inline]
    pub fn read_wide_field(self, pins: &[u8], index: usize, bit_count: usize) -> u64 {
        let (offset, shift) = (self.0 + index * bit_count / 8, index * bit_count % 8);
        let word = u128::from(Self(offset).read_value::<u64>(pins)) | u128::from(pins[offset + 8]) << 64;
        (word >> shift) as u64 & u64::MAX >> (64 - bit_count)
    }

    /// Writes the low `bit_count` bits of `value` to field `index` of a vector of such fields.
    #[inline]
    pub fn write_field(self, pins: &mut [u8], index: usize, bit_count: usize, value: u64) {
        let (offset, shift) = (self.0 + index * bit_count / 8, index * bit_count % 8);
        let (mask, value) = (u128::from(u64::MAX >> (64 - bit_count)) << shift, u128::from(value) << shift);
        let bytes = pins[offset..][..(shift + bit_count).div_ceil(8)].iter_mut();
        for (byte, (mask, value)) in bytes.zip(mask.to_le_bytes().into_iter().zip(value.to_le_bytes())) {
            *byte = *byte & !mask | value & mask;
        }
    }

    /// Returns lane `index` of a vector whose lanes have `byte_count` bytes each.
    #[inline]
    pub fn get_lane(self, pins: &[u8], index: usize, byte_count: usize) -> &[u8] {
        &pins[self.0 + index * byte_count..][..byte_count]
    }

    #[inline]
    pub fn get_lane_mut(self, pins: &mut [u8], index: usize, byte_count: usize) -> &mut [u8] {
        &mut pins[self.0 + index * byte_count..][..byte_count]
    }
}
