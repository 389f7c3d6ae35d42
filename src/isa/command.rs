//! The commands that this unit executes, as typed values.

use super::decode::{TEPL_FORM, extract_tepl_selector};
use super::{
    Assemble, BlockKind, ControlAttributes, DataAttributes, DataType, DecodedWord, FORMS, FormField, Hand,
    Hint, IndexedForm, LayoutCode, LocalBinding, MatrixForm, NO_TYPE, OpenBlock, Operation, PeMode,
    PostProcessing, ScalarBinding, Scope, SharedBinding, Subview, Word, decode_word,
};
use crate::profile::Units;

// The indices of the executed forms in `FORMS`.
const CATR: u8 = 0;
const DATR: u8 = 1;
const DIM_LB2: u8 = 2;
const DIM_LB0: u8 = 3;
const DIM_LB1: u8 = 4;
const HINT: u8 = 5;
const TRACE: u8 = 6;
const IOR: u8 = 7;
const IOT_SOURCE_DESTINATION: u8 = 8;
const IOT_SOURCES: u8 = 9;
const IOT_SOURCES_DESTINATION: u8 = 10;
const IOT_SOURCE: u8 = 11;
const IOT_DESTINATION: u8 = 12;
const MGATHER: u8 = 22;
const STD: u8 = 28;
const TLOAD: u8 = 40;
const TMATMUL: u8 = 41;
const TMOV: u8 = 47;
const TSTORE: u8 = 50;
const STOP: u8 = 51;
const IOS: u8 = 52;
const SHORT_DIM: u8 = 53;
const SHORT_STD: u8 = 57;
const SHORT_STOP: u8 = 59;
const LONG_STOP: u8 = 72;
const FPATR: u8 = 73;
const SUBVIEW: u8 = 74;
const ASSEMBLE: u8 = 75;

/// The function field of a matrix or indexed `BSTART`, whose forms differ only in it.
const FUNCTION: FormField = FormField::new("Function", 24, 20);

/// A command that this unit executes, if it has the optional units. Each variant lists its operands in its form's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// `BSTART.STD FALL`, or its 16-bit form if `short` is set.
    StartStd {
        /// Whether the command is the 16-bit `C.BSTART.STD`.
        short: bool,
    },
    /// `BSTART.TLOAD`.
    StartTload(DataType),
    /// `BSTART.TSTORE`.
    StartTstore(DataType),
    /// `BSTART.TMOV`. With `None`, the block uses the data type of its source tile.
    StartTmov(Option<DataType>),
    /// `BSTART.TEPL`, also written `BSTART.VEC` and `BSTART.SFU`.
    StartTepl(&'static Operation, DataType),
    /// A `BSTART` of the matrix unit, with the type of A.
    StartMatrix(MatrixForm, DataType),
    /// A `BSTART` of the indexed unit.
    StartIndexed(IndexedForm, DataType),
    /// `B.HINT TRACE`, which acts as `BSTART.STD FALL` and is the new block's hint.
    Trace {
        /// Whether the command is `TRACE.end`.
        is_end: bool,
    },
    /// `C.BSTOP`, `BSTOP` or `L.BSTOP`, for a `length` of 16, 32 or 64.
    Stop {
        /// The length of the word in bits.
        length: u8,
    },
    /// `B.DIM`: sets LB`index` to the low 16 bits of PE0's GPR `register` plus `immediate`.
    Dim {
        /// The index of the dimension, 0 to 2.
        index: u8,
        /// The number of the GPR.
        register: u8,
        /// The 17-bit immediate.
        immediate: u32,
    },
    /// `C.B.DIMI`: sets LB`index` to `value`.
    ShortDim {
        /// The index of the dimension, 0 to 2.
        index: u8,
        /// The value of the dimension.
        value: u8,
    },
    /// `B.CATR`: sets the block's control attributes.
    Catr(ControlAttributes),
    /// `B.DATR`: sets the block's data attributes.
    Datr(DataAttributes),
    /// `B.IOR`: binds GPRs.
    Ior(ScalarBinding),
    /// `B.IOT`: binds Local tiles.
    Iot(LocalBinding),
    /// `B.IOS`: binds a Shared register.
    Ios(SharedBinding),
    /// `B.SUBVIEW`: selects a view of a source.
    Subview(Subview),
    /// `B.ASSEMBLE`: makes the block a writer of a generation.
    Assemble(Assemble),
    /// `B.FPATR`: sets a matrix block's post-processing.
    Fpatr(PostProcessing),
    /// An ordinary `B.HINT`, which has no effect.
    Hint(Hint),
}

fn encode_form(form: u8, values: &[u32]) -> Word {
    FORMS[usize::from(form)].encode(values)
}

fn encode_form_from_bytes<const N: usize>(form: u8, values: [u8; N]) -> Word {
    encode_form(form, &values.map(u32::from))
}

/// Returns the `BSTART` with `function` and `ty` of the unit that has the form `unit_form`.
fn encode_unit_start(unit_form: u8, function: u8, ty: DataType) -> Word {
    let word = encode_form_from_bytes(unit_form, [ty.to_code()]);
    Word {
        bits: word.bits & !FUNCTION.encode_value(u32::MAX) | FUNCTION.encode_value(function.into()),
        ..word
    }
}

fn encode_optional_type(ty: Option<DataType>) -> u8 {
    ty.map_or(NO_TYPE, DataType::to_code)
}

impl BlockKind {
    /// Returns the 32-bit `BSTART` of this kind with type `ty`. A standard block ignores `ty`.
    pub fn to_start_command(self, ty: DataType) -> Command {
        match self {
            Self::Std => Command::StartStd { short: false },
            Self::Tload => Command::StartTload(ty),
            Self::Tstore => Command::StartTstore(ty),
            Self::Tmov => Command::StartTmov(Some(ty)),
            Self::Tepl(operation) => Command::StartTepl(operation, ty),
            Self::Matrix(form) => Command::StartMatrix(form, ty),
            Self::Indexed(form) => Command::StartIndexed(form, ty),
        }
    }
}

impl Command {
    /// Returns the block that the command opens, or `None` if it is not a `BSTART`.
    #[inline]
    pub fn to_open_block(self) -> Option<OpenBlock> {
        let (kind, type_code) = match self {
            Self::StartStd { .. } | Self::Trace { .. } => (BlockKind::Std, 0),
            Self::StartTload(ty) => (BlockKind::Tload, ty.to_code()),
            Self::StartTstore(ty) => (BlockKind::Tstore, ty.to_code()),
            Self::StartTmov(ty) => (BlockKind::Tmov, encode_optional_type(ty)),
            Self::StartTepl(operation, ty) => (BlockKind::Tepl(operation), ty.to_code()),
            Self::StartMatrix(form, ty) => (BlockKind::Matrix(form), ty.to_code()),
            Self::StartIndexed(form, ty) => (BlockKind::Indexed(form), ty.to_code()),
            _ => return None,
        };
        Some(OpenBlock { kind, type_code })
    }

    /// Returns whether the command commits the open block: it is a `BSTOP` or a `BSTART`.
    pub fn is_terminator(self) -> bool {
        matches!(self, Self::Stop { .. }) || self.to_open_block().is_some()
    }

    /// Returns the optional unit that executes the command, or the empty set if it needs none. Whether
    /// `B.SUBVIEW` needs the indexed unit depends on its binder, so it counts as needing none.
    #[inline]
    pub const fn get_required_units(self) -> Units {
        match self {
            Self::StartMatrix(..) | Self::Fpatr(_) => Units::MATRIX,
            Self::StartIndexed(..) | Self::Trace { .. } | Self::Hint(_) => Units::INDEXED,
            _ => Units::empty(),
        }
    }

    /// Returns the command that `word` encodes, or `None` if `word` is illegal or no unit executes it.
    pub fn decode(word: Word) -> Option<Self> {
        Self::from_decoded(word, decode_word(word))
    }

    /// As [`Command::decode`], where `decoded` is the result of [`decode_word`] for `word`.
    #[inline]
    pub fn from_decoded(word: Word, decoded: DecodedWord) -> Option<Self> {
        let form = decoded.form?;
        let (fields, scope) = (FORMS[usize::from(form)].fields, FORMS[usize::from(form)].scope);
        if decoded.unsupported && !matches!(scope, Scope::Optional(_)) {
            return None;
        }
        let get_function = || FUNCTION.extract_value(word.bits) as u8;
        let get_u32 = |n: usize| fields[n].extract_value(word.bits);
        let get_u8 = |n| get_u32(n) as u8;
        let get_bool = |n| get_u32(n) != 0;
        let get_type = |n| DataType::from_code(get_u8(n));
        let make_dim = |index| Self::Dim { index, register: get_u8(0), immediate: get_u32(1) };
        let make_source_binding = |sources, first_field| LocalBinding {
            sources,
            destination: None,
            last: get_bool(first_field),
            mode: PeMode(get_u8(first_field + 1)),
        };
        let make_destination_binding = |sources, first_field| LocalBinding {
            sources,
            last: get_bool(first_field),
            destination: Some((
                Hand::from_code(get_u8(first_field + 3)).expect("every two-bit code is a hand"),
                get_u8(first_field + 1),
            )),
            mode: PeMode(get_u8(first_field + 2)),
        };
        Some(match form {
            STD | SHORT_STD => Self::StartStd { short: form == SHORT_STD },
            TLOAD => Self::StartTload(get_type(0)?),
            TSTORE => Self::StartTstore(get_type(0)?),
            TMOV => Self::StartTmov(get_type(0)),
            TEPL_FORM => {
                Self::StartTepl(Operation::from_selector(extract_tepl_selector(word))?, get_type(0)?)
            }
            SHORT_STOP | STOP | LONG_STOP => Self::Stop { length: word.length },
            DIM_LB0 => make_dim(0),
            DIM_LB1 => make_dim(1),
            DIM_LB2 => make_dim(2),
            SHORT_DIM => Self::ShortDim { index: get_u8(0), value: get_u8(1) },
            CATR => Self::Catr(ControlAttributes {
                dimension_reduction: get_bool(0),
                trap: get_bool(1),
                far: get_bool(2),
                atomic: get_bool(3),
                acquire: get_bool(4),
                release: get_bool(5),
            }),
            DATR => Self::Datr(DataAttributes {
                comparison: get_u8(0),
                pad: get_u8(1),
                saturate: get_bool(2),
                canonicalize: get_bool(3),
                ty: get_type(4),
                rounding: get_u8(5),
                layout: LayoutCode(get_u8(6)),
            }),
            IOR => Self::Ior(ScalarBinding {
                destination: get_u8(0),
                sources: [get_u8(1), get_u8(2), get_u8(3)],
            }),
            IOT_DESTINATION => Self::Iot(make_destination_binding([None, None], 0)),
            IOT_SOURCE => Self::Iot(make_source_binding([Some(get_u8(0)), None], 1)),
            IOT_SOURCE_DESTINATION => Self::Iot(make_destination_binding([Some(get_u8(0)), None], 1)),
            IOT_SOURCES => Self::Iot(make_source_binding([Some(get_u8(1)), Some(get_u8(0))], 2)),
            IOT_SOURCES_DESTINATION => {
                Self::Iot(make_destination_binding([Some(get_u8(1)), Some(get_u8(0))], 2))
            }
            IOS => Self::Ios(SharedBinding {
                register: get_u8(0),
                size_code: get_u8(1),
                mode: PeMode(get_u8(2)),
            }),
            SUBVIEW => Self::Subview(Subview {
                source: get_u8(0),
                offset: get_u32(1) as u16,
                register: get_u8(2),
                size_code: get_u8(3),
            }),
            ASSEMBLE => Self::Assemble(Assemble {
                init: get_bool(0),
                offset: get_u32(1) as u16,
                register: get_u8(2),
                last: get_bool(3),
                parent_size_code: get_u8(4),
            }),
            FPATR => Self::Fpatr(PostProcessing {
                quant_mode: get_u8(0),
                relu_mode: get_u8(1),
                group_code: get_u8(2),
                has_row_max: get_bool(3),
                has_group_max: get_bool(4),
                has_row_max_input: get_bool(5),
                uses_magnitudes: get_bool(6),
                transposes_a: get_bool(9),
                transposes_b: get_bool(10),
                has_c_scale: get_bool(15),
            }),
            HINT => Self::Hint(Hint {
                is_likely: get_bool(0),
                has_prediction: get_bool(1),
                prefetch_size: get_u32(2) as u16,
                temperature: get_u8(3),
            }),
            TRACE => Self::Trace { is_end: get_bool(0) },
            _ if scope == Scope::Optional(Units::MATRIX) => {
                Self::StartMatrix(MatrixForm::from_function(get_function())?, get_type(0)?)
            }
            _ if scope == Scope::Optional(Units::INDEXED) => {
                Self::StartIndexed(IndexedForm::from_function(get_function())?, get_type(0)?)
            }
            _ => return None,
        })
    }

    /// Returns the command's word. An operand outside its allowed values gives an illegal word.
    pub fn encode(self) -> Word {
        match self {
            Self::StartStd { short: false } => encode_form(STD, &[]),
            Self::StartStd { short: true } => encode_form(SHORT_STD, &[1]),
            Self::StartTload(ty) => encode_form_from_bytes(TLOAD, [ty.to_code()]),
            Self::StartTstore(ty) => encode_form_from_bytes(TSTORE, [ty.to_code()]),
            Self::StartTmov(ty) => encode_form_from_bytes(TMOV, [encode_optional_type(ty)]),
            Self::StartTepl(operation, ty) => encode_form_from_bytes(
                TEPL_FORM,
                [ty.to_code(), operation.selector / 32, operation.selector % 32],
            ),
            Self::StartMatrix(form, ty) => encode_unit_start(TMATMUL, form.to_function(), ty),
            Self::StartIndexed(form, ty) => encode_unit_start(MGATHER, form as u8, ty),
            Self::Trace { is_end } => encode_form(TRACE, &[is_end.into()]),
            Self::Hint(hint) => encode_form(
                HINT,
                &[
                    hint.is_likely.into(),
                    hint.has_prediction.into(),
                    hint.prefetch_size.into(),
                    hint.temperature.into(),
                ],
            ),
            Self::Fpatr(post) => encode_post_processing(post),
            Self::Stop { length: 16 } => encode_form(SHORT_STOP, &[]),
            Self::Stop { length: 64 } => encode_form(LONG_STOP, &[]),
            Self::Stop { .. } => encode_form(STOP, &[]),
            Self::Dim { index, register, immediate } => encode_form(
                [DIM_LB0, DIM_LB1, DIM_LB2][usize::from(index.min(2))],
                &[register.into(), immediate],
            ),
            Self::ShortDim { index, value } => encode_form_from_bytes(SHORT_DIM, [index, value]),
            Self::Catr(control) => encode_form(
                CATR,
                &[
                    control.dimension_reduction,
                    control.trap,
                    control.far,
                    control.atomic,
                    control.acquire,
                    control.release,
                ]
                .map(u32::from),
            ),
            Self::Datr(data) => encode_form_from_bytes(
                DATR,
                [
                    data.comparison,
                    data.pad,
                    data.saturate.into(),
                    data.canonicalize.into(),
                    encode_optional_type(data.ty),
                    data.rounding,
                    data.layout.0,
                ],
            ),
            Self::Ior(ScalarBinding { destination, sources: [a, b, c] }) => {
                encode_form_from_bytes(IOR, [destination, a, b, c])
            }
            Self::Iot(binding) => encode_local_binding(binding),
            Self::Ios(binding) => {
                encode_form_from_bytes(IOS, [binding.register, binding.size_code, binding.mode.0])
            }
            Self::Subview(view) => encode_form(
                SUBVIEW,
                &[view.source.into(), view.offset.into(), view.register.into(), view.size_code.into()],
            ),
            Self::Assemble(assemble) => encode_form(
                ASSEMBLE,
                &[
                    assemble.init.into(),
                    assemble.offset.into(),
                    assemble.register.into(),
                    assemble.last.into(),
                    assemble.parent_size_code.into(),
                ],
            ),
        }
    }
}

fn encode_post_processing(post: PostProcessing) -> Word {
    // The form's pattern already has the fields whose values are fixed.
    let mut values = [0; 16];
    values[..3].copy_from_slice(&[post.quant_mode, post.relu_mode, post.group_code]);
    values[3..7].copy_from_slice(
        &[post.has_row_max, post.has_group_max, post.has_row_max_input, post.uses_magnitudes].map(u8::from),
    );
    [values[9], values[10], values[15]] =
        [post.transposes_a, post.transposes_b, post.has_c_scale].map(u8::from);
    encode_form_from_bytes(FPATR, values)
}

fn encode_local_binding(binding: LocalBinding) -> Word {
    let (last, mode) = (u8::from(binding.last), binding.mode.0);
    let (hand, size_code) =
        binding.destination.map_or((0, 0), |(hand, size_code)| (hand.to_code(), size_code));
    match (binding.sources, binding.destination.is_some()) {
        ([None, _], _) => encode_form_from_bytes(IOT_DESTINATION, [last, size_code, mode, hand]),
        ([Some(a), None], false) => encode_form_from_bytes(IOT_SOURCE, [a, last, mode]),
        ([Some(a), None], true) => {
            encode_form_from_bytes(IOT_SOURCE_DESTINATION, [a, last, size_code, mode, hand])
        }
        ([Some(a), Some(b)], false) => encode_form_from_bytes(IOT_SOURCES, [b, a, last, mode]),
        ([Some(a), Some(b)], true) => {
            encode_form_from_bytes(IOT_SOURCES_DESTINATION, [b, a, last, size_code, mode, hand])
        }
    }
}
