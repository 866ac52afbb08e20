//! How a bot plays at the easel. It draws a few things that it knows, if the list has one, and knows those when
//! another bot draws them. A person's picture it can't see, so it tries words of the list that fit the blanks.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use hobnob_net::{Blend, TICKS_PER_SECOND};
use rand::seq::IteratorRandom;
use rand::{Rng, RngExt};

use super::picture::{Op, Pen};
use super::rules::{Easel, Intent, Phase};
use super::words;

/// Ticks between guesses and before a choice, on average.
const GUESSING: u32 = 6 * TICKS_PER_SECOND;
const CHOOSING: u32 = TICKS_PER_SECOND;
/// Ticks between the points that it draws, on average.
const DRAWING: u32 = 3;
/// Pixels of the paper to a step of the doodles' grid.
const GRID: f32 = 40.0;

/// A line of the file is a word and its strokes. A stroke is a colour, and then corners `x,y` or a circle `x,y,r`.
pub static DOODLES: LazyLock<Vec<(&str, Vec<Op>)>> = LazyLock::new(|| {
    let doodle = |line: &'static str| {
        line.split_once(": ")
            .map(|(word, strokes)| (word, strokes.split("; ").flat_map(stroke).collect()))
    };
    include_str!("doodles.txt").lines().filter_map(doodle).collect()
});

fn stroke(text: &str) -> Vec<Op> {
    let numbers =
        |part: &str| Vec::from_iter(part.split(',').filter_map(|it| it.parse::<f32>().ok()));
    let (mut pen, mut points) = (Pen { color: 0, size: 1 }, Vec::<[f32; 2]>::new());
    for part in text.split(' ').map(numbers) {
        match (&part[..], points.last().copied()) {
            (&[color], _) => pen.color = color as u8,
            (&[x, y], Some([from_x, from_y])) => {
                let steps = (x - from_x).hypot(y - from_y).ceil() as u8;
                let shares = (1..=steps).map(|step| f32::from(step) / f32::from(steps));
                points.extend(shares.map(|share| [from_x, from_y].blend(&[x, y], share)));
            }
            (&[x, y], None) => points.push([x, y]),
            (&[x, y, radius], _) => {
                let angles = (0..=20_u8).map(|step| f32::from(step) * TAU / 20.0);
                points.extend(angles.map(|it| [x + radius * it.cos(), y + radius * it.sin()]));
            }
            _ => {}
        }
    }
    pen.size += u8::from(points.len() == 1);
    let points = points.into_iter().map(|point| point.map(|axis| (axis * GRID) as u16));
    let op = |(at, point)| if at == 0 { Op::Down(pen, point) } else { Op::To(point) };
    points.enumerate().map(op).collect()
}

fn doodle_of(word: &str) -> Option<&'static [Op]> {
    DOODLES.iter().find(|(known, _)| known.eq_ignore_ascii_case(word)).map(|(_, ops)| &ops[..])
}

/// It never starts a game: that is for people to decide.
pub fn play(easel: &Easel, rng: &mut impl Rng) -> Option<Intent> {
    let (turn, drawn) = (easel.turn()?, easel.picture.ops());
    match (easel.phase(), &easel.drawer) {
        (Phase::Choosing, Some(_)) if rng.random_ratio(1, CHOOSING) => {
            let drawable = easel.words.iter().filter(|word| doodle_of(word).is_some());
            Some(drawable.choose(rng).cloned().map_or(Intent::Pass, Intent::Choose))
        }
        (Phase::Drawing, Some(_)) if rng.random_ratio(1, DRAWING) => {
            doodle_of(easel.word()?)?.get(drawn.len()).copied().map(Intent::Draw)
        }
        (Phase::Drawing, None)
            if turn.drawer != easel.me
                && !turn.right.contains_key(&easel.me)
                && rng.random_ratio(1, GUESSING) =>
        {
            let known = easel.words.iter().find(|word| doodle_of(word) == Some(drawn));
            let fitting = easel.words.iter().filter(|word| words::fits(word, &turn.hint));
            Some(Intent::Line(known.or_else(|| fitting.choose(rng))?.clone()))
        }
        _ => None,
    }
}
