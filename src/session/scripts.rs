//! Offers scripted games to the room, goes into and out of them, and follows their authors' new versions.

use std::any::Any;

use hobnob_net::{BlobId, TICKS_PER_SECOND, tr};

use super::body::{Body, place_of};
use super::navigator::{Goal, Navigator};
use super::opening::{Opening, Purpose};
use super::proposal::Choice;
use super::{Session, Steer};
use crate::games::game_room;
use crate::games::script::listing::{Listing, Shelf};
use crate::games::script::{self, Engine, Intent, Mistake, Scripted};

/// The texts that we hold for others, and of those that we have played, the ones that can be remixed.
const MAX_HELD: usize = 32;
const MAX_PLAYED: usize = 12;
/// How often the room's offers, and our own file, are looked at.
const REVIEW_TICKS: u32 = 3;
/// We are still named as in a game for this long after it, so that its last move of us is not taken for a foul.
const AFTER_TICKS: u32 = TICKS_PER_SECOND / 2;
/// Bots start a game when so many are there, and have had this long to read its rules or its result.
const BOTS_START_WITH: usize = 3;
const BOTS_WAIT_TICKS: u32 = 4 * TICKS_PER_SECOND;

impl Session {
    pub(crate) fn scripted(&self) -> Option<&Scripted> {
        self.playing()
    }

    pub(crate) fn scripted_mut(&mut self) -> Option<&mut Scripted> {
        (self.game.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    /// Whether we are in a scripted game that we chose, and not one that our map hosts.
    pub(super) fn is_in_chosen_script(&self) -> bool {
        self.scripted().is_some() && !self.scripts.is_of_the_map
    }

    pub(crate) fn open_script(&mut self, opening: Opening) {
        self.scripts.opening = Some(opening);
    }

    /// A script that does not load goes no further, so its mistake reaches only its author.
    fn finish_opening(&mut self) {
        let Some(Opening { key, script, purpose }) =
            self.scripts.opening.take_if(|_| script::is_ready())
        else {
            return;
        };
        let listing = Engine::load(script.clone()).and_then(|engine| {
            Listing::of(&self.room, key, &engine)
                .map_err(|refused| Mistake::new(&tr!("It can't be sent: {refused}.", refused)))
        });
        self.scripts.verdict = Some((script, listing.clone().map(drop)));
        let listing = match listing {
            Ok(listing) => listing,
            Err(mistake) if purpose == Purpose::PlayHere => {
                return self
                    .chat
                    .remark(&tr!("This map's game has a mistake. {mistake}", mistake), self.tick);
            }
            Err(_) => return,
        };
        self.hold(listing.text);
        if matches!(purpose, Purpose::Offer | Purpose::OfferAndPlay(_)) {
            Shelf::Offered.set(&mut self.room, Some(&listing));
        }
        if purpose == Purpose::Propose {
            return self.propose(Choice::Script(listing), Vec::new());
        } else if purpose != Purpose::Offer {
            self.join_script(listing);
            self.scripts.is_of_the_map = purpose == Purpose::PlayHere;
        }
        if let Purpose::OfferAndPlay(heads) = purpose {
            self.scripts.starts_with = heads;
        }
    }

    fn hold(&mut self, text: BlobId) {
        let (offered, held) =
            (Shelf::Offered.of(&self.room, self.room.me()), &mut self.scripts.held);
        held.retain(|known| *known != text);
        held.push(text);
        if held.len() > MAX_HELD {
            let is_offered = offered.is_some_and(|offered| offered.text == held[0]);
            self.room.blobs().forget(held.remove(is_offered.into()));
        }
    }

    pub(super) fn join_script(&mut self, listing: Listing) {
        if self.scripted().is_some_and(|game| game.listing().text == listing.text) {
            return;
        }
        self.navigator = None;
        self.set_using(None);
        self.leave_game();
        let mut offers = Shelf::Offered.all(&self.room).into_iter();
        self.scripts.author = offers.find(|(_, offer)| *offer == listing).map(|(id, _)| id);
        self.scripts.left_at = None;
        self.hold(listing.text);
        Shelf::Played.set(&mut self.room, Some(&listing));
        game_room::enter(&mut self.room, &listing.name());
        self.game = Some(Box::new(Scripted::enter(&self.room, listing, self.world.clone())));
    }

    pub(super) fn leave_script(&mut self) {
        if self.is_in_chosen_script() {
            self.change_game();
        }
    }

    /// Call it before the game's tick.
    pub(super) fn tend_scripts(&mut self) {
        self.finish_opening();
        if self
            .scripts
            .left_at
            .take_if(|at| self.tick.0.wrapping_sub(at.0) >= AFTER_TICKS)
            .is_some()
        {
            Shelf::Played.set(&mut self.room, None);
        }
        if self.tick.0.is_multiple_of(REVIEW_TICKS) {
            self.follow_author();
        }
        let Some(game) = self.scripted() else { return };
        let (script, is_on) = (game.script().cloned(), game.is_on());
        let is_due = self
            .scripts
            .starts_with
            .is_some_and(|heads| game.head_count() >= game.fewest().max(heads));
        if is_on || is_due {
            self.scripts.starts_with = None;
        }
        if is_due && !is_on {
            self.intend(Intent::Start);
        }
        let played = &mut self.scripts.played;
        if let Some(script) = script.filter(|script| played.last() != Some(script)) {
            played.retain(|known| {
                script::source::title_of(known.text()) != script::source::title_of(script.text())
            });
            played.push(script);
            played.drain(..played.len().saturating_sub(MAX_PLAYED));
        }
        self.tell_places();
    }

    fn follow_author(&mut self) {
        let (Some(game), Some(author)) = (self.scripted(), self.scripts.author) else { return };
        let Some(offer) =
            Shelf::Offered.of(&self.room, author).filter(|it| it.key == game.listing().key)
        else {
            return;
        };
        // A game that was on starts afresh, when those who were in it have come over.
        let heads = Some(game.head_count()).filter(|_| game.is_on() && author == self.room.me());
        if offer.text != game.listing().text {
            self.join_script(offer);
            self.scripts.starts_with = heads;
        }
    }

    fn tell_places(&mut self) {
        let others = self
            .room
            .players()
            .filter_map(|player| Some((player.id(), place_of(self.watch.track(player)?.path?[1]))));
        let places = others.chain([(self.room.me(), self.place())]).collect();
        // The map of another game is no place for this one.
        let is_taken = self
            .world
            .map(self.place().zone)
            .is_some_and(|map| map.game().is_some() && map.script().is_none());
        let zone = if is_taken { 0 } else { self.place().zone };
        if let Some(game) = self.scripted_mut() {
            game.set_places(zone, places);
        }
    }

    /// Moves us as a scripted game says, in place of our own step. Returns whether it has had its way.
    pub(super) fn obey_script(&mut self) -> bool {
        let here = self.place();
        let Some(game) = self.scripted_mut() else { return false };
        let (moved, walk, is_held) = (game.take_move(here), game.take_walk(), game.holds_feet());
        if let Some(spot) = walk {
            self.navigator = Some(Navigator::toward(Goal::Spot(spot)));
        }
        if moved.is_none() && !is_held {
            return false;
        }
        (self.body, self.navigator) = (Body::new(moved.unwrap_or(here)), None);
        self.previous = self.body.pose();
        true
    }

    /// A door must not take a player out of a game of tag.
    pub(super) fn is_kept_from_door(&self, steer: Steer) -> bool {
        self.is_in_chosen_script() && { self.body }.step(&self.world, steer)
    }

    /// What a bot that is on its own does: it joins the first game that is offered, and starts it.
    pub(crate) fn seek_script(&mut self) {
        let is_free = (self.game.is_none() || self.is_in_chosen_script()) && !self.is_on_journey();
        if is_free
            && self.wait().is_none()
            && self.tick.0.is_multiple_of(REVIEW_TICKS)
            && let Some((_, offer)) = Shelf::Offered.all(&self.room).into_iter().next()
        {
            self.join_script(offer);
        }
        let is_due =
            |game: &Scripted| game.idle_ticks() >= BOTS_WAIT_TICKS && game.mistake().is_none();
        // One that people have chosen from the list is theirs to start.
        let is_for_bots = !self.is_in_chosen_script() || !Shelf::Offered.all(&self.room).is_empty();
        if self.scripted().is_some_and(is_due) && !self.is_on_journey() && is_for_bots {
            self.scripts.starts_with = Some(BOTS_START_WITH);
        }
    }
}

#[cfg(not(target_family = "wasm"))]
impl Session {
    pub(crate) fn offer_file(&mut self, file: super::GameFile) {
        self.game_file = Some(file);
    }

    pub(super) fn follow_game_file(&mut self) {
        match self
            .game_file
            .as_mut()
            .filter(|_| self.tick.0.is_multiple_of(REVIEW_TICKS))
            .and_then(super::GameFile::look)
        {
            Some(Ok(opening)) => self.open_script(opening),
            Some(Err(why)) => {
                crate::events::note(format!("hobnob: {why}"));
                self.chat.remark(&why, self.tick);
            }
            None => {}
        }
    }
}
