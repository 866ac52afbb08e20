//! Where each of the game's calls goes.

use std::sync::Arc;

use rand::RngExt;

use super::{Linger, Peer, Presence};
use crate::find::code::Code;
use crate::proto::Edition;
use crate::proto::context::Effect;
use crate::proto::instant::Instant;
use crate::proto::members::scope::Scope;
use crate::proto::shared::Shared;
use crate::proto::stream::playback::Showing;
use crate::{
    Departure, DropReason, Identity, Member, Notice, PlayerId, Pose, RoomTime, Secret, Tick,
};

impl Peer {
    fn at<T>(&mut self, now: Instant, call: impl FnOnce(&mut Self) -> T) -> T {
        self.cx.now = now;
        let result = call(self);
        self.settle();
        result
    }

    pub fn record(&mut self, now: Instant, pose: Pose, state: &[u8]) -> Tick {
        self.at(now, |peer| {
            peer.publish_profile();
            if peer.lacks_edition() {
                return peer.recorder.next_tick();
            }
            let audience = peer.audience();
            let tick = peer.recorder.record(&mut peer.cx, audience, pose, state);
            peer.interest.follow_us(peer.recorder.latest());
            tick
        })
    }

    /// Moves everyone on by a tick. `show` returns how many of the frames the game could not read.
    pub fn play(&mut self, show: impl FnMut(Showing<'_>) -> u64) {
        let own = self.recorder.pose();
        let is_in_view = |pose| own.is_some_and(|own| self.interest.is_in_view(own, pose));
        let stats = &mut self.outbox.stats;
        let unreadable = self.playbacks.play(self.cx.now, &self.roster, stats, is_in_view, show);
        if unreadable > 0 {
            self.outbox.count_drops(None, DropReason::Unreadable, unreadable);
            self.outbox.notify(self.cx.now, Notice::OtherState);
        }
    }

    /// Says goodbye, once our messages and edits have arrived.
    pub fn leave(&mut self, now: Instant) {
        if self.presence == Presence::Playing {
            self.presence = Presence::Leaving(Linger::begin(now));
            self.roster.on_game_left();
            let audience = self.audience();
            self.at(now, |peer| peer.recorder.flush(&mut peer.cx, audience));
            self.share(now, Shared::flush);
            self.finish_leaving();
        }
    }

    #[cfg(target_family = "wasm")]
    pub fn leave_at_once(&mut self, now: Instant) {
        if !self.has_left() {
            self.presence = Presence::Leaving(Linger::none(now));
            self.share(now, |shared, scope| shared.agreements.leave_at_once(scope));
            self.at(now, Self::finish_leaving);
        }
    }

    /// The copies of messages and maps that are on their way, and those of them that are for players who
    /// have not said goodbye.
    pub fn undelivered(&self) -> [usize; 2] {
        let (roster, shared) = (&self.roster, &self.shared);
        [
            shared.undelivered(roster, |_| true),
            shared.undelivered(roster, |id| !roster.has_said_goodbye(id)),
        ]
    }

    pub fn shared(&self) -> &Shared {
        &self.shared
    }

    /// Takes a call about anything that is shared, beside frames.
    pub fn share<T>(
        &mut self,
        now: Instant,
        act: impl FnOnce(&mut Shared, &mut Scope<'_>) -> T,
    ) -> T {
        self.at(now, |peer| peer.with_shared(act))
    }

    pub fn shut_out(&mut self, now: Instant, id: PlayerId) {
        self.at(now, |peer| peer.cx.push(Effect::ShutOut(id)));
    }

    pub fn set_name(&mut self, now: Instant, name: String) {
        self.at(now, |peer| peer.profile.edit(&mut peer.cx, |profile| profile.name = name));
    }

    pub fn change_secret(&mut self, now: Instant, secret: Secret, keep: &[PlayerId]) {
        self.at(now, |Self { cx, links, roster, .. }| {
            for id in
                Vec::from_iter(roster.iter().map(|(id, _)| id).filter(|id| !keep.contains(id)))
            {
                roster.remove(cx, id, Departure::Timeout);
            }
            links.change_secret(cx, secret, keep);
        });
    }

    pub fn lacks_edition(&self) -> bool {
        self.links.lacks_edition()
    }

    pub fn hold_edition(&mut self, edition: &[u8]) -> bool {
        self.links.hold_edition(Edition::hash_of(edition))
    }

    pub fn set_view(&mut self, view: [u32; 2]) {
        self.interest.set_view(view);
    }

    pub fn secret(&self) -> Option<Secret> {
        self.links.secret().cloned()
    }

    pub fn code(&self) -> Option<Code> {
        Code::of(&self.room_name, self.links.secret())
    }

    pub fn identity(&self) -> &Identity {
        self.cx.identity()
    }

    pub fn random_seed(&mut self) -> [u8; 32] {
        self.cx.rng.random()
    }

    pub fn own_secret(&self, topic: &[u8]) -> [u8; 32] {
        self.cx.secret("hobnob secret", topic)
    }

    pub fn notices(&self, now: Instant) -> Vec<Notice> {
        self.outbox.notices(now)
    }

    pub fn name(&self) -> Arc<str> {
        self.profile.name()
    }

    pub fn name_of(&self, id: PlayerId) -> Option<Arc<str>> {
        if id == self.cx.me { Some(self.name()) } else { self.roster.name_of(id) }
    }

    pub fn is_lan_only(&self, id: PlayerId) -> bool {
        if id == self.cx.me { self.cx.is_lan_only } else { self.roster.is_lan_only(id) }
    }

    pub fn vip(&self) -> PlayerId {
        self.liveness.vip()
    }

    pub fn has_member(&self, id: PlayerId) -> bool {
        self.roster.is_shown(id)
    }

    pub fn head_count(&self) -> usize {
        self.roster.head_count()
    }

    pub fn is_caught_up(&self) -> bool {
        self.anti_entropy.is_caught_up()
    }

    pub fn hears_all_at_full_rate(&self) -> bool {
        self.interest.listens().is_none()
    }

    pub fn room_time(&self, now: Instant) -> RoomTime {
        self.clock.time(now)
    }

    pub fn roster(&self) -> Vec<Member> {
        let line = |id, name| Member {
            id,
            name,
            is_me: id == self.cx.me,
            is_vip: id == self.vip(),
            is_faded: false,
            route: None,
            round_trip: None,
            buffered_frames: 0,
        };
        let others = self.roster.shown().map(|(id, member)| Member {
            is_faded: member.is_faded,
            route: Some(member.via.route()),
            round_trip: self.links.round_trip(id),
            buffered_frames: self.playbacks.depth(id),
            ..line(id, member.name.clone())
        });
        let mut lines: Vec<_> = others.chain([line(self.cx.me, self.name())]).collect();
        lines.sort_by_key(|line| line.id);
        lines
    }
}
