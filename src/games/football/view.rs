//! The pitch, the score and the clock. On an upright screen the pitch stands upright too.

use egui::{Align, Color32, Layout, Rect, RichText, Ui, vec2};
use hobnob_net::Blend;
use hobnob_ui::{Canvas, theme};

use super::ball::{CENTRE, CIRCLE, GOAL_REACH, PITCH, Point};
use super::rules::{Footballer, Run, Snapshot};
use super::score::MATCH;
use crate::games::stage::{self, Sprite, Stage};
use crate::screen;

const TEAMS: [(&str, Color32); 2] = [("Red", theme::RED), ("Blue", theme::BLUE)];
const GRASS: [Color32; 2] =
    [Color32::from_rgb(0x3f, 0x86, 0x48), Color32::from_rgb(0x47, 0x92, 0x4e)];
const VERGE: Color32 = Color32::from_rgb(0x2a, 0x5a, 0x3c);
const CHALK: Color32 = Color32::from_rgb(0xc8, 0xe4, 0xc0);
/// Room around the pitch, for the goals and for heads.
const MARGIN: Point = [14.0, 14.0];
const STRIPES: u8 = 10;
const STRIDE_MILLIS: u64 = 130;

const BALL: Sprite = &[" kkkk ", "kwwwwk", "kwkwwk", "kwwwkk", "kwwwwk", " kkkk "];
const BALL_TURNED: Sprite = &[" kkkk ", "kwwkwk", "kwwwwk", "kkwwwk", "kwwkwk", " kkkk "];
/// The head is the player's own colour, and the shirt the team's.
const HEAD: Sprite = &[" kkkkk ", "kttttlk", "ktttttk", "kwkwkwk", "kwwwwwk", " kkkkk "];
const BODIES: [Sprite; 3] = [
    &[" ktttttk ", "kwtlttdwk", " ktttddk ", " kwwwwwk ", " ktk ktk ", " kkk kkk "],
    &[" ktttttk ", "kwtlttdk ", " ktttddwk", " kwwwwwk ", " ktk kkk ", " kkk     "],
    &[" ktttttk ", " ktlttdwk", "kwtttddk ", " kwwwwwk ", " kkk ktk ", "     kkk "],
];

/// Draws in the pitch's own coordinates.
struct Pitch {
    stage: Stage,
    is_upright: bool,
}

impl Pitch {
    /// Its own inverse.
    fn turned(&self, [x, y]: Point) -> Point {
        if self.is_upright { [y, x] } else { [x, y] }
    }

    fn on_stage(&self, [x, y]: Point) -> Point {
        self.turned([x + MARGIN[0], y + MARGIN[1]])
    }

    fn block(&mut self, corner: Point, size: Point, color: Color32) {
        self.stage.block(self.on_stage(corner), self.turned(size), color);
    }

    fn outline(&mut self, [x, y]: Point, [width, height]: Point, color: Color32) {
        for (corner, size) in [
            ([x, y], [width + 1.0, 1.0]),
            ([x, y + height], [width + 1.0, 1.0]),
            ([x, y], [1.0, height]),
            ([x + width, y], [1.0, height]),
        ] {
            self.block(corner, size, color);
        }
    }

    fn ground(&mut self) {
        self.stage.fill(self.stage.camera().visible().expand(1.0), VERGE);
        let width = PITCH[0] / f32::from(STRIPES);
        for stripe in 0..STRIPES {
            let grass = GRASS[usize::from(stripe % 2)];
            self.block([f32::from(stripe) * width, 0.0], [width, PITCH[1]], grass);
        }
        self.outline([0.0; 2], PITCH, CHALK);
        self.block([CENTRE[0], 0.0], [1.0, PITCH[1]], CHALK);
        for degrees in (0..360_u16).step_by(2) {
            let (sin, cos) = f32::from(degrees).to_radians().sin_cos();
            let spot = [CENTRE[0] + (CIRCLE * cos).round(), CENTRE[1] + (CIRCLE * sin).round()];
            self.block(spot, [1.0; 2], CHALK);
        }
        for ((_, color), [area, goal]) in
            TEAMS.into_iter().zip([[0.0, -10.0], [PITCH[0] - 32.0, PITCH[0]]])
        {
            self.outline([area, CENTRE[1] - 42.0], [32.0, 84.0], CHALK);
            let (corner, size) = ([goal, CENTRE[1] - GOAL_REACH], [10.0, GOAL_REACH * 2.0]);
            self.block(corner, size, stage::dark(color));
            for row in (0..48_u8).step_by(4) {
                self.block([goal, corner[1] + f32::from(row)], [10.0, 1.0], color);
            }
            self.outline(corner, size, theme::CREAM);
        }
    }
}

pub(super) fn show(ui: &mut Ui, game: &Snapshot, keys_enabled: bool, fraction: f32) -> Run {
    stage::header(ui, |ui| standing(ui, game));
    stage::footer(ui, &[("Arrows or mouse", "run")], |ui| advice(ui, game));
    let canvas = Canvas::new(ui, "Football pitch");
    let is_upright = canvas.rect().aspect_ratio() < 0.9;
    let size = vec2(PITCH[0] + 2.0 * MARGIN[0], PITCH[1] + 2.0 * MARGIN[1]);
    let size = if is_upright { size.yx() } else { size };
    let mut pitch = Pitch { stage: Stage::new(ui, canvas.rect(), size), is_upright };
    pitch.ground();

    let millis = game.now.as_millis();
    let mut footballers = Vec::new();
    for (person, was, Footballer(at, team)) in &game.footballers {
        let place = pitch.on_stage(was.blend(at, fraction));
        footballers.push((place, person, was != at, TEAMS[usize::from(*team)].1));
    }
    footballers.sort_by(|a, b| a.0[1].total_cmp(&b.0[1]));
    for ([x, y], person, is_running, color) in footballers {
        let body =
            if is_running { BODIES[1 + (millis / STRIDE_MILLIS % 2) as usize] } else { BODIES[0] };
        pitch.stage.block([x - 4.0, y + 2.0], [8.0, 2.0], Color32::from_black_alpha(60));
        pitch.stage.sprite(body, [x, y], 1.0, color);
        pitch.stage.sprite(HEAD, [x, y - 6.0], 1.0, person.color.into());
        let (name, ink) =
            (person.you_or_name(), if person.is_me { theme::GOLD } else { theme::CREAM });
        let above = 9.0 + 8.0 / pitch.stage.camera().scale();
        pitch.stage.label(ui, [x, y - above], 60.0, RichText::new(name).size(12.0).color(ink));
    }
    let [x, y] = game.ball_was_at.blend(&game.ball.at, fraction);
    let into_net = game.ball.scored_at.map_or(0.0, |_| 5_f32.copysign(x - CENTRE[0]));
    let ball = pitch.on_stage([x + into_net, y]);
    let is_turned = ((ball[0] + ball[1]) / 5.0) as i32 % 2 == 0;
    pitch.stage.sprite(if is_turned { BALL_TURNED } else { BALL }, ball, 1.0, theme::CREAM);
    banner(&mut pitch.stage, ui, game, [size.x / 2.0, size.y * 0.2]);

    let keys = if keys_enabled { hobnob_ui::steering(ui) } else { egui::Vec2::ZERO };
    match canvas.held_pointer().filter(|_| keys == egui::Vec2::ZERO) {
        Some(finger) => {
            let [x, y] = pitch.turned(pitch.stage.camera().to_world(finger).into());
            Run::Toward([x - MARGIN[0], y - MARGIN[1]])
        }
        None => Run::Along(pitch.turned(keys.into())),
    }
}

fn standing(ui: &mut Ui, game: &Snapshot) {
    for ((name, color), goals) in TEAMS.into_iter().zip(game.score.goals) {
        ui.label(RichText::new(format!("{name} {goals}")).heading().color(color));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| match game.score.fixture {
        Some((_, ends)) => {
            let seconds = (ends - game.now).min(MATCH).as_millis().div_ceil(1000);
            ui.heading(format!("{}:{:02}", seconds / 60, seconds % 60))
        }
        None if ui.available_width() >= 210.0 => ui.weak("Practice, until a friend comes"),
        None => ui.weak("Practice"),
    });
}

fn advice(ui: &mut Ui, game: &Snapshot) {
    let Some((_, _, Footballer(_, team))) = game.footballers.last().filter(|it| it.0.is_me) else {
        ui.weak("Finding you a team...");
        return;
    };
    let [(ours, color), (theirs, _)] = [*team, !team].map(|team| TEAMS[usize::from(team)]);
    let how =
        if screen::is_for_fingers(ui) { "Hold a finger down to run" } else { "Run into the ball" };
    let text = format!("You are {ours}. {how}, and score in the {} goal.", theirs.to_lowercase());
    ui.label(RichText::new(text).color(color));
}

fn banner(stage: &mut Stage, ui: &mut Ui, game: &Snapshot, middle: Point) {
    let [red, blue] = game.score.goals;
    let (text, color) = if game.score.is_in_play(game.now) {
        return;
    } else if !game.score.is_over(game.now) {
        let seconds = (game.score.kick_off - game.now).as_millis().div_ceil(1000);
        let news = if [red, blue] == [0, 0] { "Kick-off in" } else { "Goal! Next in" };
        (format!("{news} {seconds}"), theme::GOLD)
    } else if !game.score.has_result() {
        ("Full time".to_owned(), theme::GOLD)
    } else if red == blue {
        ("A draw!".to_owned(), theme::GOLD)
    } else {
        let (name, color) = TEAMS[usize::from(blue > red)];
        (format!("{name} wins!"), color)
    };
    let size = vec2(210.0, 44.0) / stage.camera().scale();
    stage.fill(Rect::from_center_size(middle.into(), size), theme::INK.gamma_multiply(0.85));
    stage.label(ui, middle, size.x, RichText::new(text).size(24.0).color(color));
}
