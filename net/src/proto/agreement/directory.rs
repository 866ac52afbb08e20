//! Who else has a match or a log open, what each last said, and which of them may meet each other.

use std::collections::BTreeMap;

use super::census::Census;
use super::versions::Version;
use crate::proto::members::scope::Scope;
use crate::proto::wire::{Stance, Status, Voter};
use crate::{Departure, MatchId, PlayerId};

#[derive(Default)]
pub(super) struct Directory {
    statuses: BTreeMap<PlayerId, Status>,
    barrier: Barrier,
}

/// A player who keeps to its LAN and one beyond that LAN are never in one match. Whichever is first stays.
#[derive(Default, Clone, Copy, PartialEq)]
enum Barrier {
    #[default]
    Open,
    AgainstRemote,
    AgainstLanOnly,
}

fn is_remote(scope: &Scope<'_>, id: PlayerId) -> bool {
    !scope.cx.is_lan_only && !scope.roster.is_lan_only(id) && !scope.is_on_lan(id)
}

impl Directory {
    pub fn get(&self, id: PlayerId) -> Option<&Status> {
        self.statuses.get(&id)
    }

    /// Returns the one before.
    pub fn insert(&mut self, id: PlayerId, status: Status) -> Option<Status> {
        self.statuses.insert(id, status)
    }

    /// Those who have not left.
    pub fn ids(&self) -> Vec<PlayerId> {
        let present = self.statuses.iter().filter(|(_, it)| !matches!(it.2, Stance::Left(_)));
        present.map(|(id, _)| *id).collect()
    }

    pub fn heard<'a>(
        &'a self,
        scope: &'a Scope<'_>,
    ) -> impl Iterator<Item = (PlayerId, &'a Status)> {
        let heard = self.statuses.iter().filter(|(id, _)| self.is_heard(scope, **id));
        heard.map(|(id, status)| (*id, status))
    }

    pub fn census(&self, scope: &Scope<'_>, me: Voter, id: MatchId) -> Census<'_> {
        Census::take(me, id, &self.statuses, |id| self.is_heard(scope, id))
    }

    pub fn may_meet(&self, scope: &Scope<'_>, id: PlayerId) -> bool {
        match self.barrier {
            Barrier::Open => true,
            Barrier::AgainstRemote => !is_remote(scope, id),
            Barrier::AgainstLanOnly => !scope.roster.is_lan_only(id),
        }
    }

    /// We are in this match, or in none, and have this state. Returns who is shut out, if that has changed.
    pub fn set_barrier(
        &mut self,
        scope: &Scope<'_>,
        id: Option<MatchId>,
        state: Option<&Version>,
    ) -> Vec<PlayerId> {
        let holds_it = |status: &Status| {
            status.vote().is_some_and(|vote| Some(vote.standing.0) == id && vote.accepted.is_some())
        };
        let barrier = if state.is_some_and(|state| state.is_lan_only) {
            Barrier::AgainstRemote
        } else if self.statuses.iter().any(|(id, it)| holds_it(it) && is_remote(scope, *id)) {
            Barrier::AgainstLanOnly
        } else {
            Barrier::Open
        };
        if std::mem::replace(&mut self.barrier, barrier) == barrier {
            return Vec::new();
        }
        self.ids().into_iter().filter(|id| !self.may_meet(scope, *id)).collect()
    }

    /// A goodbye is remembered for as long as its player is a voter.
    pub fn on_departure(&mut self, id: PlayerId, reason: Departure) {
        match self.statuses.get_mut(&id) {
            Some(Status(_, _, Stance::Left(_))) | None => {}
            Some(status) if reason == Departure::Quit => status.2 = Stance::Left(None),
            Some(_) => _ = self.statuses.remove(&id),
        }
    }

    pub fn prune(&mut self, scope: &Scope<'_>, head: Option<&Version>) {
        let is_voter = |id| head.is_some_and(|head| head.electorate.all().any(|it| it.0 == id));
        self.statuses.retain(|&id, _| scope.roster.contains(id) || is_voter(id));
    }

    fn is_heard(&self, scope: &Scope<'_>, id: PlayerId) -> bool {
        scope.roster.is_heard(id) && self.may_meet(scope, id)
    }
}
