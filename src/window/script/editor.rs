//! Where a player writes a game. The text is kept with the preferences as it is typed.

use egui::{
    Align2, CentralPanel, FontId, Frame, Key, Margin, Modifiers, Panel, Rect, ScrollArea, TextEdit,
    Ui, pos2, vec2,
};
use hobnob_net::tr;
use hobnob_ui::theme;

use super::{Request, highlight};
use crate::games::script::listing::GameKey;
use crate::games::script::source::{self, title_of};
use crate::games::script::{Mistake, Phase, Script};
use crate::preferences::Preferences;
use crate::session::{Input, Opening, Purpose, View};
use crate::widgets::{aside, main_button};
use crate::window::files;

/// Try it brings so many bots.
const BOTS: usize = 2;
const GUTTER: i8 = 34;

const HELP: &str = include_str!("help.txt");

pub struct Editor {
    key: GameKey,
    /// What was last given to the room, and whether we are to go and play it once it has loaded.
    sent: Option<(Result<Script, Mistake>, bool)>,
    has_help: bool,
    /// The line that was last scrolled to.
    pointed_at: Option<u32>,
}

impl Editor {
    pub fn of(key: GameKey) -> Self {
        Self { key, sent: None, has_help: false, pointed_at: None }
    }

    /// Whether the last that was sent has loaded. `None` until that is known.
    fn verdict(&self, view: &View) -> Option<Result<(), Mistake>> {
        match &self.sent.as_ref()?.0 {
            Ok(sent) => view
                .verdict
                .clone()
                .filter(|(script, _)| script == sent)
                .map(|(_, verdict)| verdict),
            Err(mistake) => Some(Err(mistake.clone())),
        }
    }

    fn mistake(&self, view: &View) -> Option<Mistake> {
        let in_play = view.script.as_ref().filter(|game| game.key == self.key).and_then(|game| {
            match &game.phase {
                Phase::Stopped(mistake) => Some(mistake.clone()),
                _ => None,
            }
        });
        self.verdict(view).and_then(Result::err).or(in_play)
    }

    /// Returns whether it stays open.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: &View,
        preferences: &mut Preferences,
        requests: &mut Vec<Request>,
    ) -> bool {
        let Some(mut text) = preferences.game(self.key).map(str::to_owned) else { return false };
        if self.sent.as_ref().is_some_and(|(_, tries)| *tries) && self.verdict(view) == Some(Ok(()))
        {
            requests.push(Request::Bots(BOTS));
            return false;
        }
        let (frame, mistake) =
            (Frame::new().fill(theme::PANEL).inner_margin(8), self.mistake(view));
        let bar = Panel::top("editor").frame(frame).show(ui, |ui| {
            let stays = ui.horizontal_wrapped(|ui| self.buttons(ui, &text, requests)).inner;
            let is_as_sent = self
                .sent
                .as_ref()
                .is_some_and(|(sent, _)| sent.as_ref().is_ok_and(|it| it.text() == text));
            match (&mistake, self.verdict(view)) {
                (Some(mistake), _) => ui.colored_label(theme::RED, mistake.to_string()),
                (_, Some(_)) if is_as_sent => {
                    ui.colored_label(theme::GREEN, tr!("Everyone in the room has this version."))
                }
                (_, None) if is_as_sent => ui.label(aside(tr!("Getting Lua…"))),
                _ => ui.label(aside(tr!(
                    "It is kept on this device as you type. Save sends it to the room."
                ))),
            };
            stays
        });
        CentralPanel::no_frame().show(ui, |ui| {
            ui.painter().rect_filled(ui.max_rect(), 0, theme::INK);
            let area = ScrollArea::vertical().id_salt(self.has_help).auto_shrink(false);
            area.show(ui, |ui| match self.has_help {
                true => drop(
                    Frame::new()
                        .inner_margin(8)
                        .show(ui, |ui| ui.label(highlight::layout(HELP, &font()))),
                ),
                false => self.code(ui, &mut text, mistake.and_then(|it| it.line)),
            });
        });
        preferences.set_game(self.key, Some(text));
        bar.inner
    }

    fn buttons(&mut self, ui: &mut Ui, text: &str, requests: &mut Vec<Request>) -> bool {
        (
            ui.spacing_mut().interact_size.y,
            ui.spacing_mut().item_spacing.x,
            ui.spacing_mut().button_padding.x,
        ) = (30.0, 5.0, 8.0);
        let tries = ui.add(main_button(tr!("Try it"))).clicked();
        if ui.button(tr!("Save")).clicked()
            || tries
            || ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::S))
        {
            let script = Script::parse(text.as_bytes())
                .map_err(|why| Mistake::new(&tr!("It can't be sent, since {why}.", why)));
            let purpose =
                if tries { Purpose::OfferAndPlay(Some(1 + BOTS)) } else { Purpose::Offer };
            let open = |script| {
                Request::Send(Input::OpenScript(Opening { key: self.key, script, purpose }))
            };
            requests.extend(script.clone().ok().map(open));
            (self.sent, self.pointed_at) = (Some((script, tries)), None);
        }
        ui.toggle_value(&mut self.has_help, tr!("Help"));
        ui.menu_button(tr!("Export"), |ui| {
            let kinds = [
                (tr!("As one file"), ".lua".to_owned()),
                (tr!("As a folder"), format!("/{}", source::FILE)),
            ];
            for (label, ending) in
                kinds.into_iter().take(if cfg!(target_family = "wasm") { 1 } else { 2 })
            {
                if ui.button(label).clicked() {
                    let stem = files::file_name(&title_of(text));
                    requests.push(Request::Notify(files::save(
                        &stem,
                        &ending,
                        source::with_header(text).as_bytes(),
                    )));
                }
            }
        });
        !ui.button(tr!("Close")).clicked()
    }

    fn code(&mut self, ui: &mut Ui, text: &mut String, wrong_line: Option<u32>) {
        let mut layouter = |ui: &Ui, text: &dyn egui::TextBuffer, width: f32| {
            let mut job = highlight::layout(text.as_str(), &font());
            job.wrap.max_width = width;
            ui.painter().layout_job(job)
        };
        let behind = ui.painter().add(egui::Shape::Noop);
        let frame = Frame::new().inner_margin(Margin { left: GUTTER, ..Margin::same(6) });
        let field = TextEdit::multiline(text)
            .code_editor()
            .char_limit(source::MAX_BYTES)
            .frame(frame)
            .layouter(&mut layouter);
        let shown = field.desired_width(f32::INFINITY).min_size(ui.available_size()).show(ui);
        shown.response.response.accessible_name(tr!("The game's text"));
        let (mut line, mut begins_line, mut marks) = (0, true, Vec::new());
        for row in &shown.galley.rows {
            let rect = Rect::from_x_y_ranges(
                ui.max_rect().x_range(),
                row.rect().translate(shown.galley_pos.to_vec2()).y_range(),
            );
            line += u32::from(begins_line);
            if Some(line) == wrong_line {
                marks.push(egui::Shape::rect_filled(rect, 0, theme::RED.gamma_multiply(0.25)));
                if std::mem::replace(&mut self.pointed_at, wrong_line) != wrong_line {
                    ui.scroll_to_rect(rect.expand2(vec2(0.0, 60.0)), None);
                }
            }
            if begins_line && ui.is_rect_visible(rect) {
                let at = pos2(shown.galley_pos.x - 8.0, rect.top());
                ui.painter().text(
                    at,
                    Align2::RIGHT_TOP,
                    line,
                    font(),
                    theme::MUTED.gamma_multiply(0.6),
                );
            }
            begins_line = row.ends_with_newline;
        }
        ui.painter().set(behind, marks);
    }
}

fn font() -> FontId {
    FontId::monospace(13.0)
}
