//! SIGINT and SIGTERM, turned into a request that a command's loop can look at.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Failure;

/// Whether a signal has asked us to stop.
#[derive(Debug, Clone)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Takes over the signals, for the rest of the process.
    ///
    /// # Errors
    /// If they have been taken over already.
    pub fn on_signal() -> Result<Self, Failure> {
        let stop = Self(Arc::default());
        let requested = stop.0.clone();
        ctrlc::set_handler(move || requested.store(true, Ordering::Relaxed))
            .map_err(|error| Failure::new(format!("can't watch for signals: {error}")))?;
        Ok(stop)
    }

    /// Whether a signal has come.
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
