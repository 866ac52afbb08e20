//! What the next moment replaces: a player's frames, and the states of bodies and objects.
//!
//! Both leave as datagrams, each with a few before it, as many as `pace` says that the loss calls for.
//! Both go at full rate only to those who watch, and both are shown when `schedule` says.

pub(super) mod bodies;
mod lane;
pub(super) mod objects;
pub(super) mod pace;
pub(super) mod playback;
mod quorum;
pub(super) mod recorder;
mod sampler;
mod schedule;
mod set;
mod sights;
mod slack;
mod track;
mod tracks;

pub(crate) use self::set::Set;
pub(crate) use self::track::Mix;
