//! What is kept for a script beside its own `game`: the scores, the items and the rest. Its rules change this only through
//! the interface.

use serde::{Deserialize, Serialize};

use super::scene::{Rgb, Seat, Seconds};
use crate::games::Sound;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub seats: Vec<Standing>,
    items: Vec<Item>,
    /// The latest few.
    pub sounds: Vec<Cue>,
    pub printed: Vec<String>,
    pub result: Option<Ending>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub is_here: bool,
    pub score: i64,
    pub team: Option<String>,
    pub team_color: Option<Rgb>,
    pub frozen_until: Seconds,
    /// The last place that the player was put.
    pub moved: Option<Move>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub time: Seconds,
    pub x: f64,
    pub y: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Item {
    kind: String,
    x: f64,
    y: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    pub time: Seconds,
    name: String,
    /// The one player who hears it.
    pub only: Option<Seat>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub winners: Vec<Seat>,
    pub note: Option<String>,
}

impl Cue {
    pub fn sound(&self) -> Sound {
        match &*self.name {
            "call" => Sound::Call,
            "kick" => Sound::Kick,
            "hit" => Sound::Hit,
            "point" => Sound::Point,
            "miss" => Sound::Miss,
            "win" => Sound::Win,
            _ => Sound::Pop,
        }
    }
}
