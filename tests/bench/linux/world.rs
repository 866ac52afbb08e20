//! A guest fetches a world of 5 MB from one of two real bots, who dance meanwhile.

use std::ops::Range;
use std::time::Duration;

use image::RgbaImage;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::detour::Detour;
use super::line::Line;
use super::shared::{Row, row};
use super::spread::Spread;
use super::trace::{Id, Trace, Tracer, now_ms};
use crate::Fallible;

/// Of an image of noise, at four bytes a pixel.
const SIDE: u32 = 1120;
const QUIET: Duration = Duration::from_secs(8);
const PATIENCE: Duration = Duration::from_secs(120);

pub fn fetch(line: Line) -> Fallible<Vec<Row>> {
    let (folder, mut random) = (tempfile::tempdir()?, StdRng::seed_from_u64(1));
    let image = RgbaImage::from_fn(SIDE, SIDE, |_, _| random.random::<[u8; 4]>().into());
    image.save(folder.path().join("noise.png"))?;
    let layers = [json!({ "type": "imagelayer", "image": "noise.png" })];
    let map =
        json!({ "width": 70, "height": 70, "tilewidth": 16, "tileheight": 16, "layers": layers });
    let path = folder.path().join("noise.tmj");
    std::fs::write(&path, map.to_string())?;

    let (detour, path) = (Detour::new(3, line)?, path.to_string_lossy());
    let tracer = Tracer::new(1)?;
    let first = tracer.start(detour.ips[0], &["--map", &path])?;
    let second = tracer.start(detour.ips[1], &["--map", &path, "--invite", &first.invite])?;
    std::thread::sleep(QUIET);
    let started = now_ms();
    let guest = tracer.start(detour.ips[2], &["--invite", &first.invite])?;
    if !tracer.wait_until(PATIENCE, |trace| trace.worlds.contains_key(&guest.id)) {
        return Err("the world never came".into());
    }

    let trace = tracer.trace();
    let began = *trace.fetching.get(&guest.id).ok_or("the world was not fetched")?;
    let (came, bytes) = trace.worlds[&guest.id];
    let rate = bytes as f64 * 8.0 / (came - started) as f64;
    let whole_line = ("the line", line.uplink_kbit.unwrap_or_default());
    let mut rows = vec![row("kbit/s, from the guest's start until it is loaded", rate, whole_line)];
    for (name, percentile) in Spread::NAMED {
        // Either may be the sender, so the worse way counts.
        let worse = |span: Range<i64>| {
            let ways = [[first.id, second.id], [second.id, first.id]];
            let figures = ways.into_iter().filter_map(|way| percentile(delays(&trace, way, &span)));
            figures.reduce(f64::max).ok_or("nobody was shown")
        };
        let quiet = ("with no transfer", worse(began - 5000..began - 1500)?);
        rows.push(row(&format!("ms for positions, {name}"), worse(began..came)?, quiet));
    }
    Ok(rows)
}

/// Of the frames that were recorded in this time.
fn delays(trace: &Trace, [mover, watcher]: [Id; 2], span: &Range<i64>) -> Spread {
    let shown = trace.showings().filter(|it| (it.report.of, it.report.by) == (mover, watcher));
    Spread::of(shown.filter(|it| span.contains(&it.recorded_ms)).map(|it| it.delay_ms()))
}
