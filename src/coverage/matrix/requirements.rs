//! What a profile must allow for each bin of the matrix unit to be reachable.

use super::bins::{
    ACCUMULATOR_TYPES, ConversionCase, FormCase, MatrixEvent, ReductionCase, Storage, get_conversion,
};
use crate::coverage::covergroups::Covergroup;
use crate::coverage::reachability::has_class;
use crate::coverage::scope::{MET, Requirement, Restriction, Scope, require, require_any, require_if};
use crate::isa::{
    Addend, BlockKind, CONVERSIONS, Conversion, DataType, Layout, MatrixForm, MatrixOperand, ParameterSource,
};
use crate::model::Rule;
use crate::numeric::{FloatFormat, ValueKind};
use crate::profile::Units;
use strum::VariantArray;

/// A form with the types of its inputs.
#[derive(Clone, Copy)]
struct MatrixCase {
    form: MatrixForm,
    a_type: DataType,
    b_type: DataType,
}

impl MatrixCase {
    fn has_accumulator(self, ty: DataType) -> bool {
        self.form.find_input_class(self.a_type).is_some_and(|(accumulator_type, _)| accumulator_type == ty)
    }

    fn has_scales(self, ty: DataType) -> bool {
        self.form.get_scale_format(ty).is_some()
    }

    fn is_unscaled_float(self) -> bool {
        self.a_type.is_float() && !self.has_scales(self.a_type) && !self.has_scales(self.b_type)
    }

    /// Returns whether a product can leave the range of FP32's normal numbers.
    fn has_wide_products(self) -> bool {
        let is_wide = |ty: DataType| {
            ty.is_float() && FloatFormat::from_type(ty).min_exponent == -126
                || self.has_scales(ty) && ty != DataType::HiF4X2
        };
        is_wide(self.a_type) || is_wide(self.b_type)
    }

    fn has_infinities(self) -> bool {
        self.a_type.is_float()
            && (self.form.addend != Addend::None || has_class(self.a_type, ValueKind::Infinite, false))
    }

    fn allows_c_scale(self) -> bool {
        self.form.allows_c_scale() && self.a_type.is_float()
    }
}

/// Requires a legal block that satisfies `condition`.
fn require_block(scope: &Scope, condition: impl Fn(MatrixCase) -> bool) -> Requirement {
    let require_form = |form| {
        let usable_types = scope.constraints.get_usable_types(BlockKind::Matrix(form));
        scope.require_op_case(BlockKind::Matrix(form), |case| {
            condition(MatrixCase { form, a_type: case.ty, b_type: case.second_type })
                .then(|| require(usable_types.contains(case.second_type), Restriction::Types))
        })
    };
    let layouts = scope.require_layout(Layout::N8)
        & (scope.require_layout(Layout::M16) | scope.require_layout(Layout::M32));
    scope.require_units(Units::MATRIX) & layouts & require_any(MatrixForm::ALL.map(require_form))
}

fn require_cooperative(scope: &Scope, condition: impl Fn(MatrixCase) -> bool) -> Requirement {
    scope.require_shared() & require_block(scope, |case| !case.form.is_vector && condition(case))
}

/// Requires a legal block with `conversion` that satisfies `condition`.
fn require_conversion(
    scope: &Scope,
    conversion: Conversion,
    condition: impl Fn(MatrixCase) -> bool,
) -> Requirement {
    scope.require_type(conversion.result_type)
        & require_if(conversion.quant_source == ParameterSource::Vector, scope.require_type(DataType::U64))
        & require_block(scope, |case| case.has_accumulator(conversion.accumulator_type) && condition(case))
}

fn require_any_conversion(scope: &Scope, source: ParameterSource) -> Requirement {
    let conversions = CONVERSIONS.into_iter().filter(|conversion| conversion.quant_source == source);
    require_any(conversions.map(|conversion| require_conversion(scope, conversion, |_| true)))
}

fn require_local_views(scope: &Scope) -> Requirement {
    scope.require_units(Units::INDEXED) & scope.require_shared()
}

fn require_c_scale(scope: &Scope, condition: impl Fn(MatrixCase) -> bool) -> Requirement {
    scope.require_type(DataType::U8) & scope.require_layout(Layout::M32) & require_block(scope, condition)
}

/// Evaluates the requirement of the bin at `row` and `column` of `group`, a covergroup of the matrix unit.
pub(in crate::coverage) fn evaluate_requirement(
    group: Covergroup,
    scope: &Scope,
    row: usize,
    column: usize,
) -> Requirement {
    let has_row_form = |case: MatrixCase| case.form == MatrixForm::ALL[row];
    match group {
        Covergroup::MatrixType => {
            require_block(scope, |case| has_row_form(case) && case.a_type == DataType::ALL[column])
        }
        Covergroup::MatrixPair | Covergroup::MatrixScaledPair => require_block(scope, |case| {
            case.form.is_scaled == (group == Covergroup::MatrixScaledPair)
                && (case.a_type, case.b_type) == (DataType::ALL[row], DataType::ALL[column])
        }),
        Covergroup::MatrixMode => {
            require_block(scope, |case| has_row_form(case) && case.a_type != DataType::HiF4X2)
        }
        Covergroup::MatrixCase => require_form_case(scope, MatrixForm::ALL[row], FormCase::VARIANTS[column]),
        Covergroup::MatrixShape if row == 0 => {
            require_block(scope, |case| column == 0 || !case.form.is_vector)
                & require_if(column == 5, scope.require_layout(Layout::M32))
        }
        Covergroup::MatrixShape => require_block(scope, |_| true) & scope.require_local_bytes(128 << column),
        Covergroup::MatrixRows => {
            let is_tall = row >= 4;
            require_cooperative(scope, |_| true)
                & require_if(
                    is_tall || column == 1,
                    scope.require_layout(if is_tall { Layout::M32 } else { Layout::M16 }),
                )
        }
        Covergroup::MatrixOperand => {
            require_operand(scope, MatrixOperand::ALL[row], Storage::VARIANTS[column])
        }
        Covergroup::MatrixRounding => require_conversion(scope, get_conversion(row), |_| true),
        Covergroup::MatrixConversion => {
            let case = ConversionCase::VARIANTS[column];
            let conversion = require_conversion(scope, get_conversion(row), |block| match case {
                ConversionCase::Invalid | ConversionCase::Nan | ConversionCase::Infinite => {
                    block.has_infinities()
                }
                // Only an addend can give the accumulator an arbitrary value.
                ConversionCase::Overflow
                | ConversionCase::Saturation
                | ConversionCase::Underflow
                | ConversionCase::Tie => block.form.addend != Addend::None || block.has_wide_products(),
                _ => true,
            });
            conversion & require_if(case == ConversionCase::VectorSlope, scope.require_type(DataType::U64))
        }
        Covergroup::MatrixReduction => {
            require_block(scope, |case| case.has_accumulator(ACCUMULATOR_TYPES[column]))
                & require_if(
                    ReductionCase::VARIANTS[row] == ReductionCase::Groups,
                    scope.require_local_bytes(1024),
                )
        }
        Covergroup::MatrixGroup => {
            require_block(scope, |_| true)
                & require_if(column == 1, scope.require_local_bytes(2048 * (row as u32 + 1)))
        }
        _ => require_event(scope, MatrixEvent::VARIANTS[row]),
    }
}

fn require_form_case(scope: &Scope, form: MatrixForm, case: FormCase) -> Requirement {
    let block = require_block(scope, |block| {
        block.form == form
            && match case {
                FormCase::Invalid | FormCase::Infinite | FormCase::Nan => block.has_infinities(),
                FormCase::Overflow | FormCase::Underflow | FormCase::Subnormal => block.has_wide_products(),
                FormCase::Inexact => {
                    block.a_type.is_float() && block.a_type.get_bit_width() > 8 || block.has_wide_products()
                }
                FormCase::NoFlag => block.a_type.is_float(),
                FormCase::Cancellation => block.is_unscaled_float(),
                _ => true,
            }
    });
    block
        & match case {
            FormCase::M16 => scope.require_layout(Layout::M16),
            FormCase::M32 => scope.require_layout(Layout::M32),
            FormCase::SharedA | FormCase::SharedB => scope.require_shared(),
            FormCase::Wait => scope.require_shared() & scope.require_faults(),
            FormCase::BundleControl | FormCase::TileLegality | FormCase::TileAllocation => {
                scope.require_faults()
            }
            _ => MET,
        }
}

fn require_operand(scope: &Scope, operand: MatrixOperand, storage: Storage) -> Requirement {
    let is_shared = !matches!(storage, Storage::Local | Storage::LocalView);
    let has_operand = |case: MatrixCase| {
        let has_role = match operand {
            MatrixOperand::C => case.form.addend == Addend::Accumulator,
            MatrixOperand::ScaleA => case.has_scales(case.a_type),
            MatrixOperand::ScaleB => case.has_scales(case.b_type),
            MatrixOperand::Bias => case.form.addend == Addend::Bias,
            MatrixOperand::CScale => case.allows_c_scale(),
            _ => true,
        };
        has_role
            && if is_shared {
                !case.form.is_vector
            } else {
                case.a_type != DataType::HiF4X2 && case.b_type != DataType::HiF4X2
            }
    };
    let block = match operand {
        MatrixOperand::CScale => require_c_scale(scope, has_operand),
        MatrixOperand::Quant => require_any_conversion(scope, ParameterSource::Vector),
        MatrixOperand::Slope => scope.require_type(DataType::U64) & require_block(scope, has_operand),
        _ => require_block(scope, has_operand),
    };
    let is_shared_view = matches!(storage, Storage::SharedView | Storage::PerPeView);
    block
        & require_if(is_shared, scope.require_shared())
        & require_if(
            is_shared_view,
            require(scope.options.min_bytes == 128, Restriction::Sizes) & scope.require_size_count(3),
        )
        & require_if(storage == Storage::LocalView, require_local_views(scope))
}

fn require_event(scope: &Scope, event: MatrixEvent) -> Requirement {
    let has_scaled_b = |case: MatrixCase| case.has_scales(case.b_type) && case.b_type != DataType::HiF4X2;
    match event {
        MatrixEvent::ShortScaleGroup | MatrixEvent::TallScaleB => {
            require_block(scope, has_scaled_b) & scope.require_local_bytes(4096)
        }
        MatrixEvent::NanScale => require_block(scope, has_scaled_b),
        MatrixEvent::OmittedWords | MatrixEvent::ThreePushes => require_block(scope, |_| true),
        MatrixEvent::ManySources => {
            scope.require_type(DataType::U64)
                & require_block(scope, |case| has_scaled_b(case) && case.form.addend != Addend::None)
        }
        MatrixEvent::ChainedAccumulator => {
            require_block(scope, |case| case.form.addend == Addend::Accumulator)
        }
        MatrixEvent::AccumulationTie | MatrixEvent::NegativeZero => {
            require_block(scope, |case| case.form.addend == Addend::Accumulator && case.is_unscaled_float())
        }
        MatrixEvent::LeastMagnitude => require_block(scope, |case| {
            case.form.addend != Addend::None && case.has_accumulator(DataType::S32)
        }),
    }
}

/// Requires a block that checks `rule`, a rule of the matrix unit, and that violates it if `is_broken` is set.
pub(in crate::coverage) fn require_rule(scope: &Scope, rule: Rule, is_broken: bool) -> Requirement {
    use Rule::*;
    let has_other_class = |case: MatrixCase| {
        case.form
            .find_input_class(case.a_type)
            .is_some_and(|(_, types)| scope.constraints.types.iter().any(|ty| !types.contains(ty)))
    };
    let block = match rule {
        MatrixTypePair if is_broken => require_block(scope, has_other_class),
        VectorHasOneRow => require_block(scope, |case| case.form.is_vector),
        MatrixSharedCount if is_broken => scope.require_shared() & require_block(scope, |_| true),
        SharedInputLayout if is_broken => {
            require_cooperative(scope, |_| true)
                & require_any([Layout::Dn, Layout::Zn, Layout::Nz].map(|layout| scope.require_layout(layout)))
        }
        CooperativeDimensions
        | CooperativeMask
        | MatrixSharedSource
        | SharedInputType
        | SharedInputLayout
        | SharedInputShape
        | SharedInputViewShape
        | EqualRowCounts => require_cooperative(scope, |_| true),
        MatrixRowLimit if is_broken => {
            scope.require_layout(Layout::M32)
                & require_block(scope, |case| !case.form.is_vector)
                & scope.require_local_bytes(1024)
        }
        MatrixViewRole => require_local_views(scope) & require_block(scope, |_| true),
        AccumulatorAlias | AccumulatorSize => {
            require_block(scope, |case| case.form.addend == Addend::Accumulator)
                & require_if(is_broken && rule == AccumulatorSize, scope.require_size_count(2))
        }
        CScaleForm if is_broken => require_c_scale(scope, |case| !case.allows_c_scale()),
        CScaleAlias | CScaleForm => require_c_scale(scope, MatrixCase::allows_c_scale),
        ConversionAccumulator if is_broken => require_any(CONVERSIONS.map(|conversion| {
            scope.require_type(conversion.result_type)
                & require_block(scope, |case| !case.has_accumulator(conversion.accumulator_type))
        })),
        ConversionAccumulator | QuantWord => require_any_conversion(scope, ParameterSource::Scalar),
        _ => require_block(scope, |_| true),
    };
    block & require_if(is_broken, scope.require_faults())
}
