//! Fetching what another copy of a section has and ours lacks: a range that differs is asked for, and comes
//! back as its entries if it is small, or else as summaries of its sixteen parts.

use std::time::Duration;

use super::section::{Merged, Section};
use crate::proto::context::Context;
use crate::proto::instant::Instant;
use crate::proto::limits::{MAX_FRESH_EDITS, MAX_PAGE};
use crate::proto::link::window::Window;
use crate::proto::members::scope::Scope;
use crate::proto::timers::Timer;
use crate::proto::wire::{KeyRange, Packet, Query, Subject, Summary};
use crate::{PlayerId, Progress};

/// About what sixteen summaries take. Entries of up to twice that are cheaper than another step.
const SUMMARIES_BYTES: usize = 300;
/// Where so many of the parts differ, looking closer would save nothing.
const MOST_PARTS: usize = 15;
/// A source that has brought nothing new for this long gives up its turn.
const FRUITLESS: Duration = Duration::from_secs(10);
/// Time for a query to be sent again, if it is lost once or twice.
const OVERTAKEN: Duration = Duration::from_secs(1);

pub(super) struct Pull {
    source: PlayerId,
    goal: Summary,
    /// Our section's count of removals when we began.
    removals: u64,
    /// The last is asked for first, which keeps the list short.
    waiting: Vec<Wanted>,
    window: Window<Wanted>,
    /// Entries of the source's that need no more asking for.
    done: usize,
    has_gaps: bool,
    began: Instant,
    gained_at: Option<Instant>,
}

#[derive(Clone, Copy)]
struct Wanted {
    range: KeyRange,
    theirs: Summary,
    most: usize,
}

impl Pull {
    pub fn new(cx: &mut Context, source: PlayerId, goal: Summary, removals: u64) -> Self {
        let all = Wanted { range: KeyRange::default(), theirs: goal, most: 2 * SUMMARIES_BYTES };
        let (waiting, window) = (vec![all], Window::new(cx));
        Self {
            source,
            goal,
            removals,
            waiting,
            window,
            done: 0,
            has_gaps: false,
            began: cx.now,
            gained_at: None,
        }
    }

    pub fn source(&self) -> PlayerId {
        self.source
    }

    pub fn progress(&self) -> Progress {
        let total = self.goal.0 as usize;
        Progress { done: self.done.min(total), total, source: Some(self.source) }
    }

    pub fn is_over(&self, now: Instant) -> bool {
        self.is_done()
            || self.window.is_stalled(now)
            || now - self.gained_at.unwrap_or(self.began) >= FRUITLESS
    }

    /// A source sends no summary while answers wait for its line. So if one comes well after our
    /// queries, those or their answers were lost.
    pub fn is_overtaken(&self, scope: &Scope<'_>, by: PlayerId) -> bool {
        by == self.source && self.window.silence(scope.cx.now) >= OVERTAKEN + scope.round_trip(by)
    }

    /// Whether entries are coming, and many are still to come.
    pub fn is_bringing_more(&self, now: Instant, ours: Summary) -> bool {
        self.gained_at.is_some_and(|at| now - at < Duration::from_secs(1))
            && self.goal.0.saturating_sub(ours.0) as usize > MAX_FRESH_EDITS
    }

    fn is_done(&self) -> bool {
        self.waiting.is_empty() && self.window.is_empty()
    }

    /// The source's summary, if we have had all that it stands for.
    pub fn completed(&self) -> Option<(Summary, u64)> {
        (self.is_done() && !self.has_gaps).then_some((self.goal, self.removals))
    }

    pub fn ask(&mut self, scope: &mut Scope<'_>, subject: &Subject) {
        while let Some(&wanted) = self.waiting.last().filter(|_| self.window.has_room()) {
            let bytes = Some(wanted.theirs.1 as usize).filter(|&bytes| bytes <= wanted.most);
            let bytes = bytes.unwrap_or(0).max(SUMMARIES_BYTES);
            if !scope.may_fetch(self.source, bytes) {
                return scope.wake_soon(Timer::Table);
            }
            self.waiting.pop();
            let number = self.window.ask(scope.cx.now, bytes, wanted);
            let (range, most) = (wanted.range, wanted.most as u16);
            scope.send(
                self.source,
                &Packet::Query(Query { of: subject.clone(), number, range, most }),
            );
        }
    }

    /// Takes an answer, whose entries have been merged already.
    pub fn on_page(
        &mut self,
        now: Instant,
        section: &Section,
        number: u32,
        parts: &[Summary],
        outcomes: &[Merged],
    ) {
        let Some(wanted) = self.window.answer(now, number) else { return };
        self.has_gaps |= self.window.give_up_overtaken() || outcomes.contains(&Merged::Deferred);
        if outcomes.contains(&Merged::Won) {
            self.gained_at = Some(now);
        }
        let parts = parts.iter().enumerate().filter(|_| wanted.range.0 < KeyRange::MAX_DIGITS);
        let differing: Vec<_> = parts
            .map(|(digit, &theirs)| (wanted.range.part(digit), theirs))
            .filter(|&(range, theirs)| theirs.0 > 0 && theirs != section.summary(range))
            .collect();
        let most = if differing.len() >= MOST_PARTS { MAX_PAGE } else { 2 * SUMMARIES_BYTES };
        let left = differing.iter().fold(0_u32, |sum, (_, theirs)| sum.saturating_add(theirs.0));
        self.done = self.done.saturating_add(wanted.theirs.0.saturating_sub(left) as usize);
        let next = differing.into_iter().map(|(range, theirs)| Wanted { range, theirs, most });
        self.waiting.extend(next);
    }
}
