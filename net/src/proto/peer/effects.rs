//! Where each effect goes.

use super::Peer;
use crate::proto::context::{Effect, RETRY};
use crate::proto::io::Output;
use crate::proto::link::table::{BAN, SHUT_OUT};
use crate::proto::members::forwarding::Signer;
use crate::proto::members::lan_only;
use crate::proto::members::profile::Changed;
use crate::proto::members::router::Router;
use crate::proto::shared::Shared;
use crate::proto::timers::Timer;
use crate::proto::wire::Digest;
use crate::{Departure, Event, Notice, PlayerId};

impl Peer {
    /// Applies each effect that waits, and all that follows from one before the next.
    pub(super) fn settle(&mut self) {
        for effect in self.cx.take_effects() {
            self.apply(effect);
            self.settle();
        }
    }

    fn apply(&mut self, effect: Effect) {
        let (cx, links, roster, own) =
            (&mut self.cx, &mut self.links, &mut self.roster, &mut self.profile);
        match effect {
            Effect::Output(output) => {
                if let Output::Publish(topic, _, bytes) = &output {
                    let copies = self.interest.listener_count(*topic);
                    self.outbox.stats.bytes_sent += (copies * bytes.len()) as u64;
                }
                self.outbox.push(output);
            }
            Effect::Emit(event) => self.outbox.emit(event),
            // Some member has yet to hear that we were let in.
            Effect::Notify(Notice::Locked | Notice::Knocking)
                if self.shared.organisers.lets_in(cx.me) => {}
            Effect::Notify(notice) => self.outbox.notify(cx.now, notice),
            Effect::Discard(id, reason) => self.outbox.count_drops(Some(id), reason, 1),
            Effect::Strike(id, reason) => {
                self.outbox.count_drops(Some(id), reason, 1);
                links.strike(cx, id);
            }
            Effect::Ban(id) => {
                self.outbox.stats.banned += 1;
                roster.remove(cx, id, Departure::Misbehaved);
                links.ban(cx, id, BAN);
            }
            Effect::ShutOut(id) if id == cx.me => {}
            Effect::ShutOut(id) => {
                roster.remove(cx, id, Departure::Misbehaved);
                links.ban(cx, id, SHUT_OUT);
            }
            Effect::ChangeSecret(secret) => {
                let linked = links.iter().filter(|(_, link)| link.is_admitted());
                let keep = Vec::from_iter(linked.map(|(id, _)| id));
                links.change_secret(cx, secret, &keep);
            }
            Effect::GuestList(list) => {
                links.set_guest_list(cx, list);
                let members = roster.iter().map(|(id, _)| id);
                for id in Vec::from_iter(members.filter(|id| links.keeps_out(*id))) {
                    roster.remove(cx, id, Departure::Timeout);
                }
            }

            Effect::Send(to, packet) => {
                let signer = Signer(own.get().incarnation, self.clock.time(cx.now));
                let (interest, forwarding) = (&self.interest, &mut self.forwarding);
                Router { links, roster, interest, forwarding, signer }.send(cx, to, packet);
            }
            Effect::Answer(id, packet) => links.answer(cx, id, &packet),
            Effect::SendBulk(id, packet) => {
                self.uplink.watch_closely(cx);
                self.bulk.add(cx, id, packet);
            }
            Effect::Burst => self.uplink.watch_closely(cx),
            Effect::Ping { id, compares } => {
                let digest =
                    self.anti_entropy.compares(cx.now, compares).then(|| self.digest_for(id));
                self.links.ping(&mut self.cx, id, digest);
            }

            Effect::Admitted(id) => {
                self.uplink.watch_closely(cx);
                cx.push(Effect::Ping { id, compares: true });
            }
            Effect::EditionChanged => {
                self.recorder.forget_frames();
                self.interest.follow_us(&[]);
                for (id, _) in roster.iter() {
                    self.playbacks.remove(id);
                    self.playbacks.add(id);
                }
            }
            Effect::Introduced(id) => {
                self.dialler.on_introduced(id);
                cx.set_timer(Timer::Pace, cx.now + RETRY);
            }
            Effect::LinkClosed(id) => {
                let member = roster.get(id);
                self.dialler.redial(cx, id, member.map(|member| &member.profile.addresses[..]));
                self.recorder.on_link_closed(id);
                self.bulk.on_link_closed(id);
                if member.is_none() {
                    self.clock.forget(id);
                }
                cx.set_timer(Timer::Forwarding, cx.now);
                cx.set_timer(Timer::History, cx.now);
            }
            Effect::Dial(id) => {
                if let Some(member) = roster.get(id) {
                    self.dialler.want(cx, id, &member.profile.addresses, true);
                }
            }

            Effect::Attempt(id, addresses, breadth) => {
                self.attempts.add(cx, links, id, addresses, breadth)
            }

            Effect::MemberAdded(id) => {
                let Some(member) = roster.get(id) else { return };
                self.anti_entropy.on_member_added(links, id, member.via);
                self.interest.add(id);
                self.playbacks.add(id);
                self.shared.messages.add(cx, id);
                if links.is_admitted(id) {
                    self.recorder.greet(cx, id);
                } else {
                    self.recorder.stay_awake(cx);
                }
                cx.set_timer(Timer::Forwarding, cx.now);
                cx.set_timer(Timer::History, cx.now);
            }
            Effect::MemberShown(id) => {
                self.outbox.on_member_shown();
                self.on_head_count_changed();
                self.with_shared(|shared, scope| shared.on_member_shown(scope, id));
            }
            Effect::SectionReplaced { id, entries, has_given_way } => {
                cx.set_timer(Timer::History, cx.now);
                self.with_shared(|shared, scope| {
                    shared.on_section_replaced(scope, id, entries, has_given_way)
                });
            }
            Effect::SectionChanged(id, entries) => {
                self.with_shared(|shared, scope| shared.on_section_changed(scope, id, entries));
            }
            Effect::Expel(id, reason) => {
                // Its link may outlast it, and by then we would have forgotten where to dial.
                if let Some(member) = roster.get(id).filter(|_| links.contains(id)) {
                    self.dialler.want(cx, id, &member.profile.addresses, false);
                }
                roster.remove(cx, id, reason);
            }
            Effect::MemberRemoved(id, reason, name) => {
                self.forwarding.on_member_removed(id);
                self.interest.remove(id);
                self.playbacks.remove(id);
                self.clock.forget(id);
                self.shared.messages.remove(cx, id, reason);
                self.dialler.on_departure(id, reason);
                self.with_shared(|shared, scope| {
                    shared.on_member_removed(scope, id, reason, name.is_some())
                });
                if let Some(name) = name {
                    self.cx.emit(Event::Left { id, name, reason });
                    self.on_head_count_changed();
                }
            }
            Effect::Rejoin => {
                tracing::debug!("the room went on without us, so we join it afresh");
                self.shared.claims.release_all(&mut self.shared.table, cx);
                own.edit(cx, |profile| profile.incarnation.0 += 1);
                self.anti_entropy.catch_up_again(cx.now);
                self.recorder.stay_awake(cx);
                cx.emit(Event::Rejoined);
            }

            Effect::OwnEntryChanged => own.note(cx, Changed::Entries),
            Effect::Opened(subject) => self.with_shared(|shared, scope| {
                shared.reconciler.on_opened(&shared.table, scope, &subject)
            }),

            Effect::ClockJumped => self.uplink.forget_all(),
            Effect::RestampClaims => {
                self.with_shared(|shared, scope| shared.claims.restamp(&mut shared.table, scope));
            }
            Effect::TakeHistory(history) => {
                own.edit(cx, |profile| profile.history = Some(history));
                self.shared.claims.set_history(&mut self.shared.table, cx, Some(history));
                cx.set_timer(Timer::Table, cx.now);
            }
            Effect::GiveWay(history) => {
                tracing::debug!(from = ?own.get().history, to = ?history, "giving way to another room");
                own.edit(cx, |profile| profile.history = history);
                cx.set_timer(Timer::Table, cx.now);
                self.with_shared(Shared::give_way);
            }
            Effect::SteppedBack(history) => {
                roster.forget_signing_times();
                let is_another_room = own.get().history != history;
                own.edit(cx, |profile| profile.history = history);
                self.with_shared(|shared, scope| shared.step_back(scope, is_another_room));
                self.cx.push(Effect::Rejoin);
            }
        }
    }

    fn on_head_count_changed(&mut self) {
        self.retime();
        self.clock.set_company(self.cx.now, self.liveness.review(&mut self.cx, &self.roster));
        self.cx.set_timer(Timer::Channels, self.cx.now);
        self.cx.set_timer(Timer::Pace, self.cx.now + RETRY);
    }

    pub(super) fn signer(&self) -> Signer {
        Signer(self.profile.get().incarnation, self.clock.time(self.cx.now))
    }

    /// Of the members that this peer may be told of.
    pub(super) fn digest_for(&self, peer: PlayerId) -> Digest {
        self.roster.digest(self.cx.me, lan_only::seen_by(&self.cx, &self.links, peer))
    }
}
