//! What the window shows of a room beside the [`Snapshot`](super::Snapshot), which programs build and so gains no field.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hobnob_net::{Notice, PlayerId, TICKS_PER_SECOND};

use super::calls::Call;
use super::guise::{Emote, Guise};
use super::navigator::Goal;
use super::votes::Poll;
use super::{SEAT, Session, Snapshot, place_of};
use crate::games::columns::Reap;
use crate::games::{Person, Standing};
use crate::world::{Outfit, Place, Usable};

/// How long an emote shows.
const EMOTE: Duration = Duration::from_secs(3);
/// Someone who is further than this from the seat that it holds is drawn standing.
const SEAT_REACH: i32 = 8;

#[derive(Debug, Clone, Default)]
pub(crate) struct Guest {
    pub outfit: Option<Outfit>,
    /// With its age.
    pub emote: Option<(Emote, Duration)>,
    pub seat: Option<Place>,
    pub whereabouts: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Honours {
    pub standings: Vec<Standing>,
    pub high_score: Option<(u32, Person)>,
}

#[derive(Default)]
pub(crate) struct Party {
    pub guests: BTreeMap<PlayerId, Guest>,
    pub honours: Arc<Honours>,
    pub call: Option<(PlayerId, Call)>,
    pub polls: BTreeMap<PlayerId, Poll>,
    pub reaps: Vec<Reap>,
    pub notices: Vec<Notice>,
    /// What the key would use, and where that is.
    pub usable: Option<(Usable, (i32, i32))>,
    /// The spot that we are walking to.
    pub destination: Option<Place>,
    /// The bots that we have called.
    pub companions: usize,
    pub is_voted_out: bool,
    /// We play a map of our own, and have not let others fetch it.
    pub withholds_world: bool,
}

impl Party {
    /// The board changes seldom and is dear to read, so most ticks take it from the party `before`.
    pub(super) fn of(
        session: &Session,
        snapshot: &Snapshot,
        before: &Self,
        companions: usize,
    ) -> Self {
        let (room, guises) = (&session.room, Guise::all(&session.room));
        let seat_of = |key: &str| session.world.fixture(key.strip_prefix(SEAT)?.parse().ok()?);
        let seats = BTreeMap::from_iter(
            room.claims(SEAT).iter().filter_map(|claim| Some((claim.holder, seat_of(&claim.key)?))),
        );
        let guests = snapshot.others.iter().chain([&snapshot.me]).map(|figure| {
            let (guise, at) = (guises.get(&figure.id), place_of(figure.pose));
            let emote = guise
                .and_then(|guise| guise.emote)
                .filter(|(_, when)| *when < snapshot.now + EMOTE);
            let is_near = |seat: &Place| {
                seat.zone == at.zone
                    && (seat.x - at.x).abs().max((seat.y - at.y).abs()) <= SEAT_REACH
            };
            let guest = Guest {
                outfit: guise.and_then(|guise| guise.outfit),
                emote: emote
                    .map(|(emote, when)| (emote, snapshot.now - when))
                    .filter(|(_, age)| *age < EMOTE && !snapshot.muted.contains(&figure.id)),
                seat: seats.get(&figure.id).copied().filter(is_near),
                whereabouts: session.whereabouts(at, guise).to_owned(),
            };
            (figure.id, guest)
        });
        let read = || {
            Arc::new(Honours {
                standings: Standing::all(room),
                high_score: Standing::high_score(room),
            })
        };
        Self {
            guests: guests.collect(),
            honours: if session.tick.0.is_multiple_of(TICKS_PER_SECOND / 2) {
                read()
            } else {
                before.honours.clone()
            },
            call: session.calls.open(),
            polls: session.votes.open_polls(),
            reaps: session.reaps.list(snapshot.now),
            notices: room.notices(),
            usable: session.usable().filter(|_| session.seat.is_none() && session.errand.is_none()),
            destination: session.errand.as_ref().and_then(|(goal, _)| {
                if let Goal::Spot(place) = goal { Some(*place) } else { None }
            }),
            companions,
            is_voted_out: session.is_voted_out,
            withholds_world: !session.shares_world && session.world.bundle().is_some(),
        }
    }
}
