//! Scripted games in the window: the list of them, the editor, and the pane that one is played in.

mod album;
mod editor;
mod highlight;
mod list;
mod paint;
mod pane;
mod phases;
mod widgets;

pub use self::editor::Editor;
pub use self::list::List;
pub use self::paint::{Cast, color_of};
pub use self::pane::Pane;
use crate::games::script::listing::GameKey;
use crate::session::Input;

/// What the player wants of the room's screen.
pub enum Request {
    Send(Input),
    /// Opens the editor on one of the player's own games.
    Edit(GameKey),
    /// The same, on a new copy of this text.
    Remix(String),
    /// So many bots in all.
    Bots(usize),
    Notify(String),
}
