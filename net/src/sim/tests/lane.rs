//! What datagrams are for: blackouts, and messages that are better lost than late.

use super::Party;
use crate::{Bytes, Event, LinkConditions, Pose, Refused, TICK, TICKS_PER_SECOND};

impl Party {
    fn stand_still(&mut self, ticks: u32) {
        for _ in 0..ticks {
            for guest in &mut self.players {
                guest.room.record(Pose::at(guest.x, 0), &()).unwrap();
                guest.events.extend(guest.room.events());
            }
            self.sim.step();
        }
    }

    fn aims_read(&self, player: usize) -> Vec<u32> {
        let aim = |event: &Event| match event {
            Event::Message(message) => message.read("aim"),
            _ => None,
        };
        self.players[player].events.iter().filter_map(aim).collect()
    }
}

const BLACKOUT_TICKS: u32 = TICKS_PER_SECOND * 5 / 2;

#[test]
fn a_blackout_removes_nobody_wherever_it_falls_between_two_heartbeats() {
    for (players, is_both_ways) in [(2, true), (4, true), (4, false), (20, true), (20, false)] {
        let mut party = Party::of(players);
        let (victim, others) =
            (usize::from(players) - 1, Vec::from_iter(0..usize::from(players) - 1));
        for offset in 0..8 {
            party.stand_still(90 + offset * 5);
            match is_both_ways {
                true => party.split(&[victim], &others),
                false => {
                    others.iter().for_each(|&to| party.sim.cut(party.id(victim), party.id(to)))
                }
            }
            party.stand_still(BLACKOUT_TICKS);
            party.sim.heal();
        }
        party.stand_still(90);
        for player in 0..=victim {
            assert_eq!(party.departures(player), [], "{players} {is_both_ways}");
        }
    }
}

#[test]
fn players_move_again_within_300_ms_of_a_blackouts_end() {
    for players in [2, 8, 20] {
        let mut party = Party::of(players);
        party.split(&[0], &Vec::from_iter(1..players.into()));
        (0..BLACKOUT_TICKS).for_each(|_| party.tick());
        party.sim.heal();
        let is_recent = |lag: Option<i32>| lag.is_some_and(|lag| lag < 15);
        let took = party.until("both are shown as they are", |party| {
            is_recent(party.lag(0, 1)) && is_recent(party.lag(1, 0))
        });
        assert!(took <= 0.3, "{players}: {took}");
    }
}

#[test]
fn an_unreliable_message_comes_at_once_or_never() {
    let mut party = Party::of(3);
    party.sim.set_link(
        party.id(0),
        party.id(1),
        LinkConditions::default().delay(TICK / 2).loss(0.3),
    );
    for number in 0..200_u32 {
        party.room(0).broadcast_unreliable("aim", &number).unwrap();
        let before = party.aims_read(1).len();
        party.tick();
        assert!(party.aims_read(1)[before..].iter().all(|read| *read == number));
    }
    assert!((110..170).contains(&party.aims_read(1).len()), "{}", party.aims_read(1).len());
    assert_eq!(party.aims_read(2), Vec::from_iter(0..200));
}

#[test]
fn an_unreliable_message_reaches_a_player_who_has_no_link_to_us() {
    let mut party = Party::of(3);
    party.split(&[0], &[1]);
    party.pass(5.0);
    let to = party.id(1);
    party.room(0).send_unreliable(to, "aim", &7_u32).unwrap();
    party.pass(0.5);
    assert_eq!([party.aims_read(1), party.aims_read(2)], [vec![7], vec![]]);
}

#[test]
fn an_unreliable_message_is_refused_if_it_is_too_large_too_fast_or_for_nobody() {
    let mut party = Party::of(2);
    let (me, to, room) = (party.id(0), party.id(1), party.room(0));
    let sent = room.send_unreliable(to, "aim", &Bytes(vec![0; 1024]));
    assert!(matches!(sent, Err(Refused::TooLarge { limit: 1024, .. })));
    assert_eq!(room.send_unreliable(me, "aim", &0), Err(Refused::Absent(me)));
    let sent = (0..200).filter(|number| room.send_unreliable(to, "aim", number).is_ok()).count();
    party.pass(0.2);
    assert_eq!([sent, party.aims_read(1).len()], [120, 120]);
}
