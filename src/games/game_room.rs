//! The room, as one game has it: scoped to that game, so that no other's names can collide with its own.

use hobnob_net::{PlayerId, Room};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::avatar::Avatar;

/// The value by which each player names the game that it is in.
const PLAYING: &str = "/playing";

/// What a game's rules are given. It is [scoped](Room::set_scope) to the game's name and a colon.
pub type GameRoom = Room<Avatar>;

/// Encoded, so that no game's prefix begins another's.
fn prefix_of(game: &str) -> String {
    format!("{}:", utf8_percent_encode(&game.to_lowercase(), NON_ALPHANUMERIC))
}

pub(crate) fn game_of(room: &GameRoom) -> String {
    let encoded = room.scope().unwrap_or_default().trim_end_matches(':');
    percent_decode_str(encoded).decode_utf8_lossy().into()
}

pub(crate) fn enter(room: &mut GameRoom, game: &str) {
    let prefix = prefix_of(game);
    room.set_scope(&prefix);
    if let Err(refused) = room.set_value(PLAYING, &prefix) {
        tracing::warn!("can't be counted among the players of {game}: {refused}");
    }
}

/// Outside a game the room still has a scope, so that the session's own names always begin with `/`.
pub(crate) fn leave(room: &mut GameRoom) {
    room.set_scope(&prefix_of(""));
    room.clear_value(PLAYING);
}

/// Who is in this game, ourselves included, in the order of their IDs.
pub fn players(room: &GameRoom) -> Vec<PlayerId> {
    let playing = room.values::<String>(PLAYING).into_iter();
    playing.filter(|(_, prefix)| Some(&**prefix) == room.scope()).map(|(id, _)| id).collect()
}

/// Each other player of this game, its [frame state](super::TownGame::frame_state), and whether a frame came at
/// this tick.
pub fn frame_states(room: &GameRoom) -> Vec<(PlayerId, u64, bool)> {
    let players = players(room);
    let others = room.players().filter(|it| players.binary_search(&it.id()).is_ok());
    others.map(|it| (it.id(), it.state().game, !it.played().is_empty())).collect()
}

/// A fresh generator, from [`Room::random_seed`].
pub fn rng(room: &GameRoom) -> StdRng {
    StdRng::from_seed(room.random_seed())
}
