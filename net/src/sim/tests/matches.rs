//! Matches: through crashes, splits, restarts, meetings and saves.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Party;
use crate::{
    Config, Event, Illegal, LinkConditions, Match, Moment, Notice, Overturned, PlayerId, Refused,
    Rules, TICKS_PER_SECOND,
};

/// Each number can be picked once.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Picks {
    picked: Vec<u32>,
    rolls: Vec<u32>,
    arrivals: u32,
}

impl Rules for Picks {
    type Action = u32;
    type View = Self;

    fn act(&mut self, _: PlayerId, number: u32, cx: &mut Moment<'_>) -> Result<(), Illegal> {
        self.rolls.push(cx.roll(1_000_000));
        if self.picked.contains(&number) {
            return Err("taken".into());
        }
        self.picked.push(number);
        Ok(())
    }

    fn tick(&mut self, cx: &mut Moment<'_>) {
        self.arrivals += cx.came().len() as u32;
    }

    fn view(&self, _: Option<PlayerId>) -> Self {
        self.clone()
    }
}

impl Party {
    fn playing(count: u8) -> Self {
        let mut party = Self::far_apart(count);
        party.until_together(&Vec::from_iter(0..count.into()));
        party.play_for(1.0);
        party
    }

    fn table(&self, player: usize) -> Match<'_, Picks> {
        self.players[player].room.play("table").unwrap()
    }

    fn picked(&self, player: usize) -> Vec<u32> {
        self.table(player).settled().unwrap_or_default().picked
    }

    fn all_ask(&self) {
        self.running().for_each(|guest| drop(guest.room.play::<Picks>("table")));
    }

    fn play_until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> f32 {
        self.until(what, |party| {
            party.all_ask();
            holds(party)
        })
    }

    fn play_for(&mut self, seconds: f32) {
        for _ in 0..(seconds * TICKS_PER_SECOND as f32) as u32 {
            self.all_ask();
            self.tick();
        }
    }

    fn until_together(&mut self, players: &[usize]) {
        self.play_until("they are the players of one match", |party| {
            let is_in = |it: Match<'_, Picks>| {
                it.id() == party.table(players[0]).id()
                    && it.players().len() == players.len()
                    && it.leader().is_some()
            };
            players.iter().all(|it| is_in(party.table(*it)))
        });
    }

    /// Returns how long it took to be final for all these.
    fn pick(&mut self, number: u32, players: &[usize]) -> f32 {
        self.table(players[0]).act(&number).unwrap();
        self.play_until("it is final", |party| {
            players.iter().all(|it| party.picked(*it).contains(&number))
        })
    }

    fn leader(&self, asked: usize) -> usize {
        let leader = self.table(asked).leader().unwrap();
        (0..self.players.len()).find(|it| self.id(*it) == leader).unwrap()
    }

    fn overturns(&self, player: usize) -> usize {
        self.count(player, &Event::Overturned(Overturned::Match { name: "table".into() }))
    }
}

#[test]
fn an_action_shows_at_once_as_it_will_stand_and_the_later_of_two_that_clash_comes_back() {
    let mut party = Party::playing(4);
    let other = (party.leader(0) + 1) % 4;
    party.table(other).act(&1).unwrap();
    let foreseen = party.table(other).view().unwrap();
    assert_eq!((foreseen.picked, party.picked(other)), (vec![1], vec![]));
    assert_eq!(party.table(other).act(&1), Err(Refused::Illegal("taken".into())));
    party.play_for(0.5);
    assert_eq!(party.table(3).settled().unwrap().rolls, foreseen.rolls);

    (0..4).for_each(|player| party.table(player).act(&2).unwrap());
    party.play_for(1.0);
    let refused = Vec::from_iter((0..4).flat_map(|player| party.table(player).refused()));
    assert_eq!(refused, vec![(2, Illegal::new("taken")); 3]);
    let seen = party.table(other).view().unwrap();
    assert_eq!((seen.picked, seen.rolls.len(), seen.arrivals), (vec![1, 2], 2, 4));
}

#[test]
fn every_deposit_of_eight_counts_once_on_a_lossy_line_while_leaders_are_killed() {
    let mut party = Party::playing(8);
    party.sim.set_all_links(LinkConditions::default().delay(Duration::from_millis(50)).loss(0.05));
    let mut live = Vec::from_iter(0..8);
    for round in 0..28 {
        live.iter().for_each(|&it| party.table(it).act(&(100 * it as u32 + round)).unwrap());
        party.play_for(0.2);
        if round % 14 == 5 {
            let leader = party.leader(live[0]);
            party.sim.crash(party.id(leader));
            live.retain(|it| *it != leader);
        }
    }
    party.play_for(3.0);
    for &player in &live {
        let own = party.picked(live[0]).into_iter().filter(|it| *it / 100 == player as u32);
        assert!(own.map(|it| it % 100).eq(0..28));
        assert_eq!(party.table(player).refused(), []);
    }
}

#[test]
fn it_goes_on_within_a_second_of_its_leader_being_killed_and_nothing_final_is_lost() {
    for count in [2, 3, 4, 8, 20] {
        let mut party = Party::playing(count);
        let (leader, id) = (party.leader(0), party.table(0).id());
        party.pick(1, &[leader]);
        party.sim.crash(party.id(leader));
        let rest = Vec::from_iter((0..count.into()).filter(|it| *it != leader));
        party.table(rest[0]).act(&2).unwrap();
        let took = party.play_until("it is final", |party| party.picked(rest[0]).contains(&2));
        println!("{count} players: {took} s");
        assert!(took <= 1.0, "{count}: {took}");
        assert_eq!((party.picked(rest[0]), party.table(rest[0]).id()), (vec![1, 2], id));
    }
}

#[test]
fn after_a_split_only_the_larger_side_goes_on_and_the_rest_wait_and_come_back() {
    // The larger side comes first, or of two halves the one with the lowest ID.
    let splits: [[&[usize]; 2]; 4] = [
        [&[3, 4, 5, 6], &[0, 1, 2]],
        [&[0, 1, 2, 3], &[4, 5, 6]],
        [&[0, 1], &[2, 3]],
        [&[0], &[1]],
    ];
    for [most, rest] in splits {
        let all = Vec::from_iter(0..most.len() + rest.len());
        let mut party = Party::playing(all.len() as u8);
        let id = party.table(0).id();
        party.split(most, rest);
        party.table(rest[0]).act(&9).unwrap();
        party.pick(1, most);
        party.play_for(10.0);
        assert_eq!(party.table(most[0]).waits_for(), []);
        assert_eq!(
            party.table(rest[0]).waits_for(),
            Vec::from_iter(most.iter().map(|it| party.id(*it)))
        );
        assert_eq!(
            (party.picked(rest[0]), party.table(rest[0]).act(&8)),
            (vec![], Err(Refused::Waiting))
        );
        party.sim.heal();
        party.until_together(&all);
        party.play_for(2.0);
        for &player in &all {
            assert_eq!((party.table(player).id(), party.overturns(player)), (id, 0));
            assert_eq!(party.picked(player), [1, 9]);
        }
    }
}

#[test]
fn it_shrinks_from_eight_players_to_one_whether_they_leave_in_turn_all_at_once_or_crash() {
    for (gap, crashes) in [(1.0, false), (0.0, false), (6.0, true)] {
        let mut party = Party::playing(8);
        party.pick(1, &[0, 1, 2, 3, 4, 5, 6, 7]);
        while party.players.len() > 1 {
            match crashes {
                true => party.players.pop().unwrap().room.crash(),
                false => drop(party.players.remove(0)),
            }
            party.play_for(gap);
        }
        party.until_together(&[0]);
        party.pick(2, &[0]);
        assert_eq!((party.picked(0), party.overturns(0)), (vec![1, 2], 0));
    }
}

#[test]
fn one_who_slept_while_the_rest_played_and_left_does_not_go_on_with_the_same_match() {
    let mut party = Party::playing(4);
    let sleeper = (party.leader(0) + 1) % 4;
    let (id, awake) =
        (party.table(0).id(), Vec::from_iter((0..4).filter(|player| *player != sleeper)));
    party.sim.pause(party.id(sleeper), Duration::from_secs(3));
    (1..=5).for_each(|number| _ = party.pick(number, &awake));
    let kept = party.players.remove(sleeper);
    party.players = vec![kept];
    party.play_for(6.0);
    party.until_together(&[0]);
    assert!(party.table(0).id() != id || party.picked(0) == [1, 2, 3, 4, 5]);
}

#[test]
fn an_action_just_before_leaving_still_counts() {
    for leads in [false, true] {
        let mut party = Party::playing(3);
        let leaver = (party.leader(0) + usize::from(!leads)) % 3;
        party.table(leaver).act(&1).unwrap();
        party.players.remove(leaver);
        party.play_for(1.5);
        assert_eq!([0, 1].map(|it| party.picked(it)), [[1], [1]]);
    }
}

#[test]
fn either_of_two_restarts_and_finds_the_match_as_it_was() {
    for player in [0, 1] {
        let mut party = Party::playing(2);
        party.pick(1, &[0, 1]);
        party.restart(player);
        party.until_together(&[0, 1]);
        party.pick(2, &[player, 1 - player]);
        assert_eq!((party.picked(player), party.overturns(1 - player)), (vec![1, 2], 0));
    }
}

#[test]
fn those_who_choose_to_go_on_do_so_together_and_never_replace_the_match_that_went_on() {
    let mut party = Party::playing(5);
    let id = party.table(0).id();
    party.pick(1, &[0, 1, 2, 3, 4]);
    party.split(&[0, 1], &[2, 3, 4]);
    party.play_for(6.0);
    party.table(1).go_on();
    party.until_together(&[0, 1]);
    (10..40).for_each(|number| _ = party.pick(number, &[0, 1]));
    assert!(party.table(0).id() != id && party.picked(0).starts_with(&[1]));
    party.pick(2, &[2, 3, 4]);
    party.sim.heal();
    party.until_together(&[0, 1, 2, 3, 4]);
    assert_eq!((party.table(0).id(), party.picked(0)), (id, vec![1, 2]));
    assert_eq!([0, 1, 2, 3, 4].map(|it| party.overturns(it)), [1, 1, 0, 0, 0]);
}

#[test]
fn friends_who_began_apart_join_the_match_that_has_been_played() {
    let mut party = Party::playing(1);
    (0..20).for_each(|number| _ = party.pick(number, &[0]));
    let friends = [(); 2].map(|()| party.add_stranger(Config::new("test")));
    party.split(&[0], &friends);
    party.until_together(&friends);
    party.pick(99, &friends);
    party.sim.heal();
    party.until_together(&[0, 1, 2]);
    assert!(party.picked(2).into_iter().eq(0..20));
    assert_eq!([0, 1, 2].map(|it| party.overturns(it)), [0, 1, 1]);
}

#[test]
fn a_watcher_has_no_say_and_a_stalled_leader_hands_over() {
    let mut party = Party::playing(2);
    let watcher = party.sim.join::<()>(Config::new("test"));
    let (leader, other) = (party.leader(0), 1 - party.leader(0));
    party.table(other).act(&1).unwrap();
    let took = party.until("it is final", |party| {
        watcher.watch_match::<Picks>("table").unwrap();
        party.picked(other) == [1]
    });
    assert!(took < 2.0 && party.leader(other) != leader, "{took}");
    party.play_for(2.0);
    let mut watched = watcher.watch_match::<Picks>("table").unwrap();
    assert_eq!((watched.view().unwrap().picked, watched.players().len()), (vec![1], 2));
    assert_eq!(watched.act(&2), Err(Refused::NotSeated));
}

#[test]
fn a_player_whose_game_is_of_another_version_is_told_and_harms_nothing() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Other(String);
    impl Rules for Other {
        type Action = ();
        type View = ();
        fn act(&mut self, _: PlayerId, (): (), _: &mut Moment<'_>) -> Result<(), Illegal> {
            Ok(())
        }
        fn view(&self, _: Option<PlayerId>) {}
    }
    let mut party = Party::playing(1);
    party.pick(1, &[0]);
    let other = party.sim.join::<()>(Config::new("test"));
    for _ in 0..150 {
        assert_eq!(other.play::<Other>("table").unwrap().view(), None);
        party.play_for(0.04);
    }
    assert_eq!(other.notices(), [Notice::OtherState]);
    party.pick(2, &[0]);
    assert_eq!(party.picked(0), [1, 2]);
}

#[test]
fn the_furthest_save_is_resumed_the_next_day_with_its_clock_and_no_save_is_destroyed() {
    let folder = tempfile::tempdir().unwrap();
    let [early, late] = ["early", "late"].map(|name| folder.path().join(name));
    let mut party = Party::playing(2);
    party.pick(1, &[0, 1]);
    party.table(0).save(&early).unwrap();
    party.play_for(20.0);
    party.pick(2, &[0, 1]);
    party.table(1).save(&late).unwrap();
    let time = party.table(1).now();
    assert_eq!(party.table(0).load(&early).unwrap_err().kind(), std::io::ErrorKind::AlreadyExists);

    let mut party = Party::far_apart(3);
    party.table(0).load(&early).unwrap();
    party.table(1).load(&late).unwrap();
    party.until_together(&[0, 1, 2]);
    assert_eq!(party.picked(2), [1, 2]);
    assert!(party.table(2).now() >= time && party.table(2).now() - time < Duration::from_secs(8));
    party.table(0).save(&early).unwrap();
    Party::playing(1).table(0).save(&late).unwrap();
    let mut names =
        Vec::from_iter(folder.path().read_dir().unwrap().map(|it| it.unwrap().file_name()));
    names.sort();
    assert_eq!(names, ["early", "late", "late.old"]);

    let bytes = std::fs::read(&early).unwrap();
    let fresh = Party::far_apart(1);
    for at in 0..bytes.len() {
        assert!(fresh.table(0).load_bytes(&bytes[..at]).is_err());
    }
}

#[test]
fn a_latecomer_gets_a_large_state_on_a_thin_line() {
    let mut party = Party::playing(1);
    party.sim.set_uplink_kbit(party.id(0), Some(256));
    (0..1500).for_each(|number| party.table(0).act(&(number * 7919 + (1 << 20))).unwrap());
    party.add_stranger(Config::new("test"));
    party.until_together(&[0, 1]);
    assert_eq!(party.picked(1).len(), 1500);
}

#[test]
fn a_voter_whose_answer_comes_last_hears_at_once_that_an_action_is_final() {
    let mut party = Party::playing(5);
    let (leader, far) = (party.leader(0), (party.leader(0) + 1) % 5);
    party.sim.set_link(
        party.id(far),
        party.id(leader),
        LinkConditions::default().delay(Duration::from_millis(150)),
    );
    for number in 0..5 {
        assert!(party.pick(number, &[leader, far]) < 0.35);
    }
}
