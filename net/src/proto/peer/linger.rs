//! How long we stay after the game has left: for as long as what it wrote is still arriving.

use std::time::Duration;

use crate::proto::context::{Context, RETRY};
use crate::proto::instant::Instant;
use crate::proto::members::roster::Roster;
use crate::proto::shared::Shared;
use crate::proto::timers::Timer;

/// We go once nothing has arrived for this long: time for a thin line to get over a burst that it dropped.
const PATIENCE: Duration = Duration::from_secs(5);
/// A player could go on asking for a map for ever.
const LONGEST: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Linger {
    ends: Instant,
    /// What was still on its way, the queries that we had answered, and when either last changed.
    progress: ((usize, u64), Instant),
}

impl Linger {
    pub fn begin(now: Instant) -> Self {
        Self { ends: now + LONGEST, progress: (Default::default(), now) }
    }

    #[cfg(target_family = "wasm")]
    pub fn none(now: Instant) -> Self {
        Self { ends: now, ..Self::begin(now) }
    }

    /// Only those whom we still hear are waited for.
    pub fn is_over(&mut self, cx: &mut Context, roster: &Roster, shared: &Shared) -> bool {
        let is_heard = |id| roster.is_heard(id);
        let waiting = shared.undelivered(roster, is_heard) + shared.agreements.closing_count();
        let progress = (waiting, shared.reconciler.answer_count());
        if progress != self.progress.0 {
            self.progress = (progress, cx.now);
        }
        cx.set_timer(Timer::Leave, cx.now + RETRY);
        progress.0 == 0 || cx.now >= self.ends.min(self.progress.1 + PATIENCE)
    }
}
