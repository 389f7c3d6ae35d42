//! The twelve matrix forms, and the operands of a matrix block.

use super::DataType::{self, *};
use super::{Layout, ParameterSource, PeMask, PostProcessing, TypeSet};

/// The maximum number of rows on one PE.
pub const MAX_PE_ROWS: u32 = 32;
/// The maximum LB0 of a cooperative block.
pub const MAX_TOTAL_ROWS: u32 = 128;

/// The input types of the unscaled forms, by accumulator type.
const UNSCALED_INPUTS: [(DataType, TypeSet); 3] = [
    (
        Fp32,
        TypeSet::from_types(&[Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4m3, E5m2, E3m2, E2m3, E2m1X2, E1m2X2]),
    ),
    (S32, TypeSet::from_types(&[S16, S8, S4X2])),
    (U32, TypeSet::from_types(&[U16, U8, U4X2])),
];
/// The input types of the MX forms.
const SCALED_INPUTS: [(DataType, TypeSet); 1] =
    [(Fp32, TypeSet::from_types(&[Fp16, Bf16, E4m3, E5m2, E2m1X2, E1m2X2, HiF4X2]))];

const FORM_NAMES: [&str; 12] = [
    "TMATMUL",
    "TMATMUL.BIAS",
    "TMATMUL.ACC",
    "TMATMULMX",
    "TMATMULMX.BIAS",
    "TMATMULMX.ACC",
    "TGEMV",
    "TGEMV.BIAS",
    "TGEMV.ACC",
    "TGEMVMX",
    "TGEMVMX.BIAS",
    "TGEMVMX.ACC",
];

/// What a matrix form adds to the product. The discriminant is the low two bits of the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addend {
    /// Nothing.
    None,
    /// `.BIAS`: one row, after the last product.
    Bias,
    /// `.ACC`: the matrix C, before the first product.
    Accumulator,
}

/// One of the twelve TMATMUL and TGEMV forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixForm {
    /// Whether the form is a TGEMV, which has one row and no Shared operand.
    pub is_vector: bool,
    /// Whether the form is MX, whose narrow inputs have scales.
    pub is_scaled: bool,
    /// What the form adds to the product.
    pub addend: Addend,
}

impl MatrixForm {
    /// Every form, in order of function.
    pub const ALL: [Self; 12] = {
        let mut forms = [Self { is_vector: false, is_scaled: false, addend: Addend::None }; 12];
        let mut index = 0;
        while index < forms.len() {
            let addend = [Addend::None, Addend::Bias, Addend::Accumulator][index % 3];
            forms[index] = Self { is_vector: index >= 6, is_scaled: index % 6 >= 3, addend };
            index += 1;
        }
        forms
    };

    /// Returns the index of the form in [`MatrixForm::ALL`].
    pub const fn get_index(self) -> usize {
        6 * self.is_vector as usize + 3 * self.is_scaled as usize + self.addend as usize
    }

    /// Returns the function: bits 24:20 of the form's `BSTART`.
    pub const fn to_function(self) -> u8 {
        (self.is_vector as u8) << 4 | (self.is_scaled as u8) << 2 | self.addend as u8
    }

    /// Returns the form with `function`, if it is assigned.
    pub fn from_function(function: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|form| form.to_function() == function)
    }

    /// Returns the mnemonic.
    pub const fn get_name(self) -> &'static str {
        FORM_NAMES[self.get_index()]
    }

    fn get_input_classes(self) -> &'static [(DataType, TypeSet)] {
        if self.is_scaled { &SCALED_INPUTS } else { &UNSCALED_INPUTS }
    }

    /// Returns the legal types of A.
    pub fn get_legal_types(self) -> TypeSet {
        self.get_input_classes().iter().fold(TypeSet::NONE, |all, &(_, types)| all.union(types))
    }

    /// Returns the accumulator's type and the legal types of B, or `None` if `a_type` is illegal.
    pub fn find_input_class(self, a_type: DataType) -> Option<(DataType, TypeSet)> {
        self.get_input_classes().iter().copied().find(|(_, types)| types.contains(a_type))
    }

    /// Returns the type of the scales of an input of type `ty`, and the number of elements that share one
    /// scale. Returns `None` if the input has no scales.
    pub const fn get_scale_format(self, ty: DataType) -> Option<(DataType, u32)> {
        match ty {
            HiF4X2 if self.is_scaled => Some((U32, 64)),
            E4m3 | E5m2 | E2m1X2 | E1m2X2 if self.is_scaled => Some((E8m0, 32)),
            _ => None,
        }
    }

    /// Returns whether the form may have CScale, if its accumulator is FP32.
    pub fn allows_c_scale(self) -> bool {
        !self.is_vector && self.addend == Addend::Accumulator
    }
}

/// The role of a source of a matrix block, in binding order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum MatrixOperand {
    /// The initial accumulators.
    C,
    /// The left matrix.
    A,
    /// The scales of A.
    ScaleA,
    /// The right matrix.
    B,
    /// The scales of B.
    ScaleB,
    /// The addend of each column.
    Bias,
    /// The exponent by which each row of C is divided.
    CScale,
    /// The initial maximum of each row.
    RowMaxIn,
    /// The Quant word of each column.
    Quant,
    /// The Slope word of each column.
    Slope,
}

impl MatrixOperand {
    /// Every role, in binding order.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// The inputs of a matrix block that are Shared registers. A block that has any is *cooperative*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedInputs {
    /// All operands are Local.
    None,
    /// B and ScaleB.
    Right,
    /// A, ScaleA, B and ScaleB.
    Both,
}

impl SharedInputs {
    /// Every value.
    pub const ALL: [Self; 3] = [Self::None, Self::Right, Self::Both];
}

/// The header fields that determine the operands of a matrix block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixSignature {
    /// The form.
    pub form: MatrixForm,
    /// The type of A.
    pub a_type: DataType,
    /// The type of B.
    pub b_type: DataType,
    /// The accumulator's type.
    pub accumulator_type: DataType,
    /// The fields of `B.FPATR`.
    pub post: PostProcessing,
    /// The inputs that are Shared.
    pub shared_inputs: SharedInputs,
    /// LB0: the rows of each PE, or of all PEs together in a cooperative block.
    pub total_rows: u32,
    /// LB1: N, the columns of B and D.
    pub columns: u32,
    /// LB2: K, the number of products in each element of D.
    pub depth: u32,
}

impl MatrixSignature {
    /// Returns whether the block has a Shared operand.
    pub fn is_cooperative(&self) -> bool {
        self.shared_inputs != SharedInputs::None
    }

    /// Returns M: the number of rows that PE0 computes.
    pub fn get_pe_rows(&self) -> u32 {
        match self.total_rows {
            rows @ ..=64 if self.is_cooperative() => rows.min(16),
            _ if self.is_cooperative() => MAX_PE_ROWS,
            rows => rows,
        }
    }

    /// Returns the PEs that have rows, if the binders have `mask`.
    pub fn get_active_pes(&self, mask: PeMask) -> PeMask {
        if self.is_cooperative() {
            PeMask((1 << self.total_rows.div_ceil(self.get_pe_rows()).min(4)) - 1)
        } else {
            mask
        }
    }

    /// Returns the type of D.
    pub fn get_result_type(&self) -> DataType {
        self.post.get_conversion().map_or(self.accumulator_type, |conversion| conversion.result_type)
    }

    /// Returns the number of columns of GroupMax.
    pub fn count_column_groups(&self) -> u32 {
        self.columns.div_ceil(self.post.get_group_width())
    }

    /// Returns the type of `operand` and its logical rows and columns on one PE, or `None` if the block does
    /// not have it. ScaleB is logically G x N.
    pub fn get_operand_format(&self, operand: MatrixOperand) -> Option<(DataType, u32, u32)> {
        let Self { form, post, accumulator_type, columns, depth, .. } = *self;
        let rows = self.get_pe_rows();
        let get_scales = |ty| form.get_scale_format(ty).map(|(ty, length)| (ty, depth.div_ceil(length)));
        let get_words = |source| (source == ParameterSource::Vector).then_some((U64, 1, columns));
        match operand {
            MatrixOperand::C => {
                (form.addend == Addend::Accumulator).then_some((accumulator_type, rows, columns))
            }
            MatrixOperand::A => Some((self.a_type, rows, depth)),
            MatrixOperand::ScaleA => get_scales(self.a_type).map(|(ty, groups)| (ty, rows, groups)),
            MatrixOperand::B => Some((self.b_type, depth, columns)),
            MatrixOperand::ScaleB => get_scales(self.b_type).map(|(ty, groups)| (ty, groups, columns)),
            MatrixOperand::Bias => (form.addend == Addend::Bias).then_some((accumulator_type, 1, columns)),
            MatrixOperand::CScale => post.has_c_scale.then_some((U8, rows, 1)),
            MatrixOperand::RowMaxIn => post.has_row_max_input.then_some((accumulator_type, rows, 1)),
            MatrixOperand::Quant => get_words(post.get_quant_source()),
            MatrixOperand::Slope => get_words(post.get_slope_source()),
        }
    }

    /// Returns whether `operand`, if the block has it, is a Shared register.
    pub fn is_shared(&self, operand: MatrixOperand) -> bool {
        match operand {
            MatrixOperand::A | MatrixOperand::ScaleA => self.shared_inputs == SharedInputs::Both,
            MatrixOperand::B | MatrixOperand::ScaleB => self.is_cooperative(),
            _ => false,
        }
    }

    /// Returns whether `operand` is a Shared A or ScaleA, which holds the rows of all PEs.
    pub fn is_partitioned(&self, operand: MatrixOperand) -> bool {
        matches!(operand, MatrixOperand::A | MatrixOperand::ScaleA) && self.is_shared(operand)
    }

    /// Returns whether the rows of `operand`'s tile hold its logical columns.
    pub fn is_transposed(&self, operand: MatrixOperand) -> bool {
        match operand {
            _ if !self.is_shared(operand) => operand == MatrixOperand::ScaleB,
            MatrixOperand::A | MatrixOperand::ScaleA => self.post.transposes_a,
            _ => self.post.transposes_b,
        }
    }

    /// As [`get_operand_format`](Self::get_operand_format), with the rows and columns of the operand's tile.
    pub fn get_stored_format(&self, operand: MatrixOperand) -> Option<(DataType, u32, u32)> {
        let (ty, rows, columns) = self.get_operand_format(operand)?;
        let rows = if self.is_partitioned(operand) { self.total_rows } else { rows };
        Some(if self.is_transposed(operand) { (ty, columns, rows) } else { (ty, rows, columns) })
    }

    /// Returns the layout of `operand`'s tile, if D has `result_layout`.
    pub fn get_layout(&self, operand: MatrixOperand, result_layout: Layout) -> Layout {
        match operand {
            _ if self.is_shared(operand) => Layout::Nd,
            MatrixOperand::C | MatrixOperand::A => result_layout,
            MatrixOperand::B => Layout::N8,
            MatrixOperand::ScaleA | MatrixOperand::ScaleB | MatrixOperand::CScale => Layout::M32,
            _ => Layout::Nd,
        }
    }

    /// Returns whether the Local `operand` may be a `B.SUBVIEW`.
    pub fn allows_view(&self, operand: MatrixOperand) -> bool {
        let has_scales = |ty| self.form.get_scale_format(ty).is_some() == self.form.is_scaled;
        match operand {
            MatrixOperand::Bias => {
                !self.is_cooperative() && has_scales(self.a_type) && has_scales(self.b_type)
            }
            MatrixOperand::RowMaxIn | MatrixOperand::Quant | MatrixOperand::Slope => false,
            _ => true,
        }
    }

    /// Iterates over the block's sources, Local and Shared, in the order of [`MatrixOperand::ALL`].
    pub fn iter_operands(&self) -> impl Iterator<Item = MatrixOperand> + Clone {
        MatrixOperand::ALL.iter().copied().filter(|&operand| self.get_operand_format(operand).is_some())
    }

    /// Iterates over the Local sources, in binding order.
    pub fn iter_local_operands(&self) -> impl Iterator<Item = MatrixOperand> + Clone {
        self.iter_operands().filter(|&operand| !self.is_shared(operand))
    }

    /// Iterates over the Shared sources, in binding order.
    pub fn iter_shared_operands(&self) -> impl Iterator<Item = MatrixOperand> + Clone {
        self.iter_operands().filter(|&operand| self.is_shared(operand))
    }
}
