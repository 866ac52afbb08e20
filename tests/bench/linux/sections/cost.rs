//! The tables for bytes and CPU. Their trials run one at a time.

use super::{PLAYBACK, measure, megabits, playback};
use crate::Fallible;
use crate::linux::contenders::System;
use crate::linux::crowd::Setting;
use crate::linux::line::Line;
use crate::linux::page::row;
use crate::linux::plot::{Chart, Scale, Series};
use crate::linux::table::{Filter, header, percent};
use crate::linux::trial::{Figures, Trial};

/// Long enough where nothing is left to chance.
const SECONDS: u64 = 10;

type Cost = fn(&Figures) -> f64;
const BYTES: Cost = |figures| figures.bytes_per_update;
const CPU: Cost = |figures| figures.cpu_micros_per_update;

pub fn crowd(filter: &Filter) -> Fallible {
    header(&format!(
        "players | system | bytes an update | of stock | of bare UDP | \
        CPU µs an update | of stock | of bare UDP | {PLAYBACK}"
    ));
    let mut all = Vec::new();
    for players in [2, 10, 25, 50] {
        let is_wanted =
            |it: System| filter.pick(format!("{players} players, {}", it.name())).is_some();
        if !System::ALL.iter().copied().any(is_wanted) {
            continue;
        }
        let mut rows = Vec::new();
        // The table has ratios to bare UDP, so no filter leaves that out.
        for &system in System::ALL.iter().filter(|it| is_wanted(**it) || **it == System::BareUdp) {
            let trial = Trial { setting: Setting::new(system, players), seconds: SECONDS };
            rows.push((system, players, measure(trial)?));
        }
        for (system, _, figures) in &rows {
            let ratios = |cost: Cost| {
                let to = |baseline| match rows.iter().find(|(system, ..)| *system == baseline) {
                    Some((.., theirs)) => format!("{:.2}", cost(figures) / cost(theirs)),
                    None => "not run".to_owned(),
                };
                [System::StockGossipsub, System::BareUdp].map(to).join(" | ")
            };
            row!(
                "| {players} | {} | {:.0} | {} | {:.1} | {} | {} |",
                system.name(),
                BYTES(figures),
                ratios(BYTES),
                CPU(figures),
                ratios(CPU),
                playback(figures)
            );
        }
        all.append(&mut rows);
    }
    if !filter.wants_all() {
        return Ok(());
    }
    let chart = |title, cost: Cost| {
        let series = System::ALL.iter().map(|system| Series {
            name: system.name(),
            points: (all.iter().filter(|(of, ..)| of == system))
                .map(|(_, players, figures)| [*players as f64, cost(figures)])
                .collect(),
        });
        let series = series.collect();
        Chart { title, across: "players in one spot", scale: Scale::Logarithmic, series }
    };
    chart("Wire bytes for each update delivered", BYTES).save("bytes")?;
    chart("CPU microseconds for each update delivered", CPU).save("cpu")
}

/// What a crowd sees on a long line, and what it costs the player who does most. CPU is taken on loopback.
pub fn busiest(filter: &Filter) -> Fallible {
    header(
        "players | system | drawn p50 / p99, ms | shown | dry | most upload, Mbit/s | most CPU, % of a core",
    );
    for players in [25, 50] {
        let is_rival = |it: &&System| !matches!(it, System::StockGossipsub | System::BareUdp);
        for &system in System::ALL.iter().filter(is_rival) {
            let Some(name) = filter.pick(format!("{players} | {}", system.name())) else {
                continue;
            };
            let near = Setting::new(system, players);
            let [near, far] = [near, near.over(Line::round_trip_ms(100.0))]
                .map(|setting| measure(Trial { setting, seconds: SECONDS }));
            let (cpu, far) = (near?.busiest_cores * 100.0, far?);
            let (shown, dry) = (percent(far.shown_share), percent(far.dry_share));
            let upload = megabits(far.busiest_bytes_per_s);
            row!("| {name} | {} | {shown} | {dry} | {upload:.2} | {cpu:.1} |", far.drawn_delay);
        }
    }
    Ok(())
}
