//! How a bot plays football: the nearest of its team goes round the ball and runs it at the goal, and the
//! rest hang back.

use rand::{Rng, RngExt};

use super::ball::{CENTRE, PITCH, length, scaled, way};
use super::rules::{Footballer, Intent, REACH, Run, Scene};

/// Ticks before it starts a match, on average.
const STARTING: u32 = 10;

pub fn play(scene: &Scene, rng: &mut impl Rng) -> Vec<Intent> {
    let is_at_ball = scene.me.is_some_and(|me| length(way(me.0, scene.ball.at)) <= REACH * 1.1);
    let starts = scene.is_left_to_bots && rng.random_ratio(1, STARTING);
    let intents = [
        run(scene, rng).map(Intent::Run),
        is_at_ball.then_some(Intent::Kick),
        starts.then_some(Intent::Start),
    ];
    intents.into_iter().flatten().collect()
}

fn run(scene: &Scene, rng: &mut impl Rng) -> Option<Run> {
    let (Footballer(at, team), ball) = (scene.me?, scene.ball.at);
    let [own_line, their_line] = [team, !team].map(|right| if right { PITCH[0] } else { 0.0 });
    let goal = [their_line, CENTRE[1]];
    let gap = length(way(at, ball));
    let mates = scene.others.iter().filter(|(_, other)| other.1 == team);
    let nearer = mates.filter(|(_, mate)| length(way(mate.0, ball)) < gap).count() as f32;
    if nearer > 0.0 {
        let back = nearer / (nearer + 1.0);
        // On the far wing. Right between the ball and the goal it would stop every shot.
        let wing = if ball[1] < CENTRE[1] { 0.75 } else { 0.25 };
        return Some(Run::Toward([ball[0] + (own_line - ball[0]) * back, PITCH[1] * wing]));
    }
    // It dawdles and is a little off, so that a person can beat it, and two don't mirror each other.
    if rng.random_ratio(1, 6) {
        return Some(Run::Along([0.0; 2]));
    }
    let (aim, toward) = (scaled(way(ball, goal), 1.0), scaled(way(at, ball), 1.0));
    let lined_up = aim[0] * toward[0] + aim[1] * toward[1];
    let side = (aim[0] * toward[1] - aim[1] * toward[0]).signum();
    let [behind, beside] = match lined_up {
        0.8.. => [0.0, 0.0],
        0.0.. => [REACH * 1.6, 0.0],
        _ => [REACH * 0.5, REACH * 2.0 * side],
    };
    let spot =
        [ball[0] - aim[0] * behind + aim[1] * beside, ball[1] - aim[1] * behind - aim[0] * beside];
    Some(Run::Toward(spot.map(|axis| axis + rng.random_range(-2.0..2.0))))
}
