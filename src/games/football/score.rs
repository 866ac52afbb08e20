//! Football's match: the teams, the clock and the goals.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hobnob_net::{Illegal, MatchTime, Moment, PlayerId, Rules};
use serde::{Deserialize, Serialize};

use crate::games::attendance::{Attendance, MAX_PLACES};

pub const MATCH: Duration = Duration::from_secs(120);
/// How long the ball lies still before a match and after a goal, and how long the result is shown.
const KICK_OFF: Duration = Duration::from_secs(3);
const RESULT: Duration = Duration::from_secs(8);
/// How long a goal may take to reach the leader. One by a player who was cut off takes longer.
pub const LAST_WORD: Duration = Duration::from_millis(2500);
/// One who has been away for less than this still counts in its team's size.
const RELOAD: Duration = Duration::from_secs(15);

/// The kick-off that it followed, when the ball crossed the line, and whether it is for the second team.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Goal(pub MatchTime, pub MatchTime, pub bool);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Goal(Goal),
    Start,
    /// Whether for the second team.
    Join(bool),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    attendance: Attendance,
    /// Whether each plays for the second team.
    teams: BTreeMap<PlayerId, bool>,
    /// Those who have chosen their team, and so are not moved to even the sides.
    chosen: BTreeSet<PlayerId>,
    pub goals: [u8; 2],
    /// When the ball may next be kicked. It also names the spell of play that begins then.
    pub kick_off: MatchTime,
    /// The match that is on, and when it ends. `None` in practice, until someone starts one.
    pub fixture: Option<(u64, MatchTime)>,
    /// The last match that has ended, and its winners.
    pub result: Option<(u64, Vec<PlayerId>)>,
}

impl Rules for Score {
    type Action = Action;
    type View = Self;

    fn act(&mut self, by: PlayerId, action: Action, cx: &mut Moment<'_>) -> Result<(), Illegal> {
        match action {
            Action::Goal(Goal(kick_off, at, team))
                if kick_off == self.kick_off
                    && self.is_in_play(at)
                    && cx.now() - at <= LAST_WORD
                    && !self.has_result() =>
            {
                let goals = &mut self.goals[usize::from(team)];
                (*goals, self.kick_off) = (goals.saturating_add(1), cx.now() + KICK_OFF);
            }
            Action::Start if self.can_start() => {
                (self.goals, self.kick_off) = ([0; 2], cx.now() + KICK_OFF);
                self.fixture = Some((cx.random(), self.kick_off + MATCH));
            }
            Action::Join(team) if self.fixture.is_none() && self.attendance.has(by) => {
                self.teams.insert(by, team);
                self.chosen.insert(by);
            }
            _ => return Err("It is not the time for that".into()),
        }
        Ok(())
    }

    fn tick(&mut self, cx: &mut Moment<'_>) {
        let now = cx.now();
        self.attendance.follow(cx);
        // However long a player is away, it comes back to the same team in the same match.
        if self.fixture.is_none() || self.has_result() || self.teams.len() > MAX_PLACES {
            self.teams.retain(|id, _| self.attendance.has(*id));
            self.chosen.retain(|id| self.attendance.has(*id));
        }
        for &id in cx.came() {
            let sizes = self.sides(self.attendance.lately(now, RELOAD)).map(|side| side.len());
            self.teams.entry(id).or_insert(sizes[1] < sizes[0]);
        }
        match self.fixture {
            Some((id, ends)) if now >= ends + LAST_WORD && !self.has_result() => {
                let [first, second] = self.sides(self.attendance.all());
                let winners = match self.goals[0].cmp(&self.goals[1]) {
                    std::cmp::Ordering::Greater => first,
                    std::cmp::Ordering::Less => second,
                    std::cmp::Ordering::Equal => Vec::new(),
                };
                self.result = Some((id, winners));
            }
            Some((_, ends)) if now < ends + RESULT => {}
            Some(_) => (self.fixture, self.goals, self.kick_off) = (None, [0; 2], now),
            None => self.even_the_sides(now),
        }
    }

    fn view(&self, _: Option<PlayerId>) -> Self {
        self.clone()
    }
}

impl Score {
    pub fn team_of(&self, player: PlayerId) -> Option<bool> {
        self.teams.get(&player).copied()
    }

    pub fn is_over(&self, now: MatchTime) -> bool {
        self.fixture.is_some_and(|(_, ends)| now >= ends)
    }

    pub fn is_in_play(&self, now: MatchTime) -> bool {
        now >= self.kick_off && !self.is_over(now)
    }

    /// Whether the match that is on has ended, and no goal can still come.
    pub fn has_result(&self) -> bool {
        self.fixture.zip(self.result.as_ref()).is_some_and(|((id, _), (ended, _))| id == *ended)
    }

    /// Whether no match is on, and both teams have a player.
    pub fn can_start(&self) -> bool {
        self.fixture.is_none()
            && self.sides(self.attendance.here()).iter().all(|side| !side.is_empty())
    }

    /// The latest to come crosses over from a team that is two ahead.
    fn even_the_sides(&mut self, now: MatchTime) {
        let mut sides = self.sides(self.attendance.lately(now, RELOAD));
        for [from, to] in [[0, 1], [1, 0]] {
            while sides[from].len() >= sides[to].len() + 2
                && let Some(at) = sides[from].iter().rposition(|id| !self.chosen.contains(id))
            {
                let id = sides[from].remove(at);
                sides[to].push(id);
                self.teams.insert(id, to == 1);
            }
        }
    }

    fn sides(&self, players: impl Iterator<Item = PlayerId>) -> [Vec<PlayerId>; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        for (id, team) in players.filter_map(|id| Some((id, self.team_of(id)?))) {
            sides[usize::from(team)].push(id);
        }
        sides
    }
}
