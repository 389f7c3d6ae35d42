//! Reads the output of `llvm-objdump -d`. Only the addresses, the hexadecimal groups and the symbols are used.

use super::error::{ProgramError, ensure_input};
use super::{Dialect, Image, Segment, Symbol};
use crate::text::{BYTE_ORDER_MARK, quote_input, split_lines};

fn parse_hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok().filter(|_| !text.starts_with('+'))
}

/// Returns the bytes of `group`, a little-endian value of 4 or 8 digits.
fn parse_group(group: &str) -> Option<Vec<u8>> {
    let value = parse_hex(group).filter(|_| matches!(group.len(), 4 | 8))?;
    Some(value.to_le_bytes()[..group.len() / 2].to_vec())
}

/// Returns the bytes of the groups that start `text`. A tab or two spaces separate them from the disassembly.
fn parse_groups(text: &str) -> Option<Vec<u8>> {
    let groups = text.trim_start().split('\t').next()?.split("  ").next()?;
    let bytes = groups.split_whitespace().map(parse_group).collect::<Option<Vec<_>>>()?.concat();
    (!bytes.is_empty()).then_some(bytes)
}

pub(super) fn read_listing(text: &str) -> Result<Image, ProgramError> {
    let mut image = Image { dialect: Dialect::Linx64v5, maps_all_memory: true, ..Image::default() };
    // The address after the previous line, if that line had code.
    let mut continuation = None;
    for (line, number) in split_lines(text.trim_start_matches(BYTE_ORDER_MARK)).map(str::trim).zip(1..) {
        let entry = line.split_once(':').and_then(|(address, rest)| Some((parse_hex(address)?, rest)));
        let symbol = line.strip_suffix(">:").and_then(|line| line.split_once(" <"));
        let code = if let Some((_, format)) =
            line.split_once("file format ").filter(|_| image.segments.is_empty())
        {
            ensure_input!(
                ["linx", "pto", "unknown"].iter().any(|name| format.to_ascii_lowercase().contains(name)),
                "line {number}: the listing is of a {} file, and not of a PTO program",
                quote_input(format)
            );
            None
        } else if let Some((address, name)) =
            symbol.and_then(|(address, name)| Some((parse_hex(address)?, name)))
        {
            image.symbols.push(Symbol { name: name.into(), address, size: 0 });
            None
        } else if let Some((address, rest)) = entry {
            let bytes = parse_groups(rest);
            ensure_input!(
                bytes.is_some(),
                "line {number}: expected groups of 4 or 8 hexadecimal digits after the address"
            );
            bytes.map(|bytes| (address, bytes))
        } else {
            continuation.zip(parse_groups(line))
        };
        continuation = None;
        let Some((address, bytes)) = code else { continue };
        let size = bytes.len() as u64;
        continuation = address.checked_add(size);
        let previous_end = image.segments.last().map(|segment| segment.address + segment.size);
        ensure_input!(
            continuation.is_some() && previous_end.is_none_or(|end| end <= address),
            "line {number}: the address {address:#x} overlaps or precedes the code above it"
        );
        match image.segments.last_mut().filter(|_| previous_end == Some(address)) {
            Some(segment) => {
                segment.size += size;
                segment.bytes.extend(bytes);
            }
            None => {
                image.segments.push(Segment { address, size, bytes, is_writable: false, is_executable: true })
            }
        }
    }
    ensure_input!(
        !image.segments.is_empty(),
        "the file is not an ELF file or an `llvm-objdump -d` listing, and its name does not end in .s"
    );
    image.entry = image.resolve_location("_start", 0)?;
    Ok(image)
}
