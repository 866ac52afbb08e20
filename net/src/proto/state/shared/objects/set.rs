//! The objects of one name: what the game may do to them, and what their owners' records do.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::RngExt;
use serde_bytes::ByteBuf;

use super::object::{Object, Step, is_plausible};
use super::tombstones::Tombstones;
use super::track::{Delay, Mix, earlier};
use crate::proto::instant::Instant;
use crate::proto::limits::{MAX_MEMBERS, MAX_OBJECTS, MAX_SAMPLES};
use crate::proto::state::shared::scope::Scope;
use crate::proto::timers::Timer;
use crate::proto::wire::{Record, SetName, Tombstone};
use crate::{DropReason, ObjectId, PlayerId, Refused, RoomTime, TICK};

/// An object that has not changed for this long is at rest. It is longer than a tick at 10 a second.
const REST: Duration = Duration::from_millis(150);
/// A game that has not looked at the set for this long would not simulate what it inherited.
const ATTENTION: Duration = Duration::from_millis(500);
/// Heirs wait this long for each one before them, up to the third. Several at once end as any takes do.
const HEIR_TURN: Duration = Duration::from_millis(80);
const LAST_HEIR: usize = 2;

pub(crate) struct Set {
    name: SetName,
    objects: BTreeMap<ObjectId, Object>,
    tombstones: Tombstones,
    /// The members who have the set open.
    watchers: BTreeMap<PlayerId, Delay>,
    /// Of our latest record.
    version: u64,
    used_at: Instant,
}

/// Whether we have heard anyone but `except` within a heartbeat and a half, or there is nobody to hear.
fn is_in_touch(scope: &Scope<'_>, except: PlayerId) -> bool {
    let others = scope.roster.shown().filter(|(id, _)| *id != except);
    let latest = others.map(|(_, member)| member.heard).max();
    latest.is_none_or(|heard| scope.cx.now - heard < scope.cx.timings.heartbeat * 3 / 2)
}

/// The game's calls.
impl Set {
    /// The one object that a player has in a set of motion.
    pub fn body_of(player: PlayerId) -> ObjectId {
        ObjectId(player.fingerprint())
    }

    /// Each with its owner, and its latest state.
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, Option<PlayerId>, &[u8])> {
        self.objects.keys().filter_map(|&id| self.get(id))
    }

    pub fn get(&self, id: ObjectId) -> Option<(ObjectId, Option<PlayerId>, &[u8])> {
        let object = self.objects.get(&id)?;
        Some((id, Some(object.owner).filter(|_| !object.is_orphan), &object.record.state))
    }

    /// What to draw, and the time that it is of.
    pub fn picture(&self, scope: &Scope<'_>, id: ObjectId) -> Option<(Vec<Mix>, RoomTime)> {
        let object = self.objects.get(&id)?;
        let time = self.time_shown(scope, object);
        Some((object.track.picture(scope.cx.now, time), time.min(scope.time)))
    }

    pub fn at(&self, id: ObjectId, time: RoomTime) -> Option<Mix> {
        Some(&self.objects.get(&id)?.track).filter(|track| track.is_known_at(time))?.at(time)
    }

    pub fn spawn(
        &mut self,
        scope: &mut Scope<'_>,
        id: Option<ObjectId>,
        state: Vec<u8>,
    ) -> Result<ObjectId, Refused> {
        let id = id.unwrap_or_else(|| ObjectId(scope.cx.rng.random()));
        if !scope.is_caught_up && !self.is_motion() {
            return Err(Refused::CatchingUp);
        } else if let Some(object) = self.objects.get(&id) {
            return Err(Refused::Taken(object.owner));
        } else if self.is_full() {
            return Err(Refused::TooMany("objects"));
        }
        let after_last = self.tombstones.get(id).map(|last| last.1 + Duration::from_millis(1));
        let born = scope.time.max(after_last.unwrap_or_default());
        let mut object =
            Object::new(Object::first_record(id, born, state), scope.cx.me, scope.cx.now);
        object.track.add(&object.record, false, self.most_samples());
        object.revise(&mut self.version, Step::Take);
        self.objects.insert(id, object);
        scope.wake_soon(Timer::Objects);
        Ok(id)
    }

    pub fn set(
        &mut self,
        scope: &mut Scope<'_>,
        id: ObjectId,
        state: Vec<u8>,
        is_jump: bool,
    ) -> Result<(), Refused> {
        let most = self.most_samples();
        let (object, version) = self.own(scope, id)?;
        if object.record.state == state {
            return Ok(());
        }
        let record = &mut object.record;
        let was_resting = std::mem::take(&mut record.is_resting);
        (record.time, record.state) = (scope.time, ByteBuf::from(state));
        record.jumps = record.jumps.wrapping_add(is_jump.into());
        object.track.add(record, was_resting, most);
        object.changed_at = scope.cx.now;
        let is_fenced = is_jump && is_in_touch(scope, scope.cx.me);
        object.revise(version, if is_fenced { Step::Fence } else { Step::None });
        scope.wake_soon(Timer::Objects);
        Ok(())
    }

    pub fn take(&mut self, scope: &mut Scope<'_>, id: ObjectId) -> Result<(), Refused> {
        let (object, me) = (self.objects.get(&id).ok_or(Refused::NoSuchObject)?, scope.cx.me);
        let is_kept = object.record.keeper.is_some_and(|keeper| keeper != me);
        if is_kept && object.owner != me && !object.is_orphan {
            return Err(Refused::Taken(object.owner));
        } else if !object.is_owned_by(me) {
            self.seize(scope, id, Step::Take);
        }
        Ok(())
    }

    /// Lets only `keeper` have it, or with `None` anyone.
    pub fn keep_for(
        &mut self,
        scope: &mut Scope<'_>,
        id: ObjectId,
        keeper: Option<PlayerId>,
    ) -> Result<(), Refused> {
        let is_away = |id: &PlayerId| *id != scope.cx.me && !self.watchers.contains_key(id);
        if let Some(absent) = keeper.filter(is_away) {
            return Err(Refused::Absent(absent));
        }
        let (object, version) = self.own(scope, id)?;
        if std::mem::replace(&mut object.record.keeper, keeper) != keeper {
            object.revise(version, Step::Fence);
            scope.wake_soon(Timer::Objects);
        }
        Ok(())
    }

    pub fn despawn(&mut self, scope: &mut Scope<'_>, id: ObjectId) -> Result<(), Refused> {
        let Record { born, epoch, .. } = self.own(scope, id)?.0.record;
        self.objects.remove(&id);
        self.tombstones.add_ours(Tombstone(id, born.max(scope.time), epoch));
        scope.wake_soon(Timer::Objects);
        Ok(())
    }

    fn own(&mut self, scope: &Scope<'_>, id: ObjectId) -> Result<(&mut Object, &mut u64), Refused> {
        let object = self.objects.get_mut(&id).ok_or(Refused::NoSuchObject)?;
        if object.is_owned_by(scope.cx.me) {
            Ok((object, &mut self.version))
        } else {
            Err(Refused::NotOwner)
        }
    }

    fn seize(&mut self, scope: &mut Scope<'_>, id: ObjectId, step: Step) {
        let most = self.most_samples();
        let Some(object) = self.objects.get_mut(&id) else { return };
        (object.owner, object.is_orphan, object.changed_at) = (scope.cx.me, false, scope.cx.now);
        (object.record.since, object.record.time) = (scope.time, scope.time);
        object.track.add(&object.record, false, most);
        object.record.keeper.take_if(|keeper| *keeper != scope.cx.me);
        object.track.hand_over(scope.cx.now, None);
        object.revise(&mut self.version, step);
        object.settled = object.record.version;
        scope.wake_soon(Timer::Objects);
    }
}

/// What the network does.
impl Set {
    pub(super) fn new(name: SetName) -> Self {
        let (objects, tombstones, watchers, version, used_at) = Default::default();
        Self { name, objects, tombstones, watchers, version, used_at }
    }

    pub(super) fn note_use(&mut self, now: Instant) {
        self.used_at = now;
    }

    pub(super) fn watchers(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.watchers.keys().copied()
    }

    pub(super) fn add_watcher(&mut self, id: PlayerId) {
        self.watchers.entry(id).or_default();
    }

    pub(super) fn owned_by(&self, id: PlayerId) -> impl Iterator<Item = &Object> {
        self.objects.values().filter(move |object| object.is_owned_by(id))
    }

    pub(super) fn has_orphans(&self) -> bool {
        self.objects.values().any(|object| object.is_orphan)
    }

    /// Our records, to repair another's copy. One that is moving has the version that digests cover, and
    /// its next sample takes its place.
    pub(super) fn settled_records(&self, me: PlayerId) -> Vec<Record> {
        self.owned_by(me).map(|it| Record { version: it.settled, ..it.record.clone() }).collect()
    }

    pub(super) fn tombstone(&self, id: ObjectId) -> Option<Tombstone> {
        self.tombstones.get(id)
    }

    /// Whether a player may say this of an object.
    fn admits(
        &self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        id: ObjectId,
        time: RoomTime,
        epoch: u64,
    ) -> bool {
        if self.is_motion() && id != Self::body_of(from) {
            scope.cx.strike(from, DropReason::Forged);
        } else if !is_plausible(scope.time, time, epoch) {
            scope.cx.discard(from, DropReason::Contradicted);
        } else {
            return true;
        }
        false
    }

    /// Returns the tombstones that their sender has missed.
    pub(super) fn merge(
        &mut self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        records: Vec<Record>,
        is_reliable: bool,
    ) -> Vec<Tombstone> {
        let (mut missed, mut need) = (Vec::new(), None);
        for record in records {
            let (id, version) = (record.id, record.version);
            if !self.admits(scope, from, id, record.born, record.epoch) {
                continue;
            }
            if let Some(tombstone) = self.tombstones.over(&record) {
                missed.push(tombstone);
            } else if self.is_full() && !self.objects.contains_key(&id) {
                scope.cx.discard(from, DropReason::TableFull);
            } else {
                need = need.max(self.adopt(scope, from, record));
                let Some(object) = self.objects.get_mut(&id).filter(|it| it.is_owned_by(from))
                else {
                    continue;
                };
                if is_reliable {
                    object.settled = object.settled.max(version);
                }
                if object.record.keeper == Some(scope.cx.me) && !self.is_motion() {
                    self.seize(scope, id, Step::Fence);
                }
            }
        }
        if let Some(need) = need {
            self.watchers.entry(from).or_default().add(scope.cx.now, need);
        }
        missed
    }

    /// If the object has moved, returns the delay at which it would have been shown with no pause.
    fn adopt(&mut self, scope: &Scope<'_>, from: PlayerId, record: Record) -> Option<Duration> {
        let (now, most) = (scope.cx.now, self.most_samples());
        let Some(old) = self.objects.get(&record.id) else {
            let mut object = Object::new(record, from, now);
            object.track.add(&object.record, false, most);
            self.objects.insert(object.record.id, object);
            return None;
        };
        old.is_superseded_by(&record, from).then_some(())?;
        let shown = self.time_shown(scope, old);
        let object = self.objects.get_mut(&record.id)?;
        let old = std::mem::replace(&mut object.record, record);
        let is_same_owner = object.is_owned_by(from);
        if !is_same_owner {
            object.track.hand_over(now, Some(shown).filter(|_| old.jumps == object.record.jumps));
            (object.owner, object.is_orphan, object.settled) = (from, false, 0);
            object.unsent = Default::default();
        }
        object.track.add(&object.record, old.is_resting, most);
        let is_steady = is_same_owner && !old.is_resting;
        let last = if is_steady { old.time } else { earlier(object.record.time, TICK) };
        (object.record.time > old.time && !object.record.is_resting).then(|| scope.time - last)
    }

    pub(super) fn bury(&mut self, scope: &mut Scope<'_>, from: PlayerId, tombstone: Tombstone) {
        let Tombstone(id, time, epoch) = tombstone;
        if self.admits(scope, from, id, time, epoch) {
            self.tombstones.add(tombstone);
            if self.objects.get(&id).is_some_and(|it| self.tombstones.over(&it.record).is_some()) {
                self.objects.remove(&id);
            }
        }
    }

    pub(super) fn disown(&mut self, now: Instant, owner: PlayerId, id: ObjectId) {
        let is_motion = self.is_motion();
        match self.objects.get_mut(&id).filter(|object| object.is_owned_by(owner)) {
            Some(_) if is_motion => drop(self.objects.remove(&id)),
            Some(object) => (object.is_orphan, object.changed_at) = (true, now),
            None => {}
        }
    }

    pub(super) fn forget(&mut self, now: Instant, member: PlayerId) {
        for id in Vec::from_iter(self.owned_by(member).map(|object| object.record.id)) {
            self.disown(now, member, id);
        }
        self.watchers.remove(&member);
        if self.is_motion() {
            self.tombstones.remove(Self::body_of(member));
        }
    }

    /// Takes over what a silent owner was moving, and all that one who has faded or left had.
    pub(super) fn inherit(&mut self, scope: &mut Scope<'_>) {
        let (now, me, fade) = (scope.cx.now, scope.cx.me, scope.cx.timings.fade);
        if self.is_motion() || now - self.used_at > ATTENTION {
            return;
        }
        let is_due = |object: &&Object| {
            let patience = if object.record.is_resting { fade } else { fade / 3 };
            let overdue = match scope.silence_of(object.owner).filter(|_| !object.is_orphan) {
                Some(silence) => silence.checked_sub(patience),
                None => object.is_orphan.then(|| now - object.changed_at),
            };
            let before_us = self.watchers.range(..me).filter(|(id, _)| **id != object.owner);
            // If we hear nobody, it is we who are cut off.
            overdue.is_some_and(|it| it >= HEIR_TURN * before_us.take(LAST_HEIR).count() as u32)
                && is_in_touch(scope, object.owner)
        };
        for id in Vec::from_iter(self.objects.values().filter(is_due).map(|it| it.record.id)) {
            self.seize(scope, id, Step::Inherit);
        }
    }

    /// Puts what we own beyond the reach of those whom the room has lost.
    pub(super) fn affirm(&mut self, me: PlayerId) {
        if !self.is_motion() {
            let ours = self.objects.values_mut().filter(|object| object.is_owned_by(me));
            ours.for_each(|object| object.revise(&mut self.version, Step::Quorum));
        }
    }

    /// We have joined another room, and what we have must lose to all that it has.
    pub(super) fn give_way(&mut self) {
        if !self.is_motion() {
            self.objects.values_mut().for_each(|object| object.record.epoch = 0);
            self.tombstones = Tombstones::default();
        }
    }

    /// Our clock has gone back, so none of the times that we hold means anything.
    pub(super) fn clear(&mut self) {
        (self.objects, self.tombstones) = Default::default();
    }

    /// Our records that must arrive, and our despawns.
    pub(super) fn take_news(&mut self, scope: &mut Scope<'_>) -> (Vec<Record>, Vec<Tombstone>) {
        let mut records = Vec::new();
        for object in self.objects.values_mut().filter(|object| object.is_owned_by(scope.cx.me)) {
            if !object.record.is_resting && scope.cx.now - object.changed_at >= REST {
                object.record.is_resting = true;
                object.revise(&mut self.version, Step::None);
            }
            if std::mem::take(&mut object.unsent.record) {
                object.settled = object.record.version;
                records.push(object.record.clone());
            }
        }
        (records, self.tombstones.take_unsent())
    }

    /// Our moving objects that have changed, from the one after `last`, up to so many bytes.
    pub(super) fn take_samples(&mut self, last: Option<ObjectId>, mut bytes: usize) -> Vec<Record> {
        let mut unsent = Vec::from_iter(self.objects.values_mut().filter(|it| it.unsent.sample));
        let first = unsent.partition_point(|object| Some(object.record.id) <= last);
        unsent.rotate_left(first);
        let samples = unsent.into_iter().map_while(|object| {
            bytes = bytes.checked_sub(object.record.size())?;
            object.unsent.sample = false;
            Some(object.record.clone())
        });
        samples.collect()
    }

    fn time_shown(&self, scope: &Scope<'_>, object: &Object) -> RoomTime {
        match self.watchers.get(&object.owner) {
            Some(delay) => earlier(scope.time, delay.at(scope.cx.now)),
            None => scope.time.max(object.record.time),
        }
    }

    fn is_motion(&self) -> bool {
        self.name.1
    }

    fn is_full(&self) -> bool {
        self.objects.len() >= if self.is_motion() { MAX_MEMBERS + 1 } else { MAX_OBJECTS }
    }

    /// Only players are looked up in the past.
    fn most_samples(&self) -> usize {
        if self.is_motion() { MAX_SAMPLES } else { MAX_SAMPLES / 4 }
    }
}
