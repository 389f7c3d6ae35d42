//! A unit's sources and the complete mapping of its ports, which the parent sends to each worker.

use super::mapping::{Constant, DrivenInputs, FlagPins, FunctionPins, Handshake, Resolver};
use super::table::UnitTable;
use crate::dut::{self, BuildVariant, BuiltDut, DutSources, Port, PortDirection, PortField, PortTypes};
use crate::options::{Config, DesignArgs};
use anyhow::{Context, Result, bail, ensure};
use pto_cosim::isa::Flags;
use pto_cosim::protocol::CorePorts;
use pto_cosim::unit::{ElementFunction, UnitCapabilities};
use serde::{Deserialize, Serialize};

pub(super) const CLOCK: &str = CorePorts::SPECS.clk_i.name;
pub(super) const RESET: &str = CorePorts::SPECS.rst_ni.name;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitSetup {
    pub capabilities: UnitCapabilities,
    /// The name and the width of each port that a [`PortField`] can index. The width of an unpacked one is 0.
    pub(super) ports: Vec<(String, usize)>,
    /// The pins of each of `capabilities.functions`.
    pub(super) functions: Vec<FunctionPins>,
    pub(super) default_constants: Vec<Constant>,
    pub(super) input: Handshake,
    pub(super) output: Handshake,
    pub(super) lane_flags: Vec<FlagPins>,
    pub(super) merged_flags: FlagPins,
    /// The number of cycles from a transaction's transfer to its result, if that is fixed.
    pub(super) latency: Option<u16>,
    pub(super) is_in_order: bool,
    pub(super) valid_waits_for_ready: bool,
    /// The inputs that are zero because the TOML file does not name them.
    pub tied_off_inputs: Vec<String>,
    /// One message for each check that the mapping or the options weaken.
    pub limitations: Vec<String>,
}

/// What `results.json` records of a unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnitIdentity {
    #[serde(flatten)]
    pub capabilities: UnitCapabilities,
    pub mapping_hash: String,
    pub limitations: Vec<String>,
}

/// Fails if the handshake keys of `table` contradict each other.
fn check_handshake(table: &UnitTable, is_clocked: bool) -> Result<()> {
    let (input, output) = (&table.input, &table.output);
    for (key, partner, message) in [
        (&input.ready, &input.valid, "input.ready needs input.valid"),
        (&output.valid, &input.valid, "output.valid needs input.valid"),
        (&output.ready, &output.valid, "output.ready needs output.valid"),
        (&input.tag, &output.tag, "input.tag needs output.tag"),
        (&output.tag, &input.tag, "output.tag needs input.tag"),
    ] {
        if let (Some(key), None) = (key, partner) {
            bail!("{}: {message}", table.format_location(key));
        }
    }
    match &table.latency {
        Some(latency) if output.ready.is_some() => {
            bail!(
                "{}: a result that output.ready can stall has no fixed `latency`",
                table.format_location(latency)
            )
        }
        Some(latency) if *latency.get_ref() > 0 && !is_clocked => bail!(
            "{}: `latency` needs a clock: the design has no {CLOCK}, and [design.ports] has no `clock`",
            table.format_location(latency)
        ),
        None if is_clocked && output.valid.is_none() => {
            bail!(
                "{}: a unit with a clock needs `latency` or output.valid in [unit]",
                table.file.path.display()
            )
        }
        _ => Ok(()),
    }
}

fn collect_flags(pins: &FlagPins) -> Flags {
    pins.iter().map(|&(position, _)| Flags(1 << position)).collect()
}

impl UnitSetup {
    fn new(table: &UnitTable, types: &PortTypes, sources: &DutSources) -> Result<Self> {
        use PortDirection::{Input, Output};
        let ports: Vec<_> =
            types.ports.iter().map(|port| Port::new(&port.name, port.direction, port.get_width())).collect();
        let (ports, resolver) = (sources.port_map.rename_ports(&ports)?, Resolver { table, types });
        let is_clocked = ports.iter().any(|port| port.name == CLOCK);
        check_handshake(table, is_clocked)?;
        let resolve_handshake = |[valid, ready, tag]: [&Option<_>; 3], direction, ready_direction| {
            anyhow::Ok(Handshake {
                valid: resolver.resolve_signal(valid.as_ref(), direction)?,
                ready: resolver.resolve_signal(ready.as_ref(), ready_direction)?,
                tag: resolver.resolve_tag(tag.as_ref(), direction)?,
            })
        };
        let input =
            resolve_handshake([&table.input.valid, &table.input.ready, &table.input.tag], Input, Output)?;
        let output =
            resolve_handshake([&table.output.valid, &table.output.ready, &table.output.tag], Output, Input)?;
        if let (Some(path), Some(input), Some(output)) = (&table.output.tag, input.tag, output.tag) {
            let location = table.format_location(path);
            ensure!(
                input.width == output.width,
                "{location}: the tags have {} and {} bits",
                input.width,
                output.width
            );
        }
        let mut common_inputs = DrivenInputs::default();
        for (field, path) in [
            (input.valid.map(|signal| signal.field), &table.input.valid),
            (input.tag, &table.input.tag),
            (output.ready.map(|signal| signal.field), &table.output.ready),
        ] {
            if let Some((field, path)) = field.zip(path.as_ref()) {
                resolver.add_input(&mut common_inputs, field, None, path)?;
            }
        }
        let mut defaults = common_inputs.clone();
        resolver.add_constants(&mut defaults, &table.set)?;
        let tied_ports = ports.iter().enumerate().filter(|(_, port)| port.tie.is_some());
        let tied_ports =
            tied_ports.map(|(port_index, port)| PortField { port_index, offset: 0, width: port.width });
        let tied_fields: Vec<_> = defaults.iter_fields().chain(tied_ports).collect();

        let entries = table.list_functions()?;
        let functions =
            entries.iter().map(|entry| resolver.resolve_function(entry, common_inputs.clone(), &tied_fields));
        let (functions, has_unchecked_bits): (Vec<_>, Vec<_>) = functions.collect::<Result<_>>()?;
        let (lane_flags, merged_flags) =
            resolver.resolve_flags(entries.iter().map(|entry| entry.lane_count).max().unwrap_or(1))?;
        let mut setup = Self {
            capabilities: UnitCapabilities {
                functions: entries.iter().map(|entry| (entry.function, entry.lane_count)).collect(),
                flags: collect_flags(&lane_flags[0]) | collect_flags(&merged_flags),
                merged_flags: collect_flags(&merged_flags),
                is_clocked,
                has_backpressure: output.ready.is_some(),
            },
            ports: ports.iter().map(|port| (port.get_design_name(), port.width)).collect(),
            functions,
            default_constants: defaults.list_constants(),
            input,
            output,
            lane_flags,
            merged_flags,
            latency: table
                .latency
                .as_ref()
                .map(|latency| *latency.get_ref())
                .or(output.valid.is_none().then_some(0)),
            is_in_order: table.output.in_order || output.tag.is_none(),
            valid_waits_for_ready: table.output.valid_waits_for_ready,
            tied_off_inputs: Vec::new(),
            limitations: Vec::new(),
        };
        setup.tied_off_inputs = setup.list_tied_off_inputs(&ports, &tied_fields);
        setup.limitations = setup.list_limitations(has_unchecked_bits.contains(&true));
        Ok(setup)
    }

    fn list_tied_off_inputs(&self, ports: &[Port], tied_fields: &[PortField]) -> Vec<String> {
        let driven_fields = self
            .functions
            .iter()
            .flat_map(FunctionPins::iter_input_fields)
            .chain(tied_fields.iter().copied());
        let mut is_driven = vec![false; ports.len()];
        driven_fields.for_each(|field| is_driven[field.port_index] = true);
        let zero_ports = ports.iter().zip(is_driven).filter(|(port, is_driven)| {
            port.direction == PortDirection::Input
                && !is_driven
                && ![CLOCK, RESET].contains(&port.name.as_str())
        });
        zero_ports.map(|(port, _)| port.get_design_name()).collect()
    }

    fn list_limitations(&self, has_unchecked_bits: bool) -> Vec<String> {
        let UnitCapabilities { flags, merged_flags, .. } = self.capabilities;
        let messages = [
            (
                !flags.is_all(),
                format!("Not checked: the flags {}, which [unit.flags] does not map", flags.complement()),
            ),
            (
                !merged_flags.is_empty(),
                format!(
                    "Checked for each element only in boundary tests: the flags {merged_flags}, which are merged over the lanes"
                ),
            ),
            (
                has_unchecked_bits,
                "Not checked: the bits above a narrow result, whose extension is \"any\"".into(),
            ),
            (
                self.valid_waits_for_ready,
                "Not checked: that the output's valid does not wait for its ready".into(),
            ),
        ];
        messages.into_iter().filter_map(|(applies, message)| applies.then_some(message)).collect()
    }

    /// Removes the functions for which `is_selected` is false.
    pub fn retain_functions(&mut self, is_selected: impl Fn(ElementFunction) -> bool) {
        let pairs = self.capabilities.functions.drain(..).zip(self.functions.drain(..));
        (self.capabilities.functions, self.functions) =
            pairs.filter(|((function, _), _)| is_selected(*function)).unzip();
    }

    /// Fails unless the ports that Verilator generated have the widths that its syntax tree gave.
    pub fn check_ports(&self, ports: &[Port]) -> Result<()> {
        let outputs = self.functions.iter().flat_map(|pins| &pins.results).map(|slot| slot.field);
        let flags = self.lane_flags.iter().flatten().chain(&self.merged_flags).map(|&(_, field)| field);
        let handshakes = [self.input, self.output].into_iter().flat_map(|Handshake { valid, ready, tag }| {
            [valid, ready].into_iter().flatten().map(|signal| signal.field).chain(tag)
        });
        let inputs = self.functions.iter().flat_map(FunctionPins::iter_input_fields);
        let defaults = self.default_constants.iter().map(|&(field, _)| field);
        let fields = inputs.chain(defaults).chain(outputs).chain(flags).chain(handshakes);
        for port_index in fields.map(|field| field.port_index).collect::<std::collections::BTreeSet<_>>() {
            let (name, width) = &self.ports[port_index];
            let port = ports.iter().find(|port| port.get_design_name() == *name && port.width == *width);
            let port =
                port.with_context(|| format!("[unit] cannot map `{name}`, whose type is not packed"))?;
            ensure!(
                ![CLOCK, RESET].contains(&port.name.as_str()),
                "[unit] maps `{name}`, which is the clock or the reset"
            );
        }
        Ok(())
    }

    pub fn to_identity(&self) -> UnitIdentity {
        let mapping_hash = blake3::hash(serde_json::json!(self).to_string().as_bytes()).to_string();
        UnitIdentity {
            capabilities: self.capabilities.clone(),
            mapping_hash,
            limitations: self.limitations.clone(),
        }
    }
}

/// A unit that has been elaborated, but not built.
pub struct UnitDesign {
    pub sources: DutSources,
    pub setup: UnitSetup,
}

impl UnitDesign {
    /// Resolves the `[unit]` table of `config` against the design that `design` and `config` select.
    pub fn load(design: &DesignArgs, config: &Config) -> Result<Self> {
        let table = config
            .unit
            .as_ref()
            .context("--config must name a TOML file with a [unit] table (docs/units.md)")?;
        let path = table.file.path.display();
        ensure!(config.ulps.is_empty(), "{path}: a unit is compared bit for bit, so [ulps] does not apply");
        ensure!(
            config.stimulus == Default::default(),
            "{path}: [unit] selects a unit's stimulus, so [stimulus] does not apply"
        );
        ensure!(
            config.tests.directed.is_empty(),
            "{path}: [tests] directed is for cores; `replay` runs a unit's vectors"
        );
        ensure!(
            config.coverage.list_exclusions().is_empty(),
            "{path}: [[coverage.exclude]] is for the bins of a core"
        );
        let mut sources = design.locate_top_sources(config)?;
        // Verilator takes only numbers as parameters, and by default rejects a number for an enum.
        if sources.arguments.iter().any(|argument| argument.starts_with("-G")) {
            sources.arguments.push("-Wno-ENUMVALUE".into());
        }
        let setup = UnitSetup::new(table, &PortTypes::read(&sources)?, &sources)?;
        Ok(Self { sources, setup })
    }

    pub fn build(&self, variant: BuildVariant) -> Result<BuiltDut> {
        dut::build_dut(&self.sources, variant, |ports| self.setup.check_ports(ports))
    }
}
