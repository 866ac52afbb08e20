//! Asking everyone to a game. The proposal is its proposer's value, and each answer is a value too.

use std::collections::BTreeMap;
use std::time::Duration;

use hobnob_net::{PlayerId, RoomTime, plain_text};
use serde::{Deserialize, Serialize};

use crate::games::GameRoom;
use crate::games::script::MAX_TITLE_CHARS;
use crate::games::script::listing::Listing;
use crate::orders::Switch;
use crate::presence::Presence;

const PROPOSAL: &str = "/proposal";
const ANSWER: &str = "/proposal/answer";
/// A proposal that has not been started by then lapses.
const OPEN: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Choice {
    /// One of the town's, by its name.
    Town(String),
    Script(Listing),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proposal {
    /// It names the proposal too.
    pub made: RoomTime,
    pub choice: Choice,
    /// Whether those who are ready should set off.
    pub is_on: bool,
}

/// The room's proposal, and how it stands.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Asking {
    pub by: PlayerId,
    pub proposal: Proposal,
    pub answers: BTreeMap<PlayerId, bool>,
    /// The people who have yet to answer.
    pub undecided: usize,
}

impl Proposal {
    pub fn publish(this: Option<&Self>, room: &mut GameRoom) {
        match this.map(|proposal| room.set_value(PROPOSAL, proposal)) {
            None => room.clear_value(PROPOSAL),
            Some(Err(refused)) => tracing::warn!("can't ask the room to a game: {refused}"),
            Some(Ok(())) => {}
        }
    }

    pub fn answer(&self, room: &mut GameRoom, is_ready: bool) {
        if let Err(refused) = room.set_value(ANSWER, &(self.made, is_ready)) {
            tracing::warn!("can't answer a proposal: {refused}");
        }
    }
}

impl Asking {
    /// An organiser's comes first, and then the latest.
    pub fn read(room: &GameRoom, ignores: impl Fn(PlayerId) -> bool) -> Option<Self> {
        let now = room.now();
        let counts = |(by, it): &(PlayerId, Proposal)| {
            let is_open = it.made < now + Duration::from_secs(1) && now - it.made < OPEN;
            let is_sound =
                !matches!(&it.choice, Choice::Script(listing) if !listing.is_allowed(room, *by));
            is_open && is_sound && !ignores(*by) && Switch::OnlyOrganisersStart.allows(room, *by)
        };
        let all = room.values::<Proposal>(PROPOSAL).into_iter().filter(counts);
        let (by, mut proposal) =
            all.max_by_key(|(by, it)| (room.organisers().contains(*by), it.made))?;
        if let Choice::Script(listing) = &mut proposal.choice {
            listing.title = plain_text(&listing.title, MAX_TITLE_CHARS);
        }
        let answers = room.values::<(RoomTime, bool)>(ANSWER).into_iter();
        let answers = answers.filter(|(_, (of, _))| *of == proposal.made);
        let answers = BTreeMap::from_iter(answers.map(|(id, (_, is_ready))| (id, is_ready)));
        let people = Presence::all(room).into_iter().filter(|(_, it)| it.bot_of.is_none());
        let undecided = people.filter(|(id, _)| !answers.contains_key(id)).count();
        Some(Self { by, proposal, answers, undecided })
    }

    pub fn ready(&self) -> Vec<PlayerId> {
        self.answers.iter().filter(|(_, is_ready)| **is_ready).map(|(id, _)| *id).collect()
    }
}

/// Our part in a game that has been proposed.
#[derive(Default)]
pub(super) struct Proposing {
    pub asking: Option<Asking>,
    /// Our own, and what starts its game.
    pub own: Option<(Proposal, Vec<crate::games::AnyIntent>)>,
    pub journey: Option<Journey>,
    /// The last that we set off for.
    pub followed: Option<RoomTime>,
}

/// From setting off until the game has been started.
pub(super) struct Journey {
    pub choice: Choice,
    pub company: Vec<PlayerId>,
    pub ticks: u32,
    /// For how many of those all have been there.
    pub ticks_together: u32,
}
