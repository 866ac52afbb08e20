//! The recent states of one body or object, by room time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde_bytes::ByteBuf;

use crate::proto::instant::Instant;
use crate::proto::wire::{Run, Sample};
use crate::{ObjectId, PlayerId, RoomTime, TICK};

/// How long states are kept, so that a shot can be judged.
const MEMORY: Duration = Duration::from_secs(2);
/// What has not changed for this long is at rest. It is longer than a tick at 10 a second.
const REST: Duration = Duration::from_millis(150);
/// An older state has been shown, or passed by, before a repeat of it could arrive.
const OLDEST_REPEAT: Duration = Duration::from_millis(400);
/// Between two states, a longer gap was an outage, which no delay would have hidden.
pub(super) const OUTAGE: Duration = Duration::from_millis(1500);
/// How long the last owner's picture takes to become the new owner's.
const HANDOVER: Duration = Duration::from_millis(200);
/// Handovers that overlap are blended, up to so many.
const MAX_LAYERS: usize = 4;

/// A state that is `fraction` of the way between two. A picture is a list of these, each of which is
/// blended over those before it by its `weight`.
#[derive(Clone)]
pub(crate) struct Mix {
    pub from: Arc<[u8]>,
    pub to: Arc<[u8]>,
    pub fraction: f32,
    pub weight: f32,
}

#[derive(Clone)]
struct Point {
    time: RoomTime,
    jumps: u8,
    state: Arc<[u8]>,
}

pub(super) struct Track {
    owner: PlayerId,
    /// Oldest first. There is always one.
    points: VecDeque<Point>,
    most_points: usize,
    is_resting: bool,
    /// Where its owner said that it rests although we had a later state, and when that counts after all.
    disputed_rest: Option<(Sample, Instant)>,
    /// What was shown when the owner last changed, and when that was.
    handover: Option<(Vec<Mix>, Instant)>,
    /// While it is ours: when we last moved it, whether that has yet to leave, and the time of the last
    /// state that did. The next must be later, so that the others can tell which is newer.
    moved_at: Instant,
    is_unsent: bool,
    sent: RoomTime,
}

impl Track {
    pub fn new(now: Instant, owner: PlayerId, first: &Sample, most_points: usize) -> Self {
        let mut track = Self {
            owner,
            points: VecDeque::new(),
            most_points,
            is_resting: false,
            disputed_rest: None,
            handover: None,
            moved_at: now,
            is_unsent: false,
            sent: first.time,
        };
        track.add(first);
        track
    }

    pub fn owner(&self) -> PlayerId {
        self.owner
    }

    pub fn is_resting(&self) -> bool {
        self.is_resting
    }

    pub fn time(&self) -> RoomTime {
        self.last().time
    }

    pub fn state(&self) -> &[u8] {
        &self.last().state
    }

    pub fn latest(&self) -> Sample {
        let Point { time, jumps, state } = self.last();
        Sample {
            time: *time,
            is_resting: self.is_resting,
            jumps: *jumps,
            state: ByteBuf::from(&state[..]),
        }
    }

    /// Moves it, as its owner. `false` if it has that state already.
    pub fn set(&mut self, now: Instant, time: RoomTime, state: Vec<u8>, is_jump: bool) -> bool {
        if self.state() == state {
            return false;
        }
        let time = time.max(self.time()).max(self.sent + Duration::from_millis(1));
        let jumps = self.last().jumps.wrapping_add(is_jump.into());
        self.add(&Sample { time, is_resting: false, jumps, state: ByteBuf::from(state) });
        (self.moved_at, self.is_unsent) = (now, true);
        true
    }

    /// Whether it has just come to rest. Only its owner asks.
    pub fn comes_to_rest(&mut self, now: Instant) -> bool {
        let comes_to_rest = !self.is_resting && now - self.moved_at >= REST;
        if comes_to_rest {
            (self.is_resting, self.is_unsent, self.sent) = (true, false, self.time());
        }
        comes_to_rest
    }

    /// Takes its owner's sample, unless we have a later one.
    pub fn accept(&mut self, now: Instant, sample: &Sample) {
        if (sample.time, sample.is_resting) >= (self.time(), self.is_resting) {
            self.add(sample);
        } else if sample.is_resting {
            self.disputed_rest = Some((sample.clone(), now + OUTAGE));
        }
    }

    /// If it had set off again, more states would have come by now. So ours are from before its owner's
    /// clock went back. Returns when to ask again.
    pub fn settle_dispute(&mut self, now: Instant) -> Option<Instant> {
        if let Some((rest, _)) = self.disputed_rest.take_if(|(_, due)| now >= *due) {
            self.add(&rest);
        }
        self.disputed_rest.as_ref().map(|(_, due)| *due)
    }

    /// Goes on under another owner. The picture sets off from what is `shown` at that time, or with
    /// `None` shows the new states at once.
    pub fn hand_over(
        &mut self,
        now: Instant,
        owner: PlayerId,
        first: &Sample,
        shown: Option<RoomTime>,
    ) {
        self.handover = shown.filter(|_| first.jumps == self.last().jumps).map(|time| {
            let mut layers = self.picture(now, time);
            layers.drain(..layers.len().saturating_sub(MAX_LAYERS));
            (layers, now)
        });
        self.add(first);
        (self.owner, self.moved_at, self.is_unsent, self.sent) = (owner, now, false, first.time);
    }

    pub fn is_unsent(&self) -> bool {
        self.is_unsent
    }

    /// Its latest states, up to so many, with their ages at `time`.
    pub fn run(&self, id: ObjectId, time: RoomTime, most: usize) -> Run {
        let last = self.last();
        let is_recent =
            |point: &&Point| point.jumps == last.jumps && last.time - point.time <= OLDEST_REPEAT;
        let recent = self.points.iter().rev().take_while(is_recent).take(most);
        let aged = |point: &Point| {
            ((time - point.time).as_millis() as u32, ByteBuf::from(&point.state[..]))
        };
        let mut states = Vec::from_iter(recent.map(aged));
        states.reverse();
        Run(id, last.jumps, states)
    }

    pub fn note_sent(&mut self) {
        (self.is_unsent, self.sent) = (false, self.time());
    }

    pub fn is_known_at(&self, time: RoomTime) -> bool {
        self.points.front().is_some_and(|first| first.time <= time)
    }

    /// `None` if it has jumped since then.
    pub fn state_since_last_jump(&self, time: RoomTime) -> Option<Arc<[u8]>> {
        let point =
            &self.points[self.points.partition_point(|it| it.time <= time).saturating_sub(1)];
        (point.jumps == self.last().jumps).then(|| point.state.clone())
    }

    /// It never guesses: past either end, the state there holds.
    pub fn at(&self, time: RoomTime) -> Mix {
        let next = self.points.partition_point(|point| point.time <= time);
        let from = &self.points[next.saturating_sub(1)];
        let to = self.points.get(next).filter(|to| to.jumps == from.jumps && to.time > from.time);
        let fraction =
            to.map_or(0.0, |to| (time - from.time).div_duration_f32(to.time - from.time));
        let (from, to) = (from.state.clone(), to.unwrap_or(from).state.clone());
        Mix { from, to, fraction, weight: 1.0 }
    }

    pub fn picture(&self, now: Instant, time: RoomTime) -> Vec<Mix> {
        let fading = self.handover.as_ref().filter(|(_, since)| now - *since < HANDOVER);
        let (mut layers, weight) = fading.map_or((Vec::new(), 1.0), |(layers, since)| {
            (layers.clone(), (now - *since).div_duration_f32(HANDOVER))
        });
        layers.push(Mix { weight, ..self.at(time) });
        layers
    }

    fn last(&self) -> &Point {
        self.points.back().expect("a track begins with a state")
    }

    fn add(&mut self, &Sample { time, is_resting, jumps, ref state }: &Sample) {
        while self.points.pop_back_if(|last| last.time >= time).is_some() {}
        // Without this it would be drawn creeping off from when it came to rest.
        let set_off = time.earlier_by(TICK);
        if let Some(last) = self.points.back().filter(|last| self.is_resting && last.time < set_off)
        {
            self.points.push_back(Point { time: set_off, ..last.clone() });
        }
        self.points.push_back(Point { time, jumps, state: state[..].into() });
        (self.is_resting, self.disputed_rest) = (is_resting, None);
        while self.points.len() > self.most_points
            || self.points.get(1).is_some_and(|second| time - second.time > MEMORY)
        {
            self.points.pop_front();
        }
    }
}
