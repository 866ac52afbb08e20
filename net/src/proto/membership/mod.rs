//! Who is in the room. A member needs no link: a third player can forward its packets.

pub(super) mod anti_entropy;
pub(super) mod forwarding;
pub(super) mod lan_only;
pub(super) mod liveness;
pub(super) mod profile;
pub(super) mod roster;
pub(super) mod signalling;
