//! The Hall of Columns, the Duel House and the Arcade, behind one set of enums. Programs match on
//! these, so they gain no variant: a new game implements [`TownGame`] for a type of its own.

use hobnob_net::{Event, Room};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Map, Value, json};

use super::wins::Standing;
use super::{Effect, Intent, Person, TownGame, arcade, columns, duel};
use crate::avatar::{Avatar, FrameState};
use crate::world::Activity;

/// All that a view needs to draw a game.
#[derive(Debug, Clone)]
pub enum Snapshot {
    /// The Hall of Columns.
    Columns(columns::Snapshot),
    /// The Duel House.
    Duel(duel::Snapshot),
    /// The Arcade.
    Arcade(arcade::Snapshot),
}

impl Snapshot {
    /// Whether the arrow keys belong to the game, so that the player should not walk.
    pub fn captures_arrows(&self) -> bool {
        matches!(self, Self::Arcade(arcade) if arcade.screen == arcade::Screen::Flying)
    }
}

/// A [`Snapshot`], and what else the window shows of that game.
#[cfg_attr(not(feature = "gui"), allow(dead_code, reason = "only the views read it"))]
pub struct Scene {
    snapshot: Snapshot,
    duel: duel::Extras,
    high_score: Option<(u32, Person)>,
}

/// The game that a player is in.
pub enum Game {
    /// The Hall of Columns.
    Columns(columns::Hall),
    /// The Duel House.
    Duel(Box<duel::House>),
    /// The Arcade.
    Arcade(Box<arcade::Arcade>),
}

impl Game {
    /// Walks in.
    pub fn enter<S>(activity: Activity, room: &mut Room<S>) -> Self {
        let secrets = || StdRng::from_seed(rand::random());
        match activity {
            Activity::Columns => Self::Columns(columns::Hall::enter(room)),
            Activity::Duel => Self::Duel(Box::new(duel::House::enter(room, secrets()))),
            Activity::Arcade => Self::Arcade(Box::new(arcade::Arcade::enter(room, rand::random()))),
        }
    }

    /// Plays one tick. `events` are all of the room's since the last one.
    pub fn tick<S>(&mut self, room: &mut Room<S>, events: &[Event], intents: &[Intent]) {
        macro_rules! meant_for {
            ($game:path) => {
                intents.iter().filter_map(|intent| match intent {
                    $game(intent) => Some(*intent),
                    _ => None,
                })
            };
        }
        match self {
            Self::Columns(hall) => hall.tick(room, events, meant_for!(Intent::Columns)),
            Self::Duel(house) => house.tick(room, events, meant_for!(Intent::Duel)),
            Self::Arcade(arcade) => arcade.tick(room, meant_for!(Intent::Arcade)),
        }
    }

    /// What to record with this tick's pose.
    pub fn frame_state(&self) -> FrameState {
        match self {
            Self::Arcade(arcade) => arcade.frame_state(),
            Self::Columns(_) | Self::Duel(_) => FrameState::default(),
        }
    }

    /// Walks out, and gives back whatever was held.
    pub fn leave<S>(self, room: &mut Room<S>) {
        match self {
            Self::Columns(hall) => hall.leave(room),
            Self::Duel(house) => house.leave(room),
            Self::Arcade(_) => {}
        }
    }

    /// What a bot would do at the next tick.
    pub fn bot_intents(&self, rng: &mut impl Rng) -> Vec<Intent> {
        let intent = match self {
            Self::Columns(_) => columns::bot::play(rng).map(Intent::Columns),
            Self::Duel(house) => duel::bot::play(house, rng).map(Intent::Duel),
            Self::Arcade(arcade) => arcade::bot::play(arcade, rng).map(Intent::Arcade),
        };
        intent.into_iter().collect()
    }

    /// The game as it stands, to draw.
    pub fn snapshot<S: AsRef<FrameState>>(&self, room: &Room<S>) -> Snapshot {
        match self {
            Self::Columns(hall) => Snapshot::Columns(hall.snapshot(room)),
            Self::Duel(house) => Snapshot::Duel(house.snapshot(room)),
            Self::Arcade(arcade) => Snapshot::Arcade(arcade.snapshot(room)),
        }
    }

    /// Takes the events that a bot prints: each one's name, and an object of its fields.
    pub fn take_reports(&mut self) -> Vec<(&'static str, Value)> {
        let Self::Duel(house) = self else { return Vec::new() };
        let report = |played: duel::Played| {
            let (round, result) = (played.round, played.outcome);
            ("duel", json!({ "id": played.opponent, "round": round, "result": result }))
        };
        house.take_results().into_iter().map(report).collect()
    }

    /// The fields that the game adds to a bot's summary.
    pub fn summary<S>(&self, room: &Room<S>) -> Map<String, Value> {
        let (field, table): (_, Map<_, _>) = match self {
            Self::Columns(_) => {
                let held = columns::held_columns(room).into_iter();
                (
                    "columns",
                    held.map(|held| (held.number.to_string(), json!(held.holder))).collect(),
                )
            }
            Self::Arcade(_) => {
                let scores = arcade::scores(room).into_iter();
                ("kills", scores.map(|(id, score)| (id.to_string(), json!(score.kills))).collect())
            }
            Self::Duel(_) => return Map::new(),
        };
        Map::from_iter([(field.to_owned(), table.into())])
    }
}

impl TownGame for Game {
    type Intent = Intent;
    type Snapshot = Scene;

    fn tick(&mut self, room: &mut Room<Avatar>, events: &[Event], intents: &[Intent]) {
        Game::tick(self, room, events, intents);
    }

    fn snapshot(&self, room: &Room<Avatar>) -> Scene {
        let (duel, high_score) = match self {
            Self::Duel(house) => (house.extras(room), None),
            Self::Arcade(_) => (duel::Extras::default(), Standing::high_score(room)),
            Self::Columns(_) => Default::default(),
        };
        Scene { snapshot: Game::snapshot(self, room), duel, high_score }
    }

    fn leave(self, room: &mut Room<Avatar>) {
        Game::leave(self, room);
    }

    #[cfg(feature = "gui")]
    fn show(ui: &mut egui::Ui, scene: &Scene, keys: bool, fraction: f32) -> Vec<Intent> {
        let keys = super::stage::Keys { are_enabled: keys };
        match &scene.snapshot {
            Snapshot::Columns(hall) => {
                columns::view::show(ui, hall, keys).into_iter().map(Intent::Columns).collect()
            }
            Snapshot::Duel(house) => duel::view::show(ui, house, &scene.duel, keys),
            Snapshot::Arcade(arcade) => {
                arcade::view::show(ui, arcade, scene.high_score.as_ref(), keys, fraction)
                    .into_iter()
                    .map(Intent::Arcade)
                    .collect()
            }
        }
    }

    fn captures_arrows(scene: &Scene) -> bool {
        scene.snapshot.captures_arrows()
    }

    fn effects(&self) -> Vec<Effect> {
        let sound = match self {
            Self::Duel(house) => house.sound(),
            Self::Arcade(arcade) => arcade.sound(),
            Self::Columns(_) => None,
        };
        sound.map(|sound| Effect::Sound(sound, 1.0)).into_iter().collect()
    }

    fn bot_intents(&self, rng: &mut impl Rng) -> Vec<Intent> {
        Game::bot_intents(self, rng)
    }

    fn take_reports(&mut self) -> Vec<(&'static str, Value)> {
        Game::take_reports(self)
    }

    fn summary(&self, room: &Room<Avatar>) -> Map<String, Value> {
        Game::summary(self, room)
    }
}

/// Draws a game in all the space that is left, and returns what the player wants of it.
/// `keys_enabled` is false while something else has the keyboard.
#[cfg(feature = "gui")]
pub fn show(
    ui: &mut egui::Ui,
    snapshot: &Snapshot,
    keys_enabled: bool,
    tick_fraction: f32,
) -> Vec<Intent> {
    let scene =
        Scene { snapshot: snapshot.clone(), duel: duel::Extras::default(), high_score: None };
    <Game as TownGame>::show(ui, &scene, keys_enabled, tick_fraction)
}
