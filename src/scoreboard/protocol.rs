//! The rules of the port contract that need no model.

use super::unknown::report_unknown_bit;
use super::{CheckResult, Mismatch, MismatchField};
use crate::protocol::{ContractVersion, ProtocolViolation};

/// Checks the value of `contract_o` against the version that the DUT's ports have.
pub fn check_contract(expected: ContractVersion, actual: u8) -> CheckResult {
    if actual == expected.to_code() {
        return Ok(());
    }
    Err(Mismatch::new(MismatchField::Handshake, expected.to_code(), actual).with_location(None, "contract_o"))
}

/// Returns the mismatch for `violation`.
#[cold]
pub fn report_violation(violation: ProtocolViolation<'_>) -> Box<Mismatch> {
    match violation {
        ProtocolViolation::UnknownBit { pe, port } => report_unknown_bit(pe, port),
        ProtocolViolation::UnstablePayload { pe, port } => {
            let expected = "valid and its payload to hold until ready";
            Mismatch::new(MismatchField::Handshake, expected, "a change while stalled")
                .with_location(pe, port)
        }
        ProtocolViolation::ProbeWithoutLength(pe) => {
            Mismatch::new(MismatchField::Handshake, "no probe, since the DUT has no mem_req_len_o", "a probe")
                .with_location(Some(pe), "mem_req_op_o")
        }
        ProtocolViolation::ValidWaitsForReady(port) => {
            let actual = format!("valid stayed low until {port} was high");
            Mismatch::new(MismatchField::Handshake, "valid not to wait for ready", actual)
                .with_location(None, port)
        }
        ProtocolViolation::Timeout { expected, actual } => {
            Mismatch::new(MismatchField::Hang, expected, actual)
        }
    }
}

/// Returns the mismatch for `peek_rsp_valid_o` being high with no outstanding request from an earlier cycle.
#[cold]
pub fn report_unexpected_read_back_response() -> Box<Mismatch> {
    Mismatch::new(
        MismatchField::Handshake,
        "no response, since no read-back request is outstanding",
        "a response",
    )
    .with_location(None, "peek_rsp_valid_o")
}
