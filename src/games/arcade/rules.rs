//! One player's part in the Arcade: a ship while it flies, and its hits.

use std::cmp::Reverse;
use std::time::Duration;

use hobnob_net::MatchTime;

use super::board::{Action, Cabinet, Hit, Outcome};
use super::ship::Cockpit;
use super::{Board, Controls, Score, Ship, Status};
use crate::games::table::Table;
use crate::games::wins::Filed;
use crate::games::{self, GameRoom, People, Person, Sound};

/// What a win is worth.
const USUAL_LENGTH: Duration = Duration::from_mins(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// Joins the game that is on, or starts one.
    Play,
    /// Holds these controls until further notice.
    Hold(Controls),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Screen {
    /// Watching, with Play on offer.
    Start,
    /// Play was pressed, and the match has yet to take us.
    Launching,
    /// In the game.
    Flying,
    /// The game that we were in is lost. Play starts another.
    Over,
}

/// A ship and whose it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pilot {
    pub person: Person,
    pub ship: Ship,
    /// Whether its frame is new at this tick. One that is late is drawn at rest.
    pub is_current: bool,
}

/// The Arcade as it stands.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub screen: Screen,
    /// The match's clock at this tick.
    pub now: MatchTime,
    /// The room's game, on or over.
    pub board: Option<Board>,
    /// Everyone who flies, ourselves last.
    pub pilots: Vec<Pilot>,
    /// The room's game's scores, the best first.
    pub scores: Vec<(Person, Score)>,
    /// What we are taken to hold.
    pub controls: Controls,
    /// The best of the evening, and whose it is.
    pub high_score: Option<(u32, Person)>,
}

/// One player's part in the Arcade.
pub struct Arcade {
    pub(super) table: Table<Cabinet>,
    pub(super) screen: Screen,
    pub(super) cockpit: Cockpit,
    controls: Controls,
    /// Ours at the last tick.
    pub(super) hits: Vec<Hit>,
    filed: Filed,
}

impl Arcade {
    pub fn enter(room: &mut GameRoom) -> Self {
        Self {
            table: Table::default(),
            screen: Screen::Start,
            cockpit: Cockpit::new(room.me()),
            controls: Controls::default(),
            hits: Vec::new(),
            filed: Filed::default(),
        }
    }

    /// We may be the last, and the game ends with us.
    pub fn leave(self, room: &mut GameRoom) {
        if let Some(board) = self.table.settled.as_ref().and_then(|it| it.board.as_ref()) {
            file(room, &Outcome { was_contest: false, ..board.outcome() });
        }
        self.table.leave(room);
    }

    pub fn board(&self) -> Option<&Board> {
        self.table.view.as_ref()?.board.as_ref()
    }

    pub fn play(&mut self, room: &mut GameRoom, intents: &[Intent]) {
        let mut wants_to_play = self.screen == Screen::Launching;
        for &intent in intents {
            match intent {
                Intent::Play => wants_to_play = true,
                Intent::Hold(controls) => self.controls = controls,
            }
        }
        self.table.read(room);
        let is_on = self.board().is_some_and(|board| board.status(self.table.now) != Status::Lost);
        // One who may not start a game waits for it to begin.
        let must_wait = wants_to_play && !is_on && !crate::orders::may_start(room);
        wants_to_play = must_wait || wants_to_play && self.table.act(room, &Action::Play).is_err();
        self.screen = match self.board().filter(|board| board.has_pilot(room.me())) {
            Some(board) if board.status(self.table.now) != Status::Lost => Screen::Flying,
            _ if wants_to_play => Screen::Launching,
            Some(_) => Screen::Over,
            None => Screen::Start,
        };
        self.hits.clear();
        match self.screen {
            Screen::Flying if self.table.awaited.is_empty() => self.fly(room),
            Screen::Flying => self.cockpit.ship.lasers = [None; 2],
            _ => self.cockpit = Cockpit::new(room.me()),
        }
        if let Some(result) = self.table.settled.as_ref().and_then(|it| it.result.as_ref())
            && self.filed.is_due(room, result.game)
        {
            file(room, result);
        }
    }

    pub fn snapshot(&self, room: &GameRoom) -> Snapshot {
        let people = People::of(room);
        let others = games::frame_states(room).into_iter().filter_map(|(id, state, is_current)| {
            Some(Pilot { person: people.get(id), ship: Ship::unpack(state)?, is_current })
        });
        let ours =
            self.ship().map(|ship| Pilot { person: people.get(room.me()), ship, is_current: true });
        let scores = self.board().into_iter().flat_map(|board| &board.pilots);
        let mut scores = Vec::from_iter(scores.map(|(id, score)| (people.get(*id), *score)));
        scores.sort_by_key(|(_, score)| Reverse(score.points));
        Snapshot {
            screen: self.screen,
            now: self.table.now,
            board: self.board().cloned(),
            pilots: others.chain(ours).collect(),
            scores,
            controls: self.controls,
            high_score: games::high_score(room),
        }
    }

    pub(super) fn ship(&self) -> Option<Ship> {
        (self.screen == Screen::Flying).then_some(self.cockpit.ship)
    }

    pub(super) fn sound(&self) -> Option<Sound> {
        (!self.hits.is_empty()).then_some(Sound::Hit)
    }

    fn fly(&mut self, room: &GameRoom) {
        let Some(board) = self.board().cloned() else { return };
        let (now, wave) = (self.table.now, board.wave());
        self.cockpit.fly(self.controls, &board.bombs(now), |x, heights| {
            let living = wave.in_path(x, heights, now).filter(|&enemy| board.kill(enemy).is_none());
            let mut hits = living.map(|enemy| Hit(board.seed, wave.number, enemy.index(), now));
            let hit = hits.find(|hit| self.table.act(room, &Action::Hit(*hit)).is_ok());
            self.hits.extend(hit);
            hit.is_some()
        });
    }
}

/// Puts a game's best score on the sign, and on the board if it beat anyone's.
fn file(room: &mut GameRoom, result: &Outcome) {
    for &id in &result.best {
        let winner = People::of(room).get(id);
        games::offer_high_score(room, result.points, &winner);
        if result.was_contest {
            games::add_timed_win(room, result.game, &winner, USUAL_LENGTH);
        }
    }
}
