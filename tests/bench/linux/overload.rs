//! Real bots in one process that runs short of CPU, and then gets it back.

use std::ops::Range;
use std::time::Duration;

use hobnob_net::TICK;
use serde::{Deserialize, Serialize};

use super::cgroup::Cgroup;
use super::kernel;
use super::process::Process;
use super::spread::{Spread, as_ms};
use super::trace::{Tracer, now_ms, sleep_until};
use crate::Fallible;

/// What the process has before the squeeze, and after it.
const CORES: f64 = 2.0;
const MAX_GATHERING: Duration = Duration::from_secs(90);
/// The first half of it is for the crowd to set off, and the second gives the normal delay.
const CALM_MS: i64 = 10_000;
const SQUEEZE_MS: i64 = 15_000;
pub const RELIEF_SECONDS: i64 = 20;
/// The room has mended when it has been whole, and at its normal delay, for this many seconds.
const STEADY_SECONDS: usize = 3;
const TOLERANCE_TICKS: f64 = 2.0;
/// One frame in so many is kept. It has no factor in common with the size of a buffer.
const STRIDE: u32 = 5;

#[derive(Serialize, Deserialize)]
pub struct Overload {
    pub players: usize,
    pub squeezed_cores: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Squeezed {
    pub gathered_ms: Option<f64>,
    /// Before the squeeze, and during it.
    pub cores: [f64; 2],
    pub delays: [Spread; 2],
    /// How often one player dropped another before the squeeze, and from then on.
    pub drops: [usize; 2],
    /// From the relief, in whole seconds.
    pub mended_ms: Option<f64>,
}

impl Overload {
    pub fn run(self) -> Fallible<Squeezed> {
        let (group, tracer) = (Cgroup::new()?, Tracer::new(STRIDE));
        group.limit(CORES)?;
        let count = self.players.to_string();
        let bots = tracer.follow(Process::bot("wander", &["--trace", "--count", &count])?)?;
        let process = bots.process.id();
        group.add(process)?;
        let has_gathered = tracer.gather(self.players, MAX_GATHERING);
        let gathered_ms = has_gathered.then_some((now_ms() - bots.ready_ms) as f64);

        let watch = |millis: i64| {
            let (began, cpu) = (now_ms(), kernel::cpu_time(process)?);
            sleep_until(began + millis);
            let cores = as_ms(kernel::cpu_time(process)? - cpu) / (now_ms() - began) as f64;
            Fallible::Ok((began..now_ms(), cores))
        };
        sleep_until(now_ms() + CALM_MS / 2);
        let (calm, calm_cores) = watch(CALM_MS / 2)?;
        group.limit(self.squeezed_cores)?;
        let (squeeze, squeezed_cores) = watch(SQUEEZE_MS)?;
        group.limit(CORES)?;
        let was_whole = Vec::from_iter((1..=RELIEF_SECONDS).map(|second| {
            sleep_until(squeeze.end + second * 1000);
            tracer.trace().is_whole(self.players)
        }));
        drop(bots);

        let trace = tracer.trace();
        let showings = Vec::from_iter(trace.showings().map(|it| (it.report.at_ms, it.delay_ms())));
        let delay_in = |span: Range<i64>| {
            Spread::of(showings.iter().filter(|(at, _)| span.contains(at)).map(|(_, delay)| *delay))
        };
        let delays = [calm, squeeze.clone()].map(delay_in);
        let normal = delays[0].median().ok_or("no frame was shown before the squeeze")?;
        let is_well =
            Vec::from_iter((squeeze.end..).step_by(1000).zip(was_whole).map(|(from, whole)| {
                let delay = delay_in(from..from + 1000).median();
                whole && delay.is_some_and(|delay| delay <= normal + as_ms(TICK) * TOLERANCE_TICKS)
            }));
        let mended = is_well.windows(STEADY_SECONDS).position(|run| run.iter().all(|well| *well));
        let early_drops = trace.left.iter().filter(|it| it.at_ms < squeeze.start).count();
        Ok(Squeezed {
            gathered_ms,
            cores: [calm_cores, squeezed_cores],
            delays,
            drops: [early_drops, trace.left.len() - early_drops],
            mended_ms: mended.map(|second| (second + 1) as f64 * 1e3),
        })
    }
}
