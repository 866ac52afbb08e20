//! Limits guesses at a code, whose password is short.
//!
//! Each key exchange is charged as a guess, and refunded when it ends in a proof. A household's own
//! allowance is far smaller than the room's, so that a stranger can't use up what friends need.

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use crate::PlayerId;
use crate::find::address::is_public;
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

/// A guess counts as wrong unless its player proves the secret within this time, on that link or on the next.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(super) struct Guesses {
    households: BTreeMap<IpAddr, Budget>,
    internet: Budget,
    lan: Budget,
    /// A relay hides who is calling, so these can't be told apart, and are kept from the rest.
    relayed: Budget,
    proved: BTreeMap<PlayerId, ()>,
    /// Who has had a guess, and when, the oldest first.
    unproved: VecDeque<(PlayerId, Instant)>,
}

/// What one guess has been charged.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub household: Option<IpAddr>,
    pub players: u64,
}

impl Guess {
    /// One customer may have a whole IPv6 /48, and so thousands of what pass for households.
    fn caller(self) -> Option<IpAddr> {
        Some(match self.household? {
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 80 << 80).into(),
            ip => ip,
        })
    }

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
        let is_allowed = self.charge(now, guess);
        if is_allowed && self.unproved.len() < MAX_REMEMBERED {
            self.unproved.push_back((id, now));
        }
        is_allowed
    }

    /// How many have turned out wrong since the last call.
    pub fn take_wrong(&mut self, now: Instant) -> u32 {
        let wrong = self.unproved.partition_point(|(_, at)| now - *at >= PATIENCE);
        self.unproved.drain(..wrong).len() as u32
    }

    fn charge(&mut self, now: Instant, guess: Guess) -> bool {
        let Some(household) = guess.caller() else {
            return self.of_room(guess).spend(now, guess.room_rate(), guess.players);
        };
        let mut own = self.households.get(&household).copied().unwrap_or_default();
        let is_allowed = own.spend(now, HOUSEHOLD, HOUSEHOLD_COST)
            && self.of_room(guess).spend(now, guess.room_rate(), guess.players);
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
        self.unproved.retain(|(guesser, _)| *guesser != id);
        self.of_room(guess).refund(guess.room_rate(), guess.players);
        if let Some(own) = guess.caller().and_then(|ip| self.households.get_mut(&ip)) {
            own.refund(HOUSEHOLD, HOUSEHOLD_COST);
        }
    }

    fn of_room(&mut self, guess: Guess) -> &mut Budget {
        match guess.household.map(is_public) {
            Some(true) => &mut self.internet,
            Some(false) => &mut self.lan,
            None => &mut self.relayed,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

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
        let on_the_lan = Guess { household: Some([192, 168, 1, 3].into()), players: 4 };
        assert!(!guesses.allow(now, id(2), from(9999)) && guesses.allow(now, id(2), on_the_lan));
    }

    #[test]
    fn all_of_one_customers_ipv6_networks_share_one_households_guesses() {
        let network = |turn| Ipv6Addr::new(0x2001, 0xdb8, 7, turn as u16, 0, 0, 0, 0).into();
        let guess = |turn| Guess { household: Some(network(turn)), players: 4 };
        assert_eq!(flood(&mut Guesses::default(), guess).0, 8 + 2);
    }
}
