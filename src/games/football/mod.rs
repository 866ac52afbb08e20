//! Football: one ball that anyone can kick, and two teams that fill as people come in, until someone starts the match.

mod ball;
mod bot;
mod rules;
mod score;
#[cfg(test)]
mod tests;
#[cfg(feature = "gui")]
mod view;

use hobnob_net::{Event, PlayerId};
use rand::Rng;
use serde_json::{Map, Value, json};

pub(crate) use self::rules::Football;
pub(crate) use self::rules::Intent;
use self::rules::Snapshot;
use super::{Effect, GameRoom, TownGame};

impl TownGame for Football {
    type Intent = Intent;
    type Snapshot = Snapshot;

    fn tick(&mut self, room: &mut GameRoom, _: &[Event], intents: &[Intent]) {
        self.play(room, intents);
    }

    fn snapshot(&self, room: &GameRoom) -> Snapshot {
        Football::snapshot(self, room)
    }

    fn leave(self, room: &mut GameRoom) {
        Football::leave(self, room);
    }

    fn waits_for(&self) -> &[PlayerId] {
        &self.table.awaited
    }

    fn go_on(&mut self, room: &mut GameRoom) {
        self.table.go_on(room);
    }

    #[cfg(feature = "gui")]
    fn show(ui: &mut egui::Ui, snapshot: &Snapshot, keys: bool, fraction: f32) -> Vec<Intent> {
        view::show(ui, snapshot, keys, fraction)
    }

    fn captures_arrows(_: &Snapshot) -> bool {
        true
    }

    fn effects(&self) -> Vec<Effect> {
        Football::effects(self)
    }

    fn bot_intents(&self, rng: &mut impl Rng) -> Vec<Intent> {
        bot::play(&self.scene, rng)
    }

    fn trace(&self) -> Vec<(&'static str, Value)> {
        let [x, y] = self.scene.ball.at.map(|axis| axis.round() as i32);
        vec![("ball", json!({ "x": x, "y": y, "owner": self.scene.owner }))]
    }

    fn summary(&self, _: &GameRoom) -> Map<String, Value> {
        Map::from_iter([("goals".to_owned(), json!(self.scene.score.goals))])
    }
}
