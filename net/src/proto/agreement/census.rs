//! What the others last said about one match or log, and what follows from it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::quorum::Reply;
use crate::proto::members::scope::Scope;
use crate::proto::wire::{Opening, Part, Stamp, Stance, Status, Vote, Voter};
use crate::{MatchId, PlayerId};

/// Another player who is in the same match as we.
#[derive(Clone, Copy)]
pub(super) struct Colleague<'a> {
    pub voter: Voter,
    pub part: Part,
    pub vote: &'a Vote,
}

impl Colleague<'_> {
    pub fn id(&self) -> PlayerId {
        self.voter.0
    }
}

pub(super) struct Census<'a> {
    me: Voter,
    id: MatchId,
    statuses: &'a BTreeMap<PlayerId, Status>,
    heard: Vec<Colleague<'a>>,
}

impl<'a> Census<'a> {
    pub fn take(
        me: Voter,
        id: MatchId,
        statuses: &'a BTreeMap<PlayerId, Status>,
        is_heard: impl Fn(PlayerId) -> bool,
    ) -> Self {
        let colleague = |(&player, status): (&PlayerId, &'a Status)| {
            let vote = status.vote().filter(|vote| vote.standing.0 == id && is_heard(player))?;
            Some(Colleague { voter: Voter(player, status.0), part: status.1, vote })
        };
        Self { me, id, statuses, heard: statuses.iter().filter_map(colleague).collect() }
    }

    pub fn me(&self) -> Voter {
        self.me
    }

    /// In the order of their IDs.
    pub fn heard(&self) -> &[Colleague<'a>] {
        &self.heard
    }

    pub fn get(&self, voter: Voter) -> Option<&Colleague<'a>> {
        let at = self.heard.binary_search_by_key(&voter.0, Colleague::id).ok()?;
        Some(&self.heard[at]).filter(|it| it.voter == voter)
    }

    pub fn is_here(&self, voter: Voter) -> bool {
        voter == self.me || self.get(voter).is_some()
    }

    /// Whether it will never vote again.
    pub fn has_gone(&self, voter: Voter) -> bool {
        self.reply(voter, Stamp::default(), |_| false) != Reply::Silent && voter != self.me
    }

    /// What a voter says to a question. One who has left is excused if it had no version after `on`. We always say yes.
    pub fn reply(&self, voter: Voter, on: Stamp, agrees: impl Fn(&Vote) -> bool) -> Reply {
        let is_replaced_by = |opening: Opening| opening > voter.1;
        if voter == self.me {
            return Reply::Yes;
        } else if voter.0 == self.me.0 && is_replaced_by(self.me.1) {
            return Reply::Lost;
        }
        match self.statuses.get(&voter.0) {
            Some(status) if is_replaced_by(status.0) => Reply::Lost,
            Some(&Status(opening, _, Stance::Left(last))) if opening == voter.1 => match last {
                Some((id, last)) if id == self.id && last <= on => Reply::Excused,
                _ => Reply::Lost,
            },
            _ if self.get(voter).is_some_and(|it| agrees(it.vote)) => Reply::Yes,
            _ => Reply::Silent,
        }
    }

    pub fn longest_round_trip(&self, scope: &Scope<'_>) -> Duration {
        self.heard.iter().map(|it| scope.round_trip(it.id())).max().unwrap_or_default()
    }
}
