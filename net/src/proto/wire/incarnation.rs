//! What tells a player from itself before a restart.

use serde::{Deserialize, Serialize};

/// Numbers one spell of a player in the room. It grows with each start and each rejoin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Incarnation(pub u64);
