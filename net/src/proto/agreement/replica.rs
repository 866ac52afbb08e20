//! Our part in agreeing on one series of versions, by Paxos with a lasting leader.
//!
//! A status is the request, the promise and the acceptance in one. A candidate leads once a quorum has promised
//! its ballot, none of whom has a later version. What it then writes is final once a quorum has accepted it.

use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;

use super::census::{Census, Colleague};
use super::quorum::{Reply, Tie};
use super::versions::{Version, Versions};
use crate::PlayerId;
use crate::proto::context::Context;
use crate::proto::instant::{Cooldown, Instant};
use crate::proto::members::scope::Scope;
use crate::proto::wire::{Ballot, Electorate, Office, Packet, Part, ProbeTime, Stamp, Vote, Voter};

/// A leader that has been silent for longer than a small room's heartbeat is probed, this often.
const QUIET: Duration = Duration::from_millis(320);
const PROBE_PERIOD: Duration = Duration::from_millis(45);
/// How long a candidate is given, beside two round trips.
const PATIENCE: Duration = Duration::from_millis(300);
/// With no leader for this long, whoever is missing is named even if the rest should be enough.
const LONG_ELECTION: Duration = Duration::from_secs(3);

pub(super) struct Replica {
    tie: Tie,
    tag: u32,
    promised: Ballot,
    office: Office,
    leader: Option<PlayerId>,
    /// When our office or our promise last changed, and when we last had a leader.
    since: Instant,
    led_at: Instant,
    probing: Cooldown,
    versions: Versions,
}

/// Whether a player has been heard lately enough to lead. A probe has had time to be answered by then.
pub(super) fn is_prompt(scope: &Scope<'_>, id: PlayerId) -> bool {
    let patience = (scope.cx.timings.fade / 3).max(QUIET + scope.round_trip(id) * 3 / 2);
    scope.is_forwarded(id) || scope.silence_of(id).is_some_and(|silence| silence < patience)
}

impl Replica {
    pub fn new(cx: &mut Context, tie: Tie, first: Option<Version>) -> Self {
        let mut versions = Versions::default();
        first.into_iter().for_each(|first| versions.settle(first.into()));
        Self {
            tie,
            tag: cx.rng.random(),
            promised: Ballot::default(),
            office: Office::Waits,
            leader: None,
            since: cx.now,
            led_at: cx.now,
            probing: Cooldown::default(),
            versions,
        }
    }

    pub fn versions(&self) -> &Versions {
        &self.versions
    }

    pub fn office(&self) -> Office {
        self.office
    }

    pub fn promised(&self) -> Ballot {
        self.promised
    }

    /// It may be us.
    pub fn leader(&self) -> Option<PlayerId> {
        self.leader
    }

    pub fn time_in_office(&self, now: Instant) -> Duration {
        now - self.since
    }

    pub fn time_without_leader(&self, now: Instant) -> Duration {
        now - self.led_at
    }

    /// Takes a version from another player, whose vote came with it.
    pub fn receive(&mut self, version: Arc<Version>, sender: &Vote) {
        if version.is_covered_by(sender.settled) {
            if version.stamp.0 > self.promised {
                (self.promised, self.office, self.leader) = (version.stamp.0, Office::Waits, None);
            }
            self.versions.settle(version);
        } else if self.office == Office::Follows && version.stamp.0 == self.promised {
            self.versions.accept(version);
        }
    }

    /// Writes the next version, as the leader. `change` is given the head, with the next stamp.
    pub fn write(&mut self, change: impl FnOnce(&mut Version)) {
        let Some(head) = self.versions.head().filter(|_| self.office == Office::Leads) else {
            return;
        };
        let mut next = Version {
            stamp: Stamp(self.promised, head.stamp.1.saturating_add(1)),
            electorate: head.electorate.clone(),
            body: head.body.clone(),
            ..**head
        };
        change(&mut next);
        self.versions.accept(next.into());
    }

    pub fn resign(&mut self, now: Instant) {
        self.take_office(now, Office::Waits, None);
    }

    /// Follows a leader, or takes the next step in electing one.
    pub fn elect(&mut self, scope: &mut Scope<'_>, census: &Census<'_>, part: Part) {
        let now = scope.cx.now;
        let is_voter = self.versions.head().is_some_and(|head| head.electorate.has(census.me()));
        let leaders = census.heard().iter().filter(|it| it.vote.office == Office::Leads);
        let leader = leaders.max_by_key(|it| it.vote.promised).filter(|leader| {
            leader.vote.promised >= self.promised && (!is_voter || self.probe(scope, leader.id()))
        });
        let highest = census.heard().iter().map(|it| it.vote.promised).max().unwrap_or_default();
        if let Some(leader) = leader {
            self.promise(now, leader.vote.promised);
            self.take_office(now, Office::Follows, Some(leader.id()));
        } else if self.office == Office::Leads {
            if highest > self.promised || !self.has_quorum(census, |_| true) {
                self.resign(now);
            }
        } else {
            self.stand(scope, census, part, highest);
        }
        if self.leader.is_some() {
            self.led_at = now;
        }
    }

    fn probe(&mut self, scope: &mut Scope<'_>, leader: PlayerId) -> bool {
        let is_quiet = scope.silence_of(leader).is_some_and(|silence| silence >= QUIET);
        let now = scope.cx.now;
        if is_quiet && !scope.is_forwarded(leader) && self.probing.is_ready(now, PROBE_PERIOD) {
            scope.send(leader, &Packet::Probe(ProbeTime::of(now)));
        }
        is_prompt(scope, leader)
    }

    fn stand(&mut self, scope: &Scope<'_>, census: &Census<'_>, part: Part, highest: Ballot) {
        let (now, patience) = (scope.cx.now, PATIENCE + census.longest_round_trip(scope) * 2);
        let candidates = census.heard().iter().filter(|it| it.vote.office == Office::Stands);
        let rival = candidates.map(|it| it.vote.promised).max().filter(|it| *it > self.promised);
        if let Some(ballot) = rival {
            self.promise(now, ballot);
        }
        // Each round is given longer, so that on a poor line one of them has time to end.
        let is_overdue = now - self.since >= patience + (now - self.led_at).min(LONG_ELECTION) / 2;
        if rival.is_some()
            || self.office == Office::Follows
            || self.office == Office::Stands && is_overdue
        {
            self.resign(now);
        }
        let Some(head) = self.versions.head().filter(|_| part != Part::Watches) else { return };
        let merit = |it: &Colleague<'_>| {
            (it.vote.accepted, head.electorate.has(it.voter), it.part, it.id())
        };
        let ours = (Some(head.stamp), head.electorate.has(census.me()), part, census.me().0);
        let is_ahead = |it: &&Colleague<'_>| {
            it.part != Part::Watches
                && it.vote.office != Office::Leads
                && (merit(it) > ours || it.vote.office == Office::Stands)
        };
        let ahead = census.heard().iter().filter(is_ahead).count() as u32;
        // Nobody stands until a quorum is without a leader, so one who was cut off deposes nobody.
        let is_leaderless = |vote: &Vote| matches!(vote.office, Office::Waits | Office::Stands);
        if self.office == Office::Waits
            && now - self.since >= patience * ahead
            && self
                .has_quorum(census, |vote| is_leaderless(vote) && vote.accepted <= Some(head.stamp))
        {
            self.promise(now, Ballot(highest.max(self.promised).0.saturating_add(1), self.tag));
            self.take_office(now, Office::Stands, None);
        }
        let stamp = self.versions.head().map(|head| head.stamp);
        if self.office == Office::Stands
            && self
                .has_quorum(census, |vote| vote.promised == self.promised && vote.accepted <= stamp)
        {
            self.take_office(now, Office::Leads, Some(census.me().0));
            self.write(|_| {});
        }
    }

    /// Finds the versions that have become final.
    pub fn settle(&mut self, census: &Census<'_>) {
        let tie = self.tie;
        self.versions.settle_if(|version| {
            let covers = |stamp| version.is_covered_by(stamp);
            // Half may take the other half out. Play needs more, so that what is final outlasts any one of them.
            let ties = [if version.electorate.is_changing() { tie } else { Tie::Waits }, tie];
            // Whoever left with a later version from the same leader had accepted this one.
            let same_leader = Stamp(version.stamp.0, u64::MAX);
            let reply = |voter| census.reply(voter, same_leader, |vote| covers(vote.accepted));
            census.heard().iter().any(|it| it.part != Part::Watches && covers(it.vote.settled))
                || version.electorate.carries(ties, reply)
        });
    }

    /// Moves toward the `wanted` voters, as the leader. A change is final under both lists before it ends.
    pub fn reform(&mut self, scope: &Scope<'_>, wanted: impl FnOnce(&[Voter]) -> Vec<Voter>) {
        let Some(head) = self.versions.head().filter(|_| self.office == Office::Leads) else {
            return;
        };
        let is_final = self.versions.settled().is_some_and(|settled| {
            settled.stamp.0 == self.promised && settled.electorate == head.electorate
        });
        let present = head.electorate.voters.clone();
        if !head.electorate.is_changing() {
            let voters = wanted(&present);
            if voters != present {
                self.write(|next| {
                    next.is_lan_only |=
                        voters.iter().any(|voter| scope.roster.is_lan_only(voter.0));
                    next.electorate = Electorate { voters, outgoing: present };
                });
            }
        } else if is_final {
            self.write(|next| next.electorate.outgoing.clear());
        }
    }

    /// The voters who are missed, if there can be no leader without them.
    pub fn awaited(&self, now: Instant, census: &Census<'_>) -> Vec<PlayerId> {
        let is_stuck = self.leader.is_none()
            && (now - self.led_at >= LONG_ELECTION || !self.has_quorum(census, |_| true));
        let head = self.versions.head().filter(|_| is_stuck);
        let voters = head.into_iter().flat_map(|head| head.electorate.all());
        let (gone, silent): (Vec<_>, Vec<_>) =
            voters.filter(|it| !census.is_here(*it)).partition(|it| census.has_gone(*it));
        let missed = if silent.is_empty() { gone } else { silent };
        let mut ids = Vec::from_iter(missed.into_iter().map(|voter| voter.0));
        ids.sort();
        ids.dedup();
        ids
    }

    /// Whether every voter who is missing has gone for good, and the rest are too few.
    pub fn is_beyond_repair(&self, census: &Census<'_>) -> bool {
        self.versions.head().is_some_and(|head| {
            let is_silent = |voter| census.reply(voter, head.stamp, |_| true) == Reply::Silent;
            self.leader.is_none()
                && census.heard().iter().all(|it| it.vote.accepted <= Some(head.stamp))
                && !head.electorate.all().any(is_silent)
                && !self.has_quorum(census, |_| true)
        })
    }

    fn has_quorum(&self, census: &Census<'_>, agrees: impl Fn(&Vote) -> bool) -> bool {
        self.versions.head().is_some_and(|head| {
            head.electorate.carries([self.tie; 2], |voter| census.reply(voter, head.stamp, &agrees))
        })
    }

    fn promise(&mut self, now: Instant, ballot: Ballot) {
        if ballot > self.promised {
            (self.promised, self.since) = (ballot, now);
        }
    }

    fn take_office(&mut self, now: Instant, office: Office, leader: Option<PlayerId>) {
        if office != self.office {
            tracing::debug!(?office, promised = ?self.promised, "our office has changed");
            self.since = now;
        }
        (self.office, self.leader) = (office, leader);
    }
}
