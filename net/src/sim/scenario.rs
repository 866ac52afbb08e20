//! A whole run from one seed: a crowd gathers, suffers faults, settles, and is judged.

use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::bot::Bot;
use super::chaos::{self, Chaos};
use super::contestant::Disks;
use super::faults::Plan;
use super::network::{Conditions, Resources};
use super::report::{Outcome, Report};
use super::run::{Run, Setup};
use super::walker::{Habits, Walker};
use super::{Micros, SECOND, micros};
use crate::{LinkConditions, TICKS_PER_SECOND};

const DEFAULT_PEERS: usize = 8;
const DEFAULT_LATENCY: Duration = Duration::from_millis(50);
/// The sides, in pixels, of the spot where players gather and of the large map.
const SPOT: f32 = 170.0;
const LARGE_MAP: f32 = 8192.0;
/// On much less, one handshake takes longer than the driver waits for it.
const FEWEST_CORES: f64 = 0.01;

/// A run of the simulator, described. The same description always gives the same run.
///
/// ```
/// let report = hobnob_net::sim::Scenario::new(7).peers(4).seconds(10).chaos().run(|_| {});
/// assert!(report.ok, "{:?}", report.violations);
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Scenario {
    seed: u64,
    peers: Option<usize>,
    seconds: u32,
    latency: Option<Duration>,
    jitter: Option<Duration>,
    loss: Option<f64>,
    relayed: Option<f64>,
    resources: Resources,
    churn: f64,
    partition: bool,
    crashes: Vec<(usize, Duration)>,
    chaos: bool,
    frames_per_buffer: Option<u8>,
    range: Option<f32>,
}

/// From 0 to 1, and 0 for what is not a number.
fn share(value: f64) -> f64 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

impl Scenario {
    /// Eight players in one spot for 30 s, 50 ms apart, with no faults.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            peers: None,
            seconds: 30,
            latency: None,
            jitter: None,
            loss: None,
            relayed: None,
            resources: Resources::default(),
            churn: 0.0,
            partition: false,
            crashes: Vec::new(),
            chaos: false,
            frames_per_buffer: None,
            range: None,
        }
    }

    /// How many players there are; at least one.
    pub fn peers(self, peers: usize) -> Self {
        Self { peers: Some(peers.max(1)), ..self }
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
        Self { loss: Some(self::share(share)), ..self }
    }

    /// The share of links that run through a relay, from 0 to 1. Such a link takes twice as long.
    pub fn relayed(self, share: f64) -> Self {
        Self { relayed: Some(self::share(share)), ..self }
    }

    /// Every player's uplink for the whole run, in kilobits a second, with a queue of 200 ms.
    pub fn uplink_kbit(mut self, rate: u32) -> Self {
        self.resources.uplink_kbit = Some(rate.max(1));
        self
    }

    /// Has all the players share a machine with this many cores, at least 0.01, for the whole run.
    /// Packets, handshakes and signatures then take time; the game's own work does not.
    pub fn cores(mut self, cores: f64) -> Self {
        self.resources.cores = Some(cores.max(FEWEST_CORES));
        self
    }

    /// How many players a second leave or crash, and are replaced.
    pub fn churn(self, per_second: f64) -> Self {
        Self { churn: per_second, ..self }
    }

    /// Splits the room in two for the middle third of the time.
    pub fn partition(self) -> Self {
        Self { partition: true, ..self }
    }

    /// Crashes a player this long after the faults begin, or as they end if that is sooner. Nobody
    /// takes its place. Players count from 0 in the order of their arrival, which is the order in
    /// which [`Self::play`] makes them. If that player is not there at the time, nothing happens.
    pub fn crash(mut self, player: usize, after: Duration) -> Self {
        self.crashes.push((player, after));
        self
    }

    /// Lets the seed pick the network and the players' uplinks and CPU, where they are not given,
    /// and a mix of crashes, restarts, pauses, clock drift, splits, groups that form apart, missing links,
    /// shortages and dying VIPs. Now and then a player sleeps for over a minute, and the faults last until it
    /// wakes. For [`Self::run`] it also picks the size of the room and of the map.
    pub fn chaos(self) -> Self {
        Self { chaos: true, ..self }
    }

    /// Has the walkers of [`Self::run`] roam a map 8,192 pixels square.
    pub fn spread(self) -> Self {
        Self { range: Some(LARGE_MAP), ..self }
    }

    /// Has the walkers of [`Self::run`] stand still.
    pub fn still(self) -> Self {
        Self { range: Some(0.0), ..self }
    }

    /// As [`Config::frames_per_buffer`](crate::Config::frames_per_buffer), for every player.
    pub fn frames_per_buffer(self, frames: u8) -> Self {
        Self { frames_per_buffer: Some(frames), ..self }
    }

    /// Runs it with players that wander and use each kind of shared state. `progress` is told the
    /// virtual time about once a virtual second.
    pub fn run(&self, progress: impl FnMut(Duration)) -> Report {
        self.with_walkers().play_walkers(progress)
    }

    /// Runs it with a game's own players, each made from a seed of its own.
    pub fn play<B: Bot>(&self, make_bot: impl FnMut(u64) -> B) -> Outcome<B> {
        let (setup, _) = self.setup(self.peers.or(Some(DEFAULT_PEERS)));
        Run::new(setup, make_bot).play_bots()
    }

    pub(super) fn with_walkers(&self) -> Run<Walker, impl FnMut(u64) -> Walker> {
        let (setup, range) = self.setup(self.peers);
        let uses_per_second = if setup.has_faults { 8.0 } else { 1.0 };
        let habits = Habits {
            range,
            sharing: uses_per_second / (setup.peers as f64 * f64::from(TICKS_PER_SECOND)),
            shares_things: setup.has_faults,
            resting: if self.chaos && range > 0.0 { 0.01 } else { 0.0 },
        };
        let (mut made, disks) =
            (0, (self.chaos && setup.seed.is_multiple_of(3)).then(Disks::default));
        Run::new(setup, move |seed| {
            made += 1;
            Walker::new(seed, made - 1, habits, disks.clone())
        })
    }

    /// Settles all that was left open. Also returns the side of the walkers' square.
    fn setup(&self, peers: Option<usize>) -> (Setup, f32) {
        let mut rng = StdRng::seed_from_u64(self.seed);
        let picked = match self.chaos {
            true => Chaos::pick(&mut rng, peers, DEFAULT_PEERS),
            false => Chaos::none(peers.unwrap_or(DEFAULT_PEERS), DEFAULT_LATENCY),
        };
        let conditions = self.conditions(picked.conditions);
        let mut span = Micros::from(self.seconds) * SECOND;
        let mut plan = self.plan(&mut rng, span);
        if self.chaos {
            span = span.max(chaos::add_long_sleep(&mut plan, &mut rng, span));
        }
        let is_sure_to_form = conditions.link.loss <= chaos::MOST_LOSS;
        let setup = Setup {
            seed: rng.random(),
            peers: picked.peers,
            conditions,
            resources: self.resources.or(picked.resources),
            most_drift_ppm: picked.most_drift_ppm,
            frames_per_buffer: self.frames_per_buffer,
            gathers_first: !(picked.strikes_early && is_sure_to_form && self.crashes.is_empty()),
            span,
            has_faults: self.chaos
                || self.churn > 0.0
                || conditions.link.loss > 0.0
                || !plan.is_empty(),
            plan,
        };
        (setup, self.range.unwrap_or(if picked.is_spread { LARGE_MAP } else { SPOT }))
    }

    /// What was asked for holds for every pair alike, and `picked` has the rest.
    fn conditions(&self, picked: Conditions) -> Conditions {
        let link = LinkConditions::default()
            .delay(self.latency.unwrap_or(picked.link.delay))
            .jitter(self.jitter.unwrap_or(picked.link.jitter))
            .loss(self.loss.unwrap_or(picked.link.loss));
        let is_given = self.latency.is_some() || self.jitter.is_some() || self.loss.is_some();
        Conditions {
            link: link.bounded(),
            variety: if is_given { 0.0 } else { picked.variety },
            relayed: self.relayed.unwrap_or(picked.relayed),
            ..picked
        }
    }

    fn plan(&self, rng: &mut StdRng, span: Micros) -> Plan {
        let mut plan = Plan::default();
        plan.add_churn(rng, span, self.churn);
        if self.partition {
            plan.add_partition(span);
        }
        for &(player, after) in &self.crashes {
            plan.add_crash(micros(after.min(Duration::from_micros(span))), player);
        }
        if self.chaos {
            chaos::add_faults(&mut plan, rng, span, self.resources);
        }
        plan
    }
}
