//! A card over everything else, which fits a phone.

use egui::style::ScrollStyle;
use egui::{Id, Modal, ScrollArea, Sides, Ui};
use hobnob_ui::theme;

const WIDTH: f32 = 400.0;

/// Returns whether it stays open.
pub fn show(ui: &Ui, title: impl FnOnce(&mut Ui), contents: impl FnOnce(&mut Ui)) -> bool {
    show_with(ui, "Done", title, contents)
}

/// The same, with another word on the button that closes it.
pub fn show_with(
    ui: &Ui,
    close: &str,
    title: impl FnOnce(&mut Ui),
    contents: impl FnOnce(&mut Ui),
) -> bool {
    let room = ui.content_rect().size();
    let shown =
        Modal::new(Id::unique("dialog")).frame(theme::card().fill(theme::PANEL)).show(ui, |ui| {
            ui.set_width(WIDTH.min(room.x - 44.0));
            let is_done =
                Sides::new().height(28.0).show(ui, title, |ui| ui.button(close).clicked()).1;
            ui.separator();
            ui.spacing_mut().scroll = ScrollStyle::solid();
            let height = room.y - 100.0;
            ScrollArea::vertical()
                .max_height(height)
                .min_scrolled_height(height)
                .show(ui, contents);
            is_done
        });
    !shown.inner && !shown.should_close()
}
