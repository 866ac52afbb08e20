//! Blobs: filling a line without delaying play, resuming, and liars.

use std::time::Duration;

use super::Party;
use crate::proto::limits::PIECE;
use crate::proto::wire::Packet;
use crate::{BlobId, Event, Fetch, LinkConditions, Progress, Refused, TICK};

fn content(size: usize) -> Vec<u8> {
    (0..size).map(|at| (at % 251) as u8).collect()
}

impl Party {
    fn offer(&self, player: usize, size: usize) -> BlobId {
        self.players[player].room.blobs().offer(content(size)).unwrap()
    }

    /// `None` once it is whole.
    fn fetching(&self, player: usize, id: BlobId) -> Option<Progress> {
        match self.players[player].room.blobs().fetch(id).unwrap() {
            Fetch::Pending(progress) => Some(progress),
            Fetch::Ready(bytes) => {
                assert!(*bytes == content(id.size()));
                None
            }
        }
    }

    /// How late the second player has the first one's chat and positions, in ticks, while `goes_on`.
    fn delays(&mut self, goes_on: impl Fn(&Self, usize) -> bool) -> [Vec<i32>; 2] {
        let (mut chats, mut lags) = (Vec::new(), Vec::new());
        while goes_on(self, lags.len()) {
            let tick = lags.len() as i32;
            if tick % 5 == 0 {
                self.room(0).broadcast("chat", &tick).unwrap();
            }
            self.tick();
            lags.push(self.lag(1, 0).unwrap());
            for event in self.players[1].events.drain(..) {
                let Event::Message(message) = event else { continue };
                chats.extend(message.read::<i32>("chat").map(|sent| tick - sent));
            }
        }
        self.pass(1.0);
        self.players[1].events.clear();
        [chats, lags]
    }
}

#[test]
fn a_blob_takes_most_of_a_simulated_line_while_chat_and_positions_are_a_tick_later_at_most() {
    [0.0, 0.02].into_iter().for_each(fill_the_line);
}

fn fill_the_line(loss: f64) {
    let mut party = Party::far_apart(2);
    let line = LinkConditions::default().delay(Duration::from_millis(50)).loss(loss);
    party.sim.set_all_links(line);
    party.sim.set_uplink_kbit(party.id(0), Some(2000));
    let id = party.offer(0, 5_000_000);
    let usual = party.delays(|_, ticks| ticks < 90);
    let busy = party.delays(|party, ticks| party.fetching(1, id).is_some() && ticks < 3000);
    let kbit = 5_000_000 * 8 * 30 / busy[1].len() / 1000;
    assert!(kbit >= 1600, "{kbit} kbit/s at a loss of {loss}");
    for (usual, mut busy) in usual.into_iter().zip(busy) {
        busy.sort_unstable();
        assert!(busy[busy.len() * 9 / 10] <= usual[usual.len() - 1] + 1, "{usual:?} {busy:?}");
    }
}

#[test]
fn a_blob_of_any_size_comes_whole_over_a_line_that_loses_and_reorders() {
    let mut party = Party::far_apart(2);
    party.sim.set_all_links(LinkConditions::default().delay(TICK * 2).jitter(TICK).loss(0.2));
    for size in [1, PIECE - 1, PIECE, PIECE + 1, 9 * PIECE, 300_000] {
        let (id, before) = (party.offer(0, size), party.room(1).stats().bytes_received);
        party.until("it is whole", |party| party.fetching(1, id).is_none());
        let brought = (party.room(1).stats().bytes_received - before) as usize;
        assert!(brought < size + size / 4 + 10_000, "{brought} bytes came for {size}");
    }
}

#[test]
fn a_fetch_goes_on_from_another_player_when_its_source_crashes() {
    let mut party = Party::far_apart(3);
    let [id, _] = [0, 1].map(|player| party.offer(player, 3_000_000));
    party.until("half has come", |party| party.fetching(2, id).unwrap().done > 1_500_000);
    party.sim.crash(party.fetching(2, id).unwrap().source.unwrap());
    party.until("it is whole", |party| {
        party.fetching(2, id).inspect(|it| assert!(it.done > 1_500_000)).is_none()
    });
    assert!(party.room(2).stats().bytes_received < 3_300_000);
}

#[test]
fn a_fetch_waits_for_someone_to_have_it_and_whoever_has_fetched_it_passes_it_on() {
    let mut party = Party::of(3);
    for size in [0, 1, 40_000] {
        let id = party.offer(0, size);
        party.room(0).blobs().forget(id);
        party.fetching(1, id);
        party.pass(2.0);
        assert_eq!(party.fetching(1, id), Some(Progress { done: 0, total: size, source: None }));
        party.offer(0, size);
        party.until("one has it", |party| party.fetching(1, id).is_none());
        party.room(0).blobs().forget(id);
        party.until("the other has it", |party| party.fetching(2, id).is_none());
    }
}

#[test]
fn a_liar_cannot_spoil_a_blob_or_keep_it_from_coming() {
    let mut party = Party::of(3);
    party.sim.0.tampering.packet = Some(|_, from, packet| {
        if let (0, Packet::BlobChunk(chunk)) = (from, packet) {
            chunk.1.fill(9);
        }
        true
    });
    let id = party.offer(0, 50_000);
    party.until("the lie is found out", |party| {
        party.fetching(2, id).is_some() && party.players[2].room.stats().dropped > 0
    });
    party.offer(1, 50_000);
    party.until("it is whole", |party| party.fetching(2, id).is_none());
}

#[test]
fn a_blob_crosses_a_helper() {
    let mut party = Party::of(3);
    party.split(&[0], &[1]);
    party.pass(5.0);
    let id = party.offer(0, 200_000);
    party.until("it is whole", |party| party.fetching(1, id).is_none());
    assert_eq!(party.departures(1), []);
}

#[test]
fn blobs_that_would_take_too_much_memory_are_not_fetched() {
    let party = Party::of(1);
    let fetch = |size, name| party.players[0].room.blobs().fetch(BlobId::new(size, [name; 32]));
    assert!(matches!(fetch(33 << 20, 0), Err(Refused::TooLarge { .. })));
    assert_eq!((0..9).filter(|&name| fetch(32 << 20, name).is_ok()).count(), 4);
}

#[test]
fn a_source_that_answers_first_and_sends_nothing_of_use_is_passed_over() {
    let mut party = Party::of(3);
    party.sim.set_link(party.id(1), party.id(2), LinkConditions::default().delay(TICK * 3));
    party.sim.0.tampering.packet = Some(|_, from, packet| {
        if let (0, Packet::BlobChunk(chunk)) = (from, packet) {
            chunk.1.truncate(1);
        }
        true
    });
    let [id, _] = [0, 1].map(|player| party.offer(player, 50_000));
    assert!(party.until("it is whole", |party| party.fetching(2, id).is_none()) < 3.0);
}
