//! Turns our own frames into buffers, and decides when one is worth sending. A buffer is also our
//! heartbeat, so every listener gets one about once a second, whatever we do and it subscribes to.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::proto::context::{Context, Effect, RETRY};
use crate::proto::instant::Instant;
use crate::proto::links::table::Links;
use crate::proto::timers::Timer;
use crate::proto::wire::{Buffer, MAX_FRAMES, Packet, RawFrame};
use crate::{CHANNELS, Channel, PlayerId, Pose, TICK, TICKS_PER_SECOND, Tick};

/// Buffers are as small as this many packets a second allow: one frame for up to seven watchers.
const PACKET_BUDGET: usize = 210;
/// A channel that has had nothing for this long can't wait for its turn.
const STARVED: Duration = Duration::from_millis(1050);
/// Whoever we meet gets every buffer for this long, to see us at once even if we stand still.
const AWAKE: Duration = Duration::from_millis(700);
/// A game that has not recorded for this long is busy or minimised, and we beat for it.
const IDLE_GAME: Duration = Duration::from_millis(150);

/// Who listens to our buffers, and what each buffer tells them beside its frames.
#[derive(Clone, Copy, Default)]
pub(in crate::proto) struct Audience {
    pub others: usize,
    pub has_narrow_listeners: bool,
    pub version: u32,
    pub listens: Option<Channel>,
}

#[derive(Default)]
pub(in crate::proto) struct Recorder {
    pinned_frames: Option<u8>,
    next_tick: Tick,
    recorded_at: Instant,
    last: Option<RawFrame>,
    pending: Vec<RawFrame>,
    latest: Vec<RawFrame>,
    /// Whether the pending buffer, and the one before it, hold a change. The first buffer with
    /// none is sent too: it tells playback that we have stopped and are not late.
    changes: [bool; 2],
    /// The pending buffer holds a jump, of which even far listeners must hear at once.
    has_jumped: bool,
    /// Until when everyone gets every buffer, and until when those do whom we have just met.
    awake_until: Instant,
    greeted: BTreeMap<PlayerId, Instant>,
    sent_at: Instant,
    /// The channels in our own order, the next one first, each with when its listeners last heard us.
    channels: Vec<(Channel, Instant)>,
    buffers_by_channel: [u64; CHANNELS],
    /// Buffers that wait to leave with a later one, while we are overloaded.
    held: Vec<Effect>,
}

impl Recorder {
    pub fn new(pinned_frames: Option<u8>, rng: &mut StdRng) -> Self {
        let mut channels = Channel::all().map(|channel| (channel, Instant::START));
        channels.shuffle(rng);
        Self { pinned_frames, channels: channels.into(), ..Self::default() }
    }

    pub fn pose(&self) -> Option<Pose> {
        self.last.as_ref().map(|frame| frame.pose)
    }

    /// The frames of the last buffer.
    pub fn latest(&self) -> &[RawFrame] {
        &self.latest
    }

    pub fn buffers_by_channel(&self) -> [u64; CHANNELS] {
        self.buffers_by_channel
    }

    pub fn heartbeat(&self, audience: Audience) -> Packet {
        Packet::Buffer(self.latest_buffer(audience))
    }

    /// Sends every buffer to everyone for a while.
    pub fn stay_awake(&mut self, cx: &mut Context) {
        self.awake_until = cx.now + AWAKE;
        cx.set_timer(Timer::Heartbeat, cx.now);
    }

    /// Has a player that we have just met see us, without waking us for the whole room.
    pub fn greet(&mut self, cx: &mut Context, links: &Links, id: PlayerId) {
        if !links.is_admitted(id) {
            return self.stay_awake(cx);
        }
        self.greeted.insert(id, cx.now + AWAKE);
        cx.set_timer(Timer::Heartbeat, cx.now);
    }

    pub fn on_link_closed(&mut self, id: PlayerId) {
        self.greeted.remove(&id);
    }

    pub fn record(
        &mut self,
        cx: &mut Context,
        audience: Audience,
        pose: Pose,
        state: &[u8],
    ) -> Tick {
        let (now, tick) = (cx.now, self.push(cx.now, pose, state));
        cx.set_timer(Timer::Heartbeat, now + IDLE_GAME);
        let packets = audience.others * TICKS_PER_SECOND as usize;
        let affordable = packets.div_ceil(PACKET_BUDGET).clamp(1, MAX_FRAMES);
        let frames = self.pinned_frames.map_or(affordable, usize::from);
        if self.pending.len() < frames {
            return tick;
        }
        let is_news = self.changes != [false; 2] || now < self.awake_until;
        let heard = if audience.has_narrow_listeners { self.all_heard_at() } else { self.sent_at };
        let would_be_late = now + TICK * frames as u32 - heard > cx.timings.heartbeat;
        let is_starved = self.channels[1..].iter().any(|(_, heard)| now - *heard > STARVED);
        let must_reach_all =
            audience.has_narrow_listeners && (self.has_jumped || !is_news || is_starved);
        self.close_buffer();
        if is_news || would_be_late {
            self.queue(now, audience, must_reach_all);
        }
        if !is_news || self.held.len() > cx.timings.held_buffers.into() {
            self.release(cx);
        }
        if !is_news && !would_be_late {
            self.send_to_the_greeted(cx, audience);
        }
        tick
    }

    /// Sends a buffer that is not full, so that playback ends where we did.
    pub fn flush(&mut self, cx: &mut Context, audience: Audience) {
        if !self.pending.is_empty() {
            self.close_buffer();
            self.queue(cx.now, audience, true);
        }
        self.release(cx);
    }

    pub fn beat_if_idle(&mut self, cx: &mut Context, audience: Audience) {
        let now = cx.now;
        if now - self.recorded_at < IDLE_GAME {
            return cx.set_timer(Timer::Heartbeat, self.recorded_at + IDLE_GAME);
        }
        self.flush(cx, audience);
        let is_due =
            now < self.awake_until || now + RETRY - self.all_heard_at() > cx.timings.heartbeat;
        if is_due && self.sent_at < now {
            self.queue(now, audience, true);
            self.release(cx);
        } else {
            self.send_to_the_greeted(cx, audience);
        }
        self.greeted.retain(|_, until| now < *until);
        let is_awake = now < self.awake_until || !self.greeted.is_empty();
        let next_beat = self.all_heard_at() + (cx.timings.heartbeat - RETRY / 2);
        cx.set_timer(Timer::Heartbeat, if is_awake { now + RETRY } else { next_beat });
    }

    /// Since when the listeners of every channel have heard us.
    fn all_heard_at(&self) -> Instant {
        self.channels.iter().map(|(_, heard)| *heard).fold(self.sent_at, Instant::min)
    }

    fn push(&mut self, now: Instant, pose: Pose, state: &[u8]) -> Tick {
        let same_state =
            self.last.as_ref().map(|last| &last.state).filter(|last| ***last == *state);
        self.changes[0] |= same_state.is_none() || self.pose() != Some(pose);
        self.has_jumped |= self.pose().is_some_and(|last| last.jumps_to(pose));
        let state = same_state.cloned().unwrap_or_else(|| Arc::from(state));
        let frame = RawFrame { tick: self.next_tick, pose, state };
        self.pending.push(frame.clone());
        (self.last, self.recorded_at) = (Some(frame), now);
        let next = Tick(self.next_tick.0.saturating_add(1));
        std::mem::replace(&mut self.next_tick, next)
    }

    fn close_buffer(&mut self) {
        std::mem::swap(&mut self.latest, &mut self.pending);
        self.pending.clear();
        (self.changes, self.has_jumped) = ([false, self.changes[0]], false);
    }

    fn latest_buffer(&self, Audience { version, listens, .. }: Audience) -> Buffer {
        Buffer { version, listens, frames: self.latest.clone() }
    }

    /// Readies the latest buffer for everyone, or for the next channel.
    fn queue(&mut self, now: Instant, audience: Audience, is_for_all: bool) {
        let channel = (!is_for_all).then_some(self.channels[0].0);
        let reached = if is_for_all { &mut self.channels[..] } else { &mut self.channels[..1] };
        reached.iter_mut().for_each(|(_, heard)| *heard = now);
        if let Some(channel) = channel {
            self.channels.rotate_left(1);
            self.buffers_by_channel[channel.index()] += 1;
        }
        self.sent_at = now;
        self.held.push(Effect::PublishBuffer(channel, self.latest_buffer(audience)));
    }

    fn release(&mut self, cx: &mut Context) {
        self.held.drain(..).for_each(|effect| cx.push(effect));
    }

    fn send_to_the_greeted(&mut self, cx: &mut Context, audience: Audience) {
        self.greeted.retain(|_, until| cx.now < *until);
        self.greeted.keys().for_each(|id| cx.send(*id, &self.heartbeat(audience)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn while_we_are_overloaded_buffers_leave_together_and_none_is_left_behind() {
        let (mut cx, audience) = (Context::of_player(1), Audience::default());
        let mut recorder = Recorder::new(None, &mut cx.rng);
        cx.timings.held_buffers = 2;
        let sent = |cx: &mut Context| -> Vec<u32> {
            let tick = |effect| match effect {
                Effect::PublishBuffer(_, buffer) => buffer.frames[0].tick.0,
                other => panic!("{other:?}"),
            };
            cx.take_effects().into_iter().map(tick).collect()
        };
        let batches = [0, 1, 2, 3, 4].map(|x| {
            recorder.record(&mut cx, audience, Pose::at(x, 0), &[0xF6]);
            sent(&mut cx)
        });
        assert_eq!(batches, [vec![], vec![], vec![0, 1, 2], vec![], vec![]]);
        recorder.flush(&mut cx, audience);
        assert_eq!(sent(&mut cx), [3, 4]);
    }
}
