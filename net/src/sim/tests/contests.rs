//! Objects again: what nobody contested stands, and whoever loses a contest is told.

use std::time::Duration;

use super::objects::BALL;
use super::{Party, brings};
use crate::proto::wire::Entry;
use crate::sim::SECOND;
use crate::sim::host::Freeze;
use crate::{Config, Event, LinkConditions, Overturned, Refused};

const GAPS: [f32; 4] = [0.7, 1.7, 4.0, 100.0];

impl Party {
    /// How often each player has been told that a change of its own was lost.
    fn losses(&self) -> Vec<usize> {
        let is_loss =
            |event: &&Event| matches!(event, Event::Overturned(Overturned::Object { .. }));
        self.players.iter().map(|guest| guest.events.iter().filter(is_loss).count()).collect()
    }

    fn pick_up(&self, player: usize) {
        self.balls(player).take(BALL).and_then(|()| self.balls(player).despawn(BALL)).unwrap();
    }

    fn has_no_balls(&self) -> bool {
        (0..self.players.len()).all(|player| self.balls(player).iter().count() == 0)
    }

    fn heal_after(&mut self, gap: f32) {
        self.roll(gap);
        self.sim.heal();
        self.roll(20.0);
    }
}

#[test]
fn of_two_who_pick_one_item_up_the_later_is_told() {
    for (first, second, told) in [(1, 2, [0, 0, 1]), (2, 1, [0, 1, 0])] {
        let mut party = Party::with_ball(3, 0, [0.0, 0.0]);
        party.pick_up(first);
        party.tick();
        party.pick_up(second);
        party.roll(3.0);
        assert!(party.has_no_balls());
        assert_eq!(party.losses(), told);
    }
}

#[test]
fn only_the_loser_of_two_takes_is_told_and_not_one_who_is_simply_taken_from() {
    let mut party = Party::with_ball(6, 0, [0.0, 1.0]);
    for player in (0..6).cycle().take(15) {
        party.kick(player, 2.0);
        party.roll(0.3);
    }
    party.kick(4, 3.0);
    party.tick();
    party.kick(3, 4.0);
    party.roll(1.0);
    assert_eq!((party.verdict(), party.losses()), ((4, 3.0), vec![0, 0, 0, 1, 0, 0]));
}

#[test]
fn what_an_owner_did_while_it_was_cut_off_stands() {
    for gap in GAPS {
        let mut party = Party::far_apart(4);
        let [sword, potion, chest, stone] =
            [(); 4].map(|()| party.balls(1).spawn(&[0.0, 0.0]).unwrap());
        party.balls(1).lock(sword, true).unwrap();
        party.roll(2.0);
        party.split(&[1], &[0, 2, 3]);
        party.balls(1).despawn(potion).unwrap();
        party.balls(1).set(chest, &[7.0, 0.0]).unwrap();
        party.heal_after(gap);
        for player in 0..4 {
            let seen = [sword, potion, chest, stone]
                .map(|id| party.balls(player).get(id).map(|it| (it.owner, it.state[0])));
            let ours = |place| Some((Some(party.id(1)), place));
            assert_eq!(seen, [ours(0.0), None, ours(7.0), ours(0.0)], "{gap}");
        }
        assert_eq!(party.balls(0).take(sword), Err(Refused::Taken(party.id(1))));
        assert_eq!(party.losses(), [0; 4]);
    }
}

#[test]
fn what_a_minority_did_to_the_rooms_untouched_things_stands() {
    for gap in GAPS {
        let mut party = Party::with_ball(5, 0, [0.0, 0.0]);
        let crate_ = party.balls(0).spawn(&[0.0, 0.0]).unwrap();
        party.roll(1.0);
        party.split(&[3, 4], &[0, 1, 2]);
        party.roll(gap);
        party.pick_up(3);
        party.balls(4).take(crate_).and_then(|()| party.balls(4).set(crate_, &[7.0, 0.0])).unwrap();
        party.heal_after(0.5);
        let seen = Vec::from_iter(party.balls(0).iter().map(|it| (it.id, it.owner, it.state)));
        assert_eq!(
            (seen, party.losses()),
            (vec![(crate_, Some(party.id(4)), [7.0, 0.0])], vec![0; 5]),
            "{gap}"
        );
    }
}

#[test]
fn a_monster_that_its_owner_killed_stays_dead_though_an_heir_kept_it_moving() {
    for (gap, players) in GAPS.into_iter().flat_map(|gap| [(gap, 2), (gap, 4)]) {
        let mut party = Party::with_ball(players, 1, [0.0, 1.0]);
        party.split(&[1], &[0, 2, 3][..players as usize - 1]);
        party.roll(gap);
        party.balls(1).despawn(BALL).unwrap();
        party.heal_after(0.5);
        assert!(party.has_no_balls() && party.losses()[1] == 0, "{gap} {players}");
    }
}

#[test]
fn a_player_whose_move_or_despawn_loses_to_the_rooms_kick_is_told() {
    for despawns in [false, true] {
        let mut party = Party::with_ball(3, 0, [0.0, 0.0]);
        party.split(&[0], &[1, 2]);
        party.roll(6.0);
        if despawns { party.balls(0).despawn(BALL) } else { party.balls(0).set(BALL, &[5.0, 0.0]) }
            .unwrap();
        party.kick(2, 1.0);
        party.heal_after(1.0);
        assert_eq!((party.verdict(), party.losses()), ((2, 1.0), vec![1, 0, 0]));
    }
}

#[test]
fn a_player_who_restarts_has_its_things_back() {
    let mut party = Party::with_ball(3, 2, [0.0, 0.0]);
    party.balls(2).lock(BALL, true).unwrap();
    party.roll(0.5);
    let identity = party.players.remove(2).identity;
    party.roll(5.0);
    assert_eq!(party.verdict().0, 0);
    party.add(identity, Config::new("test"));
    party.roll(3.0);
    assert_eq!(
        (party.verdict().0, party.balls(0).take(BALL)),
        (2, Err(Refused::Taken(party.id(2))))
    );
}

#[test]
fn a_player_who_steps_its_clock_back_keeps_its_objects_and_its_despawns() {
    let mut party = Party::with_ball(2, 0, [0.0, 1.0]);
    let gone = party.balls(0).spawn(&[0.0, 0.0]).unwrap();
    party.roll(30.0);
    party.balls(0).despawn(gone).unwrap();
    party.add_apart(3);
    party.heal_after(8.0);
    assert_eq!([0, 1].map(|player| party.count(player, &Event::Rejoined)), [1; 2]);
    assert_eq!((party.verdict().1, party.balls(4).iter().count()), (1.0, 1));
    assert!(party.balls(4).blended(BALL).unwrap()[0] > 30.0 * 55.0);
}

#[test]
fn a_pick_up_stands_when_its_player_then_steps_back_to_the_clock_of_those_who_slept() {
    for has_rival in [false, true] {
        let mut party = Party::with_ball(4, 0, [0.0, 0.0]);
        (0..3).for_each(|sleeper| party.sim.0.pause(sleeper, 10 * SECOND, Freeze::Suspended));
        party.roll(10.5);
        party.sim.0.tampering.packet =
            Some(|_, _, packet| !brings(packet, |it| matches!(it, Entry::Despawn(_))));
        party.pick_up(3);
        has_rival.then(|| party.pick_up(1));
        party.roll(15.0);
        assert!(party.room(3).now() - party.room(0).now() < Duration::from_secs(1));
        party.sim.0.tampering.packet = None;
        party.roll(5.0);
        assert!(party.has_no_balls());
        assert_eq!(party.losses().iter().sum::<usize>(), usize::from(has_rival));
    }
}

/// The last of four has the ball, and its clock is three seconds ahead since the others have slept.
fn with_owner_ahead() -> Party {
    let mut party = Party::with_ball(4, 3, [0.0, 1.0]);
    (0..3).for_each(|sleeper| party.sim.0.pause(sleeper, 3 * SECOND, Freeze::Suspended));
    party
}

#[test]
fn a_ball_that_stops_just_after_its_owners_clock_went_back_lies_in_one_place() {
    let mut party = with_owner_ahead();
    for place in 0..600_u16 {
        party.balls(3).set(BALL, &[place.into(), 0.0]).unwrap();
        party.tick();
        if party.count(3, &Event::Rejoined) == 1 {
            break;
        }
    }
    assert_eq!(party.count(3, &Event::Rejoined), 1);
    party.balls(3).set(BALL, &[-7.0, 0.0]).unwrap();
    party.pass(5.0);
    let places = [0, 1, 2, 3].map(|player| party.balls(player).get(BALL).unwrap().state[0]);
    assert_eq!((places, party.losses()), ([-7.0; 4], vec![0; 4]));
}

#[test]
fn a_pick_up_that_has_won_does_not_lose_at_home_when_the_clock_goes_back() {
    let mut party = with_owner_ahead();
    party.roll(6.0);
    // The owner hears of no rival until it has stepped back, and only its rival hears of it.
    party.sim.0.tampering.packet =
        Some(|at, _, packet| at.host == 1 || !brings(packet, |it| matches!(it, Entry::Despawn(_))));
    party.balls(3).teleport(BALL, &[0.0, 0.0]).unwrap();
    party.pick_up(3);
    party.pick_up(1);
    party.pick_up(2);
    party.until("the owner steps back", |party| party.count(3, &Event::Rejoined) == 1);
    party.sim.0.tampering.packet =
        Some(|at, _, packet| at.host == 3 || !brings(packet, |it| matches!(it, Entry::Despawn(_))));
    party.sim.cut(party.id(1), party.id(3));
    party.roll(1.0);
    party.sim.0.tampering.packet = None;
    party.heal_after(0.0);
    assert!(party.has_no_balls());
    assert_eq!(party.losses()[1..], [1, 1, 0]);
}

#[test]
fn a_monster_moves_on_when_its_owner_stalls_and_a_watcher_inherits_nothing() {
    let mut party = Party::with_ball(3, 1, [0.0, 1.0]);
    let stone = party.balls(1).spawn(&[0.0, 0.0]).unwrap();
    let before = party.balls(1).get(BALL).unwrap().state[0];
    for _ in 0..300 {
        party.players[0].room.watch_objects::<[f32; 2]>("balls").unwrap();
        let balls = party.balls(2);
        if let Some(ball) = balls.get(BALL).filter(|it| it.owner == Some(party.id(2))) {
            balls.set(BALL, &[ball.state[0] + 1.0, 1.0]).unwrap();
        }
        party.tick();
    }
    assert!(party.balls(2).get(BALL).unwrap().state[0] - before > 255.0);
    assert_eq!(party.balls(1).set(stone, &[1.0, 0.0]), Ok(()));
    party.roll(1.0);
    assert_eq!((party.verdict().0, party.losses()), (2, vec![0; 3]));
}

#[test]
fn sets_close_and_the_objects_of_one_pass_on() {
    let mut party = Party::with_ball(2, 0, [0.0, 1.0]);
    party.room(0).close_objects("balls");
    for name in (0..40).map(|number| number.to_string()) {
        party.room(0).objects(&name).unwrap().spawn(&1).unwrap();
        party.room(0).motion(&name).unwrap().set(&1.0).unwrap();
        party.room(0).close_objects(&name);
        party.room(0).close_motion(&name);
        party.balls(1);
        party.tick();
    }
    assert_eq!(party.balls(1).get(BALL).unwrap().owner, Some(party.id(1)));
    party.roll(2.0);
    assert_eq!((party.verdict(), party.room(1).stats().dropped), ((1, 1.0), 0));
}

/// The saves and the goals of five minutes, where each paddle misses every so many balls.
fn pong(misses_every: u32) -> (u32, u32) {
    const SPEED: f32 = 400.0;
    let mut party = Party::with_ball(2, 0, [0.0, 0.0]);
    party.sim.set_all_links(LinkConditions::default().delay(Duration::from_millis(50)).loss(0.02));
    party.balls(0).set(BALL, &[0.0, SPEED]).unwrap();
    let (mut saves, mut goals) = (0, 0);
    for _ in 0..60 * 300 {
        for (player, side) in [(0, -1.0), (1, 1.0)] {
            let balls = party.balls(player);
            let (ball, seen) = (balls.get(BALL).unwrap(), balls.blended(BALL).unwrap());
            let ([place, speed], misses) = (ball.state, (saves + goals + 1) % misses_every == 0);
            if !misses
                && speed * side > 0.0
                && seen[1] * side > 0.0
                && (380.0..420.0).contains(&(seen[0] * side))
            {
                saves += 1;
                balls.take(BALL).and_then(|()| balls.set(BALL, &[seen[0], -speed])).unwrap();
            } else if balls.settled(BALL).is_some_and(|[place, _]| place.abs() > 420.0) {
                goals += 1;
                balls.teleport(BALL, &[0.0, -speed]).unwrap();
            } else if ball.owner == Some(party.id(player)) {
                balls.set(BALL, &[place + speed / 60.0, speed]).unwrap();
            }
        }
        party.sim.advance(Duration::from_micros(16_667));
    }
    (saves, goals)
}

#[test]
fn a_goal_that_is_judged_by_the_settled_state_was_never_saved() {
    let (saves, goals) = pong(u32::MAX);
    assert!(saves > 140 && goals == 0, "{saves} {goals}");
    let (saves, goals) = pong(4);
    assert!(goals > 30 && goals == (saves + goals) / 4, "{saves} {goals}");
}
