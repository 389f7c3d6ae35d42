//! The choices of the `[model]` table.
//!
//! A new key needs a variant of `Setting`, whose matches the compiler then lists, and a value in
//! `Setting::iter_all`. TOML, JSON, postcard, vector files and reports all follow from those.

mod serialization;
#[cfg(test)]
mod tests;

use super::Choice;
use crate::isa::{Action, BinaryOp, BlockKind, Reduction, UnaryOp};
use crate::numeric::matrix::{Accumulation, ParseAccumulationError};
use crate::numeric::{FloatToInt, NanResult, NumericOptions, ReductionOrder, Subnormals, Tininess};
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use strum::{IntoStaticStr, VariantArray};

/// Which fault a DUT reports for a block that has several causes of faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum FaultPriority {
    /// The fault with the highest priority in the specification.
    #[default]
    Exact,
    /// Any fault whose cause is present.
    Any,
}

/// One key of `[model]` with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Setting {
    Subnormals(Subnormals),
    Nan(NanResult),
    Tininess(Tininess),
    FloatToInt(FloatToInt),
    Reduction(ReductionOrder),
    FaultPriority(FaultPriority),
    Accumulation(Accumulation),
}

impl Setting {
    /// Iterates over every value of every key, except `grouped:N`. The first value of a key is its default.
    fn iter_all() -> impl Iterator<Item = Self> {
        fn iter_values<T: VariantArray + Copy>(key: fn(T) -> Setting) -> impl Iterator<Item = Setting> {
            T::VARIANTS.iter().copied().map(key)
        }
        iter_values(Self::Subnormals)
            .chain(iter_values(Self::Nan))
            .chain(iter_values(Self::Tininess))
            .chain(iter_values(Self::FloatToInt))
            .chain(iter_values(Self::Reduction))
            .chain(iter_values(Self::FaultPriority))
            .chain([Accumulation::Sequential, Accumulation::Unfused].map(Self::Accumulation))
    }

    /// Iterates over the values of `key`, starting with the default.
    fn iter_for_key(key: &str) -> impl Iterator<Item = Self> {
        Self::iter_all().filter(move |setting| setting.get_key() == key)
    }

    fn get_key(self) -> &'static str {
        self.into()
    }

    fn get_value(self) -> String {
        let name: &str = match self {
            Self::Subnormals(value) => value.into(),
            Self::Nan(value) => value.into(),
            Self::Tininess(value) => value.into(),
            Self::FloatToInt(value) => value.into(),
            Self::Reduction(value) => value.into(),
            Self::FaultPriority(value) => value.into(),
            Self::Accumulation(value) => return value.to_string(),
        };
        name.into()
    }

    /// Returns whether this setting's key applies to the operation `kind`.
    fn applies_to(self, kind: BlockKind) -> bool {
        use {Action as A, BinaryOp as B, Reduction as R, UnaryOp as U};
        if let BlockKind::Matrix(_) = kind {
            return !matches!(self, Self::FloatToInt(_) | Self::Reduction(_));
        }
        let Some(action) = kind.get_action() else { return matches!(self, Self::FaultPriority(_)) };
        let (rounds_float, selects_float) = match action {
            A::Binary(op) | A::BinaryScalar(op) | A::Expand(_, op) => {
                (matches!(op, B::Add | B::Sub | B::Mul | B::Div | B::Rem), matches!(op, B::Max | B::Min))
            }
            A::Unary(op) => (matches!(op, U::Exp | U::Log | U::Recip | U::Sqrt | U::Rsqrt), op == U::Relu),
            A::Reduce(_, op) => (matches!(op, R::Sum | R::Prod), matches!(op, R::Max | R::Min)),
            A::Fma | A::Convert | A::ExpDif(_) | A::Dequantize => (true, false),
            _ => (false, false),
        };
        match self {
            Self::Subnormals(_) => {
                rounds_float
                    || selects_float
                    || matches!(action, A::Compare | A::CompareScalar | A::Reduce(..) | A::Quantize)
            }
            Self::Nan(_) => (rounds_float || selects_float) && action != A::Dequantize,
            Self::Tininess(_) => rounds_float,
            Self::FloatToInt(_) => matches!(action, A::Convert | A::Quantize),
            Self::Reduction(_) => matches!(action, A::Reduce(_, R::Sum | R::Prod)),
            Self::FaultPriority(_) => true,
            Self::Accumulation(_) => false,
        }
    }

    /// Returns a sentence that names the check that this setting weakens, if it weakens one.
    fn describe_weakened_check(self) -> Option<&'static str> {
        (self == Self::FaultPriority(FaultPriority::Any)).then_some(
            "The priority of faults is not checked: a block may report any fault whose cause is present.",
        )
    }
}

/// An invalid key or value of `[model]`.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ModelChoiceError {
    #[error("`{0}` is neither an operation nor a key of [model]: the keys are {keys}", keys = format_keys())]
    UnknownName(String),
    #[error("`{0}` is not a key of an operation's [model] table: the keys are {keys}", keys = format_keys())]
    UnknownKey(String),
    #[error("`{value}` is not a value of `{key}`: the values are {values}", values = format_values(key))]
    UnknownValue { key: &'static str, value: String },
    #[error(transparent)]
    Accumulation(#[from] ParseAccumulationError),
    #[error("`{key}` cannot affect {operation}, so leave it out of [model.{operation}]")]
    NoEffect { key: &'static str, operation: &'static str },
    #[error("`{0}` is set twice")]
    Duplicate(String),
    #[error("`{0}` is not of the form `key=value` or `OPERATION.key=value`")]
    MalformedWord(String),
}

fn format_keys() -> String {
    let mut keys: Vec<_> = Setting::iter_all().map(|setting| format!("`{}`", setting.get_key())).collect();
    keys.dedup();
    keys.join(", ")
}

fn format_values(key: &str) -> String {
    Setting::iter_for_key(key)
        .map(|setting| format!("`{}`", setting.get_value()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The operation that a setting is for, or `None` for all operations, and the setting's key.
type ScopedKey = (Option<&'static str>, &'static str);

fn format_scoped_key((operation, key): ScopedKey) -> String {
    operation.map_or(key.into(), |operation| format!("{operation}.{key}"))
}

/// Returns the key `name` of the table of `operation`, or of `[model]` itself, after checking that it applies.
fn resolve_key(operation: Option<BlockKind>, name: &str) -> Result<ScopedKey, ModelChoiceError> {
    let setting = Setting::iter_for_key(name).next().ok_or_else(|| match operation {
        Some(_) => ModelChoiceError::UnknownKey(name.into()),
        None => ModelChoiceError::UnknownName(name.into()),
    })?;
    match operation {
        Some(kind) if !setting.applies_to(kind) => {
            Err(ModelChoiceError::NoEffect { key: setting.get_key(), operation: kind.get_name() })
        }
        _ => Ok((operation.map(BlockKind::get_name), setting.get_key())),
    }
}

/// The choices of the `[model]` table.
///
/// The text form lists the non-default choices as words: `subnormals=flush TEXP.subnormals=keep`. Two
/// profiles are equal if they have the same text form.
#[derive(Clone, Debug, Default)]
pub struct ModelProfile {
    /// The general settings sort first.
    settings: BTreeMap<ScopedKey, Setting>,
}

impl ModelProfile {
    /// Returns the numeric choices for the operation `kind`.
    pub fn get_numeric_options(&self, kind: BlockKind) -> NumericOptions {
        let mut options = NumericOptions::default();
        for setting in self.iter_settings(kind) {
            match setting {
                Setting::Subnormals(value) => options.subnormals = value,
                Setting::Nan(value) => options.nan = value,
                Setting::Tininess(value) => options.tininess = value,
                Setting::FloatToInt(value) => options.float_to_int = value,
                Setting::Reduction(value) => options.reduction = value,
                Setting::FaultPriority(_) | Setting::Accumulation(_) => {}
            }
        }
        options
    }

    /// Returns where the matrix operation `kind` rounds.
    pub fn get_accumulation(&self, kind: BlockKind) -> Accumulation {
        self.iter_settings(kind).fold(Accumulation::default(), |accumulation, setting| match setting {
            Setting::Accumulation(value) => value,
            _ => accumulation,
        })
    }

    /// Returns which fault the DUT may report for a block of `kind`.
    pub fn get_fault_priority(&self, kind: BlockKind) -> FaultPriority {
        self.iter_settings(kind).fold(FaultPriority::default(), |priority, setting| match setting {
            Setting::FaultPriority(value) => value,
            _ => priority,
        })
    }

    /// Returns whether every choice is the default.
    pub fn is_default(&self) -> bool {
        self.iter_choices().next().is_none()
    }

    pub(super) fn list_choices(&self) -> Vec<Choice> {
        let to_choice = |(key, setting): (ScopedKey, Setting)| Choice {
            key: format!("model.{}", format_scoped_key(key)),
            value: format!("{:?}", setting.get_value()),
            weakened_check: setting.describe_weakened_check().map(String::from),
        };
        self.iter_choices().map(to_choice).collect()
    }

    /// Iterates over the general settings and then those for `kind`, so that a later one overrides.
    fn iter_settings(&self, kind: BlockKind) -> impl Iterator<Item = Setting> {
        self.settings
            .iter()
            .filter(move |((operation, _), _)| operation.is_none_or(|name| name == kind.get_name()))
            .map(|(_, &setting)| setting)
    }

    /// Iterates over the settings that differ from the value that they override.
    fn iter_choices(&self) -> impl Iterator<Item = (ScopedKey, Setting)> {
        self.settings.iter().map(|(&key, &setting)| (key, setting)).filter(|&((operation, key), setting)| {
            let general = operation.and(self.settings.get(&(None, key)).copied());
            general.or(Setting::iter_for_key(key).next()) != Some(setting)
        })
    }

    fn insert_setting(&mut self, scoped_key: ScopedKey, value: &str) -> Result<(), ModelChoiceError> {
        let key = scoped_key.1;
        let setting = match Setting::iter_for_key(key).next() {
            Some(Setting::Accumulation(_)) => Setting::Accumulation(value.parse()?),
            _ => Setting::iter_for_key(key)
                .find(|setting| setting.get_value() == value)
                .ok_or_else(|| ModelChoiceError::UnknownValue { key, value: value.into() })?,
        };
        match self.settings.insert(scoped_key, setting) {
            Some(_) => Err(ModelChoiceError::Duplicate(format_scoped_key(scoped_key))),
            None => Ok(()),
        }
    }
}

impl PartialEq for ModelProfile {
    fn eq(&self, other: &Self) -> bool {
        self.iter_choices().eq(other.iter_choices())
    }
}

impl Eq for ModelProfile {}

impl fmt::Display for ModelProfile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_word =
            |(key, setting): (_, Setting)| format!("{}={}", format_scoped_key(key), setting.get_value());
        formatter.write_str(&self.iter_choices().map(format_word).collect::<Vec<_>>().join(" "))
    }
}

impl FromStr for ModelProfile {
    type Err = ModelChoiceError;

    fn from_str(text: &str) -> Result<Self, ModelChoiceError> {
        let mut profile = Self::default();
        for word in text.split_whitespace() {
            let (path, value) =
                word.split_once('=').ok_or_else(|| ModelChoiceError::MalformedWord(word.into()))?;
            let (operation, key) =
                path.rsplit_once('.').map_or((None, path), |(name, key)| (Some(name), key));
            let find_kind = |name: &str| {
                BlockKind::from_name(name).ok_or_else(|| ModelChoiceError::UnknownName(name.into()))
            };
            profile.insert_setting(resolve_key(operation.map(find_kind).transpose()?, key)?, value)?;
        }
        Ok(profile)
    }
}
