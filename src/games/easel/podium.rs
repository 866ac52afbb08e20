//! Before a game and after it: who won, whose words to use, and the button that starts the next.

use egui::{Align2, Context, FontId, Label, Rect, RichText, ScrollArea, Sense, TextEdit, Ui, vec2};
use hobnob_ui::theme;

use super::book::{MAX_PLAYERS, MIN_PLAYERS};
use super::rules::{Intent, Phase};
use super::snapshot::{Score, Snapshot};
use super::words::{self, CHOICES, MAX_LIST_WORDS};
use crate::games::drawing::doodles::DOODLES;
use crate::games::drawing::paper;
use crate::games::drawing::picture::Picture;
use crate::screen;
use crate::sprite::dark;
use crate::widgets::{main_button, with_kept};

const WIDTH: f32 = 420.0;
const CONFETTI: u32 = 40;

/// The text of the player's own list, which the window keeps from one evening to the next.
pub(crate) fn with_own_words<T>(ctx: &Context, act: impl FnOnce(&mut String) -> T) -> T {
    with_kept(ctx, "own words", act)
}

pub fn show(ui: &mut Ui, easel: &Snapshot) -> Option<Intent> {
    let column = ui
        .available_rect_before_wrap()
        .shrink2(vec2((ui.available_width() - WIDTH).max(16.0) / 2.0, 4.0));
    let page = |ui: &mut Ui| {
        ui.add_space((column.height() - 420.0).max(0.0) / 2.0);
        let is_over = easel.phase == Phase::Podium;
        if is_over {
            steps(ui, &easel.scores, (column.height() - 90.0).clamp(80.0, 190.0));
        } else {
            sketch(ui, (column.height() - 220.0).min(210.0));
            ui.label("Each in turn draws a secret word, and the rest type guesses in chat. The sooner you guess it, the more points you get.");
        }
        ui.add_space(6.0);
        let label = RichText::new(if is_over { "Play again" } else { "Start" }).size(20.0);
        let button = main_button(label).min_size(vec2(160.0, 38.0));
        let starts = ui.add_enabled(easel.can_start, button).clicked();
        if !easel.can_start {
            ui.colored_label(theme::GOLD, format!("It takes {MIN_PLAYERS} to {MAX_PLAYERS} players. Call your friends here, or call a bot."));
        }
        let ctx = ui.ctx().clone();
        with_own_words(&ctx, |list| {
            with_kept(&ctx, "use of own words", |usage: &mut Usage| {
                own_words(ui, list, usage);
                starts.then(|| {
                    Intent::Start(if usage.is_used { list.clone() } else { String::new() })
                })
            })
        })
    };
    let scrolled =
        |ui: &mut Ui| ScrollArea::vertical().show(ui, |ui| ui.vertical_centered(page).inner).inner;
    ui.scope_builder(egui::UiBuilder::new().max_rect(column), scrolled).inner
}

/// One of the bots' doodles after another, to show what the game is.
fn sketch(ui: &mut Ui, height: f32) {
    const SECONDS: f64 = 6.0;
    let time = screen::decorative_time(ui) / SECONDS;
    let (_, ops) = &DOODLES[time as usize % DOODLES.len()];
    let share = if screen::is_calm(ui) { 1.0 } else { time.fract() * 1.5 };
    let drawn = (ops.len() as f64 * share) as usize;
    let mut picture = Picture::default();
    ops.iter().take(drawn).for_each(|&op| picture.add(op));
    if height > 60.0 {
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        let mut child = ui.new_child(egui::UiBuilder::new().max_rect(rect));
        paper::show(&mut child, &picture.strokes(), false);
    }
}

#[derive(Clone, Default)]
struct Usage {
    is_used: bool,
    /// The list's words, and whether it is full. Counting thousands of words takes several frames' time.
    counted: Option<(usize, bool)>,
}

fn own_words(ui: &mut Ui, list: &mut String, Usage { is_used, counted }: &mut Usage) {
    ui.checkbox(is_used, "Use my own words");
    if *is_used {
        let edit = TextEdit::multiline(list)
            .hint_text("Type or paste them, with commas or line breaks between");
        let field = ScrollArea::vertical().id_salt("words").max_height(100.0).show(ui, |ui| {
            ui.add(edit.background_color(theme::PANEL).desired_width(f32::INFINITY).desired_rows(3))
                .accessible_name("Own words")
        });
        counted.take_if(|_| field.inner.changed());
        let (count, is_full) = *counted.get_or_insert_with(|| {
            let (before, count) = (list.len(), words::parse(list).len());
            list.truncate(words::fitting(list).len());
            (count, list.len() < before || count == MAX_LIST_WORDS)
        });
        ui.weak(match count {
            count if is_full => format!("The list is full, at {count} words."),
            ..CHOICES => format!("With fewer than {CHOICES}, the usual words are used."),
            count => format!("{count} words"),
        });
    }
}

fn steps(ui: &mut Ui, scores: &[Score], height: f32) {
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let (width, painter) = (area.width() / 3.0, ui.painter_at(area));
    for (score, column) in scores.iter().zip([1.0, 0.0, 2.0]) {
        let place = scores.iter().filter(|other| other.points > score.points).count();
        let top = area.bottom() - (height - 44.0) * (1.0 - 0.25 * place as f32);
        let left = area.left() + column * width;
        let step = Rect::from_x_y_ranges(left..=left + width, top..=area.bottom());
        let color = [theme::GOLD, theme::MUTED, dark(theme::RED)][place];
        painter.rect_filled(step.shrink2(vec2(3.0, 0.0)), 4, color);
        let font = FontId::proportional((step.height() * 0.7).min(40.0));
        painter.text(step.center(), Align2::CENTER_CENTER, place + 1, font, theme::INK);
        for (above, text) in [
            (32.0, RichText::new(&*score.person.name).color(score.person.color)),
            (13.0, RichText::new(score.points.to_string())),
        ] {
            let middle = step.center_top() - vec2(0.0, above);
            let rect = Rect::from_center_size(middle, vec2(width - 4.0, 20.0));
            ui.place(rect, Label::new(text).truncate());
        }
    }
    for piece in (0..CONFETTI).filter(|_| !screen::is_calm(ui)) {
        let scatter = |salt: u32| {
            f64::from((piece + 1).wrapping_mul(salt).wrapping_mul(piece + 7) >> 16) / 65536.0
        };
        let fallen =
            (ui.time() * (0.15 + 0.2 * scatter(0x85eb_ca6b)) + scatter(0x27d4_eb2f)).fract();
        let at = area.lerp_inside(vec2(scatter(0x9e37_79b9) as f32, fallen as f32));
        let color = [theme::RED, theme::GREEN, theme::BLUE, theme::CREAM][piece as usize % 4];
        painter.rect_filled(Rect::from_center_size(at, vec2(4.0, 4.0)), 0, color);
    }
}
