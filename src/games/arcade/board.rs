//! The Arcade's match: the wave that is on, who has shot what, and who won the last game.

use std::collections::BTreeMap;
use std::time::Duration;

use hobnob_net::{Illegal, MatchTime, Moment, PlayerId, Rules};
use serde::{Deserialize, Serialize};

use super::{Enemy, Wave};

/// This wave lands in a tenth of a second.
const MAX_WAVE: u32 = 30;
/// More than have ever shared one machine, and few enough for the match's state.
const MAX_PILOTS: usize = 512;
/// How long a hit may take to reach the leader, even a new one. One from a player who was cut off takes longer.
const LAST_WORD: Duration = Duration::from_millis(1500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Announced, and not yet moving.
    Coming,
    /// On its way down.
    Attacking,
    /// An enemy has reached the ground, unless word of its death is still on the way.
    Landing,
    /// All are dead, and the next wave is due.
    Cleared,
    Lost,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kill {
    /// Who is credited.
    pub by: PlayerId,
    pub at: MatchTime,
}

/// One player's share of a game.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    pub kills: u32,
    pub points: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// Joins the game that is on, or starts one.
    Play,
    Hit(Hit),
}

/// A game's seed, a wave's number, an enemy's index, and when it was hit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hit(pub u64, pub u32, pub usize, pub MatchTime);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cabinet {
    /// `None` if nobody has played yet.
    pub board: Option<Board>,
    /// How the last game ended, which outlasts the start of the next.
    pub result: Option<Outcome>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub game: u64,
    pub points: u32,
    pub best: Vec<PlayerId>,
    /// Whether there was anyone to beat.
    pub was_contest: bool,
}

/// One game, at its latest wave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Board {
    /// It also names the game.
    pub seed: u64,
    number: u32,
    announced: MatchTime,
    /// All who have flown in it, whether they are here or not.
    pub pilots: Vec<(PlayerId, Score)>,
    /// By the enemy's index: the pilot's place, and when.
    kills: BTreeMap<usize, (usize, MatchTime)>,
    is_lost: bool,
}

impl Rules for Cabinet {
    type Action = Action;
    type View = Self;

    fn act(&mut self, by: PlayerId, action: Action, cx: &mut Moment<'_>) -> Result<(), Illegal> {
        match (action, self.board.as_mut().filter(|board| !board.is_lost)) {
            (Action::Play, None) => {
                let (seed, pilots) = (cx.random(), vec![(by, Score::default())]);
                let kills = BTreeMap::new();
                self.board = Some(Board {
                    seed,
                    number: 1,
                    announced: cx.now(),
                    pilots,
                    kills,
                    is_lost: false,
                });
            }
            (Action::Play, Some(board)) if board.has_pilot(by) => {}
            (Action::Play, Some(board)) if board.pilots.len() < MAX_PILOTS => {
                board.pilots.push((by, Score::default()))
            }
            (Action::Hit(hit), Some(board)) => {
                return board.hit(by, hit, cx.now()).ok_or("Too late".into());
            }
            _ => return Err("There is no place for that".into()),
        }
        Ok(())
    }

    fn tick(&mut self, cx: &mut Moment<'_>) {
        let Some(board) = self.board.as_mut().filter(|board| !board.is_lost) else { return };
        match board.landing() {
            None if board.number < MAX_WAVE => {
                (board.number, board.announced) = (board.number + 1, cx.now());
                board.kills.clear();
            }
            Some(landing) if cx.now() < landing + LAST_WORD => {}
            _ => {
                board.is_lost = true;
                self.result = Some(board.outcome());
            }
        }
    }

    fn view(&self, _: Option<PlayerId>) -> Self {
        self.clone()
    }
}

impl Board {
    pub fn wave(&self) -> Wave {
        Wave::new(self.seed, self.number.min(MAX_WAVE), self.announced)
    }

    pub fn has_pilot(&self, player: PlayerId) -> bool {
        self.pilots.iter().any(|(id, _)| *id == player)
    }

    /// Who leads, and with what.
    pub fn outcome(&self) -> Outcome {
        let points = self.pilots.iter().map(|(_, score)| score.points).max().unwrap_or(0);
        let best = self.pilots.iter().filter(|(_, score)| points > 0 && score.points == points);
        Outcome {
            game: self.seed,
            points,
            best: best.map(|(id, _)| *id).collect(),
            was_contest: self.pilots.len() > 1,
        }
    }

    /// How the wave stands at this moment.
    pub fn status(&self, now: MatchTime) -> Status {
        match self.landing() {
            _ if self.is_lost => Status::Lost,
            None => Status::Cleared,
            Some(_) if now < self.wave().start() => Status::Coming,
            Some(landing) if now < landing => Status::Attacking,
            Some(_) => Status::Landing,
        }
    }

    /// The moment at which to show the wave: it stands still once it has landed.
    pub fn moment(&self, now: MatchTime) -> MatchTime {
        self.landing().map_or(now, |landing| landing.min(now))
    }

    /// An enemy's death; `None` while it lives.
    pub fn kill(&self, enemy: Enemy) -> Option<Kill> {
        let &(pilot, at) = self.kills.get(&enemy.index())?;
        Some(Kill { by: self.pilots.get(pilot)?.0, at })
    }

    /// The enemies that are left, from the top left.
    pub fn living(&self) -> impl DoubleEndedIterator<Item = Enemy> {
        self.wave().enemies().filter(|&enemy| self.kill(enemy).is_none())
    }

    /// Where the bombs are. They fall only while the wave attacks.
    pub fn bombs(&self, now: MatchTime) -> Vec<[f32; 2]> {
        if self.status(now) != Status::Attacking {
            return Vec::new();
        }
        let was_alive = |enemy, then| self.kill(enemy).is_none_or(|kill| then < kill.at);
        self.wave().bombs(now, was_alive).collect()
    }

    /// When the lowest living enemy lands; `None` if all are dead.
    fn landing(&self) -> Option<MatchTime> {
        Some(self.wave().landing(self.living().next_back()?.row))
    }

    /// The earlier of two hits gets the points, whichever reached the leader first.
    fn hit(
        &mut self,
        by: PlayerId,
        Hit(seed, number, index, at): Hit,
        now: MatchTime,
    ) -> Option<()> {
        let (enemy, pilot) =
            (self.wave().enemy(index)?, self.pilots.iter().position(|(id, _)| *id == by)?);
        let is_timely =
            now - at <= LAST_WORD && at - now <= LAST_WORD && self.status(at) == Status::Attacking;
        let is_first = self.kill(enemy).is_none_or(|kill| at < kill.at);
        if (seed, number) != (self.seed, self.number) || !is_timely || !is_first {
            return None;
        }
        let later = self.kills.insert(index, (pilot, at));
        if let Some((_, score)) = later.and_then(|(pilot, _)| self.pilots.get_mut(pilot)) {
            (score.kills, score.points) =
                (score.kills.saturating_sub(1), score.points.saturating_sub(enemy.points()));
        }
        let (_, score) = &mut self.pilots[pilot];
        (score.kills, score.points) =
            (score.kills.saturating_add(1), score.points.saturating_add(enemy.points()));
        Some(())
    }
}
