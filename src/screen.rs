//! What kind of screen the player has.

use egui::{Context, Vec2, vec2};

/// Below this, the sidebar would crowd out the map.
pub const FULL_LAYOUT: Vec2 = vec2(640.0, 440.0);
/// Every screen fits so many points across.
const LEAST_WIDTH: f32 = 240.0;
const LEAST_WIDTH_ON_ITS_SIDE: f32 = 480.0;

/// Whether it is a phone's, upright or on its side.
pub fn is_small(ctx: &Context) -> bool {
    (ctx.content_rect().size() - FULL_LAYOUT).min_elem() < -1.0
}

/// The percent beyond which the screen would have too few points across for the narrowest layout. Its height
/// does not count, since a phone's keyboard takes some of that.
pub fn largest_text_size(ctx: &Context) -> u16 {
    let size = ctx.content_rect().size() * ctx.zoom_factor();
    let least_width = if size.x > 1.5 * size.y { LEAST_WIDTH_ON_ITS_SIDE } else { LEAST_WIDTH };
    ((size.x.round() * 10.0 / least_width) as u16).clamp(10, 100) * 10
}

/// Whether to offer controls for fingers. egui knows of a touch screen only once it is touched.
pub fn is_for_fingers(ctx: &Context) -> bool {
    is_small(ctx) || ctx.input(|input| input.has_touch_screen())
}

/// Whether the player has asked for reduced motion.
pub fn is_calm(ctx: &Context) -> bool {
    ctx.data(|data| data.get_temp(egui::Id::unique("calm"))).unwrap_or(false)
}

pub fn set_calm(ctx: &Context, is_calm: bool) {
    ctx.data_mut(|data| data.insert_temp(egui::Id::unique("calm"), is_calm));
    let seconds = if is_calm { 0.0 } else { egui::Style::default().animation_time };
    ctx.all_styles_mut(|style| style.animation_time = seconds);
}

/// The clock for what moves only for show. With reduced motion it stands still.
pub fn decorative_time(ctx: &Context) -> f64 {
    if is_calm(ctx) { 0.0 } else { ctx.time() }
}
