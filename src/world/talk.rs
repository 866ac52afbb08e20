//! The parts of a map in which talk carries less far than usual, or further.

use super::Rect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TalkKind {
    /// Its talk stays inside it.
    Table,
    /// The whole map hears it.
    Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TalkArea {
    pub kind: TalkKind,
    pub bounds: Rect,
    /// Whether it is the ellipse within those.
    pub is_round: bool,
}

impl TalkArea {
    pub fn contains(&self, x: i32, y: i32) -> bool {
        let Rect { x: left, y: top, width, height } = self.bounds;
        let from_middle = |at: i32, side: i32| (2 * at + 1 - side) as f32 / side as f32;
        self.bounds.contains(x, y)
            && (!self.is_round
                || from_middle(x - left, width).hypot(from_middle(y - top, height)) <= 1.0)
    }
}
