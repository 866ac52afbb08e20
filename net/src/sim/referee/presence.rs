//! Rules 1 to 3: who is listed, who is the VIP, and whether each drop and each rejoin had a cause.

use std::collections::{BTreeMap, BTreeSet};

use super::rules::{Rule, Violations};
use crate::sim::world::World;
use crate::sim::{Micros, SECOND};
use crate::{Departure, Event, PlayerId, Route};

/// The 5 s timeout, and some slack for the timer.
const LONGEST_GHOST: Micros = 5_300_000;
/// A forwarded packet may be this much older than it looks.
const FORWARDING_SLACK: Micros = 2_500_000;
/// A link must have worked for this long before a drop counts as false: the timeout, and a redial.
const WORKING: Micros = 6 * SECOND;
/// Every running player has taken its events within this time: three ticks.
const EVENTS_TAKEN: Micros = 100_000;

#[derive(Default)]
pub(super) struct Presence {
    /// By host.
    players: Vec<Player>,
    drops: u64,
    false_reaps: u64,
}

#[derive(Default)]
struct Player {
    /// Whom it has been told of, and not told that they have left. Each has the host that ran it then.
    listed: BTreeMap<PlayerId, Option<usize>>,
    rejoined: Option<Micros>,
    /// When someone last dropped it over a link that was not working.
    lost: Option<Micros>,
    /// Who has dropped it while in reach, and why. It may have rejoined, and not know that yet.
    doubtful_drops: Vec<(PlayerId, Departure)>,
    /// When an incarnation began, and when it ended in a rejoin. Whoever dropped it may not have
    /// been told that yet.
    doubtful_rejoin: Option<[Micros; 2]>,
}

impl Presence {
    pub fn add_host(&mut self) {
        self.players.push(Player::default());
    }

    /// How many there were without a goodbye, and how many of all were false.
    pub fn drops(&self) -> (u64, u64) {
        (self.drops, self.false_reaps)
    }

    pub fn listed_by(&self, host: usize) -> BTreeSet<PlayerId> {
        self.players[host].listed.keys().copied().collect()
    }

    /// `was_outvoted` says that the host's clock has stepped back to that of others.
    pub fn ticked(
        &mut self,
        world: &World,
        host: usize,
        events: &[Event],
        was_outvoted: bool,
        violations: &mut Violations,
    ) {
        for event in events {
            match event {
                Event::Joined { id, .. } => {
                    _ = self.players[host].listed.insert(*id, world.host_of(*id))
                }
                Event::Left { id, reason, .. } => self.left(world, host, *id, *reason, violations),
                Event::Rejoined => {
                    let player = &mut self.players[host];
                    let began = player.rejoined.replace(world.now());
                    let began = began.unwrap_or(world.hosts()[host].started());
                    if !was_outvoted {
                        player.doubtful_rejoin.get_or_insert([began, world.now()]);
                    }
                }
                _ => {}
            }
        }
        self.judge_drops(world, host, violations);
        self.judge_rejoin(world, host, violations);
    }

    fn left(
        &mut self,
        world: &World,
        observer: usize,
        id: PlayerId,
        reason: Departure,
        violations: &mut Violations,
    ) {
        let me = world.hosts()[observer].id();
        let listed = self.players[observer].listed.remove(&id).flatten();
        self.drops += u64::from(reason != Departure::Quit);
        match world.host_of(id) {
            Some(host) if reason != Departure::Misbehaved => {
                // A run that has ended is rightly dropped, though its key is in use again.
                let has_ended = listed.is_some_and(|listed| listed != host);
                match !has_ended && is_in_reach(world, observer, host) {
                    true => self.players[host].doubtful_drops.push((me, reason)),
                    false => self.players[host].lost = Some(world.now()),
                }
            }
            _ => {
                self.false_reaps += 1;
                violations.flag(world, Rule::FalseReap, format_args!("{me} shut {id} out"));
            }
        }
    }

    /// The others rightly time out an incarnation that has ended. The rejoin is judged on its own.
    fn judge_drops(&mut self, world: &World, host: usize, violations: &mut Violations) {
        let player = &mut self.players[host];
        let has_rejoined = player.rejoined.is_some_and(|at| world.now() - at <= WORKING);
        for (by, reason) in player.doubtful_drops.drain(..) {
            if !(has_rejoined && reason == Departure::Timeout) {
                self.false_reaps += 1;
                let id = world.hosts()[host].id();
                let what =
                    format_args!("{by} dropped {id} ({reason:?}), which was running and in reach");
                violations.flag(world, Rule::FalseReap, what);
            }
        }
    }

    fn judge_rejoin(&mut self, world: &World, host: usize, violations: &mut Violations) {
        let is_due = |[_, ended]: &mut [Micros; 2]| world.now() - *ended >= EVENTS_TAKEN;
        let Some([began, ended]) = self.players[host].doubtful_rejoin.take_if(is_due) else {
            return;
        };
        let id = world.hosts()[host].id();
        // A player that is dropped before it was ever shown leaves no event.
        let may_have_dropped_unseen = |other: usize| {
            let has_gone_before =
                world.hosts()[other].is_gone() && world.hosts()[other].since() < began;
            other != host
                && !has_gone_before
                && world.met(other, host).is_none_or(|at| at + WORKING >= ended)
                && !has_worked_since(
                    world,
                    [host, other],
                    began.max(world.hosts()[other].started()),
                )
        };
        let was_lost = self.players[host].lost.is_some_and(|at| at >= began);
        if !was_lost && !(0..self.players.len()).any(may_have_dropped_unseen) {
            self.false_reaps += 1;
            let what = format_args!("{id} rejoined, though nobody had lost it");
            violations.flag(world, Rule::FalseReap, what);
        }
    }
}

/// Rules 1 and 2, as they hold at every moment.
pub(super) fn inspect_roster(world: &World, observer: usize, violations: &mut Violations) {
    let host = &world.hosts()[observer];
    let (me, roster) = (host.id(), host.peer().roster());
    if !roster.iter().find(|member| !member.is_faded).is_some_and(|member| member.is_vip) {
        let what = format_args!("the VIP of {me} is not the lowest ID that it hears");
        violations.flag(world, Rule::Roster, what);
    }
    for member in roster {
        let Some(gone) = world.host_of(member.id).filter(|&other| world.hosts()[other].is_gone())
        else {
            continue;
        };
        let silent_since = world.hosts()[gone].since().max(world.last_heard(gone));
        let watched_since = silent_since.max(host.since()).max(world.late_until(observer));
        let slack = if member.route == Some(Route::Gossip) { FORWARDING_SLACK } else { 0 };
        if world.now() > watched_since + LONGEST_GHOST + slack {
            violations.flag(world, Rule::Ghost, format_args!("{me} still lists {}", member.id));
        }
    }
}

/// Whether two hosts have both run, with no cut or long stall between them, since then.
fn has_worked_since(world: &World, pair: [usize; 2], since: Micros) -> bool {
    let has_run =
        |host: usize| world.hosts()[host].is_running() && world.hosts()[host].since() <= since;
    pair.into_iter().all(has_run) && world.wires().is_clear_since(pair, since)
}

/// Whether a host has had a working link to the observer, or each of them one to a third.
fn is_in_reach(world: &World, observer: usize, host: usize) -> bool {
    let Some(since) = world.now().checked_sub(WORKING) else { return false };
    let works = |a, b| has_worked_since(world, [a, b], since);
    // A third that has never met one of them has no link to it, however clear the way is.
    let has_met = |third, end| world.met(third, end).is_some_and(|at| at <= since);
    let through =
        |third| [host, observer].into_iter().all(|end| has_met(third, end) && works(third, end));
    works(host, observer) || (0..world.hosts().len()).any(through)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    #[test]
    fn a_late_drop_of_a_crashed_run_is_not_held_against_the_next_run_of_its_key() {
        let mut world = World::new(1, Default::default(), Default::default());
        let (mut presence, mut violations) = (Presence::default(), Violations::default());
        let identity = world.new_identity();
        let (id, config) = (identity.id(), Config::new("test"));
        let joined = Event::Joined { id, name: "Fox".into() };
        let left = Event::Left { id, name: "Fox".into(), reason: Departure::Timeout };
        (0..3).for_each(|_| presence.add_host());
        let mut false_reaps_after = |world: &World, event: &Event| {
            presence.ticked(world, 0, std::slice::from_ref(event), false, &mut violations);
            presence.ticked(world, 2, &[], false, &mut violations);
            presence.drops().1
        };

        let _observer = world.add_host::<()>(&config, 0);
        let _first = world.add_host::<()>(&config.clone().identity(identity.clone()), 0);
        false_reaps_after(&world, &joined);
        world.crash(1);
        let _second = world.add_host::<()>(&config.identity(identity), 0);
        world.advance_to(WORKING + SECOND);
        assert_eq!([&left, &joined, &left].map(|it| false_reaps_after(&world, it)), [0, 0, 1]);
    }
}
