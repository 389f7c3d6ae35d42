//! Maps byte offsets to line numbers.

/// Converts ascending byte offsets into line numbers. A line ends with LF, CRLF or CR.
pub struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: u64,
}

impl<'a> LineCounter<'a> {
    /// Creates a counter at offset 0 of `text`, which is on line `first_line`.
    pub fn new(text: &'a [u8], first_line: u64) -> Self {
        Self { text, offset: 0, line: first_line }
    }

    /// Advances to `offset` and returns its line number.
    pub fn advance_to(&mut self, offset: usize) -> u64 {
        let byte_pairs =
            self.text[self.offset..offset].iter().zip(self.text.get(self.offset + 1..).unwrap_or(&[]));
        let line_ends =
            byte_pairs.map(|(&byte, &next)| u64::from((byte == b'\n') | (byte == b'\r') & (next != b'\n')));
        self.line += line_ends.sum::<u64>();
        self.offset = offset;
        self.line
    }
}
