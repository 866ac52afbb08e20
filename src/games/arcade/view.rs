//! The Arcade's screen: the field, the scores, and the card that offers Play.

use egui::{Key, Label, Rect, RichText, Ui, vec2};
use hobnob_net::{MatchTime, TICK, tr};
use hobnob_ui::{Canvas, is_struck, key_name, theme};

use super::{Controls, FIELD, Intent, Screen, Ship, Snapshot, Status, field};
use crate::games::stage::{self, Stage};
use crate::screen;
use crate::widgets::{main_button, one_row, with_kept};

/// Scores that are listed beside our own.
const LEADERS: usize = 4;
/// The room that a ship's name takes, in the field's pixels.
const NAME_WIDTH: u16 = 36;
/// Nearer to a finger than this, the ship would overshoot and shake.
const NEAR_ENOUGH: f32 = 6.0;

pub(super) fn show(
    ui: &mut Ui,
    arcade: &Snapshot,
    keys_enabled: bool,
    fraction: f32,
) -> Vec<Intent> {
    let mut intents = Vec::new();
    stage::header(ui, |ui| standing(ui, arcade));
    let p = key_name(ui, Key::P);
    let help = [
        (p.as_str(), tr!("play")),
        (tr!("Arrows or mouse"), tr!("move")),
        (tr!("Space or click"), tr!("fire")),
    ];
    stage::footer(ui, &help, |ui| scores(ui, arcade));

    let canvas = Canvas::new(ui, tr!("Arcade field"));
    let mut stage = Stage::new(ui, canvas.rect(), FIELD.into());
    let by_keys = if keys_enabled { hobnob_ui::steering(ui).x as i8 } else { 0 };
    let pointer = pointer(ui, &canvas, by_keys != 0).map(|at| stage.camera().to_world(at).x);
    let is_pressed = canvas.held_pointer().is_some() || canvas.response().clicked();
    // A tap may begin and end within one frame.
    let has_space = ui.input(|input| input.key_down(Key::Space) || input.key_pressed(Key::Space));
    let controls = Controls {
        steer: pointer.and_then(|x| toward(arcade, x)).unwrap_or(by_keys),
        fire: is_pressed || keys_enabled && has_space,
    };
    // Against what the rules hold, not the last frame: a tap then lasts for at least a tick.
    if controls != arcade.controls {
        intents.push(Intent::Hold(controls));
    }
    let now = arcade.now + TICK.mul_f32(fraction.clamp(0.0, 1.0));
    field::sky(&mut stage, if screen::is_calm(ui) { MatchTime::default() } else { now });
    if let Some(board) = &arcade.board {
        field::wave(&mut stage, board, &arcade.scores, now);
    }
    for (at, pilot) in arcade.pilots.iter().enumerate() {
        field::pilot(&mut stage, pilot, now, fraction);
        // Where names would overlap, the ship in front has its own shown.
        let in_front = &arcade.pilots[at + 1..];
        if in_front.iter().all(|over| over.ship.x.abs_diff(pilot.ship.x) >= NAME_WIDTH) {
            let name = RichText::new(pilot.person.you_or_name()).size(11.0);
            let below = [pilot.ship.x.into(), f32::from(Ship::Y) + 9.0];
            stage.label(ui, below, NAME_WIDTH.into(), name.color(pilot.person.color));
        }
    }
    let is_offered = matches!(arcade.screen, Screen::Start | Screen::Over);
    if card(&mut stage, ui, arcade) || is_offered && keys_enabled && is_struck(ui, Key::P) {
        intents.push(Intent::Play);
    }
    intents
}

/// A finger on the field, or a mouse over it that has moved since the keys last steered.
fn pointer(ui: &Ui, canvas: &Canvas, keys_steer: bool) -> Option<egui::Pos2> {
    let has_moved = ui.input(|input| input.pointer.delta() != egui::Vec2::ZERO);
    let mouse_steers = with_kept(ui, "mouse steers", |steers: &mut bool| {
        *steers = (*steers || has_moved) && !keys_steer;
        *steers
    });
    canvas.held_pointer().or(canvas.response().hover_pos().filter(|_| mouse_steers))
}

/// Which way takes our ship to `x`.
fn toward(arcade: &Snapshot, x: f32) -> Option<i8> {
    let ours = arcade.pilots.iter().find(|pilot| pilot.person.is_me)?;
    let gap = x - f32::from(ours.ship.x);
    Some(if gap.abs() < NEAR_ENOUGH { 0 } else { gap.signum() as i8 })
}

fn standing(ui: &mut Ui, arcade: &Snapshot) {
    let Some(board) = &arcade.board else {
        ui.heading(tr!("No game yet"));
        return;
    };
    ui.heading(tr!("Wave {number}", number = board.wave().number));
    let count = board.living().count();
    ui.weak(match stage::is_wide(ui) {
        true => tr!("{count} enemy left" | "{count} enemies left", count),
        false => tr!("{count} left", count),
    });
    let total: u32 = arcade.scores.iter().map(|(_, score)| score.points).sum();
    ui.label(RichText::new(tr!("Score {total}", total)).color(theme::GOLD));
}

/// One row, whatever the crowd, so that the field never changes size.
fn scores(ui: &mut Ui, arcade: &Snapshot) {
    ui.horizontal(|ui| {
        if arcade.scores.is_empty() {
            one_row(ui, RichText::new(tr!("Everyone here plays the same game.")).weak());
        }
        let ranked = arcade.scores.iter().enumerate();
        let listed: Vec<_> =
            ranked.filter(|(rank, (person, _))| *rank < LEADERS || person.is_me).collect();
        let width =
            ui.available_width() / listed.len().max(LEADERS) as f32 - ui.spacing().item_spacing.x;
        for (_, (person, score)) in listed {
            let name = person.you_or_name();
            let text = RichText::new(format!("{} {name}", score.points)).color(person.color);
            let label = ui.allocate_ui(vec2(width, 20.0), |ui| one_row(ui, text));
            label.inner.on_hover_text(tr!("{count} kill" | "{count} kills", count = score.kills));
            ui.add_space((width - label.response.rect.width()).max(0.0));
        }
    });
}

pub(super) fn result(arcade: &Snapshot) -> String {
    let best = arcade.scores.first().map_or(0, |(_, score)| score.points);
    match &arcade.scores[..] {
        _ if best == 0 => tr!("They reached the ground.").into(),
        [(only, _)] if only.is_me => tr!("You scored {best}.", best),
        [_, (_, second), ..] if second.points == best => tr!("A tie, at {best} points!", best),
        [(winner, _), ..] if !winner.is_me => {
            tr!("{name} wins, with {best}!", name = winner.name, best)
        }
        _ => tr!("You win, with {best}!", best),
    }
}

/// What is written over the field. Returns whether Play was clicked.
fn card(stage: &mut Stage, ui: &mut Ui, arcade: &Snapshot) -> bool {
    let middle = FIELD[0] / 2.0;
    let big = |text: &str, color| RichText::new(text).size(28.0).color(color);
    let wave = arcade.board.as_ref().map(|board| (board.wave().number, board.status(arcade.now)));
    let (title, color, line) = match (arcade.screen, wave) {
        (Screen::Flying, Some((number, Status::Coming))) => {
            let text = if number == 1 {
                tr!("Get ready").into()
            } else {
                tr!("Wave {number}: faster!", number)
            };
            stage.label(ui, [middle, 130.0], FIELD[0], big(&text, theme::GOLD));
            if number == 1 && screen::is_for_fingers(ui) {
                let advice = tr!("Hold a finger down to steer and fire");
                stage.label(ui, [middle, 160.0], FIELD[0], advice.into());
            }
            return false;
        }
        (Screen::Flying, _) => return false,
        (Screen::Over, _) => (tr!("Game over"), theme::RED, result(arcade)),
        (_, None | Some((_, Status::Lost))) => {
            ("Moth Patrol", theme::GOLD, tr!("Let none reach the ground.").into())
        }
        (_, Some(_)) => ("Moth Patrol", theme::GOLD, tr!("A game is on. Join in!").into()),
    };
    // Sized in points, as its text is.
    let point = stage.camera().scale().recip();
    let size = vec2(280_f32.min(ui.content_rect().width() - 8.0), 158.0);
    let area = Rect::from_center_size([middle, 128.0].into(), size * point);
    for (rect, fill) in [(area.expand(2.0 * point), color), (area, theme::INK)] {
        stage.fill(rect, fill);
    }
    let down = |points: f32| [middle, area.top() + points * point];
    stage.label(ui, down(30.0), area.width(), big(title, color));
    stage.label(ui, down(62.0), area.width(), RichText::new(line).color(theme::CREAM));
    let best =
        arcade.high_score.as_ref().map_or(tr!("No high score yet").into(), |(points, who)| {
            tr!("High score: {points}, by {name}", points, name = who.name)
        });
    stage.label(ui, down(84.0), area.width(), RichText::new(best).weak());
    let button =
        Rect::from_center_size(stage.camera().to_screen(down(124.0).into()), vec2(130.0, 36.0));
    if arcade.screen == Screen::Launching {
        ui.place(button, Label::new(tr!("Starting...")));
        return false;
    }
    ui.place(button, main_button(RichText::new(tr!("Play")).size(19.0))).clicked()
}
