//! What players send each other, as `docs/wire.md` describes it.

mod buffer;
mod packet;
mod shared;

pub(crate) use self::buffer::{Buffer, MAX_FRAMES, MAX_RECENT_FRAMES, RawFrame};
pub(crate) use self::packet::*;
pub(crate) use self::shared::*;
