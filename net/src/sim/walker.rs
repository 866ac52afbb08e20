//! The player of a plain scenario. It wanders, and now and then uses each kind of shared state.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{Bot, Phase};
use crate::{Event, PlayerId, Pose, Room, RoomTime, Round};

const SPEED: f32 = 3.0;
/// Few enough for players to fight over.
const KEYS: u32 = 6;
const ROUND_MILLIS: u64 = 10_000;
const BOOK: &str = "firsts";

/// How the walkers of one scenario behave.
#[derive(Clone, Copy)]
pub(super) struct Habits {
    /// The side of the square that they roam; with 0 they stand still.
    pub range: f32,
    /// For each tick, the chance of using shared state, and of stopping or starting to walk.
    pub sharing: f64,
    pub resting: f64,
}

pub(super) struct Walker {
    rng: StdRng,
    habits: Habits,
    position: [f32; 2],
    heading: u16,
    is_resting: bool,
    sent: u64,
    last_read: BTreeMap<PlayerId, u64>,
    /// Who sent a message that came twice or out of order.
    pub disordered: Vec<PlayerId>,
}

impl Walker {
    pub fn new(seed: u64, habits: Habits) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        Self {
            habits,
            position: [(); 2].map(|()| rng.random_range(0.0..=habits.range)),
            heading: rng.random_range(0..360),
            is_resting: habits.range == 0.0,
            sent: 0,
            last_read: BTreeMap::new(),
            disordered: Vec::new(),
            rng,
        }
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
            3 => {
                room.close_rounds_before(BOOK, round);
                drop(room.state_fact(BOOK, round, &key, &self.heading));
            }
            _ => {
                self.sent += 1;
                drop(room.broadcast("count", &self.sent));
            }
        }
    }

    fn read(&mut self, event: &Event) {
        match event {
            Event::Left { id, .. } => drop(self.last_read.remove(id)),
            Event::Message(message) => {
                let count = message.read("count").unwrap_or(0);
                if self.last_read.insert(message.from(), count).is_some_and(|last| last >= count) {
                    self.disordered.push(message.from());
                }
            }
            _ => {}
        }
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
        self.is_resting ^= self.rng.random_bool(self.habits.resting);
        if !self.is_resting {
            self.walk();
        }
        let pose = Pose::at(self.position[0] as i32, self.position[1] as i32).facing(self.heading);
        (pose, u8::from(!self.is_resting))
    }
}
