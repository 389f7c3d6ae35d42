//! Compares the `[model]` choices that a vector test records with those of the run.

use super::{RunSetup, Verdict};
use pto_cosim::model::Model;
use pto_cosim::profile::{ModelProfile, Profile};
use pto_cosim::vector::Test;
use std::ops::ControlFlow;

/// Returns a model of the DUT in its initial state, with the choices that `test` records.
pub(super) fn create_recorded_model(setup: &RunSetup, test: &Test) -> Model {
    Model::with_profile(Profile { model: test.model_profile.clone(), ..setup.profile.clone() })
}

/// Excludes `test` if its expectations hold under its own choices and not under those of `setup`. Sets `notice`
/// to a line for the terminal if the test is excluded, or runs under other choices than it records.
pub(super) fn check_model_choices(
    setup: &RunSetup,
    test: &Test,
    notice: &mut Option<String>,
) -> Result<(), Verdict> {
    let (recorded, configured) = (&test.model_profile, &setup.profile.model);
    if setup.uses_recorded_choices || recorded == configured {
        return Ok(());
    }
    let passes_on = |mut model| test.run(&mut model, &mut |_, _, _| ControlFlow::Continue(())).is_ok();
    let mut difference =
        format!("{}, but this run has {}", describe_choices(recorded), describe_choices(configured));
    if configured.is_default() {
        difference += "; --config selects the DUT's TOML file";
    }
    if !passes_on(setup.create_model()) && passes_on(create_recorded_model(setup, test)) {
        let reason = format!("the test's expectations assume {difference}");
        *notice = Some(format!("EXCLUDED {}: {reason}", test.name));
        return Err(Verdict::Excluded(reason));
    }
    if !recorded.is_default() {
        *notice =
            Some(format!("note: {} records {difference}. The run's choices apply.", test.path.display()));
    }
    Ok(())
}

fn describe_choices(choices: &ModelProfile) -> String {
    if choices.is_default() {
        "the default [model] choices".into()
    } else {
        format!("the [model] choices `{choices}`")
    }
}
