//! Puts names to the IDs that the rules deal in.

use std::sync::Arc;

use hobnob_net::{Member, PlayerId, Room};

/// A player, as a game's view shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Person {
    /// Who.
    pub id: PlayerId,
    /// Its name.
    pub name: Arc<str>,
    /// Whether this is us.
    pub is_me: bool,
    /// Whether it has gone silent, or has left.
    pub is_faded: bool,
}

/// The roster at one moment.
pub(super) struct People(Vec<Member>);

impl People {
    pub fn of<S>(room: &Room<S>) -> Self {
        Self(room.roster())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// A score outlasts its player, whose name the room forgets.
    pub fn get(&self, id: PlayerId) -> Person {
        match self.0.binary_search_by_key(&id, |member| member.id) {
            Ok(at) => {
                let Member { name, is_me, is_faded, .. } = &self.0[at];
                Person { id, name: name.clone(), is_me: *is_me, is_faded: *is_faded }
            }
            Err(_) => Person { id, name: "(left)".into(), is_me: false, is_faded: true },
        }
    }
}
