//! A bot that a player has called. It follows that player about, and plays whatever it finds.

use hobnob_net::{PlayerId, TICKS_PER_SECOND};
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::walking::BESIDE;
use super::{Goal, Input, Session, Steer, seed_of};
use crate::games::script::listing::Shelf;
use crate::world::{Place, Usable};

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
        let input = self.decide();
        self.session.play_as_bot(&mut self.rng);
        self.session.tick(Steer::Rest, input);
        !self.session.is_voted_out
            && !self.session.room.organisers().has_removed(self.session.room.me())
    }

    /// Says goodbye in the background.
    pub fn go_home(self) {
        self.session.room.leave();
    }

    fn decide(&self) -> Option<Input> {
        let (session, leader) = (&self.session, Goal::Player(self.leader));
        if session.calls.open().is_some() {
            return Some(Input::Answer(true));
        }
        let asking = session.proposing.asking.as_ref().filter(|_| session.is_asked());
        if asking.is_some_and(|asking| asking.ready().contains(&self.leader)) {
            return Some(Input::Ready(true));
        } else if session.is_on_journey() {
            return None;
        }
        let is_hosted = session
            .locate(leader)
            .and_then(|(there, _)| session.world.map(there.zone)?.script())
            .is_some();
        match Shelf::Played.of(&session.room, self.leader).filter(|_| !is_hosted) {
            Some(game) => return Some(Input::JoinScript(game)),
            None if session.is_in_chosen_script() => return Some(Input::Leave),
            None if is_hosted && session.scripted().is_some() => return None,
            None => {}
        }
        let is_idle = session.navigator.is_none() && session.calls.rival().is_none();
        if !is_idle || !session.tick.0.is_multiple_of(TICKS_PER_SECOND / 2) {
            return None;
        }
        let (here, (there, game)) = (session.place(), session.locate(leader)?);
        let is_apart = match game {
            Some(_) => game != session.presence.using.map(Usable::Fixture),
            None if session.game.is_some() => session.stands_at_game() || there.zone != here.zone,
            None => here.gap_to(there) > LEASH,
        };
        if is_apart {
            return Some(Input::Go(leader));
        }
        let is_on_its_toes = game.is_none() && here.gap_to(there) < BESIDE / 4;
        let aside = [-30, -16, 16, 30][seed_of(session.room.me()) as usize % 4];
        is_on_its_toes.then_some(Input::Go(Goal::Spot(Place { x: there.x + aside, ..there })))
    }
}
