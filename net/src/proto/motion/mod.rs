//! Positions: sending our own, choosing who needs them, and showing those of the others.

pub(super) mod interest;
mod lane;
pub(super) mod pace;
pub(super) mod playback;
pub(super) mod recorder;
