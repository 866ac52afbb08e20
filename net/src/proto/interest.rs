//! Who needs whom at full rate. In a large room that is spread out, a peer listens to one channel
//! of the eight, which gives it everyone about once a second. That is enough for each sender to
//! know who could have it in view, and to send those the other seven buffers directly.
//!
//! This is worked out afresh for each buffer, so there is no border to pace over.

use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;

use super::roster::Member;
use super::{Instant, Output, Peer, RawFrame, Topic};
use crate::frame::JUMP;
use crate::{CHANNELS, Channel, PlayerId, Pose, TICK, Tick};

/// Pixels beyond the view from which a sprite still reaches into it.
const OVERHANG: u32 = 24;
/// Pixels a tick at which any listener may set off.
const WALK: u32 = 3;
/// How long a listener walks on before it shows a frame, beside the round trip: buffers and slack.
const PLAYBACK: Duration = Duration::from_millis(270);
/// A round trip that is longer is a sign of overload, to which more neighbours would only add.
const LONGEST_TRIP: Duration = Duration::from_millis(300);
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

/// The latest that has arrived of a player, which is ahead of playback.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    tick: Tick,
    pose: Pose,
    /// Pixels a tick, along the faster axis.
    speed: u32,
    at: Instant,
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
        self.is_within(a, b, 0)
    }

    fn is_within(&self, a: Pose, b: Pose, margin: u32) -> bool {
        let apart = [a.x.abs_diff(b.x), a.y.abs_diff(b.y)].map(|gap| gap.saturating_sub(margin));
        a.zone == b.zone && self.half_view.is_none_or(|[x, y]| apart[0] <= x && apart[1] <= y)
    }
}

impl Sighting {
    /// Takes in a frame. Each is sent again as a heartbeat while the game records none.
    pub fn after(last: Option<Self>, frame: &RawFrame, now: Instant) -> Self {
        if let Some(later) = last.filter(|last| last.tick > frame.tick) {
            return later;
        }
        let speed = last.filter(|last| last.pose.zone == frame.pose.zone).map_or(0, |last| {
            last.pose.steps_to(frame.pose) / frame.tick.0.abs_diff(last.tick.0).max(1)
        });
        Self { tick: frame.tick, pose: frame.pose, speed: speed.clamp(WALK, JUMP), at: now }
    }

    /// How far the player may have got by the time that it shows what we send now.
    fn range(self, now: Instant, round_trip: Duration) -> u32 {
        let ticks =
            (now - self.at + round_trip.min(LONGEST_TRIP) + PLAYBACK).div_duration_f32(TICK);
        (self.speed as f32 * ticks) as u32
    }
}

impl Peer {
    pub fn hears_all_at_full_rate(&self) -> bool {
        matches!(self.interest.listening, Listening::Wide)
    }

    /// Whether a member could have a frame of our latest buffer in view, when it shows that frame.
    fn is_near(&self, now: Instant, id: PlayerId, member: &Member) -> bool {
        let (Some(sighting), frames @ [_, ..]) = (member.sighting, self.recorder.latest()) else {
            return true;
        };
        let round_trip = self.links.get(&id).and_then(|link| link.pinger.round_trip);
        let margin = sighting.range(now, round_trip.unwrap_or_default()).saturating_add(OVERHANG);
        frames.iter().any(|frame| self.interest.is_within(frame.pose, sighting.pose, margin))
    }

    /// Gives a buffer to the neighbours that do not listen to its channel.
    pub(super) fn send_to_neighbours(
        &mut self,
        now: Instant,
        channel: Channel,
        buffer: &Arc<[u8]>,
    ) {
        for (&id, member) in &self.roster.members {
            if member.listens.is_some_and(|only| only != channel)
                && self.is_near(now, id, member)
                && self.links.get(&id).is_some_and(|link| link.life.is_some())
            {
                self.out.send_bytes(id, buffer.clone());
            }
        }
    }

    pub(super) fn choose_channels(&mut self, now: Instant) {
        let heads = self.head_count();
        let is_far = |(id, member): &(&PlayerId, &Member)| !self.is_near(now, **id, member);
        let far =
            if heads >= WIDEN_AT { self.roster.members.iter().filter(is_far).count() } else { 0 };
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
