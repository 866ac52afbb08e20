//! Who needs whom at full rate. In a large room that is spread out, a peer listens to one channel
//! of the eight, which gives it everyone about once a second. That is enough for each sender to
//! know who is in the chunks around it, and to send those the other seven buffers directly.

use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;

use super::{Instant, Output, Peer, Topic};
use crate::{CHANNELS, Channel, Pose};

/// The side of a chunk, in pixels.
const CHUNK: i32 = 64;
/// Beyond the view: about as far as a listener runs before we hear of it, so that nobody pops in.
const MARGIN: u32 = 160;
/// Head counts at which a peer narrows to one channel, and widens again.
const NARROW_AT: usize = 24;
const WIDEN_AT: usize = 18;
/// Between saying that we will narrow and doing so: time for every sender to hear it.
const NOTICE: Duration = Duration::from_secs(2);

pub(super) struct Interest {
    /// Half the view's width and height.
    half_view: Option<[u32; 2]>,
    listening: Listening,
}

#[derive(Clone, Copy)]
enum Listening {
    Wide,
    Narrowing(Channel, Instant),
    Narrow(Channel),
}

impl Interest {
    pub fn new(view: Option<[u32; 2]>) -> Self {
        Self { half_view: view.map(|view| view.map(|side| side / 2)), listening: Listening::Wide }
    }

    pub fn listens(&self) -> Option<Channel> {
        match self.listening {
            Listening::Wide => None,
            Listening::Narrowing(channel, _) | Listening::Narrow(channel) => Some(channel),
        }
    }

    pub fn is_in_view(&self, a: Pose, b: Pose) -> bool {
        a.zone == b.zone
            && self.half_view.is_none_or(|[x, y]| a.x.abs_diff(b.x) <= x && a.y.abs_diff(b.y) <= y)
    }

    /// A neighbour stays one until it is a chunk further off, so pacing on a border changes nothing.
    fn is_near(&self, a: Pose, b: Pose, was_near: bool) -> bool {
        let within = |a: i32, b: i32, half_view: u32| {
            let reach = (half_view + MARGIN).div_ceil(CHUNK as u32) + u32::from(was_near);
            a.div_euclid(CHUNK).abs_diff(b.div_euclid(CHUNK)) <= reach
        };
        a.zone == b.zone
            && self.half_view.is_none_or(|[x, y]| within(a.x, b.x, x) && within(a.y, b.y, y))
    }
}

impl Peer {
    /// Brings each member's `is_near` up to date, and returns how many are far.
    fn sort_neighbours(&mut self) -> usize {
        let own = self.recorder.pose();
        let mut far = 0;
        for member in self.roster.members.values_mut() {
            let poses = own.zip(member.pose);
            member.is_near = poses.is_none_or(|(a, b)| self.interest.is_near(a, b, member.is_near));
            far += usize::from(!member.is_near);
        }
        far
    }

    /// Gives a buffer to the neighbours that do not listen to its channel.
    pub(super) fn send_to_neighbours(&mut self, channel: Channel, buffer: &Arc<[u8]>) {
        self.sort_neighbours();
        for (&id, member) in &self.roster.members {
            let misses_it = member.is_near && member.listens.is_some_and(|only| only != channel);
            if misses_it && self.links.get(&id).is_some_and(|link| link.life.is_some()) {
                self.out.send_bytes(id, buffer.clone());
            }
        }
    }

    pub(super) fn choose_channels(&mut self, now: Instant) {
        let heads = self.head_count();
        let far = if heads >= WIDEN_AT { self.sort_neighbours() } else { 0 };
        let others =
            |kept: Channel| Channel::all().into_iter().filter(move |channel| *channel != kept);
        match self.interest.listening {
            Listening::Wide if heads >= NARROW_AT && far * 4 >= heads => {
                let channel = Channel::all()[self.rng.random_range(0..CHANNELS)];
                self.interest.listening = Listening::Narrowing(channel, now + NOTICE);
            }
            Listening::Narrowing(kept, at) if now >= at => {
                others(kept).for_each(|channel| {
                    self.out.push(Output::Unsubscribe(Topic::Channel(channel)))
                });
                self.interest.listening = Listening::Narrow(kept);
            }
            Listening::Narrow(kept) if far * 16 < heads => {
                others(kept)
                    .for_each(|channel| self.out.push(Output::Subscribe(Topic::Channel(channel))));
                self.interest.listening = Listening::Wide;
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pacing_over_a_chunk_border_changes_no_neighbour() {
        let interest = Interest::new(Some([560, 350]));
        for other in (0..1200).map(|x| Pose::at(x, 0)) {
            let mut near = interest.is_near(Pose::at(64, 0), other, false);
            let mut changes = 0;
            for x in [63, 64].repeat(10) {
                let now_near = interest.is_near(Pose::at(x, 0), other, near);
                changes += usize::from(std::mem::replace(&mut near, now_near) != now_near);
            }
            assert!(changes <= 1, "{changes} changes for a player at {other:?}");
        }
    }

    #[test]
    fn whoever_is_within_the_margin_of_the_view_is_a_neighbour() {
        let interest = Interest::new(Some([560, 350]));
        for x in -130..130 {
            assert!(interest.is_near(Pose::at(x, x), Pose::at(x + 440, x - 335), false));
            assert!(!interest.is_near(Pose::at(x, x), Pose::at(x + 600, x), true));
            assert!(!interest.is_near(Pose::at(x, x), Pose::at(x, x).in_zone(1), true));
        }
    }
}
