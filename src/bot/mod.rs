//! Players with no window. They play through the same session as a person does, and report what
//! they see.

mod report;
#[cfg(test)]
mod tests;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod trial;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod voice;
mod wander;

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use hobnob_net::Event;
use rand::SeedableRng;
use rand::rngs::StdRng;

pub use self::report::Output;
pub(crate) use self::report::Report;
use self::wander::Wander;
use crate::session::{Input, Session, Steer, seed_of};

/// Long enough for a wanderer to be anywhere in the town.
const SCATTER_TICKS: u32 = 4000;

/// How a bot moves. None of these takes a door, so a bot stays in its map until it is asked to a game.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(not(target_family = "wasm"), derive(clap::ValueEnum))]
pub enum Walk {
    /// In a ring, near where it starts.
    #[default]
    Dance,
    /// All over the map, without a pause.
    Wander,
    /// Not at all.
    Still,
}

/// A session that plays itself.
pub struct Bot {
    session: Session,
    /// `None` unless it wanders.
    wander: Option<Wander>,
    /// What it will do at the next tick.
    inputs: Vec<Input>,
    rng: StdRng,
    report: Report,
    /// What it says when someone joins.
    greeting: Option<String>,
}

impl Bot {
    /// Its first report says that it is ready. Its choices follow from its ID.
    pub fn new(session: Session, walk: Walk, output: Output) -> Self {
        Self::serving(session, walk, output, None, None)
    }

    /// One that may greet newcomers, and whose first report may have the `link` to its page.
    pub(crate) fn serving(
        mut session: Session,
        walk: Walk,
        output: Output,
        greeting: Option<String>,
        link: Option<String>,
    ) -> Self {
        session.mark_as_bot_of(session.room().me());
        Self {
            greeting,
            wander: (walk == Walk::Wander).then(Wander::default),
            inputs: (walk == Walk::Dance).then_some(Input::ToggleDance).into_iter().collect(),
            rng: StdRng::seed_from_u64(seed_of(session.room().me())),
            report: Report::ready(session.room(), output, link),
            session,
        }
    }

    /// Has a wanderer that has not played yet begin where a long walk would have taken it.
    pub(crate) fn scatter(&mut self) {
        let Some(wander) = &mut self.wander else { return };
        for _ in 0..SCATTER_TICKS {
            let steer = wander.steer(&self.session, &mut self.rng);
            self.session.step_unseen(steer);
        }
    }

    /// The session that it plays.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Plays one tick.
    pub fn tick(&mut self) {
        let Self { session, wander, inputs, rng, report, greeting } = self;
        if session.events().iter().any(|event| matches!(event, Event::Joined { .. })) {
            inputs.extend(greeting.clone().map(Input::Say));
        }
        inputs.extend(session.is_asked().then_some(Input::Ready(true)));
        session.seek_script();
        let wander = wander
            .as_mut()
            .filter(|_| session.scripted().is_none() && !session.is_walking_by_itself());
        let steer = wander.map_or(Steer::Rest, |wander| wander.steer(session, rng));
        session.play_as_bot(rng);
        report.stamp();
        let tick = session.tick(steer, inputs.drain(..));
        report.tick(session, tick);
    }

    /// Adds the summary to its report.
    pub fn summarise(&mut self) {
        self.report.summary(&self.session);
    }

    /// Writes the lines reported since the last call, all at once.
    ///
    /// # Errors
    /// If `out` can't be written to.
    pub fn flush(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.report.flush(out)
    }

    /// Waits for its tick and reports what it sees, but does nothing itself.
    ///
    /// # Errors
    /// If `out` can't be written to.
    pub(crate) fn stand_by(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.session.wait_for_tick();
        self.report.stamp();
        let tick = self.session.tick(Steer::Rest, []);
        self.report.tick(&mut self.session, tick);
        self.flush(out)
    }

    fn play(&mut self, is_over: &impl Fn() -> bool) -> io::Result<()> {
        while !is_over() {
            self.session.wait_for_tick();
            self.tick();
            self.flush(&mut io::stdout())?;
        }
        Ok(())
    }
}

/// Plays each bot on a thread of its own until `is_over`, reporting to standard output. All the
/// summaries are taken before the first bot leaves, so that they describe the same room.
///
/// # Errors
/// If standard output can't be written to, or the system gives no more threads.
pub fn play(mut bots: Vec<Bot>, is_over: impl Fn() -> bool + Sync) -> io::Result<()> {
    let has_failed = AtomicBool::new(false);
    let is_over = || has_failed.load(Ordering::Relaxed) || is_over();
    let fail = |_: &io::Error| has_failed.store(true, Ordering::Relaxed);
    let played = std::thread::scope(|scope| {
        let threads = bots.iter_mut().map(|bot| {
            let thread = std::thread::Builder::new().name("hobnob-bot".into());
            thread.spawn_scoped(scope, || bot.play(&is_over).inspect_err(fail)).inspect_err(fail)
        });
        let threads = threads.collect::<io::Result<Vec<_>>>()?;
        threads.into_iter().try_for_each(|thread| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    });
    let reported = played.and_then(|()| {
        bots.iter_mut().for_each(Bot::summarise);
        bots.iter_mut().try_for_each(|bot| bot.flush(&mut io::stdout()))
    });
    // Each goodbye waits for the network, so they are said side by side.
    std::thread::scope(|scope| {
        for bot in bots {
            // Without a thread the bot is dropped here, which only takes longer.
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || drop(bot));
        }
    });
    reported
}
