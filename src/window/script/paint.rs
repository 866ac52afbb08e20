//! Paints a script's shapes, and the players' figures.

use egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Shape as Drawn, Vec2, pos2, vec2};
use hobnob_net::plain_text;
use hobnob_ui::{Camera, theme};

use crate::games::Person;
use crate::games::script::scene::{Rgb, Shape};
use crate::games::script::{Snapshot, phrase};
use crate::presence::look_of;
use crate::session::View;
use crate::sprite;
use crate::wardrobe;

/// Of any text that a script shows, and of one that floats over a scene.
const MAX_TEXT_CHARS: usize = 300;
const MAX_LABEL_CHARS: usize = 40;
/// No shape reaches further than this from the origin, in its own units.
const FURTHEST: f32 = 20_000.0;

pub fn color_of(Rgb(rgb): Rgb) -> Color32 {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

pub fn words(text: &str) -> String {
    plain_text(&phrase::expand(text), MAX_TEXT_CHARS)
}

/// What the parts of a pane draw from.
pub struct Cast<'a> {
    pub game: &'a Snapshot,
    pub view: &'a View,
}

impl Cast<'_> {
    /// Each of its pixels is `scale` across.
    pub fn figure(&self, painter: &Painter, person: &Person, feet: Pos2, scale: f32) {
        let outfit = self.view.figure(person.id).and_then(|figure| figure.outfit);
        let tint = Color32::WHITE.gamma_multiply(if person.is_faded { theme::FADED } else { 1.0 });
        wardrobe::paint_standing(
            painter,
            look_of(person.id, person.color, outfit),
            feet,
            scale,
            tint,
        );
    }

    pub fn shapes(&self, painter: &Painter, camera: &Camera, shapes: &[Shape]) {
        let bounded = |at: [f32; 2]| Vec2::from(at.map(|axis| axis.clamp(-FURTHEST, FURTHEST)));
        let (place, scale) = (|at| camera.to_screen(bounded(at).to_pos2()), camera.scale());
        for shape in shapes {
            match *shape {
                Shape::Rect { at, size, color } => {
                    let rect = Rect::from_two_pos(place(at), place(at) + bounded(size) * scale);
                    painter.rect_filled(rect, 0, color_of(color));
                }
                Shape::Circle { at, radius, color } => {
                    painter.circle_filled(
                        place(at),
                        radius.clamp(0.0, FURTHEST) * scale,
                        color_of(color),
                    );
                }
                Shape::Line { from, to, color } => {
                    painter.line_segment(
                        [place(from), place(to)],
                        (scale.clamp(2.0, 4.0), color_of(color)),
                    );
                }
                Shape::Label { ref text, at, color } => {
                    label(painter, text, place(at), color_of(color))
                }
                Shape::Sprite { ref rows, at, color, size } => {
                    let rows = Vec::from_iter(rows.iter().map(String::as_str));
                    sprite::paint(
                        painter,
                        &rows,
                        place(at),
                        size.clamp(0.1, 32.0) * scale,
                        color_of(color),
                    );
                }
                Shape::Figure { of, at } => {
                    self.game
                        .person(of)
                        .into_iter()
                        .for_each(|person| self.figure(painter, person, place(at), scale));
                }
            }
        }
    }
}

/// Light text with a dark edge, which can be read over anything.
pub fn label(painter: &Painter, text: &str, middle: Pos2, color: Color32) {
    let galley = painter.layout_no_wrap(
        plain_text(&words(text), MAX_LABEL_CHARS),
        FontId::proportional(14.0),
        Color32::PLACEHOLDER,
    );
    let rect = Align2::CENTER_CENTER.anchor_size(middle, galley.size());
    painter.rect_filled(rect.expand2(vec2(4.0, 1.0)), 4, theme::INK.gamma_multiply(0.8));
    painter.galley(rect.min, galley, color);
}

/// An arrow toward a point, at its side or else at the edge of `screen`.
pub fn guide(painter: &Painter, screen: Rect, from: Pos2, to: Pos2) {
    const SIZE: f32 = 13.0;
    let (way, gap) = ((to - from).normalized(), from.distance(to));
    if gap > 5.0 * SIZE {
        let middle =
            screen.shrink(2.0 * SIZE).clamp(from + way * (gap - 3.0 * SIZE).min(7.0 * SIZE));
        let corners = [way, way.rot90() * 0.8 - way * 0.7, -way.rot90() * 0.8 - way * 0.7];
        painter.add(Drawn::convex_polygon(
            corners.map(|it| middle + it * SIZE).into(),
            theme::GOLD,
            (2.0, theme::INK),
        ));
    }
}

/// A theatre in big pixels: curtains, a string of lights, and boards from `floor` down.
pub fn backdrop(painter: &Painter, screen: Rect, floor: f32, color: Color32) {
    const PIXEL: f32 = 4.0;
    let shade = |share| color.lerp_to_gamma(theme::INK, share);
    let (wood, mut mesh) = (Color32::from_rgb(0x96, 0x62, 0x3f), Mesh::default());
    let mut block = |x: f32, y: f32, width: f32, height: f32, color| {
        mesh.add_colored_rect(Rect::from_min_size(pos2(x, y), vec2(width, height) * PIXEL), color);
    };
    let (tall, columns) =
        (screen.height() / PIXEL, (0..).map(|it| (it, screen.left() + it as f32 * 12.0 * PIXEL)));
    for (column, x) in columns.take_while(|(_, x)| *x < screen.right()) {
        for (from, width, share) in
            [(0.0, 12.0, 0.6), (2.0, 7.0, 0.54), (4.0, 2.0, 0.48), (11.0, 1.0, 0.68)]
        {
            block(x + from * PIXEL, screen.top(), width, tall, shade(share));
        }
        for (inset, depth) in [(0.0, 3.0), (1.0, 4.0), (3.0, 5.0)] {
            block(x + inset * PIXEL, screen.top(), 12.0 - 2.0 * inset, depth + 1.0, shade(0.78));
        }
        for (inset, depth) in [(0.0, 2.0), (1.0, 3.0), (3.0, 4.0)] {
            block(x + inset * PIXEL, screen.top(), 12.0 - 2.0 * inset, depth + 0.5, shade(0.2));
        }
        block(x + 5.0 * PIXEL, screen.top() + PIXEL, 2.0, 2.0, theme::GOLD);
        for (row, y) in (0..)
            .map(|it| (it, floor + it as f32 * 4.0 * PIXEL))
            .take_while(|(_, y)| *y < screen.bottom())
        {
            block(x, y, 12.0, 4.0, sprite::dark(wood));
            let is_end = (column + row) % 2 == 0;
            block(x, y + 0.5 * PIXEL, if is_end { 11.5 } else { 12.0 }, 3.5, wood);
        }
    }
    painter.add(mesh);
}
