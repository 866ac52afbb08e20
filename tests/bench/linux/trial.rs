//! One trial: what a walking crowd costs, and how well its players see each other.

use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::crowd::{Crowd, Setting, Tally};
use super::detour::Detour;
use super::spread::Spread;
use super::{detour, kernel};
use crate::Fallible;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Trial {
    pub setting: Setting,
    pub seconds: u64,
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
    /// The most of any one player. Its upload is known only on a line.
    pub busiest_cores: f64,
    pub busiest_bytes_per_s: f64,
    /// Of the frames of players in view; and of the ticks at which one had a frame to show.
    pub shown_share: f64,
    pub dry_share: f64,
    /// To the tick that showed a frame, and to the position that a window would draw.
    pub delay: Spread,
    pub drawn_delay: Spread,
}

impl Trial {
    pub fn run(self) -> Fallible<Figures> {
        let crowd = Crowd::gather(self.setting)?;
        let interface = if crowd.detour.is_some() { detour::INTERFACE } else { "lo" };
        let read = || {
            let cpu = kernel::cpu_time(std::process::id())?;
            let uploads = crowd.detour.iter().flat_map(Detour::bytes_sent).map(|it| it as f64);
            let each = [crowd.cpu_times()?, uploads.collect()];
            Fallible::Ok((Instant::now(), kernel::bytes_sent(interface)?, cpu, each))
        };
        let before = read()?;
        thread::sleep(Duration::from_secs(self.seconds));
        let (tallies, after) = (crowd.take_tallies(), read()?);

        let (seconds, bytes, cpu) = (
            (after.0 - before.0).as_secs_f64(),
            (after.1 - before.1) as f64,
            (after.2 - before.2).as_secs_f64(),
        );
        let [busiest_cores, busiest_bytes_per_s] = [0, 1].map(|cost| {
            let each = after.3[cost].iter().zip(&before.3[cost]);
            each.map(|(after, before)| (after - before) / seconds).fold(0.0, f64::max)
        });
        let sum = |count: fn(&Tally) -> u64| tallies.iter().map(count).sum::<u64>() as f64;
        let updates = sum(|tally| tally.delays_ms.len() as u64).max(1.0);
        Ok(Figures {
            all_see_all: crowd.all_see_all(),
            players_dropped: tallies.iter().map(|tally| tally.players_dropped).sum(),
            upload_bytes_per_s: bytes / seconds / self.setting.players as f64,
            bytes_per_update: bytes / updates,
            cpu_micros_per_update: cpu * 1e6 / updates,
            cores: cpu / seconds,
            busiest_cores,
            busiest_bytes_per_s,
            shown_share: sum(|tally| tally.in_view)
                / sum(|tally| tally.in_view + tally.skipped).max(1.0),
            dry_share: sum(|tally| tally.dry_ticks) / sum(|tally| tally.watched_ticks).max(1.0),
            delay: Spread::of(tallies.iter().flat_map(|it| &it.delays_ms).copied()),
            drawn_delay: Spread::of(tallies.iter().flat_map(|it| &it.drawn_delays_ms).copied()),
        })
    }
}
