//! Objects, and players' motion, which is one object for each player.
//!
//! Only an owner speaks for an object. It sends each move as a datagram, and sends reliably when it takes
//! the object or lets it rest. Its digest goes round, so that whoever has missed something can ask.

mod object;
mod quorum;
mod set;
mod tombstones;
mod track;

use std::collections::BTreeMap;
use std::time::Duration;

use rand::RngExt;
use rand::seq::SliceRandom;

use self::object::Object;
use self::quorum::Quorum;
pub(crate) use self::set::Set;
pub(crate) use self::track::Mix;
use super::scope::{RoundRobin, Scope, check_opening, pages};
use crate::proto::instant::{Budget, Cooldown, Instant};
use crate::proto::limits::{MAX_DATAGRAM, MAX_KEY, MAX_PAGE, REQUESTS, SAMPLE_BYTES};
use crate::proto::state::history::is_foreign;
use crate::proto::timers::Timer;
use crate::proto::wire::{
    Despawned, History, ObjectDigest, ObjectList, Packet, Record, Records, SetName, Tombstone,
};
use crate::{Departure, DropReason, Event, ObjectId, PlayerId, Refused};

/// How often we look for objects that have come to rest, or have lost their owner.
const CHECK_PERIOD: Duration = Duration::from_millis(50);
/// How often samples leave on a line that is short, and for those behind a helper, who need them signed.
const SLOW_PERIOD: Duration = Duration::from_millis(95);
/// What is left of a datagram beside a set's name and history.
const SAMPLES_IN_DATAGRAM: usize = MAX_DATAGRAM - MAX_KEY - 24;
/// The most that leaves at one time.
const SAMPLES_AT_ONCE: usize = 8 * SAMPLES_IN_DATAGRAM;

#[derive(Default)]
pub(crate) struct Objects {
    open: BTreeMap<SetName, (Set, Sampling)>,
    digests: RoundRobin,
    gathering: Cooldown,
    history: Option<History>,
    quorum: Quorum,
    requests_out: Budget,
    requests_in: Budget,
}

#[derive(Default)]
struct Sampling {
    budget: Budget,
    last: Option<ObjectId>,
    slow: Cooldown,
}

fn digest_of(set: &Set, owner: PlayerId) -> u64 {
    set.owned_by(owner).map(Object::digest).fold(0, u64::wrapping_add)
}

fn send_digest(scope: &mut Scope<'_>, (name, set): (&SetName, &Set), to: PlayerId, asks: bool) {
    let (history, digest) = (scope.history, digest_of(set, scope.cx.me));
    scope.send_news(
        to,
        Packet::ObjectDigest(ObjectDigest { set: name.clone(), history, digest, asks }),
    );
}

fn send_news(
    scope: &mut Scope<'_>,
    name: &SetName,
    to: PlayerId,
    records: &[Record],
    objects: Vec<Tombstone>,
) {
    let history = scope.history;
    if !objects.is_empty() {
        scope.send_news(to, Packet::Despawned(Despawned { set: name.clone(), history, objects }));
    }
    for page in pages(records.iter().cloned(), Record::size, MAX_PAGE) {
        scope.send_news(to, Packet::Objects(Records(name.clone(), history, page)));
    }
}

impl Sampling {
    fn send(&mut self, scope: &mut Scope<'_>, name: &SetName, set: &mut Set) {
        let now = scope.cx.now;
        if !self.budget.affords(now, SAMPLE_BYTES, SAMPLES_AT_ONCE as u64) {
            return scope.wake_soon(Timer::Objects);
        }
        let is_slow_turn = now >= self.slow.ends();
        if !is_slow_turn && scope.cx.budget.is_short(now) {
            return scope.cx.set_timer(Timer::Objects, self.slow.ends());
        }
        let samples = set.take_samples(self.last, SAMPLES_AT_ONCE);
        let Some(last) = samples.last() else { return };
        self.last = Some(last.id);
        let mut is_forwarded = self.slow.is_ready(now, SLOW_PERIOD);
        // A thin line may have time for only the first few of each, and a helper is given one page.
        let mut watchers = Vec::from_iter(set.watchers());
        watchers.shuffle(&mut scope.cx.rng);
        let mut pages = Vec::from_iter(pages(samples, Record::size, SAMPLES_IN_DATAGRAM));
        pages.shuffle(&mut scope.cx.rng);
        for page in pages {
            let bytes = page.iter().map(Record::size).sum();
            self.budget.spend(now, SAMPLE_BYTES, bytes as u64);
            for &id in &watchers {
                if is_forwarded || scope.helper_of(id).is_none() {
                    let records = Records(name.clone(), scope.history, page.clone());
                    scope.send_if_free(id, Packet::Samples(records), bytes);
                }
            }
            is_forwarded = false;
        }
    }
}

impl Objects {
    pub fn open(&mut self, scope: &mut Scope<'_>, name: &SetName) -> Result<(), Refused> {
        if !self.open.contains_key(name) {
            check_opening(&name.0, self.open.len(), "sets of objects and of motion")?;
            let set = Set::new(name.clone());
            for id in scope.members() {
                send_digest(scope, (name, &set), id, true);
            }
            self.open.insert(name.clone(), (set, Sampling::default()));
            scope.wake_soon(Timer::Objects);
        }
        self.get(name).note_use(scope.cx.now);
        Ok(())
    }

    pub fn get(&mut self, name: &SetName) -> &mut Set {
        self.find(name).expect("a set is never closed")
    }

    pub fn request(
        &mut self,
        scope: &mut Scope<'_>,
        name: &SetName,
        id: ObjectId,
    ) -> Result<(), Refused> {
        let (_, owner, _) = self.get(name).get(id).ok_or(Refused::NoSuchObject)?;
        let Some(owner) = owner.filter(|&owner| owner != scope.cx.me) else {
            return self.get(name).take(scope, id);
        };
        self.requests_out.spend(scope.cx.now, REQUESTS, 1).then_some(()).ok_or(Refused::TooFast)?;
        scope.send(owner, Packet::ObjectRequest(ObjectList { set: name.clone(), ids: vec![id] }));
        Ok(())
    }

    fn find(&mut self, name: &SetName) -> Option<&mut Set> {
        Some(&mut self.open.get_mut(name)?.0)
    }

    fn sets(&mut self) -> impl Iterator<Item = &mut Set> {
        self.open.values_mut().map(|(set, _)| set)
    }

    pub(in crate::proto) fn poll(&mut self, scope: &mut Scope<'_>) {
        if self.open.is_empty() {
            return;
        }
        let due = self.digests.due(scope, Timer::Objects);
        // Until now we have ignored all that the others own.
        if std::mem::replace(&mut self.history, scope.history) != scope.history {
            scope.members().into_iter().for_each(|id| self.greet(scope, id));
        }
        let is_confirmed = self.quorum.is_confirmed(scope);
        for (name, (set, sampling)) in &mut self.open {
            set.inherit(scope);
            if is_confirmed {
                set.affirm(scope.cx.me);
            }
            sampling.send(scope, name, set);
        }
        if scope.is_time_for_news(&mut self.gathering, Timer::Objects) || due.is_some() {
            self.send_news(scope);
        }
        for (name, (set, _)) in &self.open {
            due.into_iter().for_each(|id| send_digest(scope, (name, set), id, false));
        }
        if scope.roster.head_count() > 1 || self.sets().any(|set| set.has_orphans()) {
            scope.cx.set_timer(Timer::Objects, scope.cx.now + CHECK_PERIOD);
        }
    }

    pub(super) fn send_news(&mut self, scope: &mut Scope<'_>) {
        for (name, (set, _)) in &mut self.open {
            let (records, despawned) = set.take_news(scope);
            set.watchers().for_each(|id| send_news(scope, name, id, &records, despawned.clone()));
        }
    }

    pub(in crate::proto) fn give_way(&mut self) {
        self.sets().for_each(Set::give_way);
    }

    pub(in crate::proto) fn clear(&mut self) {
        self.sets().for_each(Set::clear);
    }

    pub(super) fn greet(&self, scope: &mut Scope<'_>, id: PlayerId) {
        self.open.iter().for_each(|(name, (set, _))| send_digest(scope, (name, set), id, true));
    }

    pub(super) fn forget(&mut self, scope: &mut Scope<'_>, id: PlayerId, reason: Departure) {
        if reason != Departure::Quit && !self.open.is_empty() {
            self.quorum.on_loss(scope, id);
        }
        self.sets().for_each(|set| set.forget(scope.cx.now, id));
    }

    pub(super) fn watcher_count(&self) -> usize {
        self.open.values().map(|(set, _)| set.watchers().len()).max().unwrap_or(0)
    }

    pub(super) fn on_records(
        &mut self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        Records(name, history, records): Records,
        is_reliable: bool,
    ) {
        if let Some(set) = self.find(&name).filter(|_| !is_foreign(history, scope.history)) {
            let mut missed = set.merge(scope, from, records, is_reliable);
            missed.retain(|_| is_reliable && !name.1);
            send_news(scope, &name, from, &[], missed);
        }
    }

    pub(super) fn on_digest(
        &mut self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        theirs: &ObjectDigest,
    ) {
        let Some(set) = self.find(&theirs.set) else { return };
        set.add_watcher(from);
        if theirs.asks {
            send_digest(scope, (&theirs.set, set), from, false);
        }
        if theirs.digest != digest_of(set, from) && !is_foreign(theirs.history, scope.history) {
            let ids = Vec::from_iter(set.owned_by(from).map(|object| object.record.id));
            if scope.may_serve(from, size_of_val(&ids[..])) {
                scope.send_news(
                    from,
                    Packet::ObjectQuery(ObjectList { set: theirs.set.clone(), ids }),
                );
            }
        }
    }

    /// `list` has what the asker takes to be ours.
    pub(super) fn on_query(&mut self, scope: &mut Scope<'_>, from: PlayerId, list: &ObjectList) {
        let (me, Some(set)) = (scope.cx.me, self.find(&list.set)) else { return };
        set.add_watcher(from);
        if !scope.may_serve(from, set.owned_by(me).map(|object| object.record.size()).sum()) {
            return;
        }
        // A helper may pass on only the first few, and each query should then bring others.
        let mut records = set.settled_records(me);
        let first = scope.cx.rng.random_range(0..=records.len());
        records.rotate_left(first);
        let despawned = list.ids.iter().filter_map(|&id| set.tombstone(id));
        send_news(scope, &list.set, from, &records, despawned.collect());
        let mut ids = list.ids.clone();
        ids.retain(|&id| set.get(id).is_none_or(|(_, owner, _)| owner != Some(me)));
        if !ids.is_empty() {
            scope.send_news(from, Packet::Disowned(ObjectList { set: list.set.clone(), ids }));
        }
    }

    pub(super) fn on_disowned(&mut self, now: Instant, from: PlayerId, list: &ObjectList) {
        if let Some(set) = self.find(&list.set) {
            list.ids.iter().for_each(|&id| set.disown(now, from, id));
        }
    }

    pub(super) fn on_despawned(&mut self, scope: &mut Scope<'_>, from: PlayerId, gone: &Despawned) {
        let Some(set) = self.find(&gone.set).filter(|_| !is_foreign(gone.history, scope.history))
        else {
            return;
        };
        gone.objects.iter().for_each(|&tombstone| set.bury(scope, from, tombstone));
    }

    pub(super) fn on_request(&mut self, scope: &mut Scope<'_>, from: PlayerId, list: &ObjectList) {
        let me = Some(scope.cx.me);
        let Some(set) = self.find(&list.set).filter(|_| !list.set.1) else { return };
        let Some((id, ..)) = list.ids.first().and_then(|&id| set.get(id)).filter(|it| it.1 == me)
        else {
            return;
        };
        match self.requests_in.spend(scope.cx.now, REQUESTS, 1) {
            true => scope.cx.emit(Event::Requested { set: list.set.0[..].into(), id, from }),
            false => scope.cx.discard(from, DropReason::TooFast),
        }
    }
}
