//! Who is in the room. A member is made by its own record and by nothing else, shows once two of
//! its buffers have come, and takes everything of its own with it when it is dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::admission::remember;
use super::instant::{Budget, Cooldown};
use super::interest::Sighting;
use super::limits::MAX_MEMBERS;
use super::mail::Mailbox;
use super::playback::Playback;
use super::wire::{BUCKETS, Digest, Life, Record, Stay};
use super::{Instant, Out, Peer};
use crate::{Channel, Departure, Event, MAX_NAME_CHARS, PlayerId, RoomTime, Route, plain_text};

/// As long as a lost member is dialled.
const TOMBSTONE_LIFE: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Roster {
    pub members: BTreeMap<PlayerId, Member>,
    tombstones: BTreeMap<PlayerId, Tombstone>,
    /// Slots below this have been handed out at some time.
    slot_count: usize,
    free_slots: BTreeSet<usize>,
}

pub(super) struct Member {
    pub record: Record,
    pub name: Arc<str>,
    /// `None` until it shows.
    pub slot: Option<usize>,
    pub buffers_heard: u8,
    pub met: Instant,
    pub heard: Instant,
    pub heard_directly: Instant,
    pub is_faded: bool,
    /// The VIP has said that it is gone, and we have not heard it since.
    pub is_reaped: bool,
    pub route: Route,
    /// Who passes its packets on to us, and when they last did.
    pub carrier: Option<(PlayerId, Instant)>,
    /// The time on the latest packet that was passed on.
    pub stamp: RoomTime,
    pub asking: Cooldown,
    pub record_changes: Budget,
    pub passing: Budget,
    pub asking_for_copies: Cooldown,
    pub listens: Option<Channel>,
    pub sighting: Option<Sighting>,
    pub playback: Playback,
    pub mailbox: Mailbox,
}

struct Tombstone {
    life: Life,
    has_quit: bool,
    /// So that a life which comes back has no letter read twice.
    last_letter: u64,
    until: Instant,
}

pub(super) fn shown_name(record: &Record) -> Arc<str> {
    let name = plain_text(&record.name, MAX_NAME_CHARS);
    if name.is_empty() { "?".into() } else { name.into() }
}

pub(super) fn bucket_of(id: PlayerId) -> usize {
    (id.fingerprint() >> 32) as usize % BUCKETS
}

impl Member {
    pub fn is_visible(&self) -> bool {
        self.slot.is_some()
    }

    pub fn hear_directly(&mut self, now: Instant, id: PlayerId, route: Route, out: &mut Out) {
        (self.heard, self.heard_directly) = (now, now);
        (self.is_reaped, self.carrier) = (false, None);
        self.set_route(id, route, out);
    }

    pub fn set_route(&mut self, id: PlayerId, route: Route, out: &mut Out) {
        if std::mem::replace(&mut self.route, route) != route && self.is_visible() {
            out.emit(Event::Route(id, route));
        }
    }
}

impl Roster {
    pub fn visible(&self) -> impl Iterator<Item = (PlayerId, &Member)> {
        self.members
            .iter()
            .filter(|(_, member)| member.is_visible())
            .map(|(id, member)| (*id, member))
    }

    pub fn has(&self, stay: Stay) -> bool {
        self.members.get(&stay.id).is_some_and(|member| member.record.life == stay.life)
    }

    pub fn has_quit(&self, stay: Stay) -> bool {
        self.tombstones.get(&stay.id).is_some_and(|stone| stone.has_quit && stone.life == stay.life)
    }

    /// The life of this player that we dropped, and that has not come back.
    pub fn dropped_life(&self, id: PlayerId) -> Option<Life> {
        self.tombstones.get(&id).map(|stone| stone.life)
    }

    pub fn digest(&self, me: PlayerId) -> Digest {
        let mut digest = Digest::default();
        for id in self.visible().map(|(id, _)| id).chain([me]) {
            digest[bucket_of(id)] ^= id.fingerprint() as u32;
        }
        digest
    }

    pub fn slots_in_use(&self) -> usize {
        self.slot_count - self.free_slots.len()
    }

    pub fn tombstone_count(&self) -> usize {
        self.tombstones.len()
    }

    pub fn forget(&mut self, now: Instant) {
        self.tombstones.retain(|_, stone| stone.until > now);
    }

    fn take_slot(&mut self) -> usize {
        self.free_slots.pop_first().unwrap_or_else(|| {
            self.slot_count += 1;
            self.slot_count - 1
        })
    }
}

impl Peer {
    pub fn has_member(&self, id: PlayerId) -> bool {
        self.roster.members.get(&id).is_some_and(Member::is_visible)
    }

    pub fn head_count(&self) -> usize {
        self.roster.slots_in_use() + 1
    }

    pub fn roster(&self) -> Vec<crate::Member> {
        let line = |id, name| crate::Member {
            id,
            name,
            is_me: id == self.id,
            is_vip: id == self.vip(),
            is_faded: false,
            route: None,
            round_trip: None,
            buffered_frames: 0,
        };
        let others = self.roster.visible().map(|(id, member)| crate::Member {
            is_faded: member.is_faded,
            route: Some(member.route),
            round_trip: self.links.get(&id).and_then(|link| link.pinger.round_trip),
            buffered_frames: member.playback.depth(),
            ..line(id, member.name.clone())
        });
        let mut lines: Vec<_> = others.chain([line(self.id, self.name())]).collect();
        lines.sort_by_key(|line| line.id);
        lines
    }

    pub(super) fn add_member(&mut self, now: Instant, id: PlayerId, record: Record, route: Route) {
        if self.roster.members.len() >= MAX_MEMBERS {
            return self.count_dropped();
        }
        let stone = self.roster.tombstones.remove(&id).filter(|stone| stone.life == record.life);
        let member = Member {
            name: shown_name(&record),
            record,
            slot: None,
            buffers_heard: 0,
            met: now,
            heard: now,
            heard_directly: Instant::START,
            is_faded: false,
            is_reaped: false,
            route,
            carrier: None,
            stamp: RoomTime::default(),
            asking: Cooldown::default(),
            record_changes: Budget::default(),
            passing: Budget::default(),
            asking_for_copies: Cooldown::default(),
            listens: None,
            sighting: None,
            playback: Playback::default(),
            mailbox: Mailbox::after(stone.map_or(0, |stone| stone.last_letter)),
        };
        self.roster.members.insert(id, member);
        self.confirm_rumour(id, route);
        self.greet(now, id);
    }

    pub(super) fn show_member(&mut self, now: Instant, id: PlayerId) {
        let slot = self.roster.take_slot();
        let member = self.roster.members.get_mut(&id).expect("only a member's buffer shows it");
        member.slot = Some(slot);
        self.out.emit(Event::Joined { id, name: member.name.clone() });
        self.out.emit(Event::Route(id, member.route));
        self.holders.replace(id, [None, Some(&member.record)], &mut self.out);
        self.withdraw_lost_claims();
        self.review_company(now);
    }

    pub(super) fn drop_member(&mut self, now: Instant, id: PlayerId, reason: Departure) {
        let Some(mut member) = self.roster.members.remove(&id) else {
            return;
        };
        self.post.give_up(&mut member.mailbox);
        let stone = Tombstone {
            life: member.record.life,
            has_quit: reason == Departure::Quit,
            last_letter: member.mailbox.last_read(),
            until: now + TOMBSTONE_LIFE,
        };
        remember(&mut self.roster.tombstones, id, stone);
        self.clock.forget(id);
        if matches!(reason, Departure::Quit | Departure::Misbehaved) {
            self.dialler.cancel(id);
        }
        if let Some(slot) = member.slot {
            self.roster.free_slots.insert(slot);
            self.holders.replace(id, [Some(&member.record), None], &mut self.out);
            self.out.emit(Event::Left { id, name: member.name, reason });
            self.review_company(now);
        }
    }
}
