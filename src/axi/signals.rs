//! The values on an AXI port in one cycle. A channel is `Some` while its `VALID` is high.

/// The maximum width of the data bus in bytes.
pub const MAX_DATA_BYTES: usize = 128;

/// The payload of the AW or the AR channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AddressPayload {
    /// `AxID`.
    pub id: u64,
    /// `AxADDR`.
    pub address: u64,
    /// `AxLEN`: the number of beats, less one.
    pub length: u8,
    /// `AxSIZE`: the base-2 logarithm of the bytes in a beat.
    pub size: u8,
    /// `AxBURST`.
    pub burst: u8,
    /// `AxLOCK`: an exclusive access.
    pub lock: bool,
    /// `AxCACHE`.
    pub cache: u8,
    /// `AxPROT`, `AxQOS` and `AxREGION`, which are only checked for stability.
    pub attributes: [u8; 3],
}

/// The payload of the W channel.
#[derive(Clone, Copy, Debug)]
pub struct WriteBeat {
    /// `WDATA`.
    pub data: [u8; MAX_DATA_BYTES],
    /// `WSTRB`, or `None` if the master has no strobes and so writes every active byte lane.
    pub strobes: Option<u128>,
    /// `WLAST`, if the master has it.
    pub last: Option<bool>,
}

/// The signals that a master drives.
#[derive(Clone, Copy, Debug, Default)]
pub struct MasterSignals {
    /// The AW channel.
    pub aw: Option<AddressPayload>,
    /// The W channel.
    pub w: Option<WriteBeat>,
    /// The AR channel.
    pub ar: Option<AddressPayload>,
    /// `BREADY`.
    pub b_ready: bool,
    /// `RREADY`.
    pub r_ready: bool,
}

/// The value of `BRESP` or `RRESP`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    /// OKAY: a normal access succeeded, or an exclusive write failed.
    Okay,
    /// EXOKAY: an exclusive access succeeded.
    ExclusiveOkay,
    /// SLVERR: the address is mapped without the permission that the access needs.
    SlaveError,
    /// DECERR: the address has no permission at all.
    DecodeError,
}

/// The payload of the B channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteResponse {
    /// `BID`.
    pub id: u64,
    /// `BRESP`.
    pub response: Response,
}

/// The payload of the R channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadBeat {
    /// `RID`.
    pub id: u64,
    /// `RDATA`.
    pub data: [u8; MAX_DATA_BYTES],
    /// `RRESP`.
    pub response: Response,
    /// `RLAST`.
    pub last: bool,
}

/// The signals that the slave drives.
#[derive(Clone, Copy, Debug, Default)]
pub struct SlaveSignals<'a> {
    /// `AWREADY`.
    pub aw_ready: bool,
    /// `WREADY`.
    pub w_ready: bool,
    /// `ARREADY`.
    pub ar_ready: bool,
    /// The B channel.
    pub b: Option<&'a WriteResponse>,
    /// The R channel.
    pub r: Option<&'a ReadBeat>,
}
