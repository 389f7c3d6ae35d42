//! The parent's handle of one worker process. A test passes only on the worker's completion record; a worker
//! that crashes or times out fails its test, and is replaced.

use super::channel::{self, WorkerMessage};
use super::{Failure, RunSetup, TestJob, TestReport, Verdict};
use crate::interrupt::{self, ChildGroup};
use anyhow::{Context, Result, bail};
use pto_cosim::scoreboard::{Mismatch, MismatchField};
use std::io::{self, BufReader, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The minimum timeout for loading the DUT library, which may be on a slow file system.
const MIN_STARTUP_TIMEOUT: Duration = Duration::from_secs(60);
/// The exit status of a Rust panic, and that of the tool's own errors.
const TOOL_ERROR_EXIT_CODES: [i32; 2] = [101, 2];

/// Reads from a worker's socket. Fails on a signal or a timeout.
struct WorkerReader {
    socket: UnixStream,
    /// The timeout as a number of polls, so that time spent suspended does not count toward it.
    max_poll_count: u128,
}

impl Read for WorkerReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        for _ in 0..self.max_poll_count {
            interrupt::check_interrupted().map_err(io::Error::other)?;
            match self.socket.read(buffer) {
                Err(error) if [ErrorKind::WouldBlock, ErrorKind::Interrupted].contains(&error.kind()) => {}
                result => return result,
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

struct WorkerProcess {
    child: ChildGroup,
    responses: BufReader<WorkerReader>,
}

impl WorkerProcess {
    fn spawn_worker(setup: &RunSetup) -> Result<Self> {
        let (socket, child_socket) = UnixStream::pair()?;
        // `/proc/self/exe` refers to the running binary even after that has been replaced on disk.
        let program =
            if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let child = ChildGroup::spawn(
            Command::new(program).arg0("pto-cosim").arg("worker").stdin(OwnedFd::from(child_socket)),
        )?;
        socket.set_read_timeout(Some(POLL_INTERVAL))?;
        channel::send_message(&socket, &serde_json::to_string(setup)?)?;
        let count_polls = |timeout: Duration| timeout.as_millis().div_ceil(POLL_INTERVAL.as_millis());
        let startup_timeout = setup.timeout.max(MIN_STARTUP_TIMEOUT);
        let responses = BufReader::new(WorkerReader { socket, max_poll_count: count_polls(startup_timeout) });
        let mut process = Self { child, responses };
        process.wait_for_startup(setup, startup_timeout)?;
        process.responses.get_mut().max_poll_count = count_polls(setup.timeout);
        Ok(process)
    }

    /// Waits until the worker has loaded the DUT library. If it cannot, no test can run.
    fn wait_for_startup(&mut self, setup: &RunSetup, timeout: Duration) -> Result<()> {
        let message = channel::receive_message(&mut self.responses);
        interrupt::check_interrupted()?;
        let cause = match message {
            Ok(WorkerMessage::Started(None)) => return Ok(()),
            Ok(WorkerMessage::Started(Some(error))) => bail!("{error}"),
            Ok(_) => "the worker sent a message out of order".to_owned(),
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                format!("the worker was not ready after {timeout:?} (--timeout raises the limit)")
            }
            Err(error) if error.kind() == ErrorKind::Other => error.to_string(),
            Err(_) => format!("the worker exited ({})", self.child.wait()?),
        };
        match &setup.dut {
            Some(built) => bail!("{cause} while loading {}", built.library.display()),
            None => bail!("{cause}"),
        }
    }

    fn run_job(&mut self, job: &TestJob) -> io::Result<TestReport> {
        channel::send_message(&self.responses.get_ref().socket, job)?;
        loop {
            if let WorkerMessage::Done(report) = channel::receive_message(&mut self.responses)? {
                return Ok(*report);
            }
        }
    }
}

/// A worker process, which is started on first use. Use a `Worker` from one thread only.
pub struct Worker<'a> {
    setup: &'a RunSetup,
    process: Option<WorkerProcess>,
}

impl<'a> Worker<'a> {
    pub fn new(setup: &'a RunSetup) -> Self {
        Self { setup, process: None }
    }

    /// Runs one test. Fails on a signal, if no process can start and load the DUT library, or if a file that
    /// the DUT reads is missing or has changed.
    pub fn run_job(&mut self, job: &TestJob) -> Result<TestReport> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => WorkerProcess::spawn_worker(self.setup).context("cannot start a worker")?,
        };
        let error = match process.run_job(job) {
            Ok(report) => {
                if let Some(error) = report.observations.error {
                    bail!(error);
                }
                self.process = Some(process);
                return Ok(report);
            }
            Err(error) => error,
        };
        interrupt::check_interrupted()?;
        let verdict = match error.kind() {
            ErrorKind::TimedOut => {
                let timeout_message =
                    format!("no heartbeat for {:?} (--timeout raises the limit)", self.setup.timeout);
                self.report_dut_failure(MismatchField::Spin, "each evaluation to end", timeout_message)
            }
            ErrorKind::Other => {
                Verdict::Error(format!("a message to or from the worker was malformed: {error}"))
            }
            _ => self.classify_exit_status(process.child.wait()?),
        };
        Ok(TestReport::new(job, verdict))
    }

    fn classify_exit_status(&self, status: ExitStatus) -> Verdict {
        let external_signals = [libc::SIGKILL, libc::SIGTERM, libc::SIGINT, libc::SIGHUP];
        if status.signal().is_some_and(|signal| external_signals.contains(&signal))
            || status.code().is_some_and(|code| TOOL_ERROR_EXIT_CODES.contains(&code))
        {
            return Verdict::Error(format!("the worker ended ({status})"));
        }
        self.report_dut_failure(
            MismatchField::Crash,
            "the simulation to reach the end of the test",
            format!("the worker terminated ({status})"),
        )
    }

    fn report_dut_failure(&self, field: MismatchField, expected: &str, actual: String) -> Verdict {
        if self.setup.dut.is_none() {
            return Verdict::Error(format!("the worker failed: {actual}"));
        }
        Verdict::Failed(Box::new(Failure::from_mismatch(*Mismatch::new(field, expected, actual))))
    }
}
