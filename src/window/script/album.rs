//! Draws a game's album as one picture, with a column for each chain.

use std::io::Cursor;

use egui::{Color32, ColorImage, Context, FontId, Pos2, Rect, Vec2, pos2, vec2};
use hobnob_ui::theme;
use image::{ImageFormat, Rgb, RgbImage};

use super::paint::words;
use crate::games::drawing::paper;
use crate::games::drawing::picture::{PAPER, Stroke};
use crate::games::script::Snapshot;
use crate::games::script::scene::{Card, Content};

/// In pixels of the picture.
const PICTURE: Vec2 = vec2(320.0, 240.0);
const TEXT_HEIGHT: f32 = 96.0;
const NAME_HEIGHT: f32 = 26.0;
const GAP: f32 = 16.0;

struct Sheet<'a> {
    ctx: &'a Context,
    image: RgbImage,
}

fn height_of(card: &Card) -> f32 {
    NAME_HEIGHT + if matches!(card.content, Content::Picture(_)) { PICTURE.y } else { TEXT_HEIGHT }
}

pub fn png(ctx: &Context, game: &Snapshot, columns: &[Vec<Card>]) -> Vec<u8> {
    let tallest = columns
        .iter()
        .map(|cards| cards.iter().map(|it| height_of(it) + GAP).sum())
        .fold(0.0, f32::max);
    let size = vec2(columns.len() as f32 * (PICTURE.x + GAP), tallest) + Vec2::splat(GAP);
    let mut sheet = Sheet { ctx, image: RgbImage::new(size.x as u32, size.y as u32) };
    sheet.fill(Rect::from_min_size(Pos2::ZERO, size), theme::PANEL, |_| 1.0);
    for (cards, column) in columns.iter().zip(0_u8..) {
        let mut corner = pos2(GAP + f32::from(column) * (PICTURE.x + GAP), GAP);
        for card in cards {
            let rect = Rect::from_min_size(corner, vec2(PICTURE.x, height_of(card)));
            let (body, name) = rect.split_top_bottom_at_y(rect.bottom() - NAME_HEIGHT);
            sheet.fill(rect, theme::CREAM, |_| 1.0);
            match &card.content {
                Content::Text(text) => {
                    sheet.write(&words(text), body.shrink(6.0), 20.0, theme::INK)
                }
                Content::Picture(number) => {
                    sheet.draw(game.picture(*number).unwrap_or_default(), body)
                }
            }
            if let Some(person) = card.by.and_then(|seat| game.person(seat)) {
                sheet.write(&person.name, name, 15.0, theme::RAISED);
            }
            corner.y = rect.bottom() + GAP;
        }
    }
    let mut bytes = Cursor::new(Vec::new());
    sheet.image.write_to(&mut bytes, ImageFormat::Png).expect("it is written to memory");
    bytes.into_inner()
}

impl Sheet<'_> {
    /// `cover` says how much of each pixel.
    fn fill(&mut self, rect: Rect, color: Color32, cover: impl Fn(Pos2) -> f32) {
        for y in rect.top().max(0.0) as u32..(rect.bottom().ceil() as u32).min(self.image.height())
        {
            for x in
                rect.left().max(0.0) as u32..(rect.right().ceil() as u32).min(self.image.width())
            {
                let (share, Rgb(pixel)) = (
                    cover(pos2(x as f32 + 0.5, y as f32 + 0.5)).clamp(0.0, 1.0),
                    self.image.get_pixel_mut(x, y),
                );
                for (channel, ink) in pixel.iter_mut().zip(color.to_array()) {
                    *channel = egui::lerp(f32::from(*channel)..=f32::from(ink), share) as u8;
                }
            }
        }
    }

    fn draw(&mut self, strokes: &[Stroke], rect: Rect) {
        let (scale, (ground, lines)) = (rect.width() / f32::from(PAPER[0]), paper::inked(strokes));
        self.fill(rect, ground, |_| 1.0);
        for (color, width, points) in lines {
            let points = Vec::from_iter(
                points.iter().map(|it| rect.min + Vec2::from(it.map(f32::from)) * scale),
            );
            let radius = width * scale / 2.0;
            for (&from, &to) in points.iter().zip(points.iter().skip(1).chain(points.last())) {
                let gap = |at: Pos2| {
                    at.distance(
                        from.lerp(
                            to,
                            ((at - from).dot(to - from) / from.distance_sq(to).max(1e-6))
                                .clamp(0.0, 1.0),
                        ),
                    )
                };
                self.fill(
                    Rect::from_two_pos(from, to).expand(radius + 1.0).intersect(rect),
                    color,
                    |at| radius + 0.5 - gap(at),
                );
            }
        }
    }

    /// Copies each glyph from the window's own fonts.
    fn write(&mut self, text: &str, rect: Rect, size: f32, color: Color32) {
        let (galley, atlas): (_, ColorImage) = self.ctx.fonts_mut(|fonts| {
            (
                fonts.layout(text.into(), FontId::proportional(size), color, rect.width()),
                fonts.image(),
            )
        });
        let corner = (rect.center() - galley.size() / 2.0).round();
        for row in &galley.rows {
            for [first, .., last] in row.visuals.mesh.vertices.as_chunks::<4>().0 {
                let glyph = Rect::from_min_max(first.pos, last.pos)
                    .translate(corner.to_vec2() + row.pos.to_vec2());
                let to_atlas = egui::emath::RectTransform::from_to(
                    glyph,
                    Rect::from_min_max(first.uv, last.uv),
                );
                let cover = |at: Pos2| {
                    let texel = to_atlas.transform_pos_clamped(at);
                    let pixel =
                        atlas.pixels().get(texel.y as usize * atlas.width() + texel.x as usize);
                    pixel.map_or(0.0, |pixel| f32::from(pixel.a()) / 255.0)
                };
                self.fill(glyph.intersect(rect), color, cover);
            }
        }
    }
}
