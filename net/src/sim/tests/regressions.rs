//! Faults that chaos once found. Each is told step by step, because what a seed means changes with
//! every change to the simulator or the protocol.

use std::time::Duration;

use super::{Guest, Party, brings};
use crate::proto::wire::{Entry, Packet};
use crate::sim::host::Freeze;
use crate::sim::network::{Conditions, Shortage};
use crate::sim::{SECOND, Sim};
use crate::{Config, Departure, Event, LinkConditions, Pose, TICK, TICKS_PER_SECOND};

#[test]
fn a_crowd_whose_links_outlast_their_players_mends_a_long_split() {
    let mut party = Party::of(20);
    let players: Vec<_> = (0..20).collect();
    party.split(&players[..10], &players[10..]);
    party.pass(15.0);
    assert!(party.all_count(10));
    party.sim.heal();
    party.until("the room is whole", |party| party.all_count(20));
}

#[test]
fn a_far_player_that_stops_and_starts_never_fades() {
    let mut sim = Sim::new(6);
    let mut rooms: Vec<_> =
        (0..30).map(|_| sim.join::<()>(Config::new("test").view(560, 350))).collect();
    for tick in 0..30 * 20 {
        for (index, room) in (0..).zip(&mut rooms) {
            room.record(Pose::at(index * 2000, tick / (20 + index * 2)), &()).unwrap();
            assert!(room.players().all(|player| !player.is_faded()), "at tick {tick}");
        }
        sim.step();
    }
    assert!(
        rooms.iter().all(|room| room.players().count() == 29 && !room.hears_all_at_full_rate())
    );
}

#[test]
fn a_link_whose_hello_was_lost_is_soon_dialled_afresh() {
    let mut party = Party::empty();
    party.sim.0.tampering.packet = Some(|at, _, packet| {
        !(at.host == 0 && at.now < SECOND / 2 && matches!(packet, Packet::Hello(_)))
    });
    party.add_apart(2);
    let waited = party.until("they meet", |party| party.all_count(2));
    assert!((1.0..2.9).contains(&waited), "{waited}");
}

#[test]
fn a_clock_that_was_outvoted_is_not_won_back_by_its_old_company() {
    // Only one of the minority reaches the majority, so the rest keep their later clock.
    for outvoted in 0..4 {
        let mut party = Party::empty();
        let minority = party.add_apart(4);
        party.pass(20.0);
        let majority: Vec<_> = party.add_apart(5).collect();
        party.pass(8.0);
        party.sim.heal();
        party.split(&minority.filter(|&player| player != outvoted).collect::<Vec<_>>(), &majority);
        party.until("it gives in", |party| party.count(outvoted, &Event::Rejoined) == 1);
        party.pass(4.0);
        let ahead = party.room(outvoted).now() - party.room(majority[0]).now();
        assert!(ahead < Duration::from_secs(1), "{outvoted} is {ahead:?} ahead again");
    }
}

#[test]
fn one_settled_clock_that_was_suspended_does_not_hold_back_the_room() {
    let mut party = Party::of(2);
    party.sim.0.pause(0, 10 * SECOND, Freeze::Suspended);
    let before = party.room(1).now();
    party.pass(12.0);
    assert!(party.all_count(2) && party.clock_spread() <= TICK, "{:?}", party.clock_spread());
    assert!((party.room(1).now() - before).abs_diff(Duration::from_secs(12)) <= TICK);
}

#[test]
fn a_relayed_player_that_keeps_sending_repairs_still_asks_for_its_own() {
    for millis in (40..140).step_by(10) {
        let mut party = Party::empty();
        let paths = &mut party.sim.0.wires_mut().paths;
        let link = LinkConditions::default().delay(Duration::from_millis(millis));
        paths.set_all(Conditions { link, relayed: 1.0, ..paths.conditions() });
        // The second player takes no facts, and the first misses one that is published.
        party.sim.0.tampering.packet = Some(|at, _, packet| {
            !brings(packet, |it| matches!(it, Entry::Fact(_)))
                || at.host == 0 && at.now > 14 * SECOND
        });
        party.add_apart(2);
        party.pass(8.0);
        for player in [0, 1] {
            party.state(player, &player.to_string());
            party.pass(5.0);
        }
        assert_eq!(party.facts_of(0).len(), 2, "{millis} ms");
    }
}

#[test]
fn the_facts_of_one_who_gave_way_reach_an_old_friend_who_has_started_the_room_again() {
    let mut party = Party::of(2);
    let author = party.state(1, "fact");
    party.pass(1.0);
    party.sim.0.pause(0, 20 * SECOND, Freeze::Suspended);
    party.sim.crash(author);
    let identity = party.players.remove(1).identity;
    party.add(identity, Config::new("test"));
    party.pass(20.0);
    let waited = party.until("the fact is back", |party| !party.facts_of(1).is_empty());
    assert!(waited < 10.0, "{waited}");
}

#[test]
fn two_whose_clocks_a_suspend_has_parted_still_hear_each_other_through_a_helper() {
    let mut party = Party::of(3);
    party.split(&[0], &[1]);
    party.pass(5.0);
    // Its clock falls 4 s behind, and it has no reading to catch up by.
    party.sim.0.tampering.packet =
        Some(|at, _, packet| at.host != 1 || !matches!(packet, Packet::Pong(_)));
    party.sim.0.tampering.clock_error = |at| match at.host {
        1 => -((at.now.saturating_sub(15 * SECOND) / 5).min(4 * SECOND) as i64),
        _ => 0,
    };
    party.until("the clocks have parted", |party| party.clock_spread() > Duration::from_secs(3));
    party.pass(4.0);
    assert_eq!([0, 1].map(|player| party.departures(player)), [[], []]);
    assert!(party.lag(0, 1).unwrap() <= 15);
}

#[test]
fn in_a_crowd_one_player_who_can_forward_is_enough() {
    for helper in [2, 11, 29] {
        let mut party = Party::of(30);
        // Each of the others hears only one of the two.
        let (some, rest): (Vec<_>, Vec<_>) =
            (2..30).filter(|&it| it != helper).partition(|it| it % 2 == 0);
        party.split(&[0], &some);
        party.split(&[1], &rest);
        party.pass(8.0);
        party.players.iter_mut().for_each(|guest| guest.events.clear());
        party.split(&[0], &[1]);
        party.pass(7.0);
        assert_eq!([0, 1].map(|player| party.departures(player)), [[], []], "{helper}");
    }
}

#[test]
fn two_halves_that_slept_for_different_times_soon_have_one_clock() {
    for count in [2, 4] {
        let mut party = Party::of(count);
        for player in 0..count.into() {
            let freeze = if player % 2 == 0 { Freeze::Suspended } else { Freeze::Stopped };
            party.sim.0.pause(player, 30 * SECOND, freeze);
        }
        let before = party.room(1).now();
        party.pass(34.0);
        assert!(party.clock_spread() <= TICK, "{count}: {:?}", party.clock_spread());
        assert!((party.room(1).now() - before).abs_diff(Duration::from_secs(34)) <= TICK * 3);
    }
}

#[test]
fn a_round_trip_that_was_timed_across_a_sleep_neither_cuts_the_upload_nor_parts_the_clocks() {
    for ticks in 0..16 {
        let mut party = Party::empty();
        let paths = &mut party.sim.0.wires_mut().paths;
        let link = LinkConditions::default().delay(Duration::from_millis(150));
        paths.set_all(Conditions { link, relayed: 1.0, ..paths.conditions() });
        party.add_apart(2);
        party.pass(10.0 + ticks as f32 / 15.0);
        party.sim.0.pause(0, SECOND, Freeze::Suspended);
        for _ in 0..15 * TICKS_PER_SECOND {
            party.tick();
            assert_eq!(party.room(0).stats().upload_limit, None, "after {ticks} ticks");
        }
        assert!(party.clock_spread() <= TICK, "after {ticks} ticks");
    }
}

#[test]
fn a_player_is_not_reaped_while_a_slow_helper_is_still_being_asked() {
    let mut party = Party::of(3);
    let slow = LinkConditions::default().delay(Duration::from_millis(450));
    for [from, to] in [[0, 2], [2, 0], [1, 2], [2, 1]] {
        party.sim.set_link(party.id(from), party.id(to), slow);
    }
    party.pass(10.0);
    party.split(&[0], &[1]);
    party.pass(8.0);
    assert_eq!([0, 1].map(|player| party.departures(player)), [[], []]);
}

#[test]
fn a_clock_that_sleeps_while_it_is_outvoted_does_not_go_back_to_an_old_reading() {
    let mut party = Party::empty();
    party.add_apart(1);
    party.pass(10.0);
    party.add_apart(3);
    party.pass(8.0);
    party.sim.heal();
    party.until("they meet", |party| party.all_count(4));
    party.pass(3.0);
    party.sim.0.pause(0, 6 * SECOND, Freeze::Suspended);
    party.split(&[0], &[1, 2, 3]);
    party.pass(12.0);
    let behind = party.room(1).now() - party.room(0).now();
    assert_eq!(behind, Duration::ZERO);
}

#[test]
fn a_starved_player_stops_waiting_for_one_who_is_known_to_have_gone() {
    for sign in ["its helpers have dropped it", "it runs again", "its link has ended"] {
        let mut party = Party::of(8);
        party.sim.0.tampering.packet = Some(match sign {
            "its helpers have dropped it" => |_, _, packet| !matches!(packet, Packet::Reap(_)),
            _ => |_, _, packet| {
                !matches!(packet, Packet::Reap(_) | Packet::Quit(_) | Packet::Gone(_))
            },
        });
        let until = party.sim.0.now() + 60 * SECOND;
        party.sim.0.wires_mut().set_shortage(3, Shortage::CpuShare(0.007), until);
        party.pass(4.0);
        let Guest { room, identity, .. } = party.players.remove(7);
        let friend = room.me();
        if sign != "its link has ended" {
            party.sim.crash(friend);
        }
        drop(room);
        if sign == "it runs again" {
            party.add(identity, Config::new("test"));
            party.split(&[3], &[7]);
        }
        let waited = party.until("it is dropped", |party| !party.departures(3).is_empty());
        assert_eq!(party.departures(3), [(friend, Departure::Timeout)], "{sign}");
        // It reads everything seconds late. With no sign, it would wait for 25 s or more.
        assert!(waited < 16.0, "{sign}: {waited}");
    }
}

#[test]
fn a_player_who_is_seeing_its_last_messages_out_makes_nobody_rejoin() {
    let mut party = Party::of(3);
    let (leaver, cut_off) = (party.id(0), party.id(2));
    party.sim.0.tampering.packet =
        Some(|_, _, packet| !matches!(packet, Packet::Ack(_) | Packet::Reap(_)));
    party.split(&[2], &[0, 1]);
    party.pass(2.0);
    party.room(0).broadcast("text", &()).unwrap();
    party.players.remove(0);
    party.pass(2.0);
    party.sim.heal();
    party.pass(6.0);
    assert_eq!(party.departures(0), [(leaver, Departure::Quit)]);
    assert_eq!((party.id(1), party.count(1, &Event::Rejoined)), (cut_off, 0));
}

#[test]
fn a_player_who_loses_all_its_links_but_one_at_once_hears_everyone_through_that_one() {
    let mut party = Party::of(30);
    party.sim.set_all_links(LinkConditions::default().delay(Duration::from_millis(200)).loss(0.02));
    party.pass(5.0);
    party.split(&[0], &Vec::from_iter(2..30));
    party.pass(8.0);
    let is_loss = |event: &&Event| matches!(event, Event::Left { .. });
    assert_eq!(party.players[0].events.iter().filter(is_loss).count(), 0);
}
