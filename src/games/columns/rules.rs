//! Who holds which column. A column is a claim, which goes with its player, so nothing here frees columns.

use std::collections::{BTreeMap, BTreeSet};

use hobnob_net::{PlayerId, Round};
use serde::{Deserialize, Serialize};

use super::question::{self, Question};
use super::votes::Votes;
use crate::games::{self, GameRoom, People, Person};

/// Each column's claim is this and its number, from 1.
const COLUMN: &str = "column/";

/// How many colours there are: one for each of the keys 1 to 9.
pub const COLORS: u8 = 9;
/// The most columns of one player. All of them are sent again whenever one changes.
pub const MAX_HELD: usize = 32;
/// An empty hall still looks like one.
const MIN_COLUMNS: u32 = 6;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Intent {
    /// Lights the selected column, or puts it out.
    Toggle,
    /// Lights it in this colour, below [`COLORS`].
    Pick(u8),
    /// Claims the first free column as well.
    ClaimAnother,
    /// Selects the next of our columns.
    SelectNext,
    /// Selects the column with this number, if it is ours.
    Select(u32),
    /// Puts a question to the hall, and so clears its votes.
    Ask(Question),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Paint {
    /// Below [`COLORS`].
    pub color: u8,
    /// Whether the colour shows, or the bare stone.
    pub is_lit: bool,
}

/// A column that has a holder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Held {
    /// Its place in the hall, from 1.
    pub number: u32,
    pub holder: PlayerId,
    pub paint: Paint,
}

/// A column as it is drawn.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub number: u32,
    /// `None` while it is free.
    pub holder: Option<Person>,
    pub paint: Paint,
}

/// The hall as it stands.
#[derive(Debug, Clone)]
pub struct Snapshot {
    /// In order. There is always a free one.
    pub columns: Vec<Column>,
    /// The column that our keys act on; `None` until we have one.
    pub selected: Option<u32>,
    /// How many are ours.
    pub ours: usize,
    /// The colour of each person's vote.
    pub votes: Vec<u8>,
    /// The players in the hall, ourselves included.
    pub head_count: usize,
    /// The players in the whole room.
    pub room_count: usize,
    pub vip: Person,
    /// With who asked it.
    pub question: Option<(Person, Question)>,
    pub may_ask: bool,
}

/// One player's part in the hall.
pub struct Hall {
    ours: BTreeMap<u32, Paint>,
    selected: Option<u32>,
    /// How many columns we mean to hold: one that is lost to an earlier claim is replaced.
    wanted: usize,
    votes: Votes,
    /// The round of the question that we last saw, once we know whether there is one.
    asked: Option<Option<Round>>,
}

/// Every column that has a holder, in order.
pub fn held_columns(room: &GameRoom) -> Vec<Held> {
    let claims = room.claims(COLUMN).into_iter();
    let held = claims.filter_map(|claim| {
        let paint = claim.value().filter(|paint: &Paint| paint.color < COLORS).unwrap_or_default();
        Some(Held { number: number_of(&claim.key)?, holder: claim.holder, paint })
    });
    let mut held: Vec<_> = held.collect();
    held.sort_by_key(|held| held.number);
    held
}

fn key_of(number: u32) -> String {
    format!("{COLUMN}{number}")
}

/// Only the plain spelling counts, or `column/01` would be a second claim on column 1.
fn number_of(key: &str) -> Option<u32> {
    let digits = key.strip_prefix(COLUMN)?;
    digits.parse().ok().filter(|_| !digits.starts_with(['0', '+']))
}

impl Hall {
    /// Walks in. The first column follows as soon as we know which are free.
    pub fn enter(room: &mut GameRoom) -> Self {
        Self {
            ours: BTreeMap::new(),
            selected: None,
            wanted: 1,
            votes: Votes::new(room),
            asked: None,
        }
    }

    pub fn play(&mut self, room: &mut GameRoom, intents: &[Intent]) {
        self.ours.retain(|&number, _| room.holder(&key_of(number)) == Some(room.me()));
        if self.selected.is_none_or(|number| !self.ours.contains_key(&number)) {
            self.selected = self.ours.keys().next().copied();
        }
        self.claim_if_short(room);
        // The columns of one who was dropped or has reloaded are gone, and its vote is not.
        if let Some(color) =
            self.votes.ours(room).filter(|it| *it < COLORS && self.vote().is_none())
        {
            self.repaint(room, |_| Paint { color, is_lit: true });
        }
        let before = self.vote();
        self.follow_question(room);
        for intent in intents {
            self.act(room, intent.clone());
        }
        let cast = if self.vote() == before { Ok(()) } else { self.votes.cast(room, self.vote()) };
        if let Err(refused) = cast.and(self.votes.follow(room)) {
            tracing::debug!("can't vote: {refused}");
        }
    }

    /// Walks out, and gives the columns back.
    pub fn leave(self, room: &mut GameRoom) {
        self.ours.keys().for_each(|&number| room.release(&key_of(number)));
        if let Err(refused) = self.votes.leave(room) {
            tracing::debug!("can't withdraw our vote: {refused}");
        }
    }

    /// The colour of the selected column if that is lit, or else of our first that is.
    pub fn vote(&self) -> Option<u8> {
        let selected = self.selected.and_then(|number| self.ours.get(&number));
        selected.into_iter().chain(self.ours.values()).find(|it| it.is_lit).map(|it| it.color)
    }

    /// The numbers of the columns that we take to be ours.
    pub fn ours(&self) -> impl Iterator<Item = u32> {
        self.ours.keys().copied()
    }

    pub fn snapshot(&self, room: &GameRoom) -> Snapshot {
        let people = People::of(room);
        let held = held_columns(room);
        // The length follows how many are held, not the highest number, which anyone may choose.
        let free = (1..=MIN_COLUMNS.max(held.len() as u32 + 1))
            .map(|number| (number, Column { number, holder: None, paint: Paint::default() }));
        let taken = held.iter().map(|&Held { number, holder, paint }| {
            (number, Column { number, holder: Some(people.get(holder)), paint })
        });
        Snapshot {
            columns: free.chain(taken).collect::<BTreeMap<_, _>>().into_values().collect(),
            selected: self.selected,
            ours: self.ours.len(),
            votes: self.votes.all(room),
            head_count: games::players(room).len(),
            room_count: people.count(),
            vip: people.get(room.vip()),
            question: Question::latest(room).map(|(_, by, question)| (people.get(by), question)),
            may_ask: question::may_ask(room, room.me()),
        }
    }

    fn act(&mut self, room: &mut GameRoom, intent: Intent) {
        match intent {
            Intent::Toggle => self.repaint(room, |paint| Paint { is_lit: !paint.is_lit, ..paint }),
            Intent::Pick(color) if color < COLORS => {
                self.repaint(room, |_| Paint { color, is_lit: true });
            }
            Intent::ClaimAnother => {
                self.wanted = MAX_HELD.min(self.ours.len() + 1);
                self.claim_if_short(room);
            }
            Intent::SelectNext => {
                let after = self.ours().find(|&number| Some(number) > self.selected);
                self.selected = after.or_else(|| self.ours().next());
            }
            Intent::Select(number) if self.ours.contains_key(&number) => {
                self.selected = Some(number)
            }
            Intent::Ask(question) if question::may_ask(room, room.me()) => {
                if let Err(refused) = question.pose(room) {
                    tracing::debug!("can't ask the hall: {refused}");
                }
            }
            Intent::Pick(_) | Intent::Select(_) | Intent::Ask(_) => {}
        }
    }

    /// A new question puts our columns out.
    fn follow_question(&mut self, room: &mut GameRoom) {
        let latest = Question::latest(room).map(|(round, ..)| round);
        if room.is_caught_up() && self.asked.replace(latest).is_some_and(|last| last < latest) {
            let selected = self.selected;
            for (number, paint) in self.ours.clone() {
                self.claim(room, number, Paint { is_lit: false, ..paint });
            }
            self.selected = selected;
        }
    }

    fn repaint(&mut self, room: &mut GameRoom, change: impl FnOnce(Paint) -> Paint) {
        let Some(number) = self.selected else { return };
        if let Some(&paint) = self.ours.get(&number) {
            self.claim(room, number, change(paint));
        }
    }

    fn claim_if_short(&mut self, room: &mut GameRoom) {
        if self.ours.len() >= self.wanted || !room.is_caught_up() {
            return;
        }
        let held = held_columns(room);
        // A crowd that comes in together lines up by ID. If all reached for the first free
        // column, only one a round trip would get any.
        let holders: BTreeSet<_> = held.iter().map(|held| held.holder).collect();
        let is_ahead = |id: &PlayerId| *id < room.me() && !holders.contains(id);
        let ahead = if self.ours.is_empty() {
            games::players(room).into_iter().filter(is_ahead).count()
        } else {
            0
        };
        let is_free = |number: &u32| held.binary_search_by_key(number, |held| held.number).is_err();
        if let Some(number) = (1..).filter(is_free).nth(ahead) {
            let color = ((number - 1) % u32::from(COLORS)) as u8;
            self.claim(room, number, Paint { color, is_lit: false });
        }
    }

    /// A refusal changes nothing, and the next tick sees how things stand.
    fn claim(&mut self, room: &mut GameRoom, number: u32, paint: Paint) {
        if room.claim(&key_of(number), &paint).is_ok() {
            self.ours.insert(number, paint);
            self.selected = Some(number);
        }
    }
}
