//! Where each effect goes.

use std::sync::Arc;

use super::Peer;
use crate::proto::context::{Effect, RETRY};
use crate::proto::io::{Output, Topic};
use crate::proto::links::table::BAN;
use crate::proto::membership::forwarding::Signer;
use crate::proto::membership::lan_only;
use crate::proto::state::history;
use crate::proto::timers::Timer;
use crate::proto::wire::{Digest, Packet};
use crate::{Departure, Event, PlayerId};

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
            Effect::Output(output) => self.outbox.push(output),
            Effect::Emit(event) => self.outbox.emit(event),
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

            Effect::SendToMember(id, packet) => {
                let helper = roster.get(id).and_then(|member| member.via.helper());
                self.signer().send_via(&mut self.cx, &mut self.links, helper, id, &packet);
            }
            Effect::Answer(id, packet) => links.answer(cx, id, &packet),
            Effect::SendBulk(id, packet) => {
                self.uplink.watch_closely(cx);
                self.bulk.add(cx, id, &packet);
            }
            Effect::Burst => self.uplink.watch_closely(cx),
            Effect::Publish(packet) => self.publish(Topic::Control, packet.encode()),
            Effect::SendOnLan(packet) => {
                for (id, link) in links.iter() {
                    if link.is_admitted() && links.is_on_lan(id) {
                        cx.send(id, &packet);
                    }
                }
            }
            Effect::PublishBuffer(channel, buffer) => {
                let bytes = buffer.encode();
                self.publish(channel.map_or(Topic::Control, Topic::Channel), bytes.clone());
                self.interest.send_to_neighbours(
                    &mut self.cx,
                    &self.links,
                    channel,
                    &buffer,
                    &bytes,
                );
            }
            Effect::Ping { id, compares } => {
                let digests =
                    self.anti_entropy.compares(cx.now, compares).then(|| self.digests(id));
                self.links.ping(&mut self.cx, id, digests);
            }

            Effect::Admitted(id) => {
                self.uplink.watch_closely(cx);
                cx.push(Effect::Ping { id, compares: true });
            }
            Effect::EditionChanged => {
                self.recorder.forget_frames();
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
                self.messages.add(id, member.profile.incarnation);
                self.recorder.greet(cx, links, id);
                cx.set_timer(Timer::Forwarding, cx.now);
                cx.set_timer(Timer::History, cx.now);
            }
            Effect::MemberShown(id) => {
                self.claims.follow(
                    cx,
                    own,
                    id,
                    [None, roster.get(id).map(|member| &member.profile)],
                );
                self.outbox.on_member_shown();
                self.on_head_count_changed();
                self.with_shared(|shared, scope| shared.on_member_shown(scope, id));
            }
            Effect::ProfileChanged(id, old) => {
                if let Some(member) = roster.get(id).filter(|member| member.is_shown()) {
                    self.claims.follow(cx, own, id, [Some(&old), Some(&member.profile)]);
                }
                cx.set_timer(Timer::History, cx.now);
            }
            Effect::Expel(id, reason) => {
                // Its link may outlast it, and by then we would have forgotten where to dial.
                if let Some(member) = roster.get(id).filter(|_| links.contains(id)) {
                    self.dialler.want(cx, id, &member.profile.addresses, false);
                }
                roster.remove(cx, id, reason);
            }
            Effect::MemberRemoved(id, reason, profile, name) => {
                self.forwarding.on_member_removed(id);
                self.interest.remove(id);
                self.playbacks.remove(id);
                self.clock.forget(id);
                self.messages.remove(id, profile.incarnation);
                self.unreliable.remove(id);
                self.dialler.on_departure(id, reason);
                if let Some(name) = name {
                    self.claims.follow(cx, own, id, [Some(&profile), None]);
                    cx.emit(Event::Left { id, name, reason });
                    self.on_head_count_changed();
                    self.with_shared(|shared, scope| shared.on_member_removed(scope, id, reason));
                }
            }
            Effect::Rejoin => {
                tracing::debug!("the room went on without us, so we join it afresh");
                self.claims.keep(cx, own, |_| false);
                self.messages.give_up_all();
                own.edit(cx, |profile| profile.incarnation.0 += 1);
                self.anti_entropy.catch_up_again(cx.now);
                self.recorder.stay_awake(cx);
                cx.emit(Event::Rejoined);
            }

            Effect::RestampClaims => self.claims.restamp(cx, own, self.clock.time(cx.now)),
            Effect::TakeHistory(history) => self.claims.set_history(cx, own, Some(history)),
            Effect::GiveWay(history) => {
                tracing::debug!(from = ?own.get().history, to = ?history, "giving way to another room");
                let company = history::company(cx.now, roster, own.get().history);
                self.claims.restamp(cx, own, self.clock.time(cx.now));
                self.claims.set_history(cx, own, history);
                self.shared.objects.give_way();
                let stamp = self.stamp();
                self.facts.restate(&mut self.cx, stamp, company);
            }
            Effect::SteppedBack(history) => {
                roster.forget_signing_times();
                self.shared.objects.clear();
                self.facts.discard(cx, history != own.get().history);
                self.claims.set_history(cx, own, history);
                cx.push(Effect::Rejoin);
            }
        }
    }

    /// Sends to each linked subscriber, and signed to whoever forwards our packets to the rest.
    fn publish(&mut self, topic: Topic, bytes: Arc<[u8]>) {
        self.outbox.stats.bytes_sent += (self.interest.listener_count(topic) * bytes.len()) as u64;
        // Copies first: a helper that has read our goodbye forwards nothing more.
        let signer = self.signer();
        self.forwarding.send_copies(&mut self.cx, &self.links, signer, &bytes);
        self.cx.output(Output::Publish(topic, Packet::delivery_of(&bytes), bytes));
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

    /// Of all that we may share with this peer.
    pub(super) fn digests(&self, peer: PlayerId) -> [Digest; 2] {
        let roster = self.roster.digest(self.cx.me, lan_only::seen_by(&self.cx, &self.links, peer));
        [roster, self.facts.table().digest(self.links.is_on_lan(peer))]
    }
}
