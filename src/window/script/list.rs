//! The two tabs behind Games: those to play, and those that the player makes.

use egui::{Sides, Ui};
use hobnob_net::text::translate;
use hobnob_net::tr;

use super::Request;
use crate::dialog;
use crate::games::script::library::{PARTY_GAMES, TEMPLATES};
use crate::games::script::listing::GameKey;
use crate::games::script::source::title_of;
use crate::preferences::Preferences;
use crate::session::View;
use crate::widgets::{aside, main_button, one_row};
use crate::window::checks::sentence;
use crate::window::{files, game_list};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tab {
    Play,
    Make,
}

#[derive(Default)]
pub struct List {
    tab: Option<Tab>,
    chooser: files::Chooser,
    trouble: Option<String>,
    /// The game that the player has been asked about deleting.
    doomed: Option<GameKey>,
}

/// Returns which of the buttons was clicked. The first is the main one.
fn row(ui: &mut Ui, title: &str, note: &str, buttons: &[&str]) -> Option<usize> {
    let buttons = |ui: &mut Ui| {
        let is_clicked = |&(at, label): &(usize, &&str)| {
            let button = if at == 0 { main_button(*label) } else { egui::Button::new(*label) };
            ui.add(button).accessible_name(format!("{label} {title}")).clicked()
        };
        Vec::from_iter(buttons.iter().enumerate().filter(is_clicked)).pop().map(|(at, _)| at)
    };
    let (_, clicked) = Sides::new().height(32.0).shrink_left().truncate().show(
        ui,
        |ui| one_row(ui, title),
        buttons,
    );
    if !note.is_empty() {
        ui.add_space(-6.0);
        ui.label(aside(note));
    }
    clicked
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(2.0);
    ui.colored_label(hobnob_ui::theme::GOLD, text);
}

impl List {
    pub fn open(&mut self) {
        *self = Self { tab: Some(Tab::Play), ..Self::default() };
    }

    pub fn is_open(&self) -> bool {
        self.tab.is_some()
    }

    pub fn show(&mut self, ui: &Ui, view: &View, preferences: &mut Preferences) -> Option<Request> {
        let (shown, mut request) = (self.tab?, None);
        let mut chosen = shown;
        let tabs = |ui: &mut Ui| {
            ui.selectable_value(&mut chosen, Tab::Play, tr!("Play"));
            ui.selectable_value(&mut chosen, Tab::Make, tr!("Make a game"));
        };
        let stays = dialog::show(ui, tr!("Close"), tabs, |ui| {
            ui.spacing_mut().interact_size.y = 30.0;
            request = if shown == Tab::Play {
                game_list::show(ui, view).map(Request::Send)
            } else {
                self.make(ui, view, preferences)
            };
        });
        self.tab = (stays && request.is_none()).then_some(chosen);
        request
    }

    fn make(&mut self, ui: &mut Ui, view: &View, preferences: &mut Preferences) -> Option<Request> {
        let mut request = None;
        if !view.may_bring {
            ui.colored_label(
                hobnob_ui::theme::GOLD,
                tr!("Here, only an organiser's games reach the others."),
            );
        }
        heading(ui, tr!("Begin with"));
        let named = [
            (tr!("Tag"), tr!("Chase each other around the map.")),
            (tr!("Race"), tr!("Run from flag to flag.")),
            (tr!("Quiz"), tr!("Ask your own questions.")),
        ];
        for (template, (title, blurb)) in TEMPLATES.iter().zip(named) {
            if row(ui, title, blurb, &[tr!("Start from")]).is_some() {
                request = Some(Request::Remix(template.text.into()));
            }
        }
        let own = Vec::from_iter(preferences.games().map(|(key, text)| (key, title_of(text))));
        if !own.is_empty() {
            heading(ui, tr!("Your games"));
        }
        for (key, title) in own {
            let is_doomed = self.doomed == Some(key);
            match ui
                .push_id(key.0, |ui| {
                    row(
                        ui,
                        &title,
                        "",
                        &[
                            tr!("Edit"),
                            if is_doomed { tr!("Delete for good") } else { tr!("Delete") },
                        ],
                    )
                })
                .inner
            {
                Some(0) => request = Some(Request::Edit(key)),
                Some(_) if is_doomed => preferences.set_game(key, None),
                Some(_) => self.doomed = Some(key),
                None => {}
            }
        }
        heading(ui, tr!("Remix"));
        let played = view.played.iter().rev().map(|script| script.text());
        let others = played.filter(|text| {
            PARTY_GAMES.iter().all(|it| it.text != *text)
                && preferences.games().all(|(_, own)| own != *text)
        });
        for text in others.chain(PARTY_GAMES.iter().map(|it| it.text)) {
            if row(ui, translate(&title_of(text)), "", &[tr!("Remix")]).is_some() {
                request = Some(Request::Remix(text.into()));
            }
        }
        if ui.button(tr!("Import a game…")).clicked() {
            self.chooser.ask();
        }
        match self.chooser.take(ui) {
            Some(Ok(script)) => request = Some(Request::Remix(script.text().into())),
            Some(Err(why)) => self.trouble = Some(sentence(&why)),
            None => {}
        }
        self.trouble.iter().for_each(|why| drop(ui.colored_label(hobnob_ui::theme::RED, why)));
        request
    }
}
