//! Games that are played in a world's maps. A game implements [`TownGame`], and is registered in [`Games`].

pub(crate) mod arcade;
mod attendance;
pub(crate) mod catalogue;
pub(crate) mod columns;
pub(crate) mod drawing;
pub(crate) mod duel;
pub(crate) mod easel;
mod effect;
mod erased;
pub(crate) mod football;
pub(crate) mod game_room;
mod person;
mod registry;
pub(crate) mod script;
#[cfg(feature = "gui")]
mod stage;
mod table;
mod town_game;
#[cfg(feature = "gui")]
pub(crate) mod waiting;
mod wins;

pub use self::effect::{Effect, Sound};
pub(crate) use self::erased::{AnyGame, AnyIntent, GameView};
pub use self::game_room::{GameRoom, frame_states, players, rng};
pub use self::person::{People, Person};
pub use self::registry::Games;
pub use self::town_game::TownGame;
pub(crate) use self::wins::{Scoreboard, Win};
pub use self::wins::{add_timed_win, add_win, high_score, offer_high_score};
pub use crate::palette::Color;
