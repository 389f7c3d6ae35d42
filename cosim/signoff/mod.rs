//! One verdict for an RTL change: the policy, its waivers, the comparison with a baseline, and the report.

mod baseline;
mod checkout;
mod failures;
mod policy;
mod report;
mod waiver;

pub use baseline::{BaselineComparison, BaselineIdentity};
pub use checkout::Checkout;
pub use failures::{FailedTests, SuiteRun};
pub use policy::SignoffPolicy;
pub use report::{Gate, SignoffReport, get_current_date};
pub use waiver::{KnownFailure, UsedWaiver, Waiver, WaiverTarget, apply_waivers};
