//! A game from outside the crate, added by one trait and one registration. docs/games.md shows it.

use std::sync::{Arc, LazyLock};

use hobnob::bot::{Bot, Output, Walk};
use hobnob::games::{Games, Intent, TownGame, columns};
use hobnob::session::{Avatar, Command, Session, Steer};
use hobnob::world::World;
use hobnob_net::sim::Sim;
use hobnob_net::{Config, Event, Room};
use serde_json::{Map, Value};

use crate::sketch::{door, load_with, map, yard};

/// Everyone in the map claps, and all see the total.
struct Applause {
    claps: u32,
}

struct Clap;

impl TownGame for Applause {
    type Intent = Clap;
    type Snapshot = u32;

    fn tick(&mut self, room: &mut Room<Avatar>, _: &[Event], intents: &[Clap]) {
        if !intents.is_empty() {
            self.claps += intents.len() as u32;
            room.set_value("applause/claps", &self.claps).expect("a number is small");
        }
    }

    fn snapshot(&self, room: &Room<Avatar>) -> u32 {
        let counts = room.values::<u32>("applause/claps");
        counts.iter().fold(0, |total, (_, claps)| total.saturating_add(*claps))
    }

    fn leave(self, room: &mut Room<Avatar>) {
        room.clear_value("applause/claps");
    }

    #[cfg(feature = "gui")]
    fn show(ui: &mut egui::Ui, total: &u32, _keys_enabled: bool, _tick_fraction: f32) -> Vec<Clap> {
        ui.heading(format!("{total} claps"));
        ui.button("Clap").clicked().then_some(Clap).into_iter().collect()
    }

    fn bot_intents(&self, _: &mut impl rand::Rng) -> Vec<Clap> {
        (self.claps < 3).then_some(Clap).into_iter().collect()
    }

    fn summary(&self, room: &Room<Avatar>) -> Map<String, Value> {
        Map::from_iter([("claps".into(), self.snapshot(room).into())])
    }
}

const THEATRE: u16 = 1;

/// A yard, with the door to the theatre straight above its spawn.
static WORLD: LazyLock<Arc<World>> = LazyLock::new(|| {
    let spawn = r#"<object type="spawn" x="108" y="140" width="1" height="1"/>"#;
    let outside = yard(&(door("in", 100, 100, "theatre.tmx", "") + spawn));
    let game = r#"<properties><property name="game" value="Applause"/></properties>"#;
    let way_out = door("out", 0, 0, "map.tmx", "");
    let theatre = map(20, &format!("{game}<objectgroup>{way_out}</objectgroup>"));
    Arc::new(load_with(&outside, &[("theatre.tmx", theatre.as_bytes())]).unwrap())
});

fn begin(room: Room<Avatar>, start: Option<&str>) -> Session {
    let games = Games::town().with("applause", |_| Applause { claps: 0 });
    Session::with_games(room, WORLD.clone(), games, start)
}

fn room(sim: &mut Sim) -> Room<Avatar> {
    sim.join(Session::configure(Config::new("hobnob"), &WORLD))
}

fn total(session: &Session) -> Option<u32> {
    Some(session.playing::<Applause>()?.snapshot(session.room()))
}

/// Plays until the condition holds, with the first player steering. Nobody may see a foul.
#[track_caller]
fn play_until(
    sim: &mut Sim,
    pair: &mut [Session; 2],
    steer: Steer,
    is_so: fn(&[Session; 2]) -> bool,
) {
    for _ in 0..300 {
        if is_so(pair) {
            return;
        }
        for (session, steer) in pair.iter_mut().zip([steer, Steer::Rest]) {
            session.tick(steer, []);
            assert_eq!(session.fouls(), []);
        }
        sim.step();
    }
    panic!("it never came about");
}

#[test]
fn an_added_game_is_entered_by_its_door_played_together_and_left() {
    let sim = &mut Sim::new(1);
    let pair = &mut [begin(room(sim), None), begin(room(sim), Some("applause"))];
    assert_eq!([total(&pair[0]), total(&pair[1])], [None, Some(0)]);
    play_until(sim, pair, Steer::Along([0.0, -1.0]), |[fox, _]| total(fox).is_some());

    pair[0].intend(Clap);
    pair[1].intend(Clap);
    pair[1].intend(Intent::Columns(columns::Intent::Toggle));
    play_until(sim, pair, Steer::Rest, |pair| pair.iter().all(|one| total(one) == Some(2)));
    assert!(pair[0].game().is_none() && pair[0].snapshot().can_leave_game);

    pair[0].tick(Steer::Rest, [Command::Game(Intent::Leave)]);
    play_until(sim, pair, Steer::Rest, |[fox, owl]| {
        let is_seen_outside = owl.snapshot().others.iter().any(|fox| fox.pose.zone == 0);
        total(fox).is_none() && total(owl) == Some(1) && is_seen_outside
    });
}

#[test]
fn the_manual_shows_this_game() {
    let manual = include_str!("../../docs/games.md").split("```rust").nth(1).unwrap();
    let mut source = include_str!("added_game.rs").lines().map(str::trim);
    for line in manual.split("```").next().unwrap().lines().map(str::trim) {
        assert!(source.any(|own| own == line), "docs/games.md differs at `{line}`");
    }
}

#[test]
fn without_the_registration_its_map_is_only_a_map() {
    let mut session =
        Session::with_games(room(&mut Sim::new(1)), WORLD.clone(), Games::town(), Some("applause"));
    session.tick(Steer::Rest, [Command::Game(Intent::Leave)]);
    assert_eq!((session.place().zone, total(&session)), (THEATRE, None));
    assert!(!session.snapshot().can_leave_game);
}

#[test]
fn a_bot_plays_an_added_game_and_reports_it() {
    let mut sim = Sim::new(1);
    let mut bot = Bot::new(begin(room(&mut sim), Some("applause")), Walk::Still, Output::Events);
    for _ in 0..10 {
        bot.tick();
        sim.step();
    }
    bot.summarise();
    let mut out = Vec::new();
    bot.flush(&mut out).unwrap();
    let out = String::from_utf8(out).unwrap();
    assert_eq!(out.lines().last().unwrap().parse::<Value>().unwrap()["claps"], 3);
}

#[cfg(feature = "gui")]
#[test]
fn the_window_draws_an_added_game_and_gives_it_the_clicks() {
    let begin = |room| begin(room, Some("applause"));
    let mut client = crate::client::Client::in_world(WORLD.clone(), Default::default(), begin);
    client.click("Play");
    client.wait_for("0 claps");
    client.click("Clap");
    client.wait_for("1 claps");
    client.press(egui::Key::Q);
    client.wait_for("Minimap");
    assert!(!client.shows("claps"));
}
