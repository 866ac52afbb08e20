//! What players share beside their positions.

pub(super) mod claims;
pub(super) mod clock;
pub(super) mod fact_table;
pub(super) mod facts;
pub(super) mod history;
pub(super) mod messages;
pub(super) mod shared;
pub(super) mod unreliable;
