//! Asks before the player leaves a room. No word, space or Enter can say yes: that takes a click,
//! or Tab to reach the button.

use egui::{Button, Event, Id, Key, Modal, RichText, Ui};
use hobnob_net::tr;
use hobnob_ui::{key_help, theme};

use crate::widgets::title;

const WIDTH: f32 = 340.0;
const MARGINS: f32 = 50.0;

#[derive(Default)]
pub struct LeavePrompt {
    is_asking: bool,
}

impl LeavePrompt {
    pub fn ask(&mut self, ui: &Ui) {
        self.is_asking = true;
        ui.memory_mut(|memory| memory.stop_text_input());
    }

    pub fn is_asking(&self) -> bool {
        self.is_asking
    }

    /// Shows the question if it is open, and returns whether the answer is yes. It takes this
    /// frame's keys, so call it before anything else reads them.
    pub fn is_confirmed(&mut self, ui: &Ui, room: &str) -> bool {
        if !self.is_asking {
            return false;
        }
        let modal = Modal::new(Id::unique("leaving")).frame(theme::card().fill(theme::PANEL));
        let shown = modal.show(ui.ctx(), |ui| {
            ui.set_width(WIDTH.min(ui.content_rect().width() - MARGINS));
            title(ui, tr!("Leave “{room}”?", room));
            ui.label(tr!("The others play on, and you go back to the lobby."));
            ui.add_space(4.0);
            let buttons = ui.horizontal(|ui| {
                let leave = Button::new(RichText::new(tr!("Leave the room")).color(theme::RED));
                (ui.add(leave).clicked(), ui.button(tr!("Stay")).clicked())
            });
            if !crate::screen::is_small(ui) {
                ui.add_space(4.0);
                key_help(
                    ui,
                    &[(tr!("Tab, then Enter"), tr!("leave")), (tr!("Any other key"), tr!("stay"))],
                );
            }
            buttons.inner
        });
        let (leaves, stays) = shown.inner;
        self.is_asking = !(take_keys(ui) || stays || shown.should_close());
        leaves
    }
}

/// Removes this frame's keys, and returns whether any but Tab and Shift went down. The arrows are
/// among those, or they could move the focus to the button.
fn take_keys(ui: &Ui) -> bool {
    ui.input_mut(|input| {
        let keys = input.events.extract_if(.., |event| matches!(event, Event::Key { .. }));
        let is_answer = |event: &Event| {
            matches!(event, Event::Key { key, pressed: true, repeat: false, .. }
                if ![Key::Tab, Key::ShiftLeft, Key::ShiftRight].contains(key))
        };
        keys.filter(is_answer).count() > 0
    })
}
