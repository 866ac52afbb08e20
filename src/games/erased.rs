//! Hides a game's types, so that the session, the window and the bots treat all games alike.

use std::any::Any;

use hobnob_net::{Event, Room};
use rand::rngs::StdRng;
use serde_json::{Map, Value};

use super::{Effect, TownGame};
use crate::avatar::Avatar;

/// An intent of any game. A game ignores those of another, which can be on their way at a door.
pub type AnyIntent = Box<dyn Any + Send + Sync>;

/// A snapshot of any game, with the means to draw it.
#[cfg(feature = "gui")]
pub struct View {
    pub captures_arrows: bool,
    pub uses_chat: bool,
    pub show: Box<Show>,
}

#[cfg(feature = "gui")]
type Show = dyn Fn(&mut egui::Ui, bool, f32) -> Vec<AnyIntent> + Send + Sync;

/// [`TownGame`], as a trait object.
pub trait AnyGame: Any + Send + Sync {
    fn tick(&mut self, room: &mut Room<Avatar>, events: &[Event], intents: Vec<AnyIntent>);
    fn leave(self: Box<Self>, room: &mut Room<Avatar>);
    #[cfg(feature = "gui")]
    fn view(&self, room: &Room<Avatar>) -> View;
    fn intent_of_line(&self, line: &str) -> Option<AnyIntent>;
    fn effects(&self) -> Vec<Effect>;
    fn bot_intents(&self, rng: &mut StdRng) -> Vec<AnyIntent>;
    fn take_reports(&mut self) -> Vec<(&'static str, Value)>;
    fn trace(&self) -> Vec<(&'static str, Value)>;
    fn summary(&self, room: &Room<Avatar>) -> Map<String, Value>;
}

impl<G: TownGame> AnyGame for G {
    fn tick(&mut self, room: &mut Room<Avatar>, events: &[Event], intents: Vec<AnyIntent>) {
        let ours = intents.into_iter().filter_map(|intent| Some(*intent.downcast().ok()?));
        TownGame::tick(self, room, events, &ours.collect::<Vec<_>>());
    }

    fn leave(self: Box<Self>, room: &mut Room<Avatar>) {
        TownGame::leave(*self, room);
    }

    #[cfg(feature = "gui")]
    fn view(&self, room: &Room<Avatar>) -> View {
        let snapshot = self.snapshot(room);
        View {
            captures_arrows: G::captures_arrows(&snapshot),
            uses_chat: G::uses_chat(&snapshot),
            show: Box::new(move |ui, keys, fraction| erase(G::show(ui, &snapshot, keys, fraction))),
        }
    }

    fn intent_of_line(&self, line: &str) -> Option<AnyIntent> {
        Some(Box::new(TownGame::intent_of_line(self, line)?))
    }

    fn effects(&self) -> Vec<Effect> {
        TownGame::effects(self)
    }

    fn bot_intents(&self, rng: &mut StdRng) -> Vec<AnyIntent> {
        erase(TownGame::bot_intents(self, rng))
    }

    fn take_reports(&mut self) -> Vec<(&'static str, Value)> {
        TownGame::take_reports(self)
    }

    fn trace(&self) -> Vec<(&'static str, Value)> {
        TownGame::trace(self)
    }

    fn summary(&self, room: &Room<Avatar>) -> Map<String, Value> {
        TownGame::summary(self, room)
    }
}

fn erase(intents: Vec<impl Any + Send + Sync>) -> Vec<AnyIntent> {
    intents.into_iter().map(|intent| Box::new(intent) as AnyIntent).collect()
}
