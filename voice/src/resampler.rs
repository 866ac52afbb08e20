//! Sound at another rate than ours, from a device or a file.

use sonora_common_audio::push_sinc_resampler::PushSincResampler;

/// Converts one channel from one rate to another.
pub struct Resampler {
    inner: PushSincResampler,
    /// It works on 10 ms at a time. Less than that waits here.
    waiting: Vec<f32>,
    lengths: [usize; 2],
}

impl Resampler {
    /// The rates that it takes.
    pub const RATES: std::ops::RangeInclusive<u32> = 8000..=384_000;

    /// `None` if either is not among [`Self::RATES`].
    pub fn new(from: u32, to: u32) -> Option<Self> {
        if !Self::RATES.contains(&from) || !Self::RATES.contains(&to) {
            return None;
        }
        // At 22,050 and 11,025 samples a second, 10 ms has no whole number.
        let fits = |parts: &u32| from.is_multiple_of(*parts) && to.is_multiple_of(*parts);
        let parts = (1..=100).rev().find(fits)?;
        let lengths = [from, to].map(|rate| (rate / parts) as usize);
        let inner = PushSincResampler::new(lengths[0], lengths[1]);
        Some(Self { inner, waiting: Vec::new(), lengths })
    }

    /// Takes some samples, and returns those that are ready.
    pub fn convert(&mut self, samples: impl IntoIterator<Item = f32>) -> Vec<f32> {
        let [from, to] = self.lengths;
        self.waiting.extend(samples);
        if from == to {
            return std::mem::take(&mut self.waiting);
        }
        let parts = self.waiting.len() / from;
        let mut converted = vec![0.0; parts * to];
        for (part, into) in self.waiting.chunks_exact(from).zip(converted.chunks_exact_mut(to)) {
            self.inner.resample(part, into);
        }
        self.waiting.drain(..parts * from);
        converted
    }
}
