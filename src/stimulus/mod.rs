//! The constrained-random stimulus generator. The generator steps the model as it generates, so the set of
//! live tiles is always known.
//!
//! The modules form layers. No module imports from a later layer:
//!
//! 1. `rng`, `constraints`, `address_space` and `knobs` control every random choice.
//!    [`Options`] resolves to the constraints.
//! 2. `shapes`, `values` and `random_commands` generate operands and commands, and `block` describes a block.
//!    None of them sends a step.
//! 3. `emitter` sends steps to the model and the observer, and tracks the live `tiles` and the `arena`.
//! 4. `encode` sends a block as commands, and `memory` maps and fills the memory of a transfer.
//!    `illegal_words` and `waiting_read` send commands that fault or wait, and `hints` sends hints.
//! 5. `builders` construct a legal block for each operation.
//! 6. `faults` sends copies of a legal block with injected errors.
//! 7. `sequence` chooses each next operation, and `matrix` and `indexed` send series of their units' blocks.
//! 8. `stress` generates the hazard, leak and uptime tests. A test's index selects its [`Scenario`].

mod access_pattern;
mod address_space;
mod arena;
mod block;
mod boundary;
mod builders;
mod constraints;
mod corner_cases;
mod emitter;
mod encode;
mod error;
mod extent;
mod faults;
mod hints;
mod illegal_words;
mod image;
mod indexed;
mod knobs;
mod matrix;
mod memory;
mod options;
mod permissions;
mod preemption;
mod random_commands;
mod rng;
mod scenario;
mod sequence;
mod shapes;
mod shared_registers;
mod stress;
#[cfg(test)]
mod tests;
mod throughput;
mod tile_contents;
mod tiles;
mod type_zero;
mod unit_selection;
mod values;
mod waiting_read;

pub use address_space::{AddressSpace, MemoryWindow};
pub(crate) use boundary::MAX_MINIMUM_BYTES as MAX_BOUNDARY_MINIMUM_BYTES;
pub(crate) use constraints::{Constraints, MAX_LOCAL_SIZE_CODE, MAX_SHARED_SIZE_CODE};
pub use error::OptionsError;
pub(crate) use extent::MAX_DIMENSION;
pub use options::Options;
pub use scenario::Scenario;
pub(crate) use type_zero::TypeZeroClass;

use crate::model::{Model, Observer, Step};
use emitter::Emitter;
use unit_selection::UnitSelection;

/// Generates and runs test `index` of the run with `seed`. `model` must be in its reset state.
///
/// `observer` is called after each step, and may stop the test. The steps depend only on `options`, `seed`,
/// `index` and the model's profile.
///
/// # Examples
///
/// ```
/// use pto_cosim::model::Model;
/// use pto_cosim::stimulus::{Options, generate_test};
/// use std::ops::ControlFlow;
///
/// let options = Options::from_toml("operations = ['TLOAD', 'TADD']\nfault_rate = 0")?;
/// options.validate()?;
/// let mut commit_count = 0;
/// generate_test(&options, 1, 0, &mut Model::new(), &mut |_step, retire, _model| {
///     assert!(retire.fault.is_none());
///     commit_count += u32::from(retire.commit.is_some());
///     ControlFlow::Continue(())
/// });
/// assert!(commit_count >= options.blocks / 2);
/// # Ok::<(), pto_cosim::stimulus::OptionsError>(())
/// ```
///
/// # Panics
///
/// Panics if `options` does not pass [`Options::validate`].
pub fn generate_test(options: &Options, seed: u64, index: u64, model: &mut Model, observer: &mut Observer) {
    let mut constraints = options.resolve_constraints().expect("`options` must pass `Options::validate`");
    let units = UnitSelection::new(options, model.profile(), index);
    constraints.restrict_to_units(units.used);
    let local_constraints = constraints.exclude_shared();
    let mut observer = |step: &_, retire: &_, model: &_| observer(step, retire, model);
    let mut emitter = Emitter::new(&constraints, (seed, index), model, &mut observer);
    if !units.disabled.is_empty() {
        emitter.send_step(Step::DisableUnits(units.disabled));
    }
    // A scenario returns `None`, before it sends any step, if the constraints exclude what it needs.
    let scenario_result = match Scenario::from_index(index) {
        Scenario::Ordinary => None,
        Scenario::Hazards { ordinal } => stress::hazards::run_hazard_test(&mut emitter, ordinal),
        Scenario::Resets => {
            emitter.knobs.preempts_blocks = options.resets_in_flight;
            None
        }
        Scenario::Leaks => stress::leaks::run_leak_test(&mut emitter),
        Scenario::Uptime { is_long } => {
            stress::uptime::run_uptime_test(&mut emitter, &local_constraints, is_long)
        }
        // A boundary test has hundreds of blocks, which a request for short tests excludes.
        Scenario::Boundaries { .. } if options.blocks < Options::default().blocks => None,
        Scenario::Boundaries { ordinal } => boundary::run_test(&mut emitter, ordinal),
    };
    if scenario_result.is_none() {
        let schedule_offset = rng::StimulusRng::new(seed, u64::MAX).gen_u64() >> 1;
        sequence::run_test(&mut emitter, options.blocks, schedule_offset.wrapping_add(index));
    }
}
