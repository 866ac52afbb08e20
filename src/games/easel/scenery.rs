//! The corner of the plaza where the easel stands: sky, bunting, a hedge and cobbles, and the easel's own wood.

use egui::{Color32, Mesh, Painter, Rect, pos2, vec2};
use hobnob_ui::theme;

use crate::sprite::{dark, light};

/// Points to one of the town's pixels.
const PIXEL: f32 = 3.0;
const SKY: Color32 = Color32::from_rgb(0x8c, 0xc8, 0xe8);
const HEDGE: Color32 = Color32::from_rgb(0x47, 0x92, 0x4e);
const COBBLE: Color32 = Color32::from_rgb(0xc9, 0xbb, 0xa4);
const WOOD: Color32 = Color32::from_rgb(0xb0, 0x78, 0x48);
/// What the easel needs around its paper.
pub const FRAME: f32 = 4.0 * PIXEL;

pub fn plaza(painter: &Painter, screen: Rect) {
    let (mut mesh, size) = (Mesh::default(), screen.size() / PIXEL);
    let mut block = |x: f32, y: f32, width: f32, height: f32, color| {
        let corner = screen.min + vec2(x, y) * PIXEL;
        mesh.add_colored_rect(Rect::from_min_size(corner, vec2(width, height) * PIXEL), color);
    };
    let (hedge, ground) = ((size.y * 0.3).floor(), (size.y * 0.3).floor() + 22.0);
    block(0.0, 0.0, size.x, hedge, SKY);
    block(0.0, hedge, size.x, 22.0, HEDGE);
    block(0.0, ground, size.x, size.y, dark(COBBLE));
    for column in 0..(size.x / 10.0) as usize + 2 {
        let x = column as f32 * 10.0 - 5.0;
        let sag = [0.0, 2.0, 3.0, 3.0, 2.0][column % 5];
        block(x, 5.0 + sag, 10.0, 1.0, theme::INK);
        let flag = [theme::RED, theme::GOLD, theme::GREEN, theme::CREAM][column % 4];
        for row in [0.0, 1.0, 2.0] {
            block(x + 2.0 + row, 6.0 + sag + 2.0 * row, 6.0 - 2.0 * row, 2.0, flag);
        }
        block(x + 1.0, hedge - 1.0 - (column % 3) as f32, 8.0, 4.0, HEDGE);
        block(x + 3.0, hedge + (column * 7 % 13) as f32, 3.0, 1.0, light(HEDGE));
        block(x, ground - 3.0 - (column % 2) as f32, 10.0, 3.0 + (column % 2) as f32, dark(HEDGE));
        for row in 0..((size.y - ground) / 6.0) as usize + 1 {
            let color = if (row * 3 + column * 5) % 7 == 0 { light(COBBLE) } else { COBBLE };
            block(x + (row % 2 * 5) as f32 - 4.0, ground + 1.0 + row as f32 * 6.0, 9.0, 5.0, color);
        }
    }
    painter.with_clip_rect(screen).add(mesh);
}

/// It goes behind the paper, and stands on the bottom of `screen`.
pub fn easel(painter: &Painter, screen: Rect, paper: Rect) {
    let leg = |share: f32| {
        let x = paper.left() + paper.width() * share;
        let foot = (paper.bottom() + 36.0 * PIXEL).min(screen.bottom());
        Rect::from_min_max(pos2(x - 2.0 * PIXEL, paper.top() - FRAME), pos2(x + 2.0 * PIXEL, foot))
    };
    let ledge =
        Rect::from_min_max(paper.left_bottom(), paper.right_bottom() + vec2(0.0, FRAME - PIXEL));
    for part in
        [leg(0.2), leg(0.8), paper.expand(2.0 * PIXEL), ledge.expand2(vec2(FRAME - PIXEL, 0.0))]
    {
        painter.rect_filled(part.expand(PIXEL), 0, dark(dark(WOOD)));
        painter.rect_filled(part, 0, WOOD);
        painter.rect_filled(part.with_max_y(part.top() + PIXEL), 0, light(WOOD));
    }
}
