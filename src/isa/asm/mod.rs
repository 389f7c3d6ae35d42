//! The assembler and disassembler. `docs/assembly.md` describes the language.
//!
//! One table, in `syntax`, defines the syntax of every form for both directions.

mod error;
mod lexer;
mod operand;
pub(crate) mod source;
mod stream;
mod syntax;
mod template;

use super::{Word, decode_word};
pub use error::AsmError;
use source::{AsmItem, Assembler, UnknownDirective};
pub(crate) use stream::decode_length;
pub use stream::{is_scalar_instruction, join_words, read_hex_words, split_words};

/// Assembles `text`: commands in any of the three supported syntaxes, separated by line ends or `;`.
///
/// ```
/// use pto_cosim::isa::{assemble_text, disassemble_word};
///
/// let words = assemble_text("BSTART.VEC TADD, U32; BSTOP")?;
/// assert_eq!(words[0].to_string(), "0xc8019181");
/// assert_eq!(disassemble_word(words[0]), "BSTART.VEC TADD, U32");
///
/// let error = assemble_text("BSTOP\nBSTART.VEC TADD, U33").unwrap_err();
/// assert_eq!((error.line, error.column), (2, 18));
/// # Ok::<(), pto_cosim::isa::AsmError>(())
/// ```
pub fn assemble_text(text: &str) -> Result<Vec<Word>, AsmError> {
    let mut words = Vec::new();
    Assembler::default().read_source(text, 1, &mut |_, item| match item {
        AsmItem::Command(word) => {
            words.push(word);
            Ok(())
        }
        AsmItem::Label(_) | AsmItem::Deferred { .. } => unreachable!("only programs have these items"),
        AsmItem::Directive { name, .. } => Err(UnknownDirective::new(name, [])),
    })?;
    Ok(words)
}

/// Formats `word` in the syntax of LLVM's `linx64` target. The text assembles to the same word, except for
/// bits that the decoder ignores. A word that is not a command is formatted as `.insn` with a comment.
pub fn disassemble_word(word: Word) -> String {
    let decoded = decode_word(word);
    let form = decoded.form.filter(|_| !decoded.illegal);
    form.and_then(|form| syntax::format_word(form, word)).unwrap_or_else(|| {
        let description =
            if is_scalar_instruction(word) { "scalar instruction" } else { "illegal instruction" };
        format!(".insn {word}  # {description}")
    })
}
