//! A room that was played in, as the settings file keeps it.

use std::fmt;

use hobnob_net::Invite;
use serde::{Deserialize, Serialize};

/// A room that was played in, and what leads back to the same friends. It can hold a secret, which
/// `Debug` leaves out.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Visit {
    /// The room's name.
    pub room: String,
    /// The secret that was made for it, if we opened it as a private room.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    /// The invite that we came by, or the code of a hosted room.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invite: Option<String>,
    /// Addresses of the rendezvous nodes that we used, beside any in the invite.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rendezvous: Vec<String>,
}

impl Visit {
    /// A visit to a public room, by its name alone.
    pub fn to(room: &str) -> Self {
        Self { room: room.to_owned(), ..Self::default() }
    }

    pub(super) fn is_private(&self) -> bool {
        self.room_secret().is_some()
    }

    /// Rooms of one name are different rooms if their secrets differ.
    pub(crate) fn is_same_room(&self, other: &Self) -> bool {
        self.room.to_lowercase() == other.room.to_lowercase()
            && self.room_secret() == other.room_secret()
    }

    /// Keeps the ways in that only an earlier visit to the same room had.
    pub(super) fn fill_from(&mut self, earlier: Self) {
        self.secret = self.secret.take().or(earlier.secret);
        self.invite = self.invite.take().or(earlier.invite);
        if self.rendezvous.is_empty() {
            self.rendezvous = earlier.rendezvous;
        }
    }

    fn room_secret(&self) -> Option<String> {
        self.secret.clone().or_else(|| {
            let invite: Invite = self.invite.as_ref()?.parse().ok()?;
            Some(invite.secret()?.expose().to_owned())
        })
    }
}

impl fmt::Debug for Visit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Visit").field("room", &self.room).finish_non_exhaustive()
    }
}
