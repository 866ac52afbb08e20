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
//! [blobs](Room::blobs) and [logs of turns](Room::log). The [`sim`] module runs all of it in virtual time, for tests.
//!
//! The features `node` and `sim`, both on by default, bring [`Node`] and [`sim`]. Built for wasm32, the
//! same [`Room`] runs in a page, and meets the others over WebRTC.

// What only one driver uses is unused without it.
#![cfg_attr(
    any(target_family = "wasm", not(feature = "node"), not(feature = "sim")),
    allow(dead_code, unused_imports)
)]

mod address;
mod blend;
mod bytes;
mod cbor;
mod code;
mod conditions;
mod config;
mod driver;
mod error;
mod event;
mod files;
mod frame;
#[doc(hidden)]
pub mod fuzz;
mod id;
mod identity;
mod invite;
mod lan_room;
mod names;
#[cfg(not(target_family = "wasm"))]
mod p2p;
mod proto;
mod reach;
mod room;
mod rtc;
mod secret;
mod shared;
#[cfg(feature = "sim")]
pub mod sim;
mod stats;
mod text;
mod time;
#[cfg(target_family = "wasm")]
mod web;

pub use blend::{Angle, Blend};
pub use bytes::Bytes;
pub use conditions::{Conditioner, LinkConditions};
pub use config::{Config, MAX_NAME_CHARS, MAX_ROOM_CHARS};
pub use error::JoinError;
pub use event::{Departure, Event, Message, Notice, Overturned, Refused, Route, Undelivered};
#[doc(hidden)]
pub use files::follow_links;
pub(crate) use frame::Channel;
pub use frame::{CHANNELS, Frame, Interpolation, Player, Pose};
pub use id::{BadPlayerId, PlayerId};
pub use identity::{Identity, KeyFileError};
pub use invite::{BadInvite, Invite};
pub use lan_room::LanRoom;
pub use names::friendly_name;
#[cfg(not(target_family = "wasm"))]
pub use p2p::{LanRooms, lan_addresses};
#[cfg(all(feature = "node", not(target_family = "wasm")))]
pub use p2p::{Node, NodeConfig, NodeLimits};
pub use reach::{Audience, Check, Reach, Verdict};
pub use room::{
    Blobs, Body, Claim, Fact, Leaving, Log, Motion, Object, Objects, Room, Round, SharedMap,
};
pub use secret::Secret;
pub use shared::{BlobId, Fetch, ObjectId, Progress, Seats, Turn};
pub use stats::{DropReason, Member, Stats};
pub use text::plain_text;
pub use time::{RoomTime, TICK, TICKS_PER_SECOND, Tick};
