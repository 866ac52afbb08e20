//! Ways in for fuzzers. Not for games.

pub use crate::p2p::transport::screen::passed as screened;
pub use crate::proto::fuzz::receive;
