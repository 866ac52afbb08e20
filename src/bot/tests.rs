//! Bots in the simulator: where they walk, and what they report.

use std::collections::{BTreeMap, BTreeSet};

use hobnob_net::sim::Sim;
use serde_json::{Value, json};

use crate::bot::{Bot, Walk};
use crate::session::{Choice, Input};
use crate::testing::bots::{bots, of_kind, reports};
use crate::testing::{GAMES, TOWN, zone_of};

#[test]
fn wanderers_never_stand_still_spread_over_the_town_and_keep_the_rules() {
    let mut sim = Sim::new(1);
    let mut bots = bots(&mut sim, 6, Walk::Wander, None);
    let events = reports(&mut sim, &mut bots, 1200).concat();
    let moves: Vec<_> = of_kind(&events, "moved").collect();
    assert_eq!(moves.len(), 6 * 1200);
    assert!(moves.iter().all(|step| step["zone"] == 0));
    let differ = |pair: &[&Value]| ["me", "x", "y"].iter().any(|&key| pair[0][key] != pair[1][key]);
    assert!(moves.windows(2).all(differ));

    let town = TOWN.map(0).unwrap().bounds();
    let third = |at: &Value, side: i32| at.as_i64().unwrap() * 3 / i64::from(side);
    let ninth = |step: &&Value| (third(&step["x"], town.width), third(&step["y"], town.height));
    assert!(moves.iter().map(ninth).collect::<BTreeSet<_>>().len() >= 8);
    assert_eq!(of_kind(&events, "flagged").count(), 0);
}

#[test]
fn scattered_wanderers_begin_all_over_the_town_and_keep_the_rules() {
    let mut sim = Sim::new(4);
    let mut bots = bots(&mut sim, 12, Walk::Wander, None);
    bots.iter_mut().for_each(Bot::scatter);
    let places = bots.iter().map(|bot| bot.session().place());
    let patches: BTreeSet<_> = places.map(|at| (at.zone, at.x / 300, at.y / 300)).collect();
    assert!(patches.len() >= 6 && patches.iter().all(|patch| patch.0 == 0), "{patches:?}");
    assert_eq!(of_kind(&reports(&mut sim, &mut bots, 60).concat(), "flagged").count(), 0);
}

#[test]
fn players_who_are_walking_when_a_game_is_on_are_still_taken_to_it() {
    let mut sim = Sim::new(1);
    let mut bots = bots(&mut sim, 4, Walk::Wander, None);
    reports(&mut sim, &mut bots, 90);
    bots[0].inputs.push(Input::Propose(Choice::Town("football".into()), Vec::new()));
    reports(&mut sim, &mut bots, 750);
    assert!(bots.iter().all(|bot| bot.session().place().zone == zone_of("football")));
}

#[test]
fn the_trace_shows_exactly_what_was_recorded() {
    let mut sim = Sim::new(2);
    let mut bots = bots(&mut sim, 3, Walk::Dance, None);
    let events = reports(&mut sim, &mut bots, 150).concat();
    let key = |event: &Value, who: &str| (event[who].to_string(), event["tick"].as_u64());
    let spot = |event: &Value| json!([event["x"], event["y"]]);
    let moved: BTreeMap<_, _> =
        of_kind(&events, "moved").map(|e| (key(e, "me"), spot(e))).collect();
    assert!(of_kind(&events, "shown").count() > 6 * 100);
    assert!(of_kind(&events, "shown").all(|shown| moved[&key(shown, "id")] == spot(shown)));
    assert!(events.iter().all(|event| event["t_ms"].is_u64() && event["me"].is_string()));
    assert_eq!([&events[0]["event"], &events[events.len() - 1]["event"]], ["ready", "summary"]);
    assert_eq!(of_kind(&events, "joined").count(), 6);
}

#[test]
fn bots_stay_at_their_game_play_it_and_report_it() {
    for game in GAMES {
        let mut sim = Sim::new(3);
        let mut bots = bots(&mut sim, 2, Walk::Wander, Some(game));
        let events = reports(&mut sim, &mut bots, 450).concat();
        assert!(of_kind(&events, "moved").all(|step| step["zone"] == zone_of(game)));
        let summary = of_kind(&events, "summary").next().unwrap();
        assert_eq!(summary["players"].as_array().unwrap().len(), 2);
        match game {
            "columns" => assert!(summary["columns"].as_object().unwrap().len() >= 2),
            "duel" => assert!(of_kind(&events, "duel").count() >= 2),
            _ => assert!(!summary["kills"].as_object().unwrap().is_empty()),
        }
    }
}

#[test]
fn each_win_is_reported_once_by_every_bot_under_one_key_and_is_in_the_summary() {
    let mut sim = Sim::new(3);
    let mut bots = bots(&mut sim, 3, Walk::Dance, Some("duel"));
    let reports = reports(&mut sim, &mut bots, 1800);
    let wins_of = |report| {
        Vec::from_iter(of_kind(report, "win").map(|it| json!([it["key"], it["id"], it["game"]])))
    };
    let first = wins_of(&reports[0]).remove(0);
    assert_eq!(first[2], "duel");
    for report in &reports {
        assert_eq!(wins_of(report).iter().filter(|win| **win == first).count(), 1);
        let board = report.last().unwrap()["wins"].as_object().unwrap();
        for (id, count) in board {
            assert_eq!(*count, wins_of(report).iter().filter(|win| win[1] == *id).count());
        }
        assert!(board.contains_key(first[1].as_str().unwrap()));
    }
}
