//! What is laid over the town: the easel, the board of wins and the signs.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, Color32, FontId, Grid, Label, Painter, Pos2, Rect, RichText, Ui, pos2, vec2};
use hobnob_ui::{Camera, theme};

use super::dialog;
use crate::session::Honours;
use crate::sprite::{self, Sprite, dark, light};
use crate::world::{Fixture, Map};

const WOOD: Color32 = Color32::from_rgb(0xa8, 0x70, 0x44);
const SLATE: Color32 = Color32::from_rgb(0x2c, 0x48, 0x40);
/// From the board's foot, in the map's pixels.
const FACE: Rect = Rect::from_min_max(pos2(-34.0, -58.0), pos2(34.0, -18.0));
const LINES: usize = 3;

const EASEL: Sprite = &[
    "            kk            ",
    "           kltk           ",
    " kkkkkkkkkkkddkkkkkkkkkkk ",
    " kwwwwwwwwwwwwwwwwwwwwwwk ",
    " kwbbbbbbbbbbbbbbbbbbbbwk ",
    " kwbbbbbbbbbbbbbbgggbbbwk ",
    " kwbbwwwbbbbbbbbgggggbbwk ",
    " kwbwwwwwbbbbbbbgggggbbwk ",
    " kwbbbbbbbbbbbbbbgggbbbwk ",
    " kwbbbbbbrrbbbbbbbbbbbbwk ",
    " kwbbbbbrrrrbbbbbbbbbbbwk ",
    " kwbbbbrrrrrrbbbbbbbbbbwk ",
    " kwbbbrrrrrrrrbbbbwwwwwwk ",
    " kwbbbbwwwwwwbbbwwwwwwwwk ",
    " kweeeewwkkwweeeewwwwwwwk ",
    " kweeeewwkkwweeewwwwwwwwk ",
    " kweeeeeeeeeeeeeeewwwwwwk ",
    " kwwwwwwwwwwwwwwwwwwwwwwk ",
    "kkkkkkkkkkkkkkkkkkkkkkkkkk",
    "kllrrlbblgglllllllllllltdk",
    "kkkkkkkkkkkkkkkkkkkkkkkkkk",
    "     kltk  kddk  ktdk     ",
    "     kltk  kddk  ktdk     ",
    "    kltk   kddk   ktdk    ",
    "    kltkkkkkkkkkkkktdk    ",
    "    kltttttttttttttddk    ",
    "   kltkkkkkkkkkkkkkktdk   ",
    "   kltk    kddk    ktdk   ",
    "   kltk    kkkk    ktdk   ",
    "  kltk              ktdk  ",
    "  kltk              ktdk  ",
    "  kkkk              kkkk  ",
];

/// The blocks of colour that a fixture is made of, from its foot.
pub fn blocks(fixture: Fixture) -> Vec<(Rect, Color32)> {
    let shadow = |width| {
        (Rect::from_center_size(Pos2::ZERO, vec2(width, 4.0)), Color32::from_black_alpha(45))
    };
    match fixture {
        Fixture::Easel => {
            let corner = (sprite::size(EASEL) * vec2(-0.5, -1.0)).to_pos2();
            [shadow(28.0)].into_iter().chain(sprite::runs(EASEL, corner, 1.0, WOOD)).collect()
        }
        Fixture::Board => {
            let posts = [-29.0, 26.0]
                .map(|x| Rect::from_min_max(pos2(x, FACE.bottom()), pos2(x + 3.0, 0.0)));
            let posts = posts
                .into_iter()
                .flat_map(|post| [(post.expand(1.0), theme::INK), (post, dark(WOOD))]);
            let face = [(3.0, theme::INK), (2.0, light(WOOD)), (1.0, WOOD), (0.0, SLATE)]
                .map(|(grown, color)| (FACE.expand(grown), color));
            [shadow(66.0)].into_iter().chain(posts).chain(face).collect()
        }
        Fixture::Seat | Fixture::HighScore => Vec::new(),
    }
}

pub fn paint_writing(painter: &Painter, camera: &Camera, map: &Map, honours: &Honours) {
    for annex in map.annexes {
        annex
            .sign
            .into_iter()
            .for_each(|middle| sign(painter, camera, middle.into(), &annex.name.to_uppercase()));
    }
    for &(fixture, x, y) in map.fixtures {
        let foot = pos2(x as f32, y as f32);
        match (fixture, &honours.high_score) {
            (Fixture::Easel, _) => sign(painter, camera, foot - vec2(0.0, 40.0), "DRAW & GUESS"),
            (Fixture::Board, _) => chalk(painter, camera, FACE.translate(foot.to_vec2()), honours),
            (Fixture::HighScore, Some((points, who))) => {
                sign(painter, camera, foot, &format!("BEST {points} {:.10}", who.name))
            }
            (Fixture::HighScore | Fixture::Seat, _) => {}
        }
    }
}

fn sign(painter: &Painter, camera: &Camera, middle: Pos2, text: &str) {
    let galley =
        painter.layout_no_wrap(text.into(), FontId::monospace(7.0 * camera.scale()), theme::GOLD);
    let board = Rect::from_center_size(
        middle,
        vec2((galley.size().x / camera.scale() / 2.0).ceil() * 2.0 + 6.0, 10.0),
    );
    for (grown, color) in [(1.0, theme::INK), (0.0, theme::CREAM), (-1.0, theme::PANEL)] {
        painter.rect_filled(camera.rect_to_screen(board.expand(grown)), 0, color);
    }
    painter.galley(camera.to_screen(middle) - galley.size() / 2.0, galley, theme::GOLD);
}

fn chalk(painter: &Painter, camera: &Camera, face: Rect, honours: &Honours) {
    let (face, font) = (
        camera.rect_to_screen(face.shrink2(vec2(3.0, 1.0))),
        FontId::proportional(7.0 * camera.scale()),
    );
    let row = |number: usize| vec2(0.0, face.height() * number as f32 / (LINES + 1) as f32);
    painter.text(
        face.center_top(),
        Align2::CENTER_TOP,
        "Tonight's wins",
        font.clone(),
        theme::GOLD,
    );
    if honours.standings.is_empty() {
        painter.text(
            face.center_top() + row(2),
            Align2::CENTER_TOP,
            "None yet!",
            font.clone(),
            theme::CREAM,
        );
    }
    for (line, number) in honours.standings.iter().zip(1..=LINES) {
        let wins = painter.text(
            face.right_top() + row(number),
            Align2::RIGHT_TOP,
            line.total(),
            font.clone(),
            theme::CREAM,
        );
        let mut name = LayoutJob::simple_singleline(
            line.person.name.to_string(),
            font.clone(),
            line.person.color.into(),
        );
        name.wrap = TextWrapping::truncate_at_width(face.width() - wins.width() - 4.0);
        painter.galley(face.left_top() + row(number), painter.layout_job(name), theme::CREAM);
    }
}

/// The whole board. Returns whether it stays open.
pub fn show_board(ui: &Ui, honours: &Honours) -> bool {
    let title =
        |ui: &mut Ui| drop(ui.label(RichText::new("Tonight's wins").heading().color(theme::GOLD)));
    dialog::show(ui, title, |ui| {
        if honours.standings.is_empty() {
            ui.label(
                "Nobody has won yet. Win at the easel, in a duel, in the Arcade or at football.",
            );
        }
        Grid::new("wins").max_col_width(ui.available_width() * 0.42).show(ui, |ui| {
            for line in &honours.standings {
                let games =
                    Vec::from_iter(line.wins.iter().map(|(game, wins)| format!("{game} {wins}")));
                ui.add(
                    Label::new(RichText::new(&*line.person.name).color(line.person.color))
                        .truncate(),
                );
                ui.label(line.total().to_string());
                ui.weak(games.join(", "));
                ui.end_row();
            }
        });
        if let Some((points, who)) = &honours.high_score {
            ui.separator();
            ui.label(format!("Arcade high score: {points}, by {}", who.name));
        }
    })
}
