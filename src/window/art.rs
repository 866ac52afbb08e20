//! The world's pictures as textures, each made when it is first drawn.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::JoinHandle;

use egui::{Color32, ColorImage, Context, Rect, TextureHandle, TextureId, TextureOptions};
use egui::{Vec2, pos2, vec2};
use image::imageops::{self, FilterType};

use crate::world::{self, Look, RgbaImage, World};

/// The side of the one texture that holds every walker, so that a crowd is a single mesh.
/// It has room for 672 looks, and every graphics card takes it.
const WARDROBE_SIDE: usize = 2048;
/// Looks painted for one frame. The rest of a crowd that arrives at once borrows one meanwhile.
const NEW_LOOKS_PER_FRAME: u32 = 8;
/// The longer side of a minimap, in pixels: enough for a sidebar on a dense display.
const MINIMAP_SIDE: u32 = 512;

pub struct Art {
    world: Arc<World>,
    images: HashMap<usize, TextureHandle>,
    minimaps: HashMap<u16, Minimap>,
    wardrobe: Option<Wardrobe>,
}

/// A minimap is painted on a thread of its own, as that takes as long as many frames.
enum Minimap {
    Painting(JoinHandle<RgbaImage>),
    Ready(TextureHandle),
    /// The thread could not be had, or failed.
    Missing,
}

impl Art {
    pub fn new(world: Arc<World>) -> Self {
        Self { world, images: HashMap::new(), minimaps: HashMap::new(), wardrobe: None }
    }

    /// Lets go of another world's pictures.
    pub fn set_world(&mut self, world: &Arc<World>) {
        if !Arc::ptr_eq(&self.world, world) {
            *self = Self { wardrobe: self.wardrobe.take(), ..Self::new(world.clone()) };
        }
    }

    /// One of the world's images, and its size in pixels.
    pub fn image(&mut self, ctx: &Context, index: usize) -> (TextureId, Vec2) {
        let image = &self.world.images()[index];
        let upload = || upload(ctx, image, TextureOptions::NEAREST);
        let size = vec2(image.width() as f32, image.height() as f32);
        (self.images.entry(index).or_insert_with(upload).id(), size)
    }

    /// The picture of a zone's map, once it is ready. The first call sets it going.
    pub fn minimap(&mut self, ctx: &Context, zone: u16) -> Option<TextureId> {
        let minimap = match self.minimaps.remove(&zone) {
            None => Minimap::begin(ctx, self.world.clone(), zone),
            Some(Minimap::Painting(thread)) if thread.is_finished() => match thread.join() {
                Ok(image) => Minimap::Ready(upload(ctx, &image, TextureOptions::LINEAR)),
                Err(_) => Minimap::Missing,
            },
            Some(minimap) => minimap,
        };
        match self.minimaps.entry(zone).or_insert(minimap) {
            Minimap::Ready(texture) => Some(texture.id()),
            Minimap::Painting(_) | Minimap::Missing => None,
        }
    }

    /// The walkers' texture, ready for another frame.
    pub fn wardrobe(&mut self, ctx: &Context) -> &mut Wardrobe {
        let wardrobe = self.wardrobe.get_or_insert_with(|| Wardrobe::new(ctx));
        wardrobe.frame += 1;
        wardrobe.painted = 0;
        wardrobe
    }
}

impl Minimap {
    fn begin(ctx: &Context, world: Arc<World>, zone: u16) -> Self {
        let paint = move || world.minimap(&world.maps()[usize::from(zone)], MINIMAP_SIDE);
        // A page has no threads.
        if cfg!(target_family = "wasm") {
            return Self::Ready(upload(ctx, &paint(), TextureOptions::LINEAR));
        }
        let thread = std::thread::Builder::new().name("hobnob-minimap".into()).spawn(paint);
        thread.map_or(Self::Missing, Self::Painting)
    }
}

/// Sprite sheets, side by side on pegs.
pub struct Wardrobe {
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

    pub fn texture(&self) -> TextureId {
        self.texture.id()
    }

    /// Where in the texture a part of this look's sheet is.
    pub fn uv(&mut self, look: Look, part: world::Rect) -> Rect {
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

fn colors(image: &RgbaImage) -> ColorImage {
    ColorImage::from_rgba_unmultiplied([image.width() as usize, image.height() as usize], image)
}

/// An image that is too large for this graphics card is drawn coarser.
pub fn upload(ctx: &Context, image: &RgbaImage, options: TextureOptions) -> TextureHandle {
    let most = ctx.input(|input| input.max_texture_side) as u32;
    let (width, height) = image.dimensions();
    let pixels = if width.max(height) <= most {
        colors(image)
    } else {
        colors(&imageops::resize(image, width.min(most), height.min(most), FilterType::Nearest))
    };
    ctx.load_texture("map", pixels, options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_does_not_wait_for_the_minimap_and_a_later_one_has_it() {
        let (ctx, mut art) = (Context::default(), Art::new(Arc::new(World::town())));
        assert_eq!(art.minimap(&ctx, 0), None);
        while matches!(art.minimaps[&0], Minimap::Painting(_)) {
            std::thread::yield_now();
            art.minimap(&ctx, 0);
        }
        assert!(art.minimap(&ctx, 0).is_some());
    }
}
