//! Players who began apart, or went on apart, have two matches of one name. When they meet, all go to one.

use std::cmp::Reverse;

use super::directory::Directory;
use crate::proto::members::scope::Scope;
use crate::proto::wire::{Fork, Office, Part, Stamp, Stance, Standing, Status};
use crate::{MatchId, PlayerId};

impl Standing {
    fn line(self) -> (MatchId, u32) {
        self.1.map_or((self.0, 0), |fork| (fork.origin, fork.generation))
    }

    pub(super) fn is_kin_of(self, other: Self) -> bool {
        self.line().0 == other.line().0
    }

    /// A match never replaces the one that it was forked from. Otherwise the one with more play in it wins.
    pub(super) fn outranks(self, other: Self) -> bool {
        let is_kin = self.is_kin_of(other);
        let rank = |it: Self| (Reverse(it.line().1 * u32::from(is_kin)), it.2, it.0);
        self.0 != other.0 && rank(self) > rank(other)
    }

    /// Of two reports of one match, the one with more play in it is the later.
    fn better(self, other: Self) -> Self {
        if other.outranks(self) || other.0 == self.0 && other.2 > self.2 { other } else { self }
    }

    /// Where a match comes from that begins with this version of this one.
    pub(super) fn fork_at(self, stamp: Stamp) -> Fork {
        let (origin, generation) = self.line();
        Fork { origin, generation: generation.saturating_add(1), parent: (self.0, stamp) }
    }

    /// Whether it has all that was in this version of that match.
    pub(super) fn continues(self, other: MatchId, stamp: Stamp) -> bool {
        self.0 == other
            || self.1.is_some_and(|Fork { parent, .. }| parent.0 == other && parent.1 >= stamp)
    }
}

/// The best of the matches that are going on, or of all that someone has the state of.
pub(super) fn best(
    directory: &Directory,
    scope: &Scope<'_>,
    is_chosen: impl Fn(Office, MatchId) -> bool,
) -> Option<Standing> {
    let votes = directory.heard(scope).filter_map(|(_, status)| status.vote());
    let held =
        votes.filter(|vote| vote.accepted.is_some() && is_chosen(vote.office, vote.standing.0));
    held.map(|vote| vote.standing).reduce(Standing::better)
}

/// Whether someone has given up waiting for this match.
pub(super) fn is_abandoned(directory: &Directory, scope: &Scope<'_>, id: MatchId) -> bool {
    let mut stances = directory.heard(scope).map(|(_, status)| status.2);
    stances.any(|it| matches!(it, Stance::Seeks { abandoned, .. } if abandoned == Some(id)))
}

/// How many of those who look for a match should begin one before we do.
pub(super) fn founders_ahead(
    directory: &Directory,
    scope: &Scope<'_>,
    held: Option<(Standing, Stamp)>,
) -> u32 {
    let merit = |id: PlayerId, held: Option<(Standing, Stamp)>| {
        (held.map(|(standing, stamp)| (standing.2, stamp)), Reverse(id))
    };
    let is_ahead = |(id, status): &(PlayerId, &Status)| match **status {
        Status(_, Part::Idles | Part::Plays, Stance::Seeks { held: theirs, .. }) => {
            merit(*id, theirs) > merit(scope.cx.me, held)
        }
        _ => false,
    };
    directory.heard(scope).filter(is_ahead).count() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_leaders_last_report_does_not_hide_how_far_its_match_has_come() {
        let [old, present] = [3, 90].map(|weight| Standing(MatchId(1), None, weight));
        let ours = Standing(MatchId(2), None, 50);
        assert!(old.better(present).outranks(ours) && present.better(old).outranks(ours));
    }
}
