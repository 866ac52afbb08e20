//! What a match keeps beside the game's own state, and how the rules are run on the two.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use sha2::{Digest as _, Sha256};

use super::proposals::Proposed;
use crate::proto::limits::{MAX_AUTHORS, MAX_MATCH_STATE, MAX_PLAYERS, MAX_REASON, MAX_REFUSALS};
use crate::proto::wire::Author;
use crate::{Illegal, MatchTime, Moment, PlayerId, RoomTime, Rules, cbor};

/// The leader writes the time at least this often.
const TIME_PERIOD: Duration = Duration::from_secs(2);
/// With no word for this long the match's clock stops. So it stands while the match waits or is saved, and
/// a jump of the room's clock moves it little.
const LONGEST_STEP: Duration = Duration::from_secs(4);

/// In the agreed bytes, the game's state follows it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The match's clock, and the room's at that moment.
    time: (MatchTime, RoomTime),
    /// It lasts through saves and forks.
    seed: u64,
    actions: u64,
    /// In the order in which they came.
    players: Vec<PlayerId>,
    /// Those who have acted most lately come last.
    cursors: Vec<Cursor>,
}

/// The number of an author's last action, and the refusals that it may not have heard of.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Cursor(Author, u64, Vec<(u64, String)>);

impl Record {
    pub(super) fn new(seed: u64, now: RoomTime) -> Self {
        Self { seed, time: (MatchTime::default(), now), ..Self::default() }
    }

    /// The record, and the bytes of the state. Those are none until the rules have first run.
    pub(super) fn split(mut body: &[u8]) -> Option<(Self, &[u8])> {
        let record: Self = cbor::take(&mut body)?;
        (record.players.len() <= MAX_PLAYERS && record.cursors.len() <= MAX_AUTHORS)
            .then_some((record, body))
    }

    pub(super) fn join(&self, state: &[u8]) -> Vec<u8> {
        let mut body = Vec::new();
        cbor::append(&mut body, self);
        body.extend_from_slice(state);
        body
    }

    pub fn time(&self, now: RoomTime) -> MatchTime {
        self.time.0 + (now - self.time.1).min(LONGEST_STEP)
    }

    pub fn players(&self) -> &[PlayerId] {
        &self.players
    }

    pub(super) fn seed(&self) -> u64 {
        self.seed
    }

    pub(super) fn has_begun(&self) -> bool {
        self.actions > 0
    }

    /// The same match at this moment of another room.
    pub(super) fn resumed(self, now: RoomTime) -> Self {
        Self { time: (self.time.0, now), cursors: Vec::new(), ..self }
    }

    /// `None` until that action has been judged.
    pub(super) fn verdict(&self, author: Author, number: u64) -> Option<Result<(), Illegal>> {
        let Cursor(_, _, refusals) =
            self.cursors.iter().rfind(|it| it.0 == author).filter(|it| it.1 >= number)?;
        let refusal = refusals.iter().find(|(refused, _)| *refused == number);
        Some(refusal.map_or(Ok(()), |(_, reason)| Err(Illegal::new(reason))))
    }

    /// An action draws the same numbers wherever it is run, so what its player sees at once is what will stand.
    fn apply<R: Rules>(
        &self,
        state: &mut R,
        now: RoomTime,
        (by, author, number): (PlayerId, Author, u64),
        body: &[u8],
    ) -> Result<(), Illegal> {
        let action = cbor::decode_whole(body).ok_or("That is from another version of the game")?;
        if !self.players.contains(&by) {
            return Err("You are not in the match".into());
        }
        let seed = Sha256::digest([self.seed, author.0, number].map(u64::to_be_bytes).concat());
        let mut next = state.clone();
        next.act(
            by,
            action,
            &mut Moment::new(self.time(now), &self.players, [&[], &[]], seed.into()),
        )?;
        *state = next;
        Ok(())
    }

    fn note(&mut self, proposed: &Proposed, verdict: Result<(), Illegal>) {
        let at = self.cursors.iter().rposition(|it| it.0 == proposed.author);
        let mut refusals = at.map(|at| self.cursors.remove(at).2).unwrap_or_default();
        refusals.retain(|(number, _)| *number >= proposed.oldest);
        match verdict {
            Ok(()) => self.actions = self.actions.saturating_add(1),
            Err(illegal) => {
                let reason = illegal.reason();
                refusals.push((
                    proposed.number,
                    reason[..reason.floor_char_boundary(MAX_REASON)].into(),
                ));
            }
        }
        self.cursors.push(Cursor(proposed.author, proposed.number, refusals));
        let refusal_count = |cursors: &[Cursor]| cursors.iter().map(|it| it.2.len()).sum::<usize>();
        while self.cursors.len() > MAX_AUTHORS || refusal_count(&self.cursors) > MAX_REFUSALS {
            self.cursors.remove(0);
        }
    }
}

/// What our own actions are run on before they are final.
pub(crate) struct Prediction {
    pub(super) me: PlayerId,
    pub(super) author: Author,
    pub(super) pending: Vec<(u64, ByteBuf)>,
    pub(super) next_number: u64,
    pub(super) now: RoomTime,
}

impl Prediction {
    pub fn is_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn replay<R: Rules>(&self, record: &Record, state: &mut R) {
        for (number, body) in &self.pending {
            let _judged_by_the_leader =
                record.apply(state, self.now, (self.me, self.author, *number), body);
        }
    }

    /// Runs one more, after those.
    pub fn try_next<R: Rules>(
        &self,
        record: &Record,
        state: &mut R,
        body: &[u8],
    ) -> Result<(), Illegal> {
        record.apply(state, self.now, (self.me, self.author, self.next_number), body)
    }

    pub fn now(&self) -> RoomTime {
        self.now
    }
}

/// All that the leader's game needs for one step of the rules.
pub(crate) struct Step {
    pub(super) record: Record,
    pub(super) state: Vec<u8>,
    pub(super) players: Vec<PlayerId>,
    pub(super) proposals: Vec<Proposed>,
    pub(super) now: RoomTime,
    pub(super) seed: [u8; 32],
}

/// The next version.
pub(crate) struct Outcome {
    pub(super) body: Vec<u8>,
    pub(super) players: Vec<PlayerId>,
    /// How much it adds to the match's weight.
    pub(super) gain: u64,
}

impl Step {
    /// The bytes of the state that it begins from.
    pub fn state(&self) -> &[u8] {
        &self.state
    }

    /// `None` if there is nothing to write.
    pub fn run<R: Rules>(self, mut state: R) -> Option<Outcome> {
        let Self { record: before, state: old_bytes, players, proposals, now, seed } = self;
        let mut record = before.clone();
        let went = Vec::from_iter(record.players.extract_if(.., |id| !players.contains(id)));
        let newcomers = players.into_iter().filter(|id| !record.players.contains(id));
        let came = Vec::from_iter(newcomers.take(MAX_PLAYERS - record.players.len()));
        record.players.extend(&came);
        let (time, untouched) = (record.time(now), state.clone());
        state.tick(&mut Moment::new(time, &record.players, [&came, &went], seed));
        let encode = |state: &R| cbor::encode(state, "a match's state", MAX_MATCH_STATE);
        let mut bytes = encode(&state).unwrap_or_else(|refused| {
            tracing::warn!("a tick of the match is undone: {refused}");
            state = untouched;
            old_bytes.clone()
        });
        for proposed in proposals {
            if record.verdict(proposed.author, proposed.number).is_some() {
                continue;
            }
            let (mut next, who) = (state.clone(), (proposed.by, proposed.author, proposed.number));
            let verdict = record.apply(&mut next, now, who, &proposed.body).and_then(|()| {
                bytes = encode(&next).map_err(|_| "The match has no room for that")?;
                state = next;
                Ok(())
            });
            record.note(&proposed, verdict);
        }
        let has_changed = bytes != old_bytes;
        let is_stale = now < record.time.1 || now - record.time.1 >= TIME_PERIOD;
        if !has_changed && !is_stale && record == before {
            return None;
        }
        record.time = (time, now);
        let gain = u64::from(has_changed) * record.players.len() as u64;
        Some(Outcome { body: record.join(&bytes), players: record.players, gain })
    }
}
