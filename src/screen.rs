//! What kind of screen the player has.

use egui::{Context, Vec2, vec2};

/// Below this, the sidebar would crowd out the map.
pub const FULL_LAYOUT: Vec2 = vec2(640.0, 440.0);

/// Whether it is a phone's, upright or on its side.
pub fn is_small(ctx: &Context) -> bool {
    (ctx.content_rect().size() - FULL_LAYOUT).min_elem() < -1.0
}

/// Whether to offer controls for fingers. egui knows of a touch screen only once it is touched.
pub fn is_for_fingers(ctx: &Context) -> bool {
    is_small(ctx) || ctx.input(|input| input.has_touch_screen())
}
