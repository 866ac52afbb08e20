//! Reads a player's keys, and explains keys on screen.

use egui::{Context, Event, Frame, Key, Margin, RichText, Ui, Vec2, vec2};

use crate::theme;

/// The way that the arrows or WASD point, each axis being -1, 0 or 1. It is zero while a text
/// field has the keyboard.
pub fn steering(ctx: &Context) -> Vec2 {
    if ctx.text_edit_focused() {
        return Vec2::ZERO;
    }
    ctx.input(|input| {
        // A tap may begin and end within one frame. A shortcut such as Ctrl+S is no step.
        let is_on = |&key: &Key| input.key_down(key) || input.key_pressed(key);
        let any = |keys: [Key; 2]| f32::from(!input.modifiers.command && keys.iter().any(is_on));
        vec2(
            any([Key::ArrowRight, Key::D]) - any([Key::ArrowLeft, Key::A]),
            any([Key::ArrowDown, Key::S]) - any([Key::ArrowUp, Key::W]),
        )
    })
}

/// Whether the key went down in this frame. A shortcut such as Ctrl+Q doesn't count, and nor does
/// a repeat, so a key that is held too long acts only once.
pub fn is_struck(ctx: &Context, wanted: Key) -> bool {
    // Some layouts have their digits on Shift, so those go by their place as well.
    let is_digit = (Key::Num0..=Key::Num9).contains(&wanted);
    let is_strike = |event: &Event| match event {
        Event::Key { key, physical_key, pressed: true, repeat: false, modifiers } => {
            (*key == wanted || is_digit && *physical_key == Some(wanted)) && !modifiers.command
        }
        _ => false,
    };
    ctx.input(|input| input.events.iter().any(is_strike))
}

/// A row of keys, each with what it does: `&[("Space", "jump")]`. It wraps between pairs.
pub fn key_help(ui: &mut Ui, keys: &[(&str, &str)]) {
    const GAP: f32 = 5.0;
    let cap =
        Frame::new().fill(theme::RAISED).corner_radius(4).inner_margin(Margin::symmetric(6, 1));
    let font = egui::FontId::proportional(13.0);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = GAP;
        for &(key, action) in keys {
            let both =
                ui.painter().layout_no_wrap([key, action].concat(), font.clone(), theme::CREAM);
            let width = both.size().x + cap.total_margin().sum().x + 3.0 * GAP;
            if width > ui.available_size_before_wrap().x {
                ui.end_row();
            }
            cap.show(ui, |ui| {
                ui.add(egui::Label::new(RichText::new(key).font(font.clone())).extend())
            });
            ui.label(RichText::new(action).font(font.clone()).weak());
            ui.add_space(2.0 * GAP);
        }
    });
}
