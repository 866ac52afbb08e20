//! Shutting a player out, changing the secret, and what the game is told of strangers.

use super::Party;
use crate::proto::wire::{Packet, VERSION};
use crate::{Config, Departure, Event, Notice, Refused, Route, Secret};

fn private(secret: impl Into<Secret>) -> Config {
    Config::new("test").secret(secret)
}

fn private_party(count: usize) -> Party {
    let mut party = Party::empty();
    (0..count).for_each(|_| _ = party.add_stranger(private("old")));
    party.until("all see all", |party| party.all_count(count));
    party
}

#[test]
fn a_player_who_is_shut_out_stays_out_though_a_third_would_forward_it() {
    let mut party = Party::of(3);
    let pest = party.id(0);
    party.room(1).shut_out(pest);
    party.pass(100.0);
    assert_eq!(party.departures(1), [(pest, Departure::Misbehaved)]);
    assert!(!party.room(1).contains(pest) && party.room(2).contains(pest));
    assert_eq!(party.departures(2), []);
}

#[test]
fn play_goes_on_through_a_change_of_secret_and_only_the_new_one_lets_anyone_in() {
    let mut party = private_party(4);
    let (secret, keep) = (party.room(0).next_secret().unwrap(), [0, 1, 2].map(|at| party.id(at)));
    for player in 0..3 {
        party.room(player).change_secret(secret.clone(), &keep).unwrap();
        party.pass(0.3);
    }
    party.add_stranger(private("old"));
    party.add_stranger(private(secret));
    party.pass(40.0);
    let mut inside = [0, 1, 2, 5].map(|at| party.id(at));
    inside.sort();
    for player in [0, 1, 2, 5] {
        assert_eq!(Vec::from_iter(party.room(player).roster().iter().map(|it| it.id)), inside);
    }
    assert!((0..3).flat_map(|at| party.departures(at)).all(|(id, _)| id == party.id(3)));
}

#[test]
fn a_public_room_has_no_secret_to_change() {
    let mut party = Party::of(1);
    assert_eq!(party.room(0).next_secret(), None);
    assert_eq!(party.room(0).change_secret("hush".into(), &[]), Err(Refused::NoSecret));
    assert_eq!(private_party(1).room(0).change_secret("".into(), &[]), Err(Refused::NoSecret));
}

#[test]
fn the_largest_private_message_arrives_through_a_third() {
    let mut party = Party::of(3);
    party.split(&[0], &[2]);
    party.pass(5.0);
    assert_eq!(party.room(0).roster()[2].route, Some(Route::Gossip));
    let (to, kind, text) = (party.id(2), "k".repeat(64), "x".repeat(3897));
    party.room(0).send_private(to, &kind, &text).unwrap();
    assert!(party.room(0).send_private(to, &kind, &format!("{text}x")).is_err());
    let is_it =
        |event: &Event| matches!(event, Event::Message(it) if it.read(&kind) == Some(text.clone()));
    party.until("it arrives", |party| party.players[2].events.iter().any(is_it));
}

#[test]
fn a_notice_lasts_until_the_stranger_has_gone_or_got_in() {
    for comes_back in [false, true] {
        let mut party = private_party(1);
        let stranger = party.add_stranger(private("wrong"));
        party.pass(20.0);
        assert_eq!(party.room(0).notices(), [Notice::OtherSecret]);
        party.sim.crash(party.id(stranger));
        if comes_back {
            party.add_stranger(private("old"));
        }
        let seconds = party.until("it is over", |party| party.players[0].room.notices().is_empty());
        assert_eq!(seconds < 3.0, comes_back, "{seconds}");
    }
}

fn guest(secret: &str) -> Config {
    private(secret).edition("town").take_edition()
}

#[test]
fn guests_who_met_first_take_on_the_hosts_edition_and_are_unseen_until_they_hold_it() {
    let mut party = Party::empty();
    (0..3).for_each(|_| _ = party.add_stranger(guest("old")));
    party.until("the guests meet", |party| party.all_count(3));
    assert!(!party.room(0).lacks_edition());
    party.add_stranger(private("old").edition("cave").offer_edition());
    party.pass(5.0);
    assert_eq!(party.room(3).roster().len(), 4);
    assert_eq!(party.room(3).players().count(), 0);
    assert!((0..3).all(|at| party.room(at).lacks_edition() && party.room(at).roster().len() == 4));
    assert!(!party.room(0).hold_edition("town") && party.room(0).lacks_edition());
    assert!(party.room(0).hold_edition("cave") && !party.room(0).lacks_edition());
    party.pass(2.0);
    let first = party.id(0);
    for other in 1..4 {
        assert_eq!(party.room(other).players().filter(|it| it.id() == first).count(), 1);
    }
    assert_eq!(party.room(3).players().count(), 1);
}

#[test]
fn a_guest_takes_no_edition_that_is_not_offered_or_lacks_the_secret_or_comes_second() {
    let cave = |secret| private(secret).edition("cave");
    for (company, stranger) in [
        (None, cave("old")),
        (None, cave("wrong").offer_edition()),
        (Some(private("old").edition("town")), cave("old").offer_edition()),
    ] {
        let mut party = Party::empty();
        party.add_stranger(guest("old"));
        let count = 1 + company.map(|config| party.add_stranger(config)).iter().len();
        party.pass(3.0);
        party.add_stranger(stranger);
        party.pass(10.0);
        assert!(!party.room(0).lacks_edition());
        assert_eq!(party.room(0).roster().len(), count);
    }
}

#[test]
fn players_of_different_protocols_are_told_who_must_update() {
    let mut party = Party::empty();
    party.sim.0.tampering.packet = Some(|at, _, packet| {
        if let Packet::Hello(hello) = packet {
            hello.version = [VERSION - 1, VERSION + 1][at.host];
        }
        true
    });
    (0..2).for_each(|_| _ = party.add_stranger(Config::new("test")));
    party.pass(10.0);
    assert_eq!(party.room(0).notices(), [Notice::OlderVersion(VERSION - 1)]);
    assert_eq!(party.room(1).notices(), [Notice::NewerVersion(VERSION + 1)]);
    assert!(party.all_count(1));
}
