//! Runs a session apart from the window, which leaves intents and picks up snapshots.
//! On a thread of its own it plays on while the window is minimised or slow.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use hobnob_net::{Event, Invite, Notice, Reach, TICK, TICKS_PER_SECOND};
use web_time::Instant;

use super::{Command, Session, Snapshot, Steer};
#[cfg(feature = "gui")]
use super::{companion::Companion, earshot, party::Party};
use crate::games::AnyIntent;
#[cfg(feature = "gui")]
use crate::games::Sound;

/// Steering lapses when the window has not repeated it for this long, or a player whose window
/// was minimised in mid-stride would walk on for ever.
const STEER_TICKS: u32 = TICKS_PER_SECOND / 2;
/// Commands that may wait for a tick: far more than a person gives in that time.
const MAX_COMMANDS: usize = 256;
/// Notices that may wait for the window. There are only a few kinds, and repeats are merged.
const MAX_NOTICES: usize = 8;
/// Sounds that may wait for the window: more than anyone can tell apart at once.
#[cfg(feature = "gui")]
const MAX_SOUNDS: usize = 12;
/// The ways in change seldom, and are dearer to fetch than a snapshot.
const REACH_TICKS: u32 = TICKS_PER_SECOND / 2;

/// All that the window draws of one tick.
#[derive(Clone)]
pub(crate) struct Picture {
    pub snapshot: Arc<Snapshot>,
    #[cfg(feature = "gui")]
    pub strides: Arc<super::Strides>,
    #[cfg(feature = "gui")]
    pub game: Option<Arc<crate::games::View>>,
    #[cfg(feature = "gui")]
    pub party: Arc<Party>,
    #[cfg(feature = "gui")]
    pub world: Arc<crate::world::World>,
    #[cfg(feature = "gui")]
    pub wait: Option<super::Wait>,
}

impl Picture {
    /// Its party is empty until a tick is played.
    pub fn of(session: &Session) -> Self {
        Self {
            snapshot: Arc::new(session.snapshot()),
            #[cfg(feature = "gui")]
            party: Arc::default(),
            #[cfg(feature = "gui")]
            world: session.world.clone(),
            #[cfg(feature = "gui")]
            wait: session.wait().cloned(),
            #[cfg(feature = "gui")]
            strides: Arc::new(super::Strides::of(&session.room, &session.watch, &session.world)),
            #[cfg(feature = "gui")]
            game: session.any_game().map(|game| Arc::new(game.view(session.room()))),
        }
    }
}

/// How others can get into the room. The simulator has none of it.
#[derive(Clone, Default)]
pub(crate) struct WaysIn {
    pub reach: Option<Reach>,
    pub invite: Option<Invite>,
    pub code: Option<Invite>,
}

impl WaysIn {
    fn of(session: &Session) -> Self {
        let room = session.room();
        Self { reach: room.reach(), invite: room.invite(), code: room.code() }
    }
}

/// What passes between the two sides.
struct Shared {
    steer: Steer,
    /// The last real steering since the last tick, so that a tap between two ticks is a step.
    tap: Option<Steer>,
    steer_age: u32,
    commands: Vec<Command>,
    intents: Vec<AnyIntent>,
    picture: Picture,
    ticked_at: Instant,
    notices: Vec<Notice>,
    ways_in: WaysIn,
    is_closed: bool,
    #[cfg(feature = "gui")]
    sounds: Vec<(Sound, f32)>,
    /// Bots that have been called since the last tick, and whether those before them are to go.
    #[cfg(feature = "gui")]
    called: (Vec<Session>, bool),
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The session's side.
pub struct Runner {
    session: Session,
    shared: Arc<Mutex<Shared>>,
    #[cfg(feature = "gui")]
    companions: Vec<Companion>,
}

/// The window's side. Dropping it leaves the room.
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
    pub fn by_hand(session: Session) -> (Self, Handle) {
        let handle = Handle::showing(Picture::of(&session));
        handle.set_ways_in(WaysIn::of(&session));
        let runner = Self {
            session,
            shared: handle.shared.clone(),
            #[cfg(feature = "gui")]
            companions: Vec::new(),
        };
        (runner, handle)
    }

    /// The session that it runs.
    pub fn session(&self) -> &Session {
        &self.session
    }

    #[cfg(any(target_family = "wasm", all(test, feature = "gui")))]
    pub(crate) fn session_mut(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Plays one tick. Returns false, and plays none, once the handle is gone.
    pub fn step(&mut self) -> bool {
        let began = Instant::now();
        let mut shared = lock(&self.shared);
        if shared.is_closed {
            return false;
        }
        shared.steer_age = shared.steer_age.saturating_add(1);
        let held = if shared.steer_age > STEER_TICKS { Steer::Rest } else { shared.steer };
        let steer = shared.tap.take().unwrap_or(held);
        let commands = std::mem::take(&mut shared.commands);
        self.session.intend_all(std::mem::take(&mut shared.intents));
        drop(shared);

        let tick = self.session.tick(steer, commands);
        let picture = Picture::of(&self.session);
        #[cfg(feature = "gui")]
        let picture = self.with_party(picture);
        let ways_in = tick.0.is_multiple_of(REACH_TICKS).then(|| WaysIn::of(&self.session));

        let mut shared = lock(&self.shared);
        (shared.picture, shared.ticked_at) = (picture, began);
        if let Some(ways_in) = ways_in {
            shared.ways_in = ways_in;
        }
        for event in self.session.events() {
            if let Event::Notice(notice) = event
                && !shared.notices.contains(notice)
                && shared.notices.len() < MAX_NOTICES
            {
                shared.notices.push(*notice);
            }
        }
        true
    }

    /// Plays the bots' tick, and adds what only a window needs.
    #[cfg(feature = "gui")]
    fn with_party(&mut self, picture: Picture) -> Picture {
        let (before, (called, go_home)) = {
            let mut shared = lock(&self.shared);
            (shared.picture.party.clone(), std::mem::take(&mut shared.called))
        };
        self.companions.extract_if(.., |bot| go_home || !bot.tick()).for_each(Companion::go_home);
        self.companions
            .extend(called.into_iter().map(|bot| Companion::new(bot, self.session.room.me())));
        let party = Party::of(&self.session, &picture.snapshot, &before, self.companions.len());
        let heard = earshot::hear(&self.session, &picture.snapshot, [&before, &party]);
        let sounds = &mut lock(&self.shared).sounds;
        sounds.extend(heard);
        sounds.drain(..sounds.len().saturating_sub(MAX_SOUNDS));
        Picture { party: Arc::new(party), ..picture }
    }
}

impl Handle {
    /// A handle that no runner serves yet.
    pub(crate) fn showing(picture: Picture) -> Self {
        let shared = Arc::new(Mutex::new(Shared {
            steer: Steer::Rest,
            tap: None,
            steer_age: 0,
            commands: Vec::new(),
            intents: Vec::new(),
            picture,
            ticked_at: Instant::now(),
            notices: Vec::new(),
            ways_in: WaysIn::default(),
            is_closed: false,
            #[cfg(feature = "gui")]
            sounds: Vec::new(),
            #[cfg(feature = "gui")]
            called: Default::default(),
        }));
        Self { shared, thread: None }
    }

    /// Says where the player wants to go. Call it each frame.
    pub fn steer(&self, steer: Steer) {
        let mut shared = lock(&self.shared);
        if steer != Steer::Rest && steer != shared.steer {
            shared.tap = Some(steer);
        }
        (shared.steer, shared.steer_age) = (steer, 0);
    }

    /// Has the next tick carry out a command.
    pub fn command(&self, command: Command) {
        let mut shared = lock(&self.shared);
        if shared.commands.len() < MAX_COMMANDS {
            shared.commands.push(command);
        }
    }

    /// The latest snapshot, and how far we are from its tick to the next, from 0 to 1.
    pub fn snapshot(&self) -> (Arc<Snapshot>, f32) {
        let (picture, fraction) = self.picture();
        (picture.snapshot, fraction)
    }

    pub(crate) fn picture(&self) -> (Picture, f32) {
        let shared = lock(&self.shared);
        (shared.picture.clone(), shared.ticked_at.elapsed().div_duration_f32(TICK).min(1.0))
    }

    /// Takes what the player should be told.
    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut lock(&self.shared).notices)
    }

    /// Which ways of meeting others work. `None` in the simulator.
    pub fn reach(&self) -> Option<Reach> {
        lock(&self.shared).ways_in.reach.clone()
    }

    /// A ticket to the room. `None` in the simulator.
    pub fn invite(&self) -> Option<Invite> {
        lock(&self.shared).ways_in.invite.clone()
    }

    /// The room's code, if it is a hosted one.
    pub fn code(&self) -> Option<Invite> {
        lock(&self.shared).ways_in.code.clone()
    }

    pub(crate) fn set_ways_in(&self, ways_in: WaysIn) {
        lock(&self.shared).ways_in = ways_in;
    }
}

/// What only our own window needs.
#[cfg(feature = "gui")]
impl Handle {
    /// Has the next tick give these to the game.
    pub(crate) fn intend(&self, intents: Vec<AnyIntent>) {
        let waiting = &mut lock(&self.shared).intents;
        waiting.extend(intents);
        waiting.truncate(MAX_COMMANDS);
    }

    pub(crate) fn act(&self, act: super::Act) {
        self.intend(vec![Box::new(act)]);
    }

    pub(crate) fn take_sounds(&self) -> Vec<(Sound, f32)> {
        std::mem::take(&mut lock(&self.shared).sounds)
    }

    /// Has the runner play this session as a bot that follows us.
    pub(crate) fn add_companion(&self, bot: Session) {
        lock(&self.shared).called.0.push(bot);
    }

    pub(crate) fn send_companions_home(&self) {
        lock(&self.shared).called.1 = true;
    }

    /// Has the runner leave the room, and returns at once.
    pub(crate) fn close(&self) {
        lock(&self.shared).is_closed = true;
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
        lock(&self.shared).is_closed = true;
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the game's thread had panicked");
        }
    }
}
