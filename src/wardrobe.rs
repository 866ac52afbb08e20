//! The players' figures as one texture, which egui keeps.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use egui::{Color32, ColorImage, Context, Painter, Pos2, Rect, TextureHandle, TextureId};
use egui::{TextureOptions, pos2, vec2};

use crate::widgets::with_kept;
use crate::world::{self, Facing, Look, RgbaImage};

/// The side of the one texture that holds every walker, so that a crowd is a single mesh.
/// It has room for 672 looks, and every graphics card takes it.
const WARDROBE_SIDE: usize = 2048;
/// Looks painted for one frame. The rest of a crowd that arrives at once borrows one meanwhile.
const NEW_LOOKS_PER_FRAME: u32 = 8;

/// The texture that has a part of this look's sheet, and where in it that is.
pub fn sprite(ctx: &Context, look: Look, part: world::Rect) -> (TextureId, Rect) {
    let kept: Arc<Mutex<Option<Wardrobe>>> = with_kept(ctx, "wardrobe", |kept| Arc::clone(kept));
    let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
    let (wardrobe, frame) =
        (kept.get_or_insert_with(|| Wardrobe::new(ctx)), ctx.cumulative_pass_nr());
    if std::mem::replace(&mut wardrobe.frame, frame) != frame {
        wardrobe.painted = 0;
    }
    (wardrobe.texture.id(), wardrobe.uv(look, part))
}

/// Each of its pixels is `scale` across.
pub fn paint(
    painter: &Painter,
    look: Look,
    part: world::Rect,
    feet: Pos2,
    scale: f32,
    tint: Color32,
) {
    let (texture, uv) = sprite(painter.ctx(), look, part);
    painter.image(
        texture,
        (area(Look::SPRITE) * scale).translate(feet.round().to_vec2()),
        uv,
        tint,
    );
}

pub fn paint_standing(painter: &Painter, look: Look, feet: Pos2, scale: f32, tint: Color32) {
    paint(painter, look, Look::frame(Facing::Down, false, 0), feet, scale, tint);
}

/// Sprite sheets, side by side on pegs.
struct Wardrobe {
    texture: TextureHandle,
    sheet_size: [usize; 2],
    peg_of: HashMap<Look, usize>,
    /// What hangs on each peg, and the frame in which it was last drawn.
    pegs: Vec<(Look, u64)>,
    frame: u64,
    painted: u32,
}

impl Wardrobe {
    fn new(ctx: &Context) -> Self {
        let blank = ColorImage::filled([WARDROBE_SIDE; 2], Color32::TRANSPARENT);
        let (width, height) = Look::new([0; 3], 0).sheet().dimensions();
        Self {
            texture: ctx.load_texture("walkers", blank, TextureOptions::NEAREST),
            sheet_size: [width as usize, height as usize],
            peg_of: HashMap::new(),
            pegs: Vec::new(),
            frame: 0,
            painted: 0,
        }
    }

    /// Where in the texture a part of this look's sheet is.
    fn uv(&mut self, look: Look, part: world::Rect) -> Rect {
        let peg = self.peg_of.get(&look).copied().or_else(|| self.hang(look)).unwrap_or(0);
        self.pegs[peg].1 = self.frame;
        let [left, top] = self.corner(peg);
        area(part).translate(vec2(left as f32, top as f32)) / WARDROBE_SIDE as f32
    }

    /// Paints a look on a free peg, or on the one that has been out of sight for longest.
    fn hang(&mut self, look: Look) -> Option<usize> {
        if self.painted == NEW_LOOKS_PER_FRAME {
            return None;
        }
        self.painted += 1;
        let capacity = self.sheet_size.map(|side| WARDROBE_SIDE / side).iter().product();
        let peg = if self.pegs.len() < capacity {
            self.pegs.push((look, self.frame));
            self.pegs.len() - 1
        } else {
            let unseen = (0..capacity).filter(|&peg| self.pegs[peg].1 + 1 < self.frame);
            let peg = unseen.min_by_key(|&peg| self.pegs[peg].1)?;
            self.peg_of.remove(&std::mem::replace(&mut self.pegs[peg].0, look));
            peg
        };
        self.peg_of.insert(look, peg);
        let corner = self.corner(peg);
        self.texture.set_partial(corner, colors(&look.sheet()), TextureOptions::NEAREST);
        Some(peg)
    }

    fn corner(&self, peg: usize) -> [usize; 2] {
        let [width, height] = self.sheet_size;
        let columns = WARDROBE_SIDE / width;
        [peg % columns * width, peg / columns * height]
    }
}

/// One of the world's rectangles, as egui has them.
pub fn area(rect: world::Rect) -> Rect {
    let size = vec2(rect.width as f32, rect.height as f32);
    Rect::from_min_size(pos2(rect.x as f32, rect.y as f32), size)
}

pub fn colors(image: &RgbaImage) -> ColorImage {
    ColorImage::from_rgba_unmultiplied([image.width() as usize, image.height() as usize], image)
}
