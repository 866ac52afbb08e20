//! The easel as it stands, to draw.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use hobnob_net::tr;

use super::rules::{Easel, Phase};
use crate::games::drawing::picture::Stroke;
use crate::games::{GameRoom, People, Person, person};
use crate::world::Look;

pub struct Score {
    pub person: Person,
    pub look: Look,
    pub points: u32,
    /// In this turn.
    pub gained: u32,
}

pub struct Snapshot {
    pub phase: Phase,
    pub can_start: bool,
    pub may_start: bool,
    pub head_count: usize,
    pub is_watching: bool,
    /// The best first.
    pub scores: Vec<Score>,
    /// Which lap, from 1, and of how many.
    pub lap: [u8; 2],
    /// Which words are in play, for a game that is on.
    pub list: Option<List>,
    pub drawer: Option<Person>,
    pub time_left: Duration,
    /// What we may choose from.
    pub choices: Vec<String>,
    /// The word if we may see it, or else its blanks.
    pub word: String,
    pub is_revealed: bool,
    pub strokes: Arc<Vec<Stroke>>,
}

#[derive(Debug, PartialEq)]
pub enum List {
    BuiltIn,
    /// With its count of words, once it has come.
    Own(Person, Option<usize>),
}

impl Snapshot {
    pub fn of(easel: &Easel, room: &GameRoom) -> Self {
        let (people, phase) = (People::of(room), easel.phase());
        let (game, look_of) = (easel.game(), person::looks(room));
        let (here, players) = (easel.here(), easel.players());
        let turn = game.and_then(|game| game.turns.last());
        let mut points = game.map(|game| game.scores()).unwrap_or_default();
        points.retain(|_, points| *points > 0);
        players.iter().for_each(|&id| _ = points.entry(id).or_default());
        let gained = |id| {
            turn.and_then(|turn| turn.points().find(|(who, _)| *who == id))
                .map_or(0, |(_, points)| points)
        };
        let mut scores = Vec::from_iter(points.into_iter().map(|(id, points)| Score {
            look: look_of(&people.get(id)),
            person: people.get(id),
            points,
            gained: gained(id),
        }));
        scores.sort_by_key(|score| Reverse(score.points));
        let revealed =
            turn.and_then(|turn| Some(&turn.reveal.as_ref()?.1)).filter(|word| !word.is_empty());
        let word = revealed.or(easel.word()).or(turn.map(|turn| &turn.hint));
        Self {
            phase,
            can_start: easel.can_start(),
            may_start: crate::orders::may_start(room),
            head_count: here.len(),
            is_watching: here.contains(&easel.me) && !players.contains(&easel.me),
            scores,
            lap: [
                turn.map_or(1, |turn| turn.lap.saturating_add(1)),
                game.map_or(1, |game| game.laps),
            ],
            list: game.filter(|game| !game.is_over).map(|game| match game.words {
                None => List::BuiltIn,
                Some(_) => List::Own(
                    people.get_or(game.starter, tr!("Someone")),
                    (!easel.lacks_list()).then_some(easel.words.len()),
                ),
            }),
            drawer: turn.map(|turn| people.get_or(turn.drawer, tr!("The drawer"))),
            time_left: turn.map(|turn| turn.deadline() - easel.table.now).unwrap_or_default(),
            choices: easel
                .drawer
                .as_ref()
                .zip(game)
                .map(|(drawer, game)| drawer.choices(game))
                .unwrap_or_default(),
            word: word.cloned().unwrap_or_default(),
            is_revealed: revealed.is_some(),
            strokes: easel.picture.strokes(),
        }
    }
}
