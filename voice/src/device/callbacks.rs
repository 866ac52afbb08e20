//! What a native stream calls for each block. The two directions meet here, since echo is cancelled by what was played.

use std::collections::VecDeque;
use std::error::Error;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::engine::{Capture, Playback, Shared};
use crate::{BLOCK, Cleaner, Stereo};

/// Blocks that have been played, and wait for the microphone's thread. While that is closed, the oldest go.
const MAX_PLAYED: usize = 20;

pub type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;
pub type Backing = Box<dyn FnMut(&mut Stereo, f32) + Send>;

#[derive(Clone, Default)]
pub struct Callbacks {
    pub shared: Shared,
    backing: Arc<Mutex<Option<Backing>>>,
    played: Arc<Mutex<VecDeque<Stereo>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Callbacks {
    pub fn new(shared: Shared) -> Self {
        Self { shared, ..Self::default() }
    }

    pub fn set_backing(&self, backing: Backing) {
        *lock(&self.backing) = Some(backing);
    }

    /// Gives the next block for the speakers.
    pub fn output(&self) -> impl FnMut() -> Stereo + Send + use<> {
        let (Self { backing, played, .. }, mut playback) =
            (self.clone(), Playback::new(self.shared.clone()));
        move || {
            let (mut block, music_gain) = playback.next();
            if let Some(add) = &mut *lock(&backing) {
                add(&mut block, music_gain);
            }
            block.as_flattened_mut().iter_mut().for_each(|it| *it = it.clamp(-1.0, 1.0));
            let mut played = lock(&played);
            if played.len() == MAX_PLAYED {
                played.pop_front();
            }
            played.push_back(block);
            block
        }
    }

    /// Takes any number of the microphone's samples.
    pub fn input(&self) -> impl FnMut(&[f32]) + Send + use<> {
        let Self { shared, played, .. } = self.clone();
        let (mut capture, mut waiting) = (Capture::new(shared.clone()), Vec::new());
        let mut cleaner: Option<Cleaner> = None;
        move |samples| {
            waiting.extend(samples);
            let (blocks, rest) = waiting.as_chunks::<BLOCK>();
            for block in blocks {
                let cancels_echo = !shared.lock().has_headphones;
                cleaner.take_if(|cleaner| cleaner.cancels_echo() != cancels_echo);
                let cleaner = cleaner.get_or_insert_with(|| {
                    let fresh = Cleaner::new(cancels_echo);
                    lock(&played).clear();
                    fresh
                });
                let echoes = std::mem::take(&mut *lock(&played));
                echoes.iter().filter(|_| cancels_echo).for_each(|echo| cleaner.on_played(echo));
                capture.feed(&cleaner.clean(block));
            }
            waiting.drain(..waiting.len() - rest.len());
        }
    }
}
