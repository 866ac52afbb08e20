//! All that players share beside their frames. This takes each packet and each change in the room to the
//! components that it concerns.

use super::agreement::Agreements;
use super::blobs::Blobs;
use super::members::roster::Roster;
use super::members::scope::Scope;
use super::messages::{Messages, Unreliable};
use super::organisers::Organisers;
use super::stream::bodies::Bodies;
use super::stream::objects::Objects;
use super::table::claims::Claims;
use super::table::facts::Facts;
use super::table::maps::Maps;
use super::table::reconciler::Reconciler;
use super::table::{Key, Table};
use super::timers::Timer;
use super::voice::Voice;
use super::wire::{Entry, Open, Packet, Page, Subject, Value};
use crate::{Config, Departure, DropReason, PlayerId, Refused};

pub(crate) struct Shared {
    pub table: Table,
    pub reconciler: Reconciler,
    pub claims: Claims,
    pub facts: Facts,
    pub maps: Maps,
    pub bodies: Bodies,
    pub objects: Objects,
    pub messages: Messages,
    pub unreliable: Unreliable,
    pub blobs: Blobs,
    pub agreements: Agreements,
    pub voice: Voice,
    pub organisers: Organisers,
}

/// The game's calls that are not for one component.
impl Shared {
    /// With `None`, removes the value.
    pub fn set_value(
        &mut self,
        scope: &mut Scope<'_>,
        key: &str,
        value: Option<Vec<u8>>,
    ) -> Result<(), Refused> {
        self.table.set_own(scope.cx, Entry::Value(Value(key.to_owned(), value.map(Into::into))))
    }

    /// Drops our copy of a subject, if we have one.
    pub fn close(&mut self, scope: &mut Scope<'_>, subject: &Subject) -> Result<(), Refused> {
        if !self.table.is_open(subject) {
            return Ok(());
        }
        let is_awaited = |(of, id)| of == subject && scope.roster.is_heard(id);
        if self.reconciler.unconfirmed(&self.table, scope.roster).any(is_awaited) {
            self.reconciler.hurry(scope);
            return Err(Refused::Unsent);
        }
        match subject {
            Subject::Objects(name) => self.objects.close(&mut self.table, scope, name),
            Subject::Motion(name) => self.bodies.close(&mut self.table, scope, name),
            Subject::Map(_) | Subject::Facts => self.maps.close(&mut self.table, scope, subject),
        }
        self.reconciler.send_news(&mut self.table, scope);
        self.reconciler.on_closed(None, subject);
        self.table.set_role(scope.cx, subject, None);
        Ok(())
    }

    /// Brings a map into step, and names its world, once it is time.
    pub fn review_map(&mut self, scope: &Scope<'_>, map: &Subject) {
        if self.reconciler.review(&self.table, scope, map) {
            self.maps.get(&mut self.table, map).begin_world(scope);
        }
    }

    /// In the order of the players' IDs.
    pub fn values(&self, scope: &Scope<'_>, key: &str) -> Vec<(PlayerId, &[u8])> {
        let (mut players, key) = (scope.members(), Key::value(key));
        players.insert(players.partition_point(|&id| id < scope.cx.me), scope.cx.me);
        let value = |id| match self.table.entry_of(id, key)? {
            Entry::Value(Value(_, Some(value))) => Some((id, value.as_slice())),
            _ => None,
        };
        players.into_iter().filter_map(value).collect()
    }
}

/// Packets.
impl Shared {
    pub(super) fn new(me: PlayerId, config: &Config) -> Self {
        Self {
            table: Table::new(me),
            reconciler: Reconciler::default(),
            claims: Claims::default(),
            facts: Facts::default(),
            maps: Maps::default(),
            bodies: Bodies::default(),
            objects: Objects::default(),
            messages: Messages::default(),
            unreliable: Unreliable::default(),
            blobs: Blobs::default(),
            agreements: Agreements::default(),
            voice: Voice::default(),
            organisers: Organisers::new(config),
        }
    }

    /// Takes any packet that nothing below has a use for.
    pub(super) fn receive(&mut self, scope: &mut Scope<'_>, from: PlayerId, packet: Packet) {
        match packet {
            _ if !scope.roster.contains(from) => {}
            Packet::Summaries(theirs) => {
                self.reconciler.on_summaries(&mut self.table, scope, from, theirs)
            }
            Packet::Query(query) => self.reconciler.on_query(&self.table, scope, from, &query),
            Packet::Confirm(confirm) => self.reconciler.on_confirm(&self.table, from, confirm),
            Packet::Page(page) => self.on_page(scope, from, page),
            Packet::Ack(ack) => self.messages.on_ack(scope, from, &ack),
            Packet::Record(record) => self.organisers.on_record(scope, from, *record),
            // It may have shown us first. What matters of the rest is sent again.
            _ if !scope.roster.is_shown(from) => {}
            Packet::Message(message) => self.messages.on_message(scope, from, message),
            Packet::Unreliable(message) => self.unreliable.on_message(scope.cx, from, message),
            Packet::Samples(samples) => match samples.0 {
                Subject::Motion(_) => self.bodies.on_samples(scope, from, samples),
                _ => self.objects.on_samples(scope, from, samples),
            },
            Packet::ObjectRequest(request) => self.objects.on_request(scope, from, request),
            Packet::BlobQuery(query) => self.blobs.on_query(scope, from, &query),
            Packet::BlobChunk(chunk) => self.blobs.on_chunk(scope, from, &chunk),
            Packet::Report(report) => self.agreements.on_report(scope, from, *report),
            Packet::Speech(speech) => self.voice.on_speech(scope, from, speech),
            Packet::SealedSpeech(sealed) => self.voice.on_sealed(scope, from, &sealed),
            Packet::Decline(()) => self.voice.on_decline(scope, from),
            _ => scope.cx.strike(from, DropReason::Unexpected),
        }
    }

    fn on_page(&mut self, scope: &mut Scope<'_>, from: PlayerId, page: Page) {
        let Self { table, reconciler, facts, maps, objects, .. } = self;
        reconciler.on_page(
            table,
            scope,
            from,
            page,
            |table, scope, subject, entry| match subject {
                Subject::Map(_) => maps.get(table, subject).merge(scope.cx, from, entry),
                Subject::Objects(name) => objects.merge(table, scope, from, name, entry),
                // A page of motion has no entries.
                Subject::Facts | Subject::Motion(_) => facts.merge(table, scope, from, entry),
            },
        );
    }

    pub(super) fn poll_table(&mut self, scope: &mut Scope<'_>) {
        self.maps.subjects().iter().for_each(|map| self.review_map(scope, map));
        self.reconciler.poll(&mut self.table, scope);
    }

    /// Sends the game's last changes, before our goodbye.
    pub(super) fn flush(&mut self, scope: &mut Scope<'_>) {
        self.objects.settle(&mut self.table, scope);
        self.reconciler.send_news(&mut self.table, scope);
        self.reconciler.hurry(scope);
        self.agreements.close_all(scope);
    }

    /// Counts, for each chosen player, our messages and the maps with our edits that it has yet to confirm.
    pub(super) fn undelivered(
        &self,
        roster: &Roster,
        is_chosen: impl Fn(PlayerId) -> bool,
    ) -> usize {
        let unconfirmed = self.reconciler.unconfirmed(&self.table, roster);
        self.messages.unacknowledged(&is_chosen)
            + unconfirmed.filter(|(_, id)| is_chosen(*id)).count()
    }

    /// What is kept about other players, counted for the one thing that keeps most.
    pub(super) fn watcher_count(&self) -> usize {
        let counts = [
            self.reconciler.source_count(),
            self.objects.owner_count(),
            self.agreements.watcher_count(),
            self.voice.speaker_count(),
        ];
        counts.into_iter().max().unwrap_or(0)
    }
}

/// Members, and their sections of the table.
impl Shared {
    pub(super) fn on_member_shown(&mut self, scope: &mut Scope<'_>, id: PlayerId) {
        self.follow(scope, id, &self.table.entries_of(id), false);
        self.reconciler.greet(&self.table, scope, id, None);
        self.agreements.greet(scope, id);
        scope.wake_soon(Timer::Tracks);
    }

    pub(super) fn on_section_replaced(
        &mut self,
        scope: &mut Scope<'_>,
        id: PlayerId,
        entries: Vec<Entry>,
        has_given_way: bool,
    ) {
        match self.table.replace(id, entries) {
            Ok(changes) => self.on_changes(scope, id, &changes, has_given_way),
            Err(_) => scope.cx.strike(id, DropReason::Malformed),
        }
    }

    pub(super) fn on_section_changed(
        &mut self,
        scope: &mut Scope<'_>,
        id: PlayerId,
        entries: Vec<Entry>,
    ) {
        match self.table.change(id, entries.clone()) {
            Ok(()) => self.on_changes(scope, id, &entries, false),
            Err(_) => scope.cx.strike(id, DropReason::Malformed),
        }
    }

    pub(super) fn on_member_removed(
        &mut self,
        scope: &mut Scope<'_>,
        id: PlayerId,
        reason: Departure,
        was_shown: bool,
    ) {
        let removals = self.table.forget(id);
        self.reconciler.forget(id);
        if was_shown {
            self.follow(scope, id, &removals, false);
            self.objects.on_member_removed(scope, id, reason);
            self.unreliable.remove(id);
            self.voice.remove(id);
            self.blobs.forget_source(scope, id);
            self.agreements.forget(scope, id, reason);
        }
    }

    fn on_changes(
        &mut self,
        scope: &mut Scope<'_>,
        id: PlayerId,
        changes: &[Entry],
        has_given_way: bool,
    ) {
        if !scope.roster.is_shown(id) {
            return;
        }
        self.follow(scope, id, changes, has_given_way);
        // Either way it may now take what it has ignored so far.
        if has_given_way
            || changes.iter().any(|entry| matches!(entry, Entry::Open(Open(_, Some(_)))))
        {
            self.reconciler.greet(&self.table, scope, id, None);
        }
    }

    fn follow(
        &mut self,
        scope: &mut Scope<'_>,
        id: PlayerId,
        entries: &[Entry],
        has_given_way: bool,
    ) {
        let history = scope.roster.get(id).and_then(|member| member.profile.history);
        for entry in entries {
            match entry {
                Entry::Claim(claim) => {
                    self.claims.follow(
                        &mut self.table,
                        scope.cx,
                        (id, history),
                        claim,
                        has_given_way,
                    );
                }
                Entry::Body(body) => self.bodies.follow(scope, id, body),
                Entry::Open(Open(subject, None)) => {
                    self.reconciler.on_closed(Some(id), subject);
                    self.objects.on_closed(scope, id, subject);
                }
                _ => {}
            }
        }
    }
}

/// Meeting another room. The scope has its time and its history.
impl Shared {
    pub(super) fn give_way(&mut self, scope: &mut Scope<'_>) {
        self.claims.restamp(&mut self.table, scope);
        self.objects.give_way(&mut self.table);
        self.join_history(scope);
    }

    /// Its clock is behind ours.
    pub(super) fn step_back(&mut self, scope: &mut Scope<'_>, is_another_room: bool) {
        self.bodies.step_back(&mut self.table, scope);
        self.objects.step_back(&mut self.table, scope, is_another_room);
        self.join_history(scope);
    }

    fn join_history(&mut self, scope: &mut Scope<'_>) {
        self.claims.set_history(&mut self.table, scope.cx, scope.history);
        self.facts.give_way(&mut self.table, scope);
        for id in scope.members() {
            self.reconciler.greet(&self.table, scope, id, None);
        }
    }
}
