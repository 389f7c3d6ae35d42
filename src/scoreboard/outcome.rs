//! Compares a retirement's outcome and fault address with the faults that its command may report.

use super::{CheckResult, Mismatch, MismatchField};
use crate::isa::Fault;
use crate::model::Retire;
use crate::protocol::RetirePayload;
use crate::protocol::encoding::{describe_outcome, encode_outcome};

/// Returns the fault that `outcome` encodes if `expected` allows it as an alternative, or else the expected fault.
#[inline]
pub(super) fn select_fault(expected: &Retire, outcome: u8) -> Option<Fault> {
    let Some(alternatives) = &expected.alternative_faults else { return expected.fault };
    alternatives.iter_faults().find(|&fault| encode_outcome(Some(fault)) == outcome).or(expected.fault)
}

/// Checks the outcome of `actual`, and the address of a data fault if the DUT `has_fault_address`.
#[inline]
pub(super) fn check_outcome(
    expected: &Retire,
    actual: &RetirePayload,
    has_fault_address: bool,
) -> CheckResult {
    let fault = select_fault(expected, actual.outcome);
    if encode_outcome(fault) != actual.outcome {
        return Err(report_outcome(expected, actual.outcome));
    }
    let Some(fault) = fault.filter(|fault| has_fault_address && fault.has_address()) else { return Ok(()) };
    let expected_text = match &expected.alternative_faults {
        None if actual.address == expected.address => return Ok(()),
        None => format!("{:#x}", expected.address),
        Some(alternatives) if alternatives.has_address(fault, actual.address) => return Ok(()),
        Some(_) => format!("the address of an element that raises {fault}"),
    };
    Err(Mismatch::new(MismatchField::FaultAddress, expected_text, format!("{:#x}", actual.address)))
}

#[cold]
fn report_outcome(expected: &Retire, outcome: u8) -> Box<Mismatch> {
    let alternatives = expected.alternative_faults.iter().flat_map(|faults| faults.iter_faults().map(Some));
    let faults = [expected.fault].into_iter().chain(alternatives.filter(|&fault| fault != expected.fault));
    let names: Vec<_> = faults.map(|fault| describe_outcome(encode_outcome(fault))).collect();
    Mismatch::new(MismatchField::Outcome, names.join(" or "), describe_outcome(outcome))
}
