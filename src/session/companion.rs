//! A bot that a player has called. It follows that player about, and plays whatever it finds.

use hobnob_net::{PlayerId, TICKS_PER_SECOND};
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::act::Act;
use super::navigator::Goal;
use super::{Session, Steer, seed_of};

/// It catches up when it is further behind than this, in pixels.
const LEASH: i32 = 70;

pub(super) struct Companion {
    session: Session,
    leader: PlayerId,
    rng: StdRng,
}

impl Companion {
    pub fn new(mut session: Session, leader: PlayerId) -> Self {
        session.mark_as_bot_of(leader);
        Self { rng: StdRng::seed_from_u64(seed_of(session.room.me())), session, leader }
    }

    /// Returns whether it is still welcome.
    pub fn tick(&mut self) -> bool {
        let Self { session, leader, rng } = self;
        let is_idle = session.errand.is_none() && session.calls.rival().is_none();
        if session.calls.open().is_some() {
            session.intend(Act::Answer(true));
        } else if is_idle && session.tick.0.is_multiple_of(TICKS_PER_SECOND / 2) {
            let behind = session.is_apart_from(*leader, LEASH).then_some(Goal::Player(*leader));
            let goal = behind.or_else(|| session.room_beside(*leader).map(Goal::Spot));
            goal.into_iter().for_each(|goal| session.intend(Act::Go(goal)));
        }
        session.play_as_bot(rng);
        session.tick(Steer::Rest, []);
        !session.is_voted_out
    }

    /// Says goodbye in the background.
    pub fn go_home(self) {
        self.session.room.leave();
    }
}
