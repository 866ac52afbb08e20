//! The room clock: our own monotonic time plus an offset, steered toward the median of the others.
//! Nobody owns it, so it outlives any VIP, and a minority that lies does not move it.
//!
//! It jumps forward and slows down, but does not step back. The one exception is a player that
//! brings a much later clock into a settled majority: it can only join them as a new life.

use std::collections::VecDeque;
use std::time::Duration;

use super::facts::Facts;
use super::wire::Pong;
use super::{Instant, Peer};
use crate::{PlayerId, RoomTime};

/// Microseconds: a difference between two clocks.
type Offset = i64;

/// The latest readings of this many players vote, for this long.
const VOTERS: usize = 9;
const READING_LIFE: Duration = Duration::from_secs(6);
/// A clock that has been shared for this long is settled, and outranks any that is not.
const SETTLING: Duration = Duration::from_secs(5);
/// Clocks this close are the same clock, a little out.
const CLOSE: Offset = 100_000;
/// Too far ahead to wait for the others.
const FAR: Offset = 2_000_000;
/// How long we stay that far ahead of the majority before we give in.
const OUTVOTED: Duration = Duration::from_secs(5);
/// The most that the clock is moved at one step of 100 ms.
const SHOVE: Offset = 50_000;
/// A small difference is mostly jitter in the readings, so a step makes up only this part of it.
const SMOOTHING: Offset = 32;
/// No room is 35 years old. A clock can't be sent beyond that, so it never overflows.
const MAX_JUMP: Offset = 1 << 50;

#[derive(Default)]
pub(super) struct Clock {
    offset: Offset,
    /// The time that was last read before the offset was lowered.
    floor: RoomTime,
    readings: VecDeque<Reading>,
    company_since: Option<Instant>,
    outvoted_since: Option<Instant>,
}

#[derive(Clone, Copy)]
struct Reading {
    from: Option<PlayerId>,
    at: Instant,
    offset: Offset,
    /// Half the round trip: the offset is surely within this.
    error: Offset,
    is_settled: bool,
    /// The link is new, so a different clock is no surprise.
    is_new: bool,
}

enum Verdict {
    Follow(Reading),
    /// Two halves that know each other disagree: one has been suspended, or is lying. They meet
    /// half way, with no jump.
    Compromise(Offset),
}

impl Clock {
    fn time(&self, now: Instant) -> RoomTime {
        let micros = u64::try_from(now.micros() as Offset + self.offset).unwrap_or(0);
        RoomTime::from_millis(micros / 1000).max(self.floor)
    }

    pub fn is_settled(&self, now: Instant) -> bool {
        self.company_since.is_some_and(|since| now - since >= SETTLING)
    }

    pub fn set_company(&mut self, now: Instant, has_company: bool) {
        self.company_since = has_company.then(|| self.company_since.unwrap_or(now));
    }

    pub fn forget(&mut self, id: PlayerId) {
        self.readings.retain(|reading| reading.from != Some(id));
    }

    #[cfg(test)]
    pub fn jerk(&mut self, ahead: Duration) {
        self.offset += ahead.as_micros() as Offset;
        self.readings.clear();
    }

    fn verdict(&self, now: Instant) -> Verdict {
        let is_settled = self.is_settled(now);
        let own = Reading {
            from: None,
            at: now,
            offset: self.offset,
            error: 0,
            is_settled,
            is_new: true,
        };
        let mut votes: Vec<_> = self.readings.iter().copied().chain([own]).collect();
        votes.sort_by_key(|vote| vote.offset);
        // One settled clock alone is no majority: it may have been suspended while its room went on.
        if votes.iter().filter(|vote| vote.is_settled).count() < 2 {
            return Verdict::Follow(votes[votes.len() - 1]);
        }
        votes.retain(|vote| vote.is_settled);
        let (low, high) = (votes[(votes.len() - 1) / 2], votes[votes.len() / 2]);
        if votes.len() % 2 == 1 || (high.offset - low.offset > CLOSE && high.is_new) {
            Verdict::Follow(high)
        } else if high.offset - low.offset <= CLOSE {
            Verdict::Follow(Reading { offset: low.offset.midpoint(high.offset), ..high })
        } else {
            Verdict::Compromise(low.offset.midpoint(high.offset))
        }
    }

    /// Jumps to the room's time if that is well ahead, but never past it. Whether it did.
    fn catch_up(&mut self, now: Instant) -> bool {
        let Verdict::Follow(lead) = self.verdict(now) else {
            return false;
        };
        let earliest = lead.offset - lead.error;
        let jumps = earliest - self.offset > CLOSE && earliest < MAX_JUMP;
        if jumps {
            self.offset = earliest;
            // Those who were behind with us are jumping too.
            self.readings.retain(|reading| reading.offset >= earliest);
        }
        jumps
    }

    /// One step toward the others. Returns their offset if we must give up ours for it.
    fn steer(&mut self, now: Instant) -> Option<Offset> {
        self.readings.retain(|reading| now - reading.at < READING_LIFE);
        let (target, limit) = match self.verdict(now) {
            Verdict::Follow(lead) if self.offset - lead.offset > FAR => {
                let behind =
                    self.readings.iter().filter(|reading| self.offset - reading.offset > FAR);
                let since = *self.outvoted_since.get_or_insert(now);
                return (now - since >= OUTVOTED && behind.count() >= 2).then_some(lead.offset);
            }
            Verdict::Follow(lead) if (lead.offset - self.offset).abs() > CLOSE => {
                (lead.offset, SHOVE)
            }
            Verdict::Follow(lead) if !self.is_settled(now) => (lead.offset, SHOVE),
            Verdict::Follow(lead) => (lead.offset, (lead.offset - self.offset).abs() / SMOOTHING),
            Verdict::Compromise(middle) => (middle, SHOVE),
        };
        self.outvoted_since = None;
        self.floor = self.time(now);
        self.offset += (target - self.offset).clamp(-limit, limit);
        None
    }
}

impl Peer {
    pub fn room_time(&self, now: Instant) -> RoomTime {
        self.clock.time(now)
    }

    pub(super) fn read_clock(
        &mut self,
        now: Instant,
        from: PlayerId,
        pong: &Pong,
        round_trip: Duration,
    ) {
        let micros = pong.time.as_millis().saturating_mul(1000);
        let Some(theirs) = Offset::try_from(micros).ok().filter(|&micros| micros < 2 * MAX_JUMP)
        else {
            return self.strike(now, from);
        };
        let error = round_trip.as_micros() as Offset / 2;
        // Their time was rounded down to a millisecond.
        let offset = theirs + 500 + error - now.micros() as Offset;
        let is_new = self.links.get(&from).is_some_and(|link| now - link.opened < SETTLING);
        if !is_new && (offset - self.clock.offset).abs() > FAR + error {
            self.count_dropped();
        }
        self.clock.forget(from);
        if self.clock.readings.len() == VOTERS {
            self.clock.readings.pop_front();
        }
        let reading =
            Reading { from: Some(from), at: now, offset, error, is_settled: pong.settled, is_new };
        self.clock.readings.push_back(reading);
        self.catch_up_with_clock(now);
    }

    fn catch_up_with_clock(&mut self, now: Instant) {
        if self.clock.catch_up(now) && !self.clock.is_settled(now) {
            self.restamp_claims(now);
        }
    }

    pub(super) fn steer_clock(&mut self, now: Instant) {
        self.catch_up_with_clock(now);
        if let Some(offset) = self.clock.steer(now) {
            // The votes are kept. Without them, the first of our old company to answer would win us back.
            let clock = &mut self.clock;
            (clock.offset, clock.floor, clock.outvoted_since) = (offset, RoomTime::default(), None);
            self.facts = Facts::default();
            self.roster.members.values_mut().for_each(|member| member.stamp = RoomTime::default());
            self.rejoin(now);
        }
    }
}
