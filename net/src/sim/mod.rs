//! A virtual network on which the real protocol runs in virtual time, from one seed.
//!
//! [`Sim`] gives ordinary [`Room`]s with no sockets under them, for testing a game step by step.
//! [`Scenario`] throws faults at a crowd of [`Bot`]s, and checks the protocol's promises.
//!
//! ```
//! use hobnob_net::{Config, Pose, sim::Sim};
//!
//! let mut sim = Sim::new(1);
//! let mut fox = sim.join::<()>(Config::new("my-game"));
//! let mut owl = sim.join::<()>(Config::new("my-game"));
//! for _ in 0..30 {
//!     fox.record(Pose::at(7, 9), &())?;
//!     owl.record(Pose::at(0, 0), &())?;
//!     sim.step();
//! }
//! assert_eq!(owl.players().next().map(|fox| fox.pose()), Some(Pose::at(7, 9)));
//! # Ok::<(), hobnob_net::Refused>(())
//! ```

mod agenda;
mod faults;
mod host;
mod link;
mod referee;
mod report;
mod run;
mod scenario;
#[cfg(test)]
mod tests;
mod walker;
mod world;

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::host::Freeze;
use self::link::Conditions;
pub use self::report::{Outcome, Report};
pub use self::scenario::{Bot, Phase, Scenario};
use self::world::World;
use crate::{Config, PlayerId, Room, TICK};

/// Microseconds of virtual time.
type Micros = u64;

const fn micros(span: Duration) -> Micros {
    span.as_micros() as Micros
}

/// A network of players, stepped by hand. Players of the same room find each other.
pub struct Sim(World);

impl Sim {
    /// An empty network, with 20 ms each way between any two players and no loss.
    pub fn new(seed: u64) -> Self {
        Self(World::new(seed, Conditions::clean(Duration::from_millis(20))))
    }

    /// Adds a player. Addresses in `config` are ignored, and dropping the room quits.
    pub fn join<S: Serialize + DeserializeOwned + Clone>(&mut self, config: Config) -> Room<S> {
        let host = self.0.add_host(&config, 0);
        Room::over(self.0.hosts[host].shared.clone())
    }

    /// Lets one tick pass. Call [`Room::record`] for each running player between steps.
    pub fn step(&mut self) {
        (0..self.0.hosts.len()).for_each(|host| self.0.flush(host));
        self.0.advance_to(self.0.now + micros(TICK));
        self.0.hosts.iter().for_each(|host| host.set_clock(self.0.now));
    }

    /// Stops a player for good, without a goodbye.
    pub fn crash(&mut self, id: PlayerId) {
        if let Some(host) = self.0.host_of(id) {
            self.0.crash(host);
        }
    }

    /// Freezes a player for a while, as SIGSTOP does.
    pub fn pause(&mut self, id: PlayerId, span: Duration) {
        if let Some(host) = self.0.host_of(id) {
            self.0.pause(host, micros(span), Freeze::Stopped);
        }
    }

    /// Whether a player is neither gone nor paused.
    pub fn is_running(&self, id: PlayerId) -> bool {
        self.0.host_of(id).is_some_and(|host| self.0.hosts[host].is_running())
    }

    /// Blocks what `from` sends to `to`, until [`Self::heal`]. Call it both ways for a full cut.
    pub fn cut(&mut self, from: PlayerId, to: PlayerId) {
        self.0.cut(from, to);
    }

    /// Mends every cut.
    pub fn heal(&mut self) {
        self.0.heal_all();
    }
}
