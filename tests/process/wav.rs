//! Judges what was heard against what was said, by how their loudness runs. That survives a codec, and tells speakers apart.

use std::path::Path;

/// The level of each 10 ms of a file's first channel. A file that is still being written gives what it has so far.
pub fn levels(path: impl AsRef<Path>) -> Vec<f32> {
    let Ok(file) = hound::WavReader::open(path) else { return Vec::new() };
    let hound::WavSpec { channels, sample_rate, .. } = file.spec();
    let samples = file.into_samples::<i16>().map_while(Result::ok).step_by(channels.into());
    levels_of(&Vec::from_iter(samples.map(|it| f32::from(it) / 32_768.0)), sample_rate)
}

pub fn levels_of(samples: &[f32], rate: u32) -> Vec<f32> {
    let start = |block: usize| block * rate as usize / 100;
    let level = |block| {
        let part = &samples[start(block)..start(block + 1)];
        (part.iter().map(|it| it * it).sum::<f32>() / part.len() as f32).sqrt()
    };
    (0..samples.len() * 100 / rate as usize).map(level).collect()
}

/// Whether the last two seconds that were heard are some part of what is said again and again.
pub fn ends_with_part_of(heard: &[f32], said: &[f32]) -> bool {
    let Some(heard) = heard.last_chunk::<200>() else { return false };
    let centred = |levels: Vec<f32>| {
        let mean = levels.iter().map(|it| it.sqrt()).sum::<f32>() / levels.len() as f32;
        Vec::from_iter(levels.iter().map(|level| level.sqrt() - mean))
    };
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let is_audible = heard.iter().any(|level| *level > 0.01);
    let heard = centred(heard.into());
    let likeness = |from| {
        let part = centred(said.iter().copied().cycle().skip(from).take(heard.len()).collect());
        dot(&part, &heard) / (dot(&part, &part) * dot(&heard, &heard)).sqrt()
    };
    is_audible && (0..said.len()).map(likeness).any(|likeness| likeness > 0.85)
}

/// Whether there are so many seconds, and not a sound in the last of them.
pub fn ends_with_silence(heard: &[f32], seconds: usize) -> bool {
    heard.len() >= 100 * seconds
        && heard.iter().rev().take(100 * seconds).all(|level| *level == 0.0)
}
