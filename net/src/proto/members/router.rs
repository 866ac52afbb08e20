//! Takes a packet to one member, to groups of them, to those who are near, or to the room.

use std::sync::Arc;

use super::forwarding::{Forwarding, Signer};
use super::interest::Interest;
use super::roster::Roster;
use crate::PlayerId;
use crate::proto::context::{Context, To};
use crate::proto::io::{Output, Topic};
use crate::proto::link::table::Links;
use crate::proto::wire::{Packet, PassOn};

pub(in crate::proto) struct Router<'a> {
    pub links: &'a mut Links,
    pub roster: &'a Roster,
    pub interest: &'a Interest,
    pub forwarding: &'a mut Forwarding,
    pub signer: Signer,
}

impl Router<'_> {
    pub fn send(&mut self, cx: &mut Context, to: To, packet: Arc<[u8]>) {
        match to {
            To::One(id) => {
                let helper = self.roster.helper_of(id).filter(|_| Packet::is_forwardable(&packet));
                self.signer.send_via(cx, self.links, helper, id, packet);
            }
            To::Near(channel, poses) => {
                self.publish(cx, Topic::Channel(channel), packet.clone());
                for id in self.interest.neighbours_off(cx.now, self.links, channel, &poses) {
                    cx.send_bytes_on_link(id, packet.clone());
                }
            }
            To::Groups(groups) => {
                let signed = self.signer.sign(cx, None, &packet);
                for (id, rest) in groups.into_iter().filter(|(id, _)| self.links.is_admitted(*id)) {
                    let names = rest.into_iter().map(PlayerId::fingerprint).collect();
                    cx.send_on_link(id, &Packet::PassOn(PassOn(names, signed.clone())));
                }
            }
            To::Room => self.publish(cx, Topic::Control, packet),
        }
    }

    /// Sends to each linked subscriber, and signed to whoever forwards our packets to the rest.
    fn publish(&mut self, cx: &mut Context, topic: Topic, packet: Arc<[u8]>) {
        // Copies first: a helper that has read our goodbye forwards nothing more.
        self.forwarding.send_copies(cx, self.links, self.signer, &packet);
        cx.output(Output::Publish(topic, Packet::delivery_of(&packet), packet));
    }
}
