//! The figures of a run, taken while its faults last: delay, upload and dry ticks. Links are counted at its end.

use std::time::Duration;

use super::world::World;
use super::{Micros, SECOND};

/// A player that stays for less than this sends little but handshakes, and is left out.
const SHORT_VISIT: Micros = 5 * SECOND;

#[derive(Default)]
pub(super) struct Figures {
    /// While figures are being taken: since when, and each host's totals then.
    start: Option<(Micros, Vec<Totals>)>,
    delays: Delays,
    /// Bytes a second, for each player.
    uploads: Vec<f64>,
    links: Vec<usize>,
    shown: u64,
    dry: u64,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    uploaded: u64,
    shown: u64,
    dry: u64,
}

fn totals(world: &World) -> Vec<Totals> {
    let of_host = |host: usize| {
        let stats = world.hosts()[host].peer().stats();
        let uploaded = world.wires().uploaded(host);
        Totals { uploaded, shown: stats.frames_shown, dry: stats.dry_ticks }
    };
    (0..world.hosts().len()).map(of_host).collect()
}

impl Figures {
    pub fn start(&mut self, world: &World) {
        self.start = Some((world.now(), totals(world)));
    }

    pub fn add_delay(&mut self, delay: Micros) {
        if self.start.is_some() {
            self.delays.add(delay);
        }
    }

    pub fn stop(&mut self, world: &World) {
        let Some((began, before)) = self.start.take() else { return };
        for (index, (host, after)) in world.hosts().iter().zip(totals(world)).enumerate() {
            let before = before.get(index).copied().unwrap_or_default();
            let ended = if host.is_gone() { host.since() } else { world.now() };
            let present = ended.saturating_sub(host.started().max(began));
            if present >= (world.now() - began).min(SHORT_VISIT) {
                let bytes = after.uploaded - before.uploaded;
                self.uploads.push(bytes as f64 * SECOND as f64 / present as f64);
            }
            self.shown += after.shown - before.shown;
            self.dry += after.dry - before.dry;
        }
    }

    pub fn count_links(&mut self, world: &World) {
        self.links = world.link_counts();
    }

    pub fn links_mean(&self) -> f64 {
        self.links.iter().sum::<usize>() as f64 / self.links.len().max(1) as f64
    }

    pub fn links_max(&self) -> usize {
        self.links.iter().copied().max().unwrap_or(0)
    }

    pub fn delay(&self, percentile: u64) -> Duration {
        self.delays.percentile(percentile)
    }

    pub fn upload_mean(&self) -> f64 {
        self.uploads.iter().fold(0.0, |sum, upload| sum + upload) / self.uploads.len().max(1) as f64
    }

    pub fn upload_max(&self) -> f64 {
        self.uploads.iter().copied().fold(0.0, f64::max)
    }

    pub fn dry_share(&self) -> f64 {
        self.dry as f64 / (self.shown + self.dry).max(1) as f64
    }
}

/// How many delays there were of each whole number of milliseconds, up to ten seconds.
struct Delays(Vec<u64>);

impl Default for Delays {
    fn default() -> Self {
        Self(vec![0; 10_001])
    }
}

impl Delays {
    fn add(&mut self, delay: Micros) {
        let last = self.0.len() - 1;
        self.0[(delay as usize / 1000).min(last)] += 1;
    }

    fn percentile(&self, percent: u64) -> Duration {
        let wanted = (self.0.iter().sum::<u64>() * percent).div_ceil(100);
        let mut seen = 0;
        let millis = self.0.iter().position(|count| {
            seen += count;
            seen >= wanted
        });
        Duration::from_millis(millis.unwrap_or(0) as u64)
    }
}
