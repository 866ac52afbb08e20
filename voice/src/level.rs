//! Measures loudness, and limits it.

use crate::Block;

/// The most that any sample may be.
const CEILING: f32 = 0.95;
/// How much of the way back to full gain a limiter goes in a block: most of it in half a second.
const RELEASE: f32 = 0.04;
/// A change of gain is spread over this many samples, or it would click.
const RAMP: usize = 96;

pub fn rms(samples: &[f32]) -> f32 {
    (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32).sqrt()
}

/// Of full scale. Silence is -120.
pub fn decibels(samples: &[f32]) -> f32 {
    20.0 * rms(samples).max(1e-6).log10()
}

/// The gain for each sample of a block, on the way from one to another.
pub fn ramp(from: f32, to: f32) -> impl Iterator<Item = f32> {
    (1..).map(move |at: usize| from + (to - from) * at.min(RAMP) as f32 / RAMP as f32)
}

pub struct Limiter {
    most_rms: f32,
    gain: f32,
}

impl Limiter {
    pub const fn to(most_rms: f32) -> Self {
        Self { most_rms, gain: 1.0 }
    }

    pub fn apply(&mut self, channels: &mut [Block]) {
        let samples = channels.as_flattened_mut();
        for sample in &mut *samples {
            *sample = if sample.is_finite() { sample.clamp(-100.0, 100.0) } else { 0.0 };
        }
        let peak = samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
        let allowed = (CEILING / peak).min(self.most_rms / rms(samples));
        let gain = allowed.min(self.gain + (1.0 - self.gain) * RELEASE);
        for channel in channels {
            for (sample, gain) in channel.iter_mut().zip(ramp(self.gain, gain)) {
                *sample = (*sample * gain).clamp(-CEILING, CEILING);
            }
        }
        self.gain = gain;
    }
}
