//! What a game must do to be played in the town.

use hobnob_net::{Event, PlayerId};
use rand::Rng;
use serde_json::{Map, Value};

use super::{Effect, GameRoom};

/// One player's part in a game, from walking in to walking out.
pub trait TownGame: Send + Sync + Sized + 'static {
    /// Something that a player wants of the game.
    type Intent: Send + Sync + 'static;
    /// All that the view needs to draw the game.
    type Snapshot: Send + Sync + 'static;

    /// Plays one tick. `events` are all of the room's since the last one.
    fn tick(&mut self, room: &mut GameRoom, events: &[Event], intents: &[Self::Intent]);

    /// The game as it stands.
    fn snapshot(&self, room: &GameRoom) -> Self::Snapshot;

    /// Walks out, and gives back whatever was held.
    fn leave(self, _room: &mut GameRoom) {}

    /// Whom the game's [match waits for](hobnob_net::Match::waits_for). The window names them, and offers to
    /// [go on](Self::go_on).
    fn waits_for(&self) -> &[PlayerId] {
        &[]
    }

    /// The player has chosen to [go on](hobnob_net::Match::go_on) without them.
    fn go_on(&mut self, _room: &mut GameRoom) {}

    /// Draws a snapshot in all the space that is left, and returns what the player wants.
    /// `keys_enabled` is false while something else has the keyboard. `tick_fraction` is how far we
    /// are from the snapshot's tick to the next.
    #[cfg(feature = "gui")]
    #[allow(unused_variables, reason = "a game that was written without a window still compiles")]
    fn show(
        ui: &mut egui::Ui,
        snapshot: &Self::Snapshot,
        keys_enabled: bool,
        tick_fraction: f32,
    ) -> Vec<Self::Intent> {
        Vec::new()
    }

    /// A number to send with each of our frames, for [`frame_states`](super::frame_states). It suits what changes
    /// at every tick.
    fn frame_state(&self) -> u64 {
        0
    }

    /// Whether the arrow keys belong to the game, so that the player should not walk.
    fn captures_arrows(_snapshot: &Self::Snapshot) -> bool {
        false
    }

    /// Whether the game is played in chat, which then gets more of the window.
    fn uses_chat(_snapshot: &Self::Snapshot) -> bool {
        false
    }

    /// Takes a line that the player has typed, which then is not said unless the game [says](Effect::Say) it.
    fn intent_of_line(&self, _line: &str) -> Option<Self::Intent> {
        None
    }

    /// What the last tick wants said or heard.
    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    /// What a bot would do at the next tick.
    fn bot_intents(&self, _rng: &mut impl Rng) -> Vec<Self::Intent> {
        Vec::new()
    }

    /// Takes the events that a bot prints: each one's name, and an object of its fields.
    fn take_reports(&mut self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    /// The events that a bot prints at every tick with `--trace`, in the same form.
    fn trace(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    /// The fields that the game adds to a bot's summary.
    fn summary(&self, _room: &GameRoom) -> Map<String, Value> {
        Map::new()
    }
}
