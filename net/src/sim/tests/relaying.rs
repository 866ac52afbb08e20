//! Homes that can't reach each other, and the reachable players who pass their play along.

use std::time::Duration;

use super::Party;
use crate::{Config, Event, LinkConditions, Notice, Route};

impl Party {
    /// Only the first `reachable` players have links to the rest.
    fn of_strict_homes(count: u8, reachable: usize) -> Self {
        let mut party = Self::of(count);
        for home in reachable..count.into() {
            party.split(&[home], &Vec::from_iter(reachable..home));
        }
        party.pass(10.0);
        party
    }

    fn has_lost_anyone(&self) -> bool {
        (0..self.players.len()).any(|player| !self.departures(player).is_empty())
    }
}

#[test]
fn a_helper_on_a_thin_line_keeps_its_own_play_smooth_and_the_room_whole() {
    let mut party = Party::of_strict_homes(6, 1);
    party.sim.set_uplink_kbit(party.id(0), Some(512));
    party.pass(15.0);
    let (mut of_helper, mut of_others) = (Vec::new(), Vec::new());
    for _ in 0..600 {
        party.tick();
        of_helper.extend((1..6).map(|observer| party.lag(observer, 0).unwrap()));
        of_others.extend((2..6).map(|observer| party.lag(observer, 1).unwrap()));
    }
    let [of_helper, of_others] = [of_helper, of_others].map(|mut lags| {
        lags.sort();
        lags[lags.len() * 95 / 100]
    });
    println!(
        "95% of the time, the helper is {of_helper} ticks late at most, and others {of_others}"
    );
    assert!(of_helper <= 6 && of_others <= 15);
    assert!(!party.has_lost_anyone());
}

#[test]
fn another_helper_takes_over_when_one_crashes() {
    for helper in [0, 1] {
        let mut party = Party::of_strict_homes(4, 2);
        let (far, gone) = (party.id(3), party.id(helper));
        party.sim.crash(gone);
        party.pass(10.0);
        let route = party.room(2).roster().into_iter().find(|it| it.id == far).unwrap().route;
        assert!(route == Some(Route::Gossip) && party.lag(2, 3).unwrap() <= 10);
        assert_eq!(Vec::from_iter(party.departures(2).into_iter().map(|(id, _)| id)), [gone]);
    }
}

#[test]
fn another_helper_takes_over_when_one_brings_only_old_packets() {
    for helper in [0, 1] {
        let mut party = Party::of_strict_homes(4, 2);
        // A queue grows on the way to it, so that what it passes on is ever older.
        for step in 1..=40 {
            let slow = LinkConditions::default().delay(Duration::from_millis(150 * step));
            party.sim.set_link(party.id(3), party.id(helper), slow);
            party.pass(0.25);
        }
        assert_eq!(party.departures(2), [], "{helper}");
        assert!(party.lag(2, 3).unwrap() <= 30, "{helper}");
    }
}

#[test]
fn players_whose_only_helper_has_gone_are_told_until_another_comes() {
    for crashes in [false, true] {
        let mut party = Party::of_strict_homes(3, 1);
        if crashes {
            party.sim.crash(party.id(0));
        } else {
            party.players[0].room = party.sim.join(Config::new("elsewhere"));
        }
        party.pass(20.0);
        for player in [1, 2] {
            assert_eq!(party.room(player).roster().len(), 1);
            assert_eq!(party.room(player).notices(), [Notice::HelperGone], "{crashes}");
        }
        party.add_stranger(Config::new("test"));
        party.pass(20.0);
        assert_eq!((party.room(1).roster().len(), party.room(1).notices()), (3, vec![]));
    }
}

#[test]
fn a_forwarded_player_who_crashes_is_not_taken_for_a_lost_helper() {
    let mut party = Party::of_strict_homes(3, 1);
    party.sim.crash(party.id(2));
    party.pass(20.0);
    assert_eq!(party.count(1, &Event::Notice(Notice::HelperGone)), 0);
}
