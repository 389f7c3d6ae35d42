//! The dot product of a matrix unit: an accumulator plus the products of two vectors.

use super::values::ValueGenerator;
use super::{Evaluator, Outcome};
use crate::isa::{DataType, Flags, MatrixForm};
use crate::numeric::matrix::{Accumulation, MatrixInput, MatrixProduct};
use crate::numeric::{NumericOptions, ValueKind, classify_element};
use rand::{Rng, RngExt};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::fmt::{self, Display};
use std::rc::Rc;

/// The maximum number of products in one case.
pub const MAX_DOT_LENGTH: u8 = 64;
/// The form whose types and `[model]` choices a dot product has.
pub(super) const DOT_FORM: MatrixForm = MatrixForm::ALL[0];

/// The parameters in the name of a dot product, such as `TMATMUL.K4` or `TMATMUL.K4.E5M2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DotProduct {
    /// The number of products.
    pub length: u8,
    /// The type of the right vector, if it is not that of the left.
    pub right_type: Option<DataType>,
}

impl DotProduct {
    /// Parses what follows `TMATMUL.`.
    pub(super) fn parse_suffix(suffix: &str) -> Option<Self> {
        let (length, type_name) = suffix.split_once('.').map_or((suffix, None), |(k, name)| (k, Some(name)));
        let length = length.strip_prefix(['K', 'k'])?.parse().ok()?;
        let right_type = match type_name {
            Some(name) => {
                Some(DataType::from_name(name).filter(|&ty| DOT_FORM.get_legal_types().contains(ty))?)
            }
            None => None,
        };
        (1..=MAX_DOT_LENGTH).contains(&length).then_some(Self { length, right_type })
    }

    /// Returns the outcome for `operands`: the left vector, of `left_type`, then the right, then the accumulator.
    pub(super) fn compute_outcome(
        self,
        left_type: DataType,
        (options, accumulation): (NumericOptions, Accumulation),
        operands: &[u64],
    ) -> Outcome {
        let (depth, right_type) = (usize::from(self.length), self.right_type.unwrap_or(left_type));
        let [left, right] = [(left_type, 0), (right_type, depth)]
            .map(|(ty, start)| pack_elements(ty, &operands[start..][..depth]));
        let product = MatrixProduct {
            rows: 1,
            columns: 1,
            depth,
            a: MatrixInput { ty: left_type, elements: &left, scales: None },
            b: MatrixInput { ty: right_type, elements: &right, scales: None },
            c: Some(&(operands[2 * depth] as u32).to_le_bytes()),
            c_scales: None,
            bias: None,
        };
        let mut flags = Flags::NONE;
        Outcome { result: product.accumulate(options, accumulation, &mut flags)[0].into(), flags }
    }
}

impl Display for DotProduct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.K{}", DOT_FORM.get_name(), self.length)?;
        self.right_type.iter().try_for_each(|ty| write!(f, ".{ty}"))
    }
}

fn pack_elements(ty: DataType, elements: &[u64]) -> Vec<u8> {
    match ty.get_bit_width() as usize / 8 {
        0 => elements
            .chunks(2)
            .map(|pair| pair.iter().rev().fold(0, |byte, &bits| byte << 4 | bits as u8))
            .collect(),
        size => elements.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect(),
    }
}

/// Returns a random case of the dot product of `evaluator`. Independent operands would make most long products
/// NaN, and would rarely cancel or tie, so the products and the accumulator are correlated.
pub(super) fn gen_dot_case(
    evaluator: &Evaluator,
    values: &[Rc<ValueGenerator>],
    rng: &mut Xoshiro256PlusPlus,
) -> Vec<u64> {
    let (types, length) = (evaluator.get_operand_types(), values.len() / 2);
    let (is_finite, zero_percent) = (rng.random_ratio(7, 8), [0, 0, 50, 90][rng.random_range(0..4)]);
    let mut operands = Vec::with_capacity(values.len());
    for (index, (ty, values)) in types.iter().zip(values).enumerate() {
        let is_accepted = |&bits: &u64| {
            let super::ValueType::Element(ty) = *ty else { return true };
            !is_finite
                || matches!(
                    classify_element(ty, bits).kind,
                    ValueKind::Zero | ValueKind::Subnormal | ValueKind::Normal
                )
        };
        let is_zero = index < length && rng.random_ratio(zero_percent, 100);
        let mut candidates = std::iter::repeat_with(|| values.gen_value(rng.next_u64(), rng));
        operands.push(if is_zero { 0 } else { candidates.find(is_accepted).unwrap_or_default() });
    }
    if !types[0].is_float() {
        return operands;
    }
    let [first, second] = [(); 2].map(|()| rng.random_range(0..length));
    if first != second && rng.random_ratio(1, 4) {
        operands[second] = operands[first] ^ 1 << types[0].get_used_mask().ilog2();
        operands[length + second] = operands[length + first];
    }
    if rng.random_ratio(3, 4) {
        // The accumulator cancels the sum, or has its last bit near the sum's first.
        let independent_bits = std::mem::take(&mut operands[2 * length]) as u32;
        let sum = evaluator.compute_outcome(&operands).result as u32;
        let (exponent_step, random_mask) = match rng.random_range(0..4) {
            0 => (0, 0x8000_0003),
            1 => (rng.random_range(22..=26), 0x807f_ffff),
            _ => (rng.random_range(-26..=26), 0x807f_ffff),
        };
        let exponent = (sum >> 23 & 0xff).saturating_add_signed(exponent_step).min(254);
        operands[2 * length] = ((sum & 0x807f_ffff | exponent << 23) ^ independent_bits & random_mask).into();
    }
    operands
}
