//! Sends what we have moved in one set, as datagrams.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rand::seq::SliceRandom;

use super::pace::{MOST_BYTES_WITH_REPEATS, copies};
use super::sights::Sights;
use super::track::Track;
use crate::proto::budget::{OVERHEAD_BYTES, Priority};
use crate::proto::instant::{Budget, Cooldown};
use crate::proto::limits::{MAX_DATAGRAM, MAX_KEY, SAMPLE_BYTES, SAMPLE_BYTES_IN_ALL};
use crate::proto::members::scope::{Scope, pages};
use crate::proto::timers::Timer;
use crate::proto::wire::{Packet, Run, Samples, Spacing, Subject};
use crate::{DropReason, ObjectId, PlayerId, RoomTime};

/// How often samples leave on a line that is short, and for those behind a helper, who need them signed.
const SLOW_PERIOD: Duration = Duration::from_millis(95);
/// How often our body goes to those who have us out of view: as often as our frames do.
const FAR_PERIOD: Duration = Duration::from_secs(1);
/// What is left of a datagram beside a set's name, a history and a time.
const RUNS_IN_DATAGRAM: usize = MAX_DATAGRAM - MAX_KEY - 40;
/// The most that leaves at one time.
const RUNS_AT_ONCE: usize = 8 * RUNS_IN_DATAGRAM;

#[derive(Default)]
pub(super) struct Sampler {
    budget: Budget,
    last: Option<ObjectId>,
    slow: Cooldown,
    far: Cooldown,
    /// `None` until the game has said who sees what.
    sights: Option<Sights>,
}

impl Sampler {
    pub fn set_unseen(&mut self, unseen: BTreeMap<PlayerId, BTreeSet<ObjectId>>) {
        self.sights.get_or_insert_default().set(unseen);
    }

    pub fn has_work(&self, tracks: &BTreeMap<ObjectId, Track>) -> bool {
        self.sights.as_ref().is_some_and(Sights::has_turns_left)
            || tracks.values().any(Track::is_unsent)
    }

    pub fn send(
        &mut self,
        scope: &mut Scope<'_>,
        subject: &Subject,
        tracks: &mut BTreeMap<ObjectId, Track>,
        holders: Vec<PlayerId>,
    ) {
        match self.sights.take() {
            Some(mut sights) => {
                self.send_in_turn(scope, subject, tracks, &holders, &mut sights);
                self.sights = Some(sights);
            }
            None => self.send_to_all(scope, subject, tracks, holders),
        }
    }

    /// Each player gets what it sees, and the next has its turn when the budget for them all allows.
    fn send_in_turn(
        &mut self,
        scope: &mut Scope<'_>,
        subject: &Subject,
        tracks: &mut BTreeMap<ObjectId, Track>,
        holders: &[PlayerId],
        sights: &mut Sights,
    ) {
        let now = scope.cx.now;
        if tracks.values().any(Track::is_unsent) {
            tracks.values_mut().filter(|track| track.is_unsent()).for_each(Track::note_sent);
            sights.give_turns(holders.len());
        }
        while self.budget.affords(now, SAMPLE_BYTES_IN_ALL, SAMPLE_BYTES_IN_ALL.burst / 2)
            && let Some(id) = sights.next_turn(holders)
        {
            let least_gap = if scope.is_forwarded(id) { SLOW_PERIOD } else { Duration::ZERO };
            let moving =
                tracks.iter().filter(|(_, it)| it.owner() == scope.cx.me && !it.is_resting());
            for (spacing, due) in sights.take_due(now, id, least_gap, moving) {
                let time = due.iter().map(|(_, track)| track.time()).max().unwrap_or_default();
                let copies =
                    fitting(scope.loss(id).map_or(1, copies), due.iter().map(|(_, track)| *track));
                let runs = due.iter().map(|(id, track)| track.run(*id, time, copies));
                for page in pages(runs, Run::size, RUNS_IN_DATAGRAM) {
                    let packet = Packet::Samples(Samples(
                        subject.clone(),
                        scope.history,
                        time,
                        page,
                        spacing,
                    ))
                    .encode();
                    self.budget.overspend(
                        now,
                        SAMPLE_BYTES_IN_ALL,
                        (packet.len() + OVERHEAD_BYTES) as u64,
                    );
                    if scope.try_send(id, packet, Priority::Sample).is_err() {
                        scope.cx.discard(id, DropReason::QueueFull);
                    }
                }
            }
        }
        if sights.has_turns_left() {
            scope.wake_soon(Timer::Tracks);
        }
    }

    fn send_to_all(
        &mut self,
        scope: &mut Scope<'_>,
        subject: &Subject,
        tracks: &mut BTreeMap<ObjectId, Track>,
        mut holders: Vec<PlayerId>,
    ) {
        let now = scope.cx.now;
        if !self.budget.affords(now, SAMPLE_BYTES, RUNS_AT_ONCE as u64) {
            return scope.wake_soon(Timer::Tracks);
        } else if now < self.slow.ends() && scope.cx.budget.is_short(now) {
            return scope.cx.set_timer(Timer::Tracks, self.slow.ends());
        }
        // Our body is where our frames are. An object may be anywhere.
        if matches!(subject, Subject::Motion(_)) && !self.far.is_ready(now, FAR_PERIOD) {
            holders.retain(|&id| scope.is_watching_us(id));
        }
        let loss = holders.iter().filter_map(|&id| scope.loss(id)).reduce(f32::max);
        let (time, runs) = self.take_runs(tracks, loss.map_or(1, copies));
        // A thin line may have time for only the first few of each, and a helper is given one page.
        holders.shuffle(&mut scope.cx.rng);
        let mut pages = Vec::from_iter(pages(runs, Run::size, RUNS_IN_DATAGRAM));
        pages.shuffle(&mut scope.cx.rng);
        for page in pages {
            let packet = Packet::Samples(Samples(
                subject.clone(),
                scope.history,
                time,
                page,
                Spacing::Close,
            ))
            .encode();
            self.budget.spend(now, SAMPLE_BYTES, packet.len() as u64);
            let is_slow_turn = self.slow.is_ready(now, SLOW_PERIOD);
            for &id in &holders {
                let is_due = is_slow_turn || !scope.is_forwarded(id);
                if is_due && scope.try_send(id, packet.clone(), Priority::Sample).is_err() {
                    scope.cx.discard(id, DropReason::QueueFull);
                }
            }
        }
    }

    /// What has moved, from the one after the last that we sent, and the time of its newest state.
    fn take_runs(
        &mut self,
        tracks: &mut BTreeMap<ObjectId, Track>,
        copies: usize,
    ) -> (RoomTime, Vec<Run>) {
        let mut moved = Vec::from_iter(tracks.iter_mut().filter(|(_, track)| track.is_unsent()));
        let first = moved.partition_point(|(id, _)| Some(**id) <= self.last);
        moved.rotate_left(first);
        let time = moved.iter().map(|(_, track)| track.time()).max().unwrap_or_default();
        let copies = fitting(copies, moved.iter().map(|(_, track)| &**track));
        let (mut runs, mut bytes) = (Vec::new(), 0);
        for (&id, track) in moved {
            let run = track.run(id, time, copies);
            bytes += run.size();
            if bytes > RUNS_AT_ONCE {
                break;
            }
            track.note_sent();
            self.last = Some(id);
            runs.push(run);
        }
        (time, runs)
    }
}

/// How many of the wanted copies of each state there is room for.
fn fitting<'a>(copies: usize, tracks: impl Iterator<Item = &'a Track>) -> usize {
    let state_bytes: usize = tracks.map(|track| 4 + track.state().len()).sum();
    copies.min(MOST_BYTES_WITH_REPEATS / state_bytes.max(1)).max(1)
}
