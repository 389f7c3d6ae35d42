//! The inputs of a verdict. `merge`, `--prebuilt` and `signoff --verify` all compare a [`VerdictInputs`].

mod design_source;
pub mod observer;
mod runtime_files;

pub use design_source::{DesignSource, DumpOrigin, SourceKind};
pub use runtime_files::RuntimeFiles;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

/// A [`Difference`] prints its two values only if neither is longer than this many bytes.
const MAX_PRINTED_VALUE_BYTES: usize = 60;

/// One hash over a set of inputs, with the components that explain why two hashes differ.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VerdictInputs {
    pub hash: String,
    /// The JSON text of each input, by dotted name, such as `stimulus.blocks`.
    components: BTreeMap<String, String>,
}

/// A component that differs between two [`VerdictInputs`]. A value is `None` where it is absent.
#[derive(Debug)]
pub struct Difference<'a> {
    name: &'a str,
    expected: Option<&'a str>,
    pub actual: Option<&'a str>,
}

impl VerdictInputs {
    /// Makes a component of every leaf of the JSON object `inputs`, so a new field is hashed with no change
    /// here. A null and an empty list count as absent.
    pub fn new(inputs: &Value) -> Self {
        let mut components = BTreeMap::new();
        collect_components("", inputs, &mut components);
        let hash = blake3::hash(serde_json::json!(components).to_string().as_bytes()).to_string();
        Self { hash, components }
    }

    /// Returns the components in which `actual` differs from `self`.
    pub fn find_differences<'a>(&'a self, actual: &'a Self) -> Vec<Difference<'a>> {
        let names: BTreeSet<_> = self.components.keys().chain(actual.components.keys()).collect();
        let pairs = names.into_iter().map(|name| {
            let [expected, actual] = [self, actual].map(|side| side.components.get(name).map(String::as_str));
            Difference { name, expected, actual }
        });
        pairs.filter(|pair| pair.expected != pair.actual).collect()
    }
}

fn collect_components(name: &str, value: &Value, components: &mut BTreeMap<String, String>) {
    match value {
        Value::Null => {}
        Value::Array(items) if items.is_empty() => {}
        Value::Object(fields) => {
            let separator = if name.is_empty() { "" } else { "." };
            for (key, field) in fields {
                collect_components(&format!("{name}{separator}{key}"), field, components);
            }
        }
        leaf => drop(components.insert(name.into(), leaf.to_string())),
    }
}

impl Display for Difference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [expected, actual] = [self.expected, self.actual].map(|value| value.unwrap_or("none"));
        if expected.len().max(actual.len()) > MAX_PRINTED_VALUE_BYTES {
            return f.write_str(self.name);
        }
        write!(f, "{}: expected {expected}, found {actual}", self.name)
    }
}
