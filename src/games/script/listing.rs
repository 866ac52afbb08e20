//! How the room learns of scripted games. Each player may offer one, and names the one that it is in. Their texts are blobs,
//! so a game can be joined for as long as anyone has it.

use hobnob_net::{BlobId, PlayerId, Room, plain_text};
use serde::{Deserialize, Serialize};

use super::engine::{Engine, MAX_TITLE_CHARS};
use super::library::PARTY_GAMES;
use super::source::MAX_BYTES;
use crate::games::GameRoom;
use crate::orders::Switch;

/// Stays the same from one saved version of a game to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GameKey(pub u64);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub key: GameKey,
    pub title: String,
    pub has_screen: bool,
    pub text: BlobId,
}

/// The two values that hold one.
#[derive(Clone, Copy)]
pub enum Shelf {
    Offered,
    Played,
}

impl Shelf {
    fn key(self) -> &'static str {
        match self {
            Self::Offered => "/offer",
            Self::Played => "/script",
        }
    }

    /// In the order of the players' IDs.
    pub fn all<S>(self, room: &Room<S>) -> Vec<(PlayerId, Listing)> {
        let mut all = room.values::<Listing>(self.key());
        all.retain(|(by, listing)| match self {
            Self::Offered => listing.is_allowed(room, *by),
            Self::Played => listing.text.size() <= MAX_BYTES,
        });
        all.iter_mut().for_each(|(_, it)| it.title = plain_text(&it.title, MAX_TITLE_CHARS));
        all
    }

    pub fn of<S>(self, room: &Room<S>, player: PlayerId) -> Option<Listing> {
        self.all(room).into_iter().find_map(|(id, listing)| (id == player).then_some(listing))
    }

    pub fn set(self, room: &mut GameRoom, listing: Option<&Listing>) {
        match listing.map(|listing| room.set_value(self.key(), listing)) {
            None => room.clear_value(self.key()),
            Some(Err(refused)) => tracing::warn!("can't tell the room of a game: {refused}"),
            Some(Ok(())) => {}
        }
    }
}

impl Listing {
    /// Holds the game's text for whoever asks.
    pub fn of(room: &GameRoom, key: GameKey, engine: &Engine) -> Result<Self, hobnob_net::Refused> {
        let (cover, text) =
            (engine.cover(), room.blobs().offer(engine.script().text().as_bytes())?);
        Ok(Self { key, title: cover.title.clone(), has_screen: cover.has_screen, text })
    }

    /// Whether this player may put it before the room. Those that are shipped are nobody's to bring.
    pub fn is_allowed<S>(&self, room: &Room<S>, by: PlayerId) -> bool {
        let is_shipped =
            || PARTY_GAMES.iter().any(|game| BlobId::of(game.text.as_bytes()) == self.text);
        self.text.size() <= MAX_BYTES
            && (Switch::OnlyOrganisersBring.allows(room, by) || is_shipped())
    }

    /// What the game's scope and its wins are named. No game that is written in Rust ends in a space.
    pub fn name(&self) -> String {
        let mut bytes = 0;
        let fitting =
            self.title.chars().filter(|it| it.is_alphanumeric() || *it == ' ').take_while(
                |letter| {
                    bytes += if letter.is_ascii_alphanumeric() { 1 } else { 3 * letter.len_utf8() };
                    bytes <= 24
                },
            );
        fitting.chain([' ']).collect()
    }
}

/// A game that can be joined.
#[derive(Debug, Clone, PartialEq)]
pub struct Available {
    pub listing: Listing,
    /// Who offers it, or else the first who plays it.
    pub by: PlayerId,
    pub players: usize,
}

pub fn available(room: &GameRoom) -> Vec<Available> {
    let (played, mut all) = (Shelf::Played.all(room), Vec::<Available>::new());
    for (by, listing) in Shelf::Offered.all(room).into_iter().chain(played.clone()) {
        if all.iter().all(|known| known.listing.text != listing.text)
            && listing.is_allowed(room, by)
        {
            let players = played.iter().filter(|(_, it)| it.text == listing.text).count();
            all.push(Available { listing, by, players });
        }
    }
    all
}
