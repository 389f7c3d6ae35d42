//! The size limits of vector files.

/// The maximum length of one line of a file, in bytes.
pub const MAX_LINE_BYTES: usize = 4 << 20;
/// The maximum text size of one test in bytes, after assembly macros and ranges are expanded.
pub const MAX_TEST_BYTES: usize = 256 << 20;
/// The maximum number of rows in one test.
pub const MAX_TEST_ROWS: usize = 4 << 20;
/// The maximum length of a test name, in bytes.
pub const MAX_NAME_BYTES: usize = 200;
