//! An object's recent states by room time, and how far in the past to show another player's.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::proto::instant::Instant;
use crate::proto::wire::Record;
use crate::{RoomTime, TICK};

/// How long states are kept, so that a shot can be judged.
const MEMORY: Duration = Duration::from_secs(2);
/// How long the last owner's picture takes to become the new owner's.
const HANDOVER: Duration = Duration::from_millis(200);
/// Handovers that overlap are blended, up to so many.
const MAX_LAYERS: usize = 4;

/// The delay covers all but the worst few of so many packets.
const READINGS: usize = 64;
const UNCOVERED: usize = 3;
const MAX_DELAY: Duration = Duration::from_secs(1);
/// How much faster or slower time runs while the delay changes. A larger change is made at once.
const SLEW: f64 = 0.1;
const MAX_SLEWED: Duration = Duration::from_millis(250);

/// A state that is `fraction` of the way between two. A picture is a list of these, each of which is
/// blended over those before it by its `weight`.
#[derive(Clone)]
pub(crate) struct Mix {
    pub from: Arc<[u8]>,
    pub to: Arc<[u8]>,
    pub fraction: f32,
    pub weight: f32,
}

struct Sample {
    time: RoomTime,
    jumps: u8,
    state: Arc<[u8]>,
}

#[derive(Default)]
pub(super) struct Track {
    samples: VecDeque<Sample>,
    /// What was shown when the owner last changed, and when that was.
    handover: Option<(Vec<Mix>, Instant)>,
}

impl Track {
    /// `was_resting` says that nothing has moved since the last state.
    pub fn add(&mut self, record: &Record, was_resting: bool, most: usize) {
        let Record { time, jumps, .. } = *record;
        while self.samples.pop_back_if(|last| last.time >= time).is_some() {}
        let set_off = earlier(time, TICK);
        if let Some(last) = self.samples.back().filter(|last| was_resting && last.time < set_off) {
            self.samples.push_back(Sample { time: set_off, state: last.state.clone(), ..*last });
        }
        self.samples.push_back(Sample { time, jumps, state: record.state[..].into() });
        while self.samples.len() > most
            || self.samples.get(1).is_some_and(|it| time - it.time > MEMORY)
        {
            self.samples.pop_front();
        }
    }

    pub fn is_known_at(&self, time: RoomTime) -> bool {
        self.samples.front().is_some_and(|first| first.time <= time)
    }

    /// It never guesses: past either end, the state there holds.
    pub fn at(&self, time: RoomTime) -> Option<Mix> {
        let next = self.samples.partition_point(|sample| sample.time <= time);
        let from = self.samples.get(next.saturating_sub(1))?;
        let to = self.samples.get(next).filter(|to| to.jumps == from.jumps && to.time > from.time);
        let fraction =
            to.map_or(0.0, |to| (time - from.time).div_duration_f32(to.time - from.time));
        let (from, to) = (from.state.clone(), to.unwrap_or(from).state.clone());
        Some(Mix { from, to, fraction, weight: 1.0 })
    }

    pub fn picture(&self, now: Instant, time: RoomTime) -> Vec<Mix> {
        let fading = self.handover.as_ref().filter(|(_, since)| now - *since < HANDOVER);
        let (mut layers, weight) = fading.map_or((Vec::new(), 1.0), |(layers, since)| {
            (layers.clone(), (now - *since).div_duration_f32(HANDOVER))
        });
        layers.extend(self.at(time).map(|mix| Mix { weight, ..mix }));
        layers
    }

    /// Sets off from what is shown at `time`, whatever states come next. With `None`, shows them at once.
    pub fn hand_over(&mut self, now: Instant, time: Option<RoomTime>) {
        self.handover = time.map(|time| {
            let mut layers = self.picture(now, time);
            layers.drain(..layers.len().saturating_sub(MAX_LAYERS));
            (layers, now)
        });
    }
}

pub(super) fn earlier(time: RoomTime, span: Duration) -> RoomTime {
    RoomTime::from_millis(time.as_millis().saturating_sub(span.as_millis() as u64))
}

/// How far in the past one owner's objects are shown: far enough that the next state has nearly always
/// come. It follows the owner's own rate of ticks, the line, and any error between the two clocks.
#[derive(Default)]
pub(super) struct Delay {
    needs: VecDeque<Duration>,
    target: Duration,
    from: Duration,
    since: Instant,
}

impl Delay {
    /// As a packet came, the newest state before it was this old.
    pub fn add(&mut self, now: Instant, need: Duration) {
        if need > MAX_DELAY {
            return;
        }
        let (delay, is_first) = (self.at(now), self.needs.is_empty());
        self.needs.truncate(READINGS - 1);
        self.needs.push_front(need);
        let mut needs = Vec::from(self.needs.clone());
        let rank = needs.len() - 1 - UNCOVERED * needs.len() / READINGS;
        self.target = *needs.select_nth_unstable(rank).1;
        let is_slewed = !is_first && delay.abs_diff(self.target) <= MAX_SLEWED;
        (self.from, self.since) = (if is_slewed { delay } else { self.target }, now);
    }

    pub fn at(&self, now: Instant) -> Duration {
        let change = (now - self.since).mul_f64(SLEW);
        self.target.clamp(self.from.saturating_sub(change), self.from + change)
    }
}
