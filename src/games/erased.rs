//! Hides a game's types, so that the session, the window and the bots treat all games alike.

use std::any::Any;

use hobnob_net::Event;
use rand::rngs::StdRng;
use serde_json::{Map, Value};

use super::{Effect, GameRoom, TownGame};

/// An intent of any game. A game ignores those of another, which can be on their way at a door.
pub type AnyIntent = Box<dyn Any + Send + Sync>;
type AnyIntents = Vec<AnyIntent>;

/// The one intent that every game takes.
struct GoOn;

/// A snapshot of any game, with the means to draw it.
pub struct GameView {
    pub captures_arrows: bool,
    pub uses_chat: bool,
    #[cfg(feature = "gui")]
    pub show: Box<Show>,
}

#[cfg(feature = "gui")]
type Show = dyn Fn(&mut egui::Ui, bool, f32) -> AnyIntents + Send + Sync;

/// [`TownGame`], as a trait object.
pub trait AnyGame: Any + Send + Sync {
    fn tick(&mut self, room: &mut GameRoom, events: &[Event], intents: AnyIntents) -> Vec<Effect>;
    fn leave(self: Box<Self>, room: &mut GameRoom);
    fn view(&self, room: &GameRoom) -> GameView;
    fn frame_state(&self) -> u64;
    fn intent_of_line(&self, line: &str) -> Option<AnyIntent>;
    fn bot_intents(&self, rng: &mut StdRng) -> AnyIntents;
    fn take_reports(&mut self) -> Vec<(&'static str, Value)>;
    fn trace(&self) -> Vec<(&'static str, Value)>;
    fn summary(&self, room: &GameRoom) -> Map<String, Value>;
}

impl<G: TownGame> AnyGame for G {
    fn tick(&mut self, room: &mut GameRoom, events: &[Event], intents: AnyIntents) -> Vec<Effect> {
        if intents.iter().any(|intent| intent.is::<GoOn>()) {
            self.go_on(room);
        }
        let ours = intents.into_iter().filter_map(|intent| Some(*intent.downcast().ok()?));
        TownGame::tick(self, room, events, &Vec::from_iter(ours));
        self.effects()
    }

    fn leave(self: Box<Self>, room: &mut GameRoom) {
        TownGame::leave(*self, room);
    }

    fn view(&self, room: &GameRoom) -> GameView {
        let snapshot = self.snapshot(room);
        #[cfg(feature = "gui")]
        let awaited =
            Vec::from_iter(self.waits_for().iter().map(|id| super::People::of(room).get(*id)));
        GameView {
            captures_arrows: G::captures_arrows(&snapshot),
            uses_chat: G::uses_chat(&snapshot),
            #[cfg(feature = "gui")]
            show: Box::new(move |ui, keys, fraction| {
                let rect = ui.available_rect_before_wrap();
                let mut intents = erase(G::show(ui, &snapshot, keys, fraction));
                if !awaited.is_empty() && super::waiting::show(ui, rect, &awaited) {
                    intents.push(Box::new(GoOn));
                }
                intents
            }),
        }
    }

    fn frame_state(&self) -> u64 {
        TownGame::frame_state(self)
    }

    fn intent_of_line(&self, line: &str) -> Option<AnyIntent> {
        Some(Box::new(TownGame::intent_of_line(self, line)?))
    }

    fn bot_intents(&self, rng: &mut StdRng) -> AnyIntents {
        erase(TownGame::bot_intents(self, rng))
    }

    fn take_reports(&mut self) -> Vec<(&'static str, Value)> {
        TownGame::take_reports(self)
    }

    fn trace(&self) -> Vec<(&'static str, Value)> {
        TownGame::trace(self)
    }

    fn summary(&self, room: &GameRoom) -> Map<String, Value> {
        TownGame::summary(self, room)
    }
}

fn erase(intents: Vec<impl Any + Send + Sync>) -> AnyIntents {
    intents.into_iter().map(|intent| Box::new(intent) as AnyIntent).collect()
}
