//! A scripted game as it stands, to draw.

use std::sync::Arc;

use hobnob_net::PlayerId;

use super::engine::{Cover, Mistake};
use super::kept::{Ending, Standing};
use super::listing::GameKey;
use super::scene::{Look, Scene, Seat, Seconds};
use super::source::Script;
use crate::games::Person;
use crate::games::drawing::picture::Stroke;

#[derive(Debug, Clone, PartialEq)]
pub enum Phase {
    /// The game, its engine or its match is on its way.
    Loading,
    Gathering,
    Playing,
    /// Every seat is taken.
    Full,
    Over(Ending),
    Stopped(Mistake),
}

pub struct Snapshot {
    pub key: GameKey,
    pub cover: Cover,
    pub script: Option<Script>,
    pub phase: Phase,
    pub round: Option<u64>,
    pub now: Seconds,
    /// By seat. Before a game, those who are here.
    pub players: Vec<(Person, Standing)>,
    /// How many would play if a game began now.
    pub head_count: usize,
    pub scene: Arc<Scene>,
    pub pictures: Vec<Option<Arc<Vec<Stroke>>>>,
    pub printed: Vec<String>,
    pub awaited: Vec<Person>,
}

impl Snapshot {
    pub fn person(&self, seat: Seat) -> Option<&Person> {
        self.players.get(seat.index()).map(|(person, _)| person)
    }

    /// How the game shows a player, while it is on.
    pub fn look_of(&self, id: PlayerId) -> Option<Look> {
        let seat = self
            .players
            .iter()
            .position(|(person, _)| person.id == id)
            .filter(|_| self.phase == Phase::Playing)?;
        let look = self.scene.looks.get(seat).cloned().unwrap_or_default();
        Some(Look { ring: look.ring.or(self.players[seat].1.team_color), ..look })
    }

    pub fn picture(&self, number: u64) -> Option<&[Stroke]> {
        Some(self.pictures.get(usize::try_from(number).ok()?)?.as_ref()?)
    }
}
