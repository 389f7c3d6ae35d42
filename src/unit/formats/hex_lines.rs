//! The formats that have one case of a given function on each line: its operands, result and flags in
//! hexadecimal.

use super::{ReadError, ReadErrorCause, parse_digits, push_digits};
use crate::isa::{DataType, Flags};
use crate::text::BYTE_ORDER_MARK;
use crate::unit::{Case, ElementFunction, Evaluator, Outcome, ValueType};
use std::io::{self, BufRead, Read, Write};

const MAX_LINE_BYTES: usize = 1 << 16;
const FLAGS_TYPE: ValueType = ValueType::Element(DataType::U8);
const FLAG_COUNT: u32 = Flags::NAMES.len() as u32;

/// The layout of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HexFormat {
    /// Spaces separate the fields, as in Berkeley TestFloat.
    TestFloat,
    /// The fields form one word for `$readmemh`. Underscores, which Verilog ignores, separate them.
    Readmemh,
}

/// Converts between the model's order of flags and TestFloat's, which has NX in bit 0 and NV in bit 4.
fn reverse_flag_bits(bits: u8) -> u8 {
    bits.reverse_bits() >> (8 - FLAG_COUNT)
}

fn list_field_types(function: ElementFunction) -> Vec<ValueType> {
    [&function.list_operand_types()[..], &[function.get_result_value_type(), FLAGS_TYPE]].concat()
}

/// Writes cases of one function.
#[derive(Debug)]
pub struct HexWriter<W> {
    output: W,
    separator: u8,
    field_types: Vec<ValueType>,
    line: Vec<u8>,
}

impl<W: Write> HexWriter<W> {
    /// Creates a writer. A `$readmemh` file starts with a comment that gives the layout of its words.
    pub fn new(mut output: W, format: HexFormat, function: ElementFunction) -> io::Result<Self> {
        let field_types = list_field_types(function);
        if format == HexFormat::Readmemh {
            let widths: Vec<_> = field_types.iter().map(|ty| (4 * ty.count_digits()).to_string()).collect();
            let widths = widths.join(" + ");
            writeln!(
                output,
                "// {function}: {{operands, result, 3'b0, NV, DZ, OF, UF, NX}} in {widths} bits"
            )?;
        }
        let separator = if format == HexFormat::Readmemh { b'_' } else { b' ' };
        Ok(Self { output, separator, field_types, line: Vec::new() })
    }

    /// Writes one line.
    pub fn write_case(&mut self, operands: &[u64], outcome: Outcome) -> io::Result<()> {
        self.line.clear();
        let outputs = [outcome.result, reverse_flag_bits(outcome.flags.0).into()];
        for (&ty, &bits) in self.field_types.iter().zip(operands.iter().chain(&outputs)) {
            push_digits(&mut self.line, ty, bits);
            self.line.push(self.separator);
        }
        self.line.pop();
        self.line.push(b'\n');
        self.output.write_all(&self.line)
    }
}

/// Iterates over the cases of one function, each with its line number. Skips blank lines and `//` comments.
#[derive(Debug)]
pub struct HexReader<'a, R> {
    input: R,
    format: HexFormat,
    evaluator: &'a Evaluator,
    field_types: Vec<ValueType>,
    line: Vec<u8>,
    line_number: u64,
}

impl<'a, R: BufRead> HexReader<'a, R> {
    /// Creates a reader of cases of the function of `evaluator`.
    pub fn new(input: R, format: HexFormat, evaluator: &'a Evaluator) -> Self {
        let field_types = list_field_types(evaluator.get_function());
        Self { input, format, evaluator, field_types, line: Vec::new(), line_number: 0 }
    }

    fn read_case(&mut self) -> Result<Option<Case>, ReadErrorCause> {
        loop {
            self.line.clear();
            self.line_number += 1;
            match self.input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut self.line)? {
                0 => return Ok(None),
                length if length > MAX_LINE_BYTES => return Err(ReadErrorCause::LongLine(MAX_LINE_BYTES)),
                _ => {}
            }
            let line = std::str::from_utf8(&self.line).map_err(|_| ReadErrorCause::NotText)?;
            if line.trim_end().contains('\r') {
                return Err(ReadErrorCause::CarriageReturn);
            }
            let text = line.trim_start_matches(BYTE_ORDER_MARK).split("//").next().unwrap_or_default().trim();
            // `$writememh` may write the address of the next word.
            let text = match text.strip_prefix('@') {
                Some(rest) if self.format == HexFormat::Readmemh => {
                    rest.trim_start_matches(|c: char| c.is_ascii_hexdigit()).trim_start()
                }
                _ => text,
            };
            if !text.is_empty() {
                return self.parse_case(text).map(Some);
            }
        }
    }

    fn parse_case(&self, text: &str) -> Result<Case, ReadErrorCause> {
        let word;
        let fields: Vec<_> = match self.format {
            HexFormat::TestFloat => text.split_ascii_whitespace().collect(),
            HexFormat::Readmemh => {
                word = text.replace('_', "");
                let expected = self.field_types.iter().map(|ty| ty.count_digits()).sum();
                if word.len() != expected || !word.is_ascii() {
                    return Err(ReadErrorCause::DigitCount { expected, text: text.into() });
                }
                let take_field = |rest: &mut usize, ty: &ValueType| {
                    *rest += ty.count_digits();
                    Some(&word[*rest - ty.count_digits()..*rest])
                };
                self.field_types.iter().scan(0, take_field).collect()
            }
        };
        if fields.len() != self.field_types.len() {
            return Err(ReadErrorCause::FieldCount {
                expected: self.field_types.len(),
                actual: fields.len(),
            });
        }
        let mut values = Vec::with_capacity(fields.len());
        for (index, (&field, ty)) in fields.iter().zip(&self.field_types).enumerate() {
            if field.len() != ty.count_digits() {
                return Err(ReadErrorCause::DigitCount { expected: ty.count_digits(), text: field.into() });
            }
            values.push(parse_digits(
                field,
                if index + 1 == fields.len() { FLAG_COUNT } else { ty.get_bit_width() },
            )?);
        }
        let operand_count = self.evaluator.count_operands();
        let flags = Flags(reverse_flag_bits(values[operand_count + 1] as u8));
        let outcome = Some(Outcome { result: values[operand_count], flags });
        values.truncate(operand_count);
        if !self.evaluator.are_operands_legal(&values) {
            return Err(ReadErrorCause::IllegalOperands);
        }
        Ok(Case { function: self.evaluator.get_function(), operands: values, outcome })
    }
}

impl<R: BufRead> Iterator for HexReader<'_, R> {
    type Item = Result<(u64, Case), ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let (case, line) = (self.read_case().transpose()?, self.line_number);
        Some(case.map(|case| (line, case)).map_err(|cause| ReadError { line, cause }))
    }
}
