//! Plays a scenario out: ticks the bots, deals the faults, and shows everything to the referee.

use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::agenda::Agenda;
use super::bot::{Bot, Phase};
use super::faults::{Fault, Plan};
use super::figures::Figures;
use super::network::{Conditions, Direction, Resources};
use super::referee::{Act, Referee};
use super::report::{Outcome, Report};
#[cfg(test)]
use super::tampering::{At, Tampering};
use super::walker::Walker;
use super::world::World;
use super::{Micros, SECOND};
use crate::{Config, Identity, PlayerId, Room, TICK};

/// Players start this far apart, all within [`ARRIVAL_SPAN`].
const ARRIVAL_GAP: Micros = 50_000;
const ARRIVAL_SPAN: Micros = 5 * SECOND;
/// Figures are taken once everyone has met, and playback and interest have found their level.
const MAX_GATHERING: Micros = 60 * SECOND;
const WARM_UP: Micros = 4 * SECOND;
/// Time to redial at the slowest, and for an outvoted clock to give in.
const CALM: Micros = 16 * SECOND;
/// Time for the last change to reach everyone.
const REST: Micros = 4 * SECOND;
/// A minute more than a player that has gone is remembered.
const FORGETTING: Micros = 11 * 60 * SECOND;
/// What the walkers see; the same as in the town.
const VIEW: [u32; 2] = [560, 350];

/// A scenario with nothing left open.
pub(super) struct Setup {
    pub seed: u64,
    pub peers: usize,
    pub conditions: Conditions,
    pub resources: Resources,
    pub most_drift_ppm: i64,
    pub frames_per_buffer: Option<u8>,
    /// Whether the faults wait until all have met.
    pub gathers_first: bool,
    /// How long the faults last.
    pub span: Micros,
    pub plan: Plan,
    pub has_faults: bool,
}

enum Step {
    Tick(usize),
    Arrive(Option<Box<Identity>>),
    Strike(Fault),
    Heal(Vec<Direction>),
}

struct Seat<B: Bot> {
    bot: B,
    room: Room<B::State>,
    identity: Identity,
}

pub(super) struct Run<B: Bot, F> {
    setup: Setup,
    make_bot: F,
    /// Only walkers say what they have done.
    take_acts: fn(&mut B) -> Vec<Act>,
    rng: StdRng,
    world: World,
    referee: Referee,
    figures: Figures,
    agenda: Agenda<Step>,
    /// By host; `None` once it has gone.
    seats: Vec<Option<Seat<B>>>,
    phase: Phase,
    /// Until when faults may last.
    faults_end: Micros,
}

impl<F: FnMut(u64) -> Walker> Run<Walker, F> {
    #[cfg(test)]
    pub fn tampered(mut self, tampering: Tampering) -> Self {
        self.world.tampering = tampering;
        self
    }

    pub fn play_walkers(mut self, progress: impl FnMut(Duration)) -> Report {
        self.take_acts = Walker::take_acts;
        self.play(progress);
        let simulated = self.world.now();
        self.referee.expect_acts(&self.world);
        // The player that has seen the most is left alone, with nothing but its timers.
        if let Some(oldest) = self.world.hosts().iter().position(|host| host.is_running()) {
            (oldest + 1..self.seats.len()).for_each(|host| self.world.crash(host));
            self.world.advance_to(simulated + FORGETTING);
            self.referee.left_alone(&self.world, oldest);
        }
        self.report(simulated)
    }
}

impl<B: Bot, F: FnMut(u64) -> B> Run<B, F> {
    pub fn new(setup: Setup, make_bot: F) -> Self {
        let mut rng = StdRng::seed_from_u64(setup.seed);
        let mut agenda = Agenda::default();
        let gap = ARRIVAL_GAP.min(ARRIVAL_SPAN / setup.peers as Micros);
        for index in 0..setup.peers as Micros {
            agenda.add(index * gap + rng.random_range(0..=gap), Step::Arrive(None));
        }
        tracing::debug!(setup.peers, ?setup.conditions, ?setup.resources, "a run begins");
        Self {
            world: World::new(rng.random(), setup.conditions, setup.resources),
            setup,
            make_bot,
            take_acts: |_| Vec::new(),
            rng,
            referee: Referee::default(),
            figures: Figures::default(),
            agenda,
            seats: Vec::new(),
            phase: Phase::Faults,
            faults_end: 0,
        }
    }

    pub fn play_bots(mut self) -> Outcome<B> {
        self.play(|_| {});
        let report = self.report(self.world.now());
        let survivors = self.seats.into_iter().flatten().map(|seat| (seat.bot, seat.room));
        Outcome { report, survivors: survivors.collect() }
    }

    fn play(&mut self, mut progress: impl FnMut(Duration)) {
        if self.setup.gathers_first {
            while self.world.now() < MAX_GATHERING && !self.has_gathered() {
                self.pass(SECOND, &mut progress);
            }
            if !self.has_gathered() {
                self.referee.never_gathered(&self.world);
            }
            self.pass(WARM_UP, &mut progress);
        }
        self.faults_end = self.world.now() + self.setup.span;
        for &(after, fault) in self.setup.plan.faults() {
            self.agenda.add(self.world.now() + after, Step::Strike(fault));
        }
        self.figures.start(&self.world);
        self.pass(self.setup.span, &mut progress);
        self.figures.stop(&self.world);

        let Conditions { link, .. } = self.setup.conditions;
        let calm = Conditions { link: link.loss(0.0), disorder: 0.0, ..self.setup.conditions };
        self.world.wires_mut().paths.set_all(calm);
        (0..self.seats.len()).for_each(|host| self.world.set_dies_in_mid_reap(host, false));
        self.phase = Phase::Calm;
        self.pass(if self.setup.has_faults { CALM } else { 0 }, &mut progress);
        self.phase = Phase::Rest;
        self.pass(REST, &mut progress);
        self.figures.count_links(&self.world);

        self.world.set_clocks();
        let seats = self.seats.iter().enumerate();
        let rooms: Vec<_> =
            seats.filter_map(|(host, seat)| Some((host, &seat.as_ref()?.room))).collect();
        self.referee.settled(&self.world, &rooms, self.world.now() - REST);
    }

    fn report(&self, simulated: Micros) -> Report {
        let violations = self.referee.violations().to_vec();
        let (drops, false_reaps) = self.referee.drops();
        Report {
            peers: self.setup.peers,
            ok: violations.is_empty(),
            violations,
            digest: self.world.digest.0,
            false_reaps,
            drops,
            delay_p50: self.figures.delay(50),
            delay_p99: self.figures.delay(99),
            upload_mean: self.figures.upload_mean(),
            upload_max: self.figures.upload_max(),
            links_mean: self.figures.links_mean(),
            links_max: self.figures.links_max(),
            dry_share: self.figures.dry_share(),
            simulated: Duration::from_micros(simulated),
        }
    }

    fn has_gathered(&self) -> bool {
        let peers = self.setup.peers;
        self.seats.len() == peers
            && self.world.hosts().iter().all(|host| host.peer().head_count() == peers)
    }

    fn pass(&mut self, span: Micros, progress: &mut impl FnMut(Duration)) {
        for _ in 0..span / SECOND {
            let until = self.world.now() + SECOND;
            while let Some((at, step)) = self.agenda.pop_until(until) {
                self.world.advance_to(at);
                match step {
                    Step::Tick(host) => self.tick(host),
                    Step::Arrive(identity) => self.arrive(identity.map(|kept| *kept)),
                    Step::Strike(fault) => self.strike(fault),
                    Step::Heal(cuts) => cuts.into_iter().for_each(|cut| self.world.heal(cut)),
                }
            }
            self.world.advance_to(until);
            self.referee.inspect_rosters(&self.world);
            progress(Duration::from_micros(until));
        }
    }

    fn arrive(&mut self, identity: Option<Identity>) {
        // A program starts again only once it has ended, even if it had messages left to see out.
        if let Some(earlier) = identity.as_ref().and_then(|kept| self.world.host_of(kept.id())) {
            self.world.crash(earlier);
        }
        let identity = identity.unwrap_or_else(|| Identity::from_seed(self.rng.random()));
        let drift = self.rng.random_range(-self.setup.most_drift_ppm..=self.setup.most_drift_ppm);
        let bot = (self.make_bot)(self.rng.random());
        let mut config = Config::new("sim").identity(identity.clone()).view(VIEW[0], VIEW[1]);
        if let Some(frames) = self.setup.frames_per_buffer {
            config = config.frames_per_buffer(frames);
        }
        let room = self.world.add_host(&config, drift);
        self.referee.add_host(&self.world);
        self.agenda.add(self.world.now(), Step::Tick(self.seats.len()));
        self.seats.push(Some(Seat { bot, room, identity }));
    }

    fn tick(&mut self, host: usize) {
        let (now, world) = (self.world.now(), &mut self.world);
        // A VIP is replaced only once it has died, or the room would outgrow its cores and its lines.
        if world.hosts()[host].is_gone()
            && self.seats[host].take().is_some()
            && world.dies_in_mid_reap(host)
        {
            self.agenda.add(now, Step::Arrive(None));
        }
        let Some(Seat { bot, room, .. }) = &mut self.seats[host] else { return };
        self.agenda.add(now + world.hosts()[host].real_span(TICK), Step::Tick(host));
        if !world.hosts()[host].is_running() {
            return;
        }
        world.set_clock(host);
        let events = room.events();
        #[cfg(test)]
        let events = world.tampering.give(At { host, now }, events);
        for event in &events {
            tracing::debug!(micros = now, host, id = %room.me(), ?event);
            world.digest.add(&[now, host as u64], format!("{event:?}").as_bytes());
        }
        self.referee.ticked(world, host, &events, room.now());
        let (pose, state) = bot.tick(room, &events, self.phase);
        for act in (self.take_acts)(bot) {
            self.referee.acted(world, host, act);
        }
        self.referee.recorded(world, host, room.record(pose, &state).map(|_| pose));
        for player in room.players() {
            for frame in player.played() {
                let delay = self.referee.shown(world, host, player, frame);
                delay.into_iter().for_each(|delay| self.figures.add_delay(delay));
            }
        }
        world.flush(host);
    }

    fn strike(&mut self, fault: Fault) {
        let world = &mut self.world;
        let is_playing =
            |host: &usize| world.hosts()[*host].is_running() && self.seats[*host].is_some();
        let mut victims: Vec<_> = (0..self.seats.len()).filter(is_playing).collect();
        victims.shuffle(&mut self.rng);
        let ids: Vec<_> = victims.iter().map(|&host| world.hosts()[host].id()).collect();
        tracing::debug!(micros = world.now(), ?fault, ?victims);
        let (now, left) = (world.now(), self.faults_end - world.now());
        match (fault, victims.first().copied()) {
            (Fault::Crash { player }, _) if player < self.seats.len() => world.crash(player),
            (Fault::Pause(freeze, lasts), Some(victim)) => {
                world.pause(victim, lasts.min(left), freeze);
            }
            (Fault::Shortage(scarce, lasts), Some(victim)) => {
                world.wires_mut().set_shortage(victim, scarce, now + lasts.min(left));
            }
            (Fault::CutOneLink { lasts }, _) if ids.len() > 1 => {
                self.split(&ids[..1], &ids[1..2], true, lasts.min(left));
            }
            (Fault::Split { share, both_ways, lasts }, _) => {
                let (some, rest) = ids.split_at((ids.len() as f64 * share).ceil() as usize);
                self.split(some, rest, both_ways, lasts.min(left));
            }
            (Fault::Replace { says_goodbye, same_key, after }, Some(victim)) => {
                self.replace(victim, says_goodbye, same_key, after.min(left));
            }
            (Fault::FormApart { count, lasts }, _) if victims.len() > count => {
                let newcomers =
                    Vec::from_iter((0..count).map(|_| Identity::from_seed(self.rng.random())));
                let rest = Vec::from_iter(self.seats.iter().flatten().map(|seat| seat.room.me()));
                self.split(
                    &Vec::from_iter(newcomers.iter().map(Identity::id)),
                    &rest,
                    true,
                    lasts.min(left),
                );
                for (victim, newcomer) in victims.into_iter().zip(newcomers) {
                    self.remove(victim, true);
                    self.agenda.add(now, Step::Arrive(Some(newcomer.into())));
                }
            }
            (Fault::KillVipInMidReap, Some(victim)) if victims.len() > 3 => {
                let vip = victims[1..].iter().min_by_key(|&&host| world.hosts()[host].id());
                world.set_dies_in_mid_reap(*vip.unwrap_or(&victim), true);
                self.replace(victim, false, false, 0);
            }
            _ => tracing::debug!("there is nobody for it to strike"),
        }
    }

    fn split(&mut self, some: &[PlayerId], rest: &[PlayerId], both_ways: bool, lasts: Micros) {
        let mut cuts: Vec<_> =
            some.iter().flat_map(|&from| rest.iter().map(move |&to| [from, to])).collect();
        if both_ways {
            cuts.extend(cuts.clone().into_iter().map(|[from, to]| [to, from]));
        }
        cuts.iter().for_each(|&cut| self.world.wires_mut().paths.cut(cut));
        self.agenda.add(self.world.now() + lasts, Step::Heal(cuts));
    }

    fn replace(&mut self, host: usize, says_goodbye: bool, same_key: bool, after: Micros) {
        let identity = self.remove(host, says_goodbye).filter(|_| same_key);
        self.agenda.add(self.world.now() + after, Step::Arrive(identity));
    }

    fn remove(&mut self, host: usize, says_goodbye: bool) -> Option<Box<Identity>> {
        if !says_goodbye {
            self.world.crash(host);
        }
        self.world.set_clock(host);
        let identity = self.seats[host].take().map(|seat| Box::new(seat.identity));
        self.world.flush(host);
        identity
    }
}
