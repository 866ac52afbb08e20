//! Records: each player's name, addresses, claims and values. A player is the only writer of its
//! own, and each buffer carries its version, so a change that was missed is asked for again.

use std::sync::Arc;
use std::time::Duration;

use serde_bytes::ByteBuf;

use super::instant::Cooldown;
use super::limits::{self, RECORDS, RUMOURS};
use super::roster::shown_name;
use super::wire::{Ask, Life, Packet, Record, Stay};
use super::{Address, Instant, Peer, Topic, dialler};
use crate::{Departure, Event, PlayerId, Refused, Route};

/// Changes that come faster than this are sent together.
const PUBLISH_PERIOD: Duration = Duration::from_millis(60);
/// Long enough for an answer, on most links.
pub(super) const ASK_PERIOD: Duration = Duration::from_millis(300);

pub(super) struct Own {
    pub record: Record,
    name: Arc<str>,
    /// Changed since its version was last raised.
    pub is_changed: bool,
    publishing: Cooldown,
}

impl Own {
    pub fn new(life: Life, name: String) -> Self {
        let record = Record {
            life,
            version: 0,
            name,
            addresses: Vec::new(),
            claims: Default::default(),
            values: Default::default(),
            history: None,
        };
        Self {
            name: shown_name(&record),
            record,
            is_changed: false,
            publishing: Cooldown::default(),
        }
    }

    pub fn life(&self) -> Life {
        self.record.life
    }

    /// Makes a change, unless it would take the record over a limit.
    pub fn edit(&mut self, change: impl FnOnce(&mut Record)) -> Result<(), Refused> {
        let mut record = self.record.clone();
        change(&mut record);
        if !record.is_within_limits() {
            return Err(Refused::TooMany("claims and values"));
        }
        self.is_changed |= record != self.record;
        self.record = record;
        Ok(())
    }
}

impl Peer {
    pub fn name(&self) -> Arc<str> {
        self.own.name.clone()
    }

    pub fn set_value(&mut self, key: &str, value: Vec<u8>) -> Result<(), Refused> {
        if self.own.record.values.get(key).is_some_and(|old| **old == value) {
            return Ok(());
        }
        self.own.edit(|record| drop(record.values.insert(key.to_owned(), ByteBuf::from(value))))
    }

    pub fn clear_value(&mut self, key: &str) {
        self.own.is_changed |= self.own.record.values.remove(key).is_some();
    }

    pub fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (PlayerId, &'a [u8])> {
        let others = self.roster.visible().map(|(id, member)| (id, &member.record));
        let all = others.chain([(self.id, &self.own.record)]);
        all.filter_map(move |(id, record)| Some((id, record.values.get(key)?.as_slice())))
    }

    pub(super) fn set_addresses(&mut self, addresses: Vec<Address>) {
        let addresses = dialler::usable(addresses);
        self.own.is_changed |= addresses != self.own.record.addresses;
        self.own.record.addresses = addresses;
    }

    pub(super) fn publish_record(&mut self, now: Instant) {
        if self.own.is_changed && self.own.publishing.is_ready(now, PUBLISH_PERIOD) {
            self.own.is_changed = false;
            self.own.record.version = self.own.record.version.saturating_add(1);
            self.publish(now, Topic::Control, &self.record_packet());
        }
    }

    /// Changes that are not yet published go out under the old version, and again under the new.
    pub(super) fn record_packet(&self) -> Packet {
        Packet::Record(Box::new(self.own.record.clone()))
    }

    /// Begins a new life, holding nothing.
    pub(super) fn rejoin(&mut self, now: Instant) {
        self.release_all();
        self.forget_unsent_letters();
        self.own.record.life = Life(self.own.life().0 + 1);
        self.own.is_changed = true;
        self.repair.catch_up_again(now);
        self.recorder.stay_awake(now);
        self.out.emit(Event::Rejoined);
    }

    pub(super) fn ask_packet(&self, id: PlayerId) -> Packet {
        Packet::Ask(Ask { dropped: self.roster.dropped_life(id) })
    }

    pub(super) fn ask_on_link(&mut self, now: Instant, id: PlayerId) {
        if self.links.get_mut(&id).is_some_and(|link| link.asking.is_ready(now, ASK_PERIOD)) {
            self.out.send(id, &self.ask_packet(id));
        }
    }

    pub(super) fn on_ask(
        &mut self,
        now: Instant,
        from: PlayerId,
        via: Option<PlayerId>,
        ask: &Ask,
    ) {
        self.learn_of_drop(now, ask.dropped);
        let bytes = self.record_packet().encode();
        // Our first pong may yet move our clock, and our claims with it. The record follows that.
        let has_compared_clocks =
            self.links.get(&from).is_some_and(|link| link.pinger.round_trip.is_some());
        match via {
            Some(helper) => self.send_through(now, helper, from, &bytes),
            None if has_compared_clocks && self.charge(now, from, limits::cost(&bytes)) => {
                self.out.send_bytes(from, bytes);
            }
            None => {}
        }
        match via {
            Some(_) => self.recorder.stay_awake(now),
            None => self.greet(now, from),
        }
    }

    pub(super) fn on_record(
        &mut self,
        now: Instant,
        from: PlayerId,
        via: Option<PlayerId>,
        record: Record,
    ) {
        if self.roster.has_quit(Stay { id: from, life: record.life }) {
            return self.count_dropped();
        }
        let mut route = Route::Gossip;
        if let Some(link) = self.links.get_mut(&from).filter(|_| via.is_none()) {
            // The first record on a link is the present, even if its author's clock was set back.
            if link.life.is_some_and(|life| record.life < life) {
                return;
            }
            link.life = Some(record.life);
            route = link.route;
            self.dialler.cancel(from);
        }
        let moved = match self.roster.members.get_mut(&from) {
            Some(member)
                if member.record.life == record.life && record.version <= member.record.version =>
            {
                false
            }
            Some(member) => {
                if !member.record_changes.spend(now, RECORDS, 1) {
                    return self.count_dropped();
                }
                let moved = member.record.addresses != record.addresses;
                self.replace_record(now, from, record, route);
                moved
            }
            None => {
                self.add_member(now, from, record, route);
                true
            }
        };
        match (via, self.roster.members.get_mut(&from)) {
            (None, Some(member)) => member.hear_directly(now, from, route, &mut self.out),
            (Some(helper), Some(_)) if moved && !self.links.contains_key(&from) => {
                let link = self.links.get_mut(&helper);
                if link.is_some_and(|link| link.rumours.spend(now, RUMOURS, 1)) {
                    self.keep_dialling(now, now, from);
                }
            }
            _ => {}
        }
    }

    fn replace_record(&mut self, now: Instant, id: PlayerId, record: Record, route: Route) {
        let Some(member) = self.roster.members.get_mut(&id) else {
            return;
        };
        if member.record.life != record.life {
            let changes = member.record_changes;
            self.drop_member(now, id, Departure::Timeout);
            self.add_member(now, id, record, route);
            self.roster.members.entry(id).and_modify(|member| member.record_changes = changes);
            return;
        }
        if member.record.name != record.name {
            member.name = shown_name(&record);
        }
        let old = std::mem::replace(&mut member.record, record);
        if member.is_visible() {
            self.holders.replace(id, [Some(&old), Some(&member.record)], &mut self.out);
            self.withdraw_lost_claims();
        }
    }
}
