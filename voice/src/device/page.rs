//! A page: `page/voice.js` has the devices, and a task carries blocks to and from them.

use std::rc::{Rc, Weak};
use std::time::Duration;

use wasm_bindgen::prelude::*;
use web_sys::{AudioContext, AudioNode};

use crate::BLOCK;
use crate::engine::{Capture, Playback, Shared};
use crate::status::{Device, Direction, Trouble};

const PERIOD: Duration = Duration::from_millis(10);
/// Turns between two looks at the list of devices.
const LIST_TURNS: u32 = 50;

#[wasm_bindgen(raw_module = "./voice.js")]
extern "C" {
    type Sound;

    #[wasm_bindgen(js_name = openSound)]
    fn open_sound() -> Option<Sound>;

    #[wasm_bindgen(js_name = hasCodecFailed)]
    fn has_codec_failed() -> bool;

    #[wasm_bindgen(method, getter)]
    fn context(this: &Sound) -> AudioContext;

    #[wasm_bindgen(method, getter)]
    fn music(this: &Sound) -> AudioNode;

    #[wasm_bindgen(method, js_name = blocksDue)]
    fn blocks_due(this: &Sound) -> usize;

    #[wasm_bindgen(method)]
    fn play(this: &Sound, left: &[f32], right: &[f32], music_gain: f32);

    #[wasm_bindgen(method, js_name = setOutput)]
    fn set_output(this: &Sound, id: &str);

    #[wasm_bindgen(method, js_name = setInput)]
    fn set_input(this: &Sound, id: Option<&str>, cancels_echo: bool) -> Option<String>;

    #[wasm_bindgen(method)]
    fn read(this: &Sound, block: &mut [f32]) -> bool;

    #[wasm_bindgen(method)]
    fn devices(this: &Sound, is_input: bool) -> Vec<String>;

    #[wasm_bindgen(method)]
    fn close(this: &Sound);
}

pub struct Devices(Option<Rc<Sound>>);

impl Devices {
    pub fn open(shared: Shared) -> Self {
        let sound = open_sound().map(Rc::new);
        match &sound {
            Some(sound) => wasm_bindgen_futures::spawn_local(run(Rc::downgrade(sound), shared)),
            None => shared.lock().set_trouble(Direction::Output, Some(Trouble::NoSpeakers)),
        }
        Self(sound)
    }

    /// The task looks at the settings at each turn.
    pub fn review(&self) {}

    pub fn backing(&self) -> Option<(AudioContext, AudioNode)> {
        self.0.as_ref().map(|sound| (sound.context(), sound.music()))
    }
}

impl Drop for Devices {
    fn drop(&mut self) {
        self.0.iter().for_each(|sound| sound.close());
    }
}

async fn run(sound: Weak<Sound>, shared: Shared) {
    let (mut playback, mut capture) = (Playback::new(shared.clone()), None);
    for turn in (0..LIST_TURNS).cycle() {
        hobnob_net::sleep(PERIOD).await;
        let Some(sound) = sound.upgrade() else { return };
        if turn == 0 && std::mem::take(&mut shared.lock().wants_devices) {
            shared.lock().devices = [true, false].map(|is_input| list(&sound, is_input));
        }
        if follow_settings(&sound, &shared) {
            let capture = capture.get_or_insert_with(|| Capture::new(shared.clone()));
            let mut block = [0.0; BLOCK];
            while sound.read(&mut block) {
                capture.feed(&block);
            }
        } else {
            capture = None;
        }
        let blocks = Vec::from_iter((0..sound.blocks_due()).map(|_| playback.next()));
        if let Some((_, music_gain)) = blocks.last() {
            let [left, right] =
                [0, 1].map(|side| Vec::from_iter(blocks.iter().flat_map(|it| it.0[side])));
            sound.play(&left, &right, *music_gain);
        }
    }
}

/// Returns whether the microphone is wanted.
fn follow_settings(sound: &Sound, shared: &Shared) -> bool {
    let mut state = shared.lock();
    let [input, output] = state.chosen.each_ref().map(|id| id.as_deref().unwrap_or_default());
    let is_wanted = state.wants(Direction::Input);
    sound.set_output(output);
    let trouble = sound.set_input(is_wanted.then_some(input), !state.has_headphones);
    if is_wanted {
        let trouble = trouble.map(|trouble| match &*trouble {
            "insecure" => Trouble::InsecurePage,
            "denied" => Trouble::Denied,
            _ => Trouble::NoMicrophone,
        });
        state.set_trouble(Direction::Input, trouble);
    } else {
        state.status.level = 0.0;
    }
    state.status.output_trouble = has_codec_failed().then_some(Trouble::NoCodec);
    is_wanted
}

fn list(sound: &Sound, is_input: bool) -> Vec<Device> {
    let pairs = sound.devices(is_input);
    let device = |[id, name]: &[String; 2]| Device { id: id.clone(), name: name.clone() };
    pairs.as_chunks().0.iter().map(device).collect()
}
