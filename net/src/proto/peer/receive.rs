//! Where each packet goes, once we know who is speaking and that they may.

use super::Peer;
use crate::proto::link::allowance::Allowance;
use crate::proto::link::dialler::Reason;
use crate::proto::link::probing;
use crate::proto::members::{anti_entropy, forwarding, signalling};
use crate::proto::wire::{
    Buffer, Contact, Incarnation, Instance, Packet, Ping, Pong, Signed, Subject,
};
use crate::{Departure, DropReason, PlayerId};

impl Peer {
    pub(super) fn receive(&mut self, from: PlayerId, bytes: &[u8]) {
        self.outbox.stats.bytes_received += bytes.len() as u64;
        let (cx, links, roster) = (&mut self.cx, &mut self.links, &mut self.roster);
        let Some((packet, link)) = links.receive(cx, from, bytes) else { return };
        let is_admitted = link.is_admitted();
        // A hello may be from the next run under the same key, and says nothing of this one.
        let speaker = link.incarnation().filter(|_| !matches!(packet, Packet::Hello(_)));
        let is_member = speaker.is_some_and(|incarnation| {
            roster.hear_directly(cx, Instance { id: from, incarnation }, link.route())
        });
        match packet {
            Packet::Hello(hello) => {
                links.on_hello(cx, from, &hello, self.dialler.is_wanted_by_user(from))
            }
            Packet::Proof(proof) => links.on_proof(cx, from, *proof),
            Packet::Wait(wait) => links.on_wait(cx, from, &wait, &self.profile.get().name),
            Packet::Knock(name) => links.on_knock(from, name),
            // On a second connection a packet can overtake the hello. It will be asked for again.
            _ if !is_admitted => {}
            Packet::Ping(ping) => self.on_ping(from, &ping),
            Packet::Pong(pong) => self.on_pong(from, &pong),
            Packet::Probe(sent) => probing::echo(cx, links, from, sent),
            Packet::Echo(echo) => self.uplink.on_echo(cx, from, echo),
            Packet::Ask(ask) => self.on_ask(from, None, ask.dropped),
            Packet::Profile(profile) => roster.on_profile(cx, links, from, None, *profile),
            Packet::Roster(ids) => self.anti_entropy.on_roster(cx, links, roster, from, ids),
            Packet::Want(ids) => anti_entropy::send_contacts(cx, links, roster, from, &ids),
            Packet::Contacts(contacts) => {
                for Contact { id, addresses } in
                    self.anti_entropy.on_contacts(cx, links, roster, from, contacts)
                {
                    self.found(id, addresses, Reason::Rumour);
                }
            }
            Packet::Signal(signal) => signalling::on_signal(cx, links, roster, from, signal),
            _ if !is_member => {
                if links.may_ask(cx.now, from) {
                    cx.send_on_link(from, &roster.ask(from));
                }
            }
            Packet::Frames(frames) => self.on_frames(from, frames),
            Packet::Forward(ids) => self.forwarding.on_forward(cx, links, roster, from, &ids),
            Packet::Gone(gone) => roster.on_gone(cx, gone),
            Packet::Copy(()) => {
                let (signer, heartbeat) = (self.signer(), self.recorder.heartbeat(self.audience()));
                self.forwarding.on_copy(&mut self.cx, &mut self.links, signer, from, &heartbeat);
            }
            Packet::Signed(signed) if signed.author == from => {
                self.forwarding.forward(cx, links, roster, &signed, bytes)
            }
            Packet::Signed(signed) => self.on_forwarded(from, &signed),
            Packet::PassOn(request) => {
                if let Some(speech) = self.passing.pass_on(cx, (links, roster), from, request) {
                    self.receive_from_member(from, speech);
                }
            }
            packet => self.receive_from_member(from, packet),
        }
    }

    /// Packets that mean the same on their author's link as when they are forwarded.
    fn receive_from_member(&mut self, from: PlayerId, packet: Packet) {
        let (cx, links, roster) = (&mut self.cx, &mut self.links, &mut self.roster);
        match packet {
            Packet::Buffer(buffer) => {
                self.outbox.stats.buffers_received += 1;
                // A datagram is not asked this, since it may overtake the change that it names.
                roster.ask_if_behind(cx, from, buffer.version);
                self.on_frames(from, buffer);
            }
            Packet::Change(change) => roster.on_change(cx, from, change),
            Packet::Reap(reaped) => self.liveness.on_reap(cx, links, roster, from, reaped),
            Packet::Quit(leaver) if leaver.id != from => cx.strike(from, DropReason::Forged),
            Packet::Quit(leaver) if roster.has(leaver) => {
                roster.remove(cx, from, Departure::Quit);
                links.hang_up(cx, from, "it has quit");
            }
            Packet::Quit(_) | Packet::Unknown => {}
            packet => self.with_shared(|shared, scope| shared.receive(scope, from, packet)),
        }
    }

    fn on_frames(&mut self, from: PlayerId, buffer: Buffer) {
        self.roster.on_frames(&mut self.cx, from);
        self.interest.on_buffer(self.cx.now, from, &buffer);
        self.playbacks.on_frames(self.cx.now, from, buffer.frames);
    }

    fn on_forwarded(&mut self, helper: PlayerId, signed: &Signed) {
        let (signer, author) = (self.signer(), signed.author);
        let (cx, links, roster) = (&mut self.cx, &mut self.links, &mut self.roster);
        let listed = roster.get(author).map(|member| member.profile.incarnation);
        if let Some(incarnation) = listed.filter(|listed| *listed < signed.incarnation) {
            roster.on_gone(cx, Instance { id: author, incarnation });
        }
        let known = (&*roster, self.anti_entropy.rumours());
        let opened =
            forwarding::open(cx, links, known, (signer, &mut self.freshness), helper, signed);
        let Some((packet, age)) = opened else { return };
        let rest = match packet {
            Packet::Ask(ask) => return self.on_ask(author, Some(helper), ask.dropped),
            Packet::Ping(ping) => {
                let pong = self.pong(author, ping.nonce, false).encode();
                return signer.send_via(&mut self.cx, &mut self.links, Some(helper), author, pong);
            }
            Packet::Profile(profile) => {
                roster.on_profile(cx, links, author, Some(helper), *profile);
                None
            }
            Packet::Pong(_) => None,
            packet => Some(packet),
        };
        roster.hear_through(cx, links, [author, helper], signed.time, age);
        if let Some(packet) = rest {
            self.receive_from_member(author, packet);
        }
    }

    fn on_ask(&mut self, from: PlayerId, helper: Option<PlayerId>, dropped: Option<Incarnation>) {
        self.learn_of_drop(dropped);
        let (signer, profile) = (self.signer(), self.whole_profile());
        let (cx, links) = (&mut self.cx, &mut self.links);
        if helper.is_some() {
            signer.send_via(cx, links, helper, from, profile.encode());
            return self.recorder.stay_awake(cx);
        }
        // Our first pong may yet move our clock, and our claims with it. The profile follows that.
        if links.round_trip(from).is_some() {
            links.answer(cx, from, &profile);
        }
        self.recorder.greet(cx, from);
    }

    fn learn_of_drop(&mut self, dropped: Option<Incarnation>) {
        if dropped == Some(self.profile.get().incarnation) {
            self.liveness.on_being_dropped(&mut self.cx);
            self.settle();
        }
    }

    fn on_ping(&mut self, from: PlayerId, ping: &Ping) {
        let now = self.cx.now;
        let theirs = ping.digest.filter(|_| self.links.spend(now, from, Allowance::Repairs, 1));
        let compared = theirs.map(|theirs| (self.digest_for(from), theirs));
        let pong =
            self.pong(from, ping.nonce, compared.is_some_and(|(ours, theirs)| ours == theirs));
        let (cx, links, roster) = (&mut self.cx, &self.links, &self.roster);
        cx.send_on_link(from, &pong);
        if let Some((ours, theirs)) = compared {
            anti_entropy::send_differences(cx, links, roster, from, [ours, theirs]);
        }
    }

    fn pong(&self, to: PlayerId, nonce: u32, agrees: bool) -> Packet {
        Packet::Pong(Pong {
            nonce,
            time: self.clock.time(self.cx.now),
            settled: self.clock.is_settled(self.cx.now),
            agrees,
            dropped: self.roster.dropped(to),
            history: self.profile.get().history,
        })
    }

    fn on_pong(&mut self, from: PlayerId, pong: &Pong) {
        let Some(sample) = self.links.on_pong(self.cx.now, from, pong.nonce) else { return };
        self.uplink.on_pong(&mut self.cx, &self.links, from, sample.round_trip);
        let history = self.profile.get().history;
        self.clock.read(&mut self.cx, &self.links, history, from, pong, &sample);
        self.settle();
        if pong.agrees && self.shared.reconciler.is_in_step_with(from, &Subject::Facts) {
            self.anti_entropy.on_agreement();
        }
        self.with_voters(|voters, cx| voters.on_pong(cx, pong));
        self.with_voters(|voters, cx| voters.start_history(cx));
        self.learn_of_drop(pong.dropped);
        if sample.is_first {
            self.cx.send_on_link(from, &self.whole_profile());
            self.recorder.greet(&mut self.cx, from);
        }
    }
}
