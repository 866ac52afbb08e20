//! A scripted game's match. The state is plain data, so any player who has the script can take the lead.

use std::cell::RefCell;

use ciborium::Value as Data;
use hobnob_net::{BlobId, Illegal, MatchTime, Moment, PlayerId, Rules, plain_text, tr};
use serde::{Deserialize, Serialize};

use super::engine::Mistake;
use super::host::{Call, Host, Op};
use super::kept::{Kept, Standing};
use super::scene::{Answer, Scene, Seat, Seconds, Widget};
use crate::games::drawing::picture::MAX_OPS;

/// In one game: those who have played, with those who have left; and the pictures.
pub const MAX_SEATS: usize = 64;
const MAX_PICTURES: usize = 160;
/// Of `game`, with the items and the scores. With the seats and the pictures, that fits a match.
const MAX_STATE_BYTES: usize = 48 * 1024;
const MAX_ACTIONS_A_SECOND: u8 = 10;
pub const MAX_ANSWER_CHARS: usize = 100;

thread_local! {
    /// A match's rules are handed nothing but their state, so the engine waits for them here.
    static HOST: RefCell<Option<Host>> = const { RefCell::new(None) };
}

/// Lends `host` to the rules for as long as `work` lasts.
pub fn with_host<T>(host: &mut Option<Host>, work: impl FnOnce() -> T) -> T {
    HOST.set(host.take());
    let result = work();
    *host = HOST.take();
    result
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Play {
    /// Names the game that is on, or was last. `None` before the first.
    pub round: Option<u64>,
    began: MatchTime,
    pub zone: u16,
    /// By seat.
    pub ids: Vec<PlayerId>,
    pub kept: Kept,
    game: Option<Data>,
    pub pictures: Vec<BlobId>,
    pub mistake: Option<Mistake>,
    /// A second of the game, and how often each seat has acted in it.
    actions: (u64, Vec<u8>),
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    /// Begins the game that follows this one.
    Start {
        after: Option<u64>,
        zone: u16,
    },
    Answer {
        round: u64,
        action: String,
        answer: Answer<BlobId>,
    },
    /// The script has failed in what it shows this player.
    Stop {
        round: u64,
        mistake: Mistake,
    },
}

#[derive(Deserialize)]
struct Outcome {
    game: Data,
    kept: Kept,
}

impl Rules for Play {
    type Action = Action;
    type View = Self;

    fn act(&mut self, by: PlayerId, action: Action, cx: &mut Moment<'_>) -> Result<(), Illegal> {
        HOST.with_borrow_mut(|host| {
            let host = host.as_mut().ok_or("The game has not loaded")?;
            match action {
                Action::Start { after, zone } if after == self.round && !self.is_on() => {
                    if cx.players().len() < host.cover().fewest {
                        return Err("More players are needed".into());
                    }
                    let (round, began, game) =
                        (Some(cx.random()), cx.now(), Some(Data::Array(Vec::new())));
                    *self = Self { round, began, zone, game, ..Self::default() };
                    self.seat_newcomers(cx);
                    self.run(host, Op::Setup, cx);
                }
                Action::Answer { round, action, answer }
                    if self.is_on() && Some(round) == self.round =>
                {
                    let who = self.seat_of(by).ok_or("The game is full")?;
                    self.count_action(who, cx)?;
                    // Only what a player is being offered counts, so a script need not check for late or second answers.
                    match host.call(&self.call(Op::Draw { who }, cx.now(), cx.players())) {
                        Ok(scene) => {
                            let value = self
                                .value_of(&scene, &action, answer)
                                .ok_or("It is too late for that")?;
                            self.run(host, Op::Act { who, action, value }, cx);
                        }
                        Err(mistake) => self.mistake = Some(mistake),
                    }
                }
                Action::Stop { round, mistake }
                    if self.mistake.is_none() && Some(round) == self.round =>
                {
                    self.mistake = Some(mistake.bounded());
                }
                _ => return Err("It is too late for that".into()),
            }
            Ok(())
        })
    }

    fn tick(&mut self, cx: &mut Moment<'_>) {
        HOST.with_borrow_mut(|host| {
            if let Some(host) = host.as_mut().filter(|host| self.is_on() && !host.is_resting()) {
                self.seat_newcomers(cx);
                self.run(host, Op::Tick, cx);
            }
        });
    }

    fn view(&self, _: Option<PlayerId>) -> Self {
        self.clone()
    }
}

impl Play {
    pub fn is_on(&self) -> bool {
        self.round.is_some() && self.kept.result.is_none() && self.mistake.is_none()
    }

    pub fn seat_of(&self, id: PlayerId) -> Option<Seat> {
        self.ids.iter().take(self.kept.seats.len()).position(|seated| *seated == id).map(Seat::at)
    }

    pub fn seconds(&self, now: MatchTime) -> Seconds {
        (now - self.began).as_secs_f64()
    }

    /// Its random numbers are the same all through a game, so that what is drawn with them stands still.
    pub fn call<'a>(&'a self, op: Op, now: MatchTime, here: &'a [PlayerId]) -> Call<'a> {
        let (game, seed) = (self.game.as_ref(), self.round.unwrap_or_default());
        Call {
            op,
            now: self.seconds(now),
            seed,
            zone: self.zone,
            game,
            kept: &self.kept,
            ids: &self.ids,
            here,
        }
    }

    fn seat_newcomers(&mut self, cx: &Moment<'_>) {
        for id in cx.players() {
            if !self.ids.contains(id) && self.ids.len() < MAX_SEATS {
                self.ids.push(*id);
            }
        }
        self.kept.seats.resize_with(self.ids.len(), Standing::default);
    }

    fn count_action(&mut self, who: Seat, cx: &Moment<'_>) -> Result<(), Illegal> {
        let (now, (second, counts)) = (self.seconds(cx.now()) as u64, &mut self.actions);
        if std::mem::replace(second, now) != now {
            counts.clear();
        }
        counts.resize(self.ids.len(), 0);
        let count = &mut counts[who.index()];
        *count = count.saturating_add(1);
        if *count > MAX_ACTIONS_A_SECOND { Err("That is too fast".into()) } else { Ok(()) }
    }

    /// What the script's `act` is given for an answer, if the scene asks for it.
    fn value_of(&mut self, scene: &Scene, wanted: &str, answer: Answer<BlobId>) -> Option<Data> {
        let table = |entries: Vec<(&str, Data)>| {
            Data::Map(entries.into_iter().map(|(key, it)| (key.into(), it)).collect())
        };
        if let Answer::Press { nth, label } = &answer {
            let (_, value) = scene.buttons(wanted).filter(|(it, _)| it == label).nth(*nth)?;
            return Some(value.clone().unwrap_or(Data::Null));
        }
        scene.widgets.iter().find_map(|widget| match (widget, &answer) {
            (Widget::Field { action, .. }, Answer::Text(text)) if action == wanted => {
                Some(plain_text(text, MAX_ANSWER_CHARS))
                    .filter(|text| !text.is_empty())
                    .map(Data::Text)
            }
            (Widget::Paper { action }, Answer::Picture(picture))
                if action == wanted
                    && picture.size() <= 4 * MAX_OPS
                    && self.pictures.len() < MAX_PICTURES =>
            {
                self.pictures.push(*picture);
                Some(table(vec![("picture", (self.pictures.len() as u64 - 1).into())]))
            }
            (Widget::Canvas { size, action: Some(action), .. }, Answer::Tap([x, y]))
                if action == wanted
                    && (0.0..=size[0]).contains(x)
                    && (0.0..=size[1]).contains(y) =>
            {
                Some(table(vec![("x", (*x).into()), ("y", (*y).into())]))
            }
            _ => None,
        })
    }

    fn run(&mut self, host: &mut Host, op: Op, cx: &mut Moment<'_>) {
        let seed = cx.random();
        let outcome = host
            .call(&Call { seed, ..self.call(op, cx.now(), cx.players()) })
            .and_then(within_limit);
        match outcome {
            Ok(Outcome { game, kept }) => (self.game, self.kept) = (Some(game), kept),
            Err(mistake) => self.mistake = Some(mistake),
        }
    }
}

fn within_limit(outcome: Outcome) -> Result<Outcome, Mistake> {
    let room = &mut vec![0; MAX_STATE_BYTES][..];
    match ciborium::into_writer(&(&outcome.game, &outcome.kept), room) {
        Ok(()) => Ok(outcome),
        Err(_) => Err(Mistake::new(&tr!(
            "`game` has grown past the {size} kB that it may hold.",
            size = MAX_STATE_BYTES / 1024
        ))),
    }
}
