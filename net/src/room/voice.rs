//! The room's side of voice chat, which an audio thread can call without the game.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::driver::Driver;
use crate::proto::{Scope, Shared, limits};
use crate::{Heard, PlayerId, Refused, Room, Spot, cbor};

/// Carries frames of speech to those who may hear them, from [`Room::voice`].
///
/// The crate `hobnob-voice` puts a microphone, Opus and speakers on it, so most games call only
/// [`Self::set_spots`]. It can be cloned and sent to another thread, and does nothing once its room has gone.
#[derive(Clone)]
pub struct Voice(Arc<Mutex<Option<Arc<dyn Driver>>>>);

impl<S> Room<S> {
    /// The room's voice chat. Nobody sends us speech until we [listen](Voice::listen).
    pub fn voice(&self) -> Voice {
        self.voice.clone()
    }
}

impl Voice {
    pub(super) fn over(driver: Arc<dyn Driver>) -> Self {
        Self(Arc::new(Mutex::new(Some(driver))))
    }

    /// Lets go of the driver, so that it is the game's thread that waits for the goodbye.
    pub(super) fn close(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn share<T>(&self, act: impl FnOnce(&mut Shared, &mut Scope<'_>) -> T) -> Option<T> {
        let driver = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        driver.as_ref().map(|driver| driver.share(act))
    }

    /// Tells the others whether to send us their speech.
    ///
    /// # Errors
    /// If we have as many values and claims as are allowed, since this takes one.
    pub fn listen(&self, listens: bool) -> Result<(), Refused> {
        self.share(|shared, scope| shared.voice.listen(&mut shared.table, scope, listens))
            .unwrap_or(Ok(()))
    }

    /// Says where everyone is, ourselves too, and how far a voice carries in the open. Call it at each tick.
    /// A player with no spot neither hears us nor is heard. Until the first call, all hear each other in full.
    pub fn set_spots(&self, range: f32, spots: impl IntoIterator<Item = (PlayerId, Spot)>) {
        let spots = spots.into_iter().collect();
        self.share(|shared, scope| shared.voice.set_spots(scope.me(), range, spots));
    }

    /// Those whose speech has reached us in the last moment, and we, if we are speaking.
    pub fn speakers(&self) -> Vec<PlayerId> {
        self.share(|shared, scope| shared.voice.speakers(scope)).unwrap_or_default()
    }

    /// The bits a second at which the next frame should be encoded, for our line to carry it to all who hear.
    pub fn bitrate(&self) -> u32 {
        self.share(|shared, _| shared.voice.bitrate()).unwrap_or(limits::BEST_VOICE_BITRATE)
    }

    /// Sends the next 20 ms of speech. Listeners adjust their delay in frames that are quiet, as between words.
    ///
    /// # Errors
    /// If `frame` is over 200 bytes, or frames come faster than speech does.
    pub fn speak(&self, frame: &[u8], is_quiet: bool) -> Result<(), Refused> {
        cbor::within(frame.len(), "a frame of speech", limits::MAX_VOICE_FRAME)?;
        self.share(|shared, scope| shared.voice.speak(&shared.table, scope, frame, is_quiet))
            .unwrap_or(Ok(()))
    }

    /// Ends a stretch of speech. The next frame need not follow in 20 ms.
    pub fn pause(&self) {
        self.share(|shared, scope| shared.voice.pause(&shared.table, scope));
    }

    /// Moves playback on by 10 ms, and gives the 16 loudest who are speaking. Call it by the sound card's clock.
    pub fn step(&self) -> Vec<Heard> {
        self.share(|shared, scope| shared.voice.step(scope)).unwrap_or_default()
    }
}

/// Equal if they are of the same room.
impl PartialEq for Voice {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Voice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Voice").finish_non_exhaustive()
    }
}
