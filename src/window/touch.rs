//! Walking by touch: a thumb stick.

use egui::{Id, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};
use hobnob_net::tr;
use hobnob_ui::theme;

const RADIUS: f32 = 52.0;
const KNOB: f32 = 24.0;
const MARGIN: f32 = 22.0;
/// A thumb that rests this near the middle does not steer.
const DEAD_ZONE: f32 = 10.0;

/// Shows the stick in a corner of `over`, and returns which way it is pushed.
pub fn stick(ui: &Ui, over: Rect) -> Vec2 {
    let middle = over.left_bottom() + vec2(1.0, -1.0) * (RADIUS + MARGIN);
    let area = Rect::from_center_size(middle, Vec2::splat(2.0 * RADIUS + MARGIN));
    let response = ui.interact(area, Id::unique("stick"), Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, tr!("Thumb stick")));
    let thumb = response.interact_pointer_pos().filter(|_| response.is_pointer_button_down_on());
    let push = thumb.map_or(Vec2::ZERO, |thumb| thumb - middle);

    let (painter, rim) = (ui.painter(), (2.0, theme::CREAM.gamma_multiply(0.5)));
    painter.circle(middle, RADIUS, theme::INK.gamma_multiply(0.4), rim);
    let knob = middle + push.normalized() * push.length().min(RADIUS - KNOB / 2.0);
    painter.circle_filled(knob, KNOB, theme::CREAM.gamma_multiply(0.75));
    if push.length() < DEAD_ZONE { Vec2::ZERO } else { push }
}
