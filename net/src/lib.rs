//! Multiplayer rooms for games, with no server.
//!
//! Players of a game find each other on a LAN, by a [code](Config::host) of a few words, or through a
//! rendezvous node, and connect directly. Anyone may leave or crash, and the room goes on. A game needs
//! neither libp2p nor async code:
//!
//! ```no_run
//! use hobnob_net::{Config, Pose, Room};
//!
//! let mut room = Room::<()>::join(Config::new("my-game").room("friends"))?;
//! for x in 0..300 {
//!     room.wait_for_tick();
//!     room.record(Pose::at(x, 0), &())?;
//!     for player in room.players() {
//!         println!("{} is at {:?}", player.name(), player.pose());
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Beside positions, a [`Room`] has a [clock](Room::now), [claims](Room::claim),
//! [values](Room::set_value), [facts](Room::state_fact) and [messages](Room::send). For larger
//! games it has [objects](Room::objects), [motion of any kind](Room::motion), [maps](Room::map),
//! [blobs](Room::blobs), [matches](Room::play) and [logs of turns](Room::log), and it carries [voice](Room::voice). The [`sim`] module runs all of it in virtual time, for tests.
//!
//! The features `node` and `sim`, both on by default, bring [`Node`] and [`sim`]. Built for wasm32, the
//! same [`Room`] runs in a page, and meets the others over WebRTC.

// What only one driver uses is unused without it.
#![cfg_attr(
    any(target_family = "wasm", not(feature = "node"), not(feature = "sim")),
    allow(dead_code, unused_imports)
)]

mod driver;
mod find;
mod player;
mod proto;
mod room;
#[cfg(feature = "sim")]
pub mod sim;
pub mod text;

pub use driver::conditions::{Conditioner, LinkConditions};
#[doc(hidden)]
pub use driver::fuzz;
#[cfg(not(target_family = "wasm"))]
pub use driver::native::{LanRooms, lan_addresses};
#[cfg(all(feature = "node", not(target_family = "wasm")))]
pub use driver::native::{Node, NodeConfig, NodeLimits};
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub use driver::web::sleep;
pub use find::invite::{BadInvite, Invite};
pub use find::lan_room::LanRoom;
pub use find::reach::{Audience, Check, Reach, Verdict};
pub use find::secret::Secret;
pub use player::id::{BadPlayerId, PlayerId};
pub use player::identity::{Identity, KeyFileError};
pub use player::names::friendly_name;
pub(crate) use proto::cbor;
pub use room::config::{Config, MAX_NAME_CHARS, MAX_ROOM_CHARS};
pub use room::error::JoinError;
#[doc(hidden)]
pub use room::files::{follow_links, read_at_most};
pub use room::types::blend::{Angle, Blend};
pub use room::types::bytes::Bytes;
pub use room::types::door::{Door, Knock};
pub use room::types::event::{
    Departure, Event, Message, Notice, Overturned, Refused, Route, Undelivered,
};
pub(crate) use room::types::frame::Channel;
pub use room::types::frame::{CHANNELS, Frame, Interpolation, Player, Pose};
pub use room::types::rules::{Illegal, MatchId, Moment, Rules};
pub use room::types::shared::{BlobId, Fetch, ObjectId, Progress, Seats, Turn, WorldId};
pub use room::types::stats::{DropReason, Member, Stats};
pub use room::types::text::plain_text;
pub use room::types::time::{MatchTime, RoomTime, TICK, TICKS_PER_SECOND, Tick};
pub use room::types::voice::{Area, Cue, Heard, Spot};
pub use room::{
    Blobs, Body, Claim, Fact, Leaving, Log, Match, Motion, Object, Objects, Organisers, Room,
    Round, SharedMap, Voice,
};
