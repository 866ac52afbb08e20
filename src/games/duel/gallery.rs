//! What those who wait see of a duel. A duellist shows it as a value, with no hand in it until both are revealed.

use hobnob_net::{PlayerId, Room};
use serde::{Deserialize, Serialize};

use super::Hand;
use crate::games::person::{People, Person};

pub(super) const TABLE: &str = "duel/table";

/// In each pair, the one who shows it comes first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Shown {
    pub opponent: PlayerId,
    pub wins: [u32; 2],
    pub is_locked_in: [bool; 2],
    pub hands: Option<[Hand; 2]>,
}

/// A duel of two others.
#[derive(Debug, Clone)]
#[cfg_attr(not(feature = "gui"), allow(dead_code, reason = "only the view reads it"))]
pub(crate) struct Watched {
    pub(super) duellists: [Person; 2],
    pub(super) table: Shown,
}

impl Watched {
    pub fn read<S>(room: &Room<S>) -> Option<Self> {
        let is_of_others =
            |(id, table): &(PlayerId, Shown)| ![*id, table.opponent].contains(&room.me());
        let ((id, table), people) =
            (room.values(TABLE).into_iter().find(is_of_others)?, People::of(room));
        Some(Self { duellists: [id, table.opponent].map(|id| people.get(id)), table })
    }
}
