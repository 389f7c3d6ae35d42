//! Generates the values of a matrix block's operands, as logical matrices.

use super::plan::MatrixPlan;
use super::words::{decode_multiplier, decode_slope, gen_quant_word, gen_slope_word};
use crate::isa::MatrixOperand::{self, A, B, Bias, C, CScale, Quant, RowMaxIn, ScaleA, ScaleB, Slope};
use crate::isa::{BinaryOp, DataType, Flags, MatrixSignature, ParameterSource, PeMask, SharedInputs};
use crate::numeric::matrix::{Accumulation, MatrixInput, MatrixProduct};
use crate::numeric::{FloatFormat, NumericOptions, encode_one, from_f64, to_f64};
use crate::stimulus::corner_cases::{ResultTarget, gen_corner_value};
use crate::stimulus::image::{ElementPosition, TileImage};
use crate::stimulus::rng::StimulusRng;
use crate::stimulus::values::{OperandSpec, ValueConstraint, ValueDistribution};

/// The E8M0 code of 1, and the HiF4 scale word of 1.
const UNIT_SCALES: (u64, u64) = (127, 48 << 2);

/// What the values of a block aim at.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ValueGoal {
    /// Nothing: the elements are independent.
    Random,
    /// Pairs of products that cancel exactly or nearly.
    CancellingProducts,
    /// An addend that cancels the products, or makes their sum a tie.
    RelatedAddend,
    /// Accumulators at the boundaries of the conversion. With `is_single`, all but one of them are zero.
    ConversionBoundary { is_single: bool },
}

/// The logical matrix of each operand, with a plane for each PE that has rows. A Shared B or ScaleB has one plane.
/// `Quant` and `Slope` are always present; a scalar word is their first column, which the others repeat.
pub(super) struct MatrixValues {
    signature: MatrixSignature,
    images: [Option<TileImage>; MatrixOperand::ALL.len()],
}

fn gen_distribution(rng: &mut StimulusRng, depth: u32) -> ValueDistribution {
    match rng.gen_u32_below(100) {
        0..12 => ValueDistribution::Exact,
        12..32 => ValueDistribution::OneCorner,
        32..38 => ValueDistribution::SmallMagnitude,
        38..42 => ValueDistribution::LargeMagnitude,
        42..50 => ValueDistribution::Uniform,
        // In a long sum, corner cases would make every result a NaN.
        50..70 if depth <= 4 => ValueDistribution::Corners,
        70..75 if depth <= 8 => ValueDistribution::Duplicates,
        _ => ValueDistribution::Nominal,
    }
}

fn fill_image(rng: &mut StimulusRng, image: &mut TileImage, distribution: ValueDistribution) {
    OperandSpec { distribution, constraint: ValueConstraint::WellFormed, target: ResultTarget::None }
        .fill_image(rng, image, &[]);
}

fn has_wide_range(ty: DataType) -> bool {
    ty.is_float() && FloatFormat::from_type(ty).min_exponent == -126
}

/// Multiplies each element of `image` by 2^`exponent`, if its type has FP32's range.
fn shift_exponents(image: &mut TileImage, exponent: i64) {
    if exponent != 0 && has_wide_range(image.ty) {
        for index in 0..image.count_elements() {
            let position = image.get_position(index);
            let value = to_f64(image.ty, image.get_element(position)) * 2f64.powi(exponent as i32);
            image.set_element(position, from_f64(image.ty, value));
        }
    }
}

/// Fills `image` with scales near 2^`exponent`, and sometimes one extreme or NaN scale.
fn fill_scales(rng: &mut StimulusRng, image: &mut TileImage, exponent: i64) {
    let (is_hif4, spread) = (image.ty == DataType::U32, rng.choose_item(&[1, 2, 2, 12]));
    image.fill_with(|_| {
        let exponent = exponent + rng.gen_signed_offset(spread);
        if is_hif4 {
            rng.gen_u64() & !0xfc | ((48 + exponent).clamp(0, 62) as u64) << 2
        } else {
            (127 + exponent).clamp(0, 254) as u64
        }
    });
    if rng.gen_bool(20) {
        let (position, any) = (image.get_position(rng.gen_u32_below(image.count_elements())), rng.gen_u64());
        image.set_element(position, any & !0xff | rng.choose_item(&[0, 0xfe, 0xff, 0xff, any & 0xff]));
    }
}

impl MatrixValues {
    pub fn generate(rng: &mut StimulusRng, plan: &MatrixPlan) -> Self {
        let signature = plan.signature;
        let make_image = |index: usize| {
            let operand = MatrixOperand::ALL[index];
            let words = matches!(operand, Quant | Slope).then_some((DataType::U64, 1, signature.columns));
            let (ty, rows, columns) = signature.get_operand_format(operand).or(words)?;
            let is_common = matches!(operand, B | ScaleB) && signature.shared_inputs != SharedInputs::None;
            Some(TileImage::new(ty, if is_common { PeMask(1) } else { plan.get_active_pes() }, rows, columns))
        };
        let mut values = Self { signature, images: std::array::from_fn(make_image) };
        let is_converted = signature.post.quant_mode != 0 || signature.post.relu_mode != 0;
        let goal = match rng.gen_u32_below(100) {
            _ if plan.aims_at_boundary && is_converted => {
                ValueGoal::ConversionBoundary { is_single: rng.gen_bool(30) }
            }
            choice if choice < if is_converted { 55 } else { 10 } => {
                ValueGoal::ConversionBoundary { is_single: rng.gen_bool(35) }
            }
            choice if choice % 4 == 0 && signature.depth > 1 => ValueGoal::CancellingProducts,
            choice if choice % 2 == 1 && values.find_addend().is_some() => ValueGoal::RelatedAddend,
            _ => ValueGoal::Random,
        };
        match goal {
            ValueGoal::ConversionBoundary { is_single } => values.aim_at_conversion(rng, is_single),
            _ => values.aim_at_accumulation(rng, goal, plan.aims_at_boundary),
        }
        values
    }

    /// Returns the logical matrix of `operand`, which the block must have.
    pub fn get_image(&self, operand: MatrixOperand) -> &TileImage {
        self.images[operand as usize].as_ref().expect("the block has the operand")
    }

    fn edit_image(&mut self, operand: MatrixOperand, edit: impl FnOnce(&mut TileImage)) {
        if let Some(image) = &mut self.images[operand as usize] {
            edit(image);
        }
    }

    fn find_addend(&self) -> Option<MatrixOperand> {
        [C, Bias].into_iter().find(|&operand| self.images[operand as usize].is_some())
    }

    /// Returns the M x N sums of the products on each PE.
    fn compute_sums(&self) -> TileImage {
        let (a, signature) = (self.get_image(A), &self.signature);
        let mask = PeMask((1 << a.plane_count) - 1);
        let mut sums = TileImage::new(signature.accumulator_type, mask, a.rows, signature.columns);
        sums.bytes.clear();
        for plane in 0..a.plane_count {
            let [a_elements, a_scales, b_elements, b_scales] = [A, ScaleA, B, ScaleB].map(|operand| {
                self.images[operand as usize].as_ref().map(|image| image.to_dense(plane % image.plane_count))
            });
            let product = MatrixProduct {
                rows: a.rows as usize,
                columns: signature.columns as usize,
                depth: signature.depth as usize,
                a: MatrixInput {
                    ty: a.ty,
                    elements: &a_elements.unwrap_or_default(),
                    scales: a_scales.as_deref(),
                },
                b: MatrixInput {
                    ty: signature.b_type,
                    elements: &b_elements.unwrap_or_default(),
                    scales: b_scales.as_deref(),
                },
                c: None,
                c_scales: None,
                bias: None,
            };
            let words = product.accumulate(
                NumericOptions::default(),
                Accumulation::Sequential,
                &mut Flags::default(),
            );
            sums.bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
        }
        sums
    }

    fn aim_at_accumulation(&mut self, rng: &mut StimulusRng, goal: ValueGoal, prefers_limits: bool) {
        let (signature, ty) = (self.signature, self.signature.accumulator_type);
        let distribution = gen_distribution(rng, signature.depth);
        // The products are near 1, or near the limits of FP32's subnormal, normal and finite numbers.
        let exponent = match rng.choose_item(
            &[-148, -137, -126, 124, 127, 0, 0, 0, 0, 0, 0, 0][..if prefers_limits { 8 } else { 12 }],
        ) {
            0 => 0,
            limit => limit + rng.gen_signed_offset(4),
        };
        let can_shift = |ty| has_wide_range(ty) || signature.form.get_scale_format(ty).is_some();
        let a_exponent = match (can_shift(signature.a_type), can_shift(signature.b_type)) {
            (true, true) if exponent != 0 => exponent / 2 + rng.gen_signed_offset(40),
            (true, _) => exponent,
            (false, _) => 0,
        };
        for (matrix, scales, exponent) in [(A, ScaleA, a_exponent), (B, ScaleB, exponent - a_exponent)] {
            let distribution =
                if rng.gen_bool(75) { distribution } else { gen_distribution(rng, signature.depth) };
            self.edit_image(matrix, |image| {
                fill_image(rng, image, distribution);
                shift_exponents(image, exponent);
                for _ in 0..if rng.gen_bool(15) { image.count_elements() } else { 0 } {
                    let position = image.get_position(rng.gen_u32_below(image.count_elements()));
                    image.set_element(position, from_f64(image.ty, rng.choose_item(&[0.0, -0.0])));
                }
            });
            self.edit_image(scales, |image| fill_scales(rng, image, exponent));
        }
        if goal == ValueGoal::CancellingProducts {
            self.add_cancelling_products(rng);
        }

        let sums = self.compute_sums();
        let gen_related = |rng: &mut StimulusRng, position| {
            ResultTarget::RightOperand(BinaryOp::Add).gen_operand(rng, ty, [sums.get_element(position), 0])
        };
        for addend in [C, Bias] {
            self.edit_image(addend, |image| match goal {
                ValueGoal::RelatedAddend => image.fill_with(|position| gen_related(rng, position)),
                _ => {
                    fill_image(rng, image, distribution);
                    shift_exponents(image, exponent);
                }
            });
        }
        self.edit_image(RowMaxIn, |image| {
            image.fill_with(|position| {
                if rng.gen_bool(60) { gen_related(rng, position) } else { gen_corner_value(rng, ty) }
            })
        });
        let first_sum = to_f64(ty, sums.get_element(sums.get_position(0))).abs();
        let sum_exponent = if first_sum.is_normal() { first_sum.log2() as i64 } else { 0 };
        let is_scaled_far = goal != ValueGoal::RelatedAddend && rng.gen_bool(50);
        self.edit_image(CScale, |image| {
            image.fill_with(|_| match rng.gen_u32_below(4) {
                _ if !is_scaled_far => rng.gen_u32_below(3).into(),
                0 => rng.gen_boundary_biased(0, 255).into(),
                _ => (exponent + 137 + rng.gen_signed_offset(16)).clamp(0, 255) as u64,
            })
        });
        // The multipliers bring a typical sum into the range of D.
        let result_bits = if signature.get_result_type().is_float() {
            4
        } else {
            signature.get_result_type().get_bit_width()
        };
        self.fill_words(rng, i64::from(result_bits.min(24)) - 3 - sum_exponent);
    }

    /// Makes products cancel in pairs: B gets two equal rows, and A two columns that are opposite or nearly so.
    fn add_cancelling_products(&mut self, rng: &mut StimulusRng) {
        let depth = self.signature.depth;
        for _ in 0..rng.gen_log_uniform(depth.min(16)) {
            let from = rng.gen_u32_below(depth);
            let to = (from + rng.gen_log_uniform(depth - 1)) % depth;
            self.edit_image(B, |image| {
                for index in 0..image.plane_count * image.columns {
                    let (plane, column) = (index / image.columns, index % image.columns);
                    let element = image.get_element(ElementPosition { plane, row: from, column });
                    image.set_element(ElementPosition { plane, row: to, column }, element);
                }
            });
            self.edit_image(A, |image| {
                for index in 0..image.plane_count * image.rows {
                    let position = ElementPosition { column: from, ..image.get_position(index * depth) };
                    let opposite = from_f64(image.ty, -to_f64(image.ty, image.get_element(position)));
                    let last_bit =
                        if image.ty.is_float() { FloatFormat::from_type(image.ty).padding_bits } else { 0 };
                    image.set_element(
                        ElementPosition { column: to, ..position },
                        opposite ^ u64::from(rng.gen_bool(30)) << last_bit,
                    );
                }
            });
        }
    }

    /// Generates the Quant and Slope words, with multipliers near 2^`exponent`.
    fn fill_words(&mut self, rng: &mut StimulusRng, exponent: i64) {
        let (signature, method) =
            (self.signature, self.signature.post.get_conversion().map(|conversion| conversion.method));
        let is_offset_small = rng.gen_bool(55);
        for operand in [Quant, Slope] {
            let (is_vector, mut word) = (signature.get_operand_format(operand).is_some(), 0);
            self.edit_image(operand, |image| {
                image.fill_with(|position| {
                    if is_vector || position.column == 0 {
                        word = match method {
                            Some(method) if operand == Quant => {
                                gen_quant_word(rng, method, exponent, is_offset_small)
                            }
                            _ => gen_slope_word(rng, exponent),
                        };
                    }
                    word
                })
            });
        }
    }

    /// Makes each accumulator equal to one element of the addend, or else of B, and chooses that element so that
    /// the converted value is at a rounding boundary or a limit of D's type.
    fn aim_at_conversion(&mut self, rng: &mut StimulusRng, is_single: bool) {
        let (signature, addend) = (self.signature, self.find_addend());
        // An integer accumulator reaches the boundaries of D only through its multiplier.
        let exponent = match (signature.get_result_type(), rng.gen_u32_below(4)) {
            _ if signature.accumulator_type.is_float() => 0,
            (DataType::Bf16, 0) => 127 - i64::from(rng.gen_u32_below(16)),
            (DataType::Fp16, 0 | 1) => -10 - i64::from(rng.gen_u32_below(18)),
            (DataType::S32, 0 | 1) => rng.gen_u32_below(24).into(),
            _ => -i64::from(rng.gen_u32_below(12)),
        };
        self.fill_words(rng, exponent);
        self.edit_image(A, |image| {
            let (one, depth) = (encode_one(image.ty), image.columns);
            image.fill_with(|position| if position.column == position.row % depth { one } else { 0 })
        });
        // Products of -0 keep an addend of -0.
        let zero = from_f64(signature.b_type, rng.choose_item(&[0.0, -0.0, -0.0]));
        self.edit_image(B, |image| image.fill_with(|_| zero));
        for scales in [ScaleA, ScaleB] {
            self.edit_image(scales, |image| {
                let one = if image.ty == DataType::U32 { UNIT_SCALES.1 } else { UNIT_SCALES.0 };
                image.fill_with(|_| one)
            });
        }
        self.edit_image(RowMaxIn, |image| {
            image.fill_with(|_| gen_corner_value(rng, signature.accumulator_type))
        });

        let target = addend.unwrap_or(B);
        let mut image = self.images[target as usize].take().expect("the block has the operand");
        let (ty, element_count, post) = (image.ty, image.count_elements(), signature.post);
        // An infinity or a NaN in B would meet the zeros of A, and hide every other element of its column.
        let allows_corners = addend.is_some() || signature.depth == 1;
        let first_index = if is_single { rng.gen_u32_below(element_count) } else { 0 };
        for index in first_index..if is_single { first_index + 1 } else { element_count.min(512) } {
            let position = image.get_position(index);
            let get_word =
                |operand| self.get_image(operand).get_element(ElementPosition { row: 0, ..position });
            let multiplier = match post.get_conversion() {
                _ if post.relu_mode >= 2 && get_word(Slope) != 0 && rng.gen_bool(50) => {
                    decode_slope(get_word(Slope))
                }
                Some(conversion) if conversion.quant_source != ParameterSource::None => {
                    decode_multiplier(conversion.method, get_word(Quant))
                }
                _ => 1.0,
            };
            // The clamp before an offset is at twice the range of D.
            let multiplier = if rng.gen_bool(12) { multiplier / 2.0 } else { multiplier };
            let element = match rng.gen_u32_below(16) {
                0..3 if allows_corners => gen_corner_value(rng, ty),
                3 if allows_corners => {
                    from_f64(ty, rng.choose_item(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0]))
                }
                _ => ResultTarget::Quantize(signature.get_result_type(), multiplier)
                    .gen_operand(rng, ty, [0; 2]),
            };
            if allows_corners || to_f64(ty, element).is_finite() {
                image.set_element(position, element);
            }
        }
        self.images[target as usize] = Some(image);
    }
}
