//! A whole run from one seed: a crowd gathers, suffers faults, settles, and is judged.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::link::Conditions;
use super::referee::Rule;
use super::run::Run;
use super::walker::{Habits, Walker};
use super::{Outcome, Report, micros};
use crate::{Event, Pose, Room, TICKS_PER_SECOND};

/// The sides, in pixels, of the spot where players gather and of the large map.
const SPOT: f32 = 170.0;
const LARGE_MAP: f32 = 8192.0;

/// A player's rules, as a [`Scenario`] runs them.
pub trait Bot {
    /// What it records with each pose.
    type State: Serialize + DeserializeOwned + Clone;

    /// Plays one tick, given what has happened since the last, and returns the frame to record.
    fn tick(
        &mut self,
        room: &mut Room<Self::State>,
        events: &[Event],
        phase: Phase,
    ) -> (Pose, Self::State);
}

/// How far a [`Scenario`] has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The room gathers, and then the faults strike for the scenario's seconds.
    Faults,
    /// The faults have stopped, and the room has some seconds to mend.
    Calm,
    /// Start nothing new, so that all players' state can be compared at the end.
    Rest,
}

/// A run of the simulator, described. The same description always gives the same run.
///
/// ```
/// let report = hobnob_net::sim::Scenario::new(7).peers(4).seconds(10).chaos().run(|_| {});
/// assert!(report.ok, "{:?}", report.violations);
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Scenario {
    pub(super) seed: u64,
    pub(super) peers: usize,
    pub(super) seconds: u32,
    pub(super) latency: Option<Duration>,
    pub(super) jitter: Option<Duration>,
    pub(super) loss: Option<f64>,
    pub(super) churn: f64,
    pub(super) partition: bool,
    pub(super) chaos: bool,
    pub(super) frames_per_buffer: Option<u8>,
    range: f32,
}

impl Scenario {
    /// Eight players in one spot for 30 s, 50 ms apart, with no faults.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            peers: 8,
            seconds: 30,
            latency: None,
            jitter: None,
            loss: None,
            churn: 0.0,
            partition: false,
            chaos: false,
            frames_per_buffer: None,
            range: SPOT,
        }
    }

    /// How many players there are; at least one.
    pub fn peers(self, peers: usize) -> Self {
        Self { peers: peers.max(1), ..self }
    }

    /// How long the faults last and the figures are taken; at least a second.
    pub fn seconds(self, seconds: u32) -> Self {
        Self { seconds: seconds.max(1), ..self }
    }

    /// The time from one player to another, one way.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency: Some(latency), ..self }
    }

    /// Each packet takes up to this much more or less.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter: Some(jitter), ..self }
    }

    /// The share of packets that are lost, from 0 to 1.
    pub fn loss(self, share: f64) -> Self {
        Self { loss: Some(if share > 0.0 { share.min(1.0) } else { 0.0 }), ..self }
    }

    /// How many players a second leave or crash, and are replaced.
    pub fn churn(self, per_second: f64) -> Self {
        Self { churn: per_second, ..self }
    }

    /// Splits the room in two for the middle third of the time.
    pub fn partition(self) -> Self {
        Self { partition: true, ..self }
    }

    /// Lets the seed pick the network, where it is not given, and a mix of crashes, restarts,
    /// pauses, clock drift, splits, missing links and dying VIPs.
    pub fn chaos(self) -> Self {
        Self { chaos: true, ..self }
    }

    /// Has the walkers of [`Self::run`] roam a map 8,192 pixels square.
    pub fn spread(self) -> Self {
        Self { range: LARGE_MAP, ..self }
    }

    /// Has the walkers of [`Self::run`] stand still.
    pub fn still(self) -> Self {
        Self { range: 0.0, ..self }
    }

    /// As [`Config::frames_per_buffer`](crate::Config::frames_per_buffer), for every player.
    pub fn frames_per_buffer(self, frames: u8) -> Self {
        Self { frames_per_buffer: Some(frames), ..self }
    }

    /// Runs it with players that wander and use each kind of shared state. `progress` is told the
    /// virtual time about once a virtual second.
    pub fn run(&self, progress: impl FnMut(Duration)) -> Report {
        let uses_per_second = if self.has_faults() { 8.0 } else { 1.0 };
        let habits = Habits {
            range: self.range,
            sharing: uses_per_second / (self.peers as f64 * f64::from(TICKS_PER_SECOND)),
            resting: if self.chaos && self.range > 0.0 { 0.01 } else { 0.0 },
        };
        let mut run = Run::new(self, |seed| Walker::new(seed, habits));
        run.play(progress);
        let disordered: Vec<_> = run.bots().flat_map(|walker| walker.disordered.clone()).collect();
        for id in disordered {
            run.referee.flag(
                Rule::Messages,
                format_args!("a message from {id} came twice or out of order"),
            );
        }
        run.finish().report
    }

    /// Runs it with a game's own players, each made from a seed of its own.
    pub fn play<B: Bot>(&self, make_bot: impl FnMut(u64) -> B) -> Outcome<B> {
        let mut run = Run::new(self, make_bot);
        run.play(|_| {});
        run.finish()
    }

    pub(super) fn has_faults(&self) -> bool {
        self.chaos || self.partition || self.churn > 0.0 || self.loss.is_some_and(|loss| loss > 0.0)
    }

    /// What was asked for, and otherwise what `default` has.
    pub(super) fn conditions(&self, default: Conditions) -> Conditions {
        Conditions {
            latency: self.latency.map_or(default.latency, micros),
            jitter: self.jitter.map_or(default.jitter, micros),
            loss: self.loss.unwrap_or(default.loss),
            ..default
        }
    }
}
