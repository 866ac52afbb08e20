//! Whose name tags show, when there are too many to read.

use egui::Pos2;

/// Up to this many players in sight, all have their tags.
const CROWD: usize = 10;
/// Beyond that, those of the nearest few within this many pixels do.
const NEAREST: usize = 4;
const NEAR: f32 = 48.0;
/// From a figure's middle, in pixels.
const POINTING: f32 = 12.0;

/// `middles` are those of the figures in sight, ours first. Returns for each whether it is near us or pointed at.
pub fn are_named(middles: &[Pos2], pointer: Option<Pos2>, scale: f32) -> Vec<bool> {
    let mut named = vec![middles.len() <= CROWD; middles.len()];
    let mut name_nearest = |to: Pos2, count, reach: f32| {
        let mut near = Vec::from_iter(middles.iter().map(|it| it.distance(to)).zip(0..));
        near.retain(|(gap, _)| *gap <= reach * scale);
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        near.into_iter().take(count).for_each(|(_, at): (f32, usize)| named[at] = true);
    };
    middles.first().into_iter().for_each(|ours| name_nearest(*ours, 1 + NEAREST, NEAR));
    pointer.into_iter().for_each(|pointer| name_nearest(pointer, 1, POINTING));
    named
}

#[cfg(test)]
mod tests {
    use egui::pos2;

    use super::*;

    #[test]
    fn in_a_crowd_only_the_nearest_and_the_one_pointed_at_are_named() {
        let row = Vec::from_iter((0..30_u8).map(|at| pos2(f32::from(at) * 8.0, 0.0)));
        let named = |count| {
            let named = are_named(&row[..count], Some(pos2(161.0, 3.0)), 1.0);
            Vec::from_iter((0..count).filter(|at| named[*at]))
        };
        assert_eq!((named(30), named(10).len()), (vec![0, 1, 2, 3, 4, 20], 10));
    }
}
