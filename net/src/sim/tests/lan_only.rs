//! A public room with players who keep to their LAN, beside neighbours who play with the internet too.

use std::time::Duration;

use super::Party;
use crate::proto::wire::Packet;
use crate::sim::tampering::At;
use crate::{Config, Identity, Illegal, Moment, ObjectId, PlayerId, Round, Rules};

const BRIDGE: usize = 0;
const AT_HOME: usize = 1;
const ABROAD: usize = 2;
const OTHER_BRIDGE: usize = 3;

/// Fails the test if either of the two who must not meet is told of the other.
fn watch(at: At, from: usize, packet: &mut Packet) -> bool {
    let Some(other) = [(AT_HOME, ABROAD), (ABROAD, AT_HOME)].into_iter().find(|it| it.0 == at.host)
    else {
        return true;
    };
    let id = identity(other.1).id().to_bytes();
    let names_it = packet.encode().windows(id.len()).any(|bytes| bytes == id);
    // What a stranger has stated is no secret, and a neighbour may well be asked who reaches it.
    let may_name_it =
        at.host == AT_HOME && !matches!(packet, Packet::Contacts(_) | Packet::Signed(_));
    assert!(
        from != other.1 && (!names_it || may_name_it),
        "{} got {packet:?} from {from}",
        at.host
    );
    true
}

fn identity(player: usize) -> Identity {
    Identity::from_seed([player as u8; 32])
}

fn mixed_party() -> Party {
    let mut party = Party::empty();
    party.sim.0.tampering.packet = Some(watch);
    for player in [BRIDGE, AT_HOME, ABROAD, OTHER_BRIDGE] {
        party.add(identity(player), Config::new("test").lan_only(player == AT_HOME));
    }
    party.sim.0.set_lan(ABROAD, 1);
    party.pass(10.0);
    party
}

fn head_counts(party: &Party) -> Vec<usize> {
    party.running().map(|guest| guest.room.roster().len()).collect()
}

#[test]
fn neighbours_play_with_both_sides_and_tell_neither_of_the_other() {
    let mut party = mixed_party();
    let round = Round(party.room(AT_HOME).now());
    party.room(AT_HOME).state_fact("wins", round, "first", &1).unwrap();
    party.pass(60.0);
    assert_eq!(head_counts(&party), [4, 3, 3, 4]);
    let facts = [BRIDGE, ABROAD].map(|player| party.room(player).facts("wins", round).len());
    assert_eq!(facts, [1, 0]);
    assert!((0..4).all(|player| party.departures(player).is_empty()));
    let at_home = party.id(AT_HOME);
    assert!(party.room(BRIDGE).is_lan_only(at_home));

    party.sim.crash(at_home);
    party.pass(30.0);
    assert_eq!(head_counts(&party), [3, 3, 3]);
}

#[test]
fn a_lan_only_fact_that_beats_a_neighbours_is_not_published_in_its_place() {
    let mut party = mixed_party();
    let (round, at_home) = (Round(party.room(AT_HOME).now()), party.id(AT_HOME));
    // One of these gaps has it arrive between the neighbour's statement and its sending.
    for millis in 1..80 {
        let key = millis.to_string();
        party.room(AT_HOME).state_fact("wins", round, &key, &1).unwrap();
        party.sim.advance(Duration::from_millis(millis));
        let _taken = party.room(BRIDGE).state_fact("wins", round, &key, &2);
        party.pass(0.2);
    }
    assert!(party.room(BRIDGE).facts("wins", round).iter().all(|fact| fact.author == at_home));
    assert!(party.room(ABROAD).facts("wins", round).iter().all(|fact| fact.author != at_home));
}

#[test]
fn a_lan_only_player_is_still_forwarded_within_its_lan() {
    let mut party = mixed_party();
    party.split(&[AT_HOME], &[OTHER_BRIDGE]);
    party.pass(20.0);
    assert_eq!(head_counts(&party), [4, 3, 3, 4]);
    assert!(party.lag(OTHER_BRIDGE, AT_HOME).unwrap() <= 10);
}

#[test]
fn an_object_of_a_lan_only_player_stays_on_the_lan_and_it_takes_none_from_beyond() {
    let mut party = mixed_party();
    let owners = |party: &Party, player: usize| {
        let balls = party.players[player].room.objects::<u8>("balls").unwrap();
        Vec::from_iter(balls.iter().map(|ball| ball.owner))
    };
    for player in [AT_HOME, ABROAD] {
        let balls = party.room(player).objects("balls").unwrap();
        balls.spawn_as(ObjectId(player as u64), &0_u8).unwrap();
    }
    for _ in 0..100 {
        (0..4).for_each(|player| drop(owners(&party, player)));
        party.pass(0.2);
    }
    let [at_home, abroad] = [AT_HOME, ABROAD].map(|player| Some(party.id(player)));
    assert_eq!(owners(&party, BRIDGE), [at_home, abroad]);
    assert_eq!(owners(&party, ABROAD), [abroad]);
}

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
struct Guests(Vec<PlayerId>);

impl Rules for Guests {
    type Action = ();
    type View = Vec<PlayerId>;

    fn act(&mut self, _: PlayerId, (): (), _: &mut Moment<'_>) -> Result<(), Illegal> {
        Ok(())
    }

    fn tick(&mut self, cx: &mut Moment<'_>) {
        self.0.extend(cx.came());
    }

    fn view(&self, _: Option<PlayerId>) -> Vec<PlayerId> {
        self.0.clone()
    }
}

#[test]
fn a_match_takes_a_lan_only_player_or_one_from_beyond_and_the_other_has_its_own() {
    for [first, second] in [[AT_HOME, ABROAD], [ABROAD, AT_HOME]] {
        let mut party = mixed_party();
        let guests = |party: &Party, player: usize| {
            party.players[player].room.play::<Guests>("table").unwrap().view().unwrap_or_default()
        };
        for players in [&[first, BRIDGE, OTHER_BRIDGE][..], &[0, 1, 2, 3]] {
            for _ in 0..100 {
                players.iter().for_each(|player| drop(guests(&party, *player)));
                party.pass(0.1);
            }
        }
        assert_eq!(guests(&party, second), [party.id(second)]);
        assert_eq!([first, BRIDGE].map(|player| guests(&party, player).len()), [3, 3]);
    }
}
