//! The host's floating-point environment: rounding mode, flush-to-zero, denormals-are-zero, trap enables
//! and exception flags.
//!
//! The arithmetic and the generator use host floats, and require the IEEE 754 default environment. Foreign
//! code on the same thread, such as a DPI file or a host simulator, may select another one.

use std::hint::black_box;

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    /// MXCSR. Rust and the C math library do not use the x87 unit for `f32` or `f64`.
    pub type State = u32;
    /// Round to nearest even, with every exception masked.
    const DEFAULT_CONTROL: State = 0x1f80;
    const EXCEPTION_FLAGS: State = 0x3f;

    #[inline]
    pub fn with_default_control(state: State) -> State {
        state & EXCEPTION_FLAGS | DEFAULT_CONTROL
    }

    #[inline]
    pub fn read() -> State {
        let mut state = 0;
        // SAFETY: the instruction only writes `state`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut state, options(nostack, preserves_flags)) };
        state
    }

    #[inline]
    pub fn write(state: State) {
        // SAFETY: `state` is the default or a value that the thread had, so no reserved bit is set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const state, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    /// FPCR, whose default is zero, and FPSR, which has the exception flags.
    pub type State = (u64, u64);

    #[inline]
    pub fn with_default_control((_, status): State) -> State {
        (0, status)
    }

    #[inline]
    pub fn read() -> State {
        let (control, status);
        // SAFETY: both registers are readable in user mode.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack)) };
        (control, status)
    }

    #[inline]
    pub fn write((control, status): State) {
        // SAFETY: each value is the default or one that the thread had.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status, options(nostack)) };
    }
}

/// On other architectures, the caller must keep the default environment.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type State = u8;

    pub fn with_default_control(state: State) -> State {
        state
    }

    pub fn read() -> State {
        0
    }

    pub fn write(_: State) {}
}

/// The environment that the caller of [`with_default_environment`] had. Dropping it restores that.
#[derive(Debug)]
pub struct CallerEnvironment(register::State);

impl CallerEnvironment {
    /// Calls `function` in the caller's environment, saves its changes to that environment, and returns to
    /// the default one. `function` is foreign code, or Rust that computes nothing with host floats.
    #[inline]
    pub fn call<T>(&mut self, function: impl FnOnce() -> T) -> T {
        self.restore();
        let result = call_opaque(function);
        self.0 = select_default();
        result
    }

    #[inline]
    fn restore(&self) {
        // Writing the register costs much more than reading it.
        if register::read() != self.0 {
            register::write(self.0);
        }
    }
}

impl Drop for CallerEnvironment {
    #[inline]
    fn drop(&mut self) {
        self.restore();
    }
}

/// Selects the default environment, and returns the previous one.
#[inline]
fn select_default() -> register::State {
    let previous = register::read();
    let default = register::with_default_control(previous);
    if default != previous {
        register::write(default);
    }
    previous
}

/// The compiler assumes one environment, so it could move inlined arithmetic across a register write.
#[inline(never)]
fn call_opaque<T>(function: impl FnOnce() -> T) -> T {
    black_box(black_box(function)())
}

/// Calls `function` in the default floating-point environment. Afterwards, even after a panic, the thread
/// has its previous environment, including the exception flags.
#[inline]
pub fn with_default_environment<T>(function: impl FnOnce(&mut CallerEnvironment) -> T) -> T {
    let mut caller = CallerEnvironment(select_default());
    call_opaque(|| function(&mut caller))
}
