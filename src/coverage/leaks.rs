//! The covergroup of leaks: a pool or a hand is exactly full after many events that could have leaked it.

use super::bin_table::{BinTable, to_labels};
use super::requirements::require_fault;
use super::scope::{MET, Requirement, Scope, require_if};
use crate::isa::{BlockKind, Fault, HAND_DEPTH, Hand, PES, PeMask, TileName};
use crate::model::{BlockHeader, Model, Retire, Step};
use strum::{Display, VariantArray};

/// The number of events of one kind after which a full resource hits the bin.
const MIN_EVENT_COUNT: u32 = 8;

/// The resources are each PE's pool, then each hand, then the Shared pool.
const FIRST_HAND: usize = PES;
const SHARED_POOL: usize = FIRST_HAND + Hand::ALL.len();
const RESOURCE_COUNT: usize = SHARED_POOL + 1;

/// An event after which a DUT must return the storage that it reserved or held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
enum LeakEvent {
    #[strum(serialize = "BundleControl faults")]
    BundleControl,
    #[strum(serialize = "TileLegality faults")]
    TileLegality,
    #[strum(serialize = "TileAllocation faults")]
    TileAllocation,
    #[strum(serialize = "DataAlignment faults")]
    DataAlignment,
    #[strum(serialize = "DataPage faults")]
    DataPage,
    #[strum(serialize = "BundlePostCommit faults")]
    BundlePostCommit,
    #[strum(serialize = "aborts")]
    Abort,
    #[strum(serialize = "waits")]
    Wait,
    #[strum(serialize = "releases of a newest tile")]
    ReleaseNewest,
    #[strum(serialize = "releases of a middle tile")]
    ReleaseMiddle,
    #[strum(serialize = "releases of an oldest tile")]
    ReleaseOldest,
    #[strum(serialize = "discarded generations")]
    DiscardedGeneration,
    #[strum(serialize = "rewrites of a Shared register")]
    Rewrite,
}

impl LeakEvent {
    fn from_fault(fault: Fault) -> Option<Self> {
        match fault {
            Fault::BundleControl => Some(Self::BundleControl),
            Fault::TileLegality => Some(Self::TileLegality),
            Fault::TileAllocation => Some(Self::TileAllocation),
            Fault::DataAlignment => Some(Self::DataAlignment),
            Fault::DataPage => Some(Self::DataPage),
            Fault::BundlePostCommit => Some(Self::BundlePostCommit),
            _ => None,
        }
    }

    fn can_affect(self, resource: usize) -> bool {
        match self {
            Self::DiscardedGeneration | Self::Rewrite => resource == SHARED_POOL,
            Self::TileAllocation
            | Self::Wait
            | Self::ReleaseNewest
            | Self::ReleaseMiddle
            | Self::ReleaseOldest => resource != SHARED_POOL,
            _ => true,
        }
    }
}

/// Builds the table, with a row for each event and a column for each resource.
pub(super) fn build_table() -> BinTable {
    let mut columns = to_labels((0..PES).map(|pe| format!("the pool of PE{pe}")));
    columns.extend(Hand::ALL.iter().map(|hand| format!("hand {hand}")));
    columns.push("the Shared pool".to_owned());
    let rows = LeakEvent::VARIANTS.iter().map(|event| format!("{MIN_EVENT_COUNT} {event}"));
    BinTable::new("leaks", "{c} is filled exactly after {r}", to_labels(rows), columns)
        .ignore_bins("the event does not involve the pool or hand", |row, column| {
            !LeakEvent::VARIANTS[row].can_affect(column)
        })
}

/// Evaluates the requirement of the bin of the event `row` and `resource`.
pub(super) fn evaluate_requirement(scope: &Scope, row: usize, resource: usize) -> Requirement {
    let event = LeakEvent::VARIANTS[row];
    let fault = Fault::ALL.iter().find(|&&fault| LeakEvent::from_fault(fault) == Some(event));
    let cause = match event {
        LeakEvent::Wait => scope.require_shared() & scope.require_op(BlockKind::Tmov),
        LeakEvent::DiscardedGeneration => scope.require_faults() & scope.require_size_count(2),
        LeakEvent::DataPage => scope.require_faults() & scope.require_page_fault(false),
        _ => fault.map_or(MET, |&fault| require_fault(scope, fault)),
    };
    scope.require_stress_tests()
        & cause
        & require_if(resource == SHARED_POOL, scope.require_shared())
        & require_if(!(FIRST_HAND..SHARED_POOL).contains(&resource), scope.require_full_pool())
}

/// Returns the bit set of the resources that a Local tile with `mask` in `hand` occupies.
fn get_local_resources(mask: PeMask, hand: Hand) -> u16 {
    u16::from(mask.0) | 1 << (FIRST_HAND + hand as usize)
}

/// Returns the bit set of the resources that the destinations of `header` need.
fn get_destination_resources(header: &BlockHeader) -> u16 {
    let has_shared_destination = header.shared_operands.iter().any(|operand| operand.binding.size_code != 0);
    let local_resources = header
        .local_bindings
        .iter()
        .filter_map(|binding| Some(get_local_resources(binding.mode.to_mask(), binding.destination?.0)));
    local_resources.fold(u16::from(has_shared_destination) << SHARED_POOL, |all, resources| all | resources)
}

/// Counts the events that have involved each resource since a reset.
#[derive(Clone, Debug, Default)]
pub(super) struct LeakSampler {
    event_counts: [[u32; RESOURCE_COUNT]; LeakEvent::VARIANTS.len()],
    /// The mask of each tile in each hand, oldest first.
    tile_masks: [Vec<PeMask>; Hand::ALL.len()],
    /// The resources of the open block's destinations after the previous step, as a bit set.
    open_resources: u16,
    /// The Shared registers that are published, as a bit set.
    published_registers: u64,
    /// The Shared registers that have an open generation, as a bit set.
    assembling_registers: u64,
}

impl LeakSampler {
    /// Samples `step`, and calls `hit_bin` with the row and the column of each bin that the step hits.
    pub fn sample(
        &mut self,
        step: &Step,
        retire: &Retire,
        model: &Model,
        mut hit_bin: impl FnMut(usize, usize),
    ) {
        let resources =
            std::mem::replace(&mut self.open_resources, get_destination_resources(model.get_header()));
        if let Some(event) = retire.fault.and_then(LeakEvent::from_fault) {
            self.count_event(event, resources);
            for operand in &model.get_header().shared_operands {
                let (register, bit) = (operand.binding.register, 1 << operand.binding.register);
                if self.assembling_registers & bit != 0 && model.get_generation(register).is_none() {
                    self.assembling_registers &= !bit;
                    self.count_event(LeakEvent::DiscardedGeneration, 1 << SHARED_POOL);
                }
            }
        }
        match *step {
            Step::Abort => self.count_event(LeakEvent::Abort, resources),
            Step::Release { hand, age } => self.sample_release(hand, age),
            _ if retire.waiting_register.is_some() => self.count_event(LeakEvent::Wait, resources),
            _ => {}
        }
        let Some(commit) = &retire.commit else { return };
        for destination in &commit.destinations {
            match destination.name {
                TileName::Local(hand, _) => self.tile_masks[hand as usize].push(commit.mask),
                TileName::Shared(register) if destination.published.is_none() => {
                    self.assembling_registers |= 1 << register
                }
                TileName::Shared(register) => {
                    let was_published = self.published_registers >> register & 1 != 0;
                    self.count_event(LeakEvent::Rewrite, u16::from(was_published) << SHARED_POOL);
                    self.published_registers |= 1 << register;
                    self.assembling_registers &=
                        !(u64::from(model.get_generation(register).is_none()) << register);
                    // A rewrite of the same size allocates nothing, so it succeeds in spite of a leak.
                    if was_published {
                        return;
                    }
                }
            }
        }
        let is_full = |&resource: &usize| match resource {
            SHARED_POOL => model.get_free_shared_bytes() == 0,
            FIRST_HAND.. => model.get_hand_length(Hand::ALL[resource - FIRST_HAND]) == HAND_DEPTH,
            pe => model.get_free_local_bytes(pe) == 0,
        };
        for resource in (0..RESOURCE_COUNT).filter(|resource| resources >> resource & 1 != 0).filter(is_full)
        {
            (0..self.event_counts.len())
                .filter(|&row| self.event_counts[row][resource] >= MIN_EVENT_COUNT)
                .for_each(|row| hit_bin(row, resource));
        }
    }

    /// Counts `event` for each resource in the bit set `resources`.
    fn count_event(&mut self, event: LeakEvent, resources: u16) {
        for resource in (0..RESOURCE_COUNT)
            .filter(|&resource| resources >> resource & 1 != 0 && event.can_affect(resource))
        {
            let count = &mut self.event_counts[event as usize][resource];
            *count = count.saturating_add(1);
        }
    }

    fn sample_release(&mut self, hand: Hand, age: u8) {
        let masks = &mut self.tile_masks[hand as usize];
        let Some(index) = masks.len().checked_sub(usize::from(age) + 1) else { return };
        let event = match (age, index) {
            (0, _) => LeakEvent::ReleaseNewest,
            (_, 0) => LeakEvent::ReleaseOldest,
            _ => LeakEvent::ReleaseMiddle,
        };
        let mask = masks.remove(index);
        self.count_event(event, get_local_resources(mask, hand));
    }
}
