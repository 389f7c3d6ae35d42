//! Writes docs/operations.md from the tables, and checks that the page is current.

use pto_cosim::isa::{
    ARITHMETIC_TYPES, AttributeSet, DataType, DimensionMode, FORMS, FormField, IndexedForm, IorPresence,
    OPERATIONS, Operation, Schema, Scope, TypeSet,
};
use pto_cosim::model::Rule;
use pto_cosim::profile::Units;

const UPDATE_COMMAND: &str = "UPDATE_DOCS=1 cargo test --test suite operations_page";

fn format_table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let format_line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let rows: String = rows.map(|cells| format_line(&cells)).collect();
    format!("{}{}|\n{rows}", format_line(&header.map(String::from)), "|---".repeat(N))
}

fn join_items<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

fn get_arithmetic_types(floats: bool) -> TypeSet {
    TypeSet::from_types(&ARITHMETIC_TYPES.iter().filter(|ty| ty.is_float() == floats).collect::<Vec<_>>())
}

fn format_types(set: TypeSet) -> String {
    let missing = TypeSet::ALL.difference(set);
    match set {
        TypeSet::NONE => "none".into(),
        TypeSet::ALL => "all".into(),
        ARITHMETIC_TYPES => "floats, integers".into(),
        _ if set == get_arithmetic_types(true) => "floats".into(),
        _ if set == get_arithmetic_types(false) => "integers".into(),
        _ if missing.iter().count() < set.iter().count() => {
            format!("all but {}", join_items(missing.iter(), " "))
        }
        _ => join_items(set.iter(), " "),
    }
}

/// Returns the cells that describe `schema`: its bindings, scalars, dimensions and attributes.
fn format_schema(schema: &Schema) -> [String; 4] {
    let bindings = schema.bindings.iter().map(|roles| {
        let sources = join_items(["S"].repeat(roles.source_count.into()), ", ");
        format!("`{}`", format!("{sources} {}", if roles.has_destination { "-> D" } else { "" }).trim())
    });
    let attributes = [
        (AttributeSet::TYPE, "DataType"),
        (AttributeSet::LAYOUT, "Layout"),
        (AttributeSet::PAD, "Pad"),
        (AttributeSet::COMPARISON, "CMode"),
        (AttributeSet::ROUNDING, "RMode"),
        (AttributeSet::SATURATE, "Sat"),
    ];
    [
        if schema.bindings.is_empty() { "none".into() } else { join_items(bindings, " ") }
            + if schema.any_arrangement { " \\*" } else { "" },
        match schema.ior_presence {
            IorPresence::Optional => schema.scalar_count.to_string(),
            IorPresence::Forbidden => "forbidden".into(),
            IorPresence::Required => format!("{}, required", schema.scalar_count),
        },
        match schema.dimensions {
            DimensionMode::GroupWidth => "group width".into(),
            other => format!("{other:?}").to_lowercase(),
        },
        join_items(
            attributes.iter().filter(|entry| schema.attributes.contains(entry.0)).map(|entry| entry.1),
            " ",
        ),
    ]
}

fn format_operation_row(operation: &Operation) -> [String; 8] {
    let [bindings, scalars, dimensions, attributes] = format_schema(&operation.schema);
    let selector = format!("{}:{}", operation.selector / 32, operation.selector % 32);
    [
        selector,
        operation.name.into(),
        operation.engine.to_string(),
        bindings,
        scalars,
        dimensions,
        attributes,
        format_types(operation.types),
    ]
}

fn format_indexed_table() -> String {
    let rows = IndexedForm::ALL.iter().map(|&form| {
        let [bindings, scalars, dimensions, attributes] = format_schema(&form.get_schema());
        [
            (form as u8).to_string(),
            form.get_name().into(),
            bindings,
            scalars,
            dimensions,
            attributes,
            format_types(form.get_legal_types()),
        ]
    });
    format_table(["Function", "Name", "B.IOT", "B.IOR inputs", "Dimensions", "B.DATR fields", "Types"], rows)
}

/// Returns one table row for each distinct set of result types of `operation`.
fn format_second_type_rows(operation: &Operation) -> Vec<[String; 3]> {
    let mut groups: Vec<(TypeSet, TypeSet)> = Vec::new();
    for ty in operation.types.iter() {
        let (one, results) = (TypeSet::from_types(&[ty]), operation.get_result_types(ty));
        match groups.iter_mut().find(|group| group.1 == results) {
            Some(group) => group.0 = group.0.union(one),
            None => groups.push((one, results)),
        }
    }
    groups
        .into_iter()
        .map(|(from, to)| [operation.name.into(), format_types(from), format_types(to)])
        .collect()
}

fn format_field(field: &FormField) -> String {
    let pieces = field.pieces().iter().map(|piece| match piece.width {
        1 => piece.low.to_string(),
        width => format!("{}:{}", piece.low + width - 1, piece.low),
    });
    let range =
        |&(low, high): &(u32, u32)| if low == high { low.to_string() } else { format!("{low}..{high}") };
    let allowed = join_items(field.allowed.iter().map(range), ", ");
    let allowed = if allowed.is_empty() { allowed } else { format!(" ({allowed})") };
    format!("{} {}{allowed}", field.name, join_items(pieces, "+"))
}

fn format_forms_table() -> String {
    let rows = FORMS.iter().enumerate().map(|(index, form)| {
        let format_hex = |bits: u64| format!("`{bits:00$x}`", usize::from(form.length / 4));
        let executed = match form.scope {
            Scope::Execute => "yes",
            Scope::FallThrough => "with BrType 1",
            Scope::AfterShared => "after B.IOS",
            Scope::Optional(Units::MATRIX) => "by the matrix unit",
            Scope::Optional(_) => "by the indexed unit",
            Scope::Decode => "no",
        };
        let fields = join_items(form.fields.iter().map(format_field), "; ");
        let (index, length) = (index.to_string(), form.length.to_string());
        [
            index,
            form.mnemonic.into(),
            length,
            format_hex(form.mask),
            format_hex(form.pattern),
            fields,
            executed.into(),
        ]
    });
    format_table(["Index", "Mnemonic", "Bits", "Mask", "Match", "Fields", "Executed"], rows)
}

fn render_page() -> String {
    let (floats, integers) = (
        join_items(get_arithmetic_types(true).iter(), " "),
        join_items(get_arithmetic_types(false).iter(), " "),
    );
    let type_rows = DataType::ALL
        .into_iter()
        .map(|ty| [ty.to_code().to_string(), ty.to_string(), ty.get_bit_width().to_string()]);
    let type_table = format_table(["Code", "Type", "Bits"], type_rows);
    let header =
        ["Mode:Function", "Name", "Engine", "B.IOT", "B.IOR inputs", "Dimensions", "B.DATR fields", "Types"];
    let operations = format_table(header, OPERATIONS.iter().map(format_operation_row));
    let with_second =
        OPERATIONS.iter().filter(|operation| operation.schema.attributes.contains(AttributeSet::TYPE));
    let second_types = format_table(
        ["Operation", "BSTART type", "B.DATR type"],
        with_second.flat_map(format_second_type_rows),
    );
    let indexed = format_indexed_table();
    let rule_rows =
        Rule::ALL.iter().map(|rule| [rule.name().into(), rule.fault().to_string(), rule.to_string()]);
    let (forms, rules) =
        (format_forms_table(), format_table(["Rule", "If broken", "What must hold"], rule_rows));
    format!(
        "# Operations, forms and rules

This page is generated from the model's tables by `{UPDATE_COMMAND}`.
[The architecture](isa.md) explains the terms.

## Types

[The matrix unit](matrix.md) lists the types of its own operations.
TLOAD, TSTORE and TMOV take all of them. Below, *floats* are {floats}, and *integers* are {integers}.

{type_table}
## TEPL operations

Each item under B.IOT is one binding of sources (S) and a destination (D). With \\*, the operands may be spread over
bindings in any way. B.DATR fields that are not listed must be zero. Types are the `BSTART`'s, but the first source's
for TPERMUTE, TSHUF, TPACK and TUNPACK. TIMG2COL needs a descriptor that no command installs, so it always faults.

| Dimensions | Meaning |
|---|---|
| explicit | LB0 is required, LB1 defaults to 1 and LB2 to LB0. None may be zero |
| defaulted | As explicit, but LB0 defaults to 1 |
| inherited | One that is omitted or zero is the first source's. TEXTRACT and TINSERT also read LB0 and LB1 as row and column offsets |
| group width | LB0 is the width of a sorted group: at most 64, and 32 if omitted or zero. LB1 and LB2 are absent |
| absent | None may be set |
| ignored | They are not read |

{operations}
## Result types

{second_types}
## Indexed operations

These belong to [the indexed unit](indexed-memory.md). Their columns are as for the TEPL operations.

{indexed}
## Command forms

A word belongs to a form when its length and masked bits match, and its fields hold the values in parentheses. A field's
pieces are listed most significant first. A form that is not executed is answered with `Unsupported`.

{forms}
## Legality rules

Messages and coverage name these rules.

{rules}"
    )
}

#[test]
fn operations_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/operations.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, render_page()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == render_page(),
        "docs/operations.md is stale: run `{UPDATE_COMMAND}`"
    );
}
