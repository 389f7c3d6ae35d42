//! The location of one test in its file.

use super::builder::TestBuilder;
use super::dialect::CsvDialect;
use super::error::Error;
use super::framing::FileRevision;
use super::test::Test;
use crate::text::quote_input;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::PathBuf;

/// The location of one test, with the context needed to parse it without the rest of its file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestEntry {
    /// The test's name.
    pub name: String,
    /// The path of the test's file.
    pub path: PathBuf,
    /// The test's first line, counted from 1.
    pub line: u64,
    /// The test's byte range within the file.
    pub span: Range<usize>,
    pub(super) syntax: FileSyntax,
    /// `None` if the file has no `format` row, which the tool always writes.
    pub(super) file_revision: Option<FileRevision>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum FileSyntax {
    Table(CsvDialect),
    /// Assembly. `prelude` is the text before the first test, and is prepended to every test.
    Assembly {
        prelude: String,
    },
}

impl TestEntry {
    /// Returns this entry's test with the rows in `builder`, or an error if no row is an `insn`.
    pub(super) fn finish_test(&self, mut builder: TestBuilder) -> Result<Test, Error> {
        let model_profile = builder.model_profile.take().unwrap_or_default();
        let Some((rows, timing_config)) = builder.finish() else {
            let cause = format!("test {} has no `insn`, so it sends no command", quote_input(&self.name));
            return Err(Error::at_line(&self.path, self.line, cause));
        };
        let mut test = Test {
            name: self.name.clone(),
            path: self.path.clone(),
            file_revision: self.file_revision,
            timing_config,
            model_profile,
            rows,
        };
        test.infer_disabled_units();
        Ok(test)
    }
}
