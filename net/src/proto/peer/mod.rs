//! One player's protocol. It holds the components, and takes each input, timer and effect to those
//! that it concerns. It decides nothing itself.

mod effects;
mod game;
mod linger;
mod outbox;
mod receive;
#[cfg(test)]
mod tests;

use std::time::Duration;

use self::linger::Linger;
use self::outbox::Outbox;
use super::clock::Clock;
use super::context::{Context, To};
use super::health::Health;
use super::history::Voters;
use super::instant::Instant;
use super::io::{Address, Input, Output, Topic};
use super::link::attempts::Attempts;
use super::link::bulk::Bulk;
use super::link::dialler::{self, Dialler, Reason};
use super::link::probing::Probing;
use super::link::punching::Punching;
use super::link::table::Links;
use super::link::uplink::Uplink;
use super::members::anti_entropy::AntiEntropy;
use super::members::forwarding::Forwarding;
use super::members::freshness::Freshness;
use super::members::interest::Interest;
use super::members::liveness::Liveness;
use super::members::passing::Passing;
use super::members::profile::{Changed, OwnProfile};
use super::members::roster::Roster;
use super::members::scope::{Scope, Ways};
use super::members::signalling;
use super::shared::Shared;
use super::signatures::Signatures;
use super::stream::playback::Playbacks;
use super::stream::recorder::{Audience, Recorder};
use super::timers::Timer;
use super::timings::Timings;
use super::wire::{Change, Entries, Incarnation, Instance, Packet, WholeProfile};
use crate::player::names;
use crate::{Channel, Config, DropReason, Event, Identity, Notice, PlayerId, Route, Stats};

pub(crate) struct Peer {
    cx: Context,
    outbox: Outbox,
    presence: Presence,
    health: Health,
    links: Links,
    dialler: Dialler,
    attempts: Attempts,
    punching: Punching,
    probing: Probing,
    uplink: Uplink,
    bulk: Bulk,
    profile: OwnProfile,
    roster: Roster,
    liveness: Liveness,
    anti_entropy: AntiEntropy,
    forwarding: Forwarding,
    passing: Passing,
    freshness: Freshness,
    recorder: Recorder,
    interest: Interest,
    playbacks: Playbacks,
    clock: Clock,
    shared: Shared,
    room_name: String,
}

/// What it takes to wake, and to read a crowd's packets.
const READING_TIME: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    Playing,
    /// The game has gone, and we stay for its last messages and edits to arrive.
    Leaving(Linger),
    Gone,
}

impl Peer {
    /// `incarnation` should be greater than at any earlier start under this key.
    pub fn new(config: &Config, identity: Identity, incarnation: u64, seed: [u8; 32]) -> Self {
        let mut cx = Context::new(identity, config.room_tag(), seed);
        cx.is_lan_only = config.lan_only == Some(true);
        let name = config.name.clone().unwrap_or_else(|| names::numbered(cx.me.to_bytes()[9]));
        let mut outbox = Outbox::default();
        for topic in Channel::all().map(Topic::Channel).into_iter().chain([Topic::Control]) {
            outbox.push(Output::Subscribe(topic));
        }
        outbox.emit(Event::Vip(cx.me));
        Self {
            outbox,
            presence: Presence::Playing,
            health: Health::default(),
            links: Links::new(config),
            dialler: Dialler::default(),
            attempts: Attempts::new(),
            punching: Punching::default(),
            probing: Probing::default(),
            uplink: Uplink::default(),
            bulk: Bulk::default(),
            profile: OwnProfile::new(Incarnation(incarnation), name, cx.is_lan_only),
            roster: Roster::default(),
            liveness: Liveness::new(cx.me),
            anti_entropy: AntiEntropy::default(),
            forwarding: Forwarding::default(),
            passing: Passing::default(),
            freshness: Freshness::default(),
            recorder: Recorder::new(config.frames_per_buffer, &mut cx.rng),
            interest: Interest::new(config.view),
            playbacks: Playbacks::default(),
            clock: Clock::default(),
            shared: Shared::new(cx.me, config),
            room_name: config.room_name().into(),
            cx,
        }
    }

    /// Call it before anything else. Only peers of one scheme understand each other.
    pub fn set_signatures(&mut self, signatures: Signatures) {
        self.cx.signatures = signatures;
    }

    pub fn handle(&mut self, now: Instant, input: Input<'_>) {
        if self.has_left() {
            return;
        }
        self.resume(now);
        let cx = &mut self.cx;
        if let Input::LinkUp(id, Route::Direct) | Input::Rerouted(id, Route::Direct) = input {
            self.attempts.on_linked(cx, &self.links, id);
        }
        match input {
            Input::Packet(from, bytes) => self.receive(from, bytes),
            Input::LinkUp(id, route) => self.links.open(cx, id, route),
            Input::Rerouted(id, route) => {
                self.links.reroute(id, route);
                self.uplink.forget(id);
            }
            Input::LinkDown(id) => self.links.close(cx, id, "its connection has ended"),
            Input::Found(id, addresses, source) => {
                self.found(id, addresses, source.into());
            }
            Input::Listed(address) => self.punching.on_listed(cx, address),
            Input::Connected(id, address, household) => {
                self.links.set_household(id, household);
                self.punching.on_connected(id, &address);
            }
            Input::OnLan(id) => self.links.set_on_lan(id),
            Input::NoAddress(id, path) => {
                tracing::trace!(peer = %id, ?path, "it has no address for this path");
                self.attempts.on_no_address(cx, id);
            }
            Input::Lane(id, has_lane) => {
                self.links.set_lane(id, has_lane);
                self.uplink.forget(id);
                cx.set_timer(Timer::Pace, cx.now);
            }
            // What our own queue drops would only be made worse by repeats.
            Input::Losses(..) if !self.uplink.is_calm(now) => {}
            Input::Losses(id, losses) => self.links.on_losses(now, id, losses),
            Input::Uploaded(total) => self.uplink.on_uploaded(cx, total),
            Input::Handshake(took) => self.attempts.on_handshake(cx, took),
            Input::Foreign(id) => self.links.shun(cx, id),
            Input::Reachable(addresses) => {
                self.profile.edit(cx, |profile| profile.addresses = dialler::usable(addresses));
            }
            Input::Offer(to, body) => {
                let informer = self.anti_entropy.rumours().get(&to).map(|rumour| rumour.informer);
                let helper = self.roster.helper_of(to);
                signalling::offer(cx, &self.links, &self.roster, to, [informer, helper], body);
            }
            Input::Answer { to, via, body } => signalling::answer(cx, &self.links, [to, via], body),
        }
        self.settle();
        self.finish_leaving();
    }

    fn found(&mut self, id: PlayerId, addresses: Vec<Address>, reason: Reason) {
        let is_linking = self.attempts.is_linking(self.cx.now);
        self.dialler.found(&mut self.cx, &self.links, id, addresses, reason, is_linking);
    }

    /// Any input, and any call of the game's, may bring this forward.
    pub fn next_wake(&self) -> Instant {
        self.cx.timers.earliest().expect("the health check is always set")
    }

    /// Speech must not wait, so there is none while anyone near us talks. It ends just before the game's
    /// tick, so that no frame which has come misses that.
    pub fn batching_delay(&self, now: Instant) -> Duration {
        let is_talking = self.shared.voice.is_in_conversation(now);
        let delay = if is_talking { Duration::ZERO } else { self.cx.timings.batching_delay };
        let read_at = self.recorder.next_tick_at().earlier_by(READING_TIME);
        if now < read_at { delay.min(read_at - now) } else { delay }
    }

    /// Fires the timers that are due.
    pub fn wake(&mut self, now: Instant) {
        self.resume(now);
        for timer in Timer::ALL {
            if !self.has_left()
                && let Some(deadline) = self.cx.timers.take_due(timer, now)
            {
                self.fire(timer, deadline);
                self.settle();
            }
        }
    }

    fn fire(&mut self, timer: Timer, deadline: Instant) {
        let (cx, links, roster) = (&mut self.cx, &mut self.links, &mut self.roster);
        match timer {
            Timer::Health => {
                self.health.measure(cx.now, cx.now - deadline);
                self.retime();
                self.cx.set_timer(Timer::Health, self.cx.now + self.cx.timings.health_check);
            }
            Timer::Link => links.close_overdue(cx),
            Timer::Door => links.tend_door(cx),
            Timer::Probe => self.probing.probe_the_quiet(cx, links),
            Timer::Liveness => self.clock.set_company(
                cx.now,
                self.liveness.check(cx, links, roster, self.health.starved_at()),
            ),
            Timer::Forwarding => {
                self.forwarding.seek_helpers(cx, links, roster, self.anti_entropy.rumours())
            }
            Timer::Ping => self.anti_entropy.ping_due(cx, links, roster, self.clock.is_noisy()),
            Timer::Clock => self.clock.steer(cx, links, self.profile.get().history),
            Timer::History => {
                self.with_voters(|voters, cx| voters.start_history(cx));
                let has_foreigners = self.with_voters(|voters, cx| voters.vote_if_divided(cx));
                self.with_voters(|voters, cx| voters.poll(cx, has_foreigners));
            }
            Timer::Channels => self.interest.choose_channels(cx, links, roster),
            Timer::Uplink => self.uplink.probe(cx, links, self.attempts.is_linking(cx.now)),
            Timer::Pace => {
                let watchers = self.interest.watchers(cx.now, links);
                let is_linking = self.attempts.is_linking(cx.now);
                self.recorder.set_pace(cx, self.interest.count(), &watchers, is_linking);
            }
            Timer::Profile => self.publish_profile(),
            Timer::Heartbeat => {
                let audience = self.audience();
                self.recorder.beat_if_idle(&mut self.cx, audience);
            }
            Timer::Resend => self.with_shared(|shared, scope| shared.messages.resend(scope)),
            Timer::Tracks => self.with_shared(|shared, scope| {
                shared.bodies.poll(&mut shared.table, scope);
                shared.objects.poll(&mut shared.table, scope);
            }),
            Timer::Table => self.with_shared(Shared::poll_table),
            Timer::Blobs => self.with_shared(|shared, scope| shared.blobs.poll(scope)),
            Timer::Agreement => self.with_shared(|shared, scope| shared.agreements.poll(scope)),
            Timer::Organisers => {
                self.with_shared(|shared, scope| shared.organisers.poll(&mut shared.table, scope))
            }
            Timer::Bulk => self.bulk.send_due(cx),
            Timer::Expiry => {
                links.expire(cx);
                roster.expire(cx);
                self.forwarding.expire(cx);
                self.freshness.expire(cx);
                self.anti_entropy.expire(cx);
                self.shared.messages.expire(cx, roster);
                self.dialler.expire(cx, |id| roster.contains(id) && !links.contains(id));
            }
            Timer::Dial => {
                self.attempts.advance(cx, links);
                self.dialler.dial_due(cx, links);
                self.punching.dial_due(cx, links, |address| roster.member_at(address));
            }
            Timer::Leave => self.finish_leaving(),
        }
    }

    /// Takes the driver's time. If we were not running for a while, that is nobody's silence.
    fn resume(&mut self, now: Instant) {
        self.cx.now = now;
        if let Some(stall) = self.health.stall_before(now).filter(|_| !self.has_left()) {
            self.links.excuse(stall);
            self.roster.excuse(&self.links, stall);
            self.liveness.on_stall(&mut self.cx, &self.roster, stall);
            self.settle();
        }
    }

    fn finish_leaving(&mut self) {
        if let Presence::Leaving(linger) = &mut self.presence
            && linger.is_over(&mut self.cx, &self.roster, &self.shared)
        {
            let us = Instance { id: self.cx.me, incarnation: self.profile.get().incarnation };
            self.cx.send(To::Room, Packet::Quit(us).encode());
            self.settle();
            self.fall_silent();
        }
    }

    /// An overload may cost us members and leave their links, so the greater count is the room's size.
    fn retime(&mut self) {
        let linked = self.links.iter().filter(|(_, link)| link.is_admitted()).count();
        let players = self.roster.head_count().max(linked + 1);
        let new = Timings::new(players, &self.health, self.cx.now);
        let old = std::mem::replace(&mut self.cx.timings, new);
        if new.batch != old.batch {
            self.cx.set_timer(Timer::Pace, self.cx.now);
        }
        if new.link_silence < old.link_silence
            || new.heartbeat < old.heartbeat
            || new.seek_helper < old.seek_helper
        {
            for timer in
                [Timer::Link, Timer::Probe, Timer::Liveness, Timer::Forwarding, Timer::Heartbeat]
            {
                self.cx.set_timer(timer, self.cx.now);
            }
        }
    }

    fn audience(&self) -> Audience {
        Audience {
            has_narrow_listeners: self.interest.has_narrow_listeners(),
            version: self.profile.get().version,
            listens: self.interest.listens(),
        }
    }

    /// Changes that are not yet published go out in this under the old version, and again under the new.
    fn whole_profile(&self) -> Packet {
        let entries = Entries(self.shared.table.entries_of(self.cx.me));
        Packet::Profile(Box::new(WholeProfile(self.profile.get().clone(), entries)))
    }

    fn publish_profile(&mut self) {
        let Some(changed) = self.profile.next_version(&mut self.cx) else { return };
        let packet = match self.shared.table.take_own_changes() {
            Some(entries) if changed == Changed::Entries => {
                Packet::Change(Change(self.profile.get().version, entries))
            }
            _ => self.whole_profile(),
        };
        self.cx.send(To::Room, packet.encode());
    }

    fn with_voters<T>(&mut self, act: impl FnOnce(&Voters<'_>, &mut Context) -> T) -> T {
        let Self { links, roster, clock, .. } = self;
        let (vip, is_caught_up) = (self.liveness.vip(), self.anti_entropy.is_caught_up());
        let voters = Voters { links, roster, clock, own: self.profile.get(), vip, is_caught_up };
        let result = act(&voters, &mut self.cx);
        self.settle();
        result
    }

    fn with_shared<T>(&mut self, act: impl FnOnce(&mut Shared, &mut Scope<'_>) -> T) -> T {
        let mut scope = Scope {
            time: self.clock.time(self.cx.now),
            history: self.profile.get().history,
            is_caught_up: self.anti_entropy.is_caught_up(),
            incarnations: self.profile.incarnations(),
            cx: &mut self.cx,
            roster: &self.roster,
            ways: Ways::new(&mut self.links, &self.bulk, &self.interest),
        };
        act(&mut self.shared, &mut scope)
    }

    /// Nothing is received or sent after this.
    pub fn fall_silent(&mut self) {
        self.presence = Presence::Gone;
    }

    pub fn has_left(&self) -> bool {
        self.presence == Presence::Gone
    }

    pub fn id(&self) -> PlayerId {
        self.cx.me
    }

    pub fn has_output(&self) -> bool {
        self.outbox.has_output()
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        self.outbox.pop()
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        self.outbox.take_events()
    }

    pub fn stats(&self) -> Stats {
        let mut stats = self.outbox.stats;
        stats.buffers_by_channel = self.recorder.buffers_by_channel();
        stats.upload_limit = self.uplink.binding_limit(&self.cx);
        stats
    }

    /// The listed addresses at which nobody has answered, and when each was first listed.
    pub fn unanswered_listings(&self) -> impl Iterator<Item = (&Address, Instant)> {
        self.punching.unanswered()
    }

    pub fn member_addresses(&self) -> impl Iterator<Item = (PlayerId, &[Address])> {
        self.roster.iter().map(|(id, member)| (id, &member.profile.addresses[..]))
    }

    /// How many have gone without a goodbye, and are still being looked for.
    pub fn lost_count(&self) -> usize {
        self.dialler.lost().filter(|&id| self.roster.get(id).is_none()).count()
    }

    /// Tells the game of something that the driver has found.
    pub fn notify(&mut self, notice: Notice) {
        self.outbox.notify(self.cx.now, notice);
    }

    /// For what the driver drops before the protocol sees it.
    pub fn count_drops(&mut self, reason: DropReason, count: u64) {
        self.outbox.count_drops(None, reason, count);
    }

    /// The size of each table that grows with the players who come and go.
    pub fn table_sizes(&self) -> [(&'static str, usize); 11] {
        [
            ("links", self.links.iter().len()),
            ("members", self.roster.iter().len().max(self.shared.table.player_count())),
            ("slots", self.roster.head_count() - 1),
            ("tombstones", self.roster.tombstone_count()),
            ("shunned peers", self.links.shunned_count()),
            ("dials", self.dialler.expiring_count()),
            ("rumours", self.anti_entropy.rumours().len()),
            ("leases", self.forwarding.lease_count() + self.freshness.doubt_count()),
            (
                "unacknowledged messages",
                self.shared.messages.unacknowledged(|id| self.roster.contains(id)),
            ),
            ("awaited players", self.shared.messages.awaited_count()),
            ("watchers", self.shared.watcher_count()),
        ]
    }
}
