//! The decoder, which finds the form and the field values of a word.

use super::{FORMS, Operation, Scope, Word};

/// The index of `BSTART.TEPL` in [`FORMS`].
pub const TEPL_FORM: u8 = 33;

/// The decoder's result for one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecodedWord {
    /// The index of the word's form in [`FORMS`]. A word with an unassigned TEPL selector still has a form.
    pub form: Option<u8>,
    /// The form's fields concatenated, with the first in the lowest bits. 0 if `form` is `None`.
    pub fields: u32,
    /// Whether the word has no form, or has an unassigned TEPL selector.
    pub illegal: bool,
    /// Whether the word is a command that a design without optional units never executes.
    pub unsupported: bool,
}

/// A set of forms: bit *i* is `FORMS[i]`.
type FormSet = u128;

/// Entry `[n][value]` is the set of forms whose fixed bits allow `value` in byte `n` of a word.
static FORMS_BY_BYTE: [[FormSet; 256]; 4] = {
    let mut sets = [[0; 256]; 4];
    let mut entry = 0;
    while entry < 4 * 256 {
        let (byte, value) = (entry / 256, entry % 256);
        let mut index = 0;
        while index < FORMS.len() {
            let form = &FORMS[index];
            if (form.mask >> (8 * byte)) as u8 & value as u8 == (form.pattern >> (8 * byte)) as u8 {
                sets[byte][value] |= 1 << index;
            }
            index += 1;
        }
        entry += 1;
    }
    sets
};

/// Decodes `word`, which may have any length.
///
/// ```
/// use pto_cosim::isa::{Command, TEPL_FORM, Word, decode_word};
///
/// let word = Word { bits: 0x2121_9181, length: 32 };
/// assert_eq!(decode_word(word).form, Some(TEPL_FORM));
/// let block = Command::decode(word).and_then(Command::to_open_block).unwrap();
/// assert_eq!((block.get_operation_name(), block.get_type_name()), ("TEXP", "FP16"));
/// ```
#[inline]
pub fn decode_word(word: Word) -> DecodedWord {
    let match_byte = |n: usize| FORMS_BY_BYTE[n][usize::from((word.bits >> (8 * n)) as u8)];
    let mut candidates = match_byte(0) & match_byte(1) & match_byte(2) & match_byte(3);
    while candidates != 0 {
        let index = candidates.trailing_zeros() as u8;
        candidates &= candidates - 1;
        let form = &FORMS[usize::from(index)];
        if form.length == word.length
            && let Some(fields) = form.pack_fields(word.bits)
        {
            return DecodedWord {
                form: Some(index),
                fields,
                illegal: index == TEPL_FORM
                    && Operation::from_selector(extract_tepl_selector(word)).is_none(),
                unsupported: matches!(form.scope, Scope::Decode | Scope::Optional(_))
                    || form.scope == Scope::FallThrough && fields != 1,
            };
        }
    }
    DecodedWord { form: None, fields: 0, illegal: true, unsupported: false }
}

/// Returns the selector of the `BSTART.TEPL` `word`: Mode * 32 + Function.
pub(super) fn extract_tepl_selector(word: Word) -> u8 {
    let fields = FORMS[usize::from(TEPL_FORM)].fields;
    (fields[1].extract_value(word.bits) * 32 + fields[2].extract_value(word.bits)) as u8
}
