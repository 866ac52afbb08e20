//! Who a player is: its key, its ID and its name.

pub(crate) mod id;
pub(crate) mod identity;
pub(crate) mod names;
pub(crate) mod sealed;
