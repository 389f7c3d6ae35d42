//! Matches a top module's ports with those of the contract, by name, width and direction.

use crate::dut::port_names::{compute_similarity, split_words};
use crate::dut::{Port, PortDirection, PortMap};
use crate::testbench::is_contract_name;
use pto_cosim::profile::ResetPolarity;
use pto_cosim::protocol::{
    ContractVersion, CorePorts, DutInterface, MAX_BEAT_BYTES, MIN_ADDRESS_BITS, MemoryPorts, PortSpec,
    ProbePorts, SwapPorts, is_valid_beat_width, iter_contract_ports,
};

/// The name similarity from which a port is a candidate, and from which it may be a certain match.
const MIN_CANDIDATE_SIMILARITY: f64 = 0.4;
const MIN_CERTAIN_SIMILARITY: f64 = 0.8;
/// A certain match exceeds every competing one by this similarity.
const MIN_SIMILARITY_MARGIN: f64 = 0.1;
const MAX_CANDIDATE_COUNT: usize = 3;

/// What was found for one port of the contract.
#[derive(Debug)]
pub struct PortMatch {
    pub spec: &'static PortSpec,
    /// The design's port, if the match is certain.
    pub port: Option<Port>,
    /// Otherwise the doubtful matches, best first, each with whether its width is valid.
    pub candidates: Vec<(Port, bool)>,
}

#[derive(Debug)]
pub struct PortMatches {
    /// One entry for each port of the contract, without the native memory port if the design has an AXI port.
    pub matches: Vec<PortMatch>,
    /// The AXI signals that need no entry, under their contract names, or why they could not be selected.
    pub axi_ports: anyhow::Result<Vec<Port>>,
    pub other_ports: Vec<Port>,
}

impl PortMatches {
    pub fn new(ports: &[Port]) -> Self {
        let mut matches = match_ports(ports, &iter_contract_ports().collect::<Vec<_>>());
        let (mut axi_ports, mut other_ports) = (Ok(Vec::new()), ports.to_vec());
        let is_native = |spec: &PortSpec| {
            [MemoryPorts::ALL, ProbePorts::ALL, SwapPorts::ALL]
                .into_iter()
                .flatten()
                .any(|other| other.name == spec.name)
        };
        if !matches.iter().any(|found| found.port.is_some() && is_native(found.spec)) {
            let is_axi = |port: &Port| port.name.starts_with("axi") && is_contract_name(&port.name);
            axi_ports = PortMap::default().rename_ports(ports).map(|renamed| {
                let found: Vec<_>;
                (found, other_ports) = renamed.into_iter().partition(is_axi);
                found
            });
            if !axi_ports.as_ref().is_ok_and(Vec::is_empty) {
                let specs: Vec<_> = iter_contract_ports().filter(|spec| !is_native(spec)).collect();
                matches = match_ports(&other_ports, &specs);
            }
        }
        other_ports.retain(|port| matches.iter().all(|found| found.port.as_ref() != Some(port)));
        Self { matches, axi_ports, other_ports }
    }
}

/// Returns the polarity that `name` suggests, or `None` if it is not the name of a reset.
pub fn infer_reset_polarity(name: &str) -> Option<ResetPolarity> {
    let words = split_words(name);
    let split_reset = |word: &String| {
        let (prefix, suffix) = word.split_once("reset").or(word.split_once("rst"))?;
        (prefix.len() <= 1 && suffix.len() <= 2)
            .then_some(prefix == "n" || matches!(suffix, "n" | "ni" | "b"))
    };
    let is_low = words.iter().find_map(split_reset)?
        || words.iter().any(|word| matches!(word.as_str(), "n" | "ni" | "b" | "l" | "low"));
    Some(if is_low { ResetPolarity::Low } else { ResetPolarity::High })
}

/// Matches `ports` with `specs`, for the beat width that gives the most certain matches.
fn match_ports(ports: &[Port], specs: &[&'static PortSpec]) -> Vec<PortMatch> {
    let prefix = find_common_prefix(ports);
    let compute_row = |spec| ports.iter().map(|port| compute_score(spec, port, &prefix)).collect();
    let scores: Vec<Vec<f64>> = specs.iter().copied().map(compute_row).collect();
    let match_at_width = |beat_bytes| {
        let is_valid = |row: usize, column: usize| has_valid_width(specs[row], &ports[column], beat_bytes);
        let is_certain = |row: usize, column: usize| {
            let competing_pairs = (0..ports.len())
                .map(|other| (row, other))
                .chain((0..specs.len()).map(|other| (other, column)));
            let max_competing_score = scores[row][column] - MIN_SIMILARITY_MARGIN;
            ports[column].name == specs[row].name
                || scores[row][column] >= MIN_CERTAIN_SIMILARITY
                    && is_valid(row, column)
                    && competing_pairs
                        .filter(|&pair| pair != (row, column) && is_valid(pair.0, pair.1))
                        .all(|(row, column)| scores[row][column] <= max_competing_score)
        };
        let columns: Vec<_> =
            (0..specs.len()).map(|row| (0..ports.len()).find(|&column| is_certain(row, column))).collect();
        let create_match = |(row, &spec): (usize, &&'static PortSpec)| {
            let is_candidate = |&column: &usize| {
                let min_score =
                    if is_valid(row, column) { MIN_CANDIDATE_SIMILARITY } else { MIN_CERTAIN_SIMILARITY };
                columns[row].is_none() && !columns.contains(&Some(column)) && scores[row][column] >= min_score
            };
            let mut candidates: Vec<_> = (0..ports.len()).filter(is_candidate).collect();
            candidates.sort_by(|&a, &b| scores[row][b].total_cmp(&scores[row][a]));
            candidates.truncate(MAX_CANDIDATE_COUNT);
            let candidates =
                candidates.into_iter().map(|column| (ports[column].clone(), is_valid(row, column)));
            PortMatch {
                spec,
                port: columns[row].map(|column| ports[column].clone()),
                candidates: candidates.collect(),
            }
        };
        specs.iter().enumerate().map(create_match).collect::<Vec<_>>()
    };
    let beat_widths = (1..=MAX_BEAT_BYTES).filter(|&beat_bytes| is_valid_beat_width(beat_bytes));
    let count_matches =
        |matches: &Vec<PortMatch>| matches.iter().filter(|found| found.port.is_some()).count();
    beat_widths.map(match_at_width).max_by_key(count_matches).unwrap_or_default()
}

/// Returns the leading words, such as the name of the core, that most of `ports` have in common.
fn find_common_prefix(ports: &[Port]) -> Vec<String> {
    let names: Vec<_> = ports.iter().map(|port| split_words(&port.get_design_name())).collect();
    let is_common = |prefix: &&[String]| {
        2 * names.iter().filter(|words| words.starts_with(prefix)).count() > names.len().max(4)
    };
    let prefixes = names.iter().flat_map(|words| (1..words.len()).map(|count| &words[..count]));
    prefixes.filter(is_common).max_by_key(|prefix| prefix.len()).unwrap_or_default().to_vec()
}

/// Returns how well the name and the direction of `port` suit `spec`, from 0 to 1. The name may begin with any
/// leading words of `prefix`.
fn compute_score(spec: &PortSpec, port: &Port, prefix: &[String]) -> f64 {
    let name = port.get_design_name();
    let words = split_words(&name);
    if PortDirection::from_contract_name(spec.name) != port.direction || is_contract_name(&port.name) {
        return f64::from(port.name == spec.name);
    }
    if spec.name == CorePorts::SPECS.clk_i.name {
        return f64::from(
            words.iter().any(|word| word.ends_with("clk"))
                && !words.iter().any(|word| word.starts_with("en")),
        );
    }
    if spec.name == CorePorts::SPECS.rst_ni.name {
        return f64::from(infer_reset_polarity(&name).is_some());
    }
    let compute_for = |words: &[String]| {
        let similarity = compute_similarity(&words.join("_"), spec.name);
        // A further word, as in `debug_cmd_valid`, may name another interface.
        let has_further_word = words.len() > split_words(spec.name).len() && similarity < 1.0;
        if has_further_word {
            similarity.min(MIN_CERTAIN_SIMILARITY - MIN_SIMILARITY_MARGIN)
        } else {
            similarity
        }
    };
    let prefix_count = words.iter().zip(prefix).take_while(|(word, other)| word == other).count();
    (0..=prefix_count).map(|count| compute_for(&words[count..])).fold(0.0, f64::max)
}

/// Returns whether `port` has a width that `spec` may have, with beats of `beat_bytes`.
fn has_valid_width(spec: &PortSpec, port: &Port, beat_bytes: usize) -> bool {
    let address_bits = (port.width / spec.lane_count).clamp(MIN_ADDRESS_BITS, 64);
    [ContractVersion::V1, ContractVersion::V2].into_iter().any(|version| {
        let interface = DutInterface {
            version,
            beat_bytes,
            fault_address_bits: Some(address_bits),
            memory_address_bits: address_bits,
            ..DutInterface::default()
        };
        interface.get_port_width(spec) == port.width
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the certain match and the candidates of the contract's port `name`, among `inputs`.
    fn match_inputs(inputs: &[(&str, usize)], name: &str) -> (Option<String>, Vec<String>) {
        let ports: Vec<_> =
            inputs.iter().map(|&(name, width)| Port::new(name, PortDirection::Input, width)).collect();
        let found =
            PortMatches::new(&ports).matches.into_iter().find(|found| found.spec.name == name).unwrap();
        (found.port.map(|port| port.name), found.candidates.into_iter().map(|(port, _)| port.name).collect())
    }

    #[test]
    fn doubtful_matches_are_only_candidates() {
        for (inputs, name) in [
            (&[("req_vld", 1)][..], "cmd_valid_i"),
            (&[("debug_cmd_valid", 1)], "cmd_valid_i"),
            (&[("cmd_vld", 1), ("i_cmd_valid", 1)], "cmd_valid_i"),
            (&[("cmd_tag", 4)], "cmd_tag_i"),
            (&[("core_clk", 1), ("bus_clk", 1)], "clk_i"),
        ] {
            let candidates = inputs.iter().map(|(name, _)| name.to_string()).collect();
            assert_eq!(match_inputs(inputs, name), (None, candidates));
        }
    }

    #[test]
    fn ignores_a_common_prefix_and_a_clock_enable() {
        let inputs = [
            ("io_acc_cmd_valid", 1),
            ("io_acc_cmd_tag", 8),
            ("io_acc_cmd_arg", 16),
            ("aclk", 1),
            ("clk_en", 1),
        ];
        assert_eq!(match_inputs(&inputs, "cmd_valid_i").0.as_deref(), Some("io_acc_cmd_valid"));
        assert_eq!(match_inputs(&inputs, "clk_i").0.as_deref(), Some("aclk"));
    }

    #[test]
    fn infers_reset_polarity_from_the_name() {
        for (names, expected) in [
            (&["rst_n", "rstn", "aresetn", "nRST", "core_reset_ni", "RST_B"][..], Some(ResetPolarity::Low)),
            (&["rst", "reset_i", "core_rst", "arst"], Some(ResetPolarity::High)),
            (&["first", "burst_en"], None),
        ] {
            names.iter().for_each(|name| assert_eq!(infer_reset_polarity(name), expected, "{name}"));
        }
    }
}
