//! Sums up a loaded world in a number. It hashes what players see and bump into and never the
//! files, so their syntax, line endings, names and folder make no difference.

use sha2::{Digest, Sha256};

use crate::world::{FixtureKind, Map, Rect};

/// Changes whenever what is hashed does.
const VERSION: &[u8] = b"hobnob world 2";

pub fn of(maps: &[Map], image_digests: &[[u8; 32]]) -> u64 {
    let mut hash = Sha256::new_with_prefix(VERSION);
    for map in maps {
        let counts = [map.doors.len(), map.spawns.len(), map.strolls.len(), map.fixtures.len()];
        numbers(&mut hash, counts.map(|count| count as i32));
        hash.update([map.game().unwrap_or_default(), "\n"].concat());
        rect(&mut hash, map.bounds());
        numbers(&mut hash, [map.scale]);
        map.walls.words().iter().for_each(|word| hash.update(word.to_le_bytes()));
        for door in &map.doors {
            rect(&mut hash, door.area);
            numbers(&mut hash, [door.arrival.zone.into(), door.arrival.x, door.arrival.y]);
        }
        map.spawns.iter().for_each(|&(area, _)| rect(&mut hash, area));
        for fixture in &map.fixtures {
            rect(&mut hash, fixture.area);
            hash.update(match &fixture.kind {
                FixtureKind::Seat => "seat\n".into(),
                FixtureKind::Wins => "wins\n".into(),
                FixtureKind::HighScore => "highscore\n".into(),
                FixtureKind::Game { game, .. } => format!("game {game}\n"),
            });
        }
        for area in &map.talk_areas {
            rect(&mut hash, area.bounds);
            hash.update([area.kind as u8, area.is_round.into()]);
        }
        for (name, area) in &map.areas {
            hash.update([name, "\n"].concat());
            rect(&mut hash, *area);
        }
        hash.update(map.script().unwrap_or_default());
        for stroll in &map.strolls {
            hash.update([&stroll.name, "\n", &stroll.line, "\n"].concat());
            stroll.corners.iter().for_each(|&(x, y)| numbers(&mut hash, [x, y]));
        }
        map.scenery.visit(map.scenery.canvas, 0, &mut |stamp| {
            hash.update(&image_digests[stamp.image][..8]);
            hash.update(stamp.tint);
            rect(&mut hash, stamp.source);
            let [origin, right, _, below] = stamp.corners;
            for corner in [origin, right, below] {
                numbers(&mut hash, corner.map(|own| own.round() as i32));
            }
            numbers(&mut hash, [stamp.depth]);
        });
    }
    hash.finalize()[..8].iter().fold(0, |all, &byte| all << 8 | u64::from(byte))
}

fn numbers<const N: usize>(hash: &mut Sha256, numbers: [i32; N]) {
    hash.update(numbers.map(i32::to_le_bytes).as_flattened());
}

fn rect(hash: &mut Sha256, Rect { x, y, width, height }: Rect) {
    numbers(hash, [x, y, width, height]);
}
