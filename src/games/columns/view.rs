//! Draws the hall: as many storeys of columns as the crowd needs, with the count and the VIP above.

use egui::{Align, Color32, Id, Key, Layout, Rect, RichText, ScrollArea, Sense, Ui, vec2};
use hobnob_ui::{key_name, paint_crown, theme};

use super::rules::{COLORS, Column, Intent, MAX_HELD, Snapshot};
use crate::games::stage::{self, Sprite, Stage, dark, light};
use crate::screen;
use crate::widgets::{name_button, one_row, with_kept};

/// Each colour's key, name and look.
const PALETTE: [(Key, &str, Color32); COLORS as usize] = [
    (Key::Num1, "red", Color32::from_rgb(0xf0, 0x56, 0x56)),
    (Key::Num2, "orange", Color32::from_rgb(0xf7, 0x94, 0x3c)),
    (Key::Num3, "yellow", Color32::from_rgb(0xf8, 0xd8, 0x48)),
    (Key::Num4, "green", Color32::from_rgb(0x68, 0xc8, 0x58)),
    (Key::Num5, "teal", Color32::from_rgb(0x3c, 0xd0, 0xc0)),
    (Key::Num6, "blue", Color32::from_rgb(0x50, 0x98, 0xf8)),
    (Key::Num7, "violet", Color32::from_rgb(0xa0, 0x70, 0xf0)),
    (Key::Num8, "pink", Color32::from_rgb(0xf8, 0x80, 0xc8)),
    (Key::Num9, "white", Color32::from_rgb(0xf4, 0xf4, 0xfc)),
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
    let mut intents = stage::struck(ui, picks.chain(others).filter(|_| keys_enabled));

    stage::header(ui, |ui| head_count(ui, hall));
    let [c, x] = [Key::C, Key::X].map(|key| key_name(ui, key));
    let help =
        [("Space", "light"), ("1-9", "colour"), (&c, "claim another"), (&x, "next of yours")];
    stage::footer(ui, &help, |ui| {
        if ui.content_rect().height() >= screen::FULL_LAYOUT.y {
            ui.label(
                "Take a vote here: ask in chat, give each answer a colour, and light your column.",
            );
        }
        tally(ui, hall);
        ui.horizontal_wrapped(|ui| intents.extend(swatches(ui, hall)));
    });
    intents.extend(storeys(ui, hall));
    intents
}

fn head_count(ui: &mut Ui, hall: &Snapshot) {
    ui.heading(format!("{} in the hall", hall.head_count));
    if stage::is_wide(ui) {
        ui.weak(format!("of {} in the room", hall.room_count));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let you = if hall.vip.is_me { " (you)" } else { "" };
        let vip = RichText::new(format!("VIP: {}{you}", hall.vip.name)).color(theme::GOLD);
        let beside_crown = vec2(ui.available_width() - 26.0, ui.available_height());
        let label = ui.allocate_ui(beside_crown, |ui| one_row(ui, vip)).inner;
        label.on_hover_text("The VIP only tidies up after those who drop out. It is no host.");
        let (crown, _) = ui.allocate_exact_size(vec2(18.0, 14.0), Sense::hover());
        paint_crown(ui.painter(), crown);
    });
}

/// How many have voted for each colour.
fn tally(ui: &mut Ui, hall: &Snapshot) {
    let lit = |color| hall.votes.iter().filter(|vote| **vote == color).count();
    let mut counts =
        Vec::from_iter((0..).zip(PALETTE).map(|(color, (_, name, fill))| (lit(color), name, fill)));
    counts.retain(|(count, ..)| *count > 0);
    counts.sort_by_key(|(count, ..)| std::cmp::Reverse(*count));
    ui.horizontal_wrapped(|ui| {
        if counts.is_empty() {
            ui.weak(if screen::is_small(ui) {
                "Tap a colour to vote."
            } else {
                "No votes yet. Pick a colour."
            });
        }
        for (count, name, fill) in counts {
            ui.colored_label(fill, format!("{count} for {name}"));
        }
    });
}

fn swatches(ui: &mut Ui, hall: &Snapshot) -> Option<Intent> {
    let Some(selected) = hall.columns.iter().find(|column| Some(column.number) == hall.selected)
    else {
        ui.label("Finding you a column...");
        return None;
    };
    let side = if screen::is_for_fingers(ui) { 29.0 } else { 22.0 };
    let mut intent = None;
    for (color, (_, name, fill)) in (0..).zip(PALETTE) {
        let (rect, response) = ui.allocate_exact_size(vec2(side, side), Sense::CLICK);
        name_button(&response, name);
        let edge = if color == selected.paint.color { theme::CREAM } else { theme::INK };
        ui.painter().rect(rect, 2, fill, (2.0, edge), egui::StrokeKind::Outside);
        let font = egui::FontId::proportional(13.0);
        ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, color + 1, font, theme::INK);
        intent = intent.or(response.clicked().then_some(Intent::Pick(color)));
    }
    if !stage::is_wide(ui) {
        ui.end_row();
    }
    ui.label(match hall.ours {
        1 => format!("Column {} is yours", selected.number),
        MAX_HELD => {
            format!("Column {}, of the {MAX_HELD} that one player may hold", selected.number)
        }
        ours => format!("Column {}, one of your {ours}", selected.number),
    });
    if screen::is_for_fingers(ui) && hall.ours < MAX_HELD && ui.button("Claim another").clicked() {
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
                intent =
                    intent.or(click(ui, stage.camera().rect_to_screen(area), column, is_selected));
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
        None => ("free", theme::MUTED, dark(CARPET)),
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
    let holder = column.holder.as_ref().map_or("free", |holder| &holder.name);
    let color =
        if column.paint.is_lit { PALETTE[usize::from(column.paint.color)].1 } else { "unlit" };
    name_button(&response, format_args!("Column {}: {holder}, {color}", column.number));
    let intent = if is_selected { Intent::Toggle } else { Intent::Select(column.number) };
    response.clicked().then_some(intent)
}
