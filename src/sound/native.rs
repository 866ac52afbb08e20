//! Sound in a window. It leaves by the voices' stream, so that its echo is cancelled with theirs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hobnob_voice::{RATE, VoiceChat};

use super::mixer::Mixer;
use super::synth;
use crate::games::Sound;

pub struct Speaker(Arc<Mutex<Mixer>>);

fn lock(mixer: &Mutex<Mixer>) -> MutexGuard<'_, Mixer> {
    mixer.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Speaker {
    pub fn beside(chat: &VoiceChat) -> Self {
        let mixer = Arc::new(Mutex::new(Mixer::default()));
        let (composer, player) = (mixer.clone(), mixer.clone());
        chat.set_backing(move |[left, right], music_gain| {
            let mut mixer = lock(&player);
            for ((left, right), sample) in
                left.iter_mut().zip(right).zip(mixer.samples(RATE, music_gain))
            {
                *left += sample;
                *right += sample;
            }
        });
        let compose = move || {
            let music = synth::music();
            lock(&composer).load_music(music);
        };
        if let Err(error) = std::thread::Builder::new().name("hobnob-music".into()).spawn(compose) {
            tracing::info!("there is no music: {error}");
        }
        Self(mixer)
    }

    pub fn play(&mut self, sound: Sound, gain: f32) {
        lock(&self.0).play(sound, gain);
    }

    pub fn set_music(&mut self, gain: f32) {
        lock(&self.0).set_music(gain);
    }
}
