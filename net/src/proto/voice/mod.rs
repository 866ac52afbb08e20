//! Speech: who is sent ours, and when that of others is played. Both ends apply the same rule of who hears
//! whom, so a speaker who shouts further than it may is not played.

mod frame;
mod jitter;
mod passers;
mod plan;
mod sender;

use std::collections::BTreeMap;
use std::time::Duration;

use self::frame::{Frame, VOICE};
use self::jitter::{JitterBuffer, Step};
use self::sender::Sender;
use super::instant::{Budget, Instant};
use super::limits::{MAX_VOICES, SPEECH_IN, SPEECH_OUT};
use super::members::scope::Scope;
use super::table::{Key, Table};
use super::wire::{Entry, Packet, Speech, Value};
use crate::player::sealed::{Seal, Sealed};
use crate::room::types::voice::Audibility;
use crate::{DropReason, Heard, PlayerId, Refused, Spot};

const CBOR_TRUE: u8 = 0xF5;
/// A player counts as speaking for this long after its last word, which bridges the gap to the next.
const SPEAKING: Duration = Duration::from_millis(350);
/// More speech is expected for this long after the last.
const CONVERSATION: Duration = Duration::from_secs(60);
/// If playback has stood still for this long, there is nothing to play on.
const STOPPED: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Voice {
    /// With the range. `None` if all hear each other.
    spots: Option<(f32, BTreeMap<PlayerId, Spot>)>,
    sender: Sender,
    sending: Budget,
    speaks_until: Instant,
    speakers: BTreeMap<PlayerId, Speaker>,
    step: Step,
    plays_until: Instant,
    expects_speech_until: Instant,
}

#[derive(Default)]
struct Speaker {
    buffer: JitterBuffer,
    reading: Budget,
    speaks_until: Instant,
}

/// The game's calls.
impl Voice {
    pub fn listen(
        &mut self,
        table: &mut Table,
        scope: &mut Scope<'_>,
        listens: bool,
    ) -> Result<(), Refused> {
        let value = listens.then(|| vec![CBOR_TRUE].into());
        table.set_own(scope.cx, Entry::Value(Value(VOICE.into(), value)))
    }

    pub fn set_spots(&mut self, me: PlayerId, range: f32, spots: BTreeMap<PlayerId, Spot>) {
        let before = self.spots.as_ref().and_then(|(_, spots)| spots.get(&me));
        // What was said at a table must not be repeated to those outside it.
        if !before.zip(spots.get(&me)).is_some_and(|(before, now)| before.shares_area_with(now)) {
            self.sender.forget_frames();
        }
        self.spots = Some((range, spots));
    }

    pub fn speakers(&self, scope: &Scope<'_>) -> Vec<PlayerId> {
        let others = self.speakers.iter().map(|(&id, speaker)| (id, speaker.speaks_until));
        let all = others.chain([(scope.cx.me, self.speaks_until)]);
        all.filter(|(_, until)| scope.cx.now < *until).map(|(id, _)| id).collect()
    }

    pub fn bitrate(&self) -> u32 {
        self.sender.bitrate()
    }

    pub fn speak(
        &mut self,
        table: &Table,
        scope: &mut Scope<'_>,
        bytes: &[u8],
        is_quiet: bool,
    ) -> Result<(), Refused> {
        if !self.sending.spend(scope.cx.now, SPEECH_OUT, 1) {
            return Err(Refused::TooFast);
        }
        if !is_quiet {
            self.speaks_until = scope.cx.now + SPEAKING;
        }
        self.expects_speech_until = scope.cx.now + CONVERSATION;
        let listeners = self.listeners(table, scope);
        self.sender.speak(scope, listeners, Frame { bytes: bytes.into(), is_quiet });
        Ok(())
    }

    pub fn pause(&mut self, table: &Table, scope: &mut Scope<'_>) {
        let listeners = self.listeners(table, scope);
        self.sender.pause(scope, listeners);
    }

    pub fn step(&mut self, scope: &Scope<'_>) -> Vec<Heard> {
        self.plays_until = scope.cx.now + STOPPED;
        self.step += 1;
        let playing = self.speakers.iter_mut().filter_map(|(&id, speaker)| {
            let cue = speaker.buffer.step(self.step);
            speaker.buffer.is_sounding().then_some((id, cue))
        });
        let mut heard = Vec::new();
        for (from, cue) in Vec::from_iter(playing) {
            if let Some(Audibility { gain, pan }) = self.audibility(scope.cx.me, from) {
                heard.push(Heard { from, gain, pan, cue });
            }
        }
        heard.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        heard.truncate(MAX_VOICES);
        heard
    }

    fn audibility(&self, listener: PlayerId, speaker: PlayerId) -> Option<Audibility> {
        match &self.spots {
            Some((range, spots)) => spots.get(&listener)?.hears(spots.get(&speaker)?, *range),
            None => Some(Audibility { gain: 1.0, pan: 0.0 }),
        }
    }

    fn listeners(&self, table: &Table, scope: &Scope<'_>) -> Vec<PlayerId> {
        let (mut members, key) = (scope.members(), Key::value(VOICE));
        members.retain(|&id| {
            self.audibility(id, scope.cx.me).is_some()
                && matches!(table.entry_of(id, key), Some(Entry::Value(Value(_, Some(_)))))
        });
        members
    }
}

/// Packets and members.
impl Voice {
    pub(super) fn on_speech(&mut self, scope: &mut Scope<'_>, from: PlayerId, speech: Speech) {
        if self.may_read(scope, from) {
            self.buffer(scope, from, speech);
        }
    }

    pub(super) fn on_sealed(&mut self, scope: &mut Scope<'_>, from: PlayerId, sealed: &Sealed) {
        if !self.may_read(scope, from) {
            return;
        }
        let seal = Seal { purpose: VOICE, from, to: scope.cx.me };
        match seal.open(scope.cx.identity(), sealed).and_then(|plain| Packet::decode(&plain)) {
            Some(Packet::Speech(speech)) => self.buffer(scope, from, speech),
            _ => scope.cx.strike(from, DropReason::Malformed),
        }
    }

    /// A stall may deliver many at once, so an excess is not held against their sender.
    fn may_read(&mut self, scope: &mut Scope<'_>, from: PlayerId) -> bool {
        if self.audibility(scope.cx.me, from).is_none() {
            return false;
        }
        let may = self.speakers.entry(from).or_default().reading.spend(scope.cx.now, SPEECH_IN, 1);
        if !may {
            scope.cx.discard(from, DropReason::TooFast);
        }
        may
    }

    fn buffer(&mut self, scope: &Scope<'_>, from: PlayerId, Speech(first, quiet, frames): Speech) {
        let (now, speaker) = (scope.cx.now, self.speakers.entry(from).or_default());
        self.expects_speech_until = now + CONVERSATION;
        for (bytes, place) in frames.into_iter().zip(0..) {
            let frame = Frame { bytes: bytes.into_vec().into(), is_quiet: quiet >> place & 1 == 1 };
            if !frame.is_quiet {
                speaker.speaks_until = now + SPEAKING;
            }
            if now < self.plays_until {
                speaker.buffer.insert(self.step, first + place, frame);
            }
        }
    }

    pub(super) fn on_decline(&mut self, scope: &Scope<'_>, from: PlayerId) {
        self.sender.on_decline(scope.cx.now, from);
    }

    pub(super) fn remove(&mut self, id: PlayerId) {
        self.speakers.remove(&id);
        self.sender.remove(id);
    }

    pub(super) fn is_in_conversation(&self, now: Instant) -> bool {
        now < self.expects_speech_until
    }

    pub(super) fn speaker_count(&self) -> usize {
        self.speakers.len()
    }
}
