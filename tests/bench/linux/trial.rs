//! One trial: a crowd of one system, with the same movement whichever it is, on real sockets.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use hobnob::session::VIEW;
use hobnob_net::{Pose, TICK};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::contenders::{Contender, System};
use super::line::Line;
use super::{detour, kernel};
use crate::Fallible;

/// Small enough for everyone to be in everyone's view.
pub const ONE_SPOT: [f32; 2] = [170.0, 170.0];
const SPEED: f32 = 3.0;
/// For each player already there: one machine makes both ends of every handshake.
const ARRIVAL_GAP: Duration = Duration::from_millis(8);
const MAX_GATHERING: Duration = Duration::from_secs(40);
/// Past stock gossipsub's first heartbeat, at 5 s, which forms its mesh.
const WARM_UP: Duration = Duration::from_secs(7);
/// Ten minutes, which is longer than any trial.
const MAX_TICKS: usize = 18_000;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Trial {
    pub system: System,
    pub players: usize,
    pub seconds: u64,
    /// Where they wander. With no room to, they stand still.
    pub area: [f32; 2],
    pub frames_per_buffer: Option<u8>,
    pub distance: Option<Line>,
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub all_see_all: bool,
    pub players_dropped: usize,
    /// For each player.
    pub upload_bytes_per_s: f64,
    /// An update is one frame shown to one player.
    pub bytes_per_update: f64,
    pub cpu_micros_per_update: f64,
    pub cores: f64,
    /// Of the frames of players in view; and of the ticks at which one had a frame to show.
    pub shown_share: f64,
    pub dry_share: f64,
    pub delay_p50_ms: f64,
    pub delay_p99_ms: f64,
}

/// What one player has been shown since the tally was last taken.
#[derive(Default)]
struct Tally {
    delays: Vec<Duration>,
    in_view: u64,
    skipped: u64,
    watched_ticks: u64,
    dry_ticks: u64,
    players_dropped: usize,
}

struct Seat {
    /// When each of its ticks was recorded.
    recorded: Vec<OnceLock<Instant>>,
    tally: Mutex<Tally>,
    players_seen: AtomicUsize,
}

impl Seat {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Trial {
    pub fn new(system: System, players: usize) -> Self {
        Self {
            system,
            players,
            seconds: 10,
            area: ONE_SPOT,
            frames_per_buffer: None,
            distance: None,
        }
    }

    pub fn run(self) -> Fallible<Figures> {
        let (interface, ip) = match self.distance {
            Some(distance) => {
                detour::impose(distance).map(|()| (detour::INTERFACE, detour::ADDRESS))?
            }
            None => ("lo", Ipv4Addr::LOCALHOST),
        };
        let seat = |_| Seat {
            recorded: vec![OnceLock::new(); MAX_TICKS],
            tally: Mutex::default(),
            players_seen: 0.into(),
        };
        let seats: Arc<[Seat]> = (0..self.players).map(seat).collect();
        // One machine can't make every handshake and carry a walking crowd as well.
        let has_gathered = Arc::new(AtomicBool::new(false));
        let mut addresses = Vec::new();
        for index in 0..self.players {
            let contender = self.system.join(
                index,
                self.players,
                ip,
                self.frames_per_buffer,
                &mut addresses,
            )?;
            let (seats, has_gathered) = (seats.clone(), has_gathered.clone());
            thread::spawn(move || self.play(index, contender, &seats, &has_gathered));
            // Real players' ticks are not in step.
            thread::sleep(ARRIVAL_GAP * index as u32 + TICK.mul_f64(index as f64 * 0.618 % 1.0));
        }
        let all_see_all =
            || seats.iter().all(|seat| seat.players_seen.load(Relaxed) == self.players - 1);
        let deadline = Instant::now() + MAX_GATHERING;
        while !all_see_all() && Instant::now() < deadline {
            thread::sleep(TICK);
        }
        has_gathered.store(true, Relaxed);
        thread::sleep(WARM_UP);

        let read = || {
            Fallible::Ok((
                Instant::now(),
                kernel::bytes_sent(interface)?,
                kernel::cpu_time(std::process::id())?,
            ))
        };
        let take =
            || seats.iter().map(|seat| std::mem::take(&mut *seat.tally())).collect::<Vec<_>>();
        let (_, before) = (take(), read()?);
        thread::sleep(Duration::from_secs(self.seconds));
        let (tallies, after) = (take(), read()?);

        let (seconds, bytes, cpu) = (
            (after.0 - before.0).as_secs_f64(),
            (after.1 - before.1) as f64,
            (after.2 - before.2).as_secs_f64(),
        );
        let sum = |count: fn(&Tally) -> u64| tallies.iter().map(count).sum::<u64>() as f64;
        let mut delays: Vec<_> = tallies.iter().flat_map(|tally| &tally.delays).collect();
        delays.sort();
        let percentile = |percent: usize| {
            delays.get(delays.len() * percent / 100).map_or(0.0, |delay| delay.as_secs_f64() * 1e3)
        };
        let updates = delays.len().max(1) as f64;
        Ok(Figures {
            all_see_all: all_see_all(),
            players_dropped: tallies.iter().map(|tally| tally.players_dropped).sum(),
            upload_bytes_per_s: bytes / seconds / self.players as f64,
            bytes_per_update: bytes / updates,
            cpu_micros_per_update: cpu * 1e6 / updates,
            cores: cpu / seconds,
            shown_share: sum(|tally| tally.in_view)
                / sum(|tally| tally.in_view + tally.skipped).max(1.0),
            dry_share: sum(|tally| tally.dry_ticks) / sum(|tally| tally.watched_ticks).max(1.0),
            delay_p50_ms: percentile(50),
            delay_p99_ms: percentile(99),
        })
    }

    fn play(
        self,
        me: usize,
        mut contender: Box<dyn Contender>,
        seats: &[Seat],
        has_gathered: &AtomicBool,
    ) {
        let mut path = Path::new(me as u64, self.area);
        // For each player: its last frame, and our own tick when that was shown.
        let mut last: Vec<Option<(u32, Pose, usize)>> = vec![None; seats.len()];
        let began = Instant::now();
        for (tick, recorded) in seats[me].recorded.iter().enumerate() {
            thread::sleep(began + TICK * tick as u32 - Instant::now());
            if has_gathered.load(Relaxed) {
                path.step();
            }
            let (now, own) = (*recorded.get_or_init(Instant::now), path.pose());
            let is_in_view = |pose: Pose| {
                own.x.abs_diff(pose.x) <= VIEW[0] / 2 && own.y.abs_diff(pose.y) <= VIEW[1] / 2
            };
            let mut tally = seats[me].tally();
            let dropped = contender.tick(own, &mut |(sender, frame, pose)| {
                tally
                    .delays
                    .extend(seats[sender].recorded[frame as usize].get().map(|then| now - *then));
                if let Some((before, ..)) =
                    last[sender].replace((frame, pose, tick)).filter(|_| is_in_view(pose))
                {
                    tally.in_view += 1;
                    tally.skipped += u64::from(frame.saturating_sub(before + 1));
                }
            });
            tally.players_dropped += dropped;
            for (_, _, shown_at) in last.iter().flatten().filter(|(_, pose, _)| is_in_view(*pose)) {
                tally.watched_ticks += 1;
                tally.dry_ticks += u64::from(*shown_at != tick);
            }
            seats[me].players_seen.store(last.iter().flatten().count(), Relaxed);
        }
    }
}

/// A seeded stroll: straight on, with a turn about once a second and at each wall.
struct Path {
    rng: StdRng,
    area: [f32; 2],
    position: [f32; 2],
    heading: u16,
}

impl Path {
    fn new(seed: u64, area: [f32; 2]) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        Self { area, position: area.map(|side| rng.random_range(0.0..=side)), heading: 0, rng }
    }

    fn step(&mut self) {
        let (sin, cos) = f32::from(self.heading).to_radians().sin_cos();
        let next = [self.position[0] + SPEED * cos, self.position[1] + SPEED * sin];
        self.position = [0, 1].map(|axis| next[axis].clamp(0.0, self.area[axis]));
        if self.area != [0.0; 2] && (self.position != next || self.rng.random_ratio(1, 30)) {
            self.heading = self.rng.random_range(0..360);
        }
    }

    fn pose(&self) -> Pose {
        Pose::at(self.position[0] as i32, self.position[1] as i32).facing(self.heading)
    }
}
