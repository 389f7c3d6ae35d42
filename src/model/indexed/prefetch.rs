//! TPREFETCH, which checks its footprint on every PE and changes nothing.

use super::compute_element_offset;
use crate::isa::{DataType, PeMask};
use crate::model::commit_context::CommitContext;
use crate::model::rule::RuleResult;
use crate::model::transfer::{check_alignment, check_permission};
use crate::model::{Commit, MemoryRun, Shape};

pub(super) fn execute_prefetch(
    context: &CommitContext,
    ty: DataType,
    shape: Shape,
    commit: &mut Commit,
) -> RuleResult {
    let element_bytes = u64::from(ty.get_bit_width().div_ceil(8));
    let get_offset = |element| compute_element_offset(ty, element);
    commit.mask = PeMask::ALL;
    for pe in commit.mask.iter() {
        let base = context.read_scalar(pe, 0).unwrap_or(0);
        let stride = context.read_scalar(pe, 1).unwrap_or(shape.columns.into());
        let mut add_elements = |first: u64, last: u64| {
            let address = base.wrapping_add(get_offset(first));
            let length = get_offset(last).wrapping_sub(get_offset(first)) + element_bytes;
            check_alignment(context, address, element_bytes)?;
            check_permission(context, address, length, element_bytes, false)?;
            commit.loads.push(MemoryRun {
                address,
                length: length as u32,
                pe: pe as u8,
                ends_in_nibble: false,
            });
            Ok(())
        };
        for row in 0..u64::from(shape.valid_rows) {
            let first = row.wrapping_mul(stride);
            let last = first.wrapping_add(u64::from(shape.valid_columns) - 1);
            // Where the element index wraps, the addresses of 4-bit elements are not contiguous.
            if last < first {
                add_elements(first, u64::MAX)?;
            }
            add_elements(if last < first { 0 } else { first }, last)?;
        }
    }
    Ok(())
}
