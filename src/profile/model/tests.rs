//! Tests of the `[model]` table's keys, errors and serialized forms.

use super::*;

const TABLE: &str = "subnormals = 'flush'\nnan = 'canonical'\nfault_priority = 'any'\n\
    [texp]\nsubnormals = 'keep'\ntininess = 'before'\n[TLOAD]\nfault_priority = 'exact'\n[TADD]\nsubnormals = 'flush'\n";

fn get_kind(name: &str) -> BlockKind {
    BlockKind::from_name(name).unwrap()
}

#[test]
fn accumulation_applies_to_matrix_forms_alone() {
    let profile: ModelProfile =
        toml::from_str("accumulation = 'grouped:8'\n['TGEMV.ACC']\naccumulation = 'unfused'").unwrap();
    let get_mode = |name| profile.get_accumulation(BlockKind::from_name(name).unwrap()).to_string();
    assert_eq!(["TMATMUL", "TGEMV.ACC"].map(get_mode), ["grouped:8", "unfused"]);
    assert_eq!(profile.to_string().parse::<ModelProfile>().unwrap(), profile);
    for (text, expected) in
        [("accumulation=grouped:0", "1 to 65535"), ("TADD.accumulation=unfused", "cannot affect TADD")]
    {
        assert!(text.parse::<ModelProfile>().unwrap_err().to_string().contains(expected), "{text}");
    }
}

#[test]
fn operation_table_overrides_general_keys() {
    let profile: ModelProfile = toml::from_str(TABLE).unwrap();
    let default = NumericOptions::default();
    let get_options = |name| profile.get_numeric_options(get_kind(name));
    assert_eq!(get_options("TMUL"), NumericOptions { subnormals: Subnormals::Flush, ..default });
    assert_eq!(get_options("TEXP"), NumericOptions { tininess: Tininess::Before, ..default });
    assert_eq!(profile.get_fault_priority(get_kind("TSTORE")), FaultPriority::Any);
    assert_eq!(profile.get_fault_priority(get_kind("TLOAD")), FaultPriority::Exact);
}

#[test]
fn lists_only_choices_that_change_a_value() {
    let profile: ModelProfile = toml::from_str(TABLE).unwrap();
    assert_eq!(
        profile.to_string(),
        "fault_priority=any subnormals=flush TEXP.subnormals=keep TEXP.tininess=before TLOAD.fault_priority=exact"
    );
    let choices = profile.list_choices();
    assert_eq!((&*choices[2].key, &*choices[2].value), ("model.TEXP.subnormals", "\"keep\""));
    assert_eq!(choices.iter().filter(|choice| choice.weakened_check.is_some()).count(), 1);
    assert!("nan=canonical TADD.subnormals=keep".parse::<ModelProfile>().unwrap().is_default());
}

#[test]
fn every_serialized_form_round_trips() {
    let profile: ModelProfile = toml::from_str(TABLE).unwrap();
    assert_eq!(profile.to_string().parse::<ModelProfile>().unwrap(), profile);
    let json = serde_json::to_string(&profile).unwrap();
    assert!(json.contains(r#""TEXP":{"subnormals":"keep","tininess":"before"}"#), "{json}");
    assert_eq!(serde_json::from_str::<ModelProfile>(&json).unwrap(), profile);
    #[cfg(feature = "cosim")]
    assert_eq!(
        postcard::from_bytes::<ModelProfile>(&postcard::to_stdvec(&profile).unwrap()).unwrap(),
        profile
    );
}

#[test]
fn errors_name_the_line_and_cause() {
    for (text, line, cause) in [
        ("nan = 'propagate'\nsubnormal = 'flush'", 2, "`subnormal` is neither an operation nor a key"),
        ("\n[TEXPO]\nnan = 'propagate'", 2, "`TEXPO` is neither an operation nor a key"),
        ("\n\nsubnormals = 'ftz'", 3, "the values are `keep`, `flush`, `flush-inputs`, `flush-results`"),
        ("\nnan = true", 2, "expected a string"),
        ("\nTEXP = 'flush'", 2, "expected a table"),
        ("[TEXP]\nnan = 'propagate'\nreduction = 'tree'", 3, "`reduction` cannot affect TEXP"),
        ("[TABS]\nsubnormals = 'flush'", 2, "`subnormals` cannot affect TABS"),
        ("[TLOAD]\nnan = 'propagate'", 2, "`nan` cannot affect TLOAD"),
        ("[TEXP]\n[TEXP.TLOG]", 2, "`TLOG` is not a key"),
        ("[TEXP]\nnan = 'propagate'\n[texp]\nnan = 'canonical'", 4, "`TEXP.nan` is set twice"),
    ] {
        let error = toml::from_str::<ModelProfile>(text).unwrap_err().to_string();
        assert!(error.contains(&format!("line {line},")) && error.contains(cause), "{text}: {error}");
    }
}
