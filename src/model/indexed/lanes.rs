//! The gathers and scatters. Ruling: lanes take effect in the order PE, row, column.

use super::extend_index;
use crate::isa::{DataType, IndexedForm, LANE_INDEX_TYPES, LaneRoles, TileType};
use crate::model::commit_context::CommitContext;
use crate::model::dense::TileBuilder;
use crate::model::rule::RuleResult;
use crate::model::transfer::{check_alignment, check_permission};
use crate::model::{Commit, MemoryRun, Rule, Shape, Tile, bits};
use rustc_hash::FxHashMap;

/// The sources of a gather or scatter, by role.
struct LaneSources<'a> {
    indices: &'a Tile,
    predicate: Option<&'a Tile>,
    /// The values that the lanes store: a scatter's data, or the replacements of a CAS.
    stored: Option<&'a Tile>,
    /// The values with which a CAS compares memory.
    expected: Option<&'a Tile>,
}

impl<'a> LaneSources<'a> {
    fn new(context: &'a CommitContext, form: IndexedForm) -> Self {
        let LaneRoles { indices, predicate, stored, expected } =
            form.get_lane_roles().expect("`form` is a gather or a scatter");
        let [predicate, stored, expected] =
            [predicate, stored, expected].map(|index| index.map(|index| context.get_source(index)));
        Self { indices: context.get_source(indices), predicate, stored, expected }
    }

    fn is_scatter(&self) -> bool {
        self.stored.is_some() && self.expected.is_none()
    }

    /// Checks the sources, and returns the type of the indices.
    fn check(&self, context: &CommitContext, ty: DataType, shape: Shape) -> RuleResult<DataType> {
        let index_type = self.indices.descriptor.get_data_type().filter(|&ty| LANE_INDEX_TYPES.contains(ty));
        let index_type = context.checker.check_some(Rule::SourceType, index_type)?;
        let has_type = |tile: Option<&Tile>, ty| tile.is_none_or(|tile| tile.descriptor.ty == ty);
        let has_legal_types = has_type(self.predicate, TileType::Predicate)
            && has_type(self.stored, TileType::Data(ty))
            && has_type(self.expected, TileType::Data(ty));
        context.check_rule(Rule::SourceType, has_legal_types)?;

        let allows_any_layout = !self.is_scatter() && self.predicate.is_none();
        for (_, Tile { descriptor, .. }) in context.sources {
            let is_legal = if allows_any_layout {
                !descriptor.layout.is_cube()
            } else {
                descriptor.layout == context.layouts.1
            };
            context.check_rule(Rule::SourceLayout, is_legal)?;
            let source_shape = Shape { columns: shape.columns, ..descriptor.get_shape() };
            context.check_rule(Rule::SourceMatchesDimensions, source_shape == shape)?;
        }
        if let Some(data) = self.stored.filter(|_| self.is_scatter()) {
            context.check_rule(Rule::SourceMatchesDimensions, data.descriptor.columns == shape.columns)?;
        }
        Ok(index_type)
    }
}

/// Checks and computes a gather, a scatter or a CAS.
pub(super) fn execute_lanes(
    context: &CommitContext,
    form: IndexedForm,
    ty: DataType,
    shape: Shape,
    commit: &mut Commit,
) -> RuleResult {
    let sources = LaneSources::new(context, form);
    let index_type = sources.check(context, ty, shape)?;
    let destination = (!sources.is_scatter()).then(|| context.allocate_destination(ty, shape)).transpose()?;

    let (width, size) = (ty.get_bit_width() as usize, ty.get_bit_width() as usize / 8);
    let (lane_count, padding) = (commit.operation_count as usize, context.get_pad_value(ty).unwrap_or(0));
    // The values that earlier CAS lanes stored. All lanes are aligned and of one size, so none overlap in part.
    let mut swapped = FxHashMap::<u64, u64>::default();
    let mut results: [Vec<u8>; 4] = Default::default();
    let bases = *commit.scalar.insert(std::array::from_fn(|pe| context.read_scalar(pe, 0).unwrap_or(0)));
    for pe in context.mask.iter() {
        let (base, indices) = (bases[pe], sources.indices.to_dense(pe));
        let [predicate, stored, expected] = [sources.predicate, sources.stored, sources.expected]
            .map(|tile| tile.map(|tile| tile.to_dense(pe)));
        for lane in 0..lane_count {
            let mut loaded = padding;
            if predicate.as_ref().is_none_or(|predicate| bits::get_element(predicate, lane, 1) != 0) {
                let index = bits::get_element(&indices, lane, index_type.get_bit_width() as usize);
                let address = base.wrapping_add(extend_index(index_type, index));
                let run = MemoryRun { address, length: size as u32, pe: pe as u8, ends_in_nibble: false };
                check_alignment(context, address, size as u64)?;
                if destination.is_some() {
                    check_permission(context, address, size as u64, size as u64, false)?;
                    let mut bytes = [0; 8];
                    context.model.memory.read(address, &mut bytes[..size]);
                    loaded = swapped.get(&address).copied().unwrap_or(u64::from_le_bytes(bytes));
                    commit.loads.push(run);
                }
                if let Some(stored) = &stored {
                    check_permission(context, address, size as u64, size as u64, true)?;
                    let value = bits::get_element(stored, lane, width);
                    if expected
                        .as_ref()
                        .is_none_or(|expected| bits::get_element(expected, lane, width) == loaded)
                    {
                        swapped.extend(expected.is_some().then_some((address, value)));
                        commit.stores.push(run);
                        commit.store_data.extend_from_slice(&value.to_le_bytes()[..size]);
                    }
                }
            }
            if destination.is_some() {
                results[pe].extend_from_slice(&loaded.to_le_bytes()[..size]);
            }
        }
    }
    commit.element_count += commit.stores.len() as u64;
    let build_tile = |descriptor| {
        TileBuilder::new(descriptor, Some(padding)).build_tile(|pe| std::mem::take(&mut results[pe]))
    };
    context.push_results(commit, destination.map(build_tile));
    Ok(())
}
