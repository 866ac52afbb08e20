//! The bodies of the packets by which players agree on a match or a log.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::incarnation::Incarnation;
use super::log::LogId;
use crate::proto::limits::{MAX_ACTION, MAX_KEY, MAX_PAGE, MAX_PENDING, MAX_VOTERS};
use crate::{MatchId, PlayerId};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Name {
    Log(LogId),
    Match(String),
}

/// A round of voting, and a random number that tells its candidates apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Ballot(pub u32, pub u32);

/// Names a version: the ballot of the leader who wrote it, and its number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Stamp(pub Ballot, pub u64);

/// One spell of a player in one match or log. It grows whenever the player has forgotten its votes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Opening(pub Incarnation, pub u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Voter(pub PlayerId, pub Opening);

/// Each list is in the order of IDs. While the voters change, both lists must agree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Electorate {
    pub voters: Vec<Voter>,
    pub outgoing: Vec<Voter>,
}

/// Where a match comes from that was begun from another's state.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fork {
    /// The first match of the line, and how many came after it.
    pub origin: MatchId,
    pub generation: u32,
    pub parent: (MatchId, Stamp),
}

/// Which match, and how much has been played in it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Standing(pub MatchId, pub Option<Fork>, pub u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Office {
    Leads,
    Stands,
    Follows,
    /// It hears no leader.
    Waits,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vote {
    #[serde(rename = "of")]
    pub standing: Standing,
    #[serde(rename = "o")]
    pub office: Office,
    #[serde(rename = "p")]
    pub promised: Ballot,
    /// Its latest version, and the latest that it knows to be final.
    #[serde(rename = "a")]
    pub accepted: Option<Stamp>,
    #[serde(rename = "s")]
    pub settled: Option<Stamp>,
    /// How many bytes it has of a patch that is under way.
    #[serde(rename = "r", default, skip_serializing_if = "Option::is_none")]
    pub received: Option<(Stamp, u32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stance {
    /// It looks for a match to join, and may begin one.
    Seeks {
        /// The state that it would begin from.
        held: Option<(Standing, Stamp)>,
        /// The match that it has given up waiting for.
        abandoned: Option<MatchId>,
    },
    Votes(Vote),
    /// It will never vote again. With its last version, if that is known.
    Left(Option<(MatchId, Stamp)>),
    /// Its match has players whom the receiver must not meet, or who must not meet the receiver.
    Apart,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    Watches,
    /// It plays, but its game would not run the rules just now.
    Idles,
    Plays,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Status(pub Opening, pub Part, pub Stance);

/// What comes with a status.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Enclosure {
    /// The sender lacks the receiver's status.
    Ask,
    Page(PatchPage),
    Proposals(Proposals),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Report(pub Name, pub Status, pub Option<Enclosure>);

/// A part of the CBOR of a [`Patch`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PatchPage {
    #[serde(rename = "v")]
    pub stamp: Stamp,
    #[serde(rename = "at")]
    pub offset: u32,
    #[serde(rename = "of")]
    pub total: u32,
    #[serde(rename = "b")]
    pub bytes: ByteBuf,
}

/// How a version differs from one that the receiver has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Patch {
    #[serde(rename = "b")]
    pub base: Option<Stamp>,
    /// `None` if it is the base's.
    #[serde(rename = "e")]
    pub electorate: Option<Electorate>,
    #[serde(rename = "w")]
    pub weight: u64,
    #[serde(rename = "lan")]
    pub is_lan_only: bool,
    /// So many bytes of the base are kept, and so many follow them.
    #[serde(rename = "n")]
    pub lengths: [u32; 2],
    /// Those that follow, as an LZ4 block whose dictionary is the rest of the base.
    #[serde(rename = "z")]
    pub block: ByteBuf,
}

/// Tells one game's proposals from those of any other, and from its own before a restart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Author(pub u64);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proposals {
    #[serde(rename = "by")]
    pub author: Author,
    /// The number of the first that is not yet final, and of the first of these.
    pub oldest: u64,
    pub first: u64,
    pub bodies: Vec<ByteBuf>,
}

impl Status {
    pub fn vote(&self) -> Option<&Vote> {
        if let Stance::Votes(vote) = &self.2 { Some(vote) } else { None }
    }

    /// Leaves only what a watcher may say: which versions it needs.
    pub fn demote(&mut self) {
        self.1 = Part::Watches;
        if let Stance::Votes(vote) = &mut self.2 {
            (vote.office, vote.promised) = (Office::Waits, Ballot::default());
        }
    }
}

impl Electorate {
    pub fn is_well_formed(&self) -> bool {
        let fits = |list: &[Voter]| list.len() <= MAX_VOTERS && list.is_sorted_by(|a, b| a.0 < b.0);
        !self.voters.is_empty() && fits(&self.voters) && fits(&self.outgoing)
    }
}

impl Report {
    pub fn is_within_limits(&self) -> bool {
        let is_short = !matches!(&self.0, Name::Match(name) if name.len() > MAX_KEY);
        is_short
            && match &self.2 {
                Some(Enclosure::Page(page)) => page.bytes.len() <= MAX_PAGE,
                Some(Enclosure::Proposals(Proposals { bodies, .. })) => {
                    bodies.len() <= MAX_PENDING && bodies.iter().all(|it| it.len() <= MAX_ACTION)
                }
                Some(Enclosure::Ask) | None => true,
            }
    }
}
