//! Reads a player's keys, and explains keys on screen.

use egui::{Context, Event, Frame, Key, Margin, RichText, Ui, Vec2, vec2};

use crate::keyboard::{self, STEERING};
use crate::theme;

/// The way that the arrows point, or the keys where a US keyboard has W, A, S and D. Each axis is
/// -1, 0 or 1. It is zero while a text field has the keyboard.
pub fn steering(ctx: &Context) -> Vec2 {
    let held = keyboard::watch(ctx).lock().steer();
    if ctx.text_edit_focused() {
        return Vec2::ZERO;
    }
    ctx.input(|input| {
        // A tap may begin and end within one frame. A shortcut such as Ctrl+S is no step.
        let is_tapped = |place| {
            input.events.iter().any(|event| {
                matches!(event, Event::Key { key, physical_key, pressed: true, .. }
                    if physical_key.unwrap_or(*key) == place)
            })
        };
        let any = |arrow, place| {
            let is_on = input.key_down(arrow) || input.key_pressed(arrow);
            f32::from(
                !input.modifiers.command && (is_on || held.contains(&place) || is_tapped(place)),
            )
        };
        let [up, left, down, right] = STEERING;
        vec2(
            any(Key::ArrowRight, right) - any(Key::ArrowLeft, left),
            any(Key::ArrowDown, down) - any(Key::ArrowUp, up),
        )
    })
}

/// Whether the key went down in this frame. A shortcut such as Ctrl+Q doesn't count, and nor does
/// a repeat, so a key that is held too long acts only once.
///
/// A letter is the key that types it. But in a game that calls [`steering`], a key that steers
/// does nothing else, and its letter moves to where a US keyboard has it: on AZERTY, `Key::Q` is
/// the key that types A. [`key_name`] says which key to press.
pub fn is_struck(ctx: &Context, wanted: Key) -> bool {
    let keyboard = keyboard::watch(ctx);
    let keyboard = keyboard.lock();
    let is_strike = |event: &Event| match *event {
        Event::Key { key, physical_key, pressed: true, repeat: false, modifiers } => {
            !modifiers.command && keyboard.counts_as(wanted, key, physical_key.unwrap_or(key))
        }
        _ => false,
    };
    ctx.input(|input| input.events.iter().any(is_strike))
}

/// Whether the key that [`is_struck`] takes for `wanted` is down, other than in a shortcut.
pub fn is_held(ctx: &Context, wanted: Key) -> bool {
    !ctx.input(|input| input.modifiers.command) && keyboard::watch(ctx).lock().is_held(wanted)
}

/// What this player's keyboard calls the key that [`is_struck`] or [`steering`] takes for `key`.
///
/// egui tells of a layout only by the keys that are pressed, so the names are those of a US
/// keyboard until a key types something else. Ask at each frame.
pub fn key_name(ctx: &Context, key: Key) -> String {
    keyboard::watch(ctx).lock().name(key)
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
