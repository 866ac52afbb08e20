//! A game's handle on the microphone and the speakers.

use std::sync::Arc;

use hobnob_net::{PlayerId, Refused, Voice};

use crate::device::Devices;
use crate::engine::{HOLD, Shared};
use crate::status::{Device, Direction, Microphone, Status, Test};

/// The most by which a voice can be turned up.
const MOST_GAIN: f32 = 4.0;

/// Voice chat through the player's own devices. It lasts from room to room, and no call waits for a device.
///
/// A device that is missing, is unplugged or stops is tried again until it works.
pub struct VoiceChat {
    shared: Shared,
    devices: Devices,
}

impl VoiceChat {
    /// Opens the speakers. The microphone stays closed until it is [turned on](Self::set_microphone).
    pub fn open() -> Self {
        let shared = Shared::default();
        shared.lock().volume = 1.0;
        Self { devices: Devices::open(shared.clone()), shared }
    }

    /// Listens to this room, and [leaves](Self::leave) any other.
    ///
    /// # Errors
    /// As for [`Voice::listen`].
    pub fn join(&self, voice: Voice) -> Result<(), Refused> {
        let is_in_another = match &self.shared.lock().voice {
            Some(present) if *present == voice => return Ok(()),
            present => present.is_some(),
        };
        if is_in_another {
            self.leave();
        }
        voice.listen(true)?;
        self.shared.lock().voice = Some(voice);
        Ok(())
    }

    /// Stops listening, and turns the microphone off.
    pub fn leave(&self) {
        self.set_microphone(Microphone::Off);
        let voice = self.shared.lock().voice.take();
        let _removing_is_never_refused = voice.map(|voice| voice.listen(false));
    }

    /// Turns the microphone on or off. In a page, the browser may then ask the player.
    pub fn set_microphone(&self, microphone: Microphone) {
        let status = &mut self.shared.lock().status;
        if std::mem::replace(&mut status.microphone, microphone) != microphone {
            (status.level, status.is_sending) = (0.0, false);
            self.devices.review();
        }
    }

    /// For [`Microphone::OnKey`]: call it at each frame at which the key is down. It lasts a quarter of a second.
    pub fn hold_key(&self) {
        self.shared.lock().held_blocks = HOLD;
    }

    /// Headphones need no echo cancelled, which dulls the player's voice while another speaks.
    pub fn set_headphones(&self, has_headphones: bool) {
        self.shared.lock().has_headphones = has_headphones;
    }

    /// Sets the gain of all voices, and that of single players, who otherwise have 1. A gain of 0 mutes, and
    /// the most is 4.
    pub fn set_volumes(&self, all: f32, each: impl IntoIterator<Item = (PlayerId, f32)>) {
        let bounded = |gain: f32| if gain > 0.0 { gain.min(MOST_GAIN) } else { 0.0 };
        let each = Arc::new(each.into_iter().map(|(id, gain)| (id, bounded(gain))).collect());
        let state = &mut *self.shared.lock();
        (state.volume, state.volumes) = (bounded(all), each);
    }

    /// Those that were there a moment ago. The list is kept fresh only while it is being asked for.
    pub fn devices(&self, direction: Direction) -> Vec<Device> {
        let mut state = self.shared.lock();
        state.wants_devices = true;
        state.devices[direction as usize].clone()
    }

    /// Uses the device with this ID whenever it is there, and otherwise the system's default.
    pub fn choose(&self, direction: Direction, id: Option<&str>) {
        let chosen = &mut self.shared.lock().chosen[direction as usize];
        if chosen.as_deref() != id {
            *chosen = id.map(str::to_owned);
            self.devices.review();
        }
    }

    /// Records three seconds, and plays them back to the player alone.
    pub fn test_microphone(&self) {
        let mut state = self.shared.lock();
        state.recording.clear();
        (state.status.test, state.status.input_trouble) = (Some(Test::Recording), None);
        self.devices.review();
    }

    /// How things stand.
    pub fn status(&self) -> Status {
        self.shared.lock().status
    }

    /// Has the game's own sound played with the voices, so that its echo is cancelled too. `add` adds to each
    /// block, and is told the gain at which music gives way to speech.
    #[cfg(not(target_family = "wasm"))]
    pub fn set_backing(&self, add: impl FnMut(&mut crate::Stereo, f32) + Send + 'static) {
        self.devices.set_backing(Box::new(add));
    }

    /// The context that plays the voices, and the node through which music gives way to them. `None` if the
    /// browser has no sound.
    #[cfg(target_family = "wasm")]
    pub fn backing(&self) -> Option<(web_sys::AudioContext, web_sys::AudioNode)> {
        self.devices.backing()
    }
}

impl Drop for VoiceChat {
    fn drop(&mut self) {
        self.leave();
    }
}
