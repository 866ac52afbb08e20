//! An honest player for chaos runs. It walks, runs and takes doors, and judges the others' moves.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use hobnob_net::sim::{Bot, Phase, Scenario, Sim};
use hobnob_net::{Config, Event, LinkConditions, Pose, Room, TICKS_PER_SECOND};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::session::Watch;
use crate::testing::party::judge_seeds;
use crate::testing::{GAMES, TOWN};
use crate::world::{TOP_SPEED, WALK_SPEED, Walker};

/// Whom anyone has flagged in a run, those that have since left included.
pub type Flags = Rc<RefCell<Vec<String>>>;

pub struct Stroller {
    walker: Walker,
    way: [f32; 2],
    speed: f32,
    watch: Watch,
    flags: Flags,
    rng: StdRng,
}

impl Stroller {
    /// It begins in a game's hall, so that there is a door nearby.
    pub fn new(seed: u64, flags: &Flags) -> Self {
        Self {
            walker: Walker::new(TOWN.start(GAMES[seed as usize % GAMES.len()], seed).unwrap()),
            way: [0.0; 2],
            speed: 0.0,
            watch: Watch::default(),
            flags: flags.clone(),
            rng: StdRng::seed_from_u64(seed),
        }
    }

    pub fn step<S: Serialize + DeserializeOwned + Clone>(
        &mut self,
        room: &Room<S>,
        events: &[Event],
    ) -> Pose {
        // The frames are those of the last tick, and the events have come since.
        self.watch.follow(&TOWN, room);
        let flag =
            |(id, foul): &_| format!("{} flagged {id}: {foul} at {:?}", room.me(), room.now());
        self.flags.borrow_mut().extend(self.watch.fouls().iter().map(flag));
        events.iter().for_each(|event| self.watch.hear(event));

        if self.rng.random_ratio(1, 20) {
            self.way = [(); 2].map(|()| self.rng.random_range(-1..=1) as f32);
            self.speed = [0.0, WALK_SPEED, TOP_SPEED, TOP_SPEED][self.rng.random_range(0..4)];
        }
        let map = TOWN.map(self.walker.place().zone).unwrap();
        if map.game().is_some() && self.rng.random_ratio(1, 60) {
            // It leaves the game from where it stands, and turns to go back in.
            (self.walker, self.way) = (Walker::new(map.doors()[0].arrival), [0.0, -1.0]);
        } else {
            self.walker.step(&TOWN, self.way, self.speed);
        }
        let place = self.walker.place();
        Pose::at(place.x, place.y).in_zone(place.zone)
    }
}

impl Bot for Stroller {
    type State = ();

    fn tick(&mut self, room: &mut Room, events: &[Event], _: Phase) -> (Pose, ()) {
        (self.step(room, events), ())
    }
}

fn flags_in(scenario: Scenario) -> Vec<String> {
    let flags = Flags::default();
    scenario.play(|seed| Stroller::new(seed, &flags));
    flags.take()
}

#[test]
fn nobody_is_flagged_in_chaos() {
    judge_seeds(&[0, 13], |seed| flags_in(Scenario::new(seed).peers(4).seconds(40).chaos()));
}

#[test]
fn nobody_is_flagged_on_thin_uplinks() {
    judge_seeds(&[0], |seed| {
        let rate = 16 << (seed % 4);
        flags_in(Scenario::new(seed).peers(5).seconds(20).churn(0.3).uplink_kbit(rate))
    });
}

#[test]
fn nobody_is_flagged_when_short_of_cpu() {
    judge_seeds(&[0], |seed| {
        let cores = 0.005 * (1 << (seed % 4)) as f64;
        flags_in(Scenario::new(seed).peers(5).seconds(20).churn(0.3).cores(cores))
    });
}

/// Strollers on a network that a test steers.
struct Outing {
    sim: Sim,
    players: Vec<(Stroller, Room)>,
    flags: Flags,
}

impl Outing {
    fn of(count: u64, seed: u64) -> Self {
        let (mut sim, flags) = (Sim::new(seed), Flags::default());
        let player = |at| (Stroller::new(seed * count + at, &flags), sim.join(Config::new("test")));
        Self { players: (0..count).map(player).collect(), sim, flags }
    }

    fn pass(&mut self, seconds: u32) {
        for _ in 0..seconds * TICKS_PER_SECOND {
            for (stroller, room) in &mut self.players {
                let events = room.events();
                let pose = stroller.step(room, &events);
                room.record(pose, &()).unwrap();
            }
            self.sim.step();
        }
    }
}

#[test]
fn nobody_is_flagged_when_a_backlog_that_was_there_at_first_sight_clears() {
    // How long the backlog stays, and in how many seconds it clears.
    for (stays, clears_in) in [(1, 1), (1, 25), (40, 1)] {
        let mut outing = Outing::of(2, 1);
        let [late, watcher] = [0, 1].map(|at| outing.players[at].1.me());
        let hold_up = |outing: &mut Outing, millis| {
            let line = LinkConditions::default().delay(Duration::from_millis(millis));
            outing.sim.set_link(late, watcher, line);
            outing.pass(1);
        };
        (0..=20).for_each(|step| hold_up(&mut outing, step * 500));
        outing.pass(10);
        outing.players[1].0.watch = Watch::default();
        outing.pass(stays);
        (0..clears_in).rev().for_each(|left| hold_up(&mut outing, 10_000 * left / clears_in));
        outing.pass(20);
        assert_eq!(outing.flags.take(), [""; 0], "{stays} {clears_in}");
    }
}

#[test]
fn nobody_is_flagged_for_joining_a_crowd_on_a_thin_line() {
    judge_seeds(&[0], |seed| {
        let mut outing = Outing::of(18, seed);
        let thin = outing.players[0].1.me();
        outing.sim.set_uplink_kbit(thin, Some(32 << (seed % 4)));
        outing.pass(20);
        outing.sim.set_uplink_kbit(thin, None);
        outing.pass(5);
        outing.flags.take()
    });
}
