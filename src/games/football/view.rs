//! The pitch, the score and the clock. On an upright screen the pitch stands upright too.

use egui::{Align, Align2, Color32, Event, Key, Label, Layout, Painter, Rect, RichText, Shape};
use egui::{TouchPhase, Ui, Vec2, vec2};
use hobnob_net::text::translate;
use hobnob_net::{Blend, msg, tr};
use hobnob_ui::{Canvas, theme};

use super::ball::{CENTRE, CIRCLE, GOAL_REACH, PITCH, Point, way};
use super::rules::{Footballer, Intent, Run, Snapshot};
use super::score::MATCH;
use crate::games::Person;
use crate::games::stage::{self, Sprite, Stage};
use crate::widgets::main_button;
use crate::world::{Facing, Look};
use crate::{screen, wardrobe};

const TEAMS: [(&str, Color32); 2] = [(msg!("Red"), theme::RED), (msg!("Blue"), theme::BLUE)];
const GRASS: [Color32; 2] =
    [Color32::from_rgb(0x3f, 0x86, 0x48), Color32::from_rgb(0x47, 0x92, 0x4e)];
const VERGE: Color32 = Color32::from_rgb(0x2a, 0x5a, 0x3c);
const CHALK: Color32 = Color32::from_rgb(0xc8, 0xe4, 0xc0);
/// Room around the pitch, for the goals and for heads.
const MARGIN: Point = [14.0, 14.0];
const STRIPES: u8 = 10;
/// Among more, names would hide the ball.
const MAX_NAMED: usize = 12;

const BALL: Sprite = &[" kkkk ", "kwwwwk", "kwkwwk", "kwwwkk", "kwwwwk", " kkkk "];
const BALL_TURNED: Sprite = &[" kkkk ", "kwwkwk", "kwwwwk", "kkwwwk", "kwwkwk", " kkkk "];
/// A figure's pixels are this much smaller than the pitch's.
const FIGURE: f32 = 0.65;
const KICK_BUTTON: Vec2 = vec2(76.0, 56.0);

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

pub(super) fn show(ui: &mut Ui, game: &Snapshot, keys_enabled: bool, fraction: f32) -> Vec<Intent> {
    let mut intents = stage::struck(ui, keys_enabled.then_some((Key::Space, Intent::Kick)));
    stage::header(ui, |ui| standing(ui, game));
    let help = [(tr!("Arrows or mouse"), tr!("run")), (tr!("Space"), tr!("kick"))];
    stage::footer(ui, &help, |ui| intents.extend(advice(ui, game)));
    let canvas = Canvas::new(ui, tr!("Football pitch"));
    let is_upright = canvas.rect().aspect_ratio() < 0.9;
    let size = vec2(PITCH[0] + 2.0 * MARGIN[0], PITCH[1] + 2.0 * MARGIN[1]);
    let size = if is_upright { size.yx() } else { size };
    let mut pitch = Pitch { stage: Stage::new(ui, canvas.rect(), size), is_upright };
    pitch.ground();

    let [x, y] = game.ball_was_at.blend(&game.ball.at, fraction);
    let into_net = game.ball.scored_at.map_or(0.0, |_| 5_f32.copysign(x - CENTRE[0]));
    let ball = pitch.on_stage([x + into_net, y]);
    let is_turned = ((ball[0] + ball[1]) / 5.0) as i32 % 2 == 0;
    pitch.stage.sprite(if is_turned { BALL_TURNED } else { BALL }, ball, 1.0, theme::CREAM);
    let mut footballers = Vec::from_iter(&game.footballers);
    footballers.sort_by(|a, b| pitch.on_stage(a.3.0)[1].total_cmp(&pitch.on_stage(b.3.0)[1]));
    footballers
        .into_iter()
        .for_each(|it| footballer(ui, &pitch, canvas.painter(), it, (game, fraction)));
    banner(ui, canvas.rect(), game);

    let keys = if keys_enabled { hobnob_ui::steering(ui) } else { Vec2::ZERO };
    intents.push(Intent::Run(match canvas.held_pointer().filter(|_| keys == Vec2::ZERO) {
        Some(finger) => {
            let [x, y] = pitch.turned(pitch.stage.camera().to_world(finger).into());
            Run::Toward([x - MARGIN[0], y - MARGIN[1]])
        }
        None => Run::Along(pitch.turned(keys.into())),
    }));
    intents.extend(kick_button(ui, canvas.rect()).then_some(Intent::Kick));
    intents
}

/// In the player's own look, on a ring of its team's colour.
fn footballer(
    ui: &mut Ui,
    pitch: &Pitch,
    painter: &Painter,
    (person, look, was, Footballer(at, team)): &(Person, Look, Point, Footballer),
    (game, fraction): (&Snapshot, f32),
) {
    let (camera, color) = (pitch.stage.camera(), TEAMS[usize::from(*team)].1);
    let [x, y] = pitch.on_stage(was.blend(at, fraction));
    let feet = camera.to_screen([x, y + 2.0].into());
    let scale =
        (camera.scale() * FIGURE * ui.pixels_per_point()).round().max(1.0) / ui.pixels_per_point();
    painter.add(Shape::ellipse_filled(feet, vec2(10.0, 5.0) * scale, color));
    let facing = Facing::towards(pitch.turned(way(*was, *at)));
    let frame = Look::frame(facing.unwrap_or(Facing::Down), facing.is_some(), game.now.as_millis());
    wardrobe::paint(painter, *look, frame, feet, scale, Color32::WHITE);
    let name = RichText::new(person.you_or_name()).size(12.0).color(theme::INK);
    let name = name.background_color(if person.is_me { theme::GOLD } else { color });
    if person.is_me || game.footballers.len() <= MAX_NAMED {
        let above = (Look::SPRITE.height as f32 * scale + 4.0) / camera.scale();
        pitch.stage.label(ui, [x, y - above], 60.0, name);
    }
}

/// A second finger can press it while the first runs, which egui's own buttons would not notice.
fn kick_button(ui: &mut Ui, over: Rect) -> bool {
    let rect = Align2::RIGHT_BOTTOM.anchor_size(over.right_bottom() - vec2(8.0, 8.0), KICK_BUTTON);
    let is_touch = |event: &Event| matches!(event, Event::Touch { phase: TouchPhase::Start, pos, .. } if rect.contains(*pos));
    let button = ui.place(rect, main_button(RichText::new(tr!("Kick")).size(18.0)));
    button.is_pointer_button_down_on()
        || button.clicked()
        || ui.input(|it| it.events.iter().any(is_touch))
}

fn standing(ui: &mut Ui, game: &Snapshot) {
    for ((name, color), goals) in TEAMS.into_iter().zip(game.score.goals) {
        ui.label(RichText::new(format!("{} {goals}", translate(name))).heading().color(color));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| match game.score.fixture {
        Some((_, ends)) => {
            let seconds = (ends - game.now).min(MATCH).as_millis().div_ceil(1000);
            ui.heading(format!("{}:{:02}", seconds / 60, seconds % 60))
        }
        None => ui.weak(tr!("Practice")),
    });
}

fn advice(ui: &mut Ui, game: &Snapshot) -> Option<Intent> {
    let Some(&(.., Footballer(_, team))) = game.footballers.last().filter(|it| it.0.is_me) else {
        ui.weak(tr!("Finding you a team..."));
        return None;
    };
    let (aim, swap) = match team {
        false => (tr!("You are Red. Score in the blue goal."), tr!("Play for Blue")),
        true => (tr!("You are Blue. Score in the red goal."), tr!("Play for Red")),
    };
    let how = if screen::is_for_fingers(ui) { tr!("Hold a finger down to run.") } else { "" };
    ui.label(RichText::new(format!("{aim} {how}")).color(TEAMS[usize::from(team)].1));
    if game.score.fixture.is_some() {
        return None;
    }
    let buttons = ui.horizontal_wrapped(|ui| {
        let can_start = game.may_start && game.score.can_start();
        let starts = ui.add_enabled(can_start, main_button(tr!("Start the match"))).clicked();
        ui.button(swap).clicked().then_some(Intent::Join(!team)).or(starts.then_some(Intent::Start))
    });
    buttons.inner
}

fn banner(ui: &mut Ui, over: Rect, game: &Snapshot) {
    let [red, blue] = game.score.goals;
    let (text, color) = if game.score.is_in_play(game.now) {
        return;
    } else if !game.score.is_over(game.now) {
        let seconds = (game.score.kick_off - game.now).as_millis().div_ceil(1000);
        match [red, blue] {
            [0, 0] => (tr!("Kick-off in {seconds}", seconds), theme::GOLD),
            _ => (tr!("Goal! Next in {seconds}", seconds), theme::GOLD),
        }
    } else if !game.score.has_result() {
        (tr!("Full time").to_owned(), theme::GOLD)
    } else if red == blue {
        (tr!("A draw!").to_owned(), theme::GOLD)
    } else {
        let (name, color) = TEAMS[usize::from(blue > red)];
        (tr!("{name} wins!", name = translate(name)), color)
    };
    let rect = Rect::from_center_size(over.lerp_inside(vec2(0.5, 0.2)), vec2(280.0, 44.0));
    ui.painter().rect_filled(rect, 0, theme::INK.gamma_multiply(0.85));
    ui.place(rect, Label::new(RichText::new(text).size(24.0).color(color)).truncate());
}
