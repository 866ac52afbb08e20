//! What names a room and the ways into it. The searches themselves need sockets, and are the drivers'.

pub(crate) mod address;
pub(crate) mod charter;
pub(crate) mod code;
pub(crate) mod invite;
pub(crate) mod lan_room;
mod link;
pub(crate) mod reach;
pub(crate) mod secret;
pub(crate) mod servers;
