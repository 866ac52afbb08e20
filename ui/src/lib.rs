//! egui parts for any game on [`hobnob_net`]. They show what they are given and return what the
//! player chose; none of them opens a socket or keeps a game's state.
//!
//! - To draw a world: [`Canvas`], [`Camera`] and [`SpriteBatch`].
//! - To tell players apart: [`player_color`], [`NameTag`], [`paint_name_tags`], [`paint_crown`] and [`paint_bubbles`].
//! - To read keys: [`steering`] and [`is_struck`], and to name them, [`key_name`].
//! - Around the game: [`Lobby`], [`Roster`], [`ChatBox`], [`NetworkPanel`] and [`key_help`].
//! - To open a window or fill a page, from the same source: `run`, with the feature `window`.

mod bidi;
mod camera;
mod canvas;
mod chat;
mod keyboard;
mod keys;
mod layout;
mod links;
mod lobby;
mod marks;
mod network;
mod poor_line;
mod recent;
mod roster;
pub mod theme;
#[cfg(feature = "window")]
mod window;

pub use camera::Camera;
pub use canvas::{Canvas, SpriteBatch};
pub use chat::{ChatBox, ChatLine};
pub use keys::{is_held, is_struck, key_help, key_name, steering};
pub use links::link_button;
pub use lobby::Lobby;
pub use marks::{NameTag, paint_bubbles, paint_crown, paint_name_tags, player_color};
pub use network::NetworkPanel;
pub use recent::RecentRoom;
pub use roster::Roster;
#[cfg(feature = "window")]
pub use window::run;
