//! What the tests of the three games share: a party that is stepped by hand, and chaos runs.

use std::ops::{Index, IndexMut};

use hobnob::games::{FrameState, Game, Intent, Snapshot, arcade, columns, duel};
use hobnob::world::Activity;
use hobnob_net::sim::{Bot, Outcome, Phase, Scenario, Sim};
use hobnob_net::{Config, Event, PlayerId, Pose, Room, TICKS_PER_SECOND};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::stroller::{Flags, Stroller};

/// How many virtual seconds a condition is given.
const PATIENCE: u32 = 200;

/// As `Game::enter`, but the same from run to run.
fn enter(activity: Activity, room: &mut Room<FrameState>, rng: &mut StdRng) -> Game {
    match activity {
        Activity::Columns => Game::Columns(columns::Hall::enter(room)),
        Activity::Duel => Game::Duel(Box::new(duel::House::enter(room, StdRng::from_rng(rng)))),
        Activity::Arcade => Game::Arcade(Box::new(arcade::Arcade::enter(room, rng.random()))),
    }
}

pub struct Guest {
    pub room: Room<FrameState>,
    /// `None` for one who stands outside, or whom the test plays on the bare room.
    pub game: Option<Game>,
    /// For the next tick.
    pub intents: Vec<Intent>,
    pub is_bot: bool,
    /// What happened while it had no game.
    pub events: Vec<Event>,
}

impl Guest {
    pub fn id(&self) -> PlayerId {
        self.room.me()
    }

    pub fn snapshot(&self) -> Snapshot {
        self.game.as_ref().unwrap().snapshot(&self.room)
    }

    pub fn walk_out(&mut self) {
        self.game.take().unwrap().leave(&mut self.room);
    }
}

/// Guests are numbered as they come, and named `p0`, `p1` and so on.
pub struct Party {
    pub sim: Sim,
    guests: Vec<Option<Guest>>,
    activity: Activity,
    rng: StdRng,
}

impl Party {
    /// This many players, who have met, and then all walked in at one tick.
    pub fn of(count: usize, activity: Activity) -> Self {
        let mut party =
            Self { sim: Sim::new(1), guests: Vec::new(), activity, rng: StdRng::seed_from_u64(1) };
        for _ in 0..count {
            party.add_outsider();
        }
        party.until("all have met", |party| {
            party
                .running()
                .all(|guest| guest.room.roster().len() == count && guest.room.is_caught_up())
        });
        (0..count).for_each(|guest| party.walk_in(guest));
        party
    }

    pub fn add_outsider(&mut self) -> usize {
        let room = self.sim.join(Config::new("games").name(&format!("p{}", self.guests.len())));
        self.guests.push(Some(Guest {
            room,
            game: None,
            intents: Vec::new(),
            is_bot: false,
            events: Vec::new(),
        }));
        self.guests.len() - 1
    }

    /// A newcomer that starts in the game, before it has met anyone.
    pub fn add(&mut self) -> usize {
        let guest = self.add_outsider();
        self.walk_in(guest);
        guest
    }

    pub fn walk_in(&mut self, guest: usize) {
        let guest = self.guests[guest].as_mut().unwrap();
        guest.game = Some(enter(self.activity, &mut guest.room, &mut self.rng));
    }

    pub fn quit(&mut self, guest: usize) {
        self.guests[guest] = None;
    }

    pub fn crash(&mut self, guest: usize) {
        self.sim.crash(self[guest].id());
    }

    pub fn split(&mut self, one: usize, other: usize) {
        let (one, other) = (self[one].id(), self[other].id());
        self.sim.cut(one, other);
        self.sim.cut(other, one);
    }

    pub fn running(&self) -> impl Iterator<Item = &Guest> {
        self.guests.iter().flatten().filter(|guest| self.sim.is_running(guest.id()))
    }

    pub fn step(&mut self) {
        for guest in
            self.guests.iter_mut().flatten().filter(|guest| self.sim.is_running(guest.id()))
        {
            let (events, mut intents) = (guest.room.events(), std::mem::take(&mut guest.intents));
            match &mut guest.game {
                Some(game) => {
                    if guest.is_bot {
                        intents.extend(game.bot_intents(&mut self.rng));
                    }
                    game.tick(&mut guest.room, &events, &intents);
                }
                None => guest.events.extend(events),
            }
            let state = guest.game.as_ref().map(Game::frame_state).unwrap_or_default();
            guest.room.record(Pose::at(0, 0), &state).unwrap();
        }
        self.sim.step();
    }

    pub fn pass(&mut self, seconds: u32) {
        (0..seconds * TICKS_PER_SECOND).for_each(|_| self.step());
    }

    /// Steps until the condition holds, and returns how many ticks that took.
    #[track_caller]
    pub fn until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> u32 {
        for ticks in 0..PATIENCE * TICKS_PER_SECOND {
            if condition(self) {
                return ticks;
            }
            self.step();
        }
        panic!("it never came about that {what}");
    }
}

impl Index<usize> for Party {
    type Output = Guest;

    fn index(&self, guest: usize) -> &Guest {
        self.guests[guest].as_ref().unwrap()
    }
}

impl IndexMut<usize> for Party {
    fn index_mut(&mut self, guest: usize) -> &mut Guest {
        self.guests[guest].as_mut().unwrap()
    }
}

/// A player in a chaos run. While the faults last, it also walks out and in again now and then.
pub struct Reveller<F> {
    pub game: Option<Game>,
    activity: Activity,
    rng: StdRng,
    play: F,
    stroller: Stroller,
}

/// Decides a reveller's intents for a tick, and may take notes.
pub trait Play: FnMut(PlayerId, &mut Game, &mut StdRng, Phase) -> Vec<Intent> + Clone {}

impl<F: FnMut(PlayerId, &mut Game, &mut StdRng, Phase) -> Vec<Intent> + Clone> Play for F {}

impl<F: Play> Bot for Reveller<F> {
    type State = FrameState;

    fn tick(
        &mut self,
        room: &mut Room<FrameState>,
        events: &[Event],
        phase: Phase,
    ) -> (Pose, FrameState) {
        let game = self.game.get_or_insert_with(|| enter(self.activity, room, &mut self.rng));
        let intents = (self.play)(room.me(), game, &mut self.rng, phase);
        let walks_out = phase == Phase::Faults && self.rng.random_ratio(1, 40 * TICKS_PER_SECOND);
        if let Some(game) = self.game.take_if(|_| walks_out) {
            game.leave(room);
        }
        let state = self.game.as_mut().map(|game| {
            game.tick(room, events, &intents);
            game.frame_state()
        });
        (self.stroller.step(room, events), state.unwrap_or_default())
    }
}

/// Beside the protocol's rules, the report holds this one: nobody is ever flagged.
pub fn chaos<F: Play>(
    seed: u64,
    seconds: u32,
    activity: Activity,
    play: F,
) -> Outcome<Reveller<F>> {
    let scenario = Scenario::new(seed).peers(4 + seed as usize % 4).seconds(seconds).chaos();
    let flags = Flags::default();
    let mut outcome = scenario.play(|seed| Reveller {
        game: None,
        activity,
        rng: StdRng::seed_from_u64(seed),
        play: play.clone(),
        stroller: Stroller::new(seed, &flags),
    });
    outcome.report.violations.extend(flags.take());
    outcome
}

/// Judges the `kept` seeds, or as many from 0 as `HOBNOB_GAME_SEEDS` says.
pub fn judge_seeds(kept: &[u64], mut faults_of: impl FnMut(u64) -> Vec<String>) {
    let seeds = match std::env::var("HOBNOB_GAME_SEEDS") {
        Ok(count) => (0..count.parse().expect("HOBNOB_GAME_SEEDS is a number")).collect(),
        Err(_) => kept.to_vec(),
    };
    let judge =
        |&seed: &u64| faults_of(seed).into_iter().map(move |fault| format!("seed {seed}: {fault}"));
    let faults: Vec<_> = seeds.iter().flat_map(judge).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[track_caller]
pub fn assert_flagged(faults: &[String], words: &str) {
    assert!(faults.iter().any(|fault| fault.contains(words)), "no {words:?} in {faults:?}");
}
