//! The table of the assembly syntaxes of every form.

use super::lexer::Token;
use super::template::{ExpectedToken, MatchFailure, Template};
use crate::isa::{FORMS, Word, decode_word};
use crate::text::quote_input;
use std::sync::LazyLock;

/// Each entry is a form index and the text after the mnemonic, in the notation of [`Template`]. A template
/// that starts with `=` includes its own mnemonic. The disassembler uses the first template that can
/// represent the word.
///
/// The syntax of an unlisted form is its mnemonic, followed by a DataType if the form has that field.
#[rustfmt::skip]
const SYNTAX_TABLE: &[(u8, &str)] = &[
    (0, "(, {trap:|trap})(, {atom:|atomic})(, {aq+rl:|rl|aq|aqrl})(, {far:|far})(, {DR:|dr})"),
    (0, "({trap:|trap})({atom:|atomic}) {aq:|aq} {rl:|rl}({far:|far})({DR:|dr})"),
    (1, " {Layout:layout}, {DataType:type}, {PadValueOrByteId:Zero|Max|Min|Null}\
         (, {CMode:EQ|NE|LT|GT|LE|GE})(, {RMode:Default|RNE|RTZ|RTM|RTP|RNA|RTO|RHB})\
         (, {Sat:|sat})(, {Canonicalize:|canonicalize})"),
    (1, "{DataType=31}({Layout:layout}(.normal))({DataType:type})(byte0)\
         ({PadValueOrByteId:Zero|Max|Min|Null})({CMode:EQ|NE|LT|GT|LE|GE})\
         ({RMode:Default|RNE|RTZ|RTM|RTP|RNA|RTO|RHB})({Sat:|sat})({Canonicalize:|canonicalize})"),
    (1, "{DataType=31}({Layout:layout})({DataType:type}){PadValueOrByteId:byte0|byte1|byte2|byte3}"),
    (1, " {Layout:layout}, {DataType:type}, {PadValueOrByteId:Zero|Max|Min|Null}, \
         (None)({CMode:EQ|NE|LT|GT|LE|GE}), {RMode:Default|RNE|RTZ|RTM|RTP|RNA|RTO|RHB}, {Sat}, {Canonicalize}"),
    (3, " {RegSrc:gpr}, {uimm17}, ->lb0"), (3, " LB0, {uimm17}"), (3, " LB0, {RegSrc:gpr}(, {uimm17})"),
    (4, " {RegSrc:gpr}, {uimm17}, ->lb1"), (4, " LB1, {uimm17}"), (4, " LB1, {RegSrc:gpr}(, {uimm17})"),
    (2, " {RegSrc:gpr}, {uimm17}, ->lb2"), (2, " LB2, {uimm17}"), (2, " LB2, {RegSrc:gpr}(, {uimm17})"),
    (5, "(, {V=1}BR.{L/UL:unlikely|likely}), TEMP.{temp:none|cool|warm|hot}, {prefetch_size}"),
    (5, " {V=1}BR.{L/UL:unlikely|likely}, TEMP.{temp:none|cool|warm|hot}, {prefetch_size}"),
    (5, " {L/UL=1}BR.ignored, TEMP.{temp:none|cool|warm|hot}, {prefetch_size}"),
    (6, " TRACE.{B/E:begin|end}"),
    (7, " [{RegSrc0:gpr}(, {RegSrc1:gpr}(, {RegSrc2:gpr}))](, ->{RegDst:gpr})"),
    (7, "(->{RegDst:gpr})"),
    (8, " {SrcTile0:tile}, mask={PEMode:mask}(, {L:|last}), ->{DstTile:t|u|m|n}<{SizeCode:size}>"),
    (9, " {SrcTile0:tile}, {SrcTile1:tile}, mask={PEMode:mask}(, {L:|last})"),
    (10, " {SrcTile0:tile}, {SrcTile1:tile}, mask={PEMode:mask}(, {L:|last}), \
          ->{DstTile:t|u|m|n}<{SizeCode:size}>"),
    (11, " {SrcTile0:tile}, mask={PEMode:mask}(, {L:|last})"),
    (12, " mask={PEMode:mask}(, {L:|last}), ->{DstTile:t|u|m|n}<{SizeCode:size}>"),
    (13, " DIRECT, {simm25:signed}"),
    (14, " COND, {simm25:signed}"),
    (15, " {simm12:signed}, {uimm5}, ->ra"),
    (16, " {uimm5}, ->ra"),
    (17, " RET"), (18, " COND, {simm17:signed}"), (19, " IND"), (20, " DIRECT, {simm17:signed}"),
    (21, " FALL"), (21, ""),
    (27, " COND, {simm17:signed}"), (29, " RET"), (30, " IND"), (31, " DIRECT, {simm17:signed}"),
    (28, " FALL"), (28, ""),
    (32, " FALL"), (32, ""),
    (33, "=BSTART.VEC {Mode+Function:vec}, {DataType:type}"),
    (33, "=BSTART.SFU {Mode+Function:sfu}, {DataType:type}"),
    (33, " {Mode+Function:operation}, {DataType:type}"),
    (33, " {Mode}, {Function}, {DataType:type}"),
    (33, " {Mode+Function}, {DataType:type}"),
    (52, " {SharedTID:shared}, mask={PEMode:mask}"),
    (52, " mask={PEMode:mask}, ->{SharedTID:shared}<{SizeCode:size}>"),
    (53, " {imm8}, ->{LoopNest:lb0|lb1|lb2}"),
    (54, " COND, {simm12:signed}"),
    (55, " DIRECT, {simm12:signed}"),
    (56, "{BrType=1}"), (56, " {BrType:|FALL||||IND||RET}"),
    (57, "{BrType=1}"), (57, " {BrType:|FALL||||IND||RET}"),
    (58, "( FALL)"),
    (60, " [{RegSrc0:gpr}, {RegSrc1:gpr}, {RegSrc2:gpr}]"),
    (61, " [{RegSrc0:gpr}, {RegSrc1:gpr}, {RegSrc2:gpr}]"),
    (62, " [{SrcBegin:gpr} ~ {SrcEnd:gpr}], sp!, {uimm:frame}"),
    (63, " [{DstBegin:gpr} ~ {DstEnd:gpr}], sp!, {uimm:frame}"),
    (64, " [{DstBegin:gpr} ~ {DstEnd:gpr}], sp!, {uimm:frame}"),
    (65, " [{DstBegin:gpr} ~ {DstEnd:gpr}], sp!, {uimm:frame}"),
    (66, "(.{i+e+s+r:iesr}) {SrcL:gpr}(, {SrcR:gpr}), ->{RegDst:gpr}"),
    (67, "(.{e+r:er}) {SrcL:gpr}, ->{RegDst0:gpr}, {RegDst1:gpr}"),
    (68, "(.{h+e+r:her}) {SrcL:gpr}, {SrcR:gpr}, ->{RegDst:gpr}"),
    (69, " [{RegSrc0:gpr}, {RegSrc1:gpr}, {RegSrc2:gpr}]"),
    (70, " [{RegSrc0:gpr}, {RegSrc1:gpr}, {RegSrc2:gpr}]"),
    (71, " {ACR-ID}, {CROSS-BID}"),
    (73, " {PreQuantMode}, {ReluMode}, {GroupNCode}, {RowMaxEn}, {GroupMaxEn}, {RowMaxInit}, {MaxAbsEn}, \
          {TransA}, {TransB}(, {CScaleEn})"),
    (74, " {SrcSelect}, {RegSrc:gpr}, {uimm11}, {SizeCode:size}"),
    (75, " {INIT}, {LAST}, {RegSrc:gpr}, {uimm11}, {ParentSizeCode:size}"),
];

/// The mnemonics that LLVM gives to all the forms of one unit, each with the low 20 bits of those forms. Its
/// first operand is the function, as the rest of the form's own mnemonic or as the number in the next bits.
const UNIT_MNEMONICS: [(&str, u64); 2] = [("BSTART.TLSU", 0x1_1181), ("BSTART.CUBE", 0x3_1181)];
const FUNCTION_SHIFT: u32 = 20;

/// Returns the templates that spell `form` with its unit's mnemonic.
fn get_unit_spellings(form: &crate::isa::Form) -> Vec<&'static str> {
    let unit_bits = form.pattern & ((1 << FUNCTION_SHIFT) - 1);
    let unit = UNIT_MNEMONICS.iter().find(|(_, bits)| *bits == unit_bits);
    let Some(((unit, _), name)) = unit.zip(form.mnemonic.strip_prefix("BSTART.")) else { return Vec::new() };
    let functions = [name.to_owned(), (form.pattern >> FUNCTION_SHIFT).to_string()];
    functions.map(|function| &*format!("={unit} {function}, {{DataType:type}}").leak()).into()
}

/// The parsed templates of each form, indexed like `FORMS`.
static TEMPLATES: LazyLock<Vec<Vec<Template>>> = LazyLock::new(|| {
    let build_templates = |(form, index): (&'static crate::isa::Form, u8)| {
        let mut texts: Vec<_> =
            SYNTAX_TABLE.iter().filter(|entry| entry.0 == index).map(|entry| entry.1).collect();
        if texts.is_empty() {
            texts.push(if form.fields.is_empty() { "" } else { " {DataType:type}" });
        }
        texts.extend(get_unit_spellings(form));
        let add_mnemonic = |text: &'static str| {
            text.strip_prefix('=').unwrap_or_else(|| format!("{}{text}", form.mnemonic).leak())
        };
        texts.into_iter().map(|text| Template::new(form, add_mnemonic(text))).collect()
    };
    FORMS.iter().zip(0..).map(build_templates).collect()
});

/// Formats `word`, which is a legal word of the form with index `form`.
pub fn format_word(form: u8, word: Word) -> Option<String> {
    TEMPLATES[usize::from(form)].iter().find_map(|template| template.format_word(word))
}

/// The reason that tokens are not a command.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error("the TEPL selector is unassigned; write `.insn {0}` to emit the illegal word")]
    UnassignedSelector(Word),
    #[error("expected a command or a macro, but found {found}")]
    UnknownMnemonic { found: String },
    #[error("expected {expected}, but found {found}")]
    UnexpectedToken { expected: String, found: String },
}

/// Assembles the `tokens` of one command. An error holds the index of the offending token, which is
/// `tokens.len()` if a token is missing.
pub fn assemble_tokens(tokens: &[Token]) -> Result<Word, (usize, CommandError)> {
    let mut failure = MatchFailure::default();
    match TEMPLATES.iter().flatten().find_map(|template| template.assemble_tokens(tokens, &mut failure)) {
        Some(word) if decode_word(word).illegal => Err((0, CommandError::UnassignedSelector(word))),
        Some(word) => Ok(word),
        None => Err((failure.token_index, convert_match_failure(tokens, &failure))),
    }
}

fn convert_match_failure(tokens: &[Token], failure: &MatchFailure) -> CommandError {
    let found = tokens
        .get(failure.token_index)
        .map_or("the end of the command".into(), |token| quote_input(token.text));
    if failure.token_index == 0 {
        return CommandError::UnknownMnemonic { found };
    }
    let mut expected = Vec::new();
    for alternative in &failure.expected {
        let text = match alternative {
            ExpectedToken::Literal(text) => quote_input(text),
            ExpectedToken::Operand(operand) => operand.describe_syntax(),
            ExpectedToken::End => "the end of the command".into(),
        };
        if !expected.contains(&text) {
            expected.push(text);
        }
    }
    let last = expected.pop().unwrap_or_default();
    let others = if expected.is_empty() { String::new() } else { expected.join(", ") + " or " };
    CommandError::UnexpectedToken { expected: others + &last, found }
}
