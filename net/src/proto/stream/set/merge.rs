//! Takes in the others' records and despawns, and tells the game when a change of its own has lost.

use std::time::Duration;

use super::{Act, Set, record_in, tombstone_in};
use crate::proto::context::Context;
use crate::proto::limits::{MAX_OBJECTS, MAX_TOMBSTONES};
use crate::proto::members::scope::Scope;
use crate::proto::stream::track::Track;
use crate::proto::stream::tracks::{MOST_AHEAD, Tracks};
use crate::proto::table::{Key, Merged, Section, Table};
use crate::proto::wire::{Entry, QUORUM_STEP, Record, Role, Sample, Tombstone};
use crate::{DropReason, Event, ObjectId, Overturned, PlayerId, RoomTime};

/// Any take undoes the moves that crossed it on the way. Only more than this is worth telling.
const CROSSING: Duration = Duration::from_secs(1);

/// Whether an honest player can have come to this time and epoch. The bounds rise with the clock, so
/// whatever a cheat gets accepted can soon be beaten.
fn is_plausible(now: RoomTime, time: RoomTime, epoch: u64) -> bool {
    time - now <= MOST_AHEAD && epoch >> 24 <= now.as_millis().saturating_add(1 << 20)
}

impl Set {
    pub(in crate::proto::stream) fn merge(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        from: PlayerId,
        entry: Entry,
    ) -> Merged {
        let section = table.section(self.tracks.subject());
        let (time, epoch) = match &entry {
            _ if !section.would_win(Key::of(&entry), &entry) => return Merged::Lost,
            Entry::Object(record)
                if !tombstone_in(section, record.id).is_some_and(|it| it.ends(record)) =>
            {
                (record.latest_time(), record.epoch)
            }
            Entry::Despawn(tombstone) => (tombstone.latest_time(), tombstone.epoch),
            _ => return Merged::Lost,
        };
        if !is_plausible(scope.time, time, epoch) {
            scope.cx.discard(from, DropReason::Contradicted);
            return Merged::Deferred;
        }
        let has_room_for =
            |id| self.tracks.iter().len() < MAX_OBJECTS || self.tracks.get(id).is_some();
        match entry {
            Entry::Despawn(tombstone) => self.bury(table, scope.cx, tombstone),
            Entry::Object(record) if has_room_for(record.id) => self.adopt(table, scope, *record),
            _ => {
                scope.cx.discard(from, DropReason::TableFull);
                return Merged::Lost;
            }
        }
        Merged::Won
    }

    /// We have joined another room, and what we have must lose to all that it has.
    pub(in crate::proto::stream) fn give_way(&mut self, table: &mut Table) {
        self.revise_all(table, |record| record.epoch = 0, Tombstone::give_way);
    }

    /// Our clock has gone back. What the others can have accepted is not lowered, or it could lose here and
    /// win there. The rest loses to all that they have, and in another room that is everything.
    pub(in crate::proto::stream) fn step_back(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        is_another_room: bool,
    ) {
        let (start, now, me) = (RoomTime::default(), scope.time, scope.cx.me);
        let subject = self.tracks.subject().clone();
        let old = std::mem::replace(&mut self.tracks, Tracks::new(subject.clone()));
        let is_lowered = |time, epoch| is_another_room || !is_plausible(now, time, epoch);
        let revise = |record: &mut Record| {
            let latest = old.get(record.id).map_or(record.sample.clone(), Track::latest);
            let time = if is_lowered(record.latest_time(), record.epoch) {
                (record.born, record.since, record.epoch) = (start, start, 0);
                start
            } else if latest != record.sample {
                record.sample.time + Duration::from_millis(1)
            } else {
                return;
            };
            // Of the copies of those who step back with us, its owner's wins.
            let time = if record.holder() == me { time.max(now) } else { time };
            record.sample = Sample { time, ..latest };
        };
        let revise_despawn = |it: &mut Tombstone| {
            if is_lowered(it.latest_time(), it.epoch) {
                (it.born, it.time) = (start, start);
                it.give_way();
            }
        };
        self.revise_all(table, revise, revise_despawn);
        for (id, _) in old.iter() {
            if let Some(record) = record_in(table.section(&subject), id) {
                self.tracks.start(scope, id, record.holder(), &record.sample);
            }
        }
    }

    pub(super) fn bury(&mut self, table: &mut Table, cx: &mut Context, tombstone: Tombstone) {
        let (id, section) = (tombstone.id, table.section_mut(self.tracks.subject()));
        let (record, last) = (record_in(section, id), tombstone_in(section, id));
        let is_ended = record.is_some_and(|record| tombstone.ends(record));
        let replaced = match record {
            Some(record) => is_ended.then_some((record.life, record.born, &record.marks)),
            None => last.map(|last| (last.life, last.born, &last.marks)),
        };
        // A later life of the same ID says nothing of who won this one.
        if replaced.is_some_and(|(life, born, marks)| {
            (life == tombstone.life || born >= tombstone.born)
                && marks.is_lost_in(&tombstone.marks, self.actor)
        }) {
            self.tell_of_loss(cx, id);
        }
        if is_ended {
            section.remove(Key::object(id));
            self.tracks.remove(id);
            self.orphans.remove(&id);
            self.unaffirmed.remove(&id);
        }
        if let Some(time) = tombstone_in(section, id).map(|last| last.time) {
            self.despawns.remove(&(time, id));
            section.remove(Key::despawn(id));
        }
        self.despawns.insert((tombstone.time, id));
        section.put(Key::despawn(id), Entry::Despawn(tombstone));
        if self.despawns.len() > MAX_TOMBSTONES
            && let Some((_, oldest)) = self.despawns.pop_first()
        {
            section.remove(Key::despawn(oldest));
        }
    }

    fn adopt(&mut self, table: &mut Table, scope: &mut Scope<'_>, mut record: Record) {
        let (id, me, section) = (record.id, scope.cx.me, table.section_mut(self.tracks.subject()));
        if self.undoes_our_change(section, me, &record) {
            self.tell_of_loss(scope.cx, id);
        }
        let old = record_in(section, id);
        if old.is_some_and(|old| record.epoch.saturating_sub(old.epoch) >= QUORUM_STEP / 2) {
            self.unaffirmed.remove(&id);
        }
        let tenure = |record: &Record| (record.holder(), record.since, record.born);
        let is_same_tenure = old.is_some_and(|old| tenure(old) == tenure(&record));
        if record.owner == me
            && (self.role == Role::Plays || record.keeper == Some(me) || record.heir.is_none())
        {
            // If it is from our own earlier run, the others may have seen it move on since.
            if record.heir.is_none() {
                record.sample.time = record.sample.time.max(scope.time);
            }
            return self.take_over(table, scope, record);
        } else if record.owner != me && record.keeper == Some(me) {
            return self.seize(table, scope, record, Act::Fence);
        }
        if is_same_tenure {
            self.tracks.follow(scope, id, record.holder(), &record.sample);
        } else {
            self.orphans.remove(&id);
            self.tracks.start(scope, id, record.holder(), &record.sample);
        }
        section.put(Key::object(id), Entry::Object(record.into()));
    }

    fn undoes_our_change(&self, section: &Section, me: PlayerId, new: &Record) -> bool {
        let Some(old) = record_in(section, new.id) else {
            let despawn = tombstone_in(section, new.id).filter(|it| it.is_about(new));
            return despawn.is_some_and(|it| it.marks.last_by(self.actor).is_some());
        };
        let moving =
            self.tracks.get(new.id).filter(|track| track.owner() == me && !track.is_resting());
        old.marks.is_lost_in(&new.marks, self.actor)
            || new.owner != me
                && old.heir.is_none()
                && moving.is_some_and(|track| track.time() - new.since > CROSSING)
    }

    fn tell_of_loss(&self, cx: &mut Context, id: ObjectId) {
        cx.emit(Event::Overturned(Overturned::Object {
            set: self.tracks.subject().name().into(),
            id,
        }));
    }

    /// A despawn whose ID is in use again is dropped, since it could end that object once both are revised.
    fn revise_all(
        &mut self,
        table: &mut Table,
        revise: impl Fn(&mut Record),
        revise_despawn: impl Fn(&mut Tombstone),
    ) {
        let section = table.section_mut(self.tracks.subject());
        self.despawns.clear();
        for key in Vec::from_iter(section.iter().map(|(key, _)| key)) {
            match section.remove(key) {
                Some(Entry::Object(mut record)) => {
                    revise(&mut record);
                    section.put(key, Entry::Object(record));
                }
                Some(Entry::Despawn(mut tombstone))
                    if record_in(section, tombstone.id).is_none() =>
                {
                    revise_despawn(&mut tombstone);
                    self.despawns.insert((tombstone.time, tombstone.id));
                    section.put(key, Entry::Despawn(tombstone));
                }
                _ => {}
            }
        }
    }
}
