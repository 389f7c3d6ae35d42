//! Passive checking: compares a DUT that the testbench does not drive, such as a core that fetches its own commands.
//!
//! A [`PassiveChecker`] takes nothing but the events at the DUT's ports. It steps the model from the command events,
//! and learns the contents and the permissions of memory from the responses. The comparison itself is the
//! [scoreboard](crate::scoreboard)'s.
//!
//! ```
//! use pto_cosim::passive::PassiveChecker;
//! use pto_cosim::protocol::{DutInterface, Event, PortCommand, RetirePayload};
//!
//! let interface = DutInterface { beat_bytes: 8, ..DutInterface::default() };
//! let mut checker = PassiveChecker::new(interface, Default::default(), Default::default());
//! checker.check_event(4, Event::Reset { contract: 1 })?;
//! checker.check_event(5, Event::Command { tag: 9, command: PortCommand { kind: 3, arg: 0, data: 0 } })?;
//! let payload = RetirePayload { tag: 9, ..RetirePayload::default() };
//! checker.check_event(6, Event::Retirement(&payload, Default::default()))?;
//! checker.check_event(7, Event::EndOfTest { contract: None })?;
//! assert_eq!(checker.get_counts().commands, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod buffered_event;
mod checker;
mod history;
mod observed_memory;
mod settings;

pub use checker::PassiveChecker;
pub use settings::{SettingsError, TraceSettings};
