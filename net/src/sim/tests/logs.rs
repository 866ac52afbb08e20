//! Logs: one order, through crashes, splits and restarts; and dice.

use std::collections::BTreeSet;

use super::{Party, enclosure_of};
use crate::proto::wire::{Action, Enclosure, Proposal};
use crate::{Config, Log, Refused, Round, Seats, Turn, cbor};

impl Party {
    /// The first few are seated, and all have the log open.
    fn at_table(count: u8, seated: usize) -> (Self, Seats) {
        let mut party = Self::far_apart(count);
        let seats = party.players[0].room.seats((0..seated).map(|it| party.id(it))).unwrap();
        (0..count.into()).for_each(|player| drop(party.log(player, &seats)));
        party.pass(0.5);
        (party, seats)
    }

    fn log(&self, player: usize, seats: &Seats) -> Log<'_, u32> {
        self.players[player].room.log("game", seats).unwrap()
    }

    /// A roll counts as its value.
    fn turns(&self, player: usize, seats: &Seats) -> Vec<u32> {
        let turns = self.log(player, seats).committed();
        turns.map(|(Turn::Move { body: it, .. } | Turn::Roll { value: it, .. })| it).collect()
    }

    fn until_all_have(&mut self, players: &[usize], seats: &Seats, count: usize) -> f32 {
        let has = |party: &Self, player: &usize| party.turns(*player, seats).len() == count;
        let took =
            self.until("the turns are committed", |party| players.iter().all(|it| has(party, it)));
        assert_eq!(BTreeSet::from_iter(players.iter().map(|it| self.turns(*it, seats))).len(), 1);
        took
    }
}

#[test]
fn moves_made_at_once_come_in_one_order_for_seats_and_spectators() {
    let (mut party, seats) = Party::at_table(5, 4);
    party.log(3, &seats).propose(&99).unwrap();
    assert!(party.until_all_have(&[0, 1, 2, 3, 4], &seats, 1) <= 0.3);
    for number in 0..20 {
        party.log(number as usize % 4, &seats).propose(&number).unwrap();
    }
    assert!(party.log(0, &seats).is_pending());
    party.until_all_have(&[0, 1, 2, 3, 4], &seats, 21);
    assert!(party.turns(4, &seats).iter().filter(|it| *it % 4 == 1).is_sorted());
    assert!(!party.log(0, &seats).is_pending());
    assert_eq!(party.log(4, &seats).propose(&0), Err(Refused::NotSeated));
}

#[test]
fn most_of_the_seats_go_on_while_the_rest_are_told_that_they_wait() {
    let (mut party, seats) = Party::at_table(5, 5);
    party.split(&[0, 1], &[2, 3, 4]);
    party.log(0, &seats).propose(&1).unwrap();
    party.log(4, &seats).propose(&2).unwrap();
    assert!(party.until_all_have(&[2, 3, 4], &seats, 1) < 2.5);
    party.pass(10.0);
    assert_eq!(party.turns(0, &seats), []);
    assert_eq!(party.log(0, &seats).waits_for(), [2, 3, 4].map(|it| party.id(it)));
    assert_eq!(party.log(2, &seats).waits_for(), []);
    party.sim.heal();
    party.until_all_have(&[0, 1, 2, 3, 4], &seats, 2);
    assert_eq!(party.turns(0, &seats), [2, 1]);
}

#[test]
fn a_late_spectator_gets_a_long_game() {
    let (mut party, seats) = Party::at_table(2, 2);
    for number in 0..300 {
        party.log(0, &seats).propose(&number).unwrap();
        party.pass(0.11);
        party.until("it is committed", |party| !party.log(0, &seats).is_pending());
    }
    party.add_stranger(Config::new("test"));
    assert!(party.until_all_have(&[0, 1, 2], &seats, 300) < 2.5);
}

#[test]
fn a_seat_that_restarts_plays_on_even_in_a_game_of_two() {
    let (mut party, seats) = Party::at_table(2, 2);
    for (count, player) in [(1, 0), (2, 1), (3, 0)] {
        party.restart(player);
        party.log(player, &seats).roll(6).unwrap();
        party.until_all_have(&[0, 1], &seats, count);
    }
}

#[test]
fn a_seat_that_has_forgotten_its_vote_cannot_help_to_rewrite_it() {
    let (mut party, seats) = Party::at_table(3, 3);
    party.split(&[2], &[0, 1]);
    party.pass(8.0);
    party.log(0, &seats).propose(&1).unwrap();
    party.until_all_have(&[0, 1], &seats, 1);
    party.sim.heal();
    party.split(&[0], &[1, 2]);
    party.restart(1);
    party.log(2, &seats).propose(&2).unwrap();
    party.until("the other two meet", |party| party.log(1, &seats).waits_for().len() == 2);
    party.pass(10.0);
    assert_eq!(party.turns(2, &seats), []);
    party.sim.heal();
    party.until_all_have(&[0, 1, 2], &seats, 2);
    assert_eq!(party.turns(2, &seats), [1, 2]);
}

#[test]
fn dice_are_even_and_another_game_has_other_dice() {
    let (mut party, first) = Party::at_table(3, 3);
    let second = party.players[0].room.seats(first.players()).unwrap();
    let rolls = [first, second].map(|seats| {
        for count in 1..=90 {
            party.log(count % 3, &seats).roll(6).unwrap();
            assert!(party.until_all_have(&[0, 1, 2], &seats, count) < 0.8);
        }
        party.turns(0, &seats)
    });
    assert_ne!(rolls[0], rolls[1]);
    let counts =
        [1, 2, 3, 4, 5, 6].map(|face| rolls.concat().iter().filter(|it| **it == face).count());
    assert!(
        counts.iter().sum::<usize>() == 180 && counts.iter().all(|it| (15..48).contains(it)),
        "{counts:?}"
    );
}

#[test]
fn a_seat_that_withholds_its_secret_holds_the_roll_up_and_is_named_if_it_leaves() {
    let (mut party, seats) = Party::at_table(3, 3);
    party.sim.0.tampering.packet = Some(|_, from, packet| {
        let reveals =
            |body: &[u8]| matches!(cbor::decode(body), Some(Proposal(_, _, Action::Reveal(..), _)));
        !matches!((from, enclosure_of(packet)), (1, Some(Enclosure::Proposals(it))) if it.bodies.iter().any(|it| reveals(it)))
    });
    // So that it is too late to count.
    party.sim.pause(party.id(0), std::time::Duration::from_secs(1));
    party.log(1, &seats).roll(6).unwrap();
    party.log(1, &seats).propose(&77).unwrap();
    party.pass(10.0);
    assert_eq!(party.turns(0, &seats), []);
    party.sim.crash(party.id(1));
    party.until_all_have(&[0, 2], &seats, 2);
    let Some(Turn::Roll { deserters, .. }) = party.log(0, &seats).committed().next() else {
        panic!()
    };
    assert_eq!(deserters, [party.id(1)]);
}

#[test]
fn a_move_that_its_player_did_not_sign_is_dropped_by_all() {
    let (mut party, seats) = Party::at_table(3, 3);
    party.sim.0.tampering.packet = Some(|_, _, packet| {
        if let Some(Enclosure::Proposals(proposals)) = enclosure_of(packet) {
            let mut forged: Proposal = cbor::decode(&proposals.bodies[0]).unwrap();
            forged.2 = Action::Move(vec![2].into());
            proposals.bodies[0].clear();
            cbor::append(&mut proposals.bodies[0], &forged);
        }
        true
    });
    party.log(0, &seats).propose(&1).unwrap();
    party.pass(1.0);
    for player in 0..3 {
        assert_eq!(party.turns(player, &seats), []);
        assert!(party.room(player).stats().dropped > 0);
    }
}

#[test]
fn seats_whose_dice_have_been_seen_do_not_serve_again() {
    let (party, first) = Party::at_table(2, 2);
    let room = &party.players[0].room;
    party.log(0, &room.seats(first.players()).unwrap());
    assert_eq!(room.log::<u32>("game", &first).err(), Some(Refused::Replaced));
}

#[test]
fn two_seats_that_restart_together_vote_again() {
    let (mut party, seats) = Party::at_table(5, 5);
    [0, 3].into_iter().for_each(|player| party.restart(player));
    party.log(0, &seats).propose(&1).unwrap();
    party.until_all_have(&[0, 1, 2, 3, 4], &seats, 1);
    party.pass(1.0);
    [2, 4].into_iter().for_each(|player| party.sim.crash(party.id(player)));
    party.log(3, &seats).propose(&2).unwrap();
    party.until_all_have(&[0, 1, 3], &seats, 2);
}

#[test]
fn three_of_four_play_on_after_one_has_gone_home_and_another_has_restarted() {
    let (mut party, seats) = Party::at_table(4, 4);
    party.players.pop();
    party.pass(10.0);
    party.sim.crash(party.id(2));
    party.pass(10.0);
    assert_eq!(party.log(0, &seats).waits_for().len(), 2);
    party.restart(2);
    party.log(2, &seats).roll(6).unwrap();
    party.until_all_have(&[0, 1, 2], &seats, 1);
}

#[test]
fn a_spectator_who_comes_while_the_log_waits_gets_its_turns() {
    let (mut party, seats) = Party::at_table(2, 2);
    party.log(0, &seats).propose(&7).unwrap();
    party.until_all_have(&[0, 1], &seats, 1);
    party.sim.crash(party.id(1));
    party.pass(6.0);
    party.add_stranger(Config::new("test"));
    party.until_all_have(&[0, 2], &seats, 1);
}

#[test]
fn all_the_seats_that_a_log_can_have_fit_a_fact() {
    let (mut party, seats) = Party::at_table(16, 16);
    party.room(0).state_fact("game", Round::default(), "seats", &seats).unwrap();
    party.pass(1.0);
    assert_eq!(party.room(15).facts("game", Round::default())[0].value(), Some(seats));
}
