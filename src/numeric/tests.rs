//! Tests of values derived from the specification, and of the slice path against the single-element path.

mod bulk;
#[cfg(target_arch = "x86_64")]
mod host;
mod options;
mod values;
