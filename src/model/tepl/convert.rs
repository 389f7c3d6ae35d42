//! TCVT, TQUANT and TDEQUANT.

use super::TeplContext;
use crate::isa::{Action, TypeSet};
use crate::model::rule::RuleResult;
use crate::model::{Rule, Tile};
use crate::numeric::{QuantizationParams, Rounding, RoundingControl};

fn get_rounding_control(tepl: &TeplContext, default: Rounding) -> RoundingControl {
    RoundingControl {
        rounding: Rounding::from_code(tepl.data_attributes.rounding).unwrap_or(default),
        saturate: tepl.data_attributes.saturate,
    }
}

pub(super) fn execute_convert(tepl: &TeplContext) -> RuleResult<Tile> {
    let source = tepl.get_typed_source(0, TypeSet::from_types(&[tepl.ty]))?;
    tepl.check_well_formed(source)?;
    let result_type = tepl.resolve_result_type()?;
    tepl.check_rule(Rule::NoCanonicalize, !tepl.data_attributes.canonicalize)?;
    tepl.check_rule(Rule::SourceLayout, source.descriptor.layout == tepl.layouts.0)?;
    let destination = tepl.allocate_with_extent(result_type, source)?;
    let control = get_rounding_control(tepl, Rounding::get_conversion_default(tepl.ty, result_type));
    Ok(tepl.build_padded_result(destination, |pe, output, flags| {
        tepl.numerics.convert_slice(
            (tepl.ty, result_type),
            control,
            destination.count_valid_elements(),
            &source.to_dense(pe),
            output,
            flags,
        );
    }))
}

/// Executes TQUANT or TDEQUANT. The result's physical row count may differ from the source's.
pub(super) fn execute_quantize(tepl: &TeplContext) -> RuleResult<Tile> {
    let result_type = tepl.resolve_result_type()?;
    let is_quantize = tepl.operation.action == Action::Quantize;
    let integer_type = if is_quantize { result_type } else { tepl.ty };
    let params = |pe| {
        QuantizationParams::new(integer_type, tepl.get_scalar_operand(pe, 0), tepl.get_scalar_operand(pe, 1))
    };
    tepl.check_each_pe(Rule::ScaleAndZeroPoint, |pe| params(pe).is_some())?;
    let source = tepl.get_shaped_source(0)?;
    let control = get_rounding_control(tepl, Rounding::NearestEven);
    Ok(tepl.build_result(tepl.allocate_destination(result_type, tepl.shape)?, None, |pe, output, flags| {
        let (params, source) = (params(pe).expect("checked on every selected PE"), source.to_dense(pe));
        if is_quantize {
            tepl.numerics.quantize_slice(integer_type, params, control, &source, output, flags);
        } else {
            tepl.numerics.dequantize_slice(integer_type, params, control.rounding, &source, output, flags);
        }
    }))
}
