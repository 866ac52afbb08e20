//! A picture, as the list of all that its drawer did. Any list of numbers is a picture, and a bounded one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub const PAPER: [u16; 2] = [800, 600];
pub const COLORS: u8 = 12;
pub const SIZES: u8 = 4;
/// More than a turn of drawing without lifting the pen.
pub const MAX_OPS: usize = 6000;

pub type Point = [u16; 2];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pen {
    pub color: u8,
    pub size: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
pub enum Op {
    Down(Pen, Point),
    To(Point),
    /// Covers the paper in a colour.
    Fill(u8),
    /// Takes back the last stroke or fill.
    Undo,
}

/// From the lowest bit: 10 of x, 10 of y, 4 of colour, 2 of size and 2 of kind.
impl From<Op> for u32 {
    fn from(op: Op) -> Self {
        let (kind, Pen { color, size }, [x, y]) = match op {
            Op::To(point) => (0, Pen::default(), point),
            Op::Down(pen, point) => (1, pen, point),
            Op::Fill(color) => (2, Pen { color, size: 0 }, [0; 2]),
            Op::Undo => (3, Pen::default(), [0; 2]),
        };
        let [x, y] = [x.min(PAPER[0]), y.min(PAPER[1])].map(u32::from);
        x | y << 10 | u32::from(color % COLORS) << 20 | u32::from(size % SIZES) << 24 | kind << 26
    }
}

impl From<u32> for Op {
    fn from(bits: u32) -> Self {
        let point =
            [(bits as u16 & 1023).min(PAPER[0]), ((bits >> 10) as u16 & 1023).min(PAPER[1])];
        let pen =
            Pen { color: ((bits >> 20) as u8 & 15) % COLORS, size: (bits >> 24) as u8 % SIZES };
        [Self::To(point), Self::Down(pen, point), Self::Fill(pen.color), Self::Undo]
            [(bits >> 26) as usize % 4]
    }
}

/// With no points it is a fill.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stroke {
    pub pen: Pen,
    pub points: Vec<Point>,
}

/// A picture that is finished, with what it shows and who drew it.
#[derive(Debug, Clone, PartialEq)]
pub struct Drawing {
    pub word: String,
    pub by: String,
    pub ops: Vec<Op>,
}

#[derive(Default)]
pub struct Picture {
    ops: Vec<Op>,
    strokes: Arc<Vec<Stroke>>,
}

impl Picture {
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    pub fn strokes(&self) -> Arc<Vec<Stroke>> {
        self.strokes.clone()
    }

    pub fn add(&mut self, op: Op) {
        if self.ops.len() == MAX_OPS {
            return;
        }
        // As the others will read it.
        let op = Op::from(u32::from(op));
        self.ops.push(op);
        let strokes = Arc::make_mut(&mut self.strokes);
        match op {
            Op::Down(pen, point) => strokes.push(Stroke { pen, points: vec![point] }),
            Op::To(point) => {
                if let Some(stroke) = strokes.last_mut().filter(|it| !it.points.is_empty()) {
                    stroke.points.push(point);
                }
            }
            Op::Fill(color) => {
                strokes.push(Stroke { pen: Pen { color, size: 0 }, points: Vec::new() })
            }
            Op::Undo => drop(strokes.pop()),
        }
    }

    /// Becomes the picture of these ops. Only the new are drawn, unless some have been taken back.
    pub fn follow(&mut self, ops: impl ExactSizeIterator<Item = Op>) {
        if ops.len() < self.ops.len() {
            *self = Self::default();
        }
        ops.skip(self.ops.len()).for_each(|op| self.add(op));
    }
}
