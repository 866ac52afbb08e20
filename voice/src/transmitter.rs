//! From a microphone's blocks to a room's frames.

use hobnob_net::Voice;

use crate::Block;
use crate::codec::{Encoder, FRAME};
use crate::gate::Gate;

/// When a [`Transmitter`] sends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    /// Not now.
    Never,
    /// While it hears speech.
    OnSpeech,
    /// Whatever it hears, as while a key is held.
    Always,
}

/// Encodes speech, and sends it to a room.
#[derive(Default)]
pub struct Transmitter {
    encoder: Option<Encoder>,
    gate: Gate,
    frame: Vec<f32>,
    is_sending: bool,
}

impl Transmitter {
    /// Takes the microphone's next block.
    pub fn feed(&mut self, voice: &Voice, block: &Block, trigger: Trigger) {
        self.frame.extend(block);
        if self.frame.len() < FRAME {
            return;
        }
        self.gate.hear(&self.frame);
        self.encoder = self.encoder.take().or_else(Encoder::new);
        let sends =
            trigger == Trigger::Always || trigger == Trigger::OnSpeech && self.gate.is_open();
        match &mut self.encoder {
            Some(encoder) if sends => {
                if !std::mem::replace(&mut self.is_sending, true) {
                    // The last stretch may have ended with no word of it, as when a device failed.
                    voice.pause();
                    encoder.reset();
                }
                let bytes = encoder.encode(&self.frame, voice.bitrate()).unwrap_or_default();
                if let Err(refused) = voice.speak(&bytes, self.gate.is_quiet()) {
                    tracing::debug!("a frame of speech is dropped: {refused}");
                }
            }
            _ if std::mem::take(&mut self.is_sending) => voice.pause(),
            _ => {}
        }
        self.frame.clear();
    }

    /// Whether the last frame was sent.
    pub fn is_sending(&self) -> bool {
        self.is_sending
    }
}
