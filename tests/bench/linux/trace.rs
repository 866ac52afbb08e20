//! What real bots report with `--trace`, gathered from any number of processes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufRead;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use serde::Deserialize;

use super::locked;
use super::process::Process;
use crate::Fallible;

const POLL: Duration = Duration::from_millis(50);

/// The time, as events give it.
pub fn now_ms() -> i64 {
    UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}

pub fn sleep_until(at_ms: i64) {
    thread::sleep(Duration::from_millis(u64::try_from(at_ms - now_ms()).unwrap_or(0)));
}

/// A hash of a player's ID, as there are millions of lines to keep.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(u64);

impl Id {
    fn of(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// The fields that we read, of any event.
#[derive(Deserialize)]
struct Event<'a> {
    event: &'a str,
    t_ms: i64,
    me: &'a str,
    #[serde(default)]
    id: &'a str,
    #[serde(default)]
    tick: u32,
    #[serde(default)]
    why: Cow<'a, str>,
    #[serde(default)]
    addrs: Vec<String>,
}

/// Something that one player said of another.
#[derive(Clone, Copy)]
pub struct Report {
    pub at_ms: i64,
    pub by: Id,
    pub of: Id,
}

#[derive(Default)]
pub struct Trace {
    /// When each player recorded each tick.
    recorded: BTreeMap<(Id, u32), i64>,
    shown: Vec<(Report, u32)>,
    pub joined: Vec<Report>,
    pub left: Vec<Report>,
    pub flagged: Vec<(Report, String)>,
    /// Who has whom in its room now.
    pub pairs: BTreeSet<(Id, Id)>,
}

/// A frame that reached a screen.
pub struct Showing {
    pub report: Report,
    pub recorded_ms: i64,
}

impl Showing {
    pub fn delay_ms(&self) -> f64 {
        (self.report.at_ms - self.recorded_ms) as f64
    }
}

impl Trace {
    pub fn showings(&self) -> impl Iterator<Item = Showing> {
        self.shown.iter().filter_map(|&(report, tick)| {
            Some(Showing { report, recorded_ms: *self.recorded.get(&(report.of, tick))? })
        })
    }

    pub fn is_whole(&self, players: usize) -> bool {
        self.pairs.len() == players * (players - 1)
    }

    pub fn frames_recorded(&self, by: Id, span: &Range<i64>) -> usize {
        self.recorded.range((by, 0)..=(by, u32::MAX)).filter(|(_, at)| span.contains(at)).count()
    }

    fn add(&mut self, event: Event<'_>) {
        let report = Report { at_ms: event.t_ms, by: Id::of(event.me), of: Id::of(event.id) };
        match event.event {
            "moved" => drop(self.recorded.insert((report.by, event.tick), event.t_ms)),
            "shown" => self.shown.push((report, event.tick)),
            "flagged" => self.flagged.push((report, event.why.into_owned())),
            "joined" => {
                self.pairs.insert((report.by, report.of));
                self.joined.push(report);
            }
            "left" => {
                self.pairs.remove(&(report.by, report.of));
                self.left.push(report);
            }
            _ => {}
        }
    }
}

/// A process whose events go to a [`Tracer`], and its first player.
pub struct Bot {
    pub process: Process,
    pub id: Id,
    pub address: String,
    pub ready_ms: i64,
}

pub struct Tracer {
    trace: Arc<Mutex<Trace>>,
    /// Only frames whose tick is a multiple of this are kept.
    stride: u32,
}

impl Tracer {
    pub fn new(stride: u32) -> Self {
        Self { trace: Arc::default(), stride }
    }

    /// Returns once the process is listening. It must have been given `--trace`.
    pub fn follow(&self, mut process: Process) -> Fallible<Bot> {
        let (trace, stride, mut output) = (self.trace.clone(), self.stride, process.output()?);
        let (tell, ready) = mpsc::channel();
        thread::spawn(move || {
            let mut line = String::new();
            while output.read_line(&mut line).is_ok_and(|length| length > 0) {
                match serde_json::from_str::<Event<'_>>(&line) {
                    Ok(event) if event.event == "ready" => {
                        // Nobody waits for the players after the first.
                        drop(tell.send((Id::of(event.me), event.addrs, event.t_ms)));
                    }
                    Ok(event) if event.tick.is_multiple_of(stride) => locked(&trace).add(event),
                    _ => {}
                }
                line.clear();
            }
        });
        let (id, addresses, ready_ms) = ready.recv().map_err(|_| "a bot did not start")?;
        let address = addresses.into_iter().next().ok_or("a bot gave no address")?;
        Ok(Bot { process, id, address, ready_ms })
    }

    /// The bots block while this is held, so end them before a long look.
    pub fn trace(&self) -> MutexGuard<'_, Trace> {
        locked(&self.trace)
    }

    /// Waits until so many players all see each other, and returns whether they did in time.
    pub fn gather(&self, players: usize, patience: Duration) -> bool {
        let began = Instant::now();
        while !self.trace().is_whole(players) {
            if began.elapsed() > patience {
                return false;
            }
            thread::sleep(POLL);
        }
        true
    }
}
