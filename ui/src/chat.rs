//! A chat log over a line to type in. The game keeps the lines, and sends what is typed.

use egui::text::LayoutJob;
use egui::{Align, Color32, Event, FontId, Key, Label, Layout, ScrollArea, TextEdit, TextFormat};
use egui::{Tooltip, Ui};
use hobnob_net::{plain_text, tr};

use crate::{links, theme};

const DELETED: &str = "hobnob deleted line";

/// One line of the log. Its text should have been through [`plain_text`].
#[derive(Debug, Clone, Copy)]
pub struct ChatLine<'a> {
    speaker: Option<(&'a str, Color32)>,
    text: &'a str,
    note: Option<&'a str>,
    repeats: u32,
    key: Option<u64>,
}

impl<'a> ChatLine<'a> {
    /// What a player said, after its name in its colour.
    pub fn said(name: &'a str, color: Color32, text: &'a str) -> Self {
        Self { speaker: Some((name, color)), ..Self::remark(text) }
    }

    /// A remark of the game's own, such as who has come in.
    pub fn remark(text: &'a str) -> Self {
        Self { speaker: None, text, note: None, repeats: 1, key: None }
    }

    /// Puts a few words after the speaker's name, such as whom the line was for.
    pub fn note(self, note: Option<&'a str>) -> Self {
        Self { note, ..self }
    }

    /// Has it stand for so many of its kind.
    pub fn repeats(self, repeats: u32) -> Self {
        Self { repeats, ..self }
    }

    /// With a key, its menu offers to delete it.
    pub fn deletable(self, key: Option<u64>) -> Self {
        Self { key, ..self }
    }

    /// Takes the key of the line that the player has just asked to delete.
    pub fn take_deleted(ui: &Ui) -> Option<u64> {
        ui.data_mut(|data| data.remove_temp(egui::Id::unique(DELETED)))
    }

    /// Shows it on one row, cut short if it is too long.
    pub fn show_cut(self, ui: &mut Ui) {
        ui.add(Label::new(self.job()).truncate());
    }

    /// Fills the space that is left with a log, scrolled to its end. Its text can be selected and copied, and a
    /// web link opens after a card has shown where it goes.
    pub fn show_all(ui: &mut Ui, log: impl IntoIterator<Item = Self>) {
        ui.with_layout(Layout::top_down(Align::Min), |ui| {
            let list = ScrollArea::vertical().id_salt("chat").stick_to_bottom(true);
            list.auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 3.0;
                for line in log {
                    ui.add(Label::new(line.job()).selectable(true)).context_menu(|ui| {
                        if ui.button(tr!("Copy this line")).clicked() {
                            ui.copy_text(line.text.to_owned());
                        }
                        if let Some(key) =
                            line.key.filter(|_| ui.button(tr!("Delete for everyone")).clicked())
                        {
                            ui.data_mut(|data| data.insert_temp(egui::Id::unique(DELETED), key));
                        }
                    });
                    if line.speaker.is_some() {
                        links::offer(ui, line.text);
                    }
                }
            });
        });
        links::confirm(ui);
    }

    fn job(self) -> LayoutJob {
        let format = |size, color: Color32| TextFormat::simple(FontId::proportional(size), color);
        let mut job = LayoutJob::default();
        match self.speaker {
            Some((name, color)) => {
                job.append(name, 0.0, format(14.0, color));
                if let Some(note) = self.note {
                    job.append(&format!(" ({note})"), 0.0, format(14.0, theme::MUTED));
                }
                job.append(": ", 0.0, format(14.0, theme::MUTED));
                job.append(self.text, 0.0, format(14.0, theme::CREAM));
            }
            None => job.append(self.text, 0.0, format(12.0, theme::MUTED)),
        }
        if self.repeats > 1 {
            job.append(&format!(" ×{}", self.repeats), 0.0, format(14.0, theme::GOLD));
        }
        job
    }
}

/// Enter starts a line and sends it; Escape gives it up.
#[derive(Debug, Clone)]
pub struct ChatBox {
    draft: String,
    max_chars: usize,
    has_focus: bool,
    has_keyboard: bool,
    /// Whether more was typed or pasted than fits.
    is_cut: bool,
    opens_on_typing: bool,
}

impl ChatBox {
    /// For lines of at most this many characters.
    pub fn new(max_chars: usize) -> Self {
        Self {
            draft: String::new(),
            max_chars,
            has_focus: false,
            has_keyboard: false,
            is_cut: false,
            opens_on_typing: false,
        }
    }

    /// Has any letter begin a line, as Enter does, for a game that is played by typing.
    pub fn set_opens_on_typing(&mut self, opens: bool) {
        self.opens_on_typing = opens;
    }

    /// Whether this frame's keys were chat's, so that the game should ignore them. Ask after
    /// [`Self::show`].
    pub fn has_keyboard(&self) -> bool {
        self.has_keyboard
    }

    /// Fills the space that is left, and returns a line that the player has just sent.
    pub fn show<'a>(
        &mut self,
        ui: &mut Ui,
        log: impl IntoIterator<Item = ChatLine<'a>>,
    ) -> Option<String> {
        let hint = if self.opens_on_typing {
            tr!("Just type, and press Enter")
        } else {
            tr!("Press Enter to chat")
        };
        let shown = ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
            let sent = self.field(ui, hint);
            ChatLine::show_all(ui, log);
            sent
        });
        shown.inner
    }

    /// Shows only the line to type in, for a screen that has no room for the log.
    pub fn show_field(&mut self, ui: &mut Ui) -> Option<String> {
        self.field(ui, tr!("Chat"))
    }

    fn field(&mut self, ui: &mut Ui, idle_hint: &str) -> Option<String> {
        let id = egui::Id::unique("hobnob chat field");
        let is_typing =
            || ui.input(|input| input.events.iter().any(|it| matches!(it, Event::Text(_))));
        let opens = !self.has_focus
            && ui.memory(|memory| memory.focused().is_none())
            && (self.opens_on_typing && is_typing() || take_enter(ui));
        if opens {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let hint = if self.has_focus { tr!("Say something") } else { idle_hint };
        let field = TextEdit::singleline(&mut self.draft).id(id).hint_text(hint);
        let field = field.char_limit(self.max_chars + 1).desired_width(f32::INFINITY).margin(6);
        let field = field.align(egui::Align2::LEFT_CENTER);
        let response = ui.add(field).accessible_name(tr!("Chat"));
        self.is_cut &= self.draft.chars().count() >= self.max_chars;
        if let Some((end, _)) = self.draft.char_indices().nth(self.max_chars) {
            self.draft.truncate(end);
            self.is_cut = true;
        }
        if self.is_cut {
            let note = tr!(
                "That is too long: only the first {max_chars} characters will be sent.",
                max_chars = self.max_chars
            );
            Tooltip::for_widget(&response).show(|ui| ui.colored_label(theme::GOLD, note));
        }
        let had_focus = std::mem::replace(&mut self.has_focus, ui.memory(|m| m.has_focus(id)));
        self.has_keyboard = opens || had_focus || self.has_focus;
        if !self.has_keyboard || response.has_focus() {
            return None;
        }
        if ui.input(|input| input.key_pressed(Key::Escape)) {
            self.draft.clear();
        }
        let draft = ui
            .input(|input| input.key_pressed(Key::Enter))
            .then(|| std::mem::take(&mut self.draft))?;
        Some(plain_text(&draft, self.max_chars)).filter(|line| !line.is_empty())
    }
}

/// Takes a press of Enter from this frame, with the text before it, which was meant for the game.
fn take_enter(ui: &Ui) -> bool {
    ui.input_mut(|input| {
        let is_enter = |event: &Event| {
            matches!(event, Event::Key { key: Key::Enter, pressed: true, repeat: false, .. })
        };
        let enter = input.events.iter().position(is_enter);
        enter.map(|at| input.events.drain(..=at)).is_some()
    })
}
