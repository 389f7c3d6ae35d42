//! Small loads that fault or are aborted after a DUT may have reserved their destination.

use super::small_blocks::{VALID_COLUMNS, VALID_ROWS, Workload, begin_block, make_dimension};
use crate::isa::{Command, ControlAttributes, Fault, PES, PeMask, ScalarBinding};
use crate::stimulus::emitter::{BlockPhase, Emitter};

/// The GPRs that a failing load overwrites with its base and its stride.
const FAILING_LOAD_GPRS: [u8; 2] = [22, 23];

/// The outcomes of a failing load: each fault that a commit can raise, and `None` for an abort with no fault.
pub(super) const FAILURES: [Option<Fault>; 7] = [
    None,
    Some(Fault::BundleControl),
    Some(Fault::TileLegality),
    Some(Fault::TileAllocation),
    Some(Fault::DataAlignment),
    Some(Fault::DataPage),
    Some(Fault::BundlePostCommit),
];

/// Sends a TLOAD with the destination `binders` that raises `fault`, and closes the block. A data fault is
/// on `pe` only. With `BundlePostCommit` the load commits. If the constraints exclude `fault`, the block is
/// only aborted.
pub(super) fn send_failing_load(
    emitter: &mut Emitter,
    workload: &Workload,
    fault: Option<Fault>,
    pe: usize,
    binders: &[Command],
) {
    let can_misalign = workload.get_element_bytes() > 1;
    let fault = fault.filter(|&fault| {
        emitter.constraints.fault_rate > 0.0
            && (can_misalign || fault != Fault::DataAlignment)
            && (fault != Fault::DataPage || emitter.model.profile().connection.can_detect_page_fault(false))
    });
    begin_block(emitter, Command::StartTload(workload.ty));
    let mut bases = [workload.input_address; PES];
    let mut strides = [workload.get_element_bytes(); PES];
    let (mut valid_rows, mut unused_gpr) = (VALID_ROWS, 0);
    let faulting_operand = if emitter.rng.gen_bool(50) { &mut bases } else { &mut strides };
    match fault {
        Some(Fault::BundleControl) => unused_gpr = 1,
        Some(Fault::TileLegality) => valid_rows = 0,
        Some(Fault::TileAllocation) => valid_rows = 1 << 15,
        Some(Fault::DataAlignment) => faulting_operand[pe] |= 1,
        Some(Fault::DataPage) => faulting_operand[pe] |= workload.unmapped_bit,
        Some(_) => {
            _ = emitter.send_command(Command::Catr(ControlAttributes { trap: true, ..Default::default() }))
        }
        None => {}
    }
    let [base_gpr, stride_gpr] = FAILING_LOAD_GPRS;
    emitter.write_gpr(base_gpr, &bases, PeMask::ALL);
    emitter.write_gpr(stride_gpr, &strides, PeMask::ALL);
    let header = [
        make_dimension(0, VALID_COLUMNS),
        make_dimension(1, valid_rows),
        Command::Ior(ScalarBinding { destination: 0, sources: [base_gpr, stride_gpr, unused_gpr] }),
    ];
    for &command in header.iter().chain(binders) {
        emitter.send_command(command);
    }
    if fault.is_some() {
        emitter.send_command(Command::Stop { length: 32 });
    }
    if emitter.phase != BlockPhase::Idle {
        emitter.abort_block();
    }
}
