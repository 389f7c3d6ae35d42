//! The functional coverage of one arithmetic unit. Its bins follow from the unit's functions.

use super::bin_table::{BinTable, to_labels};
use super::{CoverageSummary, CovergroupReport};
use crate::numeric::boundary::Boundary;
use crate::numeric::{ValueKind, classify_element};
use crate::timing_config::ObservedStalls;
use crate::unit::{CaseList, Evaluator, UnitModel, ValueType};
use std::collections::BTreeMap;

const LANE_TABLE: usize = 0;
const BOUNDARY_TABLE: usize = 1;
const OPERAND_TABLE: usize = 2;
const SEQUENCE_TABLE: usize = 3;
const SEQUENCE_LABELS: [&str; 3] =
    ["a transaction follows one of another function", "a cycle has no transaction", "a result is stalled"];
/// The number of classes of one operand: each [`ValueKind`], positive and then negative.
const CLASS_COUNT: usize = 2 * ValueKind::ALL.len();

/// The hit count of each bin of a unit.
pub struct UnitCoverage {
    tables: [BinTable; 4],
    counts: Vec<u64>,
}

/// Returns the index of the class of `bits` among the [`CLASS_COUNT`] classes.
fn classify_operand(ty: ValueType, bits: u64) -> usize {
    let ValueType::Element(ty) = ty else {
        return 2 * if bits == 0 { ValueKind::Zero } else { ValueKind::Normal } as usize;
    };
    let class = classify_element(ty, bits);
    2 * class.kind as usize + usize::from(class.negative)
}

/// Returns the columns of the operand table that legal operands of `evaluator` can hit.
fn list_reachable_operand_columns(evaluator: &Evaluator) -> Vec<usize> {
    let types = evaluator.get_operand_types();
    // The least nonzero value is legal as every operand.
    let legal_case: Vec<u64> = types.iter().map(|ty| 1 << ty.get_used_mask().trailing_zeros()).collect();
    let mut columns = Vec::new();
    for (index, &ty) in types.iter().enumerate() {
        let mut case = legal_case.clone();
        for value in ty.list_special_values() {
            case[index] = value;
            columns.extend(
                evaluator
                    .are_operands_legal(&case)
                    .then(|| index * CLASS_COUNT + classify_operand(ty, value)),
            );
        }
    }
    columns
}

impl UnitCoverage {
    /// Creates the bins of the unit of `model`, with no hits.
    pub fn new(model: &UnitModel<'_>) -> Self {
        let (capabilities, evaluators) = (model.capabilities, &model.evaluators);
        let functions = &capabilities.functions;
        let rows = || to_labels(functions.iter().map(|(function, _)| function));
        let max_lane_count = functions.iter().map(|&(_, lane_count)| lane_count).max().unwrap_or(1);
        let lanes =
            BinTable::new("Functions and lanes", "{r} in lane {c}", rows(), to_labels(0..max_lane_count))
                .ignore_bins("the function has fewer lanes", |row, lane| lane >= functions[row].1);

        let signed_boundaries =
            Boundary::ALL.iter().flat_map(|class| [class.to_string(), format!("{class}, negative")]);
        let reachable: Vec<_> = (functions.iter())
            .map(|(function, _)| {
                function.get_kernel().map(|kernel| kernel.get_reachable_classes()).unwrap_or_default()
            })
            .collect();
        let boundaries =
            BinTable::new("Rounding boundaries", "{r} has {c}", rows(), signed_boundaries.collect())
                .ignore_bins("no operands are in the class", |row, column| {
                    !reachable[row][column % 2].contains(Boundary::ALL[column / 2])
                });

        let max_operand_count = evaluators.iter().map(Evaluator::count_operands).max().unwrap_or(1);
        let operand_classes = (0..max_operand_count * CLASS_COUNT).map(|column| {
            let (kind, sign) = (ValueKind::ALL[column % CLASS_COUNT / 2], ["", ", negative"][column % 2]);
            format!("operand {} of the class {kind}{sign}", column / CLASS_COUNT)
        });
        let reachable: Vec<_> = evaluators.iter().map(list_reachable_operand_columns).collect();
        let operands = BinTable::new("Operand classes", "{r} has {c}", rows(), operand_classes.collect())
            .ignore_bins("no legal operand is in the class", |row, column| !reachable[row].contains(&column));

        let is_possible = [functions.len() > 1, capabilities.is_clocked, capabilities.has_backpressure];
        let sequences = BinTable::new_coverpoint("Sequences and stalls", "{r}", to_labels(SEQUENCE_LABELS))
            .ignore_bins("the unit has no such ports or functions", |row, _| !is_possible[row]);

        let mut bin_count = 0;
        let tables = [lanes, boundaries, operands, sequences].map(|table| {
            let table = table.with_first_index(bin_count);
            bin_count = table.get_index_range().end;
            table
        });
        Self { tables, counts: vec![0; bin_count] }
    }

    fn add_hits_at(&mut self, table: usize, row: usize, column: usize, count: u64) {
        self.counts[self.tables[table].get_bin_index(row, column)] += count;
    }

    /// Samples the functions, lanes and stalls of a test that passed.
    pub fn sample_transactions(&mut self, model: &UnitModel<'_>, list: &CaseList, stalls: &ObservedStalls) {
        let mut run_count = 0;
        for run in list.get_transactions().chunk_by(|a, b| a.function_index == b.function_index) {
            let row = run[0].function_index as usize;
            (0..model.capabilities.functions[row].1)
                .for_each(|lane| self.add_hits_at(LANE_TABLE, row, lane, run.len() as u64));
            run_count += 1;
        }
        for (row, is_hit) in
            [run_count > 1, stalls.command_gap, stalls.retire_backpressure].into_iter().enumerate()
        {
            self.add_hits_at(SEQUENCE_TABLE, row, 0, is_hit.into());
        }
    }

    /// Samples the classes of the cases of a test that passed. This costs more than computing their outcomes.
    /// A case counts only if no other lane raises a merged flag, which would hide a wrong flag of the case.
    pub fn sample_cases(&mut self, model: &UnitModel<'_>, list: &CaseList) {
        for &transaction in list.get_transactions() {
            let row = transaction.function_index as usize;
            let ((function, lane_count), evaluator) =
                (model.capabilities.functions[row], &model.evaluators[row]);
            let outcomes = &list.get_outcomes(transaction)[..lane_count];
            let raises_merged_flag =
                |lane: usize| outcomes[lane].flags.intersects(model.capabilities.merged_flags);
            let raising_count = (0..lane_count).filter(|&lane| raises_merged_flag(lane)).count();
            let lanes = list.get_operands(transaction).chunks(evaluator.count_operands()).take(lane_count);
            for (_, operands) in
                lanes.enumerate().filter(|&(lane, _)| raising_count == usize::from(raises_merged_flag(lane)))
            {
                for (index, (&ty, &bits)) in evaluator.get_operand_types().iter().zip(operands).enumerate() {
                    self.add_hits_at(OPERAND_TABLE, row, index * CLASS_COUNT + classify_operand(ty, bits), 1);
                }
                let Some(kernel) = function.get_kernel() else { continue };
                let class = kernel.classify_case(evaluator.to_kernel_operands(operands));
                for (index, _) in Boundary::ALL
                    .iter()
                    .enumerate()
                    .filter(|&(_, &boundary)| class.boundaries.contains(boundary))
                {
                    self.add_hits_at(BOUNDARY_TABLE, row, 2 * index + usize::from(class.negative), 1);
                }
            }
        }
    }

    /// Returns the index and the count of each bin that was hit, and clears the counts.
    pub fn take_hits(&mut self) -> Vec<(usize, u64)> {
        let hit_bins = self.counts.iter_mut().enumerate().filter(|(_, count)| **count > 0);
        hit_bins.map(|(bin_index, count)| (bin_index, std::mem::take(count))).collect()
    }

    /// Adds the result of [`Self::take_hits`] for the same unit.
    pub fn add_hits(&mut self, hits: &[(usize, u64)]) {
        hits.iter().for_each(|&(bin_index, count)| self.counts[bin_index] += count);
    }

    fn iter_named_bins(&self) -> impl Iterator<Item = (usize, String)> {
        self.tables
            .iter()
            .flat_map(|table| table.iter_counted_bins().map(|index| (index, table.format_bin_name(index))))
    }

    /// Returns the count of each bin that was hit, by name.
    pub fn to_named_counts(&self) -> BTreeMap<String, u64> {
        let named_counts = self.iter_named_bins().map(|(bin_index, name)| (name, self.counts[bin_index]));
        named_counts.filter(|&(_, count)| count > 0).collect()
    }

    /// Adds to each bin the count that `get_count` returns for its name.
    pub fn add_named_counts(&mut self, get_count: impl Fn(&str) -> u64) {
        let hits: Vec<_> =
            self.iter_named_bins().map(|(bin_index, name)| (bin_index, get_count(&name))).collect();
        self.add_hits(&hits);
    }

    /// Returns each covergroup's bin counts and coverage holes.
    pub fn summarize_coverage(&self) -> CoverageSummary {
        let summarize_table = |table: &BinTable| {
            let holes = table.iter_counted_bins().filter(|&bin_index| self.counts[bin_index] == 0);
            let holes: Vec<_> = holes.map(|bin_index| table.format_bin_name(bin_index)).collect();
            let total = table.iter_counted_bins().count();
            CovergroupReport { name: table.name, hit: total - holes.len(), total, holes }
        };
        let covergroups: Vec<_> = self.tables.iter().map(summarize_table).collect();
        let (hit, total) =
            covergroups.iter().fold((0, 0), |sums, group| (sums.0 + group.hit, sums.1 + group.total));
        CoverageSummary { hit, total, covergroups, ..CoverageSummary::default() }
    }
}
