//! What a session knows of scripted games: the one that it is opening, and those before it.

use hobnob_net::{BlobId, PlayerId, Tick};

use crate::games::script::listing::GameKey;
use crate::games::script::{Mistake, Script};

/// What to do with a script that has loaded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Asks everyone to play it.
    Propose,
    /// Plays it, as the game of the map that we are in.
    PlayHere,
    Offer,
    /// Offers it and goes in. It starts by itself once so many are there, if a number is given.
    OfferAndPlay(Option<usize>),
}

#[derive(Debug, Clone)]
pub struct Opening {
    pub key: GameKey,
    pub script: Script,
    pub purpose: Purpose,
}

#[derive(Default)]
pub(super) struct Scripts {
    /// In a page it waits here for the engine.
    pub opening: Option<Opening>,
    /// The last that was opened, and whether it loaded.
    pub verdict: Option<(Script, Result<(), Mistake>)>,
    /// Whose new versions of our game we follow.
    pub author: Option<PlayerId>,
    pub is_of_the_map: bool,
    pub starts_with: Option<usize>,
    pub left_at: Option<Tick>,
    pub held: Vec<BlobId>,
    /// The latest last.
    pub played: Vec<Script>,
}

impl Scripts {
    /// `now` is given if the game was a scripted one.
    pub fn on_game_left(&mut self, now: Option<Tick>) {
        (self.left_at, self.is_of_the_map, self.starts_with) = (now.or(self.left_at), false, None);
        self.opening.take_if(|opening| opening.purpose == Purpose::PlayHere);
    }
}
