//! Sound in a page. The browser does the mixing, so a slow frame is not heard.

use hobnob_voice::VoiceChat;
use wasm_bindgen::JsValue;
use web_sys::{AudioBuffer, AudioContext, AudioContextState, AudioNode, GainNode};

use super::synth::{self, RATE};
use crate::games::Sound;

pub struct Speaker {
    /// With the node through which music gives way to speech.
    context: Option<(AudioContext, AudioNode)>,
    clips: Vec<(Sound, AudioBuffer)>,
    music: Option<GainNode>,
}

impl Speaker {
    pub fn beside(chat: &VoiceChat) -> Self {
        Self { context: chat.backing(), clips: Vec::new(), music: None }
    }

    pub fn play(&mut self, sound: Sound, gain: f32) {
        let Some((context, _)) = self.running() else { return };
        if self.clips.iter().all(|(known, _)| *known != sound) {
            self.clips.extend(upload(&context, &synth::clip(sound)).map(|clip| (sound, clip)));
        }
        if let Some((_, clip)) = self.clips.iter().find(|(known, _)| *known == sound) {
            let _silent = start(&context, &context.destination(), clip, gain, false);
        }
    }

    pub fn set_music(&mut self, gain: f32) {
        if let Some(music) = &self.music {
            music.gain().set_value(gain);
        } else if let Some((context, ducking)) = self.running().filter(|_| gain > 0.0) {
            self.music = upload(&context, &synth::music())
                .and_then(|music| start(&context, &ducking, &music, gain, true))
                .ok();
            self.context.take_if(|_| self.music.is_none());
        }
    }

    fn running(&self) -> Option<(AudioContext, AudioNode)> {
        self.context.clone().filter(|(context, _)| context.state() == AudioContextState::Running)
    }
}

fn upload(context: &AudioContext, samples: &[f32]) -> Result<AudioBuffer, JsValue> {
    let buffer = context.create_buffer(1, samples.len() as u32, RATE as f32)?;
    buffer.copy_to_channel(samples, 0)?;
    Ok(buffer)
}

fn start(
    context: &AudioContext,
    to: &AudioNode,
    clip: &AudioBuffer,
    gain: f32,
    loops: bool,
) -> Result<GainNode, JsValue> {
    let (source, level) = (context.create_buffer_source()?, context.create_gain()?);
    source.set_buffer(Some(clip));
    source.set_loop(loops);
    level.gain().set_value(gain);
    source.connect_with_audio_node(&level)?.connect_with_audio_node(to)?;
    source.start()?;
    Ok(level)
}
