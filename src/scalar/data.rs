//! The arrays that are a program's inputs and expected outputs.

use super::error::{ProgramError, ensure_input};
use crate::isa::DataType;
use crate::model::MEMORY_LIMIT_BYTES;
use crate::numeric::{describe, from_f64, to_f64};
use crate::text::quote_input;
use rand::Rng;
use serde::{Deserialize, Serialize};
use std::path::Path;

const NPY_MAGIC: &[u8] = b"\x93NUMPY";

/// The contents of a raw file or a `.npy` file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Array {
    /// The elements, in little-endian order.
    pub bytes: Vec<u8>,
    /// The element type, if the file states one that the ISA has.
    pub element_type: Option<DataType>,
}

impl Array {
    /// Parses `bytes`, the contents of `path`.
    pub fn load(path: &Path, bytes: Vec<u8>) -> Result<Self, ProgramError> {
        let is_npy = bytes.starts_with(NPY_MAGIC)
            || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"));
        let array = if is_npy {
            parse_npy(&bytes).map_err(|error| error.add_context(path.display()))?
        } else {
            Self { bytes, element_type: None }
        };
        ensure_input!(!array.bytes.is_empty(), "{}: the file has no data", path.display());
        Ok(array)
    }

    /// Describes how `actual` differs, if it does. A float matches within `tolerance * (1 + |expected|)`.
    pub(super) fn find_difference(&self, actual: &[u8], tolerance: f64) -> Option<String> {
        let ty = self.element_type.unwrap_or(DataType::U8);
        let size = ty.get_bit_width() as usize / 8;
        let decode = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let is_close = |expected, actual| {
            let (expected, actual) = (to_f64(ty, expected), to_f64(ty, actual));
            expected.is_finite() && (expected - actual).abs() <= tolerance * (1.0 + expected.abs())
                || expected.is_nan() && actual.is_nan()
        };
        let pairs = self.bytes.chunks(size).map(decode).zip(actual.chunks(size).map(decode)).enumerate();
        let mut differences = pairs.filter(|&(_, (expected, actual))| {
            expected != actual && !(tolerance > 0.0 && ty.is_float() && is_close(expected, actual))
        });
        let (index, (expected, actual)) = differences.next()?;
        Some(format!(
            "{} of {} {} elements differ; at index {index}, expected {} ({expected:#x}) and found {} ({actual:#x})",
            differences.count() + 1,
            self.bytes.len() / size,
            ty.name(),
            describe(ty, expected),
            describe(ty, actual)
        ))
    }
}

fn parse_npy(file: &[u8]) -> Result<Array, ProgramError> {
    let split_file = || {
        let (length, rest) = match file.strip_prefix(NPY_MAGIC)? {
            [1, _, low, high, rest @ ..] => (u32::from_le_bytes([*low, *high, 0, 0]), rest),
            [2 | 3, _, rest @ ..] => {
                rest.split_first_chunk().map(|(length, rest)| (u32::from_le_bytes(*length), rest))?
            }
            _ => return None,
        };
        let (header, bytes) = rest.split_at_checked(length as usize)?;
        let header = str::from_utf8(header).ok()?;
        let find_value = |key: &str| Some(header.split_once(&format!("'{key}':"))?.1.trim_start());
        let shape = find_value("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
        let shape: Vec<usize> =
            shape.filter(|text| !text.is_empty()).map(|text| text.parse().ok()).collect::<Option<_>>()?;
        let descriptor = find_value("descr")?.strip_prefix('\'')?.split_once('\'')?.0;
        Some((descriptor, find_value("fortran_order")?.starts_with("True"), shape, bytes))
    };
    let (descriptor, is_fortran_order, shape, bytes) = split_file()
        .ok_or_else(|| ProgramError::from_input("the file has no .npy header of a plain array"))?;
    ensure_input!(
        !is_fortran_order || shape.iter().filter(|&&length| length > 1).count() < 2,
        "the array is in Fortran order; save numpy.ascontiguousarray(array)"
    );
    let (kind, size) = match *descriptor.as_bytes() {
        [b'<' | b'|', kind @ (b'f' | b'i' | b'u' | b'b' | b'V'), size @ (b'1' | b'2' | b'4' | b'8')] => {
            (kind, usize::from(size - b'0'))
        }
        _ => {
            return Err(ProgramError::from_input(format_args!(
                "the dtype {} is not a little-endian number",
                quote_input(descriptor)
            )));
        }
    };
    ensure_input!(
        shape.iter().try_fold(size, |total, &length| total.checked_mul(length)) == Some(bytes.len()),
        "the file has {} bytes of data, which is not the size of shape {shape:?} with dtype {descriptor}",
        bytes.len()
    );
    let prefix = match kind {
        b'f' => "FP",
        b'i' => "S",
        _ => "U",
    };
    Ok(Array { bytes: bytes.to_vec(), element_type: DataType::from_name(&format!("{prefix}{}", 8 * size)) })
}

/// An array of uniformly distributed elements, written `TYPE:COUNT[:MIN..MAX]`. The default range is `-1.0..1.0`
/// for a float type, and all values for an integer type. If both bounds are integers, so are the elements.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RandomArray {
    element_type: DataType,
    count: usize,
    bounds: Option<(f64, f64)>,
    is_integral: bool,
}

impl std::str::FromStr for RandomArray {
    type Err = ProgramError;

    fn from_str(text: &str) -> Result<Self, ProgramError> {
        let parse_array = || {
            let mut parts = text.splitn(3, ':');
            let element_type = DataType::from_name(parts.next()?)?;
            let count =
                parts.next()?.parse().ok().filter(|count| (1..=MEMORY_LIMIT_BYTES / 8).contains(count))?;
            let Some(range) = parts.next().or(element_type.is_float().then_some("-1.0..1.0")) else {
                return Some(Self { element_type, count, bounds: None, is_integral: true });
            };
            let (low, high) = range.split_once("..")?;
            let is_integral = low.parse::<i64>().is_ok() && high.parse::<i64>().is_ok();
            let (low, high): (f64, f64) = (low.parse().ok()?, high.parse().ok()?);
            (low <= high && (high - low).is_finite()).then_some(Self {
                element_type,
                count,
                bounds: Some((low, high)),
                is_integral,
            })
        };
        parse_array().ok_or_else(|| {
            ProgramError::from_input(format_args!(
                "{} is not TYPE:COUNT[:MIN..MAX], such as FP32:4096:-3..3",
                quote_input(text)
            ))
        })
    }
}

impl RandomArray {
    /// Returns the packed elements.
    pub(super) fn generate_bytes(&self, rng: &mut impl Rng) -> Vec<u8> {
        let width = self.element_type.get_bit_width() as usize;
        let mut bytes = vec![0; (self.count * width).div_ceil(8)];
        for index in 0..self.count {
            let random = rng.next_u64();
            let fraction = (random >> 11) as f64 / (1u64 << 53) as f64;
            let bits = match self.bounds {
                None => random,
                Some((low, high)) if self.is_integral => {
                    from_f64(self.element_type, low + (fraction * (high - low + 1.0)).floor())
                }
                Some((low, high)) => from_f64(self.element_type, low + fraction * (high - low)),
            };
            match width {
                4 => bytes[index / 2] |= (bits as u8 & 15) << (index % 2 * 4),
                _ => {
                    bytes[index * width / 8..][..width / 8].copy_from_slice(&bits.to_le_bytes()[..width / 8])
                }
            }
        }
        bytes
    }
}
