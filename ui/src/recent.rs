//! What the lobby knows of rooms that were played in, so that they lead to the same friends again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hobnob_net::{Config, Invite, Secret, tr};

/// A room that was played in, and what leads back to it. Whoever has this can enter the room, so
/// save it where only the player can read it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecentRoom {
    /// The room's name.
    pub name: String,
    /// The secret that the lobby made for it.
    pub secret: Option<Secret>,
    /// The invite that the player came by, or the code of a hosted room.
    pub invite: Option<Invite>,
    /// Addresses of rendezvous nodes, beside any in the invite.
    pub rendezvous: Vec<String>,
}

impl RecentRoom {
    /// A public room with no other way in than its name.
    pub fn named(name: &str) -> Self {
        Self { name: tidy(name), secret: None, invite: None, rendezvous: Vec::new() }
    }

    pub(crate) fn label(&self) -> String {
        match self.secret.as_ref().or(self.invite.as_ref().and_then(Invite::secret)) {
            _ if self.invite.as_ref().is_some_and(Invite::is_code) => {
                tr!("{name} (code)", name = self.name)
            }
            Some(_) => tr!("{name} (private)", name = self.name),
            None => self.name.clone(),
        }
    }
}

/// The secret that a blank field stands for, by room. `None` asks for a new one.
///
/// It is behind a lock because `Lobby::apply` makes secrets through a shared reference.
#[derive(Clone, Default)]
pub(crate) struct MadeSecrets(Arc<Mutex<BTreeMap<String, Option<Secret>>>>);

impl MadeSecrets {
    /// The one in use since the lobby opened, or else that of the latest such room in `recent`.
    pub fn find(&self, room: &str, recent: &[RecentRoom]) -> Option<Secret> {
        let key = key_of(room);
        self.by_room().get(&key).cloned().unwrap_or_else(|| {
            let mut namesakes = recent.iter().filter(|known| key_of(&known.name) == key);
            namesakes.find_map(|known| known.secret.clone())
        })
    }

    pub fn find_or_make(&self, room: &str, recent: &[RecentRoom]) -> Secret {
        let secret = self.find(room, recent).unwrap_or_else(Secret::generate);
        self.set(room, Some(secret.clone()));
        secret
    }

    pub fn set(&self, room: &str, secret: Option<Secret>) {
        self.by_room().insert(key_of(room), secret);
    }

    fn by_room(&self) -> MutexGuard<'_, BTreeMap<String, Option<Secret>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The name of the room that is joined when this is typed.
fn tidy(room: &str) -> String {
    Config::new("").room(room).room_name().to_owned()
}

fn key_of(room: &str) -> String {
    tidy(room).to_lowercase()
}
