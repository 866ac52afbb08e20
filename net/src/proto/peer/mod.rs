//! One player's protocol. It holds the components, and takes each input, timer and effect to those
//! that it concerns. It decides nothing itself.

mod effects;
mod game;
mod outbox;
mod receive;
#[cfg(test)]
mod tests;

use std::time::Duration;

use self::outbox::Outbox;
use super::context::{Context, Effect};
use super::health::Health;
use super::instant::Instant;
use super::io::{Address, Input, Output, Topic};
use super::links::attempts::Attempts;
use super::links::bulk::Bulk;
use super::links::dialler::{self, Dialler, Reason};
use super::links::probing::Probing;
use super::links::punching::Punching;
use super::links::table::Links;
use super::links::uplink::Uplink;
use super::membership::anti_entropy::AntiEntropy;
use super::membership::forwarding::Forwarding;
use super::membership::liveness::Liveness;
use super::membership::profile::OwnProfile;
use super::membership::roster::Roster;
use super::membership::signalling;
use super::motion::interest::Interest;
use super::motion::playback::Playbacks;
use super::motion::recorder::{Audience, Recorder};
use super::state::claims::Claims;
use super::state::clock::Clock;
use super::state::facts::{Facts, Stamp};
use super::state::history::Voters;
use super::state::messages::Messages;
use super::state::shared::{Scope, Shared};
use super::state::unreliable::Unreliable;
use super::timers::Timer;
use super::timings::Timings;
use super::wire::{Incarnation, Instance, Packet};
use crate::{Channel, Config, DropReason, Event, Identity, Notice, PlayerId, Route, Stats, names};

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
    recorder: Recorder,
    interest: Interest,
    playbacks: Playbacks,
    clock: Clock,
    claims: Claims,
    facts: Facts,
    messages: Messages,
    unreliable: Unreliable,
    shared: Shared,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    Playing,
    /// The game has gone, and we stay for its last messages to arrive, but only until then.
    Leaving(Instant),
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
            recorder: Recorder::new(config.frames_per_buffer, &mut cx.rng),
            interest: Interest::new(config.view),
            playbacks: Playbacks::default(),
            clock: Clock::default(),
            claims: Claims::default(),
            facts: Facts::default(),
            messages: Messages::default(),
            unreliable: Unreliable::default(),
            shared: Shared::default(),
            cx,
        }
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
                let helper = self.roster.get(to).and_then(|member| member.via.helper());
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

    pub fn is_overloaded(&self) -> bool {
        self.cx.timings.is_overloaded
    }

    pub fn batching_delay(&self) -> Duration {
        self.cx.timings.batching_delay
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
            Timer::Probe => self.probing.probe_the_quiet(cx, links),
            Timer::Liveness => self.clock.set_company(cx.now, self.liveness.check(cx, roster)),
            Timer::Forwarding => {
                self.forwarding.seek_helpers(cx, links, roster, self.anti_entropy.rumours())
            }
            Timer::Ping => self.anti_entropy.ping_due(cx, links, roster, self.clock.is_noisy()),
            Timer::Clock => self.clock.steer(cx, self.profile.get().history),
            Timer::History => {
                self.with_voters(|voters, cx| voters.start_history(cx));
                let has_foreigners = self.with_voters(|voters, cx| voters.vote_if_divided(cx));
                self.with_voters(|voters, cx| voters.poll(cx, has_foreigners));
            }
            Timer::Channels => {
                self.interest.choose_channels(cx, links, roster, self.recorder.latest())
            }
            Timer::Uplink => self.uplink.probe(cx, links, self.attempts.is_linking(cx.now)),
            Timer::Pace => {
                let watchers = self.interest.watchers(cx.now, links, self.recorder.latest());
                let is_linking = self.attempts.is_linking(cx.now);
                self.recorder.set_pace(cx, self.interest.count(), &watchers, is_linking);
            }
            Timer::Profile => self.profile.publish(cx),
            Timer::Heartbeat => {
                let audience = self.audience();
                self.recorder.beat_if_idle(&mut self.cx, audience);
            }
            Timer::Resend => {
                self.messages.resend(cx, links, roster, self.profile.get().incarnation)
            }
            Timer::Objects => self.with_shared(|shared, scope| shared.objects.poll(scope)),
            Timer::Maps => self.with_shared(|shared, scope| shared.maps.poll(scope)),
            Timer::Blobs => self.with_shared(|shared, scope| shared.blobs.poll(scope)),
            Timer::Logs => self.with_shared(|shared, scope| shared.logs.poll(scope)),
            Timer::Bulk => self.bulk.send_due(cx),
            Timer::Expiry => {
                links.expire(cx);
                roster.expire(cx);
                self.forwarding.expire(cx);
                self.anti_entropy.expire(cx);
                self.messages.expire(roster);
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
            self.roster.excuse(stall);
            self.liveness.on_stall(&mut self.cx, &self.roster, stall);
            self.settle();
        }
    }

    fn finish_leaving(&mut self) {
        if let Presence::Leaving(until) = self.presence
            && (self.cx.now >= until || !self.messages.awaits_acknowledgement(&self.roster))
        {
            let us = Instance { id: self.cx.me, incarnation: self.profile.get().incarnation };
            self.cx.push(Effect::Publish(Packet::Quit(us)));
            self.settle();
            self.fall_silent();
        }
    }

    /// An overload may cost us members and leave their links, so the greater count is the room's size.
    fn retime(&mut self) {
        let linked = self.links.iter().filter(|(_, link)| link.is_admitted()).count();
        let players = self.roster.head_count().max(linked + 1);
        let old =
            std::mem::replace(&mut self.cx.timings, Timings::new(players, self.health.overload()));
        if self.cx.timings.batch != old.batch {
            self.cx.set_timer(Timer::Pace, self.cx.now);
        }
        if self.cx.timings.link_silence < old.link_silence
            || self.cx.timings.heartbeat < old.heartbeat
        {
            for timer in [Timer::Link, Timer::Probe, Timer::Liveness, Timer::Heartbeat] {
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

    fn stamp(&self) -> Stamp {
        Stamp { time: self.clock.time(self.cx.now), history: self.profile.get().history }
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
        let (Stamp { time, history }, is_caught_up) = (self.stamp(), self.is_caught_up());
        let Self { cx, links, roster, bulk, shared, profile, .. } = self;
        let incarnations = profile.incarnations();
        act(
            shared,
            &mut Scope { cx, links, roster, bulk, time, history, is_caught_up, incarnations },
        )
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

    pub fn member_addresses(&self) -> impl Iterator<Item = &Address> {
        self.roster.iter().flat_map(|(_, member)| &member.profile.addresses)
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
            ("members", self.roster.iter().len()),
            ("slots", self.roster.head_count() - 1),
            ("tombstones", self.roster.tombstone_count()),
            ("shunned peers", self.links.shunned_count()),
            ("dials", self.dialler.expiring_count()),
            ("rumours", self.anti_entropy.rumours().len()),
            ("leases", self.forwarding.lease_count()),
            ("unacknowledged messages", self.messages.unacknowledged_count()),
            ("watchers", self.shared.watcher_count()),
            ("facts set aside", self.facts.table().aside_count()),
        ]
    }
}
