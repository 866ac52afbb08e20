//! What a machine that can't keep up with a crowd does: it lets a few buffers leave together. They
//! then share packets, and packets are nearly all the cost. Every frame still arrives, but later.

use std::time::Duration;

use super::instant::Cooldown;
use super::recorder::SMALL_ROOM;
use super::{Instant, Output, Peer};

/// Woken this late twice in a row, we are short of CPU. A driver's nap is under half of it.
const LATE: Duration = Duration::from_millis(60);
/// Buffers that may wait for the next: 400 ms of them, which playback can nearly ride out.
const MAX_HELD: u8 = 3;
/// Time for one step to show its effect, and time without lateness before one is taken back.
const STEP_UP: Duration = Duration::from_millis(500);
const STEP_DOWN: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Strain {
    /// How many buffers wait for the next.
    level: u8,
    was_late: bool,
    stepping_up: Cooldown,
    eases_at: Instant,
    held: Vec<Output>,
    held_buffers: u8,
}

impl Strain {
    fn feel(&mut self, now: Instant, is_late: bool) {
        if std::mem::replace(&mut self.was_late, is_late) && is_late {
            let step = u8::from(self.stepping_up.is_ready(now, STEP_UP));
            (self.level, self.eases_at) = (MAX_HELD.min(self.level + step), now + STEP_DOWN);
        } else if now >= self.eases_at {
            (self.level, self.eases_at) = (self.level.saturating_sub(1), now + STEP_DOWN);
        }
    }
}

impl Peer {
    pub(super) fn feel_strain(&mut self, now: Instant) {
        let is_late = now - self.next_wake >= LATE && self.head_count() > SMALL_ROOM;
        self.strain.feel(now, is_late);
    }

    /// Has what `send` sends of one buffer wait for a later buffer, or leave with the earlier ones.
    pub(super) fn batch(&mut self, send: impl FnOnce(&mut Self)) {
        if self.strain.held_buffers >= self.strain.level {
            self.release_held();
            return send(self);
        }
        let before = self.out.outputs.len();
        send(self);
        self.strain.held.extend(self.out.outputs.drain(before..));
        self.strain.held_buffers += 1;
    }

    pub(super) fn release_held(&mut self) {
        self.out.outputs.extend(self.strain.held.drain(..));
        self.strain.held_buffers = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::HOUSEKEEPING;
    use crate::proto::wire::Packet;
    use crate::{Config, Identity, Pose, TICK};

    #[test]
    fn strain_ignores_a_hiccup_rises_while_wakes_are_late_and_then_eases() {
        let (mut strain, mut now) = (Strain::default(), Instant::START);
        let mut level_after = |wakes, is_late| {
            for _ in 0..wakes {
                now = now + HOUSEKEEPING;
                strain.feel(now, is_late);
            }
            strain.level
        };
        let spells = [(1, true), (1, false), (2, true), (50, true), (50, false), (100, false)];
        assert_eq!(spells.map(|(wakes, is_late)| level_after(wakes, is_late)), [0, 0, 1, 3, 2, 0]);
    }

    #[test]
    fn under_strain_buffers_leave_together_and_none_is_left_behind() {
        let mut peer = Peer::new(&Config::new("test"), Identity::from_seed([1; 32]), 7, [1; 32]);
        peer.strain.level = 2;
        let sent = |peer: &mut Peer| -> Vec<u32> {
            let ticks = |output| match output {
                Output::Publish(_, bytes) => match Packet::decode(&bytes) {
                    Some(Packet::Buffer(buffer)) => Some(buffer.frames[0].tick.0),
                    _ => None,
                },
                _ => None,
            };
            std::iter::from_fn(|| peer.poll_output()).filter_map(ticks).collect()
        };
        let mut batches = Vec::new();
        for tick in 0..5 {
            peer.record(Instant::START + TICK * tick, Pose::at(tick as i32, 0), &[0xF6]);
            batches.push(sent(&mut peer));
        }
        assert_eq!(batches, [vec![], vec![], vec![0, 1, 2], vec![], vec![]]);
        peer.leave(Instant::START + TICK * 5);
        assert_eq!(sent(&mut peer), [3, 4]);
    }
}
