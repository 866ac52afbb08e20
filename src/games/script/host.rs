//! Puts a question to a script, with all that it may know: the state, the players and the map.

use std::sync::Arc;
use std::time::Duration;

use ciborium::Value as Data;
use hobnob_net::{PlayerId, tr};
use serde::Serialize;
use serde::de::DeserializeOwned;
use web_time::Instant;

use super::engine::{Cover, Engine, Mistake};
use super::ground::Ground;
use super::kept::Kept;
use super::scene::{Rgb, Seat, Seconds};
use super::source::Script;
use crate::games::Person;
use crate::world::{Place, World};

/// After a call that took longer than this, the script rests for twice as long, so that the window stays usable.
const SLOW: Duration = Duration::from_millis(25);
/// Where a player is who is not on the game's map: far from it, and from each other.
const FAR: i32 = -100_000;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Op {
    Setup,
    Tick,
    Act { who: Seat, action: String, value: Data },
    Draw { who: Seat },
    Bot { who: Seat },
}

pub struct Call<'a> {
    pub op: Op,
    pub now: Seconds,
    pub seed: u64,
    pub zone: u16,
    pub game: Option<&'a Data>,
    pub kept: &'a Kept,
    /// By seat, and those of them who are here.
    pub ids: &'a [PlayerId],
    pub here: &'a [PlayerId],
}

#[derive(Serialize)]
struct Request<'a> {
    #[serde(flatten)]
    op: &'a Op,
    now: Seconds,
    seed: i64,
    game: Option<&'a Data>,
    kept: &'a Kept,
    people: Vec<Someone<'a>>,
}

#[derive(Serialize)]
struct Someone<'a> {
    name: &'a str,
    color: Rgb,
    is_here: bool,
    x: i32,
    y: i32,
}

pub struct Host {
    engine: Engine,
    world: Arc<World>,
    /// As of the last tick.
    people: Vec<(Person, Option<Place>)>,
    rests_until: Option<Instant>,
}

impl Host {
    pub fn new(engine: Engine, world: Arc<World>) -> Self {
        Self { engine, world, people: Vec::new(), rests_until: None }
    }

    pub fn cover(&self) -> &Cover {
        self.engine.cover()
    }

    pub fn script(&self) -> &Script {
        self.engine.script()
    }

    pub fn audit(&mut self) {
        self.engine.audit();
    }

    pub fn set_people(&mut self, people: Vec<(Person, Option<Place>)>) {
        self.people = people;
    }

    pub fn is_resting(&self) -> bool {
        self.rests_until.is_some_and(|until| Instant::now() < until)
    }

    pub fn call<T: DeserializeOwned>(&mut self, call: &Call<'_>) -> Result<T, Mistake> {
        if self.engine.zone() != Some(call.zone) {
            self.engine.set_ground(Ground::of(&self.world, call.zone));
        }
        let someone = |(id, at): (&PlayerId, i32)| {
            let known = self.people.iter().find(|(person, _)| person.id == *id);
            let place = known.and_then(|(_, place)| *place).filter(|place| place.zone == call.zone);
            let [red, green, blue] = known.map_or([0xff; 3], |(person, _)| person.color.0);
            Someone {
                name: known.map_or(tr!("Someone"), |(person, _)| &person.name),
                color: Rgb(u32::from_be_bytes([0, red, green, blue])),
                is_here: call.here.contains(id),
                x: place.map_or(FAR, |place| place.x),
                y: place.map_or(FAR + 1000 * at, |place| place.y),
            }
        };
        let people = call.ids.iter().zip(0..).map(someone).collect();
        let Call { op, now, game, kept, .. } = call;
        let request =
            Request { op, now: *now, seed: call.seed.cast_signed(), game: *game, kept, people };
        let began = Instant::now();
        let reply = self.engine.call(&request);
        if began.elapsed() > SLOW {
            self.rests_until =
                Some(Instant::now() + (2 * began.elapsed()).min(Duration::from_secs(1)));
        }
        reply
    }
}
