//! The controls that a game has over the network, and what each does to a room.

use std::time::Duration;

use super::Party;
use crate::sim::{Bot, Phase, Scenario};
use crate::{Departure, Event, LinkConditions, PlayerId, Pose, Room, Route, TICK};

fn near() -> LinkConditions {
    LinkConditions::default().delay(Duration::from_millis(20))
}

impl Party {
    /// The seconds that 40 kB of messages take from player 0 to all of `readers`.
    fn transfer(&mut self, readers: &[usize]) -> f32 {
        for &reader in readers {
            let to = self.id(reader);
            self.players[reader].events.clear();
            (0..10).for_each(|_| self.room(0).send(to, "text", &"x".repeat(4000)).unwrap());
        }
        let is_message = |event: &&Event| matches!(event, Event::Message(_));
        self.until("all is read", |party| {
            readers
                .iter()
                .all(|&at| party.players[at].events.iter().filter(is_message).count() == 10)
        })
    }
}

#[test]
fn delay_jitter_and_loss_each_hold_back_one_direction_of_one_link() {
    let long = Duration::from_millis(200);
    for poor in [near().delay(long), near().jitter(long), near().loss(0.4)] {
        let mut party = Party::of(3);
        party.sim.set_link(party.id(0), party.id(1), poor);
        party.pass(10.0);
        let lags =
            [(1, 0), (0, 1), (2, 0)].map(|(observer, player)| party.lag(observer, player).unwrap());
        assert!(lags[0] >= 4 && lags[1].max(lags[2]) <= 2, "{poor:?}: {lags:?}");
        party.sim.set_all_links(near());
        party.until("the link is as it was", |party| party.lag(1, 0).unwrap() <= 2);
    }
}

#[test]
fn a_links_rate_is_its_own_and_an_uplinks_is_shared() {
    let mut party = Party::of(3);
    let sender = party.id(0);
    assert!(party.transfer(&[1, 2]) < 0.1);
    for reader in [1, 2] {
        party.sim.set_link(sender, party.id(reader), near().rate_kbit(2000));
    }
    let apart = party.transfer(&[1, 2]);
    party.sim.set_all_links(near());
    party.sim.set_uplink_kbit(sender, Some(2000));
    let shared = party.transfer(&[1, 2]);
    assert!((0.16..0.3).contains(&apart) && (0.32..1.0).contains(&shared), "{apart} {shared}");
}

#[test]
fn conditions_that_make_no_sense_are_brought_into_range() {
    let mut party = Party::of(2);
    party.sim.set_all_links(near().loss(f64::NAN));
    party.pass(6.0);
    assert!(party.all_count(2));
    party.sim.set_all_links(near().delay(Duration::MAX).jitter(Duration::MAX).rate_kbit(0));
    party.sim.set_uplink_kbit(party.id(0), Some(0));
    party.until("they lose each other", |party| party.all_count(1));
}

#[test]
fn advancing_runs_the_network_for_just_that_long() {
    let mut party = Party::of(3);
    let (before, dead) = (party.room(0).now(), party.id(2));
    party.sim.crash(dead);
    party.sim.advance(Duration::from_secs(90));
    assert!((party.room(0).now() - before).abs_diff(Duration::from_secs(90)) < 4 * TICK);
    party.tick();
    assert_eq!(party.departures(0), [(dead, Departure::Reaped)]);
}

#[test]
fn a_goodbye_is_sent_again_for_a_moment_but_not_after_the_close() {
    for (outage, reason) in [(20, Departure::Quit), (150, Departure::Reaped)] {
        let mut party = Party::of(2);
        let leaver = party.id(1);
        party.sim.set_link(leaver, party.id(0), near().loss(1.0));
        party.players.pop();
        party.sim.advance(Duration::from_millis(outage));
        party.sim.set_all_links(near());
        party.pass(6.0);
        assert_eq!(party.departures(0), [(leaver, reason)]);
    }
}

/// Stands still, and notes who has gone, and when.
struct Witness {
    number: usize,
    ticks: u32,
    departures: Vec<(PlayerId, u32)>,
}

impl Bot for Witness {
    type State = ();

    fn tick(&mut self, _: &mut Room, events: &[Event], _: Phase) -> (Pose, ()) {
        self.ticks += 1;
        for event in events {
            if let Event::Left { id, .. } = event {
                self.departures.push((*id, self.ticks));
            }
        }
        (Pose::at(0, 0), ())
    }
}

fn witnesses(scenario: Scenario) -> Vec<(Witness, Room)> {
    let mut numbers = 0..;
    let outcome = scenario.play(|_| Witness {
        number: numbers.next().unwrap(),
        ticks: 0,
        departures: Vec::new(),
    });
    assert!(outcome.report.ok, "{:#?}", outcome.report.violations);
    outcome.survivors
}

#[test]
fn a_scenario_crashes_the_chosen_players_at_the_chosen_times() {
    let [soon, later] = [1, 11].map(Duration::from_secs);
    let scenario = Scenario::new(1).peers(4).seconds(12);
    let survivors = witnesses(scenario.crash(2, soon).crash(0, later).crash(99, Duration::MAX));
    assert_eq!(survivors.iter().map(|(bot, _)| bot.number).collect::<Vec<_>>(), [1, 3]);
    let [(_, first), (_, second)] = survivors[0].0.departures[..] else { panic!() };
    assert!((270..330).contains(&(second - first)), "{first} {second}");
}

#[test]
fn relayed_links_are_reported_so_and_take_longer() {
    let scenario = Scenario::new(1).seconds(5);
    for (share, expected) in [(0.001, 0..=0), (0.5, 16..=40), (1.0, 56..=56)] {
        let rosters = witnesses(scenario.clone().relayed(share));
        let members = rosters.iter().flat_map(|(_, room)| room.roster());
        let relayed = members.filter(|member| member.route == Some(Route::Relay)).count();
        assert!(expected.contains(&relayed), "{share}: {relayed}");
    }
    let [direct, relayed] = [0.0, 1.0].map(|share| scenario.clone().relayed(share).run(|_| {}));
    assert!(relayed.delay_p50 >= direct.delay_p50 + TICK, "{direct:?} {relayed:?}");
    assert!(relayed.upload_mean > direct.upload_mean * 1.1);
}
