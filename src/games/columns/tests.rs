//! The Hall of Columns, in the simulator.

use std::collections::BTreeMap;
use std::time::Duration;

use hobnob_net::TICKS_PER_SECOND;
use hobnob_net::sim::Phase;
use rand::RngExt;
use rand::rngs::StdRng;

use super::rules::{MAX_HELD, Paint};
use super::*;
use crate::testing::party::{Guest, Party, assert_flagged, chaos, judge_seeds};

/// A few to begin with, and then each that has ever failed.
const SEEDS: &[u64] = &[0, 1, 2, 3, 136, 148];

fn numbers(guest: &Guest<Hall>) -> Vec<u32> {
    held_columns(&guest.room).iter().map(|held| held.number).collect()
}

/// Whatever is wrong with a hall that should have settled.
fn faults<'a>(players: impl Iterator<Item = &'a Guest<Hall>>) -> Vec<String> {
    let players: Vec<_> = players.collect();
    let (mut faults, mut believed) = (Vec::new(), BTreeMap::new());
    for player in &players {
        let (hall, me) = (player.rules(), player.id());
        for number in hall.ours().filter(|&number| believed.insert(number, me).is_some()) {
            faults.push(format!("column {number} has two holders"));
        }
        if hall.ours().next().is_none() {
            faults.push(format!("{me} has no column"));
        }
        if player.snapshot().head_count != players.len() {
            faults.push(format!("{me} has the wrong head count"));
        }
    }
    for player in &players {
        let (hall, room) = (player.rules(), &player.room);
        let held = held_columns(room);
        if held.iter().map(|held| (held.number, held.holder)).collect::<BTreeMap<_, _>>()
            != believed
        {
            faults.push(format!("{} shows other holders than there are", room.me()));
        }
        let (counted, cast) = (
            hall.snapshot(room).votes,
            Vec::from_iter(players.iter().filter_map(|it| it.rules().vote())),
        );
        let count = |votes: &[u8], color: &u8| votes.iter().filter(|it| *it == color).count();
        // The vote of one who has lately dropped out counts too, so there may be more.
        if cast.iter().any(|color| count(&counted, color) < count(&cast, color)) {
            faults.push(format!("{} has not counted a vote", room.me()));
        }
        if held != held_columns(&players[0].room) {
            faults.push(format!("{} sees another hall", room.me()));
        }
    }
    faults
}

fn settled(count: usize) -> Party<Hall> {
    let mut party = Party::of(count, Hall::enter);
    party.until("all have a column", |party| faults(party.running()).is_empty());
    party
}

#[test]
fn a_crowd_that_enters_at_once_fills_the_first_columns_within_a_second() {
    let mut party = Party::of(16, Hall::enter);
    party.pass(1);
    assert_eq!(faults(party.running()), [""; 0]);
    assert_eq!(numbers(&party[0]), Vec::from_iter(1..=16));
    let shown = party[0].snapshot().columns;
    assert_eq!((shown.len(), &shown[16].holder), (17, &None));
    let summary = party[3].rules().summary(&party[3].room);
    let own = party[3].snapshot().selected.unwrap();
    assert_eq!(summary["columns"][own.to_string()], party[3].id().to_string());
}

#[test]
fn everyone_sees_a_column_toggled_and_recoloured() {
    let mut party = settled(2);
    let at = party[0].snapshot().selected.unwrap() as usize - 1;
    for (intents, color, is_lit) in [
        (&[Intent::Toggle][..], at as u8, true),
        (&[Intent::Pick(7), Intent::Toggle], 7, false),
        (&[Intent::Pick(200), Intent::Toggle], 7, true),
    ] {
        party[0].intents.extend(intents.iter().cloned());
        party.pass(1);
        assert_eq!(party[1].snapshot().columns[at].paint, Paint { color, is_lit });
    }
    assert!(!party[1].snapshot().columns[1 - at].paint.is_lit);
}

#[test]
fn a_player_claims_more_columns_and_switches_among_its_own() {
    let mut party = settled(1);
    let other = party.add();
    party.pass(3);
    for (intent, selected) in [
        (Intent::ClaimAnother, 3),
        (Intent::SelectNext, 1),
        (Intent::Select(2), 1),
        (Intent::SelectNext, 3),
        (Intent::Select(1), 1),
    ] {
        party.act(0, intent.clone());
        assert_eq!(party[0].snapshot().selected, Some(selected), "after {intent:?}");
    }
    party[0].intents.extend(vec![Intent::ClaimAnother; 2 * MAX_HELD]);
    party.pass(1);
    assert_eq!(numbers(&party[other]).len(), MAX_HELD + 1);
}

#[test]
fn a_person_has_one_vote_which_outlasts_a_reload_and_goes_when_it_walks_out() {
    let mut party = settled(3);
    (0..10).for_each(|_| party[0].intents.extend([Intent::ClaimAnother, Intent::Pick(4)]));
    party.act(1, Intent::Pick(2));
    let tally = |party: &Party<Hall>| {
        let mut votes = party[2].snapshot().votes;
        votes.sort();
        votes
    };
    assert_eq!((party[0].snapshot().ours, tally(&party)), (11, vec![2, 4]));
    party.reload(1, 5);
    assert_eq!(tally(&party), [2, 4]);
    party.pass(40);
    assert_eq!((party[1].rules().vote(), tally(&party)), (Some(2), vec![2, 4]));
    party.act(1, Intent::Toggle);
    party[0].walk_out();
    party.pass(1);
    assert_eq!(tally(&party), [0_u8; 0]);
}

#[test]
fn leaving_gives_the_columns_back_at_once() {
    let mut party = settled(2);
    party.act(0, Intent::ClaimAnother);
    party[0].walk_out();
    let ticks = party.until("one column is held", |party| numbers(&party[1]).len() == 1);
    assert!(ticks < TICKS_PER_SECOND / 3, "{ticks}");
    assert_eq!((party[1].snapshot().head_count, party[1].snapshot().room_count), (1, 2));
}

#[test]
fn a_crashed_players_column_is_reaped_and_reused() {
    let mut party = settled(3);
    let victim = (0..3).find(|&guest| party[guest].snapshot().selected == Some(2)).unwrap();
    let witness = (victim + 1) % 3;
    party.crash(victim);
    party.until("it is freed", |party| numbers(&party[witness]) == [1, 3]);
    party.pass(1);

    let newcomer = party.add();
    party.pass(3);
    assert_eq!(party[newcomer].snapshot().selected, Some(2));
}

#[test]
fn the_count_is_right_when_most_go_at_once_and_the_vip_among_them() {
    let mut party = settled(8);
    let mut by_id = Vec::from_iter(0..8);
    by_id.sort_by_key(|&guest| party[guest].id());
    by_id[..4].iter().for_each(|&guest| party.crash(guest));
    by_id[4..6].iter().for_each(|&guest| party.quit(guest));
    party.pass(6);
    assert_eq!(faults(party.running()), [""; 0]);
    let hall = party[by_id[7]].snapshot();
    assert_eq!((hall.head_count, hall.vip.id), (2, party[by_id[6]].id()));
}

#[test]
fn one_who_enters_after_everyone_has_died_is_vip_of_a_clean_hall() {
    let mut party = settled(3);
    (0..3).for_each(|guest| party.crash(guest));
    let last = party.add();
    party.pass(5);
    let hall = party[last].snapshot();
    assert_eq!((numbers(&party[last]), hall.head_count, hall.vip.is_me), (vec![1], 1, true));
}

#[test]
fn a_player_that_was_reaped_in_its_sleep_gets_a_column_again() {
    let mut party = settled(3);
    let successor = party.add_outsider();
    party.pass(3);
    let sleeper = party[0].id();
    party.sim.pause(sleeper, Duration::from_secs(10));
    party.pass(6);
    party[successor].walk_in();
    party.pass(10);
    assert_eq!(faults(party.running()), [""; 0]);
    assert_eq!(party[0].snapshot().selected, Some(4));
}

#[test]
fn nonsense_claims_neither_stretch_the_hall_nor_double_a_column() {
    let mut party = settled(1);
    let vandal = party.add_outsider();
    party.pass(3);
    for key in ["4294967295", "4294967296", "01", "+1", "0", "-1", "", "x"] {
        party[vandal].room.claim(&format!("column/{key}"), &"no paint").unwrap();
    }
    party[vandal].room.claim("column/2", &Paint { color: 255, is_lit: true }).unwrap();
    party.pass(1);
    let shown = party[0].snapshot().columns;
    assert_eq!(
        Vec::from_iter(shown.iter().map(|column| column.number)),
        [1, 2, 3, 4, 5, 6, u32::MAX]
    );
    assert!(shown[0].holder.as_ref().unwrap().is_me);
    assert_eq!(shown[1].paint, Paint::default());
}

#[test]
fn the_checks_fire_on_a_split_hall_and_pass_once_it_heals() {
    let mut party = Party::of(2, Hall::enter);
    assert_flagged(&faults(party.running()), "has no column");
    party.split(0, 1);
    party.pass(8);
    party.act(0, Intent::Toggle);
    for words in
        ["not counted a vote", "two holders", "wrong head count", "other holders", "another hall"]
    {
        assert_flagged(&faults(party.running()), words);
    }
    party.sim.heal();
    party.until("the hall is one again", |party| faults(party.running()).is_empty());
}

#[test]
fn each_column_has_one_holder_after_chaos() {
    let play = |_, hall: &mut Hall, rng: &mut StdRng, phase| {
        Some(match (phase, rng.random_range(0..150)) {
            (Phase::Rest, _) => Vec::new(),
            (_, 0) => vec![Intent::ClaimAnother],
            (_, 1) => vec![Intent::SelectNext],
            _ => hall.bot_intents(rng),
        })
    };
    judge_seeds(SEEDS, |seed| {
        let (survivors, violations) = chaos(seed, 30, Hall::enter, play);
        [violations, faults(survivors.iter())].concat()
    });
}
