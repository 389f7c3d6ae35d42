//! The origin of a run's DUT, for reports and dumps. Moving a DUT does not change its identity, so the origin
//! is not hashed.

use crate::runner::RunSetup;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    /// Results of release 0.1.0, or a log from another simulator.
    #[default]
    Unknown,
    Bundled,
    Rtl,
    Prebuilt,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DesignSource {
    pub kind: SourceKind,
    /// The file list, or the directory of a prebuilt DUT.
    pub path: Option<String>,
    /// The command-line options that selected the DUT.
    pub options: Vec<String>,
    /// Why the sources that `--config` names were not compared with a prebuilt DUT, if they were not.
    pub comparison_error: Option<String>,
}

impl Display for DesignSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.as_deref().unwrap_or_default();
        match self.kind {
            SourceKind::Unknown => f.write_str("sources not recorded"),
            SourceKind::Bundled => f.write_str("the bundled design"),
            SourceKind::Rtl => write!(f, "from {path}"),
            SourceKind::Prebuilt => write!(f, "prebuilt in {path}"),
        }
    }
}

/// The DUT on which a dump failed. It is stored in the note of the dump's `format` row, which other readers
/// of the format ignore.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DumpOrigin {
    /// The core's top module. `None` for a decoder, whose dumps are replayed on a core.
    pub top: Option<String>,
    pub rtl_hash: String,
    pub bundled: bool,
    /// The command-line options that selected the DUT, quoted for a shell.
    pub options: String,
}

impl DumpOrigin {
    const NOTE_PREFIX: &str = "design ";

    /// Returns `None` if `setup` simulates no DUT.
    pub fn from_setup(setup: &RunSetup) -> Option<Self> {
        let (built, source) = (setup.dut.as_ref()?, &setup.design_source);
        let options = shlex::Quoter::new().allow_nul(true).join(source.options.iter().map(String::as_str));
        Some(Self {
            top: setup.has_core().then(|| built.top.clone()),
            rtl_hash: built.rtl_hash.clone(),
            bundled: source.kind == SourceKind::Bundled,
            options: options.unwrap_or_default(),
        })
    }

    pub fn to_note(&self) -> String {
        format!("{}{}", Self::NOTE_PREFIX, serde_json::json!(self))
    }

    /// Reads the origin of the vector file at `path`, whose contents are `text`. Returns `None` for a file
    /// that is not a dump, and for a dump of release 0.1.0.
    pub fn read_from_dump(path: &Path, text: &[u8]) -> Option<Self> {
        let cells = pto_cosim::vector::read_format_row(path, text)?;
        cells.iter().find_map(|cell| serde_json::from_str(cell.strip_prefix(Self::NOTE_PREFIX)?).ok())
    }
}
