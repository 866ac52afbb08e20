//! Where feet can't go, as one bit for each pixel of a map.

use super::geometry::{Point, Rect};
use super::limits::Allowance;
use super::scenery::Shape;

/// The pixels that a player fills, counted from its feet. Narrow enough for a gap of one tile.
pub fn body(scale: i32) -> Rect {
    Rect::new(-5 * scale, 1 - 6 * scale, 10 * scale, 6 * scale)
}

/// The solid pixels of a map, while its shapes are being traced.
pub struct Solids {
    bounds: Rect,
    words_per_row: usize,
    bits: Vec<u64>,
}

impl Solids {
    pub fn new(width: i32, height: i32) -> Self {
        let words_per_row = (width as usize).div_ceil(64);
        let bits = vec![0; words_per_row * height as usize];
        Self { bounds: Rect::new(0, 0, width, height), words_per_row, bits }
    }

    pub fn add(&mut self, shape: &Shape, work: &mut Allowance) -> Result<(), String> {
        if shape.closed { self.fill(&shape.points, work) } else { self.trace(&shape.points, work) }
    }

    /// Marks each pixel whose centre is inside the outline.
    fn fill(&mut self, outline: &[Point], work: &mut Allowance) -> Result<(), String> {
        let reach = Rect::around(outline).overlap(self.bounds);
        let row_cost = outline.len() as u64 * (1 + reach.width as u64 / 1024);
        work.spend((reach.height as u64 + 1) * row_cost)?;
        let mut crossings = Vec::new();
        for y in reach.y..reach.bottom() {
            let middle = f64::from(y) + 0.5;
            crossings.clear();
            let mut from = outline[outline.len() - 1];
            for &to in outline {
                if (from[1] <= middle) != (to[1] <= middle) {
                    let x = from[0] + (middle - from[1]) / (to[1] - from[1]) * (to[0] - from[0]);
                    crossings.push((x - 0.5).ceil() as i32);
                }
                from = to;
            }
            crossings.sort_unstable();
            for span in crossings.chunks_exact(2) {
                self.mark(span[0], span[1], y);
            }
        }
        Ok(())
    }

    /// Marks the pixels that a line passes through.
    fn trace(&mut self, line: &[Point], work: &mut Allowance) -> Result<(), String> {
        for ends in line.windows(2) {
            let [across, down] = [ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]];
            let steps = across.abs().max(down.abs()).ceil().max(1.0);
            work.spend(steps as u64)?;
            for step in 0..=steps as u32 {
                let part = f64::from(step) / steps;
                let x = (ends[0][0] + across * part).floor() as i32;
                self.mark(x, x.saturating_add(1), (ends[0][1] + down * part).floor() as i32);
            }
        }
        Ok(())
    }

    fn mark(&mut self, from: i32, to: i32, y: i32) {
        if y < 0 || y >= self.bounds.height {
            return;
        }
        let (mut x, end) = (from.max(0) as usize, to.clamp(0, self.bounds.width) as usize);
        while x < end {
            let run = (64 - x % 64).min(end - x);
            let word = &mut self.bits[y as usize * self.words_per_row + x / 64];
            *word |= (u64::MAX >> (64 - run)) << (x % 64);
            x += run;
        }
    }

    /// Thickens every wall by the body, so that a step tests one bit instead of sixty.
    pub fn finish(mut self, scale: i32) -> Walls {
        let body = body(scale);
        let mut thick = vec![0_u64; self.bits.len()];
        let stride = self.words_per_row;
        for (index, &word) in self.bits.iter().enumerate().filter(|(_, word)| **word != 0) {
            // The word's own bits sit in the middle, with room to spill 32 to either side.
            let wide = u128::from(word) << 32;
            let spread = (body.x..body.right())
                .fold(0, |all, dx| all | if dx < 0 { wide << -dx } else { wide >> dx });
            let (row, column) = ((index / stride) as i32, index % stride);
            for y in (body.y..body.bottom()).map(|dy| row - dy) {
                if (0..self.bounds.height).contains(&y) {
                    let at = y as usize * stride + column;
                    thick[at] |= (spread >> 32) as u64;
                    if column > 0 {
                        thick[at - 1] |= (spread << 32) as u64;
                    }
                    if column + 1 < stride {
                        thick[at + 1] |= (spread >> 96) as u64;
                    }
                }
            }
        }
        self.bits = thick;
        let Rect { width, height, .. } = self.bounds;
        let inside = Rect::new(-body.x, -body.y, width - body.width + 1, height - body.height + 1);
        // A map smaller than a player is still somewhere to stand.
        let inside = if inside.area() == 0 { self.bounds } else { inside };
        Walls { blocked: self, inside }
    }
}

/// The positions at which a player's body would touch a wall or leave the map.
pub struct Walls {
    blocked: Solids,
    inside: Rect,
}

impl Walls {
    pub fn bounds(&self) -> Rect {
        self.blocked.bounds
    }

    pub fn words(&self) -> &[u64] {
        &self.blocked.bits
    }

    pub fn is_free(&self, x: i32, y: i32) -> bool {
        self.inside.contains(x, y) && {
            let word = self.blocked.bits[y as usize * self.blocked.words_per_row + x as usize / 64];
            word >> (x % 64) & 1 == 0
        }
    }

    /// The one rule of movement, for walker and referee alike: a one-pixel step may not enter a
    /// wall, but whoever is in one already may move about in it, to get out.
    pub fn allows(&self, from: (i32, i32), to: (i32, i32)) -> bool {
        self.is_free(to.0, to.1)
            || (!self.is_free(from.0, from.1) && self.bounds().contains(to.0, to.1))
    }
}

/// The positions up to `reach` steps from one, nearest first; of equals, the lowest on the map.
pub fn outwards((x, y): (i32, i32), reach: i32) -> impl Iterator<Item = (i32, i32)> {
    (0..=reach).flat_map(move |steps| {
        (-steps..=steps).rev().flat_map(move |down| {
            let across = steps - down.abs();
            [(x - across, y + down), (x + across, y + down)]
        })
    })
}
