//! A player's way through the Duel House: into the line, into a duel, and back when that ends.

use std::collections::VecDeque;
use std::time::Duration;

use hobnob_net::{Departure, Event, PlayerId, RoomTime, TICKS_PER_SECOND};
use rand::RngExt;

use super::bout::Bout;
use super::gallery::{Shown, TABLE, Watched};
use super::line::{AWAITED, Line};
use super::{
    Decision, DuelId, Hand, NOTE, Note, Opening, Outcome, Played, SEAT, Seat, Step, Tally, Ticket,
};
use crate::games::{self, GameRoom, People, Person, Sound};

/// Ticks between looks at the line, each of which decodes every seat: while waiting, and in a duel.
const LOOK_WAITING: u64 = 3;
const LOOK_DUELLING: u64 = SECOND;
const SECOND: u64 = TICKS_PER_SECOND as u64;
/// Looks in a row at which an opponent's seat may be gone: its last notes can be behind the change.
const MAX_MISSED_LOOKS: u32 = 2;
/// Ticks to wait for an answer before asking someone else.
const ASK_PATIENCE: u64 = 3 * SECOND;
/// Ticks for which one that never answered is passed over: long enough for it to fail another too.
const AVOID_SILENT: u64 = 7 * SECOND;
/// Ticks for which the last opponent is passed over. If nobody else waits, the two meet again.
const AVOID_LAST: u64 = 3 * SECOND;
/// The same after a duel that was played out while others were in the house: time for another to end.
const AVOID_BEATEN: u64 = 12 * SECOND;
/// Ticks for which a loser stays out of the line, so that whoever waited meets the winner.
const STEP_ASIDE: u64 = SECOND;
/// In a fuller house there is always an opponent, and no duel is shown to the rest.
const MAX_WATCHED_HOUSE: usize = 16;
/// As many IDs as fit a seat.
const MAX_AVOIDED: usize = 3;
/// What a win is worth, however long the duellists dither.
const USUAL_LENGTH: std::time::Duration = std::time::Duration::from_secs(12);
/// Ticks for which a result is shown before the next round takes a hand.
const SHOW_RESULT: u64 = 2 * SECOND;
/// After a longer gap between our ticks, the opponent may have called a forfeit that we can't know of.
const MAX_STALL: Duration = Duration::from_secs(5);
/// Results that nobody has taken. A window never does.
const MAX_RESULTS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// Locks this hand in.
    Play(Hand),
    /// Ends the duel, and goes back in line.
    NewOpponent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// We asked for a new opponent.
    WeLeft,
    /// The opponent did, or went away.
    TheyLeft,
    /// One of us lost the other.
    Disconnected,
    /// The opponent forfeited: it revealed what it had not locked in.
    FalseReveal,
    /// The opponent forfeited: it never revealed.
    WithheldReveal,
}

/// The last duel, once it is over.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parting {
    pub opponent: Person,
    pub ending: Ending,
    pub tally: Tally,
}

/// A duel as we may see it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    pub opponent: Person,
    /// The round that is being played, from 1.
    pub round: u32,
    /// What we have locked in.
    pub ours: Option<Hand>,
    /// Whether the opponent has.
    pub has_opponent_locked_in: bool,
    /// The round before, for as long as it is shown.
    pub result: Option<Played>,
    pub tally: Tally,
}

/// The house as it stands.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub me: Person,
    /// `None` while we wait for a player.
    pub table: Option<Table>,
    /// How the last duel ended, until a round of the next is over.
    pub parting: Option<Parting>,
    /// The players in the house, ourselves included.
    pub head_count: usize,
    /// While we wait: a duel of two others, and whom we keep our seat for.
    pub watched: Option<Watched>,
    pub rival: Option<Person>,
}

enum Stage {
    Waiting,
    /// We have lost, and our seat still names the duel that is over.
    Beaten {
        until: u64,
    },
    /// Our seat names a player who has yet to name us.
    Asking {
        until: u64,
    },
    Duelling(Box<Duel>),
}

struct Duel {
    bout: Bout,
    /// Kept, since the room forgets the name of one who leaves.
    opponent: Person,
    /// The last result, and the tick until which it is shown.
    shown: Option<(Played, u64)>,
    /// Looks in a row at which the opponent's seat was gone.
    missed: u32,
}

/// One player's part in the house.
pub struct House {
    stage: Stage,
    seat: Seat,
    /// For each of `seat.avoids`, the tick at which that ends.
    avoided_until: Vec<u64>,
    parting: Option<Parting>,
    results: VecDeque<Played>,
    ticks: u64,
    ticked_at: RoomTime,
    /// The only player whom we will duel next.
    rival: Option<PlayerId>,
    /// As of the last look at the line.
    head_count: usize,
    pub(super) sound: Option<Sound>,
}

impl House {
    /// Walks in, and joins the line.
    pub fn enter(room: &mut GameRoom) -> Self {
        let (ticket, since) = (Ticket(games::rng(room).random()), room.now());
        let house = Self {
            stage: Stage::Waiting,
            seat: Seat { ticket, since, wants: None, avoids: Vec::new() },
            avoided_until: Vec::new(),
            parting: None,
            results: VecDeque::new(),
            ticks: 0,
            ticked_at: since,
            rival: None,
            head_count: 1,
            sound: None,
        };
        house.show_seat(room);
        house
    }

    pub fn play(&mut self, room: &mut GameRoom, events: &[Event], intents: &[Intent]) {
        (self.ticks, self.sound) = (self.ticks + 1, None);
        let now = room.now();
        if now - std::mem::replace(&mut self.ticked_at, now) > MAX_STALL {
            self.end(room, Ending::Disconnected);
        }
        for event in events {
            self.hear(room, event);
        }
        for &intent in intents {
            match intent {
                Intent::Play(hand) if self.can_play() => {
                    let opening = Opening { hand, salt: games::rng(room).random() };
                    self.step(room, |bout| bout.lock_in(opening));
                }
                Intent::Play(_) => {}
                Intent::NewOpponent => self.end(room, Ending::WeLeft),
            }
        }
        self.step(room, Bout::wait);
        let is_over =
            |duel: &Duel| duel.bout.tally.outcome().is_some() && self.shown(duel).is_none();
        if self.duel().is_some_and(is_over) {
            self.end(room, Ending::WeLeft);
        }
        self.forgive(room);
        let period = if self.duel().is_some() { LOOK_DUELLING } else { LOOK_WAITING };
        if self.ticks.is_multiple_of(period) {
            self.look_at_line(room);
        }
        self.show_table(room);
    }

    /// Keeps our seat for this player, or with `None` takes whoever is next. It ends a duel with anyone else.
    pub(crate) fn await_rival(&mut self, room: &mut GameRoom, rival: Option<PlayerId>) {
        if std::mem::replace(&mut self.rival, rival) != rival
            && rival.is_some()
            && self.seat.wants.map(|(id, _)| id) != rival
        {
            self.end(room, Ending::WeLeft);
        }
    }

    pub fn leave(mut self, room: &mut GameRoom) {
        self.end(room, Ending::WeLeft);
        room.clear_value(SEAT);
        room.clear_value(TABLE);
    }

    /// Whether a hand would be locked in now.
    pub fn can_play(&self) -> bool {
        let is_open =
            |duel: &Duel| duel.bout.our_hand().is_none() && duel.bout.tally.outcome().is_none();
        self.duel().is_some_and(|duel| is_open(duel) && self.shown(duel).is_none())
    }

    /// The duel that we are in, and against whom.
    pub fn pairing(&self) -> Option<(DuelId, PlayerId)> {
        self.duel().map(|duel| (duel.bout.id, duel.bout.opponent))
    }

    /// Takes the rounds that have ended since the last call.
    pub fn take_results(&mut self) -> Vec<Played> {
        self.results.drain(..).collect()
    }

    pub fn snapshot(&self, room: &GameRoom) -> Snapshot {
        let people = People::of(room);
        let table = self.duel().map(|duel| Table {
            opponent: people.get_or(duel.opponent.id, &duel.opponent.name),
            round: duel.bout.round,
            ours: duel.bout.our_hand(),
            has_opponent_locked_in: duel.bout.has_opponent_locked_in(),
            result: self.shown(duel),
            tally: duel.bout.tally,
        });
        Snapshot {
            me: people.get(room.me()),
            parting: self.parting.clone(),
            head_count: games::players(room).len(),
            watched: if table.is_none() { Watched::read(room) } else { None },
            rival: self.rival.map(|id| people.get(id)),
            table,
        }
    }

    fn duel(&self) -> Option<&Duel> {
        match &self.stage {
            Stage::Duelling(duel) => Some(duel),
            Stage::Waiting | Stage::Beaten { .. } | Stage::Asking { .. } => None,
        }
    }

    fn shown(&self, duel: &Duel) -> Option<Played> {
        duel.shown.filter(|(_, until)| self.ticks < *until).map(|(played, _)| played)
    }

    fn hear(&mut self, room: &mut GameRoom, event: &Event) {
        let Some((wanted, ticket)) = self.seat.wants else { return };
        match event {
            Event::Message(message) if message.from() == wanted => {
                let duel = DuelId::between(self.seat.ticket, ticket);
                let Some(note) = message.read(NOTE).filter(|note: &Note| note.duel == duel) else {
                    return;
                };
                // A first note may outrun the seat that accepts us.
                self.begin(room);
                self.step(room, |bout| bout.hear(note));
                if note.step == Step::Bye {
                    self.end(room, Ending::TheyLeft);
                }
            }
            Event::Left { id, reason: Departure::Quit, .. } if *id == wanted => {
                self.end(room, Ending::TheyLeft);
            }
            Event::Left { id, .. } if *id == wanted => self.end(room, Ending::Disconnected),
            Event::Rejoined => self.end(room, Ending::Disconnected),
            _ => {}
        }
    }

    /// Moves the duel on, if there is one, and sends what that calls for.
    fn step(&mut self, room: &mut GameRoom, step: impl FnOnce(&mut Bout) -> Option<Played>) {
        let Stage::Duelling(duel) = &mut self.stage else { return };
        let played = step(&mut duel.bout);
        let is_sent = send(room, &mut duel.bout);
        if let Some(played) = played {
            duel.shown = Some((played, self.ticks + SHOW_RESULT));
            self.parting = None;
            self.sound = Some(match played.outcome {
                Outcome::Win => Sound::Point,
                Outcome::Lose => Sound::Miss,
                Outcome::Tie => Sound::Pop,
            });
            if let Some(outcome) = duel.bout.tally.outcome() {
                let winner = if outcome == Outcome::Win { room.me() } else { duel.opponent.id };
                let winner = People::of(room).get_or(winner, &duel.opponent.name);
                games::add_timed_win(room, duel.bout.id.number(), &winner, USUAL_LENGTH);
            }
            if self.results.len() == MAX_RESULTS {
                self.results.pop_front();
            }
            self.results.push_back(played);
        }
        match played.map(|played| played.decision) {
            Some(Decision::FalseReveal) => self.end(room, Ending::FalseReveal),
            Some(Decision::WithheldReveal) => self.end(room, Ending::WithheldReveal),
            _ if !is_sent => self.end(room, Ending::Disconnected),
            _ => {}
        }
    }

    fn look_at_line(&mut self, room: &mut GameRoom) {
        let line = Line(room.values(SEAT));
        self.head_count = line.0.len();
        if let Stage::Waiting = self.stage {
            self.seat.wants = match self.rival {
                Some(rival) => Some((rival, line.ticket_of(rival, room.me()).unwrap_or(AWAITED))),
                None => line.partner_for(room.me(), &self.seat),
            };
            if self.seat.wants.is_some_and(|(_, ticket)| ticket != AWAITED) {
                self.stage = Stage::Asking { until: self.ticks + ASK_PATIENCE };
            }
            self.show_seat(room);
        }
        let Some(wanted) = self.seat.wants.filter(|(_, ticket)| *ticket != AWAITED) else { return };
        let answer =
            line.seat(wanted).map(|seat| seat.wants.filter(|to| *to != (room.me(), AWAITED)));
        let is_mutual = answer == Some(Some((room.me(), self.seat.ticket)));
        match &mut self.stage {
            Stage::Duelling(duel) => {
                duel.missed = if is_mutual { 0 } else { duel.missed + 1 };
                if duel.missed > MAX_MISSED_LOOKS {
                    self.end(room, Ending::Disconnected);
                }
            }
            Stage::Beaten { until } if self.ticks < *until => {}
            Stage::Beaten { .. } => self.take_new_ticket(room),
            _ if is_mutual => self.begin(room),
            _ if answer != Some(None) => self.take_new_ticket(room),
            Stage::Asking { until } if self.ticks >= *until => {
                self.avoid(wanted.0, AVOID_SILENT);
                self.take_new_ticket(room);
            }
            Stage::Asking { .. } | Stage::Waiting => {}
        }
    }

    fn begin(&mut self, room: &GameRoom) {
        if let (Stage::Asking { .. }, Some((id, ticket))) = (&self.stage, self.seat.wants) {
            let bout = Bout::new(DuelId::between(self.seat.ticket, ticket), room.me(), id);
            let opponent = People::of(room).get(id);
            self.stage = Stage::Duelling(Box::new(Duel { bout, opponent, shown: None, missed: 0 }));
        }
    }

    /// Ends the duel, or withdraws the request for one.
    fn end(&mut self, room: &mut GameRoom, ending: Ending) {
        match std::mem::replace(&mut self.stage, Stage::Waiting) {
            Stage::Waiting => return,
            beaten @ Stage::Beaten { .. } => return self.stage = beaten,
            Stage::Asking { .. } => {}
            Stage::Duelling(mut duel) => {
                // After a disconnect a reveal may be lost, and a goodbye would make it look withheld.
                if !matches!(ending, Ending::Disconnected | Ending::TheyLeft) {
                    duel.bout.say_goodbye();
                    send(room, &mut duel.bout);
                }
                let outcome = duel.bout.tally.outcome();
                let has_others = outcome.is_some() && self.head_count > 2;
                self.avoid(duel.opponent.id, if has_others { AVOID_BEATEN } else { AVOID_LAST });
                // The winner keeps its place in the line.
                if outcome != Some(Outcome::Win) {
                    self.seat.since = room.now();
                }
                self.parting =
                    Some(Parting { opponent: duel.opponent, ending, tally: duel.bout.tally });
                if outcome == Some(Outcome::Lose) {
                    return self.stage = Stage::Beaten { until: self.ticks + STEP_ASIDE };
                }
            }
        }
        self.take_new_ticket(room);
    }

    fn take_new_ticket(&mut self, room: &mut GameRoom) {
        self.stage = Stage::Waiting;
        (self.seat.ticket, self.seat.wants) = (Ticket(games::rng(room).random()), None);
        self.show_seat(room);
    }

    fn avoid(&mut self, id: PlayerId, ticks: u64) {
        self.seat.avoids.insert(0, id);
        self.seat.avoids.truncate(MAX_AVOIDED);
        self.avoided_until.insert(0, self.ticks + ticks);
        self.avoided_until.truncate(MAX_AVOIDED);
    }

    fn forgive(&mut self, room: &mut GameRoom) {
        if let Some(at) = self.avoided_until.iter().position(|&until| until <= self.ticks) {
            self.avoided_until.remove(at);
            self.seat.avoids.remove(at);
            self.show_seat(room);
        }
    }

    fn show_table(&self, room: &mut GameRoom) {
        let is_watched = (3..=MAX_WATCHED_HOUSE).contains(&self.head_count);
        let Some(duel) = self.duel().filter(|_| is_watched) else { return room.clear_value(TABLE) };
        let hands = self.shown(duel).and_then(|played| match played.decision {
            Decision::Shown(theirs) => Some([played.ours, theirs]),
            _ => None,
        });
        let Bout { opponent, tally, .. } = duel.bout;
        let is_locked_in = [duel.bout.our_hand().is_some(), duel.bout.has_opponent_locked_in()];
        let shown = Shown { opponent, wins: [tally.wins, tally.losses], is_locked_in, hands };
        let _only_for_show = room.set_value(TABLE, &shown);
    }

    fn show_seat(&self, room: &mut GameRoom) {
        if let Err(refused) = room.set_value(SEAT, &self.seat) {
            tracing::warn!("can't take a seat in the Duel House: {refused}");
        }
    }
}

/// Whether every note was taken. None is sent after one that was not.
fn send(room: &mut GameRoom, bout: &mut Bout) -> bool {
    bout.outbox.drain(..).all(|note| room.send(bout.opponent, NOTE, &note).is_ok())
}
