//! The protocol, as a state machine with no sockets, no clock and no randomness of its own.
//!
//! A driver hands [`Peer`] each [`Input`] with the time, carries out each [`Output`], and calls
//! [`Peer::wake`] when asked to. Every decision about who is alive, whom to believe, whom to dial and
//! what to leave unsent is made here.
//!
//! Imports run one way: `wire` ← `context` ← `link` ← `members` ← `table` ← `stream` ← `shared` ← `peer`.
//! `agreement`, `messages`, `blobs`, `clock` and `history` stand beside `table`, and `voice` and `organisers` beside `stream`.

mod agreement;
mod blobs;
mod budget;
pub(crate) mod cbor;
mod clock;
mod context;
pub mod fuzz;
mod guest_list;
mod handshake_pace;
mod health;
mod history;
mod instant;
mod io;
pub(crate) mod limits;
mod link;
mod members;
mod messages;
mod organisers;
mod peer;
mod save_file;
mod shared;
mod signatures;
mod stream;
mod table;
mod timers;
mod timings;
mod voice;
pub(crate) mod wire;

pub(crate) use self::agreement::{Agreements, Log, Match, Prediction, Shown, match_save};
pub(crate) use self::instant::{Budget, Instant, Rate, WallTime};
pub(crate) use self::io::{Address, Breadth, Delivery, Input, Losses, Output, Path, Source, Topic};
pub(crate) use self::limits::{MAX_DATAGRAM, MAX_PACKET};
pub(crate) use self::link::attempts::TCP_AFTER;
pub(crate) use self::link::edition::Edition;
pub(crate) use self::members::scope::Scope;
pub(crate) use self::organisers::Organisers;
pub(crate) use self::peer::Peer;
pub(crate) use self::shared::Shared;
pub(crate) use self::signatures::Signatures;
pub(crate) use self::stream::playback::Showing;
pub(crate) use self::stream::{Mix, Set};
pub(crate) use self::table::maps::Map;
pub(crate) use self::table::{Table, save};
pub(crate) use self::wire::{RawFrame, VERSION, is_reap};
