//! Runs a session apart from the window, which leaves intents and picks up snapshots.
//! On a thread of its own it plays on while the window is minimised or slow.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use hobnob_net::{Event, Invite, Notice, Reach, TICK, TICKS_PER_SECOND};

use super::{Command, Session, Snapshot, Steer};

/// Steering lapses when the window has not repeated it for this long, or a player whose window
/// was minimised in mid-stride would walk on for ever.
const STEER_TICKS: u32 = TICKS_PER_SECOND / 2;
/// Commands that may wait for a tick: far more than a person gives in that time.
const MAX_COMMANDS: usize = 256;
/// Notices that may wait for the window. There are only a few kinds, and repeats are merged.
const MAX_NOTICES: usize = 8;
/// The ways in change seldom, and are dearer to fetch than a snapshot.
const REACH_TICKS: u32 = TICKS_PER_SECOND / 2;

/// What passes between the two sides.
struct Desk {
    steer: Steer,
    /// The last real steering since the last tick, so that a tap between two ticks is a step.
    tap: Option<Steer>,
    steer_age: u32,
    commands: Vec<Command>,
    snapshot: Arc<Snapshot>,
    ticked_at: Instant,
    notices: Vec<Notice>,
    reach: Option<Reach>,
    invite: Option<Invite>,
    is_closed: bool,
}

fn lock(desk: &Mutex<Desk>) -> MutexGuard<'_, Desk> {
    desk.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The session's side.
pub struct Runner {
    session: Session,
    desk: Arc<Mutex<Desk>>,
}

/// The window's side. Dropping it leaves the room.
pub struct Handle {
    desk: Arc<Mutex<Desk>>,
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
        let handle = Handle::showing(session.snapshot());
        (Self { session, desk: handle.desk.clone() }, handle)
    }

    /// The session that it runs.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Plays one tick. Returns false, and plays none, once the handle is gone.
    pub fn step(&mut self) -> bool {
        let began = Instant::now();
        let mut desk = lock(&self.desk);
        if desk.is_closed {
            return false;
        }
        desk.steer_age = desk.steer_age.saturating_add(1);
        let held = if desk.steer_age > STEER_TICKS { Steer::Rest } else { desk.steer };
        let steer = desk.tap.take().unwrap_or(held);
        let commands = std::mem::take(&mut desk.commands);
        drop(desk);

        let tick = self.session.tick(steer, commands);
        let snapshot = Arc::new(self.session.snapshot());
        let room = self.session.room();
        let ways_in = tick.0.is_multiple_of(REACH_TICKS).then(|| (room.reach(), room.invite()));

        let mut desk = lock(&self.desk);
        (desk.snapshot, desk.ticked_at) = (snapshot, began);
        if let Some(ways_in) = ways_in {
            (desk.reach, desk.invite) = ways_in;
        }
        for event in self.session.events() {
            if let Event::Notice(notice) = event
                && !desk.notices.contains(notice)
                && desk.notices.len() < MAX_NOTICES
            {
                desk.notices.push(*notice);
            }
        }
        true
    }
}

impl Handle {
    /// A handle that no runner serves yet.
    pub(crate) fn showing(snapshot: Snapshot) -> Self {
        let desk = Arc::new(Mutex::new(Desk {
            steer: Steer::Rest,
            tap: None,
            steer_age: 0,
            commands: Vec::new(),
            snapshot: Arc::new(snapshot),
            ticked_at: Instant::now(),
            notices: Vec::new(),
            reach: None,
            invite: None,
            is_closed: false,
        }));
        Self { desk, thread: None }
    }

    /// Says where the player wants to go. Call it each frame.
    pub fn steer(&self, steer: Steer) {
        let mut desk = lock(&self.desk);
        if steer != Steer::Rest && steer != desk.steer {
            desk.tap = Some(steer);
        }
        (desk.steer, desk.steer_age) = (steer, 0);
    }

    /// Has the next tick carry out a command.
    pub fn command(&self, command: Command) {
        let mut desk = lock(&self.desk);
        if desk.commands.len() < MAX_COMMANDS {
            desk.commands.push(command);
        }
    }

    /// The latest snapshot, and how far we are from its tick to the next, from 0 to 1.
    pub fn snapshot(&self) -> (Arc<Snapshot>, f32) {
        let desk = lock(&self.desk);
        (desk.snapshot.clone(), desk.ticked_at.elapsed().div_duration_f32(TICK).min(1.0))
    }

    /// Takes what the player should be told.
    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut lock(&self.desk).notices)
    }

    /// Which ways of meeting others work. `None` in the simulator.
    pub fn reach(&self) -> Option<Reach> {
        lock(&self.desk).reach.clone()
    }

    /// A ticket to the room. `None` in the simulator.
    pub fn invite(&self) -> Option<Invite> {
        lock(&self.desk).invite.clone()
    }
}

impl Drop for Handle {
    /// Waits for the goodbye to be sent, since the process may be about to end.
    fn drop(&mut self) {
        lock(&self.desk).is_closed = true;
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the game's thread had panicked");
        }
    }
}
