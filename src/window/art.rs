//! The world's pictures as textures, each made when it is first drawn.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::thread::JoinHandle;

use egui::Pos2;
use egui::{Context, TextureHandle, TextureId, TextureOptions};
use image::imageops;

pub use crate::wardrobe::area;
use crate::wardrobe::colors;
use crate::world::{self, RgbaImage, Stamp, World};

/// An image is cut into pages of this side, which every graphics card takes as a texture.
const PAGE_SIDE: i32 = 2048;
/// The longer side of a minimap, in pixels: enough for a sidebar on a dense display.
const MINIMAP_SIDE: u32 = 512;

pub struct Art {
    world: Arc<World>,
    /// By image, column and row.
    pages: BTreeMap<(usize, i32, i32), TextureHandle>,
    minimaps: HashMap<u16, Minimap>,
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
        Self { world, pages: BTreeMap::new(), minimaps: HashMap::new() }
    }

    /// Lets go of another world's pictures.
    pub fn set_world(&mut self, world: &Arc<World>) {
        if !Arc::ptr_eq(&self.world, world) {
            *self = Self::new(world.clone());
        }
    }

    /// Gives the texture, the corners on the map and those in the texture, for each page that a stamp is on.
    pub fn quads(
        &mut self,
        ctx: &Context,
        stamp: &Stamp,
        mut draw: impl FnMut(TextureId, [Pos2; 4], [Pos2; 4]),
    ) {
        let (image, source) = (&self.world.images()[stamp.image], stamp.source);
        let whole = world::Rect::new(0, 0, image.width() as i32, image.height() as i32);
        let [origin, right, _, below] = stamp.corners.map(Pos2::from);
        for row in source.y / PAGE_SIDE..=(source.bottom() - 1) / PAGE_SIDE {
            for column in source.x / PAGE_SIDE..=(source.right() - 1) / PAGE_SIDE {
                let page =
                    world::Rect::new(column * PAGE_SIDE, row * PAGE_SIDE, PAGE_SIDE, PAGE_SIDE)
                        .overlap(whole);
                let texture = self.pages.entry((stamp.image, column, row)).or_insert_with(|| {
                    let [x, y, width, height] =
                        [page.x, page.y, page.width, page.height].map(i32::cast_unsigned);
                    let pixels = imageops::crop_imm(image, x, y, width, height).to_image();
                    upload(ctx, &pixels, TextureOptions::NEAREST)
                });
                let part = area(source.overlap(page));
                let corners =
                    [part.left_top(), part.right_top(), part.right_bottom(), part.left_bottom()];
                let within =
                    |of: world::Rect| corners.map(|at| (at - area(of).min) / area(of).size());
                let on_map = match part == area(source) {
                    true => stamp.corners.map(Pos2::from),
                    false => within(source)
                        .map(|at| origin + (right - origin) * at.x + (below - origin) * at.y),
                };
                draw(texture.id(), on_map, within(page).map(|at| at.to_pos2()));
            }
        }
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

/// The image must be no larger than a page.
pub fn upload(ctx: &Context, image: &RgbaImage, options: TextureOptions) -> TextureHandle {
    ctx.load_texture("map", colors(image), options)
}

#[cfg(test)]
mod tests {
    use egui::pos2;

    use super::*;

    #[test]
    fn a_tile_of_a_tall_image_is_drawn_whole_from_the_pages_that_it_is_on() {
        let (ctx, mut art) = (Context::default(), Art::new(Arc::new(world::tests::tall())));
        let corners = [[0.0, 0.0], [32.0, 0.0], [32.0, 32.0], [0.0, 32.0]];
        let source = world::Rect::new(32, 7 * PAGE_SIDE - 8, 32, 32);
        let stamp = Stamp { image: 0, source, corners, tint: [255; 4], depth: 0 };
        let mut quads = Vec::new();
        art.quads(&ctx, &stamp, |_, on_map, uv| quads.push([on_map[0], on_map[2], uv[0], uv[2]]));
        let upper = [pos2(0.0, 0.0), pos2(32.0, 8.0), pos2(0.5, 2040.0 / 2048.0), pos2(1.0, 1.0)];
        let lower = [pos2(0.0, 8.0), pos2(32.0, 32.0), pos2(0.5, 0.0), pos2(1.0, 0.75)];
        assert_eq!(quads, [upper, lower]);
        assert_eq!(
            Vec::from_iter(art.pages.values().map(TextureHandle::resolution)),
            [[64, 2048], [64, 32]]
        );
    }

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
