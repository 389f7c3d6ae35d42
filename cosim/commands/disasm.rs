//! `disasm`: words or machine code to assembly text.

use crate::Status;
use crate::streams::StreamArgs;
use anyhow::{Result, anyhow, bail};
use pto_cosim::isa;
use pto_cosim::scalar::{self, Dialect, Image};
use std::io::Write;

const EXAMPLES: &str = "\
Examples:
  echo 0x20019181 0x0800 | pto-cosim disasm
  pto-cosim disasm --binary --words kernel.bin";

/// Print words or an ELF program as assembly
///
/// Words are hexadecimal, with or without 0x, and their 4, 8, 12 or 16 digits give their length.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    streams: StreamArgs,
    /// Read little-endian machine code instead of hexadecimal words
    #[arg(long)]
    binary: bool,
    /// Add each word's byte offset and bits as a comment
    #[arg(long)]
    words: bool,
    /// The scalar encodings, pto or linx64v5 [default: those of an ELF file, or else pto]
    #[arg(long)]
    dialect: Option<Dialect>,
}

/// Returns the name of the container format whose signature starts `bytes`.
fn identify_container(bytes: &[u8]) -> Option<&'static str> {
    // `MZ` alone could be a command, so a PE file is recognized by the signature that offset 0x3c points to.
    let pe_header = || bytes.get(u32::from_le_bytes(*bytes.get(0x3c..)?.first_chunk()?) as usize..);
    Some(match bytes {
        [0x7f, b'E', b'L', b'F', ..] => "an ELF file",
        _ if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") => {
            "an archive of object files"
        }
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => "LLVM bitcode",
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]
        | [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..]
        | [0xca, 0xfe, 0xba, 0xbe, ..] => "a Mach-O file",
        [b'M', b'Z', ..] if pe_header().is_some_and(|header| header.starts_with(b"PE\0\0")) => "a PE file",
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => "a WebAssembly module",
        _ if bytes.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") => "a Clang offload bundle",
        _ => return None,
    })
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let (name, input) = (self.streams.get_input_name().display(), self.streams.read_input()?);
        if !self.binary && input.starts_with(b"\x7fELF") {
            let image = Image::load(self.streams.get_input_name(), &input, self.dialect)?;
            return self.streams.write_output(scalar::disassemble_image(&image).as_bytes());
        }
        if let Some(container) = identify_container(&input) {
            bail!(
                "{name} is {container}, not raw machine code; extract an object file's code with \
                 `llvm-objcopy -O binary --only-section=.text OBJECT code.bin`, and pass that with --binary"
            );
        }
        let words = if self.binary {
            let words: Result<Vec<_>, _> = isa::split_words(&input).collect();
            words.map_err(|offset| anyhow!("{name}: the word at byte {offset} is truncated"))?
        } else {
            let words = isa::read_hex_words(&String::from_utf8_lossy(&input));
            words.map_err(|error| anyhow!("{name}:{error} (for machine code, pass --binary)"))?
        };
        let (mut output, mut offset) = (Vec::new(), 0);
        for (text, word) in
            scalar::disassemble_words(&words, self.dialect.unwrap_or_default()).into_iter().zip(words)
        {
            if self.words {
                writeln!(output, "{text:<52} # {offset:06x}: {word}")?;
            } else {
                writeln!(output, "{text}")?;
            }
            offset += usize::from(word.length / 8);
        }
        self.streams.write_output(&output)
    }
}
