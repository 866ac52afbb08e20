//! The match at the easel: whose turn it is, the picture, and who has guessed it. The word is not in it before the
//! reveal, so what happens within a turn counts on its drawer's word.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use hobnob_net::{BlobId, Bytes, Illegal, MatchTime, Moment, PlayerId, Rules, plain_text};
use serde::{Deserialize, Serialize};

use super::words::MAX_WORD_CHARS;
use crate::games::attendance::Attendance;
use crate::games::drawing::picture::{MAX_OPS, Op};

pub const MIN_PLAYERS: usize = 3;
pub const MAX_PLAYERS: usize = 12;
const CHOOSING: Duration = Duration::from_secs(12);
/// What the players can choose from.
pub const LAPS: RangeInclusive<u8> = 1..=4;
pub const SECONDS: [u8; 5] = [30, 50, 75, 100, 150];
/// Once someone has the word, the rest have no more than this, so that nobody waits long.
const LAST_CHANCE: Duration = Duration::from_secs(25);
/// How long after its deadline a turn is waited for.
const GRACE: Duration = Duration::from_secs(3);
/// How long a word is shown, and the pause where there was none.
const PAUSES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(2)];
/// How long a turn waits for a drawer who has dropped out, and a game for one who has yet to draw.
const RELOAD: Duration = Duration::from_secs(5);
const OUTAGE: Duration = Duration::from_secs(20);
/// A game in which nobody has taken a turn for this long is given up.
const ABANDONED: Duration = Duration::from_secs(60);
/// Up to this many players, each draws twice.
const MAX_FOR_TWO_LAPS: usize = 6;
/// Ends a game that newcomers would keep going.
const MAX_TURNS: usize = 48;

/// A guess is worth the first at the last second and the sum of both at once. The drawer gets the third for each.
const LEAST_POINTS: u32 = 100;
const SPEED_POINTS: u32 = 400;
const DRAWERS_POINTS: u32 = 80;

/// A game, and a turn's place in it.
pub type TurnId = (u64, usize);

/// Whether the word is from the game's own list, and its place in an order that only the drawer knows.
pub type Pick = (bool, usize);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// How often each draws. `None` leaves it to the head count.
    pub laps: Option<u8>,
    /// For each picture.
    pub seconds: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self { laps: None, seconds: 75 }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    /// With a list of the group's own.
    Start(Option<BlobId>, Settings),
    Of(TurnId, News),
}

/// What a drawer says of its turn.
#[derive(Serialize, Deserialize)]
pub enum News {
    /// With the word's blanks.
    Chosen(Pick, String),
    Hint(String),
    Drawn(Vec<Op>),
    Right(PlayerId),
    /// Empty if no word was drawn.
    Reveal(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Book {
    attendance: Attendance,
    pub game: Option<Game>,
    /// The last game that was played out, and its winners.
    pub result: Option<(u64, Vec<PlayerId>)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Game {
    pub id: u64,
    began: MatchTime,
    pub laps: u8,
    seconds: u8,
    /// The list of whoever started it, if it gave one.
    pub words: Option<BlobId>,
    pub starter: PlayerId,
    pub turns: Vec<Turn>,
    /// The last turn's ops, in four bytes each.
    picture: Bytes,
    pub is_over: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub drawer: PlayerId,
    pub lap: u8,
    seconds: u8,
    began: MatchTime,
    /// What was chosen, and when.
    pub pick: Option<(Pick, MatchTime)>,
    first_right: Option<MatchTime>,
    pub hint: String,
    /// Who has guessed it, with their points.
    pub right: BTreeMap<PlayerId, u32>,
    pub reveal: Option<(MatchTime, String)>,
    /// Its drawer dropped out before anyone had guessed, and so has another turn.
    is_void: bool,
}

impl Rules for Book {
    type Action = Action;
    type View = Self;

    fn act(&mut self, by: PlayerId, action: Action, cx: &mut Moment<'_>) -> Result<(), Illegal> {
        let (players, now) = (self.players(), cx.now());
        match (action, self.game.as_mut().filter(|game| !game.is_over)) {
            (Action::Start(words, settings), None) if players.len() >= MIN_PLAYERS => {
                let usual = if players.len() <= MAX_FOR_TWO_LAPS { 2 } else { 1 };
                let (id, laps) =
                    (cx.random(), settings.laps.filter(|it| LAPS.contains(it)).unwrap_or(usual));
                let (turns, picture) = Default::default();
                self.game = Some(Game {
                    id,
                    began: now,
                    laps,
                    seconds: settings.seconds.clamp(SECONDS[0], SECONDS[SECONDS.len() - 1]),
                    words,
                    starter: by,
                    turns,
                    picture,
                    is_over: false,
                });
                Ok(())
            }
            (Action::Start(..), _) => Err("A game is on, or there are too few".into()),
            (Action::Of(id, news), Some(game)) if game.turn_id() == Some(id) => {
                game.hear(by, news, &players, now).ok_or("It is not the time for that".into())
            }
            (Action::Of(..), _) => Err("That turn is over".into()),
        }
    }

    fn tick(&mut self, cx: &mut Moment<'_>) {
        self.attendance.follow(cx);
        let (now, here, seated) = (cx.now(), self.players(), self.seated(cx.now()));
        let Some(game) = self.game.as_mut().filter(|game| !game.is_over) else { return };
        let (ended, pause) = match game.turns.last_mut() {
            Some(Turn { reveal: Some((at, word)), .. }) => {
                (*at, PAUSES[usize::from(word.is_empty())])
            }
            Some(turn) => {
                let has_gone = self.attendance.lately(now, RELOAD).all(|id| id != turn.drawer);
                if has_gone || now >= turn.deadline() + GRACE {
                    (turn.reveal, turn.is_void) =
                        (Some((now, String::new())), has_gone && turn.right.is_empty());
                }
                return;
            }
            None => (game.began, PAUSES[1]),
        };
        match game.due(&seated) {
            _ if now - ended < pause => {}
            None => {
                game.is_over = true;
                self.result = Some((game.id, game.winners()));
            }
            Some((lap, order)) => {
                match order.into_iter().find(|id| here.contains(id)).filter(|_| here.len() > 1) {
                    Some(drawer) => game.begin_turn(drawer, lap, now),
                    None if now - ended > ABANDONED => self.game = None,
                    None => {}
                }
            }
        }
    }

    fn view(&self, _: Option<PlayerId>) -> Self {
        self.clone()
    }
}

impl Book {
    /// In the order in which they came.
    pub fn here(&self) -> Vec<PlayerId> {
        self.attendance.here().collect()
    }

    /// The first twelve of those. The rest only watch.
    pub fn players(&self) -> Vec<PlayerId> {
        self.attendance.here().take(MAX_PLAYERS).collect()
    }

    /// The players, and those who may be about to come back.
    fn seated(&self, now: MatchTime) -> Vec<PlayerId> {
        let (here, players) = (self.here(), self.players());
        let is_seated = |id: &PlayerId| {
            players.contains(id) || players.len() < MAX_PLAYERS && !here.contains(id)
        };
        self.attendance.lately(now, OUTAGE).filter(is_seated).collect()
    }
}

impl Game {
    pub fn turn_id(&self) -> Option<TurnId> {
        Some((self.id, self.turns.len().checked_sub(1)?))
    }

    /// From its start to its last reveal.
    pub fn length(&self) -> Duration {
        let mut reveals = self.turns.iter().filter_map(|turn| turn.reveal.as_ref());
        reveals.next_back().map_or(Duration::ZERO, |(at, _)| *at - self.began)
    }

    pub fn ops(&self) -> impl ExactSizeIterator<Item = Op> {
        self.picture.0.as_chunks().0.iter().map(|bits| Op::from(u32::from_be_bytes(*bits)))
    }

    pub fn scores(&self) -> BTreeMap<PlayerId, u32> {
        let mut scores = BTreeMap::<_, u32>::new();
        for (id, points) in self.turns.iter().flat_map(Turn::points) {
            let score = scores.entry(id).or_default();
            *score = score.saturating_add(points);
        }
        scores
    }

    fn winners(&self) -> Vec<PlayerId> {
        let scores = self.scores();
        let best = scores.values().max().filter(|&&best| best > 0);
        scores.iter().filter(|(_, points)| Some(*points) == best).map(|(id, _)| *id).collect()
    }

    /// The lap of the next turn, and those of `players` who have yet to draw in it. `None` if the game is played out.
    fn due(&self, players: &[PlayerId]) -> Option<(u8, Vec<PlayerId>)> {
        let first = self.turns.last().map_or(0, |turn| turn.lap);
        let rest = |lap| {
            let turns = || self.turns.iter().filter(|turn| turn.lap == lap && !turn.is_void);
            (
                lap,
                Vec::from_iter(
                    players.iter().copied().filter(|id| turns().all(|it| it.drawer != *id)),
                ),
            )
        };
        (first..self.laps)
            .map(rest)
            .find(|(_, rest)| !rest.is_empty())
            .filter(|_| self.turns.len() < MAX_TURNS)
    }

    fn begin_turn(&mut self, drawer: PlayerId, lap: u8, began: MatchTime) {
        let (pick, first_right, hint, right, reveal, is_void) = Default::default();
        self.turns.push(Turn {
            drawer,
            lap,
            seconds: self.seconds,
            began,
            pick,
            first_right,
            hint,
            right,
            reveal,
            is_void,
        });
        self.picture.0.clear();
    }

    fn hear(
        &mut self,
        by: PlayerId,
        news: News,
        players: &[PlayerId],
        now: MatchTime,
    ) -> Option<()> {
        let turn =
            self.turns.last_mut().filter(|turn| turn.drawer == by && turn.reveal.is_none())?;
        let text = |text: String| plain_text(&text, MAX_WORD_CHARS);
        match (news, turn.pick) {
            (News::Chosen(pick, hint), None) => {
                (turn.pick, turn.hint) = (Some((pick, now)), text(hint))
            }
            (News::Hint(hint), Some(_)) => turn.hint = text(hint),
            (News::Drawn(ops), Some(_)) => {
                let ops = ops.into_iter().take(MAX_OPS.saturating_sub(self.picture.0.len() / 4));
                self.picture.0.extend(ops.flat_map(|op| u32::from(op).to_be_bytes()));
            }
            (News::Right(id), Some((_, since)))
                if id != by && players.contains(&id) && turn.right.len() < 2 * MAX_PLAYERS =>
            {
                let left =
                    turn.length().saturating_sub(now - since).div_duration_f32(turn.length());
                let tens = (SPEED_POINTS as f32 * left / 10.0).round() as u32;
                turn.first_right.get_or_insert(now);
                turn.right.entry(id).or_insert(LEAST_POINTS + tens * 10);
            }
            (News::Reveal(word), _) => turn.reveal = Some((now, text(word))),
            _ => return None,
        }
        Some(())
    }
}

impl Turn {
    /// The time for drawing.
    pub fn length(&self) -> Duration {
        Duration::from_secs(self.seconds.max(1).into())
    }

    pub fn deadline(&self) -> MatchTime {
        let full = self.pick.map_or(self.began + CHOOSING, |(_, since)| since + self.length());
        self.first_right.map_or(full, |at| full.min(at + LAST_CHANCE))
    }

    pub fn points(&self) -> impl Iterator<Item = (PlayerId, u32)> {
        let drawers = (self.drawer, DRAWERS_POINTS * self.right.len() as u32);
        self.right.iter().map(|(id, points)| (*id, *points)).chain([drawers])
    }
}
