//! The tracks of one set of bodies or objects. Only an owner's samples move one, and another player's
//! are shown far enough in the past that the next has nearly always come.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::sampler::Sampler;
use super::schedule::{Arrival, Micros, Schedule};
use super::track::{Mix, OUTAGE, Track};
use crate::proto::instant::Instant;
use crate::proto::limits::MAX_SAMPLES;
use crate::proto::members::scope::Scope;
use crate::proto::table::Table;
use crate::proto::timers::Timer;
use crate::proto::wire::{Run, Sample, Samples, Spacing, Subject, is_foreign};
use crate::{DropReason, ObjectId, PlayerId, RoomTime, TICK};

/// How often we look for what has come to rest, or has lost its owner.
pub(super) const CHECK_PERIOD: Duration = Duration::from_millis(50);
/// No honest player's clock is further ahead of ours for long.
pub(super) const MOST_AHEAD: Duration = Duration::from_secs(5);
/// A schedule that is further behind is from before a clock jumped.
const LONGEST_DELAY: Duration = Duration::from_secs(2);
/// How much faster or slower time runs while the delay changes. A larger change is made at once.
const SLEW: f64 = 0.1;
const MAX_SLEWED: Micros = 250_000;

pub(super) struct Tracks {
    subject: Subject,
    tracks: BTreeMap<ObjectId, Track>,
    playheads: BTreeMap<PlayerId, Playhead>,
    sampler: Sampler,
}

/// The time of one owner's that is shown. It follows the schedule with no sudden step.
#[derive(Default)]
struct Playhead {
    schedule: Schedule,
    /// The lag when the schedule last changed, and when that was.
    from: Option<(Micros, Instant)>,
}

impl Playhead {
    /// The state that follows the one at `before` has come.
    fn measure(&mut self, now: Instant, before: RoomTime, arrival: Arrival) {
        let lag = self.lag(now);
        self.schedule.measure(now, Duration::from_millis(before.as_millis()), arrival, false);
        self.schedule.revise();
        let target = self.schedule.lag();
        let slewed = lag.filter(|lag| (lag - target).abs() <= MAX_SLEWED);
        self.from = Some((slewed.unwrap_or(target), now));
    }

    fn lag(&self, now: Instant) -> Option<Micros> {
        let (from, since) = self.from?;
        let change = (now - since).mul_f64(SLEW).as_micros() as Micros;
        Some(self.schedule.lag().clamp(from - change, from + change))
    }

    fn time(&self, now: Instant) -> Option<RoomTime> {
        let micros = now.micros() as Micros - self.lag(now)?;
        Some(RoomTime::from_millis(micros.max(0).unsigned_abs() / 1000))
    }
}

impl Tracks {
    pub fn new(subject: Subject) -> Self {
        let (tracks, playheads, sampler) = Default::default();
        Self { subject, tracks, playheads, sampler }
    }

    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    pub fn get(&self, id: ObjectId) -> Option<&Track> {
        self.tracks.get(&id)
    }

    pub fn get_mut(&mut self, id: ObjectId) -> Option<&mut Track> {
        self.tracks.get_mut(&id)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (ObjectId, &Track)> {
        self.tracks.iter().map(|(id, track)| (*id, track))
    }

    pub fn owned_by(&self, owner: PlayerId) -> Vec<ObjectId> {
        self.iter().filter(|(_, track)| track.owner() == owner).map(|(id, _)| id).collect()
    }

    pub fn owner_count(&self) -> usize {
        self.playheads.len()
    }

    /// What to draw, and the time that it is of.
    pub fn picture(&self, scope: &Scope<'_>, id: ObjectId) -> Option<(Vec<Mix>, RoomTime)> {
        let track = self.get(id)?;
        let time = self.time_shown(scope, track);
        Some((track.picture(scope.cx.now, time), time.min(scope.time)))
    }

    /// Begins a track, or has it go on under this owner.
    pub fn start(&mut self, scope: &mut Scope<'_>, id: ObjectId, owner: PlayerId, first: &Sample) {
        let now = scope.cx.now;
        let shown = self.get(id).map(|track| self.time_shown(scope, track));
        if let Some(track) = self.tracks.get_mut(&id) {
            track.hand_over(now, owner, first, shown.filter(|_| owner != scope.cx.me));
        } else {
            // Only players are looked up in the past.
            let is_body = matches!(self.subject, Subject::Motion(_));
            let most = if is_body { MAX_SAMPLES } else { MAX_SAMPLES / 4 };
            self.tracks.insert(id, Track::new(now, owner, first, most));
        }
        scope.wake_soon(Timer::Tracks);
    }

    /// Takes a state that its owner has put in the table.
    pub fn follow(
        &mut self,
        scope: &mut Scope<'_>,
        id: ObjectId,
        owner: PlayerId,
        sample: &Sample,
    ) {
        let Some(track) = self.get_mut(id) else { return self.start(scope, id, owner, sample) };
        track.accept(scope.cx.now, sample);
        if let Some(due) = track.settle_dispute(scope.cx.now) {
            scope.cx.set_timer(Timer::Tracks, due);
        }
    }

    pub fn remove(&mut self, id: ObjectId) {
        self.tracks.remove(&id);
    }

    pub fn set_unseen(&mut self, unseen: BTreeMap<PlayerId, BTreeSet<ObjectId>>) {
        self.sampler.set_unseen(unseen);
    }

    pub fn forget_timing_of(&mut self, member: PlayerId) {
        self.playheads.remove(&member);
    }

    /// Sends what we have moved, and returns what has come to rest.
    pub fn poll(&mut self, table: &Table, scope: &mut Scope<'_>) -> Vec<ObjectId> {
        if self.sampler.has_work(&self.tracks) {
            let holders = table.holders(scope, &self.subject);
            self.sampler.send(scope, &self.subject, &mut self.tracks, holders);
        }
        let (now, me, mut resting) = (scope.cx.now, scope.cx.me, Vec::new());
        for (&id, track) in self.tracks.iter_mut() {
            if track.owner() != me {
                if let Some(due) = track.settle_dispute(now) {
                    scope.cx.set_timer(Timer::Tracks, due);
                }
            } else if track.comes_to_rest(now) {
                resting.push(id);
            } else if !track.is_resting() {
                scope.cx.set_timer(Timer::Tracks, now + CHECK_PERIOD);
            }
        }
        resting
    }

    pub fn on_samples(&mut self, scope: &mut Scope<'_>, from: PlayerId, samples: Samples) {
        let Samples(_, history, time, runs, spacing) = samples;
        if is_foreign(history, scope.history) {
            return;
        } else if time - scope.time > MOST_AHEAD {
            return scope.cx.discard(from, DropReason::Contradicted);
        }
        let is_first = !self.playheads.contains_key(&from);
        // The earliest time that could not have been shown without this packet.
        let mut awaited: Option<(RoomTime, Arrival)> = None;
        for Run(id, jumps, states) in runs {
            let Some(track) = self.get_mut(id).filter(|track| track.owner() == from) else {
                continue;
            };
            let (before, was_resting, mut fresh) = (track.time(), track.is_resting(), 0);
            for (age, state) in states {
                let time = time.earlier_by(Duration::from_millis(age.into()));
                if time > track.time() {
                    track.accept(scope.cx.now, &Sample { time, is_resting: false, jumps, state });
                    fresh += 1;
                }
            }
            let before = if was_resting { track.time().earlier_by(TICK) } else { before };
            // Setting off says nothing of the owner's rate, so it serves only as a first guess.
            if fresh > 0 && (is_first || !was_resting) && track.time() - before <= OUTAGE {
                let arrival = if fresh == 1 { Arrival::Unaided } else { Arrival::Ordinary };
                awaited = awaited.filter(|(time, _)| *time <= before).or(Some((before, arrival)));
            }
        }
        if let Some((before, arrival)) = awaited.filter(|_| spacing == Spacing::Close) {
            self.playheads.entry(from).or_default().measure(scope.cx.now, before, arrival);
        }
    }

    fn time_shown(&self, scope: &Scope<'_>, track: &Track) -> RoomTime {
        let scheduled = self.playheads.get(&track.owner()).and_then(|it| it.time(scope.cx.now));
        let scheduled = scheduled.filter(|&time| scope.time - time <= LONGEST_DELAY);
        scheduled.unwrap_or(scope.time.max(track.time()))
    }
}
