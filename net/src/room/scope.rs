//! Lets several games share one room: each name that a game gives is put behind that game's prefix.

use std::borrow::Cow;
use std::sync::Arc;

use crate::proto::limits::MAX_KEY;
use crate::{Event, Overturned, Refused, Room, cbor};

/// Begins a name that is the whole room's, whatever the scope.
const OUTSIDE: char = '/';

impl<S> Room<S> {
    /// From now on, puts `prefix` before the name of each key, book, kind, set, map, match and log, and takes it off
    /// again in what we read. It counts toward the limit on a name's length. A name that begins with `/` gets no
    /// prefix, and that is also how events name whatever is outside the scope.
    ///
    /// A room with a scope also keeps to itself the ID of any player whom we [may not name](Self::may_name). In
    /// what we share, that ID becomes a stand-in, which only those on that player's LAN read back as the player.
    /// A name or a key that holds it is [refused](Refused::LanOnly). Blobs go out as they are.
    pub fn set_scope(&mut self, prefix: &str) {
        self.scope = Some(prefix.into());
        self.stand_ins.turn_on();
    }

    /// The prefix that was last [set](Self::set_scope).
    pub fn scope(&self) -> Option<&str> {
        self.scope.as_deref()
    }

    /// What the room calls something that the game names so.
    pub(super) fn full_name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        match (&self.scope, name.strip_prefix(OUTSIDE)) {
            (None, _) => name.into(),
            (Some(_), Some(outside)) => outside.into(),
            (Some(prefix), None) => [prefix, name].concat().into(),
        }
    }

    /// The same, for a name that the others will be told.
    pub(super) fn public_name<'a>(&self, name: &'a str) -> Result<Cow<'a, str>, Refused> {
        self.stand_ins.check(name.as_bytes())?;
        Ok(self.full_name(name))
    }

    /// The same for a key or a kind, whose length is checked here.
    pub(super) fn public_key<'a>(&self, key: &'a str) -> Result<Cow<'a, str>, Refused> {
        let key = self.public_name(key)?;
        cbor::within(key.len(), "a key", MAX_KEY)?;
        Ok(key)
    }

    /// The inverse of [`Self::full_name`].
    pub(super) fn shorten<T: AsRef<str> + From<String>>(&self, name: &mut T) {
        let Some(prefix) = &self.scope else { return };
        *name = match name.as_ref().strip_prefix(prefix) {
            Some(own) => own.to_owned().into(),
            None => format!("{OUTSIDE}{}", name.as_ref()).into(),
        };
    }

    /// Puts an event in the game's own terms.
    pub(super) fn bring_into_scope(&self, event: &mut Event) {
        let name: &mut Arc<str> = match event {
            Event::Message(message) | Event::Undelivered { message, .. } => {
                self.stand_ins.restore(&mut message.body);
                return self.shorten(&mut message.kind);
            }
            Event::Claimed(key, _) | Event::Released(key, _) => key,
            Event::Overturned(Overturned::Claim { key, .. }) => key,
            Event::Overturned(Overturned::Fact { book, .. }) => book,
            Event::Overturned(Overturned::Match { name }) => name,
            Event::Requested { set, .. } | Event::Overturned(Overturned::Object { set, .. }) => set,
            _ => return,
        };
        self.shorten(name);
    }
}
