//! Draws the hall: as many storeys of columns as the crowd needs, with the count and the VIP above.

use egui::{Align, Button, Color32, Id, Key, Layout, Rect, RichText, ScrollArea, Sense, Ui, vec2};
use hobnob_net::text::translate;
use hobnob_net::{msg, tr};
use hobnob_ui::{key_name, paint_crown, theme};

use super::form;
use super::question::Question;
use super::rules::{COLORS, Column, Intent, MAX_HELD, Snapshot};
use crate::games::Person;
use crate::games::stage::{self, Sprite, Stage, dark, light};
use crate::screen;
use crate::widgets::{name_button, one_row, with_kept};

/// Each colour's key, name and look.
const PALETTE: [(Key, &str, Color32); COLORS as usize] = [
    (Key::Num1, msg!("red"), Color32::from_rgb(0xf0, 0x56, 0x56)),
    (Key::Num2, msg!("orange"), Color32::from_rgb(0xf7, 0x94, 0x3c)),
    (Key::Num3, msg!("yellow"), Color32::from_rgb(0xf8, 0xd8, 0x48)),
    (Key::Num4, msg!("green"), Color32::from_rgb(0x68, 0xc8, 0x58)),
    (Key::Num5, msg!("teal"), Color32::from_rgb(0x3c, 0xd0, 0xc0)),
    (Key::Num6, msg!("blue"), Color32::from_rgb(0x50, 0x98, 0xf8)),
    (Key::Num7, msg!("violet"), Color32::from_rgb(0xa0, 0x70, 0xf0)),
    (Key::Num8, msg!("pink"), Color32::from_rgb(0xf8, 0x80, 0xc8)),
    (Key::Num9, msg!("white"), Color32::from_rgb(0xf4, 0xf4, 0xfc)),
];
const STONE: Color32 = Color32::from_rgb(0xa8, 0x9f, 0x98);
const UNCLAIMED: Color32 = Color32::from_rgb(0x58, 0x4f, 0x66);
const WALL: Color32 = Color32::from_rgb(0x33, 0x2a, 0x45);
const MORTAR: Color32 = Color32::from_rgb(0x2b, 0x23, 0x3b);
const CARPET: Color32 = Color32::from_rgb(0x7a, 0x30, 0x42);

/// The width of one column's bay, and the least height of a storey, in the hall's pixels.
const BAY: f32 = 32.0;
const STOREY: f32 = 60.0;
/// Under each column, for its holder's name.
const PLATE: f32 = 11.0;

const FLAMES: [Sprite; 2] = [
    &["   t    ", "   tt   ", "  ttt t ", " ttlttt ", " tllltt ", " tlwwlt ", "  twwt  "],
    &["    t   ", " t tt   ", "  tttt  ", " tttltt ", " ttlllt ", " tlwwlt ", "  twwt  "],
];
const CAPITAL: Sprite = &[
    "llllllllllllllllllll",
    "tttttttttttttttttttt",
    "tdttddddddddddddttdt",
    "tddtttttttttttttttdt",
    " tt dddddddddddd tt ",
];
const BASE: Sprite =
    &["  llllllllllllll  ", " tttttttttttttttt ", "llllllllllllllllll", "dddddddddddddddddd"];
const POINTER: Sprite = &["gg  ", "ggg ", "gggg", "ggg ", "gg  "];

pub(super) fn show(ui: &mut Ui, hall: &Snapshot, keys_enabled: bool) -> Vec<Intent> {
    let picks = (0..).zip(PALETTE).map(|(color, (key, ..))| (key, Intent::Pick(color)));
    let others = [
        (Key::Space, Intent::Toggle),
        (Key::C, Intent::ClaimAnother),
        (Key::X, Intent::SelectNext),
    ];
    let mut intents =
        stage::struck(ui, picks.chain(others).filter(|_| keys_enabled && !form::is_open(ui)));

    stage::header(ui, |ui| head_count(ui, hall));
    let [c, x] = [Key::C, Key::X].map(|key| key_name(ui, key));
    let help = [
        (tr!("Space"), tr!("light")),
        ("1-9", tr!("colour")),
        (&c, tr!("claim another")),
        (&x, tr!("next of yours")),
    ];
    stage::footer(ui, &help, |ui| {
        match &hall.question {
            Some((by, question)) => intents.extend(answers(ui, hall, by, question)),
            None => {
                tally(ui, hall);
                ui.horizontal_wrapped(|ui| intents.extend(swatches(ui, hall)));
            }
        }
        if hall.may_ask && ui.button(tr!("Ask a question")).clicked() {
            form::open(ui);
        }
    });
    intents.extend(storeys(ui, hall));
    intents.extend(form::show(ui).map(Intent::Ask));
    intents
}

fn head_count(ui: &mut Ui, hall: &Snapshot) {
    ui.heading(tr!("{head_count} in the hall", head_count = hall.head_count));
    if stage::is_wide(ui) {
        ui.weak(tr!("of {room_count} in the room", room_count = hall.room_count));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let name = &hall.vip.name;
        let name = if hall.vip.is_me { tr!("{name} (you)", name) } else { name.to_string() };
        let vip = RichText::new(format!("VIP: {name}")).color(theme::GOLD);
        let beside_crown = vec2(ui.available_width() - 26.0, ui.available_height());
        let label = ui.allocate_ui(beside_crown, |ui| one_row(ui, vip)).inner;
        label.on_hover_text(tr!("The VIP only tidies up after those who drop out. It is no host."));
        let (crown, _) = ui.allocate_exact_size(vec2(18.0, 14.0), Sense::hover());
        paint_crown(ui.painter(), crown);
    });
}

/// The question, and a button for each answer with its count.
fn answers(ui: &mut Ui, hall: &Snapshot, by: &Person, question: &Question) -> Option<Intent> {
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(&question.text).size(18.0).color(theme::GOLD));
        ui.weak(tr!("asks {name}", name = by.name));
    });
    let ours = hall.columns.iter().find(|column| Some(column.number) == hall.selected);
    let chosen = ours.map(|column| column.paint).filter(|paint| paint.is_lit).map(|it| it.color);
    let mut intent = None;
    ui.horizontal_wrapped(|ui| {
        for ((answer, (.., fill)), color) in question.answers.iter().zip(PALETTE).zip(0..) {
            let count = hall.votes.iter().filter(|vote| **vote == color).count();
            let text = RichText::new(format!("{answer}: {count}")).size(16.0).color(theme::INK);
            let edge = if chosen == Some(color) { theme::CREAM } else { theme::INK };
            let button =
                Button::new(text).fill(fill).stroke((3.0, edge)).min_size(vec2(60.0, 34.0));
            if ui.add(button.wrap_mode(egui::TextWrapMode::Extend)).clicked() {
                intent = Some(Intent::Pick(color));
            }
        }
    });
    intent
}

/// How many have voted for each colour.
fn tally(ui: &mut Ui, hall: &Snapshot) {
    let lit = |color| hall.votes.iter().filter(|vote| **vote == color).count();
    let mut counts = Vec::from_iter(
        (0..).zip(PALETTE).map(|(color, (_, name, fill))| (lit(color), translate(name), fill)),
    );
    counts.retain(|(count, ..)| *count > 0);
    counts.sort_by_key(|(count, ..)| std::cmp::Reverse(*count));
    ui.horizontal_wrapped(|ui| {
        if counts.is_empty() {
            ui.weak(if screen::is_small(ui) {
                tr!("Tap a colour to vote.")
            } else {
                tr!("No votes yet. Pick a colour.")
            });
        }
        for (count, name, fill) in counts {
            ui.colored_label(fill, tr!("{count} for {name}", count, name));
        }
    });
}

fn swatches(ui: &mut Ui, hall: &Snapshot) -> Option<Intent> {
    let Some(selected) = hall.columns.iter().find(|column| Some(column.number) == hall.selected)
    else {
        ui.label(tr!("Finding you a column..."));
        return None;
    };
    let side = if screen::is_for_fingers(ui) { 29.0 } else { 22.0 };
    let mut intent = None;
    for (color, (_, name, fill)) in (0..).zip(PALETTE) {
        let (rect, response) = ui.allocate_exact_size(vec2(side, side), Sense::CLICK);
        name_button(&response, translate(name));
        let edge = if color == selected.paint.color { theme::CREAM } else { theme::INK };
        ui.painter().rect(rect, 2, fill, (2.0, edge), egui::StrokeKind::Outside);
        let font = egui::FontId::proportional(13.0);
        ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, color + 1, font, theme::INK);
        intent = intent.take().or(response.clicked().then_some(Intent::Pick(color)));
    }
    if !stage::is_wide(ui) {
        ui.end_row();
    }
    ui.label(match hall.ours {
        1 => tr!("Column {number} is yours", number = selected.number),
        MAX_HELD => {
            tr!(
                "Column {number}, of the {max_held} that one player may hold",
                number = selected.number,
                max_held = MAX_HELD
            )
        }
        ours => tr!("Column {number}, one of your {ours}", number = selected.number, ours),
    });
    if screen::is_for_fingers(ui)
        && hall.ours < MAX_HELD
        && ui.button(tr!("Claim another")).clicked()
    {
        return Some(Intent::ClaimAnother);
    }
    intent
}

/// Draws every column as large as lets them all fit, and scrolls once they can't.
fn storeys(ui: &mut Ui, hall: &Snapshot) -> Option<Intent> {
    let (space, count) = (ui.available_size(), hall.columns.len());
    let plan = |zoom: f32| {
        let scale = (zoom * ui.pixels_per_point()).floor().max(1.0) / ui.pixels_per_point();
        let across = ((space.x / (BAY * scale)) as usize).clamp(1, count.max(1));
        (scale, across, count.div_ceil(across))
    };
    let fits =
        |&(scale, _, storeys): &(f32, usize, usize)| storeys as f32 * STOREY * scale <= space.y;
    let (scale, across, storeys) = [4.0, 3.0].map(plan).into_iter().find(fits).unwrap_or(plan(2.0));
    let height = (space.y / storeys as f32 / scale).floor().max(STOREY);

    let mut scroll = ScrollArea::vertical().auto_shrink(false);
    let seen = with_kept(ui, "selected column", |seen| Option::replace(seen, hall.selected));
    if seen != Some(hall.selected) {
        let at = hall.columns.iter().position(|column| Some(column.number) == hall.selected);
        scroll = scroll.vertical_scroll_offset((at.unwrap_or(0) / across) as f32 * height * scale);
    }
    let mut intent = None;
    ui.spacing_mut().item_spacing.y = 0.0;
    scroll.show_rows(ui, height * scale, storeys, |ui, shown| {
        for columns in hall.columns.chunks(across).take(shown.end).skip(shown.start) {
            let (rect, _) = ui.allocate_exact_size(vec2(space.x, height * scale), Sense::hover());
            let mut stage = Stage::new(ui, rect, vec2(across as f32 * BAY, height));
            wall(&mut stage, height);
            for (bay, column) in columns.iter().enumerate() {
                let area = Rect::from_min_size([bay as f32 * BAY, 0.0].into(), vec2(BAY, height));
                let is_selected = Some(column.number) == hall.selected;
                pillar(&mut stage, ui, column, area, is_selected);
                intent = intent.take().or(click(
                    ui,
                    stage.camera().rect_to_screen(area),
                    column,
                    is_selected,
                ));
            }
        }
    });
    intent
}

fn wall(stage: &mut Stage, height: f32) {
    const BRICK: [f32; 2] = [16.0, 8.0];
    let (floor, visible) = (height - PLATE - 4.0, stage.camera().visible());
    stage.band(0.0, floor, WALL);
    for course in 0..(floor / BRICK[1]).ceil() as i32 {
        let y = course as f32 * BRICK[1];
        stage.band(y, y + 1.0, MORTAR);
        for brick in (visible.left() / BRICK[0]) as i32 - 1..=(visible.right() / BRICK[0]) as i32 {
            let x = (brick as f32 + (course % 2) as f32 / 2.0) * BRICK[0];
            stage.block([x, y], [1.0, BRICK[1]], MORTAR);
        }
    }
    stage.band(floor, height, CARPET);
    stage.band(floor, floor + 1.0, dark(CARPET));
    stage.band(height - 1.0, height, dark(theme::GOLD));
}

fn pillar(stage: &mut Stage, ui: &mut Ui, column: &Column, area: Rect, is_selected: bool) {
    let (x, foot) = (area.center().x, area.bottom() - PLATE - 1.0);
    let top = (area.height() / 5.0).round();
    let tint = match (&column.holder, column.paint.is_lit) {
        (None, _) => UNCLAIMED,
        (Some(_), false) => STONE,
        (Some(_), true) => PALETTE[usize::from(column.paint.color)].2,
    };
    if column.paint.is_lit {
        for reach in [11.0, 15.0] {
            stage.block([x - reach, 0.0], [2.0 * reach, foot], tint.gamma_multiply(0.09));
        }
        let flicker = (screen::decorative_time(ui) * 5.0) as usize + column.number as usize % 2;
        stage.sprite(FLAMES[flicker % 2], [x, top - 3.5], 1.0, tint);
    }
    stage.block([x - 6.0, top], [12.0, foot - top], tint);
    stage.block([x - 5.0, top], [1.0, foot - top], light(tint));
    for flute in [-2.0, 1.0, 4.0, 5.0] {
        stage.block([x + flute, top], [1.0, foot - top], dark(tint));
    }
    stage.sprite(CAPITAL, [x, top + 2.5], 1.0, tint);
    stage.sprite(BASE, [x, foot - 2.0], 1.0, tint);

    let middle = ((top + foot) / 2.0).round();
    stage.block([x - 6.0, middle - 4.0], [12.0, 8.0], theme::INK);
    let size = (2.0 * stage.camera().scale() + 7.0).min(15.0);
    let number = RichText::new(column.number.to_string()).size(size).color(theme::CREAM);
    stage.label(ui, [x, middle], BAY, number);
    if is_selected {
        let nudge = (screen::decorative_time(ui) * 2.0 % 2.0).floor() as f32;
        stage.sprite(POINTER, [x - 10.0 - nudge, middle], 1.0, tint);
    }

    let (name, ink, ground) = match &column.holder {
        None => (tr!("free"), theme::MUTED, dark(CARPET)),
        Some(holder) if holder.is_me => (&*holder.name, theme::INK, holder.color.into()),
        Some(holder) if holder.is_faded => (&*holder.name, dark(theme::MUTED), theme::INK),
        Some(holder) => (&*holder.name, holder.color.into(), theme::INK),
    };
    stage.block([area.left() + 1.0, foot + 2.0], [BAY - 2.0, PLATE - 3.0], ground);
    stage.label(ui, [x, foot + 6.0], BAY - 3.0, RichText::new(name).size(size).color(ink));
}

/// A click selects one of our columns, and lights the one that is selected.
fn click(ui: &Ui, rect: Rect, column: &Column, is_selected: bool) -> Option<Intent> {
    let response = ui.interact(rect, Id::unique(("column", column.number)), Sense::CLICK);
    let holder = column.holder.as_ref().map_or(tr!("free"), |holder| &holder.name);
    let color = if column.paint.is_lit {
        translate(PALETTE[usize::from(column.paint.color)].1)
    } else {
        tr!("unlit")
    };
    name_button(
        &response,
        tr!("Column {number}: {holder}, {color}", number = column.number, holder, color),
    );
    let intent = if is_selected { Intent::Toggle } else { Intent::Select(column.number) };
    response.clicked().then_some(intent)
}
