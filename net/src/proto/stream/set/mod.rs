//! The objects of one name. Who owns each, and where it last rested, is a record in the table. Its moves
//! since then are its track.
//!
//! Only a game's own change raises a record's epoch, so what one side of a split changed stands. Each cause
//! raises it by a step of its own. So where both sides changed an object, a weightier cause beats any number
//! of lesser ones, and a player who was cut off can't beat the room by being busy.

mod inheritance;
mod merge;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;
use serde_bytes::ByteBuf;

use super::track::{Mix, Track};
use super::tracks::{CHECK_PERIOD, Tracks};
use crate::proto::context::Context;
use crate::proto::instant::Instant;
use crate::proto::limits::MAX_OBJECTS;
use crate::proto::members::scope::Scope;
use crate::proto::table::{Key, Section, Table};
use crate::proto::timers::Timer;
use crate::proto::wire::{
    Actor, Entry, Life, Mark, Marks, QUORUM_STEP, Record, Role, Sample, Samples, Subject, Tombstone,
};
use crate::{ObjectId, PlayerId, Refused, RoomTime};

/// How late another player may draw an object, beside the way there.
const PLAYBACK_DELAY: Duration = Duration::from_millis(150);
/// The round trips that a take may need, if it is lost twice.
const TRIES: u32 = 3;

/// What a game does to an object, and by how much that raises its epoch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Act {
    Move = 0,
    Take = 1,
    /// A teleport or a lock, which a take that crosses it on the way must not undo.
    Fence = 1 << 8,
}

/// For the first change to an object whose owner is away.
const INHERITED_STEP: u64 = 1 << 16;

pub(crate) struct Set {
    tracks: Tracks,
    actor: Actor,
    act_count: u64,
    /// The objects whose owner is not here, each with when it counts as having none.
    orphans: BTreeMap<ObjectId, Instant>,
    /// The objects that nobody has changed since most of the room lost someone.
    unaffirmed: BTreeSet<ObjectId>,
    /// The despawns in the table, oldest first.
    despawns: BTreeSet<(RoomTime, ObjectId)>,
    /// When the game last meant to simulate them, and what we have told the others of that.
    used_at: Option<Instant>,
    role: Role,
}

fn record_in(section: &Section, id: ObjectId) -> Option<&Record> {
    if let Entry::Object(record) = section.get(Key::object(id))? { Some(record) } else { None }
}

fn tombstone_in(section: &Section, id: ObjectId) -> Option<&Tombstone> {
    if let Entry::Despawn(tombstone) = section.get(Key::despawn(id))? {
        Some(tombstone)
    } else {
        None
    }
}

/// What the game reads.
impl Set {
    /// Each with its owner, and its latest state.
    pub fn iter(
        &self,
        scope: &Scope<'_>,
    ) -> impl Iterator<Item = (ObjectId, Option<PlayerId>, &[u8])> {
        let now = scope.cx.now;
        self.tracks
            .iter()
            .map(move |(id, track)| (id, self.owner_of(now, id, track), track.state()))
    }

    pub fn get(
        &self,
        scope: &Scope<'_>,
        id: ObjectId,
    ) -> Option<(ObjectId, Option<PlayerId>, &[u8])> {
        let track = self.tracks.get(id)?;
        Some((id, self.owner_of(scope.cx.now, id, track), track.state()))
    }

    pub fn picture(&self, scope: &Scope<'_>, id: ObjectId) -> Option<Vec<Mix>> {
        Some(self.tracks.picture(scope, id)?.0)
    }

    /// The others who have the set open.
    pub fn holders(&self, table: &Table, scope: &Scope<'_>) -> Vec<PlayerId> {
        table.holders(scope, self.tracks.subject())
    }

    /// The latest state of an object of ours that everyone has had the time to take it from.
    pub fn settled(&self, table: &Table, scope: &Scope<'_>, id: ObjectId) -> Option<Arc<[u8]>> {
        let subject = self.tracks.subject();
        let hops = |id| 1 + u32::from(scope.is_forwarded(id));
        let waits = table
            .holders(scope, subject)
            .into_iter()
            .map(|id| PLAYBACK_DELAY + TRIES * hops(id) * scope.round_trip(id));
        let time = scope.time.earlier_by(waits.max().unwrap_or_default());
        record_in(table.section(subject), id)
            .filter(|it| it.holder() == scope.cx.me && it.since <= time)?;
        self.tracks.get(id)?.state_since_last_jump(time)
    }

    fn owner_of(&self, now: Instant, id: ObjectId, track: &Track) -> Option<PlayerId> {
        Some(track.owner()).filter(|_| self.orphans.get(&id).is_none_or(|since| now < *since))
    }
}

/// What the game changes.
impl Set {
    pub fn spawn(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        id: Option<ObjectId>,
        state: Vec<u8>,
    ) -> Result<ObjectId, Refused> {
        let id = id.unwrap_or_else(|| self.unused_id(table, scope));
        if !scope.is_caught_up {
            return Err(Refused::CatchingUp);
        } else if let Some(track) = self.tracks.get(id) {
            return Err(Refused::Taken(track.owner()));
        } else if self.tracks.iter().len() >= MAX_OBJECTS {
            return Err(Refused::TooMany("objects"));
        }
        let last = tombstone_in(table.section(self.tracks.subject()), id);
        let born =
            scope.time.max(last.map_or(scope.time, |last| last.time + Duration::from_millis(1)));
        let sample =
            Sample { time: born, is_resting: false, jumps: 0, state: ByteBuf::from(state) };
        self.tracks.start(scope, id, scope.cx.me, &sample);
        let record = Record {
            id,
            life: Life(scope.cx.rng.random()),
            born,
            epoch: QUORUM_STEP,
            owner: scope.cx.me,
            since: born,
            heir: None,
            handovers: 0,
            keeper: None,
            lan_only: false,
            marks: Marks::default(),
            sample,
        };
        self.act(table, scope, record, Act::Take);
        Ok(id)
    }

    pub fn set(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        id: ObjectId,
        state: Vec<u8>,
        is_jump: bool,
    ) -> Result<(), Refused> {
        if !self.own(scope, id)?.set(scope.cx.now, scope.time, state, is_jump) {
            return Ok(());
        }
        scope.wake_soon(Timer::Tracks);
        let is_inherited =
            record_in(table.section(self.tracks.subject()), id).is_some_and(|it| it.heir.is_some());
        if is_jump && scope.is_in_touch(scope.cx.me) {
            self.act(table, scope, self.record(table, id)?, Act::Fence);
        } else if is_inherited || self.unaffirmed.contains(&id) {
            self.act(table, scope, self.record(table, id)?, Act::Move);
        }
        Ok(())
    }

    pub fn take(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        id: ObjectId,
    ) -> Result<(), Refused> {
        let (_, owner, _) = self.get(scope, id).ok_or(Refused::NoSuchObject)?;
        let (me, record) = (scope.cx.me, self.record(table, id)?);
        let keeper = record.keeper.filter(|&keeper| keeper != me);
        // The lock of one who has gone holds nobody back.
        let is_kept = keeper.is_some_and(|it| Some(it) == owner || self.is_here(table, scope, it));
        match owner {
            Some(owner) if owner != me && is_kept => return Err(Refused::Taken(owner)),
            Some(owner)
                if owner == me && (is_kept || keeper.is_none() && record.heir.is_none()) => {}
            _ => self.seize(table, scope, record, Act::Take),
        }
        Ok(())
    }

    /// Lets only `keeper` have it, or with `None` anyone.
    pub fn keep_for(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        id: ObjectId,
        keeper: Option<PlayerId>,
    ) -> Result<(), Refused> {
        if let Some(absent) = keeper.filter(|&keeper| !self.is_here(table, scope, keeper)) {
            return Err(Refused::Absent(absent));
        }
        self.own(scope, id)?;
        let record = self.record(table, id)?;
        if record.keeper != keeper {
            self.act(table, scope, Record { keeper, ..record }, Act::Fence);
        }
        Ok(())
    }

    pub fn despawn(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        id: ObjectId,
    ) -> Result<(), Refused> {
        self.own(scope, id)?;
        let mut record = self.record(table, id)?;
        self.mark(scope, &mut record, Act::Take);
        let Record { life, mut born, mut epoch, marks, .. } = record;
        let mut time = born.max(scope.time);
        // It takes the place of the last, and so must end all that did.
        if let Some(last) = tombstone_in(table.section(self.tracks.subject()), id) {
            (born, time, epoch) = (born.max(last.born), time.max(last.time), epoch.max(last.epoch));
        }
        self.bury(table, scope.cx, Tombstone { id, life, born, time, epoch, marks });
        table.announce(scope.cx, self.tracks.subject(), Key::despawn(id));
        Ok(())
    }

    pub fn set_unseen(&mut self, unseen: BTreeMap<PlayerId, BTreeSet<ObjectId>>) {
        self.tracks.set_unseen(unseen);
    }

    /// It goes with every state, so it is short. It need differ only from those spawned within a round trip or a split.
    fn unused_id(&self, table: &Table, scope: &mut Scope<'_>) -> ObjectId {
        loop {
            let id = ObjectId(scope.cx.rng.random_range(1 << 24..1 << 32));
            if self.tracks.get(id).is_none()
                && tombstone_in(table.section(self.tracks.subject()), id).is_none()
            {
                return id;
            }
        }
    }

    fn is_here(&self, table: &Table, scope: &Scope<'_>, player: PlayerId) -> bool {
        player == scope.cx.me
            || scope.roster.is_shown(player) && table.is_open_to(player, self.tracks.subject())
    }

    fn own(&mut self, scope: &Scope<'_>, id: ObjectId) -> Result<&mut Track, Refused> {
        let track = self.tracks.get_mut(id).ok_or(Refused::NoSuchObject)?;
        if track.owner() == scope.cx.me { Ok(track) } else { Err(Refused::NotOwner) }
    }

    /// An object's record, with its latest state.
    fn record(&self, table: &Table, id: ObjectId) -> Result<Record, Refused> {
        let record = record_in(table.section(self.tracks.subject()), id);
        let (record, track) = record.zip(self.tracks.get(id)).ok_or(Refused::NoSuchObject)?;
        Ok(Record { sample: track.latest(), ..record.clone() })
    }

    fn seize(&mut self, table: &mut Table, scope: &mut Scope<'_>, mut record: Record, act: Act) {
        (record.owner, record.since, record.sample.time) = (scope.cx.me, scope.time, scope.time);
        record.keeper.take_if(|keeper| *keeper != scope.cx.me);
        self.orphans.remove(&record.id);
        self.tracks.start(scope, record.id, record.owner, &record.sample);
        self.act(table, scope, record, act);
    }

    fn act(&mut self, table: &mut Table, scope: &mut Scope<'_>, mut record: Record, act: Act) {
        self.mark(scope, &mut record, act);
        self.write(table, scope, record);
    }

    /// Makes a record one that follows from this act of our game's.
    fn mark(&mut self, scope: &Scope<'_>, record: &mut Record, act: Act) {
        let was_inherited = record.heir.take().is_some();
        if was_inherited {
            (record.owner, record.since) = (scope.cx.me, scope.time);
        }
        let step = act as u64
            + INHERITED_STEP * u64::from(was_inherited)
            + QUORUM_STEP * u64::from(self.unaffirmed.remove(&record.id));
        record.epoch = record.epoch.saturating_add(step);
        let is_by_heir =
            was_inherited || record.marks.last_by(self.actor).is_some_and(Mark::is_by_heir);
        self.act_count += 1;
        record.marks.add(Mark(self.actor, self.act_count, act == Act::Move && is_by_heir));
    }

    /// Puts a record of ours in the table, for everyone.
    fn write(&self, table: &mut Table, scope: &mut Scope<'_>, mut record: Record) {
        let names_another =
            record.heir.is_some() || record.keeper.is_some_and(|it| it != scope.cx.me);
        record.lan_only = record.lan_only && names_another
            || scope.cx.is_lan_only
            || record.keeper.is_some_and(|it| scope.roster.is_lan_only(it));
        let (subject, key) = (self.tracks.subject(), Key::object(record.id));
        table.section_mut(subject).put(key, Entry::Object(record.into()));
        table.announce(scope.cx, subject, key);
    }
}

/// What the network does.
impl Set {
    pub(super) fn new(cx: &mut Context, subject: Subject) -> Self {
        let (act_count, orphans, unaffirmed, despawns, used_at) = Default::default();
        let (tracks, actor) = (Tracks::new(subject), Actor(cx.rng.random()));
        Self { tracks, actor, act_count, orphans, unaffirmed, despawns, used_at, role: Role::Plays }
    }

    pub(super) fn owner_count(&self) -> usize {
        self.tracks.owner_count()
    }

    pub(super) fn on_samples(&mut self, scope: &mut Scope<'_>, from: PlayerId, samples: Samples) {
        self.tracks.on_samples(scope, from, samples);
    }

    pub(super) fn poll(&mut self, table: &mut Table, scope: &mut Scope<'_>) {
        self.look_after_orphans(table, scope);
        for id in self.tracks.poll(table, scope) {
            self.write_latest(table, scope, id, 0);
        }
        if scope.roster.head_count() > 1 {
            scope.cx.set_timer(Timer::Tracks, scope.cx.now + CHECK_PERIOD);
        }
    }

    /// Most of the room has not heard someone for this long. What we have changed since, and whatever anyone
    /// changes next, is put beyond that player's reach.
    pub(super) fn affirm(&mut self, table: &mut Table, scope: &mut Scope<'_>, silence: Duration) {
        self.unaffirmed = self.tracks.iter().map(|(id, _)| id).collect();
        for id in self.tracks.owned_by(scope.cx.me) {
            if self
                .record(table, id)
                .is_ok_and(|it| it.heir.is_none() && scope.time - it.sample.time < silence)
            {
                self.unaffirmed.remove(&id);
                self.write_latest(table, scope, id, QUORUM_STEP);
            }
        }
    }

    /// Writes where our moving objects have got to, for whoever inherits them.
    pub(super) fn settle(&mut self, table: &mut Table, scope: &mut Scope<'_>) {
        for id in self.tracks.owned_by(scope.cx.me) {
            if self.tracks.get(id).is_some_and(|track| !track.is_resting()) {
                self.write_latest(table, scope, id, 0);
            }
        }
    }

    fn write_latest(&mut self, table: &mut Table, scope: &mut Scope<'_>, id: ObjectId, step: u64) {
        let Ok(mut record) = self.record(table, id) else { return };
        let written = record_in(table.section(self.tracks.subject()), id);
        if written.is_some_and(|it| it.sample.state != record.sample.state) {
            self.mark(scope, &mut record, Act::Move);
        }
        record.epoch = record.epoch.saturating_add(step);
        self.write(table, scope, record);
    }
}
