//! `B.FPATR`: the post-processing of a matrix block, and its table of conversions.

use super::DataType::{self, Bf16, E4m3, Fp16, Fp32, HiF8, S4X2, S8, S16, S32};
use super::Rounding::{self, NearestEven, NearestUp};

/// Where a block takes its Quant words or its Slope words from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterSource {
    /// The block has no such word.
    None,
    /// A GPR holds one word for all columns.
    Scalar,
    /// A tile holds one word for each column.
    Vector,
}

/// The arithmetic of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConversionMethod {
    /// Multiplies, and rounds by this mode, or by RMode if it is `None`.
    Round(Option<Rounding>),
    /// Multiplies, rounds by RMode to an integer of this many bits, and adds an offset of as many bits.
    Offset(u32),
    /// Shifts right arithmetically, and clamps.
    Shift,
}

/// The conversion that a nonzero PreQuantMode selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    /// The PreQuantMode.
    pub mode: u8,
    /// The source of the Quant words.
    pub quant_source: ParameterSource,
    /// The only accumulator type that the mode takes.
    pub accumulator_type: DataType,
    /// The type of D.
    pub result_type: DataType,
    /// The arithmetic.
    pub method: ConversionMethod,
}

/// Every conversion, in order of PreQuantMode.
pub const CONVERSIONS: [Conversion; 26] = {
    use ConversionMethod::{Offset, Round, Shift};
    use ParameterSource::{Scalar, Vector};
    const fn new_conversion(
        mode: u8,
        quant_source: ParameterSource,
        accumulator_type: DataType,
        result_type: DataType,
        method: ConversionMethod,
    ) -> Conversion {
        Conversion { mode, quant_source, accumulator_type, result_type, method }
    }
    [
        new_conversion(1, ParameterSource::None, Fp32, Fp16, Round(Some(NearestEven))),
        new_conversion(2, Vector, S32, S8, Offset(9)),
        new_conversion(3, Scalar, S32, S8, Offset(9)),
        new_conversion(4, Vector, S32, Fp16, Round(None)),
        new_conversion(5, Scalar, S32, Fp16, Round(None)),
        new_conversion(12, Vector, S32, S16, Shift),
        new_conversion(13, Scalar, S32, S16, Shift),
        new_conversion(16, ParameterSource::None, Fp32, Bf16, Round(Some(NearestEven))),
        new_conversion(17, Scalar, S32, S4X2, Offset(5)),
        new_conversion(18, Vector, S32, S4X2, Offset(5)),
        new_conversion(19, Scalar, S32, S16, Offset(17)),
        new_conversion(20, Vector, S32, S16, Offset(17)),
        new_conversion(23, Vector, Fp32, S8, Offset(9)),
        new_conversion(24, Scalar, Fp32, S8, Offset(9)),
        new_conversion(25, Scalar, Fp32, HiF8, Round(Some(NearestUp))),
        new_conversion(26, Scalar, Fp32, E4m3, Round(Some(NearestEven))),
        new_conversion(27, Scalar, Fp32, Fp32, Round(None)),
        new_conversion(28, Vector, Fp32, HiF8, Round(Some(NearestUp))),
        new_conversion(32, Scalar, Fp32, Fp16, Round(Some(NearestEven))),
        new_conversion(33, Vector, Fp32, Fp16, Round(Some(NearestEven))),
        new_conversion(34, Scalar, Fp32, Bf16, Round(Some(NearestEven))),
        new_conversion(35, Scalar, S32, Bf16, Round(None)),
        new_conversion(36, Vector, Fp32, Bf16, Round(Some(NearestEven))),
        new_conversion(37, Vector, Fp32, E4m3, Round(Some(NearestEven))),
        new_conversion(38, Vector, Fp32, Fp32, Round(None)),
        new_conversion(39, Vector, S32, Bf16, Round(None)),
    ]
};

/// The fields of `B.FPATR`. The default selects no post-processing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PostProcessing {
    /// PreQuantMode: 0 keeps the accumulator's type, and each other mode is in [`CONVERSIONS`].
    pub quant_mode: u8,
    /// ReluMode: 0 none, 1 ReLU, 2 a scalar Slope, 3 a vector Slope.
    pub relu_mode: u8,
    /// GroupNCode, which encodes the width of GroupMax's groups.
    pub group_code: u8,
    /// RowMaxEn: the block writes RowMax.
    pub has_row_max: bool,
    /// GroupMaxEn: the block writes GroupMax.
    pub has_group_max: bool,
    /// RowMaxInit: the block reads RowMaxIn.
    pub has_row_max_input: bool,
    /// MaxAbsEn: the reductions compare magnitudes.
    pub uses_magnitudes: bool,
    /// TransA: the Shared A and ScaleA are stored transposed.
    pub transposes_a: bool,
    /// TransB: the Shared B and ScaleB are stored transposed.
    pub transposes_b: bool,
    /// CScaleEn: the block reads CScale.
    pub has_c_scale: bool,
}

impl PostProcessing {
    /// Returns the conversion, or `None` for PreQuantMode 0.
    pub fn get_conversion(&self) -> Option<&'static Conversion> {
        CONVERSIONS.iter().find(|conversion| conversion.mode == self.quant_mode)
    }

    /// Returns the source of the Quant words.
    pub fn get_quant_source(&self) -> ParameterSource {
        self.get_conversion().map_or(ParameterSource::None, |conversion| conversion.quant_source)
    }

    /// Returns the source of the Slope words.
    pub const fn get_slope_source(&self) -> ParameterSource {
        match self.relu_mode {
            2 => ParameterSource::Scalar,
            3 => ParameterSource::Vector,
            _ => ParameterSource::None,
        }
    }

    /// Returns the number of `B.IOR` sources: the scalar Quant word, and then the scalar Slope word.
    pub fn count_scalars(&self) -> u8 {
        u8::from(self.get_quant_source() == ParameterSource::Scalar)
            + u8::from(self.get_slope_source() == ParameterSource::Scalar)
    }

    /// Returns the number of destinations: D, and then RowMax and GroupMax if they are enabled.
    pub fn count_destinations(&self) -> usize {
        1 + usize::from(self.has_row_max) + usize::from(self.has_group_max)
    }

    /// Returns the number of columns in a group of GroupMax. GroupNCode must be nonzero.
    pub fn get_group_width(&self) -> u32 {
        (16 * u32::from(self.group_code.saturating_sub(1))).max(8)
    }

    /// Returns whether the fields of the reductions agree with each other.
    pub const fn has_consistent_enables(&self) -> bool {
        (self.has_row_max || !self.has_row_max_input)
            && (self.has_row_max || self.has_group_max || !self.uses_magnitudes)
            && self.has_group_max == (self.group_code != 0)
    }
}
