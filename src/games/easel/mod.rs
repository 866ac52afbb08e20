//! Draw and guess: each in turn draws a word at the easel, and the rest guess it in chat.

mod book;
mod bot;
mod drawer;
mod guess;
mod notes;
#[cfg(feature = "gui")]
mod podium;
mod rules;
#[cfg(feature = "gui")]
mod scenery;
mod snapshot;
mod spelling;
#[cfg(test)]
mod tests;
#[cfg(feature = "gui")]
mod view;
pub(crate) mod words;

use hobnob_net::{Event, PlayerId};
use rand::Rng;
use serde_json::{Map, Value, json};

#[cfg(feature = "gui")]
pub(crate) use self::podium::{settings, start, with_own_words};
pub(crate) use self::rules::Easel;
use self::rules::{Intent, Phase};
use self::snapshot::Snapshot;
use super::{Effect, GameRoom, TownGame};

impl TownGame for Easel {
    type Intent = Intent;
    type Snapshot = Snapshot;

    fn tick(&mut self, room: &mut GameRoom, events: &[Event], intents: &[Intent]) {
        self.play(room, events, intents);
    }

    fn snapshot(&self, room: &GameRoom) -> Snapshot {
        Snapshot::of(self, room)
    }

    fn leave(self, room: &mut GameRoom) {
        Easel::leave(self, room);
    }

    fn waits_for(&self) -> &[PlayerId] {
        &self.table.awaited
    }

    fn go_on(&mut self, room: &mut GameRoom) {
        self.table.go_on(room);
    }

    #[cfg(feature = "gui")]
    fn show(ui: &mut egui::Ui, snapshot: &Snapshot, keys: bool, _: f32) -> Vec<Intent> {
        view::show(ui, snapshot, keys)
    }

    fn captures_arrows(_: &Snapshot) -> bool {
        true
    }

    fn uses_chat(_: &Snapshot) -> bool {
        true
    }

    fn intent_of_line(&self, line: &str) -> Option<Intent> {
        (self.phase() == Phase::Drawing).then(|| Intent::Line(line.to_owned()))
    }

    fn effects(&self) -> Vec<Effect> {
        self.effects.clone()
    }

    fn bot_intents(&self, rng: &mut impl Rng) -> Vec<Intent> {
        bot::play(self, rng).into_iter().collect()
    }

    fn trace(&self) -> Vec<(&'static str, Value)> {
        let phase = format!("{:?}", self.phase()).to_lowercase();
        let (drawer, drawn) = (self.turn().map(|turn| turn.drawer), self.picture.ops().len());
        let here = self.here().len();
        vec![("easel", json!({ "phase": phase, "drawer": drawer, "drawn": drawn, "here": here }))]
    }

    fn summary(&self, _: &GameRoom) -> Map<String, Value> {
        let scores =
            self.table.settled.iter().flat_map(|book| &book.game).flat_map(|game| game.scores());
        let points: Map<_, _> =
            scores.map(|(id, points)| (id.to_string(), json!(points))).collect();
        Map::from_iter([("points".to_owned(), points.into())])
    }
}
