//! Adds up the sounds that are playing, at whatever rate the device wants.

use std::sync::Arc;

use super::synth::{self, RATE};
use crate::games::Sound;

/// Sounds at once. A later one ends the oldest.
const MAX_VOICES: usize = 16;

#[derive(Default)]
struct Voice {
    clip: Arc<[f32]>,
    /// In samples of the clip.
    at: f64,
    gain: f32,
}

impl Voice {
    fn next(&mut self, step: f64) -> f32 {
        let sample = |at: usize| self.clip.get(at).copied().unwrap_or(0.0);
        let (here, next) = (sample(self.at as usize), sample(self.at as usize + 1));
        let value = here + (next - here) * self.at.fract() as f32;
        self.at += step;
        value * self.gain
    }
}

#[derive(Default)]
pub struct Mixer {
    clips: Vec<(Sound, Arc<[f32]>)>,
    voices: Vec<Voice>,
    music: Voice,
}

impl Mixer {
    pub fn play(&mut self, sound: Sound, gain: f32) {
        let known = self.clips.iter().position(|(known, _)| *known == sound);
        let at = known.unwrap_or_else(|| {
            self.clips.push((sound, synth::clip(sound).into()));
            self.clips.len() - 1
        });
        self.voices.drain(..self.voices.len().saturating_sub(MAX_VOICES - 1));
        self.voices.push(Voice { clip: self.clips[at].1.clone(), at: 0.0, gain });
    }

    pub fn load_music(&mut self, music: Vec<f32>) {
        self.music.clip = music.into();
    }

    pub fn set_music(&mut self, gain: f32) {
        self.music.gain = gain;
    }

    /// `ducking` is the gain at which the music gives way to speech.
    pub fn samples(&mut self, rate: u32, ducking: f32) -> impl Iterator<Item = f32> {
        let step = f64::from(RATE) / f64::from(rate);
        self.voices.retain(|voice| voice.at < voice.clip.len() as f64);
        std::iter::repeat_with(move || {
            if self.music.at >= self.music.clip.len() as f64 {
                self.music.at = 0.0;
            }
            let sounds: f32 = self.voices.iter_mut().map(|voice| voice.next(step)).sum();
            (sounds + self.music.next(step) * ducking).clamp(-1.0, 1.0)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_is_as_loud_as_asked_and_as_long_at_any_rate() {
        let heard = |gain, rate: u32| {
            let mut mixer = Mixer::default();
            mixer.play(Sound::Call, gain);
            let samples = Vec::from_iter(mixer.samples(rate, 1.0).take(2 * rate as usize));
            let end = samples.iter().rposition(|sample| *sample != 0.0).unwrap();
            (samples.into_iter().fold(0.0, f32::max), end as f32 / rate as f32)
        };
        let ((loud, seconds), (quiet, resampled)) = (heard(1.0, RATE), heard(0.25, 48_000));
        assert!((loud / quiet - 4.0).abs() < 0.1 && (seconds - resampled).abs() < 0.01);
    }

    #[test]
    fn sounds_that_no_device_takes_do_not_pile_up() {
        let mut mixer = Mixer::default();
        (0..100).for_each(|_| mixer.play(Sound::Kick, 1.0));
        assert_eq!(mixer.voices.len(), MAX_VOICES);
        assert_eq!(mixer.samples(RATE, 1.0).take(2000).fold(0.0, f32::max), 1.0);
    }
}
