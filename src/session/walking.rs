//! Moves our own player: by its steering or toward a goal, through doors, onto seats and up to games.

use super::body::{Body, Steer, place_of};
use super::navigator::{Goal, Navigator};
use super::{Gait, Session, seed_of};
use crate::presence::Presence;
use crate::world::{Door, FixtureId, FixtureKind, Place, Usable};

/// How near to a friend a walk ends, in pixels.
pub(super) const BESIDE: i32 = 22;

/// A seat is a claim, so that it holds one.
pub(super) fn seat_key(FixtureId { zone, index }: FixtureId) -> String {
    format!("/seat/{zone}/{index}")
}

impl Session {
    /// Moves by one tick.
    pub(super) fn walk(&mut self, steer: Steer) {
        let steer = self.navigate(steer);
        let leaves = std::mem::take(&mut self.wants_to_leave);
        if leaves && self.is_in_chosen_script() {
            return self.change_game();
        }
        if !leaves && (self.obey_script() || self.is_kept_from_door(steer)) {
            return;
        }
        if self.stands_at_game() {
            self.body = Body::new(self.place());
            if leaves {
                self.set_using(None);
            }
            return;
        }
        let exit = self.way_out().filter(|_| leaves);
        let moves = exit.is_some() || steer != Steer::Rest || self.body.gait() == Gait::Dancing;
        if let Some(seat) = self.presence.using
            && (moves || self.room().holder(&seat_key(seat)) != Some(self.room.me()))
        {
            self.set_using(None);
        }
        if let Some(door) = exit {
            self.body = Body::new(door.arrival);
        }
        if exit.is_some() || self.body.step(&self.world, steer) {
            if self.previous.zone != self.place().zone {
                self.change_game();
            }
            self.previous = self.body.pose();
            self.arrived = self.tick;
        }
    }

    /// Whether walking this way for a tick would get us anywhere, other than through a door.
    pub(crate) fn can_stroll(&self, direction: [f32; 2]) -> bool {
        let mut trial = self.body;
        !trial.step(&self.world, Steer::Along(direction)) && trial.gait() == Gait::Walking
    }

    /// Takes a step that nobody sees. After the first tick the others would call that a foul.
    pub(crate) fn step_unseen(&mut self, steer: Steer) {
        if !self.stands_at_game() {
            self.body.step(&self.world, steer);
        }
    }

    pub(crate) fn is_walking_by_itself(&self) -> bool {
        self.navigator.is_some()
    }

    /// Whether we play at a fixture, where our feet stay whatever the game does.
    pub(super) fn stands_at_game(&self) -> bool {
        self.world.game_at(self.presence.using).is_some()
    }

    pub(super) fn way_out(&self) -> Option<Door> {
        self.game.as_ref().and_then(|_| self.world.way_out(self.place()))
    }

    /// What the key would use. In a game the keys are the game's.
    pub(super) fn usable(&self) -> Option<(Usable, Place)> {
        if self.game.is_some() || self.presence.using.is_some() {
            return None;
        }
        self.world.usable_near(self.place(), |thing| match thing {
            Usable::Fixture(id) => self.room().holder(&seat_key(id)).is_none(),
            Usable::Door(_) => true,
        })
    }

    pub(super) fn use_nearest(&mut self) {
        match self.usable() {
            Some((thing, _)) => self.go(Goal::Thing(thing)),
            None => self.stand_up(),
        }
    }

    pub(super) fn go(&mut self, goal: Goal) {
        self.stand_up();
        self.navigator = Some(Navigator::toward(goal));
    }

    pub(super) fn go_to_game(&mut self, game: &str) {
        if let Some(fixture) = self.world.fixture_of(game) {
            self.go(Goal::Thing(Usable::Fixture(fixture)));
        } else if let Some(spot) = self.world.start(game, seed_of(self.room.me())) {
            self.go(Goal::Spot(spot));
        }
    }

    /// Gives up the seat or the game that we were using, and takes up this one.
    pub(super) fn set_using(&mut self, fixture: Option<FixtureId>) {
        let stood_at_game = self.stands_at_game();
        if let Some(last) = std::mem::replace(&mut self.presence.using, fixture) {
            self.room.release(&seat_key(last));
        }
        if stood_at_game || self.stands_at_game() {
            self.change_game();
        }
        self.presence.publish(&mut self.room);
    }

    /// Where a goal is now, and what to use there. `None` if it has gone.
    pub(super) fn locate(&self, goal: Goal) -> Option<(Place, Option<Usable>)> {
        match goal {
            Goal::Spot(place) => Some((place, None)),
            Goal::Thing(door @ Usable::Door(place)) => Some((place, Some(door))),
            Goal::Thing(thing @ Usable::Fixture(id)) => {
                Some((self.world.place_at(id, seed_of(self.room.me()))?, Some(thing)))
            }
            Goal::Player(id) => {
                let using = Presence::all(self.room()).get(&id).and_then(|it| it.using);
                if let Some(game) = using.filter(|_| self.world.game_at(using).is_some()) {
                    return self.locate(Goal::Thing(Usable::Fixture(game)));
                }
                let player = self.room().players().find(|player| player.id() == id)?;
                Some((place_of(self.watch.track(player)?.path?[1]), None))
            }
        }
    }

    fn stand_up(&mut self) {
        if self.presence.using.is_some() && !self.stands_at_game() {
            self.set_using(None);
        }
    }

    /// How to steer for the next step toward our goal. The player's own steering ends that walk, unless the room
    /// began it while they were already steering.
    fn navigate(&mut self, steer: Steer) -> Steer {
        self.is_led &= steer != Steer::Rest && self.navigator.is_some();
        let steer = if self.is_led { Steer::Rest } else { steer };
        let Some(mut navigator) = self.navigator.take().filter(|_| steer == Steer::Rest) else {
            return steer;
        };
        let Some((to, thing)) = self.locate(navigator.goal) else { return steer };
        let here = self.place();
        let is_there = match thing {
            Some(Usable::Door(_)) => to.zone != here.zone,
            Some(Usable::Fixture(id)) => self.presence.using == Some(id),
            None => false,
        };
        if is_there {
            return steer;
        }
        if self.stands_at_game() || to.zone != here.zone && self.way_out().is_some() {
            self.wants_to_leave = true;
            self.navigator = Some(navigator);
            return steer;
        }
        if matches!(navigator.goal, Goal::Player(_)) && thing.is_none() && here.gap_to(to) <= BESIDE
        {
            return steer;
        }
        if let Some(step) = navigator.steer(&self.world, here, to) {
            self.navigator = Some(navigator);
            return step;
        }
        if let Some(Usable::Fixture(id)) = thing
            && self.world.is_in_reach(here, to)
        {
            self.take_up(id);
        }
        steer
    }

    fn take_up(&mut self, id: FixtureId) {
        let is_ours = match self.world.fixture(id).map(|fixture| &fixture.kind) {
            Some(FixtureKind::Seat) => self.room.claim(&seat_key(id), &()).is_ok(),
            Some(FixtureKind::Game { game, .. }) => self.games.has(game),
            _ => false,
        };
        if is_ours {
            self.body = Body::new(self.place());
            self.set_using(Some(id));
        }
    }
}
