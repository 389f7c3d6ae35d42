//! Searches for simpler timing under which a test still fails.

use anyhow::Result;
use pto_cosim::timing_config::{BurstConfig, StallConfig};
use std::num::NonZeroU16;

/// The maximum stalled cycles of a candidate that has a burst at every transfer.
const MAX_REPEATED_CYCLES: u32 = 1 << 19;
/// The maximum `skip` that is tried for a single burst.
const MAX_SKIP: u16 = 32;
const ONE: NonZeroU16 = NonZeroU16::MIN;

/// Runs a test with the given stalls, and returns whether it fails in the same way.
pub trait StallPredicate: FnMut(StallConfig) -> Result<bool> {}
impl<F: FnMut(StallConfig) -> Result<bool>> StallPredicate for F {}

/// Replaces `stalls` by `candidate` if they differ and `still_fails` accepts `candidate`.
fn try_stalls(
    stalls: &mut StallConfig,
    candidate: StallConfig,
    still_fails: &mut impl StallPredicate,
) -> Result<bool> {
    let is_accepted = candidate == *stalls || still_fails(candidate)?;
    if is_accepted {
        *stalls = candidate;
    }
    Ok(is_accepted)
}

fn try_burst(
    stalls: &mut StallConfig,
    burst: BurstConfig,
    still_fails: &mut impl StallPredicate,
) -> Result<bool> {
    try_stalls(stalls, StallConfig { burst: Some(burst), ..*stalls }, still_fails)
}

/// Removes the stalls that the failure does not need, and shortens the bursts. Then repeats the burst at every
/// transfer, so that deleting steps does not move it.
pub fn simplify_stalls(mut stalls: StallConfig, mut still_fails: impl StallPredicate) -> Result<()> {
    let (original, still_fails) = (stalls, &mut still_fails);
    for candidate in [
        StallConfig::default(),
        StallConfig { burst: None, ..original },
        StallConfig { burst: original.burst, ..StallConfig::default() },
    ] {
        if candidate != original && try_stalls(&mut stalls, candidate, still_fails)? {
            break;
        }
    }
    let Some(burst) = stalls.burst else { return Ok(()) };
    // Bisect the length. `passing_cycles` is the longest length that is known not to fail.
    let (mut passing_cycles, mut cycles) = (0, burst.cycles);
    while let Some(middle) =
        NonZeroU16::new(cycles.get().midpoint(passing_cycles)).filter(|middle| middle.get() > passing_cycles)
    {
        if try_burst(&mut stalls, BurstConfig { cycles: middle, ..burst }, still_fails)? {
            cycles = middle;
        } else {
            passing_cycles = middle.get();
        }
    }
    let count = u16::try_from(MAX_REPEATED_CYCLES / u32::from(cycles.get())).ok().and_then(NonZeroU16::new);
    let repeated = BurstConfig { skip: 0, every: ONE, count: count.unwrap_or(NonZeroU16::MAX), ..burst };
    for extra_cycles in 0..burst.spread.get().min(8) {
        let candidate = BurstConfig { cycles: cycles.saturating_add(extra_cycles), spread: ONE, ..repeated };
        if try_burst(&mut stalls, candidate, still_fails)? {
            break;
        }
    }
    Ok(())
}

/// Reduces the bursts of a test whose steps are final to a single burst.
pub fn isolate_burst(mut stalls: StallConfig, mut still_fails: impl StallPredicate) -> Result<()> {
    let Some(burst) = stalls.burst else { return Ok(()) };
    for skip in 0..=MAX_SKIP {
        if try_burst(&mut stalls, BurstConfig { skip, every: ONE, count: ONE, ..burst }, &mut still_fails)? {
            break;
        }
    }
    Ok(())
}
