//! Who gets into a room that has organisers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::PlayerId;

/// What happens to a newcomer who has the room's code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Door {
    /// It comes in.
    #[default]
    Open,
    /// It waits until it is [let in](crate::Organisers::let_in).
    Knock,
    /// It stays out.
    Locked,
}

/// A newcomer who waits at the door.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Knock {
    /// Who.
    pub id: PlayerId,
    /// The name that it gives, free of control characters.
    pub name: Arc<str>,
}
