//! TLOAD, TSTORE and TMOV.

mod footprint;
mod local;
mod shared;
mod view;

pub(super) use footprint::{check_alignment, check_permission};
pub(super) use local::{execute_cube, execute_local};
pub(super) use shared::execute_shared;
pub(super) use view::View;
