//! A prebuilt DUT, stored as a directory. Loading one writes no file and needs neither Verilator nor a
//! compiler.

use super::{BuildVariant, BuiltDut, compile};
use crate::options::BuildRequest;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

const LIBRARY_FILE_NAME: &str = "design.so";
const RECORD_FILE_NAME: &str = "design.json";

#[derive(Serialize, Deserialize)]
pub struct PrebuiltRecord {
    /// The fingerprint of the library's shim, which must equal this binary's fingerprint.
    shim: String,
    library_hash: String,
    variant: BuildVariant,
    pub request: BuildRequest,
    pub built: BuiltDut,
}

/// Returns the name and the contents of each file of the directory.
pub fn create_files(
    built: &BuiltDut,
    variant: BuildVariant,
    request: BuildRequest,
) -> Result<[(&'static str, Vec<u8>); 2]> {
    let library = std::fs::read(&built.library)?;
    let built = BuiltDut { library: LIBRARY_FILE_NAME.into(), ..built.clone() };
    let record = PrebuiltRecord {
        shim: compile::compute_fingerprint(),
        library_hash: blake3::hash(&library).to_string(),
        variant,
        request,
        built,
    };
    Ok([(LIBRARY_FILE_NAME, library), (RECORD_FILE_NAME, serde_json::to_vec_pretty(&record)?)])
}

pub fn format_error_context(directory: &Path) -> String {
    format!("cannot use the prebuilt design {}", directory.display())
}

pub fn read_record(directory: &Path) -> Result<PrebuiltRecord> {
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(directory.join(RECORD_FILE_NAME))?)?;
    ensure!(
        json["shim"] == compile::compute_fingerprint(),
        "the library was built by another version of pto-cosim"
    );
    Ok(serde_json::from_value(json)?)
}

pub fn load_prebuilt(directory: &Path, required: BuildVariant) -> Result<BuiltDut> {
    let load = || {
        let PrebuiltRecord { library_hash, variant, built, .. } = read_record(directory)?;
        let library = std::path::absolute(directory.join(LIBRARY_FILE_NAME))?;
        ensure!(
            blake3::hash(&std::fs::read(&library)?).to_string() == library_hash,
            "{LIBRARY_FILE_NAME} is damaged"
        );
        ensure!(
            variant.code_coverage || !required.code_coverage,
            "the library was built without --code-coverage"
        );
        ensure!(!required.waves, "waveforms require the DUT's sources: pass --rtl");
        Ok(BuiltDut { library, ..built })
    };
    load().with_context(|| format_error_context(directory))
}
