//! The memory image and the symbols of a program.

use super::error::{ProgramError, ensure_input};
use super::{assemble_program, elf, listing};
use crate::isa::Word;
use crate::isa::asm::decode_length;
use crate::text::{parse_integer, quote_input};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The variant of the scalar encodings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Dialect {
    /// The specification's.
    #[default]
    Pto,
    /// That of LLVM's `linx64v5` target.
    Linx64v5,
}

impl std::str::FromStr for Dialect {
    type Err = ProgramError;

    fn from_str(text: &str) -> Result<Self, ProgramError> {
        let dialect = [Self::Pto, Self::Linx64v5].into_iter().find(|dialect| dialect.to_string() == text);
        dialect.ok_or_else(|| {
            ProgramError::from_input(format_args!("the dialect {} is not pto or linx64v5", quote_input(text)))
        })
    }
}

impl Dialect {
    /// Returns the GPR that holds the number of a system call: `a7` or `x1`.
    pub(super) fn get_system_call_register(self) -> u8 {
        match self {
            Self::Pto => 9,
            Self::Linx64v5 => 21,
        }
    }
}

/// A readable range of memory. It does not wrap.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    /// The first address.
    pub address: u64,
    /// The length in memory. The bytes after `bytes` are zero.
    pub size: u64,
    /// The initial contents.
    pub bytes: Vec<u8>,
    /// Whether stores are allowed.
    pub is_writable: bool,
    /// Whether the segment holds code.
    pub is_executable: bool,
}

/// A named address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    /// The name as the file has it, which may be mangled.
    pub name: String,
    /// The first address.
    pub address: u64,
    /// The length in bytes, or 0 if it is unknown.
    pub size: u64,
}

/// A loaded program file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// The dialect of the code.
    pub dialect: Dialect,
    /// The address at which every PE starts.
    pub entry: u64,
    /// The code and the data.
    pub segments: Vec<Segment>,
    /// The symbols, in no particular order.
    pub symbols: Vec<Symbol>,
    /// Whether all memory outside `segments` is mapped, as for a listing.
    pub maps_all_memory: bool,
}

impl Image {
    /// Loads `bytes`, the contents of `path`: an ELF file, assembly if the extension is `.s`, or else a listing.
    /// `dialect` overrides that of the file.
    pub fn load(path: &Path, bytes: &[u8], dialect: Option<Dialect>) -> Result<Self, ProgramError> {
        let load_image = || {
            if bytes.starts_with(&object::elf::ELFMAG) {
                return elf::read_elf(bytes);
            }
            ensure_input!(!bytes.contains(&0), "the file is neither an ELF file nor UTF-8 text");
            listing::read_listing(&String::from_utf8_lossy(bytes))
        };
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("s")) {
            let assembly = assemble_program(&String::from_utf8_lossy(bytes), dialect);
            return assembly
                .map(|assembly| assembly.image)
                .map_err(|error| ProgramError::from_input(format_args!("{}:{error}", path.display())));
        }
        let image = load_image().map_err(|error| error.add_context(path.display()))?;
        Ok(Self { dialect: dialect.unwrap_or(image.dialect), ..image })
    }

    /// Iterates over the segments that hold code.
    pub(super) fn iter_code(&self) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(|segment| segment.is_executable)
    }

    /// Returns the instruction at `address`, or `None` if it is not entirely in a code segment.
    pub(super) fn fetch_word(&self, address: u64) -> Option<Word> {
        self.iter_code().find_map(|segment| {
            let bytes = segment.bytes.get(usize::try_from(address.checked_sub(segment.address)?).ok()?..)?;
            let length = decode_length((*bytes.first()?).into());
            let bits = bytes
                .get(..usize::from(length / 8))?
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            Some(Word { bits, length })
        })
    }

    /// Iterates over the instructions from `address` to the end of the code, with their addresses.
    pub(super) fn iter_words(&self, address: u64) -> impl Iterator<Item = (u64, Word)> {
        let fetch = |address| Some((address, self.fetch_word(address)?));
        std::iter::successors(fetch(address), move |(address, word)| {
            fetch(address + u64::from(word.length / 8))
        })
    }

    /// Formats a code `address` with its function, as in `0x113e4 <main+0x42>`.
    pub fn format_address(&self, address: u64) -> String {
        let symbols =
            self.symbols.iter().filter(|symbol| symbol.address <= address && !symbol.name.starts_with(".L"));
        match symbols.max_by_key(|symbol| symbol.address).filter(|_| self.fetch_word(address).is_some()) {
            Some(symbol) => format!("{address:#x} <{}+{:#x}>", symbol.name, address - symbol.address),
            None => format!("{address:#x}"),
        }
    }

    /// Returns the symbol `name`, or else the only C++ variable whose unqualified name is `name`.
    fn find_symbol(&self, name: &str) -> Result<&Symbol, ProgramError> {
        let suffix = format!("{}{name}", name.len());
        let mut matches: Vec<_> = self.symbols.iter().filter(|symbol| symbol.name == name).collect();
        if matches.is_empty() {
            // `_ZGV` is the guard of a static variable.
            let is_match = |name: &str| {
                name.starts_with("_Z")
                    && !name.starts_with("_ZGV")
                    && (name.ends_with(&suffix)
                        || name.strip_suffix('E').is_some_and(|name| name.ends_with(&suffix)))
            };
            matches.extend(self.symbols.iter().filter(|symbol| is_match(&symbol.name)));
        }
        matches.dedup_by_key(|symbol| symbol.address);
        ensure_input!(!matches.is_empty(), "the program has no symbol {}", quote_input(name));
        let candidates: Vec<_> =
            matches.iter().map(|symbol| format!("{} at {:#x}", symbol.name, symbol.address)).collect();
        ensure_input!(
            matches.len() == 1,
            "the symbol {} is ambiguous: {}",
            quote_input(name),
            candidates.join(", ")
        );
        Ok(matches[0])
    }

    /// Returns the address of `location`, which is `BASE[@ALIGNMENT][+OFFSET]` with a symbol or a number as its
    /// base. Fails if `length` bytes from there exceed the symbol.
    pub fn resolve_location(&self, location: &str, length: u64) -> Result<u64, ProgramError> {
        let (rest, offset) = location.split_once('+').unwrap_or((location, "0"));
        let (base, alignment) = rest.split_once('@').unwrap_or((rest, "1"));
        let parse_number =
            |text: &str| parse_integer(text.trim()).and_then(|number| u64::try_from(number).ok());
        let (start, size) = match parse_number(base) {
            Some(address) => (address, 0),
            None => self.find_symbol(base.trim()).map(|symbol| (symbol.address, symbol.size))?,
        };
        let compute_address =
            || start.checked_next_multiple_of(parse_number(alignment)?)?.checked_add(parse_number(offset)?);
        let address = compute_address().ok_or_else(|| {
            ProgramError::from_input(format_args!(
                "{} is not a location such as `name`, `0x1000` or `name@4096+16`",
                quote_input(location)
            ))
        })?;
        ensure_input!(
            size == 0 || (address - start).saturating_add(length) <= size,
            "{length} bytes at {} exceed the symbol, which has {size} bytes",
            quote_input(location)
        );
        Ok(address)
    }
}
