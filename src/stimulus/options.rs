//! The user-configurable options of the stimulus generator.

use super::address_space::{AddressSpace, MemoryWindow};
use super::constraints::{Constraints, MAX_SHARED_SIZE_CODE};
use super::error::OptionsError;
use crate::isa::{BlockKind, Command, DataType, Fault, Layout, PeMode, decode_size_code};
use crate::model::{Retire, Step};
use crate::profile::Units;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Constraints and weights for random tests. Names use the assembly spelling, in any letter case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The allowed operations, which may include TLOAD, TSTORE and TMOV. An empty list allows all.
    pub operations: Vec<String>,
    /// The allowed element types. An empty list allows all.
    pub types: Vec<String>,
    /// The allowed tile layouts. An empty list allows all.
    pub layouts: Vec<String>,
    /// Whether to use Shared tiles.
    pub shared: bool,
    /// The minimum tile size, in bytes.
    pub min_bytes: u32,
    /// The maximum tile size, in bytes.
    pub max_bytes: u32,
    /// Multipliers of the selection probability, keyed by operation, type or size (such as `4KB`).
    pub weights: BTreeMap<String, f64>,
    /// The fraction of operations that are first sent with an injected rule violation. If 0, no command
    /// faults.
    pub fault_rate: f64,
    /// The average number of blocks in a test.
    pub blocks: u32,
    /// Operations whose results are never read by another block.
    pub inexact: Vec<String>,
    /// Whether a reset may interrupt commands. If `false`, the DUT is reset only when it is idle.
    pub resets_in_flight: bool,
    /// The width of an address. The default is that of the DUT's address ports, or 64.
    pub address_bits: Option<u32>,
    /// The ranges of addresses that the DUT can reach. An empty list allows every address of `address_bits`.
    pub memory_windows: Vec<MemoryWindow>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            operations: Vec::new(),
            types: Vec::new(),
            layouts: Vec::new(),
            shared: true,
            min_bytes: 128,
            max_bytes: 256 << 10,
            weights: BTreeMap::new(),
            fault_rate: 0.3,
            blocks: 40,
            inexact: Vec::new(),
            resets_in_flight: true,
            address_bits: None,
            memory_windows: Vec::new(),
        }
    }
}

/// Returns whether the allowlist `names` allows `name`. An empty list allows every name.
fn is_name_allowed(names: &[String], name: &str) -> bool {
    names.is_empty() || names.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}

/// Describes the entries of `all_names` that the allowlist `names` excludes, or returns `None` if there are
/// none.
fn describe_excluded_names(
    category: &str,
    names: &[String],
    all_names: impl Iterator<Item = &'static str>,
) -> Option<String> {
    let excluded_names: Vec<_> = all_names.filter(|name| !is_name_allowed(names, name)).collect();
    (!excluded_names.is_empty()).then(|| format!("the {category} {}", excluded_names.join(", ")))
}

/// Resolves each of `names` with `lookup`. `key` is the option's name, for the error.
fn resolve_names<T>(
    key: &'static str,
    names: &[String],
    lookup: fn(&str) -> Option<T>,
) -> Result<Vec<T>, OptionsError> {
    names
        .iter()
        .map(|name| lookup(name).ok_or_else(|| OptionsError::UnknownName { key, name: name.clone() }))
        .collect()
}

/// Returns the SizeCode of `bytes`. `key` is the option's name, for the error.
fn resolve_size_code(key: &'static str, bytes: u32) -> Result<u8, OptionsError> {
    (1..=MAX_SHARED_SIZE_CODE)
        .find(|&code| decode_size_code(code) == bytes)
        .ok_or(OptionsError::InvalidSize { key, bytes })
}

impl Options {
    /// Parses options from the TOML document `text`. The error message includes the line number.
    pub fn from_toml(text: &str) -> Result<Self, OptionsError> {
        Ok(toml::from_str(text)?)
    }

    /// Checks that every name is known, and that the constraints allow at least one operation.
    pub fn validate(&self) -> Result<(), OptionsError> {
        self.resolve_constraints().map(drop)
    }

    /// Resolves the names in these options, and checks the values.
    pub(crate) fn resolve_constraints(&self) -> Result<Constraints, OptionsError> {
        let ops = resolve_names("operations", &self.operations, BlockKind::from_name)?;
        let mut constraints = Constraints::new(
            &ops,
            &resolve_names("types", &self.types, DataType::from_name)?,
            resolve_names("layouts", &self.layouts, Layout::from_name)?,
            resolve_size_code("min_bytes", self.min_bytes)?..=resolve_size_code("max_bytes", self.max_bytes)?,
        );
        (constraints.allows_shared, constraints.fault_rate) = (self.shared, self.fault_rate);
        for op in resolve_names("inexact", &self.inexact, BlockKind::from_name)? {
            constraints.mark_inexact(op)?;
        }
        self.check_ranges(&constraints)?;
        constraints.address_space = AddressSpace::new(self.address_bits, &self.memory_windows)?;
        for (name, &weight) in &self.weights {
            constraints.set_weight(name, weight)?;
        }
        constraints.resolve_usable_types(!ops.is_empty())?;
        Ok(constraints)
    }

    fn check_ranges(&self, constraints: &Constraints) -> Result<(), OptionsError> {
        if !(0.0..=1.0).contains(&self.fault_rate) {
            Err(OptionsError::InvalidFaultRate(self.fault_rate))
        } else if !(1..=10_000).contains(&self.blocks) {
            Err(OptionsError::InvalidBlockCount(self.blocks))
        } else if constraints.get_local_size_codes().is_empty() {
            Err(OptionsError::EmptySizeRange)
        } else if !constraints.allows_layout(Layout::Nd) {
            Err(OptionsError::MissingNdLayout)
        } else {
            Ok(())
        }
    }

    /// Returns the addresses that these options allow. Options that are not valid allow all.
    pub fn to_address_space(&self) -> AddressSpace {
        AddressSpace::new(self.address_bits, &self.memory_windows).unwrap_or_default()
    }

    /// Returns whether these options allow the operation `op`.
    pub fn allows_operation(&self, op: BlockKind) -> bool {
        is_name_allowed(&self.operations, op.get_name())
    }

    /// Returns whether these options allow the element type `ty`.
    pub fn allows_type(&self, ty: DataType) -> bool {
        is_name_allowed(&self.types, ty.name())
    }

    /// Returns the optional units of the operations that `operations` names.
    pub fn get_named_units(&self) -> Units {
        self.operations
            .iter()
            .filter_map(|name| BlockKind::from_name(name))
            .map(BlockKind::get_required_units)
            .collect()
    }

    /// Checks that a DUT with `units` has every operation that `operations` names.
    pub fn check_units(&self, units: Units) -> Result<(), OptionsError> {
        let mut ops = self.operations.iter().filter_map(|name| BlockKind::from_name(name));
        ops.find(|op| !units.contains(op.get_required_units())).map_or(Ok(()), |op| {
            Err(OptionsError::AbsentUnit {
                operation: op.get_name(),
                unit: op.get_required_units().to_names().concat(),
            })
        })
    }

    /// Returns whether these options exclude any stimulus.
    pub fn is_restricted(&self) -> bool {
        !self.describe_exclusions().is_empty()
    }

    /// Returns one description for each category of stimulus that these options exclude.
    pub fn describe_exclusions(&self) -> Vec<String> {
        let defaults = Self::default();
        let windows: Vec<_> = self.to_address_space().windows().iter().map(MemoryWindow::to_string).collect();
        let descriptions = [
            describe_excluded_names(
                "operations",
                &self.operations,
                BlockKind::iter_all().map(BlockKind::get_name),
            ),
            describe_excluded_names("types", &self.types, DataType::ALL.into_iter().map(DataType::name)),
            describe_excluded_names("layouts", &self.layouts, Layout::ALL.iter().map(|layout| layout.name())),
            (!self.shared).then(|| "Shared tiles".to_owned()),
            (self.min_bytes > defaults.min_bytes).then(|| format!("tiles under {} bytes", self.min_bytes)),
            (self.max_bytes < defaults.max_bytes).then(|| format!("tiles over {} bytes", self.max_bytes)),
            (self.fault_rate == 0.0).then(|| "commands that fault or are unsupported".to_owned()),
            (!self.resets_in_flight).then(|| "resets with commands in flight".to_owned()),
            (!windows.is_empty()).then(|| format!("addresses outside {}", windows.join(", "))),
        ];
        descriptions.into_iter().flatten().collect()
    }

    /// Returns whether `step`, for which the model returned `retire`, satisfies the constraints of these
    /// options.
    pub fn permits_step(&self, step: &Step, retire: &Retire) -> bool {
        let Step::Insn(word) = *step else {
            return self.resets_in_flight || !matches!(step, Step::Preempt(_));
        };
        let is_type_allowed = |ty: Option<DataType>| ty.is_none_or(|ty| self.allows_type(ty));
        let is_size_allowed =
            |code| code == 0 || (self.min_bytes..=self.max_bytes).contains(&decode_size_code(code));
        let is_start_allowed = |op: BlockKind, ty| self.allows_operation(op) && is_type_allowed(ty);
        let command_is_allowed = Command::decode(word).is_none_or(|command| match command {
            Command::StartTload(ty) => is_start_allowed(BlockKind::Tload, Some(ty)),
            Command::StartTstore(ty) => is_start_allowed(BlockKind::Tstore, Some(ty)),
            Command::StartTmov(ty) => is_start_allowed(BlockKind::Tmov, ty),
            Command::StartTepl(operation, ty) => is_start_allowed(BlockKind::Tepl(operation), Some(ty)),
            Command::StartIndexed(form, ty) if retire.fault != Some(Fault::Unsupported) => {
                is_start_allowed(BlockKind::Indexed(form), Some(ty))
            }
            Command::StartMatrix(form, ty) if retire.fault != Some(Fault::Unsupported) => {
                is_start_allowed(BlockKind::Matrix(form), Some(ty))
            }
            Command::Datr(attributes) => {
                let layouts: [Layout; 2] =
                    attributes.layout.to_layouts().unwrap_or((Layout::Nd, Layout::Nd)).into();
                is_type_allowed(attributes.ty)
                    && layouts.iter().all(|layout| is_name_allowed(&self.layouts, layout.name()))
            }
            Command::Iot(binding) => {
                binding.mode == PeMode(0) || binding.destination.is_none_or(|(_, code)| is_size_allowed(code))
            }
            Command::Ios(binding) => self.shared && is_size_allowed(binding.size_code),
            Command::Subview(view) => self.shared && is_size_allowed(view.size_code),
            Command::Assemble(writer) => self.shared && is_size_allowed(writer.parent_size_code),
            _ => true,
        });
        let mut results = retire.commit.iter().flat_map(|commit| &commit.destinations);
        command_is_allowed
            && results.all(|result| is_type_allowed(result.written.descriptor.get_data_type()))
            && (self.fault_rate > 0.0 || retire.fault.is_none())
            && self.to_address_space().permits_retire(retire)
    }
}
