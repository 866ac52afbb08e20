//! Where each packet goes, once we know who is speaking and that they may.

use super::limits::{self, SIGNATURE_COST, WORK};
use super::wire::Packet;
use super::{Instant, Peer};
use crate::{Departure, PlayerId};

impl Peer {
    pub(super) fn receive(&mut self, now: Instant, from: PlayerId, bytes: &[u8]) {
        self.out.stats.bytes_received += bytes.len() as u64;
        // What was in flight when we hung up.
        let Some(link) = self.links.get_mut(&from) else {
            return;
        };
        let Some(packet) = Packet::decode(bytes) else {
            return self.strike(now, from);
        };
        let cost = limits::cost(bytes);
        let for_others = match &packet {
            Packet::Signed(signed) if signed.author != from => Some(cost + SIGNATURE_COST),
            Packet::Facts(facts) => Some(cost + SIGNATURE_COST * facts.len() as u64),
            Packet::Close(_) | Packet::Roster(_) | Packet::Contacts(_) => Some(cost),
            _ => None,
        };
        match for_others {
            Some(cost) if !link.handed_on.spend(now, WORK, cost) => return self.count_dropped(),
            None if !link.work.spend(now, WORK, cost) => return self.strike(now, from),
            _ => {}
        }
        link.heard = now;
        let (is_admitted, life, route) = (link.is_admitted(), link.life, link.route);
        let member = self.roster.members.get_mut(&from);
        let member = member.filter(|member| is_admitted && Some(member.record.life) == life);
        let is_member = member.is_some();
        // A hello may be from the next run under the same key, and says nothing of this one.
        if let Some(member) = member.filter(|_| !matches!(packet, Packet::Hello(_))) {
            member.hear_directly(now, from, route, &mut self.out);
        }
        match packet {
            Packet::Hello(hello) => self.on_hello(now, from, &hello),
            Packet::Proof(proof) => self.on_proof(now, from, *proof),
            // On a second connection a packet can overtake the greeting. It will be asked for again.
            _ if !is_admitted => {}
            Packet::Ping(ping) => self.on_ping(now, from, &ping),
            Packet::Pong(pong) => self.on_pong(now, from, &pong),
            Packet::Ask(ask) => self.on_ask(now, from, None, &ask),
            Packet::Record(record) => self.on_record(now, from, None, *record),
            Packet::Roster(ids) => self.on_roster(from, ids),
            Packet::Want(ids) => self.on_want(now, from, &ids),
            Packet::Contacts(contacts) => self.on_contacts(now, from, contacts),
            Packet::Facts(facts) => self.on_facts(now, from, facts),
            Packet::Close(books) => self.on_close(now, books),
            _ if !is_member => self.ask_on_link(now, from),
            Packet::Carry(ids) => self.on_carry(now, from, &ids),
            Packet::Copy(()) => self.on_copy(now, from),
            Packet::Signed(signed) => self.on_signed(now, from, &signed, bytes),
            packet => self.receive_from_member(now, from, packet),
        }
    }

    /// Packets that mean the same on a member's own link as when passed on with its signature.
    pub(super) fn receive_from_member(&mut self, now: Instant, from: PlayerId, packet: Packet) {
        match packet {
            Packet::Buffer(buffer) => self.on_buffer(now, from, buffer),
            Packet::Reap(stay) => self.on_reap(now, from, stay),
            Packet::Quit(stay) if stay.id != from => self.strike(now, from),
            Packet::Quit(stay) if self.roster.has(stay) => {
                self.drop_member(now, from, Departure::Quit);
                self.hang_up(now, from);
            }
            Packet::Letter(letter) => self.on_letter(now, from, letter),
            Packet::Ack(ack) => self.on_ack(now, from, &ack),
            // It has paid for one signature, and an author publishes one fact at a time.
            Packet::Facts(facts) if facts.len() == 1 => self.on_facts(now, from, facts),
            Packet::Close(books) => self.on_close(now, books),
            Packet::Quit(_) | Packet::Unknown => {}
            _ => self.strike(now, from),
        }
    }

    /// Charges a peer for work beyond reading its packet. `false` if it has had its share.
    pub(super) fn charge(&mut self, now: Instant, id: PlayerId, cost: u64) -> bool {
        let paid = self.links.get_mut(&id).is_none_or(|link| link.work.spend(now, WORK, cost));
        if !paid {
            self.strike(now, id);
        }
        paid
    }
}
