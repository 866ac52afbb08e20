//! Limits guesses at a code, whose password is short.
//!
//! Each key exchange is charged as a guess, and refunded when it ends in a proof. A household's own
//! allowance is far smaller than the room's, so that a stranger can't use up what friends need.

use std::collections::BTreeMap;
use std::net::IpAddr;

use crate::PlayerId;
use crate::proto::context::remember;
use crate::proto::instant::{Budget, Instant, Rate};
use crate::proto::limits::MAX_REMEMBERED;

/// Eight guesses at once, and then two a minute.
const HOUSEHOLD: Rate = Rate { per_second: 1, burst: 8 * HOUSEHOLD_COST };
const HOUSEHOLD_COST: u64 = 30;

/// Guesses a second at the whole room, of which each member allows its share, and how many may be
/// under way at one member.
const ROOM_PER_SECOND: u64 = 4;
const AT_ONCE: u64 = 32;

#[derive(Default)]
pub(super) struct Guesses {
    households: BTreeMap<IpAddr, Budget>,
    direct: Budget,
    /// A relay hides who is calling, so these can't be told apart, and are kept from the rest.
    relayed: Budget,
    proved: BTreeMap<PlayerId, ()>,
}

/// What one guess has been charged.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub household: Option<IpAddr>,
    pub players: u64,
}

impl Guess {
    fn room_rate(self) -> Rate {
        Rate { per_second: ROOM_PER_SECOND, burst: AT_ONCE * self.players }
    }
}

impl Guesses {
    /// Whether the peer may have its guess. One that has proved the secret before needs none.
    pub fn allow(&mut self, now: Instant, id: PlayerId, guess: Guess) -> bool {
        if self.proved.contains_key(&id) {
            return true;
        }
        let Some(household) = guess.household else {
            return self.relayed.spend(now, guess.room_rate(), guess.players);
        };
        let mut own = self.households.get(&household).copied().unwrap_or_default();
        let is_allowed = own.spend(now, HOUSEHOLD, HOUSEHOLD_COST)
            && self.direct.spend(now, guess.room_rate(), guess.players);
        if is_allowed {
            // The room's rate keeps the allowances that are in use far below this number.
            if self.households.len() >= MAX_REMEMBERED {
                self.households.retain(|_, it| !it.affords(now, HOUSEHOLD, HOUSEHOLD.burst));
            }
            self.households.insert(household, own);
        }
        is_allowed
    }

    pub fn on_proved(&mut self, id: PlayerId, guess: Guess) {
        if self.proved.contains_key(&id) {
            return;
        }
        remember(&mut self.proved, id, ());
        let room = if guess.household.is_some() { &mut self.direct } else { &mut self.relayed };
        room.refund(guess.room_rate(), guess.players);
        if let Some(own) = guess.household.and_then(|ip| self.households.get_mut(&ip)) {
            own.refund(HOUSEHOLD, HOUSEHOLD_COST);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;
    use std::time::Duration;

    use super::*;

    fn from(household: u32) -> Guess {
        Guess { household: Some(Ipv4Addr::from_bits(household).into()), players: 4 }
    }

    fn id(number: u8) -> PlayerId {
        PlayerId::from_bytes([number; 32])
    }

    /// How many are allowed of 100 guesses a second for a minute, and the time then.
    fn flood(guesses: &mut Guesses, guess: impl Fn(u32) -> Guess) -> (usize, Instant) {
        let at = |turn: u32| Instant::START + Duration::from_millis(10) * turn;
        ((0..=6000).filter(|&turn| guesses.allow(at(turn), id(0), guess(turn))).count(), at(6000))
    }

    #[test]
    fn a_stranger_gets_few_guesses_and_keeps_no_friend_out() {
        let mut guesses = Guesses::default();
        let (allowed, now) = flood(&mut guesses, |_| from(1));
        assert_eq!(allowed, 8 + 2);
        flood(&mut guesses, |_| Guess { household: None, players: 4 });
        for friend in 1..=100 {
            assert!(guesses.allow(now, id(friend), from(2)));
            guesses.on_proved(id(friend), from(2));
        }
    }

    #[test]
    fn many_addresses_get_only_our_share_of_the_rooms_guesses_and_members_still_return() {
        let mut guesses = Guesses::default();
        guesses.on_proved(id(1), from(0));
        let (allowed, now) = flood(&mut guesses, from);
        assert_eq!(allowed, 32 + 60);
        assert!(guesses.allow(now, id(1), from(0)));
    }
}
