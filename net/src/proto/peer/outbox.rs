//! What waits for the driver and for the game.

use std::collections::VecDeque;
use std::mem::discriminant;

use crate::proto::io::Output;
use crate::proto::limits::MAX_EVENTS;
use crate::{DropReason, Event, Notice, PlayerId, Stats};

#[derive(Default)]
pub(super) struct Outbox {
    outputs: VecDeque<Output>,
    events: VecDeque<Event>,
    notices: Vec<Notice>,
    pub stats: Stats,
}

impl Outbox {
    pub fn push(&mut self, output: Output) {
        if let Output::Send(_, _, bytes) = &output {
            self.stats.bytes_sent += bytes.len() as u64;
        }
        self.outputs.push_back(output);
    }

    pub fn pop(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    pub fn has_output(&self) -> bool {
        !self.outputs.is_empty()
    }

    pub fn emit(&mut self, event: Event) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
            self.count_drops(None, DropReason::QueueFull, 1);
        }
        self.events.push_back(event);
    }

    /// The game is told once for each kind of notice.
    pub fn notify(&mut self, notice: Notice) {
        if !self.notices.iter().any(|told| discriminant(told) == discriminant(&notice)) {
            self.notices.push(notice);
            self.emit(Event::Notice(notice));
        }
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        self.events.drain(..).collect()
    }

    pub fn count_drops(&mut self, from: Option<PlayerId>, reason: DropReason, count: u64) {
        if count > 0 {
            tracing::debug!(
                from = from.map(tracing::field::display),
                count,
                "packet dropped: {reason}"
            );
            self.stats.count_drops(reason, count);
        }
    }
}
