//! What the tests of the games' rules share: a party that is stepped by hand, and chaos runs.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use hobnob_net::sim::{Bot, Phase, Scenario, Sim};
use hobnob_net::{Config, Event, Identity, PlayerId, Pose, Room, TICKS_PER_SECOND};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::stroller::{Flags, Stroller};
use crate::avatar::Avatar;
use crate::games::{Effect, GameRoom, TownGame, Win, game_room};

/// Even outside the game, so that what a test does on the bare room is done under the game's names.
const SCOPE: &str = "game:";
/// How many virtual seconds a condition is given.
const PATIENCE: u32 = 900;
/// How many ticks a player in a chaos run waits before it goes on without the others.
const WAIT: u32 = 6 * TICKS_PER_SECOND;

pub struct Guest<G: TownGame> {
    pub room: GameRoom,
    /// `None` for one who stands outside, or whom the test plays on the bare room.
    pub game: Option<G>,
    /// For the next tick.
    pub intents: Vec<G::Intent>,
    pub is_bot: bool,
    /// All that has happened so far.
    pub events: Vec<Event>,
    pub effects: Vec<Effect>,
    enter: fn(&mut GameRoom) -> G,
}

impl<G: TownGame> Guest<G> {
    fn outside(mut room: GameRoom, enter: fn(&mut GameRoom) -> G) -> Self {
        room.set_scope(SCOPE);
        let (intents, events, effects) = Default::default();
        Self { room, game: None, intents, is_bot: false, events, effects, enter }
    }

    pub fn id(&self) -> PlayerId {
        self.room.me()
    }

    #[track_caller]
    pub fn rules(&self) -> &G {
        self.game.as_ref().expect("it is in the game")
    }

    #[track_caller]
    pub fn snapshot(&self) -> G::Snapshot {
        self.rules().snapshot(&self.room)
    }

    pub fn walk_in(&mut self) {
        game_room::enter(&mut self.room, "game");
        self.game = Some((self.enter)(&mut self.room));
    }

    pub fn walk_out(&mut self) {
        self.game.take().unwrap().leave(&mut self.room);
        game_room::leave(&mut self.room);
        self.room.set_scope(SCOPE);
    }

    fn tick(&mut self, events: &[Event]) {
        let intents = std::mem::take(&mut self.intents);
        if let Some(game) = &mut self.game {
            game.tick(&mut self.room, events, &intents);
            self.effects.extend(game.effects());
        }
    }

    fn avatar(&self) -> Avatar {
        Avatar { game: self.game.as_ref().map_or(0, G::frame_state), ..Avatar::default() }
    }
}

/// Guests are numbered as they come, and named `p0`, `p1` and so on.
pub struct Party<G: TownGame> {
    pub sim: Sim,
    guests: Vec<Option<Guest<G>>>,
    keys: Vec<Identity>,
    enter: fn(&mut GameRoom) -> G,
    rng: StdRng,
}

impl<G: TownGame> Party<G> {
    /// This many players, who have met, and then all walked in at one tick.
    pub fn of(count: usize, enter: fn(&mut GameRoom) -> G) -> Self {
        let mut party = Self {
            sim: Sim::new(1),
            guests: Vec::new(),
            keys: Vec::new(),
            enter,
            rng: StdRng::seed_from_u64(1),
        };
        for _ in 0..count {
            party.add_outsider();
        }
        let has_met = |it: &Guest<G>| it.room.roster().len() == count && it.room.is_caught_up();
        party.until("all have met", |party| party.running().all(has_met));
        (0..count).for_each(|guest| party[guest].walk_in());
        party
    }

    /// A newcomer that stands outside the game.
    pub fn add_outsider(&mut self) -> usize {
        self.join(Config::new("games"))
    }

    /// A newcomer that starts in the game, before it has met anyone.
    pub fn add(&mut self) -> usize {
        let guest = self.add_outsider();
        self[guest].walk_in();
        guest
    }

    pub fn join(&mut self, config: Config) -> usize {
        let number = self.guests.len();
        self.keys.push(self.sim.identity());
        let room =
            self.sim.join(config.name(&format!("p{number}")).identity(self.keys[number].clone()));
        self.guests.push(Some(Guest::outside(room, self.enter)));
        number
    }

    /// Says goodbye without walking out, and is back in the game with the same key after so many seconds.
    pub fn reload(&mut self, guest: usize, seconds: u32) {
        self.quit(guest);
        self.pass(seconds);
        let config =
            Config::new("games").name(&format!("p{guest}")).identity(self.keys[guest].clone());
        self.guests[guest] = Some(Guest::outside(self.sim.join(config), self.enter));
        self[guest].walk_in();
    }

    /// Cuts these off from all the others.
    pub fn cut_off(&mut self, guests: &[usize]) {
        let some = Vec::from_iter(guests.iter().map(|guest| self[*guest].id()));
        let rest = Vec::from_iter(self.running().map(Guest::id).filter(|id| !some.contains(id)));
        super::split(&mut self.sim, &some, &rest);
    }

    pub fn quit(&mut self, guest: usize) {
        self.guests[guest] = None;
    }

    pub fn crash(&mut self, guest: usize) {
        self.sim.crash(self[guest].id());
    }

    pub fn split(&mut self, one: usize, other: usize) {
        let (one, other) = (self[one].id(), self[other].id());
        super::split(&mut self.sim, &[one], &[other]);
    }

    pub fn running(&self) -> impl Iterator<Item = &Guest<G>> {
        self.guests.iter().flatten().filter(|guest| self.sim.is_running(guest.id()))
    }

    pub fn into_guests(self) -> Vec<Guest<G>> {
        self.guests.into_iter().flatten().collect()
    }

    pub fn set_bots(&mut self, are_bots: bool) {
        self.guests.iter_mut().flatten().for_each(|guest| guest.is_bot = are_bots);
    }

    pub fn step(&mut self) {
        for guest in self.guests.iter_mut().flatten().filter(|it| self.sim.is_running(it.id())) {
            if guest.is_bot {
                guest.intents.extend(guest.rules().bot_intents(&mut self.rng));
            }
            let events = guest.room.events();
            guest.tick(&events);
            guest.events.extend(events);
            guest.room.record(Pose::default(), &guest.avatar()).unwrap();
        }
        self.sim.step();
    }

    pub fn pass(&mut self, seconds: u32) {
        (0..seconds * TICKS_PER_SECOND).for_each(|_| self.step());
    }

    /// Has a guest do this, and gives it a second to reach the others.
    pub fn act(&mut self, guest: usize, intent: G::Intent) {
        self[guest].intents.push(intent);
        self.pass(1);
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

impl<G: TownGame> Index<usize> for Party<G> {
    type Output = Guest<G>;

    fn index(&self, guest: usize) -> &Guest<G> {
        self.guests[guest].as_ref().unwrap()
    }
}

impl<G: TownGame> IndexMut<usize> for Party<G> {
    fn index_mut(&mut self, guest: usize) -> &mut Guest<G> {
        self.guests[guest].as_mut().unwrap()
    }
}

/// A player in a chaos run. While the faults last, it also walks out and in again now and then.
struct Reveller<G: TownGame, F> {
    /// The scenario owns the real room, so this has a stand-in between ticks.
    guest: Guest<G>,
    rng: StdRng,
    play: F,
    /// For the next tick. `play` comes after each tick, so that it sees what a player did just before a crash.
    next: Option<Vec<G::Intent>>,
    stroller: Stroller,
    ticks_waited: u32,
}

impl<G, F> Bot for Reveller<G, F>
where
    G: TownGame,
    F: FnMut(PlayerId, &mut G, &mut StdRng, Phase) -> Option<Vec<G::Intent>>,
{
    type State = Avatar;

    fn tick(&mut self, room: &mut Room<Avatar>, events: &[Event], phase: Phase) -> (Pose, Avatar) {
        let Self { guest, rng, play, next, stroller, ticks_waited } = self;
        let me = room.me();
        std::mem::swap(room, &mut guest.room);
        if guest.game.is_none() {
            guest.walk_in();
        }
        let game = guest.game.as_mut().unwrap();
        *ticks_waited = if game.waits_for().is_empty() { 0 } else { *ticks_waited + 1 };
        if *ticks_waited >= WAIT {
            game.go_on(&mut guest.room);
        }
        if let Some(intents) = next.take() {
            guest.intents = intents;
            if phase == Phase::Faults && rng.random_ratio(1, 40 * TICKS_PER_SECOND) {
                guest.walk_out();
            }
            guest.tick(events);
        }
        *next = guest.game.as_mut().map_or(Some(Vec::new()), |game| play(me, game, rng, phase));
        std::mem::swap(room, &mut guest.room);
        (stroller.step(room, events), guest.avatar())
    }
}

/// `play` gives a player's intents for a tick, or `None` to sit the tick out. Returns the survivors, and the rules
/// that were broken: the protocol's, and that nobody is ever flagged.
pub fn chaos<G: TownGame>(
    seed: u64,
    seconds: u32,
    enter: fn(&mut GameRoom) -> G,
    play: impl FnMut(PlayerId, &mut G, &mut StdRng, Phase) -> Option<Vec<G::Intent>> + Clone,
) -> (Vec<Guest<G>>, Vec<String>) {
    let scenario = Scenario::new(seed).peers(4 + seed as usize % 4).seconds(seconds).chaos();
    let flags = Flags::default();
    let outcome = scenario.play(|seed| Reveller {
        guest: Guest::outside(Sim::new(0).join(Config::new("stand-in")), enter),
        rng: StdRng::seed_from_u64(seed),
        play: play.clone(),
        next: Some(Vec::new()),
        stroller: Stroller::new(seed, &flags),
        ticks_waited: 0,
    });
    let survivors = outcome.survivors.into_iter().map(|(Reveller { mut guest, .. }, room)| {
        guest.room = room;
        guest
    });
    let survivors = Vec::from_iter(survivors);
    let mut faults = [outcome.report.violations, flags.take()].concat();
    if survivors.iter().flat_map(|guest| &guest.game).any(|game| !game.waits_for().is_empty()) {
        faults.push("someone still waits".into());
    }
    (survivors, faults)
}

/// What is wrong with the boards, given the occasion and the winner of each result that was shown to anyone, and
/// of those that must count.
pub fn board_faults<G: TownGame>(
    players: &[Guest<G>],
    [shown, owed]: [&BTreeSet<(u64, PlayerId)>; 2],
) -> Vec<String> {
    let mut faults = Vec::new();
    for player in players {
        let occasion =
            |win: &Win| u64::from_str_radix(win.key.split('/').nth(1).unwrap(), 16).unwrap();
        let board =
            Vec::from_iter(Win::all(&player.room).iter().map(|win| (occasion(win), win.winner())));
        if owed.iter().any(|win| !board.contains(win)) {
            faults.push(format!("the board of {} lacks a win", player.id()));
        }
        if board.iter().any(|win| !shown.contains(win)) {
            faults.push(format!("the board of {} has a win that nobody had", player.id()));
        }
    }
    faults
}

/// Judges the `kept` seeds, or those from the first number in `HOBNOB_GAME_SEEDS` up to the second.
pub fn judge_seeds(kept: &[u64], mut faults_of: impl FnMut(u64) -> Vec<String>) {
    let seeds = match std::env::var("HOBNOB_GAME_SEEDS") {
        Ok(range) => {
            let (from, to) = range.split_once("..").unwrap_or(("0", &range));
            let [from, to] =
                [from, to].map(|it| it.parse().expect("HOBNOB_GAME_SEEDS is N or FROM..TO"));
            (from..to).collect()
        }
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
