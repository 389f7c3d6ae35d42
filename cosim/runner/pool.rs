//! Distributes tests over worker processes.

use super::{RunSetup, TestJob, TestReport, Worker};
use anyhow::Result;
use std::sync::Mutex;

/// Runs `jobs` on `worker_count` processes, and calls `record_report` serially with each report as it
/// arrives. The first error, from `record_report` or a signal, stops the run.
pub fn run_jobs(
    setup: &RunSetup,
    worker_count: usize,
    jobs: impl Iterator<Item = Result<TestJob>> + Send,
    record_report: impl FnMut(TestJob, TestReport) -> Result<()> + Send,
) -> Result<()> {
    let (queue, record_report) = (Mutex::new(Some(jobs)), Mutex::new(record_report));
    let queue = || queue.lock().expect("fetching a job does not panic");
    let next_job = || queue().as_mut().and_then(Iterator::next);
    let run_worker = || {
        let mut worker = Worker::new(setup);
        let outcome = std::iter::from_fn(next_job).try_for_each(|job| {
            let job = job?;
            let report = worker.run_job(&job)?;
            record_report.lock().expect("recording does not panic")(job, report)
        });
        outcome.inspect_err(|_| *queue() = None)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..worker_count).map(|_| scope.spawn(run_worker)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a worker's thread does not panic"))
    })
}
