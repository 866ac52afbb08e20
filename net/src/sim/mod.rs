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

mod addresses;
mod agenda;
mod alarm;
mod bot;
mod chaos;
mod contestant;
mod digest;
mod discovery;
mod faults;
mod figures;
mod host;
mod links;
mod network;
mod referee;
mod report;
mod run;
mod scenario;
mod sharer;
mod signatures;
#[cfg(test)]
mod tampering;
#[cfg(test)]
mod tests;
mod walker;
mod world;

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::bot::{Bot, Phase};
use self::host::Freeze;
use self::network::{Conditions, Resources, Shortage};
pub use self::report::{Outcome, Report};
pub use self::scenario::Scenario;
use self::world::World;
use crate::{Config, Identity, LinkConditions, PlayerId, Room, TICK};

/// Microseconds of virtual time.
type Micros = u64;

const SECOND: Micros = 1_000_000;

const fn micros(span: Duration) -> Micros {
    span.as_micros() as Micros
}

/// A network of players, stepped by hand. Players of the same room find each other.
pub struct Sim(World);

impl Sim {
    /// An empty network, with 20 ms each way between any two players and no loss.
    pub fn new(seed: u64) -> Self {
        let link = LinkConditions::default().delay(Duration::from_millis(20));
        Self(World::new(seed, Conditions { link, ..Conditions::default() }, Resources::default()))
    }

    /// Adds a player. Addresses in `config` are ignored, and dropping the room quits.
    pub fn join<S: Serialize + DeserializeOwned + Clone>(&mut self, config: Config) -> Room<S> {
        self.0.add_host(&config, 0)
    }

    /// A key that follows from the simulator's seed, for a player who is to [join](Self::join) again.
    pub fn identity(&mut self) -> Identity {
        self.0.new_identity()
    }

    /// Lets one tick pass. Call [`Room::record`] for each running player between steps.
    pub fn step(&mut self) {
        self.advance(TICK);
    }

    /// Lets any length of time pass. The network runs, and the players stay in the room, but none
    /// of them records a frame or is shown one.
    pub fn advance(&mut self, span: Duration) {
        (0..self.0.hosts().len()).for_each(|host| self.0.flush(host));
        self.0.advance_to(self.0.now().saturating_add(micros(span)));
        self.0.set_clocks();
    }

    /// Sets the conditions for what `from` sends to `to`. Call it both ways for a link that is poor
    /// in both directions.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use hobnob_net::{Config, LinkConditions, sim::Sim};
    ///
    /// let mut sim = Sim::new(1);
    /// let [fox, owl] = [(); 2].map(|()| sim.join::<()>(Config::new("my-game")));
    /// let far = LinkConditions::default().delay(Duration::from_millis(180));
    /// sim.set_link(fox.me(), owl.me(), far);
    /// sim.advance(Duration::from_secs(5));
    /// let round_trip = fox.roster().iter().find_map(|member| member.round_trip);
    /// assert_eq!(round_trip, Some(Duration::from_millis(200)));
    /// ```
    pub fn set_link(&mut self, from: PlayerId, to: PlayerId, conditions: LinkConditions) {
        self.0.wires_mut().paths.set([from, to], conditions.bounded());
    }

    /// Sets the conditions of every link, those of later players too, and undoes each
    /// [`Self::set_link`]. The rate is for each direction of each link.
    pub fn set_all_links(&mut self, conditions: LinkConditions) {
        let link = conditions.bounded();
        self.0.wires_mut().paths.set_all(Conditions { link, ..Conditions::default() });
    }

    /// Gives all that a player sends one line of this many kilobits a second, with a queue of
    /// 200 ms. `None` lifts the limit.
    pub fn set_uplink_kbit(&mut self, id: PlayerId, rate: Option<u32>) {
        if let Some(host) = self.0.host_of(id) {
            let (rate, until) = rate.map_or((1, 0), |rate| (rate.max(1), Micros::MAX));
            self.0.wires_mut().set_shortage(host, Shortage::UplinkKbit(rate), until);
        }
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
        self.0.host_of(id).is_some_and(|host| self.0.hosts()[host].is_running())
    }

    /// Blocks what `from` sends to `to`, until [`Self::heal`]. Call it both ways for a full cut.
    pub fn cut(&mut self, from: PlayerId, to: PlayerId) {
        self.0.wires_mut().paths.cut([from, to]);
    }

    /// Mends every cut.
    pub fn heal(&mut self) {
        self.0.heal_all();
    }
}
