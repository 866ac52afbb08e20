//! A way in for fuzzers: any bytes, as a member's packets, to a peer that has admitted it.

use std::time::Duration;

use super::instant::Instant;
use super::io::{Input, Output};
use super::peer::Peer;
use super::wire::Packet;
use crate::{Config, Identity, Pose, Route};

/// Panics if `packets` can make a peer panic, or send something malformed. Not for games.
pub fn receive<'a>(packets: impl IntoIterator<Item = &'a [u8]>) {
    let mut peers = [0, 1].map(|seed| {
        Peer::new(&Config::new("hobnob"), Identity::from_seed([seed; 32]), 7, [seed; 32])
    });
    let ids = [peers[0].id(), peers[1].id()];
    let mut now = Instant::START;
    for side in [0, 1] {
        peers[side].handle(now, Input::LinkUp(ids[1 - side], Route::Direct));
    }
    for _ in 0..6 {
        exchange(&mut peers, &mut now);
    }
    assert!(peers[1].has_member(ids[0]), "the two honest peers have met");
    for packet in packets {
        peers[1].handle(now, Input::Packet(ids[0], packet));
        exchange(&mut peers, &mut now);
    }
}

fn exchange(peers: &mut [Peer; 2], now: &mut Instant) {
    *now = *now + Duration::from_millis(100);
    for side in [0, 1] {
        let (from, peer) = (peers[side].id(), &mut peers[side]);
        peer.wake(*now);
        peer.record(*now, Pose::at(now.micros() as i32, 0), &[0xF6]);
        peer.play(|_| 0);
        while let Some(output) = peers[side].poll_output() {
            if let Output::Send(_, _, bytes) | Output::Publish(_, _, bytes) = output {
                assert!(Packet::decode(&bytes).is_some(), "we send only what we would accept");
                peers[1 - side].handle(*now, Input::Packet(from, &bytes));
            }
        }
    }
}
