//! `hobnob sim`: the real protocol on a virtual network, judged.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use hobnob_net::sim::{Report, Scenario};
use serde_json::json;

use super::Failure;
use crate::events::note;

/// How often a long run says that it is still going.
const PROGRESS_PERIOD: Duration = Duration::from_secs(5);

// Each is past anything worth simulating, and there to catch a slip of the keys.
const MAX_PEERS: i64 = 4096;
const MAX_SECONDS: f64 = 86_400.0;
const MAX_DELAY_MS: f64 = 10_000.0;
const MAX_CHURN: f64 = 100.0;
const FEWEST_CORES: f64 = 0.01;

/// Run many players on a virtual network, in virtual time, and check the protocol's promises
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hobnob sim --peers 20 --loss 0.1 --churn 0.5
  hobnob sim --peers 25 --uplink-kbit 512 --relayed 0.2
  hobnob sim --chaos --seed 1 --runs 1000
  hobnob sim --peers 300 --spread --seconds 10 --json")]
pub struct SimArgs {
    /// How many players [default: 8, or with --chaos from 2 to 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_PEERS))]
    peers: Option<u16>,
    /// For how long the faults strike and the figures are taken, in virtual seconds
    #[arg(long, value_name = "S", default_value_t = 30.0, value_parser = up_to(MAX_SECONDS))]
    seconds: f64,
    /// The same seed and flags give the same run
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Try this many seeds, from --seed on
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// Delay between any two players, one way [default: 50]
    #[arg(long, value_name = "MS", value_parser = up_to(MAX_DELAY_MS))]
    latency_ms: Option<f64>,
    /// Each packet takes up to this much more or less [default: 0]
    #[arg(long, value_name = "MS", value_parser = up_to(MAX_DELAY_MS))]
    jitter_ms: Option<f64>,
    /// The share of packets that are lost, from 0 to 1 [default: 0]
    #[arg(long, value_name = "FRACTION", value_parser = up_to(1.0))]
    loss: Option<f64>,
    /// The share of links that run through a relay, from 0 to 1 [default: 0]
    #[arg(long, value_name = "FRACTION", value_parser = up_to(1.0))]
    relayed: Option<f64>,
    /// Every player's uplink in kilobits a second, with a queue of 200 ms [default: no limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    uplink_kbit: Option<u32>,
    /// How many CPU cores all the players share, such as 2 or 0.5 [default: no limit]
    #[arg(long, value_name = "N", value_parser = within(FEWEST_CORES, MAX_PEERS as f64))]
    cores: Option<f64>,
    /// How many players a second leave or crash, and are replaced
    #[arg(long, value_name = "PER_SECOND", value_parser = up_to(MAX_CHURN))]
    churn: Option<f64>,
    /// Split the room in two for the middle third of the time
    #[arg(long)]
    partition: bool,
    /// Let the seed pick a mix of every fault, and whatever the other flags leave open
    #[arg(long)]
    chaos: bool,
    /// Roam a large map, and not one spot
    #[arg(long)]
    spread: bool,
    /// Stand still
    #[arg(long, conflicts_with = "spread")]
    still: bool,
    /// Pin the size of a buffer
    #[arg(long, value_name = "1..4", value_parser = clap::value_parser!(u8).range(1..=4))]
    frames_per_buffer: Option<u8>,
    /// Print one JSON object for each run
    #[arg(long)]
    json: bool,
}

fn up_to(most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    within(0.0, most)
}

fn within(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("give a number from {least} to {most}"))
    }
}

/// Runs each seed, and fails if any breaks a rule.
pub fn run(args: SimArgs) -> Result<(), Failure> {
    let mut failed = 0;
    let mut last_progress = Instant::now();
    for run in 0..args.runs {
        let seed = args.seed.wrapping_add(run);
        let (scenario, replay) = args.scenario(seed);
        let report = scenario.run(|time| {
            if last_progress.elapsed() >= PROGRESS_PERIOD {
                last_progress = Instant::now();
                note(format!("run {} of {}: {} s simulated", run + 1, args.runs, time.as_secs()));
            }
        });
        let line = if args.json { args.json_line(seed, &report) } else { text_line(seed, &report) };
        writeln!(io::stdout(), "{line}").map_err(Failure::unprinted)?;
        if !report.ok {
            failed += 1;
            for violation in &report.violations {
                note(format!("seed {seed} broke {violation}"));
            }
            note(format!("replay it with: {replay}"));
        }
    }
    match failed {
        0 => Ok(()),
        _ => Err(Failure::new(format!("{failed} of {} runs broke a rule", args.runs))),
    }
}

impl SimArgs {
    fn whole_seconds(&self) -> u32 {
        self.seconds.ceil().max(1.0) as u32
    }

    /// The scenario, and the command that runs it alone.
    fn scenario(&self, seed: u64) -> (Scenario, String) {
        let seconds = self.whole_seconds();
        let mut scenario = Scenario::new(seed).seconds(seconds);
        let mut replay = format!("hobnob sim --seed {seed} --seconds {seconds}");
        type Setter = fn(Scenario, f64) -> Scenario;
        let numbers: [(_, _, Setter); 9] = [
            ("peers", self.peers.map(f64::from), |s, n| s.peers(n as usize)),
            ("latency-ms", self.latency_ms, |s, ms| s.latency(Duration::from_secs_f64(ms / 1e3))),
            ("jitter-ms", self.jitter_ms, |s, ms| s.jitter(Duration::from_secs_f64(ms / 1e3))),
            ("loss", self.loss, Scenario::loss),
            ("relayed", self.relayed, Scenario::relayed),
            ("uplink-kbit", self.uplink_kbit.map(f64::from), |s, n| s.uplink_kbit(n as u32)),
            ("cores", self.cores, Scenario::cores),
            ("churn", self.churn, Scenario::churn),
            ("frames-per-buffer", self.frames_per_buffer.map(f64::from), |s, n| {
                s.frames_per_buffer(n as u8)
            }),
        ];
        for (flag, number, set) in numbers {
            if let Some(number) = number {
                scenario = set(scenario, number);
                replay += &format!(" --{flag} {number}");
            }
        }
        type Switch = fn(Scenario) -> Scenario;
        let switches: [(_, _, Switch); 4] = [
            ("partition", self.partition, Scenario::partition),
            ("chaos", self.chaos, Scenario::chaos),
            ("spread", self.spread, Scenario::spread),
            ("still", self.still, Scenario::still),
        ];
        for (flag, _, set) in switches.into_iter().filter(|(_, is_on, _)| *is_on) {
            scenario = set(scenario);
            replay += &format!(" --{flag}");
        }
        (scenario, replay)
    }

    fn json_line(&self, seed: u64, report: &Report) -> String {
        let object = json!({
            "seed": seed,
            "peers": report.peers,
            "seconds": self.whole_seconds(),
            "ok": report.ok,
            "violations": report.violations,
            "digest": format!("{:016x}", report.digest),
            "false_reaps": report.false_reaps,
            "delay_ms": { "p50": report.delay_p50.as_millis(), "p99": report.delay_p99.as_millis() },
            "upload_bytes_per_s": { "mean": report.upload_mean.round(), "max": report.upload_max.round() },
            "links": { "mean": report.links_mean, "max": report.links_max },
            "drops": report.drops,
            "dry_share": report.dry_share,
            "simulated_seconds": report.simulated.as_secs(),
        });
        object.to_string()
    }
}

fn text_line(seed: u64, report: &Report) -> String {
    format!(
        "seed {seed}: {}, digest {:016x}; simulated: delay {} ms (p99 {} ms), dry {:.2}%, upload {:.0} B/s (max {:.0})",
        if report.ok { "ok" } else { "FAILED" },
        report.digest,
        report.delay_p50.as_millis(),
        report.delay_p99.as_millis(),
        report.dry_share * 100.0,
        report.upload_mean,
        report.upload_max,
    )
}
