//! What players send each other, as `docs/developers/protocol.md` describes it.

mod agreement;
mod buffer;
mod entry;
mod incarnation;
mod log;
mod object;
mod orders;
mod packet;
mod sample;
mod shared;
mod signature;
mod voice;

pub(crate) use self::agreement::*;
pub(crate) use self::buffer::{Buffer, MAX_FRAMES, MAX_RECENT_FRAMES, RawFrame};
pub(crate) use self::entry::*;
pub(crate) use self::incarnation::Incarnation;
pub(crate) use self::log::*;
pub(crate) use self::object::*;
pub(crate) use self::orders::*;
pub(crate) use self::packet::*;
pub(crate) use self::sample::Sample;
pub(crate) use self::shared::*;
pub(crate) use self::signature::Signature;
pub(crate) use self::voice::{FrameNumber, Speech};
