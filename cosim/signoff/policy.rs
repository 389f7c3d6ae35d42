//! `[signoff]` in the DUT's TOML file: the suites to run, the thresholds and the waivers.

use super::waiver::Waiver;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct SignoffPolicy {
    /// The regression seeds. If empty, the value of `--seed` is used.
    pub seeds: Vec<u64>,
    /// The number of random tests for each seed.
    pub tests: NonZeroU64,
    pub sweep: bool,
    /// The number of words of each length to sample, instead of an exhaustive sweep.
    pub sweep_sample: Option<NonZeroU32>,
    pub functional_coverage: Percent,
    pub line_coverage: Option<Percent>,
    /// `mutation_score` and `mutants` apply only with `--mutation`.
    pub mutation_score: Percent,
    pub mutants: NonZeroUsize,
    pub waivers: Vec<Waiver>,
}

impl Default for SignoffPolicy {
    fn default() -> Self {
        Self {
            seeds: Vec::new(),
            tests: const { NonZeroU64::new(20_000).unwrap() },
            sweep: true,
            sweep_sample: None,
            functional_coverage: Percent(100.0),
            line_coverage: None,
            mutation_score: Percent(95.0),
            mutants: const { NonZeroUsize::new(500).unwrap() },
            waivers: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "f64")]
pub struct Percent(pub f64);

impl TryFrom<f64> for Percent {
    type Error = anyhow::Error;

    fn try_from(value: f64) -> Result<Self> {
        // Reject a `value` in (0, 1]: 0.95 probably means 95%, and a threshold of 0.95% would pass almost any
        // run.
        ensure!(value == 0.0 || value > 1.0 && value <= 100.0, "expected a percentage, like 95");
        Ok(Self(value))
    }
}
