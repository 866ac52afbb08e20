//! Drives the protocol in a page, on WebRTC. Like the native driver it finds addresses and carries
//! packets, and decides nothing about who is alive.

mod connection;
mod contacts;
mod dials;
mod driver;
mod join;
mod nodes;
mod pump;
mod status;
mod tab;
mod timer;

pub(crate) use self::tab::invite_in_link;
pub use self::timer::sleep;
