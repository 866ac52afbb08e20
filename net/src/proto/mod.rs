//! The protocol, as a state machine with no sockets, no clock and no randomness of its own.
//!
//! A driver hands [`Peer`] each [`Input`] with the time, carries out each [`Output`], and calls
//! [`Peer::wake`] when asked to. Every decision about who is alive, whom to believe, whom to dial and
//! what to leave unsent is made here.
//!
//! Imports run one way: `wire` ← `context` ← `links` ← `membership` ← `motion` and `state` ← `peer`.

mod budget;
mod context;
pub mod fuzz;
mod handshake_pace;
mod health;
mod instant;
mod io;
pub(crate) mod limits;
mod links;
mod membership;
mod motion;
mod peer;
mod state;
mod timers;
mod timings;
pub(crate) mod wire;

pub(crate) use self::instant::{Budget, Instant, Rate};
pub(crate) use self::io::{Address, Breadth, Delivery, Input, Losses, Output, Path, Source, Topic};
pub(crate) use self::limits::{MAX_DATAGRAM, MAX_PACKET};
pub(crate) use self::links::attempts::TCP_AFTER;
pub(crate) use self::links::edition::Edition;
pub(crate) use self::motion::playback::Showing;
pub(crate) use self::peer::Peer;
pub(crate) use self::state::shared::{Log, Logs, Map, Mix, Scope, Set, Shared, save};
pub(crate) use self::timings::is_crowd;
pub(crate) use self::wire::{RawFrame, VERSION, is_reap};
