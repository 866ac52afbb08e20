//! WebRTC's audio processing. A page has the browser's own.

use sonora::config::{
    AdaptiveDigital, EchoCanceller, GainController2, HighPassFilter, NoiseSuppression,
};
use sonora::{AudioProcessing, Config, StreamConfig};

use crate::{BLOCK, Block, RATE, Stereo};

/// In decibels: the gain before anyone has spoken, and the most for a faint microphone.
const FIRST_GAIN: f32 = 0.0;
const MOST_GAIN: f32 = 30.0;

/// Takes noise and echo out of a microphone's sound, and evens its level.
pub struct Cleaner {
    processing: AudioProcessing,
    cancels_echo: bool,
}

impl Cleaner {
    /// Cancelling echo also dulls our voice while another speaks, so leave it off for headphones.
    pub fn new(cancels_echo: bool) -> Self {
        let adaptive = AdaptiveDigital {
            initial_gain_db: FIRST_GAIN,
            max_gain_db: MOST_GAIN,
            ..AdaptiveDigital::default()
        };
        let config = Config {
            high_pass_filter: Some(HighPassFilter::default()),
            echo_canceller: cancels_echo.then(EchoCanceller::default),
            noise_suppression: Some(NoiseSuppression::default()),
            gain_controller2: Some(GainController2 {
                adaptive_digital: Some(adaptive),
                ..GainController2::default()
            }),
            ..Config::default()
        };
        let builder = AudioProcessing::builder().config(config);
        let builder = builder.capture_config(StreamConfig::new(RATE, 1));
        Self { processing: builder.render_config(StreamConfig::new(RATE, 2)).build(), cancels_echo }
    }

    /// As it was made.
    pub fn cancels_echo(&self) -> bool {
        self.cancels_echo
    }

    /// Give it each block that goes to the speakers, with the game's own sounds in it.
    pub fn on_played(&mut self, [left, right]: &Stereo) {
        let [unused, too] = &mut [[0.0; BLOCK]; 2];
        let done = self.processing.process_render_f32(&[left, right], &mut [unused, too]);
        done.expect("it has the rate and the channels that it was made for");
    }

    /// Cleans the microphone's next block.
    pub fn clean(&mut self, block: &Block) -> Block {
        let mut cleaned = [0.0; BLOCK];
        // One sample that is no number would spoil its filters for good.
        let block = block.map(|it| if it.is_finite() { it.clamp(-1.0, 1.0) } else { 0.0 });
        let done = self.processing.process_capture_f32(&[&block], &mut [&mut cleaned]);
        done.expect("it has the rate and the channels that it was made for");
        cleaned
    }
}
