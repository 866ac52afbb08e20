//! The Hall of Columns: everyone holds a column, and lights it for all to see.

mod bot;
#[cfg(feature = "gui")]
mod form;
mod question;
mod rules;
#[cfg(test)]
mod tests;
#[cfg(feature = "gui")]
mod view;
mod votes;

use hobnob_net::Event;
use rand::Rng;
use serde_json::{Map, Value, json};

pub(crate) use self::rules::Hall;
use self::rules::{Intent, Snapshot, held_columns};
use super::{GameRoom, TownGame};

impl TownGame for Hall {
    type Intent = Intent;
    type Snapshot = Snapshot;

    fn tick(&mut self, room: &mut GameRoom, _: &[Event], intents: &[Intent]) {
        self.play(room, intents);
    }

    fn snapshot(&self, room: &GameRoom) -> Snapshot {
        Hall::snapshot(self, room)
    }

    fn leave(self, room: &mut GameRoom) {
        Hall::leave(self, room);
    }

    #[cfg(feature = "gui")]
    fn show(ui: &mut egui::Ui, hall: &Snapshot, keys: bool, _: f32) -> Vec<Intent> {
        view::show(ui, hall, keys)
    }

    fn bot_intents(&self, rng: &mut impl Rng) -> Vec<Intent> {
        Vec::from_iter(bot::play(rng))
    }

    fn summary(&self, room: &GameRoom) -> Map<String, Value> {
        let held = held_columns(room).into_iter();
        let holders = held.map(|held| (held.number.to_string(), json!(held.holder)));
        Map::from_iter([("columns".to_owned(), Value::Object(holders.collect()))])
    }
}
