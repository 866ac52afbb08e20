//! Makes fixtures of the objects whose class or `game` property asks for one.

use super::draft::Draft;
use super::loader::Loader;
use super::object::Object;
use crate::world::limits::FIXTURES;
use crate::world::walls::outwards;
use crate::world::{Fixture, FixtureKind, Rect};

/// Pixels of a bench for each sitter.
const SEAT_WIDTH: i32 = 16;
/// How far below its bottom edge a seat is sat on, and anything else is used from.
const AT_SEAT: i32 = 3;
const IN_FRONT: i32 = 10;
/// How far from there a game's players may stand, if a wall or a door is in the way.
const LEEWAY: i32 = 24;

/// Call it once the map has its doors. What can't be used is left out, with a warning.
pub fn add(loader: &mut Loader, draft: &mut Draft) -> Result<(), String> {
    let Draft { path, map, markers, .. } = draft;
    for (object, area) in markers.iter() {
        let Some(kind) = kind_of(object, |game| loader.game(path, game)) else { continue };
        let (count, below) = match kind {
            FixtureKind::Seat => ((area.width / (SEAT_WIDTH * map.scale)).max(1), AT_SEAT),
            _ => (1, IN_FRONT),
        };
        if map.fixtures.len() + count as usize > FIXTURES {
            let problem = format!("it is past the limit of {FIXTURES} seats, games and boards");
            loader.warn(path, format!("{}: {problem}", object.label()));
            break;
        }
        let width = area.width / count;
        for part in 0..count {
            let area = Rect { x: area.x + part * width, width, ..*area };
            let mut spot = (area.centre().0, area.bottom() + below * map.scale);
            if let FixtureKind::Game { .. } = kind {
                let leeway = LEEWAY * map.scale;
                loader.wall_steps.spend((leeway * leeway) as u64 * (1 + map.doors.len() as u64))?;
                let Some(open) = outwards(spot, leeway).find(|&(x, y)| map.is_open(x, y)) else {
                    let problem = "there is no open ground below it, to play from";
                    loader.warn(path, format!("{}: {problem}", object.label()));
                    continue;
                };
                spot = open;
            }
            map.fixtures.push(Fixture { kind: kind.clone(), area, spot });
        }
    }
    Ok(())
}

fn kind_of(object: &Object, look_up: impl FnOnce(&str) -> String) -> Option<FixtureKind> {
    match (object.class.as_deref(), &object.game) {
        (Some("door"), _) => None,
        (_, Some(game)) => {
            let name = if object.name.is_empty() { capitalised(game) } else { object.name.clone() };
            Some(FixtureKind::Game { game: look_up(game), name, prompt: object.line.clone() })
        }
        (Some("seat"), _) => Some(FixtureKind::Seat),
        (Some("wins"), _) => Some(FixtureKind::Wins),
        (Some("highscore"), _) => Some(FixtureKind::HighScore),
        _ => None,
    }
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
