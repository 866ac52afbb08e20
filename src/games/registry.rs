//! The list of games. It is the one place that names them all.

use hobnob_net::Room;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::easel::Easel;
use super::football::Football;
use super::{AnyGame, Game, TownGame};
use crate::avatar::Avatar;
use crate::world::Activity;

type Enter = dyn Fn(&mut Room<Avatar>) -> Box<dyn AnyGame> + Send + Sync;

/// The games that maps can host, by name.
pub struct Games(Vec<(&'static str, Box<Enter>)>);

impl Games {
    /// The games that the `hobnob` program plays.
    pub fn town() -> Self {
        Self(Vec::new())
            .with("columns", |room| Game::enter(Activity::Columns, room))
            .with("duel", |room| Game::enter(Activity::Duel, room))
            .with("arcade", |room| Game::enter(Activity::Arcade, room))
            .with("football", Football::enter)
            .with("easel", |room| Easel::enter(room, StdRng::from_seed(rand::random())))
    }

    /// Adds a game, in place of any other of this name. `enter` is called when the player walks
    /// into a map whose `game` property is `name`, in any letter case.
    #[must_use]
    pub fn with<G: TownGame>(
        mut self,
        name: &'static str,
        enter: fn(&mut Room<Avatar>) -> G,
    ) -> Self {
        self.0.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
        self.0.push((name, Box::new(move |room| Box::new(enter(room)))));
        self
    }

    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn names(&self) -> Vec<&'static str> {
        self.0.iter().map(|&(name, _)| name).collect()
    }

    pub(crate) fn enter(&self, name: &str, room: &mut Room<Avatar>) -> Option<Box<dyn AnyGame>> {
        let (_, enter) = self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(enter(room))
    }
}
