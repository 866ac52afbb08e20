//! A hash of all that happens in a run.

/// FNV-1a, a word at a time: it only has to tell two runs apart.
#[derive(Clone, Copy)]
pub(super) struct Digest(pub u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xCBF2_9CE4_8422_2325)
    }
}

impl Digest {
    pub fn add(&mut self, numbers: &[u64], bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks::<8>();
        let rest = rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte));
        for word in numbers
            .iter()
            .copied()
            .chain(words.iter().map(|word| u64::from_le_bytes(*word)))
            .chain([rest])
        {
            self.0 = (self.0.rotate_left(23) ^ word).wrapping_mul(0x0100_0000_01B3);
        }
    }
}
