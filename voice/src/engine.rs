//! What is done with each block on its way in or out, on any kind of device.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hobnob_net::{PlayerId, Voice};

use crate::level::decibels;
use crate::status::{Device, Direction, Microphone, Status, Test, Trouble};
use crate::{BLOCK, Block, Mixer, Stereo, Transmitter, Trigger};

/// These are in blocks. A held key lapses if the game stops saying so, as when its window is minimised.
pub const HOLD: u32 = 25;
const TEST_LENGTH: usize = 300;
/// The level that a meter shows as nothing, in decibels, and how much of its reading is left after a block.
const METER_FLOOR: f32 = -60.0;
const METER_FALL: f32 = 0.97;
/// The music's gain under speech, and how much of the way down or up it goes in a block.
const DUCKED: f32 = 0.2;
const DUCKING: [f32; 2] = [0.15, 0.01];

/// All that the game and the devices share. It is never held while a block is worked on.
#[derive(Default)]
pub struct State {
    pub voice: Option<Voice>,
    pub status: Status,
    pub held_blocks: u32,
    pub has_headphones: bool,
    pub volume: f32,
    pub volumes: Arc<BTreeMap<PlayerId, f32>>,
    /// By direction.
    pub chosen: [Option<String>; 2],
    pub devices: [Vec<Device>; 2],
    pub wants_devices: bool,
    pub recording: VecDeque<Block>,
}

#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<State>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    pub fn wants(&self, direction: Direction) -> bool {
        direction == Direction::Output
            || self.status.microphone != Microphone::Off
            || self.status.test == Some(Test::Recording)
    }

    pub fn set_trouble(&mut self, direction: Direction, trouble: Option<Trouble>) {
        match direction {
            Direction::Input => self.status.input_trouble = trouble,
            Direction::Output => self.status.output_trouble = trouble,
        }
        if direction == Direction::Input && trouble.is_some() {
            (self.status.level, self.status.is_sending) = (0.0, false);
        }
        let has_failed = match self.status.test {
            Some(Test::Recording) => self.status.input_trouble.is_some(),
            _ => self.status.output_trouble.is_some(),
        };
        if has_failed {
            self.status.test = None;
        }
    }

    fn record(&mut self, block: &Block) {
        self.recording.push_back(*block);
        if self.recording.len() >= TEST_LENGTH {
            self.status.test = Some(Test::Playing);
        }
    }

    fn replay(&mut self) -> Option<Block> {
        if self.status.test != Some(Test::Playing) {
            return None;
        }
        let block = self.recording.pop_front();
        self.status.test = block.and(self.status.test);
        block
    }
}

pub struct Capture {
    shared: Shared,
    transmitter: Transmitter,
}

impl Capture {
    pub fn new(shared: Shared) -> Self {
        Self { shared, transmitter: Transmitter::default() }
    }

    /// Takes a block that has been cleaned.
    pub fn feed(&mut self, block: &Block) {
        let mut state = self.shared.lock();
        let level = (1.0 - decibels(block) / METER_FLOOR).clamp(0.0, 1.0);
        state.status.level = level.max(state.status.level * METER_FALL);
        state.held_blocks = state.held_blocks.saturating_sub(1);
        let trigger = match state.status.microphone {
            _ if state.status.test.is_some() => Trigger::Never,
            Microphone::OnSpeech => Trigger::OnSpeech,
            Microphone::OnKey if state.held_blocks > 0 => Trigger::Always,
            Microphone::OnKey | Microphone::Off => Trigger::Never,
        };
        if state.status.test == Some(Test::Recording) {
            state.record(block);
        }
        state.status.is_sending = trigger != Trigger::Never && self.transmitter.is_sending();
        let voice = state.voice.clone();
        drop(state);
        if let Some(voice) = voice {
            self.transmitter.feed(&voice, block, trigger);
        }
    }
}

pub struct Playback {
    shared: Shared,
    mixer: Mixer,
    music_gain: f32,
}

impl Playback {
    pub fn new(shared: Shared) -> Self {
        Self { shared, mixer: Mixer::default(), music_gain: 1.0 }
    }

    /// The next block of voices, and the gain that music should have beside it.
    pub fn next(&mut self) -> (Stereo, f32) {
        let mut state = self.shared.lock();
        let (voice, volumes, volume) = (state.voice.clone(), state.volumes.clone(), state.volume);
        let (replayed, status) = (state.replay(), state.status);
        drop(state);
        let volume_of = |id| volume * volumes.get(&id).unwrap_or(&1.0);
        let voices = voice.map(|voice| self.mixer.mix(&voice, volume_of));
        let has_speech = voices.is_some() && self.mixer.has_speech();
        let (goal, pace) = match has_speech || status.is_sending || status.test.is_some() {
            true => (DUCKED, DUCKING[0]),
            false => (1.0, DUCKING[1]),
        };
        self.music_gain += (goal - self.music_gain) * pace;
        let block = replayed.map(|block| [block; 2]).or(voices);
        (block.unwrap_or([[0.0; BLOCK]; 2]), self.music_gain)
    }
}
