//! What the leader of a match decides beside the rules: who votes, who plays, and whether another should lead.

use std::time::Duration;

use super::census::{Census, Colleague};
use super::directory::Directory;
use super::replica::{Replica, is_prompt};
use crate::proto::limits::MAX_VOTERS;
use crate::proto::members::scope::Scope;
use crate::proto::wire::{Part, Stance, Status, Voter};
use crate::{MatchId, PlayerId};

/// A new leader gives those whom it does not have in its room this long to be found.
const GRACE: Duration = Duration::from_secs(2);

/// Changes the voters, or hands over once the heir has all that we have.
pub(super) fn lead(scope: &Scope<'_>, replica: &mut Replica, census: &Census<'_>, part: Part) {
    let head = replica.versions().head().map(|head| head.stamp);
    if heir(scope, replica, census, part).is_some_and(|heir| heir.vote.accepted == head) {
        return replica.resign(scope.cx.now);
    }
    let has_settled =
        replica.versions().settled().is_some_and(|it| it.stamp.0 == replica.promised());
    replica.reform(scope, |voters| choose_voters(scope, voters, census, has_settled));
}

/// Who should lead in our place. That is one whose game is running, if ours is not. Of two voters it is the
/// higher, since the lower can go on alone if the leader is lost.
pub(super) fn heir<'a>(
    scope: &Scope<'_>,
    replica: &Replica,
    census: &'a Census<'a>,
    part: Part,
) -> Option<&'a Colleague<'a>> {
    let electorate = &replica.versions().head()?.electorate;
    let is_lower_of_two = electorate.voters.len() == 2 && electorate.voters[0] == census.me();
    let is_fit = |it: &&Colleague<'_>| it.part == Part::Plays && is_prompt(scope, it.id());
    let mut voters = electorate.voters.iter().filter_map(|voter| census.get(*voter));
    voters
        .rfind(is_fit)
        .filter(|_| !electorate.is_changing() && (part != Part::Plays || is_lower_of_two))
}

/// A voter stays until the room drops it. But if half are missing, the rest can go on only by taking them out.
fn choose_voters(
    scope: &Scope<'_>,
    voters: &[Voter],
    census: &Census<'_>,
    has_settled: bool,
) -> Vec<Voter> {
    let is_active = |voter: Voter| {
        voter == census.me() || census.is_here(voter) && (has_settled || is_prompt(scope, voter.0))
    };
    let has_majority = 2 * voters.iter().filter(|it| is_active(**it)).count() > voters.len();
    let stays = |voter: &Voter| match census.get(*voter) {
        Some(colleague) if colleague.part == Part::Watches => false,
        _ if is_active(*voter) => true,
        _ => has_majority && scope.roster.contains(voter.0) && !census.has_gone(*voter),
    };
    let is_ready = |it: &&Colleague<'_>| {
        it.part != Part::Watches && it.vote.settled.is_some() && !voters.contains(&it.voter)
    };
    let mut chosen = vec![census.me()];
    let newcomers = census.heard().iter().filter(is_ready).map(|it| it.voter);
    for voter in newcomers.chain(voters.iter().copied().filter(stays)) {
        if chosen.iter().all(|it| it.0 != voter.0) {
            chosen.push(voter);
        }
    }
    let is_idle = |voter: Voter| census.get(voter).is_some_and(|it| it.part != Part::Plays);
    chosen.sort_by_key(|&voter| (voter != census.me(), is_idle(voter), !voters.contains(&voter)));
    chosen.truncate(MAX_VOTERS);
    chosen.sort();
    chosen
}

/// Who plays now, given who did.
pub(super) fn players(
    scope: &Scope<'_>,
    (id, replica): (MatchId, &Replica),
    directory: &Directory,
    census: &Census<'_>,
    before: &[PlayerId],
) -> Vec<PlayerId> {
    let stays = |player: &PlayerId| match directory.get(*player) {
        Some(Status(_, part, Stance::Votes(vote))) if vote.standing.0 == id => {
            *part != Part::Watches
        }
        Some(Status(_, _, Stance::Left(_))) => false,
        _ => replica.time_in_office(scope.cx.now) < GRACE,
    };
    let here = census.heard().iter().filter(|it| it.part != Part::Watches).map(Colleague::id);
    let mut players =
        Vec::from_iter(before.iter().copied().filter(stays).chain(here).chain([scope.cx.me]));
    players.sort();
    players.dedup();
    players
}
