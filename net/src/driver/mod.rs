//! What runs the protocol on a real network: libp2p on a thread of its own, or a browser's WebRTC. The
//! third driver is the [simulator](crate::sim).

pub(crate) mod conditions;
pub mod fuzz;
mod interface;
mod locked;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod native;
mod nostr;
pub(crate) mod rtc;
#[cfg(target_family = "wasm")]
pub(crate) mod web;

pub(crate) use self::interface::Driver;
