//! Runs tests in worker processes, each in lockstep with the model.

mod channel;
pub mod child;
mod comparison;
pub mod decoder;
mod job;
mod model_choices;
mod pool;
mod result;
mod worker;

pub use comparison::compare_program;
pub use decoder::WordBatch;
pub use job::{RunSetup, TestJob, TestProgram, TestSource};
pub use pool::run_jobs;
pub use result::{Failure, OperationCost, TestReport, TestResult, Verdict};
pub use worker::Worker;
