//! Tests as files: the CSV vector format, and assembly with data and expectations.
//!
//! [`index_tests`] locates the tests of a file without parsing them, so that each [`TestEntry`] can be parsed
//! by the process that runs it. [`read_tests`] does both. [`Writer`] records a test with the model's results
//! as expectations. `docs/vectors.md` and `docs/assembly.md` describe the formats.

mod assembly;
mod builder;
mod cell;
mod dialect;
mod directive;
mod dump;
mod entry;
mod error;
mod expectation;
mod framing;
mod index;
mod limits;
mod line_counter;
mod migration;
mod misplaced_data;
mod records;
mod rows;
mod table;
mod test;
mod unit_inference;
mod writer;

pub use dump::Dump;
pub use entry::TestEntry;
pub use error::{Error, ErrorKind};
pub use framing::FORMAT_VERSION;
pub use index::{index_tests, parse_assembly, parse_tests, read_tests};
pub use limits::{MAX_LINE_BYTES, MAX_NAME_BYTES, MAX_TEST_BYTES, MAX_TEST_ROWS};
pub use migration::{ChangeCause, Correction, ExpectationChange, Migration, migrate};
pub use table::read_format_row;
pub use test::Test;
pub use writer::Writer;
