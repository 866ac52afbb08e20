//! The easel's screen: the word and the timer above the paper, and the pens and scores around it.

use egui::{Align, Button, FontId, Frame, Label, Layout, Panel, Rect, RichText, Ui, vec2};
use hobnob_net::tr;
use hobnob_ui::theme;

use super::rules::{Intent, Phase};
use super::snapshot::{List, Score, Snapshot};
use super::words::{BLANK, is_letter, signs};
use super::{podium, scenery};
use crate::games::drawing::paper;
use crate::games::stage;
use crate::screen;
use crate::widgets::{aside, one_row};

/// The timer turns red for this many seconds.
const HURRY: u64 = 10;
/// Beside the paper: four pens to a row.
const SIDE_WIDTH: f32 = 150.0;

pub(super) fn show(ui: &mut Ui, easel: &Snapshot, keys_enabled: bool) -> Vec<Intent> {
    let is_ours = easel.drawer.as_ref().is_some_and(|drawer| drawer.is_me);
    let can_draw = is_ours && easel.phase == Phase::Drawing;
    let mut intents = Vec::new();
    stage::header(ui, |ui| header(ui, easel, is_ours));

    let is_flat = ui.available_size().x > 1.55 * ui.available_size().y;
    let side = if is_flat {
        Panel::right("easel side").exact_size(SIDE_WIDTH)
    } else {
        Panel::bottom("easel foot")
    };
    let side = side.resizable(false).frame(Frame::new().inner_margin(8));
    side.show_separator_line(false).show(ui, |ui| {
        if can_draw {
            let op = ui.horizontal_wrapped(|ui| paper::tools(ui, keys_enabled)).inner;
            intents.extend(op.map(Intent::Draw));
        }
        // On a phone the paper needs the room more.
        if !(can_draw && screen::is_small(ui)) {
            ui.horizontal_wrapped(|ui| easel.scores.iter().for_each(|it| score(ui, easel, it)));
        }
        if let Some(list) = &easel.list {
            ui.label(aside(name_of(list)));
        }
    });

    let space = ui.available_rect_before_wrap();
    scenery::plaza(ui.painter(), space);
    if matches!(easel.phase, Phase::Gathering | Phase::Podium) {
        return podium::show(ui, easel);
    }
    // On a phone the paper needs all the room.
    let room = space.shrink(if screen::is_small(ui) { 4.0 } else { 3.0 * scenery::FRAME });
    scenery::easel(&ui.painter_at(space), space, paper::place_in(room));
    let on_easel = |ui: &mut Ui| paper::show(ui, &easel.strokes, can_draw);
    let (rect, ops) = ui.scope_builder(egui::UiBuilder::new().max_rect(room), on_easel).inner;
    intents.extend(ops.into_iter().map(Intent::Draw));
    if let Some(news) = news(easel, is_ours) {
        banner(ui, rect, &news);
    }
    if easel.phase == Phase::Choosing && is_ours {
        intents.extend(choices(ui, rect, &easel.choices));
    }
    intents
}

/// What is written across the top of the paper.
fn news(easel: &Snapshot, is_ours: bool) -> Option<String> {
    let drawer = easel.drawer.as_ref().map_or("", |drawer| &drawer.name);
    Some(match easel.phase {
        Phase::Choosing if is_ours => tr!("Your turn! Choose a word").into(),
        Phase::Choosing => tr!("{drawer} is choosing a word…", drawer),
        Phase::Between if easel.head_count < 2 => tr!("Waiting for the others to come back").into(),
        Phase::Between if easel.is_revealed => tr!("It was “{word}”", word = easel.word),
        Phase::Between if easel.drawer.is_some() => tr!("{drawer} does not draw this time", drawer),
        Phase::Between => tr!("Get ready!").into(),
        Phase::Drawing | Phase::Gathering | Phase::Podium => return None,
    })
}

fn name_of(list: &List) -> String {
    match list {
        List::BuiltIn => tr!("Words: the usual ones").into(),
        List::Own(owner, Some(count)) => {
            tr!("Words: {name}'s list of {count}", name = owner.name, count)
        }
        List::Own(owner, None) => tr!("Words: waiting for {name}'s list", name = owner.name),
    }
}

/// Text of this size, or as much smaller as it takes to fit a width.
fn fitted(ui: &Ui, text: &str, size: f32, width: f32) -> RichText {
    const SMALLEST: f32 = 12.0;
    let needed =
        ui.painter().layout_no_wrap(text.into(), FontId::proportional(size), theme::CREAM).size().x;
    RichText::new(text).size((size * width / needed).floor().clamp(SMALLEST, size))
}

fn header(ui: &mut Ui, easel: &Snapshot, is_ours: bool) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let seconds = easel.time_left.as_millis().div_ceil(1000) as u64;
        match easel.phase {
            Phase::Choosing | Phase::Drawing => {
                let color = if seconds <= HURRY { theme::RED } else { theme::CREAM };
                one_row(ui, RichText::new(format!("{seconds} s")).heading().color(color))
            }
            _ => ui.weak(tr!("{head_count} here", head_count = easel.head_count)),
        };
        if stage::is_wide(ui) && !matches!(easel.phase, Phase::Gathering | Phase::Podium) {
            ui.weak(tr!("Round {lap} of {laps}", lap = easel.lap[0], laps = easel.lap[1]));
        }
        let (text, color) = match easel.phase {
            Phase::Podium => (winners(&easel.scores), theme::GOLD),
            Phase::Drawing if is_ours => (tr!("Draw: {word}", word = easel.word), theme::GOLD),
            Phase::Drawing => guessing(easel, stage::is_wide(ui)),
            _ => (tr!("Draw and guess").into(), theme::GOLD),
        };
        let size = egui::TextStyle::Heading.resolve(ui.style()).size;
        let text = fitted(ui, &text, size, ui.available_width()).color(color);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(text).wrap()));
    });
}

fn guessing(easel: &Snapshot, is_wide: bool) -> (String, egui::Color32) {
    let spaced = signs(&easel.word).join(" ");
    // Where a line breaks, only these tell the words apart.
    let count = |word: &str| {
        signs(word).into_iter().filter(|&it| it == BLANK || is_letter(it)).count().to_string()
    };
    let letters = Vec::from_iter(easel.word.split(' ').map(count)).join("\u{A0}+\u{A0}");
    let lead = if is_wide { format!("{}  ", tr!("Guess in chat:")) } else { String::new() };
    match easel.scores.iter().find(|score| score.person.is_me) {
        Some(ours) if ours.gained > 0 => {
            (tr!("You got it! +{gained}", gained = ours.gained), theme::GREEN)
        }
        _ if easel.is_watching => (tr!("The game is full, so you watch").into(), theme::MUTED),
        _ => (format!("{lead}{spaced}  ({letters})"), theme::CREAM),
    }
}

fn winners(scores: &[Score]) -> String {
    let best = scores.first().map_or(0, |score| score.points);
    let winners = scores.iter().filter(|score| score.points == best);
    let names = Vec::from_iter(winners.map(|score| &*score.person.name));
    match names[..] {
        _ if best == 0 => tr!("Nobody scored").into(),
        [name] => tr!("{name} wins!", name),
        _ => tr!("{names} win!", names = names.join(", ")),
    }
}

fn score(ui: &mut Ui, easel: &Snapshot, Score { person, points, gained, .. }: &Score) {
    let is_on = matches!(easel.phase, Phase::Choosing | Phase::Drawing | Phase::Between);
    let is_drawer = easel.drawer.as_ref().is_some_and(|drawer| drawer.id == person.id);
    let is_drawing = is_drawer && matches!(easel.phase, Phase::Choosing | Phase::Drawing);
    let has_gained = is_on && *gained > 0 && !is_drawing;
    let text = match easel.phase {
        Phase::Gathering => person.name.to_string(),
        _ if is_drawing => tr!("{name} {points}, drawing", name = person.name, points),
        _ if has_gained => format!("{} {points} (+{gained})", person.name),
        _ => format!("{} {points}", person.name),
    };
    let ground = if has_gained { theme::GREEN.gamma_multiply(0.25) } else { theme::PANEL };
    // Spaces that don't break keep a score whole when the row wraps.
    let text = RichText::new(format!(" {text} ").replace(' ', "\u{A0}"))
        .color(person.color)
        .background_color(ground);
    ui.label(if screen::is_small(ui) { text.size(13.0) } else { text });
}

fn banner(ui: &mut Ui, paper: Rect, text: &str) {
    let rect = Rect::from_min_size(paper.min, vec2(paper.width(), 44.0));
    ui.painter().rect_filled(rect, 0, theme::INK.gamma_multiply(0.85));
    let size = if stage::is_wide(ui) { 22.0 } else { 16.0 };
    let text = fitted(ui, text, size, rect.width() - 8.0).color(theme::GOLD);
    ui.place(rect, Label::new(text).wrap());
}

fn choices(ui: &mut Ui, paper: Rect, words: &[String]) -> Option<Intent> {
    let height = ((paper.height() - 44.0) / 3.0).min(54.0);
    let size = vec2((paper.width() - 20.0).min(280.0), height - 8.0);
    let mut chosen = None;
    for (word, row) in words.iter().zip([-1.0, 0.0, 1.0]) {
        let rect = Rect::from_center_size(paper.center() + vec2(0.0, 22.0 + row * height), size);
        let button = Button::new(fitted(ui, word, 19.0, size.x - 24.0)).wrap();
        if ui.place(rect, button).clicked() {
            chosen = Some(Intent::Choose(word.clone()));
        }
    }
    chosen
}
