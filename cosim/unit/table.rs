//! The `[unit]` table of a TOML file, and the functions that it declares.

use crate::options::ConfigFile;
use anyhow::{Context, Result, bail, ensure};
use pto_cosim::isa::{DataType, Rounding};
use pto_cosim::unit::{ElementFunction, ElementOperation, parse_rounding, parse_type};
use serde::Deserialize;
use std::collections::BTreeMap;
use toml::Spanned;

/// A boundary test of a unit with merged flags grows with the square of its lane count.
const MAX_LANE_COUNT: usize = 64;

pub type Text = Spanned<String>;
/// Constants for inputs, by the path of their bits.
pub type Assignments = BTreeMap<Text, toml::Value>;
/// The assignments that select each type or mode, by its name.
type Encodings = BTreeMap<Text, Assignments>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UnitTable {
    pub operands: Vec<Text>,
    pub result: Option<Text>,
    lanes: Option<Spanned<toml::Value>>,
    pub latency: Option<Spanned<u16>>,
    /// The constants that apply where no encoding or operand does.
    pub set: Assignments,
    pub input: InputTable,
    pub output: OutputTable,
    pub flags: BTreeMap<Text, String>,
    pub extension: ExtensionTable,
    types: Encodings,
    result_types: Encodings,
    rounding: Encodings,
    saturation: Encodings,
    operation: Vec<OperationTable>,
    /// The TOML file, for errors. `Config::load` sets this field.
    #[serde(skip)]
    pub file: ConfigFile,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InputTable {
    pub valid: Option<Text>,
    pub ready: Option<Text>,
    pub tag: Option<Text>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputTable {
    pub valid: Option<Text>,
    pub ready: Option<Text>,
    pub tag: Option<Text>,
    /// Whether results keep their order although they have tags.
    pub in_order: bool,
    /// Whether the unit may keep `valid` low until `ready` is high.
    pub valid_waits_for_ready: bool,
}

/// The bits of a port above a narrow value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extension {
    #[default]
    Zeros,
    /// NaN-boxing.
    Ones,
    /// Copies of the value's highest bit.
    Sign,
    /// `Sign` for a signed integer, and otherwise `Zeros`.
    Natural,
    /// Random bits in an operand, and unchecked bits in a result.
    Any,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExtensionTable {
    pub float_operands: Extension,
    pub integer_operands: Extension,
    pub float_results: Extension,
    pub integer_results: Extension,
    pub comparison_results: Extension,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OperationTable {
    pub name: Text,
    types: Option<Vec<Text>>,
    result_types: Option<Vec<Text>>,
    rounding: Option<Vec<Text>>,
    #[serde(default)]
    set: Assignments,
    pub operands: Option<Vec<Text>>,
    pub result: Option<Text>,
    lanes: Option<Spanned<toml::Value>>,
}

/// One function of the unit, and the parts of the table that apply to it.
pub struct FunctionEntry<'a> {
    pub function: ElementFunction,
    pub lane_count: usize,
    pub operation: &'a OperationTable,
    /// The encodings of the operation, its types, its rounding mode and its saturation.
    pub encodings: Vec<&'a Assignments>,
}

/// A table of encodings with parsed names.
struct ParsedEncodings<'a, T> {
    table_name: &'static str,
    entries: Vec<(T, &'a Text, &'a Assignments)>,
}

impl<'a, T: Copy + PartialEq> ParsedEncodings<'a, T> {
    fn find_assignments(&self, key: T) -> Option<&'a Assignments> {
        self.entries.iter().find(|entry| entry.0 == key).map(|entry| entry.2)
    }
}

fn parse_saturation(name: &str) -> Result<bool> {
    ensure!(["off", "on"].contains(&name), "`{name}` is neither `off` nor `on`");
    Ok(name == "on")
}

impl UnitTable {
    /// Returns the file and the line of `value`.
    pub fn format_location<T>(&self, value: &Spanned<T>) -> String {
        self.file.format_location(value)
    }

    fn parse_encodings<'a, T: PartialEq, E: Into<anyhow::Error>>(
        &self,
        table_name: &'static str,
        encodings: &'a Encodings,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<ParsedEncodings<'a, T>> {
        let mut entries: Vec<(T, _, _)> = Vec::new();
        for (name, assignments) in encodings {
            let key =
                parse(name.get_ref()).map_err(Into::into).with_context(|| self.format_location(name))?;
            let is_new = entries.iter().all(|entry| entry.0 != key);
            ensure!(is_new, "{}: [unit.{table_name}] has {name} twice", self.format_location(name));
            entries.push((key, name, assignments));
        }
        entries.sort_by_key(|entry| entry.1.span().start);
        Ok(ParsedEncodings { table_name, entries })
    }

    /// Returns the values that `names` lists, or else the keys of `encodings` for which `is_legal` holds.
    fn select_keys<T: Copy + PartialEq, E: Into<anyhow::Error>>(
        &self,
        names: Option<&[Text]>,
        encodings: &ParsedEncodings<'_, T>,
        parse: impl Fn(&str) -> Result<T, E>,
        is_legal: impl Fn(T) -> bool,
    ) -> Result<Vec<T>> {
        let Some(names) = names else {
            return Ok(encodings.entries.iter().map(|entry| entry.0).filter(|&key| is_legal(key)).collect());
        };
        let parse_name = |name: &Text| {
            let key =
                parse(name.get_ref()).map_err(Into::into).with_context(|| self.format_location(name))?;
            let has_encoding = encodings.entries.is_empty() || encodings.find_assignments(key).is_some();
            ensure!(
                has_encoding,
                "{}: [unit.{}] has no {name}",
                self.format_location(name),
                encodings.table_name
            );
            Ok(key)
        };
        names.iter().map(parse_name).collect()
    }

    /// Returns the number of lanes of `function`. A table gives one for each type, and the least applies.
    fn count_lanes(&self, operation: &OperationTable, function: ElementFunction) -> Result<usize> {
        let Some(lanes) = operation.lanes.as_ref().or(self.lanes.as_ref()) else { return Ok(1) };
        let parse_count = |value: &toml::Value| {
            let count = value.as_integer().and_then(|count| usize::try_from(count).ok());
            count
                .filter(|count| (1..=MAX_LANE_COUNT).contains(count))
                .with_context(|| format!("a lane count is from 1 to {MAX_LANE_COUNT}, not {value}"))
        };
        let find_count = |ty: DataType| match lanes.get_ref() {
            toml::Value::Table(counts) => {
                counts.keys().try_for_each(|name| parse_type(name).map(drop))?;
                let entry = counts.iter().find(|(name, _)| parse_type(name) == Ok(ty));
                parse_count(entry.with_context(|| format!("`lanes` has no count for {ty}"))?.1)
            }
            count => parse_count(count),
        };
        let count = find_count(function.source_type)
            .and_then(|count| Ok(count.min(find_count(function.result_type)?)));
        count.with_context(|| self.format_location(lanes))
    }

    /// Fails if no entry uses one of `encodings`, because that type or mode would silently go untested.
    fn check_all_used<T>(
        &self,
        encodings: &ParsedEncodings<'_, T>,
        entries: &[FunctionEntry<'_>],
    ) -> Result<()> {
        for &(_, name, assignments) in &encodings.entries {
            let is_used = entries
                .iter()
                .flat_map(|entry| &entry.encodings)
                .any(|&used| std::ptr::eq(used, assignments));
            ensure!(
                is_used,
                "{}: no operation uses {name} of [unit.{}]",
                self.format_location(name),
                encodings.table_name
            );
        }
        Ok(())
    }

    /// Returns every combination of an operation with its types, rounding modes and saturation.
    pub fn list_functions(&self) -> Result<Vec<FunctionEntry<'_>>> {
        let source_types = self.parse_encodings("types", &self.types, parse_type)?;
        let result_types = self.parse_encodings("result_types", &self.result_types, parse_type)?;
        let modes = self.parse_encodings("rounding", &self.rounding, parse_rounding)?;
        let saturation = self.parse_encodings("saturation", &self.saturation, parse_saturation)?;
        let mut entries: Vec<FunctionEntry<'_>> = Vec::new();
        for table in &self.operation {
            let location = self.format_location(&table.name);
            let operation: ElementOperation = table.name.get_ref().parse().context(location.clone())?;
            let first_index = entries.len();
            for from in self.select_keys(table.types.as_deref(), &source_types, parse_type, |ty| {
                operation.get_source_types().contains(ty)
            })? {
                let mut to_types = vec![None];
                if operation.needs_result_type() || table.result_types.is_some() {
                    let is_legal = |ty| operation.get_result_types(from).contains(ty);
                    to_types = self
                        .select_keys(table.result_types.as_deref(), &result_types, parse_type, is_legal)?
                        .into_iter()
                        .map(Some)
                        .collect();
                }
                let rounding_modes =
                    self.select_keys(table.rounding.as_deref(), &modes, parse_rounding, |_| true)?;
                let rounding_modes: Vec<Option<Rounding>> =
                    match operation.accepts_rounding(from) && !rounding_modes.is_empty() {
                        true => rounding_modes.into_iter().map(Some).collect(),
                        false => vec![None],
                    };
                let saturation_modes = match operation.accepts_saturation() && !saturation.entries.is_empty()
                {
                    true => saturation.entries.iter().map(|entry| (entry.0, Some(entry.2))).collect(),
                    false => vec![(false, None)],
                };
                for (&to, &rounding) in
                    to_types.iter().flat_map(|to| rounding_modes.iter().map(move |mode| (to, mode)))
                {
                    for &(saturate, saturation_encoding) in &saturation_modes {
                        let function = ElementFunction::new(operation, from, to, rounding, saturate)
                            .context(location.clone())?;
                        ensure!(
                            entries.iter().all(|entry| entry.function != function),
                            "{location}: {function} is declared twice"
                        );
                        let encodings = [
                            Some(&table.set),
                            source_types.find_assignments(from),
                            result_types.find_assignments(function.result_type),
                            rounding.and_then(|mode| modes.find_assignments(mode)),
                            saturation_encoding,
                        ];
                        let (lane_count, encodings) =
                            (self.count_lanes(table, function)?, encodings.into_iter().flatten().collect());
                        entries.push(FunctionEntry { function, lane_count, operation: table, encodings });
                    }
                }
            }
            let declared = &entries[first_index..];
            if declared.is_empty() {
                let keys =
                    if operation.needs_result_type() { "`types` and `result_types`" } else { "`types`" };
                bail!("{location}: {operation} has no legal type: give {keys} here, or as tables of [unit]");
            }
            let is_rounded = declared.iter().any(|entry| entry.function.rounding.is_some());
            ensure!(
                table.rounding.is_none() || is_rounded,
                "{location}: {operation} takes no rounding mode in its types"
            );
        }
        ensure!(
            !entries.is_empty(),
            "{}: there is no [[unit.operation]], so nothing would be compared",
            self.file.path.display()
        );
        self.check_all_used(&source_types, &entries)?;
        self.check_all_used(&result_types, &entries)?;
        self.check_all_used(&modes, &entries)?;
        self.check_all_used(&saturation, &entries)?;
        Ok(entries)
    }
}
