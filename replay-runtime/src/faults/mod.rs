//! Fault modes: where they strike, and what each does to a write.

mod crash;
mod disconnect;
mod meter;
mod mode;
mod plan;
mod proxy;
mod strike;

use std::sync::Arc;

pub(crate) use crash::stop_idle_hosts;
pub use mode::Mode;
pub(crate) use plan::Plan;
pub(crate) use strike::{Saboteur, Struck, strike};

use crate::contract::{Backend, Setup};

/// Puts what `mode` needs between the harness and `backend`, for one entry.
pub(crate) fn install(
    mode: Mode,
    backend: &mut Backend,
    setup: &mut Setup,
) -> Result<Option<Arc<dyn Saboteur>>, String> {
    Ok(match mode {
        Mode::Crash => Some(crash::install(backend)?),
        Mode::Disconnect => Some(disconnect::install(backend, setup)?),
        _ => None,
    })
}
