//! What a game writes in order to have a match.

use std::fmt;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::text::plain_text;
use super::time::MatchTime;
use crate::PlayerId;

/// The state of a [match](crate::Room::play), and its rules. A match begins as the `Default`.
///
/// One player runs the rules and sends what has changed, so they need not be deterministic. The state may take up to
/// 60 KiB of CBOR. Any player can send any action, so check it in [`Self::act`].
pub trait Rules: Default + Clone + Serialize + DeserializeOwned + Send + 'static {
    /// Something that a player does.
    type Action: Serialize + DeserializeOwned;
    /// What a player is shown.
    type View;

    /// Applies an action. Its player also runs this at once, in order to show what will happen.
    ///
    /// # Errors
    /// If the rules forbid it. Whatever was changed before that is undone.
    fn act(
        &mut self,
        by: PlayerId,
        action: Self::Action,
        cx: &mut Moment<'_>,
    ) -> Result<(), Illegal>;

    /// Runs timers, and deals with those who [came](Moment::came) and [went](Moment::went). It is called about
    /// as often as the leader's game asks for the match, so go by [`Moment::now`] and don't count the calls.
    fn tick(&mut self, _cx: &mut Moment<'_>) {}

    /// What this player may see. `None` is a watcher.
    fn view(&self, of: Option<PlayerId>) -> Self::View;
}

/// What the [rules](Rules) know beside their own state.
pub struct Moment<'a> {
    now: MatchTime,
    players: &'a [PlayerId],
    came: &'a [PlayerId],
    went: &'a [PlayerId],
    rng: StdRng,
}

impl<'a> Moment<'a> {
    pub(crate) fn new(
        now: MatchTime,
        players: &'a [PlayerId],
        [came, went]: [&'a [PlayerId]; 2],
        seed: [u8; 32],
    ) -> Self {
        Self { now, players, came, went, rng: StdRng::from_seed(seed) }
    }

    /// The match's clock.
    pub fn now(&self) -> MatchTime {
        self.now
    }

    /// Those who play and are here, in the order in which they came.
    pub fn players(&self) -> &'a [PlayerId] {
        self.players
    }

    /// In a tick, those who have come since the last, or have come back.
    pub fn came(&self) -> &'a [PlayerId] {
        self.came
    }

    /// In a tick, those who have left since the last, or have been dropped. They may come back.
    pub fn went(&self) -> &'a [PlayerId] {
        self.went
    }

    /// Rolls a die: a number from 1 to `sides`.
    pub fn roll(&mut self, sides: u32) -> u32 {
        self.rng.random_range(1..=sides.max(1))
    }

    /// Puts these in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.rng);
    }

    /// A random number, for a seed or an ID.
    pub fn random(&mut self) -> u64 {
        self.rng.random()
    }
}

/// Why the [rules](Rules::act) forbid an action, in words for its player. Others are told up to 100 bytes of it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Illegal(String);

impl Illegal {
    /// With this reason.
    pub fn new(reason: &str) -> Self {
        Self(plain_text(reason, usize::MAX))
    }

    /// The reason.
    pub fn reason(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Illegal {
    fn from(reason: &str) -> Self {
        Self::new(reason)
    }
}

/// Tells a [match](crate::Match::id) from any other, and from one that went on from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MatchId(pub(crate) u64);

impl fmt::Display for MatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
