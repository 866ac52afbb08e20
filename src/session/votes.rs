//! Voting a player out. A vote is a value, and each player counts them for itself. When one passes, each shuts that
//! player out, and in a private room one of the voters hands a new secret to the rest.

use std::collections::BTreeMap;

use hobnob_net::{Event, PlayerId, Secret, TICKS_PER_SECOND};
use serde::{Deserialize, Serialize};

use crate::games::GameRoom;
use crate::presence::Presence;

const VOTE: &str = "/vote/out";
const OFFER: &str = "/vote/secret";

const SECOND: u32 = TICKS_PER_SECOND;
/// Ticks between counts.
const COUNT_PERIOD: u32 = SECOND / 3;
/// How long our vote stands, and how long a vote that has passed is followed up.
const VOTE_TICKS: u32 = 60 * SECOND;
/// Time for the last vote to reach the player that it puts out, and for a secret to reach all who stay.
const NOTICE: u32 = SECOND;
/// How much longer each later voter waits before it makes the secret itself.
const STAGGER: u32 = 3 * SECOND;
/// As many IDs as fit a private message.
const MAX_KEPT: usize = 100;
/// Polls, offers and passed votes that are held at once.
const MAX_HELD: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Poll {
    /// In the order of their IDs.
    pub voters: Vec<PlayerId>,
    /// The most people that the room has had during it, so that a few who are cut off are no majority.
    heads: usize,
    /// Whether every voter has seen it pass. We have then come after it, or come back.
    is_over: bool,
}

impl Poll {
    pub fn needed(&self) -> usize {
        (self.heads / 2 + 1).max(2)
    }
}

/// It stands after it has passed, for those who are slower to count.
#[derive(Serialize, Deserialize)]
struct Vote {
    out: PlayerId,
    has_passed: bool,
}

#[derive(Serialize, Deserialize)]
struct Offer {
    out: PlayerId,
    secret: String,
    keep: Vec<PlayerId>,
}

struct Passed {
    at: u32,
    voters: Vec<PlayerId>,
    /// Whose secret we have taken.
    taken_from: Option<PlayerId>,
}

/// Something that the player should be told.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Out(PlayerId),
    Moved,
}

#[derive(Default)]
pub(super) struct Votes {
    ticks: u32,
    ours_until: Option<u32>,
    /// By the player that each is about.
    polls: BTreeMap<PlayerId, Poll>,
    passed: BTreeMap<PlayerId, Passed>,
    /// By sender, each with the tick at which it came.
    offers: BTreeMap<PlayerId, (Offer, u32)>,
}

impl Votes {
    pub fn open_polls(&self) -> BTreeMap<PlayerId, Poll> {
        let open = self.polls.iter().filter(|(_, poll)| !poll.is_over);
        open.map(|(out, poll)| (*out, poll.clone())).collect()
    }

    pub fn cast(&mut self, room: &mut GameRoom, against: Option<PlayerId>) {
        let is_cast = |&out: &PlayerId| {
            room.set_value(VOTE, &Vote { out, has_passed: self.passed.contains_key(&out) }).is_ok()
        };
        self.ours_until = against.filter(is_cast).map(|_| self.ticks + VOTE_TICKS);
        if self.ours_until.is_none() {
            room.clear_value(VOTE);
        }
    }

    pub fn hear(&mut self, event: &Event) {
        let Event::Message(message) = event else { return };
        let has_voted = |voters: &[PlayerId]| voters.contains(&message.from());
        let is_voter = self.passed.values().any(|it| has_voted(&it.voters))
            || self.polls.values().any(|it| has_voted(&it.voters));
        if let Some(offer) =
            message.read(OFFER).filter(|_| is_voter || self.offers.len() < MAX_HELD)
        {
            self.offers.insert(message.from(), (offer, self.ticks));
        }
    }

    pub fn tick(&mut self, room: &mut GameRoom) -> Vec<Outcome> {
        self.ticks += 1;
        if !self.ticks.is_multiple_of(COUNT_PERIOD) {
            return Vec::new();
        }
        let now = self.ticks;
        if self.ours_until.is_some_and(|until| now >= until) {
            self.cast(room, None);
        }
        self.offers.retain(|_, (_, at)| now - *at < VOTE_TICKS);
        self.passed.retain(|_, passed| now - passed.at < 2 * VOTE_TICKS);
        let mut outcomes = self.count(room);
        for out in Vec::from_iter(self.passed.keys().copied()) {
            outcomes.extend(self.follow_up(room, out));
        }
        outcomes
    }

    fn count(&mut self, room: &mut GameRoom) -> Vec<Outcome> {
        let before = std::mem::take(&mut self.polls);
        let mut votes = room.values::<Vote>(VOTE);
        // A player on another LAN is not in the room as we see it.
        votes.retain(|(_, vote)| !vote.out.is_stand_in() && !room.organisers().contains(vote.out));
        if votes.is_empty() || !is_open(room) {
            return Vec::new();
        }
        let (presences, roster) = (Presence::all(room), room.roster());
        let is_person =
            |id: &PlayerId| presences.get(id).is_none_or(|presence| presence.bot_of.is_none());
        for (voter, Vote { out, has_passed }) in
            votes.into_iter().filter(|(voter, vote)| is_person(voter) && *voter != vote.out)
        {
            if let Some(passed) = self.passed.get_mut(&out) {
                if let Err(at) = passed.voters.binary_search(&voter) {
                    passed.voters.insert(at, voter);
                }
            } else if self.polls.len() < MAX_HELD || self.polls.contains_key(&out) {
                // Leaving just before the last vote is no way round it.
                let heads =
                    roster.iter().filter(|it| it.id != out && is_person(&it.id)).count() + 1;
                let heads = heads.max(before.get(&out).map_or(0, |poll| poll.heads));
                let fresh = Poll { voters: Vec::new(), heads, is_over: true };
                let poll = self.polls.entry(out).or_insert(fresh);
                poll.voters.push(voter);
                poll.is_over &= has_passed;
            }
        }
        let carried = self.polls.extract_if(.., |_, poll| poll.voters.len() >= poll.needed());
        let mut outcomes = Vec::new();
        for (out, Poll { voters, .. }) in carried.take(MAX_HELD.saturating_sub(self.passed.len())) {
            if voters.contains(&room.me()) {
                let _no_larger_than_before = room.set_value(VOTE, &Vote { out, has_passed: true });
            }
            self.passed.insert(out, Passed { at: self.ticks, voters, taken_from: None });
            outcomes.push(Outcome::Out(out));
        }
        outcomes
    }

    /// If two voters each make a secret, all end on that of the lower ID.
    fn follow_up(&mut self, room: &mut GameRoom, out: PlayerId) -> Option<Outcome> {
        let (now, me) = (self.ticks, room.me());
        let passed = self.passed.get_mut(&out).filter(|_| out != me)?;
        let organisers = room.organisers().all();
        if now - passed.at == NOTICE && !organisers.contains(&out) {
            room.shut_out(out);
        }
        // A secret of the voters' own would lock the organisers out.
        if !organisers.is_empty() {
            return None;
        }
        let is_about_it = |from, offer: &Offer| offer.out == out && passed.voters.contains(from);
        let mut offers = self.offers.iter().filter(|(from, (offer, _))| is_about_it(*from, offer));
        let Some((&from, (offer, at))) = offers.next() else {
            let place = passed.voters.iter().position(|&id| id == me)? as u32;
            if passed.taken_from.is_none() && now - passed.at >= NOTICE + place * STAGGER {
                self.offers.insert(me, (make_offer(room, out)?, now));
            }
            return None;
        };
        if now - at < NOTICE
            || passed.taken_from.is_some_and(|taken| taken <= from)
            || !offer.keep.contains(&me)
        {
            return None;
        }
        room.change_secret(Secret::from(offer.secret.as_str()), &offer.keep).ok()?;
        passed.taken_from.replace(from).is_none().then_some(Outcome::Moved)
    }
}

/// Whether there is no organiser to turn to. A bot that keeps the room open is none.
pub(super) fn is_open(room: &GameRoom) -> bool {
    let organisers = room.organisers().all();
    let is_one = |(id, it): (PlayerId, Presence)| organisers.contains(&id) && it.bot_of.is_none();
    organisers.is_empty() || !Presence::all(room).into_iter().any(is_one)
}

/// Hands a new secret to everyone who stays. `None` in a public room, or in one too large for that.
fn make_offer(room: &mut GameRoom, out: PlayerId) -> Option<Offer> {
    let secret = room.next_secret()?.expose().to_owned();
    let mut presences = Presence::all(room);
    presences.retain(|id, presence| *id != out && presence.bot_of != Some(out));
    let keep = Vec::from_iter(presences.into_keys());
    let offer = Some(Offer { out, secret, keep }).filter(|offer| offer.keep.len() <= MAX_KEPT)?;
    let me = room.me();
    for &id in offer.keep.iter().filter(|&&id| id != me) {
        let _left_behind = room.send_private(id, OFFER, &offer);
    }
    Some(offer)
}
