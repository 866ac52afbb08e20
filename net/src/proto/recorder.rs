//! Turns our own frames into buffers, and decides when one is worth sending. A buffer is also our
//! heartbeat, so every listener gets one about once a second, whatever we do and it subscribes to.

use std::sync::Arc;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::buffer::{Buffer, MAX_FRAMES, RawFrame};
use super::wire::Packet;
use super::{Instant, Peer, Topic};
use crate::{CHANNELS, Channel, PlayerId, Pose, TICK, Tick};

/// Buffers are as small as this many packets a second allow: one frame for up to seven watchers.
const PACKET_BUDGET: usize = 210;
/// A still player is heard this often in a room of up to [`SMALL_ROOM`], and in a larger one.
const HEARTBEAT: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(1070)];
pub(super) const SMALL_ROOM: usize = 16;
/// A channel that has had nothing for this long can't wait for its turn.
const STARVED: Duration = Duration::from_millis(1050);
/// Whoever we meet gets every buffer for this long, to see us at once even if we stand still.
const AWAKE: Duration = Duration::from_millis(700);
/// A game that has not recorded for this long is busy or minimised, and we beat for it.
const IDLE_GAME: Duration = Duration::from_millis(150);

pub(super) struct Recorder {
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
    awake_until: Instant,
    sent_at: Instant,
    /// The channels in our own order, the next one first, each with when its listeners last heard us.
    channels: [(Channel, Instant); CHANNELS],
}

impl Recorder {
    pub fn new(pinned_frames: Option<u8>, rng: &mut StdRng) -> Self {
        let mut channels = Channel::all().map(|channel| (channel, Instant::START));
        channels.shuffle(rng);
        Self {
            pinned_frames,
            next_tick: Tick(0),
            recorded_at: Instant::START,
            last: None,
            pending: Vec::new(),
            latest: Vec::new(),
            changes: [false; 2],
            has_jumped: false,
            awake_until: Instant::START,
            sent_at: Instant::START,
            channels,
        }
    }

    pub fn pose(&self) -> Option<Pose> {
        self.last.as_ref().map(|frame| frame.pose)
    }

    /// The frames of the last buffer.
    pub fn latest(&self) -> &[RawFrame] {
        &self.latest
    }

    /// Sends every buffer to everyone for a while.
    pub fn stay_awake(&mut self, now: Instant) {
        self.awake_until = now + AWAKE;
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
        self.last = Some(frame);
        self.recorded_at = now;
        let next = Tick(self.next_tick.0.saturating_add(1));
        std::mem::replace(&mut self.next_tick, next)
    }
}

impl Peer {
    pub fn record(&mut self, now: Instant, pose: Pose, state: &[u8]) -> Tick {
        self.publish_record(now);
        let tick = self.recorder.push(now, pose, state);
        let frames = self.frames_per_buffer();
        if self.recorder.pending.len() < frames {
            return tick;
        }
        let recorder = &self.recorder;
        let is_news = recorder.changes != [false; 2] || now < recorder.awake_until;
        let has_narrow_listeners =
            self.roster.members.values().any(|member| member.listens.is_some());
        let heard = if has_narrow_listeners { recorder.all_heard_at() } else { recorder.sent_at };
        let would_be_late = now + TICK * frames as u32 - heard > self.heartbeat();
        let must_reach_all = recorder.has_jumped
            || !is_news
            || recorder.channels[1..].iter().any(|(_, heard)| now - *heard > STARVED);
        self.close_buffer();
        let send = |peer: &mut Self| match has_narrow_listeners && must_reach_all {
            true => peer.beat_to_all(now),
            false => peer.publish_on_next_channel(now, has_narrow_listeners),
        };
        if is_news {
            self.batch(send);
        } else {
            self.release_held();
            if would_be_late { send(self) } else { self.send_to_the_greeted(now) }
        }
        tick
    }

    /// Has a player that we have just met see us, without waking us for the whole room.
    pub(super) fn greet(&mut self, now: Instant, id: PlayerId) {
        match self.links.get_mut(&id).filter(|link| link.is_admitted()) {
            Some(link) => link.greeted_until = now + AWAKE,
            None => self.recorder.stay_awake(now),
        }
    }

    fn send_to_the_greeted(&mut self, now: Instant) {
        let greeted = self.links.iter().filter(|(_, link)| now < link.greeted_until);
        for id in greeted.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.out.send(id, &self.latest_buffer());
        }
    }

    fn frames_per_buffer(&self) -> usize {
        let packets = (self.head_count() - 1) * crate::TICKS_PER_SECOND as usize;
        let affordable = packets.div_ceil(PACKET_BUDGET).clamp(1, MAX_FRAMES);
        self.recorder.pinned_frames.map_or(affordable, usize::from)
    }

    fn heartbeat(&self) -> Duration {
        HEARTBEAT[usize::from(self.head_count() > SMALL_ROOM)]
    }

    fn close_buffer(&mut self) {
        let recorder = &mut self.recorder;
        std::mem::swap(&mut recorder.latest, &mut recorder.pending);
        recorder.pending.clear();
        recorder.changes = [false, recorder.changes[0]];
        recorder.has_jumped = false;
    }

    pub(super) fn latest_buffer(&self) -> Packet {
        Packet::Buffer(Buffer {
            version: self.own.record.version,
            listens: self.interest.listens(),
            frames: self.recorder.latest.clone(),
        })
    }

    fn publish_on_next_channel(&mut self, now: Instant, has_narrow_listeners: bool) {
        let recorder = &mut self.recorder;
        let channel = recorder.channels[0].0;
        (recorder.channels[0].1, recorder.sent_at) = (now, now);
        recorder.channels.rotate_left(1);
        self.out.stats.buffers_by_channel[channel.index()] += 1;
        let bytes = self.publish(now, Topic::Channel(channel), &self.latest_buffer());
        if has_narrow_listeners {
            self.send_to_neighbours(now, channel, &bytes);
        }
    }

    fn beat_to_all(&mut self, now: Instant) {
        self.recorder.sent_at = now;
        self.recorder.channels.iter_mut().for_each(|(_, heard)| *heard = now);
        self.publish(now, Topic::Control, &self.latest_buffer());
    }

    /// Sends a buffer that is not full, so that playback ends where we did.
    pub(super) fn flush_frames(&mut self, now: Instant) {
        self.release_held();
        if !self.recorder.pending.is_empty() {
            self.close_buffer();
            self.beat_to_all(now);
        }
    }

    pub(super) fn keep_beating(&mut self, now: Instant) {
        if now - self.recorder.recorded_at >= IDLE_GAME {
            self.flush_frames(now);
        }
        let recorder = &self.recorder;
        let is_idle = now - recorder.recorded_at >= IDLE_GAME;
        let is_due = now < recorder.awake_until
            || now + super::HOUSEKEEPING - recorder.all_heard_at() > self.heartbeat();
        if is_idle && is_due && recorder.sent_at < now {
            self.beat_to_all(now);
        } else if is_idle {
            self.send_to_the_greeted(now);
        }
    }
}
