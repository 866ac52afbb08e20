//! What waits for the driver and for the game.

use std::collections::VecDeque;
use std::mem::discriminant;
use std::time::Duration;

use crate::proto::instant::Instant;
use crate::proto::io::Output;
use crate::proto::limits::MAX_EVENTS;
use crate::{DropReason, Event, Notice, PlayerId, Stats};

/// How long a notice outlasts the last sign of its cause.
fn lifetime(notice: Notice) -> Duration {
    Duration::from_secs(match notice {
        // As long as the lost players are dialled.
        Notice::HelperGone => 600,
        // They are not seen again until the game reads them again.
        Notice::OtherEntries => 600,
        // Summaries go round a crowd slowly.
        Notice::OtherWorld => 20,
        Notice::Locked | Notice::Knocking => 3,
        // A refused peer is tried again after 30 s.
        _ if is_of_the_absent(notice) => 45,
        _ => 5,
    })
}

fn is_of_the_absent(notice: Notice) -> bool {
    !matches!(
        notice,
        Notice::OtherState
            | Notice::OtherWorld
            | Notice::OtherEntries
            | Notice::SlowConnection
            | Notice::SlowDownload
            | Notice::SlowLink
    )
}

#[derive(Default)]
pub(super) struct Outbox {
    outputs: VecDeque<Output>,
    events: VecDeque<Event>,
    /// One of each kind, with the time until which its cause is taken to last.
    notices: Vec<(Notice, Instant)>,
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
    pub fn notify(&mut self, now: Instant, notice: Notice) {
        let until = now + lifetime(notice);
        match self.notices.iter_mut().find(|(told, _)| discriminant(told) == discriminant(&notice))
        {
            Some(told) => *told = (notice, until),
            None => {
                self.notices.push((notice, until));
                self.emit(Event::Notice(notice));
            }
        }
    }

    pub fn notices(&self, now: Instant) -> Vec<Notice> {
        self.notices.iter().filter(|(_, until)| now < *until).map(|(notice, _)| *notice).collect()
    }

    /// A newcomer is most likely the one who could not be met. If not, we will hear of that one again.
    pub fn on_member_shown(&mut self) {
        for (notice, until) in &mut self.notices {
            if is_of_the_absent(*notice) {
                *until = Instant::START;
            }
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
