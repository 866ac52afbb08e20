//! The Arcade: one shooter for the whole room. Enemies follow from a seed and the match's clock, and each
//! hit is an action.

mod board;
mod bot;
#[cfg(feature = "gui")]
mod field;
mod rules;
mod ship;
#[cfg(test)]
mod tests;
#[cfg(feature = "gui")]
mod view;
mod wave;

use hobnob_net::{Event, PlayerId};
use rand::Rng;
use serde_json::{Map, Value, json};

pub(crate) use self::board::{Board, Score, Status};
pub(crate) use self::rules::{Arcade, Intent, Pilot, Screen, Snapshot};
pub(crate) use self::ship::{Controls, Ship};
pub(crate) use self::wave::{Enemy, FIELD, GROUND, ROWS, Wave};
use super::{Effect, GameRoom, TownGame};

impl TownGame for Arcade {
    type Intent = Intent;
    type Snapshot = Snapshot;

    fn tick(&mut self, room: &mut GameRoom, _: &[Event], intents: &[Intent]) {
        self.play(room, intents);
    }

    fn snapshot(&self, room: &GameRoom) -> Snapshot {
        Arcade::snapshot(self, room)
    }

    fn leave(self, room: &mut GameRoom) {
        Arcade::leave(self, room);
    }

    fn waits_for(&self) -> &[PlayerId] {
        &self.table.awaited
    }

    fn go_on(&mut self, room: &mut GameRoom) {
        self.table.go_on(room);
    }

    #[cfg(feature = "gui")]
    fn show(ui: &mut egui::Ui, arcade: &Snapshot, keys: bool, fraction: f32) -> Vec<Intent> {
        view::show(ui, arcade, keys, fraction)
    }

    fn frame_state(&self) -> u64 {
        self.ship().map_or(0, Ship::pack)
    }

    fn captures_arrows(arcade: &Snapshot) -> bool {
        arcade.screen == Screen::Flying
    }

    fn effects(&self) -> Vec<Effect> {
        Vec::from_iter(self.sound().map(|sound| Effect::Sound(sound, 1.0)))
    }

    fn bot_intents(&self, rng: &mut impl Rng) -> Vec<Intent> {
        Vec::from_iter(bot::play(self, rng))
    }

    fn summary(&self, _: &GameRoom) -> Map<String, Value> {
        let pilots =
            self.table.settled.iter().flat_map(|it| &it.board).flat_map(|board| &board.pilots);
        let killers = pilots.filter(|(_, score)| score.kills > 0);
        let kills = killers.map(|(id, score)| (id.to_string(), json!(score.kills)));
        Map::from_iter([("kills".to_owned(), Value::Object(kills.collect()))])
    }
}
