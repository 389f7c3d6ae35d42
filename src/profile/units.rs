//! The optional units of a DUT.

use super::Choice;
use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    /// A set of optional units. The bits are those of `unit_disable_i`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(into = "Vec<String>", try_from = "Vec<String>")]
    pub struct Units: u8 {
        /// The TMATMUL and TGEMV forms, and `B.FPATR`.
        const MATRIX = 1;
        /// The gathers and scatters, TPREFETCH, GMOV, `B.HINT`, and `B.SUBVIEW` on a Local source.
        const INDEXED = 2;
    }
}

/// A name that is not that of an optional unit.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not an optional unit: the units are `matrix` and `indexed`")]
pub struct UnknownUnit(String);

impl Units {
    /// Returns the set of the units in `names`, which may be in any letter case.
    pub fn from_names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, UnknownUnit> {
        let find_unit = |name: &str| Self::from_name(&name.to_uppercase()).ok_or(UnknownUnit(name.into()));
        names.into_iter().map(|name| find_unit(name.as_ref())).collect()
    }

    /// Returns the names of the units, in lower case.
    pub fn to_names(self) -> Vec<String> {
        self.iter_names().map(|(name, _)| name.to_lowercase()).collect()
    }

    pub(super) fn list_choices(self) -> Vec<Choice> {
        let value = format!("{:?}", self.to_names());
        let choice = Choice { key: "design.units".into(), value, weakened_check: None };
        if self.is_all() { Vec::new() } else { vec![choice] }
    }
}

impl Default for Units {
    fn default() -> Self {
        Self::all()
    }
}

impl From<Units> for Vec<String> {
    fn from(units: Units) -> Self {
        units.to_names()
    }
}

impl TryFrom<Vec<String>> for Units {
    type Error = UnknownUnit;

    fn try_from(names: Vec<String>) -> Result<Self, UnknownUnit> {
        Self::from_names(names)
    }
}
