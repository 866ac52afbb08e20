//! One player's part at the easel: its own turn, its guesses, and the list of words.

use std::collections::{BTreeMap, VecDeque};

use hobnob_net::{BlobId, Event, Fetch, PlayerId, Refused, TICKS_PER_SECOND, plain_text, tr};

use super::book::{Action, Book, Game, MIN_PLAYERS, News, Settings, Turn, TurnId};
use super::drawer::{self, Drawer};
use super::notes::{NOTE, Note, Verdict};
use super::words::{self, BUILT_IN, CHOICES, MAX_LIST_BYTES, Words};
use crate::games::drawing::picture::{Drawing, Op, Picture};
use crate::games::table::Table;
use crate::games::wins::Filed;
use crate::games::{Effect, GameRoom, People, Sound};

/// As many as fit an action.
const OPS_AT_ONCE: usize = 700;
/// Lines of ours that wait for the drawer's verdict, and others' that wait for ours.
const MAX_PENDING: usize = 16;
const MAX_UNJUDGED: usize = 256;
/// How long after a turn the last verdicts may come.
const VERDICT_TICKS: u32 = 2 * TICKS_PER_SECOND;
/// More than a line of chat.
const MAX_GUESS_CHARS: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    /// With a list of the group's own, or an empty one.
    Start(String),
    /// For the next game that we start.
    Set(Settings),
    Choose(String),
    /// Gives up our turn, as a bot does that can draw no word of the list.
    Pass,
    Draw(Op),
    Line(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Gathering,
    /// A game is on, and the next turn has yet to begin.
    Between,
    Choosing,
    Drawing,
    Podium,
}

pub struct Easel {
    pub(super) table: Table<Book>,
    pub(super) picture: Picture,
    pub(super) drawer: Option<Drawer>,
    pub(super) words: Words,
    pub(super) me: PlayerId,
    /// The turn that `picture` is of.
    turn: Option<TurnId>,
    /// The list that `words` is, or that is being fetched.
    list: Option<BlobId>,
    /// Our lines that wait for a verdict, each with its turn.
    pending: BTreeMap<u32, (TurnId, String)>,
    lines_sent: u32,
    ticks_since_drawing: u32,
    /// After a reload, guesses can come before we have our word again.
    unjudged: VecDeque<(PlayerId, TurnId, u32, String)>,
    filed: Filed,
    settings: Settings,
    /// The last that was revealed, until it is taken.
    finished: Option<Drawing>,
    pub(super) effects: Vec<Effect>,
}

impl Easel {
    pub fn enter(room: &mut GameRoom) -> Self {
        let (table, picture, drawer, turn, list, pending) = Default::default();
        let (lines_sent, ticks_since_drawing, unjudged, filed, effects) = Default::default();
        let (words, me) = (BUILT_IN.clone(), room.me());
        Self {
            table,
            picture,
            drawer,
            words,
            me,
            turn,
            list,
            pending,
            lines_sent,
            ticks_since_drawing,
            unjudged,
            filed,
            settings: Settings::default(),
            finished: None,
            effects,
        }
    }

    pub fn leave(mut self, room: &mut GameRoom) {
        if self.drawer.is_some() {
            let _skipped_anyway =
                self.tell(room, News::Reveal(self.word().cloned().unwrap_or_default()));
        }
        if let Some(list) = self.list {
            room.blobs().forget(list);
        }
        self.table.leave(room);
    }

    pub fn here(&self) -> Vec<PlayerId> {
        self.table.view.as_ref().map(Book::here).unwrap_or_default()
    }

    pub fn players(&self) -> Vec<PlayerId> {
        self.table.view.as_ref().map(Book::players).unwrap_or_default()
    }

    pub fn game(&self) -> Option<&Game> {
        self.table.view.as_ref()?.game.as_ref()
    }

    pub fn turn(&self) -> Option<&Turn> {
        self.game()?.turns.last()
    }

    /// If we are drawing it.
    pub fn word(&self) -> Option<&String> {
        self.drawer.as_ref()?.word(self.turn()?)
    }

    pub fn phase(&self) -> Phase {
        match (self.game(), self.turn().filter(|turn| turn.reveal.is_none())) {
            (None, _) => Phase::Gathering,
            (Some(game), _) if game.is_over => Phase::Podium,
            (_, None) => Phase::Between,
            (_, Some(turn)) if turn.pick.is_some() => Phase::Drawing,
            _ => Phase::Choosing,
        }
    }

    pub fn can_start(&self) -> bool {
        matches!(self.phase(), Phase::Gathering | Phase::Podium) && self.here().len() >= MIN_PLAYERS
    }

    /// Whether the game has a list of its own that has not come.
    pub fn lacks_list(&self) -> bool {
        self.list.is_some() && Words::ptr_eq(&self.words, &BUILT_IN)
    }

    pub fn play(&mut self, room: &mut GameRoom, events: &[Event], intents: &[Intent]) {
        self.effects.clear();
        let before = self.table.settled.take();
        self.table.read(room);
        self.fetch_words(room);
        self.take_turn(room);
        for event in events {
            if let Event::Message(message) = event
                && let Some(note) = message.read(NOTE)
            {
                self.hear(message.from(), note);
            }
        }
        intents.iter().for_each(|intent| self.act(room, intent));
        let ops = Vec::from_iter(
            intents
                .iter()
                .filter_map(|it| if let Intent::Draw(op) = it { Some(*op) } else { None }),
        );
        if let Err(refused) = self.draw(room, &ops) {
            tracing::debug!("the drawer's news was not sent: {refused}");
        }
        let turn = self.game().and_then(Game::turn_id);
        if std::mem::replace(&mut self.turn, turn) != turn {
            self.picture = Picture::default();
        }
        if let Some(game) = self.table.view.as_ref().and_then(|book| book.game.as_ref()) {
            self.picture.follow(game.ops());
        }
        self.remark_on_changes(room, before.and_then(|book| book.game));
        if let Some(book) = &self.table.settled {
            let length = book.game.as_ref().map(Game::length).unwrap_or_default();
            self.filed.add_wins(room, book.result.as_ref(), length);
        }
        // The reveal can overtake the last verdicts. A line that has had none is no secret after that.
        self.ticks_since_drawing =
            if self.phase() == Phase::Drawing { 0 } else { self.ticks_since_drawing + 1 };
        let is_over = |of: TurnId| self.ticks_since_drawing >= VERDICT_TICKS || Some(of) != turn;
        let unanswered = self.pending.extract_if(.., |_, (of, _)| is_over(*of));
        self.effects.extend(unanswered.map(|(_, (_, line))| Effect::Say(line)));
    }

    fn remark_on_changes(&mut self, room: &GameRoom, before: Option<Game>) {
        let game = self.table.settled.as_ref().and_then(|book| book.game.as_ref());
        let Some((game, before)) = game.zip(before).filter(|(a, b)| a.turn_id() == b.turn_id())
        else {
            return;
        };
        let Some((turn, was)) = game.turns.last().zip(before.turns.last()) else { return };
        for &id in turn.right.keys().filter(|id| !was.right.contains_key(id)) {
            self.effects.push(Effect::Remark(match id == self.me {
                true => tr!("You guessed it!").into(),
                false => tr!("{name} guessed it!", name = People::of(room).get(id).name),
            }));
            self.effects.push(Effect::Sound(Sound::Point, if id == self.me { 1.0 } else { 0.5 }));
        }
        if let Some((_, word)) =
            turn.reveal.as_ref().filter(|(_, word)| was.reveal.is_none() && !word.is_empty())
        {
            self.effects.push(Effect::Remark(tr!("The word was “{word}”", word)));
            let by = People::of(room).get(turn.drawer).name.to_string();
            let drawing = Drawing { word: word.clone(), by, ops: game.ops().collect() };
            self.finished = Some(drawing).filter(|drawing| !drawing.ops.is_empty());
        }
    }

    pub fn take_drawing(&mut self) -> Option<Drawing> {
        self.finished.take()
    }

    fn fetch_words(&mut self, room: &GameRoom) {
        let wanted =
            self.game().and_then(|game| game.words).filter(|list| list.size() <= MAX_LIST_BYTES);
        if self.list != wanted {
            if let Some(old) = std::mem::replace(&mut self.list, wanted) {
                room.blobs().forget(old);
            }
            self.words = BUILT_IN.clone();
        }
        if let Some(list) = wanted.filter(|_| self.lacks_list())
            && let Ok(Fetch::Ready(bytes)) = room.blobs().fetch(list)
        {
            let own = words::parse(&String::from_utf8_lossy(&bytes));
            self.words = if own.len() >= CHOICES { own } else { BUILT_IN.to_vec().into() };
        }
    }

    /// A drawer who lacks the game's list waits for it, and at the deadline makes do with the built-in one.
    fn take_turn(&mut self, room: &GameRoom) {
        let turn = self.turn().filter(|turn| turn.drawer == self.me && turn.reveal.is_none());
        let Some((turn, id)) = turn.zip(self.game().and_then(Game::turn_id)) else {
            return self.drawer = None;
        };
        let has_list = self.list.is_some() && !self.lacks_list();
        let is_own = turn.pick.map_or(has_list, |((is_own, _), _)| is_own);
        let is_waiting =
            self.lacks_list() && turn.pick.map_or(self.table.now < turn.deadline(), |_| is_own);
        if is_waiting {
            self.drawer = None;
        } else if self.drawer.as_ref().is_none_or(|it| (it.turn, it.has_own_list) != (id, is_own)) {
            self.drawer =
                Some(Drawer::new(room, id, if is_own { &self.words } else { &BUILT_IN }, is_own));
            self.effects.push(Effect::Sound(Sound::Call, 1.0));
        }
    }

    fn act(&mut self, room: &mut GameRoom, intent: &Intent) {
        let news = match (intent, &self.drawer) {
            (Intent::Start(list), _) => return self.start(room, list),
            (Intent::Set(settings), _) => return self.settings = *settings,
            (Intent::Line(line), _) => return self.say(room, line),
            (Intent::Choose(word), Some(drawer)) => drawer.choose(word),
            (Intent::Pass, Some(_)) if self.word().is_none() => Some(News::Reveal(String::new())),
            _ => None,
        };
        let _shown_by_the_view = news.map(|news| self.tell(room, news));
    }

    fn start(&mut self, room: &GameRoom, list: &str) {
        if !self.can_start() || !crate::orders::may_start(room) {
            return;
        }
        let list = words::fitting(list);
        let is_usable = words::parse(list).len() >= CHOICES;
        let list = is_usable.then(|| room.blobs().offer(list.as_bytes()).ok()).flatten();
        if let Err(refused) = self.table.act(room, &Action::Start(list, self.settings)) {
            self.effects.push(Effect::Remark(tr!("Not started: {refused}", refused)));
        }
    }

    fn say(&mut self, room: &mut GameRoom, line: &str) {
        let drawing =
            self.turn().filter(|_| self.phase() == Phase::Drawing).map(|turn| turn.drawer);
        let Some((drawer, turn)) = drawing.zip(self.game().and_then(Game::turn_id)) else {
            return self.effects.push(Effect::Say(line.to_owned()));
        };
        if let Some(word) = self.word() {
            return self.heed(line.to_owned(), drawer::judge(word, line, false));
        }
        self.lines_sent += 1;
        let note = Note::Guess(turn, self.lines_sent, line.to_owned());
        if self.pending.len() < MAX_PENDING && room.send_private(drawer, NOTE, &note).is_ok() {
            self.pending.insert(self.lines_sent, (turn, line.to_owned()));
        } else {
            self.effects.push(Effect::Remark(tr!(
                "Not sent, as the drawer is not answering: {line}",
                line
            )));
        }
    }

    fn heed(&mut self, line: String, verdict: Verdict) {
        self.effects.extend(match verdict {
            Verdict::Right => None,
            Verdict::Wrong => Some(Effect::Say(line)),
            Verdict::Near => Some(Effect::Remark(tr!("“{line}” is close!", line))),
            Verdict::Spoiler => {
                Some(Effect::Remark(tr!("Not sent: that would give the word away").into()))
            }
        });
    }

    fn hear(&mut self, from: PlayerId, note: Note) {
        match note {
            Note::Verdict(turn, number, verdict)
                if self.turn().is_some_and(|turn| turn.drawer == from) =>
            {
                let answered =
                    self.pending.extract_if(number..=number, |_, (of, _)| *of == turn).next();
                if let Some((_, (_, line))) = answered {
                    self.heed(line, verdict);
                }
            }
            Note::Guess(turn, number, line) if self.unjudged.len() < MAX_UNJUDGED => {
                self.unjudged.push_back((from, turn, number, plain_text(&line, MAX_GUESS_CHARS)));
            }
            _ => {}
        }
    }

    /// Does a drawer's work for one tick. What is refused is tried again at the next, except for strokes.
    fn draw(&mut self, room: &mut GameRoom, ops: &[Op]) -> Result<(), Refused> {
        if self.table.view.is_some()
            && self.turn().is_none_or(|it| it.drawer != self.me || it.reveal.is_some())
        {
            self.unjudged.clear();
        }
        while let Some((word, turn)) = self.word().zip(self.turn())
            && let Some((from, of, number, line)) = self.unjudged.front().cloned()
        {
            let can_score = self.players().contains(&from) && !turn.right.contains_key(&from);
            let verdict = drawer::judge(word, &line, can_score);
            if !self.table.awaited.is_empty() {
                return Err(Refused::Waiting);
            } else if self.drawer.as_mut().is_some_and(|it| it.turn == of && it.may_answer(from)) {
                if verdict == Verdict::Right {
                    self.tell(room, News::Right(from))?;
                }
                let _said_after_the_turn =
                    room.send(from, NOTE, &Note::Verdict(of, number, verdict));
            }
            self.unjudged.pop_front();
        }
        for ops in ops.chunks(OPS_AT_ONCE) {
            self.tell(room, News::Drawn(ops.to_vec()))?;
        }
        let ours = self.drawer.as_ref().zip(self.game());
        let news =
            ours.and_then(|(drawer, game)| drawer.news(game, &self.players(), self.table.now));
        news.map_or(Ok(()), |news| self.tell(room, news))
    }

    fn tell(&mut self, room: &GameRoom, news: News) -> Result<(), Refused> {
        match &self.drawer {
            Some(drawer) => self.table.act(room, &Action::Of(drawer.turn, news)),
            None => Ok(()),
        }
    }
}
