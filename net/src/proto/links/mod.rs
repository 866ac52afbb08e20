//! Connections to other peers: whom to dial, who is let in, and what each may cost us.

mod admission;
pub(super) mod allowance;
pub(super) mod attempts;
pub(super) mod dialler;
mod round_trip;
pub(super) mod table;
