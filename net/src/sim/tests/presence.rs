//! Meeting, leaving, reaping, and finding each other again.

use std::time::Duration;

use super::Party;
use crate::{Config, Departure, Event, Notice, Pose, Room, Route};

#[test]
fn a_quit_is_seen_at_once_and_its_slot_is_reused() {
    let mut party = Party::of(4);
    let gone = party.id(1);
    let slots = |party: &Party| -> Vec<_> {
        party.players[0].room.players().map(|p| (p.slot(), p.id())).collect()
    };
    let before = slots(&party);
    party.players.remove(1);
    assert!(party.until("the quit is seen", |party| party.all_count(3)) <= 0.1);
    assert_eq!(party.departures(0), [(gone, Departure::Quit)]);

    let newcomer = party.add_stranger(Config::new("test"));
    party.until("the newcomer is seen", |party| party.all_count(4));
    let reused =
        before.iter().map(|&(slot, id)| (slot, if id == gone { party.id(newcomer) } else { id }));
    assert_eq!(slots(&party), reused.collect::<Vec<_>>());
}

#[test]
fn next_lowest_id_reaps_a_dead_vip_once() {
    let mut party = Party::of(5);
    let dead = party.id(0);
    party.sim.crash(dead);
    let faded =
        party.until("it fades", |party| party.players[2].room.players().any(|p| p.is_faded()));
    let dropped = faded + party.until("it is dropped", |party| party.all_count(4));
    assert!((1.45..1.7).contains(&faded) && (2.95..3.3).contains(&dropped), "{faded} {dropped}");
    party.pass(5.0);
    for player in 1..5 {
        assert_eq!(party.players[player].room.vip(), party.id(1));
        assert_eq!(party.departures(player), [(dead, Departure::Reaped)]);
        assert_eq!(party.count(player, &Event::Reaped(dead)), usize::from(player == 1));
    }
}

#[test]
fn a_player_that_loses_everyone_at_once_reaps_nobody_and_times_them_out() {
    let mut party = Party::of(3);
    party.split(&[0], &[1, 2]);
    let waited = party.until("it is alone", |party| party.players[0].room.roster().len() == 1);
    assert!((4.95..5.3).contains(&waited), "{waited}");
    assert_eq!(party.departures(0), [1, 2].map(|player| (party.id(player), Departure::Timeout)));
}

#[test]
fn a_restart_under_the_same_key_is_seen_at_once() {
    let mut party = Party::of(3);
    party.sim.crash(party.id(2));
    let identity = party.players.remove(2).identity;
    party.pass(0.3);
    let back = party.add(identity, Config::new("test"));
    let is_new_life = |party: &Party| {
        party
            .running()
            .all(|guest| guest.room.players().all(|p| p.id() != party.id(back) || p.pose().x < 100))
    };
    assert!(
        party.until("the new life is seen", |party| is_new_life(party) && party.all_count(3)) < 1.5
    );
}

#[test]
fn two_players_with_no_link_meet_through_a_third() {
    let mut party = Party::of(3);
    party.split(&[0], &[2]);
    party.pass(20.0);
    assert!(party.all_count(3) && (0..3).all(|player| party.departures(player).is_empty()));
    assert_eq!(party.count(0, &Event::Route(party.id(2), Route::Gossip)), 1);
    let shown = party.players[0].room.players().find(|player| player.id() == party.id(2)).unwrap();
    assert!(party.players[2].x - shown.pose().x < 8);

    party.sim.heal();
    party.until("they link again", |party| {
        party.count(0, &Event::Route(party.id(2), Route::Direct)) == 1
    });
}

#[test]
fn a_newcomer_that_can_reach_only_one_player_sees_the_whole_room() {
    let mut party = Party::of(4);
    let newcomer = party.add_stranger(Config::new("test"));
    party.split(&[newcomer], &[1, 2, 3]);
    assert!(party.until("all see all", |party| party.all_count(5)) < 3.0);
}

#[test]
fn a_half_deaf_vip_removes_nobody_that_the_others_hear() {
    let mut party = Party::of(4);
    for player in [1, 2, 3] {
        party.sim.cut(party.id(player), party.id(0));
    }
    party.pass(10.0);
    for player in [1, 2, 3] {
        assert!(party.departures(player).iter().all(|(id, _)| *id == party.id(0)));
    }
}

#[test]
fn the_halves_of_a_split_room_play_on_and_merge() {
    let mut party = Party::of(6);
    party.split(&[0, 1, 2], &[3, 4, 5]);
    party.pass(10.0);
    assert!(party.all_count(3));
    assert_eq!(party.players[5].room.vip(), party.id(3));
    party.sim.heal();
    assert!(party.until("they merge", |party| party.all_count(6)) < 3.0);
    assert!(party.running().all(|guest| guest.room.vip() == party.id(0)));
}

#[test]
fn a_frozen_vip_reaps_nobody_on_waking_and_rejoins() {
    let mut party = Party::of(3);
    party.sim.pause(party.id(0), Duration::from_secs(10));
    party.pass(9.9);
    assert!(party.all_count(2));
    party.pass(8.0);
    assert!(party.all_count(3));
    assert_eq!(party.departures(0), []);
    assert_eq!(party.count(0, &Event::Rejoined), 1);
}

#[test]
fn a_game_that_stops_recording_stays_in_the_room_on_its_last_spot() {
    let mut party = Party::empty();
    let mut idle = party.sim.join::<()>(Config::new("test").frames_per_buffer(4));
    party.add_stranger(Config::new("test"));
    for x in 0..62 {
        idle.record(Pose::at(x, 0), &()).unwrap();
        party.tick();
    }
    party.pass(20.0);
    let shown = party.players[0].room.players().next().unwrap();
    assert_eq!((shown.pose(), shown.is_faded()), (Pose::at(61, 0), false));
}

#[test]
fn only_the_same_secret_and_edition_meet_and_the_rest_are_told_why() {
    let private = || Config::new("test").secret("open sesame");
    for (other, notice) in [
        (private().secret("open barley"), Notice::OtherSecret),
        (Config::new("test"), Notice::OtherSecret),
        (private().edition("another map"), Notice::OtherEdition),
    ] {
        let mut party = Party::empty();
        for config in [private(), private(), other] {
            party.add_stranger(config);
        }
        party.pass(10.0);
        let heads: Vec<_> = party.running().map(|guest| guest.room.roster().len()).collect();
        assert_eq!(heads, [2, 2, 1]);
        assert_eq!(party.count(2, &Event::Notice(notice)), 1);
        assert_eq!(party.players[2].room.stats().buffers_received, 0);
    }
}

#[test]
fn in_a_large_room_neighbours_come_at_full_rate_and_the_rest_once_a_second() {
    let mut sim = super::Sim::new(3);
    let mut rooms: Vec<_> =
        (0..30).map(|_| sim.join::<()>(Config::new("test").view(560, 350))).collect();
    let neighbour = rooms[1].me();
    let mut frames = std::collections::BTreeMap::new();
    for tick in 0..30 * 18 {
        for (index, room) in rooms.iter_mut().enumerate() {
            room.record(Pose::at(index as i32 / 2 * 2000, tick % 40), &()).unwrap();
        }
        sim.step();
        for player in rooms[0].players().filter(|_| tick >= 30 * 10) {
            assert!(!player.is_faded());
            *frames.entry(player.id()).or_insert(0) += player.played().len();
        }
    }
    assert_eq!(frames.remove(&neighbour), Some(240));
    assert!(
        frames.len() == 28 && frames.values().all(|count| (28..=32).contains(count)),
        "{frames:?}"
    );
}

#[test]
fn nobody_pops_in_at_the_edge_of_the_view_or_churns_by_pacing_there() {
    let mut sim = super::Sim::new(4);
    let mut rooms: Vec<_> =
        (0..30).map(|_| sim.join::<()>(Config::new("test").view(560, 350))).collect();
    // Pairs meet head on, each pair at a speed and a time of its own, and then pace at the edge.
    let pose = |index: usize, tick: i32| {
        let (pair, side) = (index as i32 / 2, index as i32 % 2 * 2 - 1);
        let from_middle = (1000 - (tick - 300 - pair * 7).max(0) * (2 + pair)).max(125 + tick % 30);
        Pose::at(side * from_middle, pair * 2000)
    };
    let (mut last_shown, mut in_view) = ([0; 30], 0);
    for tick in 0..30 * 30 {
        for (index, room) in rooms.iter_mut().enumerate() {
            let own = pose(index, tick);
            room.record(own, &()).unwrap();
            assert!(tick < 300 || !room.hears_all_at_full_rate());
            let partner = room.players().filter(|player| player.pose().y == own.y);
            for frame in partner.flat_map(|player| player.played()) {
                let before = std::mem::replace(&mut last_shown[index], frame.tick.0);
                if own.x.abs_diff(frame.pose.x) <= 280 {
                    assert_eq!(frame.tick.0, before + 1, "player {index} at tick {tick}");
                    in_view += 1;
                }
            }
        }
        sim.step();
    }
    assert!(in_view > 30 * 100, "{in_view}");
}

#[test]
fn a_newcomer_sees_a_still_room_at_once_without_waking_it() {
    let mut sim = super::Sim::new(5);
    let mut rooms: Vec<Room> = (0..20).map(|_| sim.join(Config::new("test"))).collect();
    // Half of the newcomer's dials wait for the other end to try first, and then it needs two full buffers.
    let stand = |sim: &mut super::Sim, rooms: &mut [Room]| {
        let before = rooms[0].stats().buffers_received;
        for _ in 0..48 {
            rooms.iter_mut().for_each(|room| drop(room.record(Pose::at(0, 0), &())));
            sim.step();
        }
        rooms[0].stats().buffers_received - before
    };
    let at_rest = (0..10).map(|_| stand(&mut sim, &mut rooms)).skip(5).max().unwrap();
    rooms.push(sim.join(Config::new("test")));
    let at_arrival = stand(&mut sim, &mut rooms);
    assert_eq!(rooms[20].players().count(), 20);
    assert!(at_arrival < 2 * at_rest, "{at_arrival} buffers, after {at_rest}");
}

#[test]
fn in_a_crowd_a_late_heartbeat_is_waited_for_but_a_cut_link_is_bridged() {
    let mut party = Party::of(20);
    let (from, to) = (party.id(5), party.id(9));
    party.sim.cut(from, to);
    let is_bridged = |party: &Party| party.count(9, &Event::Route(from, Route::Gossip)) == 1;
    let waited = party.until("it is carried", is_bridged);
    assert!((1.85..2.5).contains(&waited), "{waited}");
    party.pass(12.0);
    assert!((0..20).all(|player| party.departures(player).is_empty()));
}

#[test]
fn a_newcomer_that_is_cut_from_the_oldest_player_alone_meets_everyone() {
    let mut party = Party::of(3);
    let newcomer = party.add_stranger(Config::new("test"));
    party.split(&[newcomer], &[0]);
    party.until("all see all", |party| party.all_count(4));
}

#[test]
fn an_idle_game_that_narrows_its_channels_still_hears_everyone() {
    let mut sim = super::Sim::new(3);
    let config = Config::new("test").view(560, 350);
    let mut idle = sim.join::<()>(config.clone());
    let mut others: Vec<_> = (0..10).map(|_| sim.join::<()>(config.clone())).collect();
    for tick in 0..30 * 20 {
        match tick {
            ..60 => drop(idle.record(Pose::at(0, 0), &())),
            90 => others.extend((0..15).map(|_| sim.join(config.clone()))),
            _ => {}
        }
        // Together, so that none of them narrows, and far from the idle one.
        others.iter_mut().for_each(|room| drop(room.record(Pose::at(9000, 0), &())));
        sim.step();
        assert!(idle.roster().iter().all(|member| !member.is_faded), "at tick {tick}");
    }
    assert!(!idle.hears_all_at_full_rate());
}

#[test]
fn a_stall_of_the_network_is_noticed_although_the_game_ticks_on() {
    let mut party = Party::of(2);
    let vip = &party.sim.0.hosts()[0];
    let mut now = party.sim.0.now();
    for _ in 0..120 {
        now += super::super::micros(crate::TICK);
        vip.set_clock(now);
        party.players[0].room.record(Pose::at(0, 0), &()).unwrap();
    }
    let own_time = vip.set_clock(now);
    vip.peer().wake(own_time);
    assert_eq!(party.room(0).events(), []);
}
