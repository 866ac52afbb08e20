//! Carries out acts: walking somewhere by itself, using what is there, and calling the others.

#[cfg(feature = "gui")]
use hobnob_net::PlayerId;

use super::act::Act;
use super::body::{Body, Steer, place_of};
use super::calls::Call;
use super::guise::Guise;
use super::navigator::{Goal, Navigator};
use super::votes::Outcome;
use super::{Session, seat_key, seed_of};
use crate::games::{Game, People};
use crate::world::{Activity, Place, Usable};

/// How near to a friend a walk ends, in pixels.
const BESIDE: i32 = 22;

fn gap(a: Place, b: Place) -> i32 {
    if a.zone == b.zone { (a.x - b.x).abs().max((a.y - b.y).abs()) } else { i32::MAX }
}

impl Session {
    pub(super) fn act(&mut self, act: Act) {
        match act {
            Act::Dress(outfit) => {
                if self.guise.outfit.replace(outfit).is_none_or(|old| old.shirt != outfit.shirt) {
                    self.color.prefer(&mut self.room, outfit.shirt);
                }
            }
            Act::Emote(emote) => self.guise.emote = Some((emote, self.room.now())),
            Act::Go(goal) => self.set_out(goal),
            Act::Use if self.seat.is_some() => self.stand_up(),
            Act::Use => {
                self.usable().into_iter().for_each(|(thing, _)| self.set_out(Goal::Thing(thing)))
            }
            Act::CallEveryone => {
                if self.calls.call_everyone(&mut self.room) {
                    let place = self.whereabouts(self.place(), Some(&self.guise));
                    self.say_aloud(&format!("Everyone come here! ({place})"));
                }
            }
            Act::Challenge(rival) => {
                if self.calls.challenge(&mut self.room, rival) {
                    self.say_aloud(&format!(
                        "I challenge {} to a duel!",
                        People::of(&self.room).get(rival).name
                    ));
                    self.go_to_duel();
                }
            }
            Act::Answer(is_yes) => match self.calls.answer(&mut self.room, is_yes) {
                Some((_, Call::Duel)) => self.go_to_duel(),
                Some((caller, _)) => self.set_out(Goal::Player(caller)),
                None => {}
            },
            Act::Vote(against) => self.votes.cast(&mut self.room, against),
            Act::Mute(ids) => ids.into_iter().for_each(|id| self.chat.mute(id)),
            Act::ShareWorld => self.share_world(),
        }
        self.guise.publish(&mut self.room);
    }

    /// What the key would use. In a game the keys are the game's.
    pub(super) fn usable(&self) -> Option<(Usable, (i32, i32))> {
        let is_free = |thing| !matches!(thing, Usable::Seat(seat) if self.room.holder(&seat_key(seat)).is_some());
        self.world.usable_near(self.place(), is_free).filter(|_| self.game.is_none())
    }

    /// A few words for where a player is.
    pub(super) fn whereabouts(&self, place: Place, guise: Option<&Guise>) -> &str {
        let annex = guise.and_then(|guise| self.world.annex_of(guise.annex.as_ref()?));
        annex.map_or_else(|| self.world.district(place), |annex| annex.name)
    }

    /// Whether a friend is in another game, or in none and further off than this.
    #[cfg(feature = "gui")]
    pub(super) fn is_apart_from(&self, friend: PlayerId, pixels: i32) -> bool {
        match self.resolve(Goal::Player(friend)) {
            Some((_, Some(Usable::Annex(annex)))) => {
                self.guise.annex.as_deref() != Some(annex.game)
            }
            Some(_) if self.guise.annex.is_some() => true,
            Some((there, _)) if self.game.is_some() => there.zone != self.place().zone,
            Some((there, _)) => gap(self.place(), there) > pixels,
            None => false,
        }
    }

    /// A spot to the side, if we stand on this friend's toes.
    #[cfg(feature = "gui")]
    pub(super) fn room_beside(&self, friend: PlayerId) -> Option<Place> {
        let (there, _) = self.resolve(Goal::Player(friend)).filter(|_| !self.is_in_annex())?;
        let aside = [-30, -16, 16, 30][seed_of(self.room.me()) as usize % 4];
        (gap(self.place(), there) < BESIDE / 4).then_some(Place { x: there.x + aside, ..there })
    }

    /// Takes the next step of a walk, unless the player steers. Returns how to steer, and whether the way lies out of
    /// the game that we are in.
    pub(super) fn navigate(&mut self, steer: Steer) -> (Steer, bool) {
        if steer != Steer::Rest {
            self.errand = None;
        }
        let Some((goal, mut navigator)) = self.errand.take() else { return (steer, false) };
        let Some((to, thing)) = self.resolve(goal) else { return (steer, false) };
        let here = self.place();
        let must_leave = match &self.guise.annex {
            Some(ours) if matches!(thing, Some(Usable::Annex(annex)) if annex.game == ours) => {
                return (steer, false);
            }
            Some(_) => true,
            None => to.zone != here.zone && self.way_out().is_some(),
        };
        let is_beside =
            matches!(goal, Goal::Player(_)) && thing.is_none() && gap(here, to) <= BESIDE;
        let has_passed = matches!(thing, Some(Usable::Door(_))) && to.zone != here.zone;
        let next = match (has_passed, must_leave, is_beside) {
            (true, ..) => return (steer, false),
            (_, true, _) => Some(Steer::Rest),
            (.., true) => None,
            _ => navigator.steer(&self.world, here, to),
        };
        match (next, thing.filter(|_| gap(here, to) <= BESIDE)) {
            (Some(_), _) => self.errand = Some((goal, navigator)),
            (None, Some(Usable::Annex(annex))) => self.enter_annex(annex),
            (None, Some(Usable::Seat(seat))) => {
                self.seat = self.room.claim(&seat_key(seat), &()).ok().map(|()| seat);
                self.body = Body::new(here);
            }
            (None, _) => {}
        }
        (next.unwrap_or_default(), must_leave)
    }

    pub(super) fn stand_up(&mut self) {
        self.seat.take().into_iter().for_each(|seat| self.room.release(&seat_key(seat)));
    }

    /// Follows up calls and votes, once a tick.
    pub(super) fn keep_company(&mut self) {
        self.calls.tick();
        for event in &self.events {
            self.votes.hear(event);
            if let Some(rival) = self.calls.hear(event, &self.chat.muted) {
                self.chat.remark(
                    &format!("{} says no to a duel", People::of(&self.room).get(rival).name),
                    self.tick,
                );
            }
        }
        let rival = self.calls.rival();
        let game = self
            .game
            .as_deref_mut()
            .and_then(|game| (game as &mut dyn std::any::Any).downcast_mut());
        if let Some(Game::Duel(house)) = game {
            house.await_rival(&mut self.room, rival);
            if house.pairing().map(|(_, opponent)| opponent) == rival {
                self.calls.forget_rival();
            }
        }
        for outcome in self.votes.tick(&mut self.room) {
            let remark = match outcome {
                Outcome::Out(id) => {
                    self.is_voted_out |= id == self.room.me();
                    format!("{} has been voted out", People::of(&self.room).get(id).name)
                }
                Outcome::Moved => {
                    "The room has a new secret, so earlier codes and invites no longer work".into()
                }
            };
            self.chat.remark(&remark, self.tick);
        }
    }

    fn set_out(&mut self, goal: Goal) {
        self.stand_up();
        self.errand = Some((goal, Navigator::default()));
    }

    fn go_to_duel(&mut self) {
        let house = self.world.start(Activity::Duel, seed_of(self.room.me()));
        house.into_iter().for_each(|spot| self.set_out(Goal::Spot(spot)));
    }

    /// Where a goal is now, and what to use there. `None` if it has gone.
    fn resolve(&self, goal: Goal) -> Option<(Place, Option<Usable>)> {
        let thing = match goal {
            Goal::Spot(place) => return Some((place, None)),
            Goal::Thing(thing) => thing,
            Goal::Player(id) => {
                let annex = Guise::all(&self.room)
                    .remove(&id)
                    .and_then(|guise| self.world.annex_of(&guise.annex?));
                let Some(annex) = annex else {
                    let player = self.room.players().find(|player| player.id() == id)?;
                    return Some((place_of(self.watch.track(player)?.path?[1]), None));
                };
                Usable::Annex(*annex)
            }
        };
        let place = match thing {
            Usable::Annex(annex) => annex.place(seed_of(self.room.me())),
            Usable::Door(place) => place,
            Usable::Seat(seat) => self.world.fixture(seat)?,
            Usable::Board => return None,
        };
        Some((place, Some(thing)))
    }
}
