//! A card over everything else, which fits a phone.

use egui::style::ScrollStyle;
use egui::{Id, Modal, Sides, Ui};
use hobnob_ui::theme;

use crate::widgets::scrolling_beyond;

const WIDTH: f32 = 400.0;

/// `close` is the word on the button that closes it. Returns whether it stays open.
pub fn show(
    ui: &Ui,
    close: &str,
    title: impl FnOnce(&mut Ui),
    contents: impl FnOnce(&mut Ui),
) -> bool {
    let room = ui.content_rect().size();
    let modal = Modal::new(Id::unique("dialog")).frame(theme::card().fill(theme::PANEL));
    let shown = modal.show(ui, |ui| {
        ui.set_width(WIDTH.min(room.x - 44.0));
        let is_done = Sides::new().height(28.0).show(ui, title, |ui| ui.button(close).clicked()).1;
        ui.separator();
        ui.spacing_mut().scroll = ScrollStyle::solid();
        scrolling_beyond(room.y - 100.0).show(ui, contents);
        is_done
    });
    !shown.inner && !shown.should_close()
}
