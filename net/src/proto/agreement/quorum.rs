//! Whose word is enough to elect a leader, or to make a version final. Any two such sets of voters have one
//! in common, or one of them has heard all that the other knew.

use crate::proto::wire::{Electorate, Voter};

/// What exactly half of the voters can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tie {
    Waits,
    /// They are enough if they include the lowest.
    GoesToLowest,
}

/// Where one voter stands on a question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reply {
    Yes,
    /// It may be voting elsewhere.
    Silent,
    /// It has left, and knew nothing that we don't.
    Excused,
    /// It will never vote again, and what it knew is lost.
    Lost,
}

impl Electorate {
    pub(super) fn is_changing(&self) -> bool {
        !self.outgoing.is_empty()
    }

    /// A voter who stays through a change comes twice.
    pub(super) fn all(&self) -> impl Iterator<Item = Voter> {
        self.voters.iter().chain(&self.outgoing).copied()
    }

    pub(super) fn has(&self, voter: Voter) -> bool {
        self.all().any(|it| it == voter)
    }

    /// `tie` is the rule for this question, and `most_lenient` the rule for any.
    pub(super) fn carries(
        &self,
        [tie, most_lenient]: [Tie; 2],
        reply: impl Fn(Voter) -> Reply,
    ) -> bool {
        let agrees = |voters: &[Voter]| {
            let replies = Vec::from_iter(voters.iter().map(|&voter| reply(voter)));
            // All who can still vote are enough, unless the lost can have decided something alone.
            let is_unanimous = replies.contains(&Reply::Yes) && !replies.contains(&Reply::Silent);
            is_majority(&replies, Reply::Yes, tie)
                || is_unanimous && !is_majority(&replies, Reply::Lost, most_lenient)
        };
        agrees(&self.voters) && (self.outgoing.is_empty() || agrees(&self.outgoing))
    }
}

fn is_majority(replies: &[Reply], of: Reply, tie: Tie) -> bool {
    let count = replies.iter().filter(|reply| **reply == of).count();
    let has_casting_vote = tie == Tie::GoesToLowest && replies.first() == Some(&of);
    2 * count + usize::from(has_casting_vote) > replies.len()
}

#[cfg(test)]
mod tests {
    use super::Reply::{Excused, Lost, Silent, Yes};
    use super::*;
    use crate::PlayerId;
    use crate::proto::wire::{Incarnation, Opening};

    fn carries(tie: Tie, replies: &[Reply]) -> bool {
        let voter = |at| Voter(PlayerId::from_bytes([at as u8; 32]), Opening(Incarnation(1), 0));
        let voters = (0..replies.len()).map(voter).collect();
        let reply = |Voter(id, _)| replies[usize::from(id.to_bytes()[0])];
        Electorate { voters, outgoing: Vec::new() }.carries([tie; 2], reply)
    }

    #[test]
    fn of_the_two_sides_of_any_split_exactly_one_goes_on() {
        for count in 1..=8 {
            for side in 0..1_u32 << count {
                let [ours, theirs] = [side, !side].map(|side| {
                    let reply = |at: u32| if side >> at & 1 == 1 { Yes } else { Silent };
                    carries(Tie::GoesToLowest, &Vec::from_iter((0..count).map(reply)))
                });
                assert_ne!(ours, theirs, "{side:b} of {count}");
            }
        }
    }

    #[test]
    fn the_rest_go_on_unless_those_who_were_lost_can_have_gone_on_alone() {
        assert!(carries(Tie::GoesToLowest, &[Excused, Excused, Yes]));
        assert!(!carries(Tie::GoesToLowest, &[Excused, Silent, Yes]));
        assert!(!carries(Tie::GoesToLowest, &[Lost, Yes]));
        assert!(carries(Tie::Waits, &[Lost, Yes]));
        assert!(!carries(Tie::Waits, &[Lost, Lost, Yes]));
        assert!(!carries(Tie::Waits, &[Excused, Excused]));
    }
}
