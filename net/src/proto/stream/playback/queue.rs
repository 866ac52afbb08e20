//! One player's frames, from their arrival until they are shown.
//!
//! One is shown each tick, and more while later ones are due too. Playback never pauses to build up
//! delay, since that would be to run dry: it keeps what a late frame has cost, if the schedule agrees.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::cadence::Cadence;
use super::fades::Fades;
use crate::proto::instant::Instant;
use crate::proto::stream::schedule::{Arrival, Schedule};
use crate::proto::wire::RawFrame;
use crate::{Pose, TICK, Tick};

/// Two seconds of frames. Beyond that the oldest go.
const MAX_QUEUE: usize = 64;
/// Of the frames that are due, those this many ticks before the last are skipped. A packet that comes
/// after a gap this long ends an outage.
const MAX_OVERDUE: u32 = 30;
/// Each tick makes up for this part of a backlog, so that a second of it takes a third of a second.
const HURRY: usize = 4;

/// The pose that will be shown next, and the time from which drawing may move toward it. It is filled
/// when that frame arrives, which may be between two ticks.
pub(crate) type NextPose = Arc<OnceLock<(Pose, Instant)>>;

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<RawFrame>,
    shown: Option<RawFrame>,
    is_moving: bool,
    /// Bit `n` says whether the frame `n` ticks before the newest has arrived.
    arrived: u64,
    fades: Fades,
    schedule: Schedule,
    next_pose: NextPose,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Where the player is shown, if it got there by moving.
    pub fn moving_at(&self) -> Option<Pose> {
        self.shown.as_ref().filter(|_| self.is_moving).map(|frame| frame.pose)
    }

    /// When the frame that is shown was due.
    pub fn due(&self) -> Instant {
        self.shown.as_ref().map_or(Instant::START, |frame| self.schedule.due(time_of(frame.tick)))
    }

    pub fn next_pose(&self) -> &NextPose {
        &self.next_pose
    }

    /// Takes a packet's frames. Packets come in any order, and may repeat each other.
    pub fn accept(&mut self, now: Instant, cadence: &Cadence, frames: Vec<RawFrame>) {
        let (Some(first), Some(last)) = (frames.first(), frames.last()) else { return };
        let [gap, stride] = [first, last].map(|frame| {
            self.newest().map_or(0, |newest| frame.tick.0.saturating_sub(newest.tick.0))
        });
        let is_excused =
            self.fades.is_ended_by(stride) || gap > MAX_OVERDUE || cadence.is_hitching(now);
        let (last, mut repeats) = (last.tick, false);
        for frame in frames {
            let newest = self.newest().map(|newest| newest.tick);
            if !self.note_arrival(newest, frame.tick) {
                repeats = true;
                continue;
            }
            if self.shown.as_ref().is_some_and(|shown| frame.tick <= shown.tick) {
                if !is_excused && self.is_moving {
                    self.schedule.measure(now, time_of(frame.tick), Arrival::Missed, false);
                }
                continue;
            }
            let place = self.waiting.partition_point(|queued| queued.tick < frame.tick);
            let before = place.checked_sub(1).map(|it| &self.waiting[it]).or(self.shown.as_ref());
            let arrival = if is_excused || before.is_none_or(|before| is_same(before, &frame)) {
                Arrival::Excused
            } else if repeats && frame.tick == last {
                Arrival::Unaided
            } else {
                Arrival::Ordinary
            };
            let follows = newest.is_some_and(|newest| follows(newest, frame.tick));
            self.schedule.measure(now, time_of(frame.tick), arrival, follows);
            self.waiting.insert(place, frame);
        }
        self.waiting.drain(..self.waiting.len().saturating_sub(MAX_QUEUE));
        self.schedule.revise();
        self.offer_next_pose(cadence, now);
    }

    /// Moves on by a tick, and adds the frames that are reached to `reached`.
    pub fn step(&mut self, cadence: &Cadence, reached: &mut Vec<RawFrame>) {
        let Some(front) = self.waiting.front() else { return };
        let is_next = self.shown.as_ref().is_some_and(|shown| follows(shown.tick, front.tick));
        let is_due =
            |frame: &RawFrame| self.schedule.due(time_of(frame.tick)) <= cadence.even_time();
        let mut due = self.waiting.partition_point(is_due).max(is_next.into());
        if let Some(last) = due.checked_sub(1).map(|last| self.waiting[last].tick) {
            let skipped =
                self.waiting.partition_point(|it| it.tick.0 < last.0.saturating_sub(MAX_OVERDUE));
            self.waiting.drain(..skipped);
            due -= skipped;
        }
        let mut changes = 1 + due.saturating_sub(1).div_ceil(HURRY);
        let from = self.shown.as_ref().map(|shown| shown.pose);
        for _ in 0..due {
            let is_free =
                |frame: &RawFrame| self.shown.as_ref().is_some_and(|it| is_same(it, frame));
            let Some(frame) = self.waiting.pop_front_if(|it| changes > 0 || is_free(it)) else {
                break;
            };
            changes -= usize::from(!is_free(&frame));
            self.is_moving = self.shown.as_ref().is_some_and(|shown| shown.pose != frame.pose);
            self.shown = Some(frame.clone());
            reached.push(frame);
        }
        let has_moved = reached.iter().any(|frame| Some(frame.pose) != from);
        if has_moved {
            self.next_pose = NextPose::default();
        }
        self.offer_next_pose(cadence, Instant::START);
    }

    fn newest(&self) -> Option<&RawFrame> {
        self.waiting.back().or(self.shown.as_ref())
    }

    /// Whether this is the frame's first arrival. One that is too old to tell is taken for a repeat.
    fn note_arrival(&mut self, newest: Option<Tick>, tick: Tick) -> bool {
        let newest = newest.unwrap_or(tick);
        self.arrived = self.arrived.unbounded_shl(tick.0.saturating_sub(newest.0));
        let bit = 1_u64.unbounded_shl(newest.0.saturating_sub(tick.0));
        let is_first = bit & !self.arrived != 0;
        self.arrived |= bit;
        is_first
    }

    /// Names the next move, known `since` then, if our next tick will show it.
    fn offer_next_pose(&self, cadence: &Cadence, since: Instant) {
        let Some(shown) = self.shown.as_ref().filter(|_| self.next_pose.get().is_none()) else {
            return;
        };
        let Some(next) = self.waiting.iter().find(|frame| frame.pose != shown.pose) else { return };
        let due = self.schedule.due(time_of(next.tick));
        if follows(shown.tick, next.tick) {
            self.next_pose.get_or_init(|| (next.pose, since));
        } else if due <= cadence.even_time() + TICK {
            self.next_pose.get_or_init(|| (next.pose, since.max(due)));
        }
    }
}

/// On its sender's own count.
fn time_of(tick: Tick) -> Duration {
    Duration::from_micros(u64::from(tick.0) * TICK.as_micros() as u64)
}

fn follows(tick: Tick, next: Tick) -> bool {
    tick.0.checked_add(1) == Some(next.0)
}

fn is_same(frame: &RawFrame, other: &RawFrame) -> bool {
    frame.pose == other.pose && frame.state == other.state
}
