//! Rewrites the expectations of a vector file from the current model.

mod change;
mod correction;
mod edit;
mod plan;

pub use change::{ChangeCause, ExpectationChange};
pub use correction::Correction;

use super::entry::FileSyntax;
use super::error::Error;
use super::index::index_tests;
use super::test::{RowAction, Test};
use super::writer::Writer;
use plan::MigrationPlan;
use std::path::Path;

/// A vector file with expectations from the current model.
#[derive(Debug)]
pub struct Migration {
    /// The file's new contents.
    pub text: Vec<u8>,
    /// Whether `text` is CSV although the input was assembly. Macros make it impossible to edit the
    /// expectations of an assembly file in place.
    pub is_converted: bool,
    /// The changes, in the order of the input.
    pub changes: Vec<ExpectationChange>,
}

/// Rewrites the expectations in `text` that differ from the model's results, and keeps all other bytes.
///
/// The stimulus is kept, except for a `release` of a tile that is no longer created. `path` names the file in
/// errors, and its extension selects the syntax.
///
/// ```
/// use pto_cosim::vector::{ChangeCause, migrate};
///
/// let text = "test,kind,pe,at,value\nload,insn,,,0xc8011181\nload,flags,,,NX\n";
/// let migration = migrate("load.csv".as_ref(), text.as_bytes())?;
/// assert_eq!(migration.text, text.replace("NX", "none").as_bytes());
/// assert_eq!(migration.changes[0].cause, ChangeCause::Unexplained);
/// # Ok::<(), pto_cosim::vector::Error>(())
/// ```
pub fn migrate(path: &Path, text: &[u8]) -> Result<Migration, Error> {
    let entries = index_tests(path, text)?;
    let parse_tests = || entries.iter().map(|entry| entry.parse(&text[entry.span.clone()]));
    let mut plan = MigrationPlan::default();
    for test in parse_tests() {
        plan.add_test(&test?)?;
    }
    let is_assembly = matches!(entries[0].syntax, FileSyntax::Assembly { .. });
    let is_converted = is_assembly && !plan.changes.is_empty();
    let text = if is_converted {
        let tests: Vec<_> = parse_tests().collect::<Result<_, _>>()?;
        write_tests(&tests).expect("writing to memory does not fail")
    } else if is_assembly {
        text.to_vec()
    } else {
        edit::apply_edits(path, text, &plan.edits)?
    };
    Ok(Migration { text, is_converted, changes: plan.changes })
}

/// Writes `tests` as CSV, with expectations for every commit.
fn write_tests(tests: &[Test]) -> std::io::Result<Vec<u8>> {
    let mut writer = Writer::new(Vec::new())?;
    for test in tests {
        writer.begin_test(&test.name, test.timing_config)?;
        let mut model = test.create_model();
        for row in &test.rows {
            // The plan has accepted the test, so a step fails only if it is a `release` that the plan removes.
            if let RowAction::Step(step, _) = &row.action
                && let Ok(retire) = model.step(step)
            {
                writer.write_step(step, &retire, &model)?;
            }
        }
    }
    writer.finish()
}
