//! A script's texts, buttons, fields and paper, in a column that fits any screen. They are light, and the game's own prompts
//! are dark, so that the one can't pass for the other.

use egui::{
    Align, Button, Color32, Frame, Key, Label, Layout, Margin, RichText, Sense, Stroke, TextEdit,
    Ui, Vec2, vec2,
};
use hobnob_net::tr;
use hobnob_ui::{Camera, Canvas, theme};

use super::paint::{Cast, words};
use crate::games::drawing::paper;
use crate::games::drawing::picture::{Op, PAPER, Picture};
use crate::games::script::MAX_ANSWER_CHARS;
use crate::games::script::scene::{Answer, Card, Content, Seconds, Widget};
use crate::sprite::dark;

const FINGER: f32 = 40.0;
const BUTTON: Color32 = Color32::from_rgb(0x9a, 0xdc, 0xc4);
/// What has been typed or drawn is sent by itself this long before a countdown ends.
const LAST_MOMENT: Seconds = 1.0;
/// What the pens and the button take beside the paper.
const BESIDE_PAPER: f32 = 150.0;
const LEAST_PICTURE: f32 = 110.0;

pub type Reply = (String, Answer<Vec<Op>>);

/// What the player has typed or drawn, and not yet sent.
#[derive(Default)]
pub struct Drafts {
    /// Each with its action.
    texts: Vec<(String, String)>,
    picture: Picture,
    was_sent_late: bool,
}

pub fn paper_frame() -> Frame {
    Frame::new()
        .fill(theme::CREAM)
        .stroke(Stroke::new(2.0, theme::INK))
        .corner_radius(4)
        .inner_margin(Margin::symmetric(10, 7))
}

fn button<'a>(label: &str) -> Button<'a> {
    let button = Button::new(RichText::new(words(label)).color(theme::INK).size(16.0)).fill(BUTTON);
    button.stroke((2.0, theme::INK)).corner_radius(4).wrap()
}

fn wide(ui: &mut Ui, button: Button<'_>) -> bool {
    ui.vertical_centered_justified(|ui| ui.add(button.min_size(vec2(0.0, FINGER))).clicked()).inner
}

impl Drafts {
    /// `height` is what the column has before it must scroll. With `is_tight`, as over a map, buttons share rows.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cast: &Cast<'_>,
        height: f32,
        is_tight: bool,
    ) -> Option<Reply> {
        let (scene, top) = (cast.game.scene.clone(), ui.cursor().top());
        let is_late = scene.ends.is_some_and(|ends| ends - cast.game.now <= LAST_MOMENT);
        let must_send = is_late && !std::mem::replace(&mut self.was_sent_late, is_late);
        self.was_sent_late = is_late;
        self.texts.retain(|(kept, _)| {
            scene
                .widgets
                .iter()
                .any(|it| matches!(it, Widget::Field { action, .. } if action == kept))
        });
        if !scene.widgets.iter().any(|it| matches!(it, Widget::Paper { .. })) {
            self.picture = Picture::default();
        }
        let (mut reply, mut place) = (None, 0);
        let is_button = |widget: &Widget| matches!(widget, Widget::Button { .. });
        for run in scene.widgets.chunk_by(|a, b| is_tight && is_button(a) && is_button(b)) {
            let (first, after) = (place, scene.widgets.len() - place - run.len());
            let room = height - (ui.cursor().top() - top) - after as f32 * (FINGER + 12.0);
            place += run.len();
            let given = ui.push_id(first, |ui| match run {
                [Widget::Button { label, .. }] if !is_tight => wide(ui, button(label)).then(|| scene.press(first)).flatten(),
                [Widget::Button { .. }, ..] => {
                    let row = |ui: &mut Ui| {
                        let is_pressed = |(widget, _): &(&Widget, usize)| {
                            matches!(widget, Widget::Button { label, .. } if ui.add(button(label).truncate().min_size(Vec2::splat(FINGER - 4.0))).clicked())
                        };
                        Vec::from_iter(run.iter().zip(first..).filter(is_pressed)).pop().and_then(|(_, at)| scene.press(at))
                    };
                    ui.horizontal_wrapped(row).inner
                }
                _ => self.widget(ui, cast, &run[0], room, must_send),
            });
            reply = reply.or(given.inner);
        }
        reply
    }

    fn widget(
        &mut self,
        ui: &mut Ui,
        cast: &Cast<'_>,
        widget: &Widget,
        room: f32,
        must_send: bool,
    ) -> Option<Reply> {
        match widget {
            Widget::Heading(text) => {
                let size = if crate::screen::is_small(ui) { 19.0 } else { 25.0 };
                ui.vertical_centered(|ui| {
                    ui.label(RichText::new(words(text)).size(size).color(Color32::WHITE))
                });
            }
            Widget::Text(text) => {
                drop(ui.vertical_centered(|ui| {
                    ui.label(RichText::new(words(text)).color(theme::CREAM))
                }))
            }
            Widget::Card(it) => card(ui, cast, it, room),
            Widget::Button { .. } => {}
            Widget::Field { action, hint } => return self.field(ui, action, hint, must_send),
            Widget::Paper { action } => return self.paper(ui, action, room, must_send),
            Widget::Canvas { size, shapes, action } => {
                let size = Vec2::from(size.map(|side| side.clamp(1.0, 4000.0)));
                let scale = (vec2(ui.available_width(), room.max(LEAST_PICTURE)) / size).min_elem();
                let canvas = ui
                    .vertical_centered(|ui| {
                        ui.allocate_ui(size * scale, |ui| {
                            Canvas::new(ui, tr!("The game's picture"))
                        })
                        .inner
                    })
                    .inner;
                let camera = Camera::fill(canvas.rect(), size, ui.pixels_per_point());
                cast.shapes(canvas.painter(), &camera, shapes);
                let tapped = canvas
                    .response()
                    .interact_pointer_pos()
                    .filter(|_| canvas.response().clicked());
                return Some((action.clone()?, Answer::Tap(camera.to_world(tapped?).into())));
            }
        }
        None
    }

    fn field(&mut self, ui: &mut Ui, action: &str, hint: &str, must_send: bool) -> Option<Reply> {
        let known = self.texts.iter().position(|(kept, _)| kept == action);
        self.texts.extend(known.is_none().then(|| (action.into(), String::new())));
        let at = known.unwrap_or(self.texts.len() - 1);
        let text = &mut self.texts[at].1;
        let hint = RichText::new(words(hint)).color(dark(theme::MUTED));
        let field = TextEdit::singleline(text)
            .hint_text(hint)
            .char_limit(MAX_ANSWER_CHARS)
            .text_color(theme::INK);
        ui.visuals_mut().text_cursor.stroke.color = theme::INK;
        let field = ui.add(
            field
                .font(egui::FontId::proportional(17.0))
                .frame(paper_frame())
                .desired_width(f32::INFINITY),
        );
        let field = field.accessible_name(tr!("Your answer to the game"));
        // On a phone the keyboard would cover the question.
        if known.is_none() && !crate::screen::is_for_fingers(ui) && !ui.text_edit_focused() {
            field.request_focus();
        }
        let is_entered = field.lost_focus()
            && ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, Key::Enter));
        let is_pressed = wide(ui, button(tr!("Send to everyone in the game")));
        let sends = (is_entered || is_pressed || must_send) && !text.trim().is_empty();
        sends.then(|| (action.into(), Answer::Text(std::mem::take(text))))
    }

    fn paper(&mut self, ui: &mut Ui, action: &str, room: f32, must_send: bool) -> Option<Reply> {
        let height =
            (ui.available_width() * 0.75).min((room - BESIDE_PAPER).max(1.6 * LEAST_PICTURE));
        let size = vec2(ui.available_width(), height);
        let (_, ops) =
            ui.allocate_ui(size, |ui| paper::show(ui, &self.picture.strokes(), true)).inner;
        let tool = ui.horizontal_wrapped(|ui| paper::tools(ui, true)).inner;
        ops.into_iter().chain(tool).for_each(|op| self.picture.add(op));
        let sends = (wide(ui, button(tr!("Send my drawing"))) || must_send)
            && !self.picture.ops().is_empty();
        sends.then(|| {
            (action.into(), Answer::Picture(std::mem::take(&mut self.picture).ops().to_vec()))
        })
    }
}

fn card(ui: &mut Ui, cast: &Cast<'_>, Card { content, by, note }: &Card, room: f32) {
    let (game, by) = (cast.game, by.and_then(|seat| cast.game.person(seat)));
    paper_frame().show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 2.0;
        match content {
            Content::Text(text) => drop(ui.vertical_centered(|ui| {
                ui.label(RichText::new(words(text)).size(18.0).color(theme::INK))
            })),
            Content::Picture(number) => {
                let shape = Vec2::from(PAPER.map(f32::from));
                let scale = (vec2(ui.available_width(), (room - 70.0).max(LEAST_PICTURE)) / shape)
                    .min_elem();
                let (rect, response) = ui
                    .vertical_centered(|ui| ui.allocate_exact_size(shape * scale, Sense::hover()))
                    .inner;
                response.widget_info(|| {
                    egui::WidgetInfo::labeled(egui::Role::Image, true, tr!("A drawing"))
                });
                match game.picture(*number) {
                    Some(strokes) => paper::paint(&ui.painter_at(rect), rect, strokes),
                    None => drop(ui.place(
                        rect,
                        Label::new(RichText::new(tr!("It is on its way…")).color(theme::INK)),
                    )),
                }
            }
        }
        if by.is_none() && note.is_none() {
            return;
        }
        ui.allocate_ui_with_layout(
            vec2(ui.available_width(), 24.0),
            Layout::right_to_left(Align::Center),
            |ui| {
                if let Some(note) = note {
                    ui.label(
                        RichText::new(hobnob_net::plain_text(&words(note), 16))
                            .color(Color32::from_rgb(0xcf, 0x40, 0x48)),
                    );
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    if let Some(person) = by {
                        let (rect, _) = ui.allocate_exact_size(vec2(16.0, 24.0), Sense::hover());
                        cast.figure(
                            ui.painter(),
                            person,
                            rect.center_bottom() - vec2(0.0, 2.0),
                            1.0,
                        );
                        ui.add(
                            Label::new(RichText::new(&*person.name).color(theme::RAISED))
                                .truncate(),
                        );
                    }
                });
            },
        );
    });
}
