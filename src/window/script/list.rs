//! The list of scripted games: those in the room, the party games, and the player's own.

use egui::{Sides, Ui};

use super::Request;
use crate::games::script::library::{PARTY_GAMES, TEMPLATES};
use crate::games::script::listing::GameKey;
use crate::games::script::source::title_of;
use crate::preferences::Preferences;
use crate::session::{Input, Opening, Purpose, View};
use crate::widgets::{aside, main_button, one_row};
use crate::window::checks::sentence;
use crate::window::{dialog, files};

/// Of those that the room has, the first so many are listed.
const MAX_LISTED: usize = 24;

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
            ui.selectable_value(&mut chosen, Tab::Play, "Play");
            ui.selectable_value(&mut chosen, Tab::Make, "Make a game");
        };
        let stays = dialog::show(ui, "Close", tabs, |ui| {
            ui.spacing_mut().interact_size.y = 30.0;
            request =
                if shown == Tab::Play { play(ui, view) } else { self.make(ui, view, preferences) };
        });
        self.tab = (stays && request.is_none()).then_some(chosen);
        request
    }

    fn make(&mut self, ui: &mut Ui, view: &View, preferences: &mut Preferences) -> Option<Request> {
        let mut request = None;
        heading(ui, "Begin with");
        for template in &TEMPLATES {
            if row(ui, &title_of(template.text), template.blurb, &["Start from"]).is_some() {
                request = Some(Request::Remix(template.text.into()));
            }
        }
        let own = Vec::from_iter(preferences.games().map(|(key, text)| (key, title_of(text))));
        if !own.is_empty() {
            heading(ui, "Your games");
        }
        for (key, title) in own {
            let is_doomed = self.doomed == Some(key);
            match ui
                .push_id(key.0, |ui| {
                    row(
                        ui,
                        &title,
                        "",
                        &["Edit", if is_doomed { "Delete for good" } else { "Delete" }],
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
        heading(ui, "Remix");
        let played = view.played.iter().rev().map(|script| script.text());
        let others = played.filter(|text| {
            PARTY_GAMES.iter().all(|it| it.text != *text)
                && preferences.games().all(|(_, own)| own != *text)
        });
        for text in others.chain(PARTY_GAMES.iter().map(|it| it.text)) {
            if row(ui, &title_of(text), "", &["Remix"]).is_some() {
                request = Some(Request::Remix(text.into()));
            }
        }
        if ui.button("Import a game…").clicked() {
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

fn play(ui: &mut Ui, view: &View) -> Option<Request> {
    let mut input = None;
    if !view.available.is_empty() {
        heading(ui, "In this room");
    }
    for game in view.available.iter().take(MAX_LISTED) {
        let by = view
            .roster
            .iter()
            .find(|member| member.id == game.by)
            .map_or("someone", |member| &member.name);
        if row(
            ui,
            &game.listing.title,
            &format!("Brought by {by}. {} playing.", game.players),
            &["Join"],
        )
        .is_some()
        {
            input = Some(Input::JoinScript(game.listing.clone()));
        }
    }
    heading(ui, "Party games");
    for game in &PARTY_GAMES {
        if row(ui, &title_of(game.text), game.blurb, &["Play"]).is_some() {
            let (script, purpose) = (game.script(), Purpose::Play);
            input =
                Some(Input::OpenScript(Opening { key: GameKey(script.digest()), script, purpose }));
        }
    }
    ui.label(aside(
        "Draw and guess, football, the duel and the Arcade are in the town. Walk up to them.",
    ));
    input.map(Request::Send)
}
