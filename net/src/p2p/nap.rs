//! In a crowd, waking for each packet costs more than reading it. So the network's thread naps
//! whenever it runs out of work, and then takes all that has come. Sending cuts a nap short.

use std::time::Duration;

/// Rooms up to this size send each frame at once, and their delay is worth the wake-ups.
const NAPLESS_ROOM: usize = 8;
const NAP_PER_PLAYER: Duration = Duration::from_millis(1);
/// Under a tick, so that playback seldom notices.
pub(super) const LONGEST_NAP: Duration = Duration::from_millis(25);

pub(super) fn length(head_count: usize) -> Duration {
    (NAP_PER_PLAYER * head_count.saturating_sub(NAPLESS_ROOM) as u32).min(LONGEST_NAP)
}
