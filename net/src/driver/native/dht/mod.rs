//! A client of the BitTorrent Mainline DHT, which lists our address under the room's key and reads
//! the others'. It stores nothing and answers nobody (BEP 43).
//!
//! It is our own because it must speak on the game's socket, and the crates open theirs.

mod client;
mod krpc;
mod memory;
mod rank;
mod search;
#[cfg(test)]
mod tests;

pub(super) use self::client::Dht;
pub(super) use self::search::Seen;
