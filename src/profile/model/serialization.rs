//! The serialized forms of [`ModelProfile`]: nested tables in TOML and JSON, and the text form in postcard.
//!
//! Each key and value is checked while it is deserialized, so that the TOML parser reports its line.

use super::{ModelProfile, ScopedKey, resolve_key};
use crate::isa::BlockKind;
use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::fmt;

/// The value of a key of `[model]`.
#[derive(Serialize)]
#[serde(untagged)]
enum TableValue {
    Setting(String),
    Operation(BTreeMap<&'static str, String>),
}

impl Serialize for ModelProfile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return serializer.serialize_str(&self.to_string());
        }
        let (mut general, mut operations) = (Vec::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        for ((operation, key), setting) in self.iter_choices() {
            match operation {
                Some(name) => _ = operations.entry(name).or_default().insert(key, setting.get_value()),
                None => general.push((key, TableValue::Setting(setting.get_value()))),
            }
        }
        let operations = operations.into_iter().map(|(name, table)| (name, TableValue::Operation(table)));
        serializer.collect_map(general.into_iter().chain(operations))
    }
}

impl<'de> Deserialize<'de> for ModelProfile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return String::deserialize(deserializer)?.parse().map_err(D::Error::custom);
        }
        let mut profile = Self::default();
        ValueSeed { profile: &mut profile, key: TableKey::Table(None) }.deserialize(deserializer)?;
        Ok(profile)
    }
}

/// What a key names.
enum TableKey {
    Setting(ScopedKey),
    /// The table of an operation, or `[model]` itself.
    Table(Option<BlockKind>),
}

/// Reads a key of the table of this operation, or of `[model]` itself.
struct KeySeed(Option<BlockKind>);

impl<'de> DeserializeSeed<'de> for KeySeed {
    type Value = TableKey;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<TableKey, D::Error> {
        let name = String::deserialize(deserializer)?;
        match BlockKind::from_name(&name).filter(|_| self.0.is_none()) {
            Some(kind) => Ok(TableKey::Table(Some(kind))),
            None => resolve_key(self.0, &name).map(TableKey::Setting).map_err(D::Error::custom),
        }
    }
}

/// Reads the value of `key` into `profile`.
struct ValueSeed<'a> {
    profile: &'a mut ModelProfile,
    key: TableKey,
}

impl<'de> DeserializeSeed<'de> for ValueSeed<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.key {
            TableKey::Setting(key) => self
                .profile
                .insert_setting(key, &String::deserialize(deserializer)?)
                .map_err(D::Error::custom),
            TableKey::Table(operation) => {
                deserializer.deserialize_map(TableVisitor { profile: self.profile, operation })
            }
        }
    }
}

/// Reads the table of `operation`, or `[model]` itself, into `profile`.
struct TableVisitor<'a> {
    profile: &'a mut ModelProfile,
    operation: Option<BlockKind>,
}

impl<'de> Visitor<'de> for TableVisitor<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a table with keys such as `subnormals`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key_seed(KeySeed(self.operation))? {
            map.next_value_seed(ValueSeed { profile: self.profile, key })?;
        }
        Ok(())
    }
}
