//! A way in for fuzzers: any bytes, as a member's packets, to a peer that has admitted it.

use std::time::Duration;

use super::agreement::Agreements;
use super::instant::{Instant, WallTime};
use super::io::{Input, Output};
use super::peer::Peer;
use super::wire::{Action, LogId, Name, Packet, Stance, Subject};
use crate::{BlobId, Config, Identity, MatchId, ObjectId, Pose, Refused, Route};

/// What a cheat would have seen, and a fuzzer can't guess.
#[derive(Default)]
struct Overheard {
    log: Option<LogId>,
    table: Option<MatchId>,
    query: Option<u32>,
    blob_query: u32,
}

/// Panics if `packets` can make a peer panic, or send something malformed. Not for games.
pub fn receive<'a>(packets: impl IntoIterator<Item = &'a [u8]>) {
    let (config, key) = (Config::new("hobnob"), |seed| Identity::from_seed([seed; 32]));
    let mut peers = [0, 1].map(|seed| Peer::new(&config, key(seed), 7, [seed; 32]));
    let ids = [peers[0].id(), peers[1].id()];
    let (mut now, mut overheard) = (Instant::START, Overheard::default());
    for side in [0, 1] {
        peers[side].handle(now, Input::LinkUp(ids[1 - side], Route::Direct));
    }
    for _ in 0..6 {
        exchange(&mut peers, &mut now, &mut overheard);
    }
    assert!(peers[1].has_member(ids[0]), "the two honest peers have met");
    share(&mut peers[1], now).expect("it has caught up");
    exchange(&mut peers, &mut now, &mut overheard);
    for packet in packets {
        let aimed = Packet::decode(packet).and_then(|packet| overheard.aim(packet));
        peers[1].handle(
            now,
            Input::Packet(ids[0], aimed.map(|it| it.encode()).as_deref().unwrap_or(packet)),
        );
        exchange(&mut peers, &mut now, &mut overheard);
    }
}

/// Opens one of each thing, under the names that `golden.txt` has, which makes a good corpus.
fn share(peer: &mut Peer, now: Instant) -> Result<(), Refused> {
    let mut players = Vec::from_iter(peer.roster().iter().map(|member| member.id));
    players.sort_by_key(|&id| id != peer.id());
    peer.share(now, |shared, scope| {
        let (table, map) = (&mut shared.table, Subject::Map("m".into()));
        shared.bodies.open(table, scope, "s")?;
        shared.bodies.set(table, scope, "s", vec![1], false);
        shared.objects.open(table, scope, "s")?;
        shared.objects.get("s").spawn(table, scope, Some(ObjectId(3)), vec![1])?;
        shared.maps.open(table, scope, &map)?;
        shared.maps.get(table, &map).set(
            scope,
            WallTime::since_unix_epoch(Duration::ZERO),
            vec![1],
            Some(vec![2]),
        )?;
        shared.voice.listen(table, scope, true)?;
        shared.blobs.offer(BlobId::new(2, [4; 32]), [1, 2].into())?;
        shared.blobs.fetch(scope, BlobId::new(2, [5; 32]))?;
        shared.agreements.open_match(scope, "t", true)?;
        let seats = Agreements::seats(scope, players)?;
        shared.agreements.open_log(scope, "l", &seats)?;
        shared.agreements.log("l", &seats).map_or(Ok(()), |log| log.propose(scope, Action::Roll(6)))
    })
}

impl Overheard {
    /// Gives a packet the number, the log or the match that is waited for.
    fn aim(&self, mut packet: Packet) -> Option<Packet> {
        match &mut packet {
            Packet::Page(page) => page.number = page.number.and(self.query),
            Packet::BlobChunk(chunk) => chunk.0 = self.blob_query,
            Packet::Report(report) => {
                let id = match &mut report.0 {
                    Name::Log(log) => {
                        *log = self.log?;
                        MatchId(0)
                    }
                    Name::Match(_) => self.table?,
                };
                if let Stance::Votes(vote) = &mut report.1.2 {
                    vote.standing.0 = id;
                }
            }
            _ => return None,
        }
        Some(packet)
    }
}

fn exchange(peers: &mut [Peer; 2], now: &mut Instant, overheard: &mut Overheard) {
    *now = *now + Duration::from_millis(100);
    for side in [0, 1] {
        let (from, peer) = (peers[side].id(), &mut peers[side]);
        peer.wake(*now);
        peer.record(*now, Pose::at(now.micros() as i32, 0), &[0xF6]);
        peer.play(|_| 0);
        peer.share(*now, |shared, scope| shared.voice.step(scope));
        while let Some(output) = peers[side].poll_output() {
            if let Output::Send(_, _, bytes) | Output::Publish(_, _, bytes) = output {
                match Packet::decode(&bytes).expect("we send only what we would accept") {
                    Packet::Report(report) => match report.0 {
                        Name::Log(log) => overheard.log = Some(log),
                        Name::Match(_) => overheard.table = report.1.vote().map(|it| it.standing.0),
                    },
                    Packet::Query(query) => overheard.query = Some(query.number),
                    Packet::BlobQuery(query) => overheard.blob_query = query.number,
                    _ => {}
                }
                peers[1 - side].handle(*now, Input::Packet(from, &bytes));
            }
        }
    }
}
