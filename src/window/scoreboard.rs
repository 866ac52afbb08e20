//! Writes the wins and the high score where the map has a place for them.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, FontId, Painter, Pos2, Rect, pos2, vec2};
use hobnob_net::tr;
use hobnob_ui::{Camera, theme};

use super::art::area;
use crate::games::Scoreboard;
use crate::world::{FixtureKind, Map};

/// The town's board, in the map's pixels: its width, and the face that is written on. Others are to scale.
const BOARD_WIDTH: f32 = 74.0;
const FACE: Rect = Rect::from_min_max(pos2(6.0, 4.0), pos2(68.0, 42.0));
/// On a smaller board nothing could be read, so it is only opened.
const LEAST_BOARD_WIDTH: i32 = 40;
const LINES: usize = 3;

pub fn paint_writing(painter: &Painter, camera: &Camera, map: &Map, board: &Scoreboard) {
    for fixture in map.fixtures() {
        let area = area(fixture.area);
        match (&fixture.kind, &board.high_score) {
            (FixtureKind::Wins, _) if fixture.area.width >= LEAST_BOARD_WIDTH => {
                let face = FACE * (area.width() / BOARD_WIDTH).min(2.0);
                let corner = area.center_top() - pos2(face.center().x, 0.0);
                chalk(painter, camera.rect_to_screen(face.translate(corner)), board);
            }
            (FixtureKind::HighScore, Some((points, who))) => {
                let text = tr!("BEST {points} {name}", points, name = format!("{:.10}", who.name));
                sign(painter, camera, area.center().floor(), &text);
            }
            _ => {}
        }
    }
}

fn sign(painter: &Painter, camera: &Camera, middle: Pos2, text: &str) {
    let galley =
        painter.layout_no_wrap(text.into(), FontId::monospace(7.0 * camera.scale()), theme::GOLD);
    let width = (galley.size().x / camera.scale() / 2.0).ceil() * 2.0 + 6.0;
    let board = Rect::from_center_size(middle, vec2(width, 10.0));
    for (grown, color) in [(1.0, theme::INK), (0.0, theme::CREAM), (-1.0, theme::PANEL)] {
        painter.rect_filled(camera.rect_to_screen(board.expand(grown)), 0, color);
    }
    painter.galley(camera.to_screen(middle) - galley.size() / 2.0, galley, theme::GOLD);
}

fn chalk(painter: &Painter, face: Rect, board: &Scoreboard) {
    let font = FontId::proportional(7.0 * face.height() / FACE.height());
    let row = |number: usize| vec2(0.0, face.height() * number as f32 / (LINES + 1) as f32);
    let write = |number, align: Align2, text: &str, color| {
        painter.text(align.pos_in_rect(&face) + row(number), align, text, font.clone(), color)
    };
    write(0, Align2::CENTER_TOP, tr!("Tonight"), theme::GOLD);
    if board.standings.is_empty() {
        write(2, Align2::CENTER_TOP, tr!("None yet!"), theme::CREAM);
    }
    for (line, number) in board.standings.iter().zip(1..=LINES) {
        let wins = write(number, Align2::RIGHT_TOP, &line.points.to_string(), theme::CREAM);
        let (name, color) = (line.person.name.to_string(), line.person.color.into());
        let mut name = LayoutJob::simple_singleline(name, font.clone(), color);
        name.wrap = TextWrapping::truncate_at_width(face.width() - wins.width() - 4.0);
        painter.galley(face.left_top() + row(number), painter.layout_job(name), theme::CREAM);
    }
}
