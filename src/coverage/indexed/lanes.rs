//! Samples the bins of the lanes of an indexed block, and of its faults.

use super::bins::{FormCase, IndexCase, IndexedEvent, LANE_FAULTS};
use super::sampler::read_scalars;
use crate::coverage::Coverage;
use crate::coverage::covergroups::Covergroup;
use crate::isa::{DataType, Fault, IndexedForm, LANE_INDEX_TYPES, PES, PeMask};
use crate::model::{Commit, LaneAddresses, Model, Rule};
use rustc_hash::FxHashMap;

impl Coverage {
    /// Samples the indices and addresses of the enabled lanes.
    pub(super) fn sample_lanes(
        &mut self,
        form: IndexedForm,
        element_bytes: u64,
        lanes: &LaneAddresses,
        mask: PeMask,
    ) {
        let ty = lanes.index_type;
        let Some(type_index) = LANE_INDEX_TYPES.iter().position(|other| other == ty) else { return };
        let all_ones = u64::MAX >> (64 - ty.get_bit_width());
        let (least, greatest) =
            if ty.is_signed_integer() { (!(all_ones / 2), all_ones / 2) } else { (0, all_ones) };
        let mut latest_pes = FxHashMap::default();
        for (pe, _, address) in lanes.iter_enabled_lanes(mask) {
            let (base, previous_pe) = (lanes.bases[pe], latest_pes.insert(address, pe));
            let index = address.wrapping_sub(base);
            let is_negative = ty.is_signed_integer() && index >> 63 != 0;
            let cases = [
                (IndexCase::Least, index == least),
                (IndexCase::Greatest, index == greatest),
                (IndexCase::TopBit, index & all_ones > all_ones / 2),
            ];
            for (case, _) in cases.into_iter().filter(|&(_, is_hit)| is_hit) {
                self.increment_bin(Covergroup::IndexValue, type_index, case as usize);
            }
            self.sample_indexed_event(IndexedEvent::AddressCarry, !is_negative && address < base);
            self.sample_indexed_event(IndexedEvent::AddressBorrow, is_negative && address > base);
            self.sample_indexed_case(form, FormCase::MisalignedBase, !base.is_multiple_of(element_bytes));
            self.sample_indexed_case(form, FormCase::DuplicateInPe, previous_pe == Some(pe));
            self.sample_indexed_case(
                form,
                FormCase::DuplicateAcrossPes,
                previous_pe.is_some_and(|other| other != pe),
            );
        }
        if !latest_pes.is_empty() {
            self.increment_bin(Covergroup::IndexType, form.get_index(), type_index);
        }
    }

    pub(super) fn sample_enables(
        &mut self,
        form: IndexedForm,
        element_bytes: u64,
        lanes: &LaneAddresses,
        mask: PeMask,
        model: &Model,
    ) {
        if lanes.predicate.is_none() {
            return;
        }
        let (lane_count, mut disabled_counts) = (lanes.count_lanes(), Vec::new());
        for pe in mask.iter() {
            let disabled_lanes = (0..lane_count).filter(|&lane| !lanes.is_enabled(pe, lane));
            disabled_counts.push(disabled_lanes.clone().count() as u32);
            for address in disabled_lanes.filter_map(|lane| lanes.get_address(pe, lane)) {
                let is_permitted = model.memory().is_permitted(address, element_bytes, form.is_scatter());
                self.sample_indexed_case(
                    form,
                    FormCase::DisabledMisaligned,
                    !address.is_multiple_of(element_bytes),
                );
                self.sample_indexed_case(form, FormCase::DisabledUnmapped, !is_permitted);
            }
        }
        let is_idle = disabled_counts.iter().all(|&count| count == lane_count);
        self.sample_indexed_case(form, FormCase::AllEnabled, disabled_counts.iter().all(|&count| count == 0));
        self.sample_indexed_case(form, FormCase::NoneEnabled, is_idle);
        self.sample_indexed_case(form, FormCase::IdlePe, !is_idle && disabled_counts.contains(&lane_count));
        self.sample_indexed_case(
            form,
            FormCase::SomeEnabled,
            disabled_counts.iter().any(|count| (1..lane_count).contains(count)),
        );
    }

    /// Samples the comparisons of a compare-and-swap, and the lanes whose stores they see.
    pub(super) fn sample_swaps(&mut self, lanes: &LaneAddresses, commit: &Commit) {
        use IndexedEvent::*;
        let (expected, loaded) = (&commit.sources[1].1, &commit.destinations[0].written);
        let mut storing_pes = FxHashMap::default();
        for (pe, lane, address) in lanes.iter_enabled_lanes(commit.mask) {
            let is_success = lanes.get_element(expected, pe, lane) == lanes.get_element(loaded, pe, lane);
            if let Some(&storing_pe) = storing_pes.get(&address) {
                let events = if storing_pe == pe {
                    [FailureInPe, SuccessInPe]
                } else {
                    [FailureAcrossPes, SuccessAcrossPes]
                };
                self.sample_indexed_event(events[usize::from(is_success)], true);
            }
            storing_pes.extend(is_success.then_some((address, pe)));
        }
        self.sample_indexed_event(AllSwapsSucceed, commit.stores.len() == commit.loads.len());
        self.sample_indexed_event(AllSwapsFail, commit.stores.is_empty());
    }

    /// Samples a commit of the open block that raised `fault`, at `address` if it is a data fault.
    pub(super) fn sample_indexed_fault(
        &mut self,
        form: IndexedForm,
        ty: DataType,
        (fault, address): (Fault, u64),
        model: &Model,
    ) {
        let case = match fault {
            Fault::TileLegality => FormCase::Illegal,
            Fault::TileAllocation => FormCase::NoRoom,
            Fault::DataAlignment => FormCase::Misaligned,
            Fault::DataPage => FormCase::Unmapped,
            _ => return,
        };
        self.sample_indexed_case(form, case, true);
        let header = model.get_header();
        let (mask, scalars) = (header.get_pe_mask(), read_scalars(model, header, 0));
        let has_legal_peers = mask.iter().all(|pe| scalars[pe] < PES as u64);
        self.sample_indexed_event(
            IndexedEvent::IllegalUnselectedPeer,
            has_legal_peers && model.last_rules().broken == Some(Rule::PeerInRange),
        );

        let find_source = |index| model.tile(header.iter_source_names().nth(index)?);
        let lanes = LaneAddresses::new(form, find_source, scalars).filter(|_| header.local_views.is_empty());
        let (Some(lanes), Some(fault_index)) = (lanes, LANE_FAULTS.iter().position(|&other| other == fault))
        else {
            return;
        };
        let size = u64::from(ty.get_bit_width() / 8);
        let is_permitted = |address, is_write| model.memory().is_permitted(address, size, is_write);
        let mut later_lanes = lanes.iter_enabled_lanes(mask).skip_while(|lane| lane.2 != address);
        let Some((pe, lane, _)) = later_lanes.next() else { return };
        if lanes.count_lanes() > 1 {
            let position = if lane == 0 { 0 } else { 1 + usize::from(lane == lanes.count_lanes() - 1) };
            self.increment_bin(Covergroup::LaneFault, 3 * fault_index + position, pe);
        }
        if form == IndexedForm::CompareAndSwap && fault == Fault::DataPage {
            self.sample_indexed_event(IndexedEvent::SwapOnReadOnly, is_permitted(address, false));
            self.sample_indexed_event(IndexedEvent::SwapOnWriteOnly, is_permitted(address, true));
        }
        for (_, later_lane, later_address) in later_lanes {
            let is_misaligned = !later_address.is_multiple_of(size);
            let is_unmapped = !is_misaligned && !is_permitted(later_address, form.is_scatter());
            self.sample_indexed_event(
                IndexedEvent::PageBeforeAlignment,
                fault == Fault::DataPage && is_misaligned,
            );
            self.sample_indexed_event(
                IndexedEvent::AlignmentBeforePage,
                fault == Fault::DataAlignment && is_unmapped,
            );
            self.sample_indexed_event(
                IndexedEvent::LowerLaneOnHigherPe,
                later_lane < lane && (is_misaligned || is_unmapped),
            );
        }
    }
}
