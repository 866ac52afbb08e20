//! Turns our own frames into buffers, and decides when one is worth sending. A buffer is also our
//! heartbeat, so every listener gets one about once a second, whatever we do and it subscribes to.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::lane::Recent;
use super::pace::{Means, Pace, ROUND};
use crate::proto::context::{Context, RETRY, To};
use crate::proto::instant::Instant;
use crate::proto::io::Output;
use crate::proto::members::interest::Watcher;
use crate::proto::timers::Timer;
use crate::proto::timings::is_crowd;
use crate::proto::wire::{Buffer, Packet, RawFrame};
use crate::{CHANNELS, Channel, PlayerId, Pose, TICK, Tick};

/// The part of a limited uplink that positions may take, in hundredths of what speech leaves. The rest is for all else.
const SHARE_OF_UPLINK: u64 = 85;
/// Players walk about 50 pixels in this time, which is little beside a view.
const PACE_PERIOD: Duration = Duration::from_millis(500);
/// A channel that has had nothing for this long can't wait for its turn.
const STARVED: Duration = Duration::from_millis(1050);
/// Whoever we meet gets every buffer for this long, to see us at once even if we stand still.
const AWAKE: Duration = Duration::from_millis(700);
/// A game that has not recorded for this long is busy or minimised, and we beat for it.
const IDLE_GAME: Duration = Duration::from_millis(150);

/// Who listens to our buffers, and what each buffer tells them beside its frames.
#[derive(Clone, Copy, Default)]
pub(in crate::proto) struct Audience {
    pub has_narrow_listeners: bool,
    pub version: u32,
    pub listens: Option<Channel>,
}

#[derive(Default)]
pub(in crate::proto) struct Recorder {
    pinned_frames: Option<u8>,
    pace: Pace,
    ack_delay: Duration,
    recent: Recent,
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
    /// Buffers that wait to leave with a later one, while packets are scarce.
    held: Vec<(To, Arc<[u8]>)>,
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

    pub fn next_tick(&self) -> Tick {
        self.next_tick
    }

    /// When the game will record next, if it keeps its beat.
    pub fn next_tick_at(&self) -> Instant {
        self.recorded_at + TICK
    }

    pub fn forget_frames(&mut self) {
        (self.recent, self.last, self.pending, self.latest, self.held) = Default::default();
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

    /// Shares out the packets that we can afford among `others`, of whom these get every buffer.
    pub fn set_pace(
        &mut self,
        cx: &mut Context,
        others: usize,
        watchers: &[Watcher],
        is_linking: bool,
    ) {
        let pinned_frames = self.pinned_frames.map(usize::from);
        let means =
            Means { others, packets: None, batch: cx.timings.batch, skipped: 0, pinned_frames };
        self.pace = Pace::new(means, watchers);
        if let Some(limit) = cx.budget.limit() {
            let buffer = self.latest_buffer(Audience::default()).encode().len();
            let beside_speech = limit.saturating_sub(cx.budget.speech(cx.now)).max(limit / 4);
            let for_positions = (beside_speech * SHARE_OF_UPLINK / 100) as usize;
            let means = means.within(for_positions, watchers.len(), buffer);
            // A newcomer's first few links would otherwise take all that its handshakes need.
            let means = if is_linking { means.in_full_buffers(watchers.len()) } else { means };
            let affordable = Pace::new(means, watchers);
            if std::mem::replace(&mut self.pace, affordable) != self.pace {
                // Nobody in a crowd misses the packets between full buffers.
                match is_crowd(others + 1) && self.pace.is_unbatched() {
                    true => cx.budget.note_want(cx.now),
                    false => cx.budget.note_lack(cx.now),
                }
            }
        }
        let between_packets = TICK * (self.pace.frames * self.pace.batch + 1) as u32;
        let ack_delay = cx.timings.ack_delay.max(between_packets);
        if std::mem::replace(&mut self.ack_delay, ack_delay) != ack_delay {
            cx.output(Output::AckDelay(ack_delay));
        }
        cx.set_timer(Timer::Pace, cx.now + PACE_PERIOD);
    }

    /// Sends every buffer to everyone for a while.
    pub fn stay_awake(&mut self, cx: &mut Context) {
        self.awake_until = cx.now + AWAKE;
        cx.set_timer(Timer::Heartbeat, cx.now);
    }

    /// Has a player that we have just met see us, without waking us for the whole room.
    pub fn greet(&mut self, cx: &mut Context, id: PlayerId) {
        self.greeted.insert(id, cx.now + AWAKE);
        cx.set_timer(Timer::Heartbeat, cx.now);
    }

    pub fn on_link_closed(&mut self, id: PlayerId) {
        self.greeted.remove(&id);
        self.pace.lanes.retain(|lane| lane.id != id);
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
        let frames = self.pace.frames;
        self.send_on_lanes(cx, audience);
        if self.pending.len() < frames {
            return tick;
        }
        let is_skipped = tick.0 as usize / frames % ROUND < self.pace.skipped;
        let is_news = (self.changes != [false; 2] || now < self.awake_until) && !is_skipped;
        let heard = if audience.has_narrow_listeners { self.all_heard_at() } else { self.sent_at };
        let would_be_late = now + TICK * frames as u32 - heard > cx.timings.heartbeat;
        let is_starved = self.channels[1..].iter().any(|(_, heard)| now - *heard > STARVED);
        let must_reach_all =
            audience.has_narrow_listeners && (self.has_jumped || !is_news || is_starved);
        self.close_buffer();
        if is_news || would_be_late {
            self.queue(now, audience, must_reach_all);
        }
        if !is_news || self.held.len() >= self.pace.batch {
            self.release(cx);
        }
        if !is_news && !would_be_late {
            self.send_to_the_greeted(cx, audience);
        }
        tick
    }

    fn send_on_lanes(&self, cx: &mut Context, Audience { version, listens, .. }: Audience) {
        // Where the period allows, a datagram shares the packet of each buffer.
        let is_in_step =
            self.pace.lanes.iter().all(|it| self.pace.frames.is_multiple_of(it.period));
        let phase = if is_in_step { self.pending.len() } else { self.next_tick.0 as usize };
        let header = Buffer { version, listens, frames: Vec::new() };
        self.recent.send(cx, &self.pace.lanes, phase, &header);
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
        let is_change = same_state.is_none() || self.pose() != Some(pose);
        self.changes[0] |= is_change;
        self.has_jumped |= self.pose().is_some_and(|last| last.jumps_to(pose));
        let state = same_state.cloned().unwrap_or_else(|| Arc::from(state));
        let frame = RawFrame { tick: self.next_tick, pose, state };
        self.pending.push(frame.clone());
        self.recent.push(frame.clone(), is_change);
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
        let poses = self.latest.iter().map(|frame| frame.pose);
        let to = channel.map_or(To::Room, |channel| To::Near(channel, poses.collect()));
        self.held.push((to, self.latest_buffer(audience).encode()));
    }

    fn release(&mut self, cx: &mut Context) {
        self.held.drain(..).for_each(|(to, buffer)| cx.send(to, buffer));
    }

    fn send_to_the_greeted(&mut self, cx: &mut Context, audience: Audience) {
        self.greeted.retain(|_, until| cx.now < *until);
        if !self.greeted.is_empty() {
            let bytes = self.latest_buffer(audience).encode();
            self.greeted.keys().for_each(|&id| cx.send(To::One(id), bytes.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::context::Effect;

    #[test]
    fn while_we_are_overloaded_buffers_leave_together_and_none_is_left_behind() {
        let (mut cx, audience) = (Context::of_player(1), Audience::default());
        let mut recorder = Recorder::new(None, &mut cx.rng);
        recorder.pace.batch = 3;
        let sent = |cx: &mut Context| -> Vec<u32> {
            let tick = |effect| {
                let Effect::Send(_, bytes) = effect else { panic!("{effect:?}") };
                let Some(Packet::Buffer(buffer)) = Packet::decode(&bytes) else { panic!() };
                buffer.frames[0].tick.0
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
