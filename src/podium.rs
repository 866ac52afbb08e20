//! The best three on their steps, as their own figures.

use egui::{Align2, Color32, FontId, Label, Rect, RichText, Sense, Ui, vec2};
use hobnob_ui::theme;

use crate::games::Person;
use crate::sprite::{dark, light};
use crate::world::Look;
use crate::{screen, wardrobe};

const CONFETTI: u32 = 40;
/// For a name and its points.
const TEXT_HEIGHT: f32 = 40.0;
const HOP_SECONDS: f64 = 0.5;

/// `ranked` has the best first, each with its points.
pub fn show(ui: &mut Ui, ranked: &[(&Person, Look, u32)], height: f32) {
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let (width, painter) = (area.width().min(360.0) / 3.0, ui.painter_at(area));
    let scale = (height / 75.0).floor().clamp(1.0, 3.0);
    let figure = Look::SPRITE.height as f32 * scale;
    for (&(person, look, points), column) in ranked.iter().zip([0.0, -1.0, 1.0]) {
        let place = ranked.iter().filter(|(.., other)| *other > points).count();
        let tall = (height - TEXT_HEIGHT - figure).max(20.0) * (1.0 - 0.28 * place as f32);
        let bottom = area.center_bottom() + vec2(column * width, 0.0);
        let step = Align2::CENTER_BOTTOM.anchor_size(bottom, vec2(width - 4.0, tall));
        let color = [theme::GOLD, theme::MUTED, Color32::from_rgb(0xc8, 0x84, 0x50)][place];
        painter.rect_filled(step, 0, dark(color));
        painter.rect_filled(step.shrink(3.0), 0, color);
        painter.rect_filled(step.with_max_y(step.top() + 4.0), 0, light(color));
        let font = FontId::proportional((tall * 0.7).min(36.0));
        painter.text(step.center(), Align2::CENTER_CENTER, place + 1, font, theme::INK);

        let is_aloft = place == 0 && (screen::decorative_time(ui) / HOP_SECONDS).fract() > 0.5;
        let feet = step.center_top() - vec2(0.0, if is_aloft { 3.0 * scale } else { scale });
        wardrobe::paint_standing(&painter, look, feet, scale, Color32::WHITE);
        for (above, text) in [
            (30.0, RichText::new(&*person.name).color(person.color)),
            (12.0, RichText::new(points.to_string())),
        ] {
            let middle = step.center_top() - vec2(0.0, figure + above);
            ui.place(
                Rect::from_center_size(middle, vec2(width - 4.0, 20.0)),
                Label::new(text).truncate(),
            );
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
