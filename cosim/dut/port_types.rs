//! The declared types of the top module's ports, which give the bits of a member or of an array element.

mod syntax_tree;

use super::cache::BuildCache;
use super::port_names::format_suggestion;
use super::toolchain::Toolchain;
use super::verilate::run_with_retries;
use super::{BuildVariant, DutSources, Port, PortDirection, port_directions};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq)]
enum SignalType {
    Bit,
    Array {
        left: i64,
        right: i64,
        element: Box<SignalType>,
        is_packed: bool,
    },
    /// A struct, whose first member has the highest bits, or a union.
    Aggregate {
        members: Vec<(String, SignalType)>,
        is_union: bool,
    },
    /// A real, a string, or another type that has no bits.
    Unsupported,
}

impl SignalType {
    /// Returns the number of bits, or `None` unless the type is packed.
    fn get_width(&self) -> Option<usize> {
        match self {
            Self::Bit => Some(1),
            Self::Array { left, right, element, is_packed: true } => {
                Some((left.abs_diff(*right) as usize + 1) * element.get_width()?)
            }
            Self::Aggregate { members, is_union: true } => members.first()?.1.get_width(),
            Self::Aggregate { members, .. } => members.iter().map(|(_, member)| member.get_width()).sum(),
            _ => None,
        }
    }

    /// Returns the number of bits in which Verilator stores an element of an unpacked array.
    fn get_storage_bits(&self) -> Option<usize> {
        match self {
            Self::Array { left, right, element, is_packed: false } => {
                Some((left.abs_diff(*right) as usize + 1) * element.get_storage_bits()?)
            }
            _ => Some(8 * Port::new("", PortDirection::Input, self.get_width()?).get_storage_bytes()),
        }
    }

    /// Returns the bit offset and the type of the member `name`.
    fn select_member(&self, name: &str) -> Result<(usize, Self)> {
        let Self::Aggregate { members, is_union } = self else {
            bail!("`.{name}` follows a signal that is not a struct")
        };
        let index = members.iter().position(|(other, _)| other == name).with_context(|| {
            let names: Vec<_> = members.iter().map(|(name, _)| name.as_str()).collect();
            format!("there is no member `{name}`: the members are {}", names.join(", "))
        })?;
        let lower_widths =
            members[index + 1..].iter().filter(|_| !is_union).map(|(_, member)| member.get_width());
        Ok((lower_widths.sum::<Option<_>>().context("the struct is not packed")?, members[index].1.clone()))
    }

    /// Returns the bit offset and the type of `[selection]`, which is an index or a range.
    fn select_elements(&self, selection: &str) -> Result<(usize, Self)> {
        let Self::Array { left, right, element, is_packed } = self else {
            let high = self.get_width().context("the signal has no bits")? as i64 - 1;
            let vector = Self::Array { left: high, right: 0, element: Box::new(Self::Bit), is_packed: true };
            return vector.select_elements(selection);
        };
        let (first, last) = selection.split_once(':').unwrap_or((selection, selection));
        let parse_index = |text: &str| text.trim().parse::<i64>().ok();
        let (first, last) = parse_index(first)
            .zip(parse_index(last))
            .with_context(|| format!("`[{selection}]` is not an index or a range"))?;
        let bounds = *left.min(right)..=*left.max(right);
        ensure!(
            bounds.contains(&first) && bounds.contains(&last),
            "[{selection}] is outside [{left}:{right}]"
        );
        ensure!(
            first == last || (first > last) == (left > right),
            "[{selection}] has the opposite direction to [{left}:{right}]"
        );
        let is_range = selection.contains(':');
        ensure!(*is_packed || !is_range, "a range of an unpacked array is not one vector");
        let (index, stride) = match is_packed {
            true => (last.abs_diff(*right), element.get_width()),
            false => (last.abs_diff(*bounds.start()), element.get_storage_bits()),
        };
        let range = Self::Array { left: first, right: last, element: element.clone(), is_packed: true };
        Ok((
            index as usize * stride.context("the elements have no bits")?,
            if is_range { range } else { (**element).clone() },
        ))
    }
}

#[derive(Clone, Debug)]
pub struct TypedPort {
    /// The name in the design's source.
    pub name: String,
    pub direction: PortDirection,
    ty: SignalType,
}

impl TypedPort {
    /// Returns the number of bits, or 0 if the port is not a packed vector.
    pub fn get_width(&self) -> usize {
        self.ty.get_width().unwrap_or(0)
    }
}

/// A constant of an enum.
#[derive(Clone, Debug)]
struct EnumItem {
    /// The name after those of its package and its type, such as `fpu_pkg::op_e::ADD`.
    qualified_name: String,
    width: usize,
    value: u64,
}

/// Adjacent bits of one port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PortField {
    /// The index in [`PortTypes::ports`].
    pub port_index: usize,
    /// The offset of the lowest bit in the port's storage.
    pub offset: usize,
    pub width: usize,
}

impl PortField {
    /// Returns `width` of the bits, from `offset`.
    pub fn select_bits(self, offset: usize, width: usize) -> Self {
        Self { offset: self.offset + offset, width, ..self }
    }

    /// Returns the bits that `self` and `other` have in common, if there are any.
    pub fn intersect(self, other: Self) -> Option<Self> {
        let (offset, end) =
            (self.offset.max(other.offset), (self.offset + self.width).min(other.offset + other.width));
        (self.port_index == other.port_index && offset < end).then(|| Self {
            offset,
            width: end - offset,
            ..self
        })
    }
}

/// The ports of a top module, and the enums of its design.
#[derive(Clone, Debug)]
pub struct PortTypes {
    pub ports: Vec<TypedPort>,
    enum_items: Vec<EnumItem>,
}

impl PortTypes {
    /// Elaborates `sources` with Verilator.
    pub fn read(sources: &DutSources) -> Result<Self> {
        let (directory, tools) = (BuildCache::open()?.create_temp_directory()?, Toolchain::find_tools()?);
        let mut sources = sources.clone();
        sources.arguments.push(port_directions::get_tree_option(&tools.verilator.version).into());
        run_with_retries(&tools, &sources, BuildVariant::default(), true, directory.path())?;
        Ok(syntax_tree::parse_tree(&port_directions::read_tree(directory.path())?))
    }

    /// Returns the bits of `path`, such as `request_i.operands[1][15:0]`, whose port must have `direction`.
    pub fn resolve_field(&self, path: &str, direction: PortDirection) -> Result<PortField> {
        let split_name = |text| str::split_at(text, str::find(text, ['.', '[']).unwrap_or(str::len(text)));
        let (name, mut rest) = split_name(path.trim());
        let port_index = self.ports.iter().position(|port| port.name == name).with_context(|| {
            format!(
                "the design has no port `{name}`{}",
                format_suggestion(name, self.ports.iter().map(|port| &port.name))
            )
        })?;
        let port = &self.ports[port_index];
        ensure!(port.direction == direction, "`{name}` is an {}, and must be an {direction}", port.direction);
        let (mut offset, mut ty) = (0, port.ty.clone());
        while !rest.is_empty() {
            let (relative_offset, selected);
            ((relative_offset, selected), rest) = match rest.strip_prefix('.').map(split_name) {
                Some((member, rest)) => (ty.select_member(member)?, rest),
                None => {
                    let parts = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
                    let (selection, rest) = parts
                        .with_context(|| format!("`{rest}` is not `.member`, `[index]` or `[high:low]`"))?;
                    (ty.select_elements(selection)?, rest)
                }
            };
            (offset, ty) = (offset + relative_offset, selected);
        }
        let width = ty.get_width().context("it is not packed: select one element of an unpacked array")?;
        Ok(PortField { port_index, offset, width })
    }

    /// Returns the value of the enum constant `name` of `width` bits. Verilator 5.006 does not record which enum
    /// a port has, so `name` must be unique, or start with its type and `::`.
    pub fn find_enum_value(&self, name: &str, width: usize) -> Result<u64> {
        let suffix = format!("::{name}");
        let candidates = self.enum_items.iter().filter(|item| item.width == width);
        let items: Vec<_> = candidates.filter(|item| item.qualified_name.ends_with(&suffix)).collect();
        let first = items.first().with_context(|| {
            format!("`{name}` is neither a number nor a constant of an enum of {width} bits")
        })?;
        let names: BTreeSet<_> =
            items.iter().map(|item| item.qualified_name.trim_start_matches("::")).collect();
        ensure!(
            items.iter().all(|item| item.value == first.value),
            "`{name}` is ambiguous: write a number, or one of {}",
            Vec::from_iter(names).join(", ")
        );
        Ok(first.value)
    }
}
