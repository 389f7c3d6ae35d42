//! The rows and columns of the matrix unit's covergroups.

use crate::coverage::bin_table::{BinTable, to_labels};
use crate::coverage::covergroups::Covergroup;
use crate::isa::{
    CONVERSIONS, Conversion, ConversionMethod, DataType, MatrixForm, MatrixOperand, ParameterSource, PeMode,
    Rounding,
};
use strum::{Display, VariantArray};

/// The number of ranges of M, N and K, each twice as long as the one before. The last has no upper limit.
pub(super) const LENGTH_RANGE_COUNT: usize = 9;
/// The values of LB0 that give a cooperative block whole groups of 16 or 32 rows.
pub(super) const COOPERATIVE_ROWS: [u32; 6] = [16, 32, 48, 64, 96, 128];

/// What a block of one form does.
#[derive(Clone, Copy, PartialEq, Eq, Display, VariantArray)]
pub(super) enum FormCase {
    #[strum(serialize = "writes D in M16")]
    M16,
    #[strum(serialize = "writes D in M32")]
    M32,
    #[strum(serialize = "has a Shared B and a Local A")]
    SharedB,
    #[strum(serialize = "has a Shared A")]
    SharedA,
    #[strum(serialize = "sets NV, which was clear, while accumulating")]
    Invalid,
    #[strum(serialize = "sets OF, which was clear, while accumulating")]
    Overflow,
    #[strum(serialize = "sets UF, which was clear, while accumulating")]
    Underflow,
    #[strum(serialize = "sets NX, which was clear, while accumulating")]
    Inexact,
    #[strum(serialize = "leaves all flags clear")]
    NoFlag,
    #[strum(serialize = "has a subnormal accumulator")]
    Subnormal,
    #[strum(serialize = "has an infinite accumulator")]
    Infinite,
    #[strum(serialize = "has a NaN accumulator")]
    Nan,
    #[strum(serialize = "has an accumulator under 1/256 of its largest product")]
    Cancellation,
    #[strum(serialize = "raises BundleControl")]
    BundleControl,
    #[strum(serialize = "raises TileLegality")]
    TileLegality,
    #[strum(serialize = "raises TileAllocation")]
    TileAllocation,
    #[strum(serialize = "waits for a Shared register")]
    Wait,
}

/// Where an operand is stored.
#[derive(Clone, Copy, PartialEq, Eq, Display, VariantArray)]
pub(super) enum Storage {
    #[strum(serialize = "a Local tile")]
    Local,
    #[strum(serialize = "a view of a Local tile")]
    LocalView,
    #[strum(serialize = "a Shared register")]
    Shared,
    #[strum(serialize = "a Shared register with further rows")]
    SharedRows,
    #[strum(serialize = "a view of a Shared register")]
    SharedView,
    #[strum(serialize = "a view whose offset differs between PEs")]
    PerPeView,
    #[strum(serialize = "a transposed Shared register")]
    Transposed,
}

/// What the conversion of one accumulator does.
#[derive(Clone, Copy, PartialEq, Eq, Display, VariantArray)]
pub(super) enum ConversionCase {
    #[strum(serialize = "applies ReLU to a negative number")]
    Relu,
    #[strum(serialize = "applies a scalar Slope to a negative number")]
    ScalarSlope,
    #[strum(serialize = "applies a vector Slope to a negative number")]
    VectorSlope,
    #[strum(serialize = "sets NV, which was clear")]
    Invalid,
    #[strum(serialize = "sets OF, which was clear, without Sat")]
    Overflow,
    #[strum(serialize = "sets OF, which was clear, with Sat")]
    Saturation,
    #[strum(serialize = "sets UF, which was clear")]
    Underflow,
    #[strum(serialize = "sets NX, which was clear")]
    Inexact,
    #[strum(serialize = "leaves all flags clear")]
    NoFlag,
    #[strum(serialize = "rounds a tie")]
    Tie,
    #[strum(serialize = "converts a NaN")]
    Nan,
    #[strum(serialize = "converts an infinity")]
    Infinite,
}

/// A property of a block that is not crossed with another.
#[derive(Clone, Copy, PartialEq, Eq, Display, VariantArray)]
pub(super) enum MatrixEvent {
    #[strum(serialize = "a matrix block has several scale groups, and the last is short")]
    ShortScaleGroup,
    #[strum(serialize = "a Local ScaleB has over 32 rows")]
    TallScaleB,
    #[strum(serialize = "a scale is NaN")]
    NanScale,
    #[strum(serialize = "a matrix block with scalar words has no B.IOR")]
    OmittedWords,
    #[strum(serialize = "a matrix block has seven or eight Local sources")]
    ManySources,
    #[strum(serialize = "a matrix block pushes three tiles to one hand")]
    ThreePushes,
    #[strum(serialize = "C is the result of the matrix block before")]
    ChainedAccumulator,
    #[strum(serialize = "the first step of an accumulation is a tie")]
    AccumulationTie,
    #[strum(serialize = "an accumulator is -0")]
    NegativeZero,
    #[strum(serialize = "a reduction takes the magnitude of the least S32")]
    LeastMagnitude,
}

/// The reductions of a block.
#[derive(Clone, Copy, PartialEq, Eq, Display, VariantArray)]
pub(super) enum ReductionCase {
    #[strum(serialize = "RowMax without RowMaxIn")]
    Row,
    #[strum(serialize = "RowMax with RowMaxIn")]
    InitializedRow,
    #[strum(serialize = "RowMax of magnitudes")]
    RowMagnitude,
    #[strum(serialize = "GroupMax of several groups")]
    Groups,
    #[strum(serialize = "GroupMax of magnitudes")]
    GroupMagnitude,
}

pub(super) const ACCUMULATOR_TYPES: [DataType; 3] = [DataType::Fp32, DataType::S32, DataType::U32];

/// Returns the conversion of `row`. The rows after [`CONVERSIONS`] are PreQuantMode 0 with an activation.
pub(super) fn get_conversion(row: usize) -> Conversion {
    CONVERSIONS.get(row).copied().unwrap_or_else(|| {
        let ty = ACCUMULATOR_TYPES[row - CONVERSIONS.len()];
        Conversion {
            mode: 0,
            quant_source: ParameterSource::None,
            accumulator_type: ty,
            result_type: ty,
            method: ConversionMethod::Round(None),
        }
    })
}

/// Returns whether some block of `form` has an input of type `ty`. HiF4X2 is always Shared.
fn has_input_type(form: MatrixForm, ty: DataType) -> bool {
    form.get_legal_types().contains(ty) && !(form.is_vector && ty == DataType::HiF4X2)
}

fn can_occur(conversion: Conversion, case: ConversionCase) -> bool {
    let (is_from_float, is_to_float) =
        (conversion.accumulator_type.is_float(), conversion.result_type.is_float());
    match case {
        ConversionCase::Invalid => is_from_float && !is_to_float,
        // A scale is at least BF16's least normal number.
        ConversionCase::Underflow => {
            is_to_float && (is_from_float || conversion.result_type == DataType::Fp16)
        }
        ConversionCase::Tie => conversion.method != ConversionMethod::Shift,
        ConversionCase::Nan | ConversionCase::Infinite => is_from_float,
        _ => true,
    }
}

/// Returns the table of `group`, which is a covergroup of the matrix unit.
pub(in crate::coverage) fn build_table(group: Covergroup) -> BinTable {
    let (forms, types) = (to_labels(MatrixForm::ALL.map(MatrixForm::get_name)), to_labels(DataType::ALL));
    let describe_conversion = |row| match get_conversion(row) {
        Conversion { mode: 0, result_type, .. } => format!("PreQuantMode 0 in {result_type}"),
        conversion => format!("PreQuantMode {}", conversion.mode),
    };
    // A U32 accumulator is never negative, so no activation changes it.
    let conversions = to_labels((0..CONVERSIONS.len() + 2).map(describe_conversion));
    let has_no_shared = "a TGEMV form has no Shared operand";
    match group {
        Covergroup::MatrixType => BinTable::new("matrix forms and types", "{r} in {c}", forms, types)
            .ignore_bins("the form does not take the type", |row, column| {
                !has_input_type(MatrixForm::ALL[row], DataType::ALL[column])
            }),
        Covergroup::MatrixPair | Covergroup::MatrixScaledPair => {
            let form = MatrixForm { is_scaled: group == Covergroup::MatrixScaledPair, ..MatrixForm::ALL[0] };
            let (name, template) = match form.is_scaled {
                true => ("MX type pairs", "an MX product of {r} and {c}"),
                false => ("matrix type pairs", "a product of {r} and {c}"),
            };
            BinTable::new(name, template, types.clone(), types).ignore_bins(
                "the types are not of one class",
                |row, column| {
                    form.find_input_class(DataType::ALL[row])
                        .is_none_or(|(_, types)| !types.contains(DataType::ALL[column]))
                },
            )
        }
        Covergroup::MatrixMode => BinTable::new(
            "matrix forms and PE modes",
            "{r} with mask {c}",
            forms,
            to_labels((1..8).map(|mode| PeMode(mode).to_mask())),
        ),
        Covergroup::MatrixCase => {
            BinTable::new("matrix forms", "{r} {c}", forms, to_labels(FormCase::VARIANTS)).ignore_bins(
                has_no_shared,
                |row, column| {
                    MatrixForm::ALL[row].is_vector
                        && matches!(
                            FormCase::VARIANTS[column],
                            FormCase::SharedA | FormCase::SharedB | FormCase::Wait
                        )
                },
            )
        }
        Covergroup::MatrixShape => {
            let describe_range = |bit| match bit + 1 {
                LENGTH_RANGE_COUNT => format!("{} or more", 1 << bit),
                _ => format!("{} to {}", 1 << bit, (2 << bit) - 1),
            };
            BinTable::new(
                "matrix shapes",
                "{r} is {c}",
                to_labels(["M", "N", "K"]),
                to_labels((0..LENGTH_RANGE_COUNT).map(describe_range)),
            )
            .ignore_bins("a PE computes at most 32 rows", |row, column| row == 0 && column > 5)
        }
        Covergroup::MatrixRows => BinTable::new(
            "cooperative rows",
            "a cooperative block of {r} rows has {c}",
            to_labels(COOPERATIVE_ROWS),
            to_labels(["a Local A", "a Shared A"]),
        ),
        Covergroup::MatrixOperand => BinTable::new(
            "matrix operands",
            "{r} is {c}",
            to_labels(MatrixOperand::ALL),
            to_labels(Storage::VARIANTS),
        )
        .ignore_bins("the operand cannot be stored so", |row, column| {
            use MatrixOperand::{A, B, Quant, RowMaxIn, ScaleA, ScaleB, Slope};
            match Storage::VARIANTS[column] {
                Storage::Local => false,
                Storage::LocalView => matches!(MatrixOperand::ALL[row], RowMaxIn | Quant | Slope),
                _ => !matches!(MatrixOperand::ALL[row], A | ScaleA | B | ScaleB),
            }
        }),
        Covergroup::MatrixRounding => {
            let modes =
                ["the default rounding"].into_iter().chain(Rounding::ALL.iter().map(|mode| mode.name()));
            BinTable::new("matrix rounding modes", "{r} with {c}", conversions, to_labels(modes))
        }
        Covergroup::MatrixConversion => {
            BinTable::new("matrix conversions", "{r} {c}", conversions, to_labels(ConversionCase::VARIANTS))
                .ignore_bins("the conversion has no such case", |row, column| {
                    !can_occur(get_conversion(row), ConversionCase::VARIANTS[column])
                })
        }
        Covergroup::MatrixReduction => BinTable::new(
            "matrix reductions",
            "{r} in {c}",
            to_labels(ReductionCase::VARIANTS),
            to_labels(ACCUMULATOR_TYPES),
        ),
        Covergroup::MatrixGroup => BinTable::new(
            "GroupMax widths",
            "GroupNCode {r} gives {c}",
            to_labels(1..=9),
            to_labels(["one group", "several groups"]),
        ),
        _ => BinTable::new_coverpoint("matrix events", "{r}", to_labels(MatrixEvent::VARIANTS)),
    }
}
