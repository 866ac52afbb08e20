//! What is measured, and the tables that it is printed as.

mod cost;
mod lines;
mod overload;

use std::time::Instant;

use hobnob_net::sim::Scenario;

use super::Job;
use super::contenders::System::Hobnob;
use super::crowd::Setting;
use super::line::Line;
use super::shared::{Part, Row};
use super::table::{Filter, header, percent};
use super::trial::{Figures, Trial};
use crate::Fallible;
use crate::linux::page::row;

type Section = (&'static str, fn(&Filter) -> Fallible);

pub const USUAL: &[Section] = &[
    ("crowd", cost::crowd),
    ("busiest", cost::busiest),
    ("loss", lines::loss),
    ("delay", lines::delay),
    ("shared", shared),
    ("world", world),
    ("voice", super::voice::pairs),
    ("talk", super::voice::rooms),
    ("scale", scale),
    ("simulated", |filter| simulated(filter, &ROOMS)),
];

/// These take about ten minutes each, or more.
pub const ON_REQUEST: &[Section] = &[
    ("overload", overload::overload),
    ("thousand", |filter| simulated(filter, &[(1000, true, 5)])),
];

/// The town's outdoor map, in pixels.
const TOWN: [f32; 2] = [1600.0, 1120.0];

/// Players, whether they are spread out, and seconds.
type Simulation = (usize, bool, u32);
const ROOMS: [Simulation; 4] =
    [(20, false, 300), (100, false, 20), (100, true, 20), (300, true, 20)];

const PLAYBACK: &str = "delay p50 / p99, ms | shown | dry";

fn playback(figures: &Figures) -> String {
    format!("{} | {} | {}", figures.delay, percent(figures.shown_share), percent(figures.dry_share))
}

fn measure(trial: Trial) -> Fallible<Figures> {
    Job::Trial(trial).run_apart()
}

fn megabits(bytes_per_s: f64) -> f64 {
    bytes_per_s * 8.0 / 1e6
}

fn shared(filter: &Filter) -> Fallible {
    header("part | what | figure | against | its figure | ratio");
    let parts = [
        ("objects", Part::Objects),
        ("motion", Part::Motion),
        ("map", Part::Map),
        ("blob", Part::Blob),
        ("log", Part::Log),
    ];
    for (name, part) in parts {
        for (line, loss) in [("clean", 0.0), ("2% loss", 0.02)] {
            let Some(name) = filter.pick(format!("{name}, {line}")) else { continue };
            print_rows(&name, Job::Shared(part, loss).run_apart()?);
        }
    }
    Ok(())
}

fn world(filter: &Filter) -> Fallible {
    header("line | what | figure | against | its figure | ratio");
    for (kbit, round_trip, loss) in
        [(2000.0, 100.0, 0.0), (10_000.0, 40.0, 0.0), (2000.0, 100.0, 0.02)]
    {
        let name = format!("{kbit} kbit/s, {round_trip} ms, {} loss", percent(loss));
        let Some(name) = filter.pick(name) else { continue };
        let line = Line { loss, uplink_kbit: Some(kbit), ..Line::round_trip_ms(round_trip) };
        print_rows(&name, Job::World(line).run_apart()?);
    }
    Ok(())
}

fn print_rows(name: &str, rows: Vec<Row>) {
    for Row { what, figure, baseline: (against, base) } in rows {
        row!("| {name} | {what} | {figure:.0} | {against} | {base:.0} | {:.2} |", figure / base);
    }
}

fn scale(filter: &Filter) -> Fallible {
    header(&format!("for a minute | all see all | dropped | cores | upload, Mbit/s | {PLAYBACK}"));
    for (name, setting) in [
        ("50 in one spot", Setting::new(Hobnob, 50)),
        ("100 over the town", Setting { area: TOWN, ..Setting::new(Hobnob, 100) }),
    ] {
        let Some(name) = filter.pick(name) else { continue };
        let figures = measure(Trial { setting, seconds: 60 })?;
        let Figures { all_see_all, players_dropped, cores, .. } = figures;
        let upload = megabits(figures.upload_bytes_per_s);
        row!(
            "| {name} | {all_see_all} | {players_dropped} | {cores:.2} | {upload:.2} | {} |",
            playback(&figures)
        );
    }
    Ok(())
}

fn simulated(filter: &Filter, rooms: &[Simulation]) -> Fallible {
    header(
        "simulated | checks hold | upload mean / max, Mbit/s | delay p50 / p99, ms | times real time",
    );
    for &(players, is_spread, seconds) in rooms {
        let place = if is_spread { "spread" } else { "in one spot" };
        let Some(name) = filter.pick(format!("{players} {place}")) else { continue };
        let scenario = Scenario::new(1).peers(players).seconds(seconds);
        let began = Instant::now();
        let report = if is_spread { scenario.spread() } else { scenario }.run(|_| {});
        row!(
            "| {name} | {} | {:.2} / {:.2} | {} / {} | {:.1} |",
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
