//! The microphone's button, and where the player's talk goes. Both are always in sight in a room.

use egui::{Align2, Button, Color32, FontId, Mesh, Painter, Rect, RichText, Ui, Vec2, pos2, vec2};
use hobnob_net::{PlayerId, Voice, tr};
use hobnob_ui::{Camera, theme};
use hobnob_voice::{Direction, Microphone, Status, Trouble, VoiceChat};

use super::art::area;
use crate::preferences::Preferences;
use crate::session::View;
use crate::world::{Map, TalkKind};

/// A microphone, a row of pixels to a number. The first six rows are its head, which shows the level.
const ICON: [u8; 10] = [
    0b0011100, 0b0011100, 0b0011100, 0b1011101, 0b1011101, 0b1011101, 0b0100010, 0b0011100,
    0b0001000, 0b0111110,
];
const ICON_SIZE: Vec2 = vec2(7.0, 10.0);
const HEAD: ([u8; 2], u8) = ([2, 4], 6);
/// A ring is drawn at a speaker's feet with these radii, in pixels of the map.
const RING: Vec2 = vec2(11.0, 5.5);

/// Voice chat as the window has it. Tests have no devices.
#[derive(Default)]
pub struct Talk {
    pub chat: Option<VoiceChat>,
    /// Whether the player has turned the microphone on. That never outlasts the room.
    is_on: bool,
    /// The room that was last joined.
    room: Option<Voice>,
}

impl Talk {
    pub fn status(&self) -> Status {
        self.chat.as_ref().map(VoiceChat::status).unwrap_or_default()
    }

    pub fn toggle(&mut self) {
        self.is_on ^= true;
    }

    pub fn hold_key(&self) {
        self.chat.iter().for_each(VoiceChat::hold_key);
    }

    /// What keeps the player from talking or from hearing others who do, if anything.
    pub fn trouble(&self, view: &View) -> Option<Trouble> {
        let Status { input_trouble, output_trouble, .. } = self.status();
        let is_spoken_to = view.speakers.iter().any(|id| *id != view.me.id);
        input_trouble
            .filter(|_| self.is_on)
            .or(output_trouble.filter(|_| self.is_on || is_spoken_to))
    }

    /// Call it at each frame, with the room that we are in.
    pub fn follow(&mut self, room: Option<&Voice>, preferences: &Preferences) {
        if self.room.as_ref() != room {
            (self.room, self.is_on) = (room.cloned(), false);
            self.chat.iter().for_each(VoiceChat::leave);
        }
        let Some(chat) = &self.chat else { return };
        if let Some(Err(refused)) = room.map(|room| chat.join(room.clone())) {
            tracing::debug!("can't listen to the room: {refused}");
        }
        chat.set_microphone(match (self.is_on, preferences.talks_on_key) {
            (false, _) => Microphone::Off,
            (true, false) => Microphone::OnSpeech,
            (true, true) => Microphone::OnKey,
        });
        chat.set_headphones(preferences.has_headphones);
        chat.choose(Direction::Input, preferences.microphone.as_deref());
        chat.choose(Direction::Output, preferences.speakers.as_deref());
        let gain = |percent: u8| (f32::from(percent) / 100.0).powi(2);
        let each = preferences.friends_volumes.iter().map(|&(id, percent)| (id, gain(percent)));
        let muted = preferences.muted.iter().map(|&id| (id, 0.0));
        chat.set_volumes(gain(preferences.voices), each.chain(muted));
    }

    /// With `is_worded` false it is only an icon, as on a phone.
    pub fn button(&mut self, ui: &mut Ui, is_worded: bool) {
        let status = self.status();
        let (words, color) = match (self.is_on, status.input_trouble) {
            (false, _) => (tr!("Mic is off"), theme::MUTED),
            (true, Some(_)) => (tr!("No mic"), theme::RED),
            (true, None) => (tr!("Mic is on"), theme::GREEN),
        };
        let (icon, works) = (egui::IdSalt::new("microphone"), color == theme::GREEN);
        let space = egui::Atom::custom(icon, ICON_SIZE * 2.0);
        let button = match is_worded {
            true => Button::new((space, RichText::new(words).color(color))),
            false => Button::new(space),
        };
        let button = if works { button.stroke((2.0, color)) } else { button };
        let shown = ui
            .scope(|ui| {
                ui.spacing_mut().button_padding.x = 9.0;
                button.atom_ui(ui)
            })
            .inner;
        if let Some(rect) = shown.rect(icon) {
            paint_icon(ui.painter(), rect, color, works.then_some(status.level));
        }
        let verb =
            if self.is_on { tr!("Turn the microphone off") } else { tr!("Turn the microphone on") };
        if shown.response.on_hover_text(verb).accessible_name(verb).clicked() {
            self.toggle();
        }
    }

    pub fn is_on_key(&self, preferences: &Preferences) -> bool {
        self.is_on && preferences.talks_on_key
    }

    /// For a player who talks on a held key, and may have none at hand.
    pub fn hold_button(&self, ui: &mut Ui) {
        let button = Button::new(tr!("Hold to talk")).selected(self.status().is_sending);
        if ui.add(button.sense(egui::Sense::drag())).is_pointer_button_down_on() {
            self.hold_key();
        }
    }
}

/// With no level, it is struck through.
fn paint_icon(painter: &Painter, rect: Rect, color: Color32, level: Option<f32>) {
    let (camera, mut mesh) =
        (Camera::fit(rect, ICON_SIZE, painter.pixels_per_point()), Mesh::default());
    let ([left, right], rows) = HEAD;
    for (row, y) in ICON.into_iter().zip(0_u8..) {
        for x in (0..7_u8).filter(|x| row >> x & 1 == 1) {
            let is_head = y < rows && (left..=right).contains(&x);
            let is_dark = level
                .is_some_and(|level| is_head && f32::from(rows - y) > level * f32::from(rows + 1));
            let cell = Rect::from_min_size(pos2(x.into(), y.into()), Vec2::splat(1.0));
            mesh.add_colored_rect(
                camera.rect_to_screen(cell),
                if is_dark { theme::CREAM } else { color },
            );
        }
    }
    painter.add(mesh);
    if level.is_none() {
        let ends = [rect.left_top(), rect.right_bottom()];
        painter.line_segment(ends, (5.0, theme::RAISED));
        painter.line_segment(ends, (2.0, theme::RED));
    }
}

/// A ring around the feet of someone who is speaking.
pub fn paint_ring(painter: &Painter, feet: egui::Pos2, scale: f32) {
    for (width, color) in [(2.6, theme::INK), (1.4, theme::GREEN)] {
        painter.add(egui::Shape::ellipse_stroke(feet, RING * scale, (width * scale, color)));
    }
}

/// The same in a list.
pub fn mark(ui: &mut Ui, id: PlayerId, name: &str, view: &View) {
    if view.speakers.contains(&id) {
        let (rect, response) = ui.allocate_exact_size(Vec2::splat(12.0), egui::Sense::hover());
        ui.painter().circle_stroke(rect.center(), 5.0, (2.5, theme::GREEN));
        let label = || tr!("{name} is speaking", name);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, label()));
    }
}

/// Outlines the table or the stage that the player stands in, and says who can hear.
pub fn paint_area(painter: &Painter, camera: &Camera, screen: Rect, map: &Map, view: &View) {
    let Some((_, talk)) = map.talk_area_at(view.me.pose.x, view.me.pose.y) else { return };
    let (words, color) = match talk.kind {
        TalkKind::Table => (tr!("At a table: only those here can hear you"), theme::CREAM),
        TalkKind::Stage => (tr!("On stage: the whole map can hear you"), theme::GOLD),
    };
    let (outline, stroke) =
        (camera.rect_to_screen(area(talk.bounds)), (2.0, color.gamma_multiply(0.8)));
    painter.add(match talk.is_round {
        true => egui::Shape::ellipse_stroke(outline.center(), outline.size() / 2.0, stroke),
        false => egui::Shape::rect_stroke(outline, 4, stroke, egui::StrokeKind::Middle),
    });
    let text =
        painter.layout(words.into(), FontId::proportional(14.0), color, screen.width() - 30.0);
    let rect =
        Align2::CENTER_TOP.anchor_size(outline.center_bottom() + vec2(0.0, 46.0), text.size());
    let rect = Rect::from_center_size(
        screen.shrink2(text.size() / 2.0 + vec2(12.0, 8.0)).clamp(rect.center()),
        text.size(),
    );
    painter.rect_filled(rect.expand2(vec2(8.0, 4.0)), 6, theme::INK.gamma_multiply(0.85));
    painter.galley(rect.min, text, color);
}
