//! The covergroups of rounding boundaries.
//!
//! An element counts only if any wrong flag on it would change the flags after its block: all flags were
//! clear, and no other element of the block raises one.

use super::Coverage;
use super::bin_table::{BinTable, to_labels};
use super::covergroups::Covergroup;
use super::scope::{BlockCase, Requirement, Restriction, Scope, require, require_any};
use crate::isa::{Action, Axis, BlockKind, DataType, Flags, OPERATIONS, Operation};
use crate::model::{Commit, Model};
use crate::numeric::boundary::{Boundary, BoundarySet, Function, Kernel, Operands, Position, Region};
use crate::numeric::{Rounding, RoundingControl, encode_one};
use crate::stimulus::MAX_BOUNDARY_MINIMUM_BYTES;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// The maximum number of source elements in a sampled block. Larger blocks would take too long to classify.
const MAX_SAMPLED_ELEMENT_COUNT: usize = 128;
const UNREACHABLE_REASON: &str = "no operands of the type are in the class";

/// The columns of a cross: a class, and the sign that it requires, if any.
type Column = (Boundary, Option<bool>);

/// One cross of rows with boundary classes.
struct Cross {
    row_labels: Vec<String>,
    /// The classes that each row can hit, for each sign.
    reachable: Vec<[BoundarySet; 2]>,
    /// The operations and kernels that count in each row.
    variants: Vec<Vec<(&'static Operation, Kernel)>>,
    columns: Vec<Column>,
}

const GROUPS: [Covergroup; 5] = [
    Covergroup::BoundaryArithmetic,
    Covergroup::BoundaryOperation,
    Covergroup::BoundaryResultType,
    Covergroup::BoundaryConversion,
    Covergroup::BoundaryRounding,
];

/// The crosses of [`GROUPS`], and the row in each cross of each pair of an operation's selector and a kernel.
struct Crosses {
    crosses: [Cross; GROUPS.len()],
    rows: FxHashMap<(u8, Kernel), [Option<usize>; GROUPS.len()]>,
}

/// The number of rows of [`Covergroup::BoundaryRounding`] for each result type: the modes, then saturation.
const CONTROL_ROW_COUNT: usize = Rounding::ALL.len() + 1;

static CROSSES: LazyLock<Crosses> = LazyLock::new(|| {
    let mut crosses = [true, false, true, false, false].map(Cross::new);
    let (mut rows, mut rows_by_label) = (FxHashMap::default(), FxHashMap::default());
    for operation in &OPERATIONS {
        for kernel in Kernel::iter_for_operation(operation) {
            let mut labels = get_row_labels(operation, kernel);
            let kernel_rows = std::array::from_fn(|index| {
                let (label, cross) = (labels[index].take()?, &mut crosses[index]);
                let has_controls = GROUPS[index] == Covergroup::BoundaryRounding;
                let row = *rows_by_label
                    .entry((index, label))
                    .or_insert_with_key(|(_, label)| cross.add_rows(label, has_controls));
                let row_count = if has_controls {
                    CONTROL_ROW_COUNT - usize::from(kernel.function == Function::Dequantize)
                } else {
                    1
                };
                for sets in &mut cross.reachable[row..row + row_count] {
                    *sets = [0, 1].map(|sign| sets[sign].union(kernel.get_reachable_classes()[sign]));
                }
                cross.variants[row..row + row_count]
                    .iter_mut()
                    .for_each(|variants| variants.push((operation, kernel)));
                Some(row)
            });
            rows.insert((operation.selector, kernel), kernel_rows);
        }
    }
    Crosses { crosses, rows }
});

/// Returns the label of the row of each of [`GROUPS`] in which `kernel` counts when `operation` executes it.
fn get_row_labels(operation: &Operation, kernel: Kernel) -> [Option<String>; GROUPS.len()] {
    let (name, Kernel { source_type, result_type, .. }) = (operation.name, kernel);
    if !kernel.function.is_conversion() {
        return [Some(kernel.to_string()), Some(name.to_owned()), None, None, None];
    }
    let result_label = || Some(format!("{name} to {result_type}"));
    [None, None, result_label(), Some(format!("{name} from {source_type} to {result_type}")), result_label()]
}

impl Cross {
    /// Creates a cross without rows, whose columns are all the classes or only the principal ones. The class of
    /// a result exactly at the limit has a column for each sign, since an integer's limits are asymmetric.
    fn new(has_all_classes: bool) -> Self {
        let boundaries = if has_all_classes { &Boundary::ALL[..] } else { &Boundary::PRINCIPAL };
        let list_columns = |&boundary| match boundary {
            Boundary::Result(Region::Limit, Position::Exact) => {
                vec![(boundary, Some(false)), (boundary, Some(true))]
            }
            _ => vec![(boundary, None)],
        };
        Self {
            row_labels: Vec::new(),
            reachable: Vec::new(),
            variants: Vec::new(),
            columns: boundaries.iter().flat_map(list_columns).collect(),
        }
    }

    /// Adds the row `label`, or its rows for each control, and returns the index of the first.
    fn add_rows(&mut self, label: &str, has_controls: bool) -> usize {
        let first_row = self.row_labels.len();
        if has_controls {
            let controls = to_labels(Rounding::ALL).into_iter().chain(["saturation".to_owned()]);
            self.row_labels.extend(controls.map(|control| format!("{label} with {control}")));
        } else {
            self.row_labels.push(label.to_owned());
        }
        self.reachable.resize(self.row_labels.len(), Default::default());
        self.variants.resize(self.row_labels.len(), Vec::new());
        first_row
    }
}

/// Returns whether the classes `sets`, indexed by sign, hit `column`.
fn is_column_hit((boundary, negative): Column, sets: [BoundarySet; 2]) -> bool {
    negative.map_or(sets[0].union(sets[1]), |negative| sets[usize::from(negative)]).contains(boundary)
}

fn get_cross(group: Covergroup) -> &'static Cross {
    let index = GROUPS.iter().position(|&other| other == group).expect("`group` is a boundary covergroup");
    &CROSSES.crosses[index]
}

/// Requires an exact operation of `row`, in types that have operands in the class of `column`.
pub(super) fn evaluate_requirement(
    group: Covergroup,
    scope: &Scope,
    row: usize,
    column: usize,
) -> Requirement {
    let cross = get_cross(group);
    let variants = cross.variants[row].iter();
    let variants =
        variants.filter(|(_, kernel)| is_column_hit(cross.columns[column], kernel.get_reachable_classes()));
    require_any(variants.map(|&(operation, kernel)| {
        let op = BlockKind::Tepl(operation);
        scope.require_case(BlockCase { op, ty: kernel.source_type, second_type: kernel.result_type })
            & require(!scope.constraints.is_inexact(op), Restriction::Inexact)
            & require(scope.options.min_bytes <= MAX_BOUNDARY_MINIMUM_BYTES, Restriction::Sizes)
    }))
}

/// Builds the table of `group`, one of the five boundary covergroups, with the report name `name`.
pub(super) fn build_boundary_table(group: Covergroup, name: &'static str) -> BinTable {
    let cross = get_cross(group);
    let format_column = |&(boundary, negative): &Column| match negative {
        Some(true) => boundary.to_string().replacen("result", "negative result", 1),
        _ => boundary.to_string(),
    };
    BinTable::new(
        name,
        "{r} has {c}",
        cross.row_labels.clone(),
        cross.columns.iter().map(format_column).collect(),
    )
    .ignore_bins(UNREACHABLE_REASON, |row, column| {
        !is_column_hit(cross.columns[column], cross.reachable[row])
    })
}

/// Returns the operands of each result element of `commit`, or `None` if they are not known. A reduction's line
/// is one case if all but two of its elements are the identity.
fn collect_cases(
    action: Action,
    kernel: Kernel,
    commit: &Commit,
    scalars: impl Fn(usize) -> Operands,
) -> Option<Vec<Operands>> {
    let first_source = &commit.sources[0].1;
    let (rows, columns) = (first_source.descriptor.valid_rows, first_source.descriptor.valid_columns);
    let mut cases = Vec::new();
    for pe in commit.mask.iter() {
        if let Action::Reduce(axis, _) = action {
            let identity = if kernel.function == Function::Mul { encode_one(kernel.source_type) } else { 0 };
            let (line_count, fold_length) = if axis == Axis::Row { (rows, columns) } else { (columns, rows) };
            for line in 0..line_count {
                let coordinates =
                    (0..fold_length).map(|step| if axis == Axis::Row { (line, step) } else { (step, line) });
                let elements = coordinates.map(|(row, column)| first_source.element(pe, row, column));
                let mut operands = elements.filter(|&bits| bits != Some(identity));
                let [left, right] = [(); 2].map(|()| operands.next().unwrap_or(Some(identity)));
                cases.push(operands.next().is_none().then_some([left?, right?, 0])?);
            }
            continue;
        }
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            let mut operands = scalars(pe);
            for (operand, (_, tile)) in operands.iter_mut().zip(&commit.sources) {
                // A broadcast source has one row or one column.
                *operand = tile.element(
                    pe,
                    row % tile.descriptor.valid_rows,
                    column % tile.descriptor.valid_columns,
                )?;
            }
            cases.push(operands);
        }
    }
    Some(cases)
}

impl Coverage {
    /// Samples the boundary classes of `commit`, a block of `operation` in the type `ty`.
    pub(super) fn sample_boundaries(
        &mut self,
        operation: &Operation,
        ty: DataType,
        commit: &Commit,
        model: &Model,
    ) -> Option<()> {
        let element_count =
            commit.sources.first()?.1.descriptor.count_valid_elements() * commit.mask.iter().count();
        if self.history.flags != Flags::NONE || element_count > MAX_SAMPLED_ELEMENT_COUNT {
            return None;
        }
        let result_type = commit.destinations.first()?.written.descriptor.get_data_type()?;
        let kernel = Kernel::from_action(operation.action, ty, result_type)?;
        let header = model.get_committed_header();
        let attributes = header.data_attributes.unwrap_or_default();
        let rounding = Rounding::from_code(attributes.rounding).unwrap_or(kernel.get_default_rounding());
        let control = RoundingControl { rounding, saturate: attributes.saturate };
        let default_scale = if kernel.function.is_conversion() { encode_one(DataType::Fp32) } else { 0 };
        let read_scalars = |pe| match header.scalar_binding {
            Some(binding) => {
                [0, model.read_gpr(pe, binding.sources[0]), model.read_gpr(pe, binding.sources[1])]
            }
            None => [0, default_scale, 0],
        };
        let mut cases = collect_cases(operation.action, kernel, commit, read_scalars)?;
        if commit.raised_flags != Flags::NONE {
            let options = model.profile().model.get_numeric_options(commit.block.kind);
            let mut raising_cases = cases
                .iter()
                .filter(|&&case| kernel.evaluate_with_options(options, case, control).1 != Flags::NONE);
            cases = vec![*raising_cases.next().filter(|_| raising_cases.next().is_none())?];
        }
        cases.dedup();
        let mut sets = [BoundarySet::default(); 2];
        for class in cases.into_iter().map(|case| kernel.classify_case(case)) {
            let sign = usize::from(class.negative);
            sets[sign] = sets[sign].union(class.boundaries);
        }
        let kernel_rows = CROSSES.rows.get(&(operation.selector, kernel))?;
        for ((group, cross), &row) in GROUPS.into_iter().zip(&CROSSES.crosses).zip(kernel_rows) {
            let Some(row) = row else { continue };
            let offsets = match group {
                Covergroup::BoundaryRounding => {
                    [Some(rounding as usize), control.saturate.then_some(Rounding::ALL.len())]
                }
                _ => [Some(0), None],
            };
            for (index, _) in
                cross.columns.iter().enumerate().filter(|&(_, &column)| is_column_hit(column, sets))
            {
                offsets
                    .into_iter()
                    .flatten()
                    .for_each(|offset| self.increment_bin(group, row + offset, index));
            }
        }
        Some(())
    }
}
