//! Players of one system on real sockets, each with a game loop on a thread of its own, and a tally
//! of what each is shown.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use hobnob::session::VIEW;
use hobnob_net::{Pose, TICK};
use serde::{Deserialize, Serialize};

use super::contenders::{Contender, Played, System};
use super::detour::Detour;
use super::kernel;
use super::line::Line;
use super::locked;
use super::spread::as_ms;
use super::trail::Trail;
use super::walk::Walk;
use crate::Fallible;

/// Small enough for everyone to be in everyone's view.
const ONE_SPOT: [f32; 2] = [170.0, 170.0];
/// For each player already there: one machine makes both ends of every handshake.
const ARRIVAL_GAP: Duration = Duration::from_millis(8);
/// A game loop that starts this late has lost so many ticks that it takes its beat from the start.
const FIRST_TICK_AFTER: u32 = 10;
const MAX_GATHERING: Duration = Duration::from_secs(40);
/// For playback to measure the line.
const WARM_UP: Duration = Duration::from_secs(4);
/// Past stock gossipsub's first heartbeat, at 5 s, which forms its mesh.
const GOSSIP_WARM_UP: Duration = Duration::from_secs(7);
/// A screen of about 60 Hz that is not in step with the ticks, so that it samples all of a tick.
const DISPLAY_PERIOD: Duration = Duration::from_millis(17);
/// gossipsub's timers have one thread in a process, so here all the players share it.
const SHARED_THREAD: &str = "futures-timer";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Setting {
    pub system: System,
    pub players: usize,
    /// Where they wander.
    pub area: [f32; 2],
    /// Without one they are on loopback, for measuring CPU, and so nothing is drawn.
    pub line: Option<Line>,
}

impl Setting {
    pub fn new(system: System, players: usize) -> Self {
        Self { system, players, area: ONE_SPOT, line: None }
    }

    pub fn over(self, line: Line) -> Self {
        Self { line: Some(line), ..self }
    }
}

/// What one player has been shown since the tally was last taken.
#[derive(Default)]
pub struct Tally {
    /// One for each update, which is a frame that was shown.
    pub delays_ms: Vec<f64>,
    pub drawn_delays_ms: Vec<f64>,
    /// Frames of players in view that were shown, and that were passed over.
    pub in_view: u64,
    pub skipped: u64,
    pub watched_ticks: u64,
    pub dry_ticks: u64,
    pub players_dropped: usize,
}

struct Seat {
    is_walking: AtomicBool,
    trail: Trail,
    tally: Mutex<Tally>,
    players_seen: AtomicUsize,
}

pub struct Crowd {
    seats: Arc<[Seat]>,
    /// By player.
    threads: Vec<Vec<u32>>,
    pub detour: Option<Detour>,
}

impl Crowd {
    /// Returns when all have met, or had their time to, and have warmed up.
    pub fn gather(setting: Setting) -> Fallible<Self> {
        let Setting { system, players, line, .. } = setting;
        // They meet without loss, as stock libp2p doesn't try a failed dial again.
        let lossless = line.map(|line| Line { loss: 0.0, burst_ms: None, ..line });
        let detour = lossless.map(|line| Detour::new(players, line)).transpose()?;
        let ips = detour.as_ref().map_or(vec![Ipv4Addr::LOCALHOST; players], |it| it.ips.clone());
        let seat = |_| Seat {
            is_walking: false.into(),
            trail: Trail::new(),
            tally: Mutex::default(),
            players_seen: 0.into(),
        };
        let mut crowd =
            Self { seats: (0..players).map(seat).collect(), threads: Vec::new(), detour };
        let (began, mut addresses) = (Instant::now(), Vec::new());
        for me in 0..players {
            let older = kernel::threads()?;
            let contender = system.join(me, &ips, &mut addresses)?;
            let (seats, last) = (crowd.seats.clone(), vec![None; players]);
            // Real players' ticks are not in step. These are out of step alike for every system.
            let ticks = began.elapsed().div_duration_f64(TICK).ceil() + me as f64 * 0.618 % 1.0;
            let start = began + TICK.mul_f64(ticks) + TICK * FIRST_TICK_AFTER;
            thread::spawn(move || {
                thread::sleep(start - Instant::now());
                let Err(error) = GameLoop { me, contender, seats, last }.run(setting);
                eprintln!("player {me} of {} failed: {error}", system.name());
                std::process::exit(1);
            });
            crowd.threads.push(
                kernel::threads()?.into_keys().filter(|id| !older.contains_key(id)).collect(),
            );
            if matches!(system, System::Hobnob | System::StockGossipsub) {
                thread::sleep(ARRIVAL_GAP * me as u32);
            }
        }
        let deadline = Instant::now() + MAX_GATHERING;
        while !crowd.all_see_all() && Instant::now() < deadline {
            thread::sleep(TICK);
        }
        // One machine can't make every handshake and carry a walking crowd as well.
        for (player, seat) in crowd.seats.iter().enumerate() {
            seat.is_walking.store(true, Relaxed);
            crowd.detour.iter().for_each(|detour| detour.set_line(player, line));
        }
        thread::sleep(if system == System::StockGossipsub { GOSSIP_WARM_UP } else { WARM_UP });
        crowd.take_tallies();
        Ok(crowd)
    }

    pub fn all_see_all(&self) -> bool {
        self.seats.iter().all(|seat| seat.players_seen.load(Relaxed) == self.seats.len() - 1)
    }

    /// By player, in seconds.
    pub fn cpu_times(&self) -> Fallible<Vec<f64>> {
        let mut all = kernel::threads()?;
        let shared = all.extract_if(.., |_, thread| thread.name == SHARED_THREAD);
        let share = shared.map(|(_, it)| it.cpu_time).sum::<Duration>() / self.seats.len() as u32;
        let sum = |own: &Vec<u32>| {
            let own = own.iter().filter_map(|id| Some(all.get(id)?.cpu_time));
            (own.sum::<Duration>() + share).as_secs_f64()
        };
        Ok(self.threads.iter().map(sum).collect())
    }

    /// By player.
    pub fn take_tallies(&self) -> Vec<Tally> {
        self.seats.iter().map(|seat| std::mem::take(&mut *locked(&seat.tally))).collect()
    }
}

struct GameLoop {
    me: usize,
    contender: Box<dyn Contender>,
    seats: Arc<[Seat]>,
    /// By player.
    last: Vec<Option<LastShown>>,
}

#[derive(Clone, Copy)]
struct LastShown {
    tick: u32,
    pose: Pose,
    at: Instant,
}

impl GameLoop {
    fn run(mut self, setting: Setting) -> Fallible<std::convert::Infallible> {
        let (mut walk, mut next_draw) = (Walk::new(self.me as u64, setting.area), Instant::now());
        loop {
            self.contender.wait_for_tick();
            if self.seats[self.me].is_walking.load(Relaxed) {
                walk.step();
            }
            let (now, pose) = (Instant::now(), walk.pose());
            let played = self.contender.tick(pose)?;
            self.count(now, pose, &played);

            let left = TICK.mul_f32((1.0 - self.contender.tick_fraction()).max(0.0));
            let next_tick = Instant::now() + left;
            while setting.line.is_some() && next_draw < next_tick {
                if next_draw >= now {
                    thread::sleep(next_draw - Instant::now());
                    self.draw();
                }
                next_draw += DISPLAY_PERIOD;
            }
        }
    }

    fn count(&mut self, now: Instant, own: Pose, played: &Played) {
        let is_in_view = |pose: Pose| {
            own.x.abs_diff(pose.x) <= VIEW[0] / 2 && own.y.abs_diff(pose.y) <= VIEW[1] / 2
        };
        let seat = &self.seats[self.me];
        seat.trail.add(played.tick, now, own);
        let mut tally = locked(&seat.tally);
        tally.players_dropped += played.players_dropped;
        for &(sender, tick, pose) in &played.frames {
            let before = self.last[sender].replace(LastShown { tick, pose, at: now });
            if let Some((recorded, _)) = self.seats[sender].trail.get(tick) {
                tally.delays_ms.push(as_ms(now - recorded));
            }
            if let Some(before) = before.filter(|_| is_in_view(pose)) {
                tally.in_view += 1;
                tally.skipped += u64::from(tick.saturating_sub(before.tick + 1));
            }
        }
        for last in self.last.iter().flatten().filter(|last| is_in_view(last.pose)) {
            tally.watched_ticks += 1;
            tally.dry_ticks += u64::from(last.at != now);
        }
        seat.players_seen.store(self.last.iter().flatten().count(), Relaxed);
    }

    /// Notes how long ago each player really was where a window would draw it now.
    fn draw(&mut self) {
        let (drawn, now) = (self.contender.drawn(), Instant::now());
        let delays = drawn.into_iter().filter_map(|(sender, point)| {
            Some(as_ms(now - self.seats[sender].trail.passed(point, self.last[sender]?.tick)?))
        });
        locked(&self.seats[self.me].tally).drawn_delays_ms.extend(delays);
    }
}
