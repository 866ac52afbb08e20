//! A model of what lies under the native driver: QUIC connections, relays, uplinks and CPU time.
//! It moves messages between numbered hosts, and knows nothing of the protocol.

mod bottleneck;
mod congestion;
mod connection;
mod cpu;
mod handshake;
mod paths;
mod transport;
mod wires;

pub(super) use self::connection::{Message, Topics};
pub(super) use self::cpu::{SIGNING_COST, VERIFYING_COST};
pub(super) use self::paths::{Conditions, Direction};
pub(super) use self::transport::{Notification, Transport};
pub(super) use self::wires::{Resources, Shortage, Wires};
