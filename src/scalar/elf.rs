//! Reads and writes static ELF64 programs.

use super::error::{ProgramError, ensure_input};
use super::{Dialect, Image, Segment, Symbol};
use crate::text::quote_input;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};

const MACHINE_LINX: u16 = 0xe9;
const MACHINE_LINX64V5: u16 = 0x105;
/// The release that a `.note.pto.isa` must name.
const RELEASE: &str = "0.58.5";

impl From<object::Error> for ProgramError {
    fn from(error: object::Error) -> Self {
        Self::from_input(format_args!("the ELF file is truncated or corrupt: {error}"))
    }
}

pub(super) fn read_elf(data: &[u8]) -> Result<Image, ProgramError> {
    ensure_input!(
        data.get(4..6).is_none_or(|format| format == [2, 1]),
        "the file is not a 64-bit little-endian ELF file"
    );
    let header = FileHeader64::<LE>::parse(data)?;
    let machine = header.e_machine(LE).0;
    ensure_input!(
        matches!(machine, MACHINE_LINX | MACHINE_LINX64V5),
        "the ELF file is for machine {machine:#x}, and a PTO program has {MACHINE_LINX:#x} or {MACHINE_LINX64V5:#x}"
    );
    ensure_input!(
        header.e_type(LE) == elf::ET_EXEC,
        "the ELF file is not a static executable; link it with -static"
    );
    let mut image = Image { entry: header.e_entry(LE), ..Image::default() };
    for segment in header.program_headers(LE, data)? {
        ensure_input!(
            segment.p_type(LE) != elf::PT_INTERP,
            "the ELF file is dynamically linked; link it with -static"
        );
        let (address, size, flags) = (segment.p_vaddr(LE), segment.p_memsz(LE), segment.p_flags(LE).0);
        if segment.p_type(LE) != elf::PT_LOAD || size == 0 {
            continue;
        }
        let bytes = segment
            .data(LE, data)
            .ok()
            .filter(|bytes| bytes.len() as u64 <= size && address.checked_add(size).is_some());
        let bytes = bytes.ok_or_else(|| {
            ProgramError::from_input(format_args!(
                "the ELF file is truncated or corrupt: the segment at {address:#x} has an invalid size"
            ))
        })?;
        let (is_writable, is_executable) = (flags & elf::PF_W.0 != 0, flags & elf::PF_X.0 != 0);
        image.segments.push(Segment { address, size, bytes: bytes.to_vec(), is_writable, is_executable });
    }
    let sections = header.sections(LE, data)?;
    let read_section = |name: &str| {
        let section = sections.section_by_name(LE, name.as_bytes());
        section.map(|(_, section)| section.data(LE, data).map(String::from_utf8_lossy)).transpose()
    };
    if let Some(note) = read_section(".note.pto.isa")? {
        let release =
            note.split_once("\"release\"").and_then(|(_, rest)| rest.split('"').nth(1)).unwrap_or_default();
        ensure_input!(
            release.split('.').take(3).eq(RELEASE.split('.')),
            ".note.pto.isa names the release {}, and the model implements {RELEASE}",
            quote_input(release)
        );
    }
    if machine == MACHINE_LINX64V5
        || read_section(".comment")?.is_some_and(|comment| comment.contains("linx64v5"))
    {
        image.dialect = Dialect::Linx64v5;
    }
    let symbols = sections.symbols(LE, data, elf::SHT_SYMTAB)?;
    for symbol in
        symbols.iter().filter(|symbol| !symbol.is_undefined(LE) && symbol.st_type() != elf::STT_FILE)
    {
        let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol)?).into_owned();
        if !name.is_empty() {
            image.symbols.push(Symbol { name, address: symbol.st_value(LE), size: symbol.st_size(LE) });
        }
    }
    ensure_input!(
        image.fetch_word(image.entry).is_some(),
        "the entry {:#x} is not in an executable segment",
        image.entry
    );
    Ok(image)
}

/// Appends each of `values` to `output` as a little-endian integer of the corresponding size in `sizes`.
fn append_record<const N: usize>(output: &mut Vec<u8>, sizes: [usize; N], values: [u64; N]) {
    sizes.into_iter().zip(values).for_each(|(size, value)| output.extend(&value.to_le_bytes()[..size]));
}

/// Returns `image` as a static ELF64 executable, with one section for each segment, and a symbol table.
pub fn write_elf(image: &Image) -> Vec<u8> {
    const PAGE_BYTES: u64 = 4096;
    const SECTION_FIELD_SIZES: [usize; 10] = [4, 4, 8, 8, 8, 8, 4, 4, 8, 8];
    let segment_count = image.segments.len() as u64;
    let mut file = vec![0; 64 + 56 * image.segments.len()];
    let (mut program_headers, mut section_headers, mut symbols, mut strings) =
        (Vec::new(), vec![0; 64], vec![0; 24], vec![0]);
    let mut add_string = |text: &str| {
        strings.extend(text.bytes().chain([0]));
        (strings.len() - text.len() - 1) as u64
    };
    for Segment { address, size, bytes, is_writable, is_executable } in &image.segments {
        let offset = (file.len() as u64).next_multiple_of(PAGE_BYTES) + address % PAGE_BYTES;
        file.resize(offset as usize, 0);
        file.extend(bytes);
        let (length, write, execute) =
            (bytes.len() as u64, u64::from(*is_writable), u64::from(*is_executable));
        // PT_LOAD with PF_R, and SHT_PROGBITS with SHF_ALLOC.
        append_record(
            &mut program_headers,
            [4, 4, 8, 8, 8, 8, 8, 8],
            [1, 4 | write << 1 | execute, offset, *address, *address, length, *size, PAGE_BYTES],
        );
        let name = add_string(if *is_executable { ".text" } else { ".data" });
        append_record(
            &mut section_headers,
            SECTION_FIELD_SIZES,
            [name, 1, execute << 2 | 2 | write, *address, offset, length, 0, 0, 2, 0],
        );
    }
    for Symbol { name, address, size } in &image.symbols {
        let index = image
            .segments
            .iter()
            .position(|segment| (segment.address..=segment.address + segment.size).contains(address));
        // STB_GLOBAL, in its section or in SHN_ABS.
        append_record(
            &mut symbols,
            [4, 2, 2, 8, 8],
            [add_string(name), 0x10, index.map_or(0xfff1, |index| index as u64 + 1), *address, *size],
        );
    }
    let [symbols_name, strings_name] = [".symtab", ".strtab"].map(add_string);
    // SHT_SYMTAB and SHT_STRTAB.
    for (name, kind, bytes, link, first_global, entry_size) in
        [(symbols_name, 2, symbols, segment_count + 2, 1, 24), (strings_name, 3, strings, 0, 0, 0)]
    {
        file.resize(file.len().next_multiple_of(8), 0);
        append_record(
            &mut section_headers,
            SECTION_FIELD_SIZES,
            [name, kind, 0, 0, file.len() as u64, bytes.len() as u64, link, first_global, 8, entry_size],
        );
        file.extend(bytes);
    }
    file.resize(file.len().next_multiple_of(8), 0);
    let machine = if image.dialect == Dialect::Linx64v5 { MACHINE_LINX64V5 } else { MACHINE_LINX };
    let mut header = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    append_record(
        &mut header,
        [2, 2, 4, 8, 8, 8, 4, 2, 2, 2, 2, 2, 2],
        [
            2,
            machine.into(),
            1,
            image.entry,
            64,
            file.len() as u64,
            0,
            64,
            56,
            segment_count,
            64,
            segment_count + 3,
            segment_count + 2,
        ],
    );
    header.extend(program_headers);
    file[..header.len()].copy_from_slice(&header);
    file.extend(section_headers);
    file
}
