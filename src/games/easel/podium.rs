//! Before a game and after it: who won, whose words to use, and the button that starts the next.

use egui::{Context, RichText, ScrollArea, Sense, TextEdit, Ui, vec2};
use hobnob_net::tr;
use hobnob_ui::theme;

use super::book::{LAPS, MAX_PLAYERS, MIN_PLAYERS, SECONDS, Settings};
use super::rules::{Intent, Phase};
use super::snapshot::Snapshot;
use super::words::{self, CHOICES, MAX_LIST_WORDS};
use crate::games::drawing::doodles::DOODLES;
use crate::games::drawing::paper;
use crate::games::drawing::picture::Picture;
use crate::widgets::{main_button, with_kept};
use crate::{podium, screen};

const WIDTH: f32 = 420.0;
/// What egui keeps these under.
const USAGE: &str = "use of own words";
const SETTINGS: &str = "easel settings";

/// The text of the player's own list, which the window keeps from one evening to the next.
pub(crate) fn with_own_words<T>(ctx: &Context, act: impl FnOnce(&mut String) -> T) -> T {
    with_kept(ctx, "own words", act)
}

/// What starts a game with the player's own settings and words.
pub(crate) fn start(ctx: &Context) -> [Intent; 2] {
    let is_used = with_kept(ctx, USAGE, |usage: &mut Usage| usage.is_used);
    let own = with_own_words(ctx, |list| is_used.then(|| list.clone()));
    let list = own.filter(|list| words::parse(list).len() >= CHOICES);
    let settings = with_kept(ctx, SETTINGS, |settings: &mut Settings| *settings);
    [Intent::Set(settings), Intent::Start(list.unwrap_or_else(|| words::of_language().into()))]
}

pub(crate) fn settings(ui: &mut Ui) {
    with_kept(&ui.ctx().clone(), SETTINGS, |Settings { laps, seconds }| {
        let mut row = |name: &str, add: &mut dyn FnMut(&mut Ui)| {
            ui.horizontal_wrapped(|ui| {
                (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 7.0);
                ui.weak(name);
                add(ui);
            });
        };
        row(tr!("Rounds"), &mut |ui| {
            ui.selectable_value(laps, None, tr!("Usual"));
            LAPS.for_each(|count| _ = ui.selectable_value(laps, Some(count), count.to_string()));
        });
        row(tr!("Seconds"), &mut |ui| {
            SECONDS.into_iter().for_each(|it| _ = ui.selectable_value(seconds, it, it.to_string()));
        });
    });
}

pub fn show(ui: &mut Ui, easel: &Snapshot) -> Vec<Intent> {
    let column = ui
        .available_rect_before_wrap()
        .shrink2(vec2((ui.available_width() - WIDTH).max(16.0) / 2.0, 4.0));
    let page = |ui: &mut Ui| {
        let is_over = easel.phase == Phase::Podium;
        if is_over {
            let ranked =
                Vec::from_iter(easel.scores.iter().map(|it| (&it.person, it.look, it.points)));
            podium::show(ui, &ranked, (column.height() - 110.0).clamp(100.0, 230.0));
        } else {
            sketch(ui, (column.height() - 320.0).min(210.0));
            ui.label(tr!("Each in turn draws a secret word, and the rest type guesses in chat. The sooner you guess it, the more points you get."));
        }
        ui.add_space(6.0);
        let label =
            RichText::new(if is_over { tr!("Play again") } else { tr!("Start") }).size(20.0);
        let button = main_button(label).min_size(vec2(160.0, 38.0));
        let starts = ui.add_enabled(easel.can_start && easel.may_start, button).clicked();
        if !easel.may_start {
            ui.colored_label(theme::GOLD, tr!("Only an organiser can start a game here."));
            return Vec::new();
        } else if !easel.can_start {
            let (fewest, most) = (MIN_PLAYERS, MAX_PLAYERS);
            ui.colored_label(
                theme::GOLD,
                tr!(
                    "It takes {fewest} to {most} players. Call your friends here, or call a bot.",
                    fewest,
                    most
                ),
            );
        }
        let ctx = ui.ctx().clone();
        with_own_words(&ctx, |list| with_kept(&ctx, USAGE, |usage| own_words(ui, list, usage)));
        settings(ui);
        if starts { start(&ctx).into() } else { Vec::new() }
    };
    let scrolled = |ui: &mut Ui| {
        let card = |ui: &mut Ui| {
            ui.add_space((column.height() - 520.0).max(0.0) / 2.0);
            theme::card().inner_margin(8).show(ui, |ui| ui.vertical_centered(page).inner).inner
        };
        ScrollArea::vertical().show(ui, card).inner
    };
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
    ui.checkbox(is_used, tr!("Use my own words"));
    if *is_used {
        let edit = TextEdit::multiline(list)
            .hint_text(tr!("Type or paste them, with commas or line breaks between"));
        let field = ScrollArea::vertical().id_salt("words").max_height(100.0).show(ui, |ui| {
            ui.add(edit.background_color(theme::PANEL).desired_width(f32::INFINITY).desired_rows(3))
                .accessible_name(tr!("Own words"))
        });
        counted.take_if(|_| field.inner.changed());
        let (count, is_full) = *counted.get_or_insert_with(|| {
            let (before, count) = (list.len(), words::parse(list).len());
            list.truncate(words::fitting(list).len());
            (count, list.len() < before || count == MAX_LIST_WORDS)
        });
        ui.weak(match count {
            count if is_full => tr!("The list is full, at {count} words.", count),
            ..CHOICES => {
                tr!("With fewer than {choices}, the usual words are used.", choices = CHOICES)
            }
            count => tr!("{count} word" | "{count} words", count),
        });
    }
}
