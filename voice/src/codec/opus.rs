//! The codec itself. `web/codec` builds this same file for pages.

use opus_pure::{Application, Bandwidth, OpusDecoder, OpusEncoder, Signal, packet};

const RATE: i32 = 48_000;
/// The samples in a frame.
pub const FRAME: usize = 960;
/// As much as a room takes.
const MOST_BYTES: usize = 200;
/// Out of 10. It takes a seventieth of a core.
const COMPLEXITY: i32 = 9;

pub struct Encoder(Box<OpusEncoder>);

impl Encoder {
    pub fn new() -> Option<Self> {
        let mut encoder = OpusEncoder::new(RATE, 1, Application::Voip).ok()?;
        (encoder.complexity, encoder.signal_type) = (COMPLEXITY, Some(Signal::Voice));
        // Speech has next to nothing above 12 kHz, so the bits are better spent below.
        encoder.max_bandwidth = Bandwidth::Superwideband;
        Some(Self(Box::new(encoder)))
    }

    pub fn reset(&mut self) {
        let _it_was_made_with_these_settings = self.0.reset_state();
    }

    pub fn encode(&mut self, samples: &[f32], bitrate: u32) -> Option<Vec<u8>> {
        let mut bytes = [0; MOST_BYTES];
        self.0.bitrate_bps = bitrate.cast_signed();
        let length = self.0.encode(samples, FRAME, &mut bytes).ok()?;
        Some(bytes[..length].to_vec())
    }
}

pub struct Decoder(Box<OpusDecoder>);

impl Decoder {
    pub fn new() -> Option<Self> {
        Some(Self(Box::new(OpusDecoder::new(RATE, 1).ok()?)))
    }

    pub fn reset(&mut self) {
        let _it_was_made_with_these_settings = self.0.reset_state();
    }

    /// With no bytes, it makes the samples up from what came before. Returns false for any frame but one of
    /// 20 ms in one channel, which keeps a stranger's bytes from most of the decoder.
    pub fn decode(&mut self, frame: &[u8], samples: &mut [f32]) -> bool {
        let is_ours = matches!(
            (packet::samples(frame, RATE), packet::frame_count(frame), packet::channels(frame)),
            (Ok(FRAME), Ok(1), Ok(1))
        );
        (is_ours || frame.is_empty()) && self.0.decode(frame, samples.len(), samples).is_ok()
    }
}
