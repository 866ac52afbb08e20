//! One `hobnob bot`, watched from outside, in a room of other bots that may come and go.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::kernel;
use super::process::Process;
use crate::Fallible;

const GATHERING: Duration = Duration::from_secs(25);
/// Churn replaces one visitor this often.
const VISIT_PERIOD: Duration = Duration::from_secs(2);
const VISITORS: usize = 3;
const SAMPLES: u32 = 6;

#[derive(Serialize, Deserialize)]
pub struct Watch {
    pub players: usize,
    pub seconds: u64,
    pub churn: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Usage {
    pub core_share: f64,
    /// At the start, and at the end of each sixth of the time.
    pub megabytes: Vec<f64>,
    pub visits: usize,
    /// By its own summary, at the end.
    pub head_count: usize,
}

impl Watch {
    pub fn run(&self) -> Fallible<Usage> {
        // What churn costs does not depend on movement, and half an hour is long to hog a machine.
        let walk = if self.churn { "still" } else { "dance" };
        let span = Duration::from_secs(self.seconds);
        let lifetime = (GATHERING + span + 2 * VISIT_PERIOD).as_secs().to_string();
        let mut watched = Process::bot(walk, &["--events", "--seconds", &lifetime])?;
        let (address, events) = watched.ready()?;
        let address = &address;
        let visit = || Process::bot(walk, &["--peer", address]);
        let mut visitors = (0..VISITORS).map(|_| visit()).collect::<Fallible<Vec<_>>>()?;
        let _crowd = Process::bot(
            walk,
            &["--peer", address, "--count", &(self.players - 1 - VISITORS).to_string()],
        )?;
        sleep(GATHERING);

        let process = watched.id();
        let (began, cpu) = (Instant::now(), kernel::cpu_time(process)?);
        let (mut megabytes, mut visits) = (vec![kernel::resident_megabytes(process)?], 0);
        for sample in 1..=SAMPLES {
            while began.elapsed() < span * sample / SAMPLES {
                sleep(VISIT_PERIOD);
                if self.churn {
                    visitors[visits % VISITORS] = visit()?;
                    visits += 1;
                }
            }
            megabytes.push(kernel::resident_megabytes(process)?);
        }
        let core_share = (kernel::cpu_time(process)? - cpu).div_duration_f64(began.elapsed());
        let summary = events.iter().last().ok_or("no summary")?;
        let head_count = summary["players"].as_array().map_or(0, Vec::len);
        Ok(Usage { core_share, megabytes, visits, head_count })
    }
}
