//! The open sets of objects, and the requests for them.

use std::collections::BTreeMap;

use super::quorum::Quorum;
use super::set::Set;
use crate::proto::instant::Budget;
use crate::proto::limits::REQUESTS;
use crate::proto::members::scope::Scope;
use crate::proto::table::{Merged, Table};
use crate::proto::timers::Timer;
use crate::proto::wire::{Entry, ObjectRequest, Packet, Samples, Subject};
use crate::{Departure, DropReason, Event, ObjectId, PlayerId, Refused};

#[derive(Default)]
pub(crate) struct Objects {
    open: BTreeMap<String, Set>,
    quorum: Quorum,
    requests_out: Budget,
    requests_in: Budget,
}

/// The game's calls.
impl Objects {
    pub fn open(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        name: &str,
    ) -> Result<(), Refused> {
        if !self.open.contains_key(name) {
            let subject = Subject::Objects(name.to_owned());
            table.open(scope.cx, &subject)?;
            self.open.insert(name.to_owned(), Set::new(scope.cx, subject));
            scope.wake_soon(Timer::Tracks);
        }
        Ok(())
    }

    pub(in crate::proto) fn close(&mut self, table: &mut Table, scope: &mut Scope<'_>, name: &str) {
        self.open.remove(name).iter_mut().for_each(|set| set.settle(table, scope));
    }

    pub fn get(&mut self, name: &str) -> &mut Set {
        self.open.get_mut(name).expect("a set is used only while it is open")
    }

    pub fn request(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        name: &str,
        id: ObjectId,
    ) -> Result<(), Refused> {
        let (_, owner, _) = self.get(name).get(scope, id).ok_or(Refused::NoSuchObject)?;
        let Some(owner) = owner.filter(|&owner| owner != scope.cx.me) else {
            return self.get(name).take(table, scope, id);
        };
        if !self.requests_out.spend(scope.cx.now, REQUESTS, 1) {
            return Err(Refused::TooFast);
        }
        scope.send(owner, &Packet::ObjectRequest(ObjectRequest(name.to_owned(), id)));
        Ok(())
    }
}

/// What the network does.
impl Objects {
    pub(in crate::proto) fn poll(&mut self, table: &mut Table, scope: &mut Scope<'_>) {
        let silence = if self.open.is_empty() { None } else { self.quorum.confirm(scope) };
        for set in self.open.values_mut() {
            set.poll(table, scope);
            if let Some(silence) = silence {
                set.affirm(table, scope, silence);
            }
        }
    }

    pub(in crate::proto) fn merge(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        from: PlayerId,
        name: &str,
        entry: Entry,
    ) -> Merged {
        self.get(name).merge(table, scope, from, entry)
    }

    pub(in crate::proto) fn on_samples(
        &mut self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        samples: Samples,
    ) {
        if let Some(set) = self.open.get_mut(samples.0.name()) {
            set.on_samples(scope, from, samples);
        }
    }

    pub(in crate::proto) fn on_request(
        &mut self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        ObjectRequest(name, id): ObjectRequest,
    ) {
        let owner = self.open.get(&name).and_then(|set| set.get(scope, id)?.1);
        if owner != Some(scope.cx.me) {
            return;
        }
        if self.requests_in.spend(scope.cx.now, REQUESTS, 1) {
            scope.cx.emit(Event::Requested { set: name.into(), id, from });
        } else {
            scope.cx.discard(from, DropReason::TooFast);
        }
    }

    pub(in crate::proto) fn on_closed(
        &mut self,
        scope: &mut Scope<'_>,
        by: PlayerId,
        subject: &Subject,
    ) {
        if let Subject::Objects(name) = subject
            && let Some(set) = self.open.get_mut(name)
        {
            set.forget(scope.cx.now, by);
            scope.wake_soon(Timer::Tracks);
        }
    }

    pub(in crate::proto) fn on_member_removed(
        &mut self,
        scope: &mut Scope<'_>,
        id: PlayerId,
        reason: Departure,
    ) {
        if reason != Departure::Quit && !self.open.is_empty() {
            self.quorum.on_loss(scope, id);
        }
        self.open.values_mut().for_each(|set| set.forget(scope.cx.now, id));
        scope.wake_soon(Timer::Tracks);
    }

    pub(in crate::proto) fn settle(&mut self, table: &mut Table, scope: &mut Scope<'_>) {
        self.open.values_mut().for_each(|set| set.settle(table, scope));
    }

    pub(in crate::proto) fn give_way(&mut self, table: &mut Table) {
        self.open.values_mut().for_each(|set| set.give_way(table));
    }

    pub(in crate::proto) fn step_back(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        is_another_room: bool,
    ) {
        self.open.values_mut().for_each(|set| set.step_back(table, scope, is_another_room));
    }

    pub(in crate::proto) fn owner_count(&self) -> usize {
        self.open.values().map(Set::owner_count).max().unwrap_or(0)
    }
}
