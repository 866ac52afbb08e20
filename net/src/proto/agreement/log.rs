//! A log: agreed bytes that only grow, and hold the seats' signed proposals one after another. Every seat is a
//! voter for good, so there is one log for one set of seats.

use std::collections::VecDeque;

use rand::RngExt;

use super::census::Census;
use super::group::{Group, fresh_opening};
use super::ledger::Ledger;
use super::quorum::Tie;
use super::replica::Replica;
use super::versions::Version;
use crate::proto::context::Context;
use crate::proto::limits::{MAX_LOG, MAX_LOG_BYTES, MAX_PROPOSED};
use crate::proto::members::scope::Scope;
use crate::proto::timers::Timer;
use crate::proto::wire::{
    Action, Electorate, LogId, Name, Opening, Part, Proposal, Signature, Stamp, Voter,
};
use crate::{DropReason, MatchId, PlayerId, Refused, Seats, Turn, cbor};

/// A log stops taking turns this far short of its limit, so that rolls under way can end.
const RESERVE: usize = 4096;
/// Signatures that are checked at one time, so that a long log does not hold up all else.
const READ_AT_ONCE: usize = 64;

pub(crate) struct Log {
    pub(super) group: Group,
    id: LogId,
    seats: Seats,
    players: Vec<PlayerId>,
    seat: Option<u8>,
    ledger: Ledger,
    /// How many of the agreed bytes the ledger has had.
    read: usize,
    /// For each proposal in the outbox: its number, and whether it is the game's or a part in a roll.
    proposed: VecDeque<(u64, bool)>,
    /// The number of our last part in a roll.
    duty: Option<u64>,
}

/// The game's calls.
impl Log {
    pub fn turns(&self) -> &[Turn<Vec<u8>>] {
        self.ledger.turns()
    }

    pub fn is_pending(&self) -> bool {
        let me = self.seat.map(|seat| self.players[usize::from(seat)]);
        self.turns_proposed() > 0 || me.is_some_and(|me| self.ledger.holds_back(me))
    }

    pub fn propose(&mut self, scope: &mut Scope<'_>, action: Action) -> Result<(), Refused> {
        let seat = self.seat.ok_or(Refused::NotSeated)?;
        if self.turns_proposed() >= MAX_PROPOSED {
            return Err(Refused::TooFast);
        } else if self.ledger.proposal_count() >= MAX_LOG - RESERVE {
            return Err(Refused::TooMany("turns"));
        }
        // The dice number theirs from 0. At random, it differs from those of our earlier runs.
        let number = scope.cx.rng.random_range(1 << 40..u64::MAX);
        self.submit(scope.cx, seat, number, action);
        self.advance(scope);
        Ok(())
    }

    /// The seats that are missed, if too many are for the log to go on.
    pub fn awaited(&self, scope: &Scope<'_>) -> Vec<PlayerId> {
        let away = self.away(scope);
        if self.players.len() - away.len() < self.majority() {
            away
        } else {
            self.group.awaited(scope)
        }
    }
}

impl Log {
    pub(super) fn new(scope: &mut Scope<'_>, id: LogId, seats: &Seats) -> Self {
        let (me, players) = (scope.cx.me, Vec::from_iter(seats.players()));
        let first_opening = |id| Some(Opening(seats.incarnation_of(id)?, 0));
        let mut voters =
            Vec::from_iter(seats.players().filter_map(|id| Some(Voter(id, first_opening(id)?))));
        voters.sort();
        let seat = players.iter().position(|player| *player == me).map(|seat| seat as u8);
        // A seat that has restarted since it was seated may have voted, and forgotten.
        let opening = first_opening(me).filter(|it| scope.incarnations.contains(&it.0));
        let opening = opening.unwrap_or_else(|| fresh_opening(scope));
        let part = if seat.is_some() { Part::Plays } else { Part::Watches };
        let mut group = Group::new(scope.cx, Name::Log(id), opening, part);
        let empty = Version {
            stamp: Stamp::default(),
            electorate: Electorate { voters, outgoing: Vec::new() },
            weight: 0,
            is_lan_only: false,
            body: [].into(),
        };
        group.enter(MatchId(0), None, Replica::new(scope.cx, Tie::Waits, Some(empty)));
        let (ledger, read, proposed, duty) = Default::default();
        Self { group, id, seats: seats.clone(), players, seat, ledger, read, proposed, duty }
    }

    pub(super) fn id(&self) -> LogId {
        self.id
    }

    pub(super) fn seats(&self) -> &Seats {
        &self.seats
    }

    pub(super) fn is_seated(&self, id: PlayerId) -> bool {
        self.players.contains(&id)
    }

    pub(super) fn advance(&mut self, scope: &mut Scope<'_>) {
        let mut may_read = READ_AT_ONCE;
        loop {
            self.group.decide(scope, |scope, replica, census| {
                replica.reform(scope, |voters| reseat(voters, census))
            });
            self.read(scope, &mut may_read);
            self.do_duty(scope);
            if !self.append(scope) {
                return self.group.tell(scope);
            }
        }
    }

    /// Writes what has been proposed, if we lead. Returns whether there was anything.
    fn append(&mut self, scope: &mut Scope<'_>) -> bool {
        let has_majority = self.players.len() - self.away(scope).len() >= self.majority();
        if !has_majority || self.ledger.proposal_count() >= MAX_LOG {
            return false;
        }
        let mut added = Vec::new();
        for proposed in self.group.take_proposals(scope.cx).unwrap_or_default() {
            let is_own = |it: &Proposal| self.players.get(usize::from(it.0)) == Some(&proposed.by);
            match cbor::decode_whole(&proposed.body).filter(is_own) {
                Some(Proposal(seat, number, ..)) if self.ledger.has(seat, number) => {}
                Some(_) => added.extend_from_slice(&proposed.body),
                None => scope.cx.strike(proposed.by, DropReason::Forged),
            }
        }
        let fits =
            self.group.head().is_some_and(|head| head.body.len() + added.len() <= MAX_LOG_BYTES);
        let is_written = fits && !added.is_empty();
        if is_written {
            self.group.write(|next| next.body = [&next.body, &added[..]].concat().into());
        }
        is_written
    }

    fn read(&mut self, scope: &mut Scope<'_>, may_read: &mut usize) {
        let Some(settled) = self.group.settled().cloned() else { return };
        let mut rest = settled.body.get(self.read..).unwrap_or_default();
        while !rest.is_empty() && self.ledger.proposal_count() < MAX_LOG {
            if *may_read == 0 {
                scope.wake_soon(Timer::Agreement);
                break;
            }
            *may_read -= 1;
            let proposal = cbor::take::<Proposal>(&mut rest);
            self.read = settled.body.len() - if proposal.is_some() { rest.len() } else { 0 };
            match proposal {
                Some(it) if self.is_genuine(scope.cx, &it) => self.ledger.commit(it, &self.players),
                // It may be the leader's doing or its author's.
                _ => scope.cx.discard(scope.cx.me, DropReason::Forged),
            }
            rest = &settled.body[self.read..];
        }
        let seat = self.seat.unwrap_or_default();
        while self.proposed.pop_front_if(|(number, _)| self.ledger.has(seat, *number)).is_some() {
            self.group.outbox_mut().retire_if(|_| true);
        }
    }

    fn do_duty(&mut self, scope: &Scope<'_>) {
        let (cx, Some(seat)) = (&*scope.cx, self.seat) else { return };
        let secret = |attempt: u32| {
            cx.secret("hobnob dice", &[&self.id[..], &attempt.to_be_bytes()].concat())
        };
        let has_gone = |other: u8| !scope.roster.contains(self.players[usize::from(other)]);
        let duty =
            self.ledger.dice().and_then(|dice| dice.duty(seat, self.majority(), secret, has_gone));
        if let Some((number, action)) = duty
            && self.duty.replace(number) != Some(number)
            && self.proposed.len() < 2 * MAX_PROPOSED
        {
            self.submit(cx, seat, number, action);
        }
    }

    fn submit(&mut self, cx: &Context, seat: u8, number: u64, action: Action) {
        self.proposed.push_back((number, matches!(action, Action::Move(_) | Action::Roll(_))));
        let (mut proposal, mut bytes) =
            (Proposal(seat, number, action, Signature::new([0; 64])), Vec::new());
        proposal.3 = cx.sign(&proposal.signed_bytes(cx.room, self.id));
        cbor::append(&mut bytes, &proposal);
        self.group.outbox_mut().push(bytes);
    }

    fn turns_proposed(&self) -> usize {
        self.proposed.iter().filter(|(_, is_turn)| *is_turn).count()
    }

    fn away(&self, scope: &Scope<'_>) -> Vec<PlayerId> {
        let has_it_open = |id| self.group.directory().get(id).is_some_and(|it| it.vote().is_some());
        let is_here = |id| id == scope.cx.me || scope.roster.is_heard(id) && has_it_open(id);
        self.players.iter().copied().filter(|id| !is_here(*id)).collect()
    }

    fn majority(&self) -> usize {
        self.players.len() / 2 + 1
    }

    fn is_genuine(&self, cx: &Context, proposal: &Proposal) -> bool {
        let author =
            self.players.get(usize::from(proposal.0)).filter(|_| proposal.is_within_limits());
        author
            .is_some_and(|id| cx.verify(*id, &proposal.signed_bytes(cx.room, self.id), &proposal.3))
    }
}

/// A seat that has restarted takes the place of the voter that it was.
fn reseat(voters: &[Voter], census: &Census<'_>) -> Vec<Voter> {
    let latest = |voter: &Voter| {
        let here = census.heard().iter().map(|it| it.voter).chain([census.me()]);
        here.filter(|it| it.0 == voter.0).fold(*voter, Voter::max)
    };
    voters.iter().map(latest).collect()
}
