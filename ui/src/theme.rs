//! The look that the parts share: warm colours on a dark ground, and the fonts.

use egui::{Color32, Context, CornerRadius, FontDefinitions, FontFamily, FontId, Frame, Stroke};
use egui::{TextStyle, Theme, vec2};

/// The darkest ground: behind a canvas, and inside text fields.
pub const INK: Color32 = Color32::from_rgb(0x1c, 0x17, 0x26);
/// The ground of panels.
pub const PANEL: Color32 = Color32::from_rgb(0x2b, 0x24, 0x3a);
/// Buttons, and whatever else stands out of a panel.
pub const RAISED: Color32 = Color32::from_rgb(0x45, 0x3a, 0x58);
/// Text.
pub const CREAM: Color32 = Color32::from_rgb(0xfb, 0xf1, 0xdc);
/// Text that matters less.
pub const MUTED: Color32 = Color32::from_rgb(0xb9, 0xad, 0xc4);
/// The accent: the crown, the main button, what is ours.
pub const GOLD: Color32 = Color32::from_rgb(0xff, 0xcb, 0x5c);
/// What works.
pub const GREEN: Color32 = Color32::from_rgb(0x8f, 0xd6, 0x84);
/// What went wrong.
pub const RED: Color32 = Color32::from_rgb(0xff, 0x85, 0x7a);
/// A second accent.
pub const BLUE: Color32 = Color32::from_rgb(0x7f, 0xc4, 0xf2);

/// The opacity of a player that has gone silent.
pub const FADED: f32 = 0.45;

const ROUNDING: u8 = 6;

/// Sets the theme and the fonts. Call it once, at the start.
///
/// Latin, Greek and Cyrillic are built in. eframe's `system_fonts` feature draws other scripts
/// with the fonts that the system has. Hebrew and Arabic are drawn from right to left.
pub fn install(ctx: &Context) {
    ctx.add_plugin(crate::bidi::Bidi);
    let mut fonts = FontDefinitions::default();
    // The monospace font has letters and signs that the proportional one lacks.
    let fallbacks = fonts.families.get(&FontFamily::Monospace).cloned().unwrap_or_default();
    let proportional = fonts.families.entry(FontFamily::Proportional).or_default();
    for font in fallbacks {
        if !proportional.contains(&font) {
            proportional.push(font);
        }
    }
    ctx.set_fonts(fonts);

    ctx.set_theme(Theme::Dark);
    ctx.style_mut_of(Theme::Dark, |style| {
        for (text, size) in [
            (TextStyle::Small, 12.0),
            (TextStyle::Body, 15.0),
            (TextStyle::Button, 15.0),
            (TextStyle::Heading, 20.0),
        ] {
            style.text_styles.insert(text, FontId::proportional(size));
        }
        style.spacing.item_spacing = vec2(8.0, 6.0);
        style.spacing.button_padding = vec2(10.0, 4.0);
        style.interaction.selectable_labels = false;

        let visuals = &mut style.visuals;
        visuals.panel_fill = PANEL;
        visuals.window_fill = PANEL;
        visuals.window_stroke = Stroke::new(1.0, RAISED);
        visuals.extreme_bg_color = INK;
        visuals.weak_text_color = Some(MUTED);
        visuals.warn_fg_color = GOLD;
        visuals.error_fg_color = RED;
        visuals.selection.bg_fill = RAISED.lerp_to_gamma(GOLD, 0.25);
        visuals.selection.stroke = Stroke::new(1.0, GOLD);
        let lit = RAISED.lerp_to_gamma(CREAM, 0.15);
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = RAISED;
        for (widget, fill) in [
            (&mut widgets.noninteractive, PANEL),
            (&mut widgets.inactive, RAISED),
            (&mut widgets.open, RAISED),
            (&mut widgets.hovered, lit),
            (&mut widgets.active, lit),
        ] {
            widget.bg_fill = fill;
            widget.weak_bg_fill = fill;
            widget.fg_stroke.color = CREAM;
            widget.corner_radius = CornerRadius::same(ROUNDING);
        }
    });
}

/// A frame for something that floats over a canvas.
pub fn card() -> Frame {
    Frame::new()
        .fill(PANEL.gamma_multiply(0.96))
        .stroke(Stroke::new(1.0, RAISED))
        .corner_radius(2 * ROUNDING)
        .inner_margin(14)
}
