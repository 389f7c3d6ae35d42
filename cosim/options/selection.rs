//! The options that select a subset of a command's tests.

use crate::pattern::Pattern;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// One of `count` equal parts of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let shard = parts.filter(|(index, count)| index < count).map(|(index, count)| Self { index, count });
        shard.ok_or("expected I/N, with I from 0 to N-1")
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionArgs {
    /// Run only the test named PATTERN, or else tests whose names contain PATTERN; * and ? are wildcards
    #[arg(long = "test", value_name = "PATTERN")]
    pub patterns: Vec<String>,
    /// Run every Nth test, starting at index I (from 0)
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Print the names of the tests that would run, and run nothing
    #[arg(long)]
    pub list: bool,
}

impl SelectionArgs {
    /// Compiles each `--test` argument. One that has no wildcard and fails `is_test_name` matches substrings.
    pub fn compile_patterns(&self, is_test_name: impl Fn(&str) -> bool) -> Vec<Pattern> {
        let compile = |text: &String| match text.contains(['*', '?']) || is_test_name(text) {
            true => Pattern::new(text),
            false => Pattern::new(&format!("*{text}*")),
        };
        self.patterns.iter().map(compile).collect()
    }

    /// Returns the shard, which is the whole run without `--shard`.
    pub fn get_shard(&self) -> Shard {
        self.shard.unwrap_or(Shard { index: 0, count: 1 })
    }
}
