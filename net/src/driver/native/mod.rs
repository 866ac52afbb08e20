//! Drives the protocol on libp2p. It finds addresses and carries packets, and decides nothing about
//! who is alive or whom to believe.

mod alarm;
mod behaviour;
mod browsers;
mod checks;
mod conditioning;
mod contact;
mod counter;
mod delay_line;
mod dht;
mod dial;
mod driver;
mod firewall;
mod gateway;
mod guard;
mod interfaces;
mod internet;
mod lan;
mod links;
mod listen;
mod mapping;
mod networks;
mod pace;
mod paste;
mod pump;
mod rendezvous;
mod shared;
mod split;
mod stun;
pub(crate) mod transport;
mod udp;
mod whereabouts;
mod worker;

#[cfg(test)]
pub(crate) use self::driver::NativeDriver;
pub use self::interfaces::lan_addresses;
pub use self::lan::LanRooms;
#[cfg(feature = "node")]
pub use self::rendezvous::node::{Node, NodeConfig, NodeLimits};
use crate::JoinError;
