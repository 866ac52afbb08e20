//! Runs a session apart from the window, which leaves inputs and picks up views.
//! On a thread of its own it plays on while the window is minimised or slow.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use hobnob_net::{TICK, TICKS_PER_SECOND};
use web_time::Instant;

use super::companion::Companion;
use super::{Input, Session, Steer, View, sounds};
use crate::games::Sound;

/// Steering lapses when the window has not repeated it for this long, or a player whose window
/// was minimised in mid-stride would walk on for ever.
const STEER_TICKS: u32 = TICKS_PER_SECOND / 2;
/// Inputs that may wait for a tick: far more than a person gives in that time.
const MAX_INPUTS: usize = 512;
/// Sounds that may wait for the window: more than anyone can tell apart at once.
const MAX_SOUNDS: usize = 12;

/// What the window leaves for the session.
#[derive(Default)]
struct Inbox {
    steer: Steer,
    /// The last real steering since the last tick, so that a tap between two ticks is a step.
    tap: Option<Steer>,
    steer_age: u32,
    inputs: Vec<Input>,
    /// Bots that have been called since the last tick, and whether those before them are to go.
    called: Vec<Session>,
    sends_bots_home: bool,
    is_closed: bool,
}

impl Inbox {
    fn take_steer(&mut self) -> Steer {
        self.steer_age = self.steer_age.saturating_add(1);
        let held = if self.steer_age > STEER_TICKS { Steer::Rest } else { self.steer };
        self.tap.take().unwrap_or(held)
    }
}

/// What passes between the two sides.
struct Shared {
    inbox: Inbox,
    view: Arc<View>,
    ticked_at: Instant,
    sounds: Vec<(Sound, f32)>,
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Plays a session for a window.
pub struct Runner {
    session: Session,
    shared: Arc<Mutex<Shared>>,
    companions: Vec<Companion>,
}

/// The window's side of a [`Runner`]. Dropping it leaves the room.
pub struct Handle {
    shared: Arc<Mutex<Shared>>,
    thread: Option<JoinHandle<()>>,
}

impl Runner {
    /// Plays `session` on a new thread, until the handle is dropped.
    ///
    /// # Errors
    /// If the system gives no thread.
    pub fn spawn(session: Session) -> std::io::Result<Handle> {
        let (mut runner, mut handle) = Self::by_hand(session);
        let thread = std::thread::Builder::new().name("hobnob-tick".into()).spawn(move || {
            while runner.step() {
                runner.session.wait_for_tick();
            }
        })?;
        handle.thread = Some(thread);
        Ok(handle)
    }

    /// For a session that is [stepped](Self::step) by its owner, as in the simulator.
    pub fn by_hand(mut session: Session) -> (Self, Handle) {
        // The window finds it in the view.
        session.voice();
        let handle = Handle::showing(session.view());
        (Self { session, shared: handle.shared.clone(), companions: Vec::new() }, handle)
    }

    /// The session that it runs.
    pub fn session(&self) -> &Session {
        &self.session
    }

    #[cfg(any(target_family = "wasm", test))]
    pub(crate) fn session_mut(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Plays one tick. Returns false, and plays none, once the handle is gone.
    pub fn step(&mut self) -> bool {
        let began = Instant::now();
        let mut shared = lock(&self.shared);
        let (before, inbox) = (shared.view.clone(), &mut shared.inbox);
        if inbox.is_closed {
            return false;
        }
        let (steer, inputs) = (inbox.take_steer(), std::mem::take(&mut inbox.inputs));
        let called = std::mem::take(&mut inbox.called);
        let go_home = std::mem::take(&mut inbox.sends_bots_home);
        drop(shared);

        if !called.is_empty() {
            let bots = Vec::from_iter(called.iter().map(|bot| bot.room.me()));
            let _they_knock_otherwise = self.session.room.organisers().let_in(&bots);
        }
        self.session.tick(steer, inputs);
        let mut view = self.session.view_after(&before);
        self.companions.extract_if(.., |bot| go_home || !bot.tick()).for_each(Companion::go_home);
        self.companions.extend(called.into_iter().map(|bot| Companion::new(bot, view.me.id)));
        view.companions = self.companions.len();
        let heard = sounds::hear(&self.session, &before, &view);

        let shared = &mut *lock(&self.shared);
        (shared.view, shared.ticked_at) = (Arc::new(view), began);
        shared.sounds.extend(heard);
        shared.sounds.drain(..shared.sounds.len().saturating_sub(MAX_SOUNDS));
        true
    }
}

impl Handle {
    /// A handle that no runner serves yet.
    pub(crate) fn showing(view: View) -> Self {
        let shared = Shared {
            inbox: Inbox::default(),
            view: Arc::new(view),
            ticked_at: Instant::now(),
            sounds: Vec::new(),
        };
        Self { shared: Arc::new(Mutex::new(shared)), thread: None }
    }

    /// Says where the player wants to go. Call it each frame.
    pub(crate) fn steer(&self, steer: Steer) {
        let inbox = &mut lock(&self.shared).inbox;
        if steer != Steer::Rest && steer != inbox.steer {
            inbox.tap = Some(steer);
        }
        (inbox.steer, inbox.steer_age) = (steer, 0);
    }

    /// Has the next tick carry out an input.
    pub(crate) fn send(&self, input: Input) {
        let inputs = &mut lock(&self.shared).inbox.inputs;
        if inputs.len() < MAX_INPUTS {
            inputs.push(input);
        }
    }

    /// The latest view, and how far we are from its tick to the next, from 0 to 1.
    pub(crate) fn view(&self) -> (Arc<View>, f32) {
        let shared = lock(&self.shared);
        (shared.view.clone(), shared.ticked_at.elapsed().div_duration_f32(TICK).min(1.0))
    }

    pub(crate) fn take_sounds(&self) -> Vec<(Sound, f32)> {
        std::mem::take(&mut lock(&self.shared).sounds)
    }

    /// Has the runner play this session as a bot that follows us.
    pub(crate) fn add_companion(&self, bot: Session) {
        lock(&self.shared).inbox.called.push(bot);
    }

    pub(crate) fn send_companions_home(&self) {
        lock(&self.shared).inbox.sends_bots_home = true;
    }

    /// Has the runner leave the room, and returns at once.
    pub(crate) fn close(&self) {
        lock(&self.shared).inbox.is_closed = true;
    }

    /// Whether dropping this would not have to wait.
    pub(crate) fn is_finished(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    #[cfg(test)]
    pub(crate) fn wait_on(&mut self, thread: JoinHandle<()>) {
        self.thread = Some(thread);
    }
}

impl Drop for Handle {
    /// Waits for the goodbye to be sent, since the process may be about to end.
    fn drop(&mut self) {
        self.close();
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the game's thread had panicked");
        }
    }
}
