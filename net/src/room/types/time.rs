//! The kinds of time that a game sees: a player's own ticks, and the clocks of the room and of a match.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How many frames a player records, and is shown, each second.
pub const TICKS_PER_SECOND: u32 = 30;

/// The length of one tick.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);

/// The number of a frame. Each player counts its own, from 0, so two players' ticks don't compare.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Tick(pub u32);

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A moment on the clock that the whole room shares, in milliseconds since the room began.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct RoomTime(u64);

impl RoomTime {
    /// The moment this many milliseconds after the room began.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    /// Milliseconds since the room began.
    pub const fn as_millis(self) -> u64 {
        self.0
    }

    pub(crate) fn earlier_by(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span.as_millis() as u64))
    }
}

/// A moment on the clock of a [match](crate::Room::play), in milliseconds since it began. That clock stands
/// still while the match waits, and goes on from where it was when the match is resumed.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct MatchTime(u64);

impl MatchTime {
    /// The moment this many milliseconds after the match began.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    /// Milliseconds since the match began.
    pub const fn as_millis(self) -> u64 {
        self.0
    }
}

macro_rules! arithmetic {
    ($($time:ty),*) => {$(
        /// Saturates, so that a time sent by another player can't overflow.
        impl Add<Duration> for $time {
            type Output = Self;

            fn add(self, span: Duration) -> Self {
                let millis = u64::try_from(span.as_millis()).unwrap_or(u64::MAX);
                Self(self.0.saturating_add(millis))
            }
        }

        /// The time from `earlier` to `self`, or zero if `earlier` is later.
        impl Sub for $time {
            type Output = Duration;

            fn sub(self, earlier: Self) -> Duration {
                Duration::from_millis(self.0.saturating_sub(earlier.0))
            }
        }
    )*};
}

arithmetic!(RoomTime, MatchTime);
