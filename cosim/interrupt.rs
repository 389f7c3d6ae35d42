//! Handling of SIGINT, SIGTERM and SIGHUP, and termination of child process groups.

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once};
use std::time::Duration;

static STOP_REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The error that operations return after a termination signal.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// Installs handlers that set `STOP_REQUESTED`. Before this call, a signal terminates the process.
pub fn defer_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // `nohup` ignores SIGHUP, and a handler would undo that.
        for signal in [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)) {
            signal_hook::flag::register(signal, Arc::clone(&STOP_REQUESTED))
                .expect("these signals can be caught");
        }
    });
}

fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zero is a valid `sigaction`, and with a null new action the call only reads the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Returns [`Interrupted`] if a termination signal has been received.
pub fn check_interrupted() -> Result<(), Interrupted> {
    if STOP_REQUESTED.load(Ordering::Relaxed) { Err(Interrupted) } else { Ok(()) }
}

/// A child process in its own process group. Dropping the value kills the whole group.
#[derive(Debug)]
pub struct ChildGroup(Child);

impl ChildGroup {
    /// Starts `command`. The child is killed if the calling thread ends, even by SIGKILL.
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        defer_signals();
        // SAFETY: `prctl` is async-signal-safe.
        #[cfg(target_os = "linux")]
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        command.process_group(0).spawn().map(Self)
    }

    /// Waits until the child exits or a termination signal is received.
    pub fn wait(&mut self) -> Result<ExitStatus> {
        let mut poll_interval = Duration::from_millis(1);
        loop {
            check_interrupted()?;
            if let Some(status) = self.0.try_wait()? {
                return Ok(status);
            }
            std::thread::sleep(poll_interval);
            poll_interval = (poll_interval * 5 / 4).min(Duration::from_millis(20));
        }
    }
}

impl Drop for ChildGroup {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // SAFETY: the child has not been reaped, so its process group id cannot have been reused.
            unsafe { libc::killpg(self.0.id() as libc::pid_t, libc::SIGKILL) };
            let _ = self.0.wait();
        }
    }
}
