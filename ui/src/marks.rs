//! What tells players apart on a canvas: a colour, a name tag, a crown and a speech bubble.

use egui::ecolor::HsvaGamma;
use egui::text::LayoutJob;
use egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, vec2};
use hobnob_net::PlayerId;

use crate::theme;

/// The crown, a row of pixels to a number.
const CROWN: [u16; 6] =
    [0b0_0001_0000, 0b1_0011_1001, 0b1_1011_1011, 0b1_1111_1111, 0b0_1111_1110, 0b0_1111_1110];
const CROWN_WIDTH: u8 = 9;

/// A bubble wraps at this width in points, so that it hides little of the scene.
const BUBBLE_WIDTH: f32 = 190.0;
/// What does not fit in this many rows is left to the chat log.
const BUBBLE_ROWS: usize = 4;
/// How many others a bubble may be lifted over. Any higher, and nobody could tell whose it is.
const BUBBLE_LIFTS: usize = 2;

/// How many rows up a name tag may go to find room, and how many tags look for any.
const TAG_LIFTS: u8 = 12;
const MAX_MOVED_TAGS: usize = 24;

/// A colour from the player's ID: the same on every screen, and light enough to read on a dark
/// ground. Two may be alike; to rule that out, have each [claim](hobnob_net::Room::claim) one.
pub fn player_color(id: PlayerId) -> Color32 {
    // Not the first bytes: the VIP's are always low.
    let [.., hue, saturation] = id.to_bytes();
    let share = |byte: u8| f32::from(byte) / 256.0;
    let vivid = HsvaGamma { h: share(hue), s: 0.72 + 0.16 * share(saturation), v: 1.0, a: 1.0 };
    let color = Color32::from(vivid);
    // Blues and reds look darker than the other hues.
    color.lerp_to_gamma(Color32::WHITE, (0.75 - color.intensity()).max(0.0))
}

/// Paints the VIP's crown in the middle of `rect`.
pub fn paint_crown(painter: &Painter, rect: Rect) {
    let cells = vec2(CROWN_WIDTH.into(), CROWN.len() as f32);
    let camera = crate::Camera::fit(rect, cells, painter.pixels_per_point());
    let mut mesh = Mesh::default();
    for (outline, color) in [(1.0, theme::INK), (0.0, theme::GOLD)] {
        for (y, row) in CROWN.into_iter().enumerate() {
            for x in (0..CROWN_WIDTH).filter(|x| row >> x & 1 == 1) {
                let cell = Rect::from_min_size(Pos2::new(x.into(), y as f32), vec2(1.0, 1.0));
                mesh.add_colored_rect(camera.rect_to_screen(cell).expand(outline), color);
            }
        }
    }
    painter.add(mesh);
}

/// A player's name, to paint over its head.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct NameTag<'a> {
    name: &'a str,
    color: Color32,
    is_ours: bool,
    is_crowned: bool,
    is_faded: bool,
}

impl<'a> NameTag<'a> {
    /// The name in this colour, on a dark ground.
    pub fn new(name: &'a str, color: Color32) -> Self {
        Self { name, color, is_ours: false, is_crowned: false, is_faded: false }
    }

    /// Marks the tag as our own: it is filled with its colour, and points at us.
    pub fn ours(self, is_ours: bool) -> Self {
        Self { is_ours, ..self }
    }

    /// Puts the VIP's crown on it.
    pub fn crowned(self, is_crowned: bool) -> Self {
        Self { is_crowned, ..self }
    }

    /// Dims it, for a player that has gone silent.
    pub fn faded(self, is_faded: bool) -> Self {
        Self { is_faded, ..self }
    }

    /// Paints it above `anchor`, and returns its top, where a bubble can go.
    pub fn paint(self, painter: &Painter, anchor: Pos2) -> Pos2 {
        self.paint_clear_of(painter, anchor, &[], &mut Vec::new()).center_top()
    }

    /// Paints it at the nearest spot that is not `taken`, and returns all that it covers.
    fn paint_clear_of(
        self,
        painter: &Painter,
        anchor: Pos2,
        taken: &[Rect],
        lines: &mut Vec<Shape>,
    ) -> Rect {
        let opacity = if self.is_faded { theme::FADED } else { 1.0 };
        let (text, ground) = match self.is_ours {
            true => (theme::INK, self.color),
            false => (self.color, theme::INK.gamma_multiply(0.82)),
        };
        let (text, ground) = (text.gamma_multiply(opacity), ground.gamma_multiply(opacity));
        // egui keeps the layout from frame to frame, so a crowd's names are shaped only once.
        let galley = painter.layout_no_wrap(self.name.into(), FontId::proportional(13.0), text);
        let padding = vec2(5.0, 1.0);
        let size = galley.size() + 2.0 * padding;
        let home = Align2::CENTER_BOTTOM.anchor_size(anchor - vec2(0.0, 5.0), size);
        let crown_height = if self.is_crowned { 14.0 } else { 0.0 };
        let with_crown = |rect: Rect| rect.with_min_y(rect.top() - crown_height);
        let is_free = |spot: &Rect| !taken.iter().any(|other| other.intersects(with_crown(*spot)));
        let spots = (0..TAG_LIFTS).flat_map(|row| {
            (-4..=4_i8).map(move |aside| {
                home.translate(vec2(f32::from(aside) * 14.0, -f32::from(row) * (size.y + 2.0)))
            })
        });
        let nearest = || {
            spots.filter(is_free).min_by_key(|spot| spot.center().distance_sq(home.center()) as u32)
        };
        let rect = if is_free(&home) { home } else { nearest().unwrap_or(home) };
        if rect != home {
            lines.push(Shape::line_segment([rect.center_bottom(), anchor], (1.5, ground)));
        }
        painter.rect_filled(rect, 4, ground);
        if self.is_ours {
            painter.rect_stroke(rect, 4, (1.0, theme::INK), StrokeKind::Outside);
            painter.add(pointer(rect.center_bottom(), ground));
        }
        painter.galley(rect.min + padding, galley, text);
        if self.is_crowned {
            paint_crown(
                painter,
                Align2::CENTER_BOTTOM.anchor_size(rect.center_top(), vec2(19.0, crown_height)),
            );
        }
        with_crown(rect)
    }
}

/// Paints tags above their anchors, and returns the top of each. One that would hide an earlier one moves
/// aside or up, with a line to its player, so give them in an order that lasts. After 24 they no longer move.
pub fn paint_name_tags<'a>(
    painter: &Painter,
    tags: impl IntoIterator<Item = (Pos2, NameTag<'a>)>,
) -> Vec<Pos2> {
    let (mut painted, mut lines, beneath) = (Vec::new(), Vec::new(), painter.add(Shape::Noop));
    for (anchor, tag) in tags {
        let taken = if painted.len() < MAX_MOVED_TAGS { &painted[..] } else { &[] };
        painted.push(tag.paint_clear_of(painter, anchor, taken, &mut lines));
    }
    painter.set(beneath, lines);
    painted.iter().map(Rect::center_top).collect()
}

/// Paints speech bubbles, each pointing down at its anchor. They stay within the painter's area, and
/// where there is room a later one goes above an earlier one that it would hide.
pub fn paint_bubbles<'a>(painter: &Painter, bubbles: impl IntoIterator<Item = (Pos2, &'a str)>) {
    let (padding, gap) = (vec2(8.0, 5.0), 8.0);
    let area = painter.clip_rect().shrink(2.0);
    let mut painted: Vec<Rect> = Vec::new();
    for (anchor, text) in bubbles {
        let font = FontId::proportional(14.0);
        let mut job = LayoutJob::simple(text.into(), font, theme::INK, BUBBLE_WIDTH);
        job.wrap.max_rows = BUBBLE_ROWS;
        let galley = painter.layout_job(job);
        let size = galley.size() + 2.0 * padding;
        let above = |y: f32| {
            let corner = Pos2::new(anchor.x - size.x / 2.0, y - gap - size.y);
            Rect::from_min_size(corner.min(area.max - size).max(area.min), size)
        };
        let mut rect = above(anchor.y);
        for _ in 0..BUBBLE_LIFTS {
            if let Some(hidden) = painted.iter().find(|other| other.intersects(rect)) {
                rect = above(hidden.top());
            }
        }
        painter.rect(rect, 7, theme::CREAM, (1.5, theme::INK), StrokeKind::Outside);
        if rect.x_range().shrink(padding.x).contains(anchor.x) {
            painter.add(pointer(Pos2::new(anchor.x, rect.bottom()), theme::CREAM));
        }
        painter.galley(rect.min + padding, galley, theme::INK);
        painted.push(rect);
    }
}

/// A small triangle that hangs from `top`.
fn pointer(top: Pos2, color: Color32) -> Shape {
    let corners = [vec2(-6.0, -1.0), vec2(6.0, -1.0), vec2(0.0, 6.0)];
    Shape::convex_polygon(corners.map(|corner| top + corner).into(), color, Stroke::NONE)
}
