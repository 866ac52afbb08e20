//! The paper, and the pens that draw on it.

use egui::{
    Button, Color32, Event, Key, Modifiers, Painter, Pos2, Rect, Sense, Shape, StrokeKind, Ui, Vec2,
};
use hobnob_net::text::translate;
use hobnob_net::{msg, tr};
use hobnob_ui::{Canvas, theme};

use super::picture::{COLORS, Op, PAPER, Pen, Point, SIZES, Stroke};
use crate::widgets::{name_button, with_kept};

const WHITE: u8 = 2;
const INKS: [(&str, Color32); COLORS as usize] = [
    (msg!("black"), Color32::from_rgb(0x20, 0x1c, 0x28)),
    (msg!("grey"), Color32::from_rgb(0x90, 0x90, 0x9c)),
    (msg!("white"), Color32::from_rgb(0xff, 0xfc, 0xf4)),
    (msg!("red"), Color32::from_rgb(0xe8, 0x38, 0x38)),
    (msg!("orange"), Color32::from_rgb(0xf8, 0x8c, 0x20)),
    (msg!("yellow"), Color32::from_rgb(0xf8, 0xd0, 0x20)),
    (msg!("green"), Color32::from_rgb(0x38, 0xac, 0x48)),
    (msg!("sky blue"), Color32::from_rgb(0x68, 0xc8, 0xf4)),
    (msg!("blue"), Color32::from_rgb(0x30, 0x60, 0xe0)),
    (msg!("violet"), Color32::from_rgb(0x94, 0x48, 0xd0)),
    (msg!("brown"), Color32::from_rgb(0x8c, 0x58, 0x30)),
    (msg!("pink"), Color32::from_rgb(0xf8, 0x94, 0xbc)),
];
/// In pixels of the paper.
const WIDTHS: [(&str, f32); SIZES as usize] =
    [(msg!("Thin"), 4.0), (msg!("Medium"), 10.0), (msg!("Thick"), 24.0), (msg!("Broad"), 60.0)];
/// What egui keeps the [`Hand`] under.
const HAND: &str = "easel hand";
/// A pen that has moved less than this adds no point.
const LEAST_MOVE: f32 = 4.0;

#[derive(Clone, Copy)]
struct Hand {
    pen: Pen,
    /// The last point of the stroke that is being drawn.
    last: Option<Pos2>,
}

impl Default for Hand {
    fn default() -> Self {
        Self { pen: Pen { color: 0, size: 1 }, last: None }
    }
}

pub fn tools(ui: &mut Ui, keys_enabled: bool) -> Option<Op> {
    let side = if crate::screen::is_for_fingers(ui) { 30.0 } else { 26.0 };
    ui.spacing_mut().item_spacing = Vec2::splat(4.0);
    ui.spacing_mut().interact_size.y = side;
    let tile = |ui: &mut Ui, name: &str, fill, is_chosen| {
        let (rect, response) = ui.allocate_exact_size(Vec2::splat(side), Sense::CLICK);
        name_button(&response, translate(name));
        let edge = if is_chosen { (3.0, theme::GOLD) } else { (1.0, theme::RAISED) };
        ui.painter().rect(rect, 4, fill, edge, StrokeKind::Middle);
        response
    };
    with_kept(&ui.ctx().clone(), HAND, |Hand { pen, .. }| {
        for (color, (name, fill)) in (0..).zip(INKS) {
            if tile(ui, name, fill, pen.color == color).clicked() {
                pen.color = color;
            }
        }
        for (size, (name, _)) in (0..).zip(WIDTHS) {
            let response = tile(ui, name, theme::PANEL, pen.size == size);
            let radius = 2.0 + 2.7 * f32::from(size);
            ui.painter().circle_filled(response.rect.center(), radius, theme::CREAM);
            if response.clicked() {
                pen.size = size;
            }
        }
        let mut button =
            |label| ui.add(Button::new(label).wrap_mode(egui::TextWrapMode::Extend)).clicked();
        let ops = [
            (tr!("Undo"), Op::Undo),
            (tr!("Fill"), Op::Fill(pen.color)),
            (tr!("Clear"), Op::Fill(WHITE)),
        ];
        let clicked =
            ops.map(|(label, op)| button(label).then_some(op)).into_iter().flatten().next();
        let undoes =
            keys_enabled && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Z));
        clicked.or(undoes.then_some(Op::Undo))
    })
}

fn ink(color: u8) -> Color32 {
    INKS[usize::from(color)].1
}

/// The colour of the paper, and the colour, the width and the points of each stroke that shows.
pub fn inked(strokes: &[Stroke]) -> (Color32, impl Iterator<Item = (Color32, f32, &[Point])>) {
    let fill = strokes.iter().rposition(|stroke| stroke.points.is_empty());
    let lines = strokes[fill.unwrap_or(0)..].iter();
    let lines =
        lines.map(|it| (ink(it.pen.color), WIDTHS[usize::from(it.pen.size)].1, &it.points[..]));
    (ink(fill.map_or(WHITE, |at| strokes[at].pen.color)), lines)
}

pub fn paint(painter: &Painter, rect: Rect, strokes: &[Stroke]) {
    let (scale, (ground, lines)) = (rect.width() / f32::from(PAPER[0]), inked(strokes));
    painter.rect_filled(rect, 0, ground);
    for (color, width, points) in lines {
        let width = (width * scale).max(1.0);
        let on_screen = |point: &Point| rect.min + Vec2::from(point.map(f32::from)) * scale;
        let points = Vec::from_iter(points.iter().map(on_screen));
        painter.extend(points.iter().map(|&point| Shape::circle_filled(point, width / 2.0, color)));
        let line = |ends: &[Pos2]| Shape::line_segment([ends[0], ends[1]], (width, color));
        painter.extend(points.windows(2).map(line));
    }
}

/// Where the paper lies in this space.
pub fn place_in(space: Rect) -> Rect {
    let (room, paper) = (space.shrink(4.0), Vec2::from(PAPER.map(f32::from)));
    Rect::from_center_size(room.center(), paper * (room.size() / paper).min_elem().max(0.01))
}

/// Fills the space that is left. Returns where the paper lies, and what was drawn on it.
pub fn show(ui: &mut Ui, strokes: &[Stroke], can_draw: bool) -> (Rect, Vec<Op>) {
    let (rect, paper) =
        (place_in(ui.available_rect_before_wrap()), Vec2::from(PAPER.map(f32::from)));
    let scale = rect.width() / paper.x;
    let canvas = ui
        .scope_builder(egui::UiBuilder::new().max_rect(rect), |ui| Canvas::new(ui, tr!("Paper")))
        .inner;
    let painter = canvas.painter();
    paint(painter, rect, strokes);
    let ops = with_kept(ui, HAND, |hand: &mut Hand| {
        if !can_draw {
            hand.last = None;
            return Vec::new();
        }
        if let Some(pointer) = canvas.response().hover_pos() {
            let radius = WIDTHS[usize::from(hand.pen.size)].1 * scale / 2.0;
            let color = ink(hand.pen.color).gamma_multiply(0.5);
            painter.circle(pointer, radius, color, (1.0, theme::MUTED));
        }
        follow(ui, &canvas, hand, |at| ((at - rect.min) / scale).clamp(Vec2::ZERO, paper).to_pos2())
    });
    (rect, ops)
}

/// By events and not by frames, so that a quick stroke on a slow phone keeps its shape.
fn follow(ui: &Ui, canvas: &Canvas, hand: &mut Hand, on_paper: impl Fn(Pos2) -> Pos2) -> Vec<Op> {
    let point = |at: Pos2| -> Point { [at.x as u16, at.y as u16] };
    let mut ops = Vec::new();
    for event in ui.input(|input| input.events.clone()) {
        match (event, hand.last) {
            (Event::PointerButton { pos, pressed: true, .. }, _)
                if canvas.rect().contains(pos)
                    && ui.layer_id_at(pos).is_none_or(|top| top == ui.layer_id()) =>
            {
                hand.last = Some(on_paper(pos));
                ops.push(Op::Down(hand.pen, point(on_paper(pos))));
            }
            (Event::PointerMoved(pos), Some(last))
                if last.distance(on_paper(pos)) >= LEAST_MOVE =>
            {
                hand.last = Some(on_paper(pos));
                ops.push(Op::To(point(on_paper(pos))));
            }
            (Event::PointerButton { .. } | Event::PointerGone, _) => hand.last = None,
            _ => {}
        }
    }
    ops
}
