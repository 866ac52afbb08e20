//! Tells speech from the room's noise, by how far it stands above that.

use crate::level::decibels;

/// These are in decibels of full scale. Nothing below the first is speech, and nothing above the second is noise.
const QUIETEST_SPEECH: f32 = -54.0;
const LOUDEST_NOISE: f32 = -42.0;
const ABOVE_NOISE: f32 = 9.0;
/// For each frame: 5 dB a second. The estimate falls at once.
const NOISE_RISE: f32 = 0.1;
/// Frames for which the gate stays open after the last word, so that a sentence is sent whole.
const HANGOVER: u32 = 30;
/// The first frames after a word still hold its tail.
const TAIL: u32 = 2;

pub struct Gate {
    noise: f32,
    quiet_frames: u32,
}

impl Default for Gate {
    fn default() -> Self {
        Self { noise: LOUDEST_NOISE, quiet_frames: u32::MAX }
    }
}

impl Gate {
    pub fn hear(&mut self, frame: &[f32]) {
        let level = decibels(frame);
        let is_speech = level > QUIETEST_SPEECH.max(self.noise + ABOVE_NOISE);
        self.noise =
            level.min(self.noise + NOISE_RISE).clamp(QUIETEST_SPEECH - ABOVE_NOISE, LOUDEST_NOISE);
        self.quiet_frames = if is_speech { 0 } else { self.quiet_frames.saturating_add(1) };
    }

    pub fn is_open(&self) -> bool {
        self.quiet_frames <= HANGOVER
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet_frames > TAIL
    }
}
