//! The simple game loop that every baseline gets: it plays a frame a tick as soon as it has one,
//! two while a backlog lasts, and draws between the last two.

use std::collections::BTreeMap;
use std::thread;
use std::time::Instant;

use hobnob_net::{Pose, TICK};

use super::{Contender, Played};
use crate::Fallible;

/// As in hobnob, so that a hitch costs every system the same ticks.
const MAX_TICKS_DUE: u32 = 8;

/// The sender, its first tick, and each frame's x, y and facing.
type Buffer = (usize, u32, Vec<(i32, i32, u16)>);

/// Called at each tick: sends our buffer if there is one, and delivers those that have come.
pub type Wire =
    Box<dyn FnMut(Option<Vec<u8>>, &mut dyn FnMut(&[u8]) -> Fallible) -> Fallible + Send>;

pub struct Baseline {
    wire: Wire,
    frames_per_buffer: usize,
    recording: Buffer,
    others: Vec<Playback>,
    next_tick_at: Instant,
}

#[derive(Clone, Default)]
struct Playback {
    queue: BTreeMap<u32, Pose>,
    shown_tick: Option<u32>,
    /// Where it was at our last two ticks.
    slide: Option<[Pose; 2]>,
}

impl Baseline {
    pub fn new(index: usize, players: usize, frames_per_buffer: usize, wire: Wire) -> Self {
        Self {
            wire,
            frames_per_buffer,
            recording: (index, 0, Vec::new()),
            others: vec![Playback::default(); players],
            next_tick_at: Instant::now(),
        }
    }

    /// Returns the frame's tick, and the buffer if that fills it.
    fn record(&mut self, pose: Pose) -> Fallible<(u32, Option<Vec<u8>>)> {
        let (_, first, frames) = &mut self.recording;
        let tick = *first + frames.len() as u32;
        frames.push((pose.x, pose.y, pose.facing));
        if frames.len() < self.frames_per_buffer {
            return Ok((tick, None));
        }
        let mut bytes = Vec::new();
        ciborium::into_writer(&self.recording, &mut bytes)?;
        self.recording.1 = tick + 1;
        self.recording.2.clear();
        Ok((tick, Some(bytes)))
    }
}

impl Contender for Baseline {
    fn wait_for_tick(&mut self) {
        if self.next_tick_at.elapsed() > TICK * MAX_TICKS_DUE {
            self.next_tick_at = Instant::now();
        }
        thread::sleep(self.next_tick_at - Instant::now());
        self.next_tick_at += TICK;
    }

    fn tick_fraction(&self) -> f32 {
        1.0 - (self.next_tick_at - Instant::now()).div_duration_f32(TICK)
    }

    fn tick(&mut self, pose: Pose) -> Fallible<Played> {
        let (tick, buffer) = self.record(pose)?;
        (self.wire)(buffer, &mut |bytes| {
            let (sender, first, frames): Buffer = ciborium::from_reader(bytes)?;
            let Playback { queue, shown_tick, .. } = &mut self.others[sender];
            let fresh = (first..).zip(frames).filter(|(tick, _)| Some(*tick) > *shown_tick);
            queue.extend(fresh.map(|(tick, (x, y, facing))| (tick, Pose::at(x, y).facing(facing))));
            Ok(())
        })?;
        let mut played = Played { tick, ..Played::default() };
        for (sender, Playback { queue, shown_tick, slide }) in self.others.iter_mut().enumerate() {
            *slide = slide.map(|[_, to]| [to; 2]);
            let count = 1 + usize::from(queue.len() > self.frames_per_buffer + 1);
            for (tick, pose) in std::iter::from_fn(|| queue.pop_first()).take(count) {
                *shown_tick = Some(tick);
                *slide = Some([slide.map_or(pose, |[from, _]| from), pose]);
                played.frames.push((sender, tick, pose));
            }
        }
        Ok(played)
    }

    fn drawn(&mut self) -> Vec<(usize, [f32; 2])> {
        let fraction = self.tick_fraction();
        let slides = self.others.iter().enumerate().filter_map(|(at, it)| Some((at, it.slide?)));
        slides.map(|(sender, [from, to])| (sender, from.toward(to, fraction))).collect()
    }
}
