//! From a room's frames to the speakers' blocks.

use std::collections::{BTreeMap, VecDeque};

use hobnob_net::{Cue, Heard, PlayerId, Voice};

use crate::codec::{Decoder, FRAME};
use crate::level::{Limiter, ramp};
use crate::{BLOCK, Block, Stereo};

/// The most of one voice, and of all together: 11 and 8 dB below full scale. Evened speech stays under the first.
const LOUDEST_VOICE: f32 = 0.28;
const LOUDEST_ROOM: f32 = 0.4;

/// Decodes those who are speaking, and puts each where it stands.
pub struct Mixer {
    tracks: BTreeMap<PlayerId, Track>,
    /// Those of earlier speakers. In a page each has a memory of its own, which is dear to make.
    spare_decoders: Vec<Decoder>,
    limiter: Limiter,
    undecodable: u64,
}

struct Track {
    decoder: Decoder,
    samples: VecDeque<f32>,
    limiter: Limiter,
    /// Left and right, at the end of the last block.
    gains: [f32; 2],
}

impl Default for Mixer {
    fn default() -> Self {
        Self {
            tracks: BTreeMap::new(),
            spare_decoders: Vec::new(),
            limiter: Limiter::to(LOUDEST_ROOM),
            undecodable: 0,
        }
    }
}

impl Mixer {
    /// The next 10 ms. `volume_of` gives a gain for each speaker, of which 0 mutes it.
    pub fn mix(&mut self, voice: &Voice, volume_of: impl Fn(PlayerId) -> f32) -> Stereo {
        let (mut mix, mut heard) = ([[0.0; BLOCK]; 2], voice.step());
        heard.retain(|it| volume_of(it.from) > 0.0);
        let silent = self.tracks.extract_if(.., |id, _| heard.iter().all(|it| it.from != *id));
        self.spare_decoders.extend(silent.map(|(_, track)| track.decoder));
        for Heard { from, gain, pan, cue, .. } in heard {
            let Some(mut track) = self.tracks.remove(&from).or_else(|| self.new_track()) else {
                continue;
            };
            if cue.is_some_and(|cue| !track.follow(&cue)) {
                self.undecodable += 1;
                tracing::debug!(%from, "a frame of speech can't be decoded");
            }
            let block = track.next_block();
            let gains = [1.0 - pan, 1.0 + pan].map(|side| side.min(1.0) * gain * volume_of(from));
            for side in [0, 1] {
                let placed = block.iter().zip(ramp(track.gains[side], gains[side]));
                for (sum, (sample, gain)) in mix[side].iter_mut().zip(placed) {
                    *sum += sample * gain;
                }
            }
            track.gains = gains;
            self.tracks.insert(from, track);
        }
        self.limiter.apply(&mut mix);
        mix
    }

    /// Whether the last block had anyone's voice in it.
    pub fn has_speech(&self) -> bool {
        !self.tracks.is_empty()
    }

    /// How many frames have been dropped because they were not Opus of our kind.
    pub fn undecodable(&self) -> u64 {
        self.undecodable
    }

    fn new_track(&mut self) -> Option<Track> {
        let mut decoder = self.spare_decoders.pop().or_else(Decoder::new)?;
        decoder.reset();
        let limiter = Limiter::to(LOUDEST_VOICE);
        Some(Track { decoder, samples: VecDeque::new(), limiter, gains: [0.0; 2] })
    }
}

impl Track {
    /// Returns whether the frame could be decoded. If not, it is silence.
    fn follow(&mut self, cue: &Cue) -> bool {
        let mut decoded = [0.0; FRAME];
        let (frame, length): (&[u8], _) = match cue {
            Cue::Play(frame) | Cue::Shorten(frame) => (frame, FRAME),
            Cue::Conceal => (&[], FRAME),
            Cue::Stretch => (&[], BLOCK),
        };
        self.samples.clear();
        if !self.decoder.decode(frame, &mut decoded[..length]) {
            return false;
        }
        if let Cue::Shorten(_) = cue {
            // Fading from one half into the other keeps both ends of the frame in place.
            let (first, second) = decoded.split_at(BLOCK);
            let fade = |at: usize| first[at] + (second[at] - first[at]) * at as f32 / BLOCK as f32;
            self.samples.extend((0..BLOCK).map(fade));
        } else {
            self.samples.extend(&decoded[..length]);
        }
        true
    }

    fn next_block(&mut self) -> Block {
        let mut block = [std::array::from_fn(|_| self.samples.pop_front().unwrap_or(0.0))];
        self.limiter.apply(&mut block);
        block[0]
    }
}
