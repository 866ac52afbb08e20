//! The members. One is made by its own profile and by nothing else, is shown once two of its buffers
//! have come, and leaves a tombstone when it is removed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use crate::proto::context::{Context, Effect, To, remember};
use crate::proto::instant::{Budget, Cooldown, Instant};
use crate::proto::io::Address;
use crate::proto::limits::{MAX_MEMBERS, PROFILE_CHANGES};
use crate::proto::link::allowance::Allowance;
use crate::proto::link::table::{ASK_PERIOD, Links};
use crate::proto::timers::Timer;
use crate::proto::wire::{
    Ask, BUCKETS, Change, Digest, Incarnation, Instance, Packet, Profile, WholeProfile,
};
use crate::{Departure, DropReason, Event, PlayerId, Refused, RoomTime, Route};

/// As long as a lost member is dialled.
const TOMBSTONE_TIME: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(in crate::proto) struct Roster {
    members: BTreeMap<PlayerId, Member>,
    tombstones: BTreeMap<PlayerId, Tombstone>,
    /// Slots below this have been handed out at some time.
    slot_count: usize,
    free_slots: BTreeSet<usize>,
    has_game_left: bool,
}

/// How a member's packets last came. It may have no link, or one that has stopped working.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::proto) enum Via {
    Link(Route),
    Helper { id: PlayerId, at: Instant },
}

impl Via {
    pub fn route(self) -> Route {
        if let Self::Link(route) = self { route } else { Route::Gossip }
    }

    pub fn helper(self) -> Option<PlayerId> {
        if let Self::Helper { id, .. } = self { Some(id) } else { None }
    }
}

/// Others get only a shared reference, so only the roster changes one.
pub(in crate::proto) struct Member {
    pub profile: Profile,
    pub name: Arc<str>,
    /// `None` until it is shown.
    pub slot: Option<usize>,
    pub via: Via,
    pub met: Instant,
    pub heard: Instant,
    pub heard_directly: Instant,
    pub is_faded: bool,
    /// The VIP has said that it is gone, and we have not heard it since.
    pub is_reaped: bool,
    /// The same, on any player's word.
    is_said_gone: bool,
    /// The time on the latest packet that was forwarded.
    signed_at: RoomTime,
    buffers_heard: u8,
    asking: Cooldown,
    changes: Budget,
}

struct Tombstone {
    name: Arc<str>,
    incarnation: Incarnation,
    has_quit: bool,
    was_seen_to_leave: bool,
    lan_only: bool,
    until: Instant,
}

pub(super) fn bucket_of(id: PlayerId) -> usize {
    (id.fingerprint() >> 32) as usize % BUCKETS
}

impl Member {
    pub fn is_shown(&self) -> bool {
        self.slot.is_some()
    }

    /// A helper whose line is full still brings packets, but ever older ones.
    pub(super) fn is_heard_late(&self, cx: &Context) -> bool {
        cx.now - self.heard >= cx.timings.seek_helper.max(cx.timings.fade)
    }

    /// Whether its silence could be our own failure to read. Otherwise it is given no more time than usual.
    pub(super) fn may_be_unread(&self, id: PlayerId, links: &Links) -> bool {
        !self.is_said_gone && links.contains(self.via.helper().unwrap_or(id))
    }

    fn heard_via(&mut self, cx: &mut Context, id: PlayerId, via: Via) {
        let old = std::mem::replace(&mut self.via, via);
        if old.route() != via.route() && self.is_shown() {
            tracing::debug!(player = %id, from = ?old, to = ?via, "its packets now come another way");
            cx.emit(Event::Route(id, via.route()));
        }
        if self.is_faded {
            cx.set_timer(Timer::Liveness, cx.now);
        }
    }
}

impl Roster {
    pub fn get(&self, id: PlayerId) -> Option<&Member> {
        self.members.get(&id)
    }

    pub fn contains(&self, id: PlayerId) -> bool {
        self.members.contains_key(&id)
    }

    pub fn is_shown(&self, id: PlayerId) -> bool {
        self.get(id).is_some_and(Member::is_shown)
    }

    pub fn is_heard(&self, id: PlayerId) -> bool {
        self.get(id).is_some_and(|member| !member.is_faded)
    }

    pub fn helper_of(&self, id: PlayerId) -> Option<PlayerId> {
        self.get(id)?.via.helper()
    }

    pub fn member_at(&self, address: &Address) -> Option<PlayerId> {
        self.iter().find(|(_, member)| member.profile.addresses.contains(address)).map(|it| it.0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (PlayerId, &Member)> {
        self.members.iter().map(|(id, member)| (*id, member))
    }

    pub fn shown(&self) -> impl Iterator<Item = (PlayerId, &Member)> {
        self.iter().filter(|(_, member)| member.is_shown())
    }

    /// Those who are shown, and ourselves.
    pub fn head_count(&self) -> usize {
        self.slot_count - self.free_slots.len() + 1
    }

    /// Whom a message is for: one player, or with `None` all who are shown.
    pub fn recipients(&self, to: Option<PlayerId>) -> Result<Vec<PlayerId>, Refused> {
        match to {
            Some(id) if !self.is_shown(id) => Err(Refused::Absent(id)),
            Some(id) => Ok(vec![id]),
            None => Ok(self.shown().map(|(id, _)| id).collect()),
        }
    }

    /// Of a member, or of one that has lately been removed.
    pub fn name_of(&self, id: PlayerId) -> Option<Arc<str>> {
        self.get(id)
            .map(|member| &member.name)
            .or(self.tombstones.get(&id).map(|it| &it.name))
            .cloned()
    }

    /// Of a member, or of one that has lately been removed.
    pub fn is_lan_only(&self, id: PlayerId) -> bool {
        match self.get(id) {
            Some(member) => member.profile.lan_only,
            None => self.tombstones.get(&id).is_some_and(|stone| stone.lan_only),
        }
    }

    pub fn tombstone_count(&self) -> usize {
        self.tombstones.len()
    }

    pub fn has(&self, Instance { id, incarnation }: Instance) -> bool {
        self.get(id).is_some_and(|member| member.profile.incarnation == incarnation)
    }

    pub fn has_quit(&self, Instance { id, incarnation }: Instance) -> bool {
        self.tombstones
            .get(&id)
            .is_some_and(|stone| stone.has_quit && stone.incarnation == incarnation)
    }

    pub fn has_said_goodbye(&self, id: PlayerId) -> bool {
        self.tombstones.get(&id).is_some_and(|stone| stone.has_quit)
    }

    pub fn was_removed(&self, id: PlayerId) -> bool {
        self.tombstones.contains_key(&id)
    }

    /// The incarnation of this player that the game saw leave, and that has not come back. One that was
    /// never shown has lost nothing, and need not rejoin.
    pub fn dropped(&self, id: PlayerId) -> Option<Incarnation> {
        self.tombstones
            .get(&id)
            .filter(|stone| stone.was_seen_to_leave)
            .map(|stone| stone.incarnation)
    }

    /// Whomever we drop from now on need not give up its claims for our sake.
    pub fn on_game_left(&mut self) {
        self.has_game_left = true;
    }

    /// Asks this player for its profile.
    pub fn ask(&self, id: PlayerId) -> Packet {
        Packet::Ask(Ask { dropped: self.dropped(id) })
    }

    pub fn hears_directly(&self, cx: &Context, links: &Links, id: PlayerId) -> bool {
        let is_recent = |member: &Member| cx.now - member.heard_directly < cx.timings.quiet;
        links.is_introduced(id) && self.get(id).is_some_and(is_recent)
    }

    pub fn digest(&self, me: PlayerId, counts: impl Fn(PlayerId, &Member) -> bool) -> Digest {
        let mut digest = Digest::default();
        let counted = self.shown().filter(|(id, member)| counts(*id, member));
        for id in counted.map(|(id, _)| id).chain([me]) {
            digest[bucket_of(id)] ^= id.fingerprint() as u32;
        }
        digest
    }

    /// Counts a packet on its link as a heartbeat. `false` if that incarnation is no member.
    pub fn hear_directly(&mut self, cx: &mut Context, from: Instance, route: Route) -> bool {
        let member = self.members.get_mut(&from.id);
        let Some(member) = member.filter(|member| member.profile.incarnation == from.incarnation)
        else {
            return false;
        };
        (member.heard, member.heard_directly) = (cx.now, cx.now);
        (member.is_reaped, member.is_said_gone) = (false, false);
        member.heard_via(cx, from.id, Via::Link(route));
        true
    }

    /// Counts a forwarded packet as a heartbeat, as of when it was signed: a helper can't put that
    /// off by holding the packet back.
    pub fn hear_through(
        &mut self,
        cx: &mut Context,
        links: &Links,
        [author, helper]: [PlayerId; 2],
        signed_at: RoomTime,
        age: Duration,
    ) {
        let is_direct = self.hears_directly(cx, links, author);
        let Some(member) = self.members.get_mut(&author) else { return };
        let is_quicker = signed_at > member.signed_at && member.is_heard_late(cx);
        if signed_at > member.signed_at {
            (member.signed_at, member.is_said_gone) = (signed_at, false);
            member.heard = member.heard.max(cx.now.earlier_by(age));
            member.is_reaped &= cx.now - member.heard >= cx.timings.fade;
        }
        let has_other_helper = matches!(member.via,
            Via::Helper { id, at } if id != helper && cx.now - at < cx.timings.replace_helper);
        if !is_direct && (is_quicker || !has_other_helper) {
            member.heard_via(cx, author, Via::Helper { id: helper, at: cx.now });
        }
    }

    /// Takes a profile from its author's link, or with its signature from a helper.
    pub fn on_profile(
        &mut self,
        cx: &mut Context,
        links: &mut Links,
        id: PlayerId,
        helper: Option<PlayerId>,
        WholeProfile(profile, entries): WholeProfile,
    ) {
        let instance = Instance { id, incarnation: profile.incarnation };
        if self.has_quit(instance) {
            return cx.discard(id, DropReason::Stale);
        }
        let via = match helper {
            Some(helper) => Via::Helper { id: helper, at: cx.now },
            None => match links.introduce(cx, id, profile.incarnation) {
                Some(route) => Via::Link(route),
                None => return,
            },
        };
        let has_moved =
            self.get(id).is_none_or(|member| member.profile.addresses != profile.addresses);
        let has_given_way =
            self.has(instance) && self.members[&id].profile.history != profile.history;
        let Some(is_news) = self.update(cx, id, via, profile) else { return };
        if is_news {
            cx.push(Effect::SectionReplaced { id, entries: entries.0, has_given_way });
        }
        if let Via::Link(route) = via {
            self.hear_directly(cx, instance, route);
        } else if is_news
            && has_moved
            && !links.contains(id)
            && helper.is_some_and(|helper| links.spend(cx.now, helper, Allowance::Rumours, 1))
        {
            cx.push(Effect::Dial(id));
        }
    }

    /// Whether the profile was newer than ours. `None` if it was dropped.
    fn update(
        &mut self,
        cx: &mut Context,
        id: PlayerId,
        via: Via,
        profile: Profile,
    ) -> Option<bool> {
        let Some(member) = self.members.get_mut(&id) else {
            return self.add(cx, id, via, profile, Budget::default());
        };
        let is_same_incarnation = member.profile.incarnation == profile.incarnation;
        if is_same_incarnation && profile.version <= member.profile.version {
            return Some(false);
        }
        if !member.changes.spend(cx.now, PROFILE_CHANGES, 1) {
            cx.discard(id, DropReason::TooFast);
            return None;
        }
        if !is_same_incarnation {
            let changes = member.changes;
            self.remove(cx, id, Departure::Timeout);
            return self.add(cx, id, via, profile, changes);
        }
        if member.profile.name != profile.name {
            member.name = profile.shown_name();
        }
        member.profile = profile;
        Some(true)
    }

    fn add(
        &mut self,
        cx: &mut Context,
        id: PlayerId,
        via: Via,
        profile: Profile,
        changes: Budget,
    ) -> Option<bool> {
        if self.members.len() >= MAX_MEMBERS {
            cx.discard(id, DropReason::TableFull);
            return None;
        }
        self.tombstones.remove(&id);
        let member = Member {
            name: profile.shown_name(),
            profile,
            slot: None,
            via,
            met: cx.now,
            heard: cx.now,
            heard_directly: Instant::START,
            is_faded: false,
            is_reaped: false,
            is_said_gone: false,
            signed_at: RoomTime::default(),
            buffers_heard: 0,
            asking: Cooldown::default(),
            changes,
        };
        self.members.insert(id, member);
        cx.set_timer(Timer::Liveness, cx.now + cx.timings.fade);
        cx.push(Effect::MemberAdded(id));
        Some(true)
    }

    /// Takes the next version of a member's profile. After a gap it is of no use without the whole.
    pub fn on_change(&mut self, cx: &mut Context, id: PlayerId, Change(version, entries): Change) {
        let Some(member) = self.members.get_mut(&id) else { return };
        if member.profile.version.checked_add(1) != Some(version) {
            self.ask_if_behind(cx, id, version);
        } else if member.changes.spend(cx.now, PROFILE_CHANGES, 1) {
            member.profile.version = version;
            cx.push(Effect::SectionChanged(id, entries.0));
        } else {
            cx.discard(id, DropReason::TooFast);
        }
    }

    /// A member has named this version of its profile.
    pub fn ask_if_behind(&mut self, cx: &mut Context, id: PlayerId, version: u32) {
        let Some(member) = self.members.get_mut(&id) else { return };
        if version > member.profile.version && member.asking.is_ready(cx.now, ASK_PERIOD) {
            cx.send(To::One(id), Packet::Ask(Ask { dropped: None }).encode());
        }
    }

    pub fn on_frames(&mut self, cx: &mut Context, id: PlayerId) {
        let Some(member) = self.members.get_mut(&id) else { return };
        member.buffers_heard = member.buffers_heard.saturating_add(1);
        if member.buffers_heard >= 2 && !member.is_shown() {
            let slot = self.free_slots.pop_first().unwrap_or(self.slot_count);
            (member.slot, self.slot_count) = (Some(slot), self.slot_count.max(slot + 1));
            tracing::debug!(player = %id, via = ?member.via, "joined: its profile and two buffers have come");
            cx.emit(Event::Joined { id, name: member.name.clone() });
            cx.emit(Event::Route(id, member.via.route()));
            cx.push(Effect::MemberShown(id));
        }
    }

    pub fn remove(&mut self, cx: &mut Context, id: PlayerId, reason: Departure) {
        let Some(Member { profile, name, slot, heard, via, .. }) = self.members.remove(&id) else {
            return;
        };
        tracing::debug!(player = %id, ?reason, silent_for = ?(cx.now - heard), ?via, "dropped");
        let (incarnation, has_quit) = (profile.incarnation, reason == Departure::Quit);
        let until = cx.expiry_after(TOMBSTONE_TIME);
        remember(
            &mut self.tombstones,
            id,
            Tombstone {
                incarnation,
                name: name.clone(),
                has_quit,
                was_seen_to_leave: slot.is_some() && !self.has_game_left,
                lan_only: profile.lan_only,
                until,
            },
        );
        self.free_slots.extend(slot);
        cx.push(Effect::MemberRemoved(id, reason, slot.map(|_| name)));
    }

    pub(super) fn mark_faded(&mut self, cx: &Context) {
        for member in self.members.values_mut() {
            member.is_faded = cx.now - member.heard >= cx.timings.fade;
        }
    }

    pub(super) fn mark_reaped(&mut self, id: PlayerId) {
        self.members.entry(id).and_modify(|member| member.is_reaped = true);
    }

    /// Another player says that this incarnation has ended. That only keeps us from waiting longer than usual.
    pub fn on_gone(&mut self, cx: &mut Context, gone: Instance) {
        let member = self.members.get_mut(&gone.id);
        if let Some(member) = member.filter(|it| it.profile.incarnation == gone.incarnation)
            && cx.now - member.heard >= cx.timings.quiet
            && !std::mem::replace(&mut member.is_said_gone, true)
        {
            cx.set_timer(Timer::Liveness, cx.now);
        }
    }

    /// Time during which we did not run is not the silence of anyone whom we could have heard.
    pub fn excuse(&mut self, links: &Links, stall: Duration) {
        for (_, member) in self.members.iter_mut().filter(|(id, it)| it.may_be_unread(**id, links))
        {
            (member.met, member.heard) = (member.met + stall, member.heard + stall);
            member.heard_directly = member.heard_directly + stall;
        }
    }

    /// Our clock has gone back, so the times of earlier packets say nothing about later ones.
    pub fn forget_signing_times(&mut self) {
        self.members.values_mut().for_each(|member| member.signed_at = RoomTime::default());
    }

    pub fn expire(&mut self, cx: &mut Context) {
        self.tombstones.retain(|_, stone| cx.keeps(stone.until));
    }
}
