//! Adapts the permissions of a test to a DUT without probes.

use super::emitter::Emitter;
use super::memory::READ_WRITE;
use crate::isa::Command;
use crate::model::Step;
use crate::profile::round_to_pages;

impl Emitter<'_> {
    /// Returns `step` with whole pages if it maps memory for an AXI port. Before a step that commits a block, maps
    /// the block's footprint if the DUT could not observe the permissions that it has.
    pub(super) fn adapt_permissions(&mut self, step: Step) -> Step {
        match step {
            Step::Map { base, size, permission } if self.model.profile().connection.axi.is_some() => {
                let (base, size) = round_to_pages(base, size);
                return Step::Map { base, size, permission };
            }
            // No `map` is allowed in the window in which the open block will commit.
            Step::Preempt(_) => self.map_unobservable_footprint(),
            Step::Insn(word) if Command::decode(word).is_some_and(|command| command.is_terminator()) => {
                self.map_unobservable_footprint();
            }
            _ => {}
        }
        step
    }

    fn map_unobservable_footprint(&mut self) {
        let (connection, memory) = (&self.model.profile().connection, self.model.memory());
        let preview = self.model.preview_accesses();
        let preview =
            preview.filter(|retire| connection.find_unobservable_permission(retire, memory).is_some());
        let Some(accesses) = preview.and_then(|retire| retire.attempt) else { return };
        for run in accesses.loads.iter().chain(&accesses.stores) {
            let (base, size) = round_to_pages(run.address, run.length.into());
            let memory = self.model.memory();
            if [false, true]
                .into_iter()
                .any(|is_write| memory.count_permitted_bytes(base, size, is_write) < size)
            {
                self.send_step(Step::Map { base, size, permission: READ_WRITE });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::axi::AxiInterface;
    use crate::isa::Fault;
    use crate::model::Model;
    use crate::profile::{ConnectionProfile, Profile};
    use crate::protocol::OptionalPorts;
    use crate::stimulus::{Options, generate_test};
    use std::ops::ControlFlow;

    #[test]
    fn generates_only_observable_page_faults() {
        let axi = AxiInterface {
            port_count: 1,
            address_bits: 64,
            data_bytes: 8,
            read_granule_bytes: 8,
            has_read_status: true,
            has_write_status: true,
        };
        let options = Options { max_bytes: 512, fault_rate: 0.8, ..Options::default() };
        // Whether a load, and whether a store, raised DataPage.
        for (axi, posted_writes, expected_faults) in [
            (None, false, [false, false]),
            (Some(axi), true, [true, false]),
            (Some(axi), false, [true, true]),
        ] {
            let absent_ports = [(OptionalPorts::Probes, Vec::new())].into();
            let connection =
                ConnectionProfile { axi, posted_writes, absent_ports, ..ConnectionProfile::default() };
            let mut faults = [false; 2];
            for index in 0..40 {
                let mut model =
                    Model::with_profile(Profile { connection: connection.clone(), ..Profile::default() });
                generate_test(&options, 1, index, &mut model, &mut |_, retire, model| {
                    assert_eq!(
                        connection.find_unobservable_permission(retire, model.memory()),
                        None,
                        "test {index}"
                    );
                    if retire.fault == Some(Fault::DataPage) {
                        faults[usize::from(retire.attempt.as_ref().unwrap().loads.is_empty())] = true;
                    }
                    ControlFlow::Continue(())
                });
            }
            assert_eq!(faults, expected_faults, "{connection:?}");
        }
    }
}
