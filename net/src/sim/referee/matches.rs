//! Rule 14: a match has the right result. The model is a plain list of what each player did and was told.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::rules::{Rule, Violations};
use crate::MatchId;
use crate::sim::world::World;

/// A host, a number that it counts up, and the coins that it puts into the chest or takes out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::sim) struct Deposit(pub usize, pub u32, pub i32);

#[derive(Default)]
pub(super) struct Matches {
    /// For each match, the most that anyone has been shown as final.
    longest: BTreeMap<MatchId, Vec<Deposit>>,
    made: BTreeSet<Deposit>,
    /// By host.
    players: BTreeMap<usize, Player>,
}

#[derive(Default)]
struct Player {
    shown: Option<(MatchId, Vec<Deposit>)>,
    /// Whether each deposit should count, of those made since it was last told that its match was replaced.
    expected: BTreeMap<Deposit, bool>,
    /// How often something final was taken from it, less how often it was told.
    untold_losses: i32,
    is_stuck: bool,
}

impl Matches {
    pub fn deposited(&mut self, deposit: Deposit) {
        self.made.insert(deposit);
        self.player(deposit.0).expected.insert(deposit, true);
    }

    pub fn refused(&mut self, deposit: Deposit) {
        self.player(deposit.0).expected.entry(deposit).and_modify(|counts| *counts = false);
    }

    pub fn overturned(&mut self, host: usize) {
        self.player(host).expected.clear();
        self.player(host).untold_losses -= 1;
    }

    pub fn rested(&mut self, host: usize, is_stuck: bool) {
        self.player(host).is_stuck = is_stuck;
    }

    pub fn shown(
        &mut self,
        world: &World,
        host: usize,
        (id, coins, deposits): (MatchId, u32, Vec<Deposit>),
        violations: &mut Violations,
    ) {
        let mut flag =
            |what| violations.flag(world, Rule::Match, format_args!("match {id} {what}"));
        let (mut last, mut sum) = (BTreeMap::new(), Some(0_u32));
        for deposit @ &Deposit(by, number, coins) in &deposits {
            sum = sum.and_then(|sum| sum.checked_add_signed(coins));
            if last.insert(by, number).is_some_and(|last| last >= number) {
                flag("has an action twice, or out of order");
            } else if !self.made.contains(deposit) {
                flag("has an action that nobody made");
            }
        }
        if sum != Some(coins) {
            flag("has not kept to the rules");
        }
        let longest = self.longest.entry(id).or_default();
        if deposits.starts_with(longest) {
            longest.clone_from(&deposits);
        } else if !longest.starts_with(&deposits) {
            flag("has gone on in two ways");
        }
        let player = self.player(host);
        player.untold_losses +=
            i32::from(player.shown.as_ref().is_some_and(|(_, old)| !deposits.starts_with(old)));
        player.shown = Some((id, deposits));
    }

    pub fn settled(&self, world: &World, violations: &mut Violations) {
        let live = || self.players.iter().filter(|(host, _)| !world.hosts()[**host].is_gone());
        let first = live().next().and_then(|(_, player)| player.shown.as_ref());
        for (&host, player) in live() {
            let counted = player.shown.as_ref().map_or(&[][..], |(_, deposits)| deposits);
            let wrong =
                player.expected.iter().find(|(it, counts)| counted.contains(it) != **counts);
            let what = match wrong {
                _ if player.is_stuck => "is stuck",
                _ if player.shown.as_ref() != first => "has another match",
                _ if player.untold_losses > 0 => "lost something final, and was not told",
                Some((_, true)) => "lost an action, and was not told",
                Some((_, false)) => "was refused an action that counts",
                None => continue,
            };
            violations.flag(
                world,
                Rule::Match,
                format_args!("{} {what}", world.hosts()[host].id()),
            );
        }
    }

    fn player(&mut self, host: usize) -> &mut Player {
        self.players.entry(host).or_default()
    }
}
