//! Large answers, which leave only as fast as the upload budget allows. Positions and chat then never
//! wait behind them, in the modem or on the link.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::proto::budget::Priority;
use crate::proto::context::Context;
use crate::proto::instant::Instant;
use crate::proto::limits::MAX_BULK;
use crate::proto::timers::Timer;
use crate::{DropReason, PlayerId};

#[derive(Default)]
pub(in crate::proto) struct Bulk {
    waiting: VecDeque<(PlayerId, Arc<[u8]>, Instant)>,
    bytes: usize,
}

impl Bulk {
    pub fn is_sending_to(&self, id: PlayerId) -> bool {
        self.waiting.iter().any(|(to, ..)| *to == id)
    }

    /// How long the first has waited.
    pub fn delay(&self, now: Instant) -> Duration {
        self.waiting.front().map_or(Duration::ZERO, |(.., since)| now - *since)
    }

    /// What has no room is dropped, and anti-entropy asks for it again.
    pub fn add(&mut self, cx: &mut Context, to: PlayerId, bytes: Arc<[u8]>) {
        if self.bytes + bytes.len() > MAX_BULK {
            return cx.discard(to, DropReason::QueueFull);
        }
        self.bytes += bytes.len();
        self.waiting.push_back((to, bytes, cx.now));
        self.send_due(cx);
    }

    pub fn send_due(&mut self, cx: &mut Context) {
        while let Some((to, bytes, _)) = self.waiting.front().cloned() {
            if let Err(later) = cx.budget.spend(cx.now, Priority::Bulk, bytes.len()) {
                return cx.set_timer(Timer::Bulk, later);
            }
            self.waiting.pop_front();
            self.bytes -= bytes.len();
            cx.send_bytes_on_link(to, bytes);
        }
    }

    pub fn on_link_closed(&mut self, id: PlayerId) {
        self.waiting.retain(|(to, ..)| *to != id);
        self.bytes = self.waiting.iter().map(|(_, bytes, _)| bytes.len()).sum();
    }
}
