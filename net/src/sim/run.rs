//! Plays a scenario out: ticks the bots, deals the faults, and shows everything to the referee.

use std::time::Duration;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::agenda::Agenda;
use super::faults::{self, Fault, Plan};
use super::link::Conditions;
use super::referee::{Referee, Rule, View};
use super::report::Delays;
use super::world::World;
use super::{Bot, Micros, Outcome, Phase, Report, Scenario, micros};
use crate::driver::Driver;
use crate::{Config, Event, Identity, PlayerId, Room, TICK};

const SECOND: Micros = 1_000_000;
const DEFAULT_LATENCY: Duration = Duration::from_millis(50);
/// Players start this far apart, all within [`ARRIVAL_SPAN`].
const ARRIVAL_GAP: Micros = 50_000;
const ARRIVAL_SPAN: Micros = 5 * SECOND;
/// Figures are taken once everyone has met, and playback and interest have found their level.
const MAX_GATHERING: Micros = 60 * SECOND;
const WARM_UP: Micros = 4 * SECOND;
/// Time to redial at the slowest, and for an outvoted clock to give in.
const CALM: Micros = 16 * SECOND;
const REST: Micros = 4 * SECOND;
/// A link must have worked for this long before a drop counts as false: the timeout, and a redial.
const WORKING: Micros = 6 * SECOND;
/// Longer than anything is remembered.
const HORIZON: Duration = Duration::from_secs(3600);
/// What the walkers see; the same as in the town.
const VIEW: [u32; 2] = [560, 350];

enum Step {
    Tick(usize),
    Arrive(Option<Box<Identity>>),
    Strike(Fault),
    Heal(Vec<(PlayerId, PlayerId)>),
}

struct Seat<B: Bot> {
    bot: B,
    room: Room<B::State>,
    identity: Identity,
}

pub(super) struct Run<'a, B: Bot, F> {
    scenario: &'a Scenario,
    make_bot: F,
    world: World,
    pub referee: Referee,
    agenda: Agenda<Step>,
    /// By host; `None` once it has gone.
    seats: Vec<Option<Seat<B>>>,
    phase: Phase,
    /// Until when faults may last.
    faults_end: Micros,
    delays: Delays,
    is_measuring: bool,
    measured: Measured,
}

#[derive(Default)]
struct Measured {
    /// Bytes a second, for each player that stayed throughout.
    uploads: Vec<f64>,
    shown: u64,
    dry: u64,
}

impl<'a, B: Bot, F: FnMut(u64) -> B> Run<'a, B, F> {
    pub fn new(scenario: &'a Scenario, make_bot: F) -> Self {
        let mut world = World::new(scenario.seed, Conditions::clean(DEFAULT_LATENCY));
        let default = if scenario.chaos {
            faults::chaotic_conditions(&mut world.rng)
        } else {
            world.conditions
        };
        world.conditions = scenario.conditions(default);
        let mut agenda = Agenda::default();
        let gap = ARRIVAL_GAP.min(ARRIVAL_SPAN / scenario.peers as Micros);
        for index in 0..scenario.peers as Micros {
            agenda.add(index * gap + world.rng.random_range(0..=gap), Step::Arrive(None));
        }
        Self {
            scenario,
            make_bot,
            world,
            referee: Referee::default(),
            agenda,
            seats: Vec::new(),
            phase: Phase::Faults,
            faults_end: 0,
            delays: Delays::default(),
            is_measuring: false,
            measured: Measured::default(),
        }
    }

    pub fn bots(&self) -> impl Iterator<Item = &B> {
        self.seats.iter().flatten().map(|seat| &seat.bot)
    }

    pub fn play(&mut self, mut progress: impl FnMut(Duration)) {
        let scenario = self.scenario;
        // Half of all chaos strikes while the room is still forming.
        let is_too_lossy = self.world.conditions.loss > faults::MOST_CHAOTIC_LOSS;
        if !(scenario.chaos && self.world.rng.random()) || is_too_lossy {
            while self.world.now < MAX_GATHERING && !self.has_gathered() {
                self.pass(SECOND, &mut progress);
            }
            if !self.has_gathered() {
                self.referee.flag(Rule::Roster, "the players have never all met");
            }
            self.pass(WARM_UP, &mut progress);
        }
        let span = Micros::from(scenario.seconds) * SECOND;
        self.plan_faults(span);
        let before = self.totals();
        self.is_measuring = true;
        self.pass(span, &mut progress);
        self.is_measuring = false;
        self.measure(&before);

        self.world.conditions = Conditions { loss: 0.0, disorder: 0.0, ..self.world.conditions };
        self.world.hosts.iter_mut().for_each(|host| host.dies_in_mid_reap = false);
        self.phase = Phase::Calm;
        self.pass(if scenario.has_faults() { CALM } else { 0 }, &mut progress);
        self.phase = Phase::Rest;
        self.pass(REST, &mut progress);
    }

    pub fn finish(mut self) -> Outcome<B> {
        let now = self.world.now;
        self.world.hosts.iter().for_each(|host| host.set_clock(now));
        let views: Vec<_> = self
            .seats
            .iter()
            .enumerate()
            .filter_map(|(host, seat)| Some(self.view(host, &seat.as_ref()?.room)))
            .collect();
        self.referee.settled(&views);
        let Measured { uploads, shown, dry } = self.measured;
        let report = Report {
            ok: self.referee.violations.is_empty(),
            violations: self.referee.violations,
            digest: self.world.digest.0,
            false_reaps: self.referee.false_reaps,
            delay_p50: self.delays.percentile(50),
            delay_p99: self.delays.percentile(99),
            upload_mean: uploads.iter().fold(0.0, |sum, upload| sum + upload)
                / uploads.len().max(1) as f64,
            upload_max: uploads.iter().copied().fold(0.0, f64::max),
            dry_share: dry as f64 / (shown + dry).max(1) as f64,
            simulated: Duration::from_micros(now),
        };
        Outcome {
            report,
            survivors: self.seats.into_iter().flatten().map(|seat| (seat.bot, seat.room)).collect(),
        }
    }

    fn view(&self, host: usize, room: &Room<B::State>) -> View {
        let (roster, claims, time) = (room.roster(), room.claims(""), room.now());
        let shared = &self.world.hosts[host].shared;
        let mut peer = shared.peer();
        let (vip, facts, mut tables) =
            (peer.vip(), peer.facts().digest().to_vec(), peer.table_sizes());
        peer.wake(shared.now() + HORIZON);
        tables[3..].copy_from_slice(&peer.table_sizes()[3..]);
        View {
            id: peer.id(),
            roster: roster.iter().map(|member| member.id).collect(),
            vip,
            claims,
            facts,
            time,
            tables: tables.to_vec(),
        }
    }

    fn has_gathered(&self) -> bool {
        let peers = self.scenario.peers;
        self.seats.len() == peers
            && self.world.hosts.iter().all(|host| host.shared.peer().head_count() == peers)
    }

    fn plan_faults(&mut self, span: Micros) {
        let (mut plan, rng) = (Plan::default(), &mut self.world.rng);
        plan.add_churn(rng, span, self.scenario.churn);
        if self.scenario.partition {
            plan.add_partition(span);
        }
        if self.scenario.chaos {
            plan.add_chaos(rng, span);
        }
        self.faults_end = self.world.now + span;
        for (after, fault) in plan.0 {
            self.agenda.add(self.world.now + after, Step::Strike(fault));
        }
    }

    /// The time, and for each host its bytes sent, frames shown and dry ticks.
    fn totals(&self) -> (Micros, Vec<[u64; 3]>) {
        let hosts = self.world.hosts.iter().map(|host| {
            let stats = host.shared.peer().stats();
            [host.uploaded, stats.frames_shown, stats.dry_ticks]
        });
        (self.world.now, hosts.collect())
    }

    fn measure(&mut self, (began, before): &(Micros, Vec<[u64; 3]>)) {
        let (now, after) = self.totals();
        for (index, (host, after)) in self.world.hosts.iter().zip(after).enumerate() {
            let before = before.get(index).copied().unwrap_or_default();
            let present = if host.is_gone() { host.since } else { now }
                .saturating_sub(host.epoch.max(*began));
            // A short stay is all handshakes.
            if present >= (now - began).min(5 * SECOND) {
                self.measured
                    .uploads
                    .push((after[0] - before[0]) as f64 * SECOND as f64 / present as f64);
            }
            self.measured.shown += after[1] - before[1];
            self.measured.dry += after[2] - before[2];
        }
    }

    fn pass(&mut self, span: Micros, progress: &mut impl FnMut(Duration)) {
        for _ in 0..span / SECOND {
            let until = self.world.now + SECOND;
            while let Some((at, step)) = self.agenda.pop_until(until) {
                self.world.advance_to(at);
                self.referee.now = at;
                match step {
                    Step::Tick(host) => self.tick(host),
                    Step::Arrive(identity) => self.arrive(identity.map(|kept| *kept)),
                    Step::Strike(fault) => self.strike(fault),
                    Step::Heal(cuts) => {
                        cuts.into_iter().for_each(|(from, to)| self.world.heal(from, to))
                    }
                }
            }
            self.world.advance_to(until);
            self.referee.now = until;
            self.inspect_rosters();
            progress(Duration::from_micros(until));
        }
    }

    fn arrive(&mut self, identity: Option<Identity>) {
        // A program starts again only once it has ended, even if it had messages left to see out.
        let earlier = identity.as_ref().and_then(|kept| self.world.host_of(kept.id()));
        if let Some(host) = earlier.filter(|&host| !self.world.hosts[host].is_gone()) {
            self.world.crash(host);
        }
        let rng = &mut self.world.rng;
        let identity = identity.unwrap_or_else(|| Identity::from_seed(rng.random()));
        let drift = if self.scenario.chaos { rng.random_range(faults::DRIFT_PPM) } else { 0 };
        let bot = (self.make_bot)(rng.random());
        let mut config = Config::new("sim").identity(identity.clone()).view(VIEW[0], VIEW[1]);
        if let Some(frames) = self.scenario.frames_per_buffer {
            config = config.frames_per_buffer(frames);
        }
        let host = self.world.add_host(&config, drift);
        let room = Room::over(self.world.hosts[host].shared.clone());
        self.referee.add_host(identity.id());
        self.seats.push(Some(Seat { bot, room, identity }));
        self.agenda.add(self.world.now, Step::Tick(host));
    }

    fn tick(&mut self, host: usize) {
        let world = &mut self.world;
        if world.hosts[host].is_gone() {
            self.seats[host] = None;
        }
        let Some(Seat { bot, room, .. }) = &mut self.seats[host] else {
            return;
        };
        self.agenda.add(world.now + world.hosts[host].real_span(micros(TICK)), Step::Tick(host));
        if !world.hosts[host].is_running() {
            return;
        }
        world.hosts[host].set_clock(world.now);
        let events = room.events();
        for event in &events {
            tracing::debug!(micros = world.now, id = %room.me(), ?event);
            world.digest.add(&[world.now, host as u64], format!("{event:?}").as_bytes());
            self.referee.event(host, event, |id| is_reachable(world, host, id));
            if *event == Event::Rejoined {
                // The others now drop its old life, and rightly.
                world.hosts[host].since = world.now;
            }
        }
        self.referee.clock(host, room.now());
        let (pose, state) = bot.tick(room, &events, self.phase);
        match room.record(pose, &state) {
            Ok(_) => self.referee.recorded(host, pose),
            Err(refused) => self.referee.flag(Rule::Positions, refused),
        }
        for player in room.players() {
            for frame in player.played() {
                let delay =
                    self.referee.shown(host, player.slot(), player.id(), frame.tick, frame.pose);
                delay
                    .into_iter()
                    .filter(|_| self.is_measuring)
                    .for_each(|delay| self.delays.add(delay));
            }
        }
        world.flush(host);
    }

    fn inspect_rosters(&mut self) {
        let hosts = &self.world.hosts;
        // A later run under the same key takes the place of an earlier one.
        let latest: std::collections::BTreeMap<_, _> =
            hosts.iter().map(|host| (host.id, host)).collect();
        for (index, observer) in hosts.iter().enumerate().filter(|(_, host)| host.is_running()) {
            let gone_since = |id| {
                let host = latest.get(&id).filter(|host| host.is_gone())?;
                Some(host.since.max(host.last_heard).max(observer.since))
            };
            self.referee.roster(index, &observer.shared.peer().roster(), gone_since);
        }
    }

    fn strike(&mut self, fault: Fault) {
        let world = &mut self.world;
        let is_playing =
            |host: &usize| world.hosts[*host].is_running() && self.seats[*host].is_some();
        let mut victims: Vec<_> = (0..world.hosts.len()).filter(is_playing).collect();
        victims.shuffle(&mut world.rng);
        let Some(&victim) = victims.first() else {
            return;
        };
        let ids: Vec<_> = victims.iter().map(|&host| world.hosts[host].id).collect();
        tracing::debug!(micros = world.now, ?fault, ?ids, conditions = ?world.conditions);
        let left = self.faults_end - world.now;
        match fault {
            Fault::Pause(freeze, lasts) => world.pause(victim, lasts.min(left), freeze),
            Fault::CutOneLink { lasts } => {
                self.split(&ids[..1], &ids[1..ids.len().min(2)], true, lasts.min(left))
            }
            Fault::Split { share, both_ways, lasts } => {
                let (some, rest) = ids.split_at((ids.len() as f64 * share).ceil() as usize);
                self.split(some, rest, both_ways, lasts.min(left));
            }
            Fault::Replace { says_goodbye, same_key, after } => {
                self.replace(victim, says_goodbye, same_key, after.min(left))
            }
            Fault::KillVipInMidReap if victims.len() > 3 => {
                let vip = victims[1..].iter().min_by_key(|&&host| world.hosts[host].id);
                world.hosts[*vip.unwrap_or(&victim)].dies_in_mid_reap = true;
                self.replace(victim, false, false, 0);
                self.agenda.add(self.world.now + left.min(4 * SECOND), Step::Arrive(None));
            }
            Fault::KillVipInMidReap => {}
        }
    }

    fn split(&mut self, some: &[PlayerId], rest: &[PlayerId], both_ways: bool, lasts: Micros) {
        let mut cuts: Vec<_> =
            some.iter().flat_map(|&from| rest.iter().map(move |&to| (from, to))).collect();
        if both_ways {
            cuts.extend(cuts.clone().into_iter().map(|(from, to)| (to, from)));
        }
        cuts.iter().for_each(|&(from, to)| self.world.cut(from, to));
        self.agenda.add(self.world.now + lasts, Step::Heal(cuts));
    }

    fn replace(&mut self, host: usize, says_goodbye: bool, same_key: bool, after: Micros) {
        if !says_goodbye {
            self.world.crash(host);
        }
        self.world.hosts[host].set_clock(self.world.now);
        let identity =
            self.seats[host].take().map(|seat| Box::new(seat.identity)).filter(|_| same_key);
        self.world.flush(host);
        self.agenda.add(self.world.now + after, Step::Arrive(identity));
    }
}

/// Whether a player has had a working link to the observer, or each of them one to a third.
fn is_reachable(world: &World, observer: usize, id: PlayerId) -> bool {
    let Some((host, since)) = world.host_of(id).zip(world.now.checked_sub(WORKING)) else {
        return false;
    };
    let works = |a, b| world.has_worked_since([a, b], since);
    // A third that has never met one of them has no link to it, however clear the way is.
    let has_met = |a: usize, b| world.hosts[a].acquaintances.get(&b).is_some_and(|at| *at <= since);
    let through =
        |third| [host, observer].into_iter().all(|end| has_met(third, end) && works(third, end));
    let is_rejoining = world.hosts[host].shared.peer().has_untaken(&Event::Rejoined);
    !is_rejoining && (works(host, observer) || (0..world.hosts.len()).any(through))
}
