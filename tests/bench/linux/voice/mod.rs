//! Voice, from mouth to ear through a real sound server, beside Mumble.

mod audience;
mod mumble;
mod rig;
mod talker;

use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::rig::Rig;
pub use self::talker::Talker;
use super::detour::Detour;
use super::line::Line;
use super::page::row;
use super::spread::Spread;
use super::table::{Filter, header, percent};
use super::trace::{Tracer, now_ms};
use super::{Job, kernel};
use crate::Fallible;

/// For lines, levels and filters to settle, and then for measuring.
const WARM_UP: Duration = Duration::from_secs(10);
const MEASURED: Duration = Duration::from_secs(42);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Part {
    Pair { line: Line, is_mumble: bool },
    Echo,
    Audience { listeners: usize, line: Line },
    Eight { all_talk: bool },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Score {
    delay_ms: f64,
    pesq: f64,
    stoi: f64,
}

/// Runs a program to its end, and returns what it prints.
fn run(command: &mut Command) -> Fallible<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| {
        format!("can't run {name}, which the manual's page on performance names: {error}")
    })?;
    if output.status.success() { Ok(output.stdout) } else { Err(format!("{name} failed").into()) }
}

/// Of a recording with what was said in its first channel, and what was heard in the second.
fn score(recording: &Path) -> Fallible<Score> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/linux/voice/score.py");
    Ok(serde_json::from_slice(&run(Command::new("python3")
        .arg(script)
        .arg(recording)
        .args(["0", "1"]))?)?)
}

impl Part {
    pub fn run(self) -> Fallible<String> {
        Ok(match self {
            Self::Pair { line, is_mumble } => serde_json::to_string(&pair(line, is_mumble)?)?,
            Self::Echo => serde_json::to_string(&echo()?)?,
            Self::Audience { listeners, line } => {
                serde_json::to_string(&audience::address(listeners, line)?)?
            }
            Self::Eight { all_talk } => serde_json::to_string(&eight(all_talk)?)?,
        })
    }
}

/// Only the speaker's line has loss and jitter, so that speech meets them once in either system.
fn pair(line: Line, is_mumble: bool) -> Fallible<Score> {
    let detour = Detour::new(2, Line::round_trip_ms(2.0 * line.one_way_ms))?;
    let rig = Rig::start()?;
    let _running = if is_mumble {
        mumble::start(&rig, detour.ips[1])?
    } else {
        let (first, address) = Talker::at(detour.ips[0], 0).speaking().start(&rig)?;
        vec![first, Talker::at(detour.ips[1], 1).joining(address).start(&rig)?.0]
    };
    detour.set_line(0, Some(line));
    let _speech = rig.speak()?;
    sleep(WARM_UP);
    score(&rig.record([rig::MOUTHS[0], rig::EARS[1]], MEASURED)?)
}

/// The decibels between the echo in the second player's microphone, and what the first hears of it. The second holds
/// its key down, so that no gate hides anything.
fn echo() -> Fallible<f64> {
    let (detour, rig) = (Detour::new(2, Line::default())?, Rig::start()?);
    let (_first, address) =
        Talker::at(detour.ips[0], 0).speaking().with_headphones().start(&rig)?;
    let _second = Talker::at(detour.ips[1], 1).joining(address).holding_key().start(&rig)?;
    let _running = (rig.speak()?, rig.reverberate()?);
    sleep(WARM_UP);
    let recording = rig.record([rig::MOUTHS[1], rig::EARS[0]], MEASURED)?;
    let samples =
        hound::WavReader::open(recording)?.into_samples::<f32>().collect::<Result<Vec<_>, _>>()?;
    let energy =
        |channel| samples.iter().skip(channel).step_by(2).map(|it| f64::from(it * it)).sum::<f64>();
    Ok(10.0 * (energy(0) / energy(1)).log10())
}

/// The cores that a player with real devices takes beside seven bots, and how late those see each other.
fn eight(all_talk: bool) -> Fallible<(f64, Spread)> {
    let (detour, rig, tracer) = (Detour::new(8, Line::default())?, Rig::start()?, Tracer::new(1)?);
    let talker = Talker::at(detour.ips[0], 0).in_the_plaza();
    let (player, address) = if all_talk { talker.speaking() } else { talker }.start(&rig)?;
    let (mut bots, speech) = (Vec::new(), rig.speech().display().to_string());
    for &ip in &detour.ips[1..] {
        let heard = rig.file(&format!("{ip}.wav")).display().to_string();
        let flags = ["--peer", &address, "--speak", &speech, "--hear", &heard];
        bots.push(tracer.start(ip, &flags[..if all_talk { 6 } else { 2 }])?);
    }
    let _speech = rig.speak()?;
    sleep(WARM_UP);
    let (began, before) = (now_ms(), kernel::cpu_time(player.0.id())?);
    sleep(MEASURED / 2);
    let cores = (kernel::cpu_time(player.0.id())? - before).div_duration_f64(MEASURED / 2);
    drop(bots);
    let trace = tracer.trace();
    Ok((
        cores,
        Spread::of(trace.showings().filter(|it| it.recorded_ms > began).map(|it| it.delay_ms())),
    ))
}

pub fn pairs(filter: &Filter) -> Fallible {
    header("line | delay, ms | Mumble's | ratio | PESQ | Mumble's");
    let far = Line::round_trip_ms(100.0);
    for (name, line) in [
        ("clean", Line::default()),
        ("100 ms round trip", far),
        ("that, with 5% loss and ±20 ms of jitter", Line { loss: 0.05, jitter_ms: 20.0, ..far }),
    ] {
        let Some(name) = filter.pick(name) else { continue };
        let measure = |is_mumble| Job::Voice(Part::Pair { line, is_mumble }).run_apart::<Score>();
        let (ours, theirs) = (measure(false)?, measure(true)?);
        let ratio = ours.delay_ms / theirs.delay_ms;
        row!(
            "| {name} | {:.0} | {:.0} | {ratio:.2} | {:.2} | {:.2} |",
            ours.delay_ms,
            theirs.delay_ms,
            ours.pesq,
            theirs.pesq
        );
    }
    Ok(())
}

pub fn rooms(filter: &Filter) -> Fallible {
    header("what | figures");
    if let Some(name) = filter.pick("Echo removed, with a reverberation of 250 ms") {
        row!("| {name} | {:.0} dB |", Job::Voice(Part::Echo).run_apart::<f64>()?);
    }
    let line = Line::round_trip_ms(40.0);
    for (name, listeners, line) in [
        ("8 listeners", 8, line),
        ("8 listeners, on a thin line of 256 kbit/s", 8, Line { uplink_kbit: Some(256.0), ..line }),
        ("A stage with 50 listeners", 50, line),
    ] {
        let Some(name) = filter.pick(name) else { continue };
        let audience::Figures { upload_mbit: [speaker, listener], least_stoi, least_share } =
            Job::Voice(Part::Audience { listeners, line }).run_apart()?;
        let share = least_share
            .map(|share| format!(" Each plays {} of the frames or more.", percent(share)))
            .unwrap_or_default();
        row!(
            "| {name} | The speaker sends {speaker:.2} Mbit/s, and a listener at most {listener:.2}. The worst STOI is {least_stoi:.2}.{share} |"
        );
    }
    if let Some(name) = filter.pick("Eight who all talk") {
        let measure = |all_talk| Job::Voice(Part::Eight { all_talk }).run_apart::<(f64, Spread)>();
        let ((cores, delay), (silent_cores, silent_delay)) = (measure(true)?, measure(false)?);
        row!(
            "| {name} | One takes {cores:.3} cores, and positions {delay} ms. In silence it is {silent_cores:.3} and {silent_delay}. |"
        );
    }
    Ok(())
}
