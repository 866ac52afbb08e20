//! Picks the sections to run, or runs the one trial that this process was started for.

#[path = "../../abuse/mod.rs"]
mod abuse;
mod contenders;
mod headless;
mod kernel;
mod plot;
mod process;
mod sections;
mod siege;
mod trial;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Fallible;

/// Holds the job of a process that the benchmark has started.
const JOB: &str = "HOBNOB_BENCH_JOB";

#[derive(Serialize, Deserialize)]
enum Job {
    Trial(trial::Trial),
    Headless(headless::Watch),
    Siege(siege::Siege),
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
            Self::Headless(watch) => serde_json::to_string(&watch.run()?)?,
            Self::Siege(siege) => serde_json::to_string(&siege.run()?)?,
        })
    }
}

pub fn main() -> Fallible {
    if let Ok(job) = std::env::var(JOB) {
        println!("{}", serde_json::from_str::<Job>(&job)?.run_here()?);
        // The players' threads need not be wound down one by one.
        std::process::exit(0);
    }
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let names = sections::ALL.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(format!("there is no section {unknown}; try {}", names.join(", ")).into());
    }
    for (name, section) in sections::ALL {
        if wanted.iter().any(|wanted| wanted == name) || (wanted.is_empty() && name != "soak") {
            println!("\n## {name}\n");
            section()?;
        }
    }
    Ok(())
}
