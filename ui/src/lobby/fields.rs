//! The rows and buttons that the lobby is made of.

use egui::text::{CCursor, CCursorRange};
use egui::{Button, Color32, Grid, Id, RichText, TextEdit, Ui, vec2};
use hobnob_net::tr;

use crate::theme;

/// Room for any invite with a chat message around it, and for several addresses.
pub const MAX_PASTE_CHARS: usize = 16 * 1024;
/// Wide enough for each label, so that the fields of separate groups line up.
const LABEL_WIDTH: f32 = 48.0;

/// A group of [`field`]s.
pub fn rows(ui: &mut Ui, group: &str, add: impl FnOnce(&mut Ui)) {
    let grid = Grid::new(("lobby", group)).num_columns(2).min_col_width(LABEL_WIDTH);
    grid.spacing(vec2(12.0, 8.0)).show(ui, add);
}

/// A labelled row. Its ID is its label's, so that it keeps the focus when rows above it go.
pub fn field(ui: &mut Ui, label: &str, edit: TextEdit<'_>) {
    let name = ui.label(label);
    ui.add(edit.id(id_of(label)).desired_width(f32::INFINITY).margin(6)).labelled_by(name.id);
    ui.end_row();
}

/// A row that says so when it is full, since whatever else is typed or pasted is dropped.
pub fn short_field(ui: &mut Ui, label: &str, text: &mut String, max_chars: usize) {
    field(ui, label, TextEdit::singleline(text).char_limit(max_chars));
    if text.chars().count() >= max_chars {
        ui.label("");
        let note = tr!("Only the first {max_chars} characters are used.", max_chars);
        ui.label(RichText::new(note).small().color(theme::GOLD));
        ui.end_row();
    }
}

/// Selects all of a field's text as it gains the focus, so that typing replaces a suggestion.
pub fn select_on_focus(ui: &Ui, label: &str, text: &str) {
    let (id, was_focused) = (id_of(label), id_of(label).with("was focused"));
    // The press that gives it the focus also places the cursor, until it is lifted.
    if ui.input(|input| input.pointer.any_down()) {
        return;
    }
    let is_focused = has_focus(ui, label);
    let before = ui
        .data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(was_focused), is_focused));
    if let Some(mut state) = TextEdit::load_state(ui, id).filter(|_| is_focused && !before)
        && state.cursor.char_range().is_none_or(|range| range.is_empty())
    {
        let all = CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()));
        state.cursor.set_char_range(Some(all));
        state.store(ui, id);
    }
}

pub fn has_focus(ui: &Ui, label: &str) -> bool {
    ui.memory(|memory| memory.has_focus(id_of(label)))
}

/// A button as wide as the form. Returns whether it was clicked.
pub fn main_button(ui: &mut Ui, label: &str, fill: Color32) -> bool {
    ui.add_space(4.0);
    let button = Button::new(RichText::new(label).size(20.0).color(theme::INK)).fill(fill);
    ui.add_sized(vec2(ui.available_width(), 40.0), button).clicked()
}

pub fn note(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).small().weak());
}

fn id_of(label: &str) -> Id {
    Id::unique(("hobnob lobby", label))
}
