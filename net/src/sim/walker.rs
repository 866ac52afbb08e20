//! The player of a plain scenario. It wanders, and now and then uses each kind of shared state.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::bot::{Bot, Phase};
use super::contestant::{Contestant, Disks};
use super::referee::{Act, LASTING_BOOK};
use super::sharer::Sharer;
use crate::{Event, Pose, Room, RoomTime, Round, TICKS_PER_SECOND};

const SPEED: f32 = 3.0;
/// Few enough for players to fight over.
const KEYS: u32 = 6;
const ROUND_MILLIS: u64 = 10_000;
const BOOK: &str = "firsts";
/// A roll or a transfer takes several round trips, so none is begun later in the calm than this.
const BUSY_CALM_TICKS: u32 = 10 * TICKS_PER_SECOND;

/// How the walkers of one scenario behave.
#[derive(Clone, Copy)]
pub(super) struct Habits {
    /// The side of the square that they roam; with 0 they stand still.
    pub range: f32,
    /// For each tick, the chance of using shared state, and of stopping or starting to walk.
    pub sharing: f64,
    pub resting: f64,
    /// Objects, a map, blobs, a log and a match. A run without faults leaves them out, for its figures of traffic.
    pub shares_things: bool,
}

pub(super) struct Walker {
    rng: StdRng,
    habits: Habits,
    position: [f32; 2],
    heading: u16,
    is_resting: bool,
    /// Its host's number, which tells it from an earlier run under the same key.
    host: usize,
    sent: u64,
    has_stated: bool,
    has_concluded: bool,
    sharer: Sharer,
    contestant: Contestant,
    calm_ticks: u32,
    acts: Vec<Act>,
}

impl Walker {
    pub fn new(seed: u64, host: usize, habits: Habits, disks: Option<Disks>) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        Self {
            habits,
            position: [(); 2].map(|()| rng.random_range(0.0..=habits.range)),
            heading: rng.random_range(0..360),
            is_resting: habits.range == 0.0,
            host,
            sent: 0,
            has_stated: false,
            has_concluded: false,
            sharer: Sharer::default(),
            contestant: Contestant::new(&mut rng, disks),
            calm_ticks: 0,
            acts: Vec::new(),
            rng,
        }
    }

    /// What it has sent, read and stated since the last call, for the referee.
    pub fn take_acts(&mut self) -> Vec<Act> {
        std::mem::take(&mut self.acts)
    }

    fn walk(&mut self) {
        if self.rng.random_ratio(1, 30) {
            self.heading = self.rng.random_range(0..360);
        }
        let (sin, cos) = f32::from(self.heading).to_radians().sin_cos();
        let next = [self.position[0] + SPEED * cos, self.position[1] + SPEED * sin];
        self.position = next.map(|axis| axis.clamp(0.0, self.habits.range));
        if self.position != next {
            self.heading = (self.heading + 170) % 360;
        }
    }

    /// A refusal is an ordinary answer here: the key is taken, or we are still catching up.
    fn share(&mut self, room: &mut Room<u8>) {
        let key = format!("key{}", self.rng.random_range(0..KEYS));
        let round =
            Round(RoomTime::from_millis(room.now().as_millis() / ROUND_MILLIS * ROUND_MILLIS));
        match self.rng.random_range(0..5) {
            0 | 1 => drop(room.claim(&key, &self.heading)),
            2 => room.release(&key),
            3 if !self.has_stated => self.has_stated = self.state_for_good(room, "first"),
            3 => {
                room.close_rounds_before(BOOK, round);
                drop(room.state_fact(BOOK, round, &key, &self.heading));
            }
            _ => self.broadcast(room),
        }
    }

    fn share_things(&mut self, room: &Room<u8>, phase: Phase) {
        let Self { sharer, contestant, rng, acts, .. } = self;
        let is_resting = phase == Phase::Rest;
        self.calm_ticks += u32::from(phase == Phase::Calm);
        let is_busy = !is_resting && self.calm_ticks < BUSY_CALM_TICKS;
        let wish = if is_busy { self.habits.sharing * 0.4 } else { 0.0 };
        contestant
            .play((room, self.host), rng, (phase, wish), acts)
            .expect("a walker keeps to the limits");
        acts.extend(sharer.follow(room, rng, is_resting).expect("a walker keeps to the limits"));
        if is_resting {
            acts.extend(sharer.sight(room).map(Act::Saw));
        } else if is_busy && rng.random_bool(self.habits.sharing * 0.7) {
            acts.extend(sharer.act(room, self.host, rng).ok().flatten());
        }
    }

    fn state_for_good(&mut self, room: &mut Room<u8>, what: &str) -> bool {
        let key = format!("{}/{what}", self.host);
        let is_stated = room.state_fact(LASTING_BOOK, Round::default(), &key, &()).is_ok();
        self.acts.extend(is_stated.then_some(Act::Stated(key)));
        is_stated
    }

    fn broadcast(&mut self, room: &mut Room<u8>) {
        self.sent += 1;
        if room.broadcast("count", &(self.host, self.sent)).is_ok() {
            self.acts.push(Act::Broadcast { number: self.sent });
        }
    }

    fn read(&mut self, event: &Event) {
        self.acts.extend(match event {
            Event::Message(message) => {
                message.read("count").map(|(sender, number)| Act::Read { sender, number })
            }
            &Event::Undelivered { to, ref message } => {
                message.read::<(usize, u64)>("count").map(|(_, number)| Act::GaveUp { to, number })
            }
            _ => None,
        });
    }
}

impl Bot for Walker {
    /// Whether it is walking.
    type State = u8;

    fn tick(&mut self, room: &mut Room<u8>, events: &[Event], phase: Phase) -> (Pose, u8) {
        events.iter().for_each(|event| self.read(event));
        if phase != Phase::Rest && self.rng.random_bool(self.habits.sharing) {
            self.share(room);
        }
        if self.habits.shares_things {
            self.share_things(room, phase);
        }
        // However short and quiet the run, the referee then has a fact and a message to follow.
        if phase == Phase::Rest && !self.has_concluded && room.vip() == room.me() {
            self.has_concluded = true;
            self.state_for_good(room, "last");
            self.broadcast(room);
        }
        self.is_resting ^= self.rng.random_bool(self.habits.resting);
        if !self.is_resting {
            self.walk();
        }
        let pose = Pose::at(self.position[0] as i32, self.position[1] as i32).facing(self.heading);
        (pose, u8::from(!self.is_resting))
    }
}
