//! Picks the sections to run, or runs the one trial that this process was started for.

mod cgroup;
mod contenders;
mod crowd;
mod detour;
mod kernel;
mod line;
mod overload;
mod page;
mod plot;
mod sections;
mod shared;
mod spread;
mod table;
mod trace;
mod trail;
mod trial;
mod voice;
mod walk;
mod world;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::table::Filter;
use crate::Fallible;

/// Holds the job of a process that the benchmark has started.
const JOB: &str = "HOBNOB_BENCH_JOB";

#[derive(Serialize, Deserialize)]
enum Job {
    Trial(trial::Trial),
    Overload(overload::Overload),
    /// With the share of packets that are lost.
    Shared(shared::Part, f64),
    World(line::Line),
    Voice(voice::Part),
}

impl Job {
    /// Runs it in a process and a network namespace of its own.
    fn run_apart<T: DeserializeOwned>(&self) -> Fallible<T> {
        let output = std::process::Command::new("unshare")
            .args(["--net", "--map-root-user"])
            .arg(std::env::current_exe()?)
            .env(JOB, serde_json::to_string(self)?)
            .stderr(std::process::Stdio::inherit())
            .output()
            .map_err(|error| format!("can't run `unshare`, from util-linux: {error}"))?;
        Ok(serde_json::from_slice(&output.stdout).map_err(|_| "a trial failed; see above")?)
    }

    fn run_here(self) -> Fallible<String> {
        kernel::ip("link set lo up")?;
        Ok(match self {
            Self::Trial(trial) => serde_json::to_string(&trial.run()?)?,
            Self::Overload(overload) => serde_json::to_string(&overload.run()?)?,
            Self::World(line) => serde_json::to_string(&world::fetch(line)?)?,
            Self::Voice(part) => part.run()?,
            Self::Shared(part, loss) => serde_json::to_string(&part.run(loss)?)?,
        })
    }
}

pub fn main() -> Fallible {
    voice::Talker::play_if_asked()?;
    if let Ok(job) = std::env::var(JOB) {
        println!("{}", serde_json::from_str::<Job>(&job)?.run_here()?);
        // The players' threads need not be wound down one by one.
        std::process::exit(0);
    }
    let mut wanted: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let writes_page = wanted == ["page"];
    if writes_page && !cfg!(feature = "renet") {
        return Err("the page compares with renet, so add `--features renet`".into());
    }
    if wanted.is_empty() || writes_page {
        wanted.clear();
        for (name, _) in sections::USUAL {
            if !writes_page || page::shows(name)? {
                wanted.push(name.to_string());
            }
        }
    }
    let all = || sections::USUAL.iter().chain(sections::ON_REQUEST);
    let mut chosen = Vec::new();
    for (name, filter) in wanted.iter().map(|argument| Filter::parse(argument)) {
        let Some((_, section)) = all().find(|(known, _)| *known == name) else {
            let names = Vec::from_iter(all().map(|(name, _)| *name)).join(", ");
            return Err(format!("there is no section {name}; try {names}").into());
        };
        chosen.push((name, section, filter));
    }
    if !cfg!(feature = "renet") {
        println!("**RENET IS LEFT OUT.** To compare with it: `cargo bench --features renet`");
    }
    let mut tables = Vec::new();
    for (name, section, filter) in chosen {
        println!("\n## {name}\n");
        let (began, stolen) = (Instant::now(), kernel::stolen_time()?);
        section(&filter)?;
        tables.push((name, page::take_table()));
        let took = began.elapsed();
        let stolen_cores = (kernel::stolen_time()? - stolen).div_duration_f64(took);
        eprintln!("\n{name} took {} s, with {stolen_cores:.2} cores stolen", took.as_secs());
    }
    if writes_page { page::write(&tables) } else { Ok(()) }
}

/// A thread that panicked has said so already, and what it gathered is still worth having.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
