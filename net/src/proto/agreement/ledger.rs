//! The proposals that are committed, and the turns that they come to.

use std::collections::{BTreeSet, VecDeque};

use super::dice::{Dice, Outcome};
use crate::PlayerId;
use crate::Turn;
use crate::proto::wire::{Action, Proposal};

#[derive(Default)]
pub(super) struct Ledger {
    /// The seat and the number of each proposal.
    placed: BTreeSet<(u8, u64)>,
    turns: Vec<Turn<Vec<u8>>>,
    /// The rolls among `turns` that have no result yet.
    rolling: VecDeque<usize>,
    dice: Dice,
}

impl Ledger {
    pub fn proposal_count(&self) -> usize {
        self.placed.len()
    }

    pub fn has(&self, seat: u8, number: u64) -> bool {
        self.placed.contains(&(seat, number))
    }

    /// Those that follow a roll wait for its result, so that none can be slipped in before it.
    pub fn turns(&self) -> &[Turn<Vec<u8>>] {
        &self.turns[..self.rolling.front().copied().unwrap_or(self.turns.len())]
    }

    /// Whether this player has a turn that is committed, and waits for a roll.
    pub fn holds_back(&self, player: PlayerId) -> bool {
        self.turns[self.turns().len()..].iter().any(|turn| turn.player() == player)
    }

    /// While a roll is under way.
    pub fn dice(&self) -> Option<&Dice> {
        self.rolling.front().map(|_| &self.dice)
    }

    /// The proposal is by one of `players`.
    pub fn commit(&mut self, Proposal(seat, number, action, _): Proposal, players: &[PlayerId]) {
        let player = players[usize::from(seat)];
        match action {
            _ if !self.placed.insert((seat, number)) => {}
            Action::Move(body) => self.turns.push(Turn::Move { player, body: body.into_vec() }),
            Action::Roll(sides) => {
                self.rolling.push_back(self.turns.len());
                self.turns.push(Turn::Roll { player, sides, value: 0, deserters: Vec::new() });
            }
            _ => self.go_on_rolling(seat, &action, players),
        }
    }

    fn go_on_rolling(&mut self, seat: u8, action: &Action, players: &[PlayerId]) {
        let roll = self.rolling.front().map(|&at| &mut self.turns[at]);
        let Some(Turn::Roll { sides, value, deserters, .. }) = roll else { return };
        match self.dice.apply(seat, action, players.len() / 2 + 1) {
            Some(Outcome::Rolled(number)) => {
                *value = (number % u128::from(*sides).max(1)) as u32 + 1;
                self.rolling.pop_front();
            }
            Some(Outcome::Abandoned(seats)) => {
                deserters.extend(seats.into_iter().map(|seat| players[usize::from(seat)]));
            }
            None => {}
        }
    }
}
