//! Small pictures that are written as rows of letters.

use egui::{Color32, Mesh, Painter, Pos2, Rect, Vec2, vec2};
use hobnob_ui::theme;

/// Rows of letters, each a colour of [`ink`]. A space is clear.
pub type Sprite = &'static [&'static str];

/// `t` is the tint, `l` a lighter one and `d` a darker one. The rest are fixed.
fn ink(letter: u8, tint: Color32) -> Option<Color32> {
    Some(match letter {
        b't' => tint,
        b'l' => light(tint),
        b'd' => dark(tint),
        b'k' => theme::INK,
        b'w' => theme::CREAM,
        b'm' => theme::MUTED,
        b'g' => theme::GOLD,
        b'r' => theme::RED,
        b'b' => theme::BLUE,
        b'e' => theme::GREEN,
        b'o' => Color32::from_rgb(0xf0, 0x98, 0x38),
        b'n' => Color32::from_rgb(0x96, 0x62, 0x3f),
        _ => return None,
    })
}

pub fn light(color: Color32) -> Color32 {
    color.lerp_to_gamma(theme::CREAM, 0.5)
}

pub fn dark(color: Color32) -> Color32 {
    color.lerp_to_gamma(theme::INK, 0.35)
}

pub fn size(sprite: &[&str]) -> Vec2 {
    vec2(sprite.iter().map(|row| row.len()).max().unwrap_or(0) as f32, sprite.len() as f32)
}

/// Each run of one colour, with the top left corner here and each pixel `side` across.
pub fn runs<'a>(
    sprite: &'a [&'a str],
    corner: Pos2,
    side: f32,
    tint: Color32,
) -> impl Iterator<Item = (Rect, Color32)> {
    sprite.iter().enumerate().flat_map(move |(y, row)| {
        let mut x = 0.0;
        row.as_bytes().chunk_by(|a, b| a == b).filter_map(move |run| {
            let start = corner + vec2(x, y as f32) * side;
            let rect = Rect::from_min_size(start, vec2(run.len() as f32, 1.0) * side);
            x += run.len() as f32;
            Some((rect, ink(run[0], tint)?))
        })
    })
}

pub fn paint(painter: &Painter, sprite: &[&str], middle: Pos2, side: f32, tint: Color32) {
    let mut mesh = Mesh::default();
    for (rect, color) in runs(sprite, (middle - size(sprite) * side / 2.0).round(), side, tint) {
        mesh.add_colored_rect(rect, color);
    }
    painter.add(mesh);
}
