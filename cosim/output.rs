//! Standard output and standard error. `println!` and `eprintln!` panic when their stream is a full disk or
//! a closed pipe, so the binary denies them.

use anyhow::{Context, Result};
use std::io::{self, BufWriter, ErrorKind, Write};

/// Prints a line to standard error, with the arguments of `eprintln!`. A write error is ignored: there is no
/// stream left to report it on, and it must not change the exit status.
macro_rules! print_diagnostic {
    ($($argument:tt)*) => {{
        let line = format!($($argument)*) + "\n";
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}

/// Calls `write` with buffered standard output, for a command whose result is what it prints. A reader that
/// closes the pipe early, as `head` does, is not an error. Any other write error is.
pub fn write_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}
