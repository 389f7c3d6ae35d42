//! Logs of a DUT's ports from another simulator, and their comparison with the model.
//!
//! A [`Log`] is read once, from start to end. For each of its tests a [`Playback`] replaces a live
//! simulation: it receives the test's steps, and reports the log's records to the scoreboard as events.
//! `docs/other-simulators.md` describes the format.
//!
//! ```
//! use pto_cosim::log::{Log, Playback};
//! use pto_cosim::model::{Model, Step};
//!
//! let file = tempfile::NamedTempFile::new()?;
//! let records = "4 reset 1\n5 cmd 0 3 0 0\n6 retire 0 0 x 0 0 0 0 0\n70 done\n";
//! std::fs::write(&file, format!("pto-log 1\ndesign my_core\nports 8\ntest abort\n{records}end 1\n"))?;
//!
//! let (mut log, mut model) = (Log::open(file.path())?, Model::new());
//! assert_eq!(log.read_next_test()?.as_deref(), Some("abort"));
//! let mut playback = Playback::new(&mut log, Default::default());
//! playback.start()?;
//! playback.push_step(&Step::Abort, &model.step(&Step::Abort)?)?;
//! playback.finish(&model)?;
//! assert_eq!(playback.get_counts().commands, 1);
//! assert_eq!(log.read_next_test()?, None);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod fields;
mod monitor;
mod playback;
mod reader;

pub use error::{FormatError, LogError, LogLocation, PlaybackError};
pub(crate) use monitor::parse_record;
pub use playback::Playback;
pub use reader::{Log, LogHeader};
