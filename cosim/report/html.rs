//! The self-contained HTML reports. The template engine escapes every value, so user input cannot add markup.

use super::Results;
use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use pto_cosim::coverage::{Coverage, CoverageSummary, MatrixRow};
use pto_cosim::isa::{DataType, TileName};
use pto_cosim::scoreboard::TileDiff;
use pto_cosim::{ISA_DESCRIPTION, ISA_REVISION};
use serde::Serialize;
use std::path::Path;

const TEMPLATES: [(&str, &str); 4] = [
    ("plan.html", include_str!("templates/plan.html")),
    ("page.html", include_str!("templates/page.html")),
    ("run.html", include_str!("templates/run.html")),
    ("signoff.html", include_str!("templates/signoff.html")),
];

/// The mismatch map of one PE's tile. Each cell may represent several elements.
#[derive(Serialize)]
struct TileHeatmap {
    label: String,
    /// The `(rows, columns)` in cells: `size` of the whole tile, and `valid` of its valid region.
    size: (u32, u32),
    valid: (u32, u32),
    mismatched_cells: Vec<(usize, u32)>,
}

fn build_heatmaps(diff: &TileDiff) -> Vec<TileHeatmap> {
    let (descriptor, is_shared) = (&diff.descriptor, matches!(diff.name, TileName::Shared(_)));
    let count_cells =
        |rows: u32, columns: u32| (rows.div_ceil(diff.cell_shape.0), columns.div_ceil(diff.cell_shape.1));
    let build_heatmap = |pe: usize| {
        let rows = diff.mismatch_map[pe].iter().enumerate();
        TileHeatmap {
            label: if is_shared { diff.name.to_string() } else { format!("PE{pe} {}", diff.name) },
            size: count_cells(descriptor.rows, descriptor.columns),
            valid: count_cells(descriptor.valid_rows, descriptor.valid_columns),
            mismatched_cells: rows
                .flat_map(|(row, mask)| {
                    (0..64).filter(move |bit| mask >> bit & 1 != 0).map(move |bit| (row, bit))
                })
                .collect(),
        }
    };
    if is_shared { vec![build_heatmap(0)] } else { descriptor.mask.iter().map(build_heatmap).collect() }
}

/// Returns `revision` with its description. Merged results of an earlier release have another revision.
fn describe_isa(revision: String) -> String {
    if revision == ISA_REVISION { format!("{revision} ({ISA_DESCRIPTION})") } else { revision }
}

pub fn render_template(template: &str, page: &impl Serialize) -> Result<String> {
    let mut environment = Environment::new();
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    environment.add_filter("percent", |hit: usize, total: usize| super::console::format_ratio((hit, total)));
    environment.add_filter("describe_isa", describe_isa);
    Ok(environment.get_template(template)?.render(context!(page => Serde(page)))?)
}

/// Renders `report.html` for the run whose results are in `output_directory`.
pub fn render_run_report(
    results: &Results,
    coverage: &CoverageSummary,
    matrix: &[MatrixRow],
    output_directory: &Path,
) -> Result<String> {
    let buckets = results.groups.iter().map(|bucket| {
        let artifacts = bucket.artifacts.as_ref();
        serde_json::json!({
            "group": bucket,
            "known_count": results.known_failures.iter().filter(|known| known.group == bucket.name).count(),
            "extent": bucket.extent.map(|extent| extent.to_string()),
            "replay": artifacts.map(|artifacts| results.format_replay_command(&output_directory.join(&artifacts.shrunk_dump))),
            "heatmaps": artifacts.and_then(|artifacts| artifacts.whole_tile.as_ref()).map(build_heatmaps),
        })
    });
    let page = serde_json::json!({
        "results": results,
        "inconclusive_reason": results.find_inconclusive_reason(),
        "design": results.run.design.as_ref().map(ToString::to_string),
        "groups": buckets.collect::<Vec<_>>(),
        "types": DataType::ALL.map(DataType::name),
        "matrix": matrix,
        "coverage": coverage,
        "ignored_bins": results.run.unit.is_none().then(Coverage::list_ignored_bins),
    });
    render_template("run.html", &page)
}
