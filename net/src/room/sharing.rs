//! What players share beside their positions: claims, values, facts and messages.
//!
//! Keys, books and kinds are at most 64 bytes. Values are any serde type, of at most 256 bytes of
//! CBOR; a fact may take 768, and a message 4,096, or 1,024 if it is unreliable.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::proto::limits::{MAX_FACT, MAX_KEY, MAX_MESSAGE, MAX_UNRELIABLE_MESSAGE, MAX_VALUE};
use crate::{PlayerId, Refused, Room, RoomTime, cbor};

/// A key and its holder.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim {
    /// What is held.
    pub key: Arc<str>,
    /// By whom.
    pub holder: PlayerId,
    /// Since when. Until a claim is a round trip old, an earlier one may still be on its way.
    pub since: RoomTime,
    pub(crate) value: Vec<u8>,
}

impl Claim {
    /// The holder's value, if it is a well-formed `T`.
    pub fn value<T: DeserializeOwned>(&self) -> Option<T> {
        cbor::decode_whole(&self.value)
    }
}

/// A round of a book of facts, named by when it began on the room's clock.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Round(pub RoomTime);

/// The first thing that was said about a key in a round.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fact {
    /// What it is about.
    pub key: Arc<str>,
    /// Who said it. They may have left since.
    pub author: PlayerId,
    /// When. Until a fact is a round trip old, an earlier one may still be on its way.
    pub at: RoomTime,
    pub(crate) value: Vec<u8>,
}

impl Fact {
    /// What was said, if it is a well-formed `T`.
    pub fn value<T: DeserializeOwned>(&self) -> Option<T> {
        cbor::decode_whole(&self.value)
    }
}

impl<S> Room<S> {
    pub(super) fn encode(&self, value: &impl Serialize, limit: usize) -> Result<Vec<u8>, Refused> {
        self.stand_ins.encode(value, "a value", limit)
    }

    /// Whether we have learnt the room's state, or waited long enough to think that we are alone.
    pub fn is_caught_up(&self) -> bool {
        self.driver.peer().is_caught_up()
    }

    /// Holds `key` until we release it or leave; if we hold it already, changes its value. Of
    /// simultaneous claims the earliest wins everywhere, and the others are withdrawn.
    ///
    /// # Errors
    /// If another player holds it, if we are still [catching up](Self::is_caught_up), or at 256
    /// claims and values, or 16 KiB of them.
    pub fn claim(&mut self, key: &str, value: &impl Serialize) -> Result<(), Refused> {
        let (key, value) = (&self.public_key(key)?, self.encode(value, MAX_VALUE)?);
        self.driver.share(|shared, scope| shared.claims.claim(&mut shared.table, scope, key, value))
    }

    /// Gives `key` up, if we hold it.
    pub fn release(&mut self, key: &str) {
        let key = &self.full_name(key);
        self.driver.share(|shared, scope| shared.claims.release(&mut shared.table, scope, key));
    }

    /// Who holds `key`.
    pub fn holder(&self, key: &str) -> Option<PlayerId> {
        self.driver.peer().shared().claims.holder(&self.full_name(key))
    }

    /// Every held key that starts with `prefix`, in order.
    pub fn claims(&self, prefix: &str) -> Vec<Claim> {
        let mut claims = self.driver.peer().shared().claims.list(&self.full_name(prefix));
        for claim in &mut claims {
            self.shorten(&mut claim.key);
            self.stand_ins.restore(&mut claim.value);
        }
        claims
    }

    /// Sets one of our own values, which everyone can read for as long as we stay. Others see the
    /// latest one, and may miss those between. Setting the same value again costs nothing.
    ///
    /// # Errors
    /// At 256 claims and values, or 16 KiB of them.
    pub fn set_value(&mut self, key: &str, value: &impl Serialize) -> Result<(), Refused> {
        let (key, value) = (&self.public_key(key)?, self.encode(value, MAX_VALUE)?);
        self.driver.share(|shared, scope| shared.set_value(scope, key, Some(value)))
    }

    /// Removes one of our own values.
    pub fn clear_value(&mut self, key: &str) {
        let _cannot_be_refused =
            self.driver.share(|shared, scope| shared.set_value(scope, &self.full_name(key), None));
    }

    /// Each player's value for `key`, ours included, in the order of their IDs. A value that is
    /// not a well-formed `T` is left out.
    pub fn values<T: DeserializeOwned>(&self, key: &str) -> Vec<(PlayerId, T)> {
        self.driver.share(|shared, scope| {
            let values = shared.values(scope, &self.full_name(key)).into_iter();
            values.filter_map(|(id, value)| Some((id, self.stand_ins.decode(value)?))).collect()
        })
    }

    /// States a fact, which outlasts us until its round is closed. Of simultaneous statements
    /// about one key, the earliest wins everywhere.
    ///
    /// # Errors
    /// If the key already has a fact, if the round is closed or lies in the future, if we are still
    /// [catching up](Self::is_caught_up), or at 4,096 facts in the room or 1,024 of our own.
    pub fn state_fact(
        &mut self,
        book: &str,
        round: Round,
        key: &str,
        value: &impl Serialize,
    ) -> Result<(), Refused> {
        let book = self.public_name(book)?;
        cbor::within(book.len(), "a book's name", MAX_KEY)?;
        cbor::within(key.len(), "a key", MAX_KEY)?;
        self.stand_ins.check(key.as_bytes())?;
        let value = self.encode(value, MAX_FACT)?;
        let place = (book.into_owned(), round, key.to_owned());
        self.driver
            .share(|shared, scope| shared.facts.state(&mut shared.table, scope, place, value))
    }

    /// The rounds of `book` that have facts and are not closed, oldest first.
    pub fn rounds(&self, book: &str) -> Vec<Round> {
        self.driver.peer().shared().facts.rounds(&self.full_name(book))
    }

    /// The facts of one round, in the order of their keys.
    pub fn facts(&self, book: &str, round: Round) -> Vec<Fact> {
        let book = &self.full_name(book);
        let mut facts =
            self.driver.share(|shared, _| shared.facts.of_round(&shared.table, book, round));
        for fact in &mut facts {
            self.stand_ins.restore(&mut fact.value);
        }
        facts
    }

    /// Closes every round of `book` that is older than `round`, for everyone, and drops its facts.
    /// A round that lies in the future closes nothing.
    pub fn close_rounds_before(&mut self, book: &str, round: Round) {
        if let Ok(book) = &self.public_key(book) {
            self.driver.share(|shared, scope| {
                shared.facts.close_rounds_before(&mut shared.table, scope, book, round)
            });
        }
    }

    /// Sends a message to one player. Messages arrive once each and in order, as
    /// [`Event::Message`](crate::Event::Message). If that player is dropped meanwhile, they wait a minute for
    /// it, and then each comes back to us as [`Event::Undelivered`](crate::Event::Undelivered).
    ///
    /// # Errors
    /// If that player is not in the room. [`Refused::TooFast`] beyond 50 messages a second after a
    /// burst of 200, or while 1,024 are waiting for that player.
    pub fn send(&mut self, to: PlayerId, kind: &str, body: &impl Serialize) -> Result<(), Refused> {
        let (kind, body) = (&self.public_key(kind)?, self.encode(body, MAX_MESSAGE)?);
        self.driver.share(|shared, scope| shared.messages.send(scope, Some(to), kind, body))
    }

    /// [Sends](Self::send) a message to everyone else who is in the room now.
    ///
    /// # Errors
    /// [`Refused::TooFast`], as for [`Self::send`] to any one of them.
    pub fn broadcast(&mut self, kind: &str, body: &impl Serialize) -> Result<(), Refused> {
        let (kind, body) = (&self.public_key(kind)?, self.encode(body, MAX_MESSAGE)?);
        self.driver.share(|shared, scope| shared.messages.send(scope, None, kind, body))
    }

    /// Sends a message that is better lost than late, such as a shot's trail or a stroke that is still
    /// being drawn. It arrives at most once, as [`Event::Message`](crate::Event::Message), and may
    /// overtake others. Where the way has no datagrams, it may be held up as any message is.
    ///
    /// # Errors
    /// If that player is not in the room, or `body` takes over 1,024 bytes. [`Refused::TooFast`]
    /// beyond 120 of these a second.
    pub fn send_unreliable(
        &mut self,
        to: PlayerId,
        kind: &str,
        body: &impl Serialize,
    ) -> Result<(), Refused> {
        let (kind, body) = (&self.public_key(kind)?, self.encode(body, MAX_UNRELIABLE_MESSAGE)?);
        self.driver.share(|shared, scope| shared.unreliable.send(scope, Some(to), kind, body))
    }

    /// [Sends an unreliable message](Self::send_unreliable) to everyone else who is in the room now.
    ///
    /// # Errors
    /// As for [`Self::send_unreliable`]. It counts as one message.
    pub fn broadcast_unreliable(
        &mut self,
        kind: &str,
        body: &impl Serialize,
    ) -> Result<(), Refused> {
        let (kind, body) = (&self.public_key(kind)?, self.encode(body, MAX_UNRELIABLE_MESSAGE)?);
        self.driver.share(|shared, scope| shared.unreliable.send(scope, None, kind, body))
    }
}
