//! Paces a player's answers to dials, so that a whole room dialling at once can't fill its uplink.
//!
//! Only a few handshakes are under way at a time, and each that ends lets the next begin. Nobody
//! is refused for it: a dial that has waited too long is asked to prove its address, and one that
//! has proved it and waited again is answered out of turn. So junk can only delay a friend.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// The first answers of this many take 120 ms on a line of 256 kbit/s.
const PLACES: usize = 3;

/// A handshake that is not done by now gives up its place: its dialler is far away, or false.
const HOLD: Duration = Duration::from_millis(300);

/// A dialler that hears nothing for a second gives up, or sends two more packets of full size.
const MAX_WAIT: Duration = Duration::from_millis(700);

/// In each of the two lists. No more could be served within the wait on any real line.
const MAX_WAITING: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict<T> {
    Answer(T),
    AskForProof(T),
}

/// Names a handshake that is under way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Place(u64);

pub(super) struct Intake<T> {
    /// Each with the time at which it ends, earliest first.
    places: VecDeque<(Instant, Place)>,
    proven: VecDeque<(Instant, T)>,
    unproven: VecDeque<(Instant, T)>,
    places_given: u64,
}

impl<T> Intake<T> {
    pub fn new() -> Self {
        let (places, proven, unproven, places_given) = Default::default();
        Self { places, proven, unproven, places_given }
    }

    /// Call [`Self::next`] until it has nothing, before adding another.
    pub fn add(&mut self, dial: T, is_proven: bool, now: Instant) {
        let list = if is_proven { &mut self.proven } else { &mut self.unproven };
        list.push_back((now + MAX_WAIT, dial));
    }

    pub fn next(&mut self, now: Instant) -> Option<Verdict<T>> {
        self.places.retain(|&(until, _)| until > now);
        let must_move = |list: &VecDeque<(Instant, T)>| {
            list.len() > MAX_WAITING || list.front().is_some_and(|&(until, _)| until <= now)
        };
        if self.places.len() < PLACES || must_move(&self.proven) {
            let (_, dial) = self.proven.pop_front().or_else(|| self.unproven.pop_front())?;
            Some(Verdict::Answer(dial))
        } else if must_move(&self.unproven) {
            self.unproven.pop_front().map(|(_, dial)| Verdict::AskForProof(dial))
        } else {
            None
        }
    }

    /// One that is answered out of turn takes the oldest place.
    pub fn occupy(&mut self, now: Instant) -> Place {
        if self.places.len() == PLACES {
            self.places.pop_front();
        }
        self.places_given += 1;
        self.places.push_back((now + HOLD, Place(self.places_given)));
        Place(self.places_given)
    }

    pub fn release(&mut self, place: Place) {
        self.places.retain(|&(_, held)| held != place);
    }

    /// When [`Self::next`] will have something, if no place is released before.
    pub fn deadline(&self) -> Option<Instant> {
        let waits = self.proven.front().into_iter().chain(self.unproven.front());
        let first = waits.map(|&(until, _)| until).min()?;
        Some(self.places.front().map_or(first, |&(until, _)| until.min(first)))
    }

    pub fn drain(&mut self) -> impl Iterator<Item = T> {
        self.proven.drain(..).chain(self.unproven.drain(..)).map(|(_, dial)| dial)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds dials with these numbers, and returns the verdicts that are given at once.
    fn dial(
        intake: &mut Intake<usize>,
        numbers: impl IntoIterator<Item = usize>,
        is_proven: bool,
        now: Instant,
    ) -> Vec<Verdict<usize>> {
        let mut verdicts = settle(intake, now);
        for number in numbers {
            intake.add(number, is_proven, now);
            verdicts.extend(settle(intake, now));
        }
        verdicts
    }

    fn settle(intake: &mut Intake<usize>, now: Instant) -> Vec<Verdict<usize>> {
        let next = || {
            let verdict = intake.next(now)?;
            if let Verdict::Answer(_) = verdict {
                intake.occupy(now);
            }
            Some(verdict)
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn a_few_are_answered_at_once_and_each_that_ends_lets_one_more_begin() {
        let (mut intake, now) = (Intake::new(), Instant::now());
        assert_eq!(dial(&mut intake, 0..24, false, now).len(), PLACES);
        intake.release(Place(1));
        assert_eq!(settle(&mut intake, now), [Verdict::Answer(PLACES)]);
        assert_eq!(intake.deadline(), Some(now + HOLD));
        assert_eq!(settle(&mut intake, now + HOLD).len(), PLACES);
    }

    #[test]
    fn a_flood_is_not_kept_and_a_friend_who_proves_its_address_goes_first() {
        let (mut intake, now) = (Intake::new(), Instant::now());
        let friend = 500;
        assert!(dial(&mut intake, 0..1000, false, now).contains(&Verdict::AskForProof(friend)));
        assert_eq!(intake.unproven.len(), MAX_WAITING);
        assert_eq!(dial(&mut intake, [friend], true, now), []);
        assert_eq!(settle(&mut intake, now + HOLD)[0], Verdict::Answer(friend));
    }

    #[test]
    fn a_flood_from_proven_addresses_only_delays_a_friend() {
        let (mut intake, now) = (Intake::new(), Instant::now());
        dial(&mut intake, 0..1000, true, now);
        assert_eq!((intake.proven.len(), intake.places.len()), (MAX_WAITING, PLACES));
        assert!(settle(&mut intake, now + MAX_WAIT).contains(&Verdict::Answer(999)));
    }
}
