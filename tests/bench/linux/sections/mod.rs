//! What is measured, and the tables that it is printed as.

mod thin;

use std::time::{Duration, Instant};

use hobnob_net::sim::Scenario;

use super::contenders::System::{self, BareUdp, Hobnob, StockGossipsub};
use super::headless::{Usage, Watch};
use super::line::Line;
use super::siege::{Attack, Endured, Siege};
use super::table::{Filter, header};
use super::trial::{Figures, Trial};
use super::{Job, plot};
use crate::Fallible;

type Section = (&'static str, fn(&Filter) -> Fallible);

pub const USUAL: &[Section] = &[
    ("crowd", |_| crowd()),
    ("delay", |_| delay()),
    ("thin", thin::thin),
    ("redial", thin::redial),
    ("scale", |_| scale()),
    ("model", |_| model()),
    ("simulated", |_| simulated()),
    ("headless", |_| headless(30, false)),
    ("siege", |_| siege()),
];

/// These take ten minutes or more each.
pub const ON_REQUEST: &[Section] = &[("soak", |_| headless(1800, true))];

const SYSTEMS: [System; 3] = [Hobnob, StockGossipsub, BareUdp];
/// The town's outdoor map, in pixels.
const TOWN: [f32; 2] = [1600.0, 1120.0];

fn measure(trial: Trial) -> Fallible<Figures> {
    Job::Trial(trial).run_apart()
}

fn megabits(bytes_per_s: f64) -> f64 {
    bytes_per_s * 8.0 / 1e6
}

fn playback(figures: &Figures) -> String {
    let (shown, dry) = (figures.shown_share * 100.0, figures.dry_share * 100.0);
    format!("{:.0} / {:.0} | {shown:.2}% | {dry:.2}%", figures.delay_p50_ms, figures.delay_p99_ms)
}

const PLAYBACK: &str = "delay p50 / p99, ms | shown | dry";

fn crowd() -> Fallible {
    header(&format!(
        "players | system | bytes an update | of stock | CPU µs an update | of stock | {PLAYBACK}"
    ));
    let mut all = Vec::new();
    for players in [2, 10, 25, 50] {
        let row = SYSTEMS
            .iter()
            .map(|&system| measure(Trial::new(system, players)))
            .collect::<Fallible<Vec<_>>>()?;
        for (system, figures) in SYSTEMS.iter().zip(&row) {
            let (bytes, cpu) = (figures.bytes_per_update, figures.cpu_micros_per_update);
            let (of_bytes, of_cpu) =
                (bytes / row[1].bytes_per_update, cpu / row[1].cpu_micros_per_update);
            println!(
                "| {players} | {} | {bytes:.0} | {of_bytes:.2} | {cpu:.1} | {of_cpu:.2} | {} |",
                system.name(),
                playback(figures)
            );
        }
        all.push((players, row));
    }
    let draw = |file: &str, title: &str, figure: fn(&Figures) -> f64| {
        let series = [0, 1, 2].map(|system| plot::Series {
            name: SYSTEMS[system].name(),
            points: all.iter().map(|(players, row)| (*players, figure(&row[system]))).collect(),
        });
        std::fs::write(
            format!("{}/docs/img/{file}.svg", env!("CARGO_MANIFEST_DIR")),
            plot::chart(title, &series),
        )
    };
    draw("bytes", "Wire bytes for each update delivered", |figures| figures.bytes_per_update)?;
    Ok(draw("cpu", "CPU microseconds for each update delivered", |figures| {
        figures.cpu_micros_per_update
    })?)
}

fn delay() -> Fallible {
    header(&format!("8 players, 100 ms round trip | system | {PLAYBACK}"));
    let clean = Line::round_trip_ms(100.0);
    let rough = Line { jitter_ms: 20.0, loss: 0.02, ..clean };
    for (name, systems, frames_per_buffer, distance, seconds) in [
        ("buffers sized by the audience", &SYSTEMS[..1], None, clean, 10),
        ("four-frame buffers", &SYSTEMS, Some(4), clean, 10),
        ("the same, ±20 ms jitter, 2% loss", &SYSTEMS, Some(4), rough, 40),
    ] {
        for &system in systems {
            let trial = Trial {
                frames_per_buffer,
                distance: Some(distance),
                seconds,
                ..Trial::new(system, 8)
            };
            println!("| {name} | {} | {} |", system.name(), playback(&measure(trial)?));
        }
    }
    Ok(())
}

fn scale() -> Fallible {
    header(&format!("for a minute | all see all | dropped | cores | upload, Mbit/s | {PLAYBACK}"));
    for (name, trial) in [
        ("50 in one spot", Trial::new(Hobnob, 50)),
        ("100 over the town", Trial { area: TOWN, ..Trial::new(Hobnob, 100) }),
    ] {
        let figures = measure(Trial { seconds: 60, ..trial })?;
        let Figures { all_see_all, players_dropped, cores, .. } = figures;
        let upload = megabits(figures.upload_bytes_per_s);
        println!(
            "| {name} | {all_see_all} | {players_dropped} | {cores:.2} | {upload:.2} | {} |",
            playback(&figures)
        );
    }
    Ok(())
}

fn model() -> Fallible {
    header("25 players | kernel, bytes a second each | of moving | simulated | of the kernel's");
    let (trial, scenario) =
        (Trial::new(Hobnob, 25), Scenario::new(1).peers(25).latency(Duration::ZERO));
    let mut moving = None;
    for (name, trial, scenario) in [
        ("moving", trial, scenario.clone()),
        ("still", Trial { area: [0.0; 2], ..trial }, scenario.still()),
    ] {
        let (real, simulated) =
            (measure(trial)?.upload_bytes_per_s, scenario.run(|_| {}).upload_mean);
        let of_moving = real / *moving.get_or_insert(real);
        println!(
            "| {name} | {real:.0} | {of_moving:.2} | {simulated:.0} | {:.2} |",
            simulated / real
        );
    }
    Ok(())
}

fn simulated() -> Fallible {
    header(
        "simulated | checks hold | upload mean / max, Mbit/s | delay p50 / p99, ms | times real time",
    );
    for (players, is_spread, seconds) in
        [(20, false, 300), (100, false, 20), (100, true, 20), (300, true, 20), (1000, true, 5)]
    {
        let scenario = Scenario::new(1).peers(players).seconds(seconds);
        let began = Instant::now();
        let report = if is_spread { scenario.spread() } else { scenario }.run(|_| {});
        println!(
            "| {players} {} | {} | {:.2} / {:.2} | {} / {} | {:.1} |",
            if is_spread { "spread" } else { "in one spot" },
            report.ok,
            megabits(report.upload_mean),
            megabits(report.upload_max),
            report.delay_p50.as_millis(),
            report.delay_p99.as_millis(),
            report.simulated.div_duration_f64(began.elapsed()),
        );
    }
    Ok(())
}

fn headless(seconds: u64, churn: bool) -> Fallible {
    header(
        "room | head count at the end | crashes and joins | share of a core | resident MB, by sixths of the time",
    );
    for players in if churn { vec![50] } else { vec![5, 50] } {
        let usage: Usage = Job::Headless(Watch { players, seconds, churn }).run_apart()?;
        println!(
            "| {players} | {} | {} | {:.1}% | {} |",
            usage.head_count,
            usage.visits,
            usage.core_share * 100.0,
            sizes(&usage.megabytes)
        );
    }
    Ok(())
}

fn siege() -> Fallible {
    header(
        "for 30 s | target | rounds | resident MB, by thirds of the time | of a quiet twin | players lost",
    );
    for attack in Attack::ALL {
        let endured: Endured = Job::Siege(Siege { attack, seconds: 30 }).run_apart()?;
        let most = endured.megabytes.iter().copied().fold(0.0, f64::max);
        println!(
            "| {} | {} | {} | {} | {:.1} | {} |",
            attack.name(),
            if attack.is_on_a_node() { "node" } else { "player" },
            endured.rounds,
            sizes(&endured.megabytes),
            most / endured.quiet_megabytes,
            endured.players_lost,
        );
    }
    Ok(())
}

fn sizes(megabytes: &[f64]) -> String {
    megabytes.iter().map(|size| format!("{size:.1}")).collect::<Vec<_>>().join(", ")
}
