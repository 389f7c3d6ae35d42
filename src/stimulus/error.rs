//! The error of invalid stimulus options.

use super::MemoryWindow;
use super::address_space::{MIN_MAIN_WINDOW_BYTES, WINDOW_ALIGNMENT_BYTES};
use crate::protocol::MIN_ADDRESS_BITS;

/// The error returned for [`Options`](super::Options) that cannot be parsed, or from which no test can be
/// generated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionsError {
    /// The TOML document is malformed, or has an unknown key or a value of the wrong type.
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    /// A list has an entry that is not an operation, type or layout.
    #[error("unknown name `{name}` in `{key}`")]
    UnknownName {
        /// The option that holds the list.
        key: &'static str,
        /// The unknown entry.
        name: String,
    },
    /// A size limit is not a tile size.
    #[error("`{key}` is {bytes}, but must be a power of two from 128 to 262144")]
    InvalidSize {
        /// The option that holds the limit.
        key: &'static str,
        /// The value of the option.
        bytes: u32,
    },
    /// The size limits exclude every Local tile.
    #[error("`min_bytes` must be at most `max_bytes` and 65536, the maximum Local tile size")]
    EmptySizeRange,
    /// `layouts` excludes ND.
    #[error("`layouts` must include ND, which is the layout of memory")]
    MissingNdLayout,
    /// `fault_rate` is out of range.
    #[error("`fault_rate` is {0}, but must be from 0 to 1")]
    InvalidFaultRate(f64),
    /// `blocks` is out of range.
    #[error("`blocks` is {0}, but must be from 1 to 10000")]
    InvalidBlockCount(u32),
    /// `address_bits` is out of range.
    #[error("`address_bits` is {0}, but must be from {MIN_ADDRESS_BITS} to 64")]
    InvalidAddressBits(u32),
    /// A memory window is empty or not aligned.
    #[error(
        "`memory_windows` has {0}, but a base and a nonzero size must be multiples of {WINDOW_ALIGNMENT_BYTES}"
    )]
    MisalignedWindow(MemoryWindow),
    /// A memory window overlaps one with a lower base.
    #[error("`memory_windows` has {0}, which overlaps another window")]
    OverlappingWindow(MemoryWindow),
    /// A memory window ends above the highest address.
    #[error("`memory_windows` has {window}, which {address_bits}-bit addresses cannot reach")]
    WindowOutOfRange {
        /// The window.
        window: MemoryWindow,
        /// The width of an address.
        address_bits: u32,
    },
    /// No memory window holds the largest transfers.
    #[error("`memory_windows` must have a window of at least {} MiB", MIN_MAIN_WINDOW_BYTES >> 20)]
    SmallWindows,
    /// `inexact` lists the named transfer.
    #[error("`inexact` lists {0}, but a transfer is always exact")]
    InexactTransfer(&'static str),
    /// A weight is out of range.
    #[error("the weight of `{name}` is {weight}, but must be from 0 to 1e9")]
    InvalidWeight {
        /// The key in `weights`.
        name: String,
        /// The value of the key.
        weight: f64,
    },
    /// `weights` has an unknown key.
    #[error("`weights` key `{0}` is not an operation, type or size")]
    UnknownWeightKey(String),
    /// The other options prevent every legal block of a listed operation.
    #[error("{operation} needs {requirement}")]
    UnusableOperation {
        /// The operation's mnemonic.
        operation: &'static str,
        /// A description of what the options must allow.
        requirement: &'static str,
    },
    /// `operations` names an operation of an optional unit that the DUT does not have.
    #[error("{operation} needs the {unit} unit, which the DUT does not have or `units` leaves out")]
    AbsentUnit {
        /// The operation's mnemonic.
        operation: &'static str,
        /// The name of the unit.
        unit: String,
    },
    /// The options allow no block.
    #[error("no allowed operation has an allowed type and a weight above 0")]
    NoUsableOperation,
}
