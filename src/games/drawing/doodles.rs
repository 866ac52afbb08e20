//! The few things that a bot can draw.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use hobnob_net::Blend;

use super::picture::{Op, Pen};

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
