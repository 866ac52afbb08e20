//! Sessions in the simulator: dancing, doors, chat, and players who break the rules.

use super::*;
use crate::testing::{GAMES, room, route, session, zone_of};
use crate::world::TOP_SPEED;

/// Long enough to meet, or for what was sent to be shown.
const SETTLE: usize = 60;

/// A player, and a friend who stands and watches.
const FOX: usize = 0;
const OWL: usize = 1;

fn pair(start: Option<&str>) -> Evening {
    let mut evening = Evening::of(1, Config::new("test"), start);
    evening.add_at(None);
    evening.pass(2);
    evening
}

/// A bare room that sends whatever a test likes, and a session that watches.
struct Watched {
    sim: Sim,
    cheat: Room<Avatar>,
    owl: Session,
}

impl Watched {
    fn new(seed: u64) -> Self {
        let mut sim = Sim::new(seed);
        Self { cheat: room(&mut sim, "Cheat"), owl: session(&mut sim, "Owl", None), sim }
    }

    /// Returns what the session showed at this tick.
    fn record(&mut self, pose: Pose) -> View {
        self.cheat.record(pose, &Avatar::default()).unwrap();
        self.owl.tick(Steer::Rest, []);
        let seen = self.owl.view();
        self.sim.step();
        seen
    }
}

#[test]
fn the_dance_turns_ten_degrees_and_goes_five_pixels_a_tick_until_a_step() {
    let mut pair = pair(None);
    pair.send(FOX, Input::ToggleDance);
    pair.step();
    let mut strides = Vec::new();
    for _ in 0..36 {
        pair.step();
        let Figure { previous, pose, .. } = pair.view(FOX).me;
        assert_eq!(pose.facing, (previous.facing + 10) % 360);
        strides.push(((pose.x - previous.x) as f32).hypot((pose.y - previous.y) as f32));
    }
    strides.sort_by(f32::total_cmp);
    assert!((4.4..5.7).contains(&strides[18]), "{strides:?}");

    pair.steer(FOX, Steer::Along([1.0, 0.0]));
    let stop = pair.at(FOX).place();
    pair.pass(2);
    assert_eq!((pair.at(FOX).place(), place_of(pair.sees(OWL, FOX).pose)), (stop, stop));
}

#[test]
fn a_friend_sees_each_door_taken_with_no_slide_and_no_flag() {
    let mut pair = pair(None);
    for zone in GAMES.into_iter().chain(["football"]).flat_map(|game| [zone_of(game), 0]) {
        let ways = route(pair.at(FOX).place(), zone).into_iter().map(Steer::Along);
        for steer in ways.chain([Steer::Rest; SETTLE]) {
            pair.steer(FOX, steer);
            let Figure { previous, pose, .. } = pair.sees(OWL, FOX);
            assert_eq!(previous.zone, pose.zone);
        }
        assert_eq!(place_of(pair.sees(OWL, FOX).pose), pair.at(FOX).place());
        assert_eq!((pair.at(FOX).place().zone, pair.view(FOX).game.is_some()), (zone, zone != 0));
    }
}

#[test]
fn leaving_a_game_from_across_its_hall_is_no_foul() {
    for game in GAMES {
        let mut pair = pair(Some(game));
        (0..40).for_each(|_| pair.steer(FOX, Steer::Along([-1.0, -1.0])));
        pair.act(FOX, Input::Leave);
        assert_eq!((pair.at(FOX).place().zone, pair.view(FOX).game.is_some()), (0, false));
        assert_eq!(place_of(pair.sees(OWL, FOX).pose), pair.at(FOX).place());
    }
}

#[test]
fn a_player_that_breaks_a_rule_is_flagged_and_not_followed_until_it_returns() {
    let home = TOWN.spawn(1);
    let town = TOWN.map(0).unwrap();
    let wall = (home.y - 400..home.y).rev().find(|&y| !town.is_free(home.x, y)).unwrap();
    let home = Place { y: wall + 2, ..home };
    let doors = town.doors()[..3].iter().map(|door| door.area.centre());
    let (x, y) = doors.max_by_key(|(x, _)| (x - home.x).abs()).unwrap();
    let far = Place { zone: 0, x, y: y + 30 };
    let indoors = TOWN.start("duel", 0).unwrap();
    let nowhere = Place { zone: u16::MAX, x: i32::MAX, y: i32::MIN };

    for forbidden in [Place { y: wall, ..home }, far, indoors, nowhere] {
        let mut watched = Watched::new(2);
        let id = watched.cheat.me();
        let mut stand = |at: Place| {
            // It keeps turning, so that every frame is sent.
            for turn in 0..SETTLE as u16 {
                watched.record(Pose::at(at.x, at.y).in_zone(at.zone).facing(turn));
            }
            let seen = watched.owl.view();
            (place_of(seen.others[0].pose), seen.others[0].is_faded, seen.flagged)
        };
        assert_eq!(stand(home), (home, false, vec![]));
        assert_eq!(stand(forbidden), (home, true, vec![id]), "{forbidden:?}");
        let beside = Place { y: home.y + 3, ..home };
        assert_eq!(stand(beside), (beside, false, vec![id]));
    }
}

#[test]
fn counting_ticks_faster_buys_no_speed_and_from_the_start_is_caught_within_a_minute() {
    // The honest spells are long enough to have saved up for all of the dash, if that could be done.
    for [honest, hasty] in [[150, 15], [0, 30]] {
        let mut sim = Sim::new(5);
        let (mut fox, mut owl) = (session(&mut sim, "Fox", None), session(&mut sim, "Owl", None));
        fox.tick(Steer::Rest, [Input::ToggleDance]);
        let id = fox.room().me();
        let mut dance = |spells, ticks_per_tick| {
            for _ in 0..spells * SETTLE {
                (0..ticks_per_tick).for_each(|_| _ = fox.tick(Steer::Rest, []));
                owl.tick(Steer::Rest, []);
                sim.step();
            }
            owl.view().flagged
        };
        assert_eq!([dance(honest, 1), dance(hasty, 2)], [vec![], vec![id]]);
    }
}

#[test]
fn chat_makes_a_bubble_that_goes_and_a_line_that_stays() {
    let mut pair = pair(None);
    pair.act(FOX, Input::Say("γεια, привет".into()));
    assert_eq!(pair.sees(OWL, FOX).bubble.as_deref(), Some("γεια, привет"));
    pair.pass(8);
    assert_eq!(
        (pair.sees(OWL, FOX).bubble, pair.said(OWL)),
        (None, vec!["p0: γεια, привет".into()])
    );
}

#[test]
fn a_muted_player_is_not_heard_until_unmuted() {
    let mut pair = pair(None);
    pair.act(FOX, Input::Say("one".into()));
    pair.act(OWL, Input::Mute(vec![pair.id(FOX)]));
    pair.act(FOX, Input::Say("two".into()));
    assert_eq!((pair.sees(OWL, FOX).bubble, pair.said(OWL)), (None, vec![]));
    pair.act(OWL, Input::Unmute(pair.id(FOX)));
    pair.act(FOX, Input::Say("three".into()));
    assert_eq!(pair.said(OWL), ["p0: three"]);
}

#[test]
fn chat_from_a_rude_sender_is_made_plain_cut_and_bounded() {
    let mut watched = Watched::new(3);
    for tick in 0..4 * SETTLE {
        if (SETTLE..3 * SETTLE).contains(&tick) {
            let line = format!("\u{202E}\x1b\n{tick:03}{}", "x".repeat(3000));
            watched.cheat.broadcast("chat", &line).unwrap();
        }
        watched.record(Pose::at(0, 0));
    }
    let chat = watched.owl.view().chat;
    assert_eq!(chat.len(), 60);
    assert!(chat.iter().all(|line| line.text[3..] == "x".repeat(197)));
}

#[test]
fn a_tap_between_ticks_is_one_step_and_steering_lapses_without_a_window() {
    let (mut runner, handle) = Runner::by_hand(session(&mut Sim::new(4), "Fox", None));
    let mut steps = |ticks: usize| {
        let moves = |_: &usize| {
            let before = runner.session().place();
            runner.step() && runner.session().place() != before
        };
        (0..ticks).filter(moves).count()
    };
    handle.steer(Steer::Along([0.0, 1.0]));
    handle.steer(Steer::Rest);
    assert_eq!(steps(10), 1);
    handle.steer(Steer::Along([1.0, 0.0]));
    assert_eq!(steps(60), 15);
    drop(handle);
    assert!(!runner.step());
}

#[test]
fn a_dash_that_has_not_been_judged_is_drawn_no_further_than_a_step() {
    let (mut watched, home) = (Watched::new(1), TOWN.spawn(1));
    let mut furthest = 0.0_f32;
    for tick in 0..200 {
        let pose = Pose::at(home.x + if tick < 150 { 0 } else { 60 }, home.y).facing(tick);
        let seen = watched.record(pose);
        furthest = seen.others.iter().map(|it| it.position(1.0)[0]).fold(furthest, f32::max);
    }
    assert_eq!(furthest, home.x as f32 + TOP_SPEED);
}
