//! The outputs of a run: the output directory, the result files and the terminal summary.

mod aggregator;
mod choices;
mod code_coverage;
pub mod console;
mod filters;
pub mod html;
mod junit;
mod output_directory;
mod results;

pub use aggregator::{ResultAggregator, read_coverage, read_test_log};
pub use choices::ChoiceSummary;
pub use output_directory::{OutputDirectory, sanitize_file_name};
pub use results::{DesignIdentity, ExcludedTests, Results, RunIdentity};
