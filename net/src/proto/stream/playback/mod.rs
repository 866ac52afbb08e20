//! Playback: each player's frames, in order, one a tick, as soon after they were recorded as the
//! measured jitter allows. A frame is shown exactly as it was recorded, or not at all.
//! `docs/developers/protocol.md` explains how the delay is chosen.

mod cadence;
mod fades;
mod queue;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::cadence::Cadence;
use self::queue::{NextPose, Queue};
use crate::proto::instant::Instant;
use crate::proto::members::roster::Roster;
use crate::proto::wire::RawFrame;
use crate::{PlayerId, Pose, Stats};

/// One player's share of a tick of playback.
pub(crate) struct Showing<'a> {
    pub id: PlayerId,
    pub slot: usize,
    pub name: &'a Arc<str>,
    pub faded: bool,
    pub frames: &'a [RawFrame],
    /// When the latest frame shown was due. It has waited since then for our tick.
    pub due: Instant,
    pub next_pose: &'a NextPose,
}

#[derive(Default)]
pub(in crate::proto) struct Playbacks {
    /// One for each member.
    queues: BTreeMap<PlayerId, Queue>,
    cadence: Cadence,
}

impl Playbacks {
    pub fn add(&mut self, id: PlayerId) {
        self.queues.insert(id, Queue::default());
    }

    pub fn remove(&mut self, id: PlayerId) {
        self.queues.remove(&id);
    }

    pub fn depth(&self, id: PlayerId) -> usize {
        self.queues.get(&id).map_or(0, Queue::len)
    }

    pub fn on_frames(&mut self, now: Instant, from: PlayerId, frames: Vec<RawFrame>) {
        if let Some(queue) = self.queues.get_mut(&from) {
            queue.accept(now, &self.cadence, frames);
        }
    }

    /// Moves everyone on by a tick, and returns the sum of what `show` returns.
    pub fn play(
        &mut self,
        now: Instant,
        roster: &Roster,
        stats: &mut Stats,
        is_in_view: impl Fn(Pose) -> bool,
        mut show: impl FnMut(Showing<'_>) -> u64,
    ) -> u64 {
        self.cadence.tick(now);
        let (mut frames, mut sum) = (Vec::new(), 0);
        for ((id, member), queue) in roster.iter().zip(self.queues.values_mut()) {
            let Some(slot) = member.slot else { continue };
            frames.clear();
            queue.step(&self.cadence, &mut frames);
            stats.frames_shown += frames.len() as u64;
            if frames.is_empty() && !member.is_faded {
                stats.dry_ticks += u64::from(queue.moving_at().is_some_and(&is_in_view));
            }
            sum += show(Showing {
                id,
                slot,
                name: &member.name,
                faded: member.is_faded,
                frames: &frames,
                due: queue.due(),
                next_pose: queue.next_pose(),
            });
        }
        sum
    }
}
