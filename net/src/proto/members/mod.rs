//! Who is in the room, and the way to each. A member needs no link: a third player can forward its
//! packets. Nothing above this knows which members have one.

pub(super) mod anti_entropy;
pub(super) mod forwarding;
pub(super) mod freshness;
pub(super) mod interest;
pub(super) mod lan_only;
pub(super) mod liveness;
pub(super) mod passing;
pub(super) mod profile;
pub(super) mod roster;
pub(super) mod router;
pub(super) mod scope;
pub(super) mod signalling;
